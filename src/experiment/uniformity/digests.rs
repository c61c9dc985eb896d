//! What the digests show of the hash, whatever the buckets: collisions, stuck bits and avalanche.

use super::Uniformity;
use super::avalanche::Plan;
use super::collisions::{End, Pair, Search};
use super::measure::Sample;
use super::metrics::{AVALANCHE_BIAS, BIT_BIAS, COLLISIONS, TRUNCATED_COLLISIONS};
use crate::experiment::Report;
use crate::experiment::common::report::mean_of;
use crate::keys::TrialSeed;
use crate::record::{
    Axis, Cause, Figure, Finding, Mark, Matrix, Point, Row, RowBuilder, Scale, Series, Unit,
    Verdict,
};
use crate::record::{Note, Statistic};
use crate::text;
use crate::theory::Alpha;
use crate::theory::occupancy::{Coins, Collisions};

const MAX_MATRIX_COLUMNS: usize = 64;

pub(super) fn add(report: &mut Report, study: &Uniformity, samples: &[Sample], alpha: Alpha) {
    if let Some(search) = study.collisions {
        add_collisions(report, study, search, samples, alpha);
    }
    if study.counts_bits {
        add_bit_bias(report, study, samples.first().and_then(|first| first.ones.as_deref()), alpha);
    }
    if let Some(plan) = study.avalanche {
        add_avalanche(
            report,
            study,
            plan,
            samples.first().and_then(|first| first.flips.as_deref()),
            alpha,
        );
    }
}

fn add_collisions(
    report: &mut Report,
    study: &Uniformity,
    search: Search,
    samples: &[Sample],
    alpha: Alpha,
) {
    let (common, hash) = (&study.common, study.common.hash);
    let found: Vec<_> = samples.iter().filter_map(|sample| sample.collisions.as_ref()).collect();
    let trials = common.trials_in(&found);
    let judged = |reading: RowBuilder, bits: u32, alpha| {
        let distribution = Collisions { draws: common.n, values: f64::from(bits).exp2() };
        let why = format!("{} gives more keys the same {bits} bits than chance allows", hash.name);
        let reading = reading.theory(distribution.mean()).band(distribution.band(trials, alpha));
        reading.on_failure(Cause::PoorHash, why).note(Note::Trials(Statistic::Mean, trials))
    };
    let count =
        |end: usize, bits| mean_of(&found, |found| found.prefixes[end].collisions(bits) as f64);

    let needed = Collisions::draws_to_catch_double(f64::from(hash.width).exp2(), trials, alpha);
    let doubt = format!(
        "it takes {} keys to catch twice the collisions at full width",
        text::number(needed)
    );
    let full = judged(COLLISIONS.reading(count(0, hash.width)), hash.width, alpha);
    let full = report
        .add(full.inconclusive_because(Cause::TooWide, (needed > common.n as f64).then_some(doubt)))
        .clone();

    let each = alpha.bonferroni(2 * search.truncations().count() as u64);
    let curve = |(number, end): (usize, &End)| {
        let point = |bits: u32| {
            let reading = TRUNCATED_COLLISIONS.reading(count(number, bits)).at(bits.into());
            Point::from_row(
                report.add(judged(reading.labelled(end.to_string()), bits, each)),
                bits.into(),
            )
        };
        Series { name: format!("{end} bits"), points: search.truncations().map(point).collect() }
    };
    let series: Vec<Series> = search.ends().iter().enumerate().map(curve).collect();
    if search.ends().len() > 1 {
        let (x, y) = (
            Axis::new("bits kept", Unit::Bits, Scale::Linear),
            Axis::new("collisions", Unit::Keys, Scale::Log),
        );
        let figure =
            Figure::new("Collisions against the birthday curve", Mark::Curve, x, y, Vec::new());
        report.figures.push(Figure { series, ..figure });
    }
    if let Some(found) = found.first() {
        let finding = conclude_collisions(report, study, &full, &found.pairs);
        report.findings.push(finding);
    }
}

fn conclude_collisions(report: &Report, study: &Uniformity, full: &Row, pairs: &[Pair]) -> Finding {
    let (common, width) = (&study.common, study.common.hash.width);
    let against = |row: &Row| {
        let [measured, theory] =
            [row.measured, row.theory].map(|value| text::number(value.unwrap_or_default()));
        format!("{measured} keys collide, where chance gives {theory}")
    };
    let failures = report.rows_of(&TRUNCATED_COLLISIONS).filter(|row| row.verdict == Verdict::Fail);
    let worst = failures.max_by(|a, b| a.x.unwrap_or_default().total_cmp(&b.x.unwrap_or_default()));
    let mut sentence = format!("On all {width} bits, {}.", against(full));
    sentence += &match worst {
        _ if full.verdict == Verdict::Fail => " That is too many.".into(),
        Some(row) => format!(
            " But on the {} {} bits {}.",
            row.label,
            row.x.unwrap_or_default(),
            against(row)
        ),
        None if report.rows_of(&TRUNCATED_COLLISIONS).next().is_some() => {
            " Its high and its low bits collide no more than chance allows.".into()
        }
        None => String::new(),
    };
    let end = match worst.filter(|_| full.verdict != Verdict::Fail) {
        Some(row) if row.label == End::Low.to_string() => End::Low,
        _ => End::High,
    };
    let keys = common.keys.for_trial(TrialSeed::new(common.seed, 0));
    let described = |Pair { end, bits, keys: pair }: &Pair| {
        let [first, second] = pair.map(|key| text::fit_middle(&common.shown(&keys.key(key)), 80));
        match *bits == width {
            true => format!("`{first}` and `{second}` have the same digest"),
            false => format!("`{first}` and `{second}` share their {end} {bits} bits"),
        }
    };
    let has_failed = full.verdict == Verdict::Fail || worst.is_some();
    let telling = pairs.iter().filter(|pair| pair.end == end && (has_failed || pair.bits == width));
    let formula = format!(
        "collisions = n − S × (1 − (1 − 1/S)^n), with n = {} and S = 2^bits",
        text::count(common.n)
    );
    Finding {
        examples: telling.map(described).collect(),
        ..Finding::new(has_failed.then_some(Cause::PoorHash), sentence, formula)
    }
}

