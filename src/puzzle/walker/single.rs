//! The optimised walker for one grid.
//!
//! A grid's cells are stored in row-major order, with a sentinel (`|`) after each row. This is
//! `[[1,3],[6,5]]`:
//!
//! ```text
//! 1 3 | 6 5 |
//!   ^^^^^       `interior_cells`: the cells after the start and before the goal
//! ```
//!
//! A sentinel stops a walk at the left and right edges. One bounds check on `interior_cells`
//! detects the top edge, the bottom edge, the goal and a loop.
//!
//! The walker alternates between single *steps* and a *scan*, which skips a *run* of consecutive
//! straight streets eight cells at a time. A scan that finds only a short run indicates a winding
//! path. The *step budget* limits the number of short runs, so that a caller can pass a long
//! winding walk to the interleaved walker.

use std::hint::select_unpredictable;

use super::{Walk, WalkEnd};
use crate::puzzle::{Direction, Grid, Position, Street};

/// The number of cells of a straight run that are tested with one branch.
const SCAN_WIDTH: usize = 8;
/// The minimum length of a long run. After a long run, the walker expects a U-turn and another run.
const MIN_LONG_RUN: usize = 4;
/// The number of single steps between a long run and the next scan. They cover the two corners of a
/// U-turn.
const STEPS_AFTER_LONG_RUN: usize = 2;
/// The number of single steps between a short run and the next scan. It is large because, on a
/// winding path, a scan skips few cells and costs a mispredicted branch.
const STEPS_AFTER_SHORT_RUN: usize = 48;
/// The step budget allows one short run per this many cells of the grid. Building the interleaved
/// walker's offset table for this many cells takes about as long as [`STEPS_AFTER_SHORT_RUN`]
/// steps.
const CELLS_PER_SHORT_RUN: usize = 4096;

/// [`Street::turn`] as a table, indexed by direction and street number. Street number zero stands
/// for a cell outside `interior_cells`.
const TURNS: [[Option<Direction>; 8]; 4] = {
    let mut table = [[None; 8]; 4];
    let mut index = 0;
    while index < Direction::ALL.len() * Street::ALL.len() {
        let direction = Direction::ALL[index / Street::ALL.len()];
        let street = Street::ALL[index % Street::ALL.len()];
        table[direction as usize][street as usize] = street.turn(direction);
        index += 1;
    }
    table
};

impl Grid {
    /// Returns whether the streets lead from the upper-left cell to the lower-right cell.
    ///
    /// For many grids, [`has_paths`](super::has_paths) is faster.
    pub fn has_path(&self) -> bool {
        self.has_path_from_walks(self.walks())
    }

    /// Returns the same walks as [`traced_walks`](Self::traced_walks), without their moves.
    pub fn walks(&self) -> impl Iterator<Item = Walk> + use<'_> {
        self.record_walks(|(), _, _| ()).map(|(walk, ())| walk)
    }

    /// Returns the walks, each with a trace of its moves.
    ///
    /// The walker calls `record` with the trace, a direction, and the number of consecutive moves
    /// that it made in that direction, which may be zero.
    pub fn record_walks<Trace: Default>(
        &self,
        record: impl Fn(&mut Trace, Direction, usize),
    ) -> impl Iterator<Item = (Walk, Trace)> {
        let run_walk = move |exit| {
            let mut trace = Trace::default();
            let record_in_trace = |direction, move_count| record(&mut trace, direction, move_count);
            let walk = Walker::new(self, exit, record_in_trace).run_to_end();
            (walk, trace)
        };
        self.walk_each_exit(run_walk, |(walk, _)| walk.end.is_conclusive())
    }

    /// Returns whether the grid has a path, or `None` if a walk has so many turns that the
    /// interleaved walker would be faster. The grid must have more than one cell.
    pub(super) fn try_solve_within_step_budget(&self) -> Option<bool> {
        let try_walk = |exit| {
            let mut walker = Walker::new(self, exit, |_, _| ());
            match walker.run_within_budget() {
                StopReason::EndOfInterior => Some(walker.finish().end),
                StopReason::BudgetExhausted => None,
            }
        };
        for end in self.walk_each_exit(try_walk, |end| end.is_none_or(WalkEnd::is_conclusive)) {
            if end? == WalkEnd::Goal {
                return Some(true);
            }
        }
        Some(false)
    }
}

/// The reason why [`Walker::run_within_budget`] returned.
#[derive(PartialEq)]
enum StopReason {
    /// The next cell is outside `interior_cells` or cannot be entered.
    EndOfInterior,
    /// The walk has had more short runs than the step budget allows. It can be resumed.
    BudgetExhausted,
}

