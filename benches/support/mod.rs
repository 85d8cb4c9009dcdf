//! Helpers that the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses a subset")]

pub mod client;
pub mod proxy;
#[path = "../../tests/support/mod.rs"]
mod shared;
pub mod workload;

use std::time::Duration;
use std::{env, fs};

pub use shared::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Returns whether `name` contains every filter on the command line. A filter `a|b` matches a name
/// that contains either `a` or `b`.
pub fn is_selected(name: &str) -> bool {
    let mut filters = env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'));
    filters.all(|filter| filter.split('|').any(|choice| name.contains(choice)))
}

/// Reads a field of `/proc/PID/status`: `VmRSS` is resident memory, and `VmHWM` is its peak.
pub fn read_memory_mib(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

/// Returns the CPU time that the process has used, in user mode plus kernel mode.
pub fn read_cpu_time(pid: u32) -> Duration {
    const UTIME_INDEX: usize = 13;
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let fields = stat.split_whitespace().skip(UTIME_INDEX).take(2);
    TICK * fields
        .map(|ticks| ticks.parse::<u32>().unwrap())
        .sum::<u32>()
}

pub fn compute_percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

pub fn compute_median(values: impl IntoIterator<Item = f64>) -> f64 {
    compute_percentile(values, 50)
}

/// Rounds to two significant digits, and separates thousands with commas.
pub fn format_figure(value: f64) -> String {
    let rounded: f64 = format!("{value:.1e}").parse().unwrap();
    if rounded >= 10.0 || rounded == 0.0 {
        return indicatif::HumanCount(rounded as u64).to_string();
    }
    let decimal_count = (1.0 - rounded.log10().floor()) as usize;
    format!("{rounded:.decimal_count$}")
}

/// Starts a Markdown table.
pub fn print_table_header(columns: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}
