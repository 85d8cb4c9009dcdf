//! The small public grids on which every failed solution is run.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::feature::{FEATURES, Feature};
use super::oracle::{MAX_SMALL_SIDE, Prober};
use super::walk_summary::WalkSummary;
use crate::grading::marking::Outcome;
use crate::grading::sets::grid_generator::{GridGenerator, PathPattern};
use crate::grading::sets::list_literal_grids;
use crate::grading::sets::small_cases::enumerate_grids;
use crate::puzzle::{Direction, Grid, Position, Street, WalkEnd};

/// Every size up to this row count and column count is sampled.
const MAX_SAMPLED_SIDE: usize = 5;
/// The number of samples of each non-square size. Each sample gives several variants of one grid.
const SAMPLE_COUNT_PER_SIZE: usize = 6;
/// The number of probes for each combination of a street, a direction and the adjacent street.
const PROBE_COUNT_PER_PAIR: usize = 4;
/// After this many timeouts or out-of-memory failures in one [`TerminationClass`], the remaining
/// probes of that class are skipped, which leaves time for the other probes.
const MAX_TIMEOUT_COUNT_PER_CLASS: usize = 3;
/// Probing ends if the solution crashes on this many probes before it has any other outcome.
const MAX_INITIAL_CRASH_COUNT: usize = 150;

/// The probes in the order in which they run. The sampled ones are shuffled, so that a solution
/// that reaches the time limit has still run on a representative sample.
pub static SMALL_PROBES: LazyLock<Vec<Grid>> = LazyLock::new(|| {
    let mut generator = GridGenerator::new(0);
    let mut sampled_grids = generate_pair_probes(&mut generator);
    for (row_count, column_count) in list_sampled_sizes() {
        sampled_grids.extend(generate_variants(&mut generator, row_count, column_count));
    }
    generator.shuffle(&mut sampled_grids);

    let mut grids: Vec<Grid> = enumerate_grids(1, 1)
        .chain(enumerate_grids(1, 2))
        .chain(enumerate_grids(2, 1))
        .chain(list_literal_grids())
        .chain(sampled_grids)
        .collect();
    let mut seen_grids = HashSet::new();
    grids.retain(|grid| seen_grids.insert(grid.clone()));
    grids
});

/// The properties of a grid that most often determine whether a solution terminates on it.
#[derive(PartialEq, Eq, Hash)]
struct TerminationClass {
    has_path: bool,
    has_loop: bool,
    has_move: bool,
    /// For each direction, whether a walk leaves the grid that way.
    leaves_grid: [bool; 4],
}

impl TerminationClass {
    fn from_grid(grid: &Grid) -> Self {
        let walks: Vec<_> = grid.walks().filter(|walk| walk.move_count > 0).collect();
        Self {
            has_path: grid.has_path(),
            has_loop: walks.iter().any(|walk| walk.end == WalkEnd::Loop),
            has_move: !walks.is_empty(),
            leaves_grid: Direction::ALL.map(|side| {
                walks
                    .iter()
                    .any(|walk| walk.end == WalkEnd::Edge && walk.blocked == Some(side))
            }),
        }
    }
}

/// Runs [`SMALL_PROBES`] until the stage reaches its time limit.
pub fn run_small_probes(prober: &mut Prober<'_>) {
    prober.oracle.begin_stage();
    let mut timeout_counts = HashMap::new();
    // The features of every probe that has timed out. A hint could report any of them as the cause.
    let mut shared_features: Vec<&Feature> = FEATURES.iter().collect();
    let mut has_only_crashes = true;
    for (index, grid) in SMALL_PROBES.iter().enumerate() {
        if has_only_crashes && index == MAX_INITIAL_CRASH_COUNT {
            return;
        }
        let class = TerminationClass::from_grid(grid);
        let timeout_count = timeout_counts.entry(class).or_insert(0);
        // A probe that lacks a shared feature is never skipped, because its timeout would show that
        // the feature is a coincidence.
        let has_all_shared_features = || {
            let summary = WalkSummary::new(grid);
            shared_features
                .iter()
                .all(|feature| feature.holds(&summary))
        };
        if *timeout_count >= MAX_TIMEOUT_COUNT_PER_CLASS && has_all_shared_features() {
            continue;
        }
        let Some(outcome) = prober.probe(grid) else {
            return;
        };
        has_only_crashes &= outcome == Outcome::Crash;
        if matches!(outcome, Outcome::Timeout | Outcome::OutOfMemory) {
            *timeout_count += 1;
            let summary = WalkSummary::new(grid);
            shared_features.retain(|feature| feature.holds(&summary));
        }
    }
}

