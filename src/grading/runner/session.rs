//! Runs a program on one test case after another.

use std::ffi::OsString;
use std::time::Duration;

use bytesize::ByteSize;

use super::build::BuiltSolution;
use super::diagnosis::Program;
use super::isolation::{NOBODY, RequiredPaths};
use super::limits::{MAX_DISK_BYTES, MAX_FILE_COUNT, MAX_TASK_COUNT, compute_sleep_timeout};
use super::supervisor::{
    Containment, CrashLocation, Limit, MAX_OUTPUT_BYTES, Notice, ProgramConfig, Reply, Response,
    StderrSummary, Supervisor,
};
use super::toolchain::Toolchain;
use super::{GradingError, RunLimits, host_limits};
use crate::corpus::Layout;
use crate::grading::marking::{Outcome, TestResult};
use crate::grading::sets::TestCase;
use crate::puzzle::Grid;

/// A shell's exit codes for the signals that a stack overflow causes.
const ABORT_EXIT_CODE: i32 = 128 + 6;
const SEGMENTATION_FAULT_EXIT_CODE: i32 = 128 + 11;

/// If this variable is set, a driver replies [`CAUGHT_EXCEPTION_REPLY`] to an exception and continues.
const CATCH_EXCEPTIONS_VARIABLE: &str = "STREETGRID_CATCH_EXCEPTIONS";
const CAUGHT_EXCEPTION_REPLY: &str = "exception";

/// Runs one program on a sequence of test cases.
pub trait Session {
    fn run_test(&mut self, test: &TestCase) -> Result<TestRun, GradingError>;

    /// Sets the limit on the CPU time of each later test case.
    fn set_timeout(&mut self, timeout: Duration);
}

/// The result of one test case, with the details that only the runner uses.
pub struct TestRun {
    pub result: TestResult,
    /// The time that counts toward the total time limit: CPU time plus sleeping time, including the
    /// time for restarting the program.
    pub charged_time: Duration,
    pub crash_location: Option<CrashLocation>,
}

/// The user's own command, which reads one grid and prints `true` or `false`.
#[derive(Clone)]
pub struct ExternalCommand {
    argv: Vec<OsString>,
    layout: Layout,
    is_unprivileged: bool,
}

impl ExternalCommand {
    /// Creates a command, and locates its program `argv[0]` on the PATH. `argv` must not be empty,
    /// and no shell interprets it. The command receives each grid in `layout`, and runs as the user
    /// `nobody` if `is_unprivileged` is true.
    pub fn new(
        mut argv: Vec<OsString>,
        layout: Layout,
        is_unprivileged: bool,
    ) -> Result<Self, GradingError> {
        let program = which::which(&argv[0])
            .map_err(|_| GradingError::MissingCommand(argv[0].display().to_string()))?;
        argv[0] = program.into();
        Ok(Self {
            argv,
            layout,
            is_unprivileged,
        })
    }
}

/// A session that starts a new process of `command` for each test case.
#[derive(Clone, Copy)]
pub struct CommandSession<'a> {
    pub command: &'a ExternalCommand,
    pub limits: RunLimits,
}

impl Program for CommandSession<'_> {
    fn start_session(&self) -> Box<dyn Session + '_> {
        Box::new(*self)
    }
}

impl Session for CommandSession<'_> {
    fn set_timeout(&mut self, timeout: Duration) {
        self.limits.timeout = timeout;
    }

    fn run_test(&mut self, test: &TestCase) -> Result<TestRun, GradingError> {
        let mut supervisor = Supervisor::start(&ProgramConfig {
            argv: self.command.argv.clone(),
            environment: Vec::new(),
            user_id: self.command.is_unprivileged.then_some(NOBODY),
            memory_bytes: self.limits.memory_bytes,
            containment: Containment::None,
        })?;
        let response =
            supervisor.call(self.command.layout.render(&test.grid), self.limits.timeout)?;
        if let Reply::Exited {
            code: ABORT_EXIT_CODE | SEGMENTATION_FAULT_EXIT_CODE,
            ..
        } = response.reply
        {
            host_limits::check_stack_limit()?;
        }
        let mut result = match response.reply {
            Reply::Exited {
                code: 0, stdout, ..
            } => TestResult::from_output(&stdout, test.expected),
            reply => build_failure_result(reply, self.limits),
        };
        result.time = response.wall_time;
        Ok(TestRun {
            result,
            charged_time: response.charged_time,
            crash_location: None,
        })
    }
}

