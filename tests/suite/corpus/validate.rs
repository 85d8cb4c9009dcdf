//! The reports, advice and exit codes of `streetgrid validate`.

use serde_json::{Value, json};

use super::reading::{create_files, read_content};
use crate::harness::{CommandOutput, TestDirectory};
use crate::support::process::Server;

/// One case of each kind. The last id has characters that a terminal or XML would interpret.
const MIXED_CORPUS: &str = r#"{"id":"good","grid":[[4,1]],"expected":true}
[[1,1,2]]
{"id":"wrong","grid":[[1,1,2]],"expected":true}
{"id":"bad","grid":[[1,7]],"expected":true}
{"id":"\u001b[2J<&\"\u0000","grid":[[1]],"expected":"maybe"}
"#;

/// A record whose label is wrong and is under `target`, which is not a label key.
const UNKNOWN_LABEL_KEY_RECORD: &str = r#"{"grid":[[1,2]],"target":true}"#;

const ESCAPE: char = '\u{1b}';

fn validate_stdin(flags: &str, stdin: impl AsRef<[u8]>) -> CommandOutput {
    TestDirectory::new().run_with_stdin(format!("validate - {flags}").trim_end(), stdin)
}

fn list_mixed_corpus_results() -> [Value; 5] {
    [
        json!({"id": "good", "outcome": "path", "matches_expected": true}),
        json!({"id": "stdin:2", "outcome": "no_path"}),
        json!({"id": "wrong", "outcome": "no_path", "matches_expected": false, "place": "stdin:3"}),
        json!({
            "id": "bad",
            "outcome": "invalid_grid",
            "error": "cell (0, 1) is 7; streets are numbered 1 to 6",
            "reason": "unknown_street",
            "position": {"row": 0, "column": 1},
            "place": "stdin:4",
        }),
        json!({
            "id": "\u{1b}[2J<&\"\0",
            "outcome": "path",
            "label_error": "the label \"maybe\" is neither true nor false; correct it, or pass --expected-key or --no-labels if it is not the label",
            "place": "stdin:5",
        }),
    ]
}

#[test]
fn jsonl_has_one_object_for_each_case() {
    let output = validate_stdin("--format jsonl", MIXED_CORPUS).assert_exit_code(1);
    assert_eq!(output.parse_json_lines(), list_mixed_corpus_results());
}

#[test]
fn jsonl_is_the_same_through_a_server() {
    let server = Server::start(&[]);
    let flags = format!("--format jsonl --server {} --streams 3", server.url());
    let output = validate_stdin(&flags, MIXED_CORPUS).assert_exit_code(1);
    assert_eq!(output.parse_json_lines(), list_mixed_corpus_results());
}

#[test]
fn jsonl_reports_unassociated_data_as_a_syntax_error() {
    let output = validate_stdin("--format jsonl", "See [[1]].").assert_exit_code(1);
    assert_eq!(output.get_field_values("outcome"), ["invalid_grid"]);
    assert_eq!(output.get_field_values("reason"), ["syntax"]);
    assert_eq!(output.get_field_values("place"), ["stdin:1"]);
}

#[test]
fn cases_on_one_line_have_distinct_ids() {
    let output = validate_stdin("--format jsonl", "[[[1]],[[2]]]");
    assert_eq!(output.get_field_values("id"), ["stdin:1", "stdin:1#2"]);
}

#[test]
fn text_shows_each_finding_with_its_location_and_id() {
    validate_stdin("", MIXED_CORPUS)
        .assert_stdout_contains("stdin:3 (wrong): wrong label")
        .assert_stdout_contains("stdin:4 (bad): invalid grid");
}

#[test]
fn text_escapes_control_characters() {
    let output = validate_stdin("", MIXED_CORPUS).assert_stdout_contains(r"stdin:5 (\u{1b}[2J");
    assert!(!output.stdout.contains(ESCAPE));
    assert!(!output.stderr.contains(ESCAPE));
}

#[test]
fn summary_counts_verdicts_and_labels() {
    validate_stdin("", MIXED_CORPUS).assert_stderr_contains(
        "5 cases: 2 with a path, 2 without, 1 invalid; 2 labelled, 1 wrong label, 1 invalid label;",
    );
}

#[test]
fn partly_labelled_corpus_warns_about_the_first_unlabelled_case() {
    validate_stdin("", MIXED_CORPUS).assert_stderr_contains("the first is stdin:2\n");
}

#[test]
fn skipped_files_are_listed_on_stderr() {
    create_files(&[
        ("t/a.jsonl", "[[1]]"),
        ("t/b.json", "[]"),
        ("t/.c", "[[2]]"),
    ])
    .run("validate t")
    .assert_exit_code(0)
    .assert_stderr_contains("skipped 1 file with no grid: t/b.json\nskipped 1 hidden path\n");
}

