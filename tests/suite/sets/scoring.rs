//! The group scores and hints that a generated set produces.

use streetgrid::grading::faults::{AnalyzedGrid, Fault};
use streetgrid::grading::marking::{Sheet, TestResult};
use streetgrid::grading::sets::TestCase;
use streetgrid::puzzle::WalkEnd;

use super::generate_set;

/// Returns the scorecard of `solve`, which is called with each index and test, in order.
fn build_scorecard(tests: &[TestCase], solve: impl Fn(usize, &TestCase) -> bool) -> Sheet {
    let mut scorecard = Sheet::default();
    for (index, test) in tests.iter().enumerate() {
        let result = TestResult::from_answer(solve(index, test), test.expected);
        scorecard.add(test, &result);
    }
    scorecard
}

fn is_in_loops_or_edges_group(test: &TestCase) -> bool {
    matches!(test.group(), Some("loops" | "edges"))
}

/// Returns each fault that neither hangs nor crashes on any case, with the hint that its answers
/// produce.
fn list_fault_hints() -> Vec<(Fault, Option<String>)> {
    let tests = generate_set(0);
    let analyzed_grids: Vec<_> = tests
        .iter()
        .map(|test| AnalyzedGrid::new(&test.grid))
        .collect();
    let find_hint = |&fault: &Fault| {
        let answers = analyzed_grids.iter().map(|grid| fault.answer(grid));
        let answers: Vec<bool> = answers.collect::<Option<_>>()?;
        let hint = build_scorecard(&tests, |index, _| answers[index]).find_hint();
        Some((fault, hint))
    };
    Fault::all().iter().filter_map(find_hint).collect()
}

#[test]
fn each_group_is_worth_a_fifth() {
    let scorecard = build_scorecard(&generate_set(0), |_, test| {
        test.expected != is_in_loops_or_edges_group(test)
    });
    let groups = scorecard.score().unwrap().groups;
    let actual: Vec<_> = groups
        .iter()
        .map(|group| (&*group.name, group.get_earned_weight()))
        .collect();
    let expected = [
        ("start", 0.2),
        ("connections", 0.2),
        ("loops", 0.0),
        ("edges", 0.0),
        ("scale", 0.2),
    ];
    assert_eq!(actual, expected);
}

#[test]
fn smallest_failure_is_the_first_failed_test_with_the_fewest_cells() {
    let tests = generate_set(0);
    let scorecard = build_scorecard(&tests, |_, test| {
        test.expected != is_in_loops_or_edges_group(test)
    });
    let failed_tests = tests.iter().filter(|test| is_in_loops_or_edges_group(test));
    let expected = failed_tests.min_by_key(|test| test.grid.cell_count());
    let actual = &scorecard.get_smallest_failure().unwrap().test;
    assert_eq!(actual.id(), expected.unwrap().id());
}

#[test]
fn hint_never_names_another_fault() {
    for (fault, hint) in list_fault_hints() {
        let Some(hint) = hint else { continue };
        let is_accurate = hint.contains(&fault.to_string()) || hint.contains("large grids");
        assert!(is_accurate, "{fault}: {hint}");
    }
}

#[test]
fn hint_names_more_than_120_faults() {
    let is_named = |(fault, hint): &(Fault, Option<String>)| {
        hint.as_ref()
            .is_some_and(|hint| hint.contains(&fault.to_string()))
    };
    let named_count = list_fault_hints().into_iter().filter(is_named).count();
    assert!(named_count > 120, "{named_count}");
}

/// The hint must distinguish this fault from one that marks a cell as visited too early, although
/// both give the same answers on most grids.
#[test]
fn hint_identifies_a_search_that_stops_at_the_first_mismatch() {
    let scorecard = build_scorecard(&generate_set(0), |_, test| {
        test.expected && test.grid.walks().all(|walk| walk.end != WalkEnd::Mismatch)
    });
    let hint = scorecard.find_hint().unwrap();
    assert!(hint.contains("do not connect"), "{hint}");
}

#[test]
fn hint_identifies_a_constant_answer() {
    let hint = build_scorecard(&generate_set(0), |_, _| true)
        .find_hint()
        .unwrap();
    assert!(hint.contains("true"), "{hint}");
}

#[test]
fn correct_answers_get_no_hint() {
    let scorecard = build_scorecard(&generate_set(0), |_, test| test.expected);
    assert_eq!(scorecard.find_hint(), None);
}

#[test]
fn too_few_answers_get_no_hint() {
    let scorecard = build_scorecard(&generate_set(0)[..100], |_, _| true);
    assert_eq!(scorecard.find_hint(), None);
}

#[test]
fn answers_that_match_no_fault_get_no_hint() {
    let scorecard = build_scorecard(&generate_set(0), |index, test| {
        test.expected != index.is_multiple_of(7)
    });
    assert_eq!(scorecard.find_hint(), None);
}
