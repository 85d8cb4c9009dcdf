//! Times `validate` against peer-serde, and times the other commands, which have no peer.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use streetgrid::corpus::Layout;
use streetgrid::puzzle::Grid;
use tempfile::TempDir;

use crate::support::process::{BINARY, Server, create_streetgrid_command};
use crate::support::proxy::start_proxy;
use crate::support::workload::{GridSpec, LARGE, SMALL};
use crate::support::{
    compute_median, format_figure, is_selected, print_table_header, read_memory_mib,
};
use crate::{ROUND_COUNT, build_peer_command};

const CORPUS_PATH: &str = "corpus";
const PEER_CORPUS_PATH: &str = "peer.jsonl";

/// The file format of a corpus.
#[derive(Clone, Copy)]
enum Format {
    JsonLines,
    /// JSON Lines with a space after each comma.
    SpacedJsonLines,
    JsonArray,
    /// JSON Lines in which each grid is a string such as `"grid = [[1]]"`.
    GridsInStrings,
    /// One grid literal per line, with no id or label.
    BareLiterals,
    InputOutputText,
    Csv,
    /// A line `m n` for each grid, followed by its rows.
    ContestRows,
}

impl Format {
    const ALL: [Self; 8] = [
        Self::JsonLines,
        Self::SpacedJsonLines,
        Self::JsonArray,
        Self::GridsInStrings,
        Self::BareLiterals,
        Self::InputOutputText,
        Self::Csv,
        Self::ContestRows,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::JsonLines => "JSON Lines",
            Self::SpacedJsonLines => "JSON Lines, spaced",
            Self::JsonArray => "one JSON array",
            Self::GridsInStrings => "grids in strings",
            Self::BareLiterals => "bare literals",
            Self::InputOutputText => "Input/Output text",
            Self::Csv => "CSV",
            Self::ContestRows => "contest rows",
        }
    }

    fn format_case(self, index: usize, grid: &Grid, label: bool) -> String {
        let record = || format!(r#"{{"id":"case-{index}","grid":{grid},"expected":{label}}}"#);
        match self {
            Self::JsonLines => record() + "\n",
            Self::SpacedJsonLines => record().replace(',', ", ") + "\n",
            Self::JsonArray if index == 0 => record(),
            Self::JsonArray => format!(",{}", record()),
            Self::GridsInStrings => {
                format!("{{\"input\":\"grid = {grid}\",\"output\":\"{label}\"}}\n")
            }
            Self::BareLiterals => format!("{grid}\n"),
            Self::InputOutputText => format!("Input: grid = {grid}\nOutput: {label}\n\n"),
            Self::Csv => format!("case-{index},\"{grid}\",{label}\n"),
            Self::ContestRows => Layout::Rows.render(grid),
        }
    }

    /// Writes `case_count` cases, repeating `grids` as needed.
    fn write_corpus(self, path: &str, grids: &[(Grid, bool)], case_count: usize) {
        let (header, footer) = match self {
            Self::JsonArray => ("[", "]"),
            Self::Csv => ("id,grid,expected\n", ""),
            _ => ("", ""),
        };
        let mut file = BufWriter::new(File::create(path).unwrap());
        file.write_all(header.as_bytes()).unwrap();
        for (index, (grid, label)) in grids.iter().cycle().take(case_count).enumerate() {
            let case = self.format_case(index, grid, *label);
            file.write_all(case.as_bytes()).unwrap();
        }
        file.write_all(footer.as_bytes()).unwrap();
        file.into_inner().unwrap().sync_all().unwrap();
    }
}

/// One row of the `validate` table.
struct Scenario {
    name: String,
    format: Format,
    grids: GridSpec,
    case_count: usize,
    /// The round-trip time to the server, or `None` to validate without a server.
    server_round_trip_time: Option<Duration>,
}

pub fn run() {
    let directory = TempDir::new().unwrap();
    std::env::set_current_dir(directory.path()).unwrap();
    time_validate();
    if is_selected("scaling") {
        time_large_corpora();
    }
    if is_selected("commands") {
        time_other_commands();
    }
}

/// Writes the corpora for `benches/clients.py` into `directory`.
pub fn write_client_corpora(directory: &str) {
    for (side, case_count) in [(10, 200_000), (300, 256)] {
        let grids = GridSpec::with_size(side, side, case_count).generate();
        let path = format!("{directory}/{side} x {side}.jsonl");
        Format::JsonLines.write_corpus(&path, &grids, case_count);
    }
}

/// Runs `command` and returns its duration in seconds. Panics if the command fails.
fn time_command(command: &mut Command) -> f64 {
    let started_at = Instant::now();
    let output = command.stdout(Stdio::null()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {stderr}");
    started_at.elapsed().as_secs_f64()
}

/// Builds a `validate` command that writes one line for each case, as the peer does. The command
/// exits 0 only if every label matches, so its success also verifies the verdicts.
fn build_validate_command() -> Command {
    let mut command = create_streetgrid_command();
    command.args(["validate", "--format", "jsonl", CORPUS_PATH]);
    command
}

fn list_scenarios() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for (size, grids, case_count) in [("large", LARGE, 2048), ("small", SMALL, 500_000)] {
        scenarios.extend(Format::ALL.map(|format| Scenario {
            name: format!("validate, {size}, {}", format.name()),
            format,
            grids: grids.clone(),
            case_count,
            server_round_trip_time: None,
        }));
        // The scenarios with a server use three times as many cases, so that connection setup does
        // not dominate at a round-trip time of 20 ms.
        scenarios.extend(
            [("", 0), (", RTT 20 ms", 20)].map(|(suffix, milliseconds)| Scenario {
                name: format!("validate, {size}, through a server{suffix}"),
                format: Format::JsonLines,
                grids: grids.clone(),
                case_count: 3 * case_count,
                server_round_trip_time: Some(Duration::from_millis(milliseconds)),
            }),
        );
    }
    scenarios
}

