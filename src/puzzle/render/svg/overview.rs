//! Draws the whole of a large grid at low resolution. The grid is divided into square blocks of
//! cells, and each block that a walk visits is shaded.

use std::fmt::{self, Write};

use super::{
    BORDER_COLOUR, CELL_COLOUR, HIGHLIGHT_COLOUR, LABEL_COLOUR, LINE_HEIGHT, OVERVIEW_SIZE,
    WALK_COLOURS,
};
use crate::puzzle::render::Explanation;
use crate::puzzle::render::crop::Region;
use crate::puzzle::{Direction, Grid};

/// The maximum number of blocks along a side of the grid. This limit bounds the size of the SVG
/// file.
const MAX_BLOCKS_PER_SIDE: usize = 110;
/// The padding between the cells that the close-up shows and the frame that is drawn around them.
const FRAME_PADDING: f64 = 3.0;
/// The goal's label is right-aligned, and needs this much space to its left.
const GOAL_LABEL_WIDTH: f64 = 60.0;

/// A grid and the size of its overview in pixels.
struct Overview<'a> {
    grid: &'a Grid,
    width: f64,
    height: f64,
}

/// Writes the overview, with a frame around `close_up`.
pub(super) fn write_overview(
    writer: &mut impl Write,
    explanation: &Explanation<'_>,
    close_up: &Region,
) -> fmt::Result {
    let overview = Overview::new(explanation.grid);
    overview.write_background(writer)?;
    for ((_, moves), colour) in explanation.walks.iter().zip(WALK_COLOURS) {
        overview.write_visited_blocks(writer, moves, colour)?;
    }
    overview.write_frame(writer, close_up)
}

impl<'a> Overview<'a> {
    fn new(grid: &'a Grid) -> Self {
        let scale = OVERVIEW_SIZE as f64 / grid.row_count().max(grid.column_count()) as f64;
        // A thin grid is stretched so that it remains visible.
        let to_pixels = |cell_count: usize| (cell_count as f64 * scale).max(LINE_HEIGHT as f64);
        Self {
            grid,
            width: to_pixels(grid.column_count()),
            height: to_pixels(grid.row_count()),
        }
    }

    /// Writes the grid's outline, and the coordinates of the start and the goal.
    fn write_background(&self, writer: &mut impl Write) -> fmt::Result {
        let Self { width, height, .. } = *self;
        writeln!(
            writer,
            r#"<rect width="{width:.1}" height="{height:.1}" fill="{CELL_COLOUR}" stroke="{BORDER_COLOUR}"/>"#
        )?;
        let goal = self.grid.goal();
        let label_right = width.max(GOAL_LABEL_WIDTH);
        let label_baseline = height + 15.0;
        writeln!(
            writer,
            r#"<g font-size="11" fill="{LABEL_COLOUR}" text-anchor="end"><text x="-6" y="-6">S (0, 0)</text><text x="{label_right:.0}" y="{label_baseline:.0}">G {goal}</text></g>"#
        )
    }

    /// Writes one `<path>` element, with a rectangle for each horizontal run of blocks that `moves`
    /// visits.
    fn write_visited_blocks(
        &self,
        writer: &mut impl Write,
        moves: &[Direction],
        colour: &str,
    ) -> fmt::Result {
        let longer_side = self.grid.row_count().max(self.grid.column_count());
        let block_side = longer_side.div_ceil(MAX_BLOCKS_PER_SIDE);
        let block_row_count = self.grid.row_count().div_ceil(block_side);
        let block_column_count = self.grid.column_count().div_ceil(block_side);
        let mut is_visited = vec![false; block_row_count * block_column_count];
        for cell in self.grid.follow_moves(moves) {
            is_visited[cell.row / block_side * block_column_count + cell.column / block_side] =
                true;
        }

        let block_width = self.width / block_column_count as f64;
        let block_height = self.height / block_row_count as f64;
        write!(
            writer,
            r#"<path transform="scale({block_width:.4} {block_height:.4})" fill="{colour}" opacity=".55" d="M0 0"#
        )?;
        for (row, blocks) in is_visited.chunks(block_column_count).enumerate() {
            let mut column = 0;
            for run in blocks.chunk_by(|left, right| left == right) {
                let length = run.len();
                if run[0] {
                    write!(writer, "M{column} {row}h{length}v1h-{length}")?;
                }
                column += length;
            }
        }
        writeln!(writer, r#""/>"#)
    }

    fn write_frame(&self, writer: &mut impl Write, region: &Region) -> fmt::Result {
        let cell_width = self.width / self.grid.column_count() as f64;
        let cell_height = self.height / self.grid.row_count() as f64;
        let x = region.columns.start as f64 * cell_width - FRAME_PADDING;
        let y = region.rows.start as f64 * cell_height - FRAME_PADDING;
        let width = region.columns.len() as f64 * cell_width + 2.0 * FRAME_PADDING;
        let height = region.rows.len() as f64 * cell_height + 2.0 * FRAME_PADDING;
        writeln!(
            writer,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="none" stroke="{HIGHLIGHT_COLOUR}" stroke-width="2"/>"#
        )
    }
}
