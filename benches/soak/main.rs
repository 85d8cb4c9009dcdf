//! Load tests of the server's memory, fairness and correctness. Linux only.
//!
//! `cargo bench --bench soak [-- memory|fairness|latency|endurance]`

mod endurance;
mod fairness;
mod latency;
mod memory;
#[path = "../support/mod.rs"]
mod support;

use std::net::{Shutdown, TcpStream};

use bytes::Bytes;
use prost::Message;
use streetgrid::wire::pb;
use tonic::transport::Endpoint;

use support::process::Server;
use support::raw::RawClient;
use support::{cases, format_figure, is_selected, print_table_header, read_memory_mib};

/// The default of `--max-buffered-bytes`.
const MEMORY_LIMIT_MIB: f64 = 384.0;

#[tokio::main]
async fn main() {
    print_table_header(&["Trial", "Result", "Peak MiB"]);
    if is_selected("memory") {
        memory::run().await;
    }
    if is_selected("fairness") {
        fairness::run().await;
    }
    if is_selected("latency") {
        latency::run().await;
    }
    if is_selected("endurance") {
        endurance::run().await;
    }
}

/// Prints the trial's table row, which includes the server's peak memory. Panics if that memory
/// reaches the server's limit.
fn report_trial(trial: &str, result: &str, server: &Server) {
    let peak_mib = read_memory_mib(server.pid(), "VmHWM").unwrap();
    println!("| {trial} | {result} | {} |", format_figure(peak_mib));
    assert!(
        peak_mib < MEMORY_LIMIT_MIB,
        "the server exceeded its memory limit"
    );
}

fn encode_request(cases: Vec<pb::TestCase>) -> Bytes {
    cases::stream_request(cases).encode_to_vec().into()
}

/// A client that can shut down its socket abruptly, without closing the HTTP/2 connection first.
struct AbortableClient {
    client: RawClient,
    socket: TcpStream,
}

impl AbortableClient {
    async fn connect(endpoint: &Endpoint) -> Self {
        let socket = TcpStream::connect(endpoint.uri().authority().unwrap().as_str()).unwrap();
        socket.set_nonblocking(true).unwrap();
        socket.set_nodelay(true).unwrap();
        let connector_socket = socket.try_clone().unwrap();
        let connector = tower::service_fn(move |_| {
            let socket = connector_socket
                .try_clone()
                .and_then(tokio::net::TcpStream::from_std);
            std::future::ready(socket.map(hyper_util::rt::TokioIo::new))
        });
        let channel = endpoint.connect_with_connector(connector).await;
        let client = RawClient::new(channel.unwrap());
        Self { client, socket }
    }

    fn abort(&self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }
}
