//! `clean` on JSON Lines and CSV. `tests/interop/test_parquet.py` tests it on Parquet.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;

use crate::harness::{TestDirectory, build_proptest_config};

const WRONG_RECORD: &str = "{\"grid\":[[1]],\"expected\":false}\n";
const CORRECT_RECORD: &str = "{\"grid\":[[1]],\"expected\":true}\n";
const INVALID_RECORD: &str = "{\"grid\":[[7]],\"expected\":true}\n";

#[derive(Debug, PartialEq)]
struct Cleaned {
    copy: String,
    rejects: String,
}

/// Runs `clean` on a file that has `extension` and contains `text`, and returns the two output
/// files.
#[track_caller]
fn clean_text(extension: &str, text: &str) -> Cleaned {
    let directory = TestDirectory::new();
    directory.write(&format!("a.{extension}"), text);
    let command = format!("clean a.{extension} --out copy.{extension} --rejects rejects");
    directory.run(&command).assert_exit_code(0);
    Cleaned {
        copy: directory.read(&format!("copy.{extension}")),
        rejects: directory.read("rejects"),
    }
}

/// Asserts that `command` exits with 2, prints `expected_message` to stderr, and leaves no new file
/// in `directory`.
#[track_caller]
fn assert_nothing_is_written(directory: &TestDirectory, command: &str, expected_message: &str) {
    let count_files = || {
        fs::read_dir(directory.write(".stdin", "").path("."))
            .unwrap()
            .count()
    };
    let initial_count = count_files();
    directory
        .run(command)
        .assert_exit_code(2)
        .assert_stderr_contains(expected_message);
    assert_eq!(count_files(), initial_count);
}

#[test]
fn only_the_bytes_of_a_json_label_change() {
    for template in [
        r#"{ "note": "false", "grid" : [[1]] , "expected" : @, "n": 1.50e3 }"#,
        r#"{"input": "grid = [[1]]", "output": "@\n"}"#,
        r#"{"grid": {{1}}, "x": NaN, "Expected Output": [@]}"#,
        r#"{"grid": [[1]], "output": false, "expected": @, "meta": {"expected": false}}"#,
        r#"{"grid": [[1]], "answer": @, "label": "@", "meta": {"label": false}}"#,
        r#"{"grid": [[1]], "result": "ok", "label": @, "runs": [{"label": false}]}"#,
        r#"{"case": {"grid": [[1]], "expected": @}}"#,
    ] {
        let cleaned = clean_text("jsonl", &template.replace('@', "false"));
        assert_eq!(cleaned.copy, template.replace('@', "true"));
    }
}

#[test]
fn only_the_bytes_of_a_csv_label_change() {
    for template in [
        "\u{feff}id,grid,expected\r\n\"a,\"\"b\"\"\r\nc\",[[1]],@\r\n",
        "Title\n\n;expected;note;grid\n0;\"@\";NO;[[1]]\n;;;\n# end of the table",
        "note\tlabel\tgrid\r5\" disk\t @ \t[[1]]\r",
    ] {
        let cleaned = clean_text("csv", &template.replace('@', "NO"));
        assert_eq!(cleaned.copy, template.replace('@', "YES"));
    }
}

#[test]
fn rejected_csv_rows_follow_the_header() {
    let expected = Cleaned {
        copy: "grid,expected\n[[1]],\n".to_owned(),
        rejects: "grid,expected\n\"[[1],\n[7]]\",1\n[[1]],maybe\n[[1,1]],1\n".to_owned(),
    };
    let text = "grid,expected\n\"[[1],\n[7]]\",1\n[[1]],\n[[1]],maybe\n[[1,1]],1";
    assert_eq!(clean_text("csv", text), expected);
}

