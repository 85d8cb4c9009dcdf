//! Selects the fastest walker for each grid of a batch.

use super::interleaved::LaneArena;
use crate::puzzle::Grid;

/// The minimum size of a grid on which the single-grid walker is tried. A smaller grid goes
/// directly to the interleaved walker.
const MIN_SINGLE_WALKER_CELL_COUNT: usize = 1024;

/// Returns whether each grid has a path. For many grids, this is faster than [`Grid::has_path`].
///
/// ```
/// use streetgrid::puzzle::{Grid, has_paths};
///
/// let grids: [Grid; 2] = ["[[4,1]]".parse()?, "[[1,1,2]]".parse()?];
/// assert_eq!(has_paths(&grids), [true, false]);
/// # Ok::<(), streetgrid::puzzle::GridError>(())
/// ```
pub fn has_paths<'a>(grids: impl IntoIterator<Item = &'a Grid>) -> Vec<bool> {
    let mut walker = BatchWalker::default();
    for grid in grids {
        walker.push(grid);
    }
    walker.finish()
}

/// The incremental form of [`has_paths`]. It keeps no reference to a grid, so the caller can reuse
/// one buffer for all of them.
#[derive(Default)]
pub struct BatchWalker {
    answers: Vec<bool>,
    /// The state of the interleaved walker. It is acquired when a grid first needs that walker.
    arena: Option<Box<LaneArena>>,
}

impl BatchWalker {
    /// Adds a grid to the batch.
    #[inline]
    pub fn push(&mut self, grid: &Grid) {
        let answer = solve_without_interleaving(grid);
        // If there is no answer yet, `false` is a placeholder, which the interleaved walker
        // overwrites when it finishes this grid.
        self.answers.push(answer.unwrap_or(false));
        if answer.is_none() {
            let arena = self.arena.get_or_insert_with(LaneArena::acquire);
            arena.start_walk(grid, &mut self.answers);
        }
    }

    /// Completes the remaining walks, and returns each grid's answer in order.
    pub fn finish(mut self) -> Vec<bool> {
        if let Some(arena) = self.arena {
            arena.finish_walks(&mut self.answers);
        }
        self.answers
    }
}

/// Returns whether `grid` has a path, or `None` if the interleaved walker should solve it.
///
/// The interleaved walker must first compute an offset table entry for every cell. For a large
/// grid, that is faster only if a walk is long and has many turns, so the single-grid walker is
/// tried first, with a step budget.
#[inline]
fn solve_without_interleaving(grid: &Grid) -> Option<bool> {
    match grid.cell_count() {
        1 => Some(true),
        ..MIN_SINGLE_WALKER_CELL_COUNT => None,
        _ if LaneArena::can_hold(grid) => grid.try_solve_within_step_budget(),
        _ => Some(grid.has_path()),
    }
}
