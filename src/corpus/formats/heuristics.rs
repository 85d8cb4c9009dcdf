//! Predicates that detect text that resembles a grid or a label, and therefore must not be skipped
//! silently.

use crate::corpus::parse_boolean;
use crate::puzzle::{DEFAULT_MAX_SIDE, Grid, GridBuilder, GridError, Reason, literal};

/// Returns whether the parsed literal `result` is a rectangle of street numbers, even one that
/// exceeds the size limit. This excludes most lists of coordinates or directions.
pub fn is_plausible_grid(result: Result<&Grid, &GridError>) -> bool {
    result
        .err()
        .is_none_or(|error| error.reason == Reason::TooLarge)
}

/// Returns whether a literal anywhere in `text` satisfies [`is_plausible_grid`].
pub fn contains_grid(text: &[u8]) -> bool {
    contains_grid_other_than(text, None)
}

/// The same as [`contains_grid`], but ignores literals that equal `ignored_grid`.
pub fn contains_grid_other_than(text: &[u8], ignored_grid: Option<&Grid>) -> bool {
    let mut builder = GridBuilder::new(DEFAULT_MAX_SIDE);
    memchr::memchr2_iter(b'[', b'{', text).any(|offset| {
        if literal::parse_prefix(&text[offset..], &mut builder).is_err() {
            return false;
        }
        match builder.finish() {
            Ok(grid) => Some(grid) != ignored_grid,
            Err(error) => is_plausible_grid(Err(&error)),
        }
    })
}

/// Returns whether `character` can occur in a grid literal, other than as whitespace.
pub fn is_literal_character(character: char) -> bool {
    character.is_ascii_digit() || matches!(character, '[' | ']' | '{' | '}' | ',' | '-')
}

/// Returns whether `text` consists of whitespace and characters of grid literals.
pub fn has_only_grid_characters(text: &str) -> bool {
    text.chars()
        .all(|character| character.is_whitespace() || is_literal_character(character))
}

/// Returns whether `text` starts with a comment prefix or a Markdown fence.
pub fn starts_with_comment(text: &[u8]) -> bool {
    matches!(text, [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..])
}

/// Returns whether `line` is a comment or a Markdown fence, has no grid, and does not end with a
/// boolean.
pub fn is_ignorable_comment(line: &[u8]) -> bool {
    if !starts_with_comment(line) || contains_grid(line) {
        return false;
    }
    let mut words = line.trim_ascii().rsplit(|byte| !byte.is_ascii_alphabetic());
    words.next().and_then(parse_boolean).is_none()
}
