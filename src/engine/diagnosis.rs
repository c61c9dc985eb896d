//! Shows why a case failed, by running it again with controls in place of its hash.
//!
//! An experiment marks a failure as the hash's when it knows no other reason. That is only a
//! suspicion, until a hash that is known to be good has passed on the same keys.

use std::collections::{HashMap, HashSet};

use super::{Lab, budget};
use crate::error::{ErrorKind, Result};
use crate::experiment::common::CommonParams;
use crate::experiment::{Context, Control, Experiment, Report, Runner};
use crate::hash::StandIn;
use crate::record::{Cause, Note, Row, Verdict};
use crate::scenario::Case;
use crate::store::ServerUrls;
use crate::theory::Alpha;

/// All that it takes to run a case again.
pub(super) struct Rerun<'a> {
    pub lab: &'a Lab,
    pub experiment: &'a Experiment,
    /// The case as the scenario has it.
    pub case: &'a Case,
    pub control: &'a Control,
    pub alpha: Alpha,
}

impl Rerun<'_> {
    fn measure(&self, stand_in: StandIn) -> Result<Report> {
        // The counts are the same in process, so no real server is troubled again.
        let no_servers = ServerUrls::default();
        let context = Context {
            stand_in: Some(stand_in),
            server_urls: &no_servers,
            ..self.lab.context(self.control)
        };
        let study = (self.experiment.prepare)(&mut self.case.clone(), &context)?;
        let trials_at_once = budget::trials_at_once(self.lab, &*study);
        let runner =
            Runner { control: self.control, alpha: self.alpha, trials_at_once, watcher: None };
        study.run(&runner, &|_, _| Ok(()))
    }

    pub fn diagnose(&self, report: &mut Report, common: &CommonParams) -> Result<()> {
        diagnose(report, common, &|stand_in| self.measure(stand_in))
    }
}

fn is_suspect(row: &Row) -> bool {
    row.verdict == Verdict::Fail
        && matches!(row.cause, Some(Cause::PoorHash | Cause::CollapsedTable))
}

/// Confirms or replaces the cause of each failure that is laid to the hash.
pub(super) fn diagnose(
    report: &mut Report,
    common: &CommonParams,
    measure: &dyn Fn(StandIn) -> Result<Report>,
) -> Result<()> {
    let mut controls = Controls { measure, failures: HashMap::new() };
    for row in report.rows.iter_mut().filter(|row| is_suspect(row)) {
        let depends_on_keys = !report.metrics_without_keys.contains(&row.metric.as_str());
        match controls.find_cause(&row.metric, common, depends_on_keys) {
            Ok(None) => {}
            Ok(Some((cause, note))) => row.set_verdict(Verdict::Fail, Some(cause), note),
            // A pipe, for one, cannot be read again.
            Err(error) if error.kind() == ErrorKind::Input => {
                row.set_verdict(
                    Verdict::Fail,
                    Some(Cause::Unknown),
                    Note::NotRerun(error.in_one_line()),
                );
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Runs each control at most once, and only if a diagnosis needs it.
struct Controls<'a> {
    measure: &'a dyn Fn(StandIn) -> Result<Report>,
    /// The metrics that fail under each control that has been run.
    failures: HashMap<StandIn, Result<HashSet<String>>>,
}

impl Controls<'_> {
    fn passes(&mut self, stand_in: StandIn, metric: &str) -> Result<bool> {
        let failures = self.failures.entry(stand_in).or_insert_with(|| {
            let rows = (self.measure)(stand_in)?.rows.into_iter();
            Ok(rows.filter(|row| row.verdict == Verdict::Fail).map(|row| row.metric).collect())
        });
        failures.as_ref().map(|failures| !failures.contains(metric)).map_err(Clone::clone)
    }

    /// Returns `None` if the hash is indeed poor on these keys.
    fn find_cause(
        &mut self,
        metric: &str,
        common: &CommonParams,
        depends_on_keys: bool,
    ) -> Result<Option<(Cause, Note)>> {
        let hash = common.hash;
        if self.passes(StandIn::GoodHash, metric)? {
            if !hash.is_strong || !self.passes(StandIn::OtherSeed, metric)? {
                return Ok(None);
            }
            // Only the user's own keys can have been chosen by a hash.
            if depends_on_keys && common.keys.file().is_some() {
                let other_seed = (!common.is_hash_fixed).then(|| hash.seed.wrapping_add(1));
                return Ok(Some((
                    Cause::PreselectedKeys,
                    Note::PreselectedKeys { hash: hash.name, other_seed },
                )));
            }
            return Ok(Some((Cause::Unknown, Note::PassesUnderOtherSeed { hash: hash.name })));
        }
        if hash.width < 64 && self.passes(StandIn::WideHash, metric)? {
            return Ok(Some((
                Cause::NarrowHash,
                Note::NarrowHash { hash: hash.name, bits: hash.width },
            )));
        }
        if hash.tag.is_some() && self.passes(StandIn::WholeKey, metric)? {
            return Ok(Some((Cause::SharedTags, Note::SharedTags)));
        }
        Ok(Some((Cause::Unknown, Note::FailsUnderGoodHash)))
    }
}