/// The state of one walk. It reports its moves to the callback `record`.
struct Walker<'a, Record> {
    grid: &'a Grid,
    first_exit: Direction,
    interior_cells: &'a [u8],
    /// The index in `interior_cells` of the cell to enter next. A negative index wraps around, and
    /// so fails the bounds check.
    next_index: usize,
    /// The street number at `next_index`, or zero if that is out of bounds.
    next_street: usize,
    direction: Direction,
    /// The change in index for a move in `direction`. It is stored because deriving it from
    /// `direction` would slow down every step.
    offset: isize,
    /// The change in index for a move in `direction.transposed()`.
    transposed_offset: isize,
    move_count: usize,
    record: Record,
}

impl<'a, Record: FnMut(Direction, usize)> Walker<'a, Record> {
    /// Creates a walker that leaves the start through `first_exit`. `grid` must have more than one
    /// cell.
    #[inline]
    fn new(grid: &'a Grid, first_exit: Direction, record: Record) -> Self {
        let interior_cells = &grid.cells[1..grid.goal_index()];
        let offset = first_exit.to_offset(grid.stride());
        let next_index = (offset - 1).cast_unsigned();
        Self {
            grid,
            first_exit,
            interior_cells,
            next_index,
            next_street: get_street_or_zero(interior_cells, next_index),
            direction: first_exit,
            offset,
            transposed_offset: first_exit.transposed().to_offset(grid.stride()),
            move_count: 0,
            record,
        }
    }

    #[inline]
    fn run_to_end(mut self) -> Walk {
        while self.run_within_budget() == StopReason::BudgetExhausted {}
        self.finish()
    }

    /// Alternates between single steps and scans until the walk stops or the step budget is
    /// exhausted. Each call starts with a full budget.
    #[inline]
    fn run_within_budget(&mut self) -> StopReason {
        let mut step_count = STEPS_AFTER_LONG_RUN;
        let mut remaining_short_runs = 1 + self.interior_cells.len() / CELLS_PER_SHORT_RUN;
        while (0..step_count).all(|_| self.try_step()) {
            if self.skip_straight_run() >= MIN_LONG_RUN {
                step_count = STEPS_AFTER_LONG_RUN;
            } else if remaining_short_runs > 0 {
                step_count = STEPS_AFTER_SHORT_RUN;
                remaining_short_runs -= 1;
            } else {
                return StopReason::BudgetExhausted;
            }
        }
        StopReason::EndOfInterior
    }

    /// Moves into the next cell. Returns false if it is not an interior cell or cannot be entered.
    #[inline]
    fn try_step(&mut self) -> bool {
        let Self {
            interior_cells,
            next_index,
            next_street: street,
            offset,
            transposed_offset,
            ..
        } = *self;
        // `% 8` does not change a street number, but it lets the compiler remove the bounds check.
        let Some(next_direction) = TURNS[self.direction as usize][street % 8] else {
            return false;
        };
        self.record_moves(1);
        self.direction = next_direction;
        // Load all three cells that could follow, and select one afterwards, so that the loads need
        // not wait for `street`.
        let offsets = [offset, transposed_offset, -transposed_offset];
        let indices = offsets.map(|offset| next_index.wrapping_add_signed(offset));
        let streets = indices.map(|index| get_street_or_zero(interior_cells, index));
        self.next_street = select_by_street(street, streets);
        self.next_index = select_by_street(street, indices);
        self.offset = select_by_street(street, offsets);
        self.transposed_offset = select_by_street(street, [transposed_offset, offset, -offset]);
        true
    }

    /// Moves through all consecutive straight streets ahead, and returns their number.
    #[inline]
    fn skip_straight_run(&mut self) -> usize {
        let straight_street = match self.direction {
            Direction::Right | Direction::Left => Street::LeftRight.number(),
            Direction::Down | Direction::Up => Street::UpDown.number(),
        };
        let mut run_length = 0;
        while self
            .get_scan_window(run_length)
            .is_some_and(|window| self.is_window_uniform(window, straight_street))
        {
            run_length += SCAN_WIDTH;
        }
        while self.interior_cells.get(self.get_index_ahead(run_length)) == Some(&straight_street) {
            run_length += 1;
        }
        self.next_index = self.get_index_ahead(run_length);
        self.next_street = get_street_or_zero(self.interior_cells, self.next_index);
        self.record_moves(run_length);
        run_length
    }

    /// Returns the index of the cell that is `distance` moves beyond `next_index`.
    #[inline]
    fn get_index_ahead(&self, distance: usize) -> usize {
        self.next_index
            .wrapping_add_signed(self.offset * distance.cast_signed())
    }

