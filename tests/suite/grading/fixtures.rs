//! Test sets and solutions that the grading tests share.

use std::collections::HashMap;
use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::harness::{CommandOutput, TestDirectory};

/// Three cases with the answers true, false and true. The second label is wrong.
pub const SMALL_CORPUS: &str = r#"{"id":"a","grid":[[2,4,3],[6,5,2]],"expected":true}
{"id":"b","grid":[[1,1,2]],"expected":true}
{"id":"d","grid":[[4,1]]}
"#;

const C_SOLUTION: &str = include_str!("../../submissions/languages/solution.c");
const RUST_SOLUTION: &str = include_str!("../../submissions/languages/solution.rs");

/// Returns a correct C solution whose function begins with `statement`.
pub fn build_c_solution(statement: &str) -> String {
    let source = C_SOLUTION.replace("printf(\"debug\");", statement);
    format!(
        "#include <unistd.h>\n#include <fcntl.h>\n#include <signal.h>\n#include <sys/stat.h>\n{source}"
    )
}

/// Returns a correct Rust solution whose function begins with `statement`.
pub fn build_rust_solution(statement: &str) -> String {
    RUST_SOLUTION.replace("print!(\"debug\");", statement)
}

/// Creates a directory with [`SMALL_CORPUS`] in the file `tests`.
pub fn create_corpus_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("tests", SMALL_CORPUS);
    directory
}

/// Like [`create_corpus_directory`], but also writes the shell script `script` to the file `solve`.
pub fn create_directory(script: &str) -> TestDirectory {
    let directory = create_corpus_directory();
    directory.write("solve", script);
    directory
}

/// Grades one source file on [`SMALL_CORPUS`]. `flags` must be empty or start with a space.
pub fn grade_source(name: &str, source: impl AsRef<[u8]>, flags: &str) -> CommandOutput {
    let directory = create_corpus_directory();
    directory.write(name, source);
    directory.run(&format!(
        "grade tests --solution {name} --unconfined{flags}"
    ))
}

/// Runs the binary with `arguments` from a shell that first runs `setup`.
pub fn run_after_shell_setup(
    directory: &TestDirectory,
    setup: &str,
    arguments: &str,
) -> CommandOutput {
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(directory.path(""));
    shell.args([
        "-c",
        &format!("{setup}; exec \"$0\" {arguments}"),
        env!("CARGO_BIN_EXE_streetgrid"),
    ]);
    directory.run_command(&mut shell, "")
}

pub const GRADE_CLASS: &str = "grade tests --class class --out out --unconfined";

/// Creates a directory with [`SMALL_CORPUS`] in `tests`, and `files` in the directory `class`.
pub fn create_class(files: &[(&str, &str)]) -> TestDirectory {
    let directory = create_corpus_directory();
    for (name, text) in files {
        directory.write(&format!("class/{name}"), text);
    }
    directory
}

/// Returns the student, score and status of each row of grades.csv, joined by commas.
pub fn read_grades(directory: &TestDirectory) -> Vec<String> {
    let mut reader = csv::Reader::from_path(directory.path("out/grades.csv")).unwrap();
    let rows = reader
        .deserialize::<HashMap<String, String>>()
        .map(Result::unwrap);
    rows.map(|row| format!("{},{},{}", row["student"], row["score"], row["status"]))
        .collect()
}

/// Parses out/`stem`.json.
pub fn read_record(directory: &TestDirectory, stem: &str) -> serde_json::Value {
    serde_json::from_str(&directory.read(&format!("out/{stem}.json"))).unwrap()
}

/// Builds a zip file from pairs of an entry's name and content.
pub fn build_zip(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer
            .start_file(name.as_ref(), SimpleFileOptions::default())
            .unwrap();
        writer.write_all(content.as_ref()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
