//! A buffered text cursor with lookahead, line numbers and a size limit for each record.

use std::io::{self, Read};

use crate::puzzle::{Grid, GridBuilder, GridError, literal};

/// The maximum size of one record or line. It is enough for the largest grid, written as indented
/// JSON with one cell on each line.
pub const MAX_RECORD_BYTES: usize = 128 << 20;

const INITIAL_BUFFER_BYTES: usize = 8 << 10;
/// The size to which the buffer grows for ordinary records. It is large enough that few records
/// span a buffer boundary, and small enough to stay in the CPU cache.
const TARGET_BUFFER_BYTES: usize = 1 << 20;

/// A syntax error this close to the end of the buffer may be in a token that continues after it,
/// such as a UTF-8 character or the digits of a fraction.
const MAX_TOKEN_BYTES: usize = 4;

/// A record or line exceeds [`MAX_RECORD_BYTES`].
#[derive(Debug)]
pub(super) struct RecordTooLong;

/// Reads `source` through a buffer that retains the text from the start of the current record.
///
/// An I/O error appears to the parsers as the end of the input, and [`finish`](Self::finish)
/// returns it. A record that reaches the size limit also appears to end the input, and
/// [`take_overflow`](Self::take_overflow) reports that.
pub(super) struct Scanner<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    // Offsets into `buffer`, with record_start <= cursor <= filled_length.
    record_start: usize,
    cursor: usize,
    filled_length: usize,
    /// The offset whose line number is `cached_line`.
    cached_offset: usize,
    cached_line: u64,
    /// `None` while `source` may have more data, `Some(Ok)` after its end and `Some(Err)` after an
    /// I/O error.
    source_result: Option<io::Result<()>>,
    has_overflowed: bool,
    has_read_past_end: bool,
}

/// The input that a [`Scanner`] has not consumed.
pub(super) struct RemainingInput<'a> {
    /// The text that has already been read from `source`.
    pub text: Vec<u8>,
    /// The line number at the start of `text`.
    pub line: u64,
    pub source: Box<dyn Read + 'a>,
}

