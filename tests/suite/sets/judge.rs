//! `streetgrid judge`, tested against each judge's protocol.

use streetgrid::grading::judge::{InputError, validate_input};

use crate::harness::{CommandOutput, TestDirectory};

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Correct,
    Wrong,
    Malformed,
}

/// Possible outputs of a contestant, each with its expected verdict. They answer the test case that
/// [`create_judge_directory`] writes, whose correct answer is `false`.
const OUTPUTS: [(&[u8], Verdict); 7] = [
    (b"false\n", Verdict::Correct),
    (b"\r\n FALSE", Verdict::Correct),
    (b"true\n", Verdict::Wrong),
    (b"", Verdict::Malformed),
    (b"false false", Verdict::Malformed),
    (b"status(1)\nscore(100)", Verdict::Malformed),
    (b"\x1f\x8b\xff\x00\x1b\xc2\x85", Verdict::Malformed),
];

const WALK_DESCRIPTION: &str = "(0, 1) leads right, but street 2 at (0, 2) is closed on its left";

const KATTIS: &str = "judge kattis in ans feedback --unknown-flag x";
const TESTLIB: &str = "judge testlib --testset tests in out ans report -appes --group 1";
const CMS: &str = "judge cms in ans out";

fn create_judge_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write("in", "1 3\n1 1 2\n")
        .write("ans", "False\n")
        .write("wrong-ans", "true\n")
        .write("out", "true\n")
        .write("feedback/.keep", "");
    directory
}

/// Runs a checker on each of [`OUTPUTS`], which it receives both on stdin and in the file `out`.
fn for_each_output(arguments: &str, check: impl Fn(&TestDirectory, CommandOutput, Verdict)) {
    let directory = create_judge_directory();
    for (contestant_output, verdict) in OUTPUTS {
        directory.write("out", contestant_output);
        let output = directory.run_with_stdin(arguments, contestant_output);
        check(&directory, output, verdict);
    }
}

/// Asserts that `message` contains no answer, no cell position and no text from the contestant's
/// output.
#[track_caller]
fn assert_contains_no_test_data(message: &str) {
    for fragment in ["true", "false", "(0", "status"] {
        assert!(!message.contains(fragment), "{message}");
    }
}

#[test]
fn kattis_exits_42_only_for_a_correct_answer() {
    for_each_output(KATTIS, |_, output, verdict| {
        output.assert_exit_code(if verdict == Verdict::Correct { 42 } else { 43 });
    });
}

#[test]
fn kattis_judge_message_describes_the_walk() {
    for_each_output(KATTIS, |directory, _, _| {
        let message = directory.read("feedback/judgemessage.txt");
        assert!(message.contains(WALK_DESCRIPTION), "{message}");
    });
}

#[test]
fn kattis_team_message_contains_no_test_data() {
    for_each_output(KATTIS, |directory, _, _| {
        assert_contains_no_test_data(&directory.read("feedback/teammessage.txt"));
    });
}

#[test]
fn kattis_reports_a_wrong_jury_answer_as_a_judge_error() {
    let directory = create_judge_directory();
    directory
        .run_with_stdin("judge kattis in wrong-ans feedback/", "true")
        .assert_exit_code(1);
    let message = directory.read("feedback/judgeerror.txt");
    assert!(message.contains("wrong-ans"), "{message}");
}

#[test]
fn kattis_reports_missing_arguments_as_a_judge_error() {
    create_judge_directory()
        .run("judge kattis in")
        .assert_exit_code(1);
}

#[test]
fn testlib_reports_each_verdict_by_exit_code_and_prefix() {
    for arguments in [TESTLIB, "judge testlib in out"] {
        for_each_output(arguments, |_, output, verdict| {
            let (exit_code, prefix) = match verdict {
                Verdict::Correct => (0, "ok "),
                Verdict::Wrong => (1, "wrong answer "),
                Verdict::Malformed => (2, "wrong output format "),
            };
            let stderr = output.assert_exit_code(exit_code).stderr;
            assert!(stderr.starts_with(prefix), "{stderr}");
        });
    }
}

#[test]
fn testlib_stderr_contains_no_test_data() {
    for_each_output(TESTLIB, |_, output, _| {
        assert_contains_no_test_data(&output.stderr);
    });
}

