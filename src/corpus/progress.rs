//! Statistics that the reader thread publishes while it runs.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The progress of a [`Corpus`](super::Corpus). It can be queried from any thread.
#[derive(Debug, Default)]
pub struct Progress {
    bytes_read: AtomicU64,
    /// The total size of the files, or zero if it is unknown.
    total_bytes: AtomicU64,
    hidden_entry_count: AtomicU64,
    excluded_entry_count: AtomicU64,
    answer_file_count: AtomicU64,
    skipped_files: Mutex<Vec<String>>,
}

impl Progress {
    /// Returns the number of bytes read so far, before decompression.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }

    /// Returns the total size of the files, or `None` if an input is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        Some(self.total_bytes.load(Relaxed)).filter(|&total| total > 0)
    }

    /// Returns the number of hidden files and directories, which are not opened.
    pub fn hidden_entry_count(&self) -> u64 {
        self.hidden_entry_count.load(Relaxed)
    }

    /// Returns the number of files and directories that match
    /// [`Options::exclude`](super::Options::exclude).
    pub fn excluded_entry_count(&self) -> u64 {
        self.excluded_entry_count.load(Relaxed)
    }

    /// Returns how many of the requested files so far were read as the answer file of an input
    /// file.
    pub fn answer_file_count(&self) -> u64 {
        self.answer_file_count.load(Relaxed)
    }

    /// Returns the paths of the files that were opened and provided no case, label or error.
    pub fn skipped_files(&self) -> Vec<String> {
        self.lock_skipped_files().clone()
    }

    pub(super) fn set_total_bytes(&self, total_bytes: Option<u64>) {
        self.total_bytes.store(total_bytes.unwrap_or(0), Relaxed);
    }

    pub(super) fn set_hidden_entry_count(&self, count: u64) {
        self.hidden_entry_count.store(count, Relaxed);
    }

    pub(super) fn set_excluded_entry_count(&self, count: u64) {
        self.excluded_entry_count.store(count, Relaxed);
    }

    pub(super) fn add_answer_file(&self) {
        self.answer_file_count.fetch_add(1, Relaxed);
    }

    pub(super) fn add_bytes_read(&self, count: u64) {
        self.bytes_read.fetch_add(count, Relaxed);
    }

    pub(super) fn add_skipped_file(&self, file_name: String) {
        self.lock_skipped_files().push(file_name);
    }

    fn lock_skipped_files(&self) -> MutexGuard<'_, Vec<String>> {
        self.skipped_files
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// Adds the bytes read from `source` to [`Progress::bytes_read`].
pub(super) struct ProgressReader<'a, R> {
    pub source: R,
    pub progress: &'a Progress,
}

impl<R: Read> Read for ProgressReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.progress.add_bytes_read(count as u64);
        Ok(count)
    }
}
