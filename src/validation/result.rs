//! A case with its verdict, and the finding that results from them.

use std::fmt;

use crate::corpus::{Case, Diagnostic, LabelError};
use crate::escape::escape_control_characters;
use crate::puzzle::{GridError, Verdict};

/// A case and the verdict on its grid.
#[derive(Clone, Debug)]
pub struct ValidatedCase {
    /// The case as it was read.
    pub case: Case,
    /// Whether the grid has a path, or why the grid is invalid.
    pub verdict: Verdict,
}

impl ValidatedCase {
    /// Returns whether the label equals the verdict, or `None` if the grid is invalid or the label
    /// is not a boolean.
    pub fn matches_label(&self) -> Option<bool> {
        let has_path = *self.verdict.as_ref().ok()?;
        Some(self.case.label.known()? == has_path)
    }

    /// Returns the defect of the case, if it has one. If the grid is invalid, the label is not
    /// checked.
    #[inline]
    pub fn get_finding(&self) -> Option<Finding<'_>> {
        match (&self.verdict, &self.case.record_error) {
            (Err(_), Some(diagnostic)) => Some(Finding::InvalidRecord(diagnostic)),
            (Err(error), None) => Some(Finding::InvalidGrid(error)),
            (&Ok(has_path), _) if self.case.label.known() == Some(!has_path) => {
                Some(Finding::WrongLabel { has_path })
            }
            (Ok(_), _) => self.case.label.error().map(Finding::InvalidLabel),
        }
    }
}

/// A defect of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding<'a> {
    /// The grid is invalid.
    InvalidGrid(&'a GridError),
    /// The record is malformed, so it provides no grid.
    InvalidRecord(&'a Diagnostic),
    /// The label is the opposite of the verdict.
    WrongLabel {
        /// The verdict.
        has_path: bool,
    },
    /// The label is malformed or ambiguous.
    InvalidLabel(&'a LabelError),
}

/// Formats the message with control characters escaped.
impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match self {
            Self::InvalidGrid(error) => format!("invalid grid: {}", error.message),
            Self::InvalidRecord(diagnostic) => format!("invalid grid: {diagnostic}"),
            Self::WrongLabel { has_path: true } => {
                "wrong label: the label is false, but the grid has a path".to_owned()
            }
            Self::WrongLabel { has_path: false } => {
                "wrong label: the label is true, but the grid has no path".to_owned()
            }
            Self::InvalidLabel(error) => format!("invalid label: {error}"),
        };
        f.write_str(&escape_control_characters(&message))
    }
}
