//! Converts the bytes of a file to UTF-8 text in which every line ends with LF.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::MAX_RECORD_BYTES;

/// The path that denotes standard input.
pub(super) const STDIN_PATH: &str = "-";

/// Reads and decodes a whole file, or standard input for `-`.
///
/// Fails with [`io::ErrorKind::FileTooLarge`] if the text exceeds [`MAX_RECORD_BYTES`].
pub fn read_text(path: &Path) -> io::Result<String> {
    // Allocate the file size up front, because growing the vector by doubling would raise peak
    // memory use.
    let size_hint = path.metadata().map_or(0, |metadata| metadata.len() + 1);
    let mut text = Vec::with_capacity(size_hint.min(MAX_RECORD_BYTES as u64) as usize);
    decode_text(open_path(path)?)?
        .take(MAX_RECORD_BYTES as u64 + 1)
        .read_to_end(&mut text)?;
    if text.len() > MAX_RECORD_BYTES {
        let message = format!("longer than the limit of {MAX_RECORD_BYTES} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(String::from_utf8_lossy_owned(text))
}

/// Opens a file, or standard input for `-`.
pub(super) fn open_path(path: &Path) -> io::Result<Box<dyn Read>> {
    if path == STDIN_PATH {
        Ok(Box::new(io::stdin()))
    } else {
        Ok(Box::new(File::open(path)?))
    }
}

/// Decompresses gzip or zstd, decodes UTF-16 that has a byte-order mark, removes the byte-order
/// mark and normalizes line terminators.
pub(super) fn decode_text<'a>(source: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let utf8_source = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(decompress(source)?);
    Ok(NewlineNormalizer {
        source: utf8_source,
        last_source_byte: b'\n',
    })
}

/// Decompresses `source` if it starts with the magic number of gzip or zstd.
pub(super) fn decompress<'a>(mut source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let magic_number = read_magic_number(&mut source)?;
    let compression = Compression::from_magic_number(&magic_number);
    let source = io::Cursor::new(magic_number).chain(source);
    Ok(match compression {
        Some(Compression::Gzip) => Box::new(MultiGzDecoder::new(source)),
        Some(Compression::Zstd) => Box::new(zstd::Decoder::new(source)?),
        None => Box::new(source),
    })
}

/// Returns whether the regular file at `path` is compressed with gzip or zstd.
#[cfg(feature = "parquet")]
pub(super) fn is_compressed(path: &Path) -> io::Result<bool> {
    let magic_number = read_magic_number(File::open(path)?)?;
    Ok(Compression::from_magic_number(&magic_number).is_some())
}

fn read_magic_number(source: impl Read) -> io::Result<Vec<u8>> {
    let mut magic_number = Vec::new();
    source.take(4).read_to_end(&mut magic_number)?;
    Ok(magic_number)
}

enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    fn from_magic_number(magic_number: &[u8]) -> Option<Self> {
        match magic_number {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second pattern is a skippable frame, which pzstd writes first.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Replaces CRLF and CR with LF, and appends LF to an unterminated last line.
struct NewlineNormalizer<R> {
    source: R,
    /// The last byte read from `source`, before replacement.
    last_source_byte: u8,
}

impl<R: Read> Read for NewlineNormalizer<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read_count = self.source.read(buffer)?;
            if read_count == 0 {
                if buffer.is_empty() || matches!(self.last_source_byte, b'\n' | b'\r') {
                    return Ok(0);
                }
                buffer[0] = b'\n';
                self.last_source_byte = b'\n';
                return Ok(1);
            }
            let follows_cr = self.last_source_byte == b'\r';
            self.last_source_byte = buffer[read_count - 1];
            let length = normalize_newlines(&mut buffer[..read_count], follows_cr);
            // If the read returned only the LF of a CRLF, `length` is 0. Read again, because
            // returning 0 would signal the end of the file.
            if length > 0 {
                return Ok(length);
            }
        }
    }
}

/// Normalizes non-empty `text` in place and returns its new length. `follows_cr` says whether the
/// preceding byte was CR.
fn normalize_newlines(text: &mut [u8], follows_cr: bool) -> usize {
    let mut read_index = usize::from(follows_cr && text[0] == b'\n');
    let mut write_index = 0;
    while read_index < text.len() {
        let segment_end = match memchr::memchr(b'\r', &text[read_index..]) {
            Some(offset) => read_index + offset + 1,
            None => text.len(),
        };
        if write_index < read_index {
            text.copy_within(read_index..segment_end, write_index);
        }
        write_index += segment_end - read_index;
        read_index = segment_end;
        if text[write_index - 1] == b'\r' {
            text[write_index - 1] = b'\n';
            if text.get(read_index) == Some(&b'\n') {
                read_index += 1;
            }
        }
    }
    write_index
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newlines_are_normalized_at_every_read_boundary() {
        let text = b"a\r\nb\rc\n\r\n\rd";
        for boundary in 0..=text.len() {
            let normalizer = NewlineNormalizer {
                source: text[..boundary].chain(&text[boundary..]),
                last_source_byte: b'\n',
            };
            let actual = io::read_to_string(normalizer).unwrap();
            assert_eq!(actual, "a\nb\nc\n\n\nd\n", "boundary {boundary}");
        }
    }
}
