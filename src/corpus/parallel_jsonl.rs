//! Parses JSON Lines in parallel.
//!
//! In valid JSON, a line that ends with `}` is followed by a line that starts with `{` only between
//! two top-level records. The text is split into chunks at such boundaries, and each chunk is given
//! to the ordinary JSON parser.

use std::io::{self, Read};
use std::ops::ControlFlow;

use super::Entry;
use super::file_reader::EntrySink;
use super::formats::{self, FileFormat, ParserOptions};
use super::locator::Locator;
use super::scanner::{RemainingInput, Scanner, count_newlines};
use super::task_queue::TaskQueue;

/// The file size above which parsing is parallel. A smaller file is parsed in less time than the
/// thread pool takes to start.
pub(super) const MIN_FILE_BYTES: u64 = 256 << 10;
/// A chunk of this size stays in the CPU cache while it is parsed.
const MIN_CHUNK_BYTES: usize = 384 << 10;
const MAX_CHUNK_BYTES: usize = 2 << 20;

/// Sends the entries of `input` to `sink` in order, until no more record boundaries are found.
///
/// Returns the input that remains to be parsed sequentially, or `Break` after a fatal error or a
/// disconnection.
pub(super) fn parse_chunks<'a>(
    input: RemainingInput<'a>,
    file_name: &str,
    options: &ParserOptions,
    sink: &mut EntrySink<'_>,
) -> io::Result<ControlFlow<(), RemainingInput<'a>>> {
    let mut splitter = ChunkSplitter {
        input,
        read_size: MIN_CHUNK_BYTES,
        read_error: None,
    };
    let flow = rayon::in_place_scope(|scope| {
        let mut tasks = TaskQueue::new(scope);
        while let Some(chunk) = splitter.read_chunk() {
            let follows_cases = !sink.is_empty();
            let line_count = chunk.line_count;
            let parse_chunk = move || chunk.parse(file_name, options, follows_cases);
            tasks.submit(line_count, parse_chunk, sink)?;
            // A chunk is parsed differently if cases precede it, so chunks run one at a time until
            // the file has produced an entry.
            if !follows_cases {
                tasks.flush(sink)?;
            }
        }
        tasks.flush(sink)
    });
    match (flow, splitter.read_error) {
        (ControlFlow::Break(()), _) => Ok(ControlFlow::Break(())),
        (_, Some(error)) => Err(error),
        (_, None) => Ok(ControlFlow::Continue(splitter.input)),
    }
}

/// A sequence of complete top-level records.
struct Chunk {
    text: Vec<u8>,
    first_line: u64,
    line_count: usize,
}

impl Chunk {
    fn parse(self, file_name: &str, options: &ParserOptions, follows_cases: bool) -> Vec<Entry> {
        let mut scanner = Scanner::from_text(self.text, self.first_line);
        let mut locator = Locator::new(file_name, options.reads_labels);
        let parser = formats::create_parser(FileFormat::Json, &mut scanner, options, follows_cases);
        let mut entries = Vec::with_capacity(self.line_count);
        entries.extend(parser.filter_map(|item| locator.attach_location(item)));
        entries
    }
}

/// Reads `input` and splits it into chunks at record boundaries.
struct ChunkSplitter<'a> {
    input: RemainingInput<'a>,
    /// The number of bytes to read for the next chunk. It adapts to the line length.
    read_size: usize,
    read_error: Option<io::Error>,
}

impl ChunkSplitter<'_> {
    /// Reads the next chunk. Returns `None` after an I/O error, or if there is no record boundary
    /// before the end of the input or in the next [`MAX_CHUNK_BYTES`].
    fn read_chunk(&mut self) -> Option<Chunk> {
        loop {
            let RemainingInput { text, source, .. } = &mut self.input;
            text.reserve_exact(self.read_size);
            let read_count = match source.take(self.read_size as u64).read_to_end(text) {
                Ok(count) => count,
                Err(error) => {
                    self.read_error = Some(error);
                    return None;
                }
            };
            if let Some(boundary) = find_last_record_boundary(text) {
                return Some(self.split_off_chunk(boundary));
            }
            if read_count == 0 || self.read_size == MAX_CHUNK_BYTES {
                return None;
            }
            self.read_size = MAX_CHUNK_BYTES;
        }
    }

    fn split_off_chunk(&mut self, boundary: usize) -> Chunk {
        let remaining_text = self.input.text.split_off(boundary);
        let text = std::mem::replace(&mut self.input.text, remaining_text);
        let first_line = self.input.line;
        let line_count = count_newlines(&text) as usize;
        self.input.line += line_count as u64;
        self.read_size = (2 * text.len() / line_count).clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
        Chunk {
            text,
            first_line,
            line_count,
        }
    }
}

/// Returns the offset of the last `{` that directly follows `}` and a newline.
fn find_last_record_boundary(text: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b'\n', text)
        .map(|newline_index| newline_index + 1)
        .find(|&start| text[..start].ends_with(b"}\n") && text[start..].starts_with(b"{"))
}
