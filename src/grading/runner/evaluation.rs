//! The result of grading one submission or command.

use super::{GradingError, Status};
use crate::grading::marking::{FailedTest, Outcome, Sheet, TestResult};

/// The result of grading one submission.
pub struct SubmissionResult {
    /// The id of the solution's language, if a solution was found.
    pub language: Option<&'static str>,
    /// The solution's test results, or the reason why the submission has no score.
    pub evaluation: Result<Evaluation, GradingError>,
}

/// The test results of a solution or a command, and the feedback for its author.
pub struct Evaluation {
    /// The aggregated results, from which the score is computed.
    pub scorecard: Sheet,
    /// The result of each test case, in the order of the set.
    pub results: Vec<TestResult>,
    /// Why the solution could not be built or loaded, with control characters escaped.
    pub startup_error: Option<String>,
    /// Whether grading stopped at the first failed test case, so that `scorecard` has no valid score.
    pub has_stopped_early: bool,
    /// A description of the solution's probable bug, for the student.
    pub hint: Option<String>,
    /// The one failure that a student is shown.
    pub counterexample: Option<FailedTest>,
}

impl SubmissionResult {
    /// Returns the status of the evaluation or of the error.
    pub fn get_status(&self) -> Status {
        match &self.evaluation {
            Ok(evaluation) => evaluation.get_status(),
            Err(error) => error.get_status(),
        }
    }
}

impl Evaluation {
    /// Returns `CompileError` if the solution did not compile or load, `Failed` if grading stopped
    /// at the first failure, and `Graded` otherwise.
    pub fn get_status(&self) -> Status {
        if self.has_outcome(Outcome::CompileError) {
            Status::CompileError
        } else if self.has_stopped_early {
            Status::Failed
        } else {
            Status::Graded
        }
    }

    pub(super) fn has_outcome(&self, outcome: Outcome) -> bool {
        self.scorecard.count_outcome(outcome) > 0
    }
}