/// A user's keys are what counts: a hash that spreads them evenly has not failed.
fn limited(study: &Uniformity, reading: RowBuilder, limit: f64, why: String) -> RowBuilder {
    match study.common.keys.file() {
        Some(_) => reading
            .note(format!("not judged on a key file; chance allows {}", text::percent(limit))),
        None => reading.at_most(limit).on_failure(Cause::PoorHash, why),
    }
}

fn add_bit_bias(report: &mut Report, study: &Uniformity, ones: Option<&[u64]>, alpha: Alpha) {
    let (hash, coins) = (study.common.hash, Coins { tosses: study.common.n });
    let limit = coins.bias_limit(alpha.bonferroni(hash.width.into()));
    for bit in 0..hash.width {
        let reading = BIT_BIAS.reading(ones.map(|ones| coins.bias(ones[bit as usize])));
        let why = format!("{} does not set this bit half of the time", hash.name);
        report.add(limited(study, reading.at(bit.into()).theory(coins.bias_mean(1)), limit, why));
    }
    let (x, y) = (
        Axis::new("output bit", Unit::Count, Scale::Linear),
        Axis::new("bias", Unit::Share, Scale::Linear),
    );
    report.figures.push(Figure::new(
        "Bias of each output bit",
        Mark::Points,
        x,
        y,
        report.points(&BIT_BIAS),
    ));

    let biased: Vec<&Row> =
        report.rows_of(&BIT_BIAS).filter(|row| row.measured > Some(limit)).collect();
    if let Some(worst) =
        biased.iter().max_by(|a, b| a.measured.unwrap_or(0.0).total_cmp(&b.measured.unwrap_or(0.0)))
    {
        let sentence = format!(
            "{} of the {} output bits are biased: bit {} by {}, where chance allows {}.",
            biased.len(),
            hash.width,
            worst.x.unwrap_or_default(),
            text::percent(worst.measured.unwrap_or_default()),
            text::percent(limit)
        );
        let finding = Finding {
            cause: worst.cause,
            ..Finding::new(None, sentence, "bias = |2 × ones / n − 1|".into())
        };
        report.findings.push(finding);
    }
}

fn add_avalanche(
    report: &mut Report,
    study: &Uniformity,
    plan: Plan,
    flips: Option<&[Vec<u64>]>,
    alpha: Alpha,
) {
    let (hash, coins) = (study.common.hash, Coins { tosses: plan.pairs });
    let (inputs, outputs) = (8 * plan.bytes_flipped, hash.width as usize);
    let limit = coins.bias_limit(alpha.bonferroni((inputs * outputs) as u64));
    let cells = (0..inputs).flat_map(|input| (0..outputs).map(move |output| (input, output)));
    let worst = flips.and_then(|flips| {
        let each = cells.map(|(input, output)| (coins.bias(flips[input][output]), input, output));
        each.max_by(|a, b| a.0.total_cmp(&b.0))
    });
    let reading = AVALANCHE_BIAS
        .reading(worst.map(|worst| worst.0))
        .theory(coins.bias_mean((inputs * outputs) as u64));
    let why = format!("under {}, some output bit does not flip half of the time", hash.name);
    let doubt = (limit >= 1.0)
        .then(|| "it takes about 100 keys to catch a bit that never flips".to_owned());
    let row = report.add(limited(study, reading, limit, why).inconclusive_if(doubt)).clone();
    let Some((flips, (bias, input, output))) = flips.zip(worst) else { return };

    // A long key is shown a byte to a column, by the worst of its bits.
    let (group, across) =
        if inputs > MAX_MATRIX_COLUMNS { (8, "input byte") } else { (1, "input bit") };
    let column = |inputs: &[Vec<u64>]| {
        let worst = |output: usize| {
            inputs.iter().map(|flips| coins.bias(flips[output])).fold(0.0, f64::max)
        };
        (0..outputs).map(|output| (worst(output) * 1000.0).round() / 1000.0).collect()
    };
    let axis = |label| Axis::new(label, Unit::Count, Scale::Linear);
    let matrix = Matrix {
        label: "bias".into(),
        unit: Unit::Share,
        limit,
        columns: flips.chunks(group).map(column).collect(),
    };
    let figure = Figure::new(
        "Avalanche",
        Mark::Matrix(matrix),
        axis(across),
        axis("output bit"),
        Vec::new(),
    );
    report.figures.push(figure);

    let sentence = match bias > limit {
        true => format!(
            "Avalanche is incomplete: when input bit {input} flips, output bit {output} flips {} of the time, not half.",
            text::percent(flips[input][output] as f64 / plan.pairs as f64)
        ),
        false => {
            "Avalanche is complete: every input bit flips every output bit about half of the time."
                .into()
        }
    };
    let formula = format!(
        "worst |2 × flips / T − 1| of {inputs} × {outputs} cells, with T = {} pairs: {}; chance allows {}",
        text::count(plan.pairs),
        text::percent(bias),
        text::percent(limit)
    );
    if limit < 1.0 {
        report.findings.push(Finding { cause: row.cause, ..Finding::new(None, sentence, formula) });
    }
}
