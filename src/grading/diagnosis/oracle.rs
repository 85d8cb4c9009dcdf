//! The interface through which the diagnosis runs a solution, and the record of the results.

use crate::grading::marking::Outcome;
use crate::puzzle::Grid;

/// A grid is small if neither its row count nor its column count exceeds this value.
pub const MAX_SMALL_SIDE: usize = 16;

/// Runs the solution that is being diagnosed.
pub trait Oracle {
    /// Starts the time limit of the next stage of the diagnosis.
    fn begin_stage(&mut self);

    /// Makes the next call to [`Oracle::run`] use a new process.
    fn restart(&mut self);

    /// Returns the solution's outcome on `grid`, or `None` if the stage has reached its time limit.
    fn run(&mut self, grid: &Grid) -> Option<Outcome>;
}

/// The outcome of one call to the solution.
#[derive(Clone, Debug)]
pub struct Observation {
    pub grid: Grid,
    pub has_path: bool,
    pub outcome: Outcome,
    /// Whether `grid` is a test case that the student must not see.
    pub is_secret: bool,
}

impl Observation {
    pub fn new_public(grid: Grid, outcome: Outcome) -> Self {
        Self {
            has_path: grid.has_path(),
            grid,
            outcome,
            is_secret: false,
        }
    }

    pub(super) fn is_failure(&self) -> bool {
        self.outcome != Outcome::Passed
    }

    /// Returns the solution's answer, or `None` if it gave no valid answer.
    pub(super) fn get_answer(&self) -> Option<bool> {
        match self.outcome {
            Outcome::Passed => Some(self.has_path),
            Outcome::WrongAnswer => Some(!self.has_path),
            _ => None,
        }
    }
}

/// Returns whether neither side of `grid` exceeds [`MAX_SMALL_SIDE`].
pub fn is_small(grid: &Grid) -> bool {
    grid.row_count().max(grid.column_count()) <= MAX_SMALL_SIDE
}

/// Returns the public observation with the fewest cells. In a tie, it returns the first.
pub(super) fn find_smallest_public<'a>(
    observations: impl IntoIterator<Item = &'a Observation>,
) -> Option<&'a Observation> {
    observations
        .into_iter()
        .filter(|observation| !observation.is_secret)
        .min_by_key(|observation| observation.grid.cell_count())
}

/// Runs probes through an oracle, and records every outcome.
pub(super) struct Prober<'a> {
    pub oracle: &'a mut dyn Oracle,
    pub observations: Vec<Observation>,
}

impl Prober<'_> {
    /// Runs the solution on `grid` and records the outcome. Returns `None` if the stage has reached
    /// its time limit.
    pub fn probe(&mut self, grid: &Grid) -> Option<Outcome> {
        let outcome = self.oracle.run(grid)?;
        self.observations
            .push(Observation::new_public(grid.clone(), outcome));
        Some(outcome)
    }
}
