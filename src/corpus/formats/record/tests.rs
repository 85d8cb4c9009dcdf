//! Tests of key selection, written as JSON records.

use crate::corpus::formats::FileFormat;
use crate::corpus::formats::test_support::Outcome::{self, *};
use crate::corpus::formats::test_support::{
    make_grid, parse_cases, parse_text, parse_text_with_keys,
};
use crate::corpus::{Diagnostic, Keys, LabelError};

fn parse_json(text: &str) -> Vec<Outcome> {
    parse_text(FileFormat::Json, text)
}

/// Parses a record that has the grid `[[1]]` and `other_members`.
fn parse_record(other_members: &str) -> Vec<Outcome> {
    parse_json(&format!(r#"{{"grid":[[1]],{other_members}}}"#))
}

fn list_ids(text: &str, keys: Keys) -> Vec<String> {
    let cases = parse_cases(FileFormat::Json, text, keys);
    cases
        .into_iter()
        .map(|case| case.id.unwrap().into())
        .collect()
}

#[test]
fn other_fields_of_a_labelled_record_are_not_searched() {
    for member in [
        r#""prompt":"Input: grid = [[2]]""#,
        r#""path":[[1,1],[1,2]]"#,
        r#""input":"[[2]]""#,
        r#""response":"false""#,
        r#""is_valid":false"#,
        r#""model":{"output":false,"grid":[[2]]}"#,
        r#""first":{"result":1},"second":{"result":0}"#,
    ] {
        for members in [
            format!(r#""label":true,{member}"#),
            format!(r#"{member},"label":true"#),
        ] {
            assert_eq!(
                parse_record(&members),
                [Labelled(1, make_grid("[[1]]"), true)],
                "{members}"
            );
        }
    }
}

#[test]
fn another_label_key_is_used_if_a_generic_key_has_no_boolean() {
    for value in [r#""ok""#, "null", r#"{"status":"ok"}"#, r#"["a","b"]"#] {
        let outcomes = parse_record(&format!(r#""result":{value},"label":true"#));
        assert_eq!(outcomes, [Labelled(1, make_grid("[[1]]"), true)], "{value}");
    }
}

#[test]
fn malformed_label_is_reported() {
    for members in [
        r#""result":"maybe""#,
        r#""expected":"maybe","output":true"#,
        r#""answer":"maybe","output":true"#,
    ] {
        let error = LabelError::NotBoolean {
            text: "maybe".into(),
        };
        assert_eq!(parse_record(members), [InvalidLabel(1, error)], "{members}");
    }
}

#[test]
fn contradictory_label_keys_are_reported() {
    for (key, other_key) in [
        ("output", "label"),
        ("answer", "output"),
        ("result", "label"),
    ] {
        let error = LabelError::ContradictoryKeys {
            key: key.into(),
            other_key: other_key.into(),
        };
        let outcomes = parse_record(&format!(r#""{other_key}":true,"{key}":false"#));
        assert_eq!(outcomes, [InvalidLabel(1, error)]);
    }
}

#[test]
fn contradictory_label_columns_are_reported_for_each_row() {
    let error = LabelError::ContradictoryKeys {
        key: "result".into(),
        other_key: "label".into(),
    };
    let outcomes = parse_json(r#"{"grid":[[[1]],[[2]]],"result":[1,0],"label":[1,1]}"#);
    assert_eq!(
        outcomes,
        [
            Labelled(1, make_grid("[[1]]"), true),
            InvalidLabel(1, error)
        ]
    );
}

#[test]
fn expected_key_overrides_the_output_of_a_solution() {
    let outcomes = parse_record(r#""output":false,"expected_output":true"#);
    assert_eq!(outcomes, [Labelled(1, make_grid("[[1]]"), true)]);
}

#[test]
fn possible_label_in_an_unlabelled_record_is_reported() {
    for (members, key) in [
        (r#""target":0"#, "target"),
        (r#""is_valid":"T""#, "is_valid"),
        (r#""meta":{"ok":"yes"}"#, "meta.ok"),
        (r#""expected":null,"output":true"#, "output"),
    ] {
        let error = LabelError::PossibleLabelKey { key: key.into() };
        assert_eq!(parse_record(members), [InvalidLabel(1, error)]);
    }
}

#[test]
fn value_0_or_1_under_a_numeric_key_is_not_a_label() {
    assert_eq!(
        parse_record(r#""rows":1,"seed":0"#),
        [Unlabelled(1, make_grid("[[1]]"))]
    );
}

#[test]
fn second_grid_in_an_unlabelled_record_is_reported() {
    let cause = Diagnostic::GridUnderOtherKey { key: "next".into() };
    assert_eq!(parse_record(r#""next":[[2]]"#), [InvalidRecord(1, cause)]);
}

#[test]
fn repetition_of_the_grid_is_not_a_second_grid() {
    let outcomes = parse_record(r#""copy":[[1]],"prompt":"Solve grid = [[1]].""#);
    assert_eq!(outcomes, [Unlabelled(1, make_grid("[[1]]"))]);
}

#[test]
fn label_of_a_nested_case_does_not_hide_its_grid() {
    let cause = Diagnostic::GridUnderOtherKey { key: "grid".into() };
    let outcomes = parse_record(r#""other":{"grid":[[2]],"expected":true}"#);
    assert_eq!(outcomes, [InvalidRecord(1, cause)]);
}

#[test]
fn duplicate_key_with_different_values_is_reported() {
    for (text, key) in [
        (r#"{"grid":[[1]],"grid":[[2]],"expected":true}"#, "grid"),
        (
            r#"{"grid":[[1]],"expected":true,"expected":false}"#,
            "expected",
        ),
        (
            r#"{"id":"r","a":{"grid":[[1]]},"b":{"grid":[[2]]}}"#,
            "grid",
        ),
    ] {
        let cause = Diagnostic::DuplicateKey { key: key.into() };
        assert_eq!(parse_json(text), [InvalidRecord(1, cause)], "{text}");
    }
}

#[test]
fn null_grid_is_an_invalid_record() {
    assert_eq!(
        parse_json(r#"{"grid":null}"#),
        [InvalidRecord(1, Diagnostic::InvalidGridType)]
    );
}

#[test]
fn record_without_a_grid_is_ignored_before_the_first_case() {
    let expected = [
        Unlabelled(2, make_grid("[[1]]")),
        InvalidRecord(3, Diagnostic::MissingGrid),
    ];
    assert_eq!(
        parse_json("{\"version\":2}\n{\"grid\":[[1]]}\n{\"version\":2}"),
        expected
    );
}

#[test]
fn grid_under_an_unknown_key_is_reported_with_its_path() {
    let text = r#"{"a":{"grid":[[1]],"expected":true},"b":{"gird":[[2]],"expected":true}}"#;
    let cause = Diagnostic::GridUnderOtherKey {
        key: "b.gird".into(),
    };
    assert_eq!(parse_json(text), [InvalidRecord(1, cause)]);
}

#[test]
fn examples_inside_strings_are_distinguished_from_grids_under_another_key() {
    for value in [
        r#""Input: [[1]]""#,
        r#"["Input: [[1]]"]"#,
        r#"["grid = [[1]]\n","print()"]"#,
    ] {
        let cause = Diagnostic::CasesInString { key: "text".into() };
        assert_eq!(
            parse_json(&format!(r#"{{"text":{value}}}"#)),
            [Unassociated(1, cause)]
        );
    }
}

#[test]
fn map_columns_are_matched_by_key() {
    let text = r#"{"grid":{"a":[[1]],"b":"[[2]]"},"expected":{"b":false,"a":true}}"#;
    let expected = [
        Labelled(1, make_grid("[[1]]"), true),
        Labelled(1, make_grid("[[2]]"), false),
    ];
    assert_eq!(parse_json(text), expected);
}

#[test]
fn other_columns_next_to_labelled_grids_are_not_searched() {
    let text = r#"{"grid":{"0":[[1]]},"label":{"0":true},"prompt":{"0":"Input: [[2]]"}}"#;
    assert_eq!(parse_json(text), [Labelled(1, make_grid("[[1]]"), true)]);
}

#[test]
fn second_list_next_to_inputs_is_reported() {
    let text = r#"{"inputs":[[[1]],[[2]]],"outputs":[1,1],"hidden":[[[3]],[[4]]]}"#;
    let cause = Diagnostic::GridUnderOtherKey {
        key: "hidden".into(),
    };
    assert_eq!(parse_json(text)[0], Unassociated(1, cause));
}

#[test]
fn nested_columns_may_contain_contest_text() {
    let text =
        r#"{"title":"t","tests":{"input":["1 1\n1\n","1 1\n2\n"],"output":["yes\n","no\n"]}}"#;
    let expected = [
        Labelled(1, make_grid("[[1]]"), true),
        Labelled(1, make_grid("[[2]]"), false),
    ];
    assert_eq!(parse_json(text), expected);
}

#[test]
fn label_column_of_another_length_is_not_used() {
    let cause = Diagnostic::LabelColumnMismatch {
        grid_count: 2,
        label_count: 1,
    };
    let expected = [
        Unassociated(1, cause),
        Unlabelled(1, make_grid("[[1]]")),
        Unlabelled(1, make_grid("[[2]]")),
    ];
    assert_eq!(
        parse_json(r#"{"args":[[[1]],[[2]]],"expected":true}"#),
        expected
    );
}

#[test]
fn keys_of_a_map_of_records_are_fallback_ids() {
    let text = r#"{"a":{"grid":[[1]]},"b":{"id":"own","grid":[[2]]}}"#;
    assert_eq!(list_ids(text, Keys::default()), ["a", "own"]);
}

#[test]
fn user_keys_take_priority_over_default_keys() {
    let keys = Keys {
        grid: Some("board".into()),
        expected: Some("is_valid".into()),
        id: Some("name".into()),
    };
    let text = r#"{"id":1,"name":"n","grid":[[1]],"board":[[2]],"expected":false,"isValid":true}"#;
    let outcomes = parse_text_with_keys(FileFormat::Json, text, keys.clone());
    assert_eq!(outcomes, [Labelled(1, make_grid("[[2]]"), true)]);
    assert_eq!(list_ids(text, keys), ["n"]);
}

#[test]
fn user_path_selects_one_of_several_nested_grids() {
    let keys = Keys {
        grid: Some("problem.grid".into()),
        ..Keys::default()
    };
    let text = r#"{"other":{"grid":[[1]]},"problem":{"grid":[[2]]},"expected":true}"#;
    let outcomes = parse_text_with_keys(FileFormat::Json, text, keys);
    assert_eq!(outcomes, [Labelled(1, make_grid("[[2]]"), true)]);
}

#[test]
fn outermost_id_is_used() {
    let text = r#"{"problem":{"id":1391,"grid":[[1]]},"id":"outer"}"#;
    assert_eq!(list_ids(text, Keys::default()), ["outer"]);
}

#[test]
fn source_id_is_kept_and_is_not_a_possible_label() {
    let cases = parse_cases(
        FileFormat::Json,
        r#"{"grid":[[1]],"source_id":1}"#,
        Keys::default(),
    );
    assert_eq!(cases[0].source_id.as_deref(), Some("1"));
    assert_eq!(cases[0].label.error(), None);
}

#[test]
fn object_under_the_grid_key_is_searched_if_it_has_no_grid_key() {
    let cause = Diagnostic::GridUnderOtherKey {
        key: "grid.cells".into(),
    };
    let outcomes = parse_json(r#"{"grid":{"id":1,"cells":[[1]]},"expected":"?"}"#);
    assert_eq!(outcomes, [Unassociated(1, cause)]);
}
