//! The keys that move when servers join or leave.

use super::RingStudy;
use super::cluster::Change;
use super::measure::Sample;
use super::metrics::{MOVED_NEEDLESSLY, MOVED_ON_ADD, MOVED_ON_REMOVE};
use crate::experiment::Report;
use crate::experiment::report::trials_note;
use crate::record::{Cause, Finding};
use crate::text;
use crate::theory::law::{Binomial, Law};
use crate::theory::{Risk, ring};

pub(super) fn add(report: &mut Report, study: &RingStudy, samples: &[Sample], risk: Risk) {
    let RingStudy { cluster, subject, changes, .. } = study;
    let trials = subject.trials_in(samples);
    let routed = subject.n * trials;
    let share = |keys: &dyn Fn(&Sample) -> u64| {
        samples.iter().map(keys).reduce(|a, b| a + b).map(|keys| keys as f64 / routed as f64)
    };
    let (mut clauses, mut formulas) = (Vec::new(), Vec::new());
    let (mut needless, mut needless_theory) = (None, 0.0f64);

    for (index, &Change { before, after }) in changes.iter().enumerate() {
        let (few, many) = (before.min(after), before.max(after));
        let least = 1.0 - cluster.weight(few) / cluster.weight(many);
        let (theory, band) = if cluster.is_ring() {
            let (total, changed) =
                (cluster.points(many), cluster.points(many) - cluster.points(few));
            formulas.push(format!("{} / {} points", text::count(changed), text::count(total)));
            (
                changed as f64 / total as f64,
                ring::arc_keys_band(changed, total, study.rings_in(trials), routed, risk),
            )
        } else {
            let chance = ring::moved_by_modulo(before as u64, after as u64);
            formulas.push(format!("1 − gcd({before}, {after}) / {many}"));
            needless_theory = needless_theory.max(chance - least);
            (chance, Binomial { draws: routed, chance }.band(risk).per(routed as f64))
        };
        let (metric, verb) =
            if after > before { (&MOVED_ON_ADD, "adding") } else { (&MOVED_ON_REMOVE, "removing") };
        let moved = share(&|sample| sample.moved[index].keys);
        let why = format!("{} moves more keys than chance allows", subject.hash.name);
        report.add(
            metric
                .reading(moved)
                .theory(theory)
                .band(band)
                .fault(Cause::PoorHash, why)
                .note(trials_note("mean", trials)),
        );
        needless = needless
            .into_iter()
            .chain(share(&|sample| sample.moved[index].needlessly))
            .reduce(f64::max);
        clauses.push(format!(
            "{verb} {} moves {} of the keys (a perfect scheme moves {})",
            text::counted((many - few) as u64, "server"),
            text::percent(moved.unwrap_or(theory)),
            text::percent(least)
        ));
    }
    if changes.is_empty() {
        return;
    }

    let reading = MOVED_NEEDLESSLY.reading(needless);
    report.add(match cluster.is_ring() {
        true => reading.exactly(0.0, "on a ring no key may move between servers that stay"),
        false => reading.theory(needless_theory),
    });
    let mut sentence = clauses.join("; ") + ".";
    sentence[..1].make_ascii_uppercase();
    let cause = (needless_theory > 1e-9).then_some(Cause::NeedlessMoves);
    report.findings.push(Finding::new(
        cause,
        sentence,
        format!("moved = {}", formulas.join(", and ")),
    ));
}
