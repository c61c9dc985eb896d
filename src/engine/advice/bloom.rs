//! Given two of a filter's keys, rate and bits, finds the third, and sizes every kind of filter.

use crate::engine::{Lab, Monitor, Plan};
use crate::error::{Error, Result};
use crate::experiment::Control;
use crate::experiment::review_filter;
use crate::filter::{FILTERS, FilterSpec, Review};
use crate::record::{Cause, Finding, Row, Sheet, Unit, Verdict};
use crate::scenario::Scenario;
use crate::text;
use crate::theory::filter as theory;

const METRICS: [(&str, Unit); 6] = [
    ("bits", Unit::Bits),
    ("memory", Unit::Bytes),
    ("bits_per_key", Unit::Bits),
    ("k", Unit::Count),
    ("false_positive_rate", Unit::Rate),
    ("hash_bits_needed", Unit::Bits),
];

#[derive(Clone, Copy)]
pub(crate) struct FilterQuestion {
    pub n: Option<u64>,
    pub p: Option<f64>,
    pub bits: Option<u64>,
}

#[derive(Clone, Copy)]
enum Goal {
    Rate(f64),
    Bits(u64),
}

/// One kind of filter, sized for the question.
struct Candidate {
    name: &'static str,
    /// The prediction for one filter.
    rows: Vec<Row>,
    /// The number of filters that it takes to hold all the keys.
    filters: u64,
    /// The number of filters like that of `rows` that add up to the whole size.
    copies: f64,
    remark: Option<String>,
}

pub(crate) fn filters(lab: &Lab, question: FilterQuestion) -> Result<Sheet> {
    let (n, goal) = match question {
        FilterQuestion { n: Some(n), p: Some(p), bits: None } => (n, Goal::Rate(p)),
        FilterQuestion { n: Some(n), p: None, bits: Some(bits) } => (n, Goal::Bits(bits)),
        FilterQuestion { n: None, p: Some(p), bits: Some(bits) } => {
            let n = theory::keys_for(bits as f64, p) as u64;
            if n == 0 {
                let bits = text::counted(bits, "bit");
                return Err(Error::input(format!("{bits} cannot hold one key at that rate")));
            }
            (n, Goal::Rate(p))
        }
        _ => return Err(Error::input("give exactly two of --n, --p and --bits (or --size)")),
    };
    let lab = lab.predicting(true);
    let possible = FILTERS.iter().filter(|filter| !filter.is_exact || n <= 1 << 32);
    let candidates: Vec<Candidate> =
        possible.map(|filter| Candidate::new(&lab, filter, n, goal)).collect::<Result<_>>()?;

    let line = |candidate: &Candidate| {
        let metrics = METRICS.map(|(metric, _)| candidate.value(metric));
        let values =
            [Some(n as f64)].into_iter().chain(metrics).chain([Some(candidate.filters as f64)]);
        (candidate.name.to_owned(), values.collect())
    };
    Ok(Sheet {
        title: "Filters compared, in theory".into(),
        subject: "filter",
        columns: [("n", Unit::Keys)]
            .into_iter()
            .chain(METRICS)
            .chain([("filters", Unit::Count)])
            .collect(),
        lines: candidates.iter().map(line).collect(),
        findings: findings(&candidates, n),
    })
}

fn scenario(filter: &FilterSpec, n: u64, goal: Goal) -> Result<Scenario> {
    let mut scenario = Scenario::parse("plan-bloom", "experiment = 'bloom'")?;
    scenario.set("filter", filter.name)?;
    scenario.set("n", &n.to_string())?;
    match goal {
        Goal::Rate(rate) => scenario.set("p", &rate.to_string())?,
        Goal::Bits(bits) => scenario.set("bits", &bits.to_string())?,
    }
    // An exact filter gets the last 32-bit integers, which make it as large as it can be.
    if filter.is_exact {
        scenario.set("keys.kind", "integers")?;
        scenario.set("keys.start", &((1u64 << 32) - n).to_string())?;
    }
    Ok(scenario)
}

impl Candidate {
    fn new(lab: &Lab, filter: &FilterSpec, n: u64, goal: Goal) -> Result<Self> {
        let predict =
            |scenario: &Scenario| Ok(Plan::new(lab, scenario, &Monitor::default())?.predict().rows);
        let whole = scenario(filter, n, goal)?;
        let single = Self {
            name: filter.name,
            rows: predict(&whole)?,
            filters: 1,
            copies: 1.0,
            remark: None,
        };
        Ok(match review_filter(&mut whole.cases()?[0], &lab.context(&Control::default()))? {
            Review::Sound | Review::Differs(_) => single,
            Review::TooLarge { filters, .. } => Self { filters, ..single },
            Review::BuiltInGroups { keys_per_filter, reason } => {
                let copies = n as f64 / keys_per_filter as f64;
                let goal = match goal {
                    Goal::Bits(bits) => Goal::Bits(((bits as f64 / copies) as u64).max(1)),
                    Goal::Rate(_) => goal,
                };
                Self {
                    rows: predict(&scenario(filter, keys_per_filter, goal)?)?,
                    filters: copies.ceil() as u64,
                    copies,
                    remark: Some(format!(
                        "{reason}: at about {keys_per_filter} keys each, its rate is the same at any size."
                    )),
                    ..single
                }
            }
        })
    }

    fn value(&self, metric: &str) -> Option<f64> {
        let theory = self.rows.iter().find(|row| row.metric == metric)?.theory?;
        Some(if matches!(metric, "bits" | "memory") {
            (theory * self.copies).ceil()
        } else {
            theory
        })
    }
}

fn findings(candidates: &[Candidate], n: u64) -> Vec<Finding> {
    // The standard filter is the first in the list.
    let standard = |metric: &str| candidates[0].value(metric).unwrap_or(0.0);
    let answer = format!(
        "A standard filter of {} bits ({}) with k = {} holds {} at a rate of {}. Its hash needs {} bits or more.",
        text::number(standard("bits")),
        text::bytes(standard("memory") as u64),
        standard("k"),
        text::counted(n, "key"),
        text::rate(standard("false_positive_rate")),
        standard("hash_bits_needed"),
    );
    let mut findings =
        vec![Finding::new(None, answer, "m = −n × ln p / (ln 2)²; k = (m / n) × ln 2".into())];
    for Candidate { name, rows, remark, .. } in candidates {
        findings.extend(remark.clone().map(|remark| Finding::new(None, remark, String::new())));
        for row in rows.iter().filter(|row| row.verdict == Verdict::Fail) {
            let problem = if row.cause == Some(Cause::CannotBeBuilt) {
                "is too large"
            } else {
                "misses the rate"
            };
            findings.push(Finding::new(
                row.cause,
                format!("{name} {problem}: {}.", row.note),
                String::new(),
            ));
        }
    }
    let caveats = text::join(FILTERS.iter().filter_map(|filter| filter.caveat), " ");
    let limits = format!("Each filter rounds its size in its own way. {caveats}");
    findings.push(Finding::new(None, limits, String::new()));
    findings
}
