//! Runs the probes of a diagnosis, which are the extra grids that it generates, on a program and
//! within time limits.

use std::time::{Duration, Instant};

use super::Grader;
use super::diagnosis::Program;
use super::session::Session;
use crate::grading::diagnosis::{Oracle, is_small};
use crate::grading::marking::{Outcome, TestResult};
use crate::grading::sets::TestCase;
use crate::puzzle::Grid;

/// The wall time after which one stage of a diagnosis starts no further call.
const STAGE_TIMEOUT: Duration = Duration::from_secs(4);
/// The wall time after which a whole diagnosis starts no further call.
const TOTAL_TIMEOUT: Duration = Duration::from_secs(12);
/// The lower bound of the CPU timeout for a small grid.
const MIN_SMALL_GRID_TIMEOUT: Duration = Duration::from_millis(100);

/// An [`Oracle`] that runs each grid in a session of `program`.
pub struct SessionOracle<'a> {
    program: &'a dyn Program,
    session: Box<dyn Session + 'a>,
    small_grid_timeout: Duration,
    large_grid_timeout: Duration,
    stage_deadline: Instant,
    total_deadline: Instant,
}

impl<'a> SessionOracle<'a> {
    /// Creates an oracle for `program`. `results` has the program's result on each test case of
    /// `grader`.
    pub fn new(program: &'a dyn Program, grader: &Grader<'_>, results: &[TestResult]) -> Self {
        // The timeout for a small grid is twice the program's longest time on a small test case, so
        // that a non-terminating program is stopped quickly.
        let answer_times = (grader.tests.iter().zip(results))
            .filter(|(test, result)| is_small(&test.grid) && !result.outcome.is_abnormal_exit())
            .map(|(_, result)| result.time);
        let small_grid_timeout = (2 * answer_times.max().unwrap_or_default())
            .max(MIN_SMALL_GRID_TIMEOUT)
            .min(grader.limits.timeout);
        let now = Instant::now();
        Self {
            program,
            session: program.start_probing_session(),
            small_grid_timeout,
            large_grid_timeout: grader.limits.timeout,
            stage_deadline: now,
            total_deadline: now + TOTAL_TIMEOUT,
        }
    }
}

impl Oracle for SessionOracle<'_> {
    fn begin_stage(&mut self) {
        self.stage_deadline = self.total_deadline.min(Instant::now() + STAGE_TIMEOUT);
    }

    fn restart(&mut self) {
        self.session = self.program.start_probing_session();
    }

    fn run(&mut self, grid: &Grid) -> Option<Outcome> {
        if Instant::now() >= self.stage_deadline {
            return None;
        }
        self.session.set_timeout(if is_small(grid) {
            self.small_grid_timeout
        } else {
            self.large_grid_timeout
        });
        // A host error ends the stage, because it gives no information about the program.
        let run = self.session.run_test(&TestCase::new(grid.clone())).ok()?;
        Some(run.result.outcome)
    }
}
