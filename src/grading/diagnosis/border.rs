//! Classifies moves by their relation to a *border*: the first or last row or column of a grid.

use super::phrases::{get_border_name, join_words};
use crate::puzzle::Direction;

/// A kind of move at a border.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BorderMove {
    /// Moves from outside the border into it.
    Into,
    /// Moves from the border to a cell outside it.
    OutOf,
    /// Moves between two cells of the border.
    Along,
    /// Either `Into` or `Along`.
    EndingIn,
    /// Either `OutOf` or `Along`.
    StartingIn,
    /// Either `Into` or `OutOf`.
    Across,
}

impl BorderMove {
    pub const ALL: [Self; 6] = [
        Self::Into,
        Self::OutOf,
        Self::Along,
        Self::EndingIn,
        Self::StartingIn,
        Self::Across,
    ];

    /// Returns whether a move is of this kind, given whether its source and its target are in the
    /// border.
    pub fn matches(self, starts_in_border: bool, ends_in_border: bool) -> bool {
        match self {
            Self::Into => !starts_in_border && ends_in_border,
            Self::OutOf => starts_in_border && !ends_in_border,
            Self::Along => starts_in_border && ends_in_border,
            Self::EndingIn => ends_in_border,
            Self::StartingIn => starts_in_border,
            Self::Across => starts_in_border != ends_in_border,
        }
    }

    /// Returns the phrase that follows the verb "moves" in a hint, such as "into the first row".
    /// Each of `sides` selects the border on that side of the grid.
    pub fn describe(self, sides: &[Direction]) -> String {
        let preposition = match self {
            Self::Into => "into",
            Self::OutOf => "out of",
            Self::Along => "along",
            Self::EndingIn => "to a cell in",
            Self::StartingIn => "from a cell in",
            Self::Across => "into or out of",
        };
        let borders = sides.iter().map(|&side| get_border_name(side));
        format!("{preposition} {}", join_words(borders, "or"))
    }
}
