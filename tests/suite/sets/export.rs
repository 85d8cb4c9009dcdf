//! The output formats, permissions and atomicity of the commands that write a test set.

use serde_json::{Value, json};
use streetgrid::grading::sets::export::{PackageError, write_kattis_package};
use streetgrid::grading::sets::{TestCase, TestId};
use streetgrid::puzzle::Grid;

use super::SET_SIZE;
use crate::harness::TestDirectory;
use crate::support::oracle;

const FORMATS: [&str; 3] = ["jsonl", "pairs", "kattis"];
const KATTIS_SAMPLE_COUNT: usize = 2;

/// Generates a set named `set` in each format, and calls `check` with the directory that contains
/// it and with its number of cases.
fn for_each_format(check: impl Fn(&TestDirectory, usize)) {
    for (format, sample_count) in [
        ("jsonl", 0),
        ("pairs", 0),
        ("pairs --layout literal", 0),
        ("kattis", KATTIS_SAMPLE_COUNT),
    ] {
        let directory = TestDirectory::new();
        directory
            .run(&format!("generate --count 30 --out set --format {format}"))
            .assert_exit_code(0);
        check(&directory, SET_SIZE + 30 + sample_count);
    }
}

#[test]
fn every_format_reads_back_with_all_labels() {
    for_each_format(|directory, case_count| {
        directory
            .run("validate set")
            .assert_exit_code(0)
            .assert_stderr_contains(&format!("{case_count} labelled"));
    });
}

#[test]
fn every_format_passes_an_audit() {
    for_each_format(|directory, _| {
        directory.run("audit set").assert_exit_code(0);
    });
}

#[test]
fn every_format_preserves_the_groups() {
    for_each_format(|directory, case_count| {
        let answers = "true\n".repeat(case_count);
        let output = directory.run_with_stdin("grade set --answers - --format jsonl", answers);
        let mut groups = output.get_field_values("group");
        groups.sort();
        groups.dedup();
        assert_eq!(groups, ["connections", "edges", "loops", "scale", "start"]);
    });
}

#[test]
fn existing_output_is_not_overwritten() {
    for (format, existing_path) in FORMATS.into_iter().zip(["set", "set/notes", "set/notes"]) {
        let directory = TestDirectory::new();
        directory
            .write(existing_path, "original")
            .run(&format!("generate --out set --format {format}"))
            .assert_exit_code(2);
        assert_eq!(directory.read(existing_path), "original");
    }
}

#[test]
fn directory_format_requires_an_output_path() {
    TestDirectory::new()
        .run("generate --format pairs")
        .assert_exit_code(2)
        .assert_stderr_contains("--out");
}

#[test]
fn kattis_package_rejects_an_invalid_directory_name() {
    let path = TestDirectory::new().path("My-Problem");
    let result = write_kattis_package(&path, []);
    assert!(matches!(result, Err(PackageError::InvalidName)));
}

#[test]
fn kattis_package_rejects_an_empty_set() {
    let path = TestDirectory::new().path("streets");
    let result = write_kattis_package(&path, []);
    assert!(matches!(result, Err(PackageError::NoTests)));
}

#[test]
fn kattis_package_rejects_a_grid_beyond_the_puzzles_limit() {
    let directory = TestDirectory::new();
    let test = TestCase {
        test_id: TestId::parse("1-of-1"),
        ..TestCase::new(Grid::from_rows([[1; 301]]).unwrap())
    };
    let result = write_kattis_package(&directory.path("streets"), [test]);
    assert!(matches!(result, Err(PackageError::GridTooLarge(_))));
    assert!(!directory.path("streets").exists());
}

#[test]
fn blind_copy_has_only_numbered_ids_and_grids() {
    let records = TestDirectory::new()
        .run("generate --blind")
        .parse_json_lines();
    assert_eq!(records.len(), SET_SIZE);
    for (record, number) in records.iter().zip(1..) {
        let id = format!("{number:03}-of-{SET_SIZE}");
        assert!(*record == json!({"id": id, "grid": record["grid"]}), "{id}");
    }
}

#[test]
fn converted_blind_copy_equals_the_generated_blind_copy() {
    let directory = TestDirectory::new();
    directory
        .run("generate --seed a-long-enough-seed --format pairs --out set")
        .assert_exit_code(0);
    let generated = directory.run("generate --seed a-long-enough-seed --blind");
    let converted = directory.run("convert set --blind").assert_exit_code(0);
    assert!(converted.stdout == generated.stdout);
}

