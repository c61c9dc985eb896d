//! The absent keys that a filter is asked for, and when.

use std::sync::Arc;

use super::design::{Design, Shape};
use super::params::{PROBE_COLUMN, PROBE_FILE, PROBES};
use crate::error::Result;
use crate::experiment::common::params::{CommonParams, TRIALS};
use crate::experiment::{Context, common::key_params};
use crate::keys::{FileSpec, Keys, TrialSeed};
use crate::scenario::Case;
use crate::text;
use crate::theory::{Alpha, filter};

/// The points at which the rate is measured as the filter fills.
const STOPS: u64 = 20;
/// A probe file is checked against every generated member before the run starts.
const MAX_MEMBERS_TO_CHECK: u64 = 100_000_000;

pub(super) struct Probes {
    pub count: u64,
    /// `None` if they are made from the members.
    pub file: Option<Keys>,
    /// Where they come from, if that needs saying.
    pub remark: String,
}

#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub keys: u64,
    pub probes: u64,
}

impl Probes {
    /// Unless the case says otherwise, as many as it takes to measure `rate`.
    pub fn of(
        case: &mut Case,
        context: &Context<'_>,
        common: &mut CommonParams,
        members: u64,
        rate: f64,
    ) -> Result<Self> {
        let Some(input) = case.get(&PROBE_FILE) else {
            let enough = if rate > 0.0 { filter::probes_for(rate, 0.1, Alpha(0.001)) } else { 0.0 };
            let count = case.get(&PROBES).unwrap_or(enough.clamp(1e5, 1e8) as u64);
            key_params::require(case, &common.keys, members + count)?;
            case.resolve(&PROBES, count);
            let remark =
                common.keys.file().map_or("", |_| ", which are members with a suffix added");
            return Ok(Self { count, file: None, remark: remark.into() });
        };
        key_params::require(case, &common.keys, members)?;
        if common.trials > 1 || (common.keys.file().is_none() && members > MAX_MEMBERS_TO_CHECK) {
            let message = "a probe file is checked against one set of members: one trial, of a file or at most 1e8 generated keys";
            return Err(case
                .reject(&[&TRIALS, &PROBE_FILE], message)
                .help("use `probes`, or lower `trials` or `scale`"));
        }
        let column = case.get(&PROBE_COLUMN);
        let spec =
            FileSpec { input, column, load_column: None, encoding: common.encoding, digests: None };
        common.warnings.extend(
            spec.doubt()
                .map_err(|error| case.blame(&[&PROBE_FILE], error))?
                .map(|doubt| doubt.replace("--column", "`probe_column`")),
        );
        let all = context.load(spec.clone()).map_err(|error| case.blame(&[&PROBE_FILE], error))?;
        case.note_input(&PROBE_FILE, Some(all.digest));
        let for_trial = common.keys.for_trial(TrialSeed::new(common.seed, 0));
        let absent = all.without(
            &spec,
            (&for_trial, members),
            context.memory_for_keys(common.memory() + all.memory()),
            &|| context.control.check(),
        )?;
        let remark = match all.len() - absent.len() {
            _ if absent.len() == 0 => {
                return Err(case.reject(
                    &[&PROBE_FILE],
                    "every probe is a member, so none can be a false positive",
                ));
            }
            0 => String::new(),
            left_out => format!("; {} left out as members", text::count(left_out)),
        };
        Ok(Self { count: absent.len(), file: Some(Keys::File(Arc::new(absent))), remark })
    }

    /// The stops on the way share at most `count` queries, and spend none where they would see nothing.
    pub fn stops(&self, design: &Design) -> Vec<Stop> {
        const MIN_EXPECTED: f64 = 0.5;
        const AMPLE_EXPECTED: f64 = 1000.0;
        let (inserted, share) = (design.keys as u64, self.count / (STOPS - 1));
        let stop = |step: u64| {
            let keys = (inserted * step).div_ceil(STOPS);
            let rate = design.holding(keys as f64).rate();
            let is_worthwhile = share as f64 * rate >= MIN_EXPECTED;
            let worth = if is_worthwhile { share.min((AMPLE_EXPECTED / rate) as u64) } else { 0 };
            Stop { keys, probes: if keys == inserted { self.count } else { worth } }
        };
        // A fuse filter does not exist until it has all its keys.
        let first = if matches!(design.shape, Shape::Fuse { .. }) { STOPS } else { 1 };
        let mut stops: Vec<Stop> = (first..=STOPS).map(stop).collect();
        stops.dedup_by_key(|stop| stop.keys);
        stops
    }
}
