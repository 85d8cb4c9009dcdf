//! Copies JSON Lines and CSV. Every byte other than those of a corrected label is preserved.

use std::io;
use std::ops::Range;
use std::path::Path;

use super::label_text::correct_label_text;
use super::line_reader::{BYTE_ORDER_MARK, LineReader};
use super::text_writer::TextWriter;
use super::{CopyError, OutputFile, RejectsWriter, RowAction, RowCopier};
use crate::corpus::KeyTable;
use crate::corpus::formats::{self, KeyedValue};
use crate::corpus::keys::{NestedKey, select_label_keys};

/// The position and delimiter of the header in a CSV file.
pub(super) struct CsvHeader {
    pub line: u64,
    pub delimiter: u8,
}

/// The format of the input file, with the data that is needed to locate the keys in a row.
enum Syntax {
    JsonLines {
        keys: KeyTable,
    },
    Csv {
        delimiter: u8,
        /// The key of each column, or `None` if its name is not recognized.
        column_keys: Vec<Option<NestedKey>>,
    },
}

pub(super) struct TextCopier {
    lines: LineReader,
    syntax: Syntax,
    output: TextWriter,
    rejects: Option<Box<TextWriter>>,
    /// The text of the current row.
    row: Vec<u8>,
    /// Whether the previous line is part of a malformed JSON record.
    is_in_malformed_record: bool,
}

impl TextCopier {
    pub fn open_json_lines(
        input_path: &Path,
        keys: KeyTable,
        output: OutputFile,
        rejects: Option<RejectsWriter>,
    ) -> Result<Self, CopyError> {
        let mut copier = Self::open(input_path, Syntax::JsonLines { keys }, output)?;
        copier.attach_rejects(rejects, b"")?;
        Ok(copier)
    }

    pub fn open_csv(
        input_path: &Path,
        header: CsvHeader,
        keys: &KeyTable,
        output: OutputFile,
        rejects: Option<RejectsWriter>,
    ) -> Result<Self, CopyError> {
        let delimiter = header.delimiter;
        let syntax = Syntax::Csv {
            delimiter,
            column_keys: Vec::new(),
        };
        let mut copier = Self::open(input_path, syntax, output)?;
        copier.copy_lines_before(header.line)?;

        let mut header_text = Vec::new();
        let spans = read_csv_row(&mut copier.lines, delimiter, &mut header_text)?;
        let match_column = |(index, span): (usize, Range<usize>)| {
            let key_match = formats::match_csv_column(index, &header_text[span], keys)?;
            Some(NestedKey {
                key_match,
                depth: 0,
            })
        };
        copier.syntax = Syntax::Csv {
            delimiter,
            column_keys: spans.into_iter().enumerate().map(match_column).collect(),
        };
        copier.output.write_text(&header_text)?;
        copier.attach_rejects(rejects, &header_text)?;
        Ok(copier)
    }

    fn open(input_path: &Path, syntax: Syntax, output: OutputFile) -> io::Result<Self> {
        let lines = LineReader::open(input_path)?;
        let mut output = TextWriter::new(output)?;
        if lines.has_byte_order_mark() {
            output.write_text(BYTE_ORDER_MARK)?;
        }
        Ok(Self {
            lines,
            syntax,
            output,
            rejects: None,
            row: Vec::new(),
            is_in_malformed_record: false,
        })
    }

    /// Starts the rejects file with `header`, or checks that it already has the same header.
    fn attach_rejects(
        &mut self,
        rejects: Option<RejectsWriter>,
        header: &[u8],
    ) -> Result<(), CopyError> {
        self.rejects = match rejects {
            None => None,
            Some(RejectsWriter::Unused(file)) => {
                let mut writer = TextWriter::new(file)?;
                if self.lines.has_byte_order_mark() {
                    writer.write_text(BYTE_ORDER_MARK)?;
                }
                writer.write_text(header)?;
                writer.header = header.trim_ascii_end().to_vec();
                Some(Box::new(writer))
            }
            Some(RejectsWriter::Text(writer)) if writer.header == header.trim_ascii_end() => {
                Some(writer)
            }
            Some(_) => return Err(CopyError::RejectsMismatch),
        };
        Ok(())
    }

    /// Copies the lines that precede `line`, such as comments, blank lines and unchanged CSV rows.
    fn copy_lines_before(&mut self, line: u64) -> io::Result<()> {
        while self.lines.next_line_number() < line && self.read_line()? {
            let is_indented = matches!(self.row.first(), Some(b' ' | b'\t'));
            if self.is_in_malformed_record && is_indented {
                self.reject_row()?;
            } else {
                self.is_in_malformed_record &= self.row.trim_ascii().is_empty();
                self.output.write_text(&self.row)?;
            }
        }
        self.is_in_malformed_record = false;
        Ok(())
    }

