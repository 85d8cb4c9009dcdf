//! The guarantees that a generated set gives about scores.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use streetgrid::grading::faults::{AnalyzedGrid, Fault};
use streetgrid::grading::marking::{Sheet, TestResult, compute_points};
use streetgrid::grading::sets::TestCase;
use streetgrid::puzzle::Direction::{Down, Right};
use streetgrid::puzzle::{Grid, PUZZLE_MAX_SIDE, Position};

use super::{SET_SIZE, generate_set};
use crate::support::oracle;

const SEEDS: Range<u32> = 0..20;
/// The number of cases, at the start of a set, that do not depend on the seed.
const FIXED_CASE_COUNT: usize = 298;

/// Returns the score of `solve`, from 0 to 100. `solve` is called with the index and the grid of
/// each test, in order.
fn compute_score(tests: &[TestCase], mut solve: impl FnMut(usize, &Grid) -> bool) -> f64 {
    let mut scorecard = Sheet::default();
    for (index, test) in tests.iter().enumerate() {
        let answer = solve(index, &test.grid);
        scorecard.add(test, &TestResult::from_answer(answer, test.expected));
    }
    compute_points(scorecard.score().unwrap().share, 100.0)
}

/// Returns, for each fault in [`Fault::all`], the tests that it fails.
fn list_failed_tests(tests: &[TestCase]) -> Vec<Vec<&TestCase>> {
    let mut failed_tests = vec![Vec::new(); Fault::all().len()];
    for test in tests {
        let analyzed = AnalyzedGrid::new(&test.grid);
        for (fault, failed) in Fault::all().iter().zip(&mut failed_tests) {
            if fault.is_detected_by(&analyzed) {
                failed.push(test);
            }
        }
    }
    failed_tests
}

/// Returns, for each fault in [`Fault::all`], the groups that it fails.
fn list_failed_groups(tests: &[TestCase]) -> Vec<BTreeSet<&str>> {
    list_failed_tests(tests)
        .into_iter()
        .map(|failed| failed.iter().map(|test| test.group().unwrap()).collect())
        .collect()
}

/// Returns every pair of adjacent cells whose streets connect.
fn list_connections(grid: &Grid) -> BTreeSet<[Position; 2]> {
    let mut connections = BTreeSet::new();
    for row in 0..grid.row_count() {
        for column in 0..grid.column_count() {
            let cell = Position { row, column };
            for side in [Right, Down] {
                if let Some(neighbour) = cell.neighbour(side, grid.goal())
                    && grid.street(cell).connects_to(grid.street(neighbour), side)
                {
                    connections.insert([cell, neighbour]);
                }
            }
        }
    }
    connections
}

#[test]
fn grids_are_distinct() {
    for tests in SEEDS.map(generate_set) {
        let grids: HashSet<&Grid> = tests.iter().map(|test| &test.grid).collect();
        assert_eq!((tests.len(), grids.len()), (SET_SIZE, SET_SIZE));
    }
}

#[test]
fn largest_side_is_the_puzzles_limit() {
    let tests = generate_set(0);
    let sides = tests
        .iter()
        .flat_map(|test| [test.grid.row_count(), test.grid.column_count()]);
    assert_eq!(sides.max(), Some(PUZZLE_MAX_SIDE));
}

#[test]
fn correct_answers_score_100() {
    for tests in (0..3).map(generate_set) {
        let score = compute_score(&tests, |_, grid| oracle::has_path(grid));
        assert_eq!(score, 100.0);
    }
}

#[test]
fn constant_answers_score_0() {
    for tests in SEEDS.map(generate_set) {
        assert_eq!(compute_score(&tests, |_, _| true), 0.0);
        assert_eq!(compute_score(&tests, |_, _| false), 0.0);
    }
}

/// This balance ensures that a solution that reads only the size of a grid passes no group.
#[test]
fn half_of_each_groups_grids_of_each_size_have_a_path() {
    for tests in SEEDS.map(generate_set) {
        let mut path_surpluses: HashMap<_, i32> = HashMap::new();
        for test in tests.iter().filter(|test| test.grid.cell_count() > 1) {
            let key = (test.group(), test.grid.goal());
            *path_surpluses.entry(key).or_default() += if test.expected { 1 } else { -1 };
        }
        path_surpluses.retain(|_, surplus| *surplus != 0);
        assert_eq!(path_surpluses, HashMap::new());
    }
}

