//! Reads an answer file, such as `1.ans`, which has one label for each case of an input file.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diagnostic::make_excerpt;
use super::formats::resembles_corpus;
use super::scanner::count_newlines;
use super::{
    Case, Diagnostic, FileError, Label, LabelError, ReadError, SourceLocation, decode,
    parse_boolean, read_text,
};

/// The number of decoded bytes that are inspected to distinguish an answer file from a corpus.
const INSPECTED_PREFIX_BYTES: u64 = 8 << 10;
/// A file up to this size is kept in memory after inspection, so that it is opened only once.
const MAX_PRELOADED_BYTES: usize = 256;

/// The location of an answer file, and its content if that is already known.
#[derive(Clone)]
pub(super) struct AnswerSource {
    pub path: PathBuf,
    /// Whether the path is a PATH argument, or is under a directory that is one.
    pub is_requested: bool,
    /// The text of the file or the reason why it cannot be read, or `None` if it has not been read
    /// yet.
    pub content: Option<Result<String, FileError>>,
}

impl AnswerSource {
    /// Inspects a file that is named like an answer file. Returns `None` if it is a corpus.
    ///
    /// A file that is unreadable or has invalid answers is accepted, because [`AnswerFile`] reports
    /// those errors later. If `reads_labels` is false, no `AnswerFile` is loaded, so a file is
    /// accepted only if it consists of booleans.
    pub fn inspect(path: &Path, is_requested: bool, reads_labels: bool) -> Option<Self> {
        let content = match read_prefix(path) {
            Ok(prefix) if !has_only_booleans(&prefix) && resembles_corpus(prefix.as_bytes()) => {
                return None;
            }
            Ok(prefix) if prefix.len() <= MAX_PRELOADED_BYTES => Some(Ok(prefix)),
            Ok(_) => None,
            Err(error) => Some(Err(error.into())),
        };
        let source = Self {
            path: path.to_owned(),
            is_requested,
            content,
        };
        let is_accepted = reads_labels
            || source
                .read_content()
                .is_ok_and(|text| has_only_booleans(&text));
        is_accepted.then_some(source)
    }

    fn read_content(&self) -> Result<String, FileError> {
        match &self.content {
            Some(content) => content.clone(),
            None => Ok(read_text(&self.path)?),
        }
    }
}

fn read_prefix(path: &Path) -> io::Result<String> {
    let mut prefix = Vec::new();
    decode::decode_text(decode::open_path(path)?)?
        .take(INSPECTED_PREFIX_BYTES)
        .read_to_end(&mut prefix)?;
    Ok(String::from_utf8_lossy_owned(prefix))
}

/// Returns whether `text` has anything other than separators.
pub(super) fn has_words(text: &str) -> bool {
    WordCursor::default().next_word(text).is_some()
}

/// Returns whether every word of `text` is a boolean, and `text` has no grid such as `[[1]]`.
pub(super) fn has_only_booleans(text: &str) -> bool {
    let mut cursor = WordCursor::default();
    std::iter::from_fn(|| cursor.next_word(text))
        .all(|word| parse_boolean(word.as_bytes()).is_some())
        && !text.contains("[[1")
}

/// An answer file that is being matched with the cases of its input file by position.
pub(super) struct AnswerFile {
    name: Arc<str>,
    text: Result<String, FileError>,
    cursor: WordCursor,
    /// Whether errors in the file are reported. This is true if the user requested the file or a
    /// case has needed a label from it. Any other file may be the output of an unrelated command.
    reports_errors: bool,
    is_requested: bool,
}

impl AnswerFile {
    pub fn load(source: &AnswerSource) -> Self {
        let text = match source.read_content() {
            Ok(text) if !has_words(&text) => Err(FileError::EmptyAnswerFile),
            result => result,
        };
        Self {
            name: source.path.to_string_lossy().into(),
            text,
            cursor: WordCursor::default(),
            reports_errors: source.is_requested,
            is_requested: source.is_requested,
        }
    }

