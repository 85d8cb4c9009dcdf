//! Commands whose standard input or output is a pipe that stays open or is closed early.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::harness::TestDirectory;

/// The maximum time to wait for one verdict. It expires only if a test fails.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(30);

fn spawn_with_pipes(directory: &TestDirectory, arguments: &str) -> Child {
    let mut command = directory.build_command(arguments);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// Runs a command while writing grids to its stdin indefinitely, closes its stdout after the first
/// byte, and returns its exit code.
fn run_until_stdout_is_closed(arguments: &str) -> Option<i32> {
    let directory = TestDirectory::new();
    let mut child = spawn_with_pipes(&directory, arguments);
    let mut stdin = child.stdin.take().unwrap();
    thread::spawn(move || while stdin.write_all(b"[[1]]\n").is_ok() {});
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    child.wait_with_output().unwrap().status.code()
}

/// Writes each of `chunks` to the stdin of `validate -`, and waits for one verdict after each
/// chunk. Returns the ids of the verdicts.
fn write_chunks_and_read_verdict_ids(chunks: &[String]) -> Vec<String> {
    let directory = TestDirectory::new();
    let mut child = spawn_with_pipes(&directory, "validate - --format jsonl");
    let mut stdin = child.stdin.take().unwrap();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line)));

    let mut ids = Vec::new();
    for text in chunks {
        stdin.write_all(text.as_bytes()).unwrap();
        let line = receiver.recv_timeout(VERDICT_TIMEOUT).unwrap().unwrap();
        let verdict: serde_json::Value = serde_json::from_str(&line).unwrap();
        ids.push(verdict["id"].as_str().unwrap().to_owned());
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
    ids
}

#[test]
fn validate_fails_if_stdout_closes_before_stdin_ends() {
    assert_eq!(
        run_until_stdout_is_closed("validate - --format jsonl"),
        Some(2)
    );
}

#[test]
fn generate_succeeds_if_stdout_closes() {
    assert_eq!(
        run_until_stdout_is_closed("generate --count 1000000000000"),
        Some(0)
    );
}

#[test]
fn verdict_is_written_before_the_next_record_arrives() {
    let sides = [2, 70, 3, 300, 100, 700, 1];
    let records = sides.map(|side| {
        format!(
            "{{\"id\":{side},\"grid\":{:?}}}\n",
            vec![vec![2; side]; side]
        )
    });
    assert_eq!(
        write_chunks_and_read_verdict_ids(&records),
        sides.map(|side| side.to_string())
    );
}

#[test]
fn verdict_is_written_while_the_next_record_is_incomplete() {
    let chunks = [
        "{\"id\":\"a\",\"grid\":[[1]]}\n{\n\"id\":\"b\",\n",
        "\"grid\":[[1]]}\n",
    ];
    assert_eq!(
        write_chunks_and_read_verdict_ids(&chunks.map(String::from)),
        ["a", "b"]
    );
}
