//! The arguments, exit codes and message channels of each judge.
//!
//! Arguments are parsed here instead of by clap, because a judge could interpret clap's exit code
//! for a usage error as a verdict on the contestant.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::{CheckerError, CheckerResult, check_output, validate_input};
use crate::corpus::Layout;
use crate::escape::escape_control_characters;
use crate::grading::marking::Outcome;
use crate::grading::report::escape_xml;

/// The exit code for an error in the judge's setup under Kattis and CMS.
pub const JUDGE_ERROR_EXIT_CODE: u8 = 1;

const KATTIS_ACCEPT_EXIT_CODE: u8 = 42;
const KATTIS_REJECT_EXIT_CODE: u8 = 43;

/// One of testlib's verdicts, as an exit code, a stderr prefix and an XML attribute value.
struct TestlibVerdict {
    exit_code: u8,
    stderr_prefix: &'static str,
    xml_outcome: &'static str,
}

const TESTLIB_OK: TestlibVerdict = TestlibVerdict {
    exit_code: 0,
    stderr_prefix: "ok",
    xml_outcome: "accepted",
};
const TESTLIB_WRONG_ANSWER: TestlibVerdict = TestlibVerdict {
    exit_code: 1,
    stderr_prefix: "wrong answer",
    xml_outcome: "wrong-answer",
};
const TESTLIB_PRESENTATION_ERROR: TestlibVerdict = TestlibVerdict {
    exit_code: 2,
    stderr_prefix: "wrong output format",
    xml_outcome: "presentation-error",
};
const TESTLIB_FAIL: TestlibVerdict = TestlibVerdict {
    exit_code: 3,
    stderr_prefix: "FAIL",
    xml_outcome: "fail",
};

/// The output and exit code with which the process must respond to the judge.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct JudgeResponse {
    /// The exit code.
    pub exit_code: u8,
    /// The text for standard output, including line terminators.
    pub stdout: String,
    /// The text for standard error, including line terminators.
    pub stderr: String,
}

/// The exit codes that an input validator uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitCodeConvention {
    /// 42 for valid input and 43 for invalid input.
    Kattis,
    /// 0 for valid input and 3 for invalid input.
    Testlib,
}

impl JudgeResponse {
    fn from_exit_code(exit_code: u8) -> Self {
        Self {
            exit_code,
            ..Self::default()
        }
    }

    fn with_stderr_line(exit_code: u8, prefix: &str, message: &str) -> Self {
        Self {
            stderr: format!("{prefix} {}\n", escape_control_characters(message)),
            ..Self::from_exit_code(exit_code)
        }
    }

    fn from_judge_error(error: &CheckerError) -> Self {
        Self::with_stderr_line(JUDGE_ERROR_EXIT_CODE, "judge error:", &error.to_string())
    }
}

impl TestlibVerdict {
    fn build_response(&self, message: &str) -> JudgeResponse {
        JudgeResponse::with_stderr_line(self.exit_code, self.stderr_prefix, message)
    }
}

/// Runs a Kattis or DOMjudge output validator. `arguments` is `IN ANS FEEDBACK_DIR`.
pub fn run_kattis_checker(arguments: &[OsString], output: impl Read) -> JudgeResponse {
    match check_for_kattis(&extract_paths(arguments), output) {
        Ok(Outcome::Passed) => JudgeResponse::from_exit_code(KATTIS_ACCEPT_EXIT_CODE),
        Ok(_) => JudgeResponse::from_exit_code(KATTIS_REJECT_EXIT_CODE),
        Err(error) => JudgeResponse::from_judge_error(&error),
    }
}

fn check_for_kattis(paths: &[&Path], output: impl Read) -> Result<Outcome, CheckerError> {
    let [input_path, jury_answer_path, feedback_directory, ..] = *paths else {
        return Err(CheckerError::Usage("IN ANS FEEDBACK_DIR"));
    };
    let write_feedback = |name: &str, line: &str| write_line(&feedback_directory.join(name), line);
    match check_output(input_path, Some(jury_answer_path), output) {
        Ok(result) => {
            write_feedback("judgemessage.txt", &result.staff_message)?;
            write_feedback("teammessage.txt", result.get_student_message())?;
            Ok(result.outcome)
        }
        Err(error) => {
            for name in ["judgemessage.txt", "judgeerror.txt"] {
                // A failed write is ignored, because `error` is also reported on stderr.
                _ = write_feedback(name, &error.to_string());
            }
            Err(error)
        }
    }
}