/// Pairs of an input line and its expected text in the copy, which is `None` if the line is
/// rejected.
const JSON_LINES: [(&str, Option<&str>); 9] = [
    (CORRECT_RECORD, Some(CORRECT_RECORD)),
    (WRONG_RECORD, Some(CORRECT_RECORD)),
    ("{\"grid\":[[1,2]]}\n", Some("{\"grid\":[[1,2]]}\n")),
    ("# comment\n", Some("# comment\n")),
    (INVALID_RECORD, None),
    ("{\"id\":5}\n", None),
    ("{\"grid\":[[1,\n", None),
    ("{\"id\":\"torn{\"grid\":[[1]]}\n", None),
    ("Traceback:\n  File a.py\n", None),
];

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn each_json_line_is_kept_corrected_or_rejected(
        lines in prop::collection::vec(select(&JSON_LINES), 0..20),
        terminator in select(&["\n", "\r\n", "\r"]),
    ) {
        let mut text = CORRECT_RECORD.to_owned();
        let mut copy = text.clone();
        let mut rejects = String::new();
        for (line, copied_line) in lines {
            text += line;
            match copied_line {
                Some(copied_line) => copy += copied_line,
                None => rejects += line,
            }
        }
        let expected = Cleaned {
            copy: copy.replace('\n', terminator),
            rejects: rejects.replace('\n', terminator),
        };
        prop_assert_eq!(clean_text("jsonl", &text.replace('\n', terminator)), expected);
    }
}

#[test]
fn large_file_that_is_parsed_in_parallel_keeps_its_order() {
    let build_text = |label: bool| -> String {
        let build_line = |index| format!("{{\"id\":{index},\"grid\":[[1]],\"label\":{label}}}\n");
        (0..30_000).map(build_line).collect()
    };
    assert!(clean_text("jsonl", &build_text(false)).copy == build_text(true));
}

#[test]
fn extension_of_the_output_selects_its_compression() {
    let directory = TestDirectory::new();
    directory.write("a.jsonl", WRONG_RECORD);
    directory
        .run("clean a.jsonl --out b.jsonl.gz")
        .assert_exit_code(0);
    directory
        .run("clean b.jsonl.gz --out c.jsonl.zst")
        .assert_exit_code(0);
    directory
        .run("clean c.jsonl.zst --out d.jsonl")
        .assert_exit_code(0);
    assert!(
        fs::read(directory.path("b.jsonl.gz"))
            .unwrap()
            .starts_with(b"\x1f\x8b")
    );
    assert!(
        fs::read(directory.path("c.jsonl.zst"))
            .unwrap()
            .starts_with(b"\x28\xb5")
    );
    assert_eq!(directory.read("d.jsonl"), CORRECT_RECORD);
}

#[test]
fn shards_keep_their_relative_paths_and_share_one_rejects_file() {
    let directory = TestDirectory::new();
    let shard = [WRONG_RECORD, INVALID_RECORD.trim_end()].concat();
    directory
        .write("data/a.jsonl", &shard)
        .write("data/test/b.jsonl", &shard);
    directory.write("data/README.md", "Input: [[1]]\nOutput: true\n");
    directory
        .run("clean ./data/ --out copy --rejects rejects.jsonl")
        .assert_exit_code(0);
    assert_eq!(directory.read("copy/a.jsonl"), CORRECT_RECORD);
    assert_eq!(directory.read("copy/test/b.jsonl"), CORRECT_RECORD);
    assert_eq!(directory.read("rejects.jsonl"), INVALID_RECORD.repeat(2));
}

