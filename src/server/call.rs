//! The per-call and per-connection state that the transport, the layers and the services share.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::{HeaderMap, Request};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic_reflection::pb::{v1, v1alpha};

use crate::wire::methods::{GradingMethod, HealthMethod, ValidationMethod};

const HEALTH_LABEL: &str = "health";
const OTHER_LABEL: &str = "other";

/// The state of one call. The transport stores it in each request's extensions, as an `Arc`.
pub struct CallContext {
    pub method: Method,
    /// The deadline that the client set with the `grpc-timeout` header.
    pub deadline: Option<Instant>,
    pub connection: Arc<ConnectionContext>,
    /// The name of the caller's token, which the authentication layer sets.
    pub token_name: OnceLock<Arc<str>>,
    /// The reason that the response could not be sent, such as a stream reset or a stall timeout.
    pub transport_error: OnceLock<Status>,
}

/// The state that all calls on one connection share.
pub struct ConnectionContext {
    /// The client's address, for the logs.
    pub peer: String,
    /// Cancelled when the connection stops accepting calls.
    pub closing: CancellationToken,
    /// Cancelled when the grace period of a shutdown ends.
    pub grace_expired: CancellationToken,
}

/// The RPC method that a request's path selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Validation(ValidationMethod),
    Grading(GradingMethod),
    Health(HealthMethod),
    Reflection,
    Unknown,
}

impl CallContext {
    pub fn new<B>(request: &Request<B>, connection: Arc<ConnectionContext>) -> Self {
        Self {
            method: Method::from_path(request.uri().path()),
            deadline: parse_grpc_timeout(request.headers()).map(|timeout| Instant::now() + timeout),
            connection,
            token_name: OnceLock::new(),
            transport_error: OnceLock::new(),
        }
    }

    /// Returns the context that the transport stored in `request`.
    pub fn from_request<B>(request: &Request<B>) -> &Arc<Self> {
        let context = request.extensions().get();
        context.expect("the transport attaches a CallContext")
    }
}

impl Method {
    fn from_path(path: &str) -> Self {
        if let Some(method) = ValidationMethod::from_path(path) {
            Self::Validation(method)
        } else if let Some(method) = GradingMethod::from_path(path) {
            Self::Grading(method)
        } else if let Some(method) = HealthMethod::from_path(path) {
            Self::Health(method)
        } else if is_reflection_path(path) {
            Self::Reflection
        } else {
            Self::Unknown
        }
    }

    pub fn is_health(self) -> bool {
        matches!(self, Self::Health(_))
    }

    /// Returns the method's name for logs and metrics. The set of names is fixed, so that clients
    /// cannot create new time series by calling arbitrary paths.
    pub fn label(self) -> &'static str {
        match self {
            Self::Validation(method) => ValidationMethod::NAMES[method as usize],
            Self::Grading(method) => GradingMethod::NAMES[method as usize],
            Self::Health(_) => HEALTH_LABEL,
            Self::Reflection | Self::Unknown => OTHER_LABEL,
        }
    }

    /// Returns every value that [`label`](Self::label) can return.
    pub fn list_labels() -> Vec<&'static str> {
        let shared_labels = &[HEALTH_LABEL, OTHER_LABEL];
        [ValidationMethod::NAMES, GradingMethod::NAMES, shared_labels].concat()
    }
}

fn is_reflection_path(path: &str) -> bool {
    let service_name = path
        .strip_prefix('/')
        .and_then(|path| path.strip_suffix("/ServerReflectionInfo"));
    matches!(
        service_name,
        Some(
            v1::server_reflection_server::SERVICE_NAME
                | v1alpha::server_reflection_server::SERVICE_NAME
        )
    )
}

/// Parses the `grpc-timeout` header, which is up to eight digits and a unit letter. Returns `None`
/// if the header is absent or malformed.
fn parse_grpc_timeout(headers: &HeaderMap) -> Option<Duration> {
    const MAX_DIGITS: usize = 8;
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (digits, unit) = text.split_at(text.len().checked_sub(1)?);
    if digits.len() > MAX_DIGITS {
        return None;
    }
    let to_duration = match unit {
        "H" => Duration::from_hours,
        "M" => Duration::from_mins,
        "S" => Duration::from_secs,
        "m" => Duration::from_millis,
        "u" => Duration::from_micros,
        "n" => Duration::from_nanos,
        _ => return None,
    };
    digits.parse().ok().map(to_duration)
}
