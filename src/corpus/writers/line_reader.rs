//! Reads lines with their original terminators, and numbers them as the parsers do.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::corpus::decode;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct LineReader {
    source: BufReader<Box<dyn Read>>,
    next_line_number: u64,
    has_byte_order_mark: bool,
}

impl LineReader {
    /// Opens a text file. It is decompressed, and UTF-16 is converted to UTF-8.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut decoder = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(decode::decompress(File::open(path)?)?);
        let mut prefix = Vec::new();
        (&mut decoder)
            .take(BYTE_ORDER_MARK.len() as u64)
            .read_to_end(&mut prefix)?;
        let has_byte_order_mark = prefix == BYTE_ORDER_MARK;
        if has_byte_order_mark {
            prefix.clear();
        }
        let source = io::Cursor::new(prefix).chain(decoder);
        Ok(Self {
            source: BufReader::with_capacity(BUFFER_BYTES, Box::new(source)),
            next_line_number: 1,
            has_byte_order_mark,
        })
    }

    /// Returns whether the file starts with a byte-order mark, which is not part of its first line.
    pub fn has_byte_order_mark(&self) -> bool {
        self.has_byte_order_mark
    }

    /// Returns the one-based number of the line that is read next.
    pub fn next_line_number(&self) -> u64 {
        self.next_line_number
    }

    /// Appends the next line and its LF, CRLF or CR to `text`. Returns false at the end of the file.
    pub fn read_line(&mut self, text: &mut Vec<u8>) -> io::Result<bool> {
        let initial_length = text.len();
        loop {
            let buffered = self.source.fill_buf()?;
            let terminator_index = memchr::memchr2(b'\n', b'\r', buffered);
            let length = terminator_index.map_or(buffered.len(), |index| index + 1);
            text.extend_from_slice(&buffered[..length]);
            self.source.consume(length);
            if terminator_index.is_some() || length == 0 {
                break;
            }
        }
        if text[initial_length..].ends_with(b"\r") && self.source.fill_buf()?.starts_with(b"\n") {
            text.push(b'\n');
            self.source.consume(1);
        }
        self.next_line_number += 1;
        Ok(text.len() > initial_length)
    }
}
