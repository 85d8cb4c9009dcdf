//! Converts the items of a parser to entries by attaching source locations.

use std::sync::Arc;

use super::formats::{Item, ParsedCase};
use super::{Case, Entry, Label, ReadError, SourceLocation};

/// Converts the items of one file, which must be passed in order.
pub(super) struct Locator {
    last_case_location: SourceLocation,
    reads_labels: bool,
}

impl Locator {
    pub fn new(file_name: &str, reads_labels: bool) -> Self {
        Self {
            last_case_location: SourceLocation {
                file: Arc::from(file_name),
                line: 0,
                ordinal: 0,
            },
            reads_labels,
        }
    }

    /// Converts `item` to an entry. Returns `None` if `item` is a diagnostic about labels and
    /// `reads_labels` is false.
    #[inline(always)]
    pub fn attach_location(&mut self, item: Item) -> Option<Entry> {
        let file = &self.last_case_location.file;
        match item {
            Item::Case(case) => Some(Ok(self.locate_case(case))),
            Item::UnassociatedData { cause, .. }
                if !self.reads_labels && cause.is_about_labels() =>
            {
                None
            }
            Item::UnassociatedData { line, cause } => {
                let location = SourceLocation {
                    file: Arc::clone(file),
                    line,
                    ordinal: 1,
                };
                Some(Err(ReadError::UnassociatedData { location, cause }))
            }
            Item::FatalError(cause) => {
                let file = file.to_string();
                Some(Err(ReadError::File { file, cause }))
            }
        }
    }

    #[inline(always)]
    fn locate_case(&mut self, case: ParsedCase) -> Case {
        let location = &mut self.last_case_location;
        if location.line == case.line {
            location.ordinal += 1;
        } else {
            location.line = case.line;
            location.ordinal = 1;
        }
        let label = if self.reads_labels {
            case.label
        } else {
            Label::Missing
        };
        Case {
            id: case.id,
            source_id: case.source_id,
            location: location.clone(),
            grid: case.grid,
            label,
            record_error: case.record_error,
        }
    }
}
