//! Draws a region of a grid cell by cell, with the walks on top.

use std::fmt::{self, Write};

use super::{BORDER_COLOUR, CELL_COLOUR, CELL_SIZE, HIGHLIGHT_COLOUR, LABEL_COLOUR, WALK_COLOURS};
use crate::puzzle::render::Explanation;
use crate::puzzle::render::crop::Region;
use crate::puzzle::{Direction, Grid, Position};

const START_AND_GOAL_COLOUR: &str = "#fff8c5";
const STREET_COLOUR: &str = "#afb8c1";
const HALF_CELL: isize = CELL_SIZE as isize / 2;

/// A point or displacement in pixels. It displays as `x y`, as SVG path data requires.
#[derive(Clone, Copy)]
struct Point {
    x: isize,
    y: isize,
}

impl Point {
    /// Returns the centre of `cell`, relative to the upper-left corner of `region`.
    fn from_cell(cell: Position, region: &Region) -> Self {
        Self {
            x: compute_centre_coordinate(cell.column - region.columns.start),
            y: compute_centre_coordinate(cell.row - region.rows.start),
        }
    }

    /// Returns the displacement from the centre of a cell to the middle of `side`.
    fn from_side(side: Direction) -> Self {
        let (row_delta, column_delta) = side.delta();
        Self {
            x: column_delta * HALF_CELL,
            y: row_delta * HALF_CELL,
        }
    }

    fn translate(self, displacement: Self) -> Self {
        Self {
            x: self.x + displacement.x,
            y: self.y + displacement.y,
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.x, self.y)
    }
}

/// Returns the pixel coordinate of the centre of a row or column, given its index in the region.
fn compute_centre_coordinate(visible_index: usize) -> isize {
    (visible_index * CELL_SIZE).cast_signed() + HALF_CELL
}

pub(super) fn write_close_up(
    writer: &mut impl Write,
    explanation: &Explanation<'_>,
    region: &Region,
) -> fmt::Result {
    write_cells(writer, explanation.grid, region)?;
    write_walks(writer, explanation, region)?;
    write_blocked_markers(writer, explanation, region)?;
    write_start_and_goal_labels(writer, explanation.grid, region)
}

/// Writes the cells, with the column numbers above them and the row numbers to their left.
fn write_cells(writer: &mut impl Write, grid: &Grid, region: &Region) -> fmt::Result {
    writeln!(writer, r#"<g font-size="11" fill="{LABEL_COLOUR}">"#)?;
    for (visible_index, column) in region.columns.clone().enumerate() {
        let x = compute_centre_coordinate(visible_index);
        write!(writer, r#"<text x="{x}" y="-14">{column}</text>"#)?;
    }
    for (visible_index, row) in region.rows.clone().enumerate() {
        let baseline = compute_centre_coordinate(visible_index) + 4;
        write!(writer, r#"<text x="-22" y="{baseline}">{row}</text>"#)?;
        for column in region.columns.clone() {
            write_cell(writer, grid, Position { row, column }, region)?;
        }
        writeln!(writer)?;
    }
    writeln!(writer, "</g>")
}

/// Writes one cell's background, street and street number.
fn write_cell(
    writer: &mut impl Write,
    grid: &Grid,
    cell: Position,
    region: &Region,
) -> fmt::Result {
    let centre = Point::from_cell(cell, region);
    let left = centre.x - HALF_CELL;
    let top = centre.y - HALF_CELL;
    let fill = if cell == Position::START || cell == grid.goal() {
        START_AND_GOAL_COLOUR
    } else {
        CELL_COLOUR
    };
    write!(
        writer,
        r#"<rect x="{left}" y="{top}" width="{CELL_SIZE}" height="{CELL_SIZE}" fill="{fill}" stroke="{BORDER_COLOUR}"/>"#
    )?;

    let street = grid.street(cell);
    let [to_first_side, to_second_side] = street.exits().map(Point::from_side);
    let first_side = centre.translate(to_first_side);
    write!(
        writer,
        r#"<path d="M{first_side}L{centre}l{to_second_side}" fill="none" stroke="{STREET_COLOUR}" stroke-width="9"/>"#
    )?;

    let Point { x, y } = centre.translate(Point { x: -14, y: -10 });
    write!(writer, r#"<text x="{x}" y="{y}">{street}</text>"#)
}

/// Writes the walks. Each visited cell gets separate strokes from its centre to its sides, because
/// a walk may leave `region` and re-enter it.
fn write_walks(
    writer: &mut impl Write,
    explanation: &Explanation<'_>,
    region: &Region,
) -> fmt::Result {
    for ((walk, moves), colour) in explanation.walks.iter().zip(WALK_COLOURS) {
        write!(
            writer,
            r#"<path fill="none" stroke="{colour}" stroke-width="5" stroke-linecap="round" d="M0 0"#
        )?;
        let cells = explanation.grid.follow_moves(moves).enumerate();
        for (index, cell) in cells.filter(|&(_, cell)| region.contains(cell)) {
            let centre = Point::from_cell(cell, region);
            let entry_side = moves[..index].last().map(|entering| entering.opposite());
            let exit_side = moves.get(index).copied().or(walk.blocked);
            for side in [entry_side, exit_side].into_iter().flatten() {
                write!(writer, "M{centre}l{}", Point::from_side(side))?;
            }
        }
        writeln!(writer, r#""/>"#)?;
    }
    Ok(())
}

/// Writes a cross at each side through which a walk could not continue.
fn write_blocked_markers(
    writer: &mut impl Write,
    explanation: &Explanation<'_>,
    region: &Region,
) -> fmt::Result {
    for walk in explanation.list_walks() {
        if let Some(side) = walk.blocked
            && region.contains(walk.last_cell)
        {
            let point = Point::from_cell(walk.last_cell, region).translate(Point::from_side(side));
            writeln!(
                writer,
                r#"<g transform="translate({point})"><circle r="8" fill="{HIGHLIGHT_COLOUR}"/><path d="M-4-4l8 8m0-8l-8 8" stroke="white" stroke-width="2"/></g>"#
            )?;
        }
    }
    Ok(())
}

/// Writes `S` and `G` in the corners of their cells, where they cover no street.
fn write_start_and_goal_labels(
    writer: &mut impl Write,
    grid: &Grid,
    region: &Region,
) -> fmt::Result {
    const UPPER_RIGHT: Point = Point { x: 13, y: -9 };
    const LOWER_RIGHT: Point = Point { x: 13, y: 18 };
    for (cell, label, corner) in [
        (Position::START, 'S', UPPER_RIGHT),
        (grid.goal(), 'G', LOWER_RIGHT),
    ] {
        if region.contains(cell) {
            let Point { x, y } = Point::from_cell(cell, region).translate(corner);
            writeln!(
                writer,
                r#"<text x="{x}" y="{y}" font-size="13" font-weight="bold">{label}</text>"#
            )?;
        }
    }
    Ok(())
}
