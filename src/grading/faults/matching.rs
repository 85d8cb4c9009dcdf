//! Identifies the known fault whose model reproduces a solution's answers.

use super::{AnalyzedGrid, Fault, FaultCategory};
use crate::puzzle::Grid;

/// The minimum number of answers that identifies a fault. A model could match fewer answers by
/// chance.
pub(crate) const MIN_OBSERVATION_COUNT: usize = 150;

/// Returns a fault whose model reproduces all of `answers`. Returns `None` if there is no such
/// fault, or if the matching faults differ in their descriptions. An element of `answers` has
/// `None` for a grid on which the solution crashed or exceeded a limit.
///
/// Faults that need a large grid are not considered, because many of them give the same answers.
pub(crate) fn find_matching_fault(mut answers: Vec<(&Grid, Option<bool>)>) -> Option<Fault> {
    if answers.len() < MIN_OBSERVATION_COUNT {
        return None;
    }
    let mut candidates = Fault::all().to_vec();
    candidates.retain(|fault| fault.category() != FaultCategory::Size);
    // Small grids come first, because they eliminate most candidates at little cost.
    answers.sort_by_key(|(grid, _)| grid.cell_count());
    for (grid, answer) in answers {
        let analyzed = AnalyzedGrid::new(grid);
        candidates.retain(|fault| fault.answer(&analyzed) == answer);
    }
    let first_fault = *candidates.first()?;
    let description = first_fault.to_string();
    let is_unique = candidates
        .iter()
        .all(|fault| fault.to_string() == description);
    is_unique.then_some(first_fault)
}
