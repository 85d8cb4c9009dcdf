//! Renders a grid with box-drawing characters.

use std::ops::Range;

use super::Explanation;
use super::crop::Region;
use crate::puzzle::{Direction, Position};

/// The terminal area that is available for a rendering.
#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    /// The width in characters.
    pub width: usize,
    /// The height in lines, including the summary, legend and sentences.
    pub height: usize,
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            width: 80,
            height: 40,
        }
    }
}

/// The glyph of each street that no walk visits, in order of street number.
const UNVISITED_GLYPHS: [char; 6] = ['─', '│', '┐', '┌', '┘', '└'];
/// The glyph of each street that a walk visits. These use double lines, which stand out without
/// colour and in fonts that draw heavy lines like light ones.
const VISITED_GLYPHS: [char; 6] = ['═', '║', '╗', '╔', '╝', '╚'];
const BLOCKED_GLYPH: char = '×';
const LEGEND: &str = "S start, G goal, ═ walked, × blocked";

/// The number of characters for each cell: its left side, centre and right side.
const CELL_WIDTH: usize = 3;
/// The lines reserved for the summary, column labels, legend, two sentences and a shell prompt.
const RESERVED_LINE_COUNT: usize = 8;
/// The first column number whose label fills a whole cell. If such a column is visible, only every
/// second column is labelled, so that the labels stay separated.
const FIRST_WIDE_LABEL: usize = 100;

impl Explanation<'_> {
    /// Renders the summary, the grid and the sentences, without colour codes.
    ///
    /// A grid that does not fit in `viewport` is cropped to the area where its walk ends.
    pub fn to_text(&self, viewport: Viewport) -> String {
        let label_width = self.grid.goal().row.to_string().len();
        let margin = label_width + 1;
        let max_row_count = viewport.height.saturating_sub(RESERVED_LINE_COUNT);
        let max_column_count = viewport.width.saturating_sub(margin + CELL_WIDTH) / CELL_WIDTH;
        let region = Region::around(
            self.find_focus(),
            self.grid,
            max_row_count,
            max_column_count,
        );

        let column_labels = format_column_labels(region.columns.clone());
        let mut lines = vec![
            self.format_title(&region),
            format!("{:margin$} {column_labels}", ""),
        ];
        let is_visited = self.mark_visited_cells();
        for row in region.rows {
            let mut line = format!("{row:>label_width$} ");
            for column in region.columns.clone() {
                let index = row * self.grid.column_count() + column;
                line.extend(self.render_cell(Position { row, column }, is_visited[index]));
            }
            lines.push(line);
        }
        lines.push(LEGEND.to_owned());
        lines.extend(self.describe_walks());
        lines
            .iter()
            .flat_map(|line| [line.trim_end(), "\n"])
            .collect()
    }

    /// Formats the summary, followed by the corners of `region` if the grid is cropped.
    fn format_title(&self, region: &Region) -> String {
        let summary = self.format_summary();
        if region.rows.len() * region.columns.len() == self.grid.cell_count() {
            return summary;
        }
        let first_cell = Position {
            row: region.rows.start,
            column: region.columns.start,
        };
        let last_cell = Position {
            row: region.rows.end - 1,
            column: region.columns.end - 1,
        };
        format!("{summary}; showing {first_cell} to {last_cell}")
    }

    /// Returns whether a walk visits each cell, in row-major order. The start is always visited.
    fn mark_visited_cells(&self) -> Vec<bool> {
        let mut is_visited = vec![false; self.grid.cell_count()];
        is_visited[0] = true;
        for (_, moves) in &self.walks {
            for cell in self.grid.follow_moves(moves) {
                is_visited[cell.row * self.grid.column_count() + cell.column] = true;
            }
        }
        is_visited
    }

    fn render_cell(&self, cell: Position, is_visited: bool) -> [char; CELL_WIDTH] {
        let street = self.grid.street(cell);
        let glyphs = if is_visited {
            VISITED_GLYPHS
        } else {
            UNVISITED_GLYPHS
        };
        let [horizontal_glyph, ..] = glyphs;
        let render_side = |side| {
            if street.opens(side) {
                horizontal_glyph
            } else {
                ' '
            }
        };
        let mut left = render_side(Direction::Left);
        let centre = glyphs[usize::from(street.number()) - 1];
        let mut right = render_side(Direction::Right);
        for walk in self.list_walks().filter(|walk| walk.last_cell == cell) {
            match walk.blocked {
                Some(Direction::Left) => left = BLOCKED_GLYPH,
                Some(Direction::Right) => right = BLOCKED_GLYPH,
                // No text line separates the rows, so a blocked vertical move is marked beside the
                // cell, on a side where its street is closed.
                Some(_) if right == ' ' => right = BLOCKED_GLYPH,
                Some(_) => left = BLOCKED_GLYPH,
                None => {}
            }
        }
        if cell == Position::START {
            left = 'S';
        }
        if cell == self.grid.goal() {
            right = 'G';
        }
        [left, centre, right]
    }
}

fn format_column_labels(columns: Range<usize>) -> String {
    let interval = if columns.end <= FIRST_WIDE_LABEL {
        1
    } else {
        2
    };
    let label_width = interval * CELL_WIDTH;
    columns
        .step_by(interval)
        .map(|column| format!("{column:<label_width$}"))
        .collect()
}
