//! Describes a grid's walks in sentences.

use crate::puzzle::{Direction, Grid, Position, Walk, WalkEnd};

/// A grid and its walks, which can be described or rendered.
pub struct Explanation<'a> {
    pub(super) grid: &'a Grid,
    /// Each walk with the direction of every move.
    pub(super) walks: Vec<(Walk, Vec<Direction>)>,
}

impl<'a> Explanation<'a> {
    /// Computes the walks of `grid` and records their moves.
    pub fn new(grid: &'a Grid) -> Self {
        Self {
            grid,
            walks: grid.traced_walks().collect(),
        }
    }

    /// Formats the grid's size and answer, such as `2 x 3 grid: path`.
    pub fn format_summary(&self) -> String {
        let has_path = self.grid.has_path_from_walks(self.list_walks());
        format!(
            "{} x {} grid: {}",
            self.grid.row_count(),
            self.grid.column_count(),
            if has_path { "path" } else { "no path" }
        )
    }

    /// Returns one sentence for each walk, which states where and why it ended.
    pub fn describe_walks(&self) -> Vec<String> {
        if self.walks.is_empty() {
            return vec!["The start is the goal, so no move is needed.".to_owned()];
        }
        self.list_walks()
            .map(|walk| self.describe_walk(walk))
            .collect()
    }

    fn describe_walk(&self, walk: Walk) -> String {
        let outcome = match walk.blocked {
            Some(direction) => self.describe_blocked_move(walk.last_cell, direction),
            None if walk.end == WalkEnd::Goal => {
                format!("it reaches the goal at {}", walk.last_cell)
            }
            None => "it loops back to the start".to_owned(),
        };
        let noun = if walk.move_count == 1 {
            "move"
        } else {
            "moves"
        };
        format!(
            "Leaving {}, after {} {noun}: {outcome}.",
            walk.first_exit, walk.move_count
        )
    }

    fn describe_blocked_move(&self, cell: Position, direction: Direction) -> String {
        let Some(next_cell) = cell.neighbour(direction, self.grid.goal()) else {
            return format!("{cell} leads {direction}, out of the grid");
        };
        let street = self.grid.street(next_cell);
        let side = match direction.opposite() {
            Direction::Right => "on its right",
            Direction::Down => "at its bottom",
            Direction::Left => "on its left",
            Direction::Up => "at its top",
        };
        format!("{cell} leads {direction}, but street {street} at {next_cell} is closed {side}")
    }

    pub(super) fn list_walks(&self) -> impl Iterator<Item = Walk> {
        self.walks.iter().map(|&(walk, _)| walk)
    }

    /// Returns the cell on which a cropped rendering is centred: the goal if it is reached, or else
    /// the end of the longest walk.
    pub(super) fn find_focus(&self) -> Position {
        self.list_walks()
            .max_by_key(Walk::sort_key)
            .map_or(Position::START, |walk| walk.last_cell)
    }
}
