//! Checks that the flags suggested by error messages resolve those errors.
//! `tests/interop/test_corpora.py` does the same for the suggested shell commands.

use crate::harness::TestDirectory;

/// Asserts that `command` fails on `corpus` with a message that names the flag in
/// `extra_arguments`, and succeeds when `extra_arguments` is appended.
#[track_caller]
fn assert_suggested_flag_resolves_error(command: &str, corpus: &str, extra_arguments: &str) {
    let directory = TestDirectory::new();
    directory.write("tests", corpus);
    let output = directory.run(command);
    assert_ne!(output.code, 0, "{corpus}");
    let flag = extra_arguments.split(' ').next().unwrap();
    let messages = output.stdout + &output.stderr;
    assert!(messages.contains(flag), "{messages}");
    directory
        .run(&format!("{command} {extra_arguments}"))
        .assert_exit_code(0);
}

#[test]
fn suggested_flag_resolves_a_finding_of_validate() {
    for (corpus, extra_arguments) in [
        (r#"{"board":[[1]],"expected":true}"#, "--grid-key board"),
        (
            r#"{"grid":{"rows":[[1]]},"expected":true}"#,
            "--grid-key grid.rows",
        ),
        (
            r#"{"grid":[[1]],"is_valid":true}"#,
            "--expected-key is_valid",
        ),
        (r#"{"grid":[[1]],"is_valid":true}"#, "--no-labels"),
        (
            r#"{"grid":[[1]],"answer":0,"label":1}"#,
            "--expected-key label",
        ),
        (
            r#"{"grid":[[1]],"label":"easy","ok":1}"#,
            "--expected-key ok",
        ),
        ("[[1]] true\n\nOutput: false", "--no-labels"),
    ] {
        assert_suggested_flag_resolves_error("validate tests", corpus, extra_arguments);
    }
}

#[test]
fn suggested_flag_resolves_a_missing_csv_header() {
    let command = "validate tests --input-format csv";
    assert_suggested_flag_resolves_error(command, "board\n[[1]]\n", "--grid-key board");
}

#[test]
fn suggested_flag_resolves_an_error_of_clean() {
    let ambiguous_corpus = "{\"grid\":[[1]]}\n{\"grid\":[[1]],\"is_valid\":false}\n";
    for (corpus, extra_arguments) in [
        (ambiguous_corpus, "--expected-key is_valid"),
        (ambiguous_corpus, "--no-labels"),
        (ambiguous_corpus, "--rejects rejects"),
        ("[[[1]],false]\n", "--no-labels"),
    ] {
        assert_suggested_flag_resolves_error("clean tests --out cleaned", corpus, extra_arguments);
    }
}

#[test]
fn convert_suggests_clean_and_accepts_its_output() {
    let directory = TestDirectory::new();
    directory.write("a.csv", "id,grid\na,[[1]]\nb,[[7]]\n");
    directory
        .run("convert a.csv")
        .assert_exit_code(1)
        .assert_stderr_contains("streetgrid clean");
    directory.run("clean a.csv --out b.csv").assert_exit_code(0);
    directory.run("convert b.csv").assert_exit_code(0);
}

#[test]
fn object_under_the_grid_key_gives_one_invalid_case_that_keeps_its_id() {
    for grid in [r#"{"a":1}"#, r#"{"rows":[[1]]}"#, r#"{"m":1,"rows":[[1]]}"#] {
        let record = format!(r#"{{"id":"x","grid":{grid},"expected":true}}"#);
        let output = TestDirectory::new().run_with_stdin("validate - --format jsonl", record);
        assert_eq!(output.get_field_values("id"), ["x"], "{grid}");
        assert_eq!(
            output.get_field_values("outcome"),
            ["invalid_grid"],
            "{grid}"
        );
    }
}
