//! Reads a CSV file as bytes, so that it can be written again with only some cells changed.

use std::io::{self, Read};

use csv::{ReaderBuilder, Terminator, WriterBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;

const DELIMITERS: [u8; 3] = *b",;\t";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Every export has at least this many columns. The header is the first row with this many
/// non-blank cells, so a title row is skipped.
const MIN_COLUMN_COUNT: usize = 3;

/// The rows of a CSV file, and the dialect in which to write them again.
pub struct Table {
    pub rows: Vec<Row>,
    /// The index of the header in `rows`.
    header_index: usize,
    pub delimiter: u8,
    has_byte_order_mark: bool,
    has_crlf: bool,
}

pub struct Row {
    /// The cells, in the file's own encoding.
    cells: Vec<Vec<u8>>,
    /// The one-based number of the row's first line.
    pub line_number: u64,
}

impl Table {
    /// Parses `content` with each of [`DELIMITERS`], and returns the table whose header has the
    /// most non-blank cells. Returns `None` if no delimiter produces a header.
    pub fn parse(content: &[u8]) -> io::Result<Option<Self>> {
        // The decoder converts UTF-16 to UTF-8, and passes a file with no byte order mark through
        // unchanged.
        let mut decoded = Vec::new();
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(content)
            .read_to_end(&mut decoded)?;
        let text = decoded.trim_prefix(BYTE_ORDER_MARK);
        let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();

        let mut tables = Vec::new();
        for delimiter in DELIMITERS {
            let rows = parse_rows(text, delimiter)?;
            let header_index = rows
                .iter()
                .position(|row| row.count_filled_cells() >= MIN_COLUMN_COUNT);
            tables.extend(header_index.map(|header_index| Self {
                rows,
                header_index,
                delimiter,
                has_byte_order_mark: text != content,
                has_crlf: first_line.ends_with(b"\r"),
            }));
        }
        Ok(tables
            .into_iter()
            .max_by_key(|table| table.get_header().count_filled_cells()))
    }

    pub fn get_header(&self) -> &Row {
        &self.rows[self.header_index]
    }

    /// Iterates over the rows below the header, with their indices in `rows`.
    pub fn iter_body(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.rows.iter().enumerate().skip(self.header_index + 1)
    }

    /// Returns the index of the first column whose heading equals `heading`, ignoring ASCII case.
    pub fn find_column(&self, heading: &str) -> Option<usize> {
        let header = self.get_header();
        (0..header.count_cells())
            .find(|&column| header.get_cell(column).eq_ignore_ascii_case(heading))
    }

    /// Writes the table with the delimiter, line terminator and byte order mark of the original.
    pub fn to_csv(&self) -> io::Result<Vec<u8>> {
        let prefix = if self.has_byte_order_mark {
            BYTE_ORDER_MARK
        } else {
            b""
        };
        let terminator = if self.has_crlf {
            Terminator::CRLF
        } else {
            Terminator::Any(b'\n')
        };
        let mut writer = WriterBuilder::new()
            .delimiter(self.delimiter)
            .terminator(terminator)
            .flexible(true)
            .from_writer(prefix.to_vec());
        for row in &self.rows {
            writer.write_record(&row.cells)?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

fn parse_rows(text: &[u8], delimiter: u8) -> csv::Result<Vec<Row>> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text);
    let convert_record = |record: csv::ByteRecord| Row {
        cells: record.iter().map(<[u8]>::to_vec).collect(),
        line_number: record.position().map_or(0, csv::Position::line),
    };
    reader
        .into_byte_records()
        .map(|record| record.map(convert_record))
        .collect()
}

impl Row {
    pub fn count_cells(&self) -> usize {
        self.cells.len()
    }

    fn count_filled_cells(&self) -> usize {
        (0..self.cells.len())
            .filter(|&column| !self.get_cell(column).is_empty())
            .count()
    }

    /// Returns the text of a cell without surrounding whitespace. A missing cell is empty.
    pub fn get_cell(&self, column: usize) -> String {
        let bytes = self.cells.get(column).map_or(&[][..], Vec::as_slice);
        String::from_utf8_lossy(bytes).trim().to_owned()
    }

    /// Parses a cell as a number with a decimal point or a decimal comma.
    pub fn parse_number(&self, column: usize) -> Option<f64> {
        let number: f64 = self.get_cell(column).replace(',', ".").parse().ok()?;
        number.is_finite().then_some(number)
    }

    pub fn set_cell(&mut self, column: usize, text: &str) {
        if self.cells.len() <= column {
            self.cells.resize(column + 1, Vec::new());
        }
        self.cells[column] = text.into();
    }
}
