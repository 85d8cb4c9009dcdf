//! `grade --class`

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::fixtures::{
    GRADE_CLASS, build_c_solution, build_rust_solution, create_class, read_grades, read_record,
};
use crate::harness::{CommandOutput, TestDirectory};

fn grade_on_generated_set(directory: &TestDirectory, flags: &str) -> CommandOutput {
    directory.write("tests", directory.run("generate").stdout);
    directory.run(&format!("{GRADE_CLASS}{flags}"))
}

#[test]
fn grades_csv_has_the_scores_and_then_the_status_columns() {
    let directory = create_class(&[
        (
            "correct/week 3/src/Solution.RS.txt",
            &build_rust_solution(""),
        ),
        ("correct/notes.md", "It was hard."),
        ("constant.c", &build_c_solution("return true;")),
        ("broken.rs", &build_rust_solution("let x: u8 = grid;")),
        ("zipped/work.zip", "PK\0"),
    ]);
    grade_on_generated_set(&directory, "")
        .assert_exit_code(1)
        .assert_stderr_contains("4 students, 1 with no score");
    let tests = directory.read("tests");
    let case_count = tests.lines().count();
    let path_count = tests.matches("\"expected\":true").count();
    let expected = format!(
        "student,score,start,connections,loops,edges,scale,status,passed_count,language,hint
broken,0,0,0,0,0,0,compile_error,0,rust,
constant,0,0,0,0,0,0,graded,{path_count},c,Your solution answers true to every grid.
correct,100,20,20,20,20,20,graded,{case_count},rust,
zipped,,,,,,,no_source,,,
"
    );
    assert_eq!(directory.read("out/grades.csv"), expected);
}

#[test]
fn a_student_with_no_score_does_not_abort_the_run() {
    let correct = build_c_solution("");
    let directory = create_class(&[
        (
            "a.swift",
            "func hasValidPath(_ grid: [[Int]]) -> Bool { true }",
        ),
        (
            "b.c",
            &format!("#include \"sets.h\"\n{}", build_c_solution("Sets sets;")),
        ),
        ("c.c", &build_c_solution("raise(SIGKILL);")),
        ("d/one.c", &correct),
        ("d/two.c", &build_c_solution("return false;")),
        ("e.c", &correct),
    ]);
    directory.run(GRADE_CLASS).assert_exit_code(1);
    let expected = [
        "a,,unsupported_language",
        "b,,missing_dependency",
        "c,,internal_error",
        "d,,ambiguous_source",
        "e,100,graded",
    ];
    assert_eq!(read_grades(&directory), expected);
    assert!(directory.read("out/d.txt").contains("one.c, two.c"));
}

#[test]
fn feedback_has_the_counterexample_and_no_test_id() {
    let statement = "if grid == [[5]] { panic!(\"a five\") }";
    let directory = create_class(&[("a.rs", &build_rust_solution(statement))]);
    grade_on_generated_set(&directory, "").assert_exit_code(0);
    let feedback = directory.read("out/a.txt");
    assert!(feedback.contains("a five\n\ngrid = [[5]]"), "{feedback}");
    assert!(!feedback.contains("-of-"), "{feedback}");
}

#[test]
fn the_no_hints_flag_omits_program_output_from_the_feedback() {
    let statement = "if grid == [[5]] { panic!(\"a five\") }";
    let directory = create_class(&[("a.rs", &build_rust_solution(statement))]);
    grade_on_generated_set(&directory, " --no-hints").assert_exit_code(0);
    let feedback = directory.read("out/a.txt");
    assert!(feedback.starts_with("Score: 80"), "{feedback}");
    assert!(!feedback.contains("five"), "{feedback}");
}

#[test]
fn a_solution_that_hangs_on_large_grids_fails_only_one_group() {
    let directory = create_class(&[(
        "a.c",
        &build_c_solution("for (volatile int n = gridSize; n == 300;) {}"),
    )]);
    grade_on_generated_set(&directory, " --timeout 0.5").assert_exit_code(0);
    assert_eq!(read_grades(&directory), ["a,80,graded"]);
}

#[test]
fn formulas_are_escaped_and_numeric_ids_are_unchanged() {
    let directory = create_class(&[
        ("=1+1.pdf", ""),
        ("007.pdf", ""),
        ("2026-0042.pdf", ""),
        ("12345678901234567890.pdf", ""),
    ]);
    directory.run(GRADE_CLASS).assert_exit_code(1);
    let mut grades = read_grades(&directory);
    grades.sort();
    assert_eq!(
        grades,
        [
            "'=1+1,,no_source",
            "007,,no_source",
            "12345678901234567890,,no_source",
            "2026-0042,,no_source"
        ]
    );
}

#[test]
fn a_file_that_repeats_a_canvas_attachment_id_is_grouped_with_its_student() {
    let source_with_include = format!("#include \"sets.h\"\n{}", build_c_solution("Sets sets;"));
    let directory = create_class(&[
        ("first_101_9001_solution.c", &source_with_include),
        ("first_101_9002_sets.h", "typedef int Sets;"),
        ("second_102_9003_report.pdf", ""),
        ("second_102_9003_solution.c", &build_c_solution("")),
    ]);
    directory.run(GRADE_CLASS).assert_exit_code(0);
    assert_eq!(
        read_grades(&directory),
        ["first_101,100,graded", "second_102,100,graded"]
    );
}

