//! Expands the requested paths to files, and decides how each file is read.

mod file_name;
mod pairing;
mod walk;

use std::path::{Path, PathBuf};

pub(super) use self::file_name::get_extension;
use self::file_name::{FileRole, Pairing};
use self::pairing::AnswerIndex;
use self::walk::ListedFile;
use super::answer_file::AnswerSource;
use super::decode::STDIN_PATH;
use super::{FileError, Options};

/// A file with one of these extensions must contain cases, even if it was only found in a directory.
const DATA_EXTENSIONS: [&str; 3] = ["in", "jsonl", "ndjson"];

/// The files of all requested paths, and the numbers of directory entries that were skipped.
pub(super) struct Discovery {
    /// One element for each requested path.
    pub paths: Vec<DiscoveredPath>,
    pub hidden_entry_count: u64,
    pub excluded_entry_count: u64,
}

/// A requested path and the files that it denotes, in reading order.
pub(super) struct DiscoveredPath {
    pub name: String,
    pub files: Vec<DiscoveredFile>,
}

/// A file and the action that the reader takes for it.
pub(super) struct DiscoveredFile {
    /// The name to show in messages: the path, or `stdin`.
    pub name: String,
    pub action: Action,
}

/// What the reader does with a file.
pub(super) enum Action {
    Parse(CorpusFile),
    /// The file is an answer file, and is read together with its input file.
    ReadWithInput,
    /// The file is an answer file, but labels are not read or another answer file has priority.
    SkipAnswers,
    /// The file is not opened, and this error is reported.
    Report(FileError),
}

/// A file to parse.
pub(super) struct CorpusFile {
    pub path: PathBuf,
    /// The extension in lower case, ignoring a final `.gz` or `.zst`.
    pub extension: String,
    /// The size in bytes, or `None` if the file is not a regular file.
    pub size: Option<u64>,
    /// The answer files of this file, in order of decreasing priority.
    pub answer_sources: Vec<AnswerSource>,
    /// Whether it is an error if the file has no case.
    pub must_contain_cases: bool,
    /// Whether the file is named like an answer file, although it is paired with no input.
    pub has_answer_name: bool,
}

impl CorpusFile {
    /// Returns whether a read may block indefinitely, as on a pipe.
    pub fn is_stream(&self) -> bool {
        self.size.is_none()
    }
}

/// How a file was found. If several answer files match an input file, an earlier variant takes
/// priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// The file's own path was requested.
    Argument,
    /// The file is under a requested directory.
    Directory,
    /// The file was not requested, but it is next to a requested input file.
    Neighbor,
}

/// A file that is a PATH argument, or is under a directory that is one.
struct RequestedFile {
    listed: ListedFile,
    origin: Origin,
    pairing: Option<Pairing>,
}

impl RequestedFile {
    fn new(listed: ListedFile, origin: Origin) -> Self {
        let pairing = Pairing::from_path(&listed.path);
        Self {
            listed,
            origin,
            pairing,
        }
    }

    /// Returns the [`Pairing::key`] if the file is named like an input file.
    fn get_input_key(&self) -> Option<&Path> {
        let pairing = self.pairing.as_ref()?;
        (pairing.role == FileRole::Input).then_some(&pairing.key)
    }

    fn select_action(self, answer_index: &AnswerIndex) -> Action {
        if let Some(error) = self.listed.error {
            return Action::Report(error);
        }
        let mut answer_sources = self
            .pairing
            .iter()
            .flat_map(|pairing| answer_index.get_answer_sources(&pairing.key));
        let path = &self.listed.path;
        if answer_index.is_answer_file(path) {
            let is_selected = answer_sources.any(|answers| answers.path == *path);
            return if is_selected {
                Action::ReadWithInput
            } else {
                Action::SkipAnswers
            };
        }
        let answer_sources = match self.get_input_key() {
            Some(_) => answer_sources.cloned().collect(),
            None => Vec::new(),
        };
        let extension = get_extension(path);
        Action::Parse(CorpusFile {
            size: get_regular_file_size(path),
            answer_sources,
            must_contain_cases: self.origin == Origin::Argument
                || DATA_EXTENSIONS.contains(&extension.as_str()),
            has_answer_name: file_name::has_answer_word(path),
            extension,
            path: self.listed.path,
        })
    }
}

impl Discovery {
    /// Returns the total size of the files to parse, or `None` if one is not a regular file.
    pub fn sum_file_sizes(&self) -> Option<u64> {
        let files = self.paths.iter().flat_map(|path| &path.files);
        files
            .map(|file| match &file.action {
                Action::Parse(file) => file.size,
                _ => Some(0),
            })
            .sum()
    }
}

/// Lists the files of each of `paths`, and pairs the input files with their answer files.
pub(super) fn discover_files(paths: &[PathBuf], options: &Options) -> Discovery {
    let mut excluded_entry_count = 0;
    let mut hidden_entry_count = 0;
    let mut files_by_path = Vec::new();
    for path in paths {
        if path != STDIN_PATH && path.is_dir() {
            let directory = find_test_directory(path);
            let listing = walk::list_directory(&directory, usize::MAX, &options.exclude);
            excluded_entry_count += listing.excluded_entry_count;
            hidden_entry_count += listing.hidden_entry_count;
            let files = listing.files.into_iter();
            let files = files.map(|file| RequestedFile::new(file, Origin::Directory));
            files_by_path.push(files.collect());
        } else {
            let file = ListedFile {
                path: path.clone(),
                error: None,
            };
            files_by_path.push(vec![RequestedFile::new(file, Origin::Argument)]);
        }
    }

    let all_files: Vec<_> = files_by_path.iter().flatten().collect();
    let answer_index = AnswerIndex::build(&all_files, options.reads_labels);
    let resolve_file = |file: RequestedFile| DiscoveredFile {
        name: format_path(&file.listed.path),
        action: file.select_action(&answer_index),
    };
    let paths = paths
        .iter()
        .zip(files_by_path)
        .map(|(path, files)| DiscoveredPath {
            name: format_path(path),
            files: files.into_iter().map(resolve_file).collect(),
        })
        .collect();
    Discovery {
        paths,
        hidden_entry_count,
        excluded_entry_count,
    }
}

/// Returns the `data` subdirectory of a Kattis problem package, and any other directory unchanged.
fn find_test_directory(directory: &Path) -> PathBuf {
    let data_directory = directory.join("data");
    if directory.join("problem.yaml").is_file() && data_directory.is_dir() {
        data_directory
    } else {
        directory.to_owned()
    }
}

fn get_regular_file_size(path: &Path) -> Option<u64> {
    if path == STDIN_PATH {
        return None;
    }
    let metadata = path.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

fn format_path(path: &Path) -> String {
    if path == STDIN_PATH {
        "stdin".to_owned()
    } else {
        path.to_string_lossy().into_owned()
    }
}
