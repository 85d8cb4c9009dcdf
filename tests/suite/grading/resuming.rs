//! Grading a class again into the same output directory, and interrupting a run.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Child, Command, Stdio};

use super::fixtures::{GRADE_CLASS, build_c_solution, create_class, read_grades, read_record};
use crate::harness::{CommandOutput, TestDirectory};
use crate::support::process::{send_signal, wait_until};

/// Returns the students who have a progress line, and who were therefore graded in this run.
fn list_graded_students(output: &CommandOutput) -> Vec<&str> {
    let mut students: Vec<_> = output
        .stderr
        .lines()
        .filter_map(|line| {
            Some(
                line.strip_prefix('[')?
                    .split_once("] ")?
                    .1
                    .split_once(':')?
                    .0,
            )
        })
        .collect();
    students.sort();
    students
}

/// Returns the content of each file in `out`, by name.
fn read_output_files(directory: &TestDirectory) -> BTreeMap<String, String> {
    let read_entry = |entry: std::io::Result<fs::DirEntry>| {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let content = directory.read(&format!("out/{name}"));
        (name, content)
    };
    fs::read_dir(directory.path("out"))
        .unwrap()
        .map(read_entry)
        .collect()
}

fn create_graded_class() -> TestDirectory {
    let directory = create_class(&[("a.c", &build_c_solution(""))]);
    directory.run(GRADE_CLASS).assert_exit_code(0);
    directory
}

/// The flags of [`start_blocked_run`]: students are graded in order, and `b` does not time out.
const BLOCKING_FLAGS: &str = "--jobs 1 --timeout 600";

