//! What chance leaves each scheme's shares and loads.

use serde::{Deserialize, Serialize};

use super::cluster::{Cluster, fair_shares};
use crate::experiment::common::spread::Spread;
use crate::record::RowBuilder;
use crate::scheme::{Scheme, Server, capacities};
use crate::theory::distribution::{Binomial, Distribution};
use crate::theory::occupancy::Occupancy;
use crate::theory::ring::{self, MultiProbe, Shares};
use crate::theory::{Alpha, Band};

/// With fewer keys on a server, its load is too coarse for a smooth law.
const MIN_KEYS_FOR_BAND: f64 = 100.0;
/// With fewer points a server, the law of replicated shares is not near enough to a ring's.
const MIN_POINTS_FOR_COPIES: u64 = 100;
/// So many points that a ring's own unevenness vanishes.
const PERFECT_POINTS: f64 = 1e18;

/// How even shares are, each taken over its fair share.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Evenness {
    pub peak: f64,
    pub min: f64,
    pub cv_squared: f64,
}

impl Evenness {
    pub fn of(shares: &[f64], fair_shares: &[f64]) -> Self {
        let ratios = || shares.iter().zip(fair_shares).map(|(share, fair)| share / fair);
        let count = shares.len() as f64;
        let mean = ratios().sum::<f64>() / count;
        Self {
            peak: ratios().fold(0.0, f64::max),
            min: ratios().fold(f64::INFINITY, f64::min),
            cv_squared: ratios().map(|ratio| (ratio / mean - 1.0).powi(2)).sum::<f64>() / count,
        }
    }
}

/// As much as is known of a value before it is measured.
#[derive(Clone, Copy, Default)]
pub(super) struct Expected {
    pub theory: Option<f64>,
    band: Option<Band>,
    /// Whether the scheme itself keeps it in the band, whatever the hash.
    is_sure: bool,
}

impl Expected {
    pub fn new(theory: impl Into<Option<f64>>, band: impl Into<Option<Band>>) -> Self {
        Self { theory: theory.into(), band: band.into(), is_sure: false }
    }

    fn surely(theory: f64, low: f64, high: f64) -> Self {
        Self { is_sure: true, ..Self::new(theory, Band { low, high }) }
    }

    pub fn judge(self, reading: RowBuilder) -> RowBuilder {
        match (self.band, self.is_sure) {
            (Some(band), true) => reading.within(band, "the scheme must not allow this"),
            (band, _) => reading.band(band),
        }
        .theory(self.theory)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub peak: Expected,
    pub min: Expected,
    pub cv: Expected,
}

/// A law of shares, and whether its bands can be trusted.
struct Smooth {
    distribution: Shares,
    /// What one key adds to a share over its fair share, or `None` if there is to be no band.
    step: Option<f64>,
}

impl Smooth {
    fn band(&self, band: impl FnOnce(&Shares) -> Band) -> Option<Band> {
        let (step, band) = (self.step?, band(&self.distribution));
        Some(Band { low: (band.low - step).max(0.0), high: band.high + step })
    }

    fn peak(&self, alpha: Alpha) -> Expected {
        Expected::new(
            self.distribution.peak_mean(),
            self.band(|distribution| distribution.peak_band(alpha)),
        )
    }

