//! How unevenly a ring of randomly placed points shares its keys.

use std::collections::BTreeMap;

use statrs::function::gamma::digamma;

use crate::theory::distribution::{Beta, Distribution, Gamma, Tails, bisect_integer, bisect_real};
use crate::theory::{Alpha, Band};

/// With fewer points a server, the squared CV is not chi-square.
const MIN_POINTS_FOR_CV_BAND: f64 = 100.0;

/// Servers that are alike in points and weight.
#[derive(Clone, Copy, Debug)]
struct Group {
    servers: f64,
    points: f64,
    /// The share that its weight entitles each server to.
    fair_share: f64,
}

/// The distribution of a ring's shares, which is Dirichlet in the servers' numbers of points.
#[derive(Clone, Debug)]
pub(crate) struct ShareDistribution {
    groups: Vec<Group>,
    servers: f64,
    points: f64,
}

impl ShareDistribution {
    /// Takes each server's points and fair share. At least two servers must have points.
    pub fn new(servers: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut counts = BTreeMap::<(u64, u64), f64>::new();
        for (points, fair_share) in servers {
            *counts.entry((points.to_bits(), fair_share.to_bits())).or_default() += 1.0;
        }
        let groups: Vec<Group> = counts
            .into_iter()
            .map(|((points, share), servers)| Group {
                servers,
                points: f64::from_bits(points),
                fair_share: f64::from_bits(share),
            })
            .collect();
        Self {
            servers: groups.iter().map(|group| group.servers).sum(),
            points: groups.iter().map(|group| group.servers * group.points).sum(),
            groups,
        }
    }

    /// The shares of `keys` routed keys vary as those of a ring with fewer points, V′, where
    /// 1/(V′ + 1) = 1/K + (1 − 1/K)/(V + 1). That matches the Dirichlet-multinomial's variance.
    pub fn sampled(&self, keys: f64) -> Self {
        let per_key = 1.0 / keys.max(2.0);
        self.with_points(1.0 / (per_key + (1.0 - per_key) / (self.points + 1.0)) - 1.0)
    }

    fn with_points(&self, points: f64) -> Self {
        let scaled =
            |group: &Group| Group { points: group.points * points / self.points, ..*group };
        Self { groups: self.groups.iter().map(scaled).collect(), servers: self.servers, points }
    }

    /// The share of a server that has this part of the points.
    pub fn share(&self, part: f64) -> Beta {
        Beta(part * self.points, (1.0 - part) * self.points)
    }

    fn sum(&self, term: impl Fn(&Group) -> f64) -> f64 {
        self.groups.iter().map(|group| group.servers * term(group)).sum()
    }

    /// Adds up `term` of each server's chance to be below and above `ratio` times its fair share.
    fn sum_at(&self, ratio: f64, term: impl Fn(Tails) -> f64) -> f64 {
        self.sum(|group| {
            term(self.share(group.points / self.points).tails(ratio * group.fair_share))
        })
    }

    /// The root mean square of the CV of shares over weights. For equal servers it is √((N − 1)/(V + 1)),
    /// since a share p has the variance p·(1 − p)/(V + 1).
    pub fn cv(&self) -> f64 {
        let n = self.servers;
        let ratio = |group: &Group| group.points / self.points / group.fair_share;
        let mean = self.sum(ratio) / n;
        let mean_square = self.sum(|group| ratio(group).powi(2)) / n;
        // Rounding a weight to whole points leaves a spread that is no matter of chance.
        let rounding = (mean_square - mean * mean).max(0.0);
        let inverse_shares = self.sum(|group| ratio(group) / group.fair_share) / n;
        let chance = (inverse_shares * (1.0 - 1.0 / n) - rounding) / (self.points + 1.0);
        (chance + rounding).sqrt() / mean
    }

    /// The band of the root mean square CV of `rings`, where one is known.
    pub fn cv_band(&self, rings: u64, alpha: Alpha) -> Option<Band> {
        let [group] = self.groups[..] else { return None };
        (group.points >= MIN_POINTS_FOR_CV_BAND)
            .then(|| self.imbalance_band(rings, alpha).map(|ratio| self.cv() * ratio.sqrt()))
    }

