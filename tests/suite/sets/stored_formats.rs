//! Test sets that earlier releases wrote, in `tests/stored`.
//!
//! Format 1 has descriptive ids and no groups. Format 2 has numbered ids with groups, blind copies
//! and `source_id`.

use serde_json::Value;

use crate::harness::{CommandOutput, TestDirectory};

/// The path of each stored set that has answers, and its number of cases.
const STORED_SETS: [(&str, usize); 6] = [
    ("1/set.jsonl", 20),
    ("1/pairs", 6),
    ("1/streets", 8),
    ("2/set.jsonl", 12),
    ("2/pairs", 12),
    ("2/streets", 14),
];

/// Runs the binary with the path of a stored set appended to `arguments`.
fn run_on_stored_set(arguments: &str, name: &str, stdin: &str) -> CommandOutput {
    let path = format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"));
    let directory = TestDirectory::new();
    directory.run_command(directory.build_command(arguments).arg(path), stdin)
}

fn grade_answers(name: &str, answers: &str) -> String {
    run_on_stored_set("grade --answers - --format score", name, answers).stdout
}

fn validate_stored_set(name: &str) -> Vec<Value> {
    let output = run_on_stored_set("validate --format jsonl", name, "");
    output.assert_exit_code(0).parse_json_lines()
}

/// Formats the correct answer of each case on its own line.
fn format_correct_answers(name: &str) -> String {
    let format_answer = |verdict: &Value| format!("{}\n", verdict["outcome"] == "path");
    validate_stored_set(name)
        .iter()
        .map(format_answer)
        .collect()
}

#[test]
fn every_case_is_read_with_its_label() {
    for (name, case_count) in STORED_SETS {
        let verdicts = validate_stored_set(name);
        assert_eq!(verdicts.len(), case_count, "{name}");
        let matches_label = |verdict: &Value| verdict["matches_expected"] == true;
        assert!(verdicts.iter().all(matches_label), "{name}");
    }
}

#[test]
fn correct_answers_score_100() {
    for (name, _) in STORED_SETS {
        let score = grade_answers(name, &format_correct_answers(name));
        assert_eq!(score, "100\n", "{name}");
    }
}

#[test]
fn constant_answers_score_0() {
    for (name, case_count) in STORED_SETS {
        for answer in ["true\n", "false\n"] {
            let score = grade_answers(name, &answer.repeat(case_count));
            assert_eq!(score, "0\n", "{name}");
        }
    }
}

#[test]
fn format_2_is_scored_by_its_six_groups() {
    for name in ["2/set.jsonl", "2/pairs", "2/streets"] {
        let one_wrong_answer = format_correct_answers(name).replacen("true", "false", 1);
        assert_eq!(grade_answers(name, &one_wrong_answer), "83.33\n", "{name}");
    }
}

#[test]
fn answers_to_a_format_2_blind_copy_are_graded_against_the_full_set() {
    let format_answer = |verdict: &Value| {
        let has_path = verdict["outcome"] == "path";
        format!("{{\"id\":{},\"answer\":{has_path}}}\n", verdict["id"])
    };
    let verdicts = validate_stored_set("2/blind.jsonl");
    let answers: String = verdicts.iter().rev().map(format_answer).collect();
    for name in ["2/set.jsonl", "2/pairs"] {
        assert_eq!(grade_answers(name, &answers), "100\n", "{name}");
    }
}

#[test]
fn converting_a_format_2_set_reproduces_it_with_its_source_ids() {
    let output = run_on_stored_set("convert", "2/set.jsonl", "");
    assert_eq!(output.stdout, include_str!("../../stored/2/set.jsonl"));
}
