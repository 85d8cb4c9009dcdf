//! `grade --class --gradebook`

use super::fixtures::{GRADE_CLASS, build_c_solution, build_zip, create_class};
use crate::harness::{CommandOutput, TestDirectory};

/// In each template, `{full}` and `{half}` are placeholders for the grades of the students who
/// score 100% and 50%.
const CANVAS_TEMPLATE: &str = "\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (11),Streets (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,25.00,(read only)
\"A, Student\",101,007123,login-a,Section 1,9.50,{full},95.00
\"B, Student\",102,101,login-b,Section 1,EX,{half},
\"C, Student\",103,007125,login-c,Section 1,0.00,,0.00
\"D, Student\",104,007126,login-d,Section 1,,7.00,
";
const CANVAS_FILES: [&str; 3] = ["a_101_9001_a.c", "b_LATE_102_9002_a.c", "c_103_9003_a.pdf"];

const MOODLE_TEMPLATE: &str = "\
Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade),Feedback comments
Participant 55,Student A,Submitted,{full},25.00,-,\"Two\nlines\"
Participant 56,Student B,Submitted,{half},25.00,-,
Participant 57,Student C,Submitted,,25.00,-,
";
const GERMAN_MOODLE_TEMPLATE: &str = "\
\u{feff}ID;Vollständiger Name;Institution;Abteilung;Status;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)\r
Teilnehmer/in55;Student A;;4;Abgegeben;{full};25,00;-\r
Teilnehmer/in56;Student B;;4;Abgegeben;{half};25,00;-\r
Teilnehmer/in57;Student C;;4;Abgegeben;;25,00;-\r
";
const MOODLE_FILES: [&str; 3] = [
    "Student A_55_assignsubmission_file/a.c",
    "Student B_56_assignsubmission_file/a.c",
    "Student C_57_assignsubmission_file/a.pdf",
];

const STREETS_COLUMN_FLAG: &str = " --gradebook-column Streets";

fn fill_template(template: &str, full: &str, half: &str) -> String {
    template.replace("{full}", full).replace("{half}", half)
}

/// Creates a class of three submissions, named by `files`. The first scores 100, the second scores
/// 50, and the third has no score.
fn create_scored_class(files: [&str; 3]) -> TestDirectory {
    create_class(&[
        (files[0], &build_c_solution("")),
        (
            files[1],
            &build_c_solution("if (gridSize == 2) return false;"),
        ),
        (files[2], ""),
    ])
}

fn grade_with_export(
    directory: &TestDirectory,
    export: impl AsRef<[u8]>,
    flags: &str,
) -> CommandOutput {
    directory.write("export.csv", export);
    directory.run(&format!(
        "{GRADE_CLASS} --no-hints --gradebook export.csv{flags}"
    ))
}

/// Grades the class with `template` as its export, with both placeholders empty. Returns the
/// completed gradebook.
fn complete_template(directory: &TestDirectory, template: &str, flags: &str) -> String {
    grade_with_export(directory, fill_template(template, "", ""), flags).assert_exit_code(1);
    directory.read("out/gradebook.csv")
}

#[track_caller]
fn assert_export_is_rejected(files: [&str; 3], template: &str, flags: &str, expected_cause: &str) {
    let directory = create_scored_class(files);
    grade_with_export(&directory, fill_template(template, "", ""), flags)
        .assert_exit_code(2)
        .assert_stderr_contains(expected_cause);
    assert!(!directory.path("out").exists());
}

#[test]
fn a_canvas_assignment_is_selected_by_its_title_or_id() {
    let directory = create_scored_class(CANVAS_FILES);
    for flags in [STREETS_COLUMN_FLAG, " --gradebook-column 12"] {
        let actual = complete_template(&directory, CANVAS_TEMPLATE, flags);
        assert_eq!(actual, fill_template(CANVAS_TEMPLATE, "25", "12.5"));
    }
}

#[test]
fn the_only_canvas_assignment_is_selected_by_default() {
    let template =
        "LastName;FirstName;ID;Section;Streets (12)\nA;X;101;1;{full}\nB;X;102;1;{half}\n";
    let actual = complete_template(&create_scored_class(CANVAS_FILES), template, " --points 5");
    assert_eq!(actual, fill_template(template, "5", "2,5"));
}

#[test]
fn canvas_ids_that_were_saved_as_floats_are_matched_and_kept() {
    let template = CANVAS_TEMPLATE.replace("\",101,", "\",101.0,");
    let actual = complete_template(
        &create_scored_class(CANVAS_FILES),
        &template,
        STREETS_COLUMN_FLAG,
    );
    assert_eq!(actual, fill_template(&template, "25", "12.5"));
}

