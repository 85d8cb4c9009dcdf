//! Decides whether text that is not part of a case resembles a grid or a label.

use super::tokens::is_short_boolean;
use crate::corpus::diagnostic::make_excerpt;
use crate::corpus::formats::heuristics::{contains_grid, has_only_grid_characters};
use crate::corpus::{Diagnostic, parse_boolean};

/// A line of code that has one of these words and a grid literal is probably a test.
const TEST_WORDS: [&str; 4] = ["grid", "true", "false", "valid"];
/// Words that introduce a label.
const LABEL_WORDS: [&str; 5] = ["output", "expected", "answer", "result", "label"];
/// The maximum number of words in a phrase that ends with a label. Longer text that ends with a
/// boolean word is a sentence.
const MAX_LABEL_PHRASE_WORDS: usize = 4;

/// The position of a text relative to the last grid, in order of increasing distance.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Proximity {
    SameLine,
    /// At most one other prose segment separates the text from the grid or its label.
    Adjacent,
    /// The text is further away, but the grid has no label yet.
    AfterUnlabelledGrid,
    Distant,
}

/// The parser state that affects how prose is interpreted.
pub(super) struct ProseContext {
    pub proximity: Proximity,
    pub is_in_code: bool,
    pub is_in_fenced_block: bool,
    pub is_in_table_row: bool,
    /// Whether the last grid has a label.
    pub is_case_labelled: bool,
    /// Whether the file has had an `Input:` example. If so, bracketed numbers in prose are probably
    /// part of an explanation, and are not reported as grid fragments.
    pub has_examples: bool,
}

impl ProseContext {
    /// Returns whether `text` contains a grid or may be a fragment of one.
    pub fn resembles_grid(&self, text: &str) -> bool {
        if self.is_in_code {
            // Do not report a solution's lookup tables, which can be valid grids. Their lines have
            // none of `TEST_WORDS`, and their rows end with a comma.
            let lowercase = text.to_lowercase();
            let is_test = TEST_WORDS.iter().any(|word| lowercase.contains(word));
            let is_bare_literal = text.starts_with("[[") && !text.ends_with(',');
            return (is_test || is_bare_literal) && contains_grid(text.as_bytes());
        }
        let may_be_row = self.proximity <= Proximity::Adjacent && !self.is_in_table_row;
        let is_fragment = (may_be_row || text.contains(['[', ']', '{', '}']))
            && !self.has_examples
            && text.contains(|c| matches!(c, '1'..='9'))
            && has_only_grid_characters(text)
            && text != "1";
        is_fragment || contains_grid(text.as_bytes())
    }

    /// Returns the diagnostic for `text` that satisfies [`resembles_grid`](Self::resembles_grid).
    pub fn diagnose_grid(&self, text: &str) -> Diagnostic {
        if self.is_in_code {
            Diagnostic::GridInCode
        } else if has_only_grid_characters(text) {
            let text = make_excerpt(text.as_bytes());
            Diagnostic::GridFragment { text }
        } else if text.contains("\":") {
            Diagnostic::JsonRecordInText
        } else {
            Diagnostic::GridInProse
        }
    }

    /// Returns whether `text` is a boolean word or, near a grid, a short phrase that ends with one.
    pub fn resembles_label(&self, text: &str) -> bool {
        let reversed_words: Vec<_> = text
            .rsplit(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(MAX_LABEL_PHRASE_WORDS + 1)
            .collect();
        let Some(&last_word) = reversed_words.first() else {
            return false;
        };
        let is_near_grid = self.proximity < Proximity::Distant;
        let is_single_word = reversed_words.len() == 1;

        if parse_boolean(last_word.as_bytes()).is_none() {
            // Text that does not end with a boolean resembles a label only on the line of a grid,
            // as in `[[1]] -> valid` and `[[1]] # should be true here`.
            return !self.is_in_code
                && self.proximity == Proximity::SameLine
                && last_word.len() > 1
                && (contains_any(text, &["true", "false"])
                    || (reversed_words.len() <= 2 && contains_any(last_word, &["valid"])));
        }
        if self.is_in_code {
            return last_word == text && is_near_grid;
        }
        let is_label_word = |word: &&str| contains_any(word, &LABEL_WORDS);
        if last_word.len() == 1 {
            // The digit in `Example 1`, in a list or in a table is a number.
            let is_number = self.is_in_table_row
                || text.contains(['[', ',', '.'])
                || !reversed_words.get(1).is_none_or(is_label_word);
            return is_near_grid && !is_number;
        }
        // The rules for `yes` and `no` are stricter, because web pages have unrelated fields such
        // as `Premium: No`.
        let is_yes_or_no = is_short_boolean(last_word);
        match self.proximity {
            Proximity::SameLine => true,
            // The remainder of a corrupted grid, followed by its label.
            _ if text.contains("]]") || text.contains("[[") => true,
            Proximity::Distant if is_yes_or_no => {
                is_single_word && !self.is_in_table_row && !self.has_examples
            }
            Proximity::Distant => is_single_word && !self.is_in_fenced_block,
            _ if is_yes_or_no && self.is_case_labelled => {
                is_single_word || reversed_words.iter().any(is_label_word)
            }
            _ => reversed_words.len() <= MAX_LABEL_PHRASE_WORDS,
        }
    }
}

/// Returns whether `text` contains one of the lowercase `substrings`, ignoring ASCII case.
fn contains_any(text: &str, substrings: &[&str]) -> bool {
    let lowercase = text.to_ascii_lowercase();
    substrings
        .iter()
        .any(|substring| lowercase.contains(substring))
}
