//! Measures the latency of one client's calls while other clients load the server.

use std::time::{Duration, Instant};

use bytes::Bytes;
use streetgrid::puzzle::Grid;
use streetgrid::wire::pb::Detail;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::support::cases::text_case;
use crate::support::client::Client;
use crate::support::process::Server;
use crate::support::raw::RawClient;
use crate::support::raw::VALIDATE_STREAM_PATH;
use crate::support::workload::{Form, GridSpec, LARGE, Request, SMALL};
use crate::support::{compute_percentile, format_figure};
use crate::{encode_request, report_trial};

/// The size of each write of a slow uploader. One write per [`UPLOAD_INTERVAL`] gives 1 Mbit/s.
const UPLOAD_CHUNK_BYTES: usize = 12_500;
const UPLOAD_INTERVAL: Duration = Duration::from_millis(100);
const MAX_GRID_LATENCY_MS: f64 = 100.0;

pub async fn run() {
    let megabyte_request =
        Request::encode_all(&LARGE.generate(), Form::Packed, 14, Detail::Unspecified).remove(0);
    probe_with_slow_uploaders(&megabyte_request.bytes).await;
    for (size, grids_per_message) in [("73 kB", 1), ("1 MB", 14), ("15 MB", 200)] {
        probe_with_partial_messages(size, grids_per_message).await;
    }

    let winding = &LARGE.only_winding().generate()[..200];
    probe_with_saturating_streams("one small grid", &SMALL.generate(), 1, None).await;
    probe_with_saturating_streams("one large grid", &LARGE.generate(), 1, None).await;
    probe_with_saturating_streams("15 MB of winding paths", winding, 200, None).await;
    probe_with_saturating_streams("15 MB of winding paths in gzip", winding, 200, Some("gzip"))
        .await;
}

async fn probe_with_slow_uploaders(message: &[u8]) {
    let server = Server::start(&[]);
    let mut uploaders = JoinSet::new();
    for _ in 0..40 {
        let mut client = Client::connect(&server.address, None).await;
        let frame = client.frame_message(message);
        let (mut sender, responses) = client.open_call(VALIDATE_STREAM_PATH).await;
        uploaders.spawn(responses.for_each(drop));
        uploaders.spawn(async move {
            for chunk in frame.chunks(UPLOAD_CHUNK_BYTES).cycle() {
                sender.send(frame.slice_ref(chunk)).await;
                sleep(UPLOAD_INTERVAL).await;
            }
        });
    }
    // Probe for longer than one upload takes, so that the probes cover every phase of an upload.
    let trial = "40 clients upload 1 MB messages at 1 Mbit/s";
    probe_large_grid(trial, &server, Duration::from_secs(10)).await;
    uploaders.shutdown().await;
}

async fn probe_with_partial_messages(size: &str, grids_per_message: usize) {
    let server = Server::start(&[]);
    let requests = Request::encode_all(
        &LARGE.generate(),
        Form::Packed,
        grids_per_message,
        Detail::Unspecified,
    );
    let mut client = Client::connect(&server.address, None).await;
    let frame = client.frame_message(&requests[0].bytes);
    let mut calls = Vec::new();
    for _ in 0..100 {
        let (mut sender, responses) = client.open_call(VALIDATE_STREAM_PATH).await;
        sender.send(frame.slice(..frame.len() / 2)).await;
        calls.push((sender, responses));
    }
    let trial = format!("One connection leaves 100 messages of {size} half sent");
    probe_large_grid(&trial, &server, Duration::from_secs(2)).await;
}

/// Repeatedly connects and validates one 300 x 300 grid, and reports the longest time.
async fn probe_large_grid(trial: &str, server: &Server, duration: Duration) {
    let grids = GridSpec::with_size(300, 300, 1).generate();
    let request = Request::encode_all(&grids, Form::Rows, 1, Detail::Unspecified).remove(0);
    let deadline = Instant::now() + duration;
    let mut max_ms = 0.0_f64;
    while Instant::now() < deadline {
        sleep(Duration::from_millis(100)).await;
        let started_at = Instant::now();
        let mut client = RawClient::connect(server.url()).await;
        request.check_response(client.validate(request.bytes.clone()).await.unwrap());
        max_ms = max_ms.max(elapsed_ms(started_at));
    }
    let result = format!(
        "A new client's 300 x 300 grid takes at most {} ms",
        format_figure(max_ms)
    );
    report_trial(trial, &result, server);
    assert!(max_ms <= MAX_GRID_LATENCY_MS);
}

async fn probe_with_saturating_streams(
    content: &str,
    grids: &[(Grid, bool)],
    grids_per_message: usize,
    encoding: Option<&'static str>,
) {
    let server = Server::start(&[]);
    let requests = Request::encode_all(grids, Form::Rows, grids_per_message, Detail::Unspecified);
    let mut streams = JoinSet::new();
    for _ in 0..2 {
        let mut client = Client::connect(&server.address, None).await;
        client.encoding = encoding;
        let frames: Vec<Bytes> = requests
            .iter()
            .map(|request| client.frame_message(&request.bytes))
            .collect();
        let (mut sender, responses) = client.open_call(VALIDATE_STREAM_PATH).await;
        streams.spawn(responses.for_each(drop));
        streams.spawn(async move {
            for frame in frames.into_iter().cycle() {
                sender.send(frame).await;
            }
        });
    }
    let url = server.url();
    let result = tokio::task::spawn_blocking(|| probe_small_calls(url))
        .await
        .unwrap();
    assert!(streams.try_join_next().is_none(), "a stream stopped");
    streams.shutdown().await;
    report_trial(
        &format!("Two saturating streams, {content} per message"),
        &result,
        &server,
    );
}

/// Measures the p99 latency of health checks and of small unary calls, and describes the result.
///
/// It has its own runtime, so that its calls do not wait behind the tasks of the saturating
/// clients.
#[tokio::main(flavor = "current_thread")]
async fn probe_small_calls(url: String) -> String {
    let channel = Endpoint::new(url.clone()).unwrap().connect().await.unwrap();
    let mut health_client = HealthClient::new(channel);
    let mut client = RawClient::connect(url).await;
    let request = encode_request(vec![text_case("[[2,4,3],[6,5,2]]")]);
    let mut health_ms = Vec::new();
    let mut unary_ms = Vec::new();
    for _ in 0..500 {
        sleep(Duration::from_millis(1)).await;
        let started_at = Instant::now();
        health_client
            .check(HealthCheckRequest::default())
            .await
            .unwrap();
        health_ms.push(elapsed_ms(started_at));

        sleep(Duration::from_millis(1)).await;
        let started_at = Instant::now();
        client.validate(request.clone()).await.unwrap();
        unary_ms.push(elapsed_ms(started_at));
    }
    format!(
        "p99 of a health check is {} ms, and of a small unary call {} ms",
        format_figure(compute_percentile(health_ms, 99)),
        format_figure(compute_percentile(unary_ms, 99))
    )
}

fn elapsed_ms(started_at: Instant) -> f64 {
    started_at.elapsed().as_secs_f64() * 1e3
}
