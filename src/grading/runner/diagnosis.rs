//! Adds a hint and a counterexample to an evaluation, by running the failed program again.
//!
//! Each session that this module starts has an empty working directory, so the output that a
//! student is shown cannot contain anything that the solution saved while it ran on the test set. A
//! diagnosis never changes a test result or a status: after an error, the hint or the
//! counterexample is omitted.

use super::session::{Session, TestRun};
use super::session_oracle::SessionOracle;
use super::{Evaluation, Grader};
use crate::grading::diagnosis::{
    self, Counterexample, Diagnosis, DiagnosisKind, INCONSISTENCY_HINT, Observation,
};
use crate::grading::marking::{FailedTest, Outcome, TestResult};
use crate::grading::sets::TestCase;

/// The maximum number of test cases whose outcomes a diagnosis uses. This limit and
/// [`MAX_EVIDENCE_CELL_COUNT`] bound its time and memory.
const MAX_EVIDENCE_CASE_COUNT: usize = 1000;
const MAX_EVIDENCE_CELL_COUNT: usize = 4 << 20;

/// A solution or a command that can be run again.
pub trait Program {
    /// Starts a session that behaves like the one that ran the test set.
    fn start_session(&self) -> Box<dyn Session + '_>;

    /// Starts a session for probes, which are the extra grids that a diagnosis runs. Only their
    /// outcomes are used, so the session may discard error messages.
    fn start_probing_session(&self) -> Box<dyn Session + '_> {
        self.start_session()
    }

    /// Describes the line of the student's code at which `run` crashed.
    fn locate_crash(&self, _run: &TestRun) -> Option<String> {
        None
    }

    /// Rebuilds the program with memory checks, runs it on `test`, and describes the line of the
    /// first invalid memory access.
    fn locate_memory_error(&self, _test: &TestCase) -> Option<String> {
        None
    }
}

/// Sets the hint and the counterexample of `evaluation`, if it has a failure.
pub fn add_diagnosis(evaluation: &mut Evaluation, grader: &Grader<'_>, program: &dyn Program) {
    let Some(FailedTest { test, result }) = evaluation.scorecard.get_smallest_failure() else {
        return;
    };
    let failure = Observation::new_public(test.grid.clone(), result.outcome);
    let mut oracle = SessionOracle::new(program, grader, &evaluation.results);
    if evaluation.has_stopped_early {
        let counterexample = diagnosis::find_counterexample(&mut oracle, &failure);
        evaluation.counterexample = reproduce_failure(program, &counterexample);
        if evaluation.counterexample.is_some() {
            return;
        }
    }
    let observations = collect_observations(grader.tests, &evaluation.results, failure);
    if let Some(diagnosis) = diagnosis::diagnose(&mut oracle, observations) {
        drop(oracle);
        apply_diagnosis(evaluation, diagnosis, program);
    }
}

/// Lists the outcomes of the first test cases that were run, followed by `failure`. Every
/// observation except `failure` is secret, so its grid must not be shown to the student.
fn collect_observations(
    tests: &[TestCase],
    results: &[TestResult],
    failure: Observation,
) -> Vec<Observation> {
    let mut observations = Vec::new();
    let mut cell_count = 0;
    for (test, result) in tests.iter().zip(results) {
        if observations.len() == MAX_EVIDENCE_CASE_COUNT || cell_count > MAX_EVIDENCE_CELL_COUNT {
            break;
        }
        if result.outcome != Outcome::Skipped && test.grid != failure.grid {
            cell_count += test.grid.cell_count();
            observations.push(Observation {
                grid: test.grid.clone(),
                has_path: test.expected,
                outcome: result.outcome,
                is_secret: true,
            });
        }
    }
    observations.push(failure);
    observations
}

/// Confirms the counterexample of `diagnosis`, and stores it and the hint in `evaluation`.
fn apply_diagnosis(evaluation: &mut Evaluation, diagnosis: Diagnosis, program: &dyn Program) {
    let Some(counterexample) = diagnosis.counterexample else {
        evaluation.hint = Some(diagnosis.hint);
        return;
    };
    let reproduced = reproduce_failure(program, &counterexample);
    let is_reproduced = reproduced.is_some();
    if !is_reproduced && counterexample.outcome == Outcome::Timeout {
        // A probe has a shorter timeout than a test case, and the grid passed under the longer one,
        // so there is no failure to report.
        return;
    }
    let failed_test = reproduced.unwrap_or_else(|| describe_observed_failure(counterexample));

    // An invalid memory access can cause any wrong answer, and its effects can resemble state that
    // persists between calls.
    let is_wrong_answer = failed_test.result.outcome == Outcome::WrongAnswer;
    let may_be_memory_error = match diagnosis.kind {
        DiagnosisKind::Cause => !is_reproduced,
        DiagnosisKind::Pattern => !is_reproduced || is_wrong_answer,
        DiagnosisKind::Inconsistency => true,
    };
    let memory_error = may_be_memory_error
        .then(|| program.locate_memory_error(&failed_test.test))
        .flatten()
        .map(|location| {
            format!(
                "On the counterexample, your solution uses an invalid index or pointer {location}."
            )
        });
    evaluation.hint = Some(match memory_error {
        Some(sentence) if diagnosis.kind == DiagnosisKind::Inconsistency => sentence,
        Some(sentence) => format!("{} {sentence}", diagnosis.hint),
        None if is_reproduced => diagnosis.hint,
        None => INCONSISTENCY_HINT.to_owned(),
    });
    evaluation.counterexample = Some(failed_test);
}

/// Runs `counterexample` in a new process under the limits of a test case. Returns `None` unless it
/// fails again.
fn reproduce_failure(program: &dyn Program, counterexample: &Counterexample) -> Option<FailedTest> {
    let mut session = program.start_session();
    if let Some(grid) = &counterexample.previous_grid {
        session.run_test(&TestCase::new(grid.clone())).ok()?;
    }
    let test = TestCase::new(counterexample.grid.clone());
    let run = session.run_test(&test).ok()?;
    let mut result = run.result.clone();
    if result.outcome == Outcome::Crash
        && let Some(location) = program
            .locate_crash(&run)
            .or_else(|| program.locate_memory_error(&test))
    {
        result.detail = format!("{location}: {}", result.detail);
    }
    result.is_failure().then_some(FailedTest { test, result })
}

/// Builds the failed test for a counterexample whose failure was not reproduced. The result
/// contains none of the program's output.
fn describe_observed_failure(counterexample: Counterexample) -> FailedTest {
    let test = TestCase::new(counterexample.grid);
    let result = match counterexample.outcome {
        Outcome::WrongAnswer => TestResult::from_answer(!test.expected, test.expected),
        outcome => TestResult::new(outcome, ""),
    };
    FailedTest { test, result }
}