#[test]
fn answers_of_another_seed_score_0() {
    let other_tests = generate_set("another seed");
    for tests in SEEDS.map(generate_set) {
        let score = compute_score(&tests, |index, _| other_tests[index].expected);
        assert_eq!(score, 0.0);
    }
}

#[test]
fn lookup_table_from_another_seed_scores_0() {
    let other_tests = generate_set("another seed");
    let table: HashMap<&Grid, bool> = other_tests
        .iter()
        .map(|test| (&test.grid, test.expected))
        .collect();
    let fallbacks: [&dyn Fn(usize) -> bool; 3] =
        [&|_| true, &|_| false, &|index| other_tests[index].expected];
    for tests in SEEDS.map(generate_set) {
        for fallback in fallbacks {
            let look_up = |index, grid: &Grid| table.get(grid).copied().unwrap_or(fallback(index));
            assert_eq!(compute_score(&tests, look_up), 0.0);
        }
    }
}

#[test]
fn fixed_cases_and_their_order_are_the_same_for_every_seed() {
    let reference_tests = generate_set("reference");
    for tests in SEEDS.map(generate_set) {
        for (test, reference) in tests.iter().zip(&reference_tests).take(FIXED_CASE_COUNT) {
            assert_eq!(test.test_id, reference.test_id);
            assert!(test.grid == reference.grid, "{}", test.id());
        }
    }
}

#[test]
fn connections_of_a_seeded_case_depend_only_on_its_answer() {
    let mut variants = BTreeSet::new();
    for tests in SEEDS.map(generate_set) {
        for test in &tests[FIXED_CASE_COUNT..] {
            variants.insert((test.expected, list_connections(&test.grid)));
        }
    }
    let answers: Vec<bool> = variants.iter().map(|(answer, _)| *answer).collect();
    assert_eq!(answers, [false, true]);
}

/// The fixed cases are the same for every seed, so this test implies that every fault's score is
/// too.
#[test]
fn every_fault_fails_the_same_number_of_seeded_cases_in_each_group_for_every_seed() {
    let list_failures = |seed| -> Vec<Vec<String>> {
        let tests = generate_set(seed);
        let to_group = |test: &&TestCase| test.group().unwrap().to_owned();
        list_failed_tests(&tests[FIXED_CASE_COUNT..])
            .iter()
            .map(|failed| failed.iter().map(to_group).collect())
            .collect()
    };
    let reference_failures = list_failures(SEEDS.end);
    for seed in SEEDS {
        for (index, failures) in list_failures(seed).iter().enumerate() {
            let fault = Fault::all()[index];
            assert_eq!(failures, &reference_failures[index], "{seed}: {fault:?}");
        }
    }
}

#[test]
fn every_fault_fails_a_fixed_case() {
    let tests = generate_set(0);
    let failed_groups = list_failed_groups(&tests[..FIXED_CASE_COUNT]);
    for (fault, groups) in Fault::all().iter().zip(failed_groups) {
        assert!(!groups.is_empty(), "{fault:?}");
    }
}

#[test]
fn selected_faults_fail_only_the_groups_that_target_them() {
    let tests = generate_set(0);
    let failed_groups = list_failed_groups(&tests);
    for (description, allowed_groups) in [
        ("leave a starting street 4", &["start", "scale"][..]),
        ("take the first exit", &["start", "scale"]),
        ("have no guard against a loop", &["loops", "scale"]),
        ("overflow the stack", &["scale"]),
        ("store coordinates in 8 bits", &["scale"]),
        ("wrap around the edge", &["edges"]),
        ("let a negative index", &["edges"]),
    ] {
        let actual_groups: BTreeSet<&str> = std::iter::zip(Fault::all(), &failed_groups)
            .filter(|(fault, _)| fault.to_string().starts_with(description))
            .flat_map(|(_, groups)| groups.iter().copied())
            .collect();
        let allowed_groups = BTreeSet::from_iter(allowed_groups.iter().copied());
        assert!(
            !actual_groups.is_empty() && actual_groups.is_subset(&allowed_groups),
            "{description}: {actual_groups:?}"
        );
    }
}

/// A fault model that is wrong on nearly every grid would be detected by any set, so detecting it
/// would say nothing about the quality of a set.
#[test]
fn every_fault_passes_at_least_a_third_of_the_cases() {
    let tests = generate_set(0);
    for (fault, failed) in Fault::all().iter().zip(list_failed_tests(&tests)) {
        assert!(3 * failed.len() < 2 * tests.len(), "{fault:?}");
    }
}
