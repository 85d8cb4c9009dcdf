//! Recognizes file formats that may contain cases but have no parser.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet};

/// A recognized file format that must be converted before it can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnsupportedFormat {
    /// Apache Parquet, in a build without the cargo feature `parquet`.
    Parquet,
    /// Parquet from a pipe or inside a compressed file. Its footer requires random access.
    ParquetStream,
    /// A Jupyter notebook.
    Notebook,
    /// An Excel or OpenDocument workbook.
    Workbook,
    /// A zip archive.
    Zip,
    /// A tar archive.
    Tar,
    /// bzip2, xz, 7-Zip, RAR or LZ4.
    OtherCompression,
    /// NumPy, pickle, Arrow, HDF5 or SQLite.
    BinaryTable,
    /// UTF-16 without a byte-order mark.
    Utf16WithoutBom,
    /// YAML in block style.
    Yaml,
}

impl fmt::Display for UnsupportedFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Parquet => "Parquet",
            Self::ParquetStream => "Parquet from a pipe or inside a compressed file",
            Self::Notebook => "Jupyter notebook",
            Self::Workbook => "spreadsheet workbook",
            Self::Zip => "zip archive",
            Self::Tar => "tar archive",
            Self::OtherCompression => "bzip2, xz, 7-Zip, RAR or LZ4",
            Self::BinaryTable => "NumPy, pickle, Arrow, HDF5 or SQLite",
            Self::Utf16WithoutBom => "UTF-16 without a byte-order mark",
            Self::Yaml => "YAML",
        })
    }
}

/// Patterns that match at the start of a binary file. The first match determines the format.
const SIGNATURES: [(UnsupportedFormat, &str); 6] = [
    (
        UnsupportedFormat::Workbook,
        r"PK\x03\x04.*(xl/|\[Content_Types\]|opendocument\.spreadsheet)|\xd0\xcf\x11\xe0",
    ),
    (UnsupportedFormat::Zip, r"PK\x03\x04"),
    (UnsupportedFormat::Tar, r".{257}ustar"),
    (
        UnsupportedFormat::OtherCompression,
        r"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18",
    ),
    (
        UnsupportedFormat::BinaryTable,
        r"\x93NUMPY|\x80[\x02-\x05]|ARROW1|\xff\xff\xff\xff|\x89HDF|SQLite format",
    ),
    (
        UnsupportedFormat::Utf16WithoutBom,
        r"([\t-~]\x00){4}|(\x00[\t-~]){4}",
    ),
];

/// Identifies the format of a file that has `extension` and starts with `prefix`.
///
/// Cheap checks run before the regular expressions, because compiling those takes longer than
/// reading a small corpus.
pub(super) fn detect_format(prefix: &[u8], extension: &str) -> Option<UnsupportedFormat> {
    static SIGNATURE_SET: LazyLock<RegexSet> = LazyLock::new(|| {
        let patterns = SIGNATURES.map(|(_, pattern)| format!("(?s-u)^(?:{pattern})"));
        RegexSet::new(patterns).expect("the patterns are valid")
    });
    if is_binary(prefix) {
        let index = SIGNATURE_SET.matches(prefix).into_iter().next()?;
        let (format, _) = SIGNATURES[index];
        return Some(format);
    }
    has_yaml_grid(prefix, extension).then_some(UnsupportedFormat::Yaml)
}

/// Returns whether `prefix` has a YAML sequence with one cell or one row on each line.
fn has_yaml_grid(prefix: &[u8], extension: &str) -> bool {
    fn compile_pattern(pattern: &str) -> Regex {
        Regex::new(&format!("(?m-u){pattern}")).expect("the pattern is valid")
    }
    static CELL_LINE: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"^ *- - [0-9] *$"));
    static ROW_LINE: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(r"^[ -]*- \[ *[1-6][0-9, ]*\]"));
    static ROW_UNDER_GRID_KEY: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(r"^[ -]*grid: *\n *- \[ *[1-6][0-9, ]*\]"));

    let contains = |needle: &[u8]| memchr::memmem::find(prefix, needle).is_some();
    if contains(b"- - ") && CELL_LINE.is_match(prefix) {
        return true;
    }
    // `- [1, 3]` is also a Markdown list item, so it counts as YAML only with a YAML extension or
    // under a `grid:` key.
    contains(b"- [")
        && match extension {
            "yaml" | "yml" => ROW_LINE.is_match(prefix),
            _ => contains(b"grid:") && ROW_UNDER_GRID_KEY.is_match(prefix),
        }
}

/// Returns whether `prefix` has more control characters than slightly corrupted text would have.
pub(super) fn is_binary(prefix: &[u8]) -> bool {
    const SAMPLE_BYTES: usize = 512;
    const MAX_CONTROL_CHARACTERS: usize = 3;
    let control_count = prefix
        .iter()
        .take(SAMPLE_BYTES)
        .filter(|&&byte| matches!(byte, 0..=8 | 14..=26))
        .count();
    control_count > MAX_CONTROL_CHARACTERS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_formats_are_detected_by_signature() {
        for (signature, expected) in [
            (&b"PK\x03\x04..xl/"[..], UnsupportedFormat::Workbook),
            (b"PK\x03\x04", UnsupportedFormat::Zip),
            (b"\xfd7zXZ", UnsupportedFormat::OtherCompression),
            (b"\x93NUMPY", UnsupportedFormat::BinaryTable),
            (b"[\0[\x001\0]\0", UnsupportedFormat::Utf16WithoutBom),
        ] {
            let prefix = [signature, &[0; 8]].concat();
            assert_eq!(detect_format(&prefix, ""), Some(expected));
        }
    }

    #[test]
    fn yaml_is_detected_with_a_cell_or_a_row_on_each_line() {
        for (text, extension) in [
            ("- grid:\n  - - 1\n    - 3\n", ""),
            ("- grid:\n  - [1, 3]\n", ""),
            ("board:\n  - [1, 3]\n", "yml"),
        ] {
            let format = detect_format(text.as_bytes(), extension);
            assert_eq!(format, Some(UnsupportedFormat::Yaml), "{text}");
        }
    }

    #[test]
    fn markdown_list_is_not_yaml() {
        assert_eq!(detect_format(b"Path:\n- [1, 3]\n", "md"), None);
    }
}
