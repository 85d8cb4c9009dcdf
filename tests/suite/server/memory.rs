//! Behaviour when calls compete for memory. `benches/soak` measures the resident memory itself.

use std::future::poll_fn;
use std::time::Duration;

use streetgrid::server::Limits;
use streetgrid::wire::pb;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tonic::Code;
use tonic::codec::CompressionEncoding;

use crate::harness::{
    Http2Call, Http2Client, InProcessServer, PREFACE, frame_message, with_timeout,
};
use crate::support::cases::{packed_case, stream_request, text_case, unary_request, with_id};

/// Starts a server that has memory for only one [`build_large_case`] at a time. Its stall timeout
/// is an hour, so a leaked permit blocks later calls and fails the test.
async fn start_low_memory_server() -> InProcessServer {
    InProcessServer::start_with_limits(|limits| {
        *limits = Limits::with_memory_limit(40 << 20);
        limits.max_request_bytes = 5 << 20;
        limits.max_response_bytes = 4 << 20;
        limits.stall_timeout = Duration::from_hours(1);
    })
    .await
}

async fn start_server_without_stall_timeout() -> InProcessServer {
    InProcessServer::start_with_limits(|limits| limits.stall_timeout = Duration::from_hours(1))
        .await
}

fn build_large_case() -> pb::TestCase {
    packed_case(2000, &vec![1; 4_000_000])
}

async fn assert_case_is_validated(server: &InProcessServer, case: pb::TestCase) {
    let mut client = server.connect().await;
    with_timeout(client.validate(unary_request(case)))
        .await
        .unwrap();
}

/// Sends `bytes` in chunks, waiting for flow-control capacity before each one. It blocks while the
/// server is not reading.
async fn send_with_flow_control(call: &mut Http2Call, mut bytes: bytes::Bytes) {
    while !bytes.is_empty() {
        call.request.reserve_capacity(bytes.len());
        while call.request.capacity() == 0 {
            poll_fn(|context| call.request.poll_capacity(context))
                .await
                .unwrap()
                .unwrap();
        }
        call.send(bytes.split_to(call.request.capacity().min(bytes.len())));
    }
}

#[tokio::test]
async fn idle_streams_release_their_memory_permits() {
    let server = start_low_memory_server().await;
    let mut streams = Vec::new();
    for _ in 0..20 {
        let mut stream = server.open_stream().await;
        stream
            .send_and_receive(vec![build_large_case()])
            .await
            .unwrap();
        streams.push(stream);
    }
    for stream in streams {
        stream.finish().await;
    }
}

#[tokio::test]
async fn requests_queue_when_memory_is_exhausted() {
    let server = start_low_memory_server().await;
    let shared_client = server.connect().await;
    let mut calls = JoinSet::new();
    for index in 0..30 {
        let mut client = match index % 3 {
            0 => server.connect().await,
            1 => server
                .connect()
                .await
                .send_compressed(CompressionEncoding::Zstd),
            _ => shared_client.clone(),
        };
        calls.spawn(async move { client.validate(unary_request(build_large_case())).await });
    }
    assert!(
        with_timeout(calls.join_all())
            .await
            .iter()
            .all(Result::is_ok)
    );
}

#[tokio::test]
async fn partial_message_holds_only_the_bytes_that_have_arrived() {
    let server = start_low_memory_server().await;
    let client = Http2Client::connect(&server.address).await;
    let message = frame_message(&stream_request(vec![build_large_case()]));
    let mut calls = Vec::new();
    for _ in 0..5 {
        let mut call = client.open_call("ValidateStream").await;
        with_timeout(send_with_flow_control(&mut call, message.slice(..100_000))).await;
        calls.push(call);
    }
    assert_case_is_validated(&server, build_large_case()).await;
}

