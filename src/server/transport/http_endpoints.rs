//! Responds to requests that are not gRPC calls: `/metrics`, `/healthz`, and plain HTTP requests
//! that were sent to the gRPC port by mistake.

use std::convert::Infallible;
use std::future::{pending, ready};
use std::sync::Arc;

use bytes::Bytes;
use h2::server::SendResponse;
use http::{Method, Request, Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::time::timeout;

use super::Acceptor;
use super::listener::AcceptedSocket;
use crate::server::state::ServerState;

const MAX_METRICS_CONNECTIONS: usize = 16;
const HEALTH_PATH: &str = "/healthz";
const NOT_GRPC_TEXT: &str =
    "This is streetgrid, a gRPC server. Call it with grpcurl or a gRPC client.\n";

pub(super) const HTTP1_RESPONSE: &str = "HTTP/1.1 505 HTTP Version Not Supported\r\n\
    connection: close\r\n\r\n\
    This is streetgrid, a gRPC server, which requires HTTP/2. Call it with grpcurl or a gRPC client.\n";

/// Returns whether the first four bytes of a connection begin a common HTTP/1 method.
pub(super) fn is_http1_request(first_bytes: &[u8]) -> bool {
    matches!(first_bytes, b"GET " | b"POST" | b"HEAD" | b"PUT " | b"OPTI")
}

/// Responds to an HTTP/2 request on the gRPC port that is not a gRPC call. `/healthz` gets the
/// health status, and any other path gets `error_code`.
pub(super) fn respond_over_http2<B>(
    request: &Request<B>,
    error_code: StatusCode,
    state: &ServerState,
    mut responder: SendResponse<Bytes>,
) {
    let response = match request.uri().path() {
        HEALTH_PATH => build_health_response(state),
        _ => build_text_response(error_code, NOT_GRPC_TEXT),
    };
    let (head, text) = response.into_parts();
    let has_body = request.method() != Method::HEAD;
    // Sending fails only if the client has disconnected.
    if let Ok(mut stream) = responder.send_response(Response::from_parts(head, ()), !has_body)
        && has_body
    {
        _ = stream.send_data(text.into(), true);
    }
}

/// Serves `/metrics` and `/healthz` over HTTP/1.
pub(in crate::server) async fn serve_metrics(listener: TcpListener, state: Arc<ServerState>) {
    let serve = |socket| serve_metrics_connection(socket, Arc::clone(&state));
    Acceptor::new(MAX_METRICS_CONNECTIONS)
        .run_until(listener.into(), pending(), &state.resources.metrics, serve)
        .await
}

/// Serves one request, within the handshake timeout.
async fn serve_metrics_connection(socket: AcceptedSocket, state: Arc<ServerState>) {
    let Ok(socket) = socket.register() else {
        return;
    };
    let service = service_fn(|request: Request<_>| {
        let response = match request.uri().path() {
            "/metrics" => build_text_response(StatusCode::OK, state.encode_metrics()),
            HEALTH_PATH => build_health_response(&state),
            _ => build_text_response(StatusCode::NOT_FOUND, "try /metrics\n"),
        };
        ready(Ok::<_, Infallible>(response))
    });
    let io = TokioIo::new(tokio::io::join(socket.reader, socket.writer));
    let connection = http1::Builder::new()
        .keep_alive(false)
        .serve_connection(io, service);
    _ = timeout(state.resources.limits.handshake_timeout, connection).await;
}

fn build_health_response(state: &ServerState) -> Response<String> {
    if state.shutdown.requested.is_cancelled() {
        build_text_response(StatusCode::SERVICE_UNAVAILABLE, "NOT_SERVING\n")
    } else {
        build_text_response(StatusCode::OK, "SERVING\n")
    }
}

fn build_text_response(status_code: StatusCode, text: impl Into<String>) -> Response<String> {
    Response::builder()
        .status(status_code)
        .header(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)
        .body(text.into())
        .expect("the header is constant")
}
