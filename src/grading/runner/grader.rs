//! Runs one submission or command on a test set, and returns its results or the reason why it has
//! no score.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rayon::prelude::*;

use super::build::{BuildFailure, BuildOptions, BuildOutcome, CACHE_DIRECTORY, build_solution};
use super::built_program::BuiltProgram;
use super::diagnosis::add_diagnosis;
use super::group_skipper::GroupSkipper;
use super::session::{CommandSession, DriverSession, LoadFailure};
use super::submission::{Solution, find_solution};
use super::supervisor::Notice;
use super::toolchain::Toolchain;
use super::{
    Evaluation, ExternalCommand, GradingError, RunLimits, SubmissionResult, SubmittedPath,
    Toolchains, host_limits,
};
use crate::grading::NoScore;
use crate::grading::marking::{Outcome, Sheet, TestResult};
use crate::grading::sets::TestCase;

/// The libraries that LeetCode provides without an import, and that a driver loads on demand.
const IMPLICIT_LIBRARIES: [&str; 4] = [
    "sortedcontainers",
    "lodash",
    "@datastructures-js/deque",
    "@datastructures-js/priority-queue",
];

/// Grades submissions and commands. It holds the test set and the settings, which are the same for
/// every submission.
pub struct Grader<'a> {
    /// The test cases, in the order in which they run.
    pub tests: &'a [TestCase],
    /// The limits on CPU time and memory.
    pub limits: RunLimits,
    /// Whether a failed program is run again to find a hint and a counterexample.
    pub gives_hints: bool,
    /// Whether the test cases after the first failed one are skipped. A program that fails then
    /// gets no score.
    pub stops_at_first_failure: bool,
    /// Whether a failure on a toolchain older than LeetCode's counts against the solution.
    pub allows_old_toolchain: bool,
}

