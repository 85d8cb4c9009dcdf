//! Validates a JSON Lines corpus on a streetgrid server.
//!
//! Usage: `client FILE [[https://]HOST:PORT]`
//!
//! Exits 1 for an invalid grid or a wrong label, and 2 for any other error.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use pb::validation_service_client::ValidationServiceClient;
use serde_json::{Value, value::RawValue};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

mod pb {
    tonic::include_proto!("streetgrid.v1");
}

// The client sends a request once its case count or its size reaches one of these limits.
const MAX_REQUEST_CASES: usize = 500;
const TARGET_REQUEST_BYTES: usize = 1_000_000;

const REQUEST_QUEUE_CAPACITY: usize = 4;

#[derive(serde::Deserialize)]
struct CorpusRecord {
    id: Option<Value>,
    /// The grid's JSON text. It is sent unparsed, because the server's parser is faster.
    grid: Box<RawValue>,
    expected: Option<bool>,
}

fn parse_case(line: &str, line_number: usize) -> Result<pb::TestCase> {
    let record: CorpusRecord =
        serde_json::from_str(line).with_context(|| format!("line {line_number}"))?;
    let id = match record.id {
        Some(Value::String(id)) => id,
        Some(id) => id.to_string(),
        None => line_number.to_string(),
    };
    Ok(pb::TestCase {
        id,
        input: Some(pb::test_case::Input::Text(record.grid.get().to_owned())),
        expected: record.expected,
    })
}

fn send_requests(corpus: File, sender: mpsc::Sender<pb::ValidateStreamRequest>) -> Result<()> {
    let mut request = pb::ValidateStreamRequest::default();
    let mut byte_count = 0;
    for (line, line_number) in BufReader::new(corpus).lines().zip(1..) {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        request.cases.push(parse_case(&line, line_number)?);
        byte_count += line.len();
        if request.cases.len() == MAX_REQUEST_CASES || byte_count > TARGET_REQUEST_BYTES {
            sender.blocking_send(std::mem::take(&mut request))?;
            byte_count = 0;
        }
    }
    Ok(sender.blocking_send(request)?)
}

fn build_tls_config() -> Result<ClientTlsConfig> {
    let config = ClientTlsConfig::new();
    Ok(match std::env::var_os("STREETGRID_CA_CERT") {
        Some(path) => config.ca_certificate(Certificate::from_pem(std::fs::read(path)?)),
        None => config.with_native_roots(),
    })
}

fn build_endpoint(address: &str, has_token: bool) -> Result<Endpoint> {
    if address.starts_with("https://") {
        return Ok(Endpoint::from_shared(address.to_owned())?.tls_config(build_tls_config()?)?);
    }
    let endpoint = Endpoint::from_shared(format!("http://{address}"))?;
    let is_loopback = matches!(
        endpoint.uri().host(),
        Some("127.0.0.1" | "[::1]" | "localhost")
    );
    ensure!(
        is_loopback || !has_token,
        "a token requires https:// for the non-loopback address {address}"
    );
    Ok(endpoint)
}

async fn validate_corpus() -> Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments
        .next()
        .context("usage: client FILE [[https://]HOST:PORT]")?;
    let corpus = File::open(&path).with_context(|| format!("cannot open {path}"))?;
    let address = arguments.next().unwrap_or("127.0.0.1:50051".to_owned());
    let token = std::env::var("STREETGRID_TOKEN").ok();
    let endpoint = build_endpoint(&address, token.is_some())?;
    let mut client = ValidationServiceClient::connect(endpoint).await?;

    // Send and receive concurrently, or the call deadlocks when the flow-control windows fill.
    let (sender, receiver) = mpsc::channel(REQUEST_QUEUE_CAPACITY);
    let send_task = tokio::task::spawn_blocking(move || send_requests(corpus, sender));
    let mut request = tonic::Request::new(ReceiverStream::new(receiver));
    if let Some(token) = token {
        request
            .metadata_mut()
            .insert("authorization", format!("Bearer {token}").parse()?);
    }
    let mut responses = client.validate_stream(request).await?.into_inner();
    let mut exit_code = ExitCode::SUCCESS;
    while let Some(response) = responses.message().await? {
        for verdict in response.verdicts {
            match (verdict.error, verdict.matches_expected) {
                (Some(error), _) => println!("{}: invalid grid: {}", verdict.id, error.message),
                (None, Some(false)) => println!("{}: wrong label", verdict.id),
                (None, _) => continue,
            }
            exit_code = ExitCode::FAILURE;
        }
    }
    send_task.await??;
    Ok(exit_code)
}

#[tokio::main]
async fn main() -> ExitCode {
    validate_corpus().await.unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::from(2)
    })
}
