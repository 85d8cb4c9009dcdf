//! Validates cells from any input format and assembles them into a [`Grid`].

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::grid::ROW_SENTINEL;
use super::{DEFAULT_MAX_SIDE, Grid, GridError, Position, Reason};

impl Grid {
    /// Creates a grid from rows of street numbers. The grid may have at most [`DEFAULT_MAX_SIDE`]
    /// rows and as many columns.
    pub fn from_rows<Row: AsRef<[i32]>>(
        rows: impl IntoIterator<Item = Row>,
    ) -> Result<Self, GridError> {
        let mut builder = GridBuilder::new(DEFAULT_MAX_SIDE);
        for row in rows {
            for &cell in row.as_ref() {
                builder.push_cell(cell.into());
            }
            builder.end_row();
        }
        builder.finish().cloned()
    }

    /// Creates a grid from one byte per cell, in row-major order. The grid may have at most
    /// [`DEFAULT_MAX_SIDE`] rows and as many columns.
    pub fn from_packed(column_count: usize, cells: &[u8]) -> Result<Self, GridError> {
        let mut builder = GridBuilder::new(DEFAULT_MAX_SIDE);
        builder.push_packed(column_count, cells);
        builder.finish().cloned()
    }
}

/// Builds a grid row by row, and reuses its allocation for the next grid.
///
/// Pushing never fails: [`finish`](Self::finish) reports the first error. Cells beyond the size
/// limit are counted but not stored.
pub struct GridBuilder {
    /// The cells that have been stored so far. They are not validated until `finish`.
    grid: Grid,
    max_side: usize,
    /// The number of cells in the current row.
    row_length: usize,
    /// The length of the longest row that has been ended.
    max_row_length: usize,
    /// The first row whose length differs from that of row 0.
    ragged_row: Option<RaggedRow>,
    /// The first pushed value that does not fit in `u8`, which is kept for the error message. Its
    /// cell in `grid` holds zero, which is not a valid street.
    out_of_range_cell: Option<OutOfRangeCell>,
}

#[derive(Clone, Copy)]
struct RaggedRow {
    index: usize,
    length: usize,
}

#[derive(Clone, Copy)]
struct OutOfRangeCell {
    position: Position,
    value: i64,
}

impl GridBuilder {
    /// Creates a builder that accepts at most `max_side` rows and `max_side` columns.
    pub fn new(max_side: usize) -> Self {
        let grid = Grid {
            cells: Vec::new(),
            row_count: 0,
            column_count: 0,
        };
        Self {
            grid,
            max_side,
            row_length: 0,
            max_row_length: 0,
            ragged_row: None,
            out_of_range_cell: None,
        }
    }

    /// Returns the limit on the number of rows and of columns.
    pub fn max_side(&self) -> usize {
        self.max_side
    }

    /// Removes all cells.
    #[inline]
    pub fn clear(&mut self) {
        self.reset_with_max_side(self.max_side);
    }

    /// Removes all cells, and sets the size limit for the next grid.
    #[inline]
    pub fn reset_with_max_side(&mut self, max_side: usize) {
        let mut cells = std::mem::take(&mut self.grid.cells);
        cells.clear();
        *self = Self::new(max_side);
        self.grid.cells = cells;
    }

    /// Reserves capacity for `cell_count` more cells, but for no more than the size limit allows.
    pub fn reserve(&mut self, cell_count: usize) {
        // Each row occupies one additional cell, for its `ROW_SENTINEL`.
        let max_cell_count = self.max_side.saturating_mul(self.max_side + 1);
        self.grid.cells.reserve(cell_count.min(max_cell_count));
    }

    /// Returns the position of the next cell to be pushed.
    pub fn next_position(&self) -> Position {
        Position {
            row: self.grid.row_count,
            column: self.row_length,
        }
    }

    /// Appends one cell to the current row.
    pub fn push_cell(&mut self, value: i64) {
        let byte = u8::try_from(value).unwrap_or_else(|_| {
            let position = self.next_position();
            self.out_of_range_cell
                .get_or_insert(OutOfRangeCell { position, value });
            0
        });
        self.row_length += 1;
        if self.is_within_limit(self.row_length) {
            self.grid.cells.push(byte);
        }
    }

    /// Appends `cells` to the current row.
    #[inline]
    pub fn push_cells(&mut self, cells: &[u8]) {
        self.row_length += cells.len();
        if self.is_within_limit(self.row_length) {
            self.grid.cells.extend_from_slice(cells);
        }
    }

