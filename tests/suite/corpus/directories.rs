//! Tests which files of a directory are read, skipped or reported.

use std::assert_matches;

use streetgrid::corpus::FileError;

use super::reading::{create_files, read_paths};

#[test]
fn files_are_read_recursively_in_natural_order() {
    let directory = create_files(&[
        ("t/10.in", "[[2]]"),
        ("t/2.in", "[[1]]"),
        ("t/a/b/1.in", "[[3]]"),
    ]);
    let result = read_paths(&directory, &["t"]).assert_no_errors();
    assert_eq!(result.list_grids(), ["[[1]]", "[[2]]", "[[3]]"]);
}

#[test]
fn hidden_files_and_directories_are_counted_and_not_read() {
    let directory = create_files(&[
        ("t/.1.in", "[[2]]"),
        ("t/.git/1.in", "[[3]]"),
        ("t/.git/2.in", "[[4]]"),
        ("t/1.in", "[[1]]"),
    ]);
    let result = read_paths(&directory, &["t"]).assert_no_errors();
    assert_eq!(result.list_grids(), ["[[1]]"]);
    assert_eq!(result.hidden_entry_count, 2);
}

#[test]
fn hidden_path_is_read_if_it_is_an_argument() {
    let directory = create_files(&[(".a", "[[1]]"), (".t/1.in", "[[2]]")]);
    assert_eq!(
        read_paths(&directory, &[".a", ".t"]).list_grids(),
        ["[[1]]", "[[2]]"]
    );
}

#[test]
fn only_the_data_directory_of_a_problem_package_is_read() {
    let directory = create_files(&[
        ("p/problem.yaml", "name: Streets"),
        ("p/statement.md", "[[2]]"),
        ("p/data/1.in", "[[1]]"),
    ]);
    assert_eq!(read_paths(&directory, &["p"]).list_grids(), ["[[1]]"]);
}

#[test]
fn files_without_test_data_are_skipped() {
    let long_log = "{\"event\":\"x\"}\n".repeat(200_000);
    for (name, content) in [
        (
            "t/job.json",
            r#"{"input":"a.jsonl","output":"b.txt","shuffled":true}"#,
        ),
        (
            "t/info.json",
            r#"{"features":{"grid":{"dtype":"int64"},"label":{"names":["false","true"]}}}"#,
        ),
        ("t/README.md", "| label | count |\n|---|---|\n| true | 1 |"),
        ("t/empty.json", "[]"),
        ("t/logo.png", "\0\0\0\0\0\0\0\0"),
        ("t/log.json", &long_log),
    ] {
        let directory = create_files(&[("t/a.jsonl", "[[1]]"), (name, content)]);
        let result = read_paths(&directory, &["t"]).assert_no_errors();
        assert_eq!(result.list_grids(), ["[[1]]"], "{name}");
        assert_matches!(&result.skipped_files[..], [skipped] if skipped.ends_with(name));
    }
}

#[test]
fn labels_without_grids_are_not_skipped() {
    for (name, content) in [
        ("t/labels.csv", "id,label\n1,true"),
        ("t/2.ou", "1"),
        ("t/lone.ans", "true"),
        ("t/meta.json", r#"{"has_path":true}"#),
    ] {
        let result = read_paths(
            &create_files(&[("t/a.jsonl", "[[1]]"), (name, content)]),
            &["t"],
        );
        let has_invalid_case = result.cases.iter().any(|case| case.grid.is_err());
        assert!(result.has_errors() || has_invalid_case, "{name}");
    }
}

#[test]
fn binary_data_in_a_file_with_a_text_extension_is_an_error() {
    let directory = create_files(&[("t/b.csv", "id,grid\n\0\0\0\0\nb,[[1]]\n")]);
    assert_matches!(
        read_paths(&directory, &["t"]).file_errors[..],
        [FileError::NotText]
    );
}

#[test]
fn data_file_without_cases_is_an_error() {
    let directory = create_files(&[("t/1.in", "[[1]]"), ("t/2.in", "")]);
    assert_matches!(
        read_paths(&directory, &["t"]).file_errors[..],
        [FileError::NoCases]
    );
}

#[test]
fn path_argument_without_cases_is_an_error() {
    let directory = create_files(&[("empty", ""), ("t/a.py", "steps = [[1,2],[2,1]]")]);
    for name in ["empty", "t/a.py", "t"] {
        assert_matches!(
            read_paths(&directory, &[name]).file_errors[..],
            [FileError::NoCases]
        );
    }
}

#[test]
fn binary_file_argument_is_an_error() {
    let directory = create_files(&[("a.png", "\0\0\0\r\0\x01[[1]]")]);
    assert_matches!(
        read_paths(&directory, &["a.png"]).file_errors[..],
        [FileError::NotText]
    );
}

#[cfg(unix)]
#[test]
fn fifo_in_a_directory_is_an_error() {
    let directory = create_files(&[("t/2.in", "[[1]]")]);
    super::reading::create_fifo(&directory, "t/1.in");
    let result = read_paths(&directory, &["t"]);
    assert_eq!(result.list_grids(), ["[[1]]"]);
    assert_matches!(result.file_errors[..], [FileError::NotRegularFile]);
}

#[cfg(unix)]
#[test]
fn dangling_link_is_an_error_unless_it_is_hidden() {
    let directory = create_files(&[("t/2.in", "[[1]]")]);
    super::reading::create_dangling_link(&directory, "t/1.in");
    super::reading::create_dangling_link(&directory, "t/.#2.in");
    assert_matches!(
        &read_paths(&directory, &["t"]).file_errors[..],
        [FileError::Io(error)] if error.kind() == std::io::ErrorKind::NotFound
    );
}
