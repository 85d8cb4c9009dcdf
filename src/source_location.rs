//! The position of a test case in a file.

use std::fmt;
use std::sync::Arc;

use crate::escape::escape_control_characters;

/// A position in a corpus. It formats as `file:line`, or `file:line#2` for the second case on a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// The path as the caller gave it, or `stdin`.
    pub file: Arc<str>,
    /// The one-based line number.
    pub line: u64,
    /// The one-based index of the case among those that start on this line.
    pub ordinal: u64,
}

impl SourceLocation {
    /// Writes the location and then `id` in parentheses, with control characters escaped.
    pub(crate) fn write_with_id(
        &self,
        id: Option<&str>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        f.write_str(&escape_control_characters(&self.to_string()))?;
        if let Some(id) = id {
            write!(f, " ({})", escape_control_characters(id))?;
        }
        Ok(())
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.ordinal > 1 {
            write!(f, "#{}", self.ordinal)?;
        }
        Ok(())
    }
}