    fn summary(&self, cv_band: Option<Band>, alpha: Alpha) -> Summary {
        Summary {
            peak: self.peak(alpha),
            min: Expected::new(
                self.distribution.min_mean(),
                self.band(|distribution| distribution.min_band(alpha)),
            ),
            cv: Expected::new(self.distribution.cv(), self.step.and(cv_band)),
        }
    }
}

/// What decides the shares.
enum Source {
    Arcs(Smooth),
    /// Every key is placed afresh, so the shares are those of the routed keys.
    Keys,
    /// A table. Its shares are `sure` if a formula gives them.
    Slots {
        sure: bool,
    },
    MultiProbe(MultiProbe),
    Bounded {
        room: Vec<u64>,
    },
    /// One server has all the points.
    Nothing,
}

pub(super) struct BalanceModel {
    source: Source,
    /// The law of the first arcs, where there is a ring, and each server's points.
    arcs: Option<(Shares, Vec<u64>)>,
    of_loads: Option<Smooth>,
    /// Each server's mean share.
    pub means: Vec<f64>,
    fair: Vec<f64>,
    keys: u64,
    copies: u64,
}

/// Each server's mean share of all copies, by its points or else its weight.
pub(super) fn mean_shares(cluster: &Cluster, servers: &[Server]) -> Vec<f64> {
    let claims: Vec<f64> = match cluster.scheme.circle() {
        Some(circle) => {
            circle.points.counts(servers).into_iter().map(|count| count as f64).collect()
        }
        None => servers.iter().map(|server| server.weight).collect(),
    };
    ring::shares_of_copies(&claims, cluster.copies)
}

impl BalanceModel {
    pub fn of(cluster: &Cluster, servers: &[Server], keys: u64) -> Self {
        let (scheme, copies, size) = (&cluster.scheme, cluster.copies as u64, servers.len() as u64);
        let (fair, points) = (fair_shares(servers), scheme.points(servers));
        let slots = scheme.slots(servers);
        let means = match &slots {
            Some(slots) => {
                let all = slots.iter().sum::<u64>() as f64;
                slots.iter().map(|&own| own as f64 / all).collect()
            }
            None => mean_shares(cluster, servers),
        };
        let with_points =
            |total: f64| Shares::new(means.iter().map(|mean| mean * total).zip(fair.clone()));
        let has_spread = cluster.takers(servers) > 1;
        let arcs = (scheme.circle().is_some() && has_spread)
            .then(|| Shares::new(points.iter().map(|&count| count as f64).zip(fair.clone())));
        // The laws of several copies are worked out for equal servers, some of which hold no copy.
        let is_known = copies == 1 || (copies < size && fair.iter().all(|&share| share == fair[0]));
        let source = match (scheme, &arcs) {
            _ if !has_spread => Source::Nothing,
            (Scheme::Ring(_), Some(distribution)) if copies == 1 => {
                Source::Arcs(Smooth { distribution: distribution.clone(), step: Some(0.0) })
            }
            (Scheme::Ring(_), _) => {
                let total = scheme.total_points(servers) as f64 * ring::points_gain(size, copies);
                let has_band = is_known && points[0] >= MIN_POINTS_FOR_COPIES;
                Source::Arcs(Smooth {
                    distribution: with_points(total.min(PERFECT_POINTS)),
                    step: has_band.then_some(0.0),
                })
            }
            (&Scheme::MultiProbe { probes, .. }, _) => {
                Source::MultiProbe(MultiProbe::new(size, probes))
            }
            (&Scheme::Bounded { epsilon, .. }, _) => {
                Source::Bounded { room: capacities(servers, &points, keys, epsilon) }
            }
            _ if slots.is_some() => Source::Slots { sure: matches!(scheme, Scheme::Maglev { .. }) },
            _ => Source::Keys,
        };
        let fewest_keys = (keys * copies) as f64 * fair.iter().copied().fold(1.0, f64::min);
        let sampled = |distribution: &Shares, has_band: bool| Smooth {
            distribution: distribution
                .sampled((keys as f64 * ring::keys_gain(size, copies)).min(PERFECT_POINTS)),
            step: (has_band && fewest_keys >= MIN_KEYS_FOR_BAND).then_some(1.0 / fewest_keys),
        };
        let of_loads = match &source {
            Source::Arcs(Smooth { distribution, step }) => {
                Some(sampled(distribution, step.is_some()))
            }
            Source::Keys | Source::Slots { .. } => {
                Some(sampled(&with_points(PERFECT_POINTS), is_known))
            }
            _ => None,
        };
        Self {
            source,
            arcs: arcs.map(|distribution| (distribution, points)),
            of_loads,
            means,
            fair,
            keys,
            copies,
        }
    }

    pub fn has_routed_shares(&self) -> bool {
        matches!(self.source, Source::Keys | Source::Bounded { .. })
    }

    /// Of the mean over `rings`, each in its own band.
    pub fn summary(&self, rings: u64, alpha: Alpha) -> Summary {
        let each = alpha.bonferroni(rings);
        match (&self.source, &self.of_loads) {
            (Source::Arcs(smooth), _) => {
                // With several copies, neighbours' shares rise together, which widens the CV's law.
                smooth.summary(
                    smooth.distribution.cv_band(rings, alpha).filter(|_| self.copies == 1),
                    each,
                )
            }
            // Here the CV is chi-square by another name, and `imbalance` has that band.
            (Source::Keys, Some(smooth)) => smooth.summary(None, each),
            (Source::Slots { sure: true }, _) => {
                let Evenness { peak, min, cv_squared } = Evenness::of(&self.means, &self.fair);
                let plain = |theory| Expected::new(theory, None);
                Summary { peak: plain(peak), min: plain(min), cv: plain(cv_squared.sqrt()) }
            }
            (Source::MultiProbe(distribution), _) => {
                let ideal = distribution.simulated(each);
                Summary {
                    peak: Expected::new(ideal.peak, ideal.peak_band),
                    min: Expected::new(ideal.min, ideal.min_band),
                    cv: Expected::new(ideal.cv, None),
                }
            }
            (Source::Bounded { .. }, _) => {
                Summary { peak: self.load_peak(alpha), ..Summary::default() }
            }
            _ => Summary::default(),
        }
    }

