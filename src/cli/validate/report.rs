//! Writes the results of `validate` to stdout in the selected format.

use std::io::{self, Write};

use super::summary::Summary;
use super::{Format, jsonl};
use crate::cli::findings::{Findings, render_diagnostic, render_finding};
use crate::cli::input::InputFailure;
use crate::cli::terminal::Output;
use crate::corpus::{Diagnostic, SourceLocation};
use crate::escape::escape_control_characters;
use crate::grading::report::{JunitResult, JunitWriter};
use crate::validation::ValidatedCase;

/// The text format lists only this many cases that have no finding.
const MAX_LISTED_VERDICTS: u64 = 100;

/// The state of the report, with one variant for each [`Format`].
pub enum Report {
    Text {
        findings: Findings,
        /// The number of cases so far that have no finding.
        verdict_count: u64,
    },
    Jsonl,
    /// JUnit XML. The `classname` of each test case is its source location, which is unique.
    Junit(JunitWriter),
    Summary(Summary),
}

impl Report {
    pub fn new(format: Format) -> io::Result<Self> {
        Ok(match format {
            Format::Text => Self::Text {
                findings: Findings::default(),
                verdict_count: 0,
            },
            Format::Jsonl => Self::Jsonl,
            Format::Junit => Self::Junit(JunitWriter::new()?),
            Format::Summary => Self::Summary(Summary::default()),
        })
    }

    #[inline]
    pub fn add_case(&mut self, validated: &ValidatedCase, output: &mut Output) -> io::Result<()> {
        let case = &validated.case;
        match self {
            Self::Jsonl => jsonl::write_case(validated, output),
            Self::Summary(summary) => {
                summary.add_case(validated);
                Ok(())
            }
            Self::Junit(junit) => {
                let message = validated.get_finding().map(render_finding);
                let result = message
                    .as_deref()
                    .map_or(JunitResult::Passed, JunitResult::Failed);
                junit.add(&case.name(), &case.location.to_string(), result)
            }
            Self::Text {
                findings,
                verdict_count,
            } => {
                if let Some(finding) = validated.get_finding() {
                    return findings.add_finding(case, finding, output);
                }
                *verdict_count += 1;
                if *verdict_count <= MAX_LISTED_VERDICTS {
                    let has_path = validated.verdict == Ok(true);
                    writeln!(
                        output,
                        "{case}: {}",
                        if has_path { "path" } else { "no path" }
                    )?;
                } else if *verdict_count == MAX_LISTED_VERDICTS + 1 {
                    writeln!(
                        output,
                        "... only findings follow; --format jsonl lists every verdict"
                    )?;
                }
                Ok(())
            }
        }
    }

    pub fn add_diagnostic(
        &mut self,
        location: &SourceLocation,
        diagnostic: &Diagnostic,
        output: &mut Output,
    ) -> io::Result<()> {
        let name = location.to_string();
        match self {
            Self::Jsonl => jsonl::write_diagnostic(location, diagnostic, output),
            Self::Summary(summary) => {
                summary.add_diagnostic(location);
                Ok(())
            }
            Self::Junit(junit) => junit.add(
                &name,
                &name,
                JunitResult::Failed(&render_diagnostic(diagnostic)),
            ),
            Self::Text { findings, .. } => {
                findings.add_diagnostic(escape_control_characters(&name), diagnostic, output)
            }
        }
    }

    /// Completes the report. The JUnit and summary formats include `failures` and `engine_error`.
    /// In every format, those errors are also printed to stderr.
    pub fn finish(
        self,
        failures: &[InputFailure],
        engine_error: Option<&anyhow::Error>,
        output: &mut Output,
    ) -> io::Result<()> {
        const ERROR_CLASS_NAME: &str = "streetgrid";
        match self {
            Self::Text { findings, .. } => findings.finish(output)?,
            Self::Jsonl => {}
            Self::Summary(summary) => summary.write(failures, engine_error, output)?,
            Self::Junit(mut junit) => {
                for failure in failures {
                    let result = JunitResult::Error(&failure.message);
                    junit.add(&failure.subject, ERROR_CLASS_NAME, result)?;
                }
                if let Some(error) = engine_error {
                    let message = format!("{error:#}");
                    junit.add("engine", ERROR_CLASS_NAME, JunitResult::Error(&message))?;
                }
                junit.finish(None, output)?;
            }
        }
        output.flush()
    }
}