#[tokio::test]
async fn small_request_does_not_wait_behind_large_partial_messages() {
    let server = start_server_without_stall_timeout().await;
    let client = Http2Client::connect(&server.address).await;
    let message = frame_message(&stream_request(vec![build_large_case(); 4]));
    let mut calls = Vec::new();
    // The first three messages fill the pool for large requests, and the others wait for memory.
    for index in 0..100 {
        let mut call = client.open_call("ValidateStream").await;
        let data = message.slice(..message.len() - 1);
        if index < 3 {
            with_timeout(send_with_flow_control(&mut call, data)).await;
        } else {
            call.send(data);
        }
        calls.push(call);
    }
    assert_case_is_validated(&server, packed_case(300, &[1; 90_000])).await;
}

#[tokio::test]
async fn responses_larger_than_their_pool_arrive_in_order() {
    let server = start_low_memory_server().await;
    let mut stream = server.open_stream().await;
    let case_counts = [20_000, 40_000].repeat(6);
    for (index, &case_count) in case_counts.iter().enumerate() {
        stream.send(vec![with_id(index, packed_case(1, &[7])); case_count]);
    }
    for (index, &case_count) in case_counts.iter().enumerate() {
        let verdicts = stream.receive().await.unwrap();
        assert_eq!(verdicts.len(), case_count);
        assert_eq!(verdicts[0].id, index.to_string());
    }
}

#[tokio::test]
async fn unread_responses_pause_only_their_own_stream() {
    // No event signals that the server has stopped reading, so a send that takes this long counts
    // as blocked. On a slow machine the loop may end early, which cannot fail the test.
    const BLOCKED_AFTER: Duration = Duration::from_millis(500);
    const MAX_MESSAGE_COUNT: usize = 5000;
    let server = start_server_without_stall_timeout().await;
    let client = Http2Client::connect(&server.address).await;
    let mut unread_call = client.open_call("ValidateStream").await;
    let cases = vec![with_id("x".repeat(256), text_case("[[1]]")); 100];
    let message = frame_message(&stream_request(cases));
    for message_count in 0.. {
        assert!(
            message_count < MAX_MESSAGE_COUNT,
            "the server never stopped reading"
        );
        let send = send_with_flow_control(&mut unread_call, message.clone());
        if tokio::time::timeout(BLOCKED_AFTER, send).await.is_err() {
            break;
        }
    }
    let mut call = client.open_call("Validate").await;
    call.send_last(frame_message(&unary_request(packed_case(
        300,
        &[1; 90_000],
    ))));
    assert_eq!(call.read_to_end().await.code, Code::Ok);
}

/// Opens a connection, and returns the server's `SETTINGS_MAX_FRAME_SIZE` in KiB and the socket.
async fn read_max_frame_size(address: &str) -> (u32, TcpStream) {
    const MAX_FRAME_SIZE_ID: [u8; 2] = [0, 5];
    let mut socket = TcpStream::connect(address).await.unwrap();
    socket.write_all(PREFACE).await.unwrap();
    let mut frame_header = [0; 9];
    with_timeout(socket.read_exact(&mut frame_header))
        .await
        .unwrap();
    let mut settings = vec![0; frame_header[2].into()];
    socket.read_exact(&mut settings).await.unwrap();
    let value = settings
        .chunks(6)
        .find_map(|setting| setting.strip_prefix(&MAX_FRAME_SIZE_ID));
    (
        u32::from_be_bytes(value.unwrap().try_into().unwrap()) >> 10,
        socket,
    )
}

#[tokio::test]
async fn large_frames_are_offered_only_while_their_pool_has_room() {
    let server =
        InProcessServer::start_with_limits(|limits| *limits = Limits::with_memory_limit(24 << 20))
            .await;
    let mut sockets = Vec::new();
    for expected_kib in [256, 256, 64] {
        let (kib, socket) = read_max_frame_size(&server.address).await;
        assert_eq!(kib, expected_kib);
        sockets.push(socket);
    }
    drop(sockets);
    with_timeout(async { while read_max_frame_size(&server.address).await.0 != 256 {} }).await;
}
