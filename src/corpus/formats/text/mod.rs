//! Parses grid literals and `Input:` / `Output:` examples in plain text, Markdown, HTML and comments.
//!
//! ```text
//! case  = ["Input:"] literal label*     without "Input:", the literal starts a line or a table cell
//! label = ("Output:" | "Expected:") boolean
//!       | boolean                       on the line of the literal, or alone on the next line
//! ```
//!
//! All other text is prose. Prose is reported if it resembles a grid or a label, and is otherwise
//! ignored.

mod literals;
mod markdown_table;
mod markup;
mod open_case;
mod prose;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;
use std::collections::VecDeque;

use self::markdown_table::TableHeader;
use self::markup::BlockKind;
use self::open_case::OpenCase;
use self::prose::{ProseContext, Proximity};
use self::tokens::{LabelKind, Marker};
use super::item::GridResult;
use super::{Item, ParserOptions, heuristics};
use crate::corpus::scanner::Scanner;
use crate::corpus::{Diagnostic, KeyTable, Label, LabelError};
use crate::puzzle::{GridBuilder, literal};

pub(super) struct TextParser<'a, 'b> {
    scanner: &'a mut Scanner<'b>,
    keys: &'a KeyTable,
    builder: GridBuilder,
    /// The items that `next` has not yet returned.
    items: VecDeque<Item>,
    /// A string whose allocation is reused for each line.
    line_buffer: String,
    line_number: u64,
    is_source_file: bool,
    /// The kind of the current fenced Markdown block, or `None` outside a block.
    fenced_block: Option<BlockKind>,
    /// The header of the current Markdown table, or `None` outside a table that has a header.
    table_header: Option<TableHeader>,
    is_in_table_row: bool,
    pending_marker: Option<PendingMarker>,
    open_case: Option<OpenCase>,
    /// Whether a grid has followed `Input:`.
    has_examples: bool,
    /// Whether a label preceded the first grid. A label between two grids is then ambiguous.
    labels_precede_grids: bool,
}

/// A marker whose value has not been read yet.
#[derive(Clone, Copy)]
struct PendingMarker {
    marker: Marker,
    line_number: u64,
}

/// The kind of the preceding token on the current line.
#[derive(Clone, Copy, PartialEq)]
enum PreviousToken {
    None,
    /// A grid or a label.
    Value,
    CellSeparator,
    Keyword,
}

impl Iterator for TextParser<'_, '_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        let mut line = std::mem::take(&mut self.line_buffer);
        while self.items.is_empty() {
            if self.scanner.advance_to_record().is_none() {
                self.close_case();
                break;
            }
            self.read_line(&mut line);
            self.apply_table_header(&mut line);
            self.scan_line(&mut line);
        }
        self.line_buffer = line;
        self.items.pop_front()
    }
}

impl<'a, 'b> TextParser<'a, 'b> {
    pub fn new(
        scanner: &'a mut Scanner<'b>,
        options: &'a ParserOptions,
        is_source_file: bool,
    ) -> Self {
        Self {
            scanner,
            keys: &options.keys,
            builder: GridBuilder::new(options.max_side),
            items: VecDeque::new(),
            line_buffer: String::new(),
            line_number: 0,
            is_source_file,
            fenced_block: None,
            table_header: None,
            is_in_table_row: false,
            pending_marker: None,
            open_case: None,
            has_examples: false,
            labels_precede_grids: false,
        }
    }

    /// Replaces `line` with the next line without its markup. A fence gives an empty line.
    fn read_line(&mut self, line: &mut String) {
        self.line_number = self.scanner.line_number();
        line.clear();
        let Ok(bytes) = self.scanner.consume_line() else {
            self.report_unassociated_grid(Diagnostic::RecordTooLong);
            return;
        };
        let raw_line = decode_utf8(bytes);
        match markup::parse_fence(&raw_line) {
            Some(fence) if fence.is_bare && self.fenced_block.is_some() => self.fenced_block = None,
            Some(fence) => self.fenced_block = Some(fence.block_kind),
            None => line.push_str(&markup::strip_markup(&raw_line)),
        }
    }

    /// Records `line` as the header of a Markdown table, or rewrites it if it is a later row of the
    /// table.
    fn apply_table_header(&mut self, line: &mut String) {
        self.is_in_table_row = memchr::memchr(b'|', line.as_bytes()).is_some();
        if !self.is_in_table_row {
            self.table_header = None;
        } else if let Some(header) = &self.table_header {
            header.normalize_row(line);
        } else {
            self.table_header = TableHeader::parse(line, self.keys);
        }
    }

