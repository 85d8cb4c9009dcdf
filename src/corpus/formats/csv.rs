//! Parses CSV and TSV. The header has the same keys as a JSON record, and each row is a record.

use compact_str::CompactString;
use csv::{ByteRecord, ReaderBuilder};
use memchr::{memchr, memmem};

use super::record::{Member, RecordReader, Value};
use super::{Item, ParsedCase, ParserOptions, contest, heuristics};
use crate::corpus::keys::KeyMatch;
use crate::corpus::scanner::Scanner;
use crate::corpus::{Diagnostic, FileError, KeyTable, Role};

/// The supported delimiters. A header of one column matches all of them, and the last is then
/// selected. Tab is last because, unlike a comma, it does not split a grid literal.
const DELIMITERS: [u8; 3] = *b",;\t";

/// The delimiter of a header line, and the number of columns into which it splits the line.
pub(super) struct HeaderLayout {
    pub delimiter: u8,
    pub column_count: usize,
}

/// Finds the delimiter that splits `line` into the most columns, of which one is a grid key.
pub(super) fn detect_header(line: &[u8], keys: &KeyTable) -> Option<HeaderLayout> {
    find_header_layout(line, keys, |role| role == Role::Grid)
}

/// Returns the delimiter of `line` if it is a header that has a key of any role.
#[cfg(feature = "grading")]
pub fn detect_delimiter(line: &[u8], keys: &KeyTable) -> Option<u8> {
    find_header_layout(line, keys, |_| true).map(|layout| layout.delimiter)
}

/// Finds the delimiter that splits `line` into the most columns, among those that give a column
/// whose role satisfies `accepts_role`.
fn find_header_layout(
    line: &[u8],
    keys: &KeyTable,
    accepts_role: impl Fn(Role) -> bool,
) -> Option<HeaderLayout> {
    let is_key = |field| {
        keys.match_key(&parse_column_name(field))
            .is_some_and(|key_match| accepts_role(key_match.role))
    };
    let try_delimiter = |delimiter: u8| {
        let fields = line.split(move |&byte| byte == delimiter);
        let layout = HeaderLayout {
            delimiter,
            column_count: fields.clone().count(),
        };
        fields.into_iter().any(is_key).then_some(layout)
    };
    DELIMITERS
        .into_iter()
        .filter_map(try_delimiter)
        .max_by_key(|layout| layout.column_count)
}

/// Returns the key of the column at `index`, whose header field is `field`.
pub fn match_column(index: usize, field: &[u8], keys: &KeyTable) -> Option<KeyMatch> {
    let name = parse_column_name(field);
    let is_pandas_index = index == 0 && matches!(name.as_str(), "" | "Unnamed: 0");
    if is_pandas_index {
        Some(KeyMatch::FALLBACK_ID)
    } else {
        keys.match_key(&name)
    }
}

fn parse_column_name(field: &[u8]) -> CompactString {
    String::from_utf8_lossy(field)
        .trim()
        .trim_matches('"')
        .into()
}

struct Column {
    name: CompactString,
    key_match: Option<KeyMatch>,
}

impl Column {
    fn get_role(&self) -> Option<Role> {
        self.key_match.map(|key_match| key_match.role)
    }
}

pub(super) struct CsvParser<'a, 'b> {
    reader: csv::Reader<&'a mut Scanner<'b>>,
    delimiter: u8,
    header: ByteRecord,
    columns: Vec<Column>,
    /// The current row.
    fields: ByteRecord,
    /// An empty vector whose allocation is reused for each row.
    members: Vec<Member>,
    record_reader: RecordReader<'a>,
}

impl<'a, 'b> CsvParser<'a, 'b> {
    /// Creates a parser and reads the header, which must be at the cursor of `scanner`.
    pub fn new(scanner: &'a mut Scanner<'b>, options: &'a ParserOptions, delimiter: u8) -> Self {
        let mut reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .from_reader(scanner);
        let header = reader.byte_headers().cloned().unwrap_or_default();
        let mut columns = Vec::new();
        for (index, field) in header.iter().enumerate() {
            columns.push(Column {
                name: parse_column_name(field),
                key_match: match_column(index, field, &options.keys),
            });
        }
        Self {
            reader,
            delimiter,
            header,
            columns,
            fields: ByteRecord::new(),
            members: Vec::new(),
            record_reader: RecordReader::new(options),
        }
    }

