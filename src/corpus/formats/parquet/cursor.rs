//! Converts the levels and scalars of one column to a [`Value`] for each row.
//!
//! Each entry of a column has a repetition level and a definition level. The nesting depth of a
//! list is the number of lists that enclose it, so the outermost list has depth 0.

use super::column::{ColumnData, Values, is_encoded_number};
use super::schema::Column;
use crate::corpus::Role;
use crate::corpus::formats::contest;
use crate::corpus::formats::item::GridResult;
use crate::corpus::formats::record::Value;
use crate::puzzle::{Grid, GridBuilder, GridError, Position, Reason, literal};

/// The number of nested lists in a grid: a list of rows, each of which is a list of cells.
const GRID_LIST_DEPTH: usize = 2;

/// A position in the decoded data of one column, from which rows are read in order.
pub(super) struct ColumnCursor<'a> {
    column: &'a Column,
    data: &'a ColumnData,
    is_grid_column: bool,
    /// Whether the scalars are numbers, as opposed to strings or booleans.
    is_numeric: bool,
    /// The repetition levels as bytes, which can be searched with vector instructions.
    repetition_levels: Vec<u8>,
    /// The scalars converted to grid cells, or `None` if the column cannot contain grids as nested
    /// lists.
    cells: Option<Vec<u8>>,
    /// Whether every entry has a scalar, so that no value is null and no list is empty.
    is_dense: bool,
    /// The index of the next entry in the arrays of levels.
    entry_index: usize,
    /// The index of the next scalar in the array of values.
    value_index: usize,
}

impl<'a> ColumnCursor<'a> {
    pub fn new(column: &'a Column, data: &'a ColumnData) -> Self {
        let is_grid_column = column.has_role(Role::Grid);
        let is_numeric = is_encoded_number(&column.descriptor)
            || !matches!(data.values, Values::Text(_) | Values::Boolean(_));
        let has_grids =
            column.element_levels.len() >= GRID_LIST_DEPTH && (is_grid_column || is_numeric);
        let repetition_levels = data.levels.repetition.iter();
        Self {
            column,
            data,
            is_grid_column,
            is_numeric,
            repetition_levels: repetition_levels.map(|&level| level as u8).collect(),
            cells: has_grids.then(|| data.convert_to_cells()),
            is_dense: data.value_count() == data.level_count(),
            entry_index: 0,
            value_index: 0,
        }
    }

    /// Reads the value of the next row.
    #[inline(always)]
    pub fn read_row(&mut self, builder: &mut GridBuilder) -> Value {
        if self.column.element_levels.is_empty() {
            return self.read_scalar(builder);
        }
        // Only a corrupt file has fewer rows in its levels than in its page headers.
        let Some(later_levels) = self.repetition_levels.get(self.entry_index + 1..) else {
            return Value::Null;
        };
        let later_entry_count = memchr::memchr(0, later_levels).unwrap_or(later_levels.len());
        let end = self.entry_index + 1 + later_entry_count;
        match self.try_read_valid_grid(0, end, builder) {
            Some(grid) => Value::Grid(Ok(grid.clone())),
            None => self.read_list(0, end, builder),
        }
    }

    /// Reads the list at the cursor, which is at nesting depth `depth` and ends before the entry
    /// index `end`.
    fn read_list(&mut self, depth: usize, end: usize, builder: &mut GridBuilder) -> Value {
        let remaining_depth = self.column.element_levels.len() - depth;
        let state = self.get_list_state(depth);
        if state == ListState::Null {
            self.skip_to(end);
            return Value::Null;
        }
        if remaining_depth == GRID_LIST_DEPTH && self.cells.is_some() {
            let result = self.read_grid_by_cell(depth, end, builder);
            self.skip_to(end);
            return Value::Grid(result);
        }
        if remaining_depth == 1 && self.is_grid_column && self.is_numeric {
            self.skip_to(end);
            let message = "the grid is a flat list of numbers; expected a list of rows";
            return Value::Grid(Err(GridError::new(Reason::Syntax, message)));
        }
        let mut elements = Vec::new();
        while state == ListState::NonEmpty && self.entry_index < end {
            elements.push(if remaining_depth == 1 {
                self.read_scalar(builder)
            } else {
                let element_end = self.find_element_end(depth, end);
                match self.try_read_valid_grid(depth + 1, element_end, builder) {
                    Some(grid) => Value::Grid(Ok(grid.clone())),
                    None => self.read_list(depth + 1, element_end, builder),
                }
            });
        }
        self.skip_to(end);
        Value::List(elements)
    }

    #[inline(always)]
    fn read_scalar(&mut self, builder: &mut GridBuilder) -> Value {
        let Some(index) = self.advance().filter(|&index| !self.data.is_missing(index)) else {
            return Value::Null;
        };
        match &self.data.values {
            Values::Text(text) if self.is_grid_column && self.column.element_levels.is_empty() => {
                Value::Grid(contest::parse_grid_with_builder(text.get(index), builder))
            }
            _ => Value::Text(self.data.format_value(index)),
        }
    }

