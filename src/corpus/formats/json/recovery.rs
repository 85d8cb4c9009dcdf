//! Reports a malformed record and finds the start of the next one.

use compact_str::CompactString;

use super::JsonParser;
use super::frame::{Container, Frame};
use crate::corpus::formats::{Item, ParsedCase};
use crate::corpus::{Diagnostic, JsonSyntaxError, Role};

/// The nesting context of a syntax error. It determines which tokens can start the next record.
#[derive(Clone, Copy, Default)]
pub(super) struct FailureContext {
    /// Whether the error occurred between two elements of a list of cases.
    is_after_case: bool,
    is_in_top_level_list: bool,
}

impl JsonParser<'_, '_> {
    /// Queues an invalid case for the record in which `error` occurred, and skips to the next
    /// record.
    #[cold]
    pub(super) fn recover_from_error(&mut self, error: JsonSyntaxError) {
        let error_line = self.scanner.line_number();
        let diagnostic = if self.scanner.take_overflow() {
            Diagnostic::RecordTooLong
        } else {
            // Rewind, because parsing a truncated record may have consumed the start of the next
            // record.
            self.scanner.rewind();
            Diagnostic::JsonSyntax {
                line: error_line,
                error,
            }
        };
        let context = FailureContext {
            is_after_case: self.stack.last().is_some_and(Frame::is_case_list),
            is_in_top_level_list: self.stack.len() == 1 && self.is_in_list(),
        };

        let innermost_record = self
            .stack
            .drain(..)
            .rfind(|frame| frame.is_object() && frame.record_line.is_some());
        let line = match innermost_record
            .as_ref()
            .and_then(|frame| frame.record_line)
        {
            Some(line) => line,
            None if context.is_after_case => error_line,
            None => self.scanner.line_number(),
        };
        let mut case = ParsedCase::from_diagnostic(line, diagnostic);
        case.id = innermost_record.and_then(extract_id);
        self.record_reader.items.push_back(Item::Case(case));

        self.is_recovering = true;
        self.skip_to_next_record(context);
    }

    /// Advances to the next unindented line, or to the next object or grid that is a list element.
    pub(super) fn skip_to_next_record(&mut self, context: FailureContext) {
        let mut previous_byte = 0;
        // An object after `:` is never a record start, so the initial `:` prevents a match at the
        // start of the malformed record itself.
        let mut previous_token = if context.is_after_case { b'}' } else { b':' };
        while let Some(byte) = self.scanner.discard_until(|text| text.first().map(|_| 0)) {
            let is_record_start = match (previous_token, byte) {
                _ if previous_byte == b'\n' && !byte.is_ascii_whitespace() => true,
                (b',', b'[') => {
                    context.is_in_top_level_list && self.scanner.peek_non_whitespace()[1] == b'['
                }
                (b':', b'{') => false,
                (_, b'{') => self.scanner.peek_non_whitespace()[1] == b'"',
                _ => false,
            };
            if is_record_start {
                return;
            }
            self.scanner.consume(1);
            previous_byte = byte;
            if !byte.is_ascii_whitespace() {
                previous_token = byte;
            }
        }
    }
}

/// Returns the id of a partly read record.
fn extract_id(record: Frame) -> Option<CompactString> {
    let Container::Object(members) = record.content else {
        return None;
    };
    let member = members
        .into_iter()
        .find(|member| member.has_role(Role::Id))?;
    member.value.into_text()
}
