//! What the bloom experiment reports.

use crate::record::{BaselineRule, Harm, Metric, Unit};

const fn size(
    name: &'static str,
    plain_name: &'static str,
    unit: Unit,
    help: &'static str,
) -> Metric {
    Metric::new(name, plain_name, unit, Harm::Neither, help)
}

const fn rate(name: &'static str, plain_name: &'static str, help: &'static str) -> Metric {
    Metric::new(name, plain_name, Unit::Rate, Harm::High, help)
}

const fn time(name: &'static str, plain_name: &'static str, help: &'static str) -> Metric {
    Metric::new(name, plain_name, Unit::Ns, Harm::High, help)
}

pub(super) static BITS: Metric =
    size("bits", "Size in bits", Unit::Bits, "The size of the filter as built");
pub(super) static MEMORY: Metric =
    size("memory", "Memory", Unit::Bytes, "The filter's size in bytes")
        .baseline_rule(BaselineRule::Cost);
pub(super) static BITS_PER_KEY: Metric = size(
    "bits_per_key",
    "Bits for each key",
    Unit::Ratio,
    "The filter's bits for each of `n` keys",
)
.plotted("Bits for each key");
pub(super) static K: Metric = size(
    "k",
    "Positions for each key",
    Unit::Count,
    "Bits set for each key; its buckets in a cuckoo filter, and its slots in a fuse filter",
);
pub(super) static FINGERPRINT_BITS: Metric = size(
    "fingerprint_bits",
    "Fingerprint size",
    Unit::Bits,
    "In a cuckoo or fuse filter: the size of a slot",
);
pub(super) static HASH_BITS_NEEDED: Metric = size(
    "hash_bits_needed",
    "Hash width needed",
    Unit::Bits,
    "`theory`: the narrowest hash whose floor, at the unscaled `n`, is under a tenth of the target or the rate",
);
pub(super) static BITS_SET: Metric = Metric::new(
    "bits_set",
    "Bits set",
    Unit::Bits,
    Harm::Low,
    "Bits that are 1 once all keys are in. Mean of trials",
);
pub(super) static FALSE_NEGATIVES: Metric = Metric::new(
    "false_negatives",
    "False negatives",
    Unit::Keys,
    Harm::Both,
    "Members that test as absent, of up to a million. Must be 0. Sum of trials",
);
pub(super) static REFUSED_KEYS: Metric = Metric::new(
    "refused_keys",
    "Keys refused",
    Unit::Keys,
    Harm::High,
    "In a filter that can fill up: the first key that it had no room for, and all after it. Must be 0. Mean of trials",
);
pub(super) static FALSE_POSITIVES: Metric = Metric::new(
    "false_positives",
    "False positives",
    Unit::Keys,
    Harm::High,
    "Probes that test as present, against what the bits that are set imply. Sum of trials",
);
pub(super) static RATE: Metric = rate(
    "false_positive_rate",
    "False-positive rate",
    "False positives as a rate, against the model of the filter as built, flaws included",
)
.plotted("False-positive rate")
.baseline_rule(BaselineRule::Level { negligible: 0.0 });
pub(super) static RATE_BY_FILL: Metric =
    rate("rate_by_fill", "Rate as it fills", "[fill] The rate at 20 points as the filter fills");
pub(super) static TARGET_RATE: Metric = rate(
    "target_rate",
    "Rate against the target",
    "The false-positive rate against `target`. Fails when surely above both 1.25 × target and a well-sized filter's band",
);
pub(super) static FULL_SCALE_RATE: Metric = rate("full_scale_rate", "Rate at full scale",
    "`theory` at the unscaled `n`. Fails above 1.25 × target, or if the program cannot build the filter, under `--predict` too",
)
.baseline_rule(BaselineRule::Level { negligible: 0.0 });
pub(super) static WRONGLY_DROPPED: Metric = Metric::new(
    "wrongly_dropped",
    "Keys wrongly dropped",
    Unit::Keys,
    Harm::High,
    "With `dedup`: new keys that tested as seen when they arrived. Mean of trials",
)
.plotted("New keys wrongly dropped as seen")
.baseline_rule(BaselineRule::OverTheory);
pub(super) static INSERT_TIME: Metric = time(
    "insert_time",
    "Insert time",
    "One core's time for each key: making, hashing and inserting it, in batches",
)
.plotted("Time for an insert")
.baseline_rule(BaselineRule::Time);
pub(super) static QUERY_TIME: Metric =
    time("query_time", "Time for an absent key", "One core's time for each probe")
        .plotted("Time to ask for an absent key")
        .baseline_rule(BaselineRule::Time);
pub(super) static MEMBER_QUERY_TIME: Metric = time(
    "member_query_time",
    "Time for a member",
    "One core's time for each member, whose every position must be read",
)
.plotted("Time to ask for a member")
.baseline_rule(BaselineRule::Time);

pub(super) static ALL: &[&Metric] = &[
    &BITS,
    &MEMORY,
    &K,
    &FINGERPRINT_BITS,
    &HASH_BITS_NEEDED,
    &BITS_SET,
    &FALSE_NEGATIVES,
    &REFUSED_KEYS,
    &FALSE_POSITIVES,
    &RATE,
    &RATE_BY_FILL,
    &TARGET_RATE,
    &FULL_SCALE_RATE,
    &WRONGLY_DROPPED,
    &BITS_PER_KEY,
    &INSERT_TIME,
    &QUERY_TIME,
    &MEMBER_QUERY_TIME,
];
