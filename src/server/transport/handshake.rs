//! Runs each accepted socket on an I/O thread: performs the TLS and HTTP/2 handshakes, serves the
//! connection, and closes the socket cleanly.

use std::io::{self, Cursor};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{sleep, timeout};
use tokio_util::task::{AbortOnDropHandle, LocalPoolHandle};

use super::connection::Connection;
use super::http_endpoints::{HTTP1_RESPONSE, is_http1_request};
use super::listener::{AcceptedSocket, Socket};
use crate::server::metrics::RejectionReason;
use crate::server::state::ServerState;
use crate::wire::{describe_tls_error, find_tls_error};

/// The number of I/O threads is capped, because each one uses a few file descriptors and can keep
/// several workers busy.
const MAX_IO_THREADS: usize = 4;
/// The time that a handshake may still take once the server is draining.
const DRAINING_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(1);
/// The time to wait for a client to close its half of the socket.
const LINGER_TIMEOUT: Duration = Duration::from_secs(2);

/// A bidirectional byte stream, with or without TLS.
pub(super) trait Io: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Io for T {}

/// The threads that serve connections. A connection and its calls stay on one thread: they share
/// a lock inside h2, so spreading them over several would only add contention.
pub struct IoThreads {
    state: Arc<ServerState>,
    threads: LocalPoolHandle,
}

impl IoThreads {
    pub(in crate::server) fn new(state: Arc<ServerState>) -> Self {
        let threads = LocalPoolHandle::new(state.resources.limits.threads.min(MAX_IO_THREADS));
        Self { state, threads }
    }

    /// Serves `socket` on the thread with the fewest connections.
    pub(in crate::server) fn serve(
        &self,
        socket: AcceptedSocket,
    ) -> impl Future<Output = ()> + use<> {
        let state = Arc::clone(&self.state);
        let task = self.threads.spawn_pinned(|| async move {
            state.resources.metrics.open_connections.inc();
            let result = async { serve_socket(socket.register()?, &state).await }.await;
            if let Err(error) = result {
                tracing::debug!(reason = error.to_string(), "a connection failed");
            }
            state.resources.metrics.open_connections.dec();
        });
        async { _ = AbortOnDropHandle::new(task).await }
    }
}

pub(super) async fn serve_socket(mut socket: Socket, state: &Arc<ServerState>) -> io::Result<()> {
    {
        let result = tokio::select! {
            result = perform_handshake(&mut socket, state) => result,
            () = wait_for_handshake_timeout(state) => Err(io::ErrorKind::TimedOut.into()),
        };
        let metrics = &state.resources.metrics;
        let connection =
            result.inspect_err(|_| metrics.record_rejection(RejectionReason::HandshakeFailed))?;
        if let Some(connection) = connection {
            connection.serve().await?;
        }
    }
    // Shut down the write half and discard further input before closing. Closing while the client
    // is still writing would reset the connection, and the client would lose its unread verdicts.
    _ = socket.writer.shutdown().await;
    let mut sink = tokio::io::sink();
    timeout(
        LINGER_TIMEOUT,
        tokio::io::copy(&mut socket.reader, &mut sink),
    )
    .await??;
    Ok(())
}

/// Performs the TLS handshake, if TLS is configured, and then the HTTP/2 handshake. Returns `None`
/// if the client sent an HTTP/1 request, or disconnected without sending anything, as a TCP health
/// probe does.
async fn perform_handshake<'a>(
    socket: &'a mut Socket,
    state: &Arc<ServerState>,
) -> io::Result<Option<Connection<Box<dyn Io + 'a>>>> {
    let mut first_bytes = Vec::new();
    (&mut socket.reader)
        .take(4)
        .read_to_end(&mut first_bytes)
        .await?;
    if first_bytes.is_empty() {
        return Ok(None);
    }
    if is_http1_request(&first_bytes) {
        socket.writer.write_all(HTTP1_RESPONSE.as_bytes()).await?;
        return Ok(None);
    }

    let reader = Cursor::new(first_bytes).chain(&mut socket.reader);
    let io = tokio::io::join(reader, &mut socket.writer);
    let io: Box<dyn Io> = match state.credentials.get_tls() {
        Some(tls) => {
            let result = tls.acceptor.accept(io).await;
            Box::new(result.inspect_err(|error| log_tls_failure(&socket.peer, error))?)
        }
        None => Box::new(io),
    };
    Connection::accept(io, socket.peer.clone(), state)
        .await
        .map(Some)
}

/// Completes after `handshake_timeout`, or [`DRAINING_HANDSHAKE_TIMEOUT`] after the server starts
/// draining if that is earlier.
async fn wait_for_handshake_timeout(state: &ServerState) {
    let draining_timeout = async {
        state.shutdown.draining.cancelled().await;
        sleep(DRAINING_HANDSHAKE_TIMEOUT).await;
    };
    _ = timeout(state.resources.limits.handshake_timeout, draining_timeout).await;
}

fn log_tls_failure(peer: &str, error: &io::Error) {
    let reason = find_tls_error(error).map_or_else(|| error.to_string(), describe_tls_error);
    tracing::info!(peer, reason, "a TLS handshake failed");
}
