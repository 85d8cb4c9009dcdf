//! `--input-format` and `--exclude`.

use crate::harness::TestDirectory;

#[test]
fn input_format_overrides_the_extension() {
    for (format, corpus) in [
        ("jsonl", "{\"grid\":[[1,2]]}\n"),
        ("csv", "title\ngrid\n\"[[1,2]]\"\n"),
        ("text", "[[1,2]]\n"),
        ("contest", "1 2\n1 2\n"),
    ] {
        let directory = TestDirectory::new();
        directory.write("a.py", corpus);
        assert_ne!(directory.run("validate a.py").code, 0, "{format}");
        let output = directory.run(&format!(
            "validate a.py --format jsonl --input-format {format}"
        ));
        assert_eq!(output.get_field_values("outcome"), ["no_path"], "{format}");
    }
}

#[test]
fn exclude_skips_and_counts_matching_files_and_directories() {
    let directory = TestDirectory::new();
    for name in ["a.txt", "b.md", "more/c.md", "raw/d.txt", "raw/e.txt"] {
        directory.write(&format!("data/{name}"), "[[1]]");
    }
    let output = directory
        .run("validate data --format jsonl --exclude *.md --exclude raw/")
        .assert_stderr_contains("3 excluded paths");
    assert_eq!(output.get_field_values("id"), ["data/a.txt:1"]);
}

#[test]
fn exclude_does_not_skip_a_path_argument() {
    let directory = TestDirectory::new();
    directory.write("a.txt", "[[7]]");
    directory
        .run("validate a.txt --exclude *.txt")
        .assert_exit_code(1);
}

#[test]
fn invalid_glob_is_a_usage_error() {
    let output = TestDirectory::new().run("validate . --exclude [a");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("--exclude");
}

#[test]
fn notebook_without_grids_is_skipped_in_a_directory() {
    let directory = TestDirectory::new();
    directory.write("data/a.txt", "[[1]]");
    directory.write("data/b.ipynb", r#"{"cells":[{"source":["print(1)"]}]}"#);
    directory.run("validate data").assert_exit_code(0);
}
