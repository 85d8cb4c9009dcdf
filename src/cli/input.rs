//! The input flags and the read loop, which are shared by all commands that read a corpus.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::findings::{render_diagnostic, render_file_error};
use super::progress::ProgressIndicator;
use super::terminal::pluralize;
use super::{ExitStatus, terminal};
use crate::client::Engine;
use crate::corpus::{
    Corpus, Diagnostic, ExcludePattern, InputFormat, Keys, Options, Progress, ReadError,
    SourceLocation,
};
use crate::escape::escape_control_characters;
use crate::puzzle::DEFAULT_MAX_SIDE;
use crate::validation::ValidatedCase;

const MAX_LISTED_SKIPPED_FILES: usize = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Input options")]
pub struct CorpusArgs {
    /// The JSON key or the column of the grid, in preference to the default keys; write a nested
    /// key as outer.inner
    #[arg(long, value_name = "KEY")]
    grid_key: Option<String>,

    /// The JSON key or the column of the label, in preference to the default keys
    #[arg(long, value_name = "KEY")]
    expected_key: Option<String>,

    /// The JSON key or the column of the id, in preference to "id"
    #[arg(long, value_name = "KEY")]
    pub id_key: Option<String>,

    /// Ignore all labels and answer files
    #[arg(long, conflicts_with = "expected_key")]
    no_labels: bool,

    /// The maximum number of rows, and of columns, in a grid; LeetCode's limit is 300
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_SIDE as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    max_side: u16,

    /// The format of every input file [default: detected for each file]
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<FormatName>,

    /// Skip the files and subdirectories of a directory that match GLOB, such as '*.md' or
    /// 'raw/*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<ExcludePattern>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatName {
    Json,
    Jsonl,
    Csv,
    Tsv,
    Parquet,
    Text,
    Contest,
}

impl From<FormatName> for InputFormat {
    fn from(name: FormatName) -> Self {
        match name {
            FormatName::Json | FormatName::Jsonl => Self::Json,
            FormatName::Csv | FormatName::Tsv => Self::Csv,
            FormatName::Parquet => Self::Parquet,
            FormatName::Text => Self::Text,
            FormatName::Contest => Self::Contest,
        }
    }
}

impl CorpusArgs {
    pub fn max_side(&self) -> usize {
        self.max_side.into()
    }

    pub fn to_options(&self) -> Options {
        Options {
            max_side: self.max_side(),
            reads_labels: !self.no_labels,
            keys: Keys {
                grid: self.grid_key.clone(),
                expected: self.expected_key.clone(),
                id: self.id_key.clone(),
            },
            input_format: self.input_format.map(InputFormat::from),
            exclude: self.exclude.clone(),
        }
    }

    /// Starts reading `paths`, for a command that iterates over the entries itself.
    pub fn read_corpus(&self, paths: Vec<PathBuf>) -> Corpus {
        Corpus::read(paths, self.to_options())
    }

    /// Starts reading `paths`, for a command that uses [`Input::visit`].
    pub fn open(&self, paths: Vec<PathBuf>) -> Input {
        let corpus = self.read_corpus(paths);
        Input {
            progress: corpus.progress(),
            corpus: Some(corpus),
            failures: Vec::new(),
            exclusion_note: "",
        }
    }
}

/// Receives the contents of a corpus in input order. An error stops the reading.
pub trait Visitor {
    fn on_case(&mut self, validated: ValidatedCase) -> Result<()>;

    /// Receives data that resembles a grid or a label but belongs to no case.
    fn on_diagnostic(&mut self, location: SourceLocation, diagnostic: Diagnostic) -> Result<()>;

    /// Runs after each batch of entries, for example to flush the output.
    fn on_batch_end(&mut self, _progress: &Progress) -> Result<()> {
        Ok(())
    }
}

/// A read error that gives exit code 2.
pub struct InputFailure {
    /// The file or key that the error is about.
    pub subject: String,
    pub message: String,
}

impl InputFailure {
    pub fn from_error(error: ReadError) -> Self {
        match error {
            ReadError::File { file, cause } => Self {
                subject: file,
                message: render_file_error(&cause),
            },
            ReadError::KeyNotFound { key } => Self {
                subject: format!("{key:?}"),
                message: "no record has this key".to_owned(),
            },
            ReadError::UnassociatedData { location, cause } => Self {
                subject: location.to_string(),
                message: render_diagnostic(&cause),
            },
        }
    }

    pub fn print(&self) {
        terminal::print_error(self);
    }
}

impl fmt::Display for InputFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.message)
    }
}

/// A corpus that is being read.
pub struct Input {
    /// The corpus, or `None` after [`visit`](Self::visit) has consumed it.
    corpus: Option<Corpus>,
    progress: Arc<Progress>,
    /// The failures that [`visit`](Self::visit) has encountered.
    pub failures: Vec<InputFailure>,
    /// Text that is appended to the count of excluded paths, to explain an implicit exclusion.
    pub exclusion_note: &'static str,
}

impl Input {
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Passes each entry to `visitor`, with verdicts from `engine`. Then prints the skipped files
    /// and the failures, and returns [`ExitStatus::Error`] if there was a failure.
    ///
    /// Panics if it is called twice.
    pub fn visit(&mut self, engine: &Engine, visitor: &mut impl Visitor) -> Result<ExitStatus> {
        let corpus = self.corpus.take().expect("a corpus is visited once");
        let mut progress_bar = ProgressIndicator::new();
        let mut entry_count = 0;
        let result = engine.answer(corpus, |entries, verdicts| -> Result<()> {
            entry_count += entries.len() as u64;
            progress_bar.suspend(|| {
                for (entry, verdict) in entries.into_iter().zip(verdicts) {
                    match entry {
                        Ok(case) => visitor.on_case(ValidatedCase { case, verdict })?,
                        Err(ReadError::UnassociatedData { location, cause }) => {
                            visitor.on_diagnostic(location, cause)?;
                        }
                        Err(error) => self.failures.push(InputFailure::from_error(error)),
                    }
                }
                visitor.on_batch_end(&self.progress)
            })?;
            let total_bytes = self.progress.total_bytes();
            progress_bar.update(entry_count, self.progress.bytes_read(), total_bytes);
            Ok(())
        });
        drop(progress_bar);

        print_skipped_files(&self.progress, self.exclusion_note);
        for failure in &self.failures {
            failure.print();
        }
        result?;
        Ok(if self.failures.is_empty() {
            ExitStatus::Success
        } else {
            ExitStatus::Error
        })
    }
}

/// Prints the files that had no grid, and the numbers of hidden and excluded paths, to stderr.
fn print_skipped_files(progress: &Progress, exclusion_note: &str) {
    let mut names = progress.skipped_files();
    if !names.is_empty() {
        let count = pluralize(names.len() as u64, "file");
        if names.len() > MAX_LISTED_SKIPPED_FILES {
            names.truncate(MAX_LISTED_SKIPPED_FILES);
            names.push("...".to_owned());
        }
        let message = format!("skipped {count} with no grid: {}", names.join(", "));
        terminal::print_stderr(escape_control_characters(&message));
    }
    for (count, noun, note) in [
        (progress.hidden_entry_count(), "hidden path", ""),
        (
            progress.excluded_entry_count(),
            "excluded path",
            exclusion_note,
        ),
    ] {
        if count > 0 {
            terminal::print_stderr(format_args!("skipped {}{note}", pluralize(count, noun)));
        }
    }
}
