//! Writes the result of one solution, command or answer file in the requested format.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use indicatif::HumanCount;
use serde_json::json;

use crate::cli::ExitStatus;
use crate::cli::terminal::{self, Output, pluralize, print_stderr};
use crate::grading::NoScore;
use crate::grading::marking::{Grade, Outcome, Sheet, TestResult};
use crate::grading::report::{
    JunitWriter, build_grade, build_unscored_grade, format_diagnosis, format_feedback,
    format_revealed_failure, gradescope,
};
use crate::grading::runner::{Grader, SubmissionResult};
use crate::grading::sets::TestCase;

/// The maximum number of failures that a report lists. Further failures are only counted.
const MAX_LISTED_FAILURE_COUNT: usize = 10;

#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub struct ReportArgs {
    /// The format of standard output; --class supports only text and json
    #[arg(long, default_value = "text")]
    pub format: Format,

    /// The maximum score [default: 100]
    #[arg(long, value_name = "N")]
    pub points: Option<f64>,

    /// Show students the first failing cases, with their ids, grids and expected answers
    #[arg(long)]
    reveal: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For staff: the first failures, and then the feedback
    Text,
    /// For programs: one object with the status, score, groups, hint and counterexample
    Json,
    /// For staff: a JSON object for every case
    Jsonl,
    /// Only the score
    Score,
    /// For students: the score, the groups, a hint and one counterexample
    Feedback,
    /// The feedback as JUnit XML
    Junit,
    /// The feedback as Gradescope's results.json
    Gradescope,
}

/// Writes the report of one submission to standard output, and a summary to standard error.
pub struct Report {
    args: ReportArgs,
    output: Output,
    failures: Vec<ListedFailure>,
    /// The startup error, hint and counterexample, which the text format shows if the test set
    /// cannot be scored.
    unscored_diagnosis: String,
}

struct ListedFailure {
    /// The test's id and result, for staff.
    summary: String,
    /// The test's id, result and grid, for `--reveal`.
    details: String,
}

impl ReportArgs {
    pub fn validate(&self) -> Result<()> {
        let max_score = self.get_max_score();
        ensure!(
            max_score.is_finite() && max_score > 0.0,
            "--points must be greater than zero"
        );
        ensure!(
            !(self.reveal && self.format == Format::Json),
            "--reveal has no effect on --format json; --format jsonl reports every case"
        );
        Ok(())
    }

    pub fn get_max_score(&self) -> f64 {
        const DEFAULT_MAX_SCORE: f64 = 100.0;
        self.points.unwrap_or(DEFAULT_MAX_SCORE)
    }

    /// Returns whether students may also read standard error, as they can in a CI log. Gradescope
    /// shows standard error only to staff.
    pub fn is_stderr_public(&self) -> bool {
        let is_for_students = matches!(
            self.format,
            Format::Json | Format::Score | Format::Feedback | Format::Junit
        );
        is_for_students && !self.reveal
    }
}

impl Report {
    pub fn new(args: ReportArgs) -> Self {
        Self {
            args,
            output: Output::new(),
            failures: Vec::new(),
            unscored_diagnosis: String::new(),
        }
    }

    /// Writes the whole report for a solution or a command.
    pub fn write_submission(
        mut self,
        grader: &Grader<'_>,
        mut result: SubmissionResult,
    ) -> Result<ExitStatus> {
        if self.args.format == Format::Gradescope {
            gradescope::score_unusable_submission(&mut result, grader);
        }
        let max_score = self.args.get_max_score();
        let grade = build_grade(&result, grader.tests.len(), max_score);
        let Ok(evaluation) = &result.evaluation else {
            return self.report_missing_score(&grade?);
        };
        for (test, test_result) in grader.tests.iter().zip(&evaluation.results) {
            self.add_result(test, test_result)?;
        }
        if let Some(error) = &evaluation.startup_error
            && matches!(
                self.args.format,
                Format::Jsonl | Format::Score | Format::Gradescope
            )
        {
            // These formats do not show the build or load error to staff, so print it to standard
            // error.
            print_stderr(error.trim_end());
        }
        if grade.is_err() {
            self.unscored_diagnosis =
                format_diagnosis(&build_unscored_grade(evaluation, max_score));
        }
        self.finish(&evaluation.scorecard, grade)
    }