    /// The fast path: if the list at the cursor is a valid grid, reads it by copying whole rows.
    /// Otherwise returns `None` and does not move the cursor. `depth` and `end` have the same
    /// meaning as in [`read_list`](Self::read_list).
    #[inline(always)]
    fn try_read_valid_grid<'b>(
        &mut self,
        depth: usize,
        end: usize,
        builder: &'b mut GridBuilder,
    ) -> Option<&'b Grid> {
        let is_at_grid_depth = self.column.element_levels.len() - depth == GRID_LIST_DEPTH;
        let cells = self.cells.as_deref().filter(|_| is_at_grid_depth)?;
        let column_count = self.find_uniform_width(depth, end)?;
        let cell_count = end - self.entry_index;
        builder.clear();
        builder.push_packed(column_count, &cells[self.value_index..][..cell_count]);
        let grid = builder.finish().ok()?;
        self.entry_index = end;
        self.value_index += cell_count;
        Some(grid)
    }

    /// Returns the width of the grid at the cursor, if it is rectangular and has no null.
    #[inline]
    fn find_uniform_width(&self, depth: usize, end: usize) -> Option<usize> {
        let levels = &self.repetition_levels[self.entry_index..end];
        if self.count_values(end) != levels.len() {
            return None;
        }
        // The first cell of each row has a lower repetition level than the other cells.
        let same_row_level = (depth + GRID_LIST_DEPTH) as u8;
        let starts_row = |level: &u8| *level < same_row_level;
        let width = 1 + levels[1..]
            .iter()
            .take_while(|level| !starts_row(level))
            .count();
        let row_count: u32 = levels
            .iter()
            .map(|level| u32::from(starts_row(level)))
            .sum();
        let is_rectangular = width * row_count as usize == levels.len()
            && levels.iter().step_by(width).all(starts_row);
        is_rectangular.then_some(width)
    }

    /// The slow path: reads a grid one cell at a time, so that an error can include the original
    /// value of an invalid cell. After an error, the cursor may be before `end`.
    #[cold]
    fn read_grid_by_cell(
        &mut self,
        depth: usize,
        end: usize,
        builder: &mut GridBuilder,
    ) -> GridResult {
        builder.clear();
        let has_rows = self.get_list_state(depth) == ListState::NonEmpty;
        while has_rows && self.entry_index < end {
            let row_end = self.find_element_end(depth, end);
            match self.get_list_state(depth + 1) {
                ListState::Null => {
                    let position = builder.next_position();
                    let message = format!("row {} is null; expected a list", position.row);
                    return Err(GridError::new(Reason::Syntax, message).with_position(position));
                }
                ListState::Empty => self.skip_to(row_end),
                ListState::NonEmpty => {
                    while self.entry_index < row_end {
                        self.read_cell(builder)?;
                    }
                }
            }
            builder.end_row();
        }
        builder.finish().cloned()
    }

    fn read_cell(&mut self, builder: &mut GridBuilder) -> Result<(), GridError> {
        let position = builder.next_position();
        let Some(index) = self.advance() else {
            return Err(build_cell_error(position, "null"));
        };
        let cell = self.cells.as_deref().unwrap_or_default()[index];
        if cell != 0 {
            builder.push_cell(cell.into());
            return Ok(());
        }
        let text = self.data.format_value(index);
        let Some((value, [])) = literal::parse_integer_prefix(text.as_bytes()) else {
            return Err(build_cell_error(position, &text));
        };
        builder.push_cell(value);
        Ok(())
    }

    /// Returns whether the current list at nesting depth `depth` is null, empty or non-empty.
    #[inline]
    fn get_list_state(&self, depth: usize) -> ListState {
        let level = self.data.levels.definition[self.entry_index];
        match self.column.element_levels[depth] - level {
            ..=0 => ListState::NonEmpty,
            1 => ListState::Empty,
            _ => ListState::Null,
        }
    }

    /// Returns the exclusive end index of the current element of the list at nesting depth `depth`.
    /// The result is at most `list_end`.
    fn find_element_end(&self, depth: usize, list_end: usize) -> usize {
        let starts_element =
            |&index: &usize| usize::from(self.repetition_levels[index]) <= depth + 1;
        (self.entry_index + 1..list_end)
            .find(starts_element)
            .unwrap_or(list_end)
    }

    /// Advances by one entry. Returns the index of its scalar, or `None` if the entry has no
    /// scalar.
    #[inline]
    fn advance(&mut self) -> Option<usize> {
        let index = self.value_index;
        self.skip_to(self.entry_index + 1);
        (self.value_index > index).then_some(index)
    }

    #[inline]
    fn skip_to(&mut self, end: usize) {
        self.value_index += self.count_values(end);
        self.entry_index = end;
    }

    /// Counts the scalars between the cursor and the entry index `end`.
    #[inline]
    fn count_values(&self, end: usize) -> usize {
        if self.is_dense {
            return end - self.entry_index;
        }
        let max_level = self.column.descriptor.max_def_level();
        let levels = &self.data.levels.definition[self.entry_index..end];
        levels.iter().filter(|&&level| level == max_level).count()
    }
}

/// Returns the error for a cell whose `text` is not an integer. As in a grid literal, the reason is
/// [`Reason::Syntax`] unless the cell is a number.
fn build_cell_error(position: Position, text: &str) -> GridError {
    let mut error = literal::build_non_integer_error(position, text.as_bytes());
    if !text.parse().is_ok_and(f64::is_finite) {
        error.reason = Reason::Syntax;
    }
    error
}

#[derive(Clone, Copy, PartialEq)]
enum ListState {
    Null,
    Empty,
    NonEmpty,
}
