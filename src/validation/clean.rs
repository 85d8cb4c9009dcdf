//! Decides which rows of a corpus are kept, corrected or rejected, and writes the copy.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::{Finding, ValidatedCase};
use crate::corpus::writers::{self, RejectsWriter, RowAction, RowCopier};
use crate::corpus::{
    CopyError, Diagnostic, Label, LabelError, Options, OutputFile, Progress, SourceLocation,
};

/// A glob that matches the README of a data set. Callers should exclude that file, because the
/// examples in it are not rows.
pub const README_PATTERN: &str = "{README,readme}.md";

/// Where a [`Cleaner`] writes the copy.
#[derive(Debug)]
pub enum Destination {
    /// The copy of a single input file.
    File(OutputFile),
    /// The copies of the files in `input_directory` get the same relative paths in
    /// `output_directory`.
    Directory {
        /// The path that was passed to [`Corpus::read`](crate::corpus::Corpus::read).
        input_directory: PathBuf,
        /// An empty directory.
        output_directory: PathBuf,
    },
}

/// The number of rows that a [`Cleaner`] has processed in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CleanCounts {
    /// The number of rows in the copy, including the corrected rows.
    pub kept_count: u64,
    /// The number of rows whose label was corrected.
    pub corrected_count: u64,
    /// The number of rows that were omitted from the copy.
    pub rejected_count: u64,
    /// The number of input cases that have a label, whether it is valid or not.
    pub labelled_count: u64,
}

/// The reason why a corpus cannot be cleaned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CleanError {
    /// An input file cannot be copied.
    #[error("{subject}: {cause}")]
    Copy {
        /// The path of the file, or the location of its row.
        subject: String,
        /// Why the copy failed.
        cause: CopyError,
    },
    /// A row has a finding and more than one case, so no single action is correct for the whole
    /// row.
    #[error("{0}: this row has a finding and several cases, so it cannot be corrected or rejected")]
    SeveralCases(SourceLocation),
    /// A row has a valid grid and an ambiguous label, and there is no rejects file to receive it.
    #[error("{0}: this row has a valid grid, but its label is ambiguous")]
    AmbiguousLabel(SourceLocation),
    /// A row exceeds [`MAX_RECORD_BYTES`](crate::corpus::MAX_RECORD_BYTES).
    #[error("{0}: {cause}", cause = Diagnostic::RecordTooLong)]
    RowTooLong(SourceLocation),
    /// The corpus has answer files, whose labels the copy would lose.
    #[error("the corpus has answer files, which cannot be cleaned")]
    AnswerFiles,
    /// Every row was rejected, which indicates a wrong key or format.
    #[error("no row is valid")]
    NoValidRows,
}

impl CleanError {
    fn from_copy_error(subject: impl ToString, cause: CopyError) -> Self {
        let subject = subject.to_string();
        Self::Copy { subject, cause }
    }
}

/// Copies a corpus of JSON Lines, CSV or Parquet files, given its cases in input order.
///
/// A wrong label is corrected, and a row that has any other finding is rejected. After an error,
/// the output files are incomplete and the caller must discard them.
pub struct Cleaner {
    options: Options,
    /// Where the copy is written, or `None` after a [`Destination::File`] has been used.
    destination: Option<Destination>,
    /// The writer of the rejects file. It is `None` while a copier owns the writer, and if rejected
    /// rows are dropped.
    rejects: Option<RejectsWriter>,
    keeps_rejected_rows: bool,
    current_file: Option<CurrentFile>,
    counts: CleanCounts,
}

/// The input file that is being copied, and its pending row.
struct CurrentFile {
    copier: Box<dyn RowCopier>,
    /// The location of the most recent row. Copying the row is deferred until all of its cases have
    /// been seen.
    row_location: SourceLocation,
    row_action: RowAction,
}

impl Cleaner {
    /// Creates a cleaner. `options` must be the options with which the corpus is read. If `rejects`
    /// is `None`, rejected rows are dropped.
    pub fn new(options: Options, destination: Destination, rejects: Option<OutputFile>) -> Self {
        Self {
            options,
            destination: Some(destination),
            keeps_rejected_rows: rejects.is_some(),
            rejects: rejects.map(RejectsWriter::Unused),
            current_file: None,
            counts: CleanCounts::default(),
        }
    }

