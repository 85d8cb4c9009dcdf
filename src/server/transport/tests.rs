//! Tests of timeouts and flow control. They use the default limits, a paused clock and an in-memory
//! pipe.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tonic::Code;

use super::handshake::serve_socket;
use super::listener::Socket;
use crate::server::Config;
use crate::server::state::ServerState;

/// The client's connection preface, with empty settings.
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
/// A framed request for the grid `[[1]]`.
const REQUEST: &[u8] = b"\0\0\0\0\x09\x0a\x07\x22\x05[[1]]";
const STREAM_METHOD: &str = "streetgrid.v1.ValidationService/ValidateStream";
const UNARY_METHOD: &str = "streetgrid.v1.ValidationService/Validate";
const MIB: usize = 1 << 20;

fn create_server() -> Arc<ServerState> {
    Arc::new(ServerState::new(&Config::default(), None).unwrap())
}

/// Serves one end of an in-memory pipe, and returns the client's end.
fn open_pipe(server: &Arc<ServerState>) -> DuplexStream {
    let (client_end, server_end) = tokio::io::duplex(MIB);
    let (reader, writer) = tokio::io::split(server_end);
    let socket = Socket::new(reader, writer, "pipe".to_owned());
    let server = Arc::clone(server);
    tokio::task::spawn_local(async move { serve_socket(socket, &server).await });
    client_end
}

/// Returns the number of whole seconds until the server closes `pipe`.
async fn measure_seconds_until_closed(mut pipe: DuplexStream) -> u64 {
    let started_at = Instant::now();
    pipe.read_to_end(&mut Vec::new()).await.unwrap();
    started_at.elapsed().as_secs()
}

/// Returns the gRPC prefix of an uncompressed message of `message_bytes` bytes.
fn build_prefix(message_bytes: usize) -> Vec<u8> {
    [&[0][..], &(message_bytes as u32).to_be_bytes()].concat()
}

struct Client {
    sender: SendRequest<Bytes>,
    connection: JoinHandle<Result<(), h2::Error>>,
}

struct Call {
    response: ResponseFuture,
    request: SendStream<Bytes>,
}

impl Client {
    async fn connect(server: &Arc<ServerState>) -> Self {
        let (sender, connection) = h2::client::handshake(open_pipe(server)).await.unwrap();
        let connection = tokio::spawn(connection);
        Self { sender, connection }
    }

    /// Sends `data` and leaves the request stream open.
    async fn start_call(&self, method: &str, data: &[u8]) -> Call {
        self.start_call_with_timeout(method, data, "").await
    }

    async fn start_call_with_timeout(&self, method: &str, data: &[u8], timeout: &str) -> Call {
        let head = http::Request::post(format!("http://127.0.0.1/{method}"))
            .header("content-type", "application/grpc")
            .header("grpc-timeout", timeout)
            .body(());
        let mut sender = self.sender.clone().ready().await.unwrap();
        let (response, request) = sender.send_request(head.unwrap(), false).unwrap();
        let mut call = Call { response, request };
        call.send(data);
        call
    }
}

impl Call {
    fn send(&mut self, data: &[u8]) {
        let data = Bytes::copy_from_slice(data);
        self.request.send_data(data, false).unwrap();
    }

    fn end_request(mut self) -> Self {
        self.request.send_data(Bytes::new(), true).unwrap();
        self
    }

    /// Returns the status code, and the whole seconds until it arrived.
    async fn wait_for_status(self) -> (Code, u64) {
        wait_for_status(self.response).await
    }

    /// Returns how many bytes the server's flow control lets the client send at once.
    async fn measure_send_window(&mut self) -> usize {
        self.request.reserve_capacity(1 << 30);
        sleep(Duration::from_millis(1)).await;
        self.request.capacity()
    }
}

