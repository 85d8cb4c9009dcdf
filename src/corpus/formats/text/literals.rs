//! Finds grid literals in text and parses them, including those that span several lines.

use super::tokens::{self, Marker};
use super::{TextParser, decode_utf8, markup};
use crate::corpus::MAX_RECORD_BYTES;
use crate::corpus::formats::heuristics::is_literal_character;
use crate::puzzle::{GridError, Reason, literal};

impl TextParser<'_, '_> {
    /// If `text` starts with the literal of a case, returns `text` from its opening bracket.
    pub(super) fn find_literal_start<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let text = text.trim_start_matches('"');
        let text = tokens::strip_grid_prefix(text).unwrap_or(text);
        let mut characters = text.chars().filter(|c| !c.is_whitespace());
        if !characters.next().is_some_and(is_opening_bracket) {
            return None;
        }
        let is_case = match self.get_pending_marker() {
            Some(Marker::Input) => true,
            Some(Marker::Stdout | Marker::Explanation) => false,
            _ if self.is_in_code() => false,
            _ => match characters.next() {
                None => self
                    .peek_continuation_line()
                    .is_some_and(|line| line.starts_with(is_opening_bracket)),
                Some(second) => {
                    // `[[Page]]` is a wiki link, and `{{name}}` is a template.
                    let is_markup = characters.next().is_some_and(char::is_alphabetic);
                    let is_explanation = self.has_examples && is_coordinate_list(text);
                    is_opening_bracket(second) && !is_markup && !is_explanation
                }
            },
        };
        is_case.then_some(text)
    }

    /// Starts a case with the literal at the offset `start` of `line`, and appends its continuation
    /// lines to `line`. Returns the offset at which scanning continues.
    pub(super) fn read_literal(&mut self, line: &mut String, start: usize) -> usize {
        let input_marker = self.pending_marker.take();
        let input_marker = input_marker.filter(|pending| pending.marker == Marker::Input);
        let start_line = input_marker.map_or(self.line_number, |pending| pending.line_number);

        let mut result = literal::parse_prefix(&line.as_bytes()[start..], &mut self.builder);
        if result.is_err() {
            self.append_continuation_lines(line, start);
            result = literal::parse_prefix(&line.as_bytes()[start..], &mut self.builder);
        }
        let text = &line[start..];
        // After a syntax error, the rest of the line belongs to the malformed literal.
        let mut end = line.len();
        let grid = match result {
            Ok(length) if starts_with_surplus_row(&text[length..]) => {
                let message = "more rows or brackets follow the end of the grid";
                Err(GridError::new(Reason::Syntax, message))
            }
            Ok(length) => {
                end = start + length;
                self.builder.finish().cloned()
            }
            Err(syntax_error) => {
                let mut error = syntax_error.to_grid_error(text.as_bytes());
                if text
                    .as_bytes()
                    .get(syntax_error.offset)
                    .is_some_and(u8::is_ascii_digit)
                {
                    error.message +=
                        "; separate cells with commas (in NumPy, print array.tolist())";
                }
                Err(error)
            }
        };
        self.start_case(start_line, grid, input_marker.is_some());
        end
    }

    /// Appends lines until the brackets from the offset `start` are balanced or another grid starts.
    fn append_continuation_lines(&mut self, line: &mut String, start: usize) {
        let mut open_bracket_count = count_unclosed_brackets(&line[start..]);
        while open_bracket_count > 0
            && line.len() < MAX_RECORD_BYTES
            && let Some(next_line) = self.peek_continuation_line()
            && !starts_new_grid(&next_line)
        {
            self.line_number = self.scanner.line_number();
            self.scanner.discard_line();
            open_bracket_count += count_unclosed_brackets(&next_line);
            line.extend(["\n", &next_line]);
        }
    }

    /// Returns the next line without markup, if its first character can continue a literal.
    fn peek_continuation_line(&mut self) -> Option<String> {
        self.scanner.advance_to_record()?;
        let raw_line = decode_utf8(self.scanner.peek_line(0)?);
        let line = markup::strip_markup(&raw_line);
        line.starts_with(is_literal_character)
            .then(|| line.into_owned())
    }
}

fn is_opening_bracket(character: char) -> bool {
    matches!(character, '[' | '{')
}

fn starts_new_grid(line: &str) -> bool {
    line.bytes().filter(|&byte| byte != b' ').take(2).eq(*b"[[")
}

/// Returns whether `literal` is a list of coordinates: one of its first two numbers is 0, which is
/// not a street number.
fn is_coordinate_list(literal: &str) -> bool {
    // The two opening brackets give two empty tokens.
    let mut tokens = literal.split(['[', '{', ',']).take(4);
    tokens.any(|token| token.trim() == "0")
}

/// Returns the number of opening brackets minus the number of closing brackets.
fn count_unclosed_brackets(text: &str) -> isize {
    let opening_count = memchr::memchr2_iter(b'[', b'{', text.as_bytes()).count();
    let closing_count = memchr::memchr2_iter(b']', b'}', text.as_bytes()).count();
    opening_count.cast_signed() - closing_count.cast_signed()
}

/// Returns whether `text`, which follows a literal, starts with a closing bracket or another row.
/// Either shows that the literal was closed too early.
fn starts_with_surplus_row(text: &str) -> bool {
    matches!(
        tokens::skip_separators(text).as_bytes(),
        [b']' | b'}', ..] | [b'[' | b'{', b'0'..=b'9', ..]
    )
}
