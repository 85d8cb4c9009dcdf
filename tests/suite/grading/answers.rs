//! `grade --answers`

use super::fixtures::create_corpus_directory;
use crate::harness::{CommandOutput, TestDirectory};

const ANSWERS_BY_ID: &str = r#"{"id":"d","answer":true}
{"id":"a","expected":true,"output":false}
"#;

fn grade_answers(answers: &str) -> CommandOutput {
    create_corpus_directory().run_with_stdin("grade tests --answers - --format jsonl", answers)
}

#[track_caller]
fn assert_no_score(answers: &str, cause: &str) {
    let output = grade_answers(answers)
        .assert_exit_code(2)
        .assert_stderr_contains(cause);
    assert!(!output.stderr.contains("of 100"), "{}", output.stderr);
}

#[test]
fn lines_and_lists_are_matched_by_position() {
    for answers in [
        "True\r\n\r\nNO\r\n\"true\"",
        "[true, 0, \"TRUE\"]",
        "[True, False, True]",
    ] {
        grade_answers(answers).assert_exit_code(0);
    }
}

#[test]
fn comments_and_fences_are_skipped() {
    for answers in [
        "# 1 is true, and 0 is false\n1\n//second\n0\n1",
        "```json\n[true,\n false, true]\n```\n",
        "```csv\nid,answer\n# first\na,1\nb,0\nd,1\n```\n",
    ] {
        grade_answers(answers).assert_exit_code(0);
    }
}

#[test]
fn csv_rows_are_matched_by_id() {
    for answers in [
        "id,answer\nd,true\nb,false\na,true\n",
        "Answer;ID\r\nNO;b\r\n;\r\n\"YES\"; a\r\nYES;d",
        ",id,mine\n0,a,True\n1,b,False\n2,d,True\n",
        "id\texpected\toutput\nb\t1\t0\na\t1\t1\nd\t1\t1\n",
    ] {
        grade_answers(answers).assert_exit_code(0);
    }
}

#[test]
fn an_error_names_the_line_of_the_answer() {
    for answers in [
        "\n# comment\nid,answer\n\nz,true",
        "id,answer\na,true\nb,false\nd,true\na,true",
        "{\n\"a\": true,\n\"b\": false,\n\n\"z\": true}",
        "true\nfalse\ntrue\n\nDone.",
        "{\"a\": true}\n{\"b\": false}\n\n\ntrue",
    ] {
        assert_no_score(answers, "line 5");
    }
}

#[test]
fn an_object_is_matched_by_id() {
    grade_answers(r#"{"d": true, "b": false, "a": true}"#).assert_exit_code(0);
}

#[test]
fn an_answer_that_is_not_a_boolean_is_bad_output() {
    let output = grade_answers("false\nmaybe\ntrue").assert_exit_code(1);
    assert_eq!(
        output.get_field_values("outcome"),
        ["wrong_answer", "bad_output", "passed"]
    );
}

#[test]
fn a_case_with_no_record_is_missing() {
    let output = grade_answers(ANSWERS_BY_ID).assert_exit_code(1);
    assert_eq!(
        output.get_field_values("outcome"),
        ["wrong_answer", "missing", "passed"]
    );
}

#[test]
fn the_wrong_number_of_positional_answers_gives_no_score() {
    assert_no_score("true\nfalse", "2 answers for 3 cases");
    assert_no_score("true\nfalse\ntrue\ntrue", "4 answers for 3 cases");
}

#[test]
fn a_truncated_file_gives_no_score() {
    assert_no_score("true\nfalse\ntr", "truncated");
    assert_no_score("[true, false, true", "truncated");
    assert_no_score(
        &format!("{ANSWERS_BY_ID}{{\"id\":\"b\",\"ans"),
        "malformed or have no id",
    );
}

#[test]
fn a_file_with_no_answers_gives_no_score() {
    assert_no_score(r#"{"id":"a","grid":[[1]]}"#, "contains no answers");
    assert_no_score("a,true\nb,false\nd,true", "contains no answers");
}

#[test]
fn an_unknown_id_gives_no_score() {
    assert_no_score(
        &format!("{ANSWERS_BY_ID}{{\"id\":\"z\",\"answer\":true}}"),
        "\"z\" is not in the test set",
    );
}

#[test]
fn a_repeated_id_gives_no_score() {
    assert_no_score(
        &format!("{ANSWERS_BY_ID}{{\"id\":\"a\",\"answer\":true}}"),
        "\"a\" is answered twice",
    );
}

#[test]
fn a_record_whose_booleans_disagree_is_not_an_answer() {
    let directory = TestDirectory::new();
    directory.write("tests", r#"{"name":"a","grid":[[1]]}"#);
    for (record, outcome) in [
        (r#"{"name":"a","expected":true}"#, "passed"),
        (r#"{"name":"a","expected":true,"mine":false}"#, ""),
        (r#"{"name":"a","answer":true,"result":false}"#, ""),
    ] {
        let output = directory.run_with_stdin(
            "grade tests --answers - --id-key name --format jsonl",
            record,
        );
        assert_eq!(
            output.get_field_values("outcome").concat(),
            outcome,
            "{record}"
        );
    }
}