#[test]
fn a_canvas_maximum_grade_that_is_not_a_number_is_rejected() {
    let template = CANVAS_TEMPLATE.replace("25.00", "n/a");
    assert_export_is_rejected(
        CANVAS_FILES,
        &template,
        STREETS_COLUMN_FLAG,
        "line 3: cannot parse",
    );
}

#[test]
fn several_canvas_assignments_require_the_gradebook_column_flag() {
    assert_export_is_rejected(
        CANVAS_FILES,
        CANVAS_TEMPLATE,
        "",
        r#"["Quiz 1 (11)", "Streets (12)"]"#,
    );
}

#[test]
fn a_moodle_worksheet_changes_only_in_the_grade_column() {
    let actual = complete_template(&create_scored_class(MOODLE_FILES), MOODLE_TEMPLATE, "");
    assert_eq!(actual, fill_template(MOODLE_TEMPLATE, "25", "12.5"));
}

#[test]
fn a_localized_worksheet_keeps_its_delimiter_decimal_comma_and_byte_order_mark() {
    let actual = complete_template(
        &create_scored_class(MOODLE_FILES),
        GERMAN_MOODLE_TEMPLATE,
        "",
    );
    assert_eq!(actual, fill_template(GERMAN_MOODLE_TEMPLATE, "25", "12,5"));
}

#[test]
fn a_decimal_comma_is_quoted_in_a_comma_separated_worksheet() {
    let template = GERMAN_MOODLE_TEMPLATE
        .replace("25,00", "\"25,00\"")
        .replace(';', ",");
    let actual = complete_template(&create_scored_class(MOODLE_FILES), &template, "");
    assert_eq!(actual, fill_template(&template, "25", "\"12,5\""));
}

#[test]
fn a_latin_1_worksheet_keeps_its_encoding() {
    let encode = |full, half| -> Vec<u8> {
        let text = fill_template(GERMAN_MOODLE_TEMPLATE, full, half);
        text.chars()
            .filter_map(|character| u8::try_from(character).ok())
            .collect()
    };
    let directory = create_scored_class(MOODLE_FILES);
    grade_with_export(&directory, encode("", ""), "").assert_exit_code(1);
    assert_eq!(
        std::fs::read(directory.path("out/gradebook.csv")).unwrap(),
        encode("25", "12,5")
    );
}

#[test]
fn a_moodle_team_is_matched_by_its_name_and_not_by_its_id() {
    let template = "\
Identifier,Full name,Status,Group,Grade,Maximum grade
Participant 1,Student A,Submitted,Team_Red,{full},100
Participant 2,Student B,Submitted,Team_Red,{full},100
Participant 3,Student C,Submitted,Default group,{half},100
Participant 4,Student D,Submitted,Team Blue,,100
";
    let directory = create_scored_class([
        "Team Red_4_assignsubmission_file/a.c",
        "Default group_assignsubmission_file/a.c",
        "Team Blue_1_assignsubmission_file/a.pdf",
    ]);
    assert_eq!(
        complete_template(&directory, template, ""),
        fill_template(template, "100", "50")
    );
}

#[test]
fn a_name_without_a_platform_prefix_is_matched_with_an_exact_id_or_login() {
    let directory = create_scored_class(["007123.c", "login-b.c", "7125.pdf"]);
    let export = fill_template(CANVAS_TEMPLATE, "", "");
    grade_with_export(&directory, export, STREETS_COLUMN_FLAG)
        .assert_stderr_contains("7125 does not match exactly one row");
    assert_eq!(
        directory.read("out/gradebook.csv"),
        fill_template(CANVAS_TEMPLATE, "25", "12.5")
    );
}

#[test]
fn a_name_without_a_platform_prefix_that_matches_several_rows_is_reported_with_exit_code_1() {
    let correct = build_c_solution("");
    let directory = create_class(&[("101.c", &correct), ("login-a.c", &correct)]);
    grade_with_export(
        &directory,
        fill_template(CANVAS_TEMPLATE, "", ""),
        STREETS_COLUMN_FLAG,
    )
    .assert_exit_code(1)
    .assert_stderr_contains("101 does not match exactly one row");
}

#[test]
fn explicit_points_are_entered_without_scaling() {
    let actual = complete_template(
        &create_scored_class(MOODLE_FILES),
        MOODLE_TEMPLATE,
        " --points 10",
    );
    assert_eq!(actual, fill_template(MOODLE_TEMPLATE, "10", "5"));
}

