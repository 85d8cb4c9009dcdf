//! Interprets file names: their extensions, and the words that pair an input with its answers.

use std::path::{Path, PathBuf};

/// The words that mark a path as an input file.
const INPUT_WORDS: [&str; 3] = ["in", "input", "inputs"];
/// The words that mark a path as an answer file, in order of decreasing priority.
const ANSWER_WORDS: [&str; 7] = [
    "ans", "answer", "answers", "expected", "out", "output", "outputs",
];
/// Words that suggest that a file has answers, but that are not used to pair it with an input file.
const LABEL_WORDS: [&str; 2] = ["label", "labels"];

/// Whether a path is named like an input file or like an answer file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileRole {
    Input,
    Answers {
        /// The index of the word in [`ANSWER_WORDS`].
        rank: usize,
    },
}

/// The key that pairs an input file with its answer file, and the role of the path.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Pairing {
    /// The path with each word of [`INPUT_WORDS`] and [`ANSWER_WORDS`] replaced by `*`. An input
    /// file and its answer file have equal keys.
    pub key: PathBuf,
    pub role: FileRole,
}

impl Pairing {
    /// Returns the pairing of a file. The last word of [`INPUT_WORDS`] or [`ANSWER_WORDS`] in the
    /// file name, or else in the directory name, determines the role. Returns `None` if neither
    /// name has one of these words.
    pub fn from_path(path: &Path) -> Option<Self> {
        let directory = path.parent()?;
        let (file_name, file_role) = mask_role_words(&normalize_name(path));
        let directory_pairing = Self::from_directory(directory);
        let role = file_role.or(directory_pairing.as_ref().map(|pairing| pairing.role))?;
        let key = match directory_pairing {
            Some(pairing) => pairing.key.join(file_name),
            None => directory.join(file_name),
        };
        Some(Self { key, role })
    }

    /// Returns the pairing of `directory`, which depends only on the words of its last component.
    pub fn from_directory(directory: &Path) -> Option<Self> {
        let (name, role) = mask_role_words(&normalize_name(directory));
        role.map(|role| Self {
            key: directory.with_file_name(name),
            role,
        })
    }
}

/// Returns the extension in lower case, ignoring a final `.gz` or `.zst`.
pub fn get_extension(path: &Path) -> String {
    match normalize_name(path).rsplit_once('.') {
        Some((_, extension)) => extension.to_owned(),
        None => String::new(),
    }
}

/// Returns whether a word of the file name suggests that the file has answers or labels.
pub(super) fn has_answer_word(path: &Path) -> bool {
    normalize_name(path)
        .split(|c: char| !c.is_alphabetic())
        .any(|word| ANSWER_WORDS.contains(&word) || LABEL_WORDS.contains(&word))
}

/// Returns the file name in lower case, without a final `.gz` or `.zst`.
fn normalize_name(path: &Path) -> String {
    let file_name = path.file_name().unwrap_or_default();
    let mut name = file_name.to_string_lossy().to_lowercase();
    if let Some(stem) = name.strip_suffix(".gz").or(name.strip_suffix(".zst")) {
        name.truncate(stem.len());
    }
    name
}

/// Replaces each input word and answer word with `*`, and returns the role of the last one.
fn mask_role_words(name: &str) -> (String, Option<FileRole>) {
    let mut masked_name = Vec::with_capacity(name.len());
    let mut last_role = None;
    let runs = name
        .as_bytes()
        .chunk_by(|left, right| left.is_ascii_alphabetic() == right.is_ascii_alphabetic());
    for run in runs {
        if let Some(role) = get_word_role(run) {
            masked_name.push(b'*');
            last_role = Some(role);
        } else {
            masked_name.extend_from_slice(run);
        }
    }
    (String::from_utf8_lossy_owned(masked_name), last_role)
}

fn get_word_role(word: &[u8]) -> Option<FileRole> {
    let matches_word = |known: &&str| known.as_bytes() == word;
    if INPUT_WORDS.iter().any(matches_word) {
        return Some(FileRole::Input);
    }
    let rank = ANSWER_WORDS.iter().position(matches_word)?;
    Some(FileRole::Answers { rank })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_and_answer_file_have_equal_keys() {
        for (input_path, answer_path) in [
            ("t/1.in", "t/1.ans"),
            ("Input_1.txt", "output_1.txt.gz"),
            ("input/1.txt", "output/1.txt"),
        ] {
            let input = Pairing::from_path(Path::new(input_path)).unwrap();
            let answers = Pairing::from_path(Path::new(answer_path)).unwrap();
            assert_eq!(input.key, answers.key);
            assert_eq!(input.role, FileRole::Input);
            assert_ne!(answers.role, FileRole::Input);
        }
    }

    #[test]
    fn role_word_must_be_a_whole_word() {
        assert_eq!(Pairing::from_path(Path::new("main/layout.txt")), None);
    }

    #[test]
    fn extension_ignores_compression_suffix() {
        assert_eq!(get_extension(Path::new("a.JSONL.zst")), "jsonl");
    }
}
