//! Reads test cases from files, directories and standard input.
//!
//! ```
//! use streetgrid::corpus::{Corpus, Label, Options};
//!
//! let corpus = Corpus::read(vec!["examples/corpus.jsonl".into()], Options::default());
//! for entry in corpus.flatten() {
//!     let case = entry?;
//!     assert_eq!(case.label, Label::Known(case.grid?.has_path()));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Anything that resembles a grid or a label becomes part of a [`Case`] or is reported as a
//! [`ReadError`]. The reader thread runs these stages:
//!
//! | Stage | Modules | Result |
//! |---|---|---|
//! | Discovery | `discovery` | The files to read, each with its answer files. |
//! | Decoding | `decode`, `scanner` | Buffered UTF-8 text with LF line terminators. |
//! | Parsing | `formats`, `parallel_jsonl`, `parquet_reader` | Cases and diagnostics with line or row numbers. |
//! | Delivery | `file_reader`, `answer_file`, `batch` | Batches of [`Entry`] values, in input order. |
//!
//! The module `writers` copies the rows of a file for [`Cleaner`](crate::validation::Cleaner).

mod answer_file;
mod batch;
mod case;
mod decode;
mod diagnostic;
mod discovery;
mod error;
mod exclude;
mod file_reader;
mod formats;
mod keys;
mod label;
mod layout;
mod locator;
mod options;
mod parallel_jsonl;
#[cfg(feature = "parquet")]
mod parquet_reader;
mod progress;
mod reader;
mod scanner;
mod task_queue;
mod unsupported_formats;
pub(crate) mod writers;

pub use crate::source_location::SourceLocation;
pub use case::{Case, Entry};
pub(crate) use decode::read_text;
pub use diagnostic::{Diagnostic, JsonSyntaxError};
pub use error::{FileError, ReadError};
pub use exclude::{ExcludePattern, ParsePatternError};
pub use formats::PROBLEM_SLUG;
#[cfg(feature = "runner")]
pub(crate) use formats::parse_grid;
#[cfg(feature = "grading")]
pub(crate) use formats::{detect_csv_delimiter, is_ignorable_comment};
pub use keys::Keys;
pub(crate) use keys::{KeyTable, Role};
pub use label::{Label, LabelError, parse_boolean};
pub use layout::Layout;
pub use options::{InputFormat, Options};
pub use progress::Progress;
pub use reader::Corpus;
pub use scanner::MAX_RECORD_BYTES;
pub use unsupported_formats::UnsupportedFormat;
pub use writers::{CopyError, OutputFile};
