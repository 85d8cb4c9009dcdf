use super::*;
use crate::grading::runner::Status;

const PYTHON: &str = "class Solution:\n    def hasValidPath(self, grid):\n        return True\n";
const OTHER_PYTHON: &str =
    "class Solution:\n    def hasValidPath(self, grid):\n        return not grid\n";
const JAVA: &str = "class Solution { public boolean hasValidPath(int[][] grid) { return true; } }";

fn select_from_files(files: &[(&str, &str)]) -> Result<Solution, GradingError> {
    select_solution(SubmittedFiles {
        text_files: files
            .iter()
            .map(|&(path, text)| SourceFile::new(path, text))
            .collect(),
        all_paths: files.iter().map(|&(path, _)| path.to_owned()).collect(),
        oversized_files: Vec::new(),
    })
}

#[track_caller]
fn select_main_file(files: &[(&str, &str)]) -> SourceFile {
    select_from_files(files).unwrap().main_file
}

#[track_caller]
fn get_error_status(files: &[(&str, &str)]) -> Status {
    select_from_files(files)
        .err()
        .expect("the selection should fail")
        .get_status()
}

#[test]
fn the_signature_determines_the_language_of_a_file_with_no_known_extension() {
    for (text, expected) in [
        (PYTHON, "python"),
        (JAVA, "java"),
        ("bool hasValidPath(int** grid, int n, int* sizes) {}", "c"),
        ("bool hasValidPath(vector<vector<int>>& grid) {}", "cpp"),
        ("func hasValidPath(grid [][]int) bool {}", "go"),
        (
            "pub fn has_valid_path(grid: Vec<Vec<i32>>) -> bool {}",
            "rust",
        ),
        (
            "function hasValidPath(grid: number[][]): boolean {}",
            "typescript",
        ),
        ("var hasValidPath = function(grid) {};", "javascript"),
    ] {
        assert_eq!(
            select_from_files(&[("answer.txt", text)])
                .unwrap()
                .language
                .id,
            expected
        );
    }
}

#[test]
fn an_unsupported_language_is_never_built_as_a_similar_one() {
    for (extension, text) in [
        (
            "dart",
            "class Solution { bool hasValidPath(List<List<int>> grid) { return true; } }",
        ),
        (
            "swift",
            "class Solution { func hasValidPath(_ grid: [[Int]]) -> Bool { true } }",
        ),
        (
            "php",
            "class Solution { function hasValidPath($grid) { return true; } }",
        ),
        (
            "cs",
            "public class Solution { public bool HasValidPath(int[][] grid) { return true; } }",
        ),
        (
            "kt",
            "class Solution { fun hasValidPath(grid: Array<IntArray>): Boolean { return true } }",
        ),
        (
            "scala",
            "object Solution { def hasValidPath(grid: Array[Array[Int]]): Boolean = true }",
        ),
        ("rb", "def has_valid_path(grid)\n  true\nend"),
    ] {
        for path in [format!("a.{extension}"), "a.txt".to_owned()] {
            assert_eq!(
                get_error_status(&[(&path, text)]),
                Status::UnsupportedLanguage,
                "{path}: {text}"
            );
        }
    }
}

#[test]
fn different_solutions_are_ambiguous() {
    let files = [("a.py", PYTHON), ("b.py", OTHER_PYTHON)];
    assert_eq!(get_error_status(&files), Status::AmbiguousSource);
}

#[test]
fn solutions_in_a_supported_and_an_unsupported_language_are_ambiguous() {
    let files = [
        ("draft.py", PYTHON),
        ("final.kt", "fun hasValidPath() = true"),
    ];
    assert_eq!(get_error_status(&files), Status::AmbiguousSource);
}

#[test]
fn copies_that_differ_only_in_comments_are_one_solution() {
    let copy = format!("# A copy\n\n{PYTHON}");
    assert_eq!(
        select_main_file(&[("a/copy.py", &copy), ("b.py", PYTHON)]).path,
        "b.py"
    );
}

#[test]
fn tests_backups_and_documents_rank_below_a_source_file() {
    let fenced = format!("```python\n{OTHER_PYTHON}```\n");
    for (path, text) in [
        ("test_streets.py", OTHER_PYTHON),
        ("tests/reference.py", OTHER_PYTHON),
        ("latest.py.bak", OTHER_PYTHON),
        ("README.md", &fenced),
        ("onlinetext.html", OTHER_PYTHON),
    ] {
        assert_eq!(
            select_main_file(&[(path, text), ("latest.py", PYTHON)]).path,
            "latest.py"
        );
    }
}

