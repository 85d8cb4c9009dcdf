//! Finds the byte ranges of the values in one JSON record, so that a value can be replaced.

use std::ops::Range;

use compact_str::CompactString;

use super::lexer::{JsonResult, check_depth, decode_utf8};
use crate::corpus::KeyTable;
use crate::corpus::keys::NestedKey;
use crate::corpus::scanner::{Literal, Scanner};
use crate::puzzle::{DEFAULT_MAX_SIDE, GridBuilder};

/// The value of a recognized key.
pub struct KeyedValue {
    pub key: NestedKey,
    /// The byte range of the value in the text of its record.
    pub span: Range<usize>,
}

/// Returns the values of the recognized keys in `text`, in order. Nested objects are searched, but
/// lists are not. Returns `None` unless `text` is exactly one JSON value.
pub fn locate_values(text: &[u8], keys: &KeyTable) -> Option<Vec<KeyedValue>> {
    let mut finder = ValueFinder {
        scanner: Scanner::from_text(text.to_vec(), 1),
        text_length: text.len(),
        keys,
        builder: GridBuilder::new(DEFAULT_MAX_SIDE),
        ancestor_keys: Vec::new(),
        values: Vec::new(),
    };
    finder.read_value().ok()?;
    let is_at_end = finder.scanner.skip_whitespace().is_none();
    is_at_end.then_some(finder.values)
}

/// A recursive-descent parser that collects the spans of the values of recognized keys.
struct ValueFinder<'a> {
    scanner: Scanner<'static>,
    text_length: usize,
    keys: &'a KeyTable,
    builder: GridBuilder,
    /// The keys of the enclosing objects, outermost first.
    ancestor_keys: Vec<CompactString>,
    values: Vec<KeyedValue>,
}

impl ValueFinder<'_> {
    /// Consumes the value at the cursor. Returns its span, or `None` if it is an object.
    fn read_value(&mut self) -> JsonResult<Option<Range<usize>>> {
        self.scanner.skip_whitespace();
        let start = self.get_offset();
        match self.scanner.peek_non_whitespace() {
            [b'{', b'"', _] => return self.read_object().map(|()| None),
            // A grid literal may use syntax that JSON does not have, such as braces.
            [b'[' | b'{', b'[' | b'{', _] if self.try_skip_literal() => {}
            _ => self.scanner.skip_value(self.ancestor_keys.len())?,
        }
        Ok(Some(start..self.get_offset()))
    }

    fn read_object(&mut self) -> JsonResult<()> {
        let depth = self.ancestor_keys.len();
        check_depth(depth)?;
        self.scanner.consume(1);
        let mut is_first = true;
        while self.scanner.advance_to_element(&mut is_first, b'}')? {
            let key = decode_utf8(&self.scanner.read_string()?);
            let ancestor_keys = self.ancestor_keys.iter().rev().map(CompactString::as_str);
            let key_match = self.keys.match_nested_key(&key, ancestor_keys);
            self.scanner.read_colon()?;

            self.ancestor_keys.push(key);
            let span = self.read_value()?;
            self.ancestor_keys.pop();
            if let (Some(key_match), Some(span)) = (key_match, span) {
                let depth = depth as u8;
                let key = NestedKey { key_match, depth };
                self.values.push(KeyedValue { key, span });
            }
        }
        Ok(())
    }

    fn try_skip_literal(&mut self) -> bool {
        let literal = self.scanner.consume_literal(&mut self.builder);
        matches!(literal, Literal::Consumed(_))
    }

    fn get_offset(&self) -> usize {
        self.text_length - self.scanner.buffered().len()
    }
}
