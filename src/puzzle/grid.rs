//! The grid type, which is valid by construction.

use super::{Direction, Position, Street};

/// The default limit on the number of rows and of columns.
pub const DEFAULT_MAX_SIDE: usize = 2000;

/// The limit on the number of rows and of columns in the puzzle's statement.
pub const PUZZLE_MAX_SIDE: usize = 300;

/// The sentinel cell that is stored after each row. It is a vertical street, which cannot be
/// entered from the left or the right. A walk that leaves a row horizontally therefore stops at the
/// sentinel, without a bounds check on the column.
pub(super) const ROW_SENTINEL: u8 = Street::UpDown.number();

/// A non-empty rectangle of streets.
///
/// `Display` writes a compact literal, such as `[[4,1],[6,1]]`. `FromStr` accepts a literal with
/// brackets or braces, any whitespace, trailing commas and the prefix `grid =`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Grid {
    /// Street numbers in row-major order, with a [`ROW_SENTINEL`] after each row.
    pub(super) cells: Vec<u8>,
    pub(super) row_count: usize,
    pub(super) column_count: usize,
}

impl Grid {
    /// Creates a grid by calling `get_street` for each position, in row-major order.
    ///
    /// # Panics
    ///
    /// If `row_count` or `column_count` is zero.
    pub fn from_fn(
        row_count: usize,
        column_count: usize,
        mut get_street: impl FnMut(Position) -> Street,
    ) -> Self {
        assert!(
            row_count > 0 && column_count > 0,
            "row_count and column_count must be positive"
        );
        let mut cells = Vec::with_capacity(row_count * (column_count + 1));
        for row in 0..row_count {
            let streets = (0..column_count).map(|column| get_street(Position { row, column }));
            cells.extend(streets.map(Street::number));
            cells.push(ROW_SENTINEL);
        }
        Self {
            cells,
            row_count,
            column_count,
        }
    }

    /// Returns the grid reflected in its main diagonal. The result has a path exactly if this grid
    /// has one.
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.column_count, self.row_count, |position| {
            self.street(position.transposed())
                .map_sides(Direction::transposed)
        })
    }

    /// Returns the grid rotated by 180 degrees, which swaps the start and the goal. The result has
    /// a path exactly if this grid has one.
    pub fn reversed(&self) -> Self {
        let goal = self.goal();
        Self::from_fn(self.row_count, self.column_count, |position| {
            let source = Position {
                row: goal.row - position.row,
                column: goal.column - position.column,
            };
            self.street(source).map_sides(Direction::opposite)
        })
    }

    /// Returns the number of rows.
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// Returns the number of columns.
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// Returns the number of cells.
    pub fn cell_count(&self) -> usize {
        self.row_count * self.column_count
    }

    /// Returns the position of the lower-right cell.
    pub fn goal(&self) -> Position {
        Position {
            row: self.row_count - 1,
            column: self.column_count - 1,
        }
    }

    /// Returns the street numbers of each row, from top to bottom.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.cells
            .chunks_exact(self.stride())
            .map(|row| &row[..self.column_count])
    }

    /// Returns the street at `position`.
    ///
    /// # Panics
    ///
    /// If `position` is outside the grid.
    pub fn street(&self, position: Position) -> Street {
        assert!(
            position.column < self.column_count,
            "{position} is outside the grid"
        );
        let number = self.cells[position.row * self.stride() + position.column];
        Street::ALL[usize::from(number) - 1]
    }

    /// Returns the distance in `cells` between the starts of consecutive rows.
    pub(super) fn stride(&self) -> usize {
        self.column_count + 1
    }

    /// Returns the goal's index in `cells`, where only the last row's sentinel follows it.
    pub(super) fn goal_index(&self) -> usize {
        self.cells.len() - 2
    }

    /// Converts an index in `cells` to a position.
    pub(super) fn index_to_position(&self, index: usize) -> Position {
        Position {
            row: index / self.stride(),
            column: index % self.stride(),
        }
    }
}
