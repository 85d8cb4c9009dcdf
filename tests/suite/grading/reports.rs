//! The report formats, and how errors in the test set affect them.

use serde_json::Value;

use super::fixtures::{SMALL_CORPUS, create_corpus_directory, create_directory};
use crate::harness::CommandOutput;
use crate::support::process::Server;

/// Grades a command on a generated set. The command prints markup and control characters, echoes
/// its input, and exits with code 1.
fn grade_echoing_command(flags: &str) -> CommandOutput {
    let directory = create_directory(r#"printf '\033\000\377]]><&"'; tee /dev/stderr; exit 1"#);
    directory.write("tests", directory.run("generate").stdout);
    directory
        .run(&format!("grade tests --no-hints {flags} -- sh solve"))
        .assert_exit_code(1)
}

#[test]
fn a_wrong_label_does_not_affect_the_score() {
    let directory = create_directory("grep -q 1,1,2 && echo False || echo ' TRUE'");
    let server = Server::start(&[]);
    for flags in [String::new(), format!(" --server {}", server.url())] {
        directory
            .run(&format!("grade tests{flags} -- sh solve"))
            .assert_exit_code(0)
            .assert_stdout_contains("Score: 100 of 100")
            .assert_stderr_contains("does not affect the score: tests:2 (b)");
    }
}

#[test]
fn an_invalid_test_set_gives_no_score() {
    let directory = create_corpus_directory();
    let server = Server::start(&["--max-side", "2"]);
    let through_server = format!("- --server {}", server.url());
    for (source, tests, cause) in [
        ("-", "[[1]]\n[[1,2]]\n[[9]]", "stdin:3"),
        ("-", "[[1]]\n[[1,2]]\nInptu: [[2]]", "stdin:3"),
        ("- missing", "[[1]]\n[[1,2]]", "could not be read"),
        ("-", "[[1]]\n[[2]]", "every case has the answer true"),
        (&through_server, "[[1,1]]\n[[1,1,2]]", "stdin:2"),
    ] {
        let output = directory.run_with_stdin(
            &format!("grade {source} --format gradescope -- echo true"),
            tests,
        );
        let output = output
            .assert_exit_code(2)
            .assert_stderr_contains("no score: ");
        assert_eq!(output.assert_stderr_contains(cause).stdout, "");
    }
}

#[test]
fn a_flag_that_would_have_no_effect_is_rejected() {
    for (arguments, flag) in [
        ("--answers solve --timeout 5", "--timeout"),
        ("--unconfined -- sh solve", "--unconfined"),
        (
            "--solution solve --unconfined --unprivileged",
            "--unprivileged",
        ),
        ("--answers solve --points 0", "--points"),
        ("--answers solve --gradebook solve", "--gradebook"),
        ("--answers solve --fail-fast", "--fail-fast"),
        ("--answers solve --format json --reveal", "--reveal"),
        ("--solution solve --fail-fast --format score", "--fail-fast"),
        ("--class . --out out --fail-fast", "--fail-fast"),
        ("--class . --out out --format junit", "--format"),
    ] {
        let output = create_directory("echo true").run(&format!("grade tests {arguments}"));
        output.assert_exit_code(2).assert_stderr_contains(flag);
    }
}

#[test]
fn every_format_gives_the_same_score() {
    let directory = create_corpus_directory();
    directory.write(
        "tests",
        format!("{SMALL_CORPUS}[[1,2]]\n[[2,2]]\n[[1]]\n[[3]]\n[[4]]"),
    );
    let grade = |format| {
        let arguments = format!("grade tests --answers - --points 30 --format {format}");
        directory
            .run_with_stdin(&arguments, "[1,0,1,0,1,1,1,1]")
            .assert_exit_code(1)
    };
    // All five cases with a path pass, and two of the other three pass, so the score is (1 + 2/3 -
    // 1) × 30 = 20.
    assert_eq!(grade("score").stdout, "20\n");
    assert_eq!(grade("json").parse_json_lines()[0]["score"], 20);
    grade("text").assert_stdout_contains("Score: 20 of 30");
    grade("feedback").assert_stdout_contains("Score: 20 of 30");
    grade("jsonl").assert_stderr_contains("score 20 of 30");
    grade("junit").assert_stdout_contains(r#"<property name="score" value="20"/>"#);
    assert_eq!(
        serde_json::from_str::<Value>(&grade("gradescope").stdout).unwrap()["score"],
        20.0
    );
}

#[test]
fn junit_is_well_formed_and_has_a_test_for_each_group() {
    let output = grade_echoing_command("--format junit --reveal");
    let report = roxmltree::Document::parse(&output.stdout).unwrap();
    assert_eq!(report.root_element().attribute("tests"), Some("5"));
    let failure = report
        .descendants()
        .find(|node| node.has_tag_name("failure"))
        .unwrap();
    assert!(failure.text().unwrap().contains("Score: 0 of 100"));
}

#[test]
fn junit_times_include_the_time_of_the_cases() {
    let output = create_directory("sleep 0.05; echo true")
        .run("grade tests --no-hints --format junit -- sh solve");
    let report = roxmltree::Document::parse(&output.stdout).unwrap();
    for tag in ["testsuites", "testsuite", "testcase"] {
        let element = report
            .descendants()
            .find(|node| node.has_tag_name(tag))
            .unwrap();
        let seconds: f64 = element.attribute("time").unwrap().parse().unwrap();
        assert!(seconds >= 0.05, "{tag}: {seconds}");
    }
}

#[test]
fn gradescope_has_a_visible_test_for_each_group_and_failures_on_stderr() {
    let output = grade_echoing_command("--format gradescope").assert_stderr_contains("001-of-");
    let results: Value = serde_json::from_str(&output.stdout).unwrap();
    let tests = results["tests"].as_array().unwrap();
    assert_eq!(
        tests
            .iter()
            .map(|test| &test["visibility"])
            .collect::<Vec<_>>(),
        ["visible"; 5]
    );
}

#[test]
fn student_reports_show_ids_and_grids_only_with_the_reveal_flag() {
    for (flags, is_revealed) in [("", false), (" --reveal", true)] {
        let junit = grade_echoing_command(&format!("--format junit{flags}"));
        let gradescope = grade_echoing_command(&format!("--format gradescope{flags}"));
        for visible_text in [junit.stdout + &junit.stderr, gradescope.stdout] {
            assert_eq!(visible_text.contains("[["), is_revealed, "{visible_text}");
            assert_eq!(visible_text.contains("-of-"), is_revealed, "{visible_text}");
        }
    }
}
