//! Parquet files that are misnamed or damaged. `tests/interop/test_parquet.py` tests the files that
//! other libraries write.

use std::io::Write;

use flate2::write::GzEncoder;
use streetgrid::corpus::{Corpus, Entry, FileError, Options, ReadError, UnsupportedFormat};

use crate::harness::TestDirectory;

/// A Parquet file with four labelled cases, written by pyarrow.
const TABLE: &[u8] = include_bytes!("../../fixtures/table.parquet");

fn read_entries(file_name: &str, content: &[u8]) -> Vec<Entry> {
    let directory = TestDirectory::new();
    directory.write(file_name, content);
    Corpus::read(vec![directory.path(file_name)], Options::default())
        .flatten()
        .collect()
}

fn read_file_error(file_name: &str, content: &[u8]) -> FileError {
    match &read_entries(file_name, content)[..] {
        [Err(ReadError::File { cause, .. })] => cause.clone(),
        entries => panic!("expected one file error, got {entries:?}"),
    }
}

#[test]
fn signature_identifies_parquet_with_any_extension() {
    let entries = read_entries("a.txt", TABLE);
    let get_row_number = |entry: Entry| entry.unwrap().location.line;
    assert!(entries.into_iter().map(get_row_number).eq(1..=4));
}

#[test]
fn truncated_file_is_an_error() {
    let error = read_file_error("a.parquet", &TABLE[..TABLE.len() - 1]);
    assert!(matches!(error, FileError::InvalidParquet { .. }), "{error}");
}

#[test]
fn text_with_the_parquet_extension_is_an_error() {
    let error = read_file_error("a.parquet", b"version https://git-lfs.github.com/spec/v1\n");
    assert!(matches!(error, FileError::NotParquet), "{error}");
}

#[test]
fn compressed_file_is_an_error() {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(TABLE).unwrap();
    let error = read_file_error("a.parquet.gz", &encoder.finish().unwrap());
    let expected = UnsupportedFormat::ParquetStream;
    assert!(matches!(error, FileError::UnsupportedFormat(format) if format == expected));
}

#[test]
fn output_parquet_is_not_the_answer_file_of_input_parquet() {
    let directory = TestDirectory::new();
    directory
        .write("input.parquet", TABLE)
        .write("output.parquet", TABLE);
    let output = directory.run("validate input.parquet output.parquet --format jsonl");
    assert_eq!(output.parse_json_lines().len(), 8);
}

#[test]
fn corrupt_byte_at_any_offset_gives_cases_or_an_error() {
    for offset in 0..TABLE.len() {
        let mut content = TABLE.to_vec();
        content[offset] ^= 1 << (offset % 8);
        assert!(!read_entries("a.parquet", &content).is_empty(), "{offset}");
    }
}
