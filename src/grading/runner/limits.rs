//! The resource limits of a graded program.

use std::time::Duration;

use crate::grading::sets::TestCase;

/// The maximum number of concurrent processes and threads of a solution or its compiler.
pub const MAX_TASK_COUNT: usize = 256;
/// The maximum total size of the files in each of a solution's writable directories.
pub const MAX_DISK_BYTES: u64 = 256 << 20;
/// The maximum number of files and directories in each writable directory.
pub const MAX_FILE_COUNT: u64 = 10_000;
/// The stack size of a solution. It is enough to recurse through the largest grid,
/// even if each cell is expanded to 3 x 3.
pub const STACK_BYTES: u64 = 256 << 20;

/// The limits of a compiler.
pub const BUILD_LIMITS: RunLimits = RunLimits {
    timeout: Duration::from_secs(60),
    memory_bytes: 2 << 30,
};

/// The limits that the user chooses. They cover all of a program's threads and child processes.
#[derive(Clone, Copy, Debug)]
pub struct RunLimits {
    /// The maximum CPU time for one test case.
    pub timeout: Duration,
    /// The maximum resident memory.
    pub memory_bytes: u64,
}

impl RunLimits {
    /// Returns the limit on CPU time for starting the runtime and running the solution's top-level code.
    pub(super) fn get_load_timeout(self) -> Duration {
        self.timeout.max(Duration::from_secs(10))
    }

    /// Returns the limit on CPU time plus sleeping time for all of `tests`.
    ///
    /// The limit grows with the number of test cases and cells. A solution never reaches it if its
    /// time is linear in the cell count and is within `timeout` on the largest grid.
    pub(super) fn compute_total_timeout(self, tests: &[TestCase]) -> Duration {
        const BASE_TIMEOUT_COUNT: usize = 10;
        const CASES_PER_TIMEOUT: usize = 20;
        const CELLS_PER_TIMEOUT: usize = 300 * 300;

        let cell_count: usize = tests.iter().map(|test| test.grid.cell_count()).sum();
        let timeout_count =
            BASE_TIMEOUT_COUNT + tests.len() / CASES_PER_TIMEOUT + cell_count / CELLS_PER_TIMEOUT;
        self.timeout
            .saturating_mul(timeout_count.try_into().unwrap_or(u32::MAX))
    }
}

/// Returns how long a program may sleep or wait in a call whose limit on CPU time is `timeout`.
pub fn compute_sleep_timeout(timeout: Duration) -> Duration {
    timeout
        .saturating_mul(2)
        .saturating_add(Duration::from_secs(1))
}