#[test]
fn text_prints_five_findings_of_each_kind() {
    let output = validate_stdin("", "[[7]]\n[[1,8]]\n[[1],[1,1]]\n".repeat(500))
        .assert_stdout_contains("... and 995 more like: invalid grid")
        .assert_stdout_contains("... and 495 more like: invalid grid");
    assert_eq!(output.stdout.lines().count(), 2 * (5 + 1));
}

#[test]
fn text_prints_every_wrong_label() {
    let output = validate_stdin("", "[[1]] false\n".repeat(200));
    assert_eq!(output.stdout.lines().count(), 200);
}

#[test]
fn text_prints_100_verdicts_and_then_only_findings() {
    let output = validate_stdin("", "[[1]]\n".repeat(100_000) + "[[0]]")
        .assert_stdout_contains("stdin:100001: invalid grid");
    assert_eq!(output.stdout.lines().count(), 102);
}

#[test]
fn no_color_variable_disables_color() {
    let directory = TestDirectory::new();
    for (no_color, expects_color) in [("", true), ("1", false)] {
        let mut command = directory.build_command("validate -");
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        let output = directory.run_command(&mut command, "[[0]]");
        assert_eq!(output.stdout.contains(ESCAPE), expects_color);
    }
}

#[test]
fn junit_counts_findings_as_failures_and_unreadable_files_as_errors() {
    let output = validate_stdin("missing --format junit", MIXED_CORPUS).assert_exit_code(2);
    let report = roxmltree::Document::parse(&output.stdout).unwrap();
    for (attribute, tag, expected_count) in [
        ("tests", "testcase", 6),
        ("failures", "failure", 3),
        ("errors", "error", 1),
    ] {
        let elements = report.descendants().filter(|node| node.has_tag_name(tag));
        assert_eq!(elements.count(), expected_count);
        let total = report.root_element().attribute(attribute).unwrap();
        assert_eq!(total.parse(), Ok(expected_count));
    }
}

#[test]
fn cli_messages_suggest_flags_but_library_messages_do_not() {
    let result = read_content(UNKNOWN_LABEL_KEY_RECORD);
    let library_message = result.cases[0].label.error().unwrap().to_string();
    assert!(!library_message.contains("--"), "{library_message}");
    for format in ["text", "jsonl", "junit"] {
        validate_stdin(&format!("--format {format}"), UNKNOWN_LABEL_KEY_RECORD)
            .assert_exit_code(1)
            .assert_stdout_contains("--expected-key");
    }
}

#[test]
fn expected_key_selects_the_label() {
    let output = validate_stdin(
        "--expected-key target --format jsonl",
        UNKNOWN_LABEL_KEY_RECORD,
    );
    assert_eq!(output.parse_json_lines()[0]["matches_expected"], false);
}

#[test]
fn key_that_no_record_has_exits_with_2() {
    validate_stdin(
        "--expected-key is_vaild",
        r#"{"grid":[[1]],"expected":true}"#,
    )
    .assert_exit_code(2)
    .assert_stderr_contains("\"is_vaild\"");
}

#[test]
fn no_labels_suppresses_findings_about_labels() {
    for corpus in [UNKNOWN_LABEL_KEY_RECORD, "true\n[[1,2]]\ntrue"] {
        validate_stdin("--no-labels", corpus).assert_exit_code(0);
    }
}

#[test]
fn no_labels_does_not_suppress_findings_about_grids() {
    validate_stdin("--no-labels", "[[1]]\nSee [[2]].").assert_exit_code(1);
}

#[test]
fn grid_without_a_path_exits_with_0() {
    validate_stdin("", "[[1,1,2]]").assert_exit_code(0);
}

#[test]
fn grid_over_max_side_exits_with_1() {
    let output = validate_stdin("--max-side 2 --format jsonl", "[[1,1,2]]").assert_exit_code(1);
    assert_eq!(output.get_field_values("reason"), ["too_large"]);
}

#[test]
fn input_without_cases_exits_with_2() {
    validate_stdin("", "\n").assert_exit_code(2);
    validate_stdin("--no-labels", "true\n").assert_exit_code(2);
}

#[test]
fn missing_file_exits_with_2_after_the_other_files_are_read() {
    TestDirectory::new()
        .run_with_stdin("validate missing -", "[[1]]")
        .assert_exit_code(2)
        .assert_stderr_contains("missing: ")
        .assert_stdout_contains("stdin:1: path");
}

#[test]
fn missing_path_argument_exits_with_2() {
    TestDirectory::new().run("validate").assert_exit_code(2);
}

#[test]
fn unreachable_server_exits_with_2() {
    // The socket is bound but not listening, so no other test can be assigned its port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    validate_stdin(&format!("--retry-for 50ms --server {address}"), "[[1]]")
        .assert_exit_code(2)
        .assert_stderr_contains(&address.to_string());
}
