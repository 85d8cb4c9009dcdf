//! Tests of the pairing of input files with answer files. A "neighbor" is an answer file that was
//! not requested, but is next to an input file that is a PATH argument.

use std::assert_matches;

use streetgrid::corpus::Label::{Known, Missing};
use streetgrid::corpus::{Diagnostic, FileError, LabelError, Options};

use super::reading::{ReadResult, create_files, read_paths, read_with_options};
use crate::harness::TestDirectory;

const LABELLED_RECORD: &str = r#"{"grid":[[1]],"expected":true}"#;

fn read_ignoring_labels(directory: &TestDirectory, names: &[&str]) -> ReadResult {
    let mut options = Options::default();
    options.reads_labels = false;
    read_with_options(directory, names, options)
}

#[test]
fn answer_file_is_used_however_the_paths_are_given() {
    let directory = create_files(&[
        ("t/input/input_1.txt", "[[1]]"),
        ("t/output/output_1.txt", "YES"),
    ]);
    for names in [
        &["t"][..],
        &["t/input/input_1.txt"],
        &["t/input", "t/output"],
        &["t/output/output_1.txt", "t/input/input_1.txt"],
    ] {
        let result = read_paths(&directory, names).assert_no_errors();
        assert_eq!(result.list_labels(), [Known(true)], "{names:?}");
    }
}

#[test]
fn ans_file_has_priority_and_out_file_is_listed_as_skipped() {
    let directory = create_files(&[
        ("t/1.in", "[[1]]"),
        ("t/1.ans", "true"),
        ("t/1.out", "false"),
    ]);
    let result = read_paths(&directory, &["t"]).assert_no_errors();
    assert_eq!(result.list_labels(), [Known(true)]);
    assert_matches!(&result.skipped_files[..], [name] if name.ends_with("1.out"));
}

#[test]
fn answer_file_argument_has_priority_over_a_neighbor() {
    let directory = create_files(&[("1.in", "[[1]]"), ("1.ans", "true"), ("1.out", "false")]);
    let result = read_paths(&directory, &["1.in", "1.out"]).assert_no_errors();
    assert_eq!(result.list_labels(), [Known(false)]);
}

#[test]
fn second_answer_file_argument_is_compared_with_the_first() {
    let directory = create_files(&[("1.in", "[[1]]"), ("1.ans", "true"), ("1.out", "false")]);
    let result = read_paths(&directory, &["1.out", "1.ans", "1.in"]);
    assert_eq!(result.list_labels(), [Known(true)]);
    assert_matches!(
        result.diagnostics[..],
        [Diagnostic::AnswerContradictsLabel { .. }]
    );
}

#[test]
fn corpus_with_the_name_of_an_answer_file_is_parsed() {
    for content in [
        r#"{"grid":[[2]]}"#,
        "[[2]]",
        "id,grid\na,[[2]]",
        "1 1\n2",
        "1\n1 1\n2",
    ] {
        let directory = create_files(&[("t/input.txt", "[[1]]"), ("t/output.txt", content)]);
        for names in [&["t"][..], &["t/input.txt", "t/output.txt"]] {
            for result in [
                read_paths(&directory, names),
                read_ignoring_labels(&directory, names),
            ] {
                assert_eq!(
                    result.assert_no_errors().list_grids(),
                    ["[[1]]", "[[2]]"],
                    "{content}"
                );
            }
        }
    }
}

#[test]
fn grid_at_the_end_of_an_answer_file_is_read_when_labels_are_ignored() {
    let answers = "true\n".repeat(10_000) + "[[2]]";
    let directory = create_files(&[("1.in", "[[1]]"), ("1.out", &answers)]);
    let result = read_ignoring_labels(&directory, &["1.in", "1.out"]);
    assert_eq!(result.list_grids(), ["[[1]]", "[[2]]"]);
}

#[test]
fn answer_file_argument_is_skipped_when_labels_are_ignored() {
    let directory = create_files(&[("1.in", "[[1]]"), ("1.out", "true")]);
    let result = read_ignoring_labels(&directory, &["1.in", "1.out"]).assert_no_errors();
    assert_eq!(result.list_labels(), [Missing]);
    assert_eq!(result.skipped_files.len(), 1);
}

#[test]
fn nonexistent_answer_file_argument_is_an_error() {
    let directory = create_files(&[("1.in", LABELLED_RECORD)]);
    let names = ["1.in", "1.out"];
    for result in [
        read_paths(&directory, &names),
        read_ignoring_labels(&directory, &names),
    ] {
        assert_matches!(result.file_errors[..], [FileError::Io(_)]);
    }
}

