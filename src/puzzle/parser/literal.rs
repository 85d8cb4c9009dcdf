//! Parses and formats grid literals, such as `[[2,4,3],[6,5,2]]`.

use std::fmt;
use std::str::FromStr;

use fearless_simd::{Level, Simd, dispatch};

use super::simd_row::RowFormat;
use crate::puzzle::{DEFAULT_MAX_SIDE, Grid, GridBuilder, GridError, Position, Reason};

const COMPACT_FORMAT: RowFormat<2> = RowFormat::new(b"0,");
const SPACED_FORMAT: RowFormat<3> = RowFormat::new(b"0, ");

/// The number of bytes that the fast path searches for a closing bracket. This bounds its cost on
/// an unclosed row.
const MAX_FAST_ROW_BYTES: usize = 16 << 10;

impl FromStr for Grid {
    type Err = GridError;

    fn from_str(text: &str) -> Result<Self, GridError> {
        parse(text.as_bytes(), &mut GridBuilder::new(DEFAULT_MAX_SIDE)).cloned()
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, row) in self.rows().enumerate() {
            f.write_str(if index == 0 { "[[" } else { "],[" })?;
            f.write_str(&join_digits(row, b','))?;
        }
        f.write_str("]]")
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An unexpected character in a literal.
#[derive(Debug)]
pub struct SyntaxError {
    /// The byte offset of the character in the parsed text.
    pub offset: usize,
    kind: SyntaxErrorKind,
    /// The position of the next cell.
    position: Position,
}

#[derive(Debug)]
enum SyntaxErrorKind {
    /// A different token was expected. The field describes that token.
    Expected(&'static str),
    /// The character is the decimal point of a number that is not an integer.
    Fraction {
        /// The byte offset of the number.
        number_offset: usize,
    },
}

impl SyntaxError {
    /// Converts the error to a [`GridError`]. `text` must be the text that was parsed.
    pub fn to_grid_error(&self, text: &[u8]) -> GridError {
        let (parsed_text, remaining_text) = text.split_at(self.offset);
        match self.kind {
            SyntaxErrorKind::Expected(expected) => {
                let character_number = String::from_utf8_lossy(parsed_text).chars().count() + 1;
                let message = format!(
                    "expected {expected} but found {} at character {character_number} of the grid, near cell {}",
                    describe_first_char(remaining_text),
                    self.position
                );
                GridError::new(Reason::Syntax, message).with_position(self.position)
            }
            SyntaxErrorKind::Fraction { number_offset } => {
                let number_end = self.offset + 1 + count_leading_digits(&remaining_text[1..]);
                build_non_integer_error(self.position, &text[number_offset..number_end])
            }
        }
    }
}

/// Returns the error for the cell at `position`, whose `text` is not an integer.
pub fn build_non_integer_error(position: Position, text: &[u8]) -> GridError {
    let text = String::from_utf8_lossy(text);
    let message = format!("cell {position} is {text:.40}; streets are numbered 1 to 6");
    GridError::new(Reason::UnknownStreet, message).with_position(position)
}

/// Returns the text after a leading `grid =` and its whitespace. The name may have any letter case.
pub fn strip_grid_prefix(text: &[u8]) -> Option<&[u8]> {
    let (name, after_name) = text.split_first_chunk::<4>()?;
    if !name.eq_ignore_ascii_case(b"grid") {
        return None;
    }
    let after_equals_sign = skip_whitespace(after_name).strip_prefix(b"=")?;
    Some(skip_whitespace(after_equals_sign))
}

/// Returns the first character of `text`, quoted and escaped for an error message.
pub fn describe_first_char(text: &[u8]) -> String {
    match decode_first_char(text) {
        Some(character) => format!("{character:?}"),
        None => "the end of the text".to_owned(),
    }
}

/// Parses `text`, which must contain exactly one literal, using `builder` for storage.
pub fn parse<'b>(text: &[u8], builder: &'b mut GridBuilder) -> Result<&'b Grid, GridError> {
    builder.clear();
    Parser::new(text, builder)
        .parse_whole_text()
        .map_err(|error| error.to_grid_error(text))?;
    builder.finish()
}

/// Parses the literal at the start of `text` into `builder`, and returns its length in bytes.
pub fn parse_prefix(text: &[u8], builder: &mut GridBuilder) -> Result<usize, SyntaxError> {
    builder.clear();
    let mut parser = Parser::new(text, builder);
    parser.parse_grid()?;
    Ok(parser.offset())
}