impl<'a> Scanner<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        Self::resume(RemainingInput {
            text: Vec::new(),
            line: 1,
            source: Box::new(source),
        })
    }

    /// Creates a scanner of `text`, whose first line has the number `line`.
    pub fn from_text(text: Vec<u8>, line: u64) -> Self {
        let source = Box::new(io::empty());
        let mut scanner = Self::resume(RemainingInput { text, line, source });
        scanner.source_result = Some(Ok(()));
        scanner
    }

    /// Creates a scanner that continues with `input`, such as the result of
    /// [`suspend`](Self::suspend).
    pub fn resume(input: RemainingInput<'a>) -> Self {
        let mut buffer = input.text;
        let filled_length = buffer.len();
        buffer.resize(filled_length.max(INITIAL_BUFFER_BYTES), 0);
        Self {
            source: input.source,
            buffer,
            record_start: 0,
            cursor: 0,
            filled_length,
            cached_offset: 0,
            cached_line: input.line,
            source_result: None,
            has_overflowed: false,
            has_read_past_end: false,
        }
    }

    /// Returns the unconsumed input, or the I/O error that ended it.
    pub fn suspend(mut self) -> io::Result<RemainingInput<'a>> {
        self.source_result.take().transpose()?;
        Ok(RemainingInput {
            text: self.buffered().to_vec(),
            line: self.line_number(),
            source: self.source,
        })
    }

    /// Returns the I/O error that ended the input, if there was one.
    pub fn finish(self) -> io::Result<()> {
        self.source_result.unwrap_or(Ok(()))
    }

    /// Returns the buffered text after the cursor.
    #[inline]
    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.cursor..self.filled_length]
    }

    /// Returns up to 8 KiB after the cursor, after reading until `min_length` bytes are available.
    pub fn peek_prefix(&mut self, min_length: usize) -> &[u8] {
        while self.buffered().len() < min_length && self.fill_buffer() {}
        let length = self.buffered().len().min(INITIAL_BUFFER_BYTES);
        &self.buffered()[..length]
    }

    /// Advances the cursor by `count` buffered bytes and returns them.
    #[inline]
    pub fn consume(&mut self, count: usize) -> &[u8] {
        self.cursor += count;
        &self.buffer[self.cursor - count..self.cursor]
    }

    /// Starts a record at the cursor. Earlier text may be dropped from the buffer.
    #[inline]
    pub fn start_record(&mut self) {
        self.record_start = self.cursor;
    }

    /// Moves the cursor back to the start of the record.
    pub fn rewind(&mut self) {
        self.cursor = self.record_start;
    }

    /// Returns the one-based line number of the cursor.
    pub fn line_number(&mut self) -> u64 {
        self.compute_line_number(self.cursor)
    }

    /// Returns whether the current record has reached the size limit, and clears that state.
    pub fn take_overflow(&mut self) -> bool {
        std::mem::take(&mut self.has_overflowed)
    }

    /// Returns whether the last [`Read::read`] call found no more input.
    pub fn has_read_past_end(&self) -> bool {
        self.has_read_past_end
    }

    /// Returns the offset from the cursor of the first match of `find` at or after the offset
    /// `start`. Reads more input as needed.
    #[inline]
    pub fn search(&mut self, start: usize, find: impl Fn(&[u8]) -> Option<usize>) -> Option<usize> {
        let mut searched_length = start;
        loop {
            if let Some(offset) = self.buffered().get(searched_length..).and_then(&find) {
                return Some(searched_length + offset);
            }
            searched_length = searched_length.max(self.buffered().len());
            if !self.fill_buffer() {
                return None;
            }
        }
    }

    /// Discards the input before the first match of `find`, starts a record there and returns its
    /// first byte. The size limit does not apply to discarded input.
    pub fn discard_until(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> Option<u8> {
        loop {
            let found = find(self.buffered());
            self.cursor = found.map_or(self.filled_length, |offset| self.cursor + offset);
            self.start_record();
            if found.is_some() || !self.fill_buffer() {
                return self.buffered().first().copied();
            }
        }
    }

    /// Discards whitespace, starts a record and returns its first byte.
    #[inline]
    pub fn advance_to_record(&mut self) -> Option<u8> {
        self.discard_until(find_non_whitespace)
    }

    /// Discards the input before the next line terminator.
    pub fn discard_line(&mut self) {
        self.discard_until(find_newline);
    }

    /// Consumes whitespace within a record and returns the next byte.
    #[inline(always)]
    pub fn skip_whitespace(&mut self) -> Option<u8> {
        match self.buffered().first() {
            Some(&byte @ b'!'..) => Some(byte),
            _ => self.skip_whitespace_slow(),
        }
    }

    fn skip_whitespace_slow(&mut self) -> Option<u8> {
        let found = self.search(0, find_non_whitespace);
        self.cursor += found.unwrap_or(self.buffered().len());
        self.buffered().first().copied()
    }

    /// Returns the next three non-whitespace bytes, padded with zeros at the end of the input.
    #[inline]
    pub fn peek_non_whitespace(&mut self) -> [u8; 3] {
        if let Some(&bytes @ [b'!'..=b'~', b'!'..=b'~', b'!'..=b'~']) =
            self.buffered().first_chunk()
        {
            return bytes;
        }
        let mut bytes = [0; 3];
        let mut start = 0;
        for byte in &mut bytes {
            if let Some(offset) = self.search(start, find_non_whitespace) {
                *byte = self.buffered()[offset];
                start = offset + 1;
            }
        }
        bytes
    }

    /// Returns the text from `start` bytes after the cursor to the next line terminator.
    #[inline]
    pub fn peek_line(&mut self, start: usize) -> Option<&[u8]> {
        let end = self.search(start, find_newline)?;
        Some(&self.buffered()[start..end])
    }

    /// Consumes and returns the text before the next line terminator. A line that exceeds the size
    /// limit is discarded.
    #[inline]
    pub fn consume_line(&mut self) -> Result<&[u8], RecordTooLong> {
        let found = self.search(0, find_newline);
        let length = found.unwrap_or(self.buffered().len());
        if self.take_overflow() {
            self.discard_line();
            return Err(RecordTooLong);
        }
        // The consumed text has no newline, so `compute_line_number` need not scan it.
        if self.cached_offset == self.cursor {
            self.cached_offset += length;
        }
        Ok(self.consume(length))
    }

    /// Consumes the grid literal at the cursor. A literal with a syntax error is not consumed.
    pub fn consume_literal(&mut self, builder: &mut GridBuilder) -> Literal {
        loop {
            let text = &self.buffer[self.cursor..self.filled_length];
            match literal::parse_prefix(text, builder) {
                Ok(length) => {
                    self.cursor += length;
                    return Literal::Consumed(builder.finish().cloned());
                }
                Err(error) => {
                    let may_be_truncated = error.offset + MAX_TOKEN_BYTES >= text.len();
                    if !may_be_truncated || !self.fill_buffer() {
                        return Literal::SyntaxError(error.to_grid_error(self.buffered()));
                    }
                }
            }
        }
    }

    /// Returns the line number at the buffer offset `offset`, and caches it for the next call.
    fn compute_line_number(&mut self, offset: usize) -> u64 {
        if offset >= self.cached_offset {
            self.cached_line += count_newlines(&self.buffer[self.cached_offset..offset]);
        } else {
            self.cached_line -= count_newlines(&self.buffer[offset..self.cached_offset]);
        }
        self.cached_offset = offset;
        self.cached_line
    }

    /// Reads more input into the buffer and returns whether there was any.
    #[cold]
    fn fill_buffer(&mut self) -> bool {
        if self.source_result.is_some() {
            return false;
        }
        self.has_overflowed = self.filled_length - self.record_start >= MAX_RECORD_BYTES;
        if self.has_overflowed {
            return false;
        }
        self.compact_and_grow_buffer();

        // Read until the retained text has doubled. A literal is parsed from its start after each
        // fill, so doubling keeps the total parsing time linear.
        let retained_length = self.filled_length;
        let target_length = if retained_length < INITIAL_BUFFER_BYTES {
            retained_length + 1
        } else {
            self.buffer.len().min(2 * retained_length)
        };
        // The writer of a pipe may wait for the verdict on a single-line record before it writes
        // more, so reading also stops at the end of the record's first line.
        let is_on_first_line = find_newline(&self.buffer[..retained_length]).is_none();
        while self.filled_length < target_length && self.source_result.is_none() {
            let unfilled = &mut self.buffer[self.filled_length..];
            match self.source.read(unfilled) {
                Ok(0) => self.source_result = Some(Ok(())),
                Ok(count) => {
                    self.filled_length += count;
                    if is_on_first_line && find_newline(&unfilled[..count]).is_some() {
                        break;
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.source_result = Some(Err(error)),
            }
        }
        self.filled_length > retained_length
    }

    /// Drops the text before the current record. Then doubles the buffer if it is more than half
    /// full, or if it was full and is smaller than [`TARGET_BUFFER_BYTES`].
    fn compact_and_grow_buffer(&mut self) {
        let was_full = self.filled_length == self.buffer.len();
        if self.record_start > 0 {
            self.compute_line_number(self.record_start);
            self.buffer
                .copy_within(self.record_start..self.filled_length, 0);
            self.cursor -= self.record_start;
            self.filled_length -= self.record_start;
            self.cached_offset = 0;
            self.record_start = 0;
        }
        let is_over_half_full = 2 * self.filled_length > self.buffer.len();
        if is_over_half_full || (was_full && self.buffer.len() < TARGET_BUFFER_BYTES) {
            let new_length = MAX_RECORD_BYTES.min(2 * self.buffer.len());
            self.buffer.resize(new_length, 0);
        }
    }
}

/// The result of [`Scanner::consume_literal`].
pub(super) enum Literal {
    /// The syntax is valid. The grid may still be invalid, for example ragged.
    Consumed(Result<Grid, GridError>),
    SyntaxError(GridError),
}

/// Returns at most one line for each call, so that a buffering reader such as `csv::Reader` does
/// not consume input after the end of its record.
impl Read for Scanner<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.has_read_past_end = self.buffered().is_empty() && !self.fill_buffer();
        let max_count = self.buffered().len().min(output.len());
        let newline_index = find_newline(&self.buffered()[..max_count]);
        let count = newline_index.map_or(max_count, |index| index + 1);
        output[..count].copy_from_slice(self.consume(count));
        Ok(count)
    }
}

#[inline]
pub(super) fn find_non_whitespace(text: &[u8]) -> Option<usize> {
    text.iter().position(|byte| !byte.is_ascii_whitespace())
}

fn find_newline(text: &[u8]) -> Option<usize> {
    memchr::memchr(b'\n', text)
}

/// Counts the newlines in `text`, with the method that is fastest for its length.
#[inline]
pub(super) fn count_newlines(text: &[u8]) -> u64 {
    match text.len() {
        ..8 => text.iter().filter(|&&byte| byte == b'\n').count() as u64,
        // `fold` visits each match. The vectorized `count` has a higher fixed cost.
        8..1024 => memchr::memchr_iter(b'\n', text).fold(0, |count, _| count + 1),
        _ => memchr::memchr_iter(b'\n', text).count() as u64,
    }
}