#[test]
fn two_student_names_for_one_canvas_user_id_are_rejected() {
    let directory = create_class(&[
        ("first_101_9001_a.pdf", ""),
        ("second_102_9002_a.pdf", ""),
        ("typo_102_9003_b.pdf", ""),
    ]);
    directory
        .run(GRADE_CLASS)
        .assert_exit_code(2)
        .assert_stderr_contains(r#""second_102_9002_a.pdf" and "typo_102_9003_b.pdf""#);
}

#[test]
fn names_that_only_resemble_canvas_names_are_graded_separately_with_a_warning() {
    let directory = create_class(&[("hw_5_1_a.pdf", ""), ("hw_5_1_b.pdf", "")]);
    directory
        .run(GRADE_CLASS)
        .assert_stderr_contains("not grouped");
    assert_eq!(
        read_grades(&directory),
        ["hw_5_1_a,,no_source", "hw_5_1_b,,no_source"]
    );
}

#[test]
fn a_canvas_download_is_grouped_by_student() {
    let source_with_include = format!("#include \"sets.h\"\n{}", build_c_solution("Sets sets;"));
    let directory = create_class(&[
        ("first_LATE_101_9001_solution-2.c", &source_with_include),
        ("first_LATE_101_9002_sets-1.h", "typedef int Sets;"),
        (
            "first_102_9003_solution.c",
            &build_c_solution("return true;"),
        ),
        (
            "second_103_text.html",
            "<pre>def hasValidPath(self, grid):</pre>",
        ),
    ]);
    directory.run(GRADE_CLASS).assert_exit_code(1);
    let expected = [
        "first_101,100,graded",
        "first_102,0,graded",
        "second_103,,unsupported_language",
    ];
    assert_eq!(read_grades(&directory), expected);
}

#[test]
fn a_moodle_download_is_grouped_by_student() {
    let source_with_include = format!("#include \"sets.h\"\n{}", build_c_solution("Sets sets;"));
    let directory = create_class(&[
        (
            "Student A_55_assignsubmission_file/src/solution.c",
            &build_c_solution(""),
        ),
        (
            "Student A_55_assignsubmission_onlinetext/onlinetext.html",
            "<p>My hasValidPath is attached.</p>",
        ),
        (
            "Student B_56_assignsubmission_file_solution.c",
            &source_with_include,
        ),
        (
            "Student B_56_assignsubmission_file_sets.h",
            "typedef int Sets;",
        ),
    ]);
    directory.run(GRADE_CLASS).assert_exit_code(0);
    assert_eq!(
        read_grades(&directory),
        ["Student A_55,100,graded", "Student B_56,100,graded"]
    );
}

#[test]
fn names_that_are_not_utf_8_stay_distinct() {
    let directory = create_class(&[(".hidden", "")]);
    for name in [b"\xe9.pdf", b"\xe8.pdf"] {
        std::fs::write(directory.path("class").join(OsStr::from_bytes(name)), "").unwrap();
    }
    directory.run(GRADE_CLASS).assert_exit_code(1);
    assert_eq!(
        read_grades(&directory),
        ["%E8,,no_source", "%E9,,no_source"]
    );
}

#[test]
fn a_link_to_another_students_solution_is_not_followed() {
    let directory = create_class(&[("a.c", &build_c_solution("")), ("b/notes.txt", "")]);
    for link in ["class/b/solution.c", "class/c.c"] {
        std::os::unix::fs::symlink(directory.path("class/a.c"), directory.path(link)).unwrap();
    }
    directory.run(GRADE_CLASS).assert_exit_code(1);
    assert_eq!(
        read_grades(&directory),
        ["a,100,graded", "b,,no_source", "c,,no_source"]
    );
}

#[test]
fn the_output_directory_is_not_a_student() {
    let directory = create_class(&[("a.c", &build_c_solution(""))]);
    for _ in 0..2 {
        directory
            .run("grade tests --class class --out class/results --unconfined")
            .assert_exit_code(0)
            .assert_stderr_contains("1 student,");
    }
}

#[test]
fn the_summary_counts_scores_statuses_groups_and_hints() {
    let constant = build_c_solution("return true;");
    let directory = create_class(&[
        ("a.c", &build_c_solution("")),
        ("b.c", &constant),
        ("c.c", &constant),
        ("d.pdf", ""),
    ]);
    let output = grade_on_generated_set(&directory, "");
    let hint = read_record(&directory, "b")["hint"]
        .as_str()
        .unwrap()
        .to_owned();
    let expected = format!(
        "Scores out of 100 (mean 33.33, median 0.00):
     1  scored 100  ####################
     2  scored 0    ########################################

Statuses:
     3  graded
     1  no_source

Failed groups:
     2  connections
     2  edges
     2  loops
     2  scale
     2  start

Most common hints:
     2  {hint}
"
    );
    assert_eq!(output.stdout, expected);
}

#[test]
fn a_students_record_contains_the_result_of_grading_the_solution_alone() {
    let directory = create_class(&[("a.c", &build_c_solution("return true;"))]);
    let class_output = directory.run(&format!("{GRADE_CLASS} --format json"));
    let record = read_record(&directory, "a");
    assert_eq!(
        class_output.parse_json_lines(),
        std::slice::from_ref(&record)
    );

    let solution_output =
        directory.run("grade tests --solution class/a.c --unconfined --format json");
    for (key, value) in solution_output.parse_json_lines()[0].as_object().unwrap() {
        assert_eq!(&record[key], value, "{key}");
    }
}

#[test]
fn students_whose_file_names_would_collide_get_separate_files() {
    let prefix = "x".repeat(240);
    let names = [format!("{prefix}a"), format!("{prefix}b")];
    let directory = create_class(&[(&names[0], ""), (&names[1], "")]);
    for _ in 0..2 {
        directory
            .run(&format!("{GRADE_CLASS} --jobs 1"))
            .assert_exit_code(1);
        assert_eq!(read_record(&directory, &prefix)["student"], names[0]);
        assert_eq!(
            read_record(&directory, &format!("{prefix} (2)"))["student"],
            names[1]
        );
    }
}
