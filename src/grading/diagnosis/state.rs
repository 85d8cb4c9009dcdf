//! Detects a solution whose outcome on a grid differs between calls, for example because it keeps
//! state.

use super::oracle::{Observation, Oracle, is_small};
use super::{Counterexample, Diagnosis, DiagnosisKind};
use crate::grading::marking::Outcome;
use crate::puzzle::Grid;

/// The maximum number of evenly spaced failures that are run again.
const MAX_REPLAY_COUNT: usize = 30;
/// The number of replayed failures that get a new process each. The rest share the last process.
const ISOLATED_REPLAY_COUNT: usize = 3;

pub const INCONSISTENCY_HINT: &str = "Your solution gives different results for the same grid in \
    different calls. Look for state that is kept between calls, a random choice, or uninitialised \
    memory.";

/// Runs some of the failures in `observations` again, and returns a diagnosis if one passes.
pub fn find_inconsistency(
    oracle: &mut dyn Oracle,
    observations: &[Observation],
) -> Option<Diagnosis> {
    let indices = select_failures(observations);
    let grids: Vec<_> = indices
        .iter()
        .map(|&index| &observations[index].grid)
        .collect();
    oracle.begin_stage();
    let outcomes = replay(oracle, &grids);
    let mut passed_indices: Vec<_> = (indices.iter().zip(&outcomes))
        .filter(|(_, outcome)| **outcome == Outcome::Passed)
        .map(|(&index, _)| index)
        .collect();
    passed_indices.sort_by_key(|&index| rank_example(&observations[index]));
    let smallest_index = *passed_indices.first()?;
    // The failure of median size is a fallback, because the smallest grid can be too small for a
    // single earlier call to affect it.
    let median_index = passed_indices[passed_indices.len() / 2];

    oracle.begin_stage();
    let is_deterministic = replay(oracle, &grids) == outcomes;
    let (failure, previous_grid) = [smallest_index, median_index]
        .into_iter()
        .filter(|&index| is_deterministic && !observations[index].is_secret)
        .find_map(|index| {
            let failure = &observations[index];
            let previous_grid = find_previous_grid(oracle, &observations[..index], failure)?;
            Some((failure, Some(previous_grid)))
        })
        .unwrap_or((&observations[smallest_index], None));
    let hint = match &previous_grid {
        Some(grid) => format!(
            "Your solution keeps state between calls. It passes the counterexample in a new process, \
             but fails it after a call with {grid}. Look for a global, static or class variable, or \
             a default argument, that is not reset."
        ),
        None => INCONSISTENCY_HINT.to_owned(),
    };
    Some(Diagnosis {
        hint,
        kind: DiagnosisKind::Inconsistency,
        counterexample: (!failure.is_secret).then(|| Counterexample {
            previous_grid,
            ..Counterexample::from(failure)
        }),
    })
}

/// Returns the indices of some failures on small grids: the smallest public one, which makes the
/// best counterexample, and then evenly spaced ones. Timeouts are omitted because they are slow.
fn select_failures(observations: &[Observation]) -> Vec<usize> {
    let is_replayable = |&index: &usize| {
        let Observation { grid, outcome, .. } = &observations[index];
        matches!(outcome, Outcome::WrongAnswer | Outcome::Crash) && is_small(grid)
    };
    // The latest failures come first, because the most state has accumulated before them.
    let indices: Vec<_> = (0..observations.len())
        .rev()
        .filter(is_replayable)
        .collect();
    let smallest_index = indices
        .iter()
        .min_by_key(|&&index| rank_example(&observations[index]));
    let step = indices.len().div_ceil(MAX_REPLAY_COUNT).max(1);
    smallest_index
        .into_iter()
        .chain(indices.iter().step_by(step))
        .copied()
        .collect()
}

/// Returns a sort key that orders public grids before secret ones, and then by cell count.
fn rank_example(observation: &Observation) -> impl Ord {
    (observation.is_secret, observation.grid.cell_count())
}

/// Runs `grids` in order until the stage reaches its time limit, and returns the outcomes.
fn replay(oracle: &mut dyn Oracle, grids: &[&Grid]) -> Vec<Outcome> {
    let run = |(index, grid): (usize, &&Grid)| {
        if index < ISOLATED_REPLAY_COUNT {
            oracle.restart();
        }
        oracle.run(grid)
    };
    grids.iter().enumerate().map_while(run).collect()
}

/// Returns a public grid that, if it is run first, makes the solution fail the grid of `failure`.
/// Returns `None` if none is found, or if the solution also fails that grid in a new process.
/// `history` has the observations that precede `failure`.
fn find_previous_grid(
    oracle: &mut dyn Oracle,
    history: &[Observation],
    failure: &Observation,
) -> Option<Grid> {
    let grid = &failure.grid;
    oracle.restart();
    if oracle.run(grid)? != Outcome::Passed {
        return None;
    }
    let recent_first = history
        .iter()
        .rev()
        .filter(|earlier| !earlier.is_secret && is_small(&earlier.grid));
    // A grid of the same size with the opposite answer detects a cache whose key is only the size.
    let same_size = recent_first
        .clone()
        .find(|earlier| earlier.grid.goal() == grid.goal() && earlier.has_path != failure.has_path);
    let candidates = [failure]
        .into_iter()
        .chain(same_size)
        .chain(recent_first.take(2));
    for candidate in candidates {
        oracle.restart();
        // The first call must return an answer, because a crash could skip the code that resets the
        // state, or end the process.
        let has_answered = !oracle.run(&candidate.grid)?.is_abnormal_exit();
        if has_answered && oracle.run(grid)? != Outcome::Passed {
            return Some(candidate.grid.clone());
        }
    }
    None
}
