//! Gradescope's `results.json`.

use std::io::{self, Write};

use serde_json::json;

use super::feedback::{Section, list_sections};
use crate::grading::marking::{Grade, Outcome};
use crate::grading::runner::{Grader, SubmissionResult};

/// If the submission's status requires a resubmission, replaces the status with a score of 0 and
/// keeps its message. Gradescope requires a numeric score, and allows the student to resubmit.
pub fn score_unusable_submission(result: &mut SubmissionResult, grader: &Grader<'_>) {
    if let Err(error) = &result.evaluation
        && error.get_status().requires_resubmission()
    {
        result.evaluation = Ok(grader.fail_all_tests(Outcome::NoSource, error.to_string()));
    }
}

/// Writes `grade`, with `feedback` as the text that the student reads. Every test is visible,
/// because Gradescope hides the total score while any test is hidden.
pub fn write_results(grade: &Grade, feedback: &str, output: &mut impl Write) -> io::Result<()> {
    let build_test = |Section { grade, failure }| {
        json!({
            "name": grade.name,
            "status": if failure.is_none() { "passed" } else { "failed" },
            "score": grade.score,
            "max_score": grade.max_score,
            "output": failure.unwrap_or_default(),
            "output_format": "text",
            "visibility": "visible",
        })
    };
    let tests: Vec<_> = list_sections(grade).into_iter().map(build_test).collect();
    let results = json!({
        "score": grade.score,
        "output": feedback,
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    });
    writeln!(output, "{results:#}")
}
