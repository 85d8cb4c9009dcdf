//! The main program for Rust solutions.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;

const INPUT_DESCRIPTOR: i32 = 3;
const OUTPUT_DESCRIPTOR: i32 = 4;
const STACK_BYTES: usize = 256 << 20;
const PANIC_EXIT_CODE: i32 = 101;

type Solve = fn(Vec<Vec<i32>>) -> bool;

/// Answers every grid with `solve`, and returns the exit code.
pub fn run(solve: Solve) -> i32 {
    // The solution runs on a new thread, because the main thread's stack size depends on the host's
    // `ulimit -s`.
    let builder = std::thread::Builder::new()
        .name("solution".to_owned())
        .stack_size(STACK_BYTES);
    match builder.spawn(move || answer_grids(solve)) {
        Ok(thread) => thread.join().unwrap_or(PANIC_EXIT_CODE),
        Err(_) => answer_grids(solve),
    }
}

fn answer_grids(solve: Solve) -> i32 {
    // SAFETY: the grader opens these descriptors for the driver, and nothing else owns them.
    let input = unsafe { File::from_raw_fd(INPUT_DESCRIPTOR) };
    let mut output = unsafe { File::from_raw_fd(OUTPUT_DESCRIPTOR) };
    _ = output.write_all(b"ready\n");
    for line in BufReader::new(input).lines().map_while(Result::ok) {
        let parse_row = |row: &str| row.bytes().map(|digit| i32::from(digit - b'0')).collect();
        let grid: Vec<Vec<i32>> = line.split(' ').map(parse_row).collect();
        let reply = match std::panic::catch_unwind(move || solve(grid)) {
            Ok(true) => "true\n",
            Ok(false) => "false\n",
            Err(_) if std::env::var_os("STREETGRID_CATCH_EXCEPTIONS").is_some() => "exception\n",
            Err(_) => return PANIC_EXIT_CODE,
        };
        _ = output.write_all(reply.as_bytes());
    }
    0
}