#[cfg(unix)]
#[test]
fn copy_has_the_permissions_of_the_input() {
    use std::os::unix::fs::PermissionsExt;
    let directory = TestDirectory::new();
    directory.write("a.jsonl", WRONG_RECORD);
    fs::set_permissions(directory.path("a.jsonl"), fs::Permissions::from_mode(0o600)).unwrap();
    directory
        .run("clean a.jsonl --out b.jsonl")
        .assert_exit_code(0);
    let mode = directory
        .path("b.jsonl")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn existing_file_is_never_replaced() {
    let directory = TestDirectory::new();
    directory.write("data/a.jsonl", WRONG_RECORD);
    for command in [
        "clean data/a.jsonl --out data/a.jsonl",
        "clean data/a.jsonl --out b.jsonl --rejects data/a.jsonl",
    ] {
        assert_nothing_is_written(&directory, command, "nothing was overwritten");
        assert_eq!(directory.read("data/a.jsonl"), WRONG_RECORD);
    }
}

#[test]
fn invalid_path_arguments_write_nothing() {
    let directory = TestDirectory::new();
    directory.write("a.jsonl", WRONG_RECORD);
    for (command, expected_message) in [
        ("clean - --out b.jsonl", "pipe"),
        ("clean a.jsonl --out -", "stdout"),
        ("clean absent.jsonl --out b.jsonl", "absent.jsonl"),
        ("clean a.jsonl --out b.csv", ".jsonl"),
        ("clean a.jsonl --out b.jsonl --rejects c.parquet", ".jsonl"),
        ("clean a.jsonl --out b.jsonl --rejects ./b.jsonl", "outside"),
    ] {
        assert_nothing_is_written(&directory, command, expected_message);
    }
}

#[test]
fn directory_with_a_file_that_cannot_be_cleaned_writes_nothing() {
    for (name, text, expected_message) in [
        ("z.txt", "[[1]]", "only JSON Lines, CSV and Parquet"),
        ("z.json", "{\n \"grid\": [[1]]\n}", "not JSON Lines"),
        (
            "z.json",
            "[\n{\"grid\":[[7]]},\n{\"grid\":[[1]]}\n]",
            "not JSON Lines",
        ),
        ("z.jsonl", r#"{"grids":[[[1]],[[7]]]}"#, "several cases"),
        ("z.jsonl", "", "no case found"),
        ("z.csv", "grid\n[[1]]\n", "differ"),
        ("output.jsonl", "true", "answer files"),
    ] {
        let directory = TestDirectory::new();
        directory.write("data/input.jsonl", CORRECT_RECORD);
        directory.write(&format!("data/{name}"), text);
        assert_nothing_is_written(
            &directory,
            "clean data --out copy --rejects rejects",
            expected_message,
        );
    }
}

#[test]
fn corpus_without_a_valid_row_writes_nothing() {
    let directory = TestDirectory::new();
    directory.write("a.jsonl", INVALID_RECORD);
    assert_nothing_is_written(&directory, "clean a.jsonl --out b.jsonl", "no row is valid");
}

#[test]
fn output_inside_the_input_directory_writes_nothing() {
    let directory = TestDirectory::new();
    directory.write("data/a.jsonl", WRONG_RECORD);
    for command in [
        "clean data --out data",
        "clean data --out data/cleaned",
        "clean . --out data/../cleaned",
        "clean data --out cleaned --rejects data/rejects.jsonl",
    ] {
        assert_nothing_is_written(&directory, command, "outside the input directory");
    }
}

#[test]
fn unlabelled_row_with_an_unrelated_boolean_is_kept() {
    for (members, flags) in [
        (r#""expected":null,"reviewed":true"#, ""),
        (
            r#""expected":null,"is_valid":true"#,
            " --expected-key expected",
        ),
        (r#""reviewed":true"#, " --expected-key expected"),
    ] {
        let directory = TestDirectory::new();
        let text = format!("{CORRECT_RECORD}{{\"grid\":[[1]],{members}}}\n");
        directory.write("a.jsonl", &text);
        let command = format!("clean a.jsonl --out b.jsonl --rejects c.jsonl{flags}");
        directory.run(&command).assert_exit_code(0);
        assert_eq!(directory.read("b.jsonl"), text);
    }
}

#[test]
fn csv_row_with_a_null_marker_as_its_label_is_kept() {
    let text = "grid,expected\n[[1]],NA\n[[1]],NULL\n[[1]],nan\n[[1]],\\N\n";
    assert_eq!(clean_text("csv", text).copy, text);
}

#[test]
fn corpus_without_labels_gives_a_warning() {
    let directory = TestDirectory::new();
    directory.write("data/expected=false/a.jsonl", "{\"grid\":[[1]]}\n");
    directory
        .run("clean data --out copy")
        .assert_exit_code(0)
        .assert_stderr_contains("no row has a label");
}
