//! The features that describe where and why a walk ends before the goal.

use super::defect::list_subsets;
use super::feature::Feature;
use super::phrases::{BOUNDS_ADVICE, format_edges};
use super::walk_summary::WalkSummary;
use crate::puzzle::Direction::{self, Down, Left, Right, Up};
use crate::puzzle::{Position, Street, WalkEnd};

/// Lists the features of grids in which a street leads off the grid.
pub fn list_edge_features() -> Vec<Feature> {
    let mut features = Vec::new();
    let mut side_sets = list_subsets(&Direction::ALL, 2);
    side_sets.push(Direction::ALL.into());
    for sides in side_sets {
        let edges = format_edges(&sides);
        let walk_sides = sides.clone();
        let text = format!("a walk from the start leads off {edges} of the grid");
        features.push(Feature::new(text, move |summary| {
            summary.has_walk(|walk| {
                walk.end == WalkEnd::Edge
                    && walk.blocked.is_some_and(|side| walk_sides.contains(&side))
            })
        }));
        let text = format!("some street leads off {edges} of the grid");
        features.push(Feature::new(text, move |summary| {
            sides.iter().any(|&side| has_street_off_edge(summary, side))
        }));
    }
    features.push(Feature::new(
        "a walk from the start leads off the grid, and the street at the opposite edge would continue it",
        |summary| {
            let goal = summary.grid.goal();
            summary.has_walk(|walk| {
                let Some(side) = walk.blocked.filter(|_| walk.end == WalkEnd::Edge) else {
                    return false;
                };
                let opposite_cell = project_to_edge(walk.last_cell, side.opposite(), goal);
                summary.grid.street(opposite_cell).opens(side.opposite())
            })
        },
    ));
    let add_advice = |feature: Feature| feature.with_advice(BOUNDS_ADVICE);
    features.into_iter().map(add_advice).collect()
}

/// Returns the last cell of the grid in the direction `side` from `cell`.
fn project_to_edge(cell: Position, side: Direction, goal: Position) -> Position {
    match side {
        Right => Position {
            column: goal.column,
            ..cell
        },
        Down => Position {
            row: goal.row,
            ..cell
        },
        Left => Position { column: 0, ..cell },
        Up => Position { row: 0, ..cell },
    }
}

/// Returns whether any cell on the grid's `side` border has a street that opens toward `side`.
fn has_street_off_edge(summary: &WalkSummary<'_>, side: Direction) -> bool {
    let goal = summary.grid.goal();
    (0..=goal.row.max(goal.column)).any(|index| {
        let diagonal_cell = Position {
            row: index.min(goal.row),
            column: index.min(goal.column),
        };
        let cell = project_to_edge(diagonal_cell, side, goal);
        summary.grid.street(cell).opens(side)
    })
}

/// Lists the features of grids in which a walk is blocked by a street that does not open toward it.
pub fn list_mismatch_features() -> Vec<Feature> {
    const BLOCKED: &str = "a walk from the start is blocked by";
    let mut features = vec![
        Feature::new(
            format!("{BLOCKED} a street that does not open toward it"),
            |summary| summary.is_blocked(|_, _| true),
        ),
        Feature::new(format!("{BLOCKED} the goal's street"), |summary| {
            summary.is_blocked(|_, cell| cell == summary.grid.goal())
        }),
        Feature::new(format!("{BLOCKED} the street next to the start"), |summary| {
            summary.is_blocked(|walk, _| walk.move_count == 0)
        }),
        Feature::new(format!("{BLOCKED} a street equal to the previous one"), |summary| {
            let grid = summary.grid;
            summary.is_blocked(|walk, cell| grid.street(cell) == grid.street(walk.last_cell))
        }),
        Feature::new(
            "one exit of the start leads to a dead end at a cell that the path enters from another side",
            |summary| {
                let path = summary.get_path();
                summary.is_blocked(|_, cell| path.is_some_and(|path| path.cells.contains(&cell)))
            },
        )
        .with_advice("Check when you mark a cell as visited."),
    ];
    for direction in Direction::ALL {
        let text = format!("a walk from the start is blocked when it moves {direction}");
        features.push(Feature::new(text, move |summary| {
            summary.is_blocked(|walk, _| walk.blocked == Some(direction))
        }));
    }
    for street in Street::ALL {
        let text = format!("{BLOCKED} street {street}");
        features.push(Feature::new(text, move |summary| {
            summary.is_blocked(|_, cell| summary.grid.street(cell) == street)
        }));
        let text = format!("a walk from the start ends on street {street}");
        features.push(Feature::new(text, move |summary| {
            summary.has_walk(|walk| summary.grid.street(walk.last_cell) == street)
        }));
    }
    features
}
