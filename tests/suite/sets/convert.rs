//! `streetgrid convert`

use serde_json::json;

use super::SET_SIZE;
use crate::harness::{CommandOutput, TestDirectory};

/// Formats a grid of one row that has a path if `last_street` opens left.
fn format_row(column_count: usize, last_street: u8) -> String {
    format!("[[{}{last_street}]]\n", "1,".repeat(column_count - 1))
}

fn merge_with_generated_set(corpus: String) -> CommandOutput {
    let directory = TestDirectory::new();
    directory.run("generate --out set").assert_exit_code(0);
    directory
        .run_with_stdin("convert set -", corpus)
        .assert_exit_code(0)
}

#[test]
fn merges_files_in_order_and_labels_each_grid() {
    let output = TestDirectory::new()
        .write("a.csv", "id,grid\nmine,\"[[1,2]]\"\n")
        .write("b.txt", "[[1]]\n")
        .run("convert a.csv b.txt")
        .assert_exit_code(0);
    let expected = [
        json!({"id": "1-of-2", "grid": [[1, 2]], "expected": false, "source_id": "mine"}),
        json!({"id": "2-of-2", "grid": [[1]], "expected": true}),
    ];
    assert_eq!(output.parse_json_lines(), expected);
}

#[test]
fn second_conversion_preserves_source_ids() {
    let directory = TestDirectory::new();
    let corpus = "{\"id\":\"mine\",\"grid\":[[1,2]]}\n{\"grid\":[[1]]}\n";
    let first = directory
        .run_with_stdin("convert -", corpus)
        .assert_exit_code(0);
    for arguments in ["convert -", "convert - --no-labels"] {
        let second = directory.run_with_stdin(arguments, &first.stdout);
        assert_eq!(second.get_field_values("source_id"), ["mine", ""]);
    }
}

#[test]
fn unnumbered_id_takes_precedence_over_source_id() {
    let corpus = r#"{"id":"current","source_id":"earlier","grid":[[1]]}"#;
    let output = TestDirectory::new().run_with_stdin("convert -", corpus);
    assert_eq!(output.get_field_values("source_id"), ["current"]);
}

#[test]
fn drops_duplicate_grids() {
    let output = TestDirectory::new()
        .run_with_stdin("convert -", "[[1]]\n[[2]]\n[[1]]\n")
        .assert_stderr_contains("1 duplicate");
    assert_eq!(output.get_field_values("id"), ["1-of-2", "2-of-2"]);
}

#[test]
fn reports_every_finding_and_writes_nothing() {
    let directory = TestDirectory::new();
    directory
        .run_with_stdin("convert - --out set", "[[1]] false\n[[7]]")
        .assert_exit_code(1)
        .assert_stderr_contains("stdin:1")
        .assert_stderr_contains("stdin:2");
    assert!(!directory.path("set").exists());
}

#[test]
fn no_labels_flag_replaces_a_wrong_label() {
    let output = TestDirectory::new().run_with_stdin("convert - --no-labels", "[[1]] false");
    assert_eq!(output.parse_json_lines()[0]["expected"], true);
}

#[test]
fn suggests_the_no_labels_flag_only_for_a_wrong_label() {
    for (corpus, is_suggested) in [("[[1]] false", true), ("[[7]]", false)] {
        let output = TestDirectory::new().run_with_stdin("convert -", corpus);
        let stderr = output.assert_exit_code(1).stderr;
        assert_eq!(stderr.contains("--no-labels"), is_suggested, "{stderr}");
    }
}

#[test]
fn kattis_format_rejects_a_grid_that_the_input_validator_would_reject() {
    let directory = TestDirectory::new();
    let corpus = format_row(300, 1) + &format_row(301, 1);
    let output = directory
        .run_with_stdin("convert - --format kattis --out streets", corpus)
        .assert_exit_code(1)
        .assert_stderr_contains("stdin:2");
    assert!(!output.stderr.contains("stdin:1"));
    assert!(!directory.path("streets").exists());
}

#[test]
fn json_lines_format_accepts_a_grid_beyond_the_puzzles_limit() {
    let output = TestDirectory::new().run_with_stdin("convert -", format_row(301, 1));
    assert_eq!(
        output.assert_exit_code(0).get_field_values("id"),
        ["1-of-1"]
    );
}

#[test]
fn ungrouped_cases_form_an_additional_group() {
    let ids =
        merge_with_generated_set(format_row(51, 1) + &format_row(51, 2)).get_field_values("id");
    assert_eq!(ids[SET_SIZE - 1], "418-of-420-scale");
    assert_eq!(ids[SET_SIZE..], ["419-of-420-own", "420-of-420-own"]);
}

#[test]
fn groups_are_dropped_if_all_ungrouped_cases_have_the_same_answer() {
    let output = merge_with_generated_set(format_row(51, 1)).assert_stderr_contains("warning:");
    let ids = output.get_field_values("id");
    assert_eq!(ids[SET_SIZE - 1..], ["418-of-419", "419-of-419"]);
}

#[test]
fn renumbers_a_subset_so_that_it_can_be_graded() {
    let directory = TestDirectory::new();
    let set = directory.run("generate").stdout;
    let subset: String = set.split_inclusive('\n').take(200).collect();
    directory
        .run_with_stdin("convert - --out subset", subset)
        .assert_exit_code(0);
    let answers = "true\n".repeat(200);
    let output = directory.run_with_stdin("grade subset --answers - --format score", answers);
    assert_eq!(output.assert_exit_code(1).stdout, "0\n");
}
