//! Accumulates one solution's results into a score.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::hint::ObservationLog;
use super::{GroupScore, Outcome, Score, TestResult};
use crate::grading::NoScore;
use crate::grading::informedness::compute_informedness;
use crate::grading::sets::{Grouping, TestCase, find_group_topic};

/// A scorecard that accumulates one solution's test results. Its memory use does not grow with the
/// number of results.
#[derive(Default)]
pub struct Sheet {
    /// The counts for the tests whose grid has a path.
    path_counts: PassCounts,
    /// The counts for the tests whose grid has no path.
    no_path_counts: PassCounts,
    /// Tracks whether the test set can be scored by group.
    grouping: Grouping,
    totals_by_group: BTreeMap<String, GroupTotals>,
    total_time: Duration,
    outcome_counts: BTreeMap<Outcome, u64>,
    /// The outcomes from which the hint is derived.
    observations: ObservationLog,
    smallest_failure: Option<FailedTest>,
}

/// A test case, and how a solution failed it.
#[derive(Clone, Debug)]
pub struct FailedTest {
    /// The test case.
    pub test: TestCase,
    /// The solution's result.
    pub result: TestResult,
}

#[derive(Default)]
struct PassCounts {
    test_count: u64,
    passed_count: u64,
}

#[derive(Default)]
struct GroupTotals {
    counts: PassCounts,
    failures: BTreeSet<Outcome>,
    time: Duration,
}

impl GroupTotals {
    fn add(&mut self, result: &TestResult) {
        self.counts.add(result.outcome);
        self.time += result.time;
        // `Skipped` is not recorded as a failure, because a test is skipped only after another test
        // has failed.
        if !matches!(result.outcome, Outcome::Passed | Outcome::Skipped) {
            self.failures.insert(result.outcome);
        }
    }
}

impl PassCounts {
    fn add(&mut self, outcome: Outcome) {
        self.test_count += 1;
        self.passed_count += u64::from(outcome == Outcome::Passed);
    }

    fn compute_pass_rate(&self) -> f64 {
        self.passed_count as f64 / self.test_count as f64
    }
}

impl Sheet {
    /// Records the result of one test.
    pub fn add(&mut self, test: &TestCase, result: &TestResult) {
        let counts = if test.expected {
            &mut self.path_counts
        } else {
            &mut self.no_path_counts
        };
        counts.add(result.outcome);
        self.total_time += result.time;
        *self.outcome_counts.entry(result.outcome).or_default() += 1;
        self.observations.add(test, result.outcome);

        self.grouping.add(test);
        if let Some(group) = test.group() {
            let totals = self.totals_by_group.entry(group.to_owned()).or_default();
            totals.add(result);
        }

        let is_smaller =
            |failure: &FailedTest| test.grid.cell_count() < failure.test.grid.cell_count();
        if result.is_failure() && self.smallest_failure.as_ref().is_none_or(is_smaller) {
            self.smallest_failure = Some(FailedTest {
                test: test.clone(),
                result: result.clone(),
            });
        }
    }

    /// Computes the score.
    ///
    /// If every test is in a group, and each group has both a true and a false expected answer, the
    /// score is the fraction of groups passed. Otherwise it is the chance-corrected score: the pass
    /// rate on grids with a path, plus the pass rate on grids without one, minus 1, and at least 0.
    ///
    /// # Errors
    ///
    /// If all tests have the same expected answer.
    pub fn score(&self) -> Result<Score, NoScore> {
        if self.path_counts.test_count == 0 || self.no_path_counts.test_count == 0 {
            return Err(NoScore::SingleAnswer {
                answer: self.path_counts.test_count > 0,
            });
        }
        if !self.grouping.is_scorable_by_group() {
            let share = compute_informedness(
                self.path_counts.compute_pass_rate(),
                self.no_path_counts.compute_pass_rate(),
            );
            return Ok(Score {
                share,
                groups: Vec::new(),
            });
        }
        let group_count = self.totals_by_group.len() as f64;
        let mut groups: Vec<_> = self
            .totals_by_group
            .iter()
            .map(|(name, totals)| GroupScore {
                name: name.clone(),
                weight: 1.0 / group_count,
                failures: totals.failures.clone(),
                passed_count: totals.counts.passed_count,
                case_count: totals.counts.test_count,
                time: totals.time,
            })
            .collect();
        groups.sort_by_key(|group| {
            find_group_topic(&group.name).map_or(usize::MAX, |(index, _)| index)
        });
        let passed_group_count = groups.iter().filter(|group| group.is_passed()).count() as f64;
        Ok(Score {
            share: passed_group_count / group_count,
            groups,
        })
    }

    /// Returns a description of the likely mistake, if the results indicate one. The description is
    /// safe to show to the student.
    pub fn find_hint(&self) -> Option<String> {
        self.observations.find_hint()
    }

    /// Returns how many tests had each outcome.
    pub fn get_outcome_counts(&self) -> &BTreeMap<Outcome, u64> {
        &self.outcome_counts
    }

    /// Returns how many tests had `outcome`.
    pub fn count_outcome(&self, outcome: Outcome) -> u64 {
        self.outcome_counts.get(&outcome).copied().unwrap_or(0)
    }

    /// Returns how many results have been recorded.
    pub fn count_cases(&self) -> u64 {
        self.outcome_counts.values().sum()
    }

    /// Returns the sum of the tests' wall times.
    pub fn get_total_time(&self) -> Duration {
        self.total_time
    }

    /// Returns whether every test passed.
    pub fn is_perfect(&self) -> bool {
        self.outcome_counts
            .keys()
            .all(|&outcome| outcome == Outcome::Passed)
    }

    /// Returns the failed test with the fewest cells. If several are tied, returns the earliest.
    pub fn get_smallest_failure(&self) -> Option<&FailedTest> {
        self.smallest_failure.as_ref()
    }
}
