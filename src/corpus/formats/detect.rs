//! Detects the format of a file from its extension and its first lines.

use super::{PARQUET_MAGIC, ParserOptions, contest, csv, heuristics};
use crate::corpus::scanner::{Scanner, find_non_whitespace};
use crate::corpus::{FileError, InputFormat, KeyTable};

/// The number of lines that are searched for a CSV header or a JSON key.
const MAX_SEARCHED_LINES: usize = 20;

const SOURCE_CODE_EXTENSIONS: [&str; 20] = [
    "c", "cc", "cpp", "cs", "dart", "go", "h", "hpp", "java", "js", "kt", "lua", "php", "py", "rb",
    "rs", "scala", "sh", "swift", "ts",
];

/// The format of a text file, which determines its parser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Json,
    Csv {
        delimiter: u8,
    },
    Contest,
    Text,
    /// Text in which only `Input:` examples are cases.
    SourceCode,
}

impl FileFormat {
    /// Returns the format that `options` specify, or else the detected format.
    ///
    /// For CSV, consumes the title lines before the header. For any other format, consumes nothing.
    pub fn select(
        scanner: &mut Scanner<'_>,
        extension: &str,
        options: &ParserOptions,
    ) -> Result<Self, FileError> {
        match options.input_format {
            None => Ok(Self::detect(scanner, extension, &options.keys)),
            Some(InputFormat::Json) => Ok(Self::Json),
            Some(InputFormat::Csv) => {
                detect_csv(scanner, "csv", &options.keys).ok_or(FileError::NoCsvHeader)
            }
            Some(InputFormat::Text) => Ok(Self::Text),
            Some(InputFormat::Contest) => Ok(Self::Contest),
            Some(InputFormat::Parquet) => Err(FileError::NotParquet),
        }
    }

    fn detect(scanner: &mut Scanner<'_>, extension: &str, keys: &KeyTable) -> Self {
        if SOURCE_CODE_EXTENSIONS.contains(&extension) {
            return Self::SourceCode;
        }
        skip_comment_lines(scanner);
        let has_json_extension = matches!(extension, "json" | "jsonl" | "ndjson");
        let format = match scanner.peek_non_whitespace() {
            [b'{', b'"' | b'\'', _]
            | [b'[', b'{', b'"' | b'\'']
            | [b'[', b'"', _]
            | [b'[', b'[', b'['] => Some(Self::Json),
            [b'0'..=b'9', ..] if contest::starts_with_case(scanner) => Some(Self::Contest),
            // The extension identifies JSON whose first record is malformed.
            _ if has_json_extension && has_json_key(scanner) => Some(Self::Json),
            [b'[' | b'{', b'[' | b'{', _] => Some(Self::Text),
            _ => None,
        };
        scanner.rewind();
        format
            .or_else(|| detect_csv(scanner, extension, keys))
            .unwrap_or(Self::Text)
    }
}

/// Returns whether a file that starts with `prefix` and has `extension` is read as Parquet.
pub fn is_parquet(prefix: &[u8], extension: &str, options: &ParserOptions) -> bool {
    match options.input_format {
        Some(format) => format == InputFormat::Parquet,
        None => prefix.starts_with(PARQUET_MAGIC) || extension == "parquet",
    }
}

/// Returns whether `prefix`, the start of a file, has a JSON object, the start of a grid literal, the
/// dimensions of a contest grid or the Parquet signature. An answer file has none of these.
pub fn resembles_corpus(prefix: &[u8]) -> bool {
    let non_whitespace: Vec<u8> = prefix
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect();
    let has_literal = non_whitespace
        .array_windows()
        .any(|window| matches!(window, [b'[', b'[', b'0'..=b'9']));
    // The dimensions may follow a line that has the number of cases.
    let has_dimensions = contest::split_lines(prefix)
        .take(2)
        .any(|line| contest::parse_dimensions(line).is_some());
    prefix.starts_with(PARQUET_MAGIC) || prefix.contains(&b'{') || has_literal || has_dimensions
}

