//! `streetgrid audit`, and the library's checks behind it.

use streetgrid::corpus::{Corpus, Options};
use streetgrid::grading::IncompleteSet;
use streetgrid::grading::audit::{Audit, CaseFinding, GuessingStrategy};
use streetgrid::grading::sets::GridTooLarge;
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::puzzle::Grid;
use streetgrid::validation::ValidatedCase;

use crate::harness::TestDirectory;

const PUZZLE_EXAMPLES: &str = "[[2,4,3],[6,5,2]]\n[[1,2,1],[1,2,1]]\n[[1,1,2]]\n";

/// Returns the audit of `corpus`, and the findings of all its cases.
fn run_audit(corpus: &str) -> (Audit, Vec<CaseFinding>) {
    let directory = TestDirectory::new();
    let path = directory.write("corpus", corpus).path("corpus");
    let mut audit = Audit::default();
    let mut findings = Vec::new();
    for entry in Corpus::read(vec![path], Options::default()).flatten() {
        let case = entry.unwrap();
        let verdict = case.grid.as_ref().map(Grid::has_path).map_err(Clone::clone);
        findings.extend(audit.add_case(ValidatedCase { case, verdict }).err());
    }
    (audit, findings)
}

/// Generates a corpus in which only the large grids have a path.
fn generate_size_biased_corpus() -> String {
    let mut generator = GridGenerator::new(1);
    let generate_pair = |side| {
        let large = generator.generate_with_path(side, side, PathPattern::Winding { percent: 50 });
        let small = generator.generate_random(4, side - 5);
        format!("{}\n{small}\n", large.grid())
    };
    (10..30).map(generate_pair).collect()
}

/// Formats one record with the id `N-of-4` for each `N` in `numbers`.
fn format_numbered_set(numbers: &[u8]) -> String {
    let format_record =
        |(number, street)| format!("{{\"id\":\"{number}-of-4\",\"grid\":[[1,{street}]]}}\n");
    numbers.iter().zip(1..).map(format_record).collect()
}

#[test]
fn supplementary_cases_make_a_weak_set_pass_the_audit() {
    for corpus in [PUZZLE_EXAMPLES, &generate_size_biased_corpus()] {
        let directory = TestDirectory::new();
        directory
            .write("weak", corpus)
            .run("audit weak --gaps gaps")
            .assert_exit_code(1);
        directory
            .run("convert weak gaps --format kattis --out streets")
            .assert_exit_code(0);
        directory.run("audit streets").assert_exit_code(0);
    }
}

#[test]
fn audit_generates_fewer_than_150_supplementary_cases() {
    for corpus in [PUZZLE_EXAMPLES, &generate_size_biased_corpus()] {
        let (audit, _) = run_audit(corpus);
        let tests = audit.generate_supplementary_cases(&"seed".parse().unwrap());
        assert!((1..150).contains(&tests.len()), "{}", tests.len());
    }
}

#[test]
fn report_has_one_line_for_each_category_of_undetected_faults() {
    let (audit, _) = run_audit(PUZZLE_EXAMPLES);
    let output = TestDirectory::new()
        .run_with_stdin("audit -", PUZZLE_EXAMPLES)
        .assert_exit_code(1);
    assert_eq!(audit.list_undetected_faults().len(), 8);
    assert_eq!(output.stdout.matches("not detected:").count(), 8);
}

#[test]
fn detects_answers_that_are_predictable_from_the_grid_size() {
    let (audit, _) = run_audit(&generate_size_biased_corpus());
    let strategies = audit.list_guessing_strategies();
    let [GuessingStrategy::ByCellCount(rule)] = strategies[..] else {
        panic!("{strategies:?}");
    };
    assert_eq!((rule.threshold, rule.answer_above), (4 * 24, true));
}

