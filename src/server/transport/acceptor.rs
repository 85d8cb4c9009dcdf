//! Accepts connections up to a limit, and tracks them for shutdown.

use std::pin::pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::listener::{AcceptedSocket, Listener};
use crate::server::metrics::{Metrics, RejectionReason};

/// The delays after a failed `accept`. When the process has no free file descriptors, the listener
/// stays ready, so retrying immediately would be a busy loop.
const ACCEPT_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(5))
    .with_max_delay(Duration::from_secs(1))
    .without_max_times();

/// Accepts connections and owns their tasks. Dropping it closes every open connection.
pub struct Acceptor {
    max_connections: usize,
    connections: JoinSet<()>,
}

impl Acceptor {
    pub fn new(max_connections: usize) -> Self {
        Self {
            max_connections,
            connections: JoinSet::new(),
        }
    }

    /// Spawns `serve` for each connection until `stop` completes, and then closes `listener`.
    pub(in crate::server) async fn run_until<T, F: Future<Output = ()> + Send + 'static>(
        &mut self,
        listener: Listener,
        stop: impl Future<Output = T>,
        metrics: &Metrics,
        serve: impl Fn(AcceptedSocket) -> F,
    ) -> T {
        let mut spawn_connection = |socket| {
            while self.connections.try_join_next().is_some() {}
            if self.connections.len() < self.max_connections {
                self.connections.spawn(serve(socket));
            } else {
                // Drop the socket, so that the client fails with UNAVAILABLE. A client that was
                // left in the listen backlog would hang instead.
                metrics.record_rejection(RejectionReason::TooManyConnections);
            }
        };
        let mut stop = pin!(stop);
        let output = loop {
            tokio::select! {
                socket = accept_with_backoff(&listener, metrics) => spawn_connection(socket),
                output = &mut stop => break output,
            }
        };
        // Also serve the connections in the listen backlog. Their clients are already connected,
        // and closing the listener would reset them.
        while let Some(Ok(socket)) = listener.accept().now_or_never() {
            spawn_connection(socket);
        }
        output
    }

    pub async fn wait_for_connections(&mut self) {
        while self.connections.join_next().await.is_some() {}
    }
}

async fn accept_with_backoff(listener: &Listener, metrics: &Metrics) -> AcceptedSocket {
    let mut delays = ACCEPT_BACKOFF.build();
    loop {
        match listener.accept().await {
            Ok(socket) => return socket,
            Err(error) => tracing::warn!(reason = error.to_string(), "cannot accept a connection"),
        }
        metrics.record_rejection(RejectionReason::AcceptFailed);
        tokio::time::sleep(delays.next().unwrap_or_default()).await;
    }
}
