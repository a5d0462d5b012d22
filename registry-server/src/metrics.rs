//! What `/metrics` reports.

use std::time::Duration;

use axum::http::{Method, StatusCode};
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry, Unit};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) struct Metrics {
    registry: Registry,
    gauges: [PerRegistry<Gauge>; 5],
    counters: [PerRegistry<Counter>; 3],
    requests: Family<RequestLabels, Histogram>,
    pub requests_in_flight: Gauge,
}

type PerRegistry<M> = Family<[(&'static str, String); 1], M>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RequestLabels {
    method: &'static str,
    status: u16,
}

/// The figures of one registry. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct LogMetrics {
    pub ready: Gauge,
    pub leader: Gauge,
    pub lag: Gauge,
    pub live_versions: Gauge,
    pub soft_deleted_versions: Gauge,
    pub unreadable_records: Counter,
    commits: Counter,
    failed_commits: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        // From 100 µs to 26 s.
        let requests: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(1e-4, 4.0, 10)));
        let requests_in_flight = Gauge::default();
        let mut registry = Registry::with_prefix("schemawire");
        registry.register_with_unit("request_duration", "Time to answer a request", Unit::Seconds, requests.clone());
        registry.register("requests_in_flight", "Requests being answered", requests_in_flight.clone());
        let gauges = [
            ("ready", "1 if the log is replayed and not stalled"),
            ("leader", "1 if this node writes the log"),
            ("log_lag", "Offsets between this node's state and the end of the log"),
            ("live_versions", "Versions that are not deleted"),
            ("soft_deleted_versions", "Versions that are soft-deleted"),
        ];
        let counters = [
            ("unreadable_records", "Records of the log that were skipped"),
            ("commits", "Commits, each of one or more writes"),
            ("failed_commits", "Commits that failed"),
        ];
        let gauges = gauges.map(|(name, help)| register(&mut registry, name, help));
        let counters = counters.map(|(name, help)| register(&mut registry, name, help));
        Self { registry, gauges, counters, requests, requests_in_flight }
    }

    /// The figures of the registry with this name.
    pub fn of_registry(&self, name: &str) -> LogMetrics {
        let labels = [("registry", name.to_owned())];
        let [ready, leader, lag, live_versions, soft_deleted_versions] =
            self.gauges.each_ref().map(|family| family.get_or_create_owned(&labels));
        let [unreadable_records, commits, failed_commits] =
            self.counters.each_ref().map(|family| family.get_or_create_owned(&labels));
        LogMetrics {
            ready,
            leader,
            lag,
            live_versions,
            soft_deleted_versions,
            unreadable_records,
            commits,
            failed_commits,
        }
    }

    pub fn count_request(&self, method: &Method, status: StatusCode, duration: Duration) {
        // A client can make up methods without end, and each would be a series.
        let method = ["GET", "POST", "PUT", "DELETE"].into_iter().find(|name| method == name).unwrap_or("other");
        self.requests.get_or_create(&RequestLabels { method, status: status.as_u16() }).observe(duration.as_secs_f64());
    }

    pub fn to_text(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("writing to a string cannot fail");
        page
    }
}

fn register<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl LogMetrics {
    pub fn count_commit(&self, succeeded: bool) {
        if succeeded { &self.commits } else { &self.failed_commits }.inc();
    }
}
