//! The Prometheus metrics. Every counter is exported as zero from startup, because Prometheus
//! cannot detect the first increase of a series that did not exist before.

use prometheus::{
    Histogram, IntCounter, IntGauge, IntGaugeVec, Registry, TextEncoder,
    register_histogram_vec_with_registry as register_histogram_vec,
    register_int_counter_vec_with_registry as register_counter_vec,
    register_int_counter_with_registry as register_counter,
    register_int_gauge_vec_with_registry as register_gauge_vec,
    register_int_gauge_with_registry as register_gauge,
};
use tonic::Code;

use super::call::Method;
use crate::wire::handler::CaseCounts;

/// The name of each gRPC status code, indexed by its number.
pub const CODE_NAMES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

/// The reason that a connection or call was rejected, which is the `cause` label of
/// `refusals_total`.
#[derive(Clone, Copy, Debug)]
pub enum RejectionReason {
    /// Accepting a socket failed, for example because no file descriptor was available.
    AcceptFailed,
    /// The listener already had its maximum number of connections.
    TooManyConnections,
    /// The TLS or HTTP/2 handshake failed or timed out.
    HandshakeFailed,
    /// The call had no valid token.
    Unauthenticated,
    /// A limit on open calls had been reached.
    TooManyCalls,
    /// The call's deadline passed while it or another call was waiting for memory.
    MemoryWaitTimedOut,
    /// A message exceeded a limit, so the call ended with `RESOURCE_EXHAUSTED`.
    MessageLimitExceeded,
    /// The stall timeout expired while a request or response was being transferred.
    Stalled,
}

/// The `cause` label of each [`RejectionReason`], in the order of the variants.
const REJECTION_LABELS: [&str; 8] = [
    "accept",
    "connections",
    "handshake",
    "unauthenticated",
    "calls",
    "memory",
    "message_limit",
    "stalled",
];

pub struct Metrics {
    registry: Registry,
    methods: Vec<MethodMetrics>,
    path_cases: IntCounter,
    no_path_cases: IntCounter,
    invalid_cases: IntCounter,
    cells: IntCounter,
    rejections: [IntCounter; REJECTION_LABELS.len()],
    /// This is a vector with no labels instead of a plain gauge, so that the series is absent until
    /// it is set. Without TLS, it is never set.
    certificate_expiry: IntGaugeVec,
    pub dropped_log_lines: IntCounter,
    /// Exported as `open_streams`.
    pub open_calls: IntGauge,
    pub open_connections: IntGauge,
}

struct MethodMetrics {
    label: &'static str,
    calls_by_code: [IntCounter; CODE_NAMES.len()],
    duration: Histogram,
}

impl Metrics {
    pub fn new() -> Self {
        Self::register().expect("the metric definitions are constant")
    }

    fn register() -> prometheus::Result<Self> {
        let registry = Registry::new_custom(Some("streetgrid".to_owned()), None)?;
        let calls = register_counter_vec!(
            "calls_total",
            "Finished calls.",
            &["method", "code"],
            registry
        )?;
        let durations = register_histogram_vec!(
            "call_duration_seconds",
            "Duration of calls.",
            &["method"],
            // The buckets range from 50 microseconds to about 200 seconds.
            prometheus::exponential_buckets(50e-6, 4.0, 12)?,
            registry
        )?;
        let cases =
            register_counter_vec!("cases_total", "Validated cases.", &["outcome"], registry)?;
        let rejections = register_counter_vec!(
            "refusals_total",
            "Rejected connections and calls.",
            &["cause"],
            registry
        )?;
        let methods = Method::list_labels()
            .into_iter()
            .map(|label| MethodMetrics {
                label,
                calls_by_code: CODE_NAMES.map(|code| calls.with_label_values(&[label, code])),
                duration: durations.with_label_values(&[label]),
            });
        Ok(Self {
            methods: methods.collect(),
            path_cases: cases.with_label_values(&["path"]),
            no_path_cases: cases.with_label_values(&["no_path"]),
            invalid_cases: cases.with_label_values(&["invalid_grid"]),
            cells: register_counter!("cells_total", "Cells in valid grids.", registry)?,
            rejections: REJECTION_LABELS.map(|cause| rejections.with_label_values(&[cause])),
            certificate_expiry: register_gauge_vec!(
                "tls_certificate_expiry_timestamp_seconds",
                "Earliest expiry time in the certificate chain.",
                &[],
                registry
            )?,
            dropped_log_lines: register_counter!(
                "dropped_log_lines_total",
                "Log lines dropped because the queue was full.",
                registry
            )?,
            open_calls: register_gauge!("open_streams", "Open calls.", registry)?,
            open_connections: register_gauge!("open_connections", "Open connections.", registry)?,
            registry,
        })
    }

    pub fn record_call(&self, method: Method, code: Code, seconds: f64) {
        let label = method.label();
        let metrics = self.methods.iter().find(|metrics| metrics.label == label);
        let metrics = metrics.expect("every label is registered");
        metrics.calls_by_code[code as usize].inc();
        metrics.duration.observe(seconds);
    }

    pub fn record_cases(&self, counts: &CaseCounts) {
        self.path_cases.inc_by(counts.path_count);
        self.no_path_cases.inc_by(counts.no_path_count);
        self.invalid_cases.inc_by(counts.invalid_count);
        self.cells.inc_by(counts.cell_count);
    }

    pub fn record_rejection(&self, reason: RejectionReason) {
        self.rejections[reason as usize].inc();
        tracing::debug!(cause = REJECTION_LABELS[reason as usize], "refused");
    }

    pub fn set_certificate_expiry(&self, timestamp: i64) {
        let gauge = self.certificate_expiry.with_label_values::<&str>(&[]);
        gauge.set(timestamp);
    }

    pub fn encode_text(&self) -> String {
        TextEncoder::new()
            .encode_to_string(&self.registry.gather())
            .expect("the metric definitions are constant")
    }
}
