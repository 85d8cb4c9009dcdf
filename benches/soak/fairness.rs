//! Checks that clients that send the same load get similar throughput.

use std::sync::Arc;
use std::time::Duration;

use streetgrid::wire::pb::Detail;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::report_trial;
use crate::support::client::Client;
use crate::support::format_figure;
use crate::support::process::Server;
use crate::support::proxy::start_proxy;
use crate::support::raw::VALIDATE_STREAM_PATH;
use crate::support::workload::{Form, LARGE, Request};

const TRIAL_DURATION: Duration = Duration::from_secs(10);
/// The largest accepted ratio of the fastest client's throughput to the slowest client's.
const MAX_THROUGHPUT_RATIO: f64 = 2.0;

pub async fn run() {
    compare_clients("20 connections stream at an RTT of 50 ms", 20, 8, 50).await;
    compare_clients("30 connections stream 15 MB messages", 30, 200, 0).await;
}

async fn compare_clients(
    trial: &str,
    client_count: usize,
    grids_per_message: usize,
    round_trip_ms: u64,
) {
    let server = Server::start(&[]);
    let address = start_proxy(&server.address, Duration::from_millis(round_trip_ms));
    let grids = LARGE.generate();
    let request =
        Request::encode_all(&grids, Form::Packed, grids_per_message, Detail::Unspecified).remove(0);
    let request = Arc::new(request);
    let mut clients = Vec::new();
    for _ in 0..client_count {
        clients.push(Client::connect(&address, None).await);
    }
    let frame = clients[0].frame_message(&request.bytes);

    let deadline = Instant::now() + TRIAL_DURATION;
    let mut tasks = JoinSet::new();
    for mut client in clients {
        let request = Arc::clone(&request);
        let frame = frame.clone();
        tasks.spawn(async move {
            let (mut sender, responses) = client.open_call(VALIDATE_STREAM_PATH).await;
            let mut grid_count = 0;
            let send = async {
                loop {
                    sender.send(frame.clone()).await;
                }
            };
            let receive =
                responses.for_each(|response| grid_count += request.check_response(response));
            _ = timeout_at(deadline, async { tokio::join!(send, receive) }).await;
            grid_count
        });
    }
    let grid_counts = tasks.join_all().await;
    let fastest = *grid_counts.iter().max().unwrap() as f64;
    let slowest = *grid_counts.iter().min().unwrap() as f64;
    let total_rate = grid_counts.iter().sum::<usize>() as f64 / TRIAL_DURATION.as_secs_f64();
    let result = format!(
        "The fastest gets {} times the throughput of the slowest; {} grids per second in total",
        format_figure(fastest / slowest),
        format_figure(total_rate)
    );
    report_trial(trial, &result, &server);
    assert!(fastest <= MAX_THROUGHPUT_RATIO * slowest, "{grid_counts:?}");
}
