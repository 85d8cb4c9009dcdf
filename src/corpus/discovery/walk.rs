//! Lists the files under a directory.

use std::cmp::Ordering;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::corpus::{ExcludePattern, FileError};

/// A listed path that traversal did not descend into: a file, or a path that could not be read.
pub(super) struct ListedFile {
    pub path: PathBuf,
    /// The reason why the path must not be opened, such as a dangling link or a FIFO.
    pub error: Option<FileError>,
}

/// The result of [`list_directory`].
#[derive(Default)]
pub(super) struct Listing {
    /// The files in natural order, so `2.in` precedes `10.in`.
    pub files: Vec<ListedFile>,
    /// The number of files and directories that were omitted because their names start with a dot.
    pub hidden_entry_count: u64,
    /// The number of files and directories that were omitted because they match an exclusion
    /// pattern.
    pub excluded_entry_count: u64,
}

/// Lists `directory` down to `max_depth` and follows symbolic links. An empty `directory` is the
/// current directory, and gives paths without a `./` prefix.
pub(super) fn list_directory(
    directory: &Path,
    max_depth: usize,
    exclude: &[ExcludePattern],
) -> Listing {
    let is_empty_path = directory.as_os_str().is_empty();
    let root = if is_empty_path {
        Path::new(".")
    } else {
        directory
    };
    let mut walker = WalkDir::new(root)
        .max_depth(max_depth)
        .follow_links(true)
        .sort_by(compare_naturally)
        .into_iter();

    let mut listing = Listing::default();
    while let Some(result) = walker.next() {
        let (path, depth) = match &result {
            Ok(entry) => (entry.path(), entry.depth()),
            Err(error) => (error.path().unwrap_or(root), error.depth()),
        };
        let is_directory = result
            .as_ref()
            .is_ok_and(|entry| entry.file_type().is_dir());
        let is_excluded = exclude.iter().any(|pattern| pattern.matches(path));
        if depth > 0 && (is_excluded || is_hidden(path)) {
            if is_excluded {
                listing.excluded_entry_count += 1;
            } else {
                listing.hidden_entry_count += 1;
            }
            if is_directory {
                walker.skip_current_dir();
            }
        } else if !is_directory {
            let path = path.components().skip(usize::from(is_empty_path)).collect();
            let error = match result {
                Ok(entry) if entry.file_type().is_file() => None,
                Ok(_) => Some(FileError::NotRegularFile),
                Err(error) => Some(convert_walk_error(error).into()),
            };
            listing.files.push(ListedFile { path, error });
        }
    }
    listing
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn compare_naturally(left: &DirEntry, right: &DirEntry) -> Ordering {
    let left_name = left.file_name().to_string_lossy();
    let right_name = right.file_name().to_string_lossy();
    natord::compare(&left_name, &right_name).then_with(|| left_name.cmp(&right_name))
}

/// Extracts the operating system's error, which the message of `walkdir::Error` omits.
fn convert_walk_error(error: walkdir::Error) -> io::Error {
    if error.io_error().is_some() {
        error.into_io_error().expect("the error is an I/O error")
    } else {
        error.into()
    }
}
