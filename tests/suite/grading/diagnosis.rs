//! End-to-end tests of hints and counterexamples, with real solutions and commands.

use super::fixtures::{build_c_solution, build_rust_solution, create_directory, grade_source};

const FEEDBACK_FLAGS: &str = " --format feedback";

#[test]
fn a_hint_identifies_a_typo_in_the_street_table_with_only_three_test_cases() {
    let source = build_c_solution("").replace("6, 3, 12", "6, 6, 12");
    grade_source("a.c", source, FEEDBACK_FLAGS)
        .assert_exit_code(1)
        .assert_stdout_contains(
            "street 4 opens down and left, but that street opens right and down",
        );
}

#[test]
fn feedback_on_a_panic_quotes_the_line_of_the_submitted_file() {
    let source = build_rust_solution("if grid.len() == 1 { grid[1].len(); }");
    grade_source("Answer.rs.txt", source, FEEDBACK_FLAGS)
        .assert_stdout_contains("crashes whenever the grid has one row")
        .assert_stdout_contains("at line 3 of Answer.rs.txt (`if grid.len() == 1");
}

#[test]
fn a_wrong_parameter_type_shows_the_expected_signature() {
    let source = "impl Solution { fn has_valid_path(grid: Vec<Vec<char>>) -> bool { true } }";
    let output = grade_source("a.rs", source, FEEDBACK_FLAGS)
        .assert_stdout_contains("`pub fn has_valid_path(grid: Vec<Vec<i32>>) -> bool`");
    assert!(!output.stdout.contains("no_main"), "{}", output.stdout);
}

#[test]
fn feedback_on_a_syntax_error_omits_the_signature_if_the_signature_is_correct() {
    let output =
        grade_source("a.rs", build_rust_solution("let"), FEEDBACK_FLAGS).assert_exit_code(1);
    assert!(!output.stdout.contains("signature"), "{}", output.stdout);
}

#[test]
fn a_solution_that_is_killed_on_a_probe_keeps_its_score() {
    let source = build_c_solution(
        "if (gridSize * gridColSize[0] == 1) raise(SIGKILL); if (gridSize == 2) return false;",
    );
    let output = grade_source("a.c", source, " --format score").assert_exit_code(1);
    assert_eq!(output.stdout, "50\n");
}

#[test]
fn an_external_command_gets_a_hint() {
    create_directory("echo true")
        .run("grade tests --format feedback -- sh solve")
        .assert_stdout_contains("answers true to every grid");
}
