//! Generates grids that contain a complete or broken path, with random streets in the other cells.
//!
//! A uniformly random grid almost never has a path, so it exercises little of a solution.

use std::ops::RangeInclusive;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Seed;
use super::winding_path::generate_winding_path;
use crate::puzzle::{Direction, Grid, Position, Street};

/// The shape of a generated path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathPattern {
    /// Traverses every row, in alternating directions.
    RowSweep,
    /// Traverses every column, in alternating directions.
    ColumnSweep,
    /// A random path.
    Winding {
        /// The percentage of cells to cover, as far as possible. Zero gives a shortest path.
        percent: usize,
    },
}

/// A seeded generator of grids, whose output is the same on every platform.
///
/// It uses ChaCha8, so observed grids do not reveal the seed or later grids.
pub struct GridGenerator(ChaCha8Rng);

/// A mutable grid, together with the path that was generated in it.
#[derive(Clone)]
pub struct GridWithPath {
    column_count: usize,
    cells: Vec<u8>,
    /// The cells of the path, from the start to the goal.
    pub(super) path: Vec<Position>,
}

/// The sides through which a path enters and leaves a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PathSides {
    /// The side through which the path enters the cell, or `None` if the cell is the start.
    pub entry: Option<Direction>,
    /// The side through which the path leaves the cell, or `None` if the cell is the goal.
    pub exit: Option<Direction>,
}

impl GridWithPath {
    /// Copies the current streets into a [`Grid`].
    ///
    /// # Panics
    ///
    /// If a side exceeds [`DEFAULT_MAX_SIDE`](crate::puzzle::DEFAULT_MAX_SIDE).
    pub fn grid(&self) -> Grid {
        Grid::from_packed(self.column_count, &self.cells)
            .expect("the generated size is within DEFAULT_MAX_SIDE")
    }

    pub(super) fn set_street(&mut self, cell: Position, street: Street) {
        self.cells[cell.row * self.column_count + cell.column] = street.number();
    }

    /// Returns the sides that the path uses at `self.path[index]`.
    pub(super) fn get_sides(&self, index: usize) -> PathSides {
        let get_side_toward = |other_index: usize| {
            let other = self.path.get(other_index)?;
            Some(compute_direction(self.path[index], *other))
        };
        PathSides {
            entry: index.checked_sub(1).and_then(get_side_toward),
            exit: get_side_toward(index + 1),
        }
    }
}

impl GridGenerator {
    /// Creates a generator from a number, for grids that need not be secret.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Creates a generator from a secret `seed`.
    pub fn from_seed(seed: &Seed) -> Self {
        Self(ChaCha8Rng::from_seed(seed.derive_key()))
    }

    /// Derives a generator whose output is independent of later calls to this one.
    pub(super) fn fork(&mut self) -> Self {
        Self(ChaCha8Rng::from_rng(&mut self.0))
    }

    /// Returns a random number in `min..=max`. `max - min` must be less than 2³².
    pub fn random_in_range(&mut self, min: usize, max: usize) -> usize {
        // The `rand` crate's samplers are avoided because their output may change between versions.
        let range_length = (max - min + 1) as u64;
        min + ((u64::from(self.0.next_u32()) * range_length) >> 32) as usize
    }

