//! A score as a fraction, and its conversion to points.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Outcome;

/// A solution's score on a test set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The fraction of the maximum score, from 0 to 1.
    pub share: f64,
    /// The result of each group. It is empty if the set has no groups.
    pub groups: Vec<GroupScore>,
}

/// A solution's result on one group of tests.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroupScore {
    /// The group's name.
    pub name: String,
    /// The amount that the group adds to [`Score::share`] if all of its tests pass.
    pub weight: f64,
    /// The distinct outcomes of the group's failed tests.
    pub failures: BTreeSet<Outcome>,
    /// The number of the group's tests that passed.
    pub passed_count: u64,
    /// The number of tests in the group.
    pub case_count: u64,
    /// The total wall time of the group's tests.
    pub time: Duration,
}

impl GroupScore {
    /// Returns whether every test of the group passed.
    pub fn is_passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// Returns the group's contribution to [`Score::share`]: its weight if it passed, or else zero.
    pub fn get_earned_weight(&self) -> f64 {
        if self.is_passed() { self.weight } else { 0.0 }
    }
}

/// Returns `fraction` × `max_score`, rounded down to two decimal places. Rounding down ensures that
/// only a solution that passes every test gets `max_score`.
pub fn compute_points(fraction: f64, max_score: f64) -> f64 {
    // Without this tolerance, a fraction that is inexact in floating point, such as 3/5, could be
    // rounded down by 0.01 points.
    const EPSILON: f64 = 1e-9;
    (fraction * max_score * 100.0 + EPSILON).floor() / 100.0
}