#[test]
fn answers_with_blind_ids_are_graded_against_the_full_set() {
    let directory = TestDirectory::new();
    directory.run("generate --out set").assert_exit_code(0);
    let format_answer = |record: &Value| {
        let has_path = oracle::has_path(&record["grid"].to_string().parse().unwrap());
        format!("{}\n", json!({"id": record["id"], "answer": has_path}))
    };
    let blind_records = directory.run("convert set --blind").parse_json_lines();
    let answers: String = blind_records.iter().rev().map(format_answer).collect();
    let output = directory.run_with_stdin("grade set --answers - --format score", answers);
    assert_eq!(output.assert_exit_code(0).stdout, "100\n");
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Stdio};

    use super::FORMATS;
    use crate::harness::{CommandOutput, TestDirectory};
    use crate::support::process::{BINARY, send_signal, wait_until};

    /// Runs the binary with `arguments` after the shell commands in `setup`.
    fn run_in_shell(directory: &TestDirectory, setup: &str, arguments: &str) -> CommandOutput {
        let script = format!("{setup}; exec \"$0\" {arguments}");
        let mut command = Command::new("sh");
        command.args(["-c", &script, BINARY]);
        directory.run_command(command.current_dir(directory.path("")), "")
    }

    fn run_with_umask_022(directory: &TestDirectory, arguments: &str) -> CommandOutput {
        run_in_shell(directory, "umask 022", arguments)
    }

    fn get_mode(directory: &TestDirectory, name: &str) -> u32 {
        let metadata = fs::metadata(directory.path(name)).unwrap();
        metadata.permissions().mode() & 0o777
    }

    fn count_entries(directory: &TestDirectory) -> usize {
        fs::read_dir(directory.path("")).unwrap().count()
    }

    /// Starts to generate a set that is too large to finish, and sends `signal` during the write.
    fn interrupt_generate(directory: &TestDirectory, format: &str, signal: &str) {
        let arguments = format!("generate --format {format} --out set --count 1000000000");
        let mut command = directory.build_command(&arguments);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        wait_until("the temporary directory to appear", || {
            (count_entries(directory) > 0).then_some(())
        });
        send_signal(signal, child.id());
        assert!(!child.wait().unwrap().success());
    }

    #[test]
    fn set_with_answers_is_accessible_only_to_its_owner() {
        for command in ["generate", "convert corpus.txt"] {
            for (format, expected_mode) in FORMATS.into_iter().zip([0o600, 0o700, 0o700]) {
                let directory = TestDirectory::new();
                directory.write("corpus.txt", "[[1]]");
                let arguments = format!("{command} --format {format} --out set");
                run_with_umask_022(&directory, &arguments).assert_exit_code(0);
                assert_eq!(get_mode(&directory, "set"), expected_mode, "{arguments}");
            }
        }
    }

    #[test]
    fn file_written_by_audit_gaps_is_accessible_only_to_its_owner() {
        let directory = TestDirectory::new();
        directory.write("corpus.txt", "[[1]]");
        run_with_umask_022(&directory, "audit corpus.txt --gaps gaps").assert_exit_code(1);
        assert_eq!(get_mode(&directory, "gaps"), 0o600);
    }

    #[test]
    fn entries_of_an_existing_directory_are_accessible_only_to_their_owner() {
        for format in ["pairs", "kattis"] {
            let directory = TestDirectory::new();
            let arguments = format!("generate --format {format} --out set");
            run_in_shell(&directory, "umask 022; mkdir set", &arguments).assert_exit_code(0);
            let entries = fs::read_dir(directory.path("set")).unwrap();
            let group_and_other_bits = entries
                .map(|entry| entry.unwrap().metadata().unwrap().permissions().mode() & 0o077)
                .max();
            assert_eq!(group_and_other_bits, Some(0));
            assert_eq!(get_mode(&directory, "set"), 0o755);
        }
    }

    /// An archive of the package's contents must be readable by the judge's account.
    #[test]
    fn files_inside_a_new_package_have_default_permissions() {
        let directory = TestDirectory::new();
        run_with_umask_022(&directory, "generate --format kattis --out set");
        assert_eq!(get_mode(&directory, "set/problem.yaml"), 0o644);
        assert_eq!(get_mode(&directory, "set/data"), 0o755);
    }

    #[test]
    fn blind_copy_has_default_permissions() {
        for (format, expected_mode) in [("jsonl", 0o644), ("pairs", 0o755)] {
            let directory = TestDirectory::new();
            let arguments = format!("generate --blind --format {format} --out set");
            run_with_umask_022(&directory, &arguments).assert_exit_code(0);
            assert_eq!(get_mode(&directory, "set"), expected_mode);
        }
    }

    #[test]
    fn interrupted_write_leaves_no_file() {
        for (format, signal) in [("jsonl", "INT"), ("pairs", "TERM")] {
            let directory = TestDirectory::new();
            interrupt_generate(&directory, format, signal);
            assert_eq!(count_entries(&directory), 0);
        }
    }

    #[test]
    fn generate_succeeds_after_an_earlier_run_was_killed() {
        let directory = TestDirectory::new();
        interrupt_generate(&directory, "kattis", "KILL");
        assert!(!directory.path("set").exists());
        directory
            .run("generate --format kattis --out set")
            .assert_exit_code(0);
    }

    #[test]
    fn failed_write_leaves_no_output() {
        let directory = TestDirectory::new();
        let limit_file_size = "trap '' XFSZ; ulimit -f 8";
        run_in_shell(&directory, limit_file_size, "generate --out set").assert_exit_code(2);
        assert!(!directory.path("set").exists());
    }
}
