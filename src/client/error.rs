//! The client's error type.

use tonic::Status;

/// The reason that a server returned no verdicts.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The connection settings are invalid.
    #[error("server {url:?}: {cause}")]
    Config {
        /// The server's address.
        url: String,
        /// What is wrong with the settings.
        cause: String,
    },
    /// The token would be sent without TLS to an address that is not loopback.
    #[error("the token would be sent to {url} in clear text; use https://")]
    CleartextToken {
        /// The server's address.
        url: String,
    },
    /// No trusted certificate authority (CA) signed the server's certificate.
    #[error("the certificate of {url} is not signed by a trusted CA")]
    UnknownIssuer {
        /// The server's address.
        url: String,
    },
    /// The connection failed or broke. A retry may succeed.
    #[error("cannot reach {url}: {cause}")]
    Unreachable {
        /// The server's address.
        url: String,
        /// The most recent failure.
        cause: String,
    },
    /// The server rejected the call with a status that a retry would not change.
    #[error("the server rejected the call with {:?}: {}", .0.code(), .0.message())]
    Status(Status),
    /// The server sent a response that the proto does not allow.
    #[error("invalid response from the server: {0}")]
    Protocol(&'static str),
    /// The batch was queued on a stream that had already failed.
    #[error("batch not sent: its stream was closed after an earlier error")]
    StreamClosed,
    /// The Tokio runtime could not be started.
    #[error("cannot start the async runtime: {0}")]
    Runtime(String),
}