fn time_validate() {
    let mut scenarios = list_scenarios();
    scenarios.retain(|scenario| is_selected(&scenario.name));
    if !scenarios.is_empty() {
        print_table_header(&["Corpus", "streetgrid", "peer-serde on JSON Lines", "Ratio"]);
    }
    for scenario in scenarios {
        let grids = scenario.grids.generate();
        Format::JsonLines.write_corpus(PEER_CORPUS_PATH, &grids, scenario.case_count);
        scenario
            .format
            .write_corpus(CORPUS_PATH, &grids, scenario.case_count);
        let mut command = build_validate_command();
        let _server = scenario.server_round_trip_time.map(|round_trip_time| {
            let server = Server::start(&[]);
            command.args(["--server", &start_proxy(&server.address, round_trip_time)]);
            server
        });

        let mut times = Vec::new();
        let mut peer_times = Vec::new();
        for _ in 0..ROUND_COUNT {
            times.push(time_command(&mut command));
            peer_times.push(time_command(
                build_peer_command("serde").arg(PEER_CORPUS_PATH),
            ));
        }
        let rate = scenario.case_count as f64 / compute_median(times);
        let peer_rate = scenario.case_count as f64 / compute_median(peer_times);
        println!(
            "| {} | {} | {} | **{}** |",
            scenario.name,
            format_figure(rate),
            format_figure(peer_rate),
            format_figure(rate / peer_rate)
        );
    }
}

struct ResourceUsage {
    seconds: f64,
    peak_mib: f64,
}

fn time_large_corpora() {
    print_table_header(&["Corpus", "200 MB, s", "2 GB, s", "Peak MiB on 2 GB"]);
    // About half of the bytes are in large grids.
    let grids = [SMALL.generate(), LARGE.generate()[..56].to_vec()].concat();
    for format in [
        Format::JsonLines,
        Format::JsonArray,
        Format::InputOutputText,
        Format::Csv,
    ] {
        let cycle_bytes: usize = grids
            .iter()
            .map(|(grid, label)| format.format_case(1, grid, *label).len())
            .sum();
        let [small, large] = [200_000_000, 2_000_000_000].map(|corpus_bytes| {
            format.write_corpus(
                CORPUS_PATH,
                &grids,
                grids.len() * corpus_bytes / cycle_bytes,
            );
            measure_resource_usage(build_validate_command())
        });
        let cells = [small.seconds, large.seconds, large.peak_mib].map(format_figure);
        println!("| {} | {} |", format.name(), cells.join(" | "));
    }
}

fn measure_resource_usage(mut command: Command) -> ResourceUsage {
    let started_at = Instant::now();
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let mut peak_mib = 0.0;
    while let Some(mib) = read_memory_mib(child.id(), "VmHWM") {
        peak_mib = mib;
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success());
    let seconds = started_at.elapsed().as_secs_f64();
    ResourceUsage { seconds, peak_mib }
}

/// Writes the files that the commands in [`time_other_commands`] read.
fn write_command_inputs() {
    time_command(create_streetgrid_command().args(["generate", "--out", "set.jsonl"]));
    time_command(create_streetgrid_command().args([
        "generate",
        "--count",
        "100000",
        "--out",
        "many.jsonl",
    ]));
    time_command(
        create_streetgrid_command().args(["generate", "--format", "pairs", "--out", "pairs"]),
    );
    let set = fs::read_to_string("set.jsonl").unwrap();
    let answers: String = set
        .lines()
        .map(|line| format!("{}\n", line.ends_with("true}")))
        .collect();
    fs::write("answers", answers).unwrap();
    let (winding, _) = &GridSpec::with_size(300, 300, 1).only_winding().generate()[0];
    fs::write("300x300.in", Layout::Rows.render(winding)).unwrap();
    fs::write("true.out", "true\n").unwrap();
    let solution =
        format!("'{BINARY}' explain - | grep -q 'grid: path' && echo true || echo false");
    fs::write("solve.sh", solution).unwrap();
}

fn time_other_commands() {
    write_command_inputs();
    print_table_header(&["Command", "ms"]);
    for arguments in [
        "--version",
        "judge testlib 300x300.in true.out true.out",
        "explain 300x300.in --svg out.svg",
        "generate",
        "generate --count 100000",
        "validate pairs",
        "audit set.jsonl",
        "audit many.jsonl",
        "grade set.jsonl --answers answers",
        "convert many.jsonl",
        "grade set.jsonl -- sh solve.sh",
    ] {
        let times = (0..ROUND_COUNT)
            .map(|_| time_command(create_streetgrid_command().args(arguments.split(' '))));
        println!(
            "| `{arguments}` | {} |",
            format_figure(1000.0 * compute_median(times))
        );
    }
}
