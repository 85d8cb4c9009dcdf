//! The reasons why a file cannot be copied.

use std::io;
use std::path::PathBuf;

use crate::corpus::FileError;

/// The reason why a file or one of its rows cannot be copied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CopyError {
    /// Reading the input or writing the output failed.
    #[error("cannot copy the file: {0}")]
    Io(io::Error),
    /// The input cannot be opened in its format.
    #[error(transparent)]
    Input(#[from] FileError),
    /// The input has cases in a format that has no rows.
    #[error("only JSON Lines, CSV and Parquet files can be cleaned")]
    UnsupportedFormat,
    /// A JSON record shares its line with other text, or extends over several lines.
    #[error("the file is not JSON Lines, because this record is not alone on one line")]
    NotJsonLines,
    /// A wrong label is not a boolean word or number in the record of its grid.
    #[error(
        "cannot correct a wrong label, because it is not a boolean, integer, float or string \
         under a key of its record"
    )]
    LabelNotFound,
    /// A corrected label is not a category of its ordered categorical column or polars `Enum`.
    #[error("the corrected label {label:?} is not one of the categories of column {column:?}")]
    LabelNotInCategories {
        /// The dotted path of the column.
        column: String,
        /// The corrected label.
        label: String,
    },
    /// A row must be rejected from a file whose pandas index is stored only as a range.
    #[error(
        "removing this invalid row would discard the pandas index, because the file stores that \
         index as a range and not as a column"
    )]
    RangeIndex,
    /// The extension of an output file names a format other than that of the input.
    #[error("clean does not convert between formats, so {} must have the extension .{extension}", path.display())]
    WrongExtension {
        /// The path of the output file.
        path: PathBuf,
        /// The extension of the input's format.
        extension: &'static str,
    },
    /// Two input files differ in their format or columns, so their rows cannot share a file.
    #[error(
        "its format, columns or column types differ from those of an earlier file, so one file cannot contain \
         the rejected rows of both"
    )]
    RejectsMismatch,
}

impl From<io::Error> for CopyError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
