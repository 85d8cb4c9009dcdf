//! The case that the text parser is currently reading.

use super::tokens::LabelKind;
use crate::corpus::Label;
use crate::corpus::formats::item::GridResult;
use crate::corpus::formats::{Item, ParsedCase};

/// The most recent grid, and the labels that have followed it so far.
pub(super) struct OpenCase {
    start_line: u64,
    /// The line on which the grid literal ends.
    pub end_line: u64,
    grid: GridResult,
    /// Whether the grid follows `Input:`.
    pub is_example: bool,
    output_label: Label,
    expected_label: Label,
    /// The number of prose segments since the grid or its last label. A segment ends at a marker or
    /// at the end of its line.
    pub prose_count: u32,
}

impl OpenCase {
    pub fn new(start_line: u64, end_line: u64, grid: GridResult, is_example: bool) -> Self {
        Self {
            start_line,
            end_line,
            grid,
            is_example,
            output_label: Label::Missing,
            expected_label: Label::Missing,
            prose_count: 0,
        }
    }

    pub fn has_label(&self) -> bool {
        self.output_label != Label::Missing || self.expected_label != Label::Missing
    }

    /// Returns the label of `kind` if it is true or false.
    pub fn get_label_value(&self, kind: LabelKind) -> Option<bool> {
        match kind {
            LabelKind::Output => self.output_label.known(),
            LabelKind::Expected => self.expected_label.known(),
        }
    }

    pub fn set_label(&mut self, kind: LabelKind, label: Label) {
        match kind {
            LabelKind::Output => self.output_label = label,
            LabelKind::Expected => self.expected_label = label,
        }
    }

    /// Converts the case to an item. An `Expected:` label takes priority over an `Output:` label.
    #[inline]
    pub fn into_item(self) -> Item {
        let label = match self.expected_label {
            Label::Missing => self.output_label,
            label => label,
        };
        Item::Case(ParsedCase::with_label(self.start_line, self.grid, label))
    }
}
