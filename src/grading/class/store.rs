//! The output directory of a class, in which each student's result is stored as soon as it is known.
//!
//! | File | Content |
//! |---|---|
//! | `.streetgrid.json` | The [`Manifest`]. A non-empty directory without one is never modified. |
//! | `STUDENT.txt` | The feedback. |
//! | `STUDENT.json` | The [`StudentRecord`]. It is written last, so it marks a finished student. |

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::settings::{Settings, format_digest};
use crate::grading::atomic_output::{check_directory_is_empty, replace_file, restrict_to_owner};
use crate::grading::marking::Grade;
use crate::grading::report::format_feedback;
use crate::grading::runner::Isolation;

/// The name of the manifest file. The leading dot keeps it from matching `*.json` in a shell, or
/// any student's name.
const MANIFEST_NAME: &str = ".streetgrid.json";

/// One student's grade, with the inputs from which it was computed.
#[derive(Serialize, Deserialize)]
pub struct StudentRecord {
    /// The student's name.
    pub student: String,
    /// The student's grade.
    #[serde(flatten)]
    pub grade: Grade,
    /// The digest of the submitted files, or `None` if they could not be read.
    pub submission_digest: Option<String>,
    /// Whether `--allow-old-toolchain` was passed. It is not part of `settings`, so that staff can
    /// add the flag in a later run to score the students with the status `outdated_toolchain`.
    pub allows_old_toolchain: bool,
    /// The settings with which `grade` was computed.
    pub settings: Settings,
}

/// The file that identifies a directory as the output of a class.
#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The digest of each file that [`ResultStore::write_report`] wrote, by file name. The digests
    /// detect manual edits.
    report_digests: BTreeMap<String, String>,
}

/// An open output directory, which this process has locked.
pub struct ResultStore {
    directory: PathBuf,
    settings: Settings,
    manifest: Manifest,
    /// The students who had a result when the directory was opened.
    stored_students: HashSet<String>,
    /// This lock is held while a file name is chosen and the file is written, so that two threads
    /// cannot give the same name to different students.
    naming_lock: Mutex<()>,
    /// The original name and the new path of each edited file that this run renamed.
    backups: Mutex<Vec<(String, PathBuf)>>,
    /// An open handle of the directory, whose advisory lock excludes other processes.
    _directory_lock: File,
}

/// The reason why a directory cannot be used as the output directory of a class.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// A stored result has different settings. The field describes each difference.
    #[error(
        "the directory contains results that were graded with different settings: {}. \
         Restore the earlier settings, or choose a new directory",
        .0.join("; ")
    )]
    DifferentSettings(Vec<String>),
    /// Another process holds the lock on the directory.
    #[error("another streetgrid process is writing to the directory")]
    Locked,
    /// The directory cannot be read or written, or it is not empty and has no manifest.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The location of one student's files, and the record that is stored there.
struct StudentFiles {
    record_path: PathBuf,
    record: Option<StudentRecord>,
}

impl StudentFiles {
    fn get_feedback_path(&self) -> PathBuf {
        self.record_path.with_extension("txt")
    }
}

impl ResultStore {
    /// Opens `directory`, which must be new, empty, or hold results with the same `settings`.
    pub fn open(directory: &Path, settings: Settings) -> Result<Self, StoreError> {
        fs::create_dir_all(directory)?;
        let directory_lock = File::open(directory)?;
        // Ignore any error other than `WouldBlock`: it means that the file system, such as NFS,
        // cannot lock a directory.
        if let Err(TryLockError::WouldBlock) = directory_lock.try_lock() {
            return Err(StoreError::Locked);
        }
        let manifest = open_manifest(directory)?;
        let mut stored_students = HashSet::new();
        for record in read_records(directory)? {
            let differences = settings.describe_differences(&record.settings);
            if !differences.is_empty() {
                return Err(StoreError::DifferentSettings(differences));
            }
            stored_students.insert(record.student);
        }
        Ok(Self {
            directory: directory.to_owned(),
            settings,
            manifest,
            stored_students,
            naming_lock: Mutex::new(()),
            backups: Mutex::default(),
            _directory_lock: directory_lock,
        })
    }

    /// Prevents solutions that run under `isolation` from reading other students' results. Only
    /// `Unprivileged` needs restricted permissions: the sandbox already hides the directory, and an
    /// unconfined solution runs as the directory's owner.
    pub fn hide_from_solutions(&self, isolation: &Isolation) -> io::Result<()> {
        match isolation {
            Isolation::Unprivileged => restrict_to_owner(&self.directory),
            Isolation::Unconfined | Isolation::Sandboxed(_) => Ok(()),
        }
    }

    /// Returns the settings that every result in the directory shares.
    pub fn get_settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns the names of the students who had a stored result when the directory was opened.
    pub fn get_stored_students(&self) -> &HashSet<String> {
        &self.stored_students
    }

    /// Returns whether the directory contains a file named `name`.
    pub fn contains_file(&self, name: &str) -> bool {
        self.directory.join(name).exists()
    }