async fn wait_for_status(response: ResponseFuture) -> (Code, u64) {
    let started_at = Instant::now();
    let (head, mut body) = response.await.unwrap().into_parts();
    while body.data().await.is_some() {}
    let trailers = body.trailers().await.unwrap().unwrap_or(head.headers);
    let code = Code::from_bytes(trailers["grpc-status"].as_bytes());
    (code, started_at.elapsed().as_secs())
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn handshake_timeout_closes_a_connection_that_sends_nothing() {
    assert_eq!(
        measure_seconds_until_closed(open_pipe(&create_server())).await,
        10
    );
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn handshake_timeout_covers_all_steps_together() {
    let mut pipe = open_pipe(&create_server());
    sleep(Duration::from_secs(7)).await;
    pipe.write_all(&PREFACE[..10]).await.unwrap();
    assert_eq!(measure_seconds_until_closed(pipe).await, 3);
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn handshake_timeout_covers_the_whole_settings_frame() {
    let preface_with_one_setting =
        [&PREFACE[..24], b"\0\0\x06\x04\0\0\0\0\0\0\x02\0\0\0\0"].concat();
    for sent_byte_count in 24..preface_with_one_setting.len() {
        let mut pipe = open_pipe(&create_server());
        pipe.write_all(&preface_with_one_setting[..sent_byte_count])
            .await
            .unwrap();
        assert_eq!(
            measure_seconds_until_closed(pipe).await,
            10,
            "{sent_byte_count} bytes"
        );
    }
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn keepalive_closes_a_connection_that_ignores_pings() {
    let mut pipe = open_pipe(&create_server());
    pipe.write_all(PREFACE).await.unwrap();
    assert_eq!(measure_seconds_until_closed(pipe).await, 120);
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn idle_timeout_closes_a_connection_with_only_a_health_watch() {
    let client = Client::connect(&create_server()).await;
    let watch = client
        .start_call("grpc.health.v1.Health/Watch", &[0; 5])
        .await;
    assert_eq!(
        watch.end_request().wait_for_status().await,
        (Code::Unavailable, 600)
    );
    client.connection.await.unwrap().unwrap();
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn idle_stream_stays_open() {
    let client = Client::connect(&create_server()).await;
    let mut call = client.start_call(STREAM_METHOD, REQUEST).await;
    sleep(Duration::from_hours(5)).await;
    call.send(REQUEST);
    assert_eq!(call.end_request().wait_for_status().await, (Code::Ok, 0));
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn stall_timeout_ends_a_partly_sent_request() {
    let client = Client::connect(&create_server()).await;
    for (method, sent_bytes) in [(STREAM_METHOD, 2), (STREAM_METHOD, 8), (UNARY_METHOD, 0)] {
        let call = client.start_call(method, &REQUEST[..sent_bytes]).await;
        assert_eq!(call.wait_for_status().await, (Code::DeadlineExceeded, 60));
    }
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn stall_timeout_ends_a_request_that_advances_too_slowly() {
    let client = Client::connect(&create_server()).await;
    let mut call = client.start_call(STREAM_METHOD, &build_prefix(MIB)).await;
    tokio::spawn(async move {
        while call.request.send_data(vec![0; 100].into(), false).is_ok() {
            sleep(Duration::from_secs(1)).await;
        }
    });
    assert_eq!(
        wait_for_status(call.response).await,
        (Code::DeadlineExceeded, 60)
    );
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn stall_timeout_is_unchanged_when_memory_is_exhausted() {
    let server = create_server();
    let client = Client::connect(&server).await;
    let partial_message = [build_prefix(16 * MIB), vec![0; 15 * MIB]].concat();
    let first = client.start_call(UNARY_METHOD, &partial_message).await;
    sleep(Duration::from_millis(100)).await;
    let mut others = Vec::new();
    for _ in 0..3 {
        others.push(client.start_call(UNARY_METHOD, &partial_message).await);
    }
    sleep(Duration::from_millis(850)).await;
    assert!(server.resources.memory.has_waiters());
    assert_eq!(first.wait_for_status().await, (Code::DeadlineExceeded, 59));
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn stall_timeout_resets_a_stream_whose_responses_are_not_read() {
    let client = Client::connect(&create_server()).await;
    // The error verdicts of 3,000 empty cases exceed the client's window.
    let request = [build_prefix(6000), b"\x0a\0".repeat(3000)].concat();
    let started_at = Instant::now();
    let mut call = client.start_call(STREAM_METHOD, &request).await;
    let reason = poll_fn(|context| call.request.poll_reset(context)).await;
    assert_eq!(reason.unwrap(), h2::Reason::CANCEL);
    assert_eq!(started_at.elapsed().as_secs(), 60);
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn grpc_timeout_ends_a_call() {
    let client = Client::connect(&create_server()).await;
    for (method, timeout, seconds) in [(STREAM_METHOD, "2M", 120), (UNARY_METHOD, "5000m", 5)] {
        let call = client.start_call_with_timeout(method, b"", timeout).await;
        assert_eq!(
            call.wait_for_status().await,
            (Code::DeadlineExceeded, seconds)
        );
    }
}

#[tokio::test(flavor = "local", start_paused = true)]
async fn window_grows_with_throughput_and_is_released_when_idle() {
    let server = create_server();
    let client = Client::connect(&server).await;
    let mut call = client.start_call(STREAM_METHOD, b"").await;
    assert_eq!(call.measure_send_window().await, 65_535);

    call.send(&[build_prefix(16 * MIB), vec![0; 4 * MIB]].concat());
    sleep(Duration::from_millis(100)).await;
    assert!(call.measure_send_window().await > 4 * 65_535);

    sleep(Duration::from_secs(5)).await;
    assert!(call.measure_send_window().await <= 65_535);
    assert!(
        server
            .resources
            .memory
            .windows
            .try_acquire(96 * MIB)
            .is_some()
    );
}
