//! Which keys are the most frequent, among far more than memory holds?

mod measure;
mod report;

use super::{Context, Cost, Experiment, Prepared, Report};
use crate::counter::Tally;
use crate::error::Result;
use crate::experiment::common::key_params;
use crate::experiment::common::params::CommonParams;
use crate::experiment::common::study::{Study, Trial};
use crate::experiment::common::traffic::Traffic;
use crate::keys::{FileSpec, Zipf};
use crate::scenario::{Case, Domain, Param};
use crate::text;
use crate::theory::distribution::first_whole;
use crate::theory::occupancy::Occupancy;
use crate::theory::popularity::Popularity;
use crate::theory::{Alpha, Band};

/// Small tables are faster, and a file's keys are not known until it has been read.
const MIN_PARTITIONS: u64 = 64;
/// Any that is then too large is split again.
const MAX_PARTITIONS: u64 = 1024;
/// The partitions that the budget must hold at once, so that two threads can count.
const COUNTERS: u64 = 2;
const MIN_BUDGET_BYTES: u64 = 1_000_000;
/// The program itself, with its stacks and its record.
const PROGRAM_MEMORY: u64 = 20 << 20;

static TOP: Param<u64> = Param::new(
    "top",
    Domain::count(1, 100_000),
    "10",
    "How many of the most frequent keys to find",
);
static BUDGET: Param<u64> = Param::new(
    "budget",
    Domain::size(MIN_BUDGET_BYTES),
    "1GB",
    "The memory to count in, which `--memory` can only lower",
);

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "frequency",
    title: "The most frequent keys, in little memory",
    about: "Splits keys by hash into partitions on disk, counts each, and compares all their winners. \
            Look for the partitions to be as even as chance makes them, and for memory to stay in its budget.",
    params: || vec![&TOP.spec, &BUDGET.spec],
    has_traffic: true,
    metrics: report::METRICS,
    prepare,
};

enum Input {
    /// With its size in bytes, if that is known.
    File(FileSpec, u64),
    /// Each key once, or as Zipf draws them.
    Generated(Option<Zipf>),
}

struct Frequency {
    common: CommonParams,
    input: Input,
    top: usize,
    budget: u64,
    /// The part of it that buffers and tables may take.
    room: u64,
    /// Whether `--memory` is what set it.
    is_lowered: bool,
    partitions: u64,
    /// Of generated keys: the fewest partitions that would each fit the budget alone.
    fewest_partitions: Option<u64>,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let (common, input) = match key_params::file_spec(case) {
        Some(spec) => {
            let bytes =
                spec.input.size().map_err(|error| case.blame(&[&key_params::FILE], error))?;
            case.note_input(&key_params::FILE, spec.input.sampled_digest());
            (CommonParams::of_stream(case, &spec)?, Input::File(spec, bytes))
        }
        None => {
            let common = CommonParams::of_n_keys(case, context)?;
            let zipf = Traffic::of(case, &common).and_then(Traffic::into_zipf);
            (common, Input::Generated(zipf))
        }
    };
    let asked = common.scaled(case.required(&BUDGET));
    if asked < MIN_BUDGET_BYTES {
        let message =
            format!("`scale` leaves a budget of {}, and counting takes 1 MB", text::bytes(asked));
        return Err(case.reject(&[&BUDGET], message).help("raise `budget` or `scale`"));
    }
    let budget = asked.min(context.budget).max(MIN_BUDGET_BYTES);
    let room = budget - PROGRAM_MEMORY.min(budget / 2);
    let mut study = Frequency {
        top: case.required(&TOP) as usize,
        is_lowered: budget < asked,
        partitions: MIN_PARTITIONS,
        fewest_partitions: None,
        common,
        input,
        budget,
        room,
    };
    if let Some((keys, _)) = study.distinct(Alpha(0.5)) {
        let key_len = study.common.keys.key(study.common.n - 1).len();
        let fitting = |bytes: u64| {
            let fits = |parts| {
                let largest =
                    Occupancy::new(keys.round() as u64, parts).max_load_band(1, Alpha(1e-3)).high;
                largest <= Tally::holds(bytes, key_len) as f64
            };
            first_whole(1 << 40, |parts| parts > 0 && fits(parts))
        };
        study.partitions =
            fitting(room / COUNTERS).min(room >> 14).clamp(MIN_PARTITIONS, MAX_PARTITIONS);
        study.fewest_partitions = Some(fitting(room));
    }
    Ok(Box::new(study))
}

impl Frequency {
    /// The keys that are read, repeats included. Of a file this is a rough guess.
    fn records(&self) -> u64 {
        match self.input {
            Input::File(_, bytes) => bytes / 16,
            Input::Generated(zipf) => zipf.map_or(self.common.n, |zipf| zipf.requests),
        }
    }

    /// The distinct keys that a generated input should have.
    fn distinct(&self, alpha: Alpha) -> Option<(f64, Option<Band>)> {
        match self.input {
            Input::File(..) => None,
            Input::Generated(None) => Some((self.common.n as f64, None)),
            Input::Generated(Some(Zipf { keys, exponent, requests })) => {
                let (mean, band) = Popularity::of_zipf(keys, exponent).distinct(requests, alpha);
                Some((mean, Some(band)))
            }
        }
    }
}

impl Study for Frequency {
    type Sample = measure::Sample;

    fn common(&self) -> &CommonParams {
        &self.common
    }

    fn cost(&self, _threads: u64) -> Cost {
        // Trials cannot share the one budget.
        Cost {
            memory: self.room.min(self.budget.saturating_sub(self.common.memory())),
            work: measure::work(self),
            is_timed: true,
        }
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        measure::run(self, trial)
    }

    fn report(&self, samples: &[Self::Sample], alpha: Alpha) -> Report {
        report::build(self, samples, alpha)
    }
}
