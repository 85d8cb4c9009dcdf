//! Builds and runs submissions, and decides whether each one gets a score.
//!
//! A submission gets a score only if its own code determined the test results. Every other outcome
//! is a [`GradingError`], which has a [`Status`], a cause and a remedy.
//!
//! | Step | Module | Job |
//! |---|---|---|
//! | 1 | [`class`](super::class) | Groups the files of a class by student. |
//! | 2 | `submission` | Finds the solution among one student's files. |
//! | 3 | `toolchain`, `languages` | Locates the tools of the solution's language and plans the build. |
//! | 4 | `build` | Compiles the solution with a *driver*, the main program that calls it. |
//! | 5 | `session` | Runs the solution on one test case after another. |
//! | 6 | `grader` | Collects the results, and checks that the host and the toolchain caused no failure. |
//! | 7 | `diagnosis`, `session_oracle` | Runs the solution on other grids, to find a hint and a counterexample. |
//!
//! Every compiler and program runs under a [`supervisor`], with the configured [`Isolation`].
//!
//! # Embedding the runner
//!
//! The runner starts each supervisor by running the *current executable*, with
//! [`supervisor::SUBCOMMAND`] as its only argument. A program that embeds the runner must therefore
//! check for that argument at the start of `main`, call [`supervisor::supervise`], and exit. In that
//! case it must not otherwise use standard input or output, which carry the supervisor's messages.
//!
//! ```no_run
//! use streetgrid::grading::runner::supervisor;
//!
//! fn main() -> std::io::Result<()> {
//!     let first_argument = std::env::args_os().nth(1).unwrap_or_default();
//!     if first_argument == supervisor::SUBCOMMAND {
//!         return supervisor::supervise();
//!     }
//!     // The program can now use a `Grader`.
//!     Ok(())
//! }
//! ```

mod build;
mod built_program;
mod diagnosis;
mod error;
mod evaluation;
mod grader;
mod group_skipper;
mod host_limits;
mod isolation;
mod languages;
mod limits;
mod sandbox;
mod session;
mod session_oracle;
mod submission;
pub mod supervisor;
mod toolchain;

pub use super::marking::Status;
pub use error::GradingError;
pub use evaluation::{Evaluation, SubmissionResult};
pub use grader::Grader;
pub use host_limits::HostLimit;
pub use isolation::Isolation;
pub use languages::Version;
pub use limits::RunLimits;
pub use sandbox::{Sandbox, SandboxError};
pub use session::ExternalCommand;
pub use submission::{
    ArchiveEntry, ArchiveError, Storage, SubmittedPath, compute_submission_digest, is_ignored_name,
    list_entries,
};
pub use toolchain::Toolchains;
