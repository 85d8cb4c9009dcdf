//! Selects the part of a grid that is rendered.

use std::ops::Range;

use crate::puzzle::{Grid, Position};

/// The minimum number of visible rows and columns, which lets the cell at the centre of the region
/// appear with its neighbours.
const MIN_VISIBLE_LENGTH: usize = 3;

/// A rectangular range of cells.
pub(super) struct Region {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Region {
    /// Selects up to `max_row_count` x `max_column_count` cells of `grid`, centred on `focus` as
    /// far as the grid's edges allow.
    pub fn around(
        focus: Position,
        grid: &Grid,
        max_row_count: usize,
        max_column_count: usize,
    ) -> Self {
        Self {
            rows: crop_range(grid.row_count(), max_row_count, focus.row),
            columns: crop_range(grid.column_count(), max_column_count, focus.column),
        }
    }

    pub fn contains(&self, cell: Position) -> bool {
        self.rows.contains(&cell.row) && self.columns.contains(&cell.column)
    }
}

/// Selects the visible rows or columns: a subrange of `0..total_length` around `focus_index`.
fn crop_range(total_length: usize, max_length: usize, focus_index: usize) -> Range<usize> {
    let length = max_length.max(MIN_VISIBLE_LENGTH).min(total_length);
    let start = focus_index
        .saturating_sub(length / 2)
        .min(total_length - length);
    start..start + length
}
