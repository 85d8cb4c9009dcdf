//! `streetgrid audit`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::ExitStatus;
use super::findings::Findings;
use super::input::{CorpusArgs, Visitor};
use super::output_args::OutputArgs;
use super::terminal::{self, Output, pluralize};
use crate::client::Engine;
use crate::corpus::{Diagnostic, Label, Progress, SourceLocation};
use crate::escape::escape_control_characters;
use crate::grading::audit::{Audit, CaseFinding, UndetectedFaults};
use crate::grading::faults::Fault;
use crate::grading::sets::Seed;
use crate::validation::ValidatedCase;

/// Check a test set for errors, for known faults that it does not detect, and for guessable answers
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  streetgrid audit tests/\n  streetgrid audit mine.jsonl --gaps gaps.jsonl"
)]
pub struct Args {
    /// Files, directories, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Generate cases that detect the remaining known faults and balance the answers, and write them to FILE (a new file that only its owner can read)
    #[arg(long, value_name = "FILE")]
    gaps: Option<PathBuf>,

    #[command(flatten)]
    corpus: CorpusArgs,
}

/// Passes each case to the audit, and prints the findings as they occur.
struct AuditVisitor {
    audit: Audit,
    findings: Findings,
    stdout: Output,
    case_count: u64,
    unlabelled_count: u64,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        let mut visitor = AuditVisitor {
            audit: Audit::default(),
            findings: Findings::default(),
            stdout: Output::new(),
            case_count: 0,
            unlabelled_count: 0,
        };
        let mut input = self.corpus.open(self.paths);
        let read_status = input.visit(&Engine::Embedded, &mut visitor)?;
        visitor.finish_findings()?;
        if visitor.case_count == 0 {
            return Ok(read_status.max(ExitStatus::Finding));
        }

        let is_invalid = visitor.findings.count() > 0;
        let is_weak = visitor.print_weaknesses()?;
        visitor.print_summary(match (is_invalid, is_weak) {
            (true, true) => "invalid and weak",
            (true, false) => "invalid",
            (false, true) => "weak",
            (false, false) => "clean",
        });
        match self.gaps {
            Some(path) if read_status == ExitStatus::Success => {
                let tests = visitor.audit.generate_supplementary_cases(&Seed::draw());
                OutputArgs::for_json_lines(path).write_tests(tests)?;
                terminal::print_stderr("Merge these cases into the set with `streetgrid convert`.");
            }
            None if is_weak => {
                terminal::print_stderr(
                    "To generate cases that strengthen the set, pass --gaps FILE.",
                );
            }
            _ => {}
        }
        Ok(read_status.max(ExitStatus::from_findings(is_invalid || is_weak)))
    }
}

impl AuditVisitor {
    /// Reports an incomplete set, which is detectable only after the last case, and ends the list
    /// of findings.
    fn finish_findings(&mut self) -> io::Result<()> {
        if let Some(error) = self.audit.find_incomplete_set() {
            self.findings
                .add_custom_finding("ids", "incomplete set", error, &mut self.stdout)?;
        }
        self.findings.finish(&mut self.stdout)
    }

    /// Prints the guessing strategies and the undetected faults. Returns whether there are any.
    fn print_weaknesses(&mut self) -> io::Result<bool> {
        let strategies = self.audit.list_guessing_strategies();
        for strategy in &strategies {
            self.stdout.write_finding("guessable", strategy)?;
        }
        let categories = self.audit.list_undetected_faults();
        for undetected in &categories {
            self.print_undetected_faults(undetected)?;
        }
        self.stdout.flush()?;
        Ok(!strategies.is_empty() || !categories.is_empty())
    }

    fn print_undetected_faults(&mut self, undetected: &UndetectedFaults) -> io::Result<()> {
        let description = format!(
            "{} in the category \"{}\", such as solutions that {}",
            pluralize(undetected.faults.len() as u64, "fault"),
            undetected.category,
            undetected.faults[0]
        );
        self.stdout.write_finding("not detected", description)?;
        if let Some(test) = undetected.counterexample {
            writeln!(
                self.stdout,
                "  counterexample: {} (expected {})",
                test.grid, test.expected
            )?;
        }
        Ok(())
    }

    fn print_summary(&self, conclusion: &str) {
        terminal::print_stderr(format_args!(
            "{}: {} with a path, {} without, {} unlabelled, {}; \
             {} of {} known faults detected. The set is {conclusion}.",
            pluralize(self.case_count, "case"),
            self.audit.count_answers(true),
            self.audit.count_answers(false),
            self.unlabelled_count,
            pluralize(self.findings.count(), "finding"),
            self.audit.count_detected_faults(),
            Fault::all().len(),
        ));
    }
}

impl Visitor for AuditVisitor {
    fn on_case(&mut self, validated: ValidatedCase) -> Result<()> {
        self.case_count += 1;
        self.unlabelled_count += u64::from(validated.case.label == Label::Missing);
        let location = validated.case.location.clone();
        let id = validated.case.id.clone();
        let case_name = std::fmt::from_fn(|f| location.write_with_id(id.as_deref(), f));
        if let Some(finding) = validated.get_finding() {
            self.findings
                .add_finding(&case_name, finding, &mut self.stdout)?;
        }
        if let Err(finding) = self.audit.add_case(validated) {
            let kind = match finding {
                CaseFinding::TooLarge(_) => "too large",
                CaseFinding::Duplicate { .. } => "duplicate",
            };
            self.findings
                .add_custom_finding(&case_name, kind, finding, &mut self.stdout)?;
        }
        Ok(())
    }

    fn on_diagnostic(&mut self, location: SourceLocation, diagnostic: Diagnostic) -> Result<()> {
        let location = location.to_string();
        let location = escape_control_characters(&location);
        self.findings
            .add_diagnostic(location, &diagnostic, &mut self.stdout)?;
        Ok(())
    }

    fn on_batch_end(&mut self, _: &Progress) -> Result<()> {
        Ok(self.stdout.flush()?)
    }
}
