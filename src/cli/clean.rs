//! The `streetgrid clean` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::findings::{Findings, render_clean_error, render_diagnostic};
use super::input::{CorpusArgs, Visitor};
use super::terminal::{self, Output, pluralize};
use super::{ExitStatus, signal};
use crate::client::Engine;
use crate::corpus::{Diagnostic, OutputFile, Progress, SourceLocation};
use crate::escape::escape_control_characters;
use crate::grading::atomic_output;
use crate::validation::{CleanCounts, Cleaner, Destination, README_PATTERN, ValidatedCase};

/// Copy a JSON Lines, CSV or Parquet corpus, correcting wrong labels and dropping invalid rows
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  streetgrid clean tests.csv --out cleaned.csv\n  \
    streetgrid clean shards/ --out cleaned/ --rejects rejects.parquet"
)]
pub struct Args {
    /// A file, or a directory of files
    #[arg(value_name = "PATH")]
    input_path: PathBuf,

    /// A new file, or a new or empty directory if the input is a directory
    #[arg(long = "out", value_name = "PATH")]
    output_path: PathBuf,

    /// A new file that receives the invalid rows, in the format of the input
    #[arg(long = "rejects", value_name = "FILE")]
    rejects_path: Option<PathBuf>,

    #[command(flatten)]
    corpus_args: CorpusArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitStatus> {
        self.check_paths()?;
        self.corpus_args.exclude.push(README_PATTERN.parse()?);
        signal::clean_up_on_interrupt()?;

        // The nested write renames the rejects file into place first, so the copy never exists
        // without it.
        let counts = if self.input_path.is_dir() {
            write_directory(&self.output_path, |output_directory| {
                self.write_copy_and_rejects(Destination::Directory {
                    input_directory: self.input_path.clone(),
                    output_directory,
                })
            })
        } else {
            write_file(&self.output_path, |output| {
                self.write_copy_and_rejects(Destination::File(output))
            })
        };
        self.print_summary(counts.context("nothing was written")?);
        Ok(ExitStatus::Success)
    }

    fn check_paths(&self) -> Result<()> {
        let input_path = &self.input_path;
        let is_stream = input_path.exists() && !input_path.is_file() && !input_path.is_dir();
        ensure!(
            input_path != "-" && !is_stream,
            "clean reads its input twice, so it cannot read a pipe; save the input as a file"
        );
        let mut output_paths = self.rejects_path.iter().chain([&self.output_path]);
        ensure!(
            output_paths.all(|path| path != "-"),
            "clean cannot write to stdout; pass the path of a new file"
        );
        if let Some(rejects_path) = &self.rejects_path {
            let output_path = std::path::absolute(&self.output_path)?;
            ensure!(
                !std::path::absolute(rejects_path)?.starts_with(output_path),
                "--rejects must be outside --out, which contains only valid rows"
            );
        }
        if input_path.is_dir() {
            for path in self.rejects_path.iter().chain([&self.output_path]) {
                ensure!(
                    !is_inside_directory(path, input_path)?,
                    "{} must be outside the input directory {}, or its rows would later be read as input",
                    path.display(),
                    input_path.display()
                );
            }
        }
        ensure!(
            !(input_path.is_file() && self.output_path.is_dir()),
            "--out {} is a directory, but the input is a file; pass the path of a new file",
            self.output_path.display()
        );
        Ok(())
    }

    fn write_copy_and_rejects(&self, destination: Destination) -> Result<CleanCounts> {
        match &self.rejects_path {
            Some(path) => write_file(path, |rejects| self.write_copy(destination, Some(rejects))),
            None => self.write_copy(destination, None),
        }
    }

    fn write_copy(
        &self,
        destination: Destination,
        rejects: Option<OutputFile>,
    ) -> Result<CleanCounts> {
        let mut visitor = CleanVisitor {
            cleaner: Cleaner::new(self.corpus_args.to_options(), destination, rejects),
            findings: Findings::default(),
            output: Output::new(),
        };
        let mut input = self.corpus_args.open(vec![self.input_path.clone()]);
        input.exclusion_note = " (clean never copies a README.md)";
        let read_result = input.visit(&Engine::Embedded, &mut visitor);
        visitor.findings.finish(&mut visitor.output)?;
        if !input.failures.is_empty() {
            bail!("the input could not be read completely");
        }
        read_result?;
        let counts = visitor.cleaner.finish(input.progress());
        counts.map_err(|error| anyhow!(render_clean_error(&error)))
    }

