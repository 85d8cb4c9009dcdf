//! Minimal lexical analysis of source code, which finds declarations and ignores the text in
//! comments and string literals.

use std::collections::HashSet;

use regex::{Captures, Regex, regex};

/// A family of languages with the same comments and string literals.
#[derive(Clone, Copy)]
pub enum Syntax {
    Python,
    /// C, C++, Java, Go and Rust.
    C,
    JavaScript,
}

/// A named block that encloses a declaration.
pub struct Scope {
    /// Whether the block is a class, struct or `impl` block, as opposed to a namespace or module.
    pub is_type: bool,
    pub name: String,
}

impl Syntax {
    /// Replaces comments with spaces. Byte offsets and line numbers are unchanged.
    pub fn mask_comments(self, text: &str) -> String {
        let mask_comment = |token: &Captures<'_>| match token.name("comment") {
            Some(comment) => replace_with_spaces(comment.as_str()),
            None => token[0].to_owned(),
        };
        self.get_token_pattern()
            .replace_all(text, mask_comment)
            .into_owned()
    }

    /// Replaces comments and string literals with spaces. Byte offsets and line numbers are unchanged.
    pub fn mask_comments_and_strings(self, text: &str) -> String {
        let mask_token = |token: &Captures<'_>| replace_with_spaces(&token[0]);
        self.get_token_pattern()
            .replace_all(text, mask_token)
            .into_owned()
    }

    /// Returns the sorted indices of the elements of `others` on which `main` depends, directly or
    /// transitively. An element is a dependency if it declares a name that is used and not yet
    /// declared.
    pub fn select_dependencies(self, main: &str, others: &[&str]) -> Vec<usize> {
        let main = self.mask_comments_and_strings(main);
        let others: Vec<_> = others
            .iter()
            .map(|text| self.mask_comments_and_strings(text))
            .collect();
        let declarations: Vec<_> = others
            .iter()
            .map(|code| list_declared_names(code))
            .collect();
        let mut declared_names = list_declared_names(&main);
        let mut used_names = list_identifiers(&main);
        let mut selected = Vec::new();
        while let Some(index) = declarations.iter().position(|names| {
            names
                .iter()
                .any(|name| used_names.contains(name) && !declared_names.contains(name))
        }) {
            declared_names.extend(&declarations[index]);
            used_names.extend(list_identifiers(&others[index]));
            selected.push(index);
        }
        selected.sort_unstable();
        selected
    }

    /// Returns a pattern that matches a comment or a string literal. It captures a comment in the
    /// group `comment`.
    fn get_token_pattern(self) -> &'static Regex {
        match self {
            // A triple-quoted string counts as a comment, because it is nearly always a docstring
            // or disabled code.
            Self::Python => regex!(
                r#"(?x)
                (?<comment> \#.* | """(?s:\\.|.)*?""" | '''(?s:\\.|.)*?''' )
                | "(?:\\(?s:.)|[^"\\\n])*" | '(?:\\(?s:.)|[^'\\\n])*'"#
            ),
            Self::C => regex!(
                r#"(?xm)
                (?<comment> //.* | /\*(?s:.)*?\*/ | ^\#if\ 0\b(?s:.)*?^\#(?:else|endif) )
                | """(?s:.)*?""" | "(?:\\(?s:.)|[^"\\\n])*" | '(?:\\.[^'\n]{0,8}|[^'\\\n])'"#
            ),
            Self::JavaScript => regex!(
                r#"(?x)
                (?<comment> //.* | /\*(?s:.)*?\*/ )
                | "(?:\\(?s:.)|[^"\\\n])*" | '(?:\\(?s:.)|[^'\\\n])*'"#
            ),
        }
    }
}

/// Replaces each byte of `text`, except a newline, with a space.
pub fn replace_with_spaces(text: &str) -> String {
    text.bytes()
        .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
        .collect()
}

/// Replaces with spaces each range of `text` where `pattern` matches `masked_text`.
pub fn erase_matches(text: &str, masked_text: &str, pattern: &Regex) -> String {
    let mut result = text.to_owned();
    for found in pattern.find_iter(masked_text) {
        result.replace_range(found.range(), &replace_with_spaces(found.as_str()));
    }
    result
}

/// Lists the named blocks that enclose byte `offset` of `masked_code`, outermost first.
pub fn list_enclosing_scopes(masked_code: &str, offset: usize) -> Vec<Scope> {
    let header_pattern =
        regex!(r"(?s).*\b(namespace|mod|class|struct|impl(?:\s.*\bfor)?)\s+([\w:]+)");
    let mut open_block_headers = Vec::new();
    for segment in masked_code[..offset].split_inclusive([';', '{', '}']) {
        if segment.ends_with('{') {
            open_block_headers.push(segment);
        } else if segment.ends_with('}') {
            open_block_headers.pop();
        }
    }
    let headers = open_block_headers
        .into_iter()
        .filter_map(|header| header_pattern.captures(header));
    headers
        .map(|header| Scope {
            is_type: !matches!(&header[1], "namespace" | "mod"),
            name: header[2].to_owned(),
        })
        .collect()
}

fn list_identifiers(masked_code: &str) -> HashSet<&str> {
    masked_code
        .split(|character: char| !character.is_alphanumeric() && character != '_')
        .collect()
}

/// Lists the names of the types that `masked_code` declares, and of its unindented functions,
/// variables and imports.
fn list_declared_names(masked_code: &str) -> HashSet<&str> {
    let pattern = regex!(
        r"(?xm)
        \b(?:class|struct|interface|enum|record)[\ \t]+(\w+)
        | ^(?:def|function|func|fn|type|const|let|var|(?:from\ \S+\ )?import)\ +(\w+)
        | ^(\w+)\ *="
    );
    let declarations = pattern.captures_iter(masked_code);
    declarations
        .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_marker_in_a_string_does_not_start_a_comment() {
        assert_eq!(
            Syntax::C.mask_comments("f(\"//\", '\"'); // é"),
            "f(\"//\", '\"');      "
        );
    }

    #[test]
    fn enclosing_scopes_exclude_closed_blocks() {
        let code = "namespace a { struct B {}; template <class T> class C : public B { bool f() {";
        let scopes = list_enclosing_scopes(code, code.find("bool").unwrap());
        assert_eq!(
            scopes.iter().map(|scope| &scope.name).collect::<Vec<_>>(),
            ["a", "C"]
        );
    }

    #[test]
    fn dependencies_are_transitive_and_exclude_redeclarations() {
        let others = [
            "class C {}",
            "class A {}",
            "class B { C c; }",
            "class Unused {}",
        ];
        assert_eq!(
            Syntax::C.select_dependencies("class A { B b; }", &others),
            [0, 2]
        );
    }
}
