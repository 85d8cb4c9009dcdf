//! The status with which the grading of one submission ends.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How the grading of one submission ended. Only `Graded` and `CompileError` have a score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The solution ran on the test set.
    Graded,
    /// The solution could not be built or loaded, and scores 0.
    CompileError,
    /// Grading stopped at the first failed test case, as the caller requested.
    Failed,
    /// No file defines the method, or the files exceed a limit.
    NoSource,
    /// The submission does not determine which code to grade.
    AmbiguousSource,
    /// The solution is in a language that the grader cannot build.
    UnsupportedLanguage,
    /// A toolchain, library or helper file is missing.
    MissingDependency,
    /// The solution failed on a toolchain that is older than LeetCode's.
    OutdatedToolchain,
    /// The host or the grader may have caused the failure.
    InternalError,
}

impl Status {
    /// Returns the name that reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Graded => "graded",
            Self::CompileError => "compile_error",
            Self::Failed => "failed",
            Self::NoSource => "no_source",
            Self::AmbiguousSource => "ambiguous_source",
            Self::UnsupportedLanguage => "unsupported_language",
            Self::MissingDependency => "missing_dependency",
            Self::OutdatedToolchain => "outdated_toolchain",
            Self::InternalError => "internal_error",
        }
    }

    /// Returns whether the status is caused by the submitted files, so that the student must submit
    /// again to get a score.
    pub fn requires_resubmission(self) -> bool {
        matches!(
            self,
            Self::NoSource | Self::AmbiguousSource | Self::UnsupportedLanguage
        )
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
