//! Generates the supplementary cases that `audit --gaps` writes. They make a weak set pass its
//! audit.

use std::cmp::Reverse;

use super::{Audit, find_best_index_rule};
use crate::grading::faults::AnalyzedGrid;
use crate::grading::sets::grid_generator::GridGenerator;
use crate::grading::sets::{
    self, GridSize, Seed, TestCase, generate_winding_case, list_balancing_cases,
};
use crate::puzzle::PUZZLE_MAX_SIDE;

/// Grids of up to this many cells are preferred, because a person can check them.
const MAX_SMALL_CELL_COUNT: usize = 64;
/// The minimum cell count of a grid that is added only because one answer is underrepresented.
const MIN_BALANCING_CELL_COUNT: usize = 6;
/// The number of attempts to generate a grid of a given size and answer that is not a duplicate.
const UNIQUE_GRID_ATTEMPTS: usize = 10;
/// The number of shuffles from which the least predictable is chosen. A single shuffle would not
/// suffice, because about one in 20 appears predictable to the audit's significance test by chance.
const SHUFFLE_ATTEMPTS: usize = 20;

impl Audit {
    /// Generates a few small tests to append to the audited set. The combined set detects every
    /// known fault, and no guessing strategy does well on it.
    ///
    /// The ids of the new tests are `gap-1`, `gap-2` and so on.
    pub fn generate_supplementary_cases(mut self, seed: &Seed) -> Vec<TestCase> {
        let original_answers: Vec<bool> = self.list_answers().collect();
        let mut generator = GridGenerator::from_seed(seed);
        let mut tests = self.add_detecting_tests(seed);
        tests.extend(self.add_balancing_tests(&tests, &mut generator));
        tests.extend(self.add_tests_against_guessing(&mut generator));

        let order = choose_unpredictable_order(&original_answers, &tests, &mut generator);
        let assign_id = |(test, number): (&TestCase, u64)| TestCase {
            source_id: Some(format!("gap-{number}").into()),
            ..TestCase::new(test.grid.clone())
        };
        order.into_iter().zip(1..).map(assign_id).collect()
    }

    /// Greedily adds tests from a generated set, small ones first, until every fault is detected.
    fn add_detecting_tests(&mut self, seed: &Seed) -> Vec<TestCase> {
        let (small_tests, large_tests): (Vec<_>, Vec<_>) =
            sets::generate(seed, 0).partition(is_small);
        let mut added_tests = Vec::new();
        for candidates in [small_tests, large_tests] {
            while let Some(test) = self.select_best_candidate(&candidates) {
                self.add_test(test)
                    .expect("a grid that detects a new fault is not a duplicate");
                added_tests.push(test.clone());
            }
        }
        added_tests
    }