    /// Returns the cell buffer, so that the caller can append `cell_count` cells to the current row
    /// directly, or `None` if they would exceed the size limit.
    ///
    /// The caller must then call [`commit_row_cells`](Self::commit_row_cells).
    #[inline(always)]
    pub(super) fn reserve_row_cells(&mut self, cell_count: usize) -> Option<&mut Vec<u8>> {
        self.is_within_limit(self.row_length + cell_count)
            .then_some(&mut self.grid.cells)
    }

    /// Adds to the current row the `cell_count` cells that the caller wrote to the cell buffer from
    /// `start_index` on, and discards any bytes after them.
    #[inline(always)]
    pub(super) fn commit_row_cells(&mut self, start_index: usize, cell_count: usize) {
        self.grid.cells.truncate(start_index + cell_count);
        self.row_length += cell_count;
    }

    /// Pushes a whole grid, given as rows of `column_count` cells. Does nothing if `column_count`
    /// is zero.
    pub fn push_packed(&mut self, column_count: usize, cells: &[u8]) {
        if column_count == 0 || cells.is_empty() {
            return;
        }
        if cells.len() < column_count {
            self.ragged_row = Some(RaggedRow {
                index: 0,
                length: cells.len(),
            });
        }
        self.push_rows(cells, column_count, column_count);
        self.grid.column_count = column_count;
    }

    /// Pushes each row of `source`. A row has `width` cells, and consecutive rows start
    /// `source_stride` bytes apart. The last row may be shorter.
    ///
    /// # Panics
    ///
    /// If `source_stride` is zero.
    #[inline]
    pub fn push_rows(&mut self, mut source: &[u8], width: usize, source_stride: usize) {
        // The fast path for narrow grids copies `COPY_BYTES` bytes for each row, because a copy of
        // this constant size compiles to one load and one store. The next row overwrites the bytes
        // that were copied beyond the end of the row.
        const COPY_BYTES: usize = 16;
        // The fast path handles the leading rows that are complete in `source` and from whose start
        // `COPY_BYTES` bytes can be read. The loop at the end handles the other rows.
        let fast_row_count = (source.len() + source_stride)
            .saturating_sub(COPY_BYTES.max(source_stride))
            / source_stride;
        if width < COPY_BYTES
            && self.grid.row_count == 0
            && width.max(fast_row_count) <= self.max_side
            && fast_row_count > 0
        {
            let cells = &mut self.grid.cells;
            let stride = width + 1;
            cells.resize(fast_row_count * stride + COPY_BYTES, 0);
            for row in 0..fast_row_count {
                let destination = &mut cells[row * stride..][..COPY_BYTES];
                destination.copy_from_slice(&source[row * source_stride..][..COPY_BYTES]);
                // Terminate the row, as `end_row` does.
                destination[width] = ROW_SENTINEL;
            }
            cells.truncate(fast_row_count * stride);
            self.grid.row_count = fast_row_count;
            self.grid.column_count = width;
            self.max_row_length = width;
            source = &source[fast_row_count * source_stride..];
        }
        self.reserve(source.len() + source.len() / source_stride + 1);
        for row in source.chunks(source_stride) {
            self.push_cells(&row[..width.min(row.len())]);
            self.end_row();
        }
    }

    /// Ends the current row, and appends the sentinel cell that separates it from the next row.
    #[inline]
    pub fn end_row(&mut self) {
        let length = std::mem::take(&mut self.row_length);
        let index = self.grid.row_count;
        if index == 0 {
            self.grid.column_count = length;
        } else if length != self.grid.column_count {
            self.ragged_row.get_or_insert(RaggedRow { index, length });
        }
        if index < self.max_side {
            self.grid.cells.push(ROW_SENTINEL);
        }
        self.grid.row_count += 1;
        self.max_row_length = self.max_row_length.max(length);
    }