/// Runs a CMS checker. `arguments` is `IN ANS OUT`.
pub fn run_cms_checker(arguments: &[OsString]) -> JudgeResponse {
    let check_result = match extract_paths(arguments)[..] {
        [input_path, jury_answer_path, output_path, ..] => {
            check_output_file(input_path, Some(jury_answer_path), output_path)
        }
        _ => Err(CheckerError::Usage("IN ANS OUT")),
    };
    let result = match check_result {
        Ok(result) => result,
        Err(error) => return JudgeResponse::from_judge_error(&error),
    };
    let (score, translation_key) = match result.outcome {
        Outcome::Passed => ("1.0", "success"),
        _ => ("0.0", "wrong"),
    };
    JudgeResponse {
        exit_code: 0,
        stdout: format!("{score}\n"),
        stderr: format!(
            "translate:{translation_key}\nADMIN_MESSAGE: {}\n",
            result.staff_message
        ),
    }
}

/// Runs a testlib checker. `arguments` is `IN OUT [ANS [REPORT [-appes]]]`.
///
/// Some judges show stderr to students, so the staff message is written only to `REPORT`.
pub fn run_testlib_checker(arguments: &[OsString]) -> JudgeResponse {
    let mut paths = extract_paths(arguments).into_iter();
    let input_path = paths.next();
    let output_path = paths.next();
    let jury_answer_path = paths.next();
    let report_path = paths.next();
    let is_xml_report = paths
        .next()
        .is_some_and(|flag| flag.as_os_str().eq_ignore_ascii_case("-appes"));

    let check_result = match input_path.zip(output_path) {
        Some((input_path, output_path)) => {
            check_output_file(input_path, jury_answer_path, output_path)
        }
        None => Err(CheckerError::Usage("IN OUT [ANS [REPORT [-appes]]]")),
    };
    let verdict = match check_result.as_ref().map(|result| result.outcome) {
        Ok(Outcome::Passed) => TESTLIB_OK,
        Ok(Outcome::WrongAnswer) => TESTLIB_WRONG_ANSWER,
        Ok(_) => TESTLIB_PRESENTATION_ERROR,
        Err(_) => TESTLIB_FAIL,
    };
    let (student_message, staff_message) = match check_result {
        Ok(result) => (
            result.get_student_message().to_owned(),
            result.staff_message,
        ),
        Err(error) => (error.to_string(), error.to_string()),
    };

    if let Some(report_path) = report_path {
        let report = if is_xml_report {
            format!(
                r#"<?xml version="1.0" encoding="UTF-8"?><result outcome="{}">{}</result>"#,
                verdict.xml_outcome,
                escape_xml(&staff_message)
            )
        } else {
            staff_message
        };
        if let Err(error) = write_line(report_path, &report) {
            return TESTLIB_FAIL.build_response(&error.to_string());
        }
    }
    verdict.build_response(&student_message)
}

/// Runs an input validator on `input`. See [`validate_input`] for `layout`.
pub fn run_input_validator(
    convention: ExitCodeConvention,
    layout: Option<Layout>,
    input: impl Read,
) -> JudgeResponse {
    let (valid_exit_code, invalid_exit_code) = match convention {
        ExitCodeConvention::Kattis => (KATTIS_ACCEPT_EXIT_CODE, KATTIS_REJECT_EXIT_CODE),
        ExitCodeConvention::Testlib => (TESTLIB_OK.exit_code, TESTLIB_FAIL.exit_code),
    };
    match validate_input(input, layout) {
        Ok(()) => JudgeResponse::from_exit_code(valid_exit_code),
        Err(error) => JudgeResponse::with_stderr_line(
            invalid_exit_code,
            TESTLIB_FAIL.stderr_prefix,
            &error.to_string(),
        ),
    }
}

/// Returns `arguments` without testlib's options `--testset NAME` and `--group NAME`.
fn extract_paths(arguments: &[OsString]) -> Vec<&Path> {
    let mut paths = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if argument == "--testset" || argument == "--group" {
            arguments.next();
        } else {
            paths.push(Path::new(argument));
        }
    }
    paths
}

fn check_output_file(
    input_path: &Path,
    jury_answer_path: Option<&Path>,
    output_path: &Path,
) -> Result<CheckerResult, CheckerError> {
    match File::open(output_path) {
        Ok(file) => check_output(input_path, jury_answer_path, file),
        // As in testlib, a missing output file is treated as empty output.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            check_output(input_path, jury_answer_path, io::empty())
        }
        Err(error) => Err(CheckerError::for_file(output_path, error)),
    }
}

fn write_line(path: &Path, line: &str) -> Result<(), CheckerError> {
    fs::write(path, format!("{line}\n")).map_err(|error| CheckerError::for_file(path, error))
}
