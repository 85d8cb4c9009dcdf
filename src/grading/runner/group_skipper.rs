//! Saves time by skipping the remaining test cases of a group in which a solution crashes or times
//! out.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use super::session::{Session, TestRun};
use super::{Grader, GradingError};
use crate::grading::marking::{Outcome, TestResult};
use crate::grading::sets::{Grouping, TestCase};

/// Skips the remaining test cases of a group once the time spent on its crashes and timeouts
/// reaches `timeout`. The group has already failed, so the score does not change.
pub struct GroupSkipper {
    /// False if the score does not depend on groups.
    is_enabled: bool,
    /// The CPU time limit of one test case.
    timeout: Duration,
    failure_time_by_group: Mutex<HashMap<String, Duration>>,
}

impl GroupSkipper {
    pub fn new(grader: &Grader<'_>) -> Self {
        Self {
            is_enabled: Grouping::from_tests(grader.tests).is_scorable_by_group(),
            timeout: grader.limits.timeout,
            failure_time_by_group: Mutex::default(),
        }
    }

    /// Runs `test` in `session`, or returns a `Skipped` result if the test's group is being
    /// skipped.
    pub fn run_test(
        &self,
        session: &mut impl Session,
        test: &TestCase,
    ) -> Result<TestRun, GradingError> {
        let Some(group) = test.group().filter(|_| self.is_enabled) else {
            return session.run_test(test);
        };
        if self.add_failure_time(group, Duration::ZERO) >= self.timeout {
            let result = TestResult::new(Outcome::Skipped, "its group had already failed");
            return Ok(TestRun {
                result,
                charged_time: Duration::ZERO,
                crash_location: None,
            });
        }
        let run = session.run_test(test)?;
        if run.result.outcome == Outcome::Timeout {
            self.add_failure_time(group, self.timeout);
        } else if run.result.outcome.is_abnormal_exit() {
            self.add_failure_time(group, run.charged_time.max(run.result.time));
        }
        Ok(run)
    }

    /// Adds `time` to the failure time of `group`, and returns the new total.
    fn add_failure_time(&self, group: &str, time: Duration) -> Duration {
        let mut times = self
            .failure_time_by_group
            .lock()
            .expect("no holder of the lock panics");
        let total = times.entry(group.to_owned()).or_default();
        *total += time;
        *total
    }
}
