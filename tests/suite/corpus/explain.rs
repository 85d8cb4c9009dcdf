//! Case selection, SVG output and exit codes of `streetgrid explain`.

use super::reading::create_files;
use crate::harness::TestDirectory;

/// Creates a directory with the file `corpus`, which has a 1 x 1 grid `a` and a 1 x 2 grid `b`
/// whose label is wrong.
fn create_corpus() -> TestDirectory {
    let records = r#"{"id":"a","grid":[[1]]}
{"id":"b","grid":[[1,2]],"expected":true}"#;
    create_files(&[("corpus", records)])
}

#[test]
fn valid_literal_is_drawn_and_exits_with_0() {
    for (literal, verdict) in [
        ("[[4,1]]", "1 x 2 grid: path"),
        ("[[1,2]]", "1 x 2 grid: no path"),
    ] {
        let output = TestDirectory::new().run(&format!("explain {literal}"));
        output.assert_exit_code(0).assert_stdout_contains(verdict);
    }
}

#[test]
fn invalid_literal_exits_with_1() {
    let output = TestDirectory::new().run("explain [[1,9]]");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("cell (0, 1) is 9");
}

#[test]
fn first_case_is_drawn_by_default() {
    create_corpus()
        .run("explain corpus")
        .assert_exit_code(0)
        .assert_stdout_contains("1 x 1 grid")
        .assert_stderr_contains("--id");
}

#[test]
fn case_is_selected_by_id_or_location() {
    for name in ["b", "corpus:2"] {
        let output = create_corpus().run(&format!("explain corpus --id {name}"));
        output.assert_stdout_contains("1 x 2 grid");
    }
}

#[test]
fn case_is_selected_by_its_whole_file_name() {
    create_files(&[("tests/11.in", "[[1]]"), ("tests/z/1.in", "[[1,1]]")])
        .run("explain tests --id 1.in")
        .assert_exit_code(0)
        .assert_stdout_contains("1 x 2 grid");
}

#[test]
fn wrong_label_exits_with_1() {
    let output = create_corpus().run("explain corpus --id b");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("wrong label");
}

#[test]
fn unknown_id_exits_with_2() {
    let output = create_corpus().run("explain corpus --id z");
    output.assert_exit_code(2).assert_stderr_contains("\"z\"");
}

#[test]
fn missing_file_exits_with_2() {
    TestDirectory::new()
        .run("explain missing")
        .assert_exit_code(2);
}

#[test]
fn unreadable_file_exits_with_2_although_a_later_case_is_drawn() {
    TestDirectory::new()
        .write("tests/1.jsonl.gz", [0x1f, 0x8b, 0])
        .write("tests/2.jsonl", "[[1]]")
        .run("explain tests")
        .assert_exit_code(2)
        .assert_stderr_contains("1.jsonl.gz")
        .assert_stdout_contains("1 x 1 grid");
}

#[test]
fn svg_does_not_overwrite_a_non_svg_file() {
    let directory = create_files(&[("grid", "[[4,1]]")]);
    directory.run("explain grid --svg grid").assert_exit_code(2);
    assert_eq!(directory.read("grid"), "[[4,1]]");
}

#[test]
fn svg_path_with_a_non_svg_extension_is_rejected() {
    let directory = TestDirectory::new();
    directory
        .run("explain [[1]] --svg image.png")
        .assert_exit_code(2);
    assert!(!directory.path("image.png").exists());
}

#[test]
fn svg_overwrites_an_existing_image_and_matches_the_stdout_output() {
    let directory = create_corpus();
    directory
        .run("explain [[4,1]] --svg image.svg")
        .assert_exit_code(0);
    directory
        .run("explain corpus --svg image.svg")
        .assert_exit_code(0);
    assert_eq!(
        directory.read("image.svg"),
        directory.run("explain corpus --svg -").stdout
    );
}
