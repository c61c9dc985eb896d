//! Several copies of each key, on distinct servers.

/// Each server's mean share of all copies, when servers are drawn in turn by their `claims`.
///
/// No server holds two copies of a key, so a heavy one gets less than its claim.
pub(crate) fn shares_of_copies(claims: &[f64], copies: usize) -> Vec<f64> {
    let total: f64 = claims.iter().sum();
    let rates: Vec<f64> = claims.iter().map(|claim| claim / total).collect();
    if copies == 1 || rates.iter().all(|&rate| rate == rates[0]) {
        return rates;
    }
    // Each server arrives at an exponential time, and the first `copies` win. This integrates, over
    // the logarithm of time, the chance that one arrives while too few others have.
    let step = 0.3 / (copies as f64).sqrt();
    let mut shares = vec![0.0; rates.len()];
    let mut time = 1e-8f64;
    let slowest = rates.iter().copied().filter(|&rate| rate > 0.0).fold(1.0, f64::min);
    let nobody: Vec<f64> = (0..copies).map(|count| f64::from(count == 0)).collect();
    let mut after = vec![0.0; rates.len() * copies];
    while time * slowest < 40.0 {
        let arrive = |counts: &mut [f64], rate: f64| {
            let waits = (-rate * time).exp();
            for count in (0..copies).rev() {
                let from_below = count.checked_sub(1).map_or(0.0, |below| counts[below]);
                counts[count] = counts[count] * waits + from_below * (1.0 - waits);
            }
        };
        let mut counts = nobody.clone();
        for (later, &rate) in after.chunks_mut(copies).zip(&rates).rev() {
            later.copy_from_slice(&counts);
            arrive(&mut counts, rate);
        }
        if counts.iter().sum::<f64>() < 1e-14 {
            break;
        }
        counts.clone_from(&nobody);
        for ((share, later), &rate) in shares.iter_mut().zip(after.chunks(copies)).zip(&rates) {
            let mut at_most = 0.0;
            let too_few = later.iter().zip(counts.iter().rev()).map(|(later, earlier)| {
                at_most += later;
                at_most * earlier
            });
            *share += rate * time * (-rate * time).exp() * too_few.sum::<f64>();
            arrive(&mut counts, rate);
        }
        time *= step.exp();
    }
    let total: f64 = shares.iter().sum();
    shares.into_iter().map(|share| share / total).collect()
}

/// How many keys with one copy each would be spread as evenly as one key with `copies`.
/// It is the ratio of the two squared CVs, (N − 1) and (N − r)/r.
pub(crate) fn keys_gain(servers: u64, copies: u64) -> f64 {
    (copies * (servers - 1)) as f64 / (servers - copies) as f64
}

/// How many points with one copy each would be spread as evenly as one point with `copies`.
/// This is for equal servers, and comes from the variance of the arcs that each server holds.
pub(crate) fn points_gain(servers: u64, copies: u64) -> f64 {
    if copies == servers {
        return f64::INFINITY;
    }
    let n = servers as f64;
    let r = copies as f64;
    // The points that it takes to meet 1, 2, … other servers.
    let mut walk = 0.0;
    let mut walks = 0.0;
    for met in 0..copies {
        walk += n / (n - met as f64);
        walks += walk;
    }
    let idle = 1.0 - r / n;
    let overlap = 2.0 * walks - 2.0 * r * walk - walk * walk * n / (n - 1.0);
    (1.0 - 1.0 / n) * r * r / (idle * idle * overlap + 2.0 * r * r * idle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_of_two_copies_match_a_sum_over_both_draws() {
        let rates = [0.6, 0.25, 0.1, 0.05, 0.0];
        for (server, share) in shares_of_copies(&rates, 2).into_iter().enumerate() {
            let rate = rates[server];
            let others = rates.iter().enumerate().filter(|other| other.0 != server);
            let second: f64 = others.map(|(_, first)| first * rate / (1.0 - first)).sum();
            assert!((share - f64::midpoint(rate, second)).abs() < 1e-7, "{server}: {share}");
        }
    }

    #[test]
    fn one_copy_gains_nothing() {
        assert!((points_gain(7, 1) - 1.0).abs() < 1e-12 && keys_gain(7, 1) == 1.0);
    }
}