    /// How far shares stray from their points, scaled to average 1 on ideal rings.
    /// This is Bartlett's statistic for equal variances, divided by its exact mean.
    pub fn imbalance(&self, points_and_shares: impl Iterator<Item = (u64, f64)>) -> f64 {
        let total = self.points;
        let log_ratio: f64 = points_and_shares
            .filter(|&(points, _)| points > 0)
            .map(|(points, share)| {
                // A server that lost all its points would make this infinite.
                points as f64 * (share.max(1e-30) * total / points as f64).ln()
            })
            .sum();
        let expected = self.sum(|&Group { points, .. }| {
            if points > 0.0 {
                points * (digamma_excess(points) - digamma_excess(total))
            } else {
                0.0
            }
        });
        (log_ratio / expected).max(0.0)
    }

    /// The band of the mean imbalance of `rings`: chi-square over its degrees of freedom.
    pub fn imbalance_band(&self, rings: u64, alpha: Alpha) -> Band {
        let with_points = self.sum(|group| f64::from(group.points > 0.0));
        let shape = rings as f64 * (with_points - 1.0) / 2.0;
        Gamma(shape).band(alpha).per(shape)
    }

    pub fn peak_mean(&self) -> f64 {
        self.extreme_mean(|at| -at(Tails::ln_below).exp_m1())
    }

    pub fn min_mean(&self) -> f64 {
        self.extreme_mean(|at| at(Tails::ln_above).exp())
    }

    /// Integrates the chance that an extreme exceeds each ratio. Shares are independent gammas
    /// over their sum, and do not depend on that sum, so the gammas' extreme has the same mean.
    fn extreme_mean(&self, exceeds: impl Fn(&dyn Fn(fn(Tails) -> f64) -> f64) -> f64) -> f64 {
        const STEPS: u32 = 400;
        let chance = |ratio: f64| {
            exceeds(&|log_tail| {
                self.sum(|group| match group.points {
                    0.0 => log_tail(Tails { below: 1.0, above: 0.0 }),
                    shape => log_tail(Gamma(shape).tails(ratio * group.fair_share * self.points)),
                })
            })
        };
        let start = bisect_real(1e12, |ratio| chance(ratio) < 1.0 - 1e-10);
        let end = bisect_real(1e12, |ratio| chance(ratio) < 1e-10);
        let step = (end - start) / f64::from(STEPS);
        let simpson = |i: u32| if i == 0 || i == STEPS { 1.0 } else { f64::from(2 + 2 * (i % 2)) };
        let sum: f64 = (0..=STEPS).map(|i| simpson(i) * chance(start + f64::from(i) * step)).sum();
        start + sum * step / 3.0
    }

    /// The band of one ring's largest share over its fair share.
    pub fn peak_band(&self, alpha: Alpha) -> Band {
        let first = |reached: &dyn Fn(f64) -> bool| bisect_real(1e12, reached);
        Band {
            low: first(&|x| self.sum_at(x, Tails::ln_below) >= alpha.tail().ln()).max(1.0),
            high: first(&|x| self.sum_at(x, |tails| tails.above) <= alpha.tail()),
        }
    }

    pub fn min_band(&self, alpha: Alpha) -> Band {
        Band {
            low: bisect_real(1.0, |x| self.sum_at(x, |tails| tails.below) >= alpha.tail()),
            high: bisect_real(1.0, |x| self.sum_at(x, Tails::ln_above) <= alpha.tail().ln()),
        }
    }
}

/// A limit on the largest share over its fair share, and the chance with which it must hold.
#[derive(Clone, Copy)]
pub(crate) struct BalanceGoal {
    pub peak: f64,
    pub confidence: f64,
}

impl BalanceGoal {
    /// The fewest points for each unit of weight that meet the goal, by a union bound over the servers.
    /// Returns `None` if that would make an absurd ring.
    pub fn min_vnodes(self, weights: impl Iterator<Item = f64> + Clone) -> Option<u64> {
        const MAX_POINTS: f64 = 1e15;
        let total: f64 = weights.clone().sum();
        let min_for_one_point = (0.5 / weights.clone().fold(f64::INFINITY, f64::min)).ceil() as u64;
        let distribution = ShareDistribution::new(weights.map(|weight| (weight, weight / total)));
        let holds = |vnodes: u64| {
            let misses = || {
                distribution
                    .with_points(vnodes as f64 * total)
                    .sum_at(self.peak, |tails| tails.above)
            };
            vnodes >= min_for_one_point && misses() <= 1.0 - self.confidence
        };
        Some(bisect_integer((MAX_POINTS / total) as u64, holds)).filter(|&vnodes| holds(vnodes))
    }
}

/// `ψ(x) − ln x`, by its series where the subtraction would cancel.
fn digamma_excess(x: f64) -> f64 {
    if x > 1e3 { -0.5 / x - 1.0 / (12.0 * x * x) } else { digamma(x) - x.ln() }
}
