//! Assembles the test set for a seed.
//!
//! A set has three parts, in this order:
//!
//! 1. The [fixed cases](super::fixed_cases) detect bugs. They and their order are the same for
//!    every seed, so a solution's results on them cannot depend on the seed, whichever cells it
//!    reads and whatever state it keeps between calls.
//! 2. The [seeded cases](super::seeded_cases) prevent guessing and memorisation. For every seed,
//!    each contains either the same complete path or the same broken path.
//! 3. The extra cases, if any are requested, are fully random.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::builder::{GridSize, GroupedGrid, generate_winding_case};
use super::fixed_cases::{FIXED_CASES, SCALE_GROUP, list_group_names};
use super::grid_generator::GridGenerator;
use super::seeded_cases::generate_seeded_cases;
use super::{Seed, TestCase, TestId};
use crate::puzzle::PUZZLE_MAX_SIDE;

/// The number of extra grids that are generated in parallel and held in memory.
const EXTRA_BATCH_SIZE: u64 = 2048;
const EXTRA_MIN_SIDE: usize = 6;
const EXTRA_MAX_SIDE: usize = 24;
/// On average, one in this many extra grids may have sides up to [`PUZZLE_MAX_SIDE`] instead of
/// [`EXTRA_MAX_SIDE`].
const LARGE_EXTRA_INTERVAL: usize = 200;

/// An iterator over the tests of a generated set.
pub struct Generated {
    generator: GridGenerator,
    /// Grids that have been generated but not yet returned.
    pending_grids: std::vec::IntoIter<GroupedGrid>,
    /// The numbers of the remaining tests. The range ends at the size of the set.
    remaining_numbers: RangeInclusive<u64>,
}

/// Returns the test set for `seed`, followed by `extra_count` random cases in the `scale` group.
///
/// The extra cases are generated lazily, so memory use does not depend on `extra_count`.
pub fn generate(seed: &Seed, extra_count: u64) -> Generated {
    let mut generator = GridGenerator::from_seed(seed);
    let mut grids = FIXED_CASES.clone();
    grids.extend(generate_seeded_cases(&mut generator, list_group_names()));
    let set_size = extra_count.saturating_add(grids.len() as u64);
    Generated {
        generator,
        pending_grids: grids.into_iter(),
        remaining_numbers: 1..=set_size,
    }
}

impl Generated {
    fn generate_extra_batch(&mut self, grid_count: u64) -> Vec<GroupedGrid> {
        // Each grid has its own generator, so the output does not depend on the thread count.
        let generators: Vec<_> = (0..grid_count).map(|_| self.generator.fork()).collect();
        generators
            .into_par_iter()
            .map(generate_extra_case)
            .collect()
    }
}

impl Iterator for Generated {
    type Item = TestCase;

    fn next(&mut self) -> Option<TestCase> {
        let set_size = *self.remaining_numbers.end();
        let number = self.remaining_numbers.next()?;
        if self.pending_grids.as_slice().is_empty() {
            let grid_count = EXTRA_BATCH_SIZE.min(set_size - number + 1);
            self.pending_grids = self.generate_extra_batch(grid_count).into_iter();
        }
        let GroupedGrid { group, grid } = self.pending_grids.next()?;
        let test_id = TestId {
            number,
            set_size,
            group: Some(group.into()),
        };
        Some(TestCase {
            test_id: Some(test_id),
            ..TestCase::new(grid)
        })
    }
}

fn generate_extra_case(mut generator: GridGenerator) -> GroupedGrid {
    let is_large = generator.random_in_range(1, LARGE_EXTRA_INTERVAL) == 1;
    let max_side = if is_large {
        PUZZLE_MAX_SIDE
    } else {
        EXTRA_MAX_SIDE
    };
    let size = GridSize {
        row_count: generator.random_in_range(EXTRA_MIN_SIDE, max_side),
        column_count: generator.random_in_range(EXTRA_MIN_SIDE, max_side),
    };
    let has_path = generator.random_in_range(0, 1) == 1;
    GroupedGrid {
        group: SCALE_GROUP,
        grid: generate_winding_case(&mut generator, size, has_path),
    }
}
