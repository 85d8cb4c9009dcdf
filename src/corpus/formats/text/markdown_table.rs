//! Uses the header of a Markdown table to find the label in each row.

use crate::corpus::formats::heuristics;
use crate::corpus::{KeyTable, Role};

/// The columns of a Markdown table, according to its header row.
pub(super) struct TableHeader {
    column_count: usize,
    /// The index of the column that has the preferred label key.
    label_column: Option<usize>,
}

impl TableHeader {
    /// Parses `row` as a header. Returns `None` if it has only one cell or may contain a grid.
    pub fn parse(row: &str, keys: &KeyTable) -> Option<Self> {
        let label_column = split_cells(row)
            .enumerate()
            .filter_map(|(index, cell)| Some((index, keys.match_key(cell.trim())?)))
            .filter(|(_, key_match)| key_match.role == Role::Label)
            .min_by_key(|(_, key_match)| key_match.rank)
            .map(|(index, _)| index);
        let column_count = split_cells(row).count();
        let is_header = column_count > 1 && !row.contains(['[', '{']);
        is_header.then_some(Self {
            column_count,
            label_column,
        })
    }

    /// Rewrites `row` as its grid cells followed by `Expected: LABEL`.
    ///
    /// If the table has no label column, any other cell may be the label and is kept. Numeric cells
    /// are still removed, because a row number could be read as a label. A row without a grid
    /// becomes empty.
    pub fn normalize_row(&self, row: &mut String) {
        if split_cells(row).count() != self.column_count {
            return;
        }
        let mut normalized = String::new();
        for cell in split_cells(row) {
            let may_be_label =
                self.label_column.is_none() && !heuristics::has_only_grid_characters(cell);
            if has_brackets(cell) || may_be_label {
                normalized.extend([cell, "|"]);
            }
        }
        if let Some(index) = self.label_column
            && let Some(label) = split_cells(row).nth(index)
            && !label.trim().is_empty()
        {
            normalized.extend(["Expected: ", label, "|"]);
        }
        if !has_brackets(&normalized) {
            normalized.clear();
        }
        *row = normalized;
    }
}

fn has_brackets(text: &str) -> bool {
    text.contains(['[', '{', ']', '}'])
}

fn split_cells(row: &str) -> impl Iterator<Item = &str> {
    row.trim().trim_prefix('|').trim_suffix('|').split('|')
}
