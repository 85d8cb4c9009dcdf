//! Finds a hint from answers alone, for a solution that cannot be run on other grids.

use super::Outcome;
use crate::grading::faults::{MIN_OBSERVATION_COUNT, find_matching_fault};
use crate::grading::sets::TestCase;
use crate::puzzle::Grid;

/// The maximum number of observations. This limit and [`MAX_TOTAL_CELL_COUNT`] bound the log's
/// memory to a few times the size of a generated set.
const MAX_OBSERVATION_COUNT: usize = 1000;
const MAX_TOTAL_CELL_COUNT: usize = 4 << 20;
/// The minimum cell count of a large grid. Every generated grid outside the `scale` group has fewer
/// cells.
const LARGE_CELL_COUNT: usize = 200;

/// The first test cases that were run, each with the solution's outcome and answer.
#[derive(Default)]
pub(super) struct ObservationLog {
    observations: Vec<Observation>,
    total_cell_count: usize,
}

struct Observation {
    grid: Grid,
    outcome: Outcome,
    /// `None` if the solution crashed or exceeded a limit.
    answer: Option<bool>,
}

impl ObservationLog {
    /// Records the `outcome` of `test`, unless the log is full or the outcome is neither an answer
    /// nor an abnormal exit.
    pub fn add(&mut self, test: &TestCase, outcome: Outcome) {
        let answer = match outcome {
            Outcome::Passed => Some(test.expected),
            Outcome::WrongAnswer => Some(!test.expected),
            _ if outcome.is_abnormal_exit() => None,
            _ => return,
        };
        if self.observations.len() < MAX_OBSERVATION_COUNT
            && self.total_cell_count < MAX_TOTAL_CELL_COUNT
        {
            self.total_cell_count += test.grid.cell_count();
            self.observations.push(Observation {
                grid: test.grid.clone(),
                outcome,
                answer,
            });
        }
    }

    /// Returns a hint if the answers are constant, are wrong only on large grids, or match a known
    /// fault.
    pub fn find_hint(&self) -> Option<String> {
        if self.observations.len() < MIN_OBSERVATION_COUNT {
            return None;
        }
        let mut observations: Vec<_> = self.observations.iter().collect();
        observations.sort_by_key(|observation| observation.grid.cell_count());
        let smallest_failure = observations
            .iter()
            .find(|observation| observation.outcome != Outcome::Passed)?;
        if let Some(answer) = observations[0].answer
            && observations
                .iter()
                .all(|observation| observation.answer == Some(answer))
        {
            return Some(format!("You answer {answer} to every grid."));
        }
        if smallest_failure.grid.cell_count() >= LARGE_CELL_COUNT {
            return Some(describe_large_grid_failure(smallest_failure.outcome));
        }
        let answers = observations
            .iter()
            .map(|observation| (&observation.grid, observation.answer));
        let fault = find_matching_fault(answers.collect())?;
        Some(format!(
            "Your answers are those of a known mistake: you {fault}."
        ))
    }
}

/// Returns the hint for a solution that fails only on large grids. The hint names no single fault,
/// because many faults give the same answers on those grids.
fn describe_large_grid_failure(outcome: Outcome) -> String {
    let advice = match outcome {
        Outcome::Timeout => "you are too slow there",
        Outcome::WrongAnswer => {
            "look for a step limit, a narrow integer, or a visited key that two cells share"
        }
        _ => "look at how deep your recursion goes, and at the sizes of your arrays",
    };
    format!("You fail only on long paths or large grids: {advice}.")
}
