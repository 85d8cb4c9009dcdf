//! The supervisor: a separate process that runs one program and enforces its limits.
//!
//! It is a separate process so that it can adopt the program's orphaned processes, and so that the
//! limits still apply while the grader is suspended. When its standard input closes, it kills all
//! of the program's processes, removes their files and exits. Its standard input also closes if the
//! grader is killed.
//!
//! The grader sends JSON lines: one `ProgramConfig`, and then any number of `Request` messages. The
//! supervisor replies to each request with one `Response` or `SupervisorError`.

mod client;
mod disk_usage;
mod monitor;
mod process_tree;
mod program;
mod stderr;
mod usage_meter;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(super) use client::Supervisor;
pub use monitor::supervise;
pub(super) use stderr::{CrashLocation, StderrSummary};

/// The argument with which the runner starts the current executable as a supervisor. The executable
/// must then call [`supervise`].
pub const SUBCOMMAND: &str = "supervise";

/// The maximum size of a command's output for one test case.
pub(super) const MAX_OUTPUT_BYTES: usize = 64 << 10;

/// The program that a supervisor runs, and its restrictions.
#[derive(Serialize, Deserialize)]
pub(super) struct ProgramConfig {
    pub argv: Vec<OsString>,
    /// The whole environment, except under [`Containment::None`], which inherits the grader's.
    pub environment: Vec<(String, OsString)>,
    /// The user and group to run as, if not the current ones.
    pub user_id: Option<u32>,
    pub memory_bytes: u64,
    pub containment: Containment,
}

/// Where a program writes its files. This also determines whether it uses the driver protocol.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum Containment {
    /// The user's own command. It runs in the current directory, with no limit on files or
    /// processes. It reads one input, and its reply is all of its output.
    None,
    /// A driver or compiler that gets a new temporary directory.
    TempDirectory {
        build_directory: PathBuf,
        is_compiler: bool,
    },
    /// A driver or compiler whose `argv` starts with bubblewrap.
    Sandbox,
}

/// A message that makes the supervisor write `input` to the program and wait for its reply. The
/// first request starts the program.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub input: String,
    /// The limit on CPU time until the reply.
    pub timeout: Duration,
}

/// The supervisor's answer to a [`Request`].
#[derive(Serialize, Deserialize)]
pub(super) struct Response {
    pub reply: Reply,
    /// The first notice that the driver sent before the reply.
    pub notice: Option<Notice>,
    /// CPU time plus sleeping time. Time spent waiting for a core is not included.
    pub charged_time: Duration,
    pub wall_time: Duration,
}

/// How a program responded to a request. After any reply but `Line`, the program has ended.
#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// A driver's `ready`, or its answer.
    Line(String),
    /// The program exited. As in a shell, `code` is 128 plus the signal's number if a signal ended
    /// the program.
    Exited {
        code: i32,
        stdout: Vec<u8>,
        stderr: StderrSummary,
    },
    LimitExceeded(Limit),
}

/// An error that the program did not cause. It is sent instead of a [`Response`].
#[derive(Serialize, Deserialize)]
enum SupervisorError {
    /// The program could not be started. The field is the reason.
    Start(String),
    /// The host gave the program too little CPU time to reach any limit.
    CpuStarvation,
}

/// A limit that a program can exceed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Limit {
    CpuTime,
    SleepTime,
    Memory,
    /// The number of processes and threads.
    Tasks,
    Disk,
    Output,
}

/// A driver's report that a failure may have a cause other than a bug in the solution.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Notice {
    /// The solution uses a library with this name, which is not installed.
    MissingLibrary(String),
    /// The driver had to guess which of several classes is the solution.
    SeveralClasses,
    /// The solution crashed after its top-level code had stopped at an error.
    IncompleteLoad,
    /// The solution failed on a feature of a newer version of its language.
    NewerFeature,
}
