//! Graceful shutdown.

use std::time::Duration;

use futures_util::FutureExt;
use streetgrid::client::Connection;
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::wire::pb;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::{Code, Streaming};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::harness::{Http2Client, InProcessServer, PREFACE, frame_message, with_timeout};
use crate::support::cases::{batch_request, stream_request, text_case};
use crate::support::process::Server;

struct HealthWatch(Streaming<HealthCheckResponse>);

impl HealthWatch {
    async fn open(server: &InProcessServer, service: &str) -> Self {
        let mut client = HealthClient::new(server.open_channel().await);
        let request = HealthCheckRequest {
            service: service.into(),
        };
        Self(client.watch(request).await.unwrap().into_inner())
    }

    async fn receive(&mut self) -> Result<ServingStatus, Code> {
        match with_timeout(self.0.message()).await {
            Ok(response) => Ok(response.unwrap().status()),
            Err(status) => Err(status.code()),
        }
    }
}

async fn start_with_long_stop_notice() -> InProcessServer {
    InProcessServer::start_with_limits(|limits| {
        limits.stop_notice = Duration::from_hours(1);
        limits.grace = Duration::from_hours(2);
    })
    .await
}

async fn start_with_grace(grace: Duration) -> InProcessServer {
    InProcessServer::start_with_limits(|limits| limits.grace = grace).await
}

#[tokio::test]
async fn server_reports_not_serving_but_accepts_calls_during_the_stop_notice() {
    let mut server = start_with_long_stop_notice().await;
    let mut watch = HealthWatch::open(&server, "").await;
    assert_eq!(watch.receive().await, Ok(ServingStatus::Serving));

    server.request_shutdown();
    assert_eq!(watch.receive().await, Ok(ServingStatus::NotServing));
    assert!(!Connection::new(&server.address).is_serving().await.unwrap());
    server
        .open_stream()
        .await
        .send_and_receive(vec![text_case("[[1]]")])
        .await
        .unwrap();
}

#[tokio::test]
async fn watch_of_an_unknown_service_stays_open_and_unchanged() {
    let mut server = start_with_long_stop_notice().await;
    let mut watch = HealthWatch::open(&server, "unknown").await;
    assert_eq!(watch.receive().await, Ok(ServingStatus::ServiceUnknown));
    server.request_shutdown();
    while Connection::new(&server.address).is_serving().await.unwrap() {}
    assert!(watch.0.message().now_or_never().is_none());
}

#[tokio::test]
async fn shutdown_waits_for_an_open_stream_but_not_for_health_watches_or_idle_sockets() {
    let mut server = start_with_grace(Duration::from_hours(1)).await;
    let _idle_socket = TcpStream::connect(&server.address).await.unwrap();
    let mut watch = HealthWatch::open(&server, "").await;
    let mut stream = server.open_stream().await;

    server.request_shutdown();
    while watch.receive().await.is_ok() {}
    stream
        .send_and_receive(vec![text_case("[[1]]")])
        .await
        .unwrap();
    stream.finish().await;
    server.wait_for_exit().await;
}

#[tokio::test]
async fn stream_gets_its_pending_verdicts_and_then_unavailable() {
    const CASE_COUNT: usize = 130;
    let mut server = start_with_grace(Duration::from_secs(4)).await;
    let grid = GridGenerator::new(0)
        .generate_with_path(300, 300, PathPattern::RowSweep)
        .grid();
    // The verdicts, with their moves, fill three responses. The server cannot send the last
    // response until the client has read the others.
    let mut request = stream_request(vec![(&grid).into(); CASE_COUNT]);
    request
        .options
        .get_or_insert_default()
        .set_detail(pb::Detail::Moves);
    let mut stream = server.open_stream().await;
    stream.send_request(request);
    let mut verdict_count = stream.receive().await.unwrap().len();

    server.request_shutdown();
    while verdict_count < CASE_COUNT {
        verdict_count += stream.receive().await.unwrap().len();
    }
    assert_eq!(
        stream.receive().await.unwrap_err().code(),
        Code::Unavailable
    );
    server.wait_for_exit().await;
}

#[tokio::test]
async fn socket_is_not_reset_while_the_client_is_writing() {
    // These two constants are the type and flags bytes of a frame header.
    const SETTINGS_ACK: [u8; 2] = [4, 1];
    const PING: [u8; 2] = [6, 0];
    const PING_ACK_HEADER: [u8; 9] = [0, 0, 8, 6, 1, 0, 0, 0, 0];

    let mut server = InProcessServer::start().await;
    let mut socket = TcpStream::connect(&server.address).await.unwrap();
    socket.write_all(PREFACE).await.unwrap();
    let mut header = [0; 9];
    while with_timeout(socket.read_exact(&mut header)).await.is_ok() {
        let mut payload = vec![0; header[2].into()];
        socket.read_exact(&mut payload).await.unwrap();
        match [header[3], header[4]] {
            SETTINGS_ACK => server.request_shutdown(),
            PING => socket
                .write_all(&[&PING_ACK_HEADER, &payload[..]].concat())
                .await
                .unwrap(),
            _ => {}
        }
    }
    // This is more than the socket buffers hold, so the write succeeds only if the server is still
    // reading.
    socket.write_all(&vec![0; 48 << 20]).await.unwrap();
    drop(socket);
    server.wait_for_exit().await;
}

#[tokio::test]
async fn client_that_never_reads_does_not_prevent_exit() {
    let mut server = InProcessServer::start_with_limits(|limits| {
        limits.grace = Duration::from_millis(300);
        limits.stall_timeout = Duration::from_hours(1);
    })
    .await;
    let mut call = Http2Client::connect(&server.address)
        .await
        .open_call("ValidateBatch")
        .await;
    call.send_last(frame_message(&batch_request(vec![
        pb::TestCase::default();
        50_000
    ])));
    let _unread_response = with_timeout(call.response).await.unwrap();
    server.request_shutdown();
    server.wait_for_exit().await;
}

#[cfg(unix)]
#[test]
fn sigterm_and_sigint_exit_with_zero() {
    for signal in ["TERM", "INT"] {
        // The default stop notice shrinks to fit this grace period.
        let mut server = Server::start(&["--grace", "500ms"]);
        let _idle_socket = std::net::TcpStream::connect(&server.address).unwrap();
        server.send_signal(signal);
        assert_eq!(server.wait_for_exit().code(), Some(0));
    }
}