    /// Processes the grids, labels, markers and prose of `line` from left to right.
    fn scan_line(&mut self, line: &mut String) {
        let mut offset = 0;
        let mut previous = PreviousToken::None;
        loop {
            let text = match previous {
                PreviousToken::Value => tokens::skip_separators(&line[offset..]),
                _ => line[offset..].trim_start(),
            };
            if text.is_empty() {
                return;
            }
            if let Some(literal) = self.find_literal_start(text) {
                let start = line.len() - literal.len();
                offset = self.read_literal(line, start);
                previous = PreviousToken::Value;
            } else if let Some(remaining) = self.try_read_label(text, previous) {
                offset = line.len() - remaining.len();
                previous = PreviousToken::Value;
            } else if let Some(found) = tokens::split_at_marker(text) {
                let is_keyword = found.marker != Marker::CellSeparator;
                let prose = found.text_before.trim_end();
                if !prose.is_empty() {
                    self.handle_prose(prose, is_keyword);
                }
                self.handle_marker(found.marker, !prose.is_empty());
                offset = line.len() - found.text_after.len();
                previous = if is_keyword {
                    PreviousToken::Keyword
                } else {
                    PreviousToken::CellSeparator
                };
            } else {
                self.handle_prose(text.trim_end(), false);
                return;
            }
        }
    }