    /// Returns the candidate that detects the most undetected faults, preferring the smaller grid
    /// in a tie. Returns `None` if no candidate detects any.
    fn select_best_candidate<'a>(&self, candidates: &'a [TestCase]) -> Option<&'a TestCase> {
        let count_detected_faults = |test: &TestCase| {
            let analyzed = AnalyzedGrid::new(&test.grid);
            let faults = self.undetected_faults.iter();
            faults
                .filter(|fault| fault.is_detected_by(&analyzed))
                .count()
        };
        candidates
            .iter()
            .max_by_key(|test| (count_detected_faults(test), Reverse(test.grid.cell_count())))
            .filter(|test| count_detected_faults(test) > 0)
    }

    /// Adds tests so that, among the small `tests`, half of the grids of each size have a path.
    /// This is needed because most tests that detect a fault have no path.
    fn add_balancing_tests(
        &mut self,
        tests: &[TestCase],
        generator: &mut GridGenerator,
    ) -> Vec<TestCase> {
        let small_tests = tests.iter().filter(|test| is_small(test));
        let mut added_tests = Vec::new();
        for case in list_balancing_cases(small_tests.map(|test| &test.grid)) {
            let added_test = (0..UNIQUE_GRID_ATTEMPTS)
                .find_map(|_| self.try_add_random_test(generator, case.size, case.has_path));
            added_tests.extend(added_test);
        }
        added_tests
    }

    /// Adds tests on which guessing fails, until neither a threshold on the cell count nor a
    /// constant answer does well on the set.
    fn add_tests_against_guessing(&mut self, generator: &mut GridGenerator) -> Vec<TestCase> {
        // The limit ends the loop if the set already contains every grid of a required size.
        let max_attempts = 100 * self.size_samples.len().min(1000);
        let mut added_tests = Vec::new();
        for _ in 0..max_attempts {
            let (cell_count, has_path) = if let Some(rule) = self.find_significant_size_rule() {
                // Choose a size on either side of the threshold, with the answer that the rule gets
                // wrong for that size.
                if generator.random_in_range(0, 1) == 0 {
                    (rule.threshold + 1, !rule.answer_above)
                } else {
                    let max_cell_count = rule.threshold.min(MAX_SMALL_CELL_COUNT);
                    (
                        generator.random_in_range(1, max_cell_count),
                        rule.answer_above,
                    )
                }
            } else if let Some(answer) = self.find_underrepresented_answer() {
                let cell_count =
                    generator.random_in_range(MIN_BALANCING_CELL_COUNT, MAX_SMALL_CELL_COUNT);
                (cell_count, answer)
            } else {
                break;
            };
            let row_count = cell_count.isqrt();
            let column_count = cell_count.div_ceil(row_count).clamp(2, PUZZLE_MAX_SIDE);
            let size = GridSize::new(row_count, column_count);
            added_tests.extend(self.try_add_random_test(generator, size, has_path));
        }
        added_tests
    }

    /// Generates and adds one test. Returns `None` if its grid is a duplicate.
    fn try_add_random_test(
        &mut self,
        generator: &mut GridGenerator,
        size: GridSize,
        has_path: bool,
    ) -> Option<TestCase> {
        let test = TestCase::new(generate_winding_case(generator, size, has_path));
        self.add_test(&test).ok()?;
        Some(test)
    }
}

fn is_small(test: &TestCase) -> bool {
    test.grid.cell_count() <= MAX_SMALL_CELL_COUNT
}

/// Shuffles `tests` several times, and returns the order in which the index of a case predicts its
/// answer least well. `preceding_answers` are the answers of the set to which `tests` will be
/// appended.
fn choose_unpredictable_order<'a>(
    preceding_answers: &[bool],
    tests: &'a [TestCase],
    generator: &mut GridGenerator,
) -> Vec<&'a TestCase> {
    let mut best_order = Vec::new();
    let mut lowest_score = f64::INFINITY;
    for _ in 0..SHUFFLE_ATTEMPTS {
        let mut order = Vec::from_iter(tests);
        generator.shuffle(&mut order);
        let new_answers = order.iter().map(|test| test.expected);
        let answers = preceding_answers.iter().copied().chain(new_answers);
        let score = find_best_index_rule(answers).map_or(0.0, |rule| rule.score);
        if score < lowest_score {
            lowest_score = score;
            best_order = order;
        }
    }
    best_order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grading::sets::small_cases::SMALL_CASES;

    #[test]
    fn chosen_order_is_never_significantly_predictable() {
        let select_tests = |answer: bool| {
            let matching = SMALL_CASES
                .iter()
                .filter(move |test| test.expected == answer);
            matching.take(25).cloned()
        };
        let sorted_tests: Vec<_> = select_tests(false).chain(select_tests(true)).collect();
        let preceding_answers = [true, false];
        for seed in 0..300 {
            let mut generator = GridGenerator::new(seed);
            let order =
                choose_unpredictable_order(&preceding_answers, &sorted_tests, &mut generator);
            assert_eq!(order.len(), sorted_tests.len());
            let new_answers = order.iter().map(|test| test.expected);
            let rule = find_best_index_rule(preceding_answers.into_iter().chain(new_answers));
            assert!(!rule.unwrap().is_significant, "seed {seed}");
        }
    }
}
