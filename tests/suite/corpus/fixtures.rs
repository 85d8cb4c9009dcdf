//! Runs `validate` on each file or directory in `tests/fixtures/corpora`.

use std::path::{Path, PathBuf};

use crate::harness::{CommandOutput, TestDirectory};

/// Runs `validate --format jsonl` on each fixture in the subdirectory `group`, and returns each
/// path with the command's output.
fn validate_fixtures(group: &str) -> Vec<(PathBuf, CommandOutput)> {
    let fixture_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/corpora");
    let directory = TestDirectory::new();
    let mut results = Vec::new();
    for entry in std::fs::read_dir(fixture_directory.join(group)).unwrap() {
        let path = entry.unwrap().path();
        let output = directory.run_command(
            directory
                .build_command("validate --format jsonl")
                .arg(&path),
            "",
        );
        results.push((path, output));
    }
    assert!(!results.is_empty());
    results
}

#[test]
fn fixtures_with_one_wrong_label_give_their_three_verdicts() {
    for (path, output) in validate_fixtures("one_wrong_label") {
        assert_eq!(output.code, 1, "{path:?}");
        assert_eq!(
            output.get_field_values("outcome"),
            ["path", "no_path", "no_path"],
            "{path:?}"
        );
        let lines = output.parse_json_lines();
        let matches: Vec<_> = lines.iter().map(|line| &line["matches_expected"]).collect();
        assert_eq!(matches, [true, true, false], "{path:?}");
    }
}

#[test]
fn fixtures_with_no_findings_exit_with_0() {
    for (path, output) in validate_fixtures("no_findings") {
        assert_eq!(
            output.code, 0,
            "{path:?}: {}{}",
            output.stdout, output.stderr
        );
    }
}

#[test]
fn rejected_fixtures_fail_with_a_short_report() {
    for (path, output) in validate_fixtures("rejected") {
        assert_ne!(output.code, 0, "{path:?}");
        assert!(
            output.stdout.lines().count() <= 8,
            "{path:?}: {}",
            output.stdout
        );
    }
}