    /// Reads the next row into `self.fields` and returns its line number.
    fn read_fields(&mut self) -> Option<u64> {
        let scanner = self.reader.get_mut();
        scanner.discard_until(|text| text.iter().position(|&byte| byte != b'\n'))?;
        let line = scanner.line_number();
        if let Some(text) = scanner.peek_line(0)
            && let Some(length) = split_simple_row(text, self.delimiter, &mut self.fields)
        {
            scanner.consume(length);
            return Some(line);
        }
        // This cannot fail: the scanner defers I/O errors, and the reader is flexible.
        let has_row = self.reader.read_byte_record(&mut self.fields).ok()?;
        has_row.then_some(line)
    }

    /// Returns whether the current row is blank, a comment or a repetition of the header.
    fn is_ignorable_row(&self) -> bool {
        if self.fields.len() == 1 {
            let field = &self.fields[0];
            // `#REF!` is a spreadsheet error, and `#7` may be the id of a truncated row.
            let is_cell_value = matches!(field, [b'#', _, ..]) && !field.contains(&b' ');
            if !is_cell_value && heuristics::is_ignorable_comment(field) {
                return true;
            }
        }
        self.fields.iter().all(is_blank) || self.fields == self.header
    }

    /// Checks the quoting and the field count of the current row.
    fn check_row(&mut self) -> Result<(), Diagnostic> {
        let mut absent_columns = self.columns.iter().skip(self.fields.len());
        let mut surplus_fields = self.fields.iter().skip(self.columns.len());
        let has_wrong_field_count = absent_columns.any(|column| column.key_match.is_some())
            || !surplus_fields.all(is_blank);

        // An unclosed quote ends at the next quote in the file, so its field includes other rows.
        let includes_other_rows = |(column, field): (&Column, &[u8])| {
            let is_multiline = || field.trim_ascii().contains(&b'\n');
            match column.get_role() {
                _ if has_wrong_field_count => is_multiline(),
                Some(Role::Label) => is_multiline(),
                Some(Role::Id) => is_multiline() && has_literal_start(field),
                _ => false,
            }
        };
        let scanner = self.reader.get_mut();
        // The decoder terminates every line, so the CSV reader reads past the end of the input only
        // after an unclosed quote.
        if scanner.has_read_past_end()
            || self
                .columns
                .iter()
                .zip(&self.fields)
                .any(includes_other_rows)
        {
            let last_line = scanner.line_number() - 1;
            return Err(Diagnostic::UnclosedQuote { last_line });
        }
        if has_wrong_field_count {
            return Err(Diagnostic::FieldCount {
                actual: self.fields.len(),
                expected: self.columns.len(),
            });
        }
        Ok(())
    }

    /// Converts the current row, which starts on `line`, to a record and queues its items.
    fn read_record(&mut self, line: u64) {
        for (column, field) in self.columns.iter().zip(&self.fields) {
            let is_null_label = column.get_role() == Some(Role::Label) && is_null_marker(field);
            let value = if is_blank(field) || is_null_label {
                Value::Null
            } else if column.get_role() == Some(Role::Grid) {
                let builder = &mut self.record_reader.builder;
                Value::Grid(contest::parse_grid_with_builder(field, builder))
            } else {
                Value::Text(CompactString::from_utf8_lossy(field.trim_ascii()))
            };
            self.members.push(Member {
                key: column.name.clone(),
                key_match: column.key_match,
                value,
            });
        }
        self.record_reader
            .read_record(line, &mut self.members, true);
    }
}

impl Iterator for CsvParser<'_, '_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        while self.record_reader.items.is_empty() {
            let line = self.read_fields()?;
            if self.reader.get_mut().take_overflow() {
                return Some(Item::FatalError(FileError::RowTooLong { line }));
            }
            if self.is_ignorable_row() {
                continue;
            }
            if let Err(diagnostic) = self.check_row() {
                return Some(Item::Case(ParsedCase::from_diagnostic(line, diagnostic)));
            }
            self.read_record(line);
        }
        self.record_reader.items.pop_front()
    }
}

fn is_blank(field: &[u8]) -> bool {
    field.trim_ascii().is_empty()
}

/// Returns whether `field` is the text that R, pandas or a database exports for a missing value.
fn is_null_marker(field: &[u8]) -> bool {
    const NULL_MARKERS: [&str; 7] = ["NA", "N/A", "<NA>", "NaN", "NULL", "None", "\\N"];
    let text = field.trim_ascii();
    NULL_MARKERS
        .iter()
        .any(|marker| text.eq_ignore_ascii_case(marker.as_bytes()))
}

fn has_literal_start(field: &[u8]) -> bool {
    memmem::find(field, b"[[").is_some() || memmem::find(field, b"{{").is_some()
}