/// Formats a row of street numbers as digits with `separator` between them.
///
/// # Panics
///
/// May panic if a cell exceeds 9 or `separator` is not ASCII.
pub fn join_digits(row: &[u8], separator: u8) -> String {
    let mut text: Vec<u8> = row
        .iter()
        .flat_map(|cell| [b'0' + cell, separator])
        .collect();
    text.pop();
    String::from_utf8(text).expect("digits and separators are ASCII")
}

/// Parses the integer at the start of `text`, and returns it with the remaining text.
///
/// A zero fraction, as in `2.0`, is accepted because numeric libraries write it. A value outside
/// the range of `i64` saturates.
pub fn parse_integer_prefix(text: &[u8]) -> Option<(i64, &[u8])> {
    let (sign, unsigned_text) = match text.strip_prefix(b"-") {
        Some(unsigned_text) => (-1, unsigned_text),
        None => (1, text),
    };
    let digit_count = count_leading_digits(unsigned_text);
    let (digits, mut remaining) = unsigned_text.split_at(digit_count);
    if let Some(fraction) = remaining.strip_prefix(b".") {
        let zero_count = fraction.iter().take_while(|&&byte| byte == b'0').count();
        let after_zeros = &fraction[zero_count..];
        if !after_zeros.first().is_some_and(u8::is_ascii_digit) {
            remaining = after_zeros;
        }
    }
    let append_digit = |value: i64, digit: &u8| {
        value
            .saturating_mul(10)
            .saturating_add(sign * i64::from(digit - b'0'))
    };
    (digit_count > 0).then(|| (digits.iter().fold(0, append_digit), remaining))
}

fn count_leading_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

#[inline]
fn skip_whitespace(mut text: &[u8]) -> &[u8] {
    loop {
        match text.first() {
            None | Some(b'!'..=b'~') => return text,
            Some(b' ' | b'\n' | b'\r' | b'\t') => text = text.trim_ascii_start(),
            Some(_) => match strip_unicode_space(text) {
                Some(remaining) => text = remaining,
                None => return text,
            },
        }
    }
}

/// Returns the text after a leading Unicode whitespace character. Zero-width spaces and byte-order
/// marks count as whitespace, because text copied from web pages contains them, as it does no-break
/// spaces.
#[cold]
fn strip_unicode_space(text: &[u8]) -> Option<&[u8]> {
    let is_space = |c: &char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
    let space = decode_first_char(text).filter(is_space)?;
    Some(&text[space.len_utf8()..])
}

fn decode_first_char(text: &[u8]) -> Option<char> {
    let prefix = &text[..text.len().min(char::MAX_LEN_UTF8)];
    String::from_utf8_lossy(prefix).chars().next()
}

/// A matching pair of square brackets or braces.
#[derive(Clone, Copy)]
struct Brackets {
    open: u8,
    close: u8,
}

/// A recursive-descent parser that pushes cells to a builder.
struct Parser<'a> {
    text: &'a [u8],
    /// The suffix of `text` that has not been consumed.
    remaining: &'a [u8],
    builder: &'a mut GridBuilder,
}

impl<'a> Parser<'a> {
    #[inline]
    fn new(text: &'a [u8], builder: &'a mut GridBuilder) -> Self {
        Self {
            text,
            remaining: text,
            builder,
        }
    }