#[test]
fn neighbor_never_affects_a_labelled_record() {
    for content in [
        "",
        "false",
        "junk",
        "true\ntrue",
        r#"{"id":"a","outcome":"path"}"#,
    ] {
        let directory =
            create_files(&[("input.jsonl", LABELLED_RECORD), ("output.jsonl", content)]);
        let result = read_paths(&directory, &["input.jsonl"]).assert_no_errors();
        assert_eq!(result.list_labels(), [Known(true)], "{content}");
    }
}

#[test]
fn requested_answer_file_that_contradicts_a_label_is_reported_and_not_applied() {
    let directory = create_files(&[("t/1.in", LABELLED_RECORD), ("t/1.ans", "false")]);
    let result = read_paths(&directory, &["t"]);
    assert_eq!(result.list_labels(), [Known(true)]);
    assert_matches!(
        result.diagnostics[..],
        [Diagnostic::AnswerContradictsLabel { .. }]
    );
}

#[test]
fn answers_fill_missing_labels_by_position() {
    let records = format!("{LABELLED_RECORD}\n{{\"grid\":[[2]]}}");
    let directory = create_files(&[("1.in", &records), ("1.ans", "true\nfalse")]);
    let result = read_paths(&directory, &["1.in"]).assert_no_errors();
    assert_eq!(result.list_labels(), [Known(true), Known(false)]);
}

#[test]
fn stdout_may_be_redirected_to_the_name_of_an_answer_file() {
    let directory = create_files(&[("input.jsonl", r#"{"id":"a","grid":[[1]]}"#)]);
    // In the second iteration, `output.jsonl` from the first is a non-empty neighbor of the input.
    for output_name in ["output.jsonl", "second.jsonl"] {
        let mut command = directory.build_command("validate input.jsonl --format jsonl");
        command.stdout(std::fs::File::create(directory.path(output_name)).unwrap());
        directory.run_command(&mut command, "").assert_exit_code(0);
        assert_eq!(
            directory.read(output_name),
            "{\"id\":\"a\",\"outcome\":\"path\"}\n"
        );
    }
}

#[test]
fn empty_answer_file_in_a_directory_is_an_error() {
    let result = read_paths(
        &create_files(&[("t/1.in", "[[1]]"), ("t/1.ans", "")]),
        &["t"],
    );
    assert_eq!(result.list_grids(), ["[[1]]"]);
    assert_matches!(result.file_errors[..], [FileError::EmptyAnswerFile]);
}

#[test]
fn missing_answer_is_an_invalid_label() {
    let directory = create_files(&[("1.in", "[[1]]\n[[2]]"), ("1.ans", "true")]);
    let result = read_paths(&directory, &["1.in"]);
    assert_matches!(
        result.cases[1].label.error(),
        Some(LabelError::MissingAnswer { .. })
    );
}

#[test]
fn malformed_answer_is_reported_with_its_line() {
    let directory = create_files(&[("1.in", "[[1]]\n[[2]]"), ("1.ans", "true\n\nmaybe")]);
    let result = read_paths(&directory, &["1.in"]);
    assert_matches!(
        result.cases[1].label.error(),
        Some(LabelError::AnswerNotBoolean { text, location }) if text == "maybe" && location.line == 3
    );
}

#[test]
fn surplus_answers_are_counted() {
    let directory = create_files(&[("1.in", "[[1]]"), ("1.ans", "true\nfalse\nfalse")]);
    let result = read_paths(&directory, &["1.in"]);
    assert_matches!(
        result.diagnostics[..],
        [Diagnostic::SurplusAnswers { count: 2, .. }]
    );
}

#[cfg(unix)]
#[test]
fn dangling_link_as_answer_file_is_an_error() {
    for (input_name, link_name) in [("t/1.in", "t/1.ans"), ("t/input/1.txt", "t/output")] {
        let directory = create_files(&[(input_name, "[[1]]")]);
        super::reading::create_dangling_link(&directory, link_name);
        for name in [input_name, "t"] {
            let result = read_paths(&directory, &[name]);
            assert_matches!(result.file_errors[..], [FileError::Io(_)], "{name}");
        }
    }
}

#[cfg(unix)]
#[test]
fn fifo_as_answer_file_is_an_error() {
    let directory = create_files(&[("1.in", "[[1]]")]);
    super::reading::create_fifo(&directory, "1.ans");
    let result = read_paths(&directory, &["1.in"]);
    assert_matches!(result.file_errors[..], [FileError::NotRegularFile]);
}
