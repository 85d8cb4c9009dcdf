//! The limits on sizes, counts and durations, with their defaults and valid ranges.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::puzzle::DEFAULT_MAX_SIDE;
use crate::wire::handler::MessageLimits;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const DEFAULT_MEMORY_BYTES: usize = 384 * MIB;
const MIN_MEMORY_BYTES: usize = 24 * MIB;
/// The memory limit divided by this is the default of both `max_connections` and `max_calls`.
const MEMORY_BYTES_PER_CLIENT: usize = DEFAULT_MEMORY_BYTES / 1000;
/// The memory limit divided by this caps the default of `threads`.
const MEMORY_BYTES_PER_THREAD: usize = 24 * MIB;
/// The memory limit divided by this caps the defaults of `max_request_bytes` and
/// `max_response_bytes`.
const MESSAGE_MEMORY_DIVISOR: usize = 24;
const MAX_COUNT: usize = i32::MAX as usize;
const TIMEOUT_RANGE: RangeInclusive<Duration> =
    Duration::from_millis(1)..=Duration::from_hours(24 * 366);

/// Limits on sizes, counts and durations. Start from [`default`](Self::default) or
/// [`with_memory_limit`](Self::with_memory_limit).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The server's memory limit.
    pub max_buffered_bytes: usize,
    /// The maximum number of rows or columns in a grid.
    pub max_side: usize,
    /// The maximum number of cases in one message.
    pub max_cases: usize,
    /// The maximum size of a request message, after decompression.
    pub max_request_bytes: usize,
    /// The maximum size of a response message. gRPC clients accept up to 4 MiB by default.
    pub max_response_bytes: usize,
    /// The maximum number of open connections.
    pub max_connections: usize,
    /// The maximum number of open calls on all connections, excluding health checks.
    pub max_calls: usize,
    /// The maximum number of open HTTP/2 streams on one connection. Clients queue further calls.
    pub max_streams: u32,
    /// The limit on reset HTTP/2 streams, beyond which a connection is closed. It applies
    /// separately to the streams that the client resets while they wait to be accepted, and to the
    /// streams that the server resets because of a protocol error.
    pub max_resets: usize,
    /// The number of worker threads. Up to four more threads do network I/O.
    pub threads: usize,
    /// The total time that a new connection has to complete TLS and send the HTTP/2 preface.
    pub handshake_timeout: Duration,
    /// The time after which the server gracefully closes a connection that has no calls except
    /// health checks.
    pub idle_timeout: Duration,
    /// The time in which a partly transferred request or response must advance by 16 KiB or finish.
    pub stall_timeout: Duration,
    /// The time without data from a client after which the server pings it. If the same time passes
    /// again without data, the server closes the connection.
    pub keepalive: Duration,
    /// The time at the start of a shutdown in which the server reports NOT_SERVING but still
    /// accepts connections. It is part of `grace`.
    pub stop_notice: Duration,
    /// The time from a shutdown request to the exit.
    pub grace: Duration,
}

/// A limit is out of range.
#[derive(Debug, thiserror::Error)]
#[error("{name} {cause}")]
pub struct LimitError {
    /// The name of the field in [`Limits`].
    pub name: &'static str,
    /// The field's value and the bound that it violates.
    pub cause: String,
}

impl Default for Limits {
    fn default() -> Self {
        Self::with_memory_limit(DEFAULT_MEMORY_BYTES)
    }
}

impl Limits {
    /// Returns the defaults, scaled to `max_buffered_bytes`.
    pub fn with_memory_limit(max_buffered_bytes: usize) -> Self {
        let client_count = (max_buffered_bytes / MEMORY_BYTES_PER_CLIENT).min(100_000);
        let core_count = std::thread::available_parallelism().map_or(1, usize::from);
        let max_threads = (max_buffered_bytes / MEMORY_BYTES_PER_THREAD).clamp(1, 64);
        let max_message_bytes = max_buffered_bytes / MESSAGE_MEMORY_DIVISOR;
        Self {
            max_buffered_bytes,
            max_side: DEFAULT_MAX_SIDE,
            max_cases: 50_000,
            max_request_bytes: max_message_bytes.min(16 * MIB),
            max_response_bytes: max_message_bytes.min(4 * MIB),
            max_connections: client_count,
            max_calls: client_count,
            max_streams: 128,
            max_resets: 1024,
            threads: core_count.min(max_threads),
            handshake_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_mins(10),
            stall_timeout: Duration::from_mins(1),
            keepalive: Duration::from_mins(1),
            stop_notice: Duration::from_secs(1),
            grace: Duration::from_secs(10),
        }
    }

