//! Of a filter's keys, rate and bits, the third from two, and every kind of filter at that size.

use std::fmt::Write;

use crate::engine::Lab;
use crate::error::{Error, Result};
use crate::record::{Finding, Record, Row, Sheet, Unit, Verdict};
use crate::scenario::Scenario;
use crate::text;
use crate::theory::filter as theory;

const FILTERS: [&str; 9] = [
    "standard",
    "blocked",
    "cuckoo",
    "fuse",
    "one-hash",
    "guava",
    "parquet",
    "leveldb",
    "redisbloom",
];
const SHOWN: [(&str, Unit); 6] = [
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
    let (n, size) = match question {
        FilterQuestion { n: Some(n), p: Some(p), bits: None } => (n, ("p", p.to_string())),
        FilterQuestion { n: Some(n), p: None, bits: Some(bits) } => (n, ("bits", bits.to_string())),
        FilterQuestion { n: None, p: Some(p), bits: Some(bits) } => {
            match theory::keys_for(bits as f64, p) as u64 {
                0 => {
                    return Err(Error::input(format!(
                        "{} cannot hold one key at that rate",
                        text::counted(bits, "bit")
                    )));
                }
                n => (n, ("p", p.to_string())),
            }
        }
        _ => return Err(Error::input("give exactly two of --n, --p and --bits (or --size)")),
    };
    let mut toml = "experiment = 'bloom'\n".to_owned();
    for filter in FILTERS {
        let _ = writeln!(toml, "[[case]]\nname = '{filter}'\nfilter = '{filter}'");
    }
    if let Some(start) = (1u64 << 32).checked_sub(n) {
        // The last integers, so that it is as large as any 32-bit keys can make it.
        let _ = writeln!(
            toml,
            "[[case]]\nname = 'bitmap'\nfilter = 'bitmap'\nkeys = {{ kind = 'integers', start = {start} }}"
        );
    }
    let mut scenario = Scenario::parse("plan-bloom", &toml)?;
    scenario.set("n", &n.to_string())?;
    scenario.set(size.0, &size.1)?;
    let record = lab.predict(&scenario)?;

    let values = |rows: &[Row]| {
        let theory = |(metric, _)| rows.iter().find(|row| row.metric == metric)?.theory;
        [Some(n as f64)].into_iter().chain(SHOWN.map(theory)).collect()
    };
    Ok(Sheet {
        title: "Filters compared, in theory".into(),
        subject: "filter",
        columns: [("n", Unit::Keys)].into_iter().chain(SHOWN).collect(),
        lines: record.by_case().map(|(case, rows)| (case.case.clone(), values(rows))).collect(),
        findings: findings(&record, n),
    })
}

fn findings(record: &Record, n: u64) -> Vec<Finding> {
    let of_standard = |metric: &str| {
        record
            .rows
            .iter()
            .find(|row| row.metric == metric)
            .and_then(|row| row.theory)
            .unwrap_or(0.0)
    };
    let (bits, rate) = (of_standard("bits"), of_standard("false_positive_rate"));
    let answer = format!(
        "A standard filter of {} bits ({}) with k = {} holds {} at a rate of {}. Its hash needs {} bits or more.",
        text::number(bits),
        text::bytes(of_standard("memory") as u64),
        of_standard("k"),
        text::counted(n, "key"),
        text::rate(rate),
        of_standard("hash_bits_needed"),
    );
    let mut findings =
        vec![Finding::new(None, answer, "m = −n × ln p / (ln 2)²; k = (m / n) × ln 2".into())];
    let misses = record.rows.iter().filter(|row| row.verdict == Verdict::Fail).map(|row| Finding {
        cause: row.cause,
        ..Finding::new(None, format!("{} misses the rate: {}.", row.case, row.note), String::new())
    });
    findings.extend(misses);
    let limits = "Each filter rounds its size in its own way. LevelDB's rate can be half again as high as shown. A fuse filter is built once, from all its keys. A bitmap holds only 32-bit integers.";
    findings.push(Finding::new(None, limits.into(), String::new()));
    findings
}