#[test]
fn detects_cases_that_are_sorted_by_answer() {
    let set = TestDirectory::new().run("generate").stdout;
    let mut lines: Vec<&str> = set.split_inclusive('\n').collect();
    lines.sort_by_key(|line| line.contains("true"));
    let (audit, _) = run_audit(&lines.concat());
    let strategies = audit.list_guessing_strategies();
    let [GuessingStrategy::ByIndex(rule)] = strategies[..] else {
        panic!("{strategies:?}");
    };
    assert_eq!((rule.score, rule.answer_above), (1.0, true));
}

#[test]
fn detects_imbalanced_answers() {
    let (audit, _) = run_audit("[[1]]\n[[2]]\n[[3]]\n[[1,1]]\n[[1,2]]\n");
    let expected = GuessingStrategy::Constant {
        path_count: 4,
        no_path_count: 1,
    };
    assert_eq!(audit.list_guessing_strategies(), [expected]);
}

#[test]
fn reports_a_duplicate_with_the_location_of_the_first_occurrence() {
    let (_, findings) = run_audit("[[2]]\n[[1]]\n[[1]]\n");
    let [CaseFinding::Duplicate { first_location }] = &findings[..] else {
        panic!("{findings:?}");
    };
    assert_eq!(first_location.as_ref().unwrap().line, 2);
}

#[test]
fn reports_a_grid_beyond_the_puzzles_limit() {
    let (_, findings) = run_audit(&format!("[[{}1]]", "1,".repeat(300)));
    let [CaseFinding::TooLarge(actual)] = findings[..] else {
        panic!("{findings:?}");
    };
    let expected = GridTooLarge {
        row_count: 1,
        column_count: 301,
    };
    assert_eq!(actual, expected);
}

#[test]
fn command_prints_each_finding_with_its_location() {
    TestDirectory::new()
        .run_with_stdin("audit -", "[[1]]\nfalse\n[[1]]\n[[9]]\n")
        .assert_exit_code(1)
        .assert_stdout_contains("stdin:1: wrong label")
        .assert_stdout_contains("stdin:3: duplicate of stdin:1")
        .assert_stdout_contains("stdin:4: invalid grid");
}

#[test]
fn numbered_set_in_any_order_is_complete() {
    let (audit, _) = run_audit(&format_numbered_set(&[3, 1, 4, 2]));
    assert_eq!(audit.find_incomplete_set(), None);
}

#[test]
fn truncated_set_is_incomplete() {
    let (audit, _) = run_audit(&format_numbered_set(&[1, 2, 3]));
    let expected = IncompleteSet::WrongCount {
        set_size: 4,
        case_count: 3,
    };
    assert_eq!(audit.find_incomplete_set(), Some(expected));
}

#[test]
fn set_with_missing_and_repeated_numbers_is_incomplete() {
    // The second list has the same sum as 1, 2, 3, 4.
    for numbers in [[2, 2, 3, 4], [2, 3, 2, 3]] {
        let (audit, _) = run_audit(&format_numbered_set(&numbers));
        let expected = IncompleteSet::WrongNumbers { set_size: 4 };
        assert_eq!(audit.find_incomplete_set(), Some(expected));
    }
}

#[test]
fn command_reports_an_incomplete_set_as_a_finding() {
    TestDirectory::new()
        .run_with_stdin("audit -", format_numbered_set(&[1, 2, 3]))
        .assert_exit_code(1)
        .assert_stderr_contains("1 finding");
}

#[test]
fn incomplete_or_invalid_set_gives_no_score() {
    let complete = format_numbered_set(&[1, 2, 3, 4]);
    for (corpus, options) in [
        (&*format_numbered_set(&[1, 2, 3]), ""),
        (&*format_numbered_set(&[2, 2, 3, 4]), ""),
        (&complete[..complete.len() - 5], ""),
        (&*complete, "--max-side 1 "),
    ] {
        let arguments = format!("grade - {options}--format score -- echo true");
        let output = TestDirectory::new().run_with_stdin(&arguments, corpus);
        assert_eq!(output.assert_exit_code(2).stdout, "");
    }
}