/// A session that runs all test cases in one process, as LeetCode does, so that state kept between
/// calls affects the answers. After a crash, the next test case starts a new process with an empty
/// working directory.
pub struct DriverSession<'a> {
    toolchain: Toolchain<'a>,
    solution: &'a BuiltSolution,
    limits: RunLimits,
    /// The running driver's supervisor. `None` before the first load and after the driver has
    /// ended.
    driver: Option<Supervisor>,
    /// Whether the driver catches an exception and continues. That avoids a restart, but discards
    /// the exception's message.
    pub catches_exceptions: bool,
    /// The first notice that the driver sent.
    pub notice: Option<Notice>,
    /// The duration of the most recent load. It is reset when it is added to a test case's
    /// `charged_time`.
    load_time: Duration,
}

/// Why a solution did not become ready for its first call.
pub struct LoadFailure {
    pub result: TestResult,
    /// What the program wrote to standard error, if it exited.
    pub diagnostics: String,
}

impl<'a> DriverSession<'a> {
    pub fn new(toolchain: Toolchain<'a>, solution: &'a BuiltSolution, limits: RunLimits) -> Self {
        Self {
            toolchain,
            solution,
            limits,
            driver: None,
            catches_exceptions: false,
            notice: None,
            load_time: Duration::ZERO,
        }
    }

    /// Starts the driver, unless it is running, and waits until it has loaded the solution.
    pub fn load(&mut self) -> Result<Option<LoadFailure>, GradingError> {
        if self.driver.is_some() {
            return Ok(None);
        }
        let paths = RequiredPaths {
            toolchain: &self.toolchain.get_tools().required_paths,
            build_directory: &self.solution.directory,
            is_compiler: false,
        };
        let mut invocation = self.solution.run.clone();
        if self.catches_exceptions {
            invocation = invocation.env(CATCH_EXCEPTIONS_VARIABLE, "1");
        }
        let config =
            self.toolchain
                .isolation
                .configure(&invocation, &paths, self.limits.memory_bytes);
        self.driver = Some(Supervisor::start(&config)?);
        let limits = RunLimits {
            timeout: self.limits.get_load_timeout(),
            ..self.limits
        };
        let response = self.call_driver(String::new(), limits.timeout)?;
        self.load_time = response.charged_time;
        let diagnostics = match &response.reply {
            Reply::Line(_) => return Ok(None),
            Reply::Exited { stderr, .. } => self.solution.shorten_paths(&stderr.head),
            _ => String::new(),
        };
        Ok(Some(LoadFailure {
            result: build_failure_result(response.reply, limits),
            diagnostics,
        }))
    }

    /// Sends `input` to the running driver and waits for its reply. If the driver has ended,
    /// `self.driver` becomes `None`.
    fn call_driver(&mut self, input: String, timeout: Duration) -> Result<Response, GradingError> {
        let mut driver = self.driver.take().expect("the driver was started");
        let mut response = driver.call(input, timeout)?;
        if matches!(response.reply, Reply::Line(_)) {
            self.driver = Some(driver);
        }
        self.notice = self.notice.take().or(response.notice.take());
        Ok(response)
    }
}

