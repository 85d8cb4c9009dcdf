//! Options for reading a corpus.

use super::{ExcludePattern, Keys};
use crate::puzzle::DEFAULT_MAX_SIDE;

/// Options for [`Corpus::read`](super::Corpus::read). Create them with [`Options::default`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The maximum number of rows, and of columns, in a grid.
    pub max_side: usize,
    /// Record keys that take priority over the default keys.
    pub keys: Keys,
    /// If false, every label is [`Label::Missing`](super::Label::Missing) and no error about labels
    /// is reported.
    pub reads_labels: bool,
    /// The format of every file. If it is `None`, the format of each file is detected.
    pub input_format: Option<InputFormat>,
    /// Files and subdirectories of a directory that are not read.
    pub exclude: Vec<ExcludePattern>,
}

/// A file format that overrides detection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// JSON or JSON Lines.
    Json,
    /// CSV or TSV. The header determines the delimiter.
    Csv,
    /// Apache Parquet. Reading it requires the cargo feature `parquet`.
    Parquet,
    /// Grid literals and `Input:` examples among prose.
    Text,
    /// For each grid, a line `m n` and then the rows.
    Contest,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_side: DEFAULT_MAX_SIDE,
            keys: Keys::default(),
            reads_labels: true,
            input_format: None,
            exclude: Vec::new(),
        }
    }
}
