//! `streetgrid judge`

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::corpus::Layout;
use crate::grading::judge::{self, ExitCodeConvention, JUDGE_ERROR_EXIT_CODE};

/// Run as a contest judge's checker or input validator
#[derive(clap::Args)]
#[command(after_help = "Example:\n  streetgrid judge testlib 1.in contestant.out 1.ans")]
pub struct Args {
    #[command(subcommand)]
    command: JudgeCommand,
}

#[derive(clap::Subcommand)]
enum JudgeCommand {
    /// Kattis and DOMjudge output validator: IN ANS FEEDBACK_DIR, with the output on stdin
    #[command(
        after_help = "Example:\n  streetgrid judge kattis 1.in 1.ans feedback/ < contestant.out\n\n\
        Exits 42 to accept, 43 to reject, and 1 on a judge error."
    )]
    Kattis(RawArguments),
    /// testlib checker: IN OUT [ANS [REPORT [-appes]]]
    #[command(
        after_help = "Example:\n  streetgrid judge testlib 1.in contestant.out 1.ans\n\n\
        Exits 0 to accept, 1 on a wrong answer, 2 on malformed output, and 3 on a judge error."
    )]
    Testlib(RawArguments),
    /// CMS checker: IN ANS OUT
    #[command(
        after_help = "Example:\n  streetgrid judge cms 1.in 1.ans contestant.out\n\n\
        Prints 1.0 or 0.0 and exits 0. Exits 1 on a judge error."
    )]
    Cms(RawArguments),
    /// Strict input validator, with the input on stdin
    #[command(after_help = "Example:\n  streetgrid judge input kattis --layout rows < 1.in")]
    Input {
        /// The judge whose exit codes to use
        convention: Convention,
        /// Accept only this layout [default: either]
        #[arg(long, value_parser = super::layout_flag::build_parser())]
        layout: Option<Layout>,
        // testlib passes `--testset` and `--group`, which are ignored. They are declared because
        // `ignored` would otherwise capture them and every later argument, including `--layout`.
        #[arg(long, hide = true)]
        testset: Option<OsString>,
        #[arg(long, hide = true)]
        group: Option<OsString>,
        #[command(flatten)]
        ignored: RawArguments,
    },
}

#[derive(clap::Args)]
struct RawArguments {
    /// The arguments that the judge passes; additional flags are ignored
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Convention {
    /// Exit 42 if the input is valid, and 43 otherwise
    Kattis,
    /// Exit 0 if the input is valid, and 3 otherwise
    Testlib,
}

impl Args {
    pub fn run(self) -> ExitCode {
        let stdin = io::stdin().lock();
        let response = match self.command {
            JudgeCommand::Kattis(raw) => judge::run_kattis_checker(&raw.arguments, stdin),
            JudgeCommand::Testlib(raw) => judge::run_testlib_checker(&raw.arguments),
            JudgeCommand::Cms(raw) => judge::run_cms_checker(&raw.arguments),
            JudgeCommand::Input {
                convention, layout, ..
            } => {
                let convention = match convention {
                    Convention::Kattis => ExitCodeConvention::Kattis,
                    Convention::Testlib => ExitCodeConvention::Testlib,
                };
                judge::run_input_validator(convention, layout, stdin)
            }
        };
        if let Err(error) = io::stdout().write_all(response.stdout.as_bytes()) {
            super::terminal::print_stderr(format_args!(
                "judge error: cannot write to stdout: {error}"
            ));
            return ExitCode::from(JUDGE_ERROR_EXIT_CODE);
        }
        // The verdict does not depend on stderr, so a failure to write it is ignored.
        _ = io::stderr().write_all(response.stderr.as_bytes());
        ExitCode::from(response.exit_code)
    }
}
