//! Converts the runner's result for one submission to a [`Grade`].

use crate::grading::NoScore;
use crate::grading::marking::{Counterexample, Grade, Outcome, Status};
use crate::grading::runner::{Evaluation, SubmissionResult};

/// Builds the grade of a submission on a set of `case_count` test cases. Fails if a score is needed
/// but cannot be computed, because all test cases have the same expected answer.
pub fn build_grade(
    result: &SubmissionResult,
    case_count: usize,
    max_score: f64,
) -> Result<Grade, NoScore> {
    let status = result.get_status();
    let grade = match &result.evaluation {
        Ok(evaluation) if status == Status::Failed => build_unscored_grade(evaluation, max_score),
        Ok(evaluation) => {
            let scored_grade = Grade::from_scorecard(&evaluation.scorecard, max_score)?;
            add_diagnosis(scored_grade, evaluation)
        }
        Err(error) => Grade {
            message: Some(error.to_string().trim_end().to_owned()),
            ..Grade::without_score(status, case_count as u64, max_score)
        },
    };
    Ok(Grade {
        status,
        language: result.language.map(str::to_owned),
        ..grade
    })
}

/// Builds a grade that has the pass count and the diagnosis of `evaluation`, but no score.
pub fn build_unscored_grade(evaluation: &Evaluation, max_score: f64) -> Grade {
    let scorecard = &evaluation.scorecard;
    let grade = Grade {
        passed_count: Some(scorecard.count_outcome(Outcome::Passed)),
        total_wall_time: scorecard.get_total_time(),
        ..Grade::without_score(Status::Failed, scorecard.count_cases(), max_score)
    };
    add_diagnosis(grade, evaluation)
}

/// Copies the hint, counterexample and startup error of `evaluation` into `grade`.
fn add_diagnosis(grade: Grade, evaluation: &Evaluation) -> Grade {
    let startup_error = evaluation.startup_error.as_deref();
    Grade {
        hint: evaluation.hint.clone(),
        counterexample: evaluation.counterexample.as_ref().map(Counterexample::from),
        message: startup_error.map(|error| error.trim_end().to_owned()),
        ..grade
    }
}
