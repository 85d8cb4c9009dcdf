//! Checks that reading arbitrary bytes as a corpus does not panic, and that the size of the input
//! bounds the number of entries.
#![no_main]

use std::sync::LazyLock;

use streetgrid::corpus::{Corpus, Options};
use tempfile::TempDir;

/// The names under which the input is saved. There are several because the extension affects format
/// detection.
const FILE_NAMES: [&str; 4] = ["a.txt", "a.csv", "a.py", "a.json"];

static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file_name = FILE_NAMES[bytes.len() % FILE_NAMES.len()];
    let path = DIRECTORY.path().join(file_name);
    std::fs::write(&path, bytes).unwrap();
    let corpus = Corpus::read(vec![path], Options::default());
    let entry_count = corpus.flatten().count();

    // Compressed input can expand to more entries than it has bytes, so the bound does not apply to
    // it. The patterns match the start of a gzip stream (0x1f), of a zstd frame (0x28), and of a
    // zstd skippable frame (any byte, then 0x2a 0x4d).
    let may_be_compressed = matches!(bytes, [0x1f | 0x28, ..] | [_, 0x2a, 0x4d, ..]);
    assert!(may_be_compressed || entry_count <= bytes.len() + 1);
});
