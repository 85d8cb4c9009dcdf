//! The unoptimised walker, which records every move.

use super::{Walk, WalkEnd};
use crate::puzzle::{Direction, Grid, Position};

impl Grid {
    /// Returns each walk that is needed to decide the answer, with the direction of every move.
    ///
    /// No further walk follows one that reaches the goal or loops, so no cell is traversed twice. A
    /// grid of one cell has a path and no walks.
    pub fn traced_walks(&self) -> impl Iterator<Item = (Walk, Vec<Direction>)> + use<'_> {
        self.walk_each_exit(
            |exit| self.trace_walk(exit),
            |(walk, _)| walk.end.is_conclusive(),
        )
    }

    /// Walks from the start through `first_exit`, and returns the direction of every move.
    pub(crate) fn trace_walk(&self, first_exit: Direction) -> (Walk, Vec<Direction>) {
        let mut cell = Position::START;
        let mut direction = first_exit;
        let mut moves = Vec::new();
        let end = loop {
            let Some(next_cell) = cell.neighbour(direction, self.goal()) else {
                break WalkEnd::Edge;
            };
            let Some(next_direction) = self.street(next_cell).turn(direction) else {
                break WalkEnd::Mismatch;
            };
            moves.push(direction);
            cell = next_cell;
            direction = next_direction;
            if cell == self.goal() {
                break WalkEnd::Goal;
            }
            if cell == Position::START {
                break WalkEnd::Loop;
            }
        };
        let walk = Walk {
            first_exit,
            end,
            last_cell: cell,
            blocked: matches!(end, WalkEnd::Edge | WalkEnd::Mismatch).then_some(direction),
            move_count: moves.len(),
        };
        (walk, moves)
    }

    /// Returns the start, followed by each cell that `moves` enters.
    pub(crate) fn follow_moves(&self, moves: &[Direction]) -> impl Iterator<Item = Position> {
        let mut moves = moves.iter();
        std::iter::successors(Some(Position::START), move |cell| {
            cell.neighbour(*moves.next()?, self.goal())
        })
    }
}