    /// Replaces `self.row` with the next line. Returns false at the end of the file.
    fn read_line(&mut self) -> io::Result<bool> {
        self.row.clear();
        self.lines.read_line(&mut self.row)
    }

    /// Replaces `self.row` with the next record, and returns the values of its recognized keys.
    fn read_record(&mut self) -> Result<Vec<KeyedValue>, CopyError> {
        self.row.clear();
        match &self.syntax {
            Syntax::JsonLines { keys } => {
                self.lines.read_line(&mut self.row)?;
                formats::locate_json_values(&self.row, keys).ok_or(CopyError::NotJsonLines)
            }
            Syntax::Csv {
                delimiter,
                column_keys,
            } => {
                let spans = read_csv_row(&mut self.lines, *delimiter, &mut self.row)?;
                let columns = column_keys.iter().zip(spans);
                let values =
                    columns.filter_map(|(&key, span)| Some(KeyedValue { key: key?, span }));
                Ok(values.collect())
            }
        }
    }

    /// Copies the next line unchanged. Fails if it does not end like a complete JSON record.
    fn keep_json_line(&mut self) -> Result<(), CopyError> {
        self.read_line()?;
        // Checking the last byte detects a multi-line record, and is much faster than parsing the
        // line again.
        if !matches!(self.row.trim_ascii_end().last(), Some(b'}' | b']')) {
            return Err(CopyError::NotJsonLines);
        }
        Ok(self.output.write_text(&self.row)?)
    }

    /// Copies the next record, and replaces its wrong label with `label`.
    fn correct_record(&mut self, label: bool) -> Result<(), CopyError> {
        let values = self.read_record()?;
        let keys: Vec<_> = values.iter().map(|value| value.key).collect();
        let label_keys = select_label_keys(&keys);
        let mut copied_length = 0;
        for KeyedValue { key, span } in values {
            if label_keys.contains(&key)
                && let Some(new_text) = correct_label_text(&self.row[span.clone()], label)
            {
                self.output
                    .write_text(&self.row[copied_length..span.start])?;
                self.output.write_text(&new_text)?;
                copied_length = span.end;
            }
        }
        if copied_length == 0 {
            return Err(CopyError::LabelNotFound);
        }
        Ok(self.output.write_text(&self.row[copied_length..])?)
    }

    fn reject_row(&mut self) -> io::Result<()> {
        match &mut self.rejects {
            Some(rejects) => rejects.write_terminated_row(&self.row),
            None => Ok(()),
        }
    }
}

impl RowCopier for TextCopier {
    fn copy_row(&mut self, line: u64, action: RowAction) -> Result<(), CopyError> {
        self.copy_lines_before(line)?;
        if self.lines.next_line_number() != line {
            return Err(CopyError::NotJsonLines);
        }
        match (action, &self.syntax) {
            // The next call to `copy_lines_before` copies the row, however many lines it has.
            (RowAction::Keep, Syntax::Csv { .. }) => {}
            (RowAction::Keep, Syntax::JsonLines { .. }) => self.keep_json_line()?,
            (RowAction::SetLabel(label), _) => self.correct_record(label)?,
            (RowAction::Reject, _) => {
                self.read_record()?;
                self.reject_row()?;
            }
            (RowAction::RejectMalformed, _) => {
                self.read_line()?;
                self.reject_row()?;
                self.is_in_malformed_record = true;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Option<RejectsWriter>, CopyError> {
        self.copy_lines_before(u64::MAX)?;
        self.output.finish()?;
        Ok(self.rejects.map(RejectsWriter::Text))
    }
}

/// Reads one CSV row into the empty `row`, and returns the span of each field, including its quotes.
/// The `csv` crate does not report these spans.
fn read_csv_row(
    lines: &mut LineReader,
    delimiter: u8,
    row: &mut Vec<u8>,
) -> io::Result<Vec<Range<usize>>> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        FieldStart,
        Unquoted,
        Quoted,
        /// The previous quote ends the quoted text, unless another quote follows it.
        AfterQuote,
    }
    let mut spans = Vec::new();
    let mut field_start = 0;
    let mut state = State::FieldStart;
    let mut line_start = 0;
    while lines.read_line(row)? {
        for (index, &byte) in row.iter().enumerate().skip(line_start) {
            state = match (state, byte) {
                (State::Quoted, b'"') => State::AfterQuote,
                (State::Quoted, _) | (State::FieldStart | State::AfterQuote, b'"') => State::Quoted,
                _ if byte == delimiter => {
                    spans.push(field_start..index);
                    field_start = index + 1;
                    State::FieldStart
                }
                _ => State::Unquoted,
            };
        }
        if state != State::Quoted {
            break;
        }
        line_start = row.len();
    }
    spans.push(field_start..row.len());
    Ok(spans)
}