    pub(super) fn to_message_limits(self) -> MessageLimits {
        MessageLimits {
            max_side: self.max_side,
            max_cases: self.max_cases,
            max_response_bytes: self.max_response_bytes,
        }
    }

    /// Returns the time after a shutdown request at which the remaining calls are ended, which is
    /// 90% of `grace`. The other 10% lets the process exit before a service manager with the same
    /// timeout kills it.
    pub(super) fn compute_drain_timeout(&self) -> Duration {
        self.grace - self.grace / 10
    }

    /// Returns `max_connections`, capped by the file descriptor limit. Without the cap, excess
    /// clients would hang in the listen backlog instead of being rejected.
    pub(super) fn resolve_max_connections(&self) -> usize {
        #[cfg(unix)]
        {
            use rustix::process::{Resource, getrlimit};

            /// The descriptors that are kept for event queues, listeners, logs and metrics
            /// connections.
            const RESERVED_DESCRIPTORS: u64 = 64;
            if let Some(limit) = getrlimit(Resource::Nofile).current {
                let available = limit.saturating_sub(RESERVED_DESCRIPTORS).max(1);
                return self.max_connections.min(available as usize);
            }
        }
        self.max_connections
    }

    /// Checks that each limit is in range. Returns every error, so that an operator can fix them
    /// all at once.
    pub(super) fn validate(&self) -> Result<(), Vec<LimitError>> {
        let call_bytes = self
            .max_request_bytes
            .saturating_add(self.max_response_bytes);
        let memory_range = call_bytes.saturating_mul(4).max(MIN_MEMORY_BYTES)..=1 << 40;
        let notice_range = Duration::ZERO..=self.compute_drain_timeout();
        let results = [
            // A walk's move count must fit in an `int32`.
            check_range("max_side", self.max_side, 1..=MAX_COUNT.isqrt()),
            check_range("max_cases", self.max_cases, 1..=MAX_COUNT),
            check_range("max_request_bytes", self.max_request_bytes, 1..=MAX_COUNT),
            // A response must have room for any single verdict that has no moves.
            check_range(
                "max_response_bytes",
                self.max_response_bytes,
                KIB..=MAX_COUNT,
            ),
            check_range("max_buffered_bytes", self.max_buffered_bytes, memory_range),
            check_range("max_connections", self.max_connections, 1..=MAX_COUNT),
            check_range("max_calls", self.max_calls, 1..=MAX_COUNT),
            check_range("max_streams", self.max_streams as usize, 1..=MAX_COUNT),
            check_range("max_resets", self.max_resets, 1..=MAX_COUNT),
            check_range("threads", self.threads, 1..=1024),
            check_range("handshake_timeout", self.handshake_timeout, TIMEOUT_RANGE),
            check_range("idle_timeout", self.idle_timeout, TIMEOUT_RANGE),
            check_range("stall_timeout", self.stall_timeout, TIMEOUT_RANGE),
            check_range("keepalive", self.keepalive, TIMEOUT_RANGE),
            check_range("grace", self.grace, TIMEOUT_RANGE),
            check_range("stop_notice", self.stop_notice, notice_range).map_err(|mut error| {
                error.cause += ", which is 90% of the grace period";
                error
            }),
        ];
        let errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(errors)
        }
    }
}

fn check_range<T: PartialOrd + Debug>(
    name: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), LimitError> {
    let cause = if value < *range.start() {
        format!("is {value:?}, but must be at least {:?}", range.start())
    } else if value > *range.end() {
        format!("is {value:?}, but must be at most {:?}", range.end())
    } else {
        return Ok(());
    };
    Err(LimitError { name, cause })
}
