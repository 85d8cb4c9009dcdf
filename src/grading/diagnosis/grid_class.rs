//! The classes of grids that a solution can identify without a search.

use std::cmp::Ordering;
use std::fmt;

use super::phrases::join_words;
use crate::puzzle::{Grid, Position, Street};

/// A condition on a grid's shape, first street or last street. It displays as a clause.
#[derive(Clone, Debug, PartialEq)]
pub enum GridClass {
    OneCell,
    OneRow,
    OneColumn,
    OneRowOrColumn,
    SeveralRows,
    SeveralColumns,
    SeveralRowsAndColumns,
    Square,
    NotSquare,
    Wide,
    Tall,
    StartIsOneOf(Vec<Street>),
    GoalIsOneOf(Vec<Street>),
}

impl GridClass {
    pub const SHAPES: [Self; 11] = [
        Self::OneCell,
        Self::OneRow,
        Self::OneColumn,
        Self::OneRowOrColumn,
        Self::SeveralRows,
        Self::SeveralColumns,
        Self::SeveralRowsAndColumns,
        Self::Square,
        Self::NotSquare,
        Self::Wide,
        Self::Tall,
    ];

    pub fn contains(&self, grid: &Grid) -> bool {
        let row_count = grid.row_count();
        let column_count = grid.column_count();
        let aspect = row_count.cmp(&column_count);
        match self {
            Self::OneCell => grid.cell_count() == 1,
            Self::OneRow => row_count == 1,
            Self::OneColumn => column_count == 1,
            Self::OneRowOrColumn => row_count == 1 || column_count == 1,
            Self::SeveralRows => row_count > 1,
            Self::SeveralColumns => column_count > 1,
            Self::SeveralRowsAndColumns => row_count > 1 && column_count > 1,
            Self::Square => aspect == Ordering::Equal,
            Self::NotSquare => aspect != Ordering::Equal,
            Self::Wide => aspect == Ordering::Less,
            Self::Tall => aspect == Ordering::Greater,
            Self::StartIsOneOf(streets) => streets.contains(&grid.street(Position::START)),
            Self::GoalIsOneOf(streets) => streets.contains(&grid.street(grid.goal())),
        }
    }

    /// Returns a sentence that tells the student what to check if failures depend on this class.
    pub fn get_advice(&self) -> Option<&'static str> {
        match self {
            Self::OneCell => Some("In such a grid, the start is already the goal."),
            Self::NotSquare | Self::Wide | Self::Tall => {
                Some("Check where you use rows and where you use columns.")
            }
            _ => None,
        }
    }
}

impl fmt::Display for GridClass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause = match self {
            Self::OneCell => "the grid has one cell",
            Self::OneRow => "the grid has one row",
            Self::OneColumn => "the grid has one column",
            Self::OneRowOrColumn => "the grid has one row or one column",
            Self::SeveralRows => "the grid has more than one row",
            Self::SeveralColumns => "the grid has more than one column",
            Self::SeveralRowsAndColumns => "the grid has several rows and several columns",
            Self::Square => "the grid is square",
            Self::NotSquare => "the grid is not square",
            Self::Wide => "the grid has more columns than rows",
            Self::Tall => "the grid has more rows than columns",
            Self::StartIsOneOf(streets) => {
                &format!("the start is street {}", join_words(streets, "or"))
            }
            Self::GoalIsOneOf(streets) => {
                &format!("the goal is street {}", join_words(streets, "or"))
            }
        };
        formatter.write_str(clause)
    }
}
