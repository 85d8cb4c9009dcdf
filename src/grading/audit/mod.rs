//! Finds the errors and weaknesses of a test set, and generates cases that remove the weaknesses.

mod finding;
mod supplementary_cases;
mod threshold_rule;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

pub use self::finding::{CaseFinding, GuessingStrategy, UndetectedFaults};
pub use self::threshold_rule::ThresholdRule;
use self::threshold_rule::{Sample, find_best_rule};
use super::IncompleteSet;
use super::faults::{AnalyzedGrid, Fault, FaultCategory};
use super::sets::small_cases::SMALL_CASES;
use super::sets::{CompletenessCheck, GridDigest, TestCase, compute_digest};
use crate::corpus::SourceLocation;
use crate::validation::ValidatedCase;

/// The answers are imbalanced if one is more than this many times as frequent as the other.
const MAX_ANSWER_RATIO: usize = 3;

/// Accumulates the cases of a set and reports on them. It stores a digest of each grid.
///
/// Counts and reports cover only the distinct, valid grids within the puzzle's size limit.
pub struct Audit {
    completeness: CompletenessCheck,
    /// The cell count and answer of each case, in order.
    size_samples: Vec<Sample>,
    undetected_faults: Vec<Fault>,
    /// The location of the first occurrence of each grid.
    locations_by_digest: HashMap<GridDigest, Option<SourceLocation>>,
}

impl Default for Audit {
    fn default() -> Self {
        Self {
            completeness: CompletenessCheck::default(),
            size_samples: Vec::new(),
            undetected_faults: Fault::all().to_vec(),
            locations_by_digest: HashMap::new(),
        }
    }
}

impl Audit {
    /// Adds a case to the audit. A case with an invalid grid is used only for the completeness
    /// check, and is not an error here, because [`ValidatedCase::get_finding`] already reports it.
    ///
    /// # Errors
    ///
    /// If the grid is valid but does not belong in a test set.
    pub fn add_case(&mut self, validated: ValidatedCase) -> Result<(), CaseFinding> {
        match self.completeness.add_case(validated) {
            Ok(test) => self.add_test(&test),
            Err(_) => Ok(()),
        }
    }

    fn add_test(&mut self, test: &TestCase) -> Result<(), CaseFinding> {
        test.check_size_limit().map_err(CaseFinding::TooLarge)?;
        match self.locations_by_digest.entry(compute_digest(&test.grid)) {
            Entry::Occupied(entry) => {
                let first_location = entry.get().clone();
                return Err(CaseFinding::Duplicate { first_location });
            }
            Entry::Vacant(entry) => entry.insert(test.location.clone()),
        };
        self.size_samples.push(Sample {
            feature: test.grid.cell_count(),
            has_path: test.expected,
        });
        if !self.undetected_faults.is_empty() {
            let analyzed = AnalyzedGrid::new(&test.grid);
            self.undetected_faults
                .retain(|fault| !fault.is_detected_by(&analyzed));
        }
        Ok(())
    }

    /// Counts the cases whose expected answer is `has_path`.
    pub fn count_answers(&self, has_path: bool) -> usize {
        self.list_answers()
            .filter(|&answer| answer == has_path)
            .count()
    }

    /// Counts the known faults that at least one case detects.
    pub fn count_detected_faults(&self) -> usize {
        Fault::all().len() - self.undetected_faults.len()
    }

    /// Returns the first numbered set that has missing or repeated cases.
    pub fn find_incomplete_set(&self) -> Option<IncompleteSet> {
        self.completeness.find_incomplete_set()
    }

    /// Lists the strategies that would do well on the set without reading any street.
    pub fn list_guessing_strategies(&self) -> Vec<GuessingStrategy> {
        let mut strategies = Vec::new();
        if self.find_underrepresented_answer().is_some() {
            strategies.push(GuessingStrategy::Constant {
                path_count: self.count_answers(true),
                no_path_count: self.count_answers(false),
            });
        }
        if let Some(rule) = self.find_significant_size_rule() {
            strategies.push(GuessingStrategy::ByCellCount(rule));
        }
        if let Some(rule) = find_best_index_rule(self.list_answers())
            && rule.is_significant
        {
            strategies.push(GuessingStrategy::ByIndex(rule));
        }
        strategies
    }

    /// Lists the known faults that no case detects, grouped by category.
    pub fn list_undetected_faults(&self) -> Vec<UndetectedFaults> {
        let mut faults_by_category: BTreeMap<FaultCategory, Vec<Fault>> = BTreeMap::new();
        for &fault in &self.undetected_faults {
            let faults = faults_by_category.entry(fault.category()).or_default();
            faults.push(fault);
        }
        let mut categories = Vec::new();
        for (category, faults) in faults_by_category {
            let counterexample = SMALL_CASES
                .iter()
                .find(|test| faults[0].is_detected_by(&AnalyzedGrid::new(&test.grid)));
            categories.push(UndetectedFaults {
                category,
                faults,
                counterexample,
            });
        }
        categories
    }

    /// Returns the less frequent answer, if the other is more than [`MAX_ANSWER_RATIO`] times as
    /// frequent.
    fn find_underrepresented_answer(&self) -> Option<bool> {
        [true, false].into_iter().find(|&answer| {
            self.count_answers(!answer) > MAX_ANSWER_RATIO * self.count_answers(answer)
        })
    }

    fn find_significant_size_rule(&self) -> Option<ThresholdRule> {
        find_best_rule(self.size_samples.iter().copied()).filter(|rule| rule.is_significant)
    }

    fn list_answers(&self) -> impl Iterator<Item = bool> {
        self.size_samples.iter().map(|sample| sample.has_path)
    }
}

/// Finds the best rule that predicts `answers` from their indices.
fn find_best_index_rule(answers: impl Iterator<Item = bool>) -> Option<ThresholdRule> {
    let samples = answers.enumerate().map(|(index, has_path)| Sample {
        feature: index,
        has_path,
    });
    find_best_rule(samples)
}
