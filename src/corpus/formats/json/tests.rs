//! Tests of JSON structure and error recovery. `record::tests` covers the meaning of keys.

use super::{MAX_PROVISIONAL_CELLS, MAX_PROVISIONAL_ITEMS, PROBLEM_SLUG};
use crate::corpus::formats::test_support::Outcome::{self, *};
use crate::corpus::formats::test_support::{make_grid, parse_cases, parse_items, parse_text};
use crate::corpus::formats::{FileFormat, Item, ParserOptions, create_parser};
use crate::corpus::scanner::Scanner;
use crate::corpus::{Diagnostic, FileError, JsonSyntaxError, Keys, Options};
use crate::puzzle::Reason;

/// A list of chat messages that would give two findings if it were searched.
const MESSAGES: &str = r#""messages":[{"content":"grid = [[2]]"},{"content":"true"}]"#;

fn parse_json(text: &str) -> Vec<Outcome> {
    parse_text(FileFormat::Json, text)
}

fn make_token_error(line: u64, expected: &'static str, found: &str) -> Diagnostic {
    let found = found.to_owned();
    let error = JsonSyntaxError::UnexpectedToken { expected, found };
    Diagnostic::JsonSyntax { line, error }
}

#[test]
fn grid_and_label_may_be_a_pair() {
    let expected = [
        Labelled(1, make_grid("[[1]]"), true),
        Unlabelled(2, make_grid("[[2]]")),
    ];
    assert_eq!(parse_json("[[[[1]],true],\n[[2]]]"), expected);
}

#[test]
fn cells_may_be_strings_or_whole_floats() {
    for text in [r#"{"grid":[["1","2"]]}"#, r#"{"args":[[[1.0,2.0]]]}"#] {
        assert_eq!(parse_json(text), [Unlabelled(1, make_grid("[[1,2]]"))]);
    }
}

