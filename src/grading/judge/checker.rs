//! Checks a contestant's output against the answer computed from the test's input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{MAX_INPUT_BYTES, read_with_limit};
use crate::corpus::{self, Label};
use crate::grading::marking::{Outcome, TestResult};
use crate::puzzle::render::Explanation;
use crate::puzzle::{DEFAULT_MAX_SIDE, GridError};

/// The checker's decision on a contestant's output.
#[derive(Debug)]
#[non_exhaustive]
pub struct CheckerResult {
    /// `Passed`, `WrongAnswer` or `BadOutput`.
    pub outcome: Outcome,
    /// One line of ASCII text with the expected answer and a description of the walks. Students
    /// must not see it.
    pub staff_message: String,
}

/// A failure that is caused by the judge's setup, not by the contestant.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckerError {
    /// The judge passed too few arguments. The field is the expected usage.
    #[error("too few arguments; expected {0}")]
    Usage(&'static str),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    File {
        /// The path that the judge passed.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The contestant's output could not be read.
    #[error("cannot read the contestant's output: {0}")]
    ReadOutput(io::Error),
    /// The test's input is not a valid grid.
    #[error("the test's input is not a valid grid: {0}")]
    InvalidInput(GridError),
    /// The jury's answer file contains the wrong answer.
    #[error("the jury's answer in {} is wrong", .0.display())]
    WrongJuryAnswer(PathBuf),
    /// The jury's answer file does not contain a boolean.
    #[error("the jury's answer in {} is neither true nor false", .0.display())]
    InvalidJuryAnswer(PathBuf),
}

impl CheckerError {
    pub(super) fn for_file(path: &Path, source: io::Error) -> Self {
        let path = path.to_owned();
        Self::File { path, source }
    }
}

impl CheckerResult {
    /// Returns a one-line message for the student, which reveals nothing about the test.
    pub fn get_student_message(&self) -> &'static str {
        match self.outcome {
            Outcome::Passed => "the answer is correct",
            Outcome::WrongAnswer => "the answer is incorrect",
            _ => "expected one word and nothing else, as the statement describes",
        }
    }
}

/// Compares `output` with the answer for the grid in `input_path`.
///
/// # Errors
///
/// If a file is unreadable, the grid is invalid, or `jury_answer_path` does not contain the correct
/// answer.
pub fn check_output(
    input_path: &Path,
    jury_answer_path: Option<&Path>,
    output: impl Read,
) -> Result<CheckerResult, CheckerError> {
    let grid = corpus::parse_grid(read_test_file(input_path)?.as_bytes(), DEFAULT_MAX_SIDE)
        .map_err(CheckerError::InvalidInput)?;
    let expected = grid.has_path();
    if let Some(path) = jury_answer_path {
        check_jury_answer(path, expected)?;
    }

    let output = read_with_limit(output).map_err(CheckerError::ReadOutput)?;
    let result = if output.len() > MAX_INPUT_BYTES {
        let detail = format!("more than {MAX_INPUT_BYTES} bytes");
        TestResult::new(Outcome::BadOutput, detail)
    } else {
        TestResult::from_output(&output, expected)
    };
    let detail = if result.detail.is_empty() {
        expected.to_string()
    } else {
        // CMS rejects some non-ASCII characters in a message.
        result.detail.replace(|c: char| !c.is_ascii(), "?")
    };
    let explanation = Explanation::new(&grid);
    let staff_message = format!(
        "{}: {detail}. {}. {}",
        result.outcome,
        explanation.format_summary(),
        explanation.describe_walks().join(" ")
    );
    Ok(CheckerResult {
        outcome: result.outcome,
        staff_message,
    })
}

fn check_jury_answer(path: &Path, expected: bool) -> Result<(), CheckerError> {
    match Label::parse(read_test_file(path)?.as_bytes()).known() {
        Some(answer) if answer == expected => Ok(()),
        Some(_) => Err(CheckerError::WrongJuryAnswer(path.to_owned())),
        None => Err(CheckerError::InvalidJuryAnswer(path.to_owned())),
    }
}

/// Reads a `.in` or `.ans` file and decodes it in the same way as `validate` does.
fn read_test_file(path: &Path) -> Result<String, CheckerError> {
    corpus::read_text(path).map_err(|error| CheckerError::for_file(path, error))
}
