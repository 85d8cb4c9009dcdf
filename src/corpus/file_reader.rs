//! Reads one file: decodes it, selects a parser and applies its answer files.

use std::ops::ControlFlow;

use super::answer_file::{self, AnswerFile};
use super::batch::BatchSender;
use super::discovery::CorpusFile;
use super::formats::{self, FileFormat, ParserOptions};
use super::locator::Locator;
use super::progress::ProgressReader;
use super::scanner::Scanner;
use super::{
    Entry, FileError, Progress, UnsupportedFormat, decode, parallel_jsonl, unsupported_formats,
};

/// A file that has one of these extensions and contains binary data is reported as corrupt. Other
/// binary files in a directory, such as images, are skipped.
const TEXT_EXTENSIONS: [&str; 6] = ["csv", "html", "json", "md", "tsv", "txt"];

/// The number of bytes that are read before the content of a regular file is classified.
const FILE_PREFIX_BYTES: usize = 1024;
/// The number of bytes that are read before the content of a pipe is classified. This is the length
/// of the shortest record, `[[1]]` and a newline. Waiting for more could deadlock, because the
/// writing process may wait for that record's verdict.
const STREAM_PREFIX_BYTES: usize = 6;

/// Sends the entries of `file` until it ends or `sender` is disconnected. `name` is the file name
/// for source locations.
pub(super) fn read_file(
    name: &str,
    file: &CorpusFile,
    options: &ParserOptions,
    progress: &Progress,
    sender: &mut BatchSender,
) -> Result<(), FileError> {
    let source = decode::open_path(&file.path)?;
    let mut scanner = Scanner::new(decode::decode_text(ProgressReader { source, progress })?);
    let content = classify_content(&mut scanner, file, options)?;

    let mut sink = EntrySink {
        sender,
        answer_files: file.answer_sources.iter().map(AnswerFile::load).collect(),
        is_empty: true,
    };
    let flow = match content {
        Content::Text | Content::PossibleAnswers => {
            parse_text(name, file, scanner, options, &mut sink)?
        }
        Content::Parquet => parse_parquet(name, file, options, progress, &mut sink)?,
        Content::Notebook => ControlFlow::Continue(check_notebook(scanner, options)?),
        Content::Binary => ControlFlow::Continue(scanner.finish()?),
    };
    if flow.is_break() {
        return Ok(());
    }
    for answer_file in sink.answer_files {
        if let Some(error) = answer_file.finish(name) {
            sink.sender.push(Err(error));
        }
    }

    if !sink.is_empty {
        Ok(())
    } else if content == Content::PossibleAnswers && options.reads_labels {
        Err(FileError::AnswersWithoutInput)
    } else if file.must_contain_cases {
        Err(FileError::NoCases)
    } else {
        Ok(())
    }
}

/// The kind of data in a file, according to its name and its first bytes.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Text,
    /// Text in a file whose name or content suggests an answer file. It is parsed like any other
    /// text. If it has no case, an error is reported, because its answers would otherwise be lost.
    PossibleAnswers,
    Parquet,
    Notebook,
    /// Binary data that may be skipped, such as an image in a directory.
    Binary,
}

fn classify_content(
    scanner: &mut Scanner<'_>,
    file: &CorpusFile,
    options: &ParserOptions,
) -> Result<Content, FileError> {
    let prefix = scanner.peek_prefix(if file.is_stream() {
        STREAM_PREFIX_BYTES
    } else {
        FILE_PREFIX_BYTES
    });
    if formats::is_parquet(prefix, &file.extension, options) {
        return Ok(Content::Parquet);
    }
    if options.input_format.is_some() {
        return Ok(Content::Text);
    }
    if file.extension == "ipynb" {
        return Ok(Content::Notebook);
    }
    if let Some(format) = unsupported_formats::detect_format(prefix, &file.extension) {
        return Err(FileError::UnsupportedFormat(format));
    }
    if unsupported_formats::is_binary(prefix) {
        if file.must_contain_cases || TEXT_EXTENSIONS.contains(&file.extension.as_str()) {
            return Err(FileError::NotText);
        }
        return Ok(Content::Binary);
    }
    let text = String::from_utf8_lossy(prefix);
    if answer_file::has_words(&text)
        && (file.has_answer_name || answer_file::has_only_booleans(&text))
    {
        Ok(Content::PossibleAnswers)
    } else {
        Ok(Content::Text)
    }
}

