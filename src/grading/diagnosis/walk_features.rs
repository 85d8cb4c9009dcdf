//! The features that describe a whole walk, or the cells that it visits.

use std::collections::HashSet;

use super::feature::Feature;
use super::phrases::get_border_name;
use crate::grading::faults::{Fault, FaultKind, VisitedKey};
use crate::puzzle::Direction::{self, Down, Right};
use crate::puzzle::{Position, Street, WalkEnd};

/// Lists the features of whole walks.
pub fn list_walk_features() -> Vec<Feature> {
    vec![
        Feature::new("there is a path", |summary| summary.has_path),
        Feature::new("there is no path", |summary| !summary.has_path),
        Feature::new("the start connects to another cell", |summary| {
            summary.get_max_move_count() > 0
        }),
        Feature::new("the start connects to no other cell", |summary| {
            summary.get_max_move_count() == 0
        }),
        Feature::new("the start connects to two cells", |summary| {
            !summary.has_walk(|walk| walk.move_count == 0)
        }),
        Feature::new(
            "the start is street 4 and only one of its exits leads to the goal",
            |summary| {
                summary.grid.street(Position::START) == Street::RightDown
                    && summary.has_path
                    && summary.has_walk(|walk| walk.end != WalkEnd::Goal)
            },
        ),
        Feature::new("the streets form a loop back to the start", |summary| {
            summary.has_walk(|walk| walk.end == WalkEnd::Loop)
                || !summary.has_walk(|walk| walk.end != WalkEnd::Goal)
        }),
        Feature::new(
            "a walk from the start re-enters the start or is blocked by it",
            |summary| {
                summary.has_walk(|walk| walk.end == WalkEnd::Loop)
                    || summary.is_blocked(|_, cell| cell == Position::START)
            },
        ),
        Feature::new("the path moves only right and down", |summary| {
            let goal = summary.grid.goal();
            let path = summary.get_path();
            path.is_some_and(|path| path.walk.move_count == goal.row + goal.column)
        }),
        Feature::new("the path visits every cell, or all but one", |summary| {
            let path = summary.get_path();
            path.is_some_and(|path| path.cells.len() + 1 >= summary.grid.cell_count())
        }),
        Feature::new(
            "the path passes next to a cell that it enters later",
            |summary| {
                summary
                    .get_path()
                    .is_some_and(|path| is_adjacent_to_itself(&path.cells, summary.grid.goal()))
            },
        ),
        Feature::new("the path visits every cell", |summary| {
            let path = summary.get_path();
            path.is_some_and(|path| path.cells.len() == summary.grid.cell_count())
        }),
        Feature::new("the path visits more than half of the cells", |summary| {
            let path = summary.get_path();
            path.is_some_and(|path| 2 * path.cells.len() > summary.grid.cell_count())
        }),
        Feature::new(
            "a walk from the start has more moves than the grid has rows and columns together",
            |summary| {
                let grid = summary.grid;
                summary.get_max_move_count() > grid.row_count() + grid.column_count()
            },
        ),
    ]
}

/// Returns whether two of `cells` are adjacent in the grid but not consecutive in the list.
fn is_adjacent_to_itself(cells: &[Position], goal: Position) -> bool {
    let mut earlier_cells = HashSet::new();
    cells.array_windows().any(|&[previous, cell]| {
        let mut neighbours = Direction::ALL
            .iter()
            .filter_map(|&side| cell.neighbour(side, goal));
        let is_adjacent = neighbours.any(|neighbour| earlier_cells.contains(&neighbour));
        earlier_cells.insert(previous);
        is_adjacent
    })
}

/// Lists the features that describe which cells a walk reaches and which streets a grid contains.
pub fn list_cell_features() -> Vec<Feature> {
    const REACHES: &str = "a walk from the start reaches";
    let mut features = vec![
        Feature::new(format!("{REACHES} a cell next to the goal"), |summary| {
            let goal = summary.grid.goal();
            summary.visits(|cell| cell.row + cell.column + 1 == goal.row + goal.column)
        }),
        Feature::new(
            format!(
                "{REACHES} a cell that would be outside the grid if its row and column were swapped"
            ),
            |summary| {
                let goal = summary.grid.goal();
                summary.visits(|cell| cell.column > goal.row || cell.row > goal.column)
            },
        ),
    ];
    for side in [Right, Down] {
        let text = format!("{REACHES} {}", get_border_name(side));
        features.push(Feature::new(text, move |summary| {
            summary.visits(|cell| cell.neighbour(side, summary.grid.goal()).is_none())
        }));
    }
    for street in Street::ALL {
        let text = format!("{REACHES} street {street}");
        features.push(Feature::new(text, move |summary| {
            summary.visits(|cell| summary.grid.street(cell) == street)
        }));
        let text = format!("the grid contains street {street}");
        features.push(Feature::new(text, move |summary| {
            summary
                .grid
                .rows()
                .any(|row| row.contains(&street.number()))
        }));
    }
    features
}

/// Lists one feature for each formula that solutions commonly use as a visited-set key. The feature holds if two cells
/// of the path have the same key.
pub fn list_collision_features() -> Vec<Feature> {
    let keys = [
        (
            VisitedKey::RowCountStride,
            "value of row * row count + column",
        ),
        (VisitedKey::Sum, "sum of row and column"),
        (
            VisitedKey::ConcatenatedDigits,
            "digits when row and column are concatenated",
        ),
        (VisitedKey::ConstantStride(10), "value of row * 10 + column"),
        (
            VisitedKey::ConstantStride(100),
            "value of row * 100 + column",
        ),
        (
            VisitedKey::ConstantStride(256),
            "value of row * 256 + column",
        ),
    ];
    let to_feature = |(key, formula)| {
        let fault = Fault::from(FaultKind::CollidingVisitedKey(key));
        Feature::new(
            format!("two cells of the path have the same {formula}"),
            move |summary| fault.is_detected_by(&summary.analyzed),
        )
    };
    keys.map(to_feature).into()
}
