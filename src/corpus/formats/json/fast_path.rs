//! Parses a record of the form `{"id": ID, "grid": GRID, "expected": true}` without building values.
//!
//! The record has only these keys, so no key priority needs to be resolved. The general parser
//! handles every other record and reports all errors.

use super::lexer::decode_utf8;
use crate::corpus::formats::ParsedCase;
use crate::corpus::scanner::{Literal, Scanner};
use crate::corpus::{Label, parse_boolean};
use crate::puzzle::GridBuilder;

/// Parses the object at the cursor. Returns `None` if the object needs the general parser, in which
/// case the caller must rewind `scanner`.
#[inline]
pub(super) fn parse_record(
    scanner: &mut Scanner<'_>,
    builder: &mut GridBuilder,
) -> Option<ParsedCase> {
    let line = scanner.line_number();
    let mut id = None;
    let mut grid = None;
    let mut label = None;
    let mut is_first = true;
    scanner.consume(1);
    while scanner.advance_to_element(&mut is_first, b'}').ok()? {
        scanner.skip_whitespace();
        if grid.is_none() && consume_key(scanner, b"\"grid\":") {
            if !matches!(scanner.peek_non_whitespace(), [b'[', b'[', _]) {
                return None;
            }
            let Literal::Consumed(result) = scanner.consume_literal(builder) else {
                return None;
            };
            grid = Some(result.ok()?);
        } else if id.is_none() && consume_key(scanner, b"\"id\":") {
            id = Some(match scanner.skip_whitespace()? {
                b'0'..=b'9' => decode_utf8(scanner.read_word().ok()?),
                _ => decode_utf8(&scanner.read_string().ok()?),
            });
        } else if label.is_none() && consume_key(scanner, b"\"expected\":") {
            label = Some(parse_boolean(scanner.read_word().ok()?)?);
        } else {
            return None;
        }
    }
    Some(ParsedCase {
        line,
        id,
        source_id: None,
        grid: Ok(grid?),
        label: label.map_or(Label::Missing, Label::Known),
        record_error: None,
    })
}

/// Consumes `key` and the following whitespace, if the buffered text starts with `key`.
#[inline(always)]
fn consume_key<const LENGTH: usize>(scanner: &mut Scanner<'_>, key: &[u8; LENGTH]) -> bool {
    let is_match = scanner.buffered().starts_with(key);
    if is_match {
        scanner.consume(LENGTH);
        scanner.skip_whitespace();
    }
    is_match
}
