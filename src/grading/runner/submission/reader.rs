//! Reads the files of one submission into memory, within fixed limits.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::{DirEntry, WalkDir};

use super::archive::{self, ArchiveEntry, ArchiveError};
use super::files::{
    OversizedFile, SourceFile, SubmittedFiles, get_extension, is_ignored_name, normalize_text,
    sanitize_path,
};
use crate::escape::escape_control_characters;
use crate::grading::runner::GradingError;

const MAX_SOURCE_SIZE: ByteSize = ByteSize::mib(1);
/// This limit is higher than [`MAX_SOURCE_SIZE`], because a notebook also stores the output of its
/// cells, including images.
const MAX_NOTEBOOK_SIZE: ByteSize = ByteSize::mib(32);
const MAX_ARCHIVE_SIZE: ByteSize = ByteSize::mib(64);

// These limits apply to the totals of one submission.
const MAX_TEXT_SIZE: ByteSize = ByteSize::mib(64);
const MAX_FILE_COUNT: usize = 5000;
const MAX_DECOMPRESSED_SIZE: ByteSize = ByteSize::mib(256);
/// Unlike [`MAX_FILE_COUNT`], this includes ignored entries, such as those in `node_modules`.
const MAX_ARCHIVE_ENTRY_COUNT: usize = 100_000;

/// The maximum nesting depth of zip files.
const MAX_ARCHIVE_DEPTH: usize = 3;
/// The maximum number of components in the path of a zip file's entry.
const MAX_ENTRY_COMPONENT_COUNT: usize = 32;

/// A directory that contains one of these is a Python virtual environment, a conda environment or
/// Cargo's target directory, and is ignored.
const GENERATED_DIRECTORY_MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// A file or directory that a student submitted.
pub struct SubmittedPath {
    /// Where the content is stored.
    pub storage: Storage,
    /// The path within the submission. It is empty for a directory that is the whole submission.
    pub name: String,
}

/// Where the content of a [`SubmittedPath`] is stored.
pub enum Storage {
    /// A file or directory on disk.
    Disk(PathBuf),
    /// Entries of the zip file that contains a whole class's submissions. Their paths are relative
    /// to [`SubmittedPath::name`].
    Download(Vec<ArchiveEntry>),
    /// The content of one file.
    Memory(Vec<u8>),
}

impl SubmittedPath {
    /// Creates a submission from a file or directory on disk.
    pub fn from_path(path: PathBuf) -> Self {
        let file_name = path
            .file_name()
            .filter(|_| !path.is_dir())
            .unwrap_or_default();
        Self {
            name: file_name.to_string_lossy().into_owned(),
            storage: Storage::Disk(path),
        }
    }

    /// Creates a submission from one source file in `reader`. The file's name has no extension, so
    /// the method's signature determines the language.
    pub fn from_reader(reader: impl Read) -> io::Result<Self> {
        let bytes = read_at_most(reader, MAX_SOURCE_SIZE.as_u64() + 1)?;
        Ok(Self {
            name: "solution".to_owned(),
            storage: Storage::Memory(bytes),
        })
    }
}

/// Reads the files in `roots`. If `opens_archives` is true, a file `NAME.zip` is read as a directory
/// `NAME`. Symbolic links below a root are not followed, because one could lead to the tests or to
/// another student's files.
pub fn read_files(
    roots: &[SubmittedPath],
    opens_archives: bool,
) -> Result<SubmittedFiles, GradingError> {
    let mut reader = SubmissionReader {
        opens_archives,
        ..SubmissionReader::default()
    };
    for SubmittedPath { storage, name } in roots {
        match storage {
            Storage::Disk(path) => reader.add_tree(name, path)?,
            Storage::Download(entries) => reader.add_entries(name, entries)?,
            Storage::Memory(bytes) => reader.add_file(name, &UnreadFile::Memory(bytes))?,
        }
    }
    Ok(reader.files)
}

pub fn is_archive_path(path: &str) -> bool {
    get_extension(path) == "zip"
}

/// Accumulates the files of one submission, and the totals to which the limits apply.
#[derive(Default)]
struct SubmissionReader {
    opens_archives: bool,
    files: SubmittedFiles,
    used_paths: HashSet<String>,
    /// The paths of the student's zip files that are being read, outermost first.
    open_archive_paths: Vec<String>,
    text_size: ByteSize,
    decompressed_size: ByteSize,
    archive_entry_count: usize,
}

