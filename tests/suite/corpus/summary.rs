//! Tests of `validate --format summary`.

use serde_json::json;

use crate::harness::TestDirectory;

#[test]
fn summary_has_the_counts_of_the_corpus_and_of_each_file() {
    let directory = TestDirectory::new();
    directory.write("data/a.txt", "[[1]] true\n[[1,2]] true\n[[7]]\n");
    directory.write("data/b.csv", "grid,expected\n[[1]],maybe\n");
    let output = directory
        .run("validate data --format summary")
        .assert_exit_code(1);
    let expected = json!({
        "case_count": 4, "path_count": 2, "no_path_count": 1, "invalid_count": 1,
        "wrong_label_count": 1, "invalid_label_count": 1, "labelled_count": 2, "finding_count": 3,
        "files": [
            {
                "file": "data/a.txt",
                "case_count": 3, "path_count": 1, "no_path_count": 1, "invalid_count": 1,
                "wrong_label_count": 1, "invalid_label_count": 0, "labelled_count": 2,
                "finding_count": 2,
            },
            {
                "file": "data/b.csv",
                "case_count": 1, "path_count": 1, "no_path_count": 0, "invalid_count": 0,
                "wrong_label_count": 0, "invalid_label_count": 1, "labelled_count": 0,
                "finding_count": 1,
            },
        ],
        "errors": [],
    });
    assert_eq!(output.parse_json_lines(), [expected]);
}

#[test]
fn summary_lists_a_file_that_could_not_be_read() {
    let output = TestDirectory::new().run("validate absent.csv --format summary");
    let summary = &output.assert_exit_code(2).parse_json_lines()[0];
    assert!(
        summary["errors"][0]
            .as_str()
            .unwrap()
            .starts_with("absent.csv: ")
    );
}
