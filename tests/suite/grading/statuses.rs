//! The status of a single solution, and whether that status has a score.

use std::os::unix::fs::PermissionsExt;

use super::fixtures::{
    build_c_solution, build_rust_solution, create_corpus_directory, grade_source,
};
use crate::harness::{CommandOutput, TestDirectory};

#[track_caller]
fn assert_no_score(output: CommandOutput, status: &str) -> CommandOutput {
    assert_eq!(output.stdout, "");
    output
        .assert_exit_code(2)
        .assert_stderr_contains(&format!("no score ({status})"))
}

/// Grades `source` as the file `name`, with the shell script `script` replacing `tool` on the
/// `PATH`.
fn grade_with_tool(
    name: &str,
    source: &str,
    tool: &str,
    script: &str,
    flags: &str,
) -> CommandOutput {
    let directory = create_corpus_directory();
    let tool_path = format!("tools/{tool}");
    let real_path = std::env::var("PATH").unwrap();
    directory.write(name, source).write(
        &tool_path,
        format!("#!/bin/sh\nPATH='{real_path}'\n{script}"),
    );
    std::fs::set_permissions(directory.path(&tool_path), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = directory.build_command(&format!(
        "grade tests --solution {name} --format score{flags}"
    ));
    command.env(
        "PATH",
        format!("{}:{real_path}", directory.path("tools").display()),
    );
    directory.run_command(&mut command, "")
}

/// Grades C code with a compiler that reports `version`.
fn grade_with_gcc_version(source: &str, version: &str, flags: &str) -> CommandOutput {
    let script = format!("case $1 in -dump*) echo {version};; *) exec cc \"$@\";; esac");
    grade_with_tool(
        "a.c",
        source,
        "gcc",
        &script,
        &format!(" --unconfined{flags}"),
    )
}

fn run_without_tools(directory: &TestDirectory, arguments: &str) -> CommandOutput {
    directory.run_command(
        directory
            .build_command(arguments)
            .env("PATH", directory.path("no-tools")),
        "",
    )
}

#[test]
fn a_compile_error_scores_zero_and_shows_the_diagnostics() {
    let output = grade_source(
        "a.rs",
        build_rust_solution("let x: u8 = grid;"),
        " --format feedback",
    );
    output
        .assert_exit_code(1)
        .assert_stdout_contains("Score: 0 of 100")
        .assert_stdout_contains("--> a.rs:3:");
}

#[test]
fn a_build_failure_on_an_old_toolchain_gives_no_score() {
    assert_no_score(
        grade_with_gcc_version(&build_c_solution("12 9;"), "9.4", ""),
        "outdated_toolchain",
    );
}

#[test]
fn allow_old_toolchain_scores_the_build_failure_as_zero() {
    let output =
        grade_with_gcc_version(&build_c_solution("12 9;"), "9.4", " --allow-old-toolchain");
    assert_eq!(output.assert_exit_code(1).stdout, "0\n");
}

#[test]
fn an_old_toolchain_that_builds_the_solution_gives_a_score() {
    assert_eq!(
        grade_with_gcc_version(&build_c_solution(""), "9.4", "").stdout,
        "100\n"
    );
}

#[test]
fn a_broken_toolchain_gives_no_score() {
    let script = "case $1 in -dump*) echo 14.2;; *) echo 'cc1: not found' >&2; exit 1;; esac";
    let output = grade_with_tool("a.c", &build_c_solution(""), "gcc", script, " --unconfined");
    assert_no_score(output, "internal_error").assert_stderr_contains("cc1: not found");
}

#[test]
fn a_missing_toolchain_gives_no_score() {
    let directory = create_corpus_directory();
    directory.write(
        "a.go",
        "func hasValidPath(grid [][]int) bool { return true }",
    );
    let output = run_without_tools(&directory, "grade tests --solution a.go --unconfined");
    assert_no_score(output, "missing_dependency").assert_stderr_contains("`go`");
}

#[test]
fn a_missing_header_that_is_used_gives_no_score() {
    let source = format!("#include \"sets.h\"\n{}", build_c_solution("Sets sets;"));
    assert_no_score(grade_source("a.c", source, ""), "missing_dependency")
        .assert_stderr_contains("`sets.h`");
}

#[test]
fn a_missing_header_that_is_not_used_does_not_affect_the_score() {
    let source = format!(
        "#include <conio.h>\n#include \"pch.h\"\n{}",
        build_c_solution("")
    );
    grade_source("a.c", source, "").assert_exit_code(0);
}

#[test]
fn a_missing_crate_gives_no_score() {
    let source = format!(
        "use itertools::Itertools;\n{}",
        build_rust_solution("(0..1).collect_vec();")
    );
    assert_no_score(grade_source("a.rs", source, ""), "missing_dependency")
        .assert_stderr_contains("`itertools`");
}

#[test]
fn a_standard_module_that_was_not_imported_is_a_compile_error() {
    grade_source("a.rs", build_rust_solution("cmp::max(1, 2);"), "").assert_exit_code(1);
}

#[test]
fn an_unsupported_language_gives_no_score() {
    let output = grade_source(
        "a.swift",
        "func hasValidPath(_ grid: [[Int]]) -> Bool { true }",
        "",
    );
    assert_no_score(output, "unsupported_language").assert_stderr_contains("Swift");
}

#[test]
fn an_oversized_source_is_reported_with_the_limit() {
    let source = build_c_solution("") + &"\n".repeat(1 << 20);
    assert_no_score(grade_source("a.c", source, ""), "no_source").assert_stderr_contains("limit");
}

#[test]
fn gradescope_gets_zero_and_the_message_for_an_unsupported_language() {
    let output = grade_source(
        "a.rb",
        "def has_valid_path(grid) end",
        " --format gradescope",
    );
    let results: serde_json::Value =
        serde_json::from_str(&output.assert_exit_code(1).stdout).unwrap();
    assert_eq!(results["score"], 0.0);
    assert!(results["output"].as_str().unwrap().contains("Ruby"));
}

#[test]
fn gradescope_gets_no_results_for_a_missing_dependency() {
    let source = format!("#include \"sets.h\"\n{}", build_c_solution("Sets sets;"));
    assert_no_score(
        grade_source("a.c", source, " --format gradescope"),
        "missing_dependency",
    );
}

#[test]
fn a_solution_is_not_run_if_bubblewrap_is_missing() {
    let directory = create_corpus_directory();
    directory.write("a.c", build_c_solution(""));
    let output = run_without_tools(&directory, "grade tests --solution a.c").assert_exit_code(2);
    output
        .assert_stderr_contains("install the package bubblewrap")
        .assert_stderr_contains("--unconfined");
}

#[test]
fn a_namespace_permission_error_names_the_settings_to_change() {
    let script = "test $1 = --version && exec echo bubblewrap 0.9.0; echo 'uid map: Permission denied' >&2; exit 1";
    let output =
        grade_with_tool("a.c", &build_c_solution(""), "bwrap", script, "").assert_exit_code(2);
    output
        .assert_stderr_contains("uid map: Permission denied")
        .assert_stderr_contains("apparmor_restrict_unprivileged_userns")
        .assert_stderr_contains("--security-opt");
}
