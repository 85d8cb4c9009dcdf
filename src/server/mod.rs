//! The gRPC services, and a server for them with limits, TLS, metrics and graceful shutdown.
//!
//! [`serve`] is the server that `streetgrid serve` runs:
//!
//! ```
//! use streetgrid::client::Connection;
//! use streetgrid::puzzle::Grid;
//! use streetgrid::server::{Config, serve};
//! use streetgrid::wire::pb;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! let connection = Connection::new(listener.local_addr()?.to_string());
//! tokio::spawn(serve(listener, Config::default(), std::future::pending()));
//!
//! let grid: Grid = "[[2,4,3],[6,5,2]]".parse()?;
//! let request = pb::ValidateRequest { test_case: Some((&grid).into()), options: None };
//! let response = connection.connect().await?.validate(request).await?.into_inner();
//! assert_eq!(response.verdict.unwrap().outcome(), pb::Outcome::Path);
//! # Ok(())
//! # }
//! ```
//!
//! You can also add the services to your own tonic server. They still enforce the message limits
//! and the memory limit for messages. Your server is then responsible for authentication, HTTP/2
//! windows, deadlines, and the limits on connections and calls.
//!
//! ```
//! use streetgrid::server::{GradingService, Limits, Resources, ValidationService};
//! use tonic::transport::Server;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let shutdown = async {};
//! let resources = Resources::new(Limits::default())?;
//! Server::builder()
//!     .add_service(ValidationService::new(resources.clone()))
//!     .add_service(GradingService::new(resources))
//!     .serve_with_shutdown("127.0.0.1:0".parse()?, shutdown)
//!     .await?;
//! # Ok(())
//! # }
//! ```
//!
//! A call passes through these modules in order:
//!
//! | Module | Responsibility |
//! |---|---|
//! | `transport` | Sockets, TLS, HTTP/2 and flow control. |
//! | `layers` | Metrics and logs, authentication, the limit on calls, and deadlines. |
//! | `services` | Routing, and the handler of each method. |
//! | `grpc` | Message framing and decompression for those handlers. |
//! | `resources` | The memory pools and worker threads. |

mod call;
mod config;
mod credentials;
mod grpc;
mod layers;
mod limits;
mod metrics;
mod resources;
mod services;
mod state;
mod tls;
mod transport;

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};

pub use config::{Config, StartError};
pub use credentials::{CredentialUpdate, Credentials};
pub use limits::{LimitError, Limits};
pub use resources::Resources;
pub use services::{GradingService, ValidationService};
pub use tls::{Tls, TlsError};
pub use transport::{Listener, bind_tcp};

use self::state::ServerState;
use self::transport::{Acceptor, IoThreads};

/// Serves on `listener` until `shutdown` completes, and then returns within [`Limits::grace`].
///
/// # Errors
///
/// Fails only at startup, if `config` is invalid or lacks the credentials that the listener's
/// address requires.
pub async fn serve(
    listener: impl Into<Listener>,
    config: Config,
    shutdown: impl Future<Output = ()>,
) -> Result<(), StartError> {
    let listener = listener.into();
    let state = Arc::new(ServerState::new(&config, listener.get_public_address()?)?);
    let limits = config.limits;

    let mut background_tasks = JoinSet::new();
    if let Some(metrics_listener) = config.metrics {
        tracing::info!(address = %metrics_listener.local_addr()?, "serving metrics");
        background_tasks.spawn(transport::serve_metrics(
            metrics_listener,
            Arc::clone(&state),
        ));
    }
    if let Some(updates) = config.credential_updates {
        background_tasks.spawn(apply_credential_updates(updates, Arc::clone(&state)));
    }

    let io_threads = IoThreads::new(Arc::clone(&state));
    let max_connections = limits.resolve_max_connections();
    let mut acceptor = Acceptor::new(max_connections);
    tracing::info!(
        address = %listener.format_address()?,
        tls = config.credentials.tls.is_some(),
        tokens = config.credentials.tokens.len(),
        "listening"
    );
    tracing::info!(
        threads = limits.threads,
        max_request_bytes = limits.max_request_bytes,
        max_response_bytes = limits.max_response_bytes,
        max_connections,
        max_calls = limits.max_calls,
        "limits"
    );

    let stop_accepting = async {
        shutdown.await;
        let requested_at = Instant::now();
        tracing::info!("shutting down");
        state.shutdown.requested.cancel();
        sleep(limits.stop_notice).await;
        requested_at
    };
    let serve_socket = |socket| io_threads.serve(socket);
    let requested_at = acceptor
        .run_until(
            listener,
            stop_accepting,
            &state.resources.metrics,
            serve_socket,
        )
        .await;
    drain_connections(acceptor, &state, requested_at).await;
    Ok(())
}

/// Waits for the open connections to close, and ends any calls that remain at the drain timeout.
/// `requested_at` is the time of the shutdown request.
async fn drain_connections(mut acceptor: Acceptor, state: &ServerState, requested_at: Instant) {
    let limits = &state.resources.limits;
    state.shutdown.draining.cancel();
    let call_deadline = requested_at + limits.compute_drain_timeout();
    if timeout_at(call_deadline, acceptor.wait_for_connections())
        .await
        .is_ok()
    {
        return;
    }
    tracing::warn!("the grace period has expired; ending the remaining calls");
    state.shutdown.grace_expired.cancel();
    // Half of the remaining time is for sending the final statuses, and half for exiting.
    let exit_deadline = call_deadline + (limits.grace - limits.compute_drain_timeout()) / 2;
    _ = timeout_at(exit_deadline, acceptor.wait_for_connections()).await;
}

async fn apply_credential_updates(
    mut updates: mpsc::UnboundedReceiver<CredentialUpdate>,
    state: Arc<ServerState>,
) {
    while let Some(update) = updates.recv().await {
        let subject = match update {
            CredentialUpdate::Tls(_) => "certificate",
            CredentialUpdate::Tokens(_) => "tokens",
        };
        match state.credentials.apply_update(update) {
            Ok(()) => tracing::info!(subject, "reload succeeded"),
            Err(error) => tracing::error!(subject, reason = error.to_string(), "reload failed"),
        }
    }
}