    /// Processes the next case.
    pub fn add_case(&mut self, validated: ValidatedCase) -> Result<(), CleanError> {
        let action = self.select_action(&validated)?;
        self.counts.labelled_count += u64::from(validated.case.label != Label::Missing);
        let location = validated.case.location;
        match &mut self.current_file {
            Some(file) if file.row_location.file == location.file => {
                if file.row_location.line == location.line {
                    file.row_action = merge_actions(file.row_action, action)
                        .ok_or_else(|| CleanError::SeveralCases(file.row_location.clone()))?;
                } else {
                    file.copy_row(&mut self.counts)?;
                    file.row_location = location;
                    file.row_action = action;
                }
            }
            _ => {
                self.finish_file()?;
                let copier = self
                    .open_copier(Path::new(&*location.file))
                    .map_err(|cause| CleanError::from_copy_error(&location.file, cause))?;
                self.current_file = Some(CurrentFile {
                    copier,
                    row_location: location,
                    row_action: action,
                });
            }
        }
        Ok(())
    }

    /// Completes the output files. `progress` is that of the corpus, which must have been read
    /// without an error.
    pub fn finish(mut self, progress: &Progress) -> Result<CleanCounts, CleanError> {
        if progress.answer_file_count() > 0 {
            return Err(CleanError::AnswerFiles);
        }
        self.finish_file()?;
        if self.counts.kept_count == 0 {
            return Err(CleanError::NoValidRows);
        }
        if let Some(rejects) = self.rejects {
            rejects
                .finish()
                .map_err(|cause| CleanError::from_copy_error("the rejects file", cause))?;
        }
        Ok(self.counts)
    }

    fn select_action(&self, validated: &ValidatedCase) -> Result<RowAction, CleanError> {
        let get_location = || validated.case.location.clone();
        match validated.get_finding() {
            None => Ok(RowAction::Keep),
            Some(Finding::WrongLabel { has_path }) => Ok(RowAction::SetLabel(has_path)),
            Some(Finding::InvalidRecord(Diagnostic::JsonSyntax { .. })) => {
                Ok(RowAction::RejectMalformed)
            }
            Some(Finding::InvalidRecord(Diagnostic::RecordTooLong)) => {
                Err(CleanError::RowTooLong(get_location()))
            }
            Some(Finding::InvalidLabel(
                LabelError::PossibleLabelKey { .. } | LabelError::ContradictoryKeys { .. },
            )) if !self.keeps_rejected_rows => Err(CleanError::AmbiguousLabel(get_location())),
            Some(_) => Ok(RowAction::Reject),
        }
    }

    fn open_copier(&mut self, input_path: &Path) -> Result<Box<dyn RowCopier>, CopyError> {
        let output = self.create_output_file(input_path)?;
        writers::open_copier(input_path, &self.options, output, self.rejects.take())
    }

    fn create_output_file(&mut self, input_path: &Path) -> io::Result<OutputFile> {
        if let Some(Destination::Directory {
            input_directory,
            output_directory,
        }) = &self.destination
            && let Ok(relative_path) = input_path.strip_prefix(input_directory)
        {
            let path = output_directory.join(relative_path);
            fs::create_dir_all(path.parent().unwrap_or(output_directory))?;
            let file = File::create_new(&path)?;
            return Ok(OutputFile { file, path });
        }
        match self.destination.take() {
            Some(Destination::File(output)) => Ok(output),
            _ => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "the destination has no path for this input file",
            )),
        }
    }

    fn finish_file(&mut self) -> Result<(), CleanError> {
        if let Some(mut file) = self.current_file.take() {
            file.copy_row(&mut self.counts)?;
            self.rejects = file
                .copier
                .finish()
                .map_err(|cause| CleanError::from_copy_error(&file.row_location.file, cause))?;
        }
        Ok(())
    }
}

impl CurrentFile {
    fn copy_row(&mut self, counts: &mut CleanCounts) -> Result<(), CleanError> {
        let action = self.row_action;
        counts.kept_count += u64::from(!action.is_rejection());
        counts.corrected_count += u64::from(matches!(action, RowAction::SetLabel(_)));
        counts.rejected_count += u64::from(action.is_rejection());
        self.copier
            .copy_row(self.row_location.line, action)
            .map_err(|cause| match cause {
                // This error is detected when a row group is written, so it may concern an earlier row.
                CopyError::LabelNotInCategories { .. } => {
                    CleanError::from_copy_error(&self.row_location.file, cause)
                }
                _ => CleanError::from_copy_error(&self.row_location, cause),
            })
    }
}

/// Returns the action for a line that has two cases, or `None` if no single action is correct for
/// both.
fn merge_actions(first: RowAction, second: RowAction) -> Option<RowAction> {
    match (first, second) {
        (RowAction::Keep, RowAction::Keep) => Some(RowAction::Keep),
        // An interrupted write leaves a partial record and the next record on one line.
        (RowAction::RejectMalformed, _) | (_, RowAction::RejectMalformed) => {
            Some(RowAction::RejectMalformed)
        }
        _ => None,
    }
}
