//! Reads JSON tokens from a [`Scanner`].
//!
//! `serde_json` is used only to decode escape sequences. Its streaming parser cannot pass the text
//! of a grid to the literal parser, and cannot continue after a malformed record.

use std::borrow::Cow;

use compact_str::CompactString;

use crate::corpus::JsonSyntaxError;
use crate::corpus::scanner::Scanner;
use crate::puzzle::literal::describe_first_char;

const MAX_DEPTH: usize = 64;

/// The result of a JSON parsing function. The error is boxed to keep the return values of the hot
/// functions small.
pub(super) type JsonResult<T> = Result<T, Box<JsonSyntaxError>>;

/// Fails if opening a list or object at nesting depth `depth` would exceed [`MAX_DEPTH`].
pub(super) fn check_depth(depth: usize) -> JsonResult<()> {
    if depth < MAX_DEPTH {
        Ok(())
    } else {
        Err(JsonSyntaxError::NestingTooDeep { limit: MAX_DEPTH }.into())
    }
}

/// The methods that read JSON tokens. Each one first skips whitespace.
impl Scanner<'_> {
    /// Consumes the next byte if it equals `byte`.
    #[inline]
    fn consume_if(&mut self, byte: u8) -> bool {
        let is_match = self.skip_whitespace() == Some(byte);
        if is_match {
            self.consume(1);
        }
        is_match
    }

    #[cold]
    pub(super) fn make_token_error(&mut self, expected: &'static str) -> Box<JsonSyntaxError> {
        self.skip_whitespace();
        let found = describe_first_char(self.buffered());
        Box::new(JsonSyntaxError::UnexpectedToken { expected, found })
    }

    /// Consumes the comma before the next element of a list or object, and returns true. At the end
    /// of the list or object, consumes `closing_bracket` and returns false. A trailing comma is
    /// accepted.
    #[inline]
    pub(super) fn advance_to_element(
        &mut self,
        is_first: &mut bool,
        closing_bracket: u8,
    ) -> JsonResult<bool> {
        let is_element_allowed = std::mem::take(is_first) || self.consume_if(b',');
        if self.consume_if(closing_bracket) {
            Ok(false)
        } else if is_element_allowed {
            Ok(true)
        } else if closing_bracket == b']' {
            Err(self.make_token_error("',' or ']'"))
        } else {
            Err(self.make_token_error("',' or '}'"))
        }
    }

    /// Consumes a string and returns its unescaped content.
    #[inline]
    pub(super) fn read_string(&mut self) -> JsonResult<Cow<'_, [u8]>> {
        if self.skip_whitespace() != Some(b'"') {
            return Err(self.make_token_error("a string in double quotes"));
        }
        let mut search_start = 1;
        let mut has_escapes = false;
        let length = loop {
            let found = self.search(search_start, find_string_delimiter);
            match found.map(|offset| (offset, self.buffered()[offset])) {
                Some((offset, b'"')) => break offset + 1,
                Some((offset, b'\\')) => {
                    search_start = offset + 2;
                    has_escapes = true;
                }
                _ => return Err(JsonSyntaxError::UnterminatedString.into()),
            }
        };
        let quoted = self.consume(length);
        if !has_escapes {
            return Ok(Cow::Borrowed(&quoted[1..length - 1]));
        }
        // Decode to `Bytes`, because `String` would reject an unpaired surrogate, even in a field
        // that is never used.
        match serde_json::from_slice::<bytes::Bytes>(quoted) {
            Ok(content) => Ok(Cow::Owned(content.into())),
            Err(_) => Err(JsonSyntaxError::InvalidEscape.into()),
        }
    }

    /// Consumes an unquoted token such as a number, `true` or Python's `None`, without validating it.
    #[inline]
    pub(super) fn read_word(&mut self) -> JsonResult<&[u8]> {
        let is_delimiter = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"+-.".contains(byte);
        self.skip_whitespace();
        let found = self.search(0, |text| text.iter().position(is_delimiter));
        match found.unwrap_or(self.buffered().len()) {
            0 => Err(self.make_token_error("a value")),
            length => Ok(self.consume(length)),
        }
    }

    #[inline]
    pub(super) fn read_colon(&mut self) -> JsonResult<()> {
        if self.consume_if(b':') {
            Ok(())
        } else {
            Err(self.make_token_error("':'"))
        }
    }

    /// Consumes and discards one value of any type at nesting depth `depth`.
    pub(super) fn skip_value(&mut self, depth: usize) -> JsonResult<()> {
        let closing_bracket = match self.skip_whitespace() {
            Some(b'[') => b']',
            Some(b'{') => b'}',
            Some(b'"') => return self.read_string().map(drop),
            _ => return self.read_word().map(drop),
        };
        self.consume(1);
        check_depth(depth)?;
        let mut is_first = true;
        while self.advance_to_element(&mut is_first, closing_bracket)? {
            if closing_bracket == b'}' {
                self.read_string()?;
                self.read_colon()?;
            }
            self.skip_value(depth + 1)?;
        }
        Ok(())
    }
}

/// Finds the first quote, backslash or newline.
#[inline]
fn find_string_delimiter(text: &[u8]) -> Option<usize> {
    // Search the first bytes with a scalar loop, because keys and ids are too short to amortize the
    // setup cost of a vectorized search.
    const SCALAR_SEARCH_BYTES: usize = 16;
    let (head, tail) = text.split_at(text.len().min(SCALAR_SEARCH_BYTES));
    head.iter()
        .position(|byte| matches!(byte, b'"' | b'\\' | b'\n'))
        .or_else(|| Some(head.len() + memchr::memchr3(b'"', b'\\', b'\n', tail)?))
}

/// Decodes `bytes` as UTF-8 and replaces invalid sequences. Strict decoding is tried first because
/// it is faster.
#[inline]
pub fn decode_utf8(bytes: &[u8]) -> CompactString {
    CompactString::from_utf8(bytes).unwrap_or_else(|_| CompactString::from_utf8_lossy(bytes))
}