    /// Returns the smallest slice that contains the [`SCAN_WIDTH`] cells starting `distance` moves
    /// beyond `next_index`, or `None` if any of them is out of bounds.
    #[inline]
    fn get_scan_window(&self, distance: usize) -> Option<&[u8]> {
        let lowest_index = self.get_index_ahead(if self.offset < 0 {
            distance + SCAN_WIDTH - 1
        } else {
            distance
        });
        self.interior_cells
            .get(lowest_index..)?
            .get(..=(SCAN_WIDTH - 1) * self.offset.unsigned_abs())
    }

    /// Returns whether all [`SCAN_WIDTH`] cells of the scan hold `street`. For a vertical scan,
    /// those cells are one row apart in `window`.
    #[inline]
    fn is_window_uniform(&self, window: &[u8], street: u8) -> bool {
        match self.offset.unsigned_abs() {
            1 => window.first_chunk() == Some(&[street; SCAN_WIDTH]),
            stride => {
                let differences = (0..SCAN_WIDTH).map(|index| window[index * stride] ^ street);
                differences.fold(0, |all_bits, bits| all_bits | bits) == 0
            }
        }
    }

    /// Determines why the walk stopped, and returns its result. If the next cell is the goal or the
    /// start and can be entered, it first makes that move.
    #[inline]
    fn finish(mut self) -> Walk {
        // `interior_cells` begins at index 1 of the grid's cells.
        let next_grid_index = self.next_index.wrapping_add(1);
        let current_index = next_grid_index.wrapping_add_signed(-self.offset);
        let mut last_cell: Position = self.grid.index_to_position(current_index);
        let goal = self.grid.goal();
        let mut blocked = Some(self.direction);
        let end = match last_cell.neighbour(self.direction, goal) {
            None => WalkEnd::Edge,
            Some(next_cell) if self.grid.street(next_cell).turn(self.direction).is_none() => {
                WalkEnd::Mismatch
            }
            Some(next_cell) => {
                self.record_moves(1);
                last_cell = next_cell;
                blocked = None;
                if next_cell == goal {
                    WalkEnd::Goal
                } else {
                    WalkEnd::Loop
                }
            }
        };
        Walk {
            first_exit: self.first_exit,
            end,
            last_cell,
            blocked,
            move_count: self.move_count,
        }
    }

    #[inline]
    fn record_moves(&mut self, move_count: usize) {
        self.move_count += move_count;
        (self.record)(self.direction, move_count);
    }
}

#[inline]
fn get_street_or_zero(cells: &[u8], index: usize) -> usize {
    cells.get(index).map_or(0, |&street| street.into())
}

/// Selects one of three values according to how `street` changes the direction of a walk. It uses
/// conditional move instructions, which are faster here than a table lookup or a branch.
///
/// - `─` and `│` keep the direction, and select `straight`.
/// - `┐` and `└` transpose the direction, and select `transposed`.
/// - `┌` and `┘` transpose and negate the direction, and select `negated`.
#[inline]
fn select_by_street<T>(street: usize, [straight, transposed, negated]: [T; 3]) -> T {
    let straight_or_transposed = select_unpredictable(street <= 2, straight, transposed);
    select_unpredictable(matches!(street, 4 | 5), negated, straight_or_transposed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::puzzle::Street::{LeftDown, LeftRight, LeftUp, RightDown, RightUp};
    use crate::puzzle::has_paths;

    /// Builds a path that traverses every row in alternating directions.
    fn build_row_sweep(row_count: usize, column_count: usize) -> Grid {
        let get_street = |Position { row, column }| match (row % 2, column) {
            (0, 0) => RightUp,
            (_, 0) => RightDown,
            _ if column < column_count - 1 => LeftRight,
            (0, _) => LeftDown,
            _ => LeftUp,
        };
        Grid::from_fn(row_count, column_count, get_street)
    }

    #[track_caller]
    fn assert_answer_within_step_budget(grid: &Grid, expected: Option<bool>) {
        assert!(grid.has_path());
        assert_eq!(grid.try_solve_within_step_budget(), expected);
        assert_eq!(grid.transposed().try_solve_within_step_budget(), expected);
    }

    #[test]
    fn long_straight_runs_do_not_consume_the_step_budget() {
        assert_answer_within_step_budget(&build_row_sweep(301, 300), Some(true));
    }

    #[test]
    fn short_winding_path_fits_the_step_budget() {
        assert_answer_within_step_budget(&build_row_sweep(21, 2), Some(true));
    }

    #[test]
    fn long_winding_path_exhausts_the_step_budget() {
        assert_answer_within_step_budget(&build_row_sweep(301, 2), None);
    }

    #[test]
    fn grid_too_wide_for_an_offset_table_is_solved() {
        let grid = build_row_sweep(40_001, 2).transposed();
        assert_eq!(has_paths([&grid]), [true]);
        assert!(grid.walks().eq(grid.traced_walks().map(|(walk, _)| walk)));
    }
}