    /// Validates and returns the grid. The last row must have been ended with
    /// [`end_row`](Self::end_row).
    ///
    /// # Errors
    ///
    /// If the grid is invalid. An exceeded size limit takes precedence; otherwise the error is the
    /// first one in row-major order.
    #[inline]
    pub fn finish(&self) -> Result<&Grid, GridError> {
        for (count, unit) in [
            (self.grid.row_count, "rows"),
            (self.max_row_length, "columns"),
        ] {
            if count > self.max_side {
                let limit = self.max_side;
                let message = format!("the grid has {count} {unit}; the limit is {limit}");
                return Err(GridError::new(Reason::TooLarge, message));
            }
        }
        if self.max_row_length == 0 {
            let message = "the grid has no cells; it needs at least one row of one street";
            return Err(GridError::new(Reason::Empty, message));
        }
        // `ROW_SENTINEL` is a valid street number, so the sentinels pass this check.
        if are_all_streets(&self.grid.cells) && self.ragged_row.is_none() {
            Ok(&self.grid)
        } else {
            Err(self.build_first_error())
        }
    }

    /// Returns whether the current row would be within the size limit if it had `row_length` cells.
    #[inline]
    fn is_within_limit(&self, row_length: usize) -> bool {
        row_length <= self.max_side && self.grid.row_count < self.max_side
    }

    #[cold]
    fn build_first_error(&self) -> GridError {
        [self.build_ragged_error(), self.build_unknown_street_error()]
            .into_iter()
            .flatten()
            .min_by_key(|error| error.position)
            .expect("`finish` found a ragged row or an unknown street")
    }

    fn build_ragged_error(&self) -> Option<GridError> {
        let RaggedRow { index, length } = self.ragged_row?;
        let width = self.grid.column_count;
        let message = format!("row {index} has length {length}, but the grid's width is {width}");
        let position = Position {
            row: index,
            column: length.min(width),
        };
        Some(GridError::new(Reason::Ragged, message).with_position(position))
    }

    fn build_unknown_street_error(&self) -> Option<GridError> {
        // Find the first invalid block of cells with the SIMD check, and then search that block one
        // cell at a time.
        const BLOCK_LENGTH: usize = 1024;
        let cells = &self.grid.cells;
        let mut blocks = cells.chunks(BLOCK_LENGTH);
        let block_start = BLOCK_LENGTH * blocks.position(|block| !are_all_streets(block))?;
        let mut remaining_cells = cells[block_start..].iter();
        let index = block_start + remaining_cells.position(|&cell| !is_street(cell))?;

        let position = self.grid.index_to_position(index);
        let out_of_range_cell = self
            .out_of_range_cell
            .filter(|cell| cell.position == position);
        let value = match out_of_range_cell.map(|cell| cell.value) {
            // The parser saturates a number that does not fit in `i64`.
            Some(i64::MAX | i64::MIN) => "a huge number".to_owned(),
            Some(value) => value.to_string(),
            None => cells[index].to_string(),
        };
        let message = format!("cell {position} is {value}; streets are numbered 1 to 6");
        Some(GridError::new(Reason::UnknownStreet, message).with_position(position))
    }
}

fn is_street(cell: u8) -> bool {
    (1..=6).contains(&cell)
}

/// Returns whether every cell is a valid street number.
///
/// It checks 64 cells at a time. The last vector is aligned to the end of `cells`, so it may
/// overlap the previous one.
#[inline]
fn are_all_streets(cells: &[u8]) -> bool {
    let Some(last_vector) = cells.last_chunk() else {
        // `fold` has no early exit, so the compiler can vectorise it.
        return cells.iter().fold(true, |all, &cell| all & is_street(cell));
    };
    // Subtracting 1 maps the valid numbers to `0..6` and wraps zero to 255, so one comparison
    // checks both bounds.
    dispatch!(Level::new(), simd => {
        let mut max = u8x64::load_array_ref(simd, last_vector) - 1;
        for vector in cells.as_chunks().0 {
            max = max.max(u8x64::load_array_ref(simd, vector) - 1);
        }
        max.simd_lt(6).all_true()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_beyond_the_size_limit_are_not_stored() {
        for (row_count, column_count) in [(100_000, 1), (100_000, 10), (10, 100_000)] {
            let mut builder = GridBuilder::new(10);
            builder.push_packed(column_count, &vec![1; row_count * column_count]);
            assert!(builder.grid.cells.capacity() < 300);
            assert_eq!(builder.finish().unwrap_err().reason, Reason::TooLarge);
        }
    }

    #[test]
    fn grid_at_the_size_limit_is_accepted() {
        let mut builder = GridBuilder::new(10);
        builder.push_packed(10, &[1; 100]);
        assert_eq!(builder.finish().unwrap().cell_count(), 100);
    }
}
