//! Lists the students and their submitted files in a class directory or zip file.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use super::entry_name::{Account, EntryName, is_canvas_download, parse_moodle_name};
use crate::grading::runner::{
    ArchiveEntry, ArchiveError, Storage, SubmittedPath, is_ignored_name, list_entries,
};

/// One student or team, with the submitted files.
pub struct Student {
    /// The name in reports, which is unique in the class.
    pub name: String,
    /// The platform account, if the file names have a Canvas or Moodle prefix.
    pub account: Option<Account>,
    /// The files and directories that the student submitted.
    pub paths: Vec<SubmittedPath>,
    /// The path under which the platform's bulk upload accepts this student's feedback file.
    pub feedback_path: Option<String>,
}

/// The reason why the students of a class cannot be listed.
#[derive(Debug, thiserror::Error)]
pub enum RosterError {
    /// The class directory or zip file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    /// The class is a file, but not a valid zip file.
    #[error("the path is neither a directory nor a readable zip file: {0}")]
    InvalidArchive(ArchiveError),
    /// The class has no entries, apart from ignored ones.
    #[error("it contains no submissions")]
    Empty,
    /// Two files of a Canvas download have the same user id but different student names.
    #[error(
        "{first_file_name:?} and {second_file_name:?} have the same Canvas user id but different \
         student names; give one student's files the same NAME_ID prefix, and different students \
         different ids"
    )]
    ConflictingCanvasNames {
        /// The name of the first file with the user id.
        first_file_name: String,
        /// The name of a file with the same user id and another student name.
        second_file_name: String,
    },
}

/// A top-level file or directory of the class.
struct ClassEntry {
    name: String,
    is_directory: bool,
    /// The location of the entry's content. It is `None` for a symbolic link, which is not followed
    /// because it could point to the tests or to another student's files.
    storage: Option<Storage>,
}

/// Returns the students, sorted by name in natural order (`a2` before `a10`). Skips each entry of
/// the class directory that is in `excluded_paths`, such as the output directory.
pub fn read_roster(
    class_path: &Path,
    excluded_paths: &[PathBuf],
) -> Result<Vec<Student>, RosterError> {
    let mut entries = if class_path.is_dir() {
        list_directory(class_path, excluded_paths)?
    } else {
        list_zip_file(class_path)?
    };
    entries.retain(|entry| !is_ignored_name(&entry.name));
    if entries.is_empty() {
        return Err(RosterError::Empty);
    }
    entries.sort_by(|left, right| left.name.cmp(&right.name));
    let mut students = group_by_student(entries)?;
    students.sort_by(|left, right| natord::compare_ignore_case(&left.name, &right.name));
    Ok(students)
}

fn group_by_student(entries: Vec<ClassEntry>) -> Result<Vec<Student>, RosterError> {
    let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let is_from_canvas = is_canvas_download(&names)?;
    let mut students_by_name = BTreeMap::new();
    for entry in entries {
        let parsed = EntryName::parse(&entry.name, entry.is_directory, is_from_canvas);
        let student = students_by_name
            .entry(parsed.student.clone())
            .or_insert_with(|| Student {
                name: parsed.student,
                account: parsed.account,
                paths: Vec::new(),
                feedback_path: None,
            });
        if student.feedback_path.is_none() {
            student.feedback_path = parsed.feedback_path;
        }
        if let Some(storage) = entry.storage {
            let name = parsed.original_name;
            student.paths.push(SubmittedPath { storage, name });
        }
    }
    Ok(students_by_name.into_values().collect())
}

fn list_directory(directory: &Path, excluded_paths: &[PathBuf]) -> io::Result<Vec<ClassEntry>> {
    let excluded_paths: Vec<_> = excluded_paths
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let mut entries = Vec::new();
    for entry in fs::read_dir(directory.canonicalize()?)? {
        let entry = entry?;
        let path = entry.path();
        if !excluded_paths.contains(&path) {
            entries.push(ClassEntry {
                name: escape_invalid_utf8(&entry.file_name()),
                is_directory: path.is_dir(),
                storage: (!path.is_symlink()).then_some(Storage::Disk(path)),
            });
        }
    }
    Ok(entries)
}

/// Escapes each byte that is not valid UTF-8 as `%XX`, so that distinct names remain distinct.
fn escape_invalid_utf8(name: &OsStr) -> String {
    let mut text = String::new();
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

fn list_zip_file(path: &Path) -> Result<Vec<ClassEntry>, RosterError> {
    let file = BufReader::new(File::open(path)?);
    let archive_entries = list_entries(file).map_err(RosterError::InvalidArchive)?;
    let entries = split_top_level(archive_entries);
    // Compressing a class directory produces a zip file whose only top-level entry is that
    // directory. In that case, list the entries of the directory instead.
    if let [entry] = &entries[..]
        && entry.is_directory
        && parse_moodle_name(&entry.name).is_none()
        && let Some(Storage::Download(contents)) = &entry.storage
    {
        return Ok(split_top_level(contents.clone()));
    }
    Ok(entries)
}

/// Groups `archive_entries` by the first component of their paths, and removes that component.
fn split_top_level(archive_entries: Vec<ArchiveEntry>) -> Vec<ClassEntry> {
    let mut contents_by_name: BTreeMap<String, Vec<ArchiveEntry>> = BTreeMap::new();
    for mut entry in archive_entries {
        let path = std::mem::take(&mut entry.path);
        let (name, relative_path) = path.split_once('/').unwrap_or((&path, ""));
        if !name.is_empty() && !is_ignored_name(name) {
            entry.path = relative_path.to_owned();
            contents_by_name
                .entry(name.to_owned())
                .or_default()
                .push(entry);
        }
    }
    let build_class_entry = |(name, contents): (String, Vec<ArchiveEntry>)| ClassEntry {
        name,
        is_directory: contents
            .iter()
            .any(|entry| entry.is_directory || !entry.path.is_empty()),
        storage: Some(Storage::Download(contents)),
    };
    contents_by_name
        .into_iter()
        .map(build_class_entry)
        .collect()
}
