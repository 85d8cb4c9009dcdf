//! Removes the HTML, Markdown and comment syntax that surrounds a pasted example.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::tokens;
use crate::corpus::parse_boolean;

/// The languages of Markdown fences whose content is data. Any other language is source code.
const DATA_LANGUAGES: [&str; 7] = ["", "json", "text", "txt", "plain", "plaintext", "markdown"];

/// HTML tags, HTML comment delimiters, Markdown emphasis, code spans and escapes.
static INLINE_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"</?[a-zA-Z][^<>]*>|<!--|-->|\*+/?|[`\\]|__").expect("the pattern is valid")
});

/// Comment prefixes, Markdown headings, block quotes, list bullets and docstring quotes.
static LINE_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:\s|/+!?|[#;%>\x{feff}]|-[-\s]|"""|''')+"#).expect("the pattern is valid")
});

/// Returns the text of `line` without markup. HTML table cells become `|`-separated cells.
pub(super) fn strip_markup(line: &str) -> Cow<'_, str> {
    if !has_markup_characters(line) {
        return Cow::Borrowed(strip_line_prefix(line));
    }
    let line = line.replace("<td", "|<td").replace("<th", "|<th");
    let line = INLINE_MARKUP.replace_all(&line, " ");
    let line = html_escape::decode_html_entities(&line);
    Cow::Owned(strip_line_prefix(&line).to_owned())
}

/// Returns whether `line` has a character that can be part of inline markup. Most lines of a large
/// corpus have none, so the loop is branchless to let the compiler vectorize it.
fn has_markup_characters(line: &str) -> bool {
    let count_matches = |byte: u8| {
        b"<>*`~\\_&"
            .iter()
            .map(|&markup_byte| u8::from(markup_byte == byte))
            .sum::<u8>()
    };
    line.bytes()
        .fold(0, |found, byte| found | count_matches(byte))
        != 0
}

fn strip_line_prefix(line: &str) -> &str {
    let line = line.trim_ascii_start();
    if line.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '[' || c == '{') {
        return line;
    }
    let prefix_length = LINE_PREFIX.find(line).map_or(0, |prefix| prefix.end());
    &line[prefix_length..]
}

/// The kind of content in a fenced Markdown block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    Data,
    Code,
}

/// A line that opens or closes a fenced Markdown block.
pub(super) struct Fence {
    /// Whether the fence has no info string, such as a language name. A bare fence closes the open
    /// block, if there is one.
    pub is_bare: bool,
    pub block_kind: BlockKind,
}

/// Parses a fence such as ```` ```java [Title] ````. A line that has part of a case after the
/// backticks is a code span and not a fence.
#[inline]
pub(super) fn parse_fence(line: &str) -> Option<Fence> {
    let info = line
        .strip_prefix("```")
        .or(line.strip_prefix("~~~"))?
        .trim();
    let last_word = info.rsplit(|c: char| !c.is_alphabetic()).next();
    let has_case_data = info.starts_with('[')
        || info.contains("[[")
        || info.contains("{{")
        || (info.contains(':') && tokens::split_at_marker(info).is_some())
        || last_word
            .and_then(|word| parse_boolean(word.as_bytes()))
            .is_some();
    if has_case_data || info.contains('`') {
        return None;
    }
    let language = info.split([' ', '\t', '[', ':']).next().unwrap_or_default();
    let is_data = DATA_LANGUAGES
        .iter()
        .any(|known| language.eq_ignore_ascii_case(known));
    Some(Fence {
        is_bare: info.is_empty(),
        block_kind: if is_data {
            BlockKind::Data
        } else {
            BlockKind::Code
        },
    })
}
