//! Parses the file of answers that `grade --answers` scores.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer as _;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::answers::Answer;
use crate::corpus::{
    KeyTable, Keys, Role, detect_csv_delimiter, is_ignorable_comment, parse_boolean,
};

/// One answer, with its optional id and its line in the file.
pub struct ParsedAnswer<'a> {
    pub id: Option<&'a str>,
    pub answer: Answer,
    /// The one-based line number.
    pub line: u32,
}

/// Returns `text` with its comments and Markdown fences replaced by blank lines, so that the other
/// lines keep their numbers.
pub fn remove_comments(text: &str) -> Cow<'_, str> {
    // `#` followed by a space always starts a comment. Without the space, a line such as `#7,true`
    // may be a CSV row, so it is a comment only if it does not end with an answer.
    let is_comment = |line: &str| {
        let line = line.trim_start();
        line.starts_with("# ") || line.starts_with("// ") || is_ignorable_comment(line.as_bytes())
    };
    if !text.lines().any(is_comment) {
        return Cow::Borrowed(text);
    }
    let lines = text.split_inclusive('\n');
    Cow::Owned(
        lines
            .map(|line| if is_comment(line) { "\n" } else { line })
            .collect(),
    )
}

/// Calls `on_answer` for each answer in `text`, which must have no comments.
pub fn parse_answers(
    text: &str,
    id_key: Option<String>,
    on_answer: &mut dyn FnMut(ParsedAnswer<'_>),
) {
    let mut parser = AnswerParser {
        text,
        keys: KeyTable::new(&Keys {
            id: id_key,
            ..Keys::default()
        }),
        on_answer,
        scanned_byte_count: 0,
        line: 1,
    };
    let content = text.trim();
    match (is_json(content), content.strip_circumfix('[', ']')) {
        (true, Some(_)) => for_each_member(content, |_, item| parser.parse_item(item)),
        (true, None) => parser.parse_item(content),
        // This is a Python list, such as `[True, False]`.
        (false, Some(items)) if !items.contains('{') => {
            for word in items.trim_end().split_terminator(',') {
                parser.emit_answer(word, None, parse_word(word));
            }
        }
        (false, _) => parser.parse_lines(content),
    }
}

/// A parser that passes each answer in `text` to `on_answer`.
///
/// Each slice of input that its methods receive must borrow from `text`, and the slices must arrive
/// in file order, because line numbers are computed from their addresses.
struct AnswerParser<'a> {
    text: &'a str,
    keys: KeyTable,
    on_answer: &'a mut dyn FnMut(ParsedAnswer<'_>),
    /// The number of bytes at the start of `text` that have been scanned for newlines.
    scanned_byte_count: usize,
    /// The one-based line number at the offset `scanned_byte_count`.
    line: u32,
}

impl AnswerParser<'_> {
    /// Parses a CSV table if the first line is a header, and otherwise one item on each line.
    fn parse_lines(&mut self, content: &str) {
        let mut lines = content
            .split(['\r', '\n'])
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .peekable();
        if let Some(first_line) = lines.peek()
            && !first_line.starts_with(['{', '['])
            && let Some(delimiter) = detect_csv_delimiter(first_line.as_bytes(), &self.keys)
        {
            self.parse_csv(content, delimiter);
            return;
        }
        for line in lines {
            self.parse_item(line);
        }
    }

    fn parse_csv(&mut self, content: &str, delimiter: u8) {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(content.as_bytes());
        let header = reader.headers().cloned().unwrap_or_default();
        // Reading cannot fail, because the reader is flexible and its input is UTF-8 in memory.
        for row in reader.into_records().flatten() {
            if row.iter().all(str::is_empty) {
                continue;
            }
            // Skip an unnamed column: it is a pandas index, whose values 0 and 1 are not answers.
            let record = header
                .iter()
                .zip(&row)
                .filter(|(name, field)| !name.is_empty() && !field.is_empty())
                .map(|(name, field)| (name.to_owned(), field.into()))
                .collect();
            let offset = row
                .position()
                .map_or(0, |position| position.byte() as usize);
            self.emit_record(&content[offset..], &record);
        }
    }

    /// Parses one line or list item: a word, a record, or an object that maps ids to answers.
    fn parse_item(&mut self, item: &str) {
        if !item.starts_with('{') || !is_json(item) {
            self.emit_answer(item, None, parse_word(item));
            return;
        }
        let mut is_record = false;
        for_each_member(item, |key, _| {
            is_record |= key.and_then(|key| self.keys.match_key(key)).is_some()
        });
        if is_record {
            self.emit_record(item, &serde_json::from_str(item).unwrap_or_default());
        } else {
            for_each_member(item, |id, word| {
                self.emit_answer(word, id, parse_word(word))
            });
        }
    }

    fn emit_record(&mut self, source: &str, record: &Map<String, Value>) {
        let id = find_record_id(record, &self.keys);
        self.emit_answer(
            source,
            id.as_deref(),
            find_record_answer(record, &self.keys),
        );
    }

    /// Passes `answer` to `on_answer`, with the number of the line on which the slice `source`
    /// starts.
    fn emit_answer(&mut self, source: &str, id: Option<&str>, answer: Answer) {
        let offset = source.trim_start().as_ptr().addr() - self.text.as_ptr().addr();
        let new_text = &self.text.as_bytes()[self.scanned_byte_count..offset];
        self.line += memchr::memchr_iter(b'\n', new_text).count() as u32;
        self.scanned_byte_count = offset;
        let line = self.line;
        (self.on_answer)(ParsedAnswer { id, answer, line });
    }
}