/// Starts grading a class through the `env` command. Returns when student `a` is finished and
/// student `b` is running. The solution of `b` blocks until the file `continue` exists.
fn start_blocked_run(env_arguments: &[&str]) -> (TestDirectory, Child) {
    let directory = create_class(&[("a.c", &build_c_solution(""))]);
    let statement = format!(
        "close(creat({:?}, 0600)); while (access({:?}, F_OK)) usleep(1000);",
        directory.path("started"),
        directory.path("continue"),
    );
    directory.write("class/b.c", build_c_solution(&statement));
    fs::create_dir(directory.path("tmp")).unwrap();
    let process = Command::new("env")
        .args(env_arguments)
        .arg(env!("CARGO_BIN_EXE_streetgrid"))
        .args(format!("{GRADE_CLASS} {BLOCKING_FLAGS}").split(' '))
        .current_dir(directory.path(""))
        .env("TMPDIR", directory.path("tmp"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("student b to start", || {
        directory.path("started").exists().then_some(())
    });
    (directory, process)
}

#[test]
fn only_new_changed_and_unscored_submissions_are_graded_again() {
    let correct = build_c_solution("");
    let directory = create_class(&[
        (
            "changed/a.c",
            &format!("#include \"answer.h\"\n{}", build_c_solution("ANSWER;")),
        ),
        ("changed/answer.h", "#define ANSWER return true"),
        ("same.c", &correct),
        ("unscored.pdf", ""),
    ]);
    directory.run(GRADE_CLASS).assert_exit_code(1);
    directory
        .write("class/changed/answer.h", "#define ANSWER")
        .write("class/late.c", &correct)
        .write("class/same.c", &correct);

    let output = directory.run(GRADE_CLASS);
    assert_eq!(
        list_graded_students(&output),
        ["changed", "late", "unscored"]
    );
    let expected = [
        "changed,100,graded",
        "late,100,graded",
        "same,100,graded",
        "unscored,,no_source",
    ];
    assert_eq!(read_grades(&directory), expected);
    assert!(directory.read("out/changed.txt").starts_with("Score: 100"));
}

#[test]
fn a_repeated_run_changes_no_file() {
    let directory = create_class(&[("a.c", &build_c_solution("return true;"))]);
    let arguments = format!("{GRADE_CLASS} --points 7.35");
    let first_output = directory.run(&arguments);
    let files = read_output_files(&directory);
    assert_eq!(directory.run(&arguments).stdout, first_output.stdout);
    assert_eq!(read_output_files(&directory), files);
}

#[test]
fn a_student_whose_record_is_deleted_or_damaged_is_graded_again() {
    let directory = create_graded_class();
    fs::remove_file(directory.path("out/a.json")).unwrap();
    assert_eq!(list_graded_students(&directory.run(GRADE_CLASS)), ["a"]);
    directory.write("out/a.json", "{");
    assert_eq!(list_graded_students(&directory.run(GRADE_CLASS)), ["a"]);
}

#[test]
fn a_result_graded_with_allow_old_toolchain_is_reused_only_with_that_flag() {
    let directory = create_graded_class();
    let arguments = format!("{GRADE_CLASS} --allow-old-toolchain");
    directory.write("class/b.c", build_c_solution(""));
    assert_eq!(list_graded_students(&directory.run(&arguments)), ["b"]);
    assert_eq!(list_graded_students(&directory.run(GRADE_CLASS)), ["b"]);
}

#[test]
fn different_settings_are_rejected_and_change_no_file() {
    let directory = create_graded_class();
    directory.write("extra", "[[2],[2]]");
    let files = read_output_files(&directory);
    for (argument, setting) in [
        ("extra", "test_set_digest"),
        ("--timeout=3", "timeout_ms"),
        ("--memory=2GiB", "memory_bytes"),
        ("--points=10", "max_score"),
        ("--no-hints", "gives_hints"),
    ] {
        directory
            .run(&format!("{GRADE_CLASS} {argument}"))
            .assert_exit_code(2)
            .assert_stderr_contains(setting);
        assert_eq!(read_output_files(&directory), files);
    }
}

#[test]
fn results_of_another_version_are_rejected() {
    let directory = create_graded_class();
    let mut record = read_record(&directory, "a");
    assert_eq!(record["settings"]["version"], env!("CARGO_PKG_VERSION"));
    record["settings"]["version"] = "0.0.1".into();
    directory.write("out/a.json", record.to_string());
    directory
        .run(GRADE_CLASS)
        .assert_exit_code(2)
        .assert_stderr_contains("version was 0.0.1");
}

#[test]
fn results_without_a_manifest_are_not_modified() {
    let directory = create_class(&[("a.c", &build_c_solution(""))]);
    directory
        .write("out/grades.csv", "student,score\na,80\n")
        .write("out/a.txt", "Score: 80 of 100\n");
    let files = read_output_files(&directory);
    directory
        .run(GRADE_CLASS)
        .assert_exit_code(2)
        .assert_stderr_contains("not empty");
    assert_eq!(read_output_files(&directory), files);
}

#[test]
fn an_edited_report_is_renamed_instead_of_overwritten() {
    let directory = create_graded_class();
    directory.write("out/grades.csv", "student,score\na,95\n");
    directory
        .run(GRADE_CLASS)
        .assert_stderr_contains("edited-1-grades.csv");
    assert_eq!(
        directory.read("out/edited-1-grades.csv"),
        "student,score\na,95\n"
    );
    assert_eq!(read_grades(&directory), ["a,100,graded"]);
}

#[test]
fn edited_feedback_is_renamed_when_the_result_changes() {
    let directory = create_graded_class();
    directory
        .write("out/a.txt", "Well done.")
        .write("class/a.c", build_c_solution("return true;"));
    directory
        .run(GRADE_CLASS)
        .assert_stderr_contains("edited-1-a.txt");
    assert_eq!(directory.read("out/edited-1-a.txt"), "Well done.");
    assert!(directory.read("out/a.txt").starts_with("Score: 0"));
}

#[test]
fn edited_feedback_is_renamed_when_its_record_was_deleted() {
    let directory = create_graded_class();
    directory.write("out/a.txt", "Well done.");
    fs::remove_file(directory.path("out/a.json")).unwrap();
    directory.run(GRADE_CLASS).assert_exit_code(0);
    assert_eq!(directory.read("out/edited-1-a.txt"), "Well done.");
}

#[test]
fn unedited_feedback_is_replaced_without_a_backup() {
    let directory = create_class(&[("a.c", &build_c_solution("return true;"))]);
    directory.run(GRADE_CLASS).assert_exit_code(0);
    directory.write("class/a.c", build_c_solution(""));
    directory.run(GRADE_CLASS).assert_exit_code(0);
    assert!(directory.read("out/a.txt").starts_with("Score: 100"));
    assert!(!directory.path("out/edited-1-a.txt").exists());
}

#[test]
fn a_removed_students_result_is_kept_but_omitted_from_the_reports() {
    let directory = create_graded_class();
    fs::rename(directory.path("class/a.c"), directory.path("class/b.c")).unwrap();
    directory
        .run(GRADE_CLASS)
        .assert_stderr_contains("a has a stored result");
    assert_eq!(read_grades(&directory), ["b,100,graded"]);
    assert_eq!(read_record(&directory, "a")["score"], 100);
}

#[test]
fn an_interrupted_run_resumes_with_the_unfinished_students() {
    for signal in ["INT", "KILL"] {
        let (directory, mut process) = start_blocked_run(&[]);
        send_signal(signal, process.id());
        process.wait().unwrap();
        directory.write("continue", "");
        let output = directory.run(&format!("{GRADE_CLASS} {BLOCKING_FLAGS}"));
        assert_eq!(list_graded_students(&output), ["b"]);
        assert_eq!(read_grades(&directory), ["a,100,graded", "b,100,graded"]);
    }
}

#[test]
fn a_second_run_into_the_same_directory_is_rejected_while_the_first_runs() {
    let (directory, mut process) = start_blocked_run(&[]);
    let output = directory.run(&format!("{GRADE_CLASS} {BLOCKING_FLAGS}"));
    directory.write("continue", "");
    assert!(process.wait().unwrap().success());
    output
        .assert_exit_code(2)
        .assert_stderr_contains("another streetgrid process");
}

#[test]
fn sighup_removes_the_temporary_directories() {
    let (directory, mut process) = start_blocked_run(&["--default-signal=HUP"]);
    send_signal("HUP", process.id());
    assert_eq!(process.wait().unwrap().code(), Some(130));
    wait_until("the temporary directories to be removed", || {
        let mut entries = fs::read_dir(directory.path("tmp")).unwrap();
        entries.next().is_none().then_some(())
    });
}

#[test]
fn sighup_is_ignored_under_nohup() {
    let (directory, mut process) = start_blocked_run(&["nohup"]);
    send_signal("HUP", process.id());
    directory.write("continue", "");
    assert!(process.wait().unwrap().success());
}