    pub fn load_peak(&self, alpha: Alpha) -> Expected {
        match (&self.source, &self.arcs, &self.of_loads) {
            (Source::Bounded { room }, Some((arcs, _)), _) => {
                let full: Vec<f64> =
                    room.iter().map(|&room| room as f64 / self.keys as f64).collect();
                let most = Evenness::of(&full, &self.fair).peak;
                // Its loads are held to their caps one by one.
                Expected::new(arcs.sampled(self.keys as f64).peak_mean().min(most), None)
            }
            (_, _, Some(smooth)) => smooth.peak(alpha),
            _ => Expected::default(),
        }
    }

    /// How far the first arcs, or else the loads, stray. Chance averages 1.
    pub fn imbalance(&self, arcs: Option<Vec<f64>>, loads: &[u64]) -> Option<f64> {
        if let (Some((distribution, points)), Some(arcs)) = (&self.arcs, arcs) {
            return Some(distribution.imbalance(points.iter().copied().zip(arcs)));
        }
        self.imbalance_band(1, Alpha(1.0))?;
        if let Some(occupancy) = self.occupancy() {
            return Some(
                Spread::of(loads.iter().copied()).chi_square / occupancy.chi_square_mean(),
            );
        }
        let (held, size) = ((self.keys * self.copies) as f64, loads.len() as u64);
        let term = |(&load, mean): (&u64, &f64)| (load as f64 / held - mean).powi(2) / mean;
        let keys = self.keys as f64 * ring::keys_gain(size, self.copies);
        Some(keys * loads.iter().zip(&self.means).map(term).sum::<f64>() / (size - 1) as f64)
    }

    /// `None` if there is no such measure, and `Some(None)` if it has no band.
    pub fn imbalance_band(&self, trials: u64, alpha: Alpha) -> Option<Option<Band>> {
        match (&self.arcs, self.occupancy(), &self.of_loads) {
            (Some((distribution, _)), ..) => Some(Some(distribution.imbalance_band(trials, alpha))),
            (_, Some(occupancy), _) => {
                let band = occupancy.chi_square_band(trials, alpha);
                Some(band.map(|band| band.per(occupancy.chi_square_mean())))
            }
            (.., Some(Smooth { distribution, step: Some(_) })) => {
                Some(Some(distribution.imbalance_band(trials, alpha)))
            }
            _ => None,
        }
    }

    pub fn has_ring(&self) -> bool {
        self.arcs.is_some()
    }

    /// Keys in equally likely buckets, where that is what the scheme comes to.
    fn occupancy(&self) -> Option<Occupancy> {
        let is_equal = self.copies == 1 && self.means.iter().all(|&mean| mean == self.means[0]);
        (is_equal && matches!(self.source, Source::Keys | Source::Slots { .. }))
            .then_some(Occupancy::new(self.keys, self.means.len() as u64))
    }

    pub fn share(&self, server: usize, alpha: Alpha) -> Expected {
        let (mean, size) = (self.means[server], self.means.len() as f64);
        let held = (self.keys * self.copies) as f64;
        match &self.source {
            Source::Arcs(Smooth { distribution, step }) => Expected::new(
                mean,
                step.map(|_| distribution.share(mean).band(alpha.bonferroni(size as u64))),
            ),
            Source::Keys | Source::Bounded { .. } => {
                let load = self.load(server, None, alpha);
                Expected { theory: Some(mean), band: load.band.map(|band| band.per(held)), ..load }
            }
            Source::Slots { sure: true } => Expected::surely(mean, mean, mean),
            Source::Slots { sure: false } => Expected::new(self.fair[server], None),
            Source::MultiProbe(distribution) => {
                let ideal = distribution.simulated(alpha);
                let ends = ideal.min_band.zip(ideal.peak_band);
                Expected::new(
                    mean,
                    ends.map(|(min, peak)| Band { low: min.low, high: peak.high }.per(size)),
                )
            }
            Source::Nothing => Expected::new(mean, None),
        }
    }

    /// A server's keys, given its measured share if the scheme has exact ones.
    pub fn load(&self, server: usize, share: Option<f64>, alpha: Alpha) -> Expected {
        let (mean, held) = (self.means[server], (self.keys * self.copies) as f64);
        let each = alpha.bonferroni(self.means.len() as u64);
        let given = |share: f64| {
            let chance = (share * self.copies as f64).min(1.0);
            Binomial { draws: self.keys, chance }.band(each)
        };
        match (&self.source, share) {
            (Source::Bounded { room }, _) => {
                Expected::surely(mean * held, 0.0, room[server] as f64)
            }
            (Source::Keys, _) | (Source::Slots { .. }, None) => {
                Expected::new(mean * held, given(mean))
            }
            (_, Some(share)) => Expected::new(share * held, given(share)),
            (_, None) => {
                let ends = self.share(server, alpha).band.unwrap_or(Band { low: 0.0, high: 1.0 });
                Expected::new(
                    mean * held,
                    Band { low: given(ends.low).low, high: given(ends.high).high },
                )
            }
        }
    }
}