fn skip_comment_lines(scanner: &mut Scanner<'_>) {
    while scanner.skip_whitespace().is_some()
        && heuristics::starts_with_comment(&scanner.peek_non_whitespace())
        && let Some(line_length) = scanner.peek_line(0).map(<[u8]>::len)
    {
        scanner.consume(line_length);
    }
}

/// Returns whether one of the next [`MAX_SEARCHED_LINES`] lines contains `":`, which ends a JSON
/// key.
fn has_json_key(scanner: &mut Scanner<'_>) -> bool {
    let mut line_start = 0;
    for _ in 0..MAX_SEARCHED_LINES {
        let Some(line) = scanner.peek_line(line_start) else {
            return false;
        };
        if memchr::memmem::find(line, b"\":").is_some() {
            return true;
        }
        line_start += line.len() + 1;
    }
    false
}

/// Searches for a header line that has a grid key, and moves the cursor to it.
///
/// Without a CSV extension, the header must have several columns and be followed by a grid.
fn detect_csv(scanner: &mut Scanner<'_>, extension: &str, keys: &KeyTable) -> Option<FileFormat> {
    let has_csv_extension = matches!(extension, "csv" | "tsv");
    let mut line_start = 0;
    let mut line_count = 0;
    while line_count < MAX_SEARCHED_LINES {
        let line = scanner.peek_line(line_start)?;
        if heuristics::contains_grid(line) {
            return None;
        }
        line_count += usize::from(!line.trim_ascii().is_empty());
        let next_line_start = line_start + line.len() + 1;
        if let Some(header) = csv::detect_header(line, keys)
            && (has_csv_extension
                || (header.column_count > 1 && has_grid_on_line(scanner, next_line_start)))
        {
            scanner.consume(line_start);
            let delimiter = header.delimiter;
            return Some(FileFormat::Csv { delimiter });
        }
        line_start = next_line_start;
    }
    None
}

/// Returns whether the first non-blank line at or after the offset `start` contains a grid.
fn has_grid_on_line(scanner: &mut Scanner<'_>, start: usize) -> bool {
    scanner
        .search(start, find_non_whitespace)
        .and_then(|line_start| scanner.peek_line(line_start))
        .is_some_and(heuristics::contains_grid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::Keys;

    fn detect_format(text: &str, extension: &str) -> FileFormat {
        let keys = KeyTable::new(&Keys::default());
        FileFormat::detect(&mut Scanner::new(text.as_bytes()), extension, &keys)
    }

    #[test]
    fn content_determines_the_format_without_an_extension() {
        for (text, expected) in [
            ("# comment\n{\"grid\":[[1]]}\n", FileFormat::Json),
            ("[[[1]],[[2]]]\n", FileFormat::Json),
            ("[[1]]\n", FileFormat::Text),
            ("Input: [[1]]\n", FileFormat::Text),
            ("1 2\n1 1\n", FileFormat::Contest),
            ("1\n1 2\n1 1\n", FileFormat::Contest),
            ("id;grid\na;[[1]]\n", FileFormat::Csv { delimiter: b';' }),
        ] {
            assert_eq!(detect_format(text, ""), expected, "{text}");
        }
    }

    #[test]
    fn source_code_extension_overrides_the_content() {
        assert_eq!(detect_format("[[1]]\n", "py"), FileFormat::SourceCode);
    }

    #[test]
    fn json_extension_identifies_a_file_with_a_malformed_first_line() {
        let text = "WARNING: no disk\n{\"grid\":[[1]]}\n";
        assert_eq!(detect_format(text, "jsonl"), FileFormat::Json);
    }

    #[test]
    fn single_column_csv_needs_its_extension() {
        let text = "grid\n[[1]]\n";
        let expected = FileFormat::Csv { delimiter: b'\t' };
        assert_eq!(detect_format(text, "csv"), expected);
        assert_eq!(detect_format(text, "txt"), FileFormat::Text);
    }
}
