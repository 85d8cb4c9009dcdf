//! The `streetgrid convert` command.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::Result;

use super::ExitStatus;
use super::findings::{render_diagnostic, render_finding};
use super::input::{CorpusArgs, Visitor};
use super::output_args::{OutputArgs, OutputFormat};
use super::terminal::{self, pluralize};
use crate::client::Engine;
use crate::corpus::{Diagnostic, SourceLocation};
use crate::escape::escape_control_characters;
use crate::grading::sets::Merger;
use crate::validation::ValidatedCase;

/// The maximum number of findings that are printed. Further findings are only counted; `validate
/// --format jsonl` lists them all.
const MAX_PRINTED_FINDINGS: u64 = 20;

/// Merge corpora into one numbered test set, dropping duplicates and labelling every grid
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  streetgrid convert mine.csv gaps.jsonl --format kattis --out streets"
)]
pub struct Args {
    /// Files, directories, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    corpus: CorpusArgs,
}

/// Adds each case that has no finding to `merger`, and reports the findings of the others.
struct MergeVisitor {
    merger: Merger,
    finding_count: u64,
    /// Whether any finding concerns only a label, so that `--no-labels` would remove it.
    has_label_finding: bool,
    has_invalid_grid: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        self.output.validate()?;
        let mut visitor = MergeVisitor {
            merger: match self.output.format {
                OutputFormat::Kattis => Merger::for_kattis_package(),
                OutputFormat::Jsonl | OutputFormat::Pairs => Merger::default(),
            },
            finding_count: 0,
            has_label_finding: false,
            has_invalid_grid: false,
        };
        let mut input = self.corpus.open(self.paths);
        let read_status = input.visit(&Engine::Embedded, &mut visitor)?;
        if read_status != ExitStatus::Success || visitor.finding_count > 0 {
            visitor.print_failure_summary();
            return Ok(read_status.max(ExitStatus::Finding));
        }

        let merged = visitor.merger.finish();
        if merged.duplicate_count > 0 {
            let duplicates = pluralize(merged.duplicate_count, "duplicate");
            terminal::print_stderr(format_args!("dropped {duplicates}"));
        }
        if merged.has_dropped_groups {
            terminal::print_warning(
                "the groups were dropped, so wrong solutions will score much higher; to keep them, \
                 each group and the ungrouped cases must include both a true and a false case",
            );
        }
        self.output.write_tests(merged.tests)?;
        Ok(ExitStatus::Success)
    }
}

impl MergeVisitor {
    fn report_finding(&mut self, finding: impl Display) {
        self.finding_count += 1;
        if self.finding_count <= MAX_PRINTED_FINDINGS {
            terminal::print_stderr(escape_control_characters(&finding.to_string()));
        }
    }

    fn print_failure_summary(&self) {
        let findings = pluralize(self.finding_count, "finding");
        terminal::print_stderr(format_args!("{findings}; nothing was written."));
        if self.has_label_finding {
            terminal::print_stderr("To replace the labels with computed ones, pass --no-labels.");
        }
        if self.has_invalid_grid {
            terminal::print_stderr(
                "To drop the invalid rows of a JSON Lines, CSV or Parquet file, first run `streetgrid clean`.",
            );
        }
    }
}

impl Visitor for MergeVisitor {
    fn on_case(&mut self, validated: ValidatedCase) -> Result<()> {
        if let Some(finding) = validated.get_finding() {
            self.has_label_finding |= validated.verdict.is_ok();
            self.has_invalid_grid |= validated.verdict.is_err();
            self.report_finding(format_args!(
                "{}: {}",
                validated.case,
                render_finding(finding)
            ));
        } else if let Err(error) = self.merger.add_case(validated) {
            self.report_finding(error);
        }
        Ok(())
    }

    fn on_diagnostic(&mut self, location: SourceLocation, diagnostic: Diagnostic) -> Result<()> {
        self.report_finding(format_args!(
            "{location}: {}",
            render_diagnostic(&diagnostic)
        ));
        Ok(())
    }
}
