//! Zip files: the download of a class, students' own archives, and the feedback for upload.

use std::collections::BTreeMap;
use std::io::{self, Cursor};

use zip::write::SimpleFileOptions;

use super::fixtures::{build_c_solution, build_zip, create_corpus_directory, read_grades};
use crate::harness::TestDirectory;

const GRADE_DOWNLOAD: &str = "grade tests --class class.zip --out out --unconfined";

/// Grades a class whose zip file has `entries`, and returns the directory with the results.
fn grade_download(entries: &[(&str, impl AsRef<[u8]>)]) -> TestDirectory {
    let directory = create_corpus_directory();
    directory.write("class.zip", build_zip(entries));
    let output = directory.run(GRADE_DOWNLOAD);
    assert!(output.code < 2, "{}", output.stderr);
    directory
}

/// Grades the directory `submission`, which holds `files`, and returns the JSON result.
fn grade_files(files: &[(&str, &[u8])]) -> serde_json::Value {
    let directory = create_corpus_directory();
    for (name, content) in files {
        directory.write(&format!("submission/{name}"), content);
    }
    let output = directory.run("grade tests --solution submission --unconfined --format json");
    output.parse_json_lines().remove(0)
}

#[track_caller]
fn assert_archive_is_rejected(archive: &[u8], expected_cause: &str) {
    let grade = grade_files(&[("work.zip", archive)]);
    assert_eq!(grade["status"], "no_source");
    let message = grade["message"].as_str().unwrap();
    assert!(message.contains(expected_cause), "{message}");
}

/// Returns the text of each entry of feedback.zip, by name.
fn read_feedback_zip(directory: &TestDirectory) -> BTreeMap<String, String> {
    let file = std::fs::File::open(directory.path("out/feedback.zip")).unwrap();
    let mut archive = zip::ZipArchive::new(file).unwrap();
    let entry_count = archive.len();
    let read_entry = |index| {
        let entry = archive.by_index(index).unwrap();
        (
            entry.name().unwrap().into_owned(),
            io::read_to_string(entry).unwrap(),
        )
    };
    (0..entry_count).map(read_entry).collect()
}

/// Returns a correct solution inside `depth` nested zip files.
fn build_nested_zip(depth: usize) -> Vec<u8> {
    let innermost = build_zip(&[("solution.c", build_c_solution(""))]);
    (1..depth).fold(innermost, |inner, _| build_zip(&[("inner.zip", inner)]))
}

#[test]
fn a_canvas_zip_is_graded_with_the_zip_files_of_its_students() {
    let source_with_include = format!("#include \"sets.h\"\n{}", build_c_solution("Sets sets;"));
    let project = build_zip(&[
        ("project\\solution.c", &*source_with_include),
        ("project\\sets.h", "typedef int Sets;"),
        ("__MACOSX/project/._solution.c", "\0"),
    ]);
    let directory = grade_download(&[
        ("first_LATE_101_9001_project-1.ZIP", &project[..]),
        ("second_102_9002_broken.zip", b"PK\0"),
        ("third_103_9003_solution.c", source_with_include.as_bytes()),
        ("third_103_9004_sets.h", b"typedef int Sets;"),
    ]);
    let expected = [
        "first_101,100,graded",
        "second_102,,no_source",
        "third_103,100,graded",
    ];
    assert_eq!(read_grades(&directory), expected);
}

#[test]
fn a_zip_with_one_top_level_directory_is_graded_like_that_directory() {
    let directory = grade_download(&[
        ("class/", ""),
        ("class/a.c", &build_c_solution("")),
        ("class/b/", ""),
        ("__MACOSX/class/._a.c", ""),
    ]);
    assert_eq!(read_grades(&directory), ["a,100,graded", "b,,no_source"]);
}

#[test]
fn a_moodle_zip_with_one_student_keeps_the_students_name() {
    let directory = grade_download(&[(
        "Student A_55_assignsubmission_file/a.c",
        build_c_solution(""),
    )]);
    assert_eq!(read_grades(&directory), ["Student A_55,100,graded"]);
}

#[test]
fn a_zip_entry_with_dot_dot_in_its_path_stays_in_the_same_submission() {
    let directory = grade_download(&[
        ("a/../b/solution.c", &*build_c_solution("")),
        ("b/notes.txt", ""),
    ]);
    assert_eq!(read_grades(&directory), ["a,100,graded", "b,,no_source"]);
}

#[test]
fn an_entry_of_a_students_zip_is_not_written_outside_the_build_directory() {
    let target = TestDirectory::new();
    let absolute_path = target.path("written.txt").display().to_string();
    let archive = build_zip(&[
        ("solution.c".to_owned(), build_c_solution("")),
        (
            format!("../../../../../../..{absolute_path}"),
            String::new(),
        ),
        (format!("{absolute_path}.2"), String::new()),
    ]);
    assert_eq!(grade_files(&[("work.zip", &archive)])["score"], 100);
    assert_eq!(std::fs::read_dir(target.path("")).unwrap().count(), 0);
}

#[test]
fn a_symbolic_link_in_a_zip_is_ignored() {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer
        .add_symlink("solution.c", "../other.c", SimpleFileOptions::default())
        .unwrap();
    assert_archive_is_rejected(writer.finish().unwrap().get_ref(), "contains no files");
}

