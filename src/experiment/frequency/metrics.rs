//! What the frequency experiment reports.

use crate::record::{BaselineRule, Harm, Metric, Unit};

pub(super) static TOP_COUNT: Metric = Metric::new(
    "top_count",
    "Most frequent key",
    Unit::Requests,
    Harm::Both,
    "[key] The most frequent keys, in order, with their exact counts. A tie goes to the bytewise smaller key. First trial",
);
pub(super) static COUNTED: Metric = Metric::new(
    "counted",
    "Requests counted",
    Unit::Requests,
    Harm::Both,
    "The sum of all counts, which must be all that was read",
);
pub(super) static DISTINCT_KEYS: Metric = Metric::new(
    "distinct_keys",
    "Distinct keys",
    Unit::Keys,
    Harm::Both,
    "Distinct keys. Mean of trials",
);
pub(super) static PARTITIONS: Metric = Metric::new(
    "partitions",
    "Partitions",
    Unit::Count,
    Harm::Neither,
    "Partitions on disk: enough for two to be counted at once, and from 64 to 1,024",
);
pub(super) static PARTITION_SIZE: Metric = Metric::new(
    "partition_size",
    "Keys in a partition",
    Unit::Keys,
    Harm::Both,
    "[partition] Its distinct keys. First trial",
);
pub(super) static LARGEST_PARTITION: Metric = Metric::new(
    "largest_partition",
    "Largest partition",
    Unit::Keys,
    Harm::High,
    "Distinct keys in the fullest partition. Largest of trials",
)
.plotted("Distinct keys in the fullest partition")
.baseline_rule(BaselineRule::OverTheory);
pub(super) static SPLITS: Metric = Metric::new(
    "splits",
    "Partitions split again",
    Unit::Count,
    Harm::High,
    "Partitions that did not fit the budget, and were split again",
);
pub(super) static PEAK_MEMORY: Metric = Metric::new("peak_memory", "Peak memory",
    Unit::Bytes,
    Harm::High,
    "The most that buffers and tables held at once, by their own count. It must be within the budget",
)
.plotted("Peak memory");
pub(super) static SPILLED: Metric = Metric::new(
    "spilled",
    "Written to disk",
    Unit::Bytes,
    Harm::High,
    "Written to disk by the first split",
);

pub(super) static ALL: &[&Metric] = &[
    &TOP_COUNT,
    &COUNTED,
    &DISTINCT_KEYS,
    &PARTITIONS,
    &PARTITION_SIZE,
    &LARGEST_PARTITION,
    &SPLITS,
    &PEAK_MEMORY,
    &SPILLED,
];
