//! What false-positive rate does this filter really give, now and at full size?

mod conclude;
mod design;
mod diagnose;
mod figures;
mod measure;
mod metrics;
mod params;
mod probes;
mod report;
mod windows;

use self::design::{Design, Request};
use self::params::{FILL, FILTER, FilterKind, K, P, TARGET, WORKLOAD, Workload};
use self::probes::{Probes, Stop};
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::experiment::common::params::{CommonParams, MAX_KEYS, N};
use crate::experiment::common::study::{Study, Trial};
use crate::scenario::Case;
use crate::text;
use crate::theory::Alpha;

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "bloom",
    title: "Bloom filter false positives",
    about: "Fills a Bloom filter and asks it for keys that it never saw. \
            Look for the measured rate to climb the theory's curve and end on the target.",
    params: || params::ALL.to_vec(),
    has_traffic: false,
    metrics: metrics::ALL,
    prepare,
};

struct Bloom {
    common: CommonParams,
    /// The filter as it is built, and before scaling.
    design: Design,
    full: Design,
    target: Option<f64>,
    workload: Workload,
    probes: Probes,
    /// The last stop has every key in, and all the probes.
    stops: Vec<Stop>,
    /// What the memory budget leaves for the filter.
    room: u64,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let kind: FilterKind = case.required(&FILTER);
    let mut common = CommonParams::new(case, context, kind.fixed_hash())?;
    common
        .require_callable_hash(case, "a filter is probed with keys that the file does not hold")?;
    common.require_varying_keys(case)?;
    let (n, full_n) = (common.n as f64, common.full_n as f64);
    let inserted = match common.keys.file() {
        Some(file) => file.len(),
        None => (n * case.required(&FILL)).round() as u64,
    };
    if !(1..=MAX_KEYS).contains(&inserted) {
        return Err(case.reject(
            &[&FILL, &N],
            format!("`fill` times `n` must be from 1 to {MAX_KEYS:e} keys"),
        ));
    }
    if common.keys.file().is_some() && inserted < common.n / 10 {
        common.warnings.push(format!(
            "the file's {} leave a filter for {} nearly empty; if they are a sample, set scale=sample",
            text::counted(inserted, "key"),
            text::count(common.n)
        ));
    }
    let workload = case.required(&WORKLOAD);
    if (kind, workload) == (FilterKind::Fuse, Workload::Dedup) {
        return Err(case
            .reject(
                &[&WORKLOAD],
                "a fuse filter is built once from all its keys, so it cannot deduplicate",
            )
            .help("use another filter, or `workload = \"lookup\"`"));
    }

    let (keys, full_keys) = (inserted as f64, inserted as f64 * (full_n / n));
    let universes = match kind {
        FilterKind::Bitmap => {
            super::common::bitmap::universes(case, &FILTER, &mut common, inserted, full_keys)?
        }
        _ => [0.0; 2],
    };
    let request = Request::of(case, &common, universes[1]);
    let full = request.design(full_n, full_keys);
    // A scaled filter keeps the full one's k, whatever the rounding of its own size would favour.
    let design = Request { k: Some(full.k), universe: universes[0], ..request }.design(n, keys);
    let target = case.get(&TARGET).or(case.get(&P));
    let probes = Probes::of(
        case,
        context,
        &mut common,
        inserted,
        target.unwrap_or(design.outlook().rate()),
    )?;

    if matches!(kind, FilterKind::Standard | FilterKind::Blocked) {
        case.resolve(&K, design.k.into());
    }
    if let Some(target) = target {
        case.resolve(&TARGET, target);
    }
    let (stops, room) = (probes.stops(&design), context.budget.saturating_sub(common.memory()));
    Ok(Box::new(Bloom { common, design, full, target, workload, probes, stops, room }))
}

impl Bloom {
    fn last_stop(&self) -> Stop {
        self.stops[self.stops.len() - 1]
    }
}

impl Study for Bloom {
    type Sample = measure::Sample;

    fn common(&self) -> &CommonParams {
        &self.common
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn is_serial(&self) -> bool {
        self.workload == Workload::Dedup
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        measure::run(self, trial)
    }

    fn report(&self, samples: &[Self::Sample], alpha: Alpha) -> Report {
        report::build(self, samples, alpha)
    }
}
