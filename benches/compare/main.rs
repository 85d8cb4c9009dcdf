//! Compares the RPCs and commands of streetgrid with those of the *peers*, which are the baseline
//! programs in `benches/peers`. Start it with `benches/run`.
//!
//! With either of these options, this program runs no benchmark and acts as a helper for
//! `benches/clients.py`:
//!
//! - `--corpora=DIRECTORY` writes the corpora that the script reads.
//! - `--proxy=ADDRESS --round-trip-ms=N` starts a proxy that adds latency, prints the proxy's
//!   address, and runs until standard input closes.

mod commands;
mod load;
mod loopback;
mod minimal_caller;
mod rpcs;
#[path = "../support/mod.rs"]
mod support;
mod tonic_caller;

use std::process::Command;
use std::time::Duration;
use std::{env, io};

/// The number of rounds, of which each reported figure is the median. Each round runs every program
/// once.
const ROUND_COUNT: usize = 5;

fn build_peer_command(name: &str) -> Command {
    let root = env!("CARGO_MANIFEST_DIR");
    Command::new(format!("{root}/target/peers/peer-{name}"))
}

/// Returns the rest of the first command-line argument that starts with `prefix`.
fn find_option(prefix: &str) -> Option<String> {
    env::args().find_map(|argument| argument.strip_prefix(prefix).map(str::to_owned))
}

fn run_proxy(upstream: &str) {
    let milliseconds = find_option("--round-trip-ms=").expect("--proxy needs --round-trip-ms");
    let round_trip_time = Duration::from_millis(milliseconds.parse().unwrap());
    println!("{}", support::proxy::start_proxy(upstream, round_trip_time));
    io::copy(&mut io::stdin(), &mut io::sink()).unwrap();
}

fn main() {
    if let Some(directory) = find_option("--corpora=") {
        commands::write_client_corpora(&directory);
    } else if let Some(upstream) = find_option("--proxy=") {
        run_proxy(&upstream);
    } else {
        rpcs::run();
        commands::run();
    }
}
