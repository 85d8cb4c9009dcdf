//! Errors that belong to no case.

use std::io;
use std::sync::Arc;

use super::{Diagnostic, MAX_RECORD_BYTES, SourceLocation, UnsupportedFormat};

/// A part of the input that could not be read as a case.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// Data that resembles a grid or a label but belongs to no case.
    #[error("{location}: {cause}")]
    UnassociatedData {
        /// Where the data starts.
        location: SourceLocation,
        /// What the data is.
        cause: Diagnostic,
    },
    /// A file or directory that could not be read completely.
    #[error("{file}: {cause}")]
    File {
        /// The path as the caller gave it, or `stdin`.
        file: String,
        /// Why reading failed.
        cause: FileError,
    },
    /// No record has a key that [`Keys`](super::Keys) specifies, so the key is probably misspelled.
    #[error("no record has the key {key:?}")]
    KeyNotFound {
        /// The key as the caller gave it.
        key: String,
    },
}

/// The reason why a file or directory could not be read completely.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// Opening, reading or decompressing failed.
    #[error(transparent)]
    Io(Arc<io::Error>),
    /// The input contains no case.
    #[error(
        "no case found; the supported formats are JSON records, Parquet, CSV with a header such as \"grid\", \
         grid literals, Input:/Output: examples and contest input (\"m n\", then rows)"
    )]
    NoCases,
    /// The file should be text but contains binary data.
    #[error(
        "the file starts with NUL bytes or other control characters; it is corrupt or is not text"
    )]
    NotText,
    /// Directory traversal found a FIFO, socket or device that was not passed as a path. It is not
    /// opened, because that could block forever.
    #[error("not a regular file; a FIFO or device is read only if its own path is given")]
    NotRegularFile,
    /// The file has a recognized format that has no parser.
    #[error("unsupported format: {0}")]
    UnsupportedFormat(UnsupportedFormat),
    /// The extension or the options specify Parquet, but the file lacks the `PAR1` signature.
    #[error(
        "the file does not start with the Parquet signature \"PAR1\"; it may be empty, encrypted \
         or a Git LFS pointer"
    )]
    NotParquet,
    /// The footer or a page of a Parquet file cannot be decoded.
    #[error("cannot decode the Parquet file, which may be truncated or corrupt: {message}")]
    InvalidParquet {
        /// The description from the decoder.
        message: String,
    },
    /// No column of a Parquet file has the name of a grid key.
    #[error("no column has the name of a grid key, such as \"grid\"; the columns are {columns:?}")]
    NoGridColumn {
        /// The names of the top-level columns.
        columns: Vec<String>,
    },
    /// The options specify CSV, but the file has no header.
    #[error("no CSV header has a grid key, such as \"grid\"")]
    NoCsvHeader,
    /// The file resembles an answer file, but no input file has the matching name.
    #[error(
        "the file contains answers, but no input file has a matching name, \
         as in 1.in and 1.out, or input.txt and output.txt"
    )]
    AnswersWithoutInput,
    /// The answer file of an input file is empty.
    #[error("the answer file is empty")]
    EmptyAnswerFile,
    /// A CSV row exceeds [`MAX_RECORD_BYTES`], so the start of the next row is unknown.
    #[error(
        "the row on line {line} is longer than the limit of {MAX_RECORD_BYTES} bytes; \
         check for an unclosed quote"
    )]
    RowTooLong {
        /// The line on which the row starts.
        line: u64,
    },
    /// The file is a data set that also has cases of other programming problems.
    #[error("the data set contains cases for other programming problems, such as {problem_name:?}")]
    OtherProblems {
        /// The name of the first programming problem that is not this puzzle.
        problem_name: String,
        /// The key that has each problem's name.
        name_key: String,
        /// The key that has each problem's list of cases.
        cases_key: String,
    },
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}
