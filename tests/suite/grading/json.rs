//! `grade --format json`, `--solution -` and `--fail-fast`.

use serde_json::{Value, json};

use super::fixtures::{build_c_solution, create_corpus_directory, grade_source};
use crate::harness::CommandOutput;

fn parse_grade(output: &CommandOutput) -> Value {
    serde_json::from_str(&output.stdout).unwrap()
}

/// Grades a C solution that begins with `statement` on a generated set. The solution is passed on
/// standard input.
fn grade_stdin(statement: &str, flags: &str) -> CommandOutput {
    let directory = create_corpus_directory();
    directory.write("tests", directory.run("generate").stdout);
    let arguments = format!("grade tests --solution - --unconfined --format json{flags}");
    directory.run_with_stdin(&arguments, build_c_solution(statement))
}

#[test]
fn the_json_result_has_every_field() {
    let output = create_corpus_directory()
        .run_with_stdin("grade tests --answers - --format json", "[1,0,0]");
    let expected = json!({
        "status": "graded",
        "score": 50,
        "max_score": 100,
        "passed_count": 2,
        "case_count": 3,
        "language": null,
        "groups": [],
        "hint": null,
        "counterexample": {
            "grid": [[4, 1]],
            "row_count": 1,
            "column_count": 2,
            "expected": true,
            "actual": false,
            "outcome": "wrong_answer",
            "detail": "expected true, got false",
        },
        "message": null,
    });
    assert_eq!(parse_grade(&output.assert_exit_code(1)), expected);
}

#[test]
fn group_counts_and_scores_add_up_to_the_totals() {
    let output = grade_stdin("if (gridSize == 300) return false;", " --no-hints");
    let grade = parse_grade(&output.assert_exit_code(1));
    assert_eq!(grade["score"], 80);
    assert_eq!(grade["language"], "c");
    for key in ["score", "max_score", "passed_count", "case_count"] {
        let groups = grade["groups"].as_array().unwrap();
        let sum: u64 = groups
            .iter()
            .map(|group| group[key].as_u64().unwrap())
            .sum();
        assert_eq!(grade[key], sum, "{key}");
    }
}

#[test]
fn the_no_hints_flag_omits_the_hint_and_the_counterexample() {
    let grade = parse_grade(&grade_stdin("return true;", " --no-hints"));
    assert_eq!(grade["hint"], Value::Null);
    assert_eq!(grade["counterexample"], Value::Null);
}

#[test]
fn a_counterexample_with_more_than_400_cells_has_only_its_size() {
    let directory = create_corpus_directory();
    directory.write("tests", format!("[[1,2]]\n[[{}1]]", "1,".repeat(400)));
    let output = directory.run_with_stdin("grade tests --answers - --format json", "[0,0]");
    let counterexample = &parse_grade(&output)["counterexample"];
    assert_eq!(counterexample["grid"], Value::Null);
    assert_eq!(counterexample["column_count"], 401);
}

#[test]
fn a_compile_error_has_a_score_of_zero_and_the_diagnostics() {
    let output = grade_source(
        "a.c",
        build_c_solution("12 9;"),
        " --allow-old-toolchain --format json",
    );
    let grade = parse_grade(&output.assert_exit_code(1));
    assert_eq!(grade["status"], "compile_error");
    assert_eq!(grade["score"], 0);
    assert!(grade["message"].as_str().unwrap().contains("a.c:"));
}

#[test]
fn a_status_with_no_score_is_printed_and_exits_2() {
    for (arguments, status) in [
        ("--solution - --unconfined", "no_source"),
        ("-- ./missing", "missing_dependency"),
    ] {
        let output =
            create_corpus_directory().run(&format!("grade tests --format json {arguments}"));
        let grade = parse_grade(&output.assert_exit_code(2));
        assert_eq!(grade["status"], status);
        assert_eq!(grade["score"], Value::Null);
        assert!(grade["message"].is_string());
    }
}

#[test]
fn fail_fast_gives_a_counterexample_and_no_score() {
    let output = grade_stdin("return true;", " --fail-fast");
    let grade = parse_grade(&output.assert_exit_code(1));
    assert_eq!(grade["status"], "failed");
    assert_eq!(grade["score"], Value::Null);
    assert_eq!(grade["groups"], json!([]));
    assert_eq!(grade["counterexample"]["expected"], false);
    assert_eq!(grade["counterexample"]["actual"], true);
}

#[test]
fn fail_fast_gives_a_correct_solution_the_full_score() {
    let grade = parse_grade(&grade_stdin("", " --fail-fast").assert_exit_code(0));
    assert_eq!(grade["status"], "graded");
    assert_eq!(grade["score"], 100);
}

#[test]
fn the_tests_and_the_solution_cannot_share_standard_input() {
    create_corpus_directory()
        .run_with_stdin("grade - --solution -", "[[1]]")
        .assert_exit_code(2)
        .assert_stderr_contains("standard input");
}