#[test]
fn testlib_xml_report_describes_the_walk() {
    for_each_output(TESTLIB, |directory, _, _| {
        let report = directory.read("report");
        let document = roxmltree::Document::parse(&report).unwrap();
        let message = document.root_element().text().unwrap();
        assert!(message.contains(WALK_DESCRIPTION), "{message}");
    });
}

#[test]
fn testlib_treats_a_missing_output_file_as_malformed_output() {
    create_judge_directory()
        .run("judge testlib in missing")
        .assert_exit_code(2);
}

#[test]
fn testlib_exits_3_on_a_judge_error() {
    for arguments in ["in out wrong-ans", "missing out ans", "ans out ans", "in"] {
        let output = create_judge_directory().run(&format!("judge testlib {arguments}"));
        let stderr = output.assert_exit_code(3).stderr;
        assert!(stderr.starts_with("FAIL "), "{stderr}");
    }
}

#[test]
fn cms_prints_the_score_and_the_translation_key() {
    for_each_output(CMS, |_, output, verdict| {
        let expected = match verdict {
            Verdict::Correct => ("1.0\n", Some("translate:success")),
            Verdict::Wrong | Verdict::Malformed => ("0.0\n", Some("translate:wrong")),
        };
        let output = output.assert_exit_code(0);
        assert_eq!((&*output.stdout, output.stderr.lines().next()), expected);
    });
}

#[test]
fn cms_admin_message_is_one_ascii_line_that_describes_the_walk() {
    for_each_output(CMS, |_, output, _| {
        let lines: Vec<&str> = output.stderr.lines().collect();
        let [_, message] = lines[..] else {
            panic!("{lines:?}");
        };
        assert!(message.starts_with("ADMIN_MESSAGE:"), "{message}");
        assert!(message.contains(WALK_DESCRIPTION), "{message}");
        assert!(message.is_ascii(), "{message}");
    });
}

#[test]
fn cms_prints_no_score_on_a_judge_error() {
    let output = create_judge_directory().run("judge cms in wrong-ans out");
    assert_eq!(output.assert_exit_code(1).stdout, "");
}

#[test]
fn input_validator_accepts_both_canonical_layouts() {
    let directory = TestDirectory::new();
    for input in ["2 2\n4 1\n6 1\n", "[[4,1],[6,1]]\n"] {
        directory
            .run_with_stdin("judge input kattis", input)
            .assert_exit_code(42);
        directory
            .run_with_stdin("judge input testlib --testset tests --group 0", input)
            .assert_exit_code(0);
    }
}

#[test]
fn input_validator_rejects_invalid_or_non_canonical_input() {
    let directory = TestDirectory::new();
    let too_wide = format!("1 301\n{}1\n", "1 ".repeat(300));
    for input in [
        "",
        "1 1\n1",
        "1 1\r\n1\r\n",
        "1 1\n1 \n",
        "1 1\n1\n\n",
        "+1 1\n1\n",
        "1 1\n01\n",
        "1 1\n7\n",
        "1 1\n1\n1\n",
        "[[1, 1]]\n",
        &too_wide,
    ] {
        directory
            .run_with_stdin("judge input kattis", input)
            .assert_exit_code(43);
        directory
            .run_with_stdin("judge input testlib", input)
            .assert_exit_code(3);
    }
}

#[test]
fn input_validator_locates_the_first_difference() {
    let error = validate_input("1 2\n1  1\n".as_bytes(), None).unwrap_err();
    let is_expected = matches!(
        error,
        InputError::NotCanonical {
            line: 2,
            column: 3,
            expected: Some(b'1'),
            actual: Some(b' '),
        }
    );
    assert!(is_expected, "{error:?}");
}

#[test]
fn input_validator_applies_a_layout_that_follows_testlib_options() {
    for (layout, exit_code) in [("rows", 0), ("literal", 3)] {
        let arguments = format!("judge input testlib --testset tests --group 1 --layout {layout}");
        TestDirectory::new()
            .run_with_stdin(&arguments, "1 1\n1\n")
            .assert_exit_code(exit_code);
    }
}