/// Returns whether `text` appears to be truncated: it has an unclosed list, or its last positional
/// answer is a prefix of `true` or `false`, such as `tr`.
pub fn is_truncated(text: &str, last_positional_answer: Option<&Answer>) -> bool {
    let text = text.trim();
    let last_word = text
        .rsplit(|character: char| !character.is_alphabetic())
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let is_partial_word = !last_word.is_empty()
        && ["true", "false"]
            .iter()
            .any(|word| word.starts_with(&last_word) && *word != last_word);
    let ends_inside_answer = last_positional_answer == Some(&None) && is_partial_word;
    let ends_inside_list = text.starts_with('[') && !text.ends_with(']');
    ends_inside_answer || ends_inside_list
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok()
}

fn parse_word(word: &str) -> Answer {
    parse_boolean(word.trim().trim_matches(['"', '\'']).trim().as_bytes())
}

/// Returns the value of the record's id key. If there are several, the key with the lowest rank is
/// used.
fn find_record_id(record: &Map<String, Value>, keys: &KeyTable) -> Option<String> {
    let ranked_ids = record.iter().filter_map(|(key, value)| {
        let key_match = keys.match_key(key)?;
        (key_match.role == Role::Id && !value.is_null())
            .then(|| (key_match.rank, format_value(value)))
    });
    ranked_ids.min().map(|(_, id)| id)
}

/// Returns the student's answer in `record`, or `None` if there is no answer or the candidates
/// disagree.
///
/// The candidates are the values of label keys, except keys such as `expected`, which may have been
/// copied from the corpus. If there is no such candidate, every boolean value other than the id is
/// a candidate.
fn find_record_answer(record: &Map<String, Value>, keys: &KeyTable) -> Answer {
    let has_role = |key: &str, role| {
        keys.match_key(key)
            .is_some_and(|key_match| key_match.role == role)
    };
    let mut answers: Vec<Answer> = record
        .iter()
        .filter(|(key, _)| {
            has_role(key, Role::Label) && !key.to_ascii_lowercase().starts_with("expected")
        })
        .map(|(_, value)| parse_word(&format_value(value)))
        .collect();
    if answers.is_empty() {
        let values = record.iter().filter(|(key, _)| !has_role(key, Role::Id));
        answers.extend(
            values
                .map(|(_, value)| parse_word(&format_value(value)))
                .filter(Option::is_some),
        );
    }
    answers.dedup();
    match answers[..] {
        [answer] => answer,
        _ => None,
    }
}

/// Returns a string without its quotes, or any other value as JSON.
fn format_value(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Calls `visit` with the key and JSON text of each member of a valid JSON list or object, without
/// building the whole value in memory.
fn for_each_member(json: &str, visit: impl FnMut(Option<&str>, &str)) {
    struct MemberVisitor<Visit>(Visit);

    impl<'de, Visit: FnMut(Option<&str>, &str)> Visitor<'de> for MemberVisitor<Visit> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list or an object")
        }

        fn visit_seq<Items: SeqAccess<'de>>(
            mut self,
            mut items: Items,
        ) -> Result<(), Items::Error> {
            while let Some(item) = items.next_element::<&RawValue>()? {
                self.0(None, item.get());
            }
            Ok(())
        }

        fn visit_map<Items: MapAccess<'de>>(
            mut self,
            mut items: Items,
        ) -> Result<(), Items::Error> {
            // Keys are read as bytes, because valid JSON can contain an unpaired surrogate.
            while let Some((key, item)) = items.next_entry::<bytes::Bytes, &RawValue>()? {
                self.0(Some(&String::from_utf8_lossy(&key)), item.get());
            }
            Ok(())
        }
    }

    let result = serde_json::Deserializer::from_str(json).deserialize_any(MemberVisitor(visit));
    result.expect("the caller has validated the JSON");
}