    /// If `text` starts with a boolean where a label is allowed, assigns it to the open case and
    /// returns the remaining text. A label that cannot be assigned is reported, unless it is part
    /// of a sentence.
    fn try_read_label<'t>(&mut self, text: &'t str, previous: PreviousToken) -> Option<&'t str> {
        let (value, remaining) = tokens::split_boolean(text)?;
        let open_case = self.open_case.as_ref();
        let is_on_grid_line = open_case.is_some_and(|case| case.end_line == self.line_number);
        let directly_follows_unlabelled_grid = remaining.is_empty()
            && open_case.is_some_and(|case| case.prose_count == 0 && !case.has_label());
        let kind = match (self.get_pending_marker(), previous) {
            (Some(Marker::Label(kind)), _) => kind,
            (None, PreviousToken::Value | PreviousToken::CellSeparator) if is_on_grid_line => {
                LabelKind::Output
            }
            // A digit in a cell of a later line may be the number of that row.
            (None, PreviousToken::CellSeparator)
                if text.starts_with(|c: char| c.is_ascii_digit()) =>
            {
                return None;
            }
            (None, PreviousToken::None | PreviousToken::CellSeparator)
                if directly_follows_unlabelled_grid =>
            {
                LabelKind::Output
            }
            _ => return None,
        };
        self.pending_marker = None;

        if let Some(case) = &mut self.open_case {
            let is_ambiguous = self.labels_precede_grids && !case.is_example && !is_on_grid_line;
            match case.get_label_value(kind) {
                None if !is_ambiguous => {
                    case.set_label(kind, Label::Known(value));
                    case.prose_count = 0;
                    return Some(remaining);
                }
                // A table row may have the same label in two columns.
                Some(label) if is_on_grid_line && label == value => return Some(remaining),
                _ => {}
            }
        }
        // If more text follows, as in `Output: true if there is a path`, this is prose.
        if remaining.is_empty() || remaining.starts_with('|') {
            self.report_unassociated_label();
        }
        Some(remaining)
    }

    /// Records `marker` as pending. `Input:` also closes the open case, unless `follows_prose` is
    /// true, which means that prose directly precedes the marker.
    fn handle_marker(&mut self, marker: Marker, follows_prose: bool) {
        self.pending_marker = match marker {
            Marker::CellSeparator if self.open_case.is_some() => return,
            // With no open case, a marker before `|` is a table heading, so discard it.
            Marker::CellSeparator => None,
            // A `Stdout` section occurs only between the input of an example and its output.
            Marker::Stdout if !self.has_examples || self.is_case_labelled() => None,
            _ => Some(PendingMarker {
                marker,
                line_number: self.line_number,
            }),
        };
        if marker == Marker::Input && !follows_prose {
            self.close_case();
        }
    }

    /// Handles text that is not a well-formed grid or label. `precedes_keyword` says whether a
    /// keyword such as `Output:` follows `text` on its line.
    fn handle_prose(&mut self, text: &str, precedes_keyword: bool) {
        let context = self.build_prose_context();
        let mut may_be_label = true;
        if let Some(pending) = self.pending_marker.take() {
            match (pending.marker, &mut self.open_case) {
                (Marker::Input, _) if tokens::strip_grid_prefix(text) == Some("") => {
                    // The literal is on the next line.
                    self.pending_marker = Some(pending);
                    return;
                }
                (Marker::Input, _) if is_malformed_literal(text) => {
                    let grid = literal::parse(text.as_bytes(), &mut self.builder).cloned();
                    self.start_case(pending.line_number, grid, true);
                    return;
                }
                // A `Stdout` section ends at the next marker. Set `UnterminatedStdout`
                // provisionally; a later `Output:` or `Expected:` label overrides it.
                (Marker::Stdout, open_case) => {
                    if let Some(case) = open_case
                        && !case.has_label()
                        && context.resembles_label(text)
                    {
                        case.set_label(LabelKind::Output, LabelError::UnterminatedStdout.into());
                    }
                    self.pending_marker = Some(pending);
                    return;
                }
                // Saturate `prose_count`, so that later prose is never `Proximity::Adjacent`.
                (Marker::Explanation, open_case) => {
                    if let Some(case) = open_case {
                        case.prose_count = u32::MAX;
                    }
                    may_be_label = false;
                }
                // The text is a malformed label, unless it is a sentence on a later line.
                (Marker::Label(kind), Some(case))
                    if case.get_label_value(kind).is_none()
                        && (pending.line_number == self.line_number || !text.contains(' '))
                        && !precedes_keyword =>
                {
                    case.set_label(kind, Label::parse(text.as_bytes()));
                    may_be_label = false;
                }
                _ => {}
            }
        }

        if context.resembles_grid(text) {
            self.report_unassociated_grid(context.diagnose_grid(text));
        } else if may_be_label && context.resembles_label(text) {
            self.report_unassociated_label();
        } else if let Some(case) = &mut self.open_case {
            case.prose_count = case.prose_count.saturating_add(1);
        }
    }

    fn build_prose_context(&self) -> ProseContext {
        let proximity = match &self.open_case {
            Some(case) if case.end_line == self.line_number => Proximity::SameLine,
            Some(case) if case.prose_count <= 1 => Proximity::Adjacent,
            Some(case) if !case.has_label() => Proximity::AfterUnlabelledGrid,
            _ => Proximity::Distant,
        };
        ProseContext {
            proximity,
            is_in_code: self.is_in_code(),
            is_in_fenced_block: self.fenced_block.is_some(),
            is_in_table_row: self.is_in_table_row,
            is_case_labelled: self.is_case_labelled(),
            has_examples: self.has_examples,
        }
    }

    fn get_pending_marker(&self) -> Option<Marker> {
        self.pending_marker.map(|pending| pending.marker)
    }

    fn is_in_code(&self) -> bool {
        self.is_source_file || self.fenced_block == Some(BlockKind::Code)
    }

    fn is_case_labelled(&self) -> bool {
        self.open_case.as_ref().is_some_and(OpenCase::has_label)
    }

    fn report_unassociated_label(&mut self) {
        self.labels_precede_grids |= self.open_case.is_none() && !self.has_examples;
        self.items.push_back(Item::UnassociatedData {
            line: self.line_number,
            cause: Diagnostic::LabelWithoutGrid,
        });
    }

    /// Reports a grid that belongs to no case. Closes the open case first, because a following
    /// label may belong to the reported grid.
    fn report_unassociated_grid(&mut self, cause: Diagnostic) {
        self.close_case();
        self.items.push_back(Item::UnassociatedData {
            line: self.line_number,
            cause,
        });
    }

    #[inline]
    fn start_case(&mut self, start_line: u64, grid: GridResult, is_example: bool) {
        self.close_case();
        self.has_examples |= is_example;
        self.open_case = Some(OpenCase::new(
            start_line,
            self.line_number,
            grid,
            is_example,
        ));
    }

    #[inline]
    fn close_case(&mut self) {
        if let Some(case) = self.open_case.take() {
            self.items.push_back(case.into_item());
        }
    }
}

/// Returns whether `text`, which follows `Input:` and has no opening bracket, was meant as a grid.
fn is_malformed_literal(text: &str) -> bool {
    heuristics::has_only_grid_characters(text)
        || text.contains("]]")
        || tokens::strip_grid_prefix(text).is_some()
}

/// Decodes `bytes` as UTF-8 and replaces invalid sequences. Strict decoding is tried first because
/// it is faster.
fn decode_utf8(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    }
}
