//! A valid grid and its expected answer.

use std::fmt;

use compact_str::CompactString;

use super::TestId;
use crate::escape::escape_control_characters;
use crate::puzzle::{Grid, PUZZLE_MAX_SIDE};
use crate::source_location::SourceLocation;

/// One test of a set.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// The test's number and group, if it belongs to a set that `generate` or `convert` wrote.
    pub test_id: Option<TestId>,
    /// The id of the record from which the test was read.
    pub source_id: Option<CompactString>,
    /// The file and line from which the test was read.
    pub location: Option<SourceLocation>,
    /// A description of the record's wrong or invalid label. It does not affect scores.
    pub label_problem: Option<String>,
    /// The grid that a solution receives.
    pub grid: Grid,
    /// Whether the grid has a path, as computed by the engine.
    pub expected: bool,
}

/// A grid with more than [`PUZZLE_MAX_SIDE`] rows or columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the {row_count} x {column_count} grid exceeds the puzzle's limit of \
     {PUZZLE_MAX_SIDE} x {PUZZLE_MAX_SIDE}"
)]
pub struct GridTooLarge {
    /// The number of rows in the grid.
    pub row_count: usize,
    /// The number of columns in the grid.
    pub column_count: usize,
}

impl TestCase {
    /// Creates a test that belongs to no set or file.
    pub fn new(grid: Grid) -> Self {
        Self {
            test_id: None,
            source_id: None,
            location: None,
            label_problem: None,
            expected: grid.has_path(),
            grid,
        }
    }

    /// Returns the group in which the test is scored.
    pub fn group(&self) -> Option<&str> {
        self.test_id.as_ref()?.group.as_deref()
    }

    /// Returns the test's `test_id` as text, or else its `source_id`, or else its `location`.
    pub fn id(&self) -> String {
        self.list_ids().next().unwrap_or_default()
    }

    /// Returns the id for the students' copy of a set, which omits the group.
    pub fn blind_id(&self) -> String {
        match &self.test_id {
            Some(test_id) => test_id.without_group().to_string(),
            None => self.id(),
        }
    }

    /// Lists every id by which an answer file may refer to the test.
    pub(crate) fn list_ids(&self) -> impl Iterator<Item = String> {
        let test_ids = self
            .test_id
            .iter()
            .flat_map(|test_id| [test_id.to_string(), test_id.without_group().to_string()]);
        test_ids
            .chain(self.source_id.iter().map(ToString::to_string))
            .chain(self.location.iter().map(ToString::to_string))
    }

    /// Checks the grid against the size limit in the puzzle's statement.
    pub fn check_size_limit(&self) -> Result<(), GridTooLarge> {
        let row_count = self.grid.row_count();
        let column_count = self.grid.column_count();
        if row_count.max(column_count) > PUZZLE_MAX_SIDE {
            return Err(GridTooLarge {
                row_count,
                column_count,
            });
        }
        Ok(())
    }
}

/// Formats the location and id, with control characters escaped.
impl fmt::Display for TestCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => location.write_with_id(self.source_id.as_deref(), f),
            None => f.write_str(&escape_control_characters(&self.id())),
        }
    }
}
