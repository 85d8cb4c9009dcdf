//! The `streetgrid validate` command.

mod jsonl;
mod report;
mod summary;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::HumanCount;

use self::report::Report;
use super::input::{CorpusArgs, Visitor};
use super::terminal::{self, Output, pluralize};
use super::{ExitStatus, connection_args};
use crate::corpus::{Case, Diagnostic, Progress, SourceLocation};
use crate::validation::{Totals, ValidatedCase};

/// Compute the verdict of every case in a corpus, and compare it with the label
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  streetgrid validate tests.jsonl\n  \
    streetgrid validate data/ --server http://127.0.0.1:50051 --format jsonl")]
pub struct Args {
    /// Files, directories, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The format of the report on stdout
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    corpus_args: CorpusArgs,

    #[command(flatten)]
    server: connection_args::ConnectionArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Every wrong label, at most five findings of each remaining kind, and the verdicts of the
    /// first 100 cases that have no finding
    Text,
    /// One JSON object for each case, and for each finding outside a case
    Jsonl,
    /// JUnit XML in which each finding is a failure
    Junit,
    /// One JSON object with the counts for the whole corpus and for each file
    Summary,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        let engine = self.server.build_engine()?;
        let start_time = Instant::now();
        let mut validator = Validator {
            report: Report::new(self.format)?,
            output: Output::new(),
            totals: Totals::default(),
            last_case: None,
        };
        let mut input = self.corpus_args.open(self.paths);
        let read_result = input
            .visit(&engine, &mut validator)
            .with_context(|| validator.describe_interruption());

        let Validator {
            report,
            mut output,
            totals,
            ..
        } = validator;
        report.finish(&input.failures, read_result.as_ref().err(), &mut output)?;
        if totals.case_count() + totals.unassociated_count > 0 && !output.is_closed() {
            print_summary(&totals, start_time.elapsed());
        }
        Ok(read_result?.max(ExitStatus::from_findings(totals.finding_count() > 0)))
    }
}

/// Adds each case and diagnostic to the report and to the totals.
struct Validator {
    report: Report,
    output: Output,
    totals: Totals,
    /// The last case that received a verdict. It is named in the error message if the run stops
    /// early.
    last_case: Option<Case>,
}

impl Validator {
    fn describe_interruption(&self) -> String {
        let case_count = pluralize(self.totals.case_count(), "case");
        match &self.last_case {
            Some(case) => format!("stopped after {case_count}, the last at {case}"),
            None => format!("stopped after {case_count}"),
        }
    }
}

impl Visitor for Validator {
    #[inline]
    fn on_case(&mut self, validated: ValidatedCase) -> Result<()> {
        self.totals.add_case(&validated);
        self.report.add_case(&validated, &mut self.output)?;
        self.last_case = Some(validated.case);
        Ok(())
    }

    fn on_diagnostic(&mut self, location: SourceLocation, diagnostic: Diagnostic) -> Result<()> {
        self.totals.unassociated_count += 1;
        Ok(self
            .report
            .add_diagnostic(&location, &diagnostic, &mut self.output)?)
    }

    fn on_batch_end(&mut self, progress: &Progress) -> Result<()> {
        self.output.flush()?;
        // After stdout is closed, regular files are still read to determine the exit code. Reading
        // from a pipe stops, because a pipe may never end.
        let is_reading_pipe = progress.total_bytes().is_none();
        ensure!(
            !(self.output.is_closed() && is_reading_pipe),
            "stdout was closed before all of the input was read"
        );
        Ok(())
    }
}

fn print_summary(totals: &Totals, elapsed: Duration) {
    if totals.labelled_count > 0
        && let Some(case) = &totals.first_unlabelled_case
    {
        terminal::print_warning(format_args!(
            "some cases have no label; the first is {case}"
        ));
    }
    let mut summary = format!(
        "{}: {} with a path, {} without, {} invalid; {} labelled, {}",
        pluralize(totals.case_count(), "case"),
        HumanCount(totals.path_count),
        HumanCount(totals.no_path_count),
        HumanCount(totals.invalid_count),
        HumanCount(totals.labelled_count),
        pluralize(totals.wrong_label_count, "wrong label"),
    );
    if totals.invalid_label_count > 0 {
        summary += &format!(
            ", {}",
            pluralize(totals.invalid_label_count, "invalid label")
        );
    }
    if totals.unassociated_count > 0 {
        let count = pluralize(totals.unassociated_count, "finding");
        summary += &format!("; {count} outside any case");
    }
    let cases_per_second = HumanCount((totals.case_count() as f64 / elapsed.as_secs_f64()) as u64);
    terminal::print_stderr(format_args!("{summary}; {cases_per_second} cases/s"));
}