    fn print_summary(&self, counts: CleanCounts) {
        if counts.labelled_count == 0 && self.corpus_args.to_options().reads_labels {
            terminal::print_warning(
                "no row has a label, so no label was checked; a label in a directory name, \
                 such as expected=true, is not read",
            );
        }
        let invalid_rows = pluralize(counts.rejected_count, "invalid row");
        let rejection = match &self.rejects_path {
            Some(path) => format!("moved {invalid_rows} to {}", path.display()),
            None => format!("dropped {invalid_rows}"),
        };
        let summary = format!(
            "wrote {} to {}; corrected {}; {rejection}",
            pluralize(counts.kept_count, "row"),
            self.output_path.display(),
            pluralize(counts.corrected_count, "label"),
        );
        terminal::print_stderr(escape_control_characters(&summary));
    }
}

/// Prints the finding of each case, and passes the case to `cleaner`.
struct CleanVisitor {
    cleaner: Cleaner,
    findings: Findings,
    output: Output,
}

impl Visitor for CleanVisitor {
    fn on_case(&mut self, validated: ValidatedCase) -> Result<()> {
        if let Some(finding) = validated.get_finding() {
            self.findings
                .add_finding(&validated.case, finding, &mut self.output)?;
        }
        let result = self.cleaner.add_case(validated);
        result.map_err(|error| anyhow!(render_clean_error(&error)))
    }

    /// Fails, because data that belongs to no case has no row that could be rejected.
    fn on_diagnostic(&mut self, location: SourceLocation, diagnostic: Diagnostic) -> Result<()> {
        bail!("{location}: {}", render_diagnostic(&diagnostic))
    }

    fn on_batch_end(&mut self, _progress: &Progress) -> Result<()> {
        Ok(self.output.flush()?)
    }
}

/// Returns whether `path`, which need not exist, is `directory` or one of its descendants after
/// symbolic links are resolved.
fn is_inside_directory(path: &Path, directory: &Path) -> io::Result<bool> {
    let directory = directory.canonicalize()?;
    let existing_ancestor = std::path::absolute(path)?
        .ancestors()
        .find_map(|ancestor| ancestor.canonicalize().ok());
    Ok(existing_ancestor.is_some_and(|ancestor| ancestor.starts_with(directory)))
}

/// Creates the file `path` atomically. It is discarded if `write` fails.
fn write_file<T>(path: &Path, write: impl FnOnce(OutputFile) -> Result<T>) -> Result<T> {
    let result = atomic_output::write_file(path, |writer| {
        let output = OutputFile {
            file: writer.get_ref().try_clone()?,
            path: path.to_owned(),
        };
        write(output).map_err(WriteError::Callback)
    });
    result.map_err(|error| error.into_report(path))
}

/// Creates the directory `path` atomically. It is discarded if `write` fails.
fn write_directory<T>(path: &Path, write: impl FnOnce(PathBuf) -> Result<T>) -> Result<T> {
    let result = atomic_output::write_directory(path, |directory| {
        write(directory.to_owned()).map_err(WriteError::Callback)
    });
    result.map_err(|error| error.into_report(path))
}

/// Distinguishes a failure to create the output path from an error of a `write` callback.
#[derive(Debug, thiserror::Error)]
enum WriteError {
    #[error(transparent)]
    Create(#[from] io::Error),
    #[error(transparent)]
    Callback(anyhow::Error),
}

impl WriteError {
    /// Converts the error, and names `path` if it could not be created.
    fn into_report(self, path: &Path) -> anyhow::Error {
        match self {
            Self::Create(error) => {
                anyhow!(error).context(format!("cannot create {}", path.display()))
            }
            Self::Callback(error) => error,
        }
    }
}
