//! Runs the reader thread and exposes its entries as an iterator.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use super::batch::{self, BatchReceiver, BatchSender};
use super::discovery::{self, DiscoveredFile, DiscoveredPath};
use super::formats::ParserOptions;
use super::{Entry, FileError, Options, Progress, ReadError, file_reader};

/// An iterator over the entries of a list of paths, in input order and in batches.
///
/// A background thread reads a bounded number of batches ahead.
pub struct Corpus {
    batches: BatchReceiver,
    reader_thread: Option<JoinHandle<()>>,
    progress: Arc<Progress>,
}

impl Corpus {
    /// Starts reading `paths`. Each path is a file, a directory, or `-` for standard input.
    pub fn read(paths: Vec<PathBuf>, options: Options) -> Self {
        let (sender, batches) = batch::create_channel();
        let progress = Arc::new(Progress::default());
        let reader = CorpusReader {
            options: ParserOptions::new(&options),
            progress: Arc::clone(&progress),
            sender,
        };
        Self {
            batches,
            reader_thread: Some(std::thread::spawn(move || {
                reader.read_paths(&paths, &options)
            })),
            progress,
        }
    }

    /// Returns a handle to the progress of the reader thread.
    pub fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.progress)
    }
}

impl Iterator for Corpus {
    type Item = Vec<Entry>;

    fn next(&mut self) -> Option<Vec<Entry>> {
        let batch = self.batches.receive();
        // Propagate a panic from the reader thread, which would otherwise look like the end of the
        // corpus.
        if batch.is_none()
            && let Some(reader_thread) = self.reader_thread.take()
            && let Err(panic) = reader_thread.join()
        {
            std::panic::resume_unwind(panic);
        }
        batch
    }
}

/// The state of the reader thread.
struct CorpusReader {
    options: ParserOptions,
    progress: Arc<Progress>,
    sender: BatchSender,
}

impl CorpusReader {
    fn read_paths(mut self, paths: &[PathBuf], options: &Options) {
        let discovery = discovery::discover_files(paths, options);
        self.progress.set_total_bytes(discovery.sum_file_sizes());
        self.progress
            .set_hidden_entry_count(discovery.hidden_entry_count);
        self.progress
            .set_excluded_entry_count(discovery.excluded_entry_count);
        for path in discovery.paths {
            self.read_path(path);
        }
        for key in self.options.keys.list_unmatched_keys() {
            let key = key.to_owned();
            self.sender.push(Err(ReadError::KeyNotFound { key }));
        }
        self.sender.flush();
    }

    fn read_path(&mut self, path: DiscoveredPath) {
        let initial_entry_count = self.sender.entry_count();
        let mut has_answer_files = false;
        for DiscoveredFile { name, action } in path.files {
            if self.sender.is_disconnected() {
                return;
            }
            match action {
                discovery::Action::Parse(file) => self.read_file(name, &file),
                discovery::Action::ReadWithInput => {
                    has_answer_files = true;
                    self.progress.add_answer_file();
                }
                discovery::Action::SkipAnswers => {
                    has_answer_files = true;
                    self.progress.add_skipped_file(name);
                }
                discovery::Action::Report(cause) => self.report_error(name, cause),
            }
        }
        if self.sender.entry_count() == initial_entry_count && !has_answer_files {
            self.report_error(path.name, FileError::NoCases);
        }
    }

    fn read_file(&mut self, name: String, file: &discovery::CorpusFile) {
        let initial_entry_count = self.sender.entry_count();
        self.sender.set_streaming(file.is_stream());
        let result =
            file_reader::read_file(&name, file, &self.options, &self.progress, &mut self.sender);
        if let Err(cause) = result {
            self.report_error(name, cause);
        } else if self.sender.entry_count() == initial_entry_count {
            self.progress.add_skipped_file(name);
        }
    }

    fn report_error(&mut self, file: String, cause: FileError) {
        self.sender.push(Err(ReadError::File { file, cause }));
    }
}
