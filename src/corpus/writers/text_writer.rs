//! Writes a text file, with the compression that its extension names.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use flate2::write::GzEncoder;

use super::OutputFile;

const BUFFER_BYTES: usize = 64 << 10;

pub struct TextWriter {
    encoder: BufWriter<Encoder>,
    /// The CSV header that has been written, without its terminator. It is empty in JSON Lines.
    pub(super) header: Vec<u8>,
}

impl TextWriter {
    pub(super) fn new(output: OutputFile) -> io::Result<Self> {
        let OutputFile { file, path } = output;
        let extension = path.extension().unwrap_or_default();
        let encoder = if extension.eq_ignore_ascii_case("gz") {
            Encoder::Gzip(GzEncoder::new(file, flate2::Compression::default()))
        } else if extension.eq_ignore_ascii_case("zst") {
            let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            Encoder::Zstd(encoder)
        } else {
            Encoder::Uncompressed(file)
        };
        Ok(Self {
            encoder: BufWriter::with_capacity(BUFFER_BYTES, encoder),
            header: Vec::new(),
        })
    }

    pub(super) fn write_text(&mut self, text: &[u8]) -> io::Result<()> {
        self.encoder.write_all(text)
    }

    /// Writes `row`, and a newline if it has no terminator, so that further rows can follow.
    pub(super) fn write_terminated_row(&mut self, row: &[u8]) -> io::Result<()> {
        self.write_text(row)?;
        match row.last() {
            Some(b'\n' | b'\r') => Ok(()),
            _ => self.write_text(b"\n"),
        }
    }

    /// Ends the compressed stream, and waits until the file is on disk.
    pub(super) fn finish(self) -> io::Result<()> {
        let file = match self
            .encoder
            .into_inner()
            .map_err(|error| error.into_error())?
        {
            Encoder::Uncompressed(file) => file,
            Encoder::Gzip(encoder) => encoder.finish()?,
            Encoder::Zstd(encoder) => encoder.finish()?,
        };
        file.sync_all()
    }
}

enum Encoder {
    Uncompressed(File),
    Gzip(GzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Encoder {
    fn as_writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Uncompressed(file) => file,
            Self::Gzip(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.as_writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.as_writer().flush()
    }
}
