//! Grids that are small enough to show as counterexamples. They do not depend on any secret seed.

use std::sync::LazyLock;

use super::TestCase;
use super::fixed_cases::list_literal_grids;
use super::grid_generator::{GridGenerator, PathPattern};
use crate::puzzle::Grid;

const MAX_SIDE: usize = 4;
/// For a size with at most this many cells, every possible grid is included. For a larger size,
/// only a sample is.
const MAX_ENUMERATED_CELL_COUNT: usize = 4;

/// Every grid of up to four cells and a fixed sample of grids up to 4 x 4, sorted by cell count.
pub static SMALL_CASES: LazyLock<Vec<TestCase>> = LazyLock::new(|| {
    let mut generator = GridGenerator::new(0);
    let mut grids: Vec<Grid> = list_literal_grids().collect();
    for row_count in 1..=MAX_SIDE {
        for column_count in 1..=MAX_SIDE {
            if row_count * column_count <= MAX_ENUMERATED_CELL_COUNT {
                grids.extend(enumerate_grids(row_count, column_count));
                continue;
            }
            for percent in 0..=100 {
                let pattern = PathPattern::Winding { percent };
                let with_path = generator.generate_with_path(row_count, column_count, pattern);
                grids.push(with_path.grid());
                grids.push(generator.generate_random(row_count, column_count));
                grids.push(generator.break_path(with_path, 0..=100));
            }
        }
    }
    grids.sort_by_key(Grid::cell_count);
    grids.into_iter().map(TestCase::new).collect()
});

/// Lists every grid of the given size, by reading each grid's index as a number in base 6.
pub(crate) fn enumerate_grids(row_count: usize, column_count: usize) -> impl Iterator<Item = Grid> {
    let cell_count = (row_count * column_count) as u32;
    (0..6_u32.pow(cell_count)).map(move |grid_index| {
        let get_street_number = |exponent| (grid_index / 6_u32.pow(exponent) % 6 + 1) as u8;
        let cells: Vec<u8> = (0..cell_count).rev().map(get_street_number).collect();
        Grid::from_packed(column_count, &cells).expect("every cell is in 1..=6")
    })
}
