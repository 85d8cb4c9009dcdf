//! Escapes untrusted text before it is written to a terminal or an XML document.

use std::borrow::Cow;

/// Replaces control characters, bidirectional overrides and the code points that XML forbids
/// with Rust escape sequences.
pub fn escape_control_characters(text: &str) -> Cow<'_, str> {
    if !text.contains(needs_escaping) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escaping(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn needs_escaping(character: char) -> bool {
    let is_bidi_control = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_forbidden_in_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
    character.is_control() || is_bidi_control || is_forbidden_in_xml
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_bidi_characters_are_escaped() {
        assert_eq!(
            escape_control_characters("é\n\u{1b}\u{202e}\u{ffff}"),
            r"é\n\u{1b}\u{202e}\u{ffff}"
        );
    }
}
