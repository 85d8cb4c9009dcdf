//! Diagnostics for malformed records and for data that belongs to no case.

use super::{MAX_RECORD_BYTES, SourceLocation};
use crate::puzzle::{GridError, Reason};

/// A defect at one location of a file. Reading continues after it.
///
/// It appears in [`Case::record_error`](super::Case::record_error) or in
/// [`ReadError::UnassociatedData`](super::ReadError::UnassociatedData).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Diagnostic {
    /// A record has none of the grid keys.
    #[error("the record has no grid key")]
    MissingGrid,
    /// A record has a grid under a key other than its grid key.
    #[error("key {key:?} contains a grid but is not the grid key")]
    GridUnderOtherKey {
        /// The dotted path of the key.
        key: String,
    },
    /// A JSON string contains grids among other text.
    #[error("key {key:?} has cases inside a string, where they are not parsed")]
    CasesInString {
        /// The dotted path of the key.
        key: String,
    },
    /// A record has a grid key or a label key twice, with different values.
    #[error(
        "key {key:?} occurs twice with different values; remove one, or specify the key as a path such as outer.inner"
    )]
    DuplicateKey {
        /// The repeated key.
        key: String,
    },
    /// The value of the grid key is null or an object.
    #[error("the grid is null, blank or an object; expected a list of rows or a string")]
    InvalidGridType,
    /// The value of the grid key is an argument list whose length is not 1.
    #[error("the argument list has {count} elements; expected one grid")]
    ArgumentCount {
        /// The length of the list.
        count: usize,
    },
    /// A record or line exceeds [`MAX_RECORD_BYTES`].
    #[error("the record is longer than the limit of {MAX_RECORD_BYTES} bytes")]
    RecordTooLong,
    /// A record is not valid JSON.
    #[error("invalid JSON on line {line}: {error}")]
    JsonSyntax {
        /// The line on which parsing failed, which may be after the first line of the record.
        line: u64,
        /// The syntax error.
        error: JsonSyntaxError,
    },
    /// A quoted CSV field is not closed and includes the following rows.
    #[error("a quote is not closed, so this row extends to line {last_line}")]
    UnclosedQuote {
        /// The last line that was read as part of the row.
        last_line: u64,
    },
    /// A CSV row and the header have different numbers of fields.
    #[error(
        "the row has {actual} fields but the header has {expected}; check the delimiters, and quote a grid that contains commas"
    )]
    FieldCount {
        /// The number of fields in the row.
        actual: usize,
        /// The number of fields in the header.
        expected: usize,
    },
    /// A column of labels and a column of grids differ in length or keys.
    #[error(
        "the grids and labels of the record must have the same count and keys; the grid count is {grid_count} and the label count is {label_count}"
    )]
    LabelColumnMismatch {
        /// The number of grids.
        grid_count: usize,
        /// The number of labels.
        label_count: usize,
    },
    /// A JSON label is outside the record of any grid.
    #[error("this label belongs to no grid; move it into the record of its grid")]
    LabelOutsideRecord,
    /// A label in text follows no grid, or its grid already has a label.
    #[error(
        "this label belongs to no grid; write it after its grid as \"Output: true\", or name the files as a pair such as 1.in and 1.out"
    )]
    LabelWithoutGrid,
    /// Source code has a grid literal outside an `Input:` example.
    #[error(
        "a grid in source code is read only after \"Input:\"; add that prefix, or move the grid to a test file"
    )]
    GridInCode,
    /// A sentence contains a grid literal.
    #[error(
        "this grid belongs to no case; move it to the start of a line or after \"Input:\", or give its table a header such as \"grid\""
    )]
    GridInProse,
    /// Text consists of digits and brackets but is not a complete grid.
    #[error("cannot parse {text:?} as a grid literal or a boolean label")]
    GridFragment {
        /// The start of the text.
        text: String,
    },
    /// A file in the text format contains a JSON record.
    #[error("a JSON record is not parsed in a text file; move it to a separate file")]
    JsonRecordInText,
    /// A line of contest input is not part of any case.
    #[error("expected a line \"m n\" with the dimensions of the next grid")]
    MissingDimensions,
    /// The first line of contest input declares the wrong number of cases.
    #[error("this line declares {declared} grids, but the file has {actual}")]
    CaseCount {
        /// The number on the first line.
        declared: u64,
        /// The number of cases in the file.
        actual: u64,
    },
    /// An answer file has more answers than its input file has cases.
    #[error("the answer file has {count} more answers than {input_file} has grids")]
    SurplusAnswers {
        /// The number of answers that have no case.
        count: usize,
        /// The path of the input file.
        input_file: String,
    },
    /// An answer file disagrees with a case that already has a label. The case keeps its label.
    #[error("the answer {answer:?} contradicts the label of the case at {case_location}")]
    AnswerContradictsLabel {
        /// The start of the answer.
        answer: String,
        /// The location of the case.
        case_location: SourceLocation,
    },
}

impl Diagnostic {
    /// Returns whether the diagnostic concerns only labels. Such a diagnostic is not reported if
    /// [`Options::reads_labels`](super::Options::reads_labels) is false.
    pub fn is_about_labels(&self) -> bool {
        matches!(
            self,
            Self::LabelColumnMismatch { .. }
                | Self::LabelOutsideRecord
                | Self::LabelWithoutGrid
                | Self::SurplusAnswers { .. }
                | Self::AnswerContradictsLabel { .. }
        )
    }
}

impl From<&Diagnostic> for GridError {
    fn from(diagnostic: &Diagnostic) -> Self {
        let reason = match diagnostic {
            Diagnostic::RecordTooLong => Reason::TooLarge,
            _ => Reason::Syntax,
        };
        Self::new(reason, diagnostic.to_string())
    }
}

/// The reason why a record is not valid JSON.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JsonSyntaxError {
    /// The next token is not allowed at this position.
    #[error("expected {expected} but found {found}")]
    UnexpectedToken {
        /// A description of the allowed tokens.
        expected: &'static str,
        /// The next character in quotes, or a description of the end of the input.
        found: String,
    },
    /// A string has no closing quote before the end of the line.
    #[error("a string is not closed before the end of the line")]
    UnterminatedString,
    /// A string has an invalid escape sequence.
    #[error("a string has an invalid escape sequence")]
    InvalidEscape,
    /// Lists and objects are nested too deeply.
    #[error("the nesting depth exceeds the limit of {limit}")]
    NestingTooDeep {
        /// The maximum depth.
        limit: usize,
    },
    /// A value is neither a grid literal nor any other valid JSON.
    #[error("{}", .0.message)]
    InvalidLiteral(GridError),
}

/// Returns the start of `text` for quoting in a message.
pub(super) fn make_excerpt(text: &[u8]) -> String {
    const MAX_EXCERPT_BYTES: usize = 60;
    let length = text.len().min(MAX_EXCERPT_BYTES);
    String::from_utf8_lossy(&text[..length]).into_owned()
}
