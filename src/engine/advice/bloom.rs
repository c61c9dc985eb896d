//! Given two of a filter's keys, rate and bits, finds the third, and sizes every kind of filter.

use std::fmt::Write;

use crate::engine::{Lab, Monitor, Plan};
use crate::error::{Error, Result};
use crate::filter::FILTERS;
use crate::record::{Finding, Record, Row, Sheet, Unit, Verdict};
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

pub(crate) fn filters(lab: &Lab, question: FilterQuestion) -> Result<Sheet> {
    let (n, size_param, size) = match question {
        FilterQuestion { n: Some(n), p: Some(p), bits: None } => (n, "p", p.to_string()),
        FilterQuestion { n: Some(n), p: None, bits: Some(bits) } => (n, "bits", bits.to_string()),
        FilterQuestion { n: None, p: Some(p), bits: Some(bits) } => {
            let n = theory::keys_for(bits as f64, p) as u64;
            if n == 0 {
                let bits = text::counted(bits, "bit");
                return Err(Error::input(format!("{bits} cannot hold one key at that rate")));
            }
            (n, "p", p.to_string())
        }
        _ => return Err(Error::input("give exactly two of --n, --p and --bits (or --size)")),
    };
    let mut scenario = Scenario::parse("plan-bloom", &case_for_each_filter(n))?;
    scenario.set("n", &n.to_string())?;
    scenario.set(size_param, &size)?;
    let record = Plan::new(lab, &scenario, &Monitor::default())?.predict();

    let values = |rows: &[Row]| {
        let theory = |(metric, _)| rows.iter().find(|row| row.metric == metric)?.theory;
        [Some(n as f64)].into_iter().chain(METRICS.map(theory)).collect()
    };
    Ok(Sheet {
        title: "Filters compared, in theory".into(),
        subject: "filter",
        columns: [("n", Unit::Keys)].into_iter().chain(METRICS).collect(),
        lines: record.by_case().map(|(case, rows)| (case.id.clone(), values(rows))).collect(),
        findings: findings(&record, n),
    })
}

fn case_for_each_filter(n: u64) -> String {
    let mut toml = "experiment = 'bloom'\n".to_owned();
    for filter in FILTERS {
        // An exact filter gets the last 32-bit integers, which make it as large as it can be.
        let keys = match (1u64 << 32).checked_sub(n) {
            _ if !filter.is_exact => String::new(),
            Some(start) => format!("keys = {{ kind = 'integers', start = {start} }}"),
            None => continue,
        };
        let _ = writeln!(toml, "[[case]]\nname = '{0}'\nfilter = '{0}'\n{keys}", filter.name);
    }
    toml
}

fn findings(record: &Record, n: u64) -> Vec<Finding> {
    // The standard filter is the first case.
    let standard = |metric: &str| {
        record
            .rows
            .iter()
            .find(|row| row.metric == metric)
            .and_then(|row| row.theory)
            .unwrap_or(0.0)
    };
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
    for row in record.rows.iter().filter(|row| row.verdict == Verdict::Fail) {
        let sentence = format!("{} misses the rate: {}.", row.case, row.note);
        findings.push(Finding::new(row.cause, sentence, String::new()));
    }
    let caveats = text::join(FILTERS.iter().filter_map(|filter| filter.caveat), " ");
    let limits = format!("Each filter rounds its size in its own way. {caveats}");
    findings.push(Finding::new(None, limits, String::new()));
    findings
}
