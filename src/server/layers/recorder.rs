//! Records the metrics and the log line of each call, and adds an `x-request-id` to the response
//! metadata of a failed call.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::time::Instant;
use tonic::{Code, Status};

use super::deadline::make_deadline_status;
use super::{CallGuard, CallPolicy};
use crate::server::Resources;
use crate::server::call::CallContext;
use crate::server::metrics::{CODE_NAMES, RejectionReason};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_REQUEST_ID_BYTES: usize = 128;
const MAX_LOGGED_REASON_CHARACTERS: usize = 300;
/// A call that is cancelled at most this long before its deadline is recorded as
/// `DEADLINE_EXCEEDED`, because a client cancels a call when its own timer expires.
const DEADLINE_TOLERANCE: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Recorder(Arc<Resources>);

/// A guard whose `Drop` records the call's metrics and log line.
pub struct CallRecord {
    resources: Arc<Resources>,
    call: Arc<CallContext>,
    started_at: Instant,
    /// The client's `x-request-id`, or an id that is generated on first use.
    request_id: Option<HeaderValue>,
    /// The status that was sent to the client.
    status: Option<Status>,
}

impl Recorder {
    pub fn new(resources: &Arc<Resources>) -> Self {
        Self(Arc::clone(resources))
    }
}

impl CallPolicy for Recorder {
    type Guard = CallRecord;

    fn admit(
        &self,
        call: &Arc<CallContext>,
        headers: &HeaderMap,
    ) -> Result<Option<CallRecord>, Status> {
        self.0.metrics.open_calls.inc();
        let is_valid_id = |id: &&HeaderValue| {
            (1..=MAX_REQUEST_ID_BYTES).contains(&id.len()) && id.to_str().is_ok()
        };
        Ok(Some(CallRecord {
            resources: Arc::clone(&self.0),
            call: Arc::clone(call),
            started_at: Instant::now(),
            request_id: headers.get(REQUEST_ID).filter(is_valid_id).cloned(),
            status: None,
        }))
    }
}

impl CallGuard for CallRecord {
    fn on_metadata(&mut self, metadata: &mut HeaderMap) {
        let Some(code) = metadata.get(Status::GRPC_STATUS) else {
            return;
        };
        if Code::from_bytes(code.as_bytes()) == Code::Ok {
            self.status = Some(Status::ok(""));
        } else {
            self.status = Status::from_header_map(metadata);
            metadata.insert(REQUEST_ID, self.get_request_id());
        }
    }
}

impl CallRecord {
    fn get_request_id(&mut self) -> HeaderValue {
        self.request_id
            .get_or_insert_with(generate_request_id)
            .clone()
    }

    /// Returns the status to record: the one that was sent, or else the reason that none was sent.
    /// If the call reached its deadline while any call was waiting for memory, this also counts a
    /// rejection.
    fn take_final_status(&mut self) -> Status {
        let status = (self.status.take())
            .or_else(|| self.call.transport_error.get().cloned())
            .unwrap_or_else(|| Status::cancelled("the connection was closed"));
        let is_expired_within_tolerance =
            |deadline| Instant::now() + DEADLINE_TOLERANCE >= deadline;
        let is_timeout = matches!(status.code(), Code::Cancelled | Code::DeadlineExceeded)
            && self.call.deadline.is_some_and(is_expired_within_tolerance);
        if !is_timeout {
            return status;
        }
        if self.resources.memory.has_waiters() {
            self.resources
                .metrics
                .record_rejection(RejectionReason::MemoryWaitTimedOut);
        }
        make_deadline_status()
    }

    fn log_call(&mut self, status: &Status, seconds: f64) {
        // This is a macro because `tracing` needs a constant level. The fields are evaluated only
        // if the level is enabled.
        macro_rules! log {
            ($level:ident, $message:literal) => {
                tracing::$level!(
                    method = self.call.method.label(),
                    code = CODE_NAMES[status.code() as usize],
                    reason = format!("{:.MAX_LOGGED_REASON_CHARACTERS$}", status.message()),
                    peer = self.call.connection.peer.clone(),
                    token = self.call.token_name.get().cloned().as_deref(),
                    request_id = self.get_request_id().to_str().ok(),
                    seconds,
                    $message
                )
            };
        }
        match status.code() {
            Code::Ok | Code::Cancelled => log!(debug, "call ended"),
            _ => log!(info, "call failed"),
        }
    }
}

impl Drop for CallRecord {
    fn drop(&mut self) {
        let seconds = self.started_at.elapsed().as_secs_f64();
        let status = self.take_final_status();
        let metrics = &self.resources.metrics;
        metrics.record_call(self.call.method, status.code(), seconds);
        if status.code() == Code::ResourceExhausted {
            metrics.record_rejection(RejectionReason::MessageLimitExceeded);
        }
        metrics.open_calls.dec();
        self.log_call(&status, seconds);
    }
}

fn generate_request_id() -> HeaderValue {
    // The counter starts at a random value, so that different processes are unlikely to generate
    // the same id.
    static NEXT_ID: LazyLock<AtomicU64> = LazyLock::new(|| RandomState::new().hash_one(()).into());
    let id = format!("{:016x}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
    HeaderValue::try_from(id).expect("hexadecimal digits are a valid header value")
}
