//! Checks the formulas against reference values that were computed independently.

use std::collections::HashMap;

use super::Alpha;
use super::distribution::Distribution;
use super::filter::{self as bloom, BlockModel, BloomModel, Digests, FprModel};
use super::occupancy::{CoinTosses, Collisions, Occupancy, empty_moments};
use super::popularity::Popularity;
use super::probing::LinearProbing;
use super::resize::Schedule;
use super::ring::{self, BalanceGoal, ShareDistribution};

fn compute(quantity: &str, given: &HashMap<&str, f64>) -> f64 {
    let get = |name: &str| given[name];
    let alpha = || Alpha(get("a"));
    let k = || get("k") as u32;
    let occupancy = || Occupancy::new(get("n") as u64, get("B") as u64);
    let probing = || LinearProbing { keys: get("n") as u64, slots: get("B") as u64 };
    let hashes = |width| Digests { keys: get("n"), width };
    let filter = |width| BloomModel::ideal(get("m"), k()).fpr_model(hashes(width));
    let ring = |servers: f64| {
        ShareDistribution::new((0..servers as u64).map(|_| (get("v"), 1.0 / servers)))
    };
    let schedule = || {
        Schedule::new(get("n") as u64, get("capacity") as u64, get("g"), get("max_load"), 99)
            .unwrap()
    };
    match quantity {
        "z_two_sided" => alpha().z(),
        "chi2_gamma_band_upper" => occupancy().chi_square_band(1, alpha()).unwrap().high,
        "max_load_band_upper" => occupancy().max_load_band(1, alpha()).high,
        "max_load_mean_approx" => occupancy().max_load_mean(1),
        "empty_mean" => occupancy().empty_mean(),
        "empty_variance" => empty_moments(get("n"), get("B")).1,
        "modulo_bias_chi2_excess" => occupancy().modulo_bias(get("s").log2() as u32),
        "chain_hit_mean" => occupancy().chain_hit_cost(occupancy().chi_square_mean()),
        "bloom_bits" => bloom::bits_for(get("n"), get("p")),
        "bloom_best_k" => bloom::best_k(get("m"), get("n"), 64).into(),
        "bloom_bits_for_k" => bloom::bits_for_k(get("n"), get("p"), k()),
        "bloom_fpr_textbook" => bloom::textbook_rate(get("m"), get("n"), k()),
        "bloom_fill_mean" => filter(None).bits_set_mean().unwrap() / get("m"),
        "bloom_fpr_second_order" => filter(None).rate(),
        "bloom_filter_cv" => filter(None).cv,
        "bloom_width_floor" => hashes(Some(get("w") as u32)).collision_rate(),
        "bloom_fpr_with_width" => filter(Some(get("w") as u32)).rate(),
        "bloom_fpr_blocked512" => {
            BlockModel::line(k()).fpr_model(get("blocks"), hashes(None)).rate()
        }
        "bloom_fpr_split_block" => BlockModel::SPLIT.fpr_model(get("blocks"), hashes(None)).rate(),
        "cuckoo_fpr" => FprModel::for_cuckoo(get("buckets"), get("f") as u32, hashes(None)).rate(),
        "probes_needed" => bloom::probes_for(get("p"), get("rel_err"), alpha()),
        "avalanche_bias_limit" => CoinTosses { tosses: get("T") as u64 }
            .bias_limit(alpha().bonferroni(get("cells") as u64)),
        "linear_hit_mean" => probing().hit().mean,
        "linear_miss_mean" => probing().miss().mean,
        "linear_hit_sd" => probing().hit().std_dev,
        "linear_miss_sd" => probing().miss().std_dev,
        "che_miss_ratio" => {
            let keys = Popularity::zipf(get("keys") as u64, get("s"));
            keys.misses(keys.characteristic_time(get("C") as u64, 0.0), 1 << 40, 1 << 41)
        }
        "resize_count" => schedule().moved.len() as f64,
        "resize_moved" => schedule().entries_moved() as f64,
        "ring_cv_rms" => ring(get("N")).cv(),
        "ring_cv_rms_with_keys" => ring(get("N")).sampled(get("K")).cv(),
        "ring_share_band_upper" => {
            ring(get("V") / get("v")).share(get("v") / get("V")).band(alpha()).high
        }
        "ring_peak_band_upper" => ring(get("N")).peak_band(alpha()).high,
        "ring_peak_mean" => ring(get("N")).peak_mean(),
        "moved_modulo" => {
            let few = get("N").min(get("N2"));
            let many = get("N").max(get("N2"));
            ring::moved_by_modulo(many as u64, &(0..few as u32).collect::<Vec<_>>())
        }
        "ring_min_vnodes" => {
            let goal = BalanceGoal { peak: get("x"), confidence: get("q") };
            goal.min_vnodes(std::iter::repeat_n(1.0, get("N") as usize)).unwrap() as f64
        }
        "collisions_mean" => Collisions { draws: get("n") as u64, values: get("w").exp2() }.mean(),
        _ => panic!("no formula for {quantity}"),
    }
}

#[test]
fn formulas_match_the_reference_values() {
    let mut wrong = Vec::new();
    for line in include_str!("../../tests/vectors/theory.tsv").lines().skip(1) {
        let [quantity, parameters, value] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not three columns: {line}");
        };
        let pairs = parameters.split(',').map(|pair| pair.split_once('=').unwrap());
        let given = pairs.map(|(name, number)| (name, number.parse().unwrap())).collect();
        let got = compute(quantity, &given);
        let want = value.parse::<f64>().unwrap();
        let tolerance = if value.parse::<u64>().is_ok() { 0.0 } else { 1e-6 * want };
        if got.is_nan() || (got - want).abs() > tolerance {
            wrong.push(format!("{line}: got {got}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