/// Lists a row count and a column count for each sample. Square sizes are repeated, so that they
/// are about as common as the other sizes.
fn list_sampled_sizes() -> Vec<(usize, usize)> {
    let mut sizes = Vec::new();
    for row_count in 1..=MAX_SAMPLED_SIDE {
        for column_count in 1..=MAX_SAMPLED_SIDE {
            let weight = if row_count == column_count { 4 } else { 1 };
            let sample_count = weight * SAMPLE_COUNT_PER_SIZE;
            sizes.extend(vec![(row_count, column_count); sample_count]);
        }
    }
    sizes.retain(|&size| size != (1, 1));
    for side in MAX_SAMPLED_SIDE + 1..=MAX_SMALL_SIDE {
        sizes.extend([(side, side), (side, 1 + side % 3), (1 + side % 3, side)]);
    }
    sizes
}

/// Generates several grids of one size: a grid with a path, copies of it with one changed street or
/// with a loop, a second grid with a path, and a random grid.
fn generate_variants(
    generator: &mut GridGenerator,
    row_count: usize,
    column_count: usize,
) -> Vec<Grid> {
    let grid = generate_with_path(generator, row_count, column_count);
    let path = list_path_cells(&grid);
    let path_cell = path[generator.random_in_range(0, path.len() - 1)];
    let mut variants = vec![
        replace_streets(&grid, &[(Position::START, Street::RightDown)]),
        generator.generate_random(row_count, column_count),
        generate_with_path(generator, row_count, column_count),
    ];
    for cell in [Position::START, path_cell, grid.goal()] {
        let street = generator.choose_street(|street| street != grid.street(cell));
        variants.push(replace_streets(&grid, &[(cell, street)]));
    }
    if row_count > 1 && column_count > 1 {
        let corner = Position {
            row: generator.random_in_range(1, row_count - 1),
            column: generator.random_in_range(1, column_count - 1),
        };
        variants.push(draw_loop(&grid, corner));
    }
    variants.push(grid);
    variants
}

/// For each ordered pair of streets and each direction, generates grids whose answer depends on
/// whether the first street connects to the second in that direction.
fn generate_pair_probes(generator: &mut GridGenerator) -> Vec<Grid> {
    let mut probes = Vec::new();
    for direction in Direction::ALL {
        for from in Street::ALL {
            for to in Street::ALL {
                let attempts = std::iter::repeat_with(|| {
                    try_generate_pair_probe(generator, from, direction, to)
                });
                probes.extend(attempts.flatten().take(PROBE_COUNT_PER_PAIR));
            }
        }
    }
    probes
}

/// Generates a path, and puts the streets `from` and `to` at the ends of a move in `direction`.
/// Returns `None` if that would disconnect another move of the path.
fn try_generate_pair_probe(
    generator: &mut GridGenerator,
    from: Street,
    direction: Direction,
    to: Street,
) -> Option<Grid> {
    let row_count = generator.random_in_range(3, MAX_SAMPLED_SIDE);
    let column_count = generator.random_in_range(3, MAX_SAMPLED_SIDE);
    let grid = generate_with_path(generator, row_count, column_count);
    let (_, moves) = grid.traced_walks().last()?;
    let move_index = moves
        .array_windows()
        .position(|&[previous, current, next]| {
            current == direction && from.opens(previous.opposite()) && to.opens(next)
        })?
        + 1;
    let path = list_path_cells(&grid);
    let replacements = [(path[move_index], from), (path[move_index + 1], to)];
    Some(replace_streets(&grid, &replacements))
}

fn generate_with_path(
    generator: &mut GridGenerator,
    row_count: usize,
    column_count: usize,
) -> Grid {
    let percent = generator.random_in_range(20, 100);
    let pattern = PathPattern::Winding { percent };
    generator
        .generate_with_path(row_count, column_count, pattern)
        .grid()
}

/// Lists the cells from the start to the goal. `grid` must have a path and at least two cells.
fn list_path_cells(grid: &Grid) -> Vec<Position> {
    let (_, moves) = grid.traced_walks().last().expect("the grid has a walk");
    grid.follow_moves(&moves).collect()
}

/// Returns a copy of `grid` in which each position in `replacements` has the given street.
pub fn replace_streets(grid: &Grid, replacements: &[(Position, Street)]) -> Grid {
    Grid::from_fn(grid.row_count(), grid.column_count(), |position| {
        let replacement = replacements.iter().find(|(cell, _)| *cell == position);
        replacement.map_or(grid.street(position), |&(_, street)| street)
    })
}

/// Returns a copy of `grid` with a rectangular loop whose opposite corners are the start and `corner`.
fn draw_loop(grid: &Grid, corner: Position) -> Grid {
    Grid::from_fn(grid.row_count(), grid.column_count(), |position| {
        let Position { row, column } = position;
        match (row, column) {
            _ if row > corner.row || column > corner.column => grid.street(position),
            (0, 0) => Street::RightDown,
            (0, _) if column == corner.column => Street::LeftDown,
            (_, 0) if row == corner.row => Street::RightUp,
            _ if position == corner => Street::LeftUp,
            _ if row == 0 || row == corner.row => Street::LeftRight,
            _ if column == 0 || column == corner.column => Street::UpDown,
            _ => grid.street(position),
        }
    })
}
