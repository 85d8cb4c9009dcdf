//! The server's settings, and the errors that prevent it from starting.

use std::io;
use std::net::SocketAddr;

use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tracing_appender::non_blocking::ErrorCounter;

use super::credentials::{CredentialUpdate, Credentials};
use super::limits::{LimitError, Limits};
use super::tls::TlsError;

/// The settings of [`serve`](super::serve). The default is clear text with no token, which is
/// allowed only on a loopback address or a Unix domain socket.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// Limits on sizes, counts and durations.
    pub limits: Limits,
    /// The initial certificate and tokens.
    pub credentials: Credentials,
    /// A channel that delivers replacements for `credentials` while the server runs. An invalid
    /// update is logged and ignored.
    pub credential_updates: Option<mpsc::UnboundedReceiver<CredentialUpdate>>,
    /// Allows listening on a non-loopback address with neither tokens nor client certificates.
    pub allow_anonymous: bool,
    /// Allows tokens without TLS on a non-loopback address.
    pub allow_cleartext_token: bool,
    /// If set, serves Prometheus metrics at `/metrics` on this listener.
    pub metrics: Option<TcpListener>,
    /// The count of lines that a non-blocking log writer has dropped, which the server exports as
    /// the metric `dropped_log_lines_total`.
    pub dropped_log_lines: Option<ErrorCounter>,
}

/// The reason that the server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// Limits are out of range or contradict each other.
    #[error("invalid limits: {}", join_errors(.0))]
    Limits(Vec<LimitError>),
    /// The address is not loopback and no authentication is configured, so anyone who can reach it
    /// could use the server.
    #[error("{0} is not a loopback address, so it requires a token or client certificates")]
    AuthenticationRequired(SocketAddr),
    /// The address is not loopback and TLS is off, so anyone on the network path could read the
    /// tokens.
    #[error("{0} is not a loopback address, so without TLS its tokens would be sent in clear text")]
    CleartextToken(SocketAddr),
    /// The certificate or key cannot be used.
    #[error(transparent)]
    Tls(#[from] TlsError),
    /// The operating system could not provide a socket or a thread.
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn join_errors(errors: &[LimitError]) -> String {
    let messages: Vec<_> = errors.iter().map(LimitError::to_string).collect();
    messages.join("; ")
}
