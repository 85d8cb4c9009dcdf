//! Replaces a boolean word with its opposite, in the same spelling.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::corpus::label::{FALSE_WORDS, TRUE_WORDS};

/// Matches a label and captures its word. The word may be surrounded by whitespace, quotes, JSON
/// whitespace escapes and one pair of square brackets.
static LABEL_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let padding = r#"(?:[\s"]|\\[nrt])*"#;
    let pattern = format!(r"(?-u)^\s*\[?{padding}([\w.]+){padding}\]?\s*$");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Returns `text` with its boolean word changed to mean `label`, or `None` if `text` does not mean
/// the opposite of `label`. For example, `"YES"` becomes `"NO"`, and `1.0` becomes `0.0`.
pub(super) fn correct_label_text(text: &[u8], label: bool) -> Option<Vec<u8>> {
    let word_match = LABEL_PATTERN.captures(text)?.get(1)?;
    let old_word = word_match.as_bytes();
    let (old_words, new_words) = match label {
        true => (FALSE_WORDS, TRUE_WORDS),
        false => (TRUE_WORDS, FALSE_WORDS),
    };
    let is_old_word = |word: &&str| old_word.eq_ignore_ascii_case(word.as_bytes());
    let index = old_words.iter().position(is_old_word)?;

    let mut new_word = new_words[index].as_bytes().to_vec();
    if !old_word.iter().any(u8::is_ascii_lowercase) {
        new_word.make_ascii_uppercase();
    } else if old_word[0].is_ascii_uppercase() {
        new_word[0].make_ascii_uppercase();
    }
    Some(
        [
            &text[..word_match.start()],
            &new_word,
            &text[word_match.end()..],
        ]
        .concat(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corrected_label_has_the_same_spelling() {
        for (true_text, false_text) in [
            ("true", "false"),
            (" TRUE ", " FALSE "),
            ("\"Yes\"", "\"No\""),
            ("1", "0"),
            ("[1.0]", "[0.0]"),
            (r#""yes\n""#, r#""no\n""#),
        ] {
            let corrected = correct_label_text(true_text.as_bytes(), false);
            assert_eq!(corrected, Some(false_text.into()));
            let corrected = correct_label_text(false_text.as_bytes(), true);
            assert_eq!(corrected, Some(true_text.into()));
        }
    }

    #[test]
    fn text_that_is_not_the_opposite_boolean_is_not_corrected() {
        for text in ["false", "-1", "true story", "[[1]]", ""] {
            assert_eq!(correct_label_text(text.as_bytes(), false), None, "{text}");
        }
    }
}
