//! The output of a parser.

use compact_str::CompactString;

use crate::corpus::{Diagnostic, FileError, Label};
use crate::puzzle::{Grid, GridError};

/// A valid grid, or the reason why the grid is invalid.
pub type GridResult = Result<Grid, GridError>;

/// An [`Entry`](crate::corpus::Entry) that has a line number instead of a source location.
#[derive(Debug)]
pub enum Item {
    Case(ParsedCase),
    UnassociatedData {
        line: u64,
        cause: Diagnostic,
    },
    /// An error after which the parser returns no more items.
    FatalError(FileError),
}

/// A [`Case`](crate::corpus::Case) that has a line number instead of a source location.
#[derive(Debug)]
pub struct ParsedCase {
    pub line: u64,
    pub id: Option<CompactString>,
    pub source_id: Option<Box<str>>,
    pub grid: GridResult,
    pub label: Label,
    pub record_error: Option<Box<Diagnostic>>,
}

impl ParsedCase {
    /// Creates a case that has no id and no label.
    #[inline]
    pub fn new(line: u64, grid: GridResult) -> Self {
        Self::with_label(line, grid, Label::Missing)
    }

    /// Creates a case that has no id.
    #[inline]
    pub fn with_label(line: u64, grid: GridResult, label: Label) -> Self {
        Self {
            line,
            id: None,
            source_id: None,
            grid,
            label,
            record_error: None,
        }
    }

    /// Creates the invalid case that represents a malformed record.
    pub fn from_diagnostic(line: u64, diagnostic: Diagnostic) -> Self {
        let mut case = Self::new(line, Err(GridError::from(&diagnostic)));
        case.record_error = Some(Box::new(diagnostic));
        case
    }
}
