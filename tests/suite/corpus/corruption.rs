//! Checks that corruption loses no data silently: reading a corrupted corpus either reports a
//! finding or returns every grid and label that is still intact.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use streetgrid::corpus::{Case, Label};

use super::reading::{create_files, read_content, read_paths};
use super::templates::{GRIDS, JSON_LINES_TEMPLATES, LABELS, Template, list_templates};
use crate::harness::build_proptest_config;

/// Tokens that are significant in at least one format.
const TOKENS: &[&str] = &[
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    "\"",
    "\\",
    "\n",
    "\r",
    " ",
    "1",
    "-",
    "true",
    "null",
    "grid",
    "=",
    "[[1]]",
    "\"grid\":",
    "{\"args\":",
    "\"output\":",
    "Input:",
    "Output:",
    "Expected",
    "输入：",
    "<b>",
    "&amp;",
    "*",
    "#",
    "2 2\n",
    "\u{a0}",
    "é",
];

fn count_boolean_words(text: &str) -> usize {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| ["true", "false"].contains(word))
        .count()
}

fn has_finding(case: &Case) -> bool {
    match &case.grid {
        Ok(grid) => ![Label::Missing, Label::Known(grid.has_path())].contains(&case.label),
        Err(_) => true,
    }
}

/// Asserts that reading `corrupted`, which was derived from `template`, either reports a finding or
/// returns every intact grid and label.
#[track_caller]
fn assert_no_silent_loss(corrupted: &[u8], template: &Template) {
    let result = read_content(corrupted);
    let is_reported = result.has_errors() || result.cases.iter().any(has_finding);

    let text = String::from_utf8_lossy(corrupted);
    let intact_grid_count = GRIDS.iter().filter(|grid| text.contains(**grid)).count();
    // Some templates also have booleans that are not labels, such as the output of a solution.
    let non_label_count =
        count_boolean_words(&template.render_corpus()).saturating_sub(LABELS.len());
    let intact_label_count = count_boolean_words(&text).saturating_sub(non_label_count);
    let label_count = result
        .cases
        .iter()
        .filter(|case| case.label != Label::Missing)
        .count();
    let is_complete = result.cases.len() >= intact_grid_count && label_count >= intact_label_count;
    assert!(is_reported || is_complete, "{text}\n{result:#?}");
}

#[test]
fn line_corruption_loses_nothing_silently() {
    for template in list_templates().into_iter().filter(Template::has_labels) {
        let text = template.render_corpus();
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        for (index, line) in lines.iter().enumerate() {
            // Delete the line, overwrite it, join it with the next line, or comment it out.
            for replacement in ["", "junk\n", line.trim_end(), &format!("# {line}")] {
                let mut corrupted = lines.clone();
                corrupted[index] = replacement;
                assert_no_silent_loss(corrupted.concat().as_bytes(), &template);
            }
        }
    }
}

#[test]
fn malformed_first_record_does_not_affect_the_others() {
    let record = r#"{"id":"b","grid":[[1]]}"#;
    for (name, text) in [
        ("t.jsonl", format!("WARNING: no disk\n{record}\n{record}")),
        ("t.jsonl", format!("\"grid\":[[1]]}}\n{record}\n{record}")),
        (
            "t.json",
            format!("[\n{{id\":\"a\"}},\n{record},\n{record}\n]"),
        ),
    ] {
        let grids = read_paths(&create_files(&[(name, &text)]), &[name]).list_grids();
        assert_eq!(grids[0], "invalid", "{text}");
        assert_eq!(grids[grids.len() - 2..], ["[[1]]", "[[1]]"], "{text}");
    }
}

proptest! {
    #![proptest_config(build_proptest_config(3000))]

    #[test]
    fn arbitrary_tokens_give_a_bounded_nonzero_number_of_entries(
        tokens in vec(select(TOKENS), 0..24),
        insertion: Option<(Index, u8)>,
    ) {
        let mut bytes = tokens.concat().into_bytes();
        if let Some((index, byte)) = insertion {
            bytes.insert(index.index(bytes.len() + 1), byte);
        }
        let result = read_content(&bytes);
        prop_assert!(!result.cases.is_empty() || result.has_errors());
        prop_assert!(result.cases.len() + result.diagnostics.len() <= bytes.len());
    }

    #[test]
    fn single_byte_corruption_loses_nothing_silently(
        template in select(list_templates()),
        index: Index,
        removed_count in 0..=1_usize,
        inserted_byte in proptest::option::of(select(&b"x9 \n,:;#/|\"[]{}\xff"[..])),
    ) {
        let mut bytes = template.render_corpus().into_bytes();
        let start = index.index(bytes.len());
        bytes.splice(start..start + removed_count, inserted_byte);
        assert_no_silent_loss(&bytes, &template);
    }

    #[test]
    fn corruption_in_json_lines_affects_only_its_line(
        template in select(JSON_LINES_TEMPLATES),
        index: Index,
        removed_count in 0..60_usize,
        token in select(TOKENS),
    ) {
        // The first two bytes are kept, so that the line is still recognizable as a record.
        let mut line = template.render_case(1);
        let start = 2 + index.index(line.len() - 2);
        let end = line.len().min(start + removed_count);
        line.replace_range(start..end, &token.replace(['\n', '\r'], ""));
        let text = [template.render_case(0), line, template.render_case(2)].join("\n");

        let mut result = read_content(&text);
        let has_entry_for_line = result.list_lines().contains(&2) || !result.diagnostics.is_empty();
        prop_assert!(has_entry_for_line, "{}", text);
        result.cases.retain(|case| case.location.line != 2);
        prop_assert_eq!(result.list_grids(), [GRIDS[0], GRIDS[2]], "{}", text);
        prop_assert_eq!(result.list_labels(), [LABELS[0], LABELS[2]].map(Label::Known), "{}", text);
    }
}