/// Splits `line` into `fields` and returns the length of `line`. Returns `None` if the row has an
/// escaped quote or continues on the next line.
///
/// This is a fast path: the `csv` crate examines every comma in a quoted grid, which would dominate
/// the parsing time.
fn split_simple_row(line: &[u8], delimiter: u8, fields: &mut ByteRecord) -> Option<usize> {
    let mut remaining = line;
    fields.clear();
    loop {
        if let [b'"', quoted @ ..] = remaining {
            let length = memchr(b'"', quoted)?;
            fields.push_field(&quoted[..length]);
            remaining = &quoted[length + 1..];
        } else {
            let length = memchr(delimiter, remaining).unwrap_or(remaining.len());
            fields.push_field(&remaining[..length]);
            remaining = &remaining[length..];
        }
        if remaining.is_empty() {
            return Some(line.len());
        }
        remaining = remaining.strip_prefix(&[delimiter])?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::formats::FileFormat;
    use crate::corpus::formats::test_support::Outcome::{self, *};
    use crate::corpus::formats::test_support::{make_grid, parse_cases, parse_text};
    use crate::corpus::{Keys, LabelError};

    const CSV: FileFormat = FileFormat::Csv { delimiter: b',' };

    fn parse_csv(text: &str) -> Vec<Outcome> {
        parse_text(CSV, text)
    }

    #[test]
    fn simple_row_splitter_agrees_with_the_csv_crate() {
        const ALPHABET: &[u8; 4] = b"a,\" ";
        let mut compared_count = 0;
        for length in 1..=6 {
            for code in 0..ALPHABET.len().pow(length) {
                let line: Vec<u8> = (0..length)
                    .map(|index| ALPHABET[code / ALPHABET.len().pow(index) % ALPHABET.len()])
                    .collect();
                let mut fields = ByteRecord::new();
                if split_simple_row(&line, b',', &mut fields).is_some() {
                    let mut reader = csv::Reader::from_reader(&line[..]);
                    assert_eq!(&fields, reader.byte_headers().unwrap());
                    compared_count += 1;
                }
            }
        }
        assert!(compared_count > 1000);
    }

    #[test]
    fn blank_rows_comments_and_repeated_headers_are_skipped() {
        let text = "grid,expected\n,\n\n# a comment\ngrid,expected\n[[1]],true";
        assert_eq!(parse_csv(text), [Labelled(6, make_grid("[[1]]"), true)]);
    }

    #[test]
    fn unquoted_grid_with_commas_has_too_many_fields() {
        let cause = Diagnostic::FieldCount {
            actual: 3,
            expected: 2,
        };
        let expected = [InvalidRecord(2, cause), Unlabelled(3, make_grid("[[2]]"))];
        assert_eq!(parse_csv("grid,expected\n[[1,1]],true\n[[2]],"), expected);
    }

    #[test]
    fn single_word_after_a_number_sign_is_not_a_comment() {
        for row in ["#REF!", "#2"] {
            let cause = Diagnostic::FieldCount {
                actual: 1,
                expected: 2,
            };
            assert_eq!(
                parse_csv(&format!("id,grid\n{row}")),
                [InvalidRecord(2, cause)]
            );
        }
    }

    #[test]
    fn unnamed_first_column_is_the_id() {
        let cases = parse_cases(CSV, ",grid\n7,[[1]]", Keys::default());
        assert_eq!(cases[0].id.as_deref(), Some("7"));
    }

    #[test]
    fn quoted_id_may_contain_a_newline() {
        let cases = parse_cases(CSV, "id,grid\n\"first\nline\",[[1]]", Keys::default());
        assert_eq!(cases[0].id.as_deref(), Some("first\nline"));
        assert_eq!(cases[0].grid, Ok(make_grid("[[1]]")));
    }

    #[test]
    fn unclosed_quote_is_reported_with_the_rows_that_it_includes() {
        for (column, last_field) in [("id", "b"), ("note", "b"), ("id", "b\""), ("label", "b\"")] {
            let text = format!("grid,{column}\n[[1]],\"a\n[[4]],{last_field}");
            let expected = [InvalidRecord(2, Diagnostic::UnclosedQuote { last_line: 3 })];
            assert_eq!(parse_csv(&text), expected, "{text}");
        }
    }

    #[test]
    fn other_columns_of_a_labelled_row_are_not_searched() {
        let text = "grid,label,prompt,result,input\n[[1]],true,Input: [[2]],ok,[[3]]";
        assert_eq!(parse_csv(text), [Labelled(2, make_grid("[[1]]"), true)]);
    }

    #[test]
    fn blank_label_does_not_hide_another_label_column() {
        for key in ["expected_output", "is_valid"] {
            let error = LabelError::PossibleLabelKey { key: key.into() };
            let text = format!("grid,expected,{key}\n[[1]],,true");
            assert_eq!(parse_csv(&text), [InvalidLabel(2, error)]);
        }
    }
}
