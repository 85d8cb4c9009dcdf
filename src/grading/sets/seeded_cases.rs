//! The cases that depend on the seed. Because of them, a solution fails every group if it guesses
//! or if it looks up the answers of another seed's set.
//!
//! The seed must not affect the score of a solution that searches the grid, so all of these cases
//! are instances of one template. The seed chooses the cells marked `?`, and whether the cell
//! marked `x` continues the path or breaks it:
//!
//! ```text
//! ─ ─ ─ ─ ─ ─ ─ ─ ─ ┐     The path runs along the top row and down the last column.
//! ─ ┌ ─ ─ ─ ─ ─ ─ ┐ │
//! ─ │ ? ? ? ? ? ? │ │     A barrier of streets surrounds the random cells. None of its streets
//! ─ │ ? ? ? ? ? ? │ │     opens toward them or toward the path.
//! ─ │ ? ? ? ? ? ? │ │
//! ─ │ ? ? ? ? ? ? │ x
//! ─ │ ? ? ? ? ? ? │ │
//! ─ │ ? ? ? ? ? ? │ │
//! ─ ┐ ─ ─ ─ ─ ─ ─ ┘ │     The barrier has a gap at one corner, so that it is not a loop.
//! │ │ │ │ │ │ │ │ │ │
//! ```
//!
//! The random cells cannot affect a wrong solution, for these reasons:
//!
//! - No random cell connects to a neighbour, so a solution that processes every cell, such as a
//!   union-find, builds the same graph for every seed.
//! - A search that wraps around an edge or uses a negative index arrives at a fixed border cell.
//! - A search with a wrong connection rule can reach a random cell only from the barrier, and can
//!   leave the random cells only through the barrier. The barrier's cells are already connected to
//!   each other, so such a detour adds no new route.

use std::collections::HashSet;
use std::iter::repeat_n;
use std::ops::Range;

use super::builder::GroupedGrid;
use super::grid_generator::GridGenerator;
use crate::puzzle::{Direction, Grid, Position, Street};

const SIDE: usize = 10;

/// The street numbers of the grid in the module documentation. Zero marks a random cell.
const TEMPLATE: [[u8; SIDE]; SIDE] = [
    [1, 1, 1, 1, 1, 1, 1, 1, 1, 3],
    [1, 4, 1, 1, 1, 1, 1, 1, 3, 2],
    [1, 2, 0, 0, 0, 0, 0, 0, 2, 2],
    [1, 2, 0, 0, 0, 0, 0, 0, 2, 2],
    [1, 2, 0, 0, 0, 0, 0, 0, 2, 2],
    [1, 2, 0, 0, 0, 0, 0, 0, 2, 2],
    [1, 2, 0, 0, 0, 0, 0, 0, 2, 2],
    [1, 2, 0, 0, 0, 0, 0, 0, 2, 2],
    [1, 3, 1, 1, 1, 1, 1, 1, 5, 2],
    [2, 2, 2, 2, 2, 2, 2, 2, 2, 2],
];

/// The rows, and also the columns, of the random cells.
const RANDOM_INDICES: Range<usize> = 2..SIDE - 2;

/// The cell that decides the answer.
const BREAK_POSITION: Position = Position {
    row: 5,
    column: SIDE - 1,
};

/// The answers of the first seeded cases of each group. Together with the cases that follow, they
/// ensure that all four pairs of consecutive answers (false-false, false-true, true-true and
/// true-false) occur for every seed. A solution that keeps state from its previous call therefore
/// sees the same pairs for every seed.
const LEADING_ANSWERS: [bool; 4] = [false, false, true, true];

/// The number of `true` cases, and also of `false` cases, that follow [`LEADING_ANSWERS`] in a
/// random order. A guess matches one group's order with probability 1 / C(20, 10) = 1 / 184,756.
const SHUFFLED_CASES_PER_ANSWER: usize = 10;

/// Generates distinct cases for each of `groups`, one group after another. Half of the cases of
/// each group have a path.
pub(super) fn generate_seeded_cases(
    generator: &mut GridGenerator,
    groups: impl Iterator<Item = &'static str>,
) -> Vec<GroupedGrid> {
    let mut cases = Vec::new();
    let mut seen_grids = HashSet::new();
    for group in groups {
        for has_path in generate_answers(generator) {
            let mut grid = generate_grid(generator, has_path);
            while !seen_grids.insert(grid.clone()) {
                grid = generate_grid(generator, has_path);
            }
            cases.push(GroupedGrid { group, grid });
        }
    }
    cases
}

fn generate_answers(generator: &mut GridGenerator) -> Vec<bool> {
    let mut answers = LEADING_ANSWERS.to_vec();
    answers.extend(repeat_n(false, SHUFFLED_CASES_PER_ANSWER));
    answers.extend(repeat_n(true, SHUFFLED_CASES_PER_ANSWER));
    generator.shuffle(&mut answers[LEADING_ANSWERS.len()..]);
    answers
}

fn generate_grid(generator: &mut GridGenerator, has_path: bool) -> Grid {
    let to_street = |number: u8| Street::ALL[usize::from(number) - 1];
    let mut cells = TEMPLATE;
    for row in RANDOM_INDICES {
        for column in RANDOM_INDICES {
            let left_neighbour = to_street(cells[row][column - 1]);
            let upper_neighbour = to_street(cells[row - 1][column]);
            let street = generator.choose_street(|street| {
                !left_neighbour.connects_to(street, Direction::Right)
                    && !upper_neighbour.connects_to(street, Direction::Down)
            });
            cells[row][column] = street.number();
        }
    }
    if !has_path {
        cells[BREAK_POSITION.row][BREAK_POSITION.column] = Street::LeftRight.number();
    }
    Grid::from_packed(SIDE, cells.as_flattened()).expect("every cell has been assigned a street")
}