/// A file whose size can be checked before its content is read.
enum UnreadFile<'a> {
    Disk(&'a Path),
    Entry(&'a ArchiveEntry),
    Memory(&'a [u8]),
}

impl SubmissionReader {
    /// Adds the file or directory `root`, whose path within the submission is `name`.
    fn add_tree(&mut self, name: &str, root: &Path) -> Result<(), GradingError> {
        let get_submitted_path = |path: &Path| {
            let path_in_root = path.strip_prefix(root).unwrap_or(path);
            format!("{name}/{}", path_in_root.to_string_lossy())
        };
        let entries = WalkDir::new(root).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_ignored_entry(entry)) {
            let entry = entry.map_err(|error| {
                let path = sanitize_path(&get_submitted_path(error.path().unwrap_or(root)));
                let cause = io::Error::from(error).kind().to_string();
                GradingError::Unreadable { path, cause }
            })?;
            let is_linked_root_file = entry.depth() == 0 && entry.path().is_file();
            if entry.file_type().is_file() || is_linked_root_file {
                let file = UnreadFile::Disk(entry.path());
                self.add_file(&get_submitted_path(entry.path()), &file)?;
            }
        }
        Ok(())
    }

    /// Adds the files among `entries` below `directory`. It ignores the same files as
    /// [`Self::add_tree`].
    fn add_entries(
        &mut self,
        directory: &str,
        entries: &[ArchiveEntry],
    ) -> Result<(), GradingError> {
        let generated_directories: HashSet<_> = entries
            .iter()
            .filter_map(|entry| find_generated_directory(&entry.path))
            .collect();
        for entry in entries.iter().filter(|entry| entry.is_file) {
            let path = &entry.path;
            let mut ancestors = path.match_indices('/').map(|(index, _)| &path[..index]);
            if path.split('/').any(is_ignored_name) {
                continue;
            }
            if path.split('/').count() > MAX_ENTRY_COMPONENT_COUNT {
                let cause = ArchiveError::PathTooDeep(MAX_ENTRY_COMPONENT_COUNT);
                return Err(self.build_archive_error(cause));
            }
            if !ancestors.any(|ancestor| generated_directories.contains(ancestor)) {
                self.add_file(&format!("{directory}/{path}"), &UnreadFile::Entry(entry))?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &str, file: &UnreadFile<'_>) -> Result<(), GradingError> {
        let mut path = sanitize_path(path);
        while !self.used_paths.insert(path.clone()) {
            path = format!("copy-{}/{path}", self.used_paths.len());
        }
        if self.opens_archives && is_archive_path(&path) {
            return self.add_archive(path, file);
        }
        self.files.all_paths.push(path.clone());
        let limit = match get_extension(&path).as_str() {
            "ipynb" => MAX_NOTEBOOK_SIZE,
            _ => MAX_SOURCE_SIZE,
        };
        match self.read_within_limit(&path, file, limit)? {
            None => self
                .files
                .oversized_files
                .push(OversizedFile { path, limit }),
            Some(bytes) => {
                if let Some(text) = decode_text(&bytes)? {
                    self.text_size += ByteSize(text.len() as u64);
                    self.files.text_files.push(SourceFile { path, text });
                }
            }
        }
        if self.used_paths.len() > MAX_FILE_COUNT || self.text_size > MAX_TEXT_SIZE {
            return Err(GradingError::SubmissionTooLarge {
                max_file_count: MAX_FILE_COUNT,
                max_size: MAX_TEXT_SIZE,
            });
        }
        Ok(())
    }

    fn add_archive(&mut self, path: String, file: &UnreadFile<'_>) -> Result<(), GradingError> {
        let limit = MAX_ARCHIVE_SIZE;
        let Some(bytes) = self.read_within_limit(&path, file, limit)? else {
            return Err(GradingError::FileTooLarge { path, limit });
        };
        self.open_archive_paths.push(path.clone());
        let entries = self
            .list_archive_entries(bytes)
            .map_err(|cause| self.build_archive_error(cause))?;
        let directory = Path::new(&path).with_extension("");
        self.add_entries(&directory.to_string_lossy(), &entries)?;
        self.open_archive_paths.pop();
        Ok(())
    }

    fn list_archive_entries(&mut self, bytes: Vec<u8>) -> Result<Vec<ArchiveEntry>, ArchiveError> {
        if self.open_archive_paths.len() > MAX_ARCHIVE_DEPTH {
            return Err(ArchiveError::NestedTooDeeply(MAX_ARCHIVE_DEPTH));
        }
        let entries = archive::list_entries(Cursor::new(bytes))?;
        self.archive_entry_count += entries.len();
        if self.archive_entry_count > MAX_ARCHIVE_ENTRY_COUNT {
            return Err(ArchiveError::TooManyEntries(MAX_ARCHIVE_ENTRY_COUNT));
        }
        Ok(entries)
    }

    /// Returns the content of `file`, or `None` if it is larger than `limit`.
    fn read_within_limit(
        &mut self,
        path: &str,
        file: &UnreadFile<'_>,
        limit: ByteSize,
    ) -> Result<Option<Vec<u8>>, GradingError> {
        let to_grading_error = |error| self.build_read_error(path, &error);
        if file.get_declared_size().map_err(to_grading_error)? > limit {
            return Ok(None);
        }
        let bytes = file.read(limit.as_u64() + 1).map_err(to_grading_error)?;
        let size = ByteSize(bytes.len() as u64);
        if matches!(file, UnreadFile::Entry(_)) {
            self.decompressed_size += size;
        }
        if self.decompressed_size > MAX_DECOMPRESSED_SIZE {
            return Err(self.build_archive_error(ArchiveError::TooLarge(MAX_DECOMPRESSED_SIZE)));
        }
        Ok((size <= limit).then_some(bytes))
    }

    /// Converts an error from reading the file `path`.
    ///
    /// An error inside a student's zip file is attributed to the submission. Any other error is
    /// attributed to the host or to the class's zip file.
    fn build_read_error(&self, path: &str, error: &io::Error) -> GradingError {
        let cause = escape_control_characters(&error.to_string()).into_owned();
        if self.open_archive_paths.is_empty() {
            let path = path.to_owned();
            return GradingError::Unreadable { path, cause };
        }
        self.build_archive_error(ArchiveError::Invalid(cause))
    }

    fn build_archive_error(&self, cause: ArchiveError) -> GradingError {
        let path = self.open_archive_paths.last().map(String::as_str);
        GradingError::InvalidArchive {
            path: path.unwrap_or("the submission").to_owned(),
            cause,
        }
    }
}

impl UnreadFile<'_> {
    fn get_declared_size(&self) -> io::Result<ByteSize> {
        Ok(match self {
            Self::Disk(path) => ByteSize(path.metadata()?.len()),
            Self::Entry(entry) => entry.declared_size,
            Self::Memory(bytes) => ByteSize(bytes.len() as u64),
        })
    }

    fn read(&self, max_byte_count: u64) -> io::Result<Vec<u8>> {
        match self {
            Self::Disk(path) => read_at_most(File::open(path)?, max_byte_count),
            Self::Entry(entry) => entry.read(max_byte_count),
            Self::Memory(bytes) => read_at_most(*bytes, max_byte_count),
        }
    }
}

fn read_at_most(reader: impl Read, max_byte_count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(max_byte_count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn is_ignored_entry(entry: &DirEntry) -> bool {
    let is_generated_directory = entry.file_type().is_dir()
        && GENERATED_DIRECTORY_MARKERS
            .iter()
            .any(|marker| entry.path().join(marker).exists());
    is_generated_directory || is_ignored_name(&entry.file_name().to_string_lossy())
}

/// Returns the prefix of `path` that precedes the first component that is in
/// [`GENERATED_DIRECTORY_MARKERS`].
fn find_generated_directory(path: &str) -> Option<&str> {
    path.match_indices('/').find_map(|(index, _)| {
        let next_component = path[index + 1..].split('/').next()?;
        let is_marker = GENERATED_DIRECTORY_MARKERS.contains(&next_component);
        is_marker.then_some(&path[..index])
    })
}

/// Decodes and normalizes the text in `bytes`. Returns `None` for a binary file.
fn decode_text(bytes: &[u8]) -> io::Result<Option<String>> {
    let mut decoded = Vec::new();
    DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(bytes)
        .read_to_end(&mut decoded)?;
    let is_text = !decoded.contains(&0);
    Ok(is_text.then(|| normalize_text(&String::from_utf8_lossy(&decoded))))
}
