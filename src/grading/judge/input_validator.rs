//! Checks that a test's input is a grid in canonical form.

use std::io::{self, Read};

use super::read_with_limit;
use crate::corpus::{self, Layout};
use crate::puzzle::{GridError, PUZZLE_MAX_SIDE};

/// The reason why a test's input is rejected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The input could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The input is not a valid grid within the puzzle's size limit.
    #[error(transparent)]
    InvalidGrid(#[from] GridError),
    /// The grid is valid, but its text differs from the canonical form.
    #[error(
        "line {line}, column {column}: expected {} but found {}",
        describe_byte(*expected),
        describe_byte(*actual)
    )]
    NotCanonical {
        /// The one-based line number of the first difference.
        line: usize,
        /// The one-based byte offset of the first difference in its line.
        column: usize,
        /// The canonical byte, or `None` for the end of the file.
        expected: Option<u8>,
        /// The input's byte, or `None` for the end of the file.
        actual: Option<u8>,
    },
}

/// Accepts only a grid within the puzzle's size limit, written exactly as `layout` renders it. If
/// `layout` is `None`, either layout is accepted.
///
/// # Errors
///
/// If `input` is unreadable, is not a valid grid, or is not in canonical form.
pub fn validate_input(input: impl Read, layout: Option<Layout>) -> Result<(), InputError> {
    let text = read_with_limit(input)?;
    let grid = corpus::parse_grid(&text, PUZZLE_MAX_SIDE)?;
    let detected_layout = if text.contains(&b'[') {
        Layout::Literal
    } else {
        Layout::Rows
    };
    let canonical_text = layout.unwrap_or(detected_layout).render(&grid).into_bytes();
    if text == canonical_text {
        return Ok(());
    }

    let difference_index = std::iter::zip(&text, &canonical_text)
        .take_while(|(actual, expected)| actual == expected)
        .count();
    let mut matching_lines = text[..difference_index].split(|&byte| byte == b'\n');
    Err(InputError::NotCanonical {
        line: matching_lines.clone().count(),
        column: matching_lines.next_back().map_or(0, <[u8]>::len) + 1,
        expected: canonical_text.get(difference_index).copied(),
        actual: text.get(difference_index).copied(),
    })
}

fn describe_byte(byte: Option<u8>) -> String {
    match byte {
        Some(byte) => format!("'{}'", byte.escape_ascii()),
        None => "the end of the file".to_owned(),
    }
}
