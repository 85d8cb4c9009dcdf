//! Reduces a failing grid to a small counterexample, by running the solution on smaller grids.

use super::oracle::{Observation, Prober};
use super::small_probes::replace_streets;
use crate::grading::marking::Outcome;
use crate::grading::sets::small_cases::SMALL_CASES;
use crate::puzzle::{Grid, Position, Street};

/// The maximum number of small public grids that are tried before the failed grid itself is
/// reduced.
const MAX_SMALL_CASE_COUNT: usize = 500;
/// A grid of up to this many cells is small enough to simplify cell by cell. A timeout on such a
/// grid means that the solution does not terminate.
const SMALL_CELL_COUNT: usize = 100;

struct Shrinker<'a, 'b> {
    prober: &'a mut Prober<'b>,
    outcome: Outcome,
    /// The smallest grid so far on which the solution has `outcome`.
    smallest: Grid,
}

/// Returns the smallest grid that was found to have the same outcome as `failure`.
pub fn shrink_failure(prober: &mut Prober<'_>, failure: &Observation) -> Grid {
    prober.oracle.begin_stage();
    let mut shrinker = Shrinker {
        prober,
        outcome: failure.outcome,
        smallest: failure.grid.clone(),
    };
    shrinker.try_small_cases();
    shrinker.remove_rows_and_columns();
    shrinker.simplify_cells();
    shrinker.smallest
}

impl Shrinker<'_, '_> {
    fn try_small_cases(&mut self) {
        let cell_count = self.smallest.cell_count();
        let smaller_grids = SMALL_CASES
            .iter()
            .map(|test| test.grid.clone())
            .take(MAX_SMALL_CASE_COUNT)
            .take_while(|grid| grid.cell_count() < cell_count);
        self.keep_first_failure(smaller_grids);
    }

    fn remove_rows_and_columns(&mut self) {
        // If the solution is slow but terminates, shrinking would end at a grid near the time
        // limit, which passes on some runs.
        if self.outcome == Outcome::Timeout && self.smallest.cell_count() > SMALL_CELL_COUNT {
            return;
        }
        loop {
            let grid = self.smallest.clone();
            let transposed = grid.transposed();
            let narrower_grids = list_row_removals(&transposed).map(|grid| grid.transposed());
            if !self.keep_first_failure(list_row_removals(&grid).chain(narrower_grids)) {
                return;
            }
        }
    }

    /// Sets each cell that does not affect the failure to street 1.
    fn simplify_cells(&mut self) {
        if self.outcome != Outcome::WrongAnswer || self.smallest.cell_count() > SMALL_CELL_COUNT {
            return;
        }
        for row in 0..self.smallest.row_count() {
            for column in 0..self.smallest.column_count() {
                let replacement = (Position { row, column }, Street::LeftRight);
                let simplified = replace_streets(&self.smallest, &[replacement]);
                self.keep_first_failure([simplified].into_iter());
            }
        }
    }

    /// Runs `grids` in order, and stores the first that has `self.outcome` in `self.smallest`.
    /// Returns whether such a grid was found before the stage reached its time limit.
    fn keep_first_failure(&mut self, grids: impl Iterator<Item = Grid>) -> bool {
        for grid in grids {
            let Some(outcome) = self.prober.probe(&grid) else {
                return false;
            };
            if outcome == self.outcome {
                self.smallest = grid;
                return true;
            }
        }
        false
    }
}

/// Lists copies of `grid` with one range of rows removed, longest ranges first.
fn list_row_removals(grid: &Grid) -> impl Iterator<Item = Grid> {
    let row_count = grid.row_count();
    let lengths = std::iter::successors(Some(row_count / 2), |length| Some(length / 2));
    lengths
        .take_while(|&length| length > 0)
        .flat_map(move |length| {
            (0..=row_count - length)
                .step_by(length)
                .map(move |first_row| {
                    Grid::from_fn(
                        row_count - length,
                        grid.column_count(),
                        |Position { row, column }| {
                            let row = if row < first_row { row } else { row + length };
                            grid.street(Position { row, column })
                        },
                    )
                })
        })
}