impl Grader<'_> {
    /// Lists the names of the groups in a score on these tests. Returns an error if the tests
    /// cannot be scored, regardless of the solution.
    pub fn list_group_names(&self) -> Result<Vec<String>, NoScore> {
        let score = self
            .fail_all_tests(Outcome::Skipped, String::new())
            .scorecard
            .score()?;
        Ok(score.groups.into_iter().map(|group| group.name).collect())
    }

    /// Returns an evaluation in which every test has `outcome`, because of `startup_error`.
    pub fn fail_all_tests(&self, outcome: Outcome, startup_error: String) -> Evaluation {
        let results = vec![TestResult::new(outcome, ""); self.tests.len()];
        Evaluation {
            startup_error: Some(startup_error),
            ..self.build_evaluation(results)
        }
    }

    /// Grades `command`, with one process per test case. The test cases run in parallel, on the
    /// current rayon pool.
    pub fn grade_command(&self, command: &ExternalCommand) -> Result<Evaluation, GradingError> {
        let start_session = || CommandSession {
            command,
            limits: self.limits,
        };
        let skipper = GroupSkipper::new(self);
        let first_failure_index = AtomicUsize::new(usize::MAX);
        // `par_bridge` starts the test cases in order, so that few run after the first failure.
        let mut indexed_results: Vec<_> = (self.tests.iter().enumerate())
            .take_while(|&(index, _)| index < first_failure_index.load(Ordering::Relaxed))
            .par_bridge()
            .map(|(index, test)| {
                let run = skipper.run_test(&mut start_session(), test)?;
                if self.should_stop_after(&run.result) {
                    first_failure_index.fetch_min(index, Ordering::Relaxed);
                }
                Ok((index, run.result))
            })
            .collect::<Result<_, GradingError>>()?;
        indexed_results.sort_by_key(|&(index, _)| index);
        let results = indexed_results.into_iter().map(|(_, result)| result);
        let mut evaluation = self.build_evaluation(results.collect());
        if evaluation.has_outcome(Outcome::Crash) {
            host_limits::check_resource_limits()?;
        }
        if self.gives_hints {
            add_diagnosis(&mut evaluation, self, &start_session());
        }
        Ok(evaluation)
    }

    /// Finds the solution among the files in `paths`, builds it, and runs it on the test cases.
    pub fn grade_submission(
        &self,
        paths: &[SubmittedPath],
        toolchains: &Toolchains,
    ) -> SubmissionResult {
        match find_solution(paths) {
            Ok(solution) => SubmissionResult {
                language: Some(solution.language.id),
                evaluation: self.grade_solution(solution, toolchains),
            },
            Err(error) => SubmissionResult {
                language: None,
                evaluation: Err(error),
            },
        }
    }

    fn grade_solution(
        &self,
        mut solution: Solution,
        toolchains: &Toolchains,
    ) -> Result<Evaluation, GradingError> {
        let toolchain = toolchains.locate(solution.language)?;
        let caveat = solution.caveat.take();
        let cache = if solution.language.uses_build_cache {
            Some(toolchain.run_smoke_test()?.directory.join(CACHE_DIRECTORY))
        } else {
            None
        };
        let options = BuildOptions {
            limits: self.limits,
            cache: cache.as_deref(),
            checks_memory: false,
        };
        let built = match build_solution(toolchain, &mut solution, options)? {
            BuildOutcome::Built(built) => built,
            BuildOutcome::Failed(mut failure) => {
                caveat.map_or(Ok(()), Err)?;
                failure.diagnostics = solution
                    .language
                    .explain_startup_error(&failure.diagnostics, &solution.main_file);
                return self.evaluate_build_failure(toolchain, failure);
            }
        };

        let mut session = DriverSession::new(toolchain, &built, self.limits);
        let mut evaluation = match session.load()? {
            Some(failure) => self.evaluate_load_failure(failure, &solution),
            None => self.run_all_tests(&mut session)?,
        };
        let notice = session.notice.take();
        drop(session);
        if evaluation.scorecard.is_perfect() {
            return Ok(evaluation);
        }
        // A score below the maximum is reported only if the solution's code is the only possible
        // cause of the failures.
        let notice_error =
            notice.and_then(|notice| self.convert_notice(notice, &solution, toolchain));
        caveat.or(notice_error).map_or(Ok(()), Err)?;
        self.check_environment(toolchain, &evaluation)?;
        if self.gives_hints && evaluation.startup_error.is_none() && evaluation.hint.is_none() {
            let program = BuiltProgram {
                toolchain,
                solution: &solution,
                built: &built,
                limits: self.limits,
            };
            add_diagnosis(&mut evaluation, self, &program);
            add_signature_hint(&mut evaluation, &solution);
        }
        Ok(evaluation)
    }

    /// Converts a driver's `notice` to the error that replaces the score. Returns `None` if
    /// `allows_old_toolchain` overrides the notice.
    fn convert_notice(
        &self,
        notice: Notice,
        solution: &Solution,
        toolchain: Toolchain<'_>,
    ) -> Option<GradingError> {
        let path = solution.main_file.path.clone();
        Some(match notice {
            Notice::MissingLibrary(name) => build_missing_library_error(name, solution),
            Notice::SeveralClasses => GradingError::SeveralClasses { path },
            Notice::IncompleteLoad => GradingError::IncompleteLoad { path },
            Notice::NewerFeature if self.allows_old_toolchain => return None,
            Notice::NewerFeature => GradingError::FeatureRequiresNewerToolchain {
                tool: toolchain.language.tool,
                version: toolchain.get_tools().version,
            },
        })
    }

    /// Fails every test case with a compile error. Returns an error instead if the host, the
    /// toolchain or a missing library could have caused `failure`.
    fn evaluate_build_failure(
        &self,
        toolchain: Toolchain<'_>,
        failure: BuildFailure,
    ) -> Result<Evaluation, GradingError> {
        host_limits::check_resource_limits()?;
        toolchain.run_smoke_test()?;
        // On an outdated toolchain, a missing library whose name has no dot or slash may belong to
        // a newer version of the standard library.
        let is_third_party = |name: &String| name.contains(['.', '/']) || !toolchain.is_outdated();
        if let Some(name) = failure.missing_library.filter(is_third_party) {
            return Err(GradingError::MissingLibrary {
                name,
                remedy: toolchain.language.library_remedy,
            });
        }
        self.check_toolchain_version(toolchain, &failure.diagnostics)?;
        Ok(self.fail_all_tests(Outcome::CompileError, failure.diagnostics))
    }

    fn evaluate_load_failure(&self, failure: LoadFailure, solution: &Solution) -> Evaluation {
        let LoadFailure {
            result,
            diagnostics,
        } = failure;
        let summary = format!("It failed before it was given any grid: {}", result.detail);
        match result.outcome {
            Outcome::Crash if diagnostics.trim().is_empty() => {
                self.fail_all_tests(Outcome::CompileError, summary)
            }
            Outcome::Crash => {
                let language = solution.language;
                let message = language.explain_startup_error(&diagnostics, &solution.main_file);
                self.fail_all_tests(Outcome::CompileError, message)
            }
            outcome => self.fail_all_tests(outcome, summary),
        }
    }

    /// Fails if the host or the toolchain could be the cause of the failures in `evaluation`.
    fn check_environment(
        &self,
        toolchain: Toolchain<'_>,
        evaluation: &Evaluation,
    ) -> Result<(), GradingError> {
        let has_crashed =
            evaluation.has_outcome(Outcome::Crash) || evaluation.startup_error.is_some();
        if has_crashed {
            host_limits::check_resource_limits()?;
        }
        if !evaluation.has_outcome(Outcome::Passed) {
            toolchain.run_smoke_test()?;
        }
        if has_crashed && toolchain.language.is_interpreted {
            // The details of a crash are left out, because they could reveal a test case.
            self.check_toolchain_version(
                toolchain,
                evaluation.startup_error.as_deref().unwrap_or_default(),
            )?;
        }
        Ok(())
    }

    /// Fails if the toolchain is older than LeetCode's, unless `allows_old_toolchain` is set.
    fn check_toolchain_version(
        &self,
        toolchain: Toolchain<'_>,
        diagnostics: &str,
    ) -> Result<(), GradingError> {
        if self.allows_old_toolchain || !toolchain.is_outdated() {
            return Ok(());
        }
        Err(GradingError::OutdatedToolchain {
            tool: toolchain.language.tool,
            version: toolchain.get_tools().version,
            baseline: toolchain.language.baseline_version,
            diagnostics: diagnostics.to_owned(),
        })
    }

    /// Runs the test cases in order. Once the total time limit is reached, the remaining test cases
    /// count as timeouts.
    fn run_all_tests(&self, session: &mut DriverSession<'_>) -> Result<Evaluation, GradingError> {
        let total_timeout = self.limits.compute_total_timeout(self.tests);
        let skipper = GroupSkipper::new(self);
        let mut total_time = Duration::ZERO;
        let mut results = Vec::with_capacity(self.tests.len());
        for test in self.tests {
            let run = skipper.run_test(session, test)?;
            let should_stop = self.should_stop_after(&run.result);
            results.push(run.result);
            if should_stop {
                return Ok(self.build_evaluation(results));
            }
            total_time += run.charged_time;
            if total_time > total_timeout {
                break;
            }
        }
        let is_incomplete = results.len() < self.tests.len();
        let cause = format!("used more than {total_timeout:?} for all cases together");
        results.resize(
            self.tests.len(),
            TestResult::new(Outcome::Timeout, format!("the solution {cause}")),
        );
        let mut evaluation = self.build_evaluation(results);
        if is_incomplete && self.gives_hints {
            evaluation.hint = Some(format!(
                "Your solution {cause}, so the remaining cases were not run."
            ));
        }
        Ok(evaluation)
    }

    fn should_stop_after(&self, result: &TestResult) -> bool {
        self.stops_at_first_failure && result.is_failure()
    }

    /// Builds an evaluation from `results`, which has one entry for each test case, at least up to
    /// the one at which grading stopped. The test cases after that one are marked as skipped.
    fn build_evaluation(&self, mut results: Vec<TestResult>) -> Evaluation {
        let stop_index = results
            .iter()
            .position(|result| self.should_stop_after(result));
        if let Some(index) = stop_index {
            let skipped = TestResult::new(Outcome::Skipped, "an earlier case failed");
            results.truncate(index + 1);
            results.resize(self.tests.len(), skipped);
        }
        let mut scorecard = Sheet::default();
        for (test, result) in self.tests.iter().zip(&results) {
            scorecard.add(test, result);
        }
        Evaluation {
            scorecard,
            results,
            startup_error: None,
            has_stopped_early: stop_index.is_some(),
            hint: None,
            counterexample: None,
        }
    }
}

/// Appends the expected signature to the hint if the solution has a different signature and passes
/// no test case. Such a solution can be loaded in JavaScript, which does not check a call's
/// arguments.
fn add_signature_hint(evaluation: &mut Evaluation, solution: &Solution) {
    let language = solution.language;
    if !evaluation.has_outcome(Outcome::Passed)
        && !language.has_signature(&solution.main_file.text)
        && let Some(hint) = &mut evaluation.hint
    {
        *hint += &format!(" {}", language.describe_signature());
    }
}

fn build_missing_library_error(name: String, solution: &Solution) -> GradingError {
    // The program reported `name` while it had access to test cases, so `name` could leak one. It
    // is shown only if it is an implicit library or occurs in the submitted source.
    let mut files = std::iter::once(&solution.main_file).chain(&solution.other_files);
    let is_known = regex::regex!(r"^[\w@./-]{1,60}$").is_match(&name)
        && (IMPLICIT_LIBRARIES.contains(&name.as_str())
            || files.any(|file| file.text.contains(&name)));
    GradingError::MissingLibrary {
        name: if is_known {
            name
        } else {
            "a dependency of an imported library".to_owned()
        },
        remedy: solution.language.library_remedy,
    }
}
