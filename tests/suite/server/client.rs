//! The retrying client, through the library and through `validate --server`.

use std::assert_matches;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use streetgrid::client::{ClientError, Connection, Engine, Remote};
use streetgrid::puzzle::{Grid, Reason, Verdict};
use tokio::net::TcpListener;
use tonic::Code;

use crate::harness::{TestDirectory, with_timeout};
use crate::support::process::Server;

/// Returns the verdicts that arrived, and the result of the run.
fn validate_batches(
    server: &Server,
    batches: &[&[&str]],
) -> (Vec<Verdict>, Result<(), ClientError>) {
    let engine = Engine::Remote(Remote::new(Connection::new(server.url())).into());
    let batches: Vec<Vec<_>> = batches
        .iter()
        .map(|literals| {
            literals
                .iter()
                .map(|literal| literal.parse::<Grid>())
                .collect()
        })
        .collect();
    let mut all_verdicts = Vec::new();
    let result = engine.answer(batches.into_iter(), |_, verdicts| {
        all_verdicts.extend(verdicts);
        Ok(())
    });
    (all_verdicts, result)
}

/// Returns the client's error from a mock server that sends `response` and `body`, and afterwards
/// only answers pings.
async fn call_mock_server(response: http::Response<()>, body: &'static str) -> ClientError {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut remote = Remote::new(Connection::new(listener.local_addr().unwrap().to_string()));
    remote.retry_for = Duration::ZERO;
    remote.verdict_timeout = Duration::from_millis(200);
    tokio::spawn(async move {
        let (socket, _) = listener.accept().await.unwrap();
        let mut connection = h2::server::handshake(socket).await.unwrap();
        let (_request, mut responder) = connection.accept().await.unwrap().unwrap();
        let mut stream = responder.send_response(response, false).unwrap();
        stream.send_data(Bytes::from(body), false).unwrap();
        connection.accept().await;
    });
    let results = remote.stream(stream::iter([vec!["[[1]]".parse::<Grid>()]]));
    with_timeout(results.try_collect::<Vec<_>>())
        .await
        .unwrap_err()
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_stay_in_order_across_a_server_restart() {
    const BATCH_COUNT: usize = 3000;
    let server = Server::start(&[]);
    let address = server.address.clone();
    let mut remote = Remote::new(Connection::new(&address));
    remote.streams = 2.try_into().unwrap();
    let has_path = |index: usize| index.is_multiple_of(3);
    let batches = stream::iter(0..BATCH_COUNT).map(|index| {
        let literal = if has_path(index) {
            "[[4,1]]"
        } else {
            "[[1,2]]"
        };
        vec![literal.parse::<Grid>()]
    });
    let mut results = remote.stream(batches).map_ok(|(_, verdicts)| verdicts);
    let mut verdicts: Vec<_> = results.by_ref().take(50).try_concat().await.unwrap();

    drop(server);
    let restarted_server = Server::start(&["--listen", &address]);
    verdicts.extend(results.try_concat().await.unwrap());
    assert!(restarted_server.scrape_metric("cases_total") > 0.0);
    assert!(
        verdicts
            .into_iter()
            .eq((0..BATCH_COUNT).map(has_path).map(Ok))
    );
}

#[test]
fn finished_corpus_ends_its_call_with_ok() {
    let server = Server::start(&[]);
    for _ in 0..20 {
        validate_batches(&server, &[&["[[1]]"]]).1.unwrap();
    }
    server.wait_for_metric("open_streams", 0.0);
    assert_eq!(
        server.scrape_metric(r#"calls_total{code="OK",method="ValidateStream"}"#),
        20.0
    );
}

#[test]
fn unparsable_cases_are_not_sent() {
    let server = Server::start(&[]);
    let (verdicts, result) = validate_batches(
        &server,
        &[&["[[7]]", "[[4,1]]", "[", "[[1,2]]"], &["[[7]]"]],
    );
    result.unwrap();
    let has_paths: Vec<_> = verdicts.into_iter().map(Result::ok).collect();
    assert_eq!(has_paths, [None, Some(true), None, Some(false), None]);
    assert_eq!(server.scrape_metric("cases_total"), 2.0);
}

#[test]
fn messages_shrink_to_the_case_limit_of_the_server() {
    let server = Server::start(&["--max-cases", "10"]);
    let (verdicts, result) = validate_batches(&server, &[&["[[4,1]]"; 3000]]);
    result.unwrap();
    assert_eq!(verdicts, vec![Ok(true); 3000]);
}

#[test]
fn grid_error_from_the_server_is_a_verdict() {
    let server = Server::start(&["--max-side", "2"]);
    let (verdicts, _) = validate_batches(&server, &[&["[[1,1,1]]"]]);
    assert_matches!(&verdicts[..], [Err(error)] if error.reason == Reason::TooLarge);
}

#[test]
fn grid_over_the_request_limit_stops_the_corpus_after_earlier_verdicts() {
    let server = Server::start(&["--max-request-bytes", "1KiB"]);
    let oversized = format!("[{:?}]", [1; 1500]);
    let batch = [&["[[4,1]]"; 500][..], &[&oversized, "[[1]]"]].concat();
    let (verdicts, result) = validate_batches(&server, &[&batch]);
    assert_eq!(verdicts.len(), 500);
    assert_matches!(result, Err(ClientError::Status(status)) if status.code() == Code::ResourceExhausted);
}

#[test]
fn validate_can_compress_requests() {
    let server = Server::start(&[]);
    for method in ["gzip", "zstd"] {
        let arguments = format!(
            "validate - --format jsonl --compress {method} --server {}",
            server.url()
        );
        let output = TestDirectory::new().run_with_stdin(&arguments, "[[4,1]]\n[[1,2]]");
        assert_eq!(
            output.assert_exit_code(0).get_field_values("outcome"),
            ["path", "no_path"]
        );
    }
}

#[tokio::test]
async fn server_that_answers_only_pings_times_out() {
    let error = call_mock_server(http::Response::new(()), "").await;
    assert_matches!(error, ClientError::Unreachable { cause, .. } if cause.contains("200ms"));
}

/// Returns the time until a client gives up on a server that accepts connections but never responds.
#[cfg(unix)]
async fn measure_time_to_failure(verdict_timeout: Duration, retry_for: Duration) -> Duration {
    // A Unix domain socket connects at once, so the paused clock cannot expire a TCP timeout.
    let directory = TestDirectory::new();
    let socket_path = directory.path("server.sock");
    let _listener = tokio::net::UnixListener::bind(&socket_path).unwrap();
    let mut remote = Remote::new(Connection::new(format!("unix:{}", socket_path.display())));
    remote.verdict_timeout = verdict_timeout;
    remote.retry_for = retry_for;

    let started_at = tokio::time::Instant::now();
    let results = remote.stream(stream::iter([vec!["[[1]]".parse::<Grid>()]]));
    let result = results.try_collect::<Vec<_>>().await;
    assert_matches!(result, Err(ClientError::Unreachable { .. }));
    started_at.elapsed()
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn verdict_timeout_includes_the_time_to_open_the_stream() {
    for seconds in [1, 60] {
        let elapsed = measure_time_to_failure(Duration::from_secs(seconds), Duration::ZERO).await;
        assert_eq!(elapsed.as_secs(), seconds);
    }
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn retries_stop_after_the_retry_period() {
    // The attempts fail after 20, 40 and 60 seconds. The third failure is the first that occurs
    // more than `retry_for` after the first one.
    let elapsed = measure_time_to_failure(Duration::from_secs(20), Duration::from_secs(30)).await;
    assert_eq!(elapsed.as_secs(), 60);
}

#[tokio::test]
async fn proxy_error_page_is_reported_by_its_http_status() {
    let response = http::Response::builder()
        .status(503)
        .header("content-type", "text/html");
    let error = call_mock_server(response.body(()).unwrap(), "<html>Unavailable</html>").await;
    assert_matches!(error, ClientError::Unreachable { cause, .. } if cause.contains("HTTP 503"));
}

#[tokio::test]
async fn address_without_a_valid_port_is_a_config_error() {
    for url in [
        "127.0.0.1",
        "http://localhost",
        "127.0.0.1:5oo51",
        "https://localhost:99999",
    ] {
        let result = Connection::new(url).connect().await;
        assert_matches!(result, Err(ClientError::Config { .. }), "{url}");
    }
}

#[test]
fn validate_reports_its_progress_when_the_server_is_killed() {
    let server = Server::start(&[]);
    let directory = TestDirectory::new();
    let mut client = directory
        .build_command(&format!(
            "validate - --format jsonl --retry-for 0s --server {}",
            server.url()
        ))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = client.stdin.take().unwrap();
    let mut stdout = BufReader::new(client.stdout.take().unwrap()).lines();
    writeln!(stdin, r#"{{"id":"first","grid":[[4,1]]}}"#).unwrap();
    assert_eq!(
        stdout.next().unwrap().unwrap(),
        r#"{"id":"first","outcome":"path"}"#
    );

    drop(server);
    writeln!(stdin, r#"{{"id":"second","grid":[[4,1]]}}"#).unwrap();
    let output = client.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("stdin:1 (first)")
    );
}
