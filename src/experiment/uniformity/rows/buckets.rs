//! The loads of the buckets, against those of an ideal hash.

use crate::experiment::common::loads::add_histogram;
use crate::experiment::common::{Report, max_of, mean_of};
use crate::experiment::uniformity::metrics::{
    CHI_SQUARE, EMPTY_BUCKETS, KEYS, LOAD, LOAD_HISTOGRAM, MAX_LOAD, MODULO_BIAS,
};
use crate::experiment::uniformity::results::Results;
use crate::experiment::uniformity::setup::MAX_LOAD_ROWS;
use crate::record::{Cause, Note, RowBuilder, Statistic};
use crate::text;
use crate::theory::distribution::{Binomial, Distribution};

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let &Results { setup, ref loads, occupancy, trials, alpha, .. } = results;
    let keys = KEYS.row(mean_of(loads, |loads| loads.occupancy.keys as f64));
    report.add(keys.theory(loads.is_empty().then_some(setup.common.n as f64)));
    report.add(chi_square(results));
    report.add(
        MAX_LOAD
            .row(max_of(loads, |loads| loads.max_load()))
            .theory(occupancy.max_load_mean(trials))
            .band(occupancy.max_load_band(trials, alpha))
            .on_failure(Cause::PoorHash, "the fullest bucket holds more than chance allows")
            .note(Note::Trials(Statistic::Largest, trials)),
    );
    report.add(
        EMPTY_BUCKETS
            .row(mean_of(loads, |loads| loads.empty_buckets()))
            .theory(occupancy.empty_mean())
            .band(occupancy.empty_band(trials, alpha))
            .on_failure(Cause::PoorHash, "more buckets stay empty than chance allows")
            .note(Note::Trials(Statistic::Mean, trials)),
    );
    add_each_load(report, results);
    add_histogram(report, &LOAD_HISTOGRAM, occupancy, loads, trials, alpha);
    report.add(modulo_bias(results));
}

fn chi_square(&Results { ref loads, occupancy, trials, alpha, .. }: &Results<'_>) -> RowBuilder {
    let band = occupancy.chi_square_band(trials, alpha);
    let needed = occupancy.keys_to_catch_a_stuck_bit(trials, alpha);
    let too_few = (occupancy.keys < needed).then(|| {
        format!(
            "it takes {} to catch a hash that skips half the buckets",
            text::counted(needed, "key")
        )
    });
    let note = if band.is_some() {
        Note::Trials(Statistic::Mean, trials)
    } else {
        "no band is known for so few keys".into()
    };
    CHI_SQUARE
        .row(mean_of(loads, |loads| loads.chi_square))
        .theory(occupancy.chi_square_mean())
        .band(band)
        .on_failure(Cause::PoorHash, "the loads are more uneven than chance allows")
        .inconclusive_if(too_few)
        .note(note)
}

fn add_each_load(
    report: &mut Report,
    &Results { setup, first, occupancy, alpha, .. }: &Results<'_>,
) {
    let alpha = alpha.bonferroni(occupancy.buckets);
    let [plain, favoured] =
        occupancy.classes().map(|class| (class.load.mean(), class.load.band(alpha)));
    let loads: Vec<(u64, Option<f64>)> = match first {
        Some(sample) => sample
            .listed_buckets
            .iter()
            .map(|&(bucket, load)| (bucket, Some(load as f64)))
            .collect(),
        None => (0..occupancy.buckets.min(MAX_LOAD_ROWS)).map(|bucket| (bucket, None)).collect(),
    };
    for (bucket, load) in loads {
        let is_favoured =
            occupancy.digests.is_some_and(|digests| setup.reducer.favours(bucket, digests));
        let (mean, band) = if is_favoured { favoured } else { plain };
        let row = LOAD.row(load).at(bucket as f64).theory(mean).band(band);
        report.add(row.on_failure(Cause::PoorHash, "chance would not give a bucket this load"));
    }
}

/// A favoured bucket has one digest more than the ⌊digests / buckets⌋ of the others.
fn modulo_bias(&Results { setup, ref loads, alpha, .. }: &Results<'_>) -> RowBuilder {
    let width = setup.common.hash.width;
    let digests = 1u128 << width;
    let buckets = u128::from(setup.buckets);
    if digests < buckets {
        let note =
            format!("{width} bits reach only {} of the buckets", text::count(digests as u64));
        return MODULO_BIAS.row(None).note(note);
    }
    let theory =
        if digests.is_multiple_of(buckets) { 0.0 } else { 1.0 / (digests / buckets) as f64 };
    let [plain, favoured] = setup.occupancy.classes();
    if favoured.buckets == 0 {
        return MODULO_BIAS.row(None).theory(theory).note(if theory > 0.0 {
            "too small to show"
        } else {
            ""
        });
    }

    let keys = loads.iter().map(|loads| loads.occupancy.keys).reduce(|a, b| a + b);
    let keys = keys.unwrap_or(setup.common.n * setup.common.trials);
    let excess = |favoured_keys: f64| {
        let plain_load = (keys as f64 - favoured_keys).max(1.0) / plain.buckets as f64;
        favoured_keys / favoured.buckets as f64 / plain_load - 1.0
    };
    let favoured_keys = loads.iter().map(|loads| loads.favoured_keys as f64).reduce(|a, b| a + b);
    let note = format!(
        "{} buckets are favoured, which adds {} to a plain chi-square",
        text::count(favoured.buckets),
        text::number(setup.occupancy.modulo_bias(width))
    );
    MODULO_BIAS
        .row(favoured_keys.map(excess))
        .theory(theory)
        .band(Binomial { draws: keys, chance: favoured.share() }.band(alpha).map(excess))
        .note(note)
        .on_failure(
            Cause::PoorHash,
            "the favoured buckets get more keys than even their digests explain",
        )
}
