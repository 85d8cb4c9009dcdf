//! The parsers, one for each file format. The parser of a text format is an iterator of [`Item`]
//! values over a [`Scanner`].
//!
//! docs/corpora.md specifies the formats.

mod contest;
mod csv;
mod detect;
mod heuristics;
mod item;
mod json;
#[cfg(feature = "parquet")]
pub(super) mod parquet;
mod record;
#[cfg(test)]
mod test_support;
mod text;

#[cfg(feature = "runner")]
pub use contest::parse_grid;
#[cfg(feature = "grading")]
pub use csv::detect_delimiter as detect_csv_delimiter;
pub(super) use csv::match_column as match_csv_column;
pub(super) use detect::{FileFormat, is_parquet, resembles_corpus};
#[cfg(feature = "grading")]
pub use heuristics::is_ignorable_comment;
pub(super) use item::{Item, ParsedCase};
pub use json::PROBLEM_SLUG;
pub(super) use json::{KeyedValue, locate_values as locate_json_values};

use super::scanner::Scanner;
use super::{InputFormat, KeyTable, Options};

/// The first bytes of a Parquet file.
pub(super) const PARQUET_MAGIC: &[u8] = b"PAR1";

/// [`Options`] in the form that the parsers use.
pub(super) struct ParserOptions {
    pub keys: KeyTable,
    pub max_side: usize,
    pub reads_labels: bool,
    pub input_format: Option<InputFormat>,
}

impl ParserOptions {
    pub fn new(options: &Options) -> Self {
        Self {
            keys: KeyTable::new(&options.keys),
            max_side: options.max_side,
            reads_labels: options.reads_labels,
            input_format: options.input_format,
        }
    }
}

/// Creates the parser for `format`. `follows_cases` says whether the file has cases before the
/// cursor of `scanner`.
pub(super) fn create_parser<'a>(
    format: FileFormat,
    scanner: &'a mut Scanner<'_>,
    options: &'a ParserOptions,
    follows_cases: bool,
) -> Box<dyn Iterator<Item = Item> + 'a> {
    match format {
        FileFormat::Json => Box::new(json::JsonParser::new(scanner, options, follows_cases)),
        FileFormat::Csv { delimiter } => Box::new(csv::CsvParser::new(scanner, options, delimiter)),
        FileFormat::Contest => Box::new(contest::ContestParser::new(scanner, options)),
        FileFormat::Text => Box::new(text::TextParser::new(scanner, options, false)),
        FileFormat::SourceCode => Box::new(text::TextParser::new(scanner, options, true)),
    }
}
