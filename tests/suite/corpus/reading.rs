//! Helpers that read a corpus through the library.

use streetgrid::corpus::{Case, Corpus, Diagnostic, FileError, Label, Options, ReadError};

use crate::harness::TestDirectory;

/// The entries of a corpus, separated by kind.
#[derive(Debug, Default)]
pub struct ReadResult {
    pub cases: Vec<Case>,
    /// The causes of the [`ReadError::UnassociatedData`] entries.
    pub diagnostics: Vec<Diagnostic>,
    pub file_errors: Vec<FileError>,
    pub skipped_files: Vec<String>,
    pub hidden_entry_count: u64,
}

impl ReadResult {
    /// Returns the literal of each grid, or `invalid`.
    pub fn list_grids(&self) -> Vec<String> {
        let format_grid = |case: &Case| match &case.grid {
            Ok(grid) => grid.to_string(),
            Err(_) => "invalid".to_owned(),
        };
        self.cases.iter().map(format_grid).collect()
    }

    pub fn list_labels(&self) -> Vec<Label> {
        self.cases.iter().map(|case| case.label.clone()).collect()
    }

    pub fn list_lines(&self) -> Vec<u64> {
        self.cases.iter().map(|case| case.location.line).collect()
    }

    pub fn has_errors(&self) -> bool {
        !self.diagnostics.is_empty() || !self.file_errors.is_empty()
    }

    #[track_caller]
    pub fn assert_no_errors(self) -> Self {
        assert!(!self.has_errors(), "{self:#?}");
        self
    }
}

pub fn read_with_options(
    directory: &TestDirectory,
    names: &[&str],
    options: Options,
) -> ReadResult {
    let paths = names.iter().map(|name| directory.path(name)).collect();
    let corpus = Corpus::read(paths, options);
    let progress = corpus.progress();
    let mut result = ReadResult::default();
    for entry in corpus.flatten() {
        match entry {
            Ok(case) => result.cases.push(case),
            Err(ReadError::UnassociatedData { cause, .. }) => result.diagnostics.push(cause),
            Err(ReadError::File { cause, .. }) => result.file_errors.push(cause),
            Err(error) => panic!("unexpected error: {error}"),
        }
    }
    result.skipped_files = progress.skipped_files();
    result.hidden_entry_count = progress.hidden_entry_count();
    result
}

pub fn read_paths(directory: &TestDirectory, names: &[&str]) -> ReadResult {
    read_with_options(directory, names, Options::default())
}

/// Reads `content` from a file that has no extension.
pub fn read_content(content: impl AsRef<[u8]>) -> ReadResult {
    read_paths(TestDirectory::new().write("corpus", content), &["corpus"])
}

/// Creates a temporary directory with one file for each `(name, content)` pair.
pub fn create_files(files: &[(&str, &str)]) -> TestDirectory {
    let directory = TestDirectory::new();
    for (name, content) in files {
        directory.write(name, content);
    }
    directory
}

#[cfg(unix)]
pub fn create_fifo(directory: &TestDirectory, name: &str) {
    let mut command = std::process::Command::new("mkfifo");
    assert!(
        command
            .arg(directory.path(name))
            .status()
            .unwrap()
            .success()
    );
}

#[cfg(unix)]
pub fn create_dangling_link(directory: &TestDirectory, name: &str) {
    std::os::unix::fs::symlink("missing-target", directory.path(name)).unwrap();
}