/// Fails if a Jupyter notebook contains a grid or a label. A notebook's cells are JSON objects but
/// not records, so no choice of keys could read them correctly.
fn check_notebook(mut scanner: Scanner<'_>, options: &ParserOptions) -> Result<(), FileError> {
    let first_item = formats::create_parser(FileFormat::Json, &mut scanner, options, false).next();
    match first_item {
        Some(_) => Err(FileError::UnsupportedFormat(UnsupportedFormat::Notebook)),
        None => Ok(scanner.finish()?),
    }
}

/// Sends the entries of a Parquet file to `sink`. Returns `Break` if parsing stopped before the end
/// of the file.
#[cfg(feature = "parquet")]
fn parse_parquet(
    name: &str,
    file: &CorpusFile,
    options: &ParserOptions,
    progress: &Progress,
    sink: &mut EntrySink<'_>,
) -> Result<ControlFlow<()>, FileError> {
    if file.is_stream() || decode::is_compressed(&file.path)? {
        return Err(FileError::UnsupportedFormat(
            UnsupportedFormat::ParquetStream,
        ));
    }
    let parquet_file = formats::parquet::ParquetFile::open(&file.path)?;
    super::parquet_reader::read_rows(&parquet_file, name, options, progress, sink)
}

#[cfg(not(feature = "parquet"))]
fn parse_parquet(
    _name: &str,
    _file: &CorpusFile,
    _options: &ParserOptions,
    _progress: &Progress,
    _sink: &mut EntrySink<'_>,
) -> Result<ControlFlow<()>, FileError> {
    Err(FileError::UnsupportedFormat(UnsupportedFormat::Parquet))
}

/// Selects the format of a text file, and sends its entries to `sink`. Returns `Break` if parsing
/// stopped before the end of the file.
fn parse_text(
    name: &str,
    file: &CorpusFile,
    mut scanner: Scanner<'_>,
    options: &ParserOptions,
    sink: &mut EntrySink<'_>,
) -> Result<ControlFlow<()>, FileError> {
    let format = FileFormat::select(&mut scanner, &file.extension, options)?;
    let is_large_file = file
        .size
        .is_some_and(|size| size > parallel_jsonl::MIN_FILE_BYTES);
    if format == FileFormat::Json && is_large_file {
        match parallel_jsonl::parse_chunks(scanner.suspend()?, name, options, sink)? {
            ControlFlow::Continue(remaining_input) => scanner = Scanner::resume(remaining_input),
            ControlFlow::Break(()) => return Ok(ControlFlow::Break(())),
        }
    }

    let mut locator = Locator::new(name, options.reads_labels);
    let follows_cases = !sink.is_empty();
    for item in formats::create_parser(format, &mut scanner, options, follows_cases) {
        if let Some(entry) = locator.attach_location(item) {
            sink.push(entry);
        }
        if sink.is_disconnected() {
            return Ok(ControlFlow::Break(()));
        }
    }
    scanner.finish()?;
    Ok(ControlFlow::Continue(()))
}

/// Applies the answer files of one input file to its entries, and sends the entries.
pub(super) struct EntrySink<'a> {
    sender: &'a mut BatchSender,
    answer_files: Vec<AnswerFile>,
    is_empty: bool,
}

impl EntrySink<'_> {
    /// Returns whether the file has produced no entry so far.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    pub fn is_disconnected(&self) -> bool {
        self.sender.is_disconnected()
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.is_empty = false;
        if self.answer_files.is_empty() {
            self.sender.push(entry);
        } else {
            self.push_with_answers(entry);
        }
    }

    fn push_with_answers(&mut self, mut entry: Entry) {
        if let Ok(case) = &mut entry {
            for answer_file in &mut self.answer_files {
                if let Some(error) = answer_file.apply_next_answer(case) {
                    self.sender.push(Err(error));
                }
            }
        }
        self.sender.push(entry);
    }

    pub fn push_all(&mut self, entries: Vec<Entry>) {
        if self.answer_files.is_empty() {
            self.is_empty &= entries.is_empty();
            self.sender.push_all(entries);
        } else {
            for entry in entries {
                self.push(entry);
            }
        }
    }
}
