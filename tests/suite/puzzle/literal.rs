//! Parsing and formatting of grid literals.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use regex::Regex;
use streetgrid::puzzle::{Grid, GridError, Position, Reason};

use crate::harness::build_proptest_config;

fn parse_invalid(literal: &str) -> GridError {
    literal.parse::<Grid>().unwrap_err()
}

/// Asserts that each `(literal, row, column)` fails with `reason` at that cell.
#[track_caller]
fn assert_errors(reason: Reason, cases: &[(&str, usize, usize)]) {
    for &(literal, row, column) in cases {
        let error = parse_invalid(literal);
        let expected = (reason, Some(Position { row, column }));
        assert_eq!((error.reason, error.position), expected, "{literal}");
    }
}

#[test]
fn accepts_common_variations_of_the_syntax() {
    let expected = Grid::from_rows([[2, 4, 3], [6, 5, 2]]);
    for literal in [
        "grid = [[2,4,3],[6,5,2]]",
        "GRID=[[2, 4, 3], [6, 5, 2]];",
        "{\r\n\t{2, 4, 3},\r\n\t{6, 5, 2},\r\n}\r\n",
        "[[2.0, 4., 3.000], [\"6\", '5', \"2.0\"]]",
        "[[2,4,3\u{a0}]\u{a0},[6,5,2]]\u{a0}",
        "[ [ 2 , 4 , 3 , ] , [6,5,2,], ]",
        "\u{feff}[[2,\u{a0}4,\u{3000}3],\u{b}[6,5,2]]",
    ] {
        assert_eq!(literal.parse(), expected, "{literal:?}");
    }
}

#[test]
fn display_and_debug_write_a_compact_literal() {
    let grid: Grid = "[[2, 4, 3], [6, 5, 1]]".parse().unwrap();
    assert_eq!(format!("{grid}"), "[[2,4,3],[6,5,1]]");
    assert_eq!(format!("{grid:?}"), "[[2,4,3],[6,5,1]]");
}

#[test]
fn literal_without_cells_is_rejected_as_empty() {
    for literal in [" ", "[]", "[[],[]]"] {
        let error = parse_invalid(literal);
        assert_eq!((error.reason, error.position), (Reason::Empty, None));
    }
}

#[test]
fn ragged_row_is_reported_before_a_later_unknown_street() {
    let cases = [
        ("[[],[1]]", 1, 0),
        ("[[1,2],[1]]", 1, 1),
        ("[[1],[1,9]]", 1, 1),
        ("[[1,1],[1],[0,1]]", 1, 1),
    ];
    assert_errors(Reason::Ragged, &cases);
}

#[test]
fn first_unknown_street_is_reported() {
    let cases = [
        ("[[1,9],[1]]", 0, 1),
        ("[[1,1],[1,257]]", 1, 1),
        ("[[0,-1]]", 0, 0),
        ("[[7,300]]", 0, 0),
        ("[[1.05]]", 0, 0),
        ("[[1,2],[1,'2.5']]", 1, 1),
        ("[[1,-1]]", 0, 1),
        ("[[18446744073709551617]]", 0, 0),
    ];
    assert_errors(Reason::UnknownStreet, &cases);
}

#[test]
fn syntax_error_is_reported_at_the_next_cell() {
    let cases = [
        ("[[1,2],[1 2]]", 1, 1),
        ("[[1,2}]", 0, 2),
        ("[[1.0e1]]", 0, 0),
        ("[[\"1,2\"]]", 0, 0),
        ("[[1,,2]]", 0, 1),
        ("[[1]", 1, 0),
        ("[[1]][[2]]", 1, 0),
        ("[1,2]", 0, 0),
    ];
    assert_errors(Reason::Syntax, &cases);
}

#[test]
fn error_message_names_the_offending_value() {
    for (literal, fragment) in [
        (
            "[[1,2],[1]]",
            "row 1 has length 1, but the grid's width is 2",
        ),
        ("[[1,1],[1,257]]", "is 257"),
        ("[[1,-1]]", "is -1"),
        ("[[1, -2.50]]", "is -2.50;"),
        ("[[0,-1]]", "is 0"),
        ("[[7,18446744073709551617]]", "is 7"),
        ("[[18446744073709551617]]", "a huge number"),
        ("[[1,2],[1 2]]", "found '2' at character 11"),
        ("[[1,2}]", "expected ',' or ']'"),
        ("[[1]", "the end of the text"),
        ("[[\u{1b}]]", r"'\u{1b}'"),
    ] {
        let message = parse_invalid(literal).message;
        assert!(message.contains(fragment), "{literal}: {message}");
    }
}

/// Matches trailing commas and leading zeros, which the parser accepts and JSON does not.
static NON_JSON_SYNTAX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9\]] *, *\]|[^0-9]0[0-9]").unwrap());

/// Generates up to three rows of equal width, some longer than one SIMD vector.
fn generate_rows() -> impl Strategy<Value = Vec<Vec<i32>>> {
    let widths = prop_oneof![3 => 1..14_usize, 1 => 14..70_usize];
    widths.prop_flat_map(|width| vec(vec(1..=6, width), 1..4))
}

/// Generates an edit, which is the index of a byte and the text that replaces it. One time in ten,
/// it generates no edit.
fn generate_edit() -> impl Strategy<Value = Option<(Index, &'static str)>> {
    const REPLACEMENTS: &[&str] = &[
        "", "0", "1", "7", "9", ",", "[", "]", " ", "<", ".", "q", "-", "!",
    ];
    proptest::option::weighted(0.9, (any::<Index>(), select(REPLACEMENTS)))
}

proptest! {
    #![proptest_config(build_proptest_config(20_000))]

    /// An edit either makes the literal invalid, or can make a row fall back from the SIMD parser
    /// to the scalar parser.
    #[test]
    fn parser_agrees_with_serde_json(
        rows in generate_rows(),
        separator in prop_oneof![Just(","), Just(", ")],
        edit in generate_edit(),
    ) {
        let mut literal = serde_json::to_string(&rows).unwrap().replace(',', separator);
        if let Some((index, replacement)) = edit {
            let offset = index.index(literal.len());
            literal.replace_range(offset..=offset, replacement);
        }
        let actual = literal.parse::<Grid>();
        match serde_json::from_str::<Vec<Vec<i32>>>(&literal) {
            Ok(rows) => prop_assert_eq!(actual, Grid::from_rows(rows)),
            Err(_) => prop_assert!(actual.is_err() || NON_JSON_SYNTAX.is_match(&literal), "{}", literal),
        }
    }
}