impl Session for DriverSession<'_> {
    fn set_timeout(&mut self, timeout: Duration) {
        self.limits.timeout = timeout;
    }

    fn run_test(&mut self, test: &TestCase) -> Result<TestRun, GradingError> {
        let load_failure = self.load()?;
        let load_time = std::mem::take(&mut self.load_time);
        if let Some(failure) = load_failure {
            return Ok(TestRun {
                result: failure.result,
                charged_time: load_time,
                crash_location: None,
            });
        }
        let mut response =
            self.call_driver(format_driver_input(&test.grid), self.limits.timeout)?;
        let crash_location = match &mut response.reply {
            Reply::Exited { stderr, .. } => stderr.crash_location.take(),
            _ => None,
        };
        let mut result = match response.reply {
            Reply::Line(line) if line == CAUGHT_EXCEPTION_REPLY => {
                TestResult::new(Outcome::Crash, "")
            }
            Reply::Line(answer) => TestResult::from_output(answer.as_bytes(), test.expected),
            reply => build_failure_result(reply, self.limits),
        };
        result.detail = self.solution.shorten_paths(&result.detail);
        result.time = response.wall_time;
        Ok(TestRun {
            result,
            charged_time: load_time + response.charged_time,
            crash_location,
        })
    }
}

fn format_driver_input(grid: &Grid) -> String {
    let mut line = String::with_capacity(grid.cell_count() + grid.row_count());
    for row in grid.rows() {
        line.extend(row.iter().map(|cell| char::from(b'0' + cell)));
        line.push(' ');
    }
    line.pop();
    line.push('\n');
    line
}

/// Returns the result for a program that ended without an answer.
fn build_failure_result(reply: Reply, limits: RunLimits) -> TestResult {
    match reply {
        Reply::LimitExceeded(limit) => {
            let outcome = match limit {
                Limit::CpuTime | Limit::SleepTime => Outcome::Timeout,
                Limit::Memory => Outcome::OutOfMemory,
                Limit::Tasks | Limit::Disk => Outcome::Crash,
                Limit::Output => Outcome::BadOutput,
            };
            TestResult::new(outcome, describe_limit(limit, limits))
        }
        Reply::Exited { code, stderr, .. } => TestResult::new(
            Outcome::Crash,
            format!("{:.200}", describe_exit(code, stderr)),
        ),
        Reply::Line(_) => TestResult::new(Outcome::BadOutput, "unexpected output"),
    }
}

pub fn describe_limit(limit: Limit, limits: RunLimits) -> String {
    match limit {
        Limit::CpuTime => format!("it used more than {:?} of CPU time", limits.timeout),
        Limit::SleepTime => format!(
            "it slept or waited for more than {:?}",
            compute_sleep_timeout(limits.timeout)
        ),
        Limit::Memory => format!(
            "it used more than {} of memory",
            ByteSize(limits.memory_bytes)
        ),
        Limit::Tasks => format!("it had more than {MAX_TASK_COUNT} processes and threads"),
        Limit::Disk => format!(
            "it wrote more than {} or {MAX_FILE_COUNT} files",
            ByteSize(MAX_DISK_BYTES)
        ),
        Limit::Output => format!("it printed more than {MAX_OUTPUT_BYTES} bytes"),
    }
}

/// Describes a program's exit by its exception, or else by its exit `code` and its last line of
/// `stderr`.
fn describe_exit(code: i32, stderr: StderrSummary) -> String {
    if let Some(exception) = stderr.exception {
        return exception;
    }
    let cause = match code {
        0 => "it exited without an answer".to_owned(),
        132 => "illegal instruction".to_owned(),
        ABORT_EXIT_CODE => "aborted".to_owned(),
        136 => "arithmetic fault".to_owned(),
        SEGMENTATION_FAULT_EXIT_CODE => {
            "segmentation fault, from an invalid index or unbounded recursion".to_owned()
        }
        _ => format!("exit code {code}"),
    };
    if stderr.last_line.is_empty() {
        cause
    } else {
        format!("{cause}: {}", stderr.last_line)
    }
}
