//! Times the validation RPCs against grpc++ and stock tonic.

use std::env;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use streetgrid::puzzle::Grid;
use streetgrid::wire::pb::Detail;

use crate::load::{Caller, ROUND_DURATION, RoundResult, Rpc, run_round};
use crate::loopback::measure_loopback_bandwidth;
use crate::minimal_caller::MinimalCaller;
use crate::support::certificates::Certificates;
use crate::support::client::Client;
use crate::support::process::{Server, create_streetgrid_command, find_free_port};
use crate::support::proxy::start_proxy;
use crate::support::workload::{Form, GridSpec, LARGE, Request, SMALL};
use crate::support::{
    compute_median, compute_percentile, format_figure, is_selected, print_table_header,
    read_cpu_time, read_memory_mib,
};
use crate::tonic_caller::TonicCaller;
use crate::{ROUND_COUNT, build_peer_command};

/// The duration of a round with added latency. It exceeds [`ROUND_DURATION`] because the
/// flow-control window needs several round trips to grow.
const DELAYED_ROUND_DURATION: Duration = Duration::from_secs(2);
/// The environment variable that may give the path of another streetgrid binary. If it is set, the
/// benchmark compares with that binary instead of the peers.
const BASELINE_VARIABLE: &str = "BASELINE";

/// One row of the table.
struct Scenario {
    name: &'static str,
    rpc: Rpc,
    grids: GridSpec,
    grids_per_message: usize,
    form: Form,
    detail: Detail,
    transport: Transport,
    round_trip_time: Duration,
    /// Whether tonic's client sends the load, instead of the minimal client.
    uses_tonic_client: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Transport {
    Cleartext,
    Tls,
    Compressed(&'static str),
}

impl Scenario {
    fn new(name: &'static str, grids: GridSpec, grids_per_message: usize) -> Self {
        Self {
            name,
            rpc: Rpc::Stream,
            grids,
            grids_per_message,
            form: Form::Rows,
            detail: Detail::Unspecified,
            transport: Transport::Cleartext,
            round_trip_time: Duration::ZERO,
            uses_tonic_client: false,
        }
    }

    fn with_rpc(self, rpc: Rpc) -> Self {
        Self { rpc, ..self }
    }

    fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    fn with_transport(self, transport: Transport) -> Self {
        Self { transport, ..self }
    }

    fn with_round_trip_ms(mut self, milliseconds: u64) -> Self {
        self.round_trip_time = Duration::from_millis(milliseconds);
        self
    }

    /// Connects the scenario's client to `address`. `ca_path` enables TLS and `encoding` enables
    /// compression, which only the minimal client uses.
    async fn connect(
        &self,
        address: &str,
        requests: &[Request],
        ca_path: Option<String>,
        encoding: Option<&'static str>,
    ) -> Caller {
        if self.uses_tonic_client {
            return Caller::Tonic(TonicCaller::connect(address, requests).await);
        }
        let mut client = Client::connect(address, ca_path).await;
        client.encoding = encoding;
        Caller::Minimal(MinimalCaller::new(client, requests))
    }
}

fn list_tonic_client_scenarios() -> Vec<Scenario> {
    let unary = |concurrency| Rpc::Unary { concurrency };
    let scenarios = [
        Scenario::new("tonic client: stream, large", LARGE, 1),
        Scenario::new(
            "tonic client: stream, large, winding only",
            LARGE.only_winding(),
            1,
        ),
        Scenario::new("tonic client: stream, large, packed", LARGE, 1).with_form(Form::Packed),
        Scenario::new("tonic client: stream, large, moves", LARGE, 1).with_detail(Detail::Moves),
        Scenario::new("tonic client: batch of 8, large", LARGE, 8).with_rpc(Rpc::Batch),
        Scenario::new("tonic client: unary, large, 4 in flight", LARGE, 1).with_rpc(unary(4)),
        Scenario::new("tonic client: unary, small, 32 in flight", SMALL, 1).with_rpc(unary(32)),
        Scenario::new("tonic client: stream, small, 512 per message", SMALL, 512),
        Scenario::new("tonic client: stream, small, packed", SMALL, 512).with_form(Form::Packed),
        Scenario::new(
            "tonic client: stream, small, packed, 1 per message",
            SMALL,
            1,
        )
        .with_form(Form::Packed),
    ];
    let use_tonic_client = |scenario| Scenario {
        uses_tonic_client: true,
        ..scenario
    };
    scenarios.map(use_tonic_client).into()
}

fn list_minimal_client_scenarios() -> Vec<Scenario> {
    let large = |name| Scenario::new(name, LARGE, 1);
    let small = |name| Scenario::new(name, SMALL, 512);
    let single_small = |name| Scenario::new(name, SMALL, 1);
    let eight_packed = |name| Scenario::new(name, LARGE, 8).with_form(Form::Packed);
    let unary = |concurrency| Rpc::Unary { concurrency };
    vec![
        large("Stream, large"),
        Scenario::new("Batch of 8, large", LARGE, 8).with_rpc(Rpc::Batch),
        large("Unary, large, one at a time").with_rpc(unary(1)),
        large("Unary, large, 4 in flight").with_rpc(unary(4)),
        small("Stream, small, 512 per message"),
        single_small("Stream, small, 1 per message"),
        single_small("Unary, small, 32 in flight").with_rpc(unary(32)),
        large("Stream, large, text").with_form(Form::Text),
        small("Stream, small, text").with_form(Form::Text),
        large("Stream, large, packed").with_form(Form::Packed),
        small("Stream, small, packed").with_form(Form::Packed),
        single_small("Stream, small, packed, 1 per message").with_form(Form::Packed),
        small("Blocks, small")
            .with_form(Form::Blocks)
            .with_rpc(Rpc::Blocks),
        large("Blocks, large")
            .with_form(Form::Blocks)
            .with_rpc(Rpc::Blocks),
        large("Stream, large, spaced text").with_form(Form::SpacedText),
        small("Stream, small, spaced text").with_form(Form::SpacedText),
        Scenario::new("Stream, large, winding only", LARGE.only_winding(), 1),
        Scenario::new("Stream, 1 x 2000", GridSpec::with_size(1, 2000, 4096), 32),
        Scenario::new("Stream, 2000 x 1", GridSpec::with_size(2000, 1, 2048), 32),
        Scenario::new("Stream, 2000 x 2000", GridSpec::with_size(2000, 2000, 8), 1),
        large("Stream, large, moves").with_detail(Detail::Moves),
        large("Stream, large, all invalid").with_form(Form::Invalid),
        small("Stream, small, all invalid").with_form(Form::Invalid),
        large("Stream, large, TLS").with_transport(Transport::Tls),
        large("Stream, large, zstd").with_transport(Transport::Compressed("zstd")),
        large("Stream, large, gzip").with_transport(Transport::Compressed("gzip")),
        eight_packed("RTT 2 ms, large, packed").with_round_trip_ms(2),
        eight_packed("RTT 20 ms, large, packed").with_round_trip_ms(20),
        eight_packed("RTT 50 ms, large, packed").with_round_trip_ms(50),
        small("RTT 20 ms, small, packed")
            .with_form(Form::Packed)
            .with_round_trip_ms(20),
    ]
}

/// A running server, its load, and its results so far.
struct Target {
    server: Server,
    caller: Caller,
    rpc: Rpc,
    requests: Arc<[Request]>,
    rounds: Vec<RoundResult>,
}

impl Target {
    async fn start_streetgrid(
        mut command: Command,
        scenario: &Scenario,
        grids: &[(Grid, bool)],
    ) -> Self {
        let certificates = Certificates::issue();
        let uses_tls = scenario.transport == Transport::Tls;
        command.arg("serve");
        if uses_tls {
            command.args(["--tls-cert", &certificates.path("server.pem")]);
            command.args(["--tls-key", &certificates.path("server.key")]);
        }
        let server = Server::from_command(&mut command);
        let address = start_proxy(&server.address, scenario.round_trip_time);
        let ca_path = uses_tls.then(|| certificates.path("ca.pem"));
        let encoding = match scenario.transport {
            Transport::Compressed(encoding) => Some(encoding),
            _ => None,
        };
        let requests = Request::encode_all(
            grids,
            scenario.form,
            scenario.grids_per_message,
            scenario.detail,
        );
        Self {
            caller: scenario
                .connect(&address, &requests, ca_path, encoding)
                .await,
            requests: requests.into(),
            server,
            rpc: scenario.rpc,
            rounds: Vec::new(),
        }
    }

    /// Starts the peer called `name`. It receives the most similar form of grid that it supports,
    /// with no TLS, compression or detail.
    async fn start_peer(name: &str, scenario: &Scenario, grids: &[(Grid, bool)]) -> Self {
        let port = find_free_port();
        let server =
            Server::start_external_program(build_peer_command(name).arg(port.to_string()), port);
        let address = start_proxy(&server.address, scenario.round_trip_time);
        let (form, rpc) = match scenario.form {
            Form::Text | Form::SpacedText => (Form::Rows, scenario.rpc),
            Form::Blocks => (Form::Packed, Rpc::Stream),
            form => (form, scenario.rpc),
        };
        let requests =
            Request::encode_all(grids, form, scenario.grids_per_message, Detail::Unspecified);
        Self {
            caller: scenario.connect(&address, &requests, None, None).await,
            requests: requests.into(),
            server,
            rpc,
            rounds: Vec::new(),
        }
    }

    /// Returns the median throughput of the rounds, in grids per second.
    fn compute_rate(&self) -> f64 {
        compute_median(
            self.rounds
                .iter()
                .map(|round| round.grid_count as f64 / round.seconds),
        )
    }

    fn compute_cpu_microseconds_per_grid(&self) -> f64 {
        let grid_count: usize = self.rounds.iter().map(|round| round.grid_count).sum();
        read_cpu_time(self.server.pid()).as_secs_f64() * 1e6 / grid_count as f64
    }

    /// Formats the latencies as `p50 / p99`, or returns an empty string if none were recorded.
    fn format_latencies(&self) -> String {
        let latencies = self
            .rounds
            .iter()
            .flat_map(|round| &round.latencies)
            .copied();
        if latencies.clone().next().is_none() {
            return String::new();
        }
        [50, 99]
            .map(|percent| format_figure(compute_percentile(latencies.clone(), percent)))
            .join(" / ")
    }
}

pub fn run() {
    let mut scenarios = list_minimal_client_scenarios();
    scenarios.extend(list_tonic_client_scenarios());
    scenarios.retain(|scenario| is_selected(scenario.name));
    if scenarios.is_empty() {
        return;
    }
    println!(
        "Raw loopback: {} GB/s",
        format_figure(measure_loopback_bandwidth() / 1e9)
    );
    let baseline_columns: &[&str] = match env::var_os(BASELINE_VARIABLE) {
        Some(_) => &[BASELINE_VARIABLE],
        None => &["grpc++", "tonic"],
    };
    let detail_columns = &["Ratio", "CPU µs per grid", "Peak MiB", "p50 / p99 µs"];
    print_table_header(
        &[
            &["Workload", "streetgrid"],
            baseline_columns,
            detail_columns,
        ]
        .concat(),
    );
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    for scenario in &scenarios {
        runtime.block_on(run_scenario(scenario));
    }
}

async fn run_scenario(scenario: &Scenario) {
    let grids = scenario.grids.generate();
    let mut targets =
        vec![Target::start_streetgrid(create_streetgrid_command(), scenario, &grids).await];
    if let Some(baseline) = env::var_os(BASELINE_VARIABLE) {
        targets.push(Target::start_streetgrid(Command::new(baseline), scenario, &grids).await);
    } else {
        targets.push(Target::start_peer("grpcpp", scenario, &grids).await);
        targets.push(Target::start_peer("tonic", scenario, &grids).await);
    }
    let duration = if scenario.round_trip_time.is_zero() {
        ROUND_DURATION
    } else {
        DELAYED_ROUND_DURATION
    };
    for _ in 0..ROUND_COUNT {
        for target in &mut targets {
            let round = run_round(&target.caller, target.rpc, &target.requests, duration).await;
            target.rounds.push(round);
        }
    }
    print_row(scenario.name, &targets);
}

/// Prints one row of the table. `targets[0]` is streetgrid, and the others are its baselines.
fn print_row(name: &str, targets: &[Target]) {
    let rates: Vec<_> = targets.iter().map(Target::compute_rate).collect();
    let best_other_rate = rates[1..].iter().copied().fold(0.0, f64::max);
    let streetgrid = &targets[0];
    let mut cells = vec![name.to_owned()];
    cells.extend(rates.iter().copied().map(format_figure));
    cells.extend([
        format!("**{}**", format_figure(rates[0] / best_other_rate)),
        format_figure(streetgrid.compute_cpu_microseconds_per_grid()),
        format_figure(read_memory_mib(streetgrid.server.pid(), "VmHWM").unwrap()),
        streetgrid.format_latencies(),
    ]);
    println!("| {} |", cells.join(" | "));
}
