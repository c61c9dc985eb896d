//! Balance by requests.

use super::cluster::fair_shares;
use super::metrics::REQUESTS;
use super::results::Results;
use crate::experiment::Report;

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let Results { study, samples, ref names, .. } = *results;
    let Some(traffic) = &study.traffic else { return };
    let measured: Vec<_> = samples.iter().filter_map(|sample| sample.traffic.as_ref()).collect();
    let fair = fair_shares(&study.cluster.servers);
    for (server, name) in names.iter().enumerate() {
        let reading = REQUESTS.reading(measured.first().map(|sample| sample.by_bin[server]));
        report.add(reading.labelled(name).theory(traffic.total() * fair[server]));
    }
    results.plot(report, &REQUESTS, "Requests to each server", "requests");
    let largest = fair.into_iter().fold(0.0, f64::max);
    let name = |server: u64| names[server as usize].clone();
    traffic.report(report, &study.common, &measured, largest, ("server", &name));
}
