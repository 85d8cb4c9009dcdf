//! Extracts code from Markdown fences, as in a README or the reply of a chat assistant.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::regex;

use crate::grading::runner::languages::Language;

pub struct CodeBlock {
    /// The first word after the opening fence, in lower case. It is usually a language.
    pub tag: String,
    pub code: String,
}

/// Returns whether `text` has a line that opens or closes a fenced code block.
pub fn has_fence(text: &str) -> bool {
    regex!(r"(?m)^ *(```|~~~)[\w+#-]* *$").is_match(text)
}

pub fn extract_code_blocks(text: &str) -> Vec<CodeBlock> {
    let mut blocks = Vec::new();
    let mut open_block: Option<CodeBlock> = None;
    for event in Parser::new(text) {
        match (event, &mut open_block) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                let tag = info
                    .split([' ', ',', ':', '{'])
                    .next()
                    .unwrap_or_default()
                    .to_lowercase();
                open_block = Some(CodeBlock {
                    tag,
                    code: String::new(),
                });
            }
            (Event::Text(code), Some(block)) => block.code += &code,
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open_block.take()),
            _ => {}
        }
    }
    blocks
}

/// Concatenates the code of `solution` and of the `blocks` in the same language on which it
/// depends. Other blocks, such as usage examples and repeated excerpts, are omitted.
pub fn join_dependencies(
    solution: &CodeBlock,
    blocks: &[CodeBlock],
    language: &Language,
) -> String {
    let has_same_language = |block: &CodeBlock| {
        block.tag == solution.tag || language.tags.contains(&block.tag.as_str())
    };
    let other_blocks: Vec<_> = blocks
        .iter()
        .filter(|block| has_same_language(block) && !language.defines_method(&block.code))
        .map(|block| block.code.as_str())
        .collect();
    let indices = language
        .syntax
        .select_dependencies(&solution.code, &other_blocks);
    let mut parts: Vec<_> = indices
        .into_iter()
        .map(|index| other_blocks[index])
        .collect();
    let solution_index = if language.requires_imports_first {
        0
    } else {
        parts.len()
    };
    parts.insert(solution_index, &solution.code);
    parts.join("\n")
}
