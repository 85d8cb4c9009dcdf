//! Copies the rows of a JSON Lines, CSV or Parquet file, and corrects or rejects some of them.
//!
//! A copier reads its input file independently of the parser, which discards everything but the
//! cases. The caller identifies each row by the line number that the parser gave it.

mod error;
mod label_text;
mod line_reader;
#[cfg(feature = "parquet")]
mod parquet;
mod text;
mod text_writer;

use std::fs::File;
use std::path::{Path, PathBuf};

pub use self::error::CopyError;
use self::text::TextCopier;
use self::text_writer::TextWriter;
use super::discovery::get_extension;
use super::formats::{self, FileFormat, PARQUET_MAGIC, ParserOptions};
use super::scanner::Scanner;
use super::{Options, decode};

/// What a copier does with one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowAction {
    Keep,
    /// Keeps the row, and replaces its wrong label with this value.
    SetLabel(bool),
    Reject,
    /// Rejects a line that is not valid JSON, together with the indented lines that follow it.
    RejectMalformed,
}

impl RowAction {
    pub fn is_rejection(self) -> bool {
        matches!(self, Self::Reject | Self::RejectMalformed)
    }
}

/// A new file that is open for writing.
#[derive(Debug)]
pub struct OutputFile {
    /// The handle to write to.
    pub file: File,
    /// The final path of the file. An extension `.gz` or `.zst` selects the compression of text.
    pub path: PathBuf,
}

impl OutputFile {
    /// Fails if the extension of the file names a format other than `format`.
    fn check_extension(&self, format: RowFormat) -> Result<(), CopyError> {
        let named_format = match get_extension(&self.path).as_str() {
            "json" | "jsonl" | "ndjson" => RowFormat::JsonLines,
            "csv" | "tsv" => RowFormat::Csv,
            "parquet" => RowFormat::Parquet,
            _ => format,
        };
        if named_format == format {
            return Ok(());
        }
        Err(CopyError::WrongExtension {
            path: self.path.clone(),
            extension: match format {
                RowFormat::JsonLines => "jsonl",
                RowFormat::Csv => "csv",
                RowFormat::Parquet => "parquet",
            },
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RowFormat {
    JsonLines,
    Csv,
    Parquet,
}

/// The file that receives the rejected rows of all input files. The first input file determines its
/// format.
pub enum RejectsWriter {
    /// No input file has been opened yet, so the format is not known.
    Unused(OutputFile),
    Text(Box<TextWriter>),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::ParquetRejects>),
}

impl RejectsWriter {
    pub fn finish(self) -> Result<(), CopyError> {
        match self {
            Self::Unused(_) => Ok(()),
            Self::Text(writer) => Ok(writer.finish()?),
            #[cfg(feature = "parquet")]
            Self::Parquet(rejects) => rejects.finish(),
        }
    }
}

/// Copies one input file to one output file.
pub trait RowCopier {
    /// Applies `action` to the row that starts on `line`. The rows must be passed in order.
    fn copy_row(&mut self, line: u64, action: RowAction) -> Result<(), CopyError>;

    /// Completes the output file, and returns the rejects writer for use with the next input file.
    fn finish(self: Box<Self>) -> Result<Option<RejectsWriter>, CopyError>;
}

/// Opens the regular file `input_path`, and returns the copier for its format.
pub fn open_copier(
    input_path: &Path,
    options: &Options,
    output: OutputFile,
    rejects: Option<RejectsWriter>,
) -> Result<Box<dyn RowCopier>, CopyError> {
    let options = ParserOptions::new(options);
    let extension = get_extension(input_path);
    let mut scanner = Scanner::new(decode::decode_text(File::open(input_path)?)?);
    let prefix = scanner.peek_prefix(PARQUET_MAGIC.len());
    let file_format = if formats::is_parquet(prefix, &extension, &options) {
        None
    } else {
        Some(FileFormat::select(&mut scanner, &extension, &options)?)
    };
    let row_format = match file_format {
        None => RowFormat::Parquet,
        Some(FileFormat::Json) => RowFormat::JsonLines,
        Some(FileFormat::Csv { .. }) => RowFormat::Csv,
        Some(_) => return Err(CopyError::UnsupportedFormat),
    };

    // The output files get the permissions of the input file, because its labels may be
    // confidential.
    let permissions = input_path.metadata()?.permissions();
    if let Some(RejectsWriter::Unused(rejects_file)) = &rejects {
        rejects_file.check_extension(row_format)?;
        rejects_file.file.set_permissions(permissions.clone())?;
    }
    if get_extension(&output.path) != extension {
        output.check_extension(row_format)?;
    }
    output.file.set_permissions(permissions)?;

    match file_format {
        #[cfg(feature = "parquet")]
        None => {
            let copier = parquet::ParquetCopier::open(input_path, &options.keys, output, rejects)?;
            Ok(Box::new(copier))
        }
        Some(FileFormat::Json) => {
            let copier = TextCopier::open_json_lines(input_path, options.keys, output, rejects)?;
            Ok(Box::new(copier))
        }
        Some(FileFormat::Csv { delimiter }) => {
            let header = text::CsvHeader {
                line: scanner.line_number(),
                delimiter,
            };
            let copier = TextCopier::open_csv(input_path, header, &options.keys, output, rejects)?;
            Ok(Box::new(copier))
        }
        _ => Err(CopyError::UnsupportedFormat),
    }
}