    /// Records one test result. The JSON Lines format writes it immediately.
    pub fn add_result(&mut self, test: &TestCase, result: &TestResult) -> io::Result<()> {
        if result.is_failure() && self.failures.len() < MAX_LISTED_FAILURE_COUNT {
            self.failures.push(ListedFailure {
                summary: format!("{test}: {result}"),
                details: format_revealed_failure(test, result),
            });
        }
        if self.args.format != Format::Jsonl {
            return Ok(());
        }
        let record = json!({
            "id": test.id(),
            "group": test.group(),
            "outcome": result.outcome,
            "expected": test.expected,
            "detail": Some(&result.detail).filter(|detail| !detail.is_empty()),
            "corpus_fault": test.label_problem,
            "seconds": result.time.as_secs_f64(),
        });
        writeln!(self.output, "{record}")
    }

    /// Completes the report, after [`Self::add_result`] has been called for every test case.
    pub fn finish(
        mut self,
        scorecard: &Sheet,
        grade: Result<Grade, NoScore>,
    ) -> Result<ExitStatus> {
        self.list_failures_for_staff()?;
        let score_summary = match (grade, self.args.format) {
            (Ok(grade), _) => {
                self.write_grade(&grade)?;
                summarize_score(&grade)
            }
            // The text and JSON Lines formats report the cases even if the test set cannot be
            // scored.
            (Err(error), Format::Text) => {
                write!(self.output, "{}", self.unscored_diagnosis)?;
                error.to_string()
            }
            (Err(error), Format::Jsonl) => error.to_string(),
            (Err(error), _) => return Err(error.into()),
        };
        self.output.flush()?;
        if !self.args.is_stderr_public() {
            let outcome_counts = format_outcome_counts(scorecard);
            print_stderr(format_args!("{outcome_counts}; {score_summary}"));
        }
        Ok(ExitStatus::from_findings(!scorecard.is_perfect()))
    }

    /// Reports a submission that could not be evaluated. Only the JSON format also writes the grade
    /// to standard output.
    fn report_missing_score(mut self, grade: &Grade) -> Result<ExitStatus> {
        if self.args.format == Format::Json {
            self.write_grade(grade)?;
            self.output.flush()?;
        }
        let message = grade.message.as_deref().unwrap_or_default();
        terminal::print_error_with_details(&format!("no score ({}): {message}", grade.status));
        Ok(ExitStatus::Error)
    }

    fn list_failures_for_staff(&mut self) -> io::Result<()> {
        for failure in &self.failures {
            match self.args.format {
                Format::Text => writeln!(self.output, "{}", failure.summary)?,
                Format::Gradescope => print_stderr(&failure.summary),
                _ => {}
            }
        }
        Ok(())
    }

    fn write_grade(&mut self, grade: &Grade) -> io::Result<()> {
        let feedback = format_feedback(grade);
        let revealed_feedback = format!("{feedback}{}", self.format_revealed_failures());
        let output = &mut self.output;
        match self.args.format {
            Format::Text if self.failures.is_empty() => write!(output, "{feedback}"),
            Format::Text => write!(output, "\n{feedback}"),
            Format::Json => writeln!(output, "{}", serde_json::to_string(grade)?),
            Format::Jsonl => Ok(()),
            Format::Score => match grade.score {
                Some(score) => writeln!(output, "{score}"),
                None => Ok(()),
            },
            Format::Feedback => write!(output, "{revealed_feedback}"),
            Format::Junit => JunitWriter::write_grade(grade, &revealed_feedback, output),
            Format::Gradescope => gradescope::write_results(grade, &revealed_feedback, output),
        }
    }

    /// Formats the text that `--reveal` appends to the feedback. It is empty without that flag.
    fn format_revealed_failures(&self) -> String {
        if !self.args.reveal || self.failures.is_empty() {
            return String::new();
        }
        let lines: Vec<_> = self
            .failures
            .iter()
            .map(|failure| failure.details.as_str())
            .collect();
        format!("\nThe first failures:\n{}\n", lines.join("\n"))
    }
}

fn summarize_score(grade: &Grade) -> String {
    let Some(score) = grade.score else {
        return "stopped at the first failed case".to_owned();
    };
    let rule = if grade.groups.is_empty() {
        ", corrected for chance"
    } else {
        ""
    };
    format!("score {score} of {}{rule}", grade.max_score)
}

fn format_outcome_counts(scorecard: &Sheet) -> String {
    let passed_count = HumanCount(scorecard.count_outcome(Outcome::Passed));
    let case_count = pluralize(scorecard.count_cases(), "case");
    let mut text = format!("{passed_count} of {case_count} passed");
    for (&outcome, &count) in scorecard.get_outcome_counts() {
        if outcome != Outcome::Passed {
            text += &format!("; {outcome}: {}", HumanCount(count));
        }
    }
    text
}