#[test]
fn a_virtual_environment_in_a_zip_is_ignored() {
    let archive = build_zip(&[
        ("solution.c", &*build_c_solution("")),
        ("env/pyvenv.cfg", ""),
        ("env/lib/other.c", &build_c_solution("return true;")),
    ]);
    assert_eq!(grade_files(&[("work.zip", &archive)])["score"], 100);
}

#[test]
fn zip_files_beside_a_solution_are_not_opened() {
    let backup = build_zip(&[("old.c", build_c_solution("return true;"))]);
    let grade = grade_files(&[
        ("backup.zip", &backup),
        ("damaged.zip", b"PK\0"),
        ("solution.c", build_c_solution("").as_bytes()),
    ]);
    assert_eq!(grade["score"], 100);
}

#[test]
fn a_zip_beside_starter_code_is_opened() {
    let starter = b"bool hasValidPath(int** grid, int n, int* sizes) { return false; }";
    let grade = grade_files(&[("starter.c", starter), ("work.zip", &build_nested_zip(1))]);
    assert_eq!(grade["score"], 100);
}

#[test]
fn zip_files_may_be_nested_three_deep() {
    assert_eq!(
        grade_files(&[("work.zip", &build_nested_zip(3))])["score"],
        100
    );
    assert_archive_is_rejected(&build_nested_zip(4), "nested more than 3 deep");
}

#[test]
fn a_zip_with_too_many_files_is_rejected() {
    let entries: Vec<_> = (0..5001).map(|index| (index.to_string(), "")).collect();
    assert_archive_is_rejected(&build_zip(&entries), "more than 5000 files");
}

#[test]
fn a_zip_entry_with_too_many_path_components_is_rejected() {
    let archive = build_zip(&[("a/".repeat(32) + "solution.c", "")]);
    assert_archive_is_rejected(&archive, "more than 32 components");
}

#[test]
fn a_zip_that_decompresses_to_too_much_data_is_rejected() {
    let inner = build_zip(&[("zeros.ipynb", vec![0; 30 << 20])]);
    let entries: Vec<_> = (0..9)
        .map(|index| (format!("{index}.zip"), &inner))
        .collect();
    assert_archive_is_rejected(&build_zip(&entries), "decompress to more than 256");
}

#[test]
fn an_oversized_source_in_a_zip_is_rejected() {
    let archive = build_zip(&[("solution.c", build_c_solution("") + &"\n".repeat(1 << 20))]);
    assert_archive_is_rejected(&archive, "work/solution.c exceeds the limit");
}

#[test]
fn a_truncated_download_is_rejected_before_any_output_is_created() {
    let directory = create_corpus_directory();
    let archive = build_nested_zip(1);
    directory.write("class.zip", &archive[..archive.len() / 2]);
    directory
        .run(GRADE_DOWNLOAD)
        .assert_exit_code(2)
        .assert_stderr_contains("class.zip");
    assert!(!directory.path("out").exists());
}

#[test]
fn canvas_feedback_is_named_after_an_attachment_of_each_student() {
    let directory = grade_download(&[
        ("first_LATE_101_9001_a.pdf", ""),
        ("first_LATE_101_9002_b.pdf", ""),
        ("second_102_text.html", ""),
        ("LATE_anon_Xy3zQ_9003_a.pdf", ""),
    ]);
    let feedback = read_feedback_zip(&directory);
    let expected_names = [
        "anon_Xy3zQ_9003_feedback.txt",
        "first_101_9001_feedback.txt",
    ];
    assert!(feedback.keys().eq(expected_names), "{feedback:?}");
    assert_eq!(
        feedback[expected_names[1]],
        directory.read("out/first_101.txt")
    );
}

#[test]
fn moodle_feedback_has_the_layout_of_the_download() {
    let directory = grade_download(&[
        ("Student A_55_assignsubmission_file/a.pdf", ""),
        (
            "Student A_55_assignsubmission_onlinetext/onlinetext.html",
            "",
        ),
        ("Student B_56_assignsubmission_file_/a.pdf", ""),
        ("Student C_57_assignsubmission_file_a.pdf", ""),
    ]);
    let names: Vec<_> = read_feedback_zip(&directory).into_keys().collect();
    let expected = [
        "Student A_55_assignsubmission_file/feedback.txt",
        "Student B_56_assignsubmission_file_/feedback.txt",
        "Student C_57_assignsubmission_file_feedback.txt",
    ];
    assert_eq!(names, expected);
}

#[test]
fn edited_feedback_is_put_into_the_next_feedback_zip() {
    let directory = grade_download(&[("first_101_9001_a.pdf", "")]);
    directory.write("out/first_101.txt", "Submit the code.");
    directory.run(GRADE_DOWNLOAD).assert_exit_code(1);
    assert_eq!(
        read_feedback_zip(&directory)["first_101_9001_feedback.txt"],
        "Submit the code."
    );
}

#[test]
fn a_feedback_zip_that_is_not_updated_causes_a_warning() {
    let directory = grade_download(&[("first_101_9001_a.pdf", "")]);
    directory.write("class.zip", build_zip(&[("first.pdf", "")]));
    directory
        .run(GRADE_DOWNLOAD)
        .assert_stderr_contains("feedback.zip is from an earlier run");
}