#[test]
fn starter_code_ranks_below_a_solution() {
    for (path, text) in [
        (
            "starter.py",
            "def hasValidPath(self, grid) -> bool:\n    # Your code\n    pass\n",
        ),
        ("starter.py", "def hasValidPath(self, grid):\n"),
        (
            "starter.py",
            "def hasValidPath(self, grid) -> bool:\n    # Your code\n    return False\n",
        ),
        (
            "starter.c",
            "bool hasValidPath(int** grid, int n, int* sizes) {\n  return false;\n}",
        ),
        (
            "starter.rs",
            "pub fn has_valid_path(grid: Vec<Vec<i32>>) -> bool {\n  false\n}",
        ),
        (
            "Starter.java",
            "class Solution { boolean hasValidPath(int[][] grid) {\n\n} }",
        ),
        ("starter.js", "var hasValidPath = function(grid) {\n};"),
    ] {
        assert_eq!(
            select_main_file(&[(path, text), ("z.py", PYTHON)]).path,
            "z.py"
        );
    }
}

#[test]
fn a_definition_in_a_comment_is_not_a_candidate() {
    let comment = format!("/* {JAVA} */ class Notes {{}}");
    assert_eq!(
        select_main_file(&[("Notes.java", &comment), ("S.java", JAVA)]).path,
        "S.java"
    );
}

#[test]
fn a_fence_in_a_docstring_is_not_parsed_as_markdown() {
    let text = format!("\"\"\"\n```\nexample\n```\n\"\"\"\n{PYTHON}");
    assert_eq!(select_main_file(&[("a.py", &text)]).text, text);
}

#[test]
fn a_fenced_solution_includes_the_blocks_that_it_needs_and_no_others() {
    let solution = "def hasValidPath(grid):\n    return Sets()\n";
    let text = format!(
        "```py\nclass Sets: pass\n```\nThen:\n```py\n{solution}```\nTry it:\n```py\nprint(1)\n```\n"
    );
    assert_eq!(
        select_main_file(&[("a.md", &text)]).text,
        format!("class Sets: pass\n\n{solution}")
    );
}

#[test]
fn a_file_whose_code_contradicts_its_extension_has_a_caveat() {
    let caveat = select_from_files(&[("a.py", JAVA)]).unwrap().caveat;
    assert!(matches!(
        caveat,
        Some(GradingError::WrongExtension {
            extension_language: "Python",
            detected_language: "Java",
            ..
        })
    ));
}

#[test]
fn python_2_code_has_a_caveat() {
    let text = PYTHON.replace("True", "any(xrange(2))");
    let caveat = select_from_files(&[("a.py", &text)]).unwrap().caveat;
    assert!(matches!(
        caveat,
        Some(GradingError::UnsupportedLanguage { .. })
    ));
}

#[test]
fn a_helper_without_its_solution_is_not_graded() {
    assert_eq!(
        get_error_status(&[("dsu.py", "class Dsu: pass"), ("notes.txt", "")]),
        Status::NoSource
    );
}

#[test]
fn a_truncated_notebook_is_reported() {
    let error = select_from_files(&[("a.ipynb", "{\"cells\": [")]).err();
    assert!(matches!(error, Some(GradingError::InvalidNotebook { .. })));
}

#[test]
fn a_notebook_cannot_write_a_file_outside_the_submission() {
    let source = format!("%%writefile ../../etc/s.py\n{PYTHON}");
    let notebook = serde_json::json!({"cells": [{"cell_type": "code", "source": source}]});
    assert_eq!(
        select_main_file(&[("a.ipynb", &notebook.to_string())]).path,
        "etc/s.py"
    );
}

#[test]
fn a_misspelled_method_is_built_unchanged_in_its_own_language() {
    for (source, expected_language) in [(PYTHON, "python"), (JAVA, "java")] {
        let code = format!("{}\n", source.trim_end()).replace("hasValidPath", "hasValidpath");
        for text in [
            code.clone(),
            format!("```\n{code}```\n"),
            format!("This is hasValidPath(grid):\n```{expected_language}\n{code}```\n"),
        ] {
            let solution = select_from_files(&[("solution", &text)]).unwrap();
            assert_eq!(solution.language.id, expected_language);
            assert_eq!(solution.main_file.text, code);
        }
    }
}

#[test]
fn a_python_block_with_another_method_is_not_an_unsupported_language() {
    let text = "This is hasValidPath(grid):\n```python\ndef solve(grid): pass\n```\n";
    assert_eq!(get_error_status(&[("solution", text)]), Status::NoSource);
}