    /// Shuffles `items` uniformly.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last_index in (1..items.len()).rev() {
            items.swap(last_index, self.random_in_range(0, last_index));
        }
    }

    /// Generates a grid of uniformly random streets.
    pub fn generate_random(&mut self, row_count: usize, column_count: usize) -> Grid {
        let without_path = GridWithPath {
            column_count,
            cells: self.generate_cells(row_count * column_count),
            path: Vec::new(),
        };
        without_path.grid()
    }

    /// Generates a path from the start to the goal, and fills the other cells with random streets.
    ///
    /// # Panics
    ///
    /// If `row_count` or `column_count` is zero.
    pub fn generate_with_path(
        &mut self,
        row_count: usize,
        column_count: usize,
        pattern: PathPattern,
    ) -> GridWithPath {
        let path = match pattern {
            PathPattern::RowSweep => build_row_sweep(row_count, column_count),
            PathPattern::ColumnSweep => build_row_sweep(column_count, row_count)
                .into_iter()
                .map(Position::transposed)
                .collect(),
            PathPattern::Winding { percent } => {
                let target_length = row_count * column_count * percent / 100;
                generate_winding_path(self, row_count, column_count, target_length)
            }
        };
        let mut with_path = GridWithPath {
            column_count,
            cells: self.generate_cells(row_count * column_count),
            path,
        };
        for index in 0..with_path.path.len() {
            let PathSides { entry, exit } = with_path.get_sides(index);
            let street = if let (Some(entry), Some(exit)) = (entry, exit) {
                Street::from_sides(entry, exit).expect("a path never reverses")
            } else {
                let required_side = entry.or(exit);
                self.choose_street(|street| required_side.is_none_or(|side| street.opens(side)))
            };
            with_path.set_street(with_path.path[index], street);
        }
        with_path
    }

    /// Replaces streets on the path until the grid has no path. `percent_range` bounds the position
    /// of the first replacement, as a percentage of the path's length.
    ///
    /// # Panics
    ///
    /// If the grid has one cell, since such a grid always has a path.
    pub fn break_path(
        &mut self,
        mut with_path: GridWithPath,
        percent_range: RangeInclusive<usize>,
    ) -> Grid {
        let goal_index = with_path.path.len() - 1;
        assert!(goal_index > 0, "a grid of one cell always has a path");
        let mut min_index = goal_index * percent_range.start() / 100;
        let mut max_index = goal_index.min(goal_index * percent_range.end() / 100);
        loop {
            let index = self.random_in_range(min_index, max_index);
            // The start never becomes street 4, because that would give it a second exit.
            let street = self.choose_street(|street| index > 0 || street != Street::RightDown);
            with_path.set_street(with_path.path[index], street);
            let grid = with_path.grid();
            if !grid.has_path() {
                return grid;
            }
            // Widen the range, because the start's other exit may bypass every cell in it.
            min_index = min_index.saturating_sub(1);
            max_index = goal_index.min(max_index + 1);
        }
    }

    /// Returns a random street that satisfies `predicate`, which must accept at least one.
    pub(crate) fn choose_street(&mut self, predicate: impl Fn(Street) -> bool) -> Street {
        loop {
            let street = Street::ALL[self.random_in_range(0, Street::ALL.len() - 1)];
            if predicate(street) {
                return street;
            }
        }
    }

    fn generate_cells(&mut self, cell_count: usize) -> Vec<u8> {
        (0..cell_count)
            .map(|_| self.random_in_range(1, 6) as u8)
            .collect()
    }
}

/// Builds a path that traverses the rows in alternating directions. It covers every cell, or all
/// but one.
///
/// If `row_count` is even, the last row would be traversed leftward, away from the goal. The last
/// two rows are then traversed together in a zigzag instead.
fn build_row_sweep(row_count: usize, column_count: usize) -> Vec<Position> {
    let zigzag_row_count = if row_count.is_multiple_of(2) { 2 } else { 0 };
    let swept_row_count = row_count - zigzag_row_count;
    let swept_cells = (0..swept_row_count * column_count).map(|index| {
        let row = index / column_count;
        let offset = index % column_count;
        let column = if row.is_multiple_of(2) {
            offset
        } else {
            column_count - 1 - offset
        };
        Position { row, column }
    });
    let zigzag_cells = (0..zigzag_row_count * column_count).map(|index| Position {
        row: swept_row_count + index.div_ceil(2) % 2,
        column: index / 2,
    });
    let goal = Position {
        row: row_count - 1,
        column: column_count - 1,
    };
    swept_cells
        .chain(zigzag_cells)
        .take_while(|&cell| cell != goal)
        .chain([goal])
        .collect()
}

/// Returns the direction of the move between two adjacent cells.
fn compute_direction(from: Position, to: Position) -> Direction {
    // This computation avoids branches, because the directions of a winding path are unpredictable.
    let is_backward = to.row + to.column < from.row + from.column;
    let is_vertical = to.row != from.row;
    Direction::ALL[2 * usize::from(is_backward) + usize::from(is_vertical)]
}
