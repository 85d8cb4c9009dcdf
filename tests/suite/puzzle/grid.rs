//! The constructors and accessors of `Grid`.

use streetgrid::puzzle::{DEFAULT_MAX_SIDE, Grid, GridError, Position, Reason};

/// Builds the same grid twice: once from a literal, and once from packed cells.
fn build_from_literal_and_packed(
    row_count: usize,
    column_count: usize,
) -> [Result<Grid, GridError>; 2] {
    let row = format!("[{}1]", "1,".repeat(column_count - 1));
    let literal = format!("[{}]", vec![row; row_count].join(","));
    let cells = vec![1; row_count * column_count];
    [literal.parse(), Grid::from_packed(column_count, &cells)]
}

#[test]
fn accessors_return_the_size_and_rows() {
    let grid = Grid::from_rows([[2, 4, 3], [6, 5, 1]]).unwrap();
    assert_eq!(grid.row_count(), 2);
    assert_eq!(grid.column_count(), 3);
    assert_eq!(grid.cell_count(), 6);
    assert!(grid.rows().eq([[2, 4, 3], [6, 5, 1]]));
}

#[test]
fn packed_grid_without_columns_or_cells_is_rejected_as_empty() {
    for (column_count, cells) in [(0, &[1][..]), (2, &[])] {
        let error = Grid::from_packed(column_count, cells).unwrap_err();
        assert_eq!(error.reason, Reason::Empty);
    }
}

#[test]
fn unknown_street_is_located_at_any_index() {
    for column_count in (1..40).chain([300]) {
        let cell_count = 8 * column_count;
        for index in (0..cell_count).step_by(1 + cell_count / 150) {
            let mut cells = vec![6; cell_count];
            cells[index] = [0, 7][index % 2];
            let expected = Position {
                row: index / column_count,
                column: index % column_count,
            };
            let error = Grid::from_packed(column_count, &cells).unwrap_err();
            assert_eq!(error.position, Some(expected));
        }
    }
}

#[test]
fn grid_at_the_default_size_limit_is_accepted() {
    for (row_count, column_count) in [(DEFAULT_MAX_SIDE, 3), (3, DEFAULT_MAX_SIDE)] {
        for result in build_from_literal_and_packed(row_count, column_count) {
            let stored_cell_count = result.unwrap().rows().flatten().count();
            assert_eq!(stored_cell_count, row_count * column_count);
        }
    }
}

#[test]
fn grid_beyond_the_default_size_limit_is_rejected() {
    for (row_count, column_count) in [(DEFAULT_MAX_SIDE + 1, 3), (3, DEFAULT_MAX_SIDE + 1)] {
        for result in build_from_literal_and_packed(row_count, column_count) {
            assert_eq!(result.unwrap_err().reason, Reason::TooLarge);
        }
    }
}
