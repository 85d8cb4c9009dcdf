//! The single-pass forward walk, which decides whether a grid has a path.
//!
//! Every street has two ends, so a walk never branches, and the only cell that it can enter twice
//! is the start. It therefore needs no visited set, stack or queue: it leaves the start through
//! each exit in turn, and moves forward until it is blocked, reaches the goal or returns to the
//! start.
//!
//! There are three implementations. Tests check the two optimised ones against the reference.
//!
//! | Module | Entry point | Purpose |
//! |---|---|---|
//! | [`reference`](mod@reference) | [`Grid::traced_walks`] | Explanations and drawings. |
//! | [`single`] | [`Grid::has_path`], [`Grid::walks`] | One grid. |
//! | [`interleaved`] | [`has_paths`] | Many grids. [`batch`] selects the walker for each. |

mod batch;
mod interleaved;
mod offset_table;
mod reference;
mod single;

pub use batch::{BatchWalker, has_paths};
pub use interleaved::CELLS_TO_FILL_LANES;

use super::{Direction, Grid, Position};

/// The result of one walk from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Walk {
    /// The side through which the walk left the start.
    pub first_exit: Direction,
    /// The reason why the walk ended.
    pub end: WalkEnd,
    /// The last cell entered, or the start if no move was made.
    pub last_cell: Position,
    /// The direction of the impossible move, if `end` is `Edge` or `Mismatch`.
    pub blocked: Option<Direction>,
    /// The number of moves made.
    pub move_count: usize,
}

impl Walk {
    /// Returns a key that ranks a walk that reaches the goal highest, and other walks by their
    /// length.
    pub(crate) fn sort_key(&self) -> impl Ord + use<> {
        (self.end == WalkEnd::Goal, self.move_count)
    }
}

/// The reason why a walk ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkEnd {
    /// The walk entered the lower-right cell.
    Goal,
    /// The street leads out of the grid.
    Edge,
    /// The next cell's street does not open toward the current cell.
    Mismatch,
    /// The walk re-entered the start. [`Walk::move_count`] includes that last move.
    Loop,
}

impl WalkEnd {
    /// Returns whether this end decides the answer, so that the start's other exit need not be
    /// tried. After a loop, a walk through the other exit would only traverse the same cells in
    /// reverse.
    fn is_conclusive(self) -> bool {
        matches!(self, Self::Goal | Self::Loop)
    }
}

impl Grid {
    /// Lazily calls `run_walk` for each exit of the start, until `is_conclusive` accepts a result.
    /// A grid of one cell has no walks.
    #[inline]
    fn walk_each_exit<Output>(
        &self,
        mut run_walk: impl FnMut(Direction) -> Output,
        is_conclusive: impl Fn(&Output) -> bool,
    ) -> impl Iterator<Item = Output> {
        let mut exits = self.street(Position::START).exits().into_iter();
        let mut is_finished = self.cell_count() == 1;
        std::iter::from_fn(move || {
            if is_finished {
                return None;
            }
            let output = run_walk(exits.next()?);
            is_finished = is_conclusive(&output);
            Some(output)
        })
    }

    /// Returns whether the grid has a path, for a caller that has already computed its `walks`.
    pub fn has_path_from_walks(&self, mut walks: impl Iterator<Item = Walk>) -> bool {
        self.cell_count() == 1 || walks.any(|walk| walk.end == WalkEnd::Goal)
    }
}
