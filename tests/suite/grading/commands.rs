//! `grade -- COMMAND`

use super::fixtures::{create_corpus_directory, create_directory};
use crate::harness::TestDirectory;
use crate::support::process::{send_signal, wait_until};

/// A shell script that starts a process in a new session, and writes its process id to the file
/// `pid`.
const START_DETACHED_PROCESS: &str =
    "setsid sh -c 'sleep 600 & echo $! > next; mv next pid'; until test -e pid; do :; done";

/// Runs `script` on a grid that has a path, and checks the outcome and part of its detail.
#[track_caller]
fn assert_outcome(script: &str, flags: &str, outcome: &str, detail: &str) {
    let arguments = format!("grade - --no-hints --format jsonl{flags} -- sh solve");
    let output = create_directory(script).run_with_stdin(&arguments, "[[1]]");
    assert_eq!(
        output.get_field_values("outcome"),
        [outcome],
        "{script}: {}",
        output.stderr
    );
    assert!(
        output.get_field_values("detail")[0].contains(detail),
        "{}",
        output.stdout
    );
}

fn wait_until_detached_process_ends(directory: &TestDirectory) {
    let path = format!("/proc/{}/cmdline", directory.read("pid").trim());
    let is_running = || std::fs::read(&path).is_ok_and(|command_line| !command_line.is_empty());
    wait_until("the process to be killed", || (!is_running()).then_some(()));
}

#[test]
fn the_opposite_answer_is_a_wrong_answer() {
    assert_outcome("echo false", "", "wrong_answer", "expected true, got false");
}

#[test]
fn output_other_than_one_boolean_is_bad_output() {
    assert_outcome("echo true true", "", "bad_output", "true true");
    assert_outcome("echo yes", "", "bad_output", "yes");
    assert_outcome("true", "", "bad_output", "");
}

#[test]
fn infinite_output_is_bad_output() {
    assert_outcome("yes true", "", "bad_output", "65536 bytes");
}

#[test]
fn a_nonzero_exit_code_is_a_crash_even_after_the_answer() {
    assert_outcome("echo true; exit 3", "", "crash", "exit code 3");
}

#[test]
fn a_crash_by_signal_names_the_signal() {
    assert_outcome("kill -FPE $$", "", "crash", "arithmetic fault");
}

#[test]
fn a_crash_shows_the_exception_and_not_the_last_line() {
    let script = "printf 'TypeError: x\\n  at f\\nNode.js v26\\n' >&2; exit 1";
    assert_outcome(script, "", "crash", "TypeError: x");
}

#[test]
fn output_on_stderr_is_not_limited() {
    assert_outcome("head -c 5000000 /dev/zero >&2; echo true", "", "passed", "");
}

#[test]
fn the_timeout_counts_the_cpu_time_of_child_processes() {
    assert_outcome(
        "(while :; do :; done) & wait",
        " --timeout 0.1",
        "timeout",
        "CPU time",
    );
}

#[test]
fn a_command_that_sleeps_after_its_answer_times_out() {
    assert_outcome("echo true; sleep 600", " --timeout 0.1", "timeout", "slept");
}

#[test]
fn sleeping_does_not_count_as_cpu_time() {
    assert_outcome("sleep 0.5; echo true", " --timeout 0.4", "passed", "");
}

#[test]
fn exceeding_the_memory_limit_is_out_of_memory() {
    assert_outcome(
        "tail /dev/zero",
        " --memory 50MB",
        "out_of_memory",
        "memory",
    );
}

#[test]
fn a_missing_command_gives_no_score() {
    let output = create_corpus_directory().run("grade tests -- ./missing");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("cannot run ./missing");
}

#[test]
fn a_command_receives_the_grid_in_the_requested_layout() {
    let directory = create_directory("cat > input; echo true");
    directory
        .run_with_stdin("grade - --layout rows -- sh solve", "[[4,1]]")
        .assert_exit_code(0);
    assert_eq!(directory.read("input"), "1 2\n4 1\n");
}

#[test]
fn a_command_inherits_all_variables_except_those_with_the_streetgrid_prefix() {
    let directory = create_directory("echo \"$OTHER,$STREETGRID_TOKEN\" > variables; echo true");
    let mut command = directory.build_command("grade - -- sh solve");
    command
        .env("STREETGRID_TOKEN", "secret")
        .env("OTHER", "inherited");
    directory
        .run_command(&mut command, "[[1]]")
        .assert_exit_code(0);
    assert_eq!(directory.read("variables"), "inherited,\n");
}

#[test]
fn a_command_need_not_read_its_input() {
    let row = format!("[{}],", "1,".repeat(300));
    let large_grid = format!("[{}]", row.repeat(300));
    TestDirectory::new()
        .run_with_stdin("grade - -- echo false", large_grid)
        .assert_exit_code(0);
}

#[test]
fn a_detached_process_is_killed_when_the_command_exits() {
    let directory = create_directory(&format!("{START_DETACHED_PROCESS}; echo true"));
    directory
        .run_with_stdin("grade - --timeout 60 -- sh solve", "[[1]]")
        .assert_exit_code(0);
    wait_until_detached_process_ends(&directory);
}

#[test]
fn a_detached_process_is_killed_when_the_command_times_out() {
    let directory = create_directory(&format!("{START_DETACHED_PROCESS}; sleep 600"));
    directory
        .run_with_stdin("grade - --no-hints --timeout 0.5 -- sh solve", "[[1]]")
        .assert_exit_code(1);
    wait_until_detached_process_ends(&directory);
}

#[test]
fn a_detached_process_is_killed_when_the_grader_is_interrupted_or_killed() {
    for (signal, exit_code) in [("INT", Some(130)), ("KILL", None)] {
        let directory = create_directory(&format!("{START_DETACHED_PROCESS}; sleep 600"));
        directory.write("tests", "[[1]]");
        let mut grader = directory
            .build_command("grade tests --timeout 600 -- sh solve")
            .spawn()
            .unwrap();
        wait_until("the command to start", || {
            directory.path("pid").exists().then_some(())
        });
        send_signal(signal, grader.id());
        assert_eq!(grader.wait().unwrap().code(), exit_code);
        wait_until_detached_process_ends(&directory);
    }
}

#[test]
fn the_timeout_applies_while_the_grader_is_suspended() {
    let script = format!(
        "{START_DETACHED_PROCESS}; until test -e go; do sleep 0.01; done; while :; do :; done"
    );
    let directory = create_directory(&script);
    directory.write("tests", "[[1]]");
    let mut command = directory.build_command("grade tests --no-hints --timeout 1 -- sh solve");
    let mut grader = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    wait_until("the command to start", || {
        directory.path("pid").exists().then_some(())
    });
    send_signal("STOP", grader.id());
    directory.write("go", "");
    wait_until_detached_process_ends(&directory);
    send_signal("CONT", grader.id());
    assert_eq!(grader.wait().unwrap().code(), Some(1));
}

#[test]
fn a_failure_is_shrunk_to_a_small_counterexample() {
    let directory = create_directory("grep -q '5]]' && echo false || echo true");
    let output =
        directory.run_with_stdin("grade - -- sh solve", format!("[[{}5]]", "1,".repeat(299)));
    output
        .assert_exit_code(1)
        .assert_stdout_contains("grid = [[5]]\n1 x 1 grid: path");
}
