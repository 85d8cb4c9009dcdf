//! The limits on connections, streams and calls.

use streetgrid::client::Connection;
use streetgrid::server::{Limits, Resources, StartError};
use streetgrid::wire::pb;
use streetgrid::wire::pb::grading_service_client::GradingServiceClient;
use tokio::net::TcpStream;
use tonic::Code;

use crate::harness::{
    Http2Client, InProcessServer, PREFACE, TestDirectory, send_and_read_until_closed, with_timeout,
};
use crate::support::cases::{text_case, unary_request};
use crate::support::process::{BINARY, Server};

async fn wait_until_calls_succeed(server: &InProcessServer) {
    let try_call = async || {
        let mut client = Connection::new(&server.address).connect().await.ok()?;
        client
            .validate(unary_request(text_case("[[1]]")))
            .await
            .ok()
    };
    with_timeout(async { while try_call().await.is_none() {} }).await;
}

#[tokio::test]
async fn calls_beyond_the_limit_are_unavailable_until_one_ends() {
    let server = InProcessServer::start_with_limits(|limits| limits.max_calls = 1).await;
    let open_stream = server.open_stream().await;
    let result = server
        .connect()
        .await
        .validate(unary_request(text_case("[[1]]")))
        .await;
    assert_eq!(result.unwrap_err().code(), Code::Unavailable);
    drop(open_stream);
    wait_until_calls_succeed(&server).await;
}

#[tokio::test]
async fn health_checks_are_exempt_from_the_call_limit() {
    let server = InProcessServer::start_with_limits(|limits| limits.max_calls = 1).await;
    let _open_stream = server.open_stream().await;
    assert!(Connection::new(&server.address).is_serving().await.unwrap());
}

#[tokio::test]
async fn grading_calls_cannot_exhaust_the_call_limit() {
    let server = InProcessServer::start_with_limits(|limits| limits.max_calls = 2).await;
    let client = Http2Client::connect(&server.address).await;
    let mut head = Http2Client::build_request("");
    *head.uri_mut() = "http://127.0.0.1/streetgrid.v1.GradingService/Explain"
        .parse()
        .unwrap();
    let _unfinished_grading_call = client.send_head(head).await;
    // The server accepts a connection's streams in order, so once this call has finished, the
    // grading call holds its permit.
    client.open_call("Missing").await.read_to_end().await;

    let mut grading_client = GradingServiceClient::new(server.open_channel().await);
    let result = grading_client.explain(pb::ExplainRequest::default()).await;
    assert_eq!(result.unwrap_err().code(), Code::Unavailable);
    server.open_stream().await.finish().await;
}

#[tokio::test]
async fn connections_beyond_the_limit_are_closed() {
    let server = InProcessServer::start_with_limits(|limits| limits.max_connections = 1).await;
    let open_socket = TcpStream::connect(&server.address).await.unwrap();
    assert_eq!(
        send_and_read_until_closed(&server.address, PREFACE).await,
        b""
    );
    drop(open_socket);
    wait_until_calls_succeed(&server).await;
}

#[tokio::test]
async fn stream_limit_is_advertised() {
    let server = InProcessServer::start_with_limits(|limits| limits.max_streams = 7).await;
    let client = Http2Client::connect(&server.address).await;
    let call = client.open_call("ValidateStream").await;
    with_timeout(call.response).await.unwrap();
    assert_eq!(client.sender.current_max_send_streams(), 7);
}

fn encode_frame(frame_type: u8, flags: u8, stream_id: u32, payload: &[u8]) -> Vec<u8> {
    let header = [0, 0, payload.len() as u8, frame_type, flags];
    [&header[..], &stream_id.to_be_bytes(), payload].concat()
}

fn encode_headers_frame(stream_id: u32, hpack: &[u8]) -> Vec<u8> {
    const HEADERS: u8 = 1;
    const END_HEADERS: u8 = 4;
    encode_frame(HEADERS, END_HEADERS, stream_id, hpack)
}

/// Sends 100 streams on one connection, and asserts that the server closes it for exceeding
/// `max_resets` but still serves other connections. `encode_stream` returns the frames for a stream
/// id.
async fn assert_streams_close_connection(encode_stream: impl Fn(u32) -> Vec<u8>) {
    let server = InProcessServer::start_with_limits(|limits| limits.max_resets = 5).await;
    let mut bytes = PREFACE.to_vec();
    bytes.extend((1..200).step_by(2).flat_map(encode_stream));
    let received = send_and_read_until_closed(&server.address, &bytes).await;
    // h2 names the cause in the debug data of its GOAWAY frame.
    assert!(
        String::from_utf8_lossy(&received).contains("too_many_"),
        "{received:?}"
    );
    wait_until_calls_succeed(&server).await;
}

#[tokio::test]
async fn too_many_reset_streams_close_the_connection() {
    const RST_STREAM: u8 = 3;
    let reason = u32::from(h2::Reason::CANCEL).to_be_bytes();
    assert_streams_close_connection(|stream_id| {
        // These HPACK bytes encode `:method POST`, `:scheme http` and `:path /`.
        let headers = encode_headers_frame(stream_id, b"\x83\x86\x84");
        [headers, encode_frame(RST_STREAM, 0, stream_id, &reason)].concat()
    })
    .await;
}

#[tokio::test]
async fn too_many_malformed_streams_close_the_connection() {
    // The :method header is missing.
    assert_streams_close_connection(|stream_id| encode_headers_frame(stream_id, b"\x86\x84")).await;
}

#[cfg(unix)]
#[test]
fn connections_beyond_the_descriptor_limit_are_rejected() {
    // The server reserves 64 of the 100 descriptors.
    const ACCEPTED_COUNT: usize = 36;
    const CONNECTION_COUNT: usize = 120;
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        "ulimit -n 100 && exec \"$0\" serve --threads 128",
        BINARY,
    ]);
    let server = Server::from_command(&mut command);
    let sockets: Vec<_> = (0..CONNECTION_COUNT)
        .map(|_| std::net::TcpStream::connect(&server.address).unwrap())
        .collect();
    let rejected_count = (CONNECTION_COUNT - ACCEPTED_COUNT) as f64;
    server.wait_for_metric(r#"refusals_total{cause="connections"}"#, rejected_count);
    drop(sockets);
    TestDirectory::new()
        .run_with_stdin(&format!("validate - --server {}", server.address), "[[1]]")
        .assert_exit_code(0);
}

#[test]
fn every_invalid_limit_is_reported_by_its_flag() {
    let directory = TestDirectory::new();
    let mut command = directory.build_command("serve --listen 127.0.0.1:0 --max-side 0 --grace 0s");
    command.env("STREETGRID_MAX_BUFFERED_BYTES", "1MiB");
    directory
        .run_command(&mut command, "")
        .assert_exit_code(2)
        .assert_stderr_contains("--max-side is 0")
        .assert_stderr_contains("--grace is 0")
        .assert_stderr_contains("--max-buffered-bytes is 1048576");
}

#[test]
fn stop_notice_must_fit_in_the_grace_period() {
    let mut limits = Limits::default();
    limits.stop_notice = limits.grace;
    let Err(StartError::Limits(errors)) = Resources::new(limits) else {
        panic!("the limits were accepted");
    };
    assert!(errors.iter().map(|error| error.name).eq(["stop_notice"]));
}
