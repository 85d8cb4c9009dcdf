//! Measures the server's peak memory under oversized requests, clients that never read, and idle
//! streams.

use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use streetgrid::wire::pb::{self, Detail};
use tokio::task::JoinSet;
use tokio_stream::StreamExt;
use tonic::codec::CompressionEncoding;
use tonic::transport::Endpoint;

use crate::support::cases::{packed_case, rows_case, with_id};
use crate::support::process::Server;
use crate::support::proxy::start_proxy;
use crate::support::raw::RawClient;
use crate::support::workload::{Form, LARGE, Request};
use crate::{AbortableClient, encode_request, report_trial};

const NON_READER_COUNT: usize = 200;
const NON_READER_DURATION: Duration = Duration::from_secs(10);
/// The approximate number of bytes that each non-reading client tries to send.
const NON_READER_BYTES: usize = 75_000_000;
const IDLE_STREAM_COUNT: usize = 900;

pub async fn run() {
    report_trial("No clients", "", &Server::start(&[]));

    let empty_cases = b"\x0a\x00".repeat(2_000_000).into();
    send_oversized("A message of two million empty cases", empty_cases, None).await;
    let empty_rows = encode_request(vec![rows_case(&vec![&[][..]; 2_000_000])]);
    send_oversized("A grid of two million empty rows", empty_rows, None).await;
    let gibibyte_request = encode_request(vec![packed_case(1, &vec![1; 1 << 30])]);
    for (name, encoding) in [
        ("gzip", CompressionEncoding::Gzip),
        ("zstd", CompressionEncoding::Zstd),
    ] {
        let trial = format!("{name} that decompresses to 1 GiB");
        send_oversized(&trial, gibibyte_request.clone(), Some(encoding)).await;
    }
    drop(gibibyte_request);

    let moves_request =
        Request::encode_all(&LARGE.generate(), Form::Rows, 200, Detail::Moves).remove(0);
    let long_ids_request = encode_request(vec![
        with_id("x".repeat(256), packed_case(40, &[7; 40]));
        49_000
    ]);
    let empty_cases = encode_request(vec![pb::TestCase::default(); 50_000]);
    send_without_reading(
        "15 MB messages with `DETAIL_MOVES`",
        moves_request.bytes.clone(),
        0,
    )
    .await;
    send_without_reading(
        "15 MB messages of invalid grids with long ids",
        long_ids_request,
        0,
    )
    .await;
    send_without_reading("messages of 50,000 empty cases", empty_cases, 0).await;
    send_without_reading("15 MB messages at an RTT of 50 ms", moves_request.bytes, 50).await;

    let large_request =
        Request::encode_all(&LARGE.generate(), Form::Rows, 14, Detail::Moves).remove(0);
    leave_streams_idle(&large_request).await;
}

async fn send_oversized(trial: &str, request: Bytes, encoding: Option<CompressionEncoding>) {
    let server = Server::start(&[]);
    let mut client = RawClient::connect(server.url()).await;
    if let Some(encoding) = encoding {
        client.0 = client.0.send_compressed(encoding);
    }
    let result = match client.validate_batch(request).await {
        Ok(response) => {
            let response = pb::ValidateBatchResponse::decode(response).unwrap();
            format!("`{}`", response.verdicts[0].outcome().as_str_name())
        }
        Err(status) => format!("`{:?}`", status.code()),
    };
    report_trial(trial, &result, &server);
}

async fn send_without_reading(content: &str, request: Bytes, round_trip_ms: u64) {
    let server = Server::start(&[]);
    let address = start_proxy(&server.address, Duration::from_millis(round_trip_ms));
    let endpoint = Endpoint::new(format!("http://{address}")).unwrap();
    let endpoint = endpoint.initial_stream_window_size(64 << 10);
    let mut clients = Vec::new();
    let mut tasks = JoinSet::new();
    for _ in 0..NON_READER_COUNT {
        let abortable = AbortableClient::connect(&endpoint).await;
        let mut client = abortable.client.clone();
        clients.push(abortable);
        let requests = std::iter::repeat_n(request.clone(), NON_READER_BYTES / request.len());
        tasks.spawn(async move {
            let requests = tokio_stream::iter(requests).chain(tokio_stream::pending());
            let _unread = client.validate_stream(requests).await;
            std::future::pending::<()>().await;
        });
    }
    tokio::time::sleep(NON_READER_DURATION).await;
    clients.iter().for_each(AbortableClient::abort);
    server.wait_for_metric("open_streams", 0.0);

    let request =
        Request::encode_all(&LARGE.generate(), Form::Rows, 200, Detail::Unspecified).remove(0);
    let mut client = RawClient::connect(server.url()).await;
    request.check_response(client.validate_batch(request.bytes.clone()).await.unwrap());
    let trial = format!("{NON_READER_COUNT} clients send {content} and never read");
    report_trial(&trial, "Serves normally after they disconnect", &server);
}

async fn leave_streams_idle(request: &Request) {
    let server = Server::start(&[]);
    let mut idle_streams = Vec::new();
    for _ in 0..IDLE_STREAM_COUNT {
        let mut client = RawClient::connect(server.url()).await;
        let requests = tokio_stream::once(request.bytes.clone()).chain(tokio_stream::pending());
        let mut responses = client.validate_stream(requests).await.unwrap();
        request.check_response(responses.message().await.unwrap().unwrap());
        idle_streams.push((client, responses));
    }
    server.wait_for_metric("open_streams", IDLE_STREAM_COUNT as f64);
    let trial = format!("{IDLE_STREAM_COUNT} streams each send 1 MB, read its moves and stay idle");
    report_trial(&trial, "All stay open", &server);
}
