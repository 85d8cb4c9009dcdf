//! Parses the command line, calls the library, prints, and selects the exit code.
#![allow(
    rustdoc::broken_intra_doc_links,
    rustdoc::bare_urls,
    reason = "these docs are --help text"
)]

mod advice;
mod audit;
mod clean;
mod connection_args;
mod convert;
mod duration;
mod explain;
mod findings;
mod generate;
mod grade;
mod health;
mod input;
mod judge;
mod layout_flag;
mod limit_flags;
mod output_args;
mod progress;
mod read_file;
mod serve;
mod signal;
mod supervise;
mod terminal;
mod validate;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A gRPC batch validator and grading toolkit for the street-grid puzzle (LeetCode 1391)
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(
    after_help = "Example:\n  echo '[[2,4,3],[6,5,2]]' | streetgrid validate -\n\n\
    Exit codes, except for judge: 0 for success, 1 if the input has a problem such as a wrong label \
    or a failed case, and 2 if the command could not finish."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Args),
    Validate(validate::Args),
    Clean(clean::Args),
    Explain(explain::Args),
    Generate(generate::Args),
    Audit(audit::Args),
    Convert(convert::Args),
    Grade(grade::Args),
    Judge(judge::Args),
    Health(health::Args),
    #[command(hide = true, name = crate::grading::runner::supervisor::SUBCOMMAND)]
    Supervise(supervise::Args),
    /// Print the .proto file, from which clients are generated
    #[command(after_help = "Example:\n  streetgrid proto > streetgrid.proto")]
    Proto,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(streetgrid completions bash)")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

/// A command's exit code. If several apply, the greatest is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ExitStatus {
    Success = 0,
    Finding = 1,
    Error = 2,
}

impl ExitStatus {
    fn from_findings(has_findings: bool) -> Self {
        if has_findings {
            Self::Finding
        } else {
            Self::Success
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Judge(args) => return args.run(),
        Command::Supervise(args) => return args.run(),
        Command::Convert(args) => args.run(),
        Command::Serve(args) => args.run(),
        Command::Validate(args) => args.run(),
        Command::Clean(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::Generate(args) => args.run(),
        Command::Audit(args) => args.run(),
        Command::Grade(args) => args.run(),
        Command::Health(args) => args.run(),
        Command::Proto => print_stdout(crate::wire::PROTO.as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "streetgrid", &mut script);
            print_stdout(&script)
        }
    };
    let status = result.unwrap_or_else(|error| {
        terminal::print_error(format_args!("{error:#}"));
        if let Some(advice) = advice::suggest_flags(&error) {
            terminal::print_stderr(advice);
        }
        ExitStatus::Error
    });
    ExitCode::from(status as u8)
}

fn print_stdout(text: &[u8]) -> anyhow::Result<ExitStatus> {
    let mut output = terminal::Output::new();
    output.write_all(text)?;
    output.flush()?;
    Ok(ExitStatus::Success)
}
