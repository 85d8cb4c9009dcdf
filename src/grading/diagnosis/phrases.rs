//! The phrases that several kinds of hint share.

use std::fmt::Display;

use crate::puzzle::Direction;

pub const BOUNDS_ADVICE: &str = "Check the bounds of your indices.";

/// Formats `items` as an English list, such as "1, 2 or 3" if `conjunction` is "or".
pub fn join_words(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let words: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match &words[..] {
        [first_words @ .., last_word] if !first_words.is_empty() => {
            format!("{} {conjunction} {last_word}", first_words.join(", "))
        }
        _ => words.concat(),
    }
}

/// Names the edges of the grid toward `sides`, such as "the left or top edge".
pub fn format_edges(sides: &[Direction]) -> String {
    let names = sides.iter().map(|side| match side {
        Direction::Right => "right",
        Direction::Down => "bottom",
        Direction::Left => "left",
        Direction::Up => "top",
    });
    match sides.len() {
        4 => "an edge".to_owned(),
        _ => format!("the {} edge", join_words(names, "or")),
    }
}

/// Names the outermost row or column toward `side`.
pub fn get_border_name(side: Direction) -> &'static str {
    match side {
        Direction::Right => "the last column",
        Direction::Down => "the last row",
        Direction::Left => "the first column",
        Direction::Up => "the first row",
    }
}
