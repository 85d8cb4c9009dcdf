//! Merges the cases of several corpora into one numbered set.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::{GridTooLarge, Grouping, TestCase, TestId, export};
use crate::grading::NoScore;
use crate::puzzle::Grid;
use crate::validation::ValidatedCase;

/// The group for cases that have none, when they are merged with cases that have one.
const DEFAULT_GROUP: &str = "own";

/// The SHA-256 hash of a grid. It detects duplicates without storing the grids.
pub(crate) type GridDigest = [u8; 32];

/// Collects cases in order, keeping only the first occurrence of each grid.
#[derive(Default)]
pub struct Merger {
    tests: Vec<TestCase>,
    seen_digests: HashSet<GridDigest>,
    duplicate_count: u64,
    /// Whether a grid beyond the size limit in the puzzle's statement is an error.
    enforces_size_limit: bool,
}

/// The result of a merge.
#[non_exhaustive]
pub struct MergedSet {
    /// The tests, each with a new [`TestId`].
    pub tests: Vec<TestCase>,
    /// The number of cases that were dropped because their grid had already been added.
    pub duplicate_count: u64,
    /// Whether the input's groups were removed because all cases of one group had the same answer.
    pub has_dropped_groups: bool,
}

/// The reason why a case cannot be merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// The case has no valid grid.
    #[error(transparent)]
    InvalidCase(#[from] NoScore),
    /// The input validator of a Kattis package would reject the grid.
    #[error("{case}: {source}, so the package's input validator would reject it")]
    TooLargeForPackage {
        /// The location and id of the case.
        case: String,
        /// The size of its grid.
        source: GridTooLarge,
    },
}

impl Merger {
    /// Creates a merger for a Kattis package. It rejects grids that the package's input validator
    /// would reject, and treats the package's sample grids as duplicates.
    pub fn for_kattis_package() -> Self {
        let samples = export::list_sample_grids();
        Self {
            seen_digests: samples.iter().map(compute_digest).collect(),
            enforces_size_limit: true,
            ..Self::default()
        }
    }

    /// Adds a case, unless its grid is a duplicate.
    ///
    /// # Errors
    ///
    /// If the grid is invalid, or too large for the output format.
    pub fn add_case(&mut self, mut validated: ValidatedCase) -> Result<(), MergeError> {
        let stored_source_id = validated.case.source_id.take();
        let mut test = TestCase::try_from(validated)?;
        if self.enforces_size_limit
            && let Err(source) = test.check_size_limit()
        {
            let case = test.to_string();
            return Err(MergeError::TooLargeForPackage { case, source });
        }
        if !self.seen_digests.insert(compute_digest(&test.grid)) {
            self.duplicate_count += 1;
            return Ok(());
        }
        // `finish` replaces a numbered id such as `017-of-418`, so that id is not worth keeping.
        // For such a case, or one without an id, keep the `source_id` that an earlier conversion
        // stored.
        if test.test_id.is_some() || test.source_id.is_none() {
            test.source_id = stored_source_id.map(Into::into);
        }
        self.tests.push(test);
        Ok(())
    }

    /// Numbers the tests and returns them. If any test has a group, the tests without one form the
    /// group `own`. If a group lacks either a `true` case or a `false` case, all groups are
    /// removed.
    pub fn finish(self) -> MergedSet {
        let mut tests = self.tests;
        let set_size = tests.len() as u64;
        let has_groups = tests.iter().any(|test| test.group().is_some());
        for (test, number) in tests.iter_mut().zip(1..) {
            let group = test.group().unwrap_or(DEFAULT_GROUP).into();
            test.test_id = Some(TestId {
                number,
                set_size,
                group: Some(group),
            });
        }
        let keeps_groups = has_groups && Grouping::from_tests(&tests).is_scorable_by_group();
        if !keeps_groups {
            for test_id in tests.iter_mut().flat_map(|test| &mut test.test_id) {
                test_id.group = None;
            }
        }
        MergedSet {
            tests,
            duplicate_count: self.duplicate_count,
            has_dropped_groups: has_groups && !keeps_groups,
        }
    }
}

pub(crate) fn compute_digest(grid: &Grid) -> GridDigest {
    let mut hasher = Sha256::new_with_prefix(grid.column_count().to_le_bytes());
    for row in grid.rows() {
        hasher.update(row);
    }
    hasher.finalize().into()
}