    /// Consumes one answer, and uses it as the label of `case` if `case` has no label.
    ///
    /// An existing label is never replaced. Returns an error if the user requested this file and
    /// the answer contradicts the existing label.
    pub fn apply_next_answer(&mut self, case: &mut Case) -> Option<ReadError> {
        let needs_label = case.label == Label::Missing;
        self.reports_errors |= needs_label;
        let text = self.text.as_ref().ok()?;
        let Some(answer) = self.cursor.next_word(text) else {
            if needs_label {
                let answer_file = self.name.to_string();
                case.label = LabelError::MissingAnswer { answer_file }.into();
            }
            return None;
        };
        let value = parse_boolean(answer.as_bytes());
        if needs_label {
            case.label = match value {
                Some(value) => Label::Known(value),
                None => Label::from(LabelError::AnswerNotBoolean {
                    text: make_excerpt(answer.as_bytes()),
                    location: self.get_location(),
                }),
            };
            return None;
        }
        let label = case.label.known()?;
        if !self.is_requested || value == Some(label) {
            return None;
        }
        Some(ReadError::UnassociatedData {
            location: self.get_location(),
            cause: Diagnostic::AnswerContradictsLabel {
                answer: make_excerpt(answer.as_bytes()),
                case_location: case.location.clone(),
            },
        })
    }

    /// Returns an error if the file could not be read or has unconsumed answers.
    pub fn finish(mut self, input_file: &str) -> Option<ReadError> {
        if !self.reports_errors {
            return None;
        }
        let text = match &self.text {
            Ok(text) => text,
            Err(cause) => {
                return Some(ReadError::File {
                    file: self.name.to_string(),
                    cause: cause.clone(),
                });
            }
        };
        self.cursor.next_word(text)?;
        let location = self.get_location();
        let cause = Diagnostic::SurplusAnswers {
            count: 1 + std::iter::from_fn(|| self.cursor.next_word(text)).count(),
            input_file: input_file.to_owned(),
        };
        Some(ReadError::UnassociatedData { location, cause })
    }

    /// Returns the location of the last consumed answer.
    fn get_location(&self) -> SourceLocation {
        SourceLocation {
            file: Arc::clone(&self.name),
            line: self.cursor.newline_count + 1,
            ordinal: 1,
        }
    }
}

/// A position in the text of an answer file. Answers are on separate lines or in a list, and may
/// have a prefix such as `Case #1:`.
#[derive(Default)]
struct WordCursor {
    offset: usize,
    /// The number of newlines before `offset`.
    newline_count: u64,
}

impl WordCursor {
    fn next_word<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']' | '"');
        loop {
            let remaining = &text[self.offset..];
            let (separators, remaining) = remaining.split_at(remaining.find(|c| !is_separator(c))?);
            self.offset += separators.len();
            self.newline_count += count_newlines(separators.as_bytes());

            let starts_line = self.offset == 0 || separators.contains('\n');
            if starts_line
                && remaining.starts_with("Case")
                && let Some(index) = remaining.find([':', '\n'])
                && remaining[index..].starts_with(':')
            {
                self.offset += index + 1;
                continue;
            }
            let length = remaining.find(is_separator).unwrap_or(remaining.len());
            self.offset += length;
            return Some(&remaining[..length]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_words(text: &str) -> Vec<&str> {
        let mut cursor = WordCursor::default();
        std::iter::from_fn(|| cursor.next_word(text)).collect()
    }

    #[test]
    fn answers_may_be_in_a_json_list() {
        assert_eq!(split_words("[true, \"no\",0]\n"), ["true", "no", "0"]);
    }

    #[test]
    fn case_number_prefix_is_not_an_answer() {
        assert_eq!(split_words("Case #1: YES\nCase 2:NO\n"), ["YES", "NO"]);
    }

    #[test]
    fn grid_of_ones_is_not_a_list_of_booleans() {
        assert!(has_only_booleans("[1,1]"));
        assert!(!has_only_booleans("[[1,1]]"));
    }
}
