//! Runs many short streams, cancels or disconnects some of them, and checks every verdict.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use streetgrid::grading::sets::grid_generator::GridGenerator;
use streetgrid::wire::pb::Detail;
use tokio::task::JoinSet;
use tonic::transport::Endpoint;

use crate::support::format_figure;
use crate::support::process::Server;
use crate::support::workload::{Form, LARGE, Request, SEED, SMALL};
use crate::{AbortableClient, report_trial};

const CASE_COUNT: usize = 100_000_000;
const CLIENT_COUNT: u64 = 32;
const MAX_MESSAGES_PER_STREAM: usize = 60;

/// The state that all clients share.
struct Trial {
    requests: Vec<Request>,
    endpoint: Endpoint,
    /// The number of verdicts that all clients together have checked.
    checked_count: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq)]
enum StreamEnd {
    Complete,
    Cancel,
    Disconnect,
}

pub async fn run() {
    let small_grids = SMALL.generate();
    let mut requests = Request::encode_all(&small_grids, Form::Rows, 512, Detail::Unspecified);
    for form in [Form::Text, Form::Packed, Form::Invalid] {
        requests.extend(Request::encode_all(
            &small_grids[..4096],
            form,
            200,
            Detail::Walks,
        ));
    }
    requests.extend(Request::encode_all(
        &LARGE.generate()[..32],
        Form::Rows,
        2,
        Detail::Unspecified,
    ));
    let server = Server::start(&[]);
    let trial = Arc::new(Trial {
        requests,
        endpoint: Endpoint::new(server.url()).unwrap(),
        checked_count: AtomicUsize::new(0),
    });

    let started_at = Instant::now();
    let clients: JoinSet<_> = (0..CLIENT_COUNT)
        .map(|index| run_client(Arc::clone(&trial), *SEED + index))
        .collect();
    let stream_count: usize = clients.join_all().await.into_iter().sum();
    let name = format!(
        "{CLIENT_COUNT} clients send {} cases on {} streams; a tenth are cancelled and a tenth disconnected",
        format_figure(CASE_COUNT as f64),
        format_figure(stream_count as f64)
    );
    let seconds = format_figure(started_at.elapsed().as_secs_f64());
    report_trial(
        &name,
        &format!("No verdict is lost or wrong; {seconds} s"),
        &server,
    );
}

/// Opens streams until the clients have checked [`CASE_COUNT`] verdicts, and returns the number of
/// streams that this client opened. Panics on a verdict that is wrong, out of order or missing.
async fn run_client(trial: Arc<Trial>, seed: u64) -> usize {
    let mut random = GridGenerator::new(seed);
    let mut connection = AbortableClient::connect(&trial.endpoint).await;
    let mut stream_count = 0;
    while trial.checked_count.load(Ordering::Relaxed) < CASE_COUNT {
        let requests: Vec<_> = (0..random.random_in_range(1, MAX_MESSAGES_PER_STREAM))
            .map(|_| &trial.requests[random.random_in_range(0, trial.requests.len() - 1)])
            .collect();
        let end = match random.random_in_range(1, 10) {
            1 => StreamEnd::Cancel,
            2 => StreamEnd::Disconnect,
            _ => StreamEnd::Complete,
        };
        let read_count = match end {
            StreamEnd::Complete => requests.len(),
            _ => random.random_in_range(0, requests.len() - 1),
        };

        let messages: Vec<_> = requests
            .iter()
            .map(|request| request.bytes.clone())
            .collect();
        let call = connection
            .client
            .validate_stream(tokio_stream::iter(messages));
        let mut responses = call.await.unwrap();
        for request in &requests[..read_count] {
            let case_count = request.check_response(responses.message().await.unwrap().unwrap());
            trial.checked_count.fetch_add(case_count, Ordering::Relaxed);
        }
        match end {
            StreamEnd::Complete => assert!(responses.message().await.unwrap().is_none()),
            StreamEnd::Cancel => drop(responses),
            StreamEnd::Disconnect => {
                connection.abort();
                connection = AbortableClient::connect(&trial.endpoint).await;
            }
        }
        stream_count += 1;
    }
    stream_count
}
