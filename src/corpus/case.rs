//! A test case, as read from a file.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use compact_str::CompactString;

use super::{Diagnostic, Label, ReadError, SourceLocation};
use crate::puzzle::{Grid, GridError, GridSource, Reason};

/// One result of reading a corpus: a case, or an error that belongs to no case.
pub type Entry = Result<Case, ReadError>;

/// A grid with its label, as read from a file.
#[derive(Clone, Debug)]
pub struct Case {
    /// The value of the record's id key.
    pub id: Option<CompactString>,
    /// The value of the record's `source_id` key: the id that the case had before renumbering.
    pub source_id: Option<Box<str>>,
    /// Where the case starts.
    pub location: SourceLocation,
    /// The grid, or the reason why the case has no valid grid.
    pub grid: Result<Grid, GridError>,
    /// The expected result according to the file.
    pub label: Label,
    /// If the record itself is malformed, the diagnostic from which the error in `grid` was
    /// created.
    pub record_error: Option<Box<Diagnostic>>,
}

impl Case {
    /// Returns the id, or the location if the case has no id.
    pub fn name(&self) -> Cow<'_, str> {
        match &self.id {
            Some(id) => Cow::Borrowed(id),
            None => Cow::Owned(self.location.to_string()),
        }
    }

    /// Returns whether `name` is the id, the location, or the file name with or without its
    /// extension.
    pub fn matches_name(&self, name: &str) -> bool {
        let path = Path::new(&*self.location.file);
        self.id.as_deref() == Some(name)
            || self.location.to_string() == name
            || path.ends_with(name)
            || path.file_stem().is_some_and(|stem| stem == name)
    }
}

/// Formats as `file:line (id)`, with control characters escaped.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.write_with_id(self.id.as_deref(), f)
    }
}

/// A [`ReadError`] is presented as an empty grid, so that a batch gets one verdict for each entry.
impl GridSource for Entry {
    fn grid(&self) -> Result<&Grid, &GridError> {
        static PLACEHOLDER_ERROR: LazyLock<GridError> =
            LazyLock::new(|| GridError::new(Reason::Empty, ""));
        match self {
            Ok(case) => case.grid.as_ref(),
            Err(_) => Err(&PLACEHOLDER_ERROR),
        }
    }
}