    fn parse_whole_text(&mut self) -> Result<(), SyntaxError> {
        if self.peek().is_none() {
            // The builder reports blank text as an empty grid.
            return Ok(());
        }
        self.parse_grid()?;
        self.consume(b';');
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.build_error("nothing after the grid")),
        }
    }

    fn parse_grid(&mut self) -> Result<(), SyntaxError> {
        self.peek();
        self.remaining = strip_grid_prefix(self.remaining).unwrap_or(self.remaining);
        let brackets = self.parse_open_bracket("'[' to open the grid")?;
        self.parse_list(brackets.close, Self::parse_rows)
    }

    /// Parses one row. The fast path also parses the following rows that have the same format.
    fn parse_rows(&mut self) -> Result<(), SyntaxError> {
        let brackets = self.parse_open_bracket("'[' to open a row")?;
        let search_window = &self.remaining[..self.remaining.len().min(MAX_FAST_ROW_BYTES)];
        let is_parsed = memchr::memchr(brackets.close, search_window).is_some_and(|row_byte_count| {
            dispatch!(Level::new(), simd => match self.remaining.get(2) {
                Some(b' ') => self.try_parse_uniform_rows(simd, row_byte_count, brackets, &SPACED_FORMAT),
                _ => self.try_parse_uniform_rows(simd, row_byte_count, brackets, &COMPACT_FORMAT),
            })
        });
        if !is_parsed {
            self.parse_list(brackets.close, Self::parse_cell)?;
            self.builder.end_row();
        }
        Ok(())
    }

    /// Parses consecutive rows that have `row_byte_count` bytes between their brackets and match
    /// `format`. Returns whether it parsed at least one row.
    #[inline(always)]
    fn try_parse_uniform_rows<const CELL_BYTES: usize>(
        &mut self,
        simd: impl Simd,
        row_byte_count: usize,
        brackets: Brackets,
        format: &RowFormat<CELL_BYTES>,
    ) -> bool {
        let mut row_text = self.remaining;
        let mut after_last_row = None;
        while let Some([close, after_row @ ..]) = row_text.get(row_byte_count..)
            && *close == brackets.close
            && format.try_push_cells(simd, row_text, row_byte_count, self.builder)
        {
            self.builder.end_row();
            after_last_row = Some(after_row);
            row_text = match after_row.strip_prefix(b",").map(<[u8]>::trim_ascii_start) {
                Some([open, next_row_text @ ..]) if *open == brackets.open => next_row_text,
                _ => break,
            };
        }
        if let Some(remaining) = after_last_row {
            self.remaining = remaining;
        }
        after_last_row.is_some()
    }

    #[inline]
    fn parse_cell(&mut self) -> Result<(), SyntaxError> {
        let quote = b"\"'".iter().copied().find(|&quote| self.consume(quote));
        let (value, remaining) = parse_integer_prefix(self.remaining)
            .ok_or_else(|| self.build_error("a street number"))?;
        let number_offset = self.offset();
        self.remaining = remaining;
        match remaining.first() {
            Some(b'.') => {
                return Err(self.build_error_of_kind(SyntaxErrorKind::Fraction { number_offset }));
            }
            Some(b'A'..=b'Z' | b'a'..=b'z') => {
                return Err(self.build_error("the end of the number"));
            }
            _ => {}
        }
        if quote.is_some_and(|quote| !self.consume(quote)) {
            return Err(self.build_error("a closing quote"));
        }
        self.builder.push_cell(value);
        Ok(())
    }

    /// Parses comma-separated items, up to and including `close_bracket`.
    #[inline]
    fn parse_list(
        &mut self,
        close_bracket: u8,
        mut parse_item: impl FnMut(&mut Self) -> Result<(), SyntaxError>,
    ) -> Result<(), SyntaxError> {
        while !self.consume(close_bracket) {
            parse_item(self)?;
            if !self.consume(b',') && self.peek() != Some(close_bracket) {
                let expected = match close_bracket {
                    b']' => "',' or ']'",
                    _ => "',' or '}'",
                };
                return Err(self.build_error(expected));
            }
        }
        Ok(())
    }

    /// Consumes `[` or `{`. Otherwise, returns an error that names `expected`.
    #[inline]
    fn parse_open_bracket(&mut self, expected: &'static str) -> Result<Brackets, SyntaxError> {
        for [open, close] in [*b"[]", *b"{}"] {
            if self.consume(open) {
                return Ok(Brackets { open, close });
            }
        }
        Err(self.build_error(expected))
    }

    /// Skips whitespace, then consumes the next byte if it equals `byte`. Returns whether it did.
    #[inline]
    fn consume(&mut self, byte: u8) -> bool {
        let is_match = self.peek() == Some(byte);
        if is_match {
            self.remaining = &self.remaining[1..];
        }
        is_match
    }

    /// Skips whitespace, and returns the next byte without consuming it.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        self.remaining = skip_whitespace(self.remaining);
        self.remaining.first().copied()
    }

    fn offset(&self) -> usize {
        self.text.len() - self.remaining.len()
    }

    #[cold]
    fn build_error(&self, expected: &'static str) -> SyntaxError {
        self.build_error_of_kind(SyntaxErrorKind::Expected(expected))
    }

    #[cold]
    fn build_error_of_kind(&self, kind: SyntaxErrorKind) -> SyntaxError {
        SyntaxError {
            offset: self.offset(),
            kind,
            position: self.builder.next_position(),
        }
    }
}
