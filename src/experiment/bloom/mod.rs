//! What false-positive rate does this filter really give, now and at full size?

mod diagnose;
mod measure;
mod report;

use super::key_params;
use super::study::{Study, Trial};
use super::subject::{MOST_KEYS, N, Subject};
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::filter::MOST_POSITIONS;
use crate::scenario::{Bounds, Case, Kind, Param, Value};
use crate::text;
use crate::theory::Risk;
use crate::theory::bloom::{self, Model};

const SIZE: &str = "size of the filter";
const MOST_BITS: u64 = 10u64.pow(16);
/// The points at which the rate is measured as the filter fills.
const STOPS: u64 = 20;

static P: Param = Param::new(
    "p",
    Kind::Number(Bounds::Rate),
    "0.01",
    "The false-positive rate to size the filter for",
)
.one_of(SIZE);
static BITS_PER_KEY: Param = Param::optional(
    "bits_per_key",
    Kind::Number(Bounds::Above(0.0, 1000.0)),
    "10",
    "Sizes the filter by bits for each of `n` keys",
)
.one_of(SIZE);
static BITS: Param = Param::optional(
    "bits",
    Kind::Count { min: 1, max: MOST_BITS },
    "1e7",
    "Sizes the filter outright",
)
.one_of(SIZE);
static K: Param = Param::optional(
    "k",
    Kind::Count { min: 1, max: MOST_POSITIONS as u64 },
    "7",
    "Bits set for each key",
)
.by_default("the best for the size");
static TARGET: Param = Param::optional(
    "target",
    Kind::Number(Bounds::Rate),
    "0.01",
    "The rate that the filter must meet",
)
.by_default("`p`, if given");
static FILL: Param =
    Param::new("fill", Kind::Number(Bounds::Above(0.0, 1000.0)), "1", "Keys inserted, over `n`")
        .only("generated keys; a key file is inserted whole", |case| !case.has(&key_params::FILE));
static PROBES: Param = Param::optional(
    "probes",
    Kind::Count { min: 1, max: MOST_KEYS },
    "1e6",
    "Absent keys to ask for",
)
.by_default("enough for ±10%, from 1e5 to 1e8");
static FILTER: Param =
    Param::new("filter", Kind::Choice(|| vec!["standard"]), "standard", "The filter under test");

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "bloom",
    title: "Bloom filter false positives",
    about: "Fills a Bloom filter and asks it for keys that it never saw. \
            Look for the measured rate to climb the theory's curve and end on the target.",
    params: &[&P, &BITS_PER_KEY, &BITS, &K, &TARGET, &FILL, &PROBES, &FILTER],
    has_traffic: false,
    metrics: report::METRICS,
    prepare,
};

struct Bloom {
    subject: Subject,
    /// The filter as it is built, with all its keys in.
    model: Model,
    /// The same before scaling.
    full_model: Model,
    target: Option<f64>,
    /// The last stop has every key in, and all the probes.
    stops: Vec<Stop>,
}

#[derive(Clone, Copy)]
struct Stop {
    keys: u64,
    probes: u64,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let mut subject = Subject::new(case, context)?;
    subject.require_varying_keys(case)?;
    let (n, full_n) = (subject.n as f64, subject.full_n as f64);
    let bits_at = |keys: f64| match (case.number(&P), case.number(&BITS_PER_KEY)) {
        (Some(p), _) => bloom::bits_for(keys, p),
        (_, Some(bits_per_key)) => (keys * bits_per_key).ceil(),
        _ => (case.get(&BITS, Case::number) * (keys / full_n)).round().max(1.0),
    };
    let (bits, full_bits) = (bits_at(n), bits_at(full_n));
    let k = case
        .count(&K)
        .map_or_else(|| bloom::best_k(full_bits, full_n, MOST_POSITIONS), |k| k as u32);
    let inserted = match subject.keys.file() {
        Some(file) => file.len(),
        None => (n * case.get(&FILL, Case::number)).round() as u64,
    };
    if !(1..=MOST_KEYS).contains(&inserted) {
        return Err(case.reject(
            &[&FILL, &N],
            format!("`fill` times `n` must be from 1 to {MOST_KEYS:e} keys"),
        ));
    }
    if subject.keys.file().is_some() && inserted < subject.n / 10 {
        subject.warnings.push(format!(
            "the file's {} leave a filter for {} nearly empty; if they are a sample, set scale=sample",
            text::counted(inserted, "key"),
            text::count(subject.n)
        ));
    }

    let model = Model { bits, k, keys: inserted as f64, width: subject.hash.width };
    let full_model = Model { bits: full_bits, keys: model.keys * (full_n / n), ..model };
    let target = case.number(&TARGET).or(case.number(&P));
    let enough = bloom::probes_for(target.unwrap_or(model.rate()), 0.1, Risk(0.001));
    let probes = case.count(&PROBES).unwrap_or(enough.clamp(1e5, 1e8) as u64);
    key_params::require(case, &subject.keys, inserted + probes)?;

    case.resolve(&K, Value::Count(k.into()));
    case.resolve(&PROBES, Value::Count(probes));
    if let Some(target) = target {
        case.resolve(&TARGET, Value::Number(target));
    }
    Ok(Box::new(Bloom { stops: stops(model, probes), subject, model, full_model, target }))
}

/// The stops on the way share at most `probes` queries, and spend none where they would see nothing.
fn stops(model: Model, probes: u64) -> Vec<Stop> {
    const FEWEST_EXPECTED: f64 = 0.5;
    const AMPLE_EXPECTED: f64 = 1000.0;
    let inserted = model.keys as u64;
    let share = probes / (STOPS - 1);
    let stop = |step: u64| {
        let keys = (inserted * step).div_ceil(STOPS);
        let rate = Model { keys: keys as f64, ..model }.rate();
        let worthwhile = if share as f64 * rate < FEWEST_EXPECTED {
            0
        } else {
            share.min((AMPLE_EXPECTED / rate) as u64)
        };
        Stop { keys, probes: if keys == inserted { probes } else { worthwhile } }
    };
    let mut stops: Vec<Stop> = (1..=STOPS).map(stop).collect();
    stops.dedup_by_key(|stop| stop.keys);
    stops
}

impl Bloom {
    fn last_stop(&self) -> Stop {
        self.stops[self.stops.len() - 1]
    }
}

impl Study for Bloom {
    type Sample = measure::Sample;

    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        measure::run(self, trial)
    }

    fn report(&self, samples: &[Self::Sample], risk: Risk) -> Report {
        report::build(self, samples, risk)
    }
}
