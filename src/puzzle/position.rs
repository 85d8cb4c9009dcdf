//! The coordinates of a cell.

use std::fmt;

use super::Direction;

/// The zero-based coordinates of a cell. Positions are ordered by row, then by column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The row index, from the top.
    pub row: usize,
    /// The column index, from the left.
    pub column: usize,
}

impl Position {
    /// The upper-left cell, where every walk begins.
    pub const START: Self = Self { row: 0, column: 0 };

    /// Returns the adjacent cell in the direction `side`, or `None` if that cell is outside the
    /// grid. `goal` is the lower-right cell of the grid.
    pub fn neighbour(self, side: Direction, goal: Self) -> Option<Self> {
        let (row_delta, column_delta) = side.delta();
        let row = self.row.wrapping_add_signed(row_delta);
        let column = self.column.wrapping_add_signed(column_delta);
        (row <= goal.row && column <= goal.column).then_some(Self { row, column })
    }

    /// Returns the position with `row` and `column` swapped.
    pub fn transposed(self) -> Self {
        Self {
            row: self.column,
            column: self.row,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.row, self.column)
    }
}
