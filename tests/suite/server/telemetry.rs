//! Metrics and logs.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;
use streetgrid::client::Connection;
use streetgrid::wire::pb;

use crate::harness::{ValidationClient, open_channel, with_timeout};
use crate::support::cases::{batch_request, packed_case, text_case, unary_request, with_id};
use crate::support::process::{
    Server, create_streetgrid_command, parse_logged_address, scrape_metric, send_signal, wait_until,
};

async fn connect(server: &Server) -> ValidationClient {
    ValidationClient::new(open_channel(&server.address).await)
}

fn build_invalid_request() -> pb::ValidateRequest {
    pb::ValidateRequest {
        test_case: None,
        options: Some(pb::Options {
            detail: 9,
            max_side: 0,
        }),
    }
}

/// Returns `cases_total` for the outcomes `path`, `no_path` and `invalid_grid`, in that order.
fn read_case_counts(server: &Server) -> [f64; 3] {
    ["path", "no_path", "invalid_grid"]
        .map(|outcome| server.scrape_metric(&format!("cases_total{{outcome=\"{outcome}\"}}")))
}

/// Returns the first JSON log event whose `field` equals `value`.
fn wait_for_log_event(server: &Server, field: &str, value: &str) -> Value {
    wait_until("the log event", || {
        let log = server.read_log();
        let complete_lines = log
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        let mut events = complete_lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.find(|event| event[field] == value)
    })
}

#[tokio::test]
async fn metrics_count_calls_cases_and_cells() {
    let server = Server::start(&[]);
    let cases = ["[[4,1]]", "[[1,1,2]]", "[[1]]", "[[7]]"].map(text_case);
    connect(&server)
        .await
        .validate_batch(batch_request(cases.into()))
        .await
        .unwrap();
    server.wait_for_metric("open_streams", 0.0);
    assert_eq!(read_case_counts(&server), [2.0, 1.0, 1.0]);
    assert_eq!(server.scrape_metric("cells_total"), 6.0);
    assert_eq!(
        server.scrape_metric(r#"calls_total{code="OK",method="ValidateBatch"}"#),
        1.0
    );
    assert_eq!(server.scrape_metric("call_duration_seconds_count"), 1.0);
}

#[test]
fn gauge_counts_open_connections() {
    let server = Server::start(&[]);
    let socket = std::net::TcpStream::connect(&server.address).unwrap();
    server.wait_for_metric("open_connections", 1.0);
    drop(socket);
    server.wait_for_metric("open_connections", 0.0);
}

#[tokio::test]
async fn metrics_count_a_parallel_batch_but_not_a_rejected_one() {
    let server = Server::start(&["--threads", "2", "--max-response-bytes", "32KiB"]);
    let mut client = connect(&server).await;
    let cases = [1, 1, 1, 2, 2, 7].map(|street| packed_case(200, &[street; 200]));
    let build_request =
        |case_count| batch_request(cases.iter().cycle().take(case_count).cloned().collect());
    client.validate_batch(build_request(1800)).await.unwrap();
    client
        .validate_batch(build_request(18_000))
        .await
        .unwrap_err();
    assert_eq!(read_case_counts(&server), [900.0, 600.0, 300.0]);
    assert_eq!(server.scrape_metric("cells_total"), 1500.0 * 200.0);
}

#[tokio::test]
async fn metrics_count_blocks_but_not_rejected_ones() {
    let server = Server::start(&["--max-response-bytes", "32KiB"]);
    let requests = [1, 12_000].map(|repeat_count| pb::ValidateBlocksRequest {
        cells: [4, 1, 1, 2, 1, 0].repeat(repeat_count),
        row_counts: vec![1],
        column_counts: vec![2],
    });
    let call = connect(&server)
        .await
        .validate_blocks(tokio_stream::iter(requests))
        .await;
    let mut responses = call.unwrap().into_inner();
    responses.message().await.unwrap();
    responses.message().await.unwrap_err();
    assert_eq!(read_case_counts(&server), [1.0, 1.0, 1.0]);
    assert_eq!(server.scrape_metric("cells_total"), 4.0);
}

#[tokio::test]
async fn failed_call_is_logged_with_its_request_id() {
    let mut command = create_streetgrid_command();
    command
        .args(["serve", "--log-format", "json"])
        .env("STREETGRID_TOKEN", "bob secret");
    let server = Server::from_command(&mut command);
    let mut connection = Connection::new(server.url());
    connection.token = "secret".parse().ok();
    let mut client = connection.connect().await.unwrap();

    for client_id in [Some(r#"my "id" \n"#), None] {
        let mut request = tonic::Request::new(build_invalid_request());
        if let Some(id) = client_id {
            request
                .metadata_mut()
                .insert("x-request-id", id.parse().unwrap());
        }
        let status = client.validate(request).await.unwrap_err();
        let returned_id = status
            .metadata()
            .get("x-request-id")
            .unwrap()
            .to_str()
            .unwrap();
        assert!(client_id.is_none_or(|id| id == returned_id));

        let event = wait_for_log_event(&server, "request_id", returned_id);
        assert_eq!(event["method"], "Validate");
        assert_eq!(event["token"], "bob");
        assert_eq!(event["code"], "INVALID_ARGUMENT");
        assert_eq!(event["reason"], status.message());
        assert!(event["peer"].as_str().unwrap().starts_with("127.0.0.1:"));
        assert!(event["seconds"].is_f64());
    }
}

#[tokio::test]
async fn grids_and_case_ids_are_not_logged() {
    let server = Server::start(&["--log-level", "trace"]);
    let mut client = connect(&server).await;
    for literal in ["[[4,1,3,6]]", "[[4,1,3,6,private]]"] {
        client
            .validate(unary_request(with_id("private", text_case(literal))))
            .await
            .unwrap();
    }
    let log = wait_until("both calls to be logged", || {
        Some(server.read_log()).filter(|log| log.matches("call ended").count() == 2)
    });
    assert!(!log.contains("4,1,3") && !log.contains("private"), "{log}");
}

#[cfg(unix)]
#[tokio::test]
async fn full_stderr_pipe_blocks_neither_calls_nor_exit() {
    let mut server = create_streetgrid_command()
        .args([
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--metrics-listen",
            "127.0.0.1:0",
        ])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines();
    let mut read_address = || parse_logged_address(&log.next().unwrap().unwrap()).unwrap();
    let metrics_address = read_address();
    let mut client = ValidationClient::new(open_channel(&read_address()).await);
    for _ in 0..4000 {
        with_timeout(client.validate(build_invalid_request()))
            .await
            .unwrap_err();
    }
    let dropped_count = scrape_metric(&metrics_address, "dropped_log_lines_total");
    drop(client);
    send_signal("TERM", server.id());
    let exit = tokio::task::spawn_blocking(move || server.wait().unwrap());
    assert!(with_timeout(exit).await.unwrap().success());
    assert!(dropped_count > 0.0);
}