    /// Returns the stored record of `student`, if both it and the feedback file exist.
    pub fn load_record(&self, student: &str) -> io::Result<Option<StudentRecord>> {
        let files = self.find_student_files(student)?;
        let has_feedback = files.get_feedback_path().exists();
        Ok(files.record.filter(|_| has_feedback))
    }

    /// Reads the feedback file of `student`, including any edits that staff have made to it.
    pub fn read_feedback(&self, student: &str) -> io::Result<Vec<u8>> {
        fs::read(self.find_student_files(student)?.get_feedback_path())
    }

    /// Writes `record` and its feedback. If the grade equals the stored one, an existing feedback
    /// file is kept, because staff may have edited it. Otherwise an edited feedback file is renamed
    /// before the new one is written.
    pub fn save_record(&self, record: &StudentRecord) -> io::Result<()> {
        let _naming_guard = self
            .naming_lock
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let files = self.find_student_files(&record.student)?;
        let feedback_path = files.get_feedback_path();
        let feedback = format_feedback(&record.grade);
        let stored_feedback = files.record.map(|stored| format_feedback(&stored.grade));
        let existing_feedback = read_if_present(&feedback_path)?;
        if stored_feedback.as_ref() != Some(&feedback) || existing_feedback.is_none() {
            let is_generated = |content: &[u8]| {
                content == feedback.as_bytes()
                    || Some(content) == stored_feedback.as_deref().map(str::as_bytes)
            };
            if existing_feedback.is_some_and(|content| !is_generated(&content)) {
                self.back_up_edited_file(&feedback_path)?;
            }
            replace_file(&feedback_path, feedback.as_bytes())?;
        }
        write_json(&files.record_path, record)
    }

    /// Creates or replaces the class-wide report `name`. If the existing file was edited after this
    /// function last wrote it, renames that file first.
    pub fn write_report(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        let path = self.directory.join(name);
        let compute_digest = |bytes: &[u8]| format_digest(&Sha256::digest(bytes));
        if let Some(existing) = read_if_present(&path)?
            && self.manifest.report_digests.get(name) != Some(&compute_digest(&existing))
        {
            self.back_up_edited_file(&path)?;
        }
        replace_file(&path, content)?;
        let digests = &mut self.manifest.report_digests;
        digests.insert(name.to_owned(), compute_digest(content));
        write_json(&self.directory.join(MANIFEST_NAME), &self.manifest)
    }

    /// Returns the original name and the new path of each edited file that was renamed since the
    /// last call.
    pub fn take_backups(&mut self) -> Vec<(String, PathBuf)> {
        std::mem::take(
            self.backups
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// Renames the file at `path` to `edited-N-NAME`, with the smallest unused number N.
    fn back_up_edited_file(&self, path: &Path) -> io::Result<()> {
        const MAX_FILE_NAME_BYTES: usize = 255;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let backup_path = (1..)
            .map(|number| {
                let mut backup_name = format!("edited-{number}-{name}");
                backup_name.truncate(backup_name.floor_char_boundary(MAX_FILE_NAME_BYTES));
                self.directory.join(backup_name)
            })
            .find(|backup_path| !backup_path.exists())
            .expect("the range of numbers is unbounded");
        fs::rename(path, &backup_path)?;
        let mut backups = self.backups.lock().unwrap_or_else(PoisonError::into_inner);
        backups.push((name.into_owned(), backup_path));
        Ok(())
    }

    /// Finds the files of `student`. Tries `STUDENT.json`, `STUDENT (2).json` and so on, and
    /// selects the first path that does not contain another student's record. Two students' file
    /// names can collide if they are truncated, or if the file system is case-insensitive.
    fn find_student_files(&self, student: &str) -> io::Result<StudentFiles> {
        const MAX_STEM_BYTES: usize = 240;
        let stem =
            student[..student.floor_char_boundary(MAX_STEM_BYTES)].replace(char::is_control, "_");
        let mut record_path = self.directory.join(format!("{stem}.json"));
        let mut number = 1;
        loop {
            let record: Option<StudentRecord> = read_json(&record_path)?;
            if record
                .as_ref()
                .is_none_or(|record| record.student == student)
            {
                return Ok(StudentFiles {
                    record_path,
                    record,
                });
            }
            number += 1;
            record_path.set_file_name(format!("{stem} ({number}).json"));
        }
    }
}

/// Reads the manifest of `directory`, or creates one if the directory is empty.
fn open_manifest(directory: &Path) -> io::Result<Manifest> {
    let path = directory.join(MANIFEST_NAME);
    if let Some(manifest) = read_json(&path)? {
        return Ok(manifest);
    }
    check_directory_is_empty(directory)?;
    let manifest = Manifest {
        report_digests: BTreeMap::new(),
    };
    write_json(&path, &manifest)?;
    Ok(manifest)
}

fn read_records(directory: &Path) -> io::Result<Vec<StudentRecord>> {
    let mut records = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|extension| extension == "json")
            && path.is_file()
        {
            records.extend(read_json::<StudentRecord>(&path)?);
        }
    }
    Ok(records)
}

/// Parses the JSON file `path`. Returns `None` if it does not exist or is not a valid `T`.
fn read_json<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    Ok(read_if_present(path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string(value)? + "\n";
    replace_file(path, json.as_bytes())
}

fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
