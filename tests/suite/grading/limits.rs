//! The resource limits on a solution, and their independence from the host's limits.

use super::fixtures::{
    build_c_solution, build_rust_solution, create_corpus_directory, create_directory, grade_source,
    run_after_shell_setup,
};

/// Grades a C solution that begins with `statement`, and checks how its first test case ends.
#[track_caller]
fn assert_first_outcome(statement: &str, flags: &str, outcome: &str, detail: &str) {
    let flags = format!(" --no-hints --format jsonl{flags}");
    let output = grade_source("a.c", build_c_solution(statement), &flags);
    assert_eq!(
        output
            .get_field_values("outcome")
            .first()
            .map(String::as_str),
        Some(outcome),
        "{}",
        output.stderr
    );
    assert!(
        output.get_field_values("detail")[0].contains(detail),
        "{}",
        output.stdout
    );
}

#[test]
fn a_memory_peak_within_one_short_call_is_detected() {
    let statement = "volatile char* p = malloc(12 << 20); for (int i = 0; i < 12 << 20; i += 4096) p[i] = 1; free((void*)p);";
    assert_first_outcome(statement, " --memory 8MiB", "out_of_memory", "8.0 MiB");
}

#[test]
fn pages_that_forked_processes_share_count_once() {
    let statement = "static volatile char* p; if (!p) { p = malloc(30 << 20); \
        for (int i = 0; i < 30 << 20; i += 4096) p[i] = 1; \
        for (int i = 0; i < 8; i++) if (!fork()) pause(); usleep(100000); }";
    assert_first_outcome(statement, " --memory 100MiB", "passed", "");
}

#[test]
fn exceeding_the_process_limit_is_a_crash() {
    let statement = "for (int i = 0; i < 400; i++) if (!fork()) pause(); pause();";
    assert_first_outcome(statement, "", "crash", "256 processes");
}

#[test]
fn exceeding_the_disk_limit_is_a_crash() {
    let statement = r#"for (char name[] = "a"; *name < 'd'; ++*name) ftruncate(creat(name, 0600), 100 << 20); pause();"#;
    assert_first_outcome(statement, "", "crash", "256.0 MiB");
}

#[test]
fn deeply_nested_directories_are_a_crash_and_are_removed() {
    let directory = create_corpus_directory();
    let statement = r#"for (int i = 0; i < 30000; i++) mkdir("d", 0700), chdir("d"); pause();"#;
    directory
        .write("a.c", build_c_solution(statement))
        .write("temp/kept", "");
    let mut command = directory
        .build_command("grade tests --solution a.c --unconfined --no-hints --format jsonl");
    let output = directory.run_command(command.env("TMPDIR", directory.path("temp")), "");
    assert_eq!(
        output.assert_exit_code(1).get_field_values("outcome"),
        ["crash"; 3]
    );
    assert_eq!(
        std::fs::read_dir(directory.path("temp")).unwrap().count(),
        1
    );
}

#[test]
fn a_solution_that_sleeps_in_every_call_reaches_the_total_time_limit() {
    let directory = create_corpus_directory();
    directory.write("a.c", build_c_solution("usleep(300000);"));
    let arguments = "grade - --solution a.c --unconfined --no-hints --timeout 0.05 --format jsonl";
    let outcomes = directory
        .run_with_stdin(arguments, "[[1]]\n[[1,2]]\n".repeat(5))
        .get_field_values("outcome");
    assert_eq!(outcomes[0], "passed");
    assert_eq!(outcomes[9], "timeout");
}

#[test]
fn deep_recursion_passes_under_a_low_stack_limit() {
    let c_statement = "volatile char frame[32 << 20]; for (int i = sizeof frame; i > 0; i -= 4096) frame[i - 1] = 0;";
    let rust_statement = "std::hint::black_box(&mut [0_u8; 32 << 20]);";
    for (name, source) in [
        ("a.c", build_c_solution(c_statement)),
        ("a.rs", build_rust_solution(rust_statement)),
    ] {
        let directory = create_corpus_directory();
        directory.write(name, source);
        let arguments = format!("grade tests --solution {name} --unconfined");
        run_after_shell_setup(&directory, "ulimit -s 8192", &arguments).assert_exit_code(0);
    }
}

#[test]
fn a_segmentation_fault_of_a_command_under_a_low_stack_limit_gives_no_score() {
    let directory = create_directory("kill -SEGV $$");
    let output = run_after_shell_setup(&directory, "ulimit -s 8192", "grade tests -- sh solve");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("(internal_error)")
        .assert_stderr_contains("ulimit -s");
}

#[test]
fn a_crash_under_a_hard_limit_of_the_host_gives_no_score() {
    let directory = create_corpus_directory();
    directory.write("a.c", build_c_solution("abort();"));
    let output = run_after_shell_setup(
        &directory,
        "ulimit -t 300",
        "grade tests --solution a.c --unconfined",
    );
    output
        .assert_exit_code(2)
        .assert_stderr_contains("(internal_error)")
        .assert_stderr_contains("ulimit -t");
}

#[test]
fn a_solution_that_the_host_kills_gets_no_score() {
    let output = grade_source("a.c", build_c_solution("raise(SIGKILL);"), "");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("(internal_error)");
}

#[test]
fn a_solution_that_uses_stdin_and_stdout_does_not_disrupt_the_driver() {
    let statement = r#"while (getchar() != EOF) {} puts("false"); fflush(stdout);"#;
    grade_source("a.c", build_c_solution(statement), "").assert_exit_code(0);
}