#[test]
fn invalid_literal_in_valid_json_is_an_invalid_grid() {
    let outcomes = parse_json(r#"{"grid":[[1,"two"]],"expected":true}"#);
    assert_eq!(outcomes, [InvalidGrid(1, Reason::Syntax)]);
}

#[test]
fn top_level_label_is_reported() {
    let outcomes = parse_json(r#"["true"]"#);
    assert_eq!(outcomes, [Unassociated(1, Diagnostic::LabelOutsideRecord)]);
}

#[test]
fn truncated_record_does_not_affect_the_following_records() {
    for first_line in [r#"{"grid":[[1,"#, r#"{"grid":"#, r#"{"id":"a"#] {
        let outcomes = parse_json(&format!(
            "{first_line}\n{{\"grid\":[[2]]}}\n{{\"grid\":[[3]]}}"
        ));
        assert!(matches!(
            outcomes[0],
            InvalidRecord(1, Diagnostic::JsonSyntax { .. })
        ));
        let expected = [
            Unlabelled(2, make_grid("[[2]]")),
            Unlabelled(3, make_grid("[[3]]")),
        ];
        assert_eq!(outcomes[1..], expected, "{first_line}");
    }
}

#[test]
fn malformed_record_keeps_its_id() {
    let cases = parse_cases(
        FileFormat::Json,
        r#"{"id":"a","grid" [[1]]}"#,
        Keys::default(),
    );
    assert_eq!(cases[0].id.as_deref(), Some("a"));
}

#[test]
fn parsing_resumes_within_a_list_after_a_malformed_record() {
    let expected = [
        Unlabelled(1, make_grid("[[1]]")),
        InvalidRecord(1, make_token_error(1, "':'", "'['")),
        Unlabelled(1, make_grid("[[3]]")),
    ];
    assert_eq!(
        parse_json(r#"[{"grid":[[1]]},{"grid" [[2]]},{"grid":[[3]]}]"#),
        expected
    );
}

#[test]
fn missing_comma_between_records_loses_neither_record() {
    let expected = [
        Unlabelled(1, make_grid("[[1]]")),
        InvalidRecord(1, make_token_error(1, "',' or ']'", "'{'")),
        Unlabelled(1, make_grid("[[2]]")),
    ];
    assert_eq!(parse_json(r#"[{"grid":[[1]]}{"grid":[[2]]}]"#), expected);
}

#[test]
fn unclosed_list_is_reported_after_its_cases() {
    for (opening, line) in [("[", 3), (r#"{"tests":["#, 1)] {
        let expected = [
            Unlabelled(2, make_grid("[[1]]")),
            InvalidRecord(
                line,
                make_token_error(3, "',' or ']'", "the end of the text"),
            ),
        ];
        assert_eq!(
            parse_json(&format!("{opening}\n {{\"grid\":[[1]]}}")),
            expected
        );
    }
}

#[test]
fn nesting_beyond_the_limit_invalidates_only_its_record() {
    for (key, opening) in [("a", "["), ("output", "[1,")] {
        let text = format!(
            "{{\"{key}\":{}\n{{\"grid\":[[2]]}}",
            opening.repeat(100_000)
        );
        let error = JsonSyntaxError::NestingTooDeep { limit: 64 };
        let expected = [
            InvalidRecord(1, Diagnostic::JsonSyntax { line: 1, error }),
            Unlabelled(2, make_grid("[[2]]")),
        ];
        assert_eq!(parse_json(&text), expected);
    }
}

#[test]
fn nested_list_of_a_complete_case_is_not_searched_in_any_key_order() {
    for text in [
        format!(r#"{{{MESSAGES},"grid":[[1]],"label":true}}"#),
        format!(r#"{{"grid":[[1]],{MESSAGES},"label":true}}"#),
        format!(r#"{{"input":"[[1]]","output":true,"log":{{{MESSAGES}}}}}"#),
        format!(r#"{{"a":{{"grid":[[1]],"label":true,{MESSAGES}}}}}"#),
        r#"{"task_id":"t1","turns":[{"input":"x","output":1}],"grid":[[1]],"label":1}"#.to_owned(),
    ] {
        assert_eq!(
            parse_json(&text),
            [Labelled(1, make_grid("[[1]]"), true)],
            "{text}"
        );
    }
}

#[test]
fn nested_list_is_read_unless_its_object_is_a_complete_case() {
    let tests = r#""tests":[{"grid":[[2]],"expected":true}]"#;
    for members in [
        r#""grid":[[1]]"#,
        r#""grid":"10x10","label":"easy""#,
        r#""sample":{"grid":[[1]],"expected":true}"#,
        r#""inputs":[[[1]],[[3]]],"outputs":[true,true]"#,
    ] {
        let outcomes = parse_json(&format!("{{{members},{tests}}}"));
        assert_eq!(
            outcomes[0],
            Labelled(1, make_grid("[[2]]"), true),
            "{members}"
        );
    }
}

#[test]
fn complete_cases_in_a_long_nested_list_discard_their_own_lists() {
    let record = format!(r#"{{{MESSAGES},"grid":[[1]],"label":true}}"#);
    let record_count = 2 * MAX_PROVISIONAL_ITEMS;
    let outcomes = parse_json(&format!(
        r#"{{"tests":[{}]}}"#,
        vec![record; record_count].join(",")
    ));
    assert_eq!(outcomes.len(), record_count);
    assert!(
        outcomes
            .iter()
            .all(|outcome| matches!(outcome, Labelled(..)))
    );
}

/// Returns how many records of a nested list are consumed before the first item is returned.
fn count_withheld_records(grid: &str, record_count: usize) -> u64 {
    let records = format!("{{\"grid\":{grid}}},\n").repeat(record_count);
    let mut scanner = Scanner::from_text(format!("{{\"tests\":[{records}]}}\n").into_bytes(), 1);
    let options = ParserOptions::new(&Options::default());
    create_parser(FileFormat::Json, &mut scanner, &options, false).next();
    scanner.line_number()
}

#[test]
fn provisional_item_count_is_bounded() {
    let withheld_count = count_withheld_records("[[1]]", 2 * MAX_PROVISIONAL_ITEMS);
    assert_eq!(withheld_count, MAX_PROVISIONAL_ITEMS as u64 + 1);
}

#[test]
fn provisional_cell_count_is_bounded() {
    let grid = format!("{:?}", vec![vec![1; 1000]; 1000]);
    assert_eq!(
        count_withheld_records(&grid, 12),
        MAX_PROVISIONAL_CELLS / 1_000_000 + 1
    );
}

#[test]
fn data_set_with_another_problem_is_a_fatal_error() {
    let text = r#"{"tests":[{"input":"xs = [4,5]","output":"9"}],"slug":"add-up"}"#;
    let items = parse_items(FileFormat::Json, &text.repeat(2), Keys::default());
    let [
        Item::FatalError(FileError::OtherProblems {
            problem_name,
            name_key,
            cases_key,
        }),
    ] = &items[..]
    else {
        panic!("unexpected items: {items:?}");
    };
    assert_eq!(
        [problem_name, name_key, cases_key],
        ["add-up", "slug", "tests"]
    );
}

#[test]
fn malformed_case_of_this_problem_is_not_a_fatal_error() {
    let text = format!(r#"{{"slug":"{PROBLEM_SLUG}","tests":[{{"input":"[4,5]"}}]}}"#);
    assert_eq!(parse_json(&text), [InvalidGrid(1, Reason::Syntax)]);
}

#[test]
fn fast_path_agrees_with_the_general_parser() {
    const MEMBERS: [&str; 12] = [
        r#""id":"a\n""#,
        r#""id": 17"#,
        r#""id":null"#,
        r#""grid":[[4,1]]"#,
        r#""grid": [[1], [2]]"#,
        r#""grid":[[7]]"#,
        r#""grid":[[[1]]]"#,
        r#""grid":[[1,]"#,
        r#""expected":true"#,
        r#""expected": 0"#,
        r#""expected":"no""#,
        r#""expected":maybe"#,
    ];
    for first in MEMBERS {
        for second in MEMBERS {
            for third in MEMBERS {
                let parse_records = |prefix: &str| {
                    let text = format!(
                        "{{{prefix}{first},{second},{third}}}\n{{{prefix}{first},{second}}}"
                    );
                    parse_items(FileFormat::Json, &text, Keys::default())
                };
                let actual = parse_records("");
                // An unrecognized key disables both the JSON fast path and the fast path of
                // `RecordReader`.
                let expected = parse_records(r#""x":"y","#);
                assert_eq!(
                    format!("{actual:?}"),
                    format!("{expected:?}"),
                    "{first},{second},{third}"
                );
            }
        }
    }
}
