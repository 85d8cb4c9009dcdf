//! Checks that every grid of a corpus is valid and that ids `N-of-M` cover `1..=M`.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::TestCase;
use super::from_corpus::parse_test_id;
use crate::grading::{IncompleteSet, NoScore};
use crate::validation::ValidatedCase;

/// Converts validated cases to tests, and detects missing or repeated ones in constant memory.
#[derive(Debug, Default)]
pub struct CompletenessCheck {
    /// One tally for each set size `M` that the ids declare.
    tallies: BTreeMap<u64, Tally>,
    has_cases: bool,
}

/// A summary of the test numbers that have been read for one set size.
#[derive(Debug, Default)]
struct Tally {
    case_count: u64,
    /// The wrapping sum of the numbers' hashes.
    checksum: u64,
}

impl CompletenessCheck {
    /// Records `validated` and converts it to a test, whose expected answer is the engine's verdict.
    ///
    /// # Errors
    ///
    /// If the case has no valid grid. Such a case is not skipped, because that could raise a score.
    pub fn add_case(&mut self, validated: ValidatedCase) -> Result<TestCase, NoScore> {
        self.has_cases = true;
        if let Some(test_id) = parse_test_id(&validated.case) {
            let tally = self.tallies.entry(test_id.set_size).or_default();
            tally.case_count += 1;
            tally.checksum = tally.checksum.wrapping_add(hash_number(test_id.number));
        }
        TestCase::try_from(validated)
    }

    /// Returns the first numbered set that is incomplete.
    ///
    /// Several complete sets of the same size are accepted.
    pub fn find_incomplete_set(&self) -> Option<IncompleteSet> {
        self.tallies
            .iter()
            .find_map(|(&set_size, tally)| tally.check(set_size).err())
    }

    /// Ends the check.
    ///
    /// # Errors
    ///
    /// If no case was read, or a numbered set is incomplete.
    pub fn finish(self) -> Result<(), NoScore> {
        if !self.has_cases {
            return Err(NoScore::NoCases);
        }
        match self.find_incomplete_set() {
            Some(error) => Err(NoScore::IncompleteSet(error)),
            None => Ok(()),
        }
    }
}

impl Tally {
    /// Checks that the tally is that of one or more complete sets of `set_size` cases.
    fn check(&self, set_size: u64) -> Result<(), IncompleteSet> {
        let case_count = self.case_count;
        if !case_count.is_multiple_of(set_size) {
            return Err(IncompleteSet::WrongCount {
                set_size,
                case_count,
            });
        }
        let set_checksum = (1..=set_size).map(hash_number).fold(0, u64::wrapping_add);
        if self.checksum != set_checksum.wrapping_mul(case_count / set_size) {
            return Err(IncompleteSet::WrongNumbers { set_size });
        }
        Ok(())
    }
}

/// Hashes a test number for the checksum. A plain sum would not suffice: 2, 3, 2, 3 has the same
/// sum as 1, 2, 3, 4.
fn hash_number(number: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(number)
}
