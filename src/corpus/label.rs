//! Labels, and the parser of boolean words.

use super::SourceLocation;
use super::diagnostic::make_excerpt;

/// The words that mean true. `1.0` is included because pandas writes floats in an integer column
/// that has missing values.
pub(super) const TRUE_WORDS: [&str; 4] = ["true", "yes", "1", "1.0"];
/// The opposite of each of [`TRUE_WORDS`], in the same order.
pub(super) const FALSE_WORDS: [&str; 4] = ["false", "no", "0", "0.0"];

/// The result that a file expects for a grid.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Label {
    /// The file gives no label.
    #[default]
    Missing,
    /// Whether the file says that the grid has a path.
    Known(bool),
    /// The file gives a label that is malformed or ambiguous.
    Invalid(Box<LabelError>),
}

impl Label {
    /// Trims `text` and parses it with [`parse_boolean`]. Blank text gives [`Label::Missing`].
    pub fn parse(text: &[u8]) -> Self {
        let text = text.trim_ascii();
        match parse_boolean(text) {
            Some(value) => Self::Known(value),
            None if text.is_empty() => Self::Missing,
            None => Self::from(LabelError::NotBoolean {
                text: make_excerpt(text),
            }),
        }
    }

    /// Returns the value of a [`Label::Known`].
    pub fn known(&self) -> Option<bool> {
        match self {
            Self::Known(value) => Some(*value),
            _ => None,
        }
    }

    /// Returns the error of a [`Label::Invalid`].
    pub fn error(&self) -> Option<&LabelError> {
        match self {
            Self::Invalid(error) => Some(error),
            _ => None,
        }
    }
}

impl From<LabelError> for Label {
    fn from(error: LabelError) -> Self {
        Self::Invalid(Box::new(error))
    }
}

/// The reason why a label is invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LabelError {
    /// The label is not a boolean word.
    #[error("the label {text:?} is neither true nor false")]
    NotBoolean {
        /// The start of the label.
        text: String,
    },
    /// The label is a JSON list or object.
    #[error("the label is a list or an object; expected true or false")]
    NotScalar,
    /// The record has no label, but another key has a value that may be the label.
    #[error("the record has no label, but key {key:?} may contain one")]
    PossibleLabelKey {
        /// The dotted path of the key.
        key: String,
    },
    /// Two label keys of one record have opposite values.
    #[error("the label keys {key:?} and {other_key:?} contradict each other")]
    ContradictoryKeys {
        /// The key with the higher priority.
        key: String,
        /// The key with the lower priority.
        other_key: String,
    },
    /// The answer file has fewer answers than the input file has cases.
    #[error("the answer file {answer_file:?} has no answer for this grid")]
    MissingAnswer {
        /// The path of the answer file.
        answer_file: String,
    },
    /// The answer in the answer file is not a boolean word.
    #[error("the answer {text:?} at {location} is neither true nor false")]
    AnswerNotBoolean {
        /// The start of the answer.
        text: String,
        /// The location of the answer.
        location: SourceLocation,
    },
    /// A boolean in a `Stdout` section may be debug output or the label.
    #[error(
        "the \"Stdout\" section is not followed by an \"Output:\" line, so the label is ambiguous"
    )]
    UnterminatedStdout,
}

/// Parses `true`, `yes`, `1` or `1.0`, or `false`, `no`, `0` or `0.0`, in any letter case.
#[inline]
pub fn parse_boolean(word: &[u8]) -> Option<bool> {
    let matches_word = |known: &&str| word.eq_ignore_ascii_case(known.as_bytes());
    match word {
        // Exact comparisons are faster, and nearly all labels are spelled this way.
        b"true" => Some(true),
        b"false" => Some(false),
        _ if TRUE_WORDS.iter().any(matches_word) => Some(true),
        _ if FALSE_WORDS.iter().any(matches_word) => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boolean_words_are_parsed_in_any_letter_case() {
        for text in ["true", "TRUE", " Yes\n", "1", "1.0"] {
            assert_eq!(Label::parse(text.as_bytes()), Label::Known(true), "{text}");
        }
        for text in ["false", "False", "NO", "0", "0.0"] {
            assert_eq!(Label::parse(text.as_bytes()), Label::Known(false), "{text}");
        }
    }

    #[test]
    fn blank_text_is_a_missing_label() {
        assert_eq!(Label::parse(b" \t"), Label::Missing);
    }

    #[test]
    fn other_text_is_an_invalid_label() {
        let text = "maybe".to_owned();
        assert_eq!(
            Label::parse(b"maybe"),
            LabelError::NotBoolean { text }.into()
        );
    }
}
