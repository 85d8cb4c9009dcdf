//! A solution's result on one test case.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The maximum number of bytes of invalid output that a result's `detail` quotes.
const MAX_QUOTED_BYTES: usize = 60;

/// The ways in which a test case can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The answer was the expected one.
    Passed,
    /// The answer was the opposite of the expected one.
    WrongAnswer,
    /// The output was neither true nor false, or was too long.
    BadOutput,
    /// The program ended abnormally, or exceeded its limit on disk space or processes.
    Crash,
    /// The program exceeded a time limit.
    Timeout,
    /// The program exceeded the memory limit.
    OutOfMemory,
    /// The answer file has no answer for this test case.
    Missing,
    /// The solution could not be built or loaded.
    CompileError,
    /// The submission has no usable source file.
    NoSource,
    /// The test case was not run, because an earlier failure had already decided the result.
    Skipped,
}

impl Outcome {
    /// Returns the name in JSON reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::WrongAnswer => "wrong_answer",
            Self::BadOutput => "bad_output",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::OutOfMemory => "out_of_memory",
            Self::Missing => "missing",
            Self::CompileError => "compile_error",
            Self::NoSource => "no_source",
            Self::Skipped => "skipped",
        }
    }

    /// Returns whether the program ended, or was stopped, before it answered.
    pub(crate) fn is_abnormal_exit(self) -> bool {
        matches!(self, Self::Crash | Self::Timeout | Self::OutOfMemory)
    }
}

/// Formats the outcome's name for text reports. The name reveals nothing about the test case.
impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => formatter.write_str("missing answer"),
            _ => formatter.write_str(&self.as_str().replace('_', " ")),
        }
    }
}

/// An outcome with its details.
#[derive(Clone, Debug)]
pub struct TestResult {
    /// How the test case ended.
    pub outcome: Outcome,
    /// A one-line description with control characters escaped. It may reveal the grid or its answer.
    pub detail: String,
    /// The wall time that the program took.
    pub time: Duration,
}

impl TestResult {
    pub(crate) fn new(outcome: Outcome, detail: impl Into<String>) -> Self {
        Self {
            outcome,
            detail: detail.into(),
            time: Duration::ZERO,
        }
    }

    /// Compares `answer` with `expected`.
    pub fn from_answer(answer: bool, expected: bool) -> Self {
        if answer == expected {
            Self::new(Outcome::Passed, "")
        } else {
            Self::new(
                Outcome::WrongAnswer,
                format!("expected {expected}, got {answer}"),
            )
        }
    }

    /// Compares a program's whole `output` with `expected`.
    pub fn from_output(output: &[u8], expected: bool) -> Self {
        if let Some(answer) = parse_output(output) {
            return Self::from_answer(answer, expected);
        }
        let quoted = String::from_utf8_lossy(&output[..output.len().min(MAX_QUOTED_BYTES)]);
        Self::new(
            Outcome::BadOutput,
            format!("expected {expected}, got {:?}", quoted.trim()),
        )
    }

    /// Returns whether the test case was attempted and failed.
    pub fn is_failure(&self) -> bool {
        !matches!(
            self.outcome,
            Outcome::Passed | Outcome::CompileError | Outcome::NoSource | Outcome::Skipped
        )
    }
}

impl fmt::Display for TestResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.outcome)?;
        if !self.detail.is_empty() {
            write!(formatter, ": {}", self.detail)?;
        }
        Ok(())
    }
}

/// Parses a program's output as `true` or `false`, case-insensitively. This rule is stricter than
/// the rule for a corpus label, and must match check.cc in the exported problem package.
fn parse_output(output: &[u8]) -> Option<bool> {
    let word = output.trim_prefix("\u{feff}".as_bytes()).trim_ascii();
    str::from_utf8(word).ok()?.to_ascii_lowercase().parse().ok()
}
