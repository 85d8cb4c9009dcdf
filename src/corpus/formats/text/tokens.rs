//! Recognizes the tokens of a line from which markup has been removed.

use std::sync::LazyLock;

use regex::Regex;

use crate::corpus::parse_boolean;
use crate::puzzle::literal;

/// A token that introduces the next part of an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
    Input,
    Label(LabelKind),
    /// Introduces the debug output of a solution.
    Stdout,
    Explanation,
    /// The `|` between the cells of a table.
    CellSeparator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LabelKind {
    /// `Output:` and its synonyms. It may be the output of a solution.
    Output,
    /// `Expected:` and its synonyms. It takes priority over `Output`.
    Expected,
}

/// Matches a marker: `|`, or a keyword such as `Input` that is followed by a colon or is alone on
/// its line.
static MARKER_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let english_word = r"(?-u:\b(?i:input|correct (?:output|answer)|expected(?:[ _]?(?:output|answer|result))?|output|stdout))";
    let chinese_word = "标准输出|[输輸][入出]|[预期][期望](?:结果|输出)";
    let word = format!("(?:{english_word}|{chinese_word})(?: ?#?[0-9]+)?");
    let word_that_needs_colon = r"(?-u:\b(?i:answer|result|label|explanation))";
    let with_colon = format!(r"(?:{word}|{word_that_needs_colon})\s*[:：]");
    let alone_on_line = format!(r"^(?i-u:sample |your )?{word}\s*$");
    Regex::new(&format!(r"\||{with_colon}|{alone_on_line}")).expect("the pattern is valid")
});

/// Classifies a match of [`MARKER_PATTERN`]. The first entry whose substring occurs in the matched
/// text determines the marker. If none occurs, the marker is an output label.
const MARKER_SUBSTRINGS: [(&str, Marker); 9] = [
    ("input", Marker::Input),
    ("入", Marker::Input),
    ("expected", Marker::Label(LabelKind::Expected)),
    ("correct", Marker::Label(LabelKind::Expected)),
    ("期", Marker::Label(LabelKind::Expected)),
    ("stdout", Marker::Stdout),
    ("标准", Marker::Stdout),
    ("explanation", Marker::Explanation),
    ("|", Marker::CellSeparator),
];

/// A marker, and the text before and after it.
pub(super) struct MarkerMatch<'a> {
    pub text_before: &'a str,
    pub marker: Marker,
    pub text_after: &'a str,
}

/// Finds the first marker in `text`.
pub(super) fn split_at_marker(text: &str) -> Option<MarkerMatch<'_>> {
    // Fast path: nearly all markers in a large corpus are `Input:` or `Output:`, which can be
    // matched without the regular expression.
    for (prefix, marker) in [
        ("Input:", Marker::Input),
        ("Output:", Marker::Label(LabelKind::Output)),
    ] {
        if let Some(text_after) = text.strip_prefix(prefix) {
            return Some(MarkerMatch {
                text_before: "",
                marker,
                text_after,
            });
        }
    }
    let found = MARKER_PATTERN.find(text)?;
    let matched_text = found.as_str().to_lowercase();
    let marker = MARKER_SUBSTRINGS
        .iter()
        .find(|(substring, _)| matched_text.contains(substring))
        .map_or(Marker::Label(LabelKind::Output), |&(_, marker)| marker);
    Some(MarkerMatch {
        text_before: &text[..found.start()],
        marker,
        text_after: &text[found.end()..],
    })
}

/// Returns the text after a leading `grid =`.
pub(super) fn strip_grid_prefix(text: &str) -> Option<&str> {
    let remaining_length = literal::strip_grid_prefix(text.as_bytes())?.len();
    Some(&text[text.len() - remaining_length..])
}

/// Skips what may separate a grid from its label, such as a comma, an arrow or a comment prefix.
pub(super) fn skip_separators(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || ",;:#/-=>→⇒\"'.。，()".contains(c))
}

/// Splits a leading boolean word from `text`. Returns its value and the text after its separators.
pub(super) fn split_boolean(text: &str) -> Option<(bool, &str)> {
    let text = text.trim_start_matches(['"', '\'']);
    let length = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let (word, after_word) = text.split_at(length);
    let value = parse_boolean(word.as_bytes())?;
    let remaining = skip_separators(after_word);
    // `yes`, `no`, `1` and `0` can also start other text, as in `No path`, `1 row` and `1,2]]`, so
    // they are labels only before the end of the line, a `|` or a comment.
    let is_label = !is_short_boolean(word)
        || remaining.is_empty()
        || remaining.starts_with('|')
        || after_word.trim_start().starts_with(['#', '/']);
    is_label.then_some((value, remaining))
}

/// Returns whether the boolean `word` is `yes`, `no`, `1` or `0`, as opposed to `true` or `false`.
pub(super) fn is_short_boolean(word: &str) -> bool {
    word.len() < "true".len()
}
