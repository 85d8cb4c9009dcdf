//! The result of grading one submission. Every report and the `MarkAnswers` RPC are built from it.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

use super::{FailedTest, GroupScore, Outcome, Sheet, Status, compute_points};
use crate::grading::NoScore;

/// The maximum number of cells in a grid that a report shows. For a larger grid, reports show only
/// the dimensions.
pub const MAX_SHOWN_CELL_COUNT: usize = 400;

/// The result of one submission. It serializes to the object that `grade --format json` prints.
/// Every field is safe to show to the student.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Grade {
    /// The status with which grading ended.
    pub status: Status,
    /// The points earned, or `None` if `status` has no score.
    #[serde(serialize_with = "serialize_optional_points")]
    pub score: Option<f64>,
    /// The points of a solution that passes every test case.
    #[serde(serialize_with = "serialize_points")]
    pub max_score: f64,
    /// The number of test cases passed, or `None` if the submission could not be evaluated.
    pub passed_count: Option<u64>,
    /// The number of test cases in the set.
    pub case_count: u64,
    /// The id of the solution's language, such as `python`, if a solution was found.
    pub language: Option<String>,
    /// The result of each group. It is empty if there is no score or the set has no groups.
    pub groups: Vec<GroupGrade>,
    /// A description of the likely mistake.
    pub hint: Option<String>,
    /// One grid on which the solution fails.
    pub counterexample: Option<Counterexample>,
    /// The reason why there is no score, or why the solution could not be built or loaded.
    pub message: Option<String>,
    /// The total wall time of the test cases. It is not serialized, so the JSON is reproducible.
    #[serde(skip)]
    pub total_wall_time: Duration,
}

/// A solution's points and pass count in one group of test cases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupGrade {
    /// The group's name.
    pub name: String,
    /// The points earned.
    #[serde(serialize_with = "serialize_points")]
    pub score: f64,
    /// The points for passing every test case of the group.
    #[serde(serialize_with = "serialize_points")]
    pub max_score: f64,
    /// The number of the group's test cases that passed.
    pub passed_count: u64,
    /// The number of test cases in the group.
    pub case_count: u64,
    /// The distinct outcomes of the group's failed test cases.
    pub failures: BTreeSet<Outcome>,
    /// The total wall time of the group's test cases. It is not serialized.
    #[serde(skip)]
    pub total_wall_time: Duration,
}

/// A grid on which a solution fails, and the solution's result on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// The rows of street numbers, or `None` if there are more than [`MAX_SHOWN_CELL_COUNT`] cells.
    pub grid: Option<Vec<Vec<i32>>>,
    /// The number of rows in the grid.
    pub row_count: usize,
    /// The number of columns in the grid.
    pub column_count: usize,
    /// Whether the grid has a path.
    pub expected: bool,
    /// The solution's answer, or `None` if it gave no valid answer.
    pub actual: Option<bool>,
    /// The kind of failure.
    pub outcome: Outcome,
    /// A one-line description of the failure, such as the exception of a crash.
    pub detail: String,
}

impl Grade {
    /// Creates a grade that has a status but no score or test results.
    pub fn without_score(status: Status, case_count: u64, max_score: f64) -> Self {
        Self {
            status,
            score: None,
            max_score,
            passed_count: None,
            case_count,
            language: None,
            groups: Vec::new(),
            hint: None,
            counterexample: None,
            message: None,
            total_wall_time: Duration::ZERO,
        }
    }

    /// Computes the score and pass counts of `scorecard`, with no hint or counterexample.
    ///
    /// # Errors
    ///
    /// If all test cases have the same expected answer.
    pub fn from_scorecard(scorecard: &Sheet, max_score: f64) -> Result<Self, NoScore> {
        let score = scorecard.score()?;
        let groups = score
            .groups
            .into_iter()
            .map(|group| GroupGrade::new(group, max_score))
            .collect();
        Ok(Self {
            score: Some(compute_points(score.share, max_score)),
            passed_count: Some(scorecard.count_outcome(Outcome::Passed)),
            groups,
            total_wall_time: scorecard.get_total_time(),
            ..Self::without_score(Status::Graded, scorecard.count_cases(), max_score)
        })
    }

    /// Grades a list of answers. The solution that produced them cannot be run again, so the hint
    /// and the counterexample come from `scorecard` alone.
    ///
    /// # Errors
    ///
    /// If all test cases have the same expected answer.
    pub fn from_answers(scorecard: &Sheet, max_score: f64) -> Result<Self, NoScore> {
        Ok(Self {
            hint: scorecard.find_hint(),
            counterexample: scorecard.get_smallest_failure().map(Counterexample::from),
            ..Self::from_scorecard(scorecard, max_score)?
        })
    }
}

impl GroupGrade {
    fn new(group: GroupScore, total_max_score: f64) -> Self {
        Self {
            score: compute_points(group.get_earned_weight(), total_max_score),
            max_score: compute_points(group.weight, total_max_score),
            name: group.name,
            passed_count: group.passed_count,
            case_count: group.case_count,
            failures: group.failures,
            total_wall_time: group.time,
        }
    }

    /// Returns whether every test case of the group passed.
    pub fn is_passed(&self) -> bool {
        self.passed_count == self.case_count
    }
}

impl From<&FailedTest> for Counterexample {
    fn from(FailedTest { test, result }: &FailedTest) -> Self {
        let is_shown = test.grid.cell_count() <= MAX_SHOWN_CELL_COUNT;
        let convert_row = |row: &[u8]| row.iter().copied().map(i32::from).collect();
        Self {
            grid: is_shown.then(|| test.grid.rows().map(convert_row).collect()),
            row_count: test.grid.row_count(),
            column_count: test.grid.column_count(),
            expected: test.expected,
            actual: (result.outcome == Outcome::WrongAnswer).then_some(!test.expected),
            outcome: result.outcome,
            detail: result.detail.clone(),
        }
    }
}

/// Serializes a whole number as `60` instead of `60.0`, so that JSON agrees with the other reports.
fn serialize_points<S: Serializer>(points: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole_points = *points as u32;
    if f64::from(whole_points) == *points {
        serializer.serialize_u32(whole_points)
    } else {
        serializer.serialize_f64(*points)
    }
}

fn serialize_optional_points<S: Serializer>(
    points: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match points {
        Some(points) => serialize_points(points, serializer),
        None => serializer.serialize_none(),
    }
}
