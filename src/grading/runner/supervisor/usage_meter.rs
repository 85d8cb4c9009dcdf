//! Samples a program's resource usage and compares it with the limits.

use std::time::{Duration, Instant};

use super::process_tree::{self, TreeUsage};
use super::program::Program;
use super::{Containment, Limit, ProgramConfig, Reply, SupervisorError};
use crate::grading::runner::limits::{MAX_TASK_COUNT, compute_sleep_timeout};

pub const SAMPLE_INTERVAL: Duration = Duration::from_millis(20);
/// A call counts as starved of CPU time if it reaches no limit while its wall time exceeds both
/// this multiple of its timeout and [`MIN_STARVATION_TIME`].
const STARVATION_TIMEOUT_COUNT: u32 = 200;
const MIN_STARVATION_TIME: Duration = Duration::from_secs(60);

/// Tracks a program's resource usage per call. A call lasts from a request to its reply.
pub struct UsageMeter {
    memory_limit_bytes: u64,
    task_limit: usize,
    /// The most recent sample, or `None` before the first.
    usage: Option<TreeUsage>,
    sample_time: Instant,
    /// The CPU timeout of the current or most recent call.
    timeout: Duration,
    /// When the current call began, or `None` between calls.
    call_start_time: Option<Instant>,
    /// The program's total CPU time when the current call, or pause between calls, began.
    initial_cpu_time: Duration,
    sleep_time: Duration,
}

impl UsageMeter {
    pub fn new(config: &ProgramConfig) -> Self {
        Self {
            memory_limit_bytes: config.memory_bytes,
            task_limit: match config.containment {
                Containment::None => usize::MAX,
                _ => MAX_TASK_COUNT,
            },
            usage: None,
            sample_time: Instant::now(),
            timeout: Duration::ZERO,
            call_start_time: None,
            initial_cpu_time: Duration::ZERO,
            sleep_time: Duration::ZERO,
        }
    }

    /// Starts measuring a call whose CPU time limit is `timeout`.
    pub fn begin_call(&mut self, timeout: Duration) {
        self.timeout = timeout;
        self.call_start_time = Some(Instant::now());
        self.initial_cpu_time += self.get_call_cpu_time();
    }

    /// Ends the current call, and returns its CPU time plus its sleeping time.
    pub fn end_call(&mut self) -> Duration {
        let cpu_time = self.get_call_cpu_time();
        self.call_start_time = None;
        self.initial_cpu_time += cpu_time;
        cpu_time + std::mem::take(&mut self.sleep_time)
    }

    pub fn get_time_until_next_sample(&self) -> Duration {
        SAMPLE_INTERVAL.saturating_sub(self.sample_time.elapsed())
    }

    /// Measures `program`. Returns the final reply if the program has exceeded a limit or is
    /// starved of CPU time, in which case the caller must kill it.
    pub fn sample(&mut self, program: &Program) -> Option<Result<Reply, SupervisorError>> {
        let usage = process_tree::measure_descendants(self.task_limit, self.memory_limit_bytes);
        self.usage = Some(usage);
        if self.call_start_time.is_some() && !usage.is_runnable {
            self.sleep_time += SAMPLE_INTERVAL;
        }
        let exceeded_limit = if usage.task_count > self.task_limit {
            Some(Limit::Tasks)
        } else if usage.memory_bytes > self.memory_limit_bytes {
            Some(Limit::Memory)
        } else if program.exceeds_disk_limit(usage.innermost_pid) {
            Some(Limit::Disk)
        } else if self.get_call_cpu_time() > self.timeout {
            Some(Limit::CpuTime)
        } else if self.sleep_time > compute_sleep_timeout(self.timeout) {
            Some(Limit::SleepTime)
        } else {
            None
        };
        self.sample_time = Instant::now();
        match exceeded_limit {
            Some(limit) => Some(Ok(Reply::LimitExceeded(limit))),
            None => self
                .is_starved()
                .then_some(Err(SupervisorError::CpuStarvation)),
        }
    }

    /// Returns whether the peak memory of the largest process has exceeded the limit. The kernel
    /// records the peak, so this detects one that occurred between two samples.
    pub fn exceeded_peak_memory(&mut self) -> bool {
        let usage = self.usage.get_or_insert_with(|| {
            process_tree::measure_descendants(self.task_limit, self.memory_limit_bytes)
        });
        usage.largest_pid.and_then(process_tree::read_peak_memory) > Some(self.memory_limit_bytes)
    }

    fn get_call_cpu_time(&self) -> Duration {
        let total = self.usage.map_or(Duration::ZERO, |usage| usage.cpu_time);
        total.saturating_sub(self.initial_cpu_time)
    }

    fn is_starved(&self) -> bool {
        let limit = self
            .timeout
            .saturating_mul(STARVATION_TIMEOUT_COUNT)
            .max(MIN_STARVATION_TIME);
        self.call_start_time
            .is_some_and(|start_time| start_time.elapsed() > limit)
    }
}