#[test]
fn explicit_points_above_the_maximum_grade_are_rejected() {
    assert_export_is_rejected(
        MOODLE_FILES,
        MOODLE_TEMPLATE,
        " --points 100",
        "maximum grade of 25",
    );
}

#[test]
fn an_excused_student_stays_excused_and_a_changed_grade_is_reported() {
    let directory = create_scored_class(CANVAS_FILES);
    grade_with_export(
        &directory,
        fill_template(CANVAS_TEMPLATE, "EX", "3.00"),
        STREETS_COLUMN_FLAG,
    )
    .assert_stderr_contains("a_101 is \"EX\"")
    .assert_stderr_contains("b_102 changes from 3.00 to 12.5");
    assert_eq!(
        directory.read("out/gradebook.csv"),
        fill_template(CANVAS_TEMPLATE, "EX", "12.5")
    );
}

#[test]
fn two_submissions_for_one_row_are_rejected() {
    let files = ["007123.c", "login-a.c", "103.pdf"];
    assert_export_is_rejected(
        files,
        CANVAS_TEMPLATE,
        STREETS_COLUMN_FLAG,
        "line 4 matches both",
    );
}

#[test]
fn an_export_from_the_other_platform_is_rejected_even_if_ids_coincide() {
    let files = ["a_55_9001_a.c", "b_56_9002_a.c", "c_57_9003_a.pdf"];
    assert_export_is_rejected(files, MOODLE_TEMPLATE, "", "no row matches a submission");
}

#[test]
fn a_worksheet_with_a_scale_is_rejected() {
    for template in [MOODLE_TEMPLATE, GERMAN_MOODLE_TEMPLATE] {
        let template = template
            .replace("Maximum grade", "Scale")
            .replace("25.00", "Fail Pass")
            .replace("25,00", "Fail Pass");
        assert_export_is_rejected(MOODLE_FILES, &template, "", "no numeric grade column");
    }
}

#[test]
fn a_row_with_an_unquoted_delimiter_is_rejected() {
    let template = MOODLE_TEMPLATE.replace("Student B", "B, Student");
    assert_export_is_rejected(MOODLE_FILES, &template, "", "line 4 has 8 cells");
}

#[test]
fn a_file_that_is_not_an_export_is_rejected() {
    assert_export_is_rejected(
        MOODLE_FILES,
        "name,email,score\na,b,\n",
        "",
        "neither a Canvas gradebook",
    );
}

#[test]
fn a_canvas_column_that_is_not_an_assignment_is_rejected() {
    let template = CANVAS_TEMPLATE.replace("Current Score", "Notes");
    for heading in ["Student", "ID", "Section", "Notes"] {
        let flags = format!(" --gradebook-column {heading}");
        assert_export_is_rejected(CANVAS_FILES, &template, &flags, "not a grade column");
    }
}

#[test]
fn a_moodle_column_other_than_the_grade_is_rejected() {
    for heading in ["ID", "Institution", "Abteilung", "Status", "Bestwertung"] {
        let flags = format!(" --gradebook-column {heading}");
        assert_export_is_rejected(
            MOODLE_FILES,
            GERMAN_MOODLE_TEMPLATE,
            &flags,
            "not a grade column",
        );
    }
}

#[test]
fn only_the_grade_column_of_a_reordered_worksheet_can_be_selected() {
    let template = "\
ID,Status,Bestwertung,Bewertung
Teilnehmer/in55,Abgegeben,25,{full}
Teilnehmer/in56,Abgegeben,25,{half}
";
    for heading in ["Status", "Bestwertung"] {
        let flags = format!(" --gradebook-column {heading}");
        assert_export_is_rejected(MOODLE_FILES, template, &flags, "not a grade column");
    }
    let flags = " --gradebook-column Bewertung --points 10";
    let actual = complete_template(&create_scored_class(MOODLE_FILES), template, flags);
    assert_eq!(actual, fill_template(template, "10", "5"));
}

#[test]
fn a_workbook_is_rejected_with_the_advice_to_export_csv() {
    let workbook = build_zip(&[("xl/workbook.xml", "<workbook/>")]);
    grade_with_export(&create_scored_class(MOODLE_FILES), workbook, "")
        .assert_exit_code(2)
        .assert_stderr_contains("or a zip file; export the gradebook as CSV");
}

#[test]
fn a_zero_in_a_moodle_worksheet_causes_a_warning() {
    let directory = create_class(&[(MOODLE_FILES[0], &build_c_solution("return true;"))]);
    grade_with_export(&directory, fill_template(MOODLE_TEMPLATE, "", ""), "")
        .assert_exit_code(0)
        .assert_stderr_contains("Student A_55 is 0");
}
