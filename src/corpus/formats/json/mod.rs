//! Parses JSON and JSON Lines.
//!
//! ```text
//! file   = item*        separated by commas, comment lines or Markdown fences
//! item   = record | literal | "[" literal [boolean] "]" | "[" item* "]"
//! record = an object; an object in a nested list is also a record
//! ```
//!
//! Each record is converted to items when it ends, so memory use does not grow with the length of a
//! list. The items from a list inside an object are provisional until that object ends. If the
//! object is itself a complete case, its nested lists are metadata, and their items are discarded.

mod fast_path;
mod frame;
mod lexer;
mod other_problems;
mod recovery;
mod spans;
#[cfg(test)]
mod tests;

use compact_str::CompactString;

use self::frame::{Container, Frame, QueuePosition};
pub(super) use self::lexer::decode_utf8;
use self::lexer::{JsonResult, check_depth};
pub use self::other_problems::PROBLEM_SLUG;
use self::recovery::FailureContext;
pub use self::spans::{KeyedValue, locate_values};
use super::record::{self, Member, RecordReader, Value};
use super::{Item, ParsedCase, ParserOptions, heuristics};
use crate::corpus::scanner::{Literal, Scanner};
use crate::corpus::{Diagnostic, JsonSyntaxError, Role};

/// The number of consecutive failures after which the fast path is disabled. One failure is not
/// enough, because the fast path also fails on any record that spans a buffer boundary.
const MAX_FAST_PATH_FAILURES: u8 = 3;

/// The provisional items of an object become final when they exceed this limit or
/// [`MAX_PROVISIONAL_CELLS`]. This bounds memory use.
const MAX_PROVISIONAL_ITEMS: usize = 1000;
const MAX_PROVISIONAL_CELLS: u64 = 8_000_000;

pub(super) struct JsonParser<'a, 'b> {
    scanner: &'a mut Scanner<'b>,
    record_reader: RecordReader<'a>,
    /// The open lists and objects, outermost first.
    stack: Vec<Frame>,
    /// An empty vector whose allocation is reused for the next object.
    spare_members: Vec<Member>,
    /// Whether an earlier top-level item was a case.
    has_top_level_cases: bool,
    /// Whether a syntax error has occurred. The nesting is then unknown, so unmatched closing
    /// brackets are ignored.
    is_recovering: bool,
    has_fatal_error: bool,
    fast_path_failure_count: u8,
    /// The total number of cells in all provisional items so far.
    nested_cell_count: u64,
}

impl Iterator for JsonParser<'_, '_> {
    type Item = Item;

    #[inline]
    fn next(&mut self) -> Option<Item> {
        while (self.record_reader.items.is_empty() || self.has_provisional_items())
            && !self.has_fatal_error
        {
            let result = if self.stack.is_empty() {
                let first_byte = self.scanner.advance_to_record()?;
                self.read_top_level_token(first_byte)
            } else {
                self.read_next_element()
            };
            if let Err(error) = result {
                self.recover_from_error(*error);
            }
        }
        self.record_reader.items.pop_front()
    }
}

impl<'a, 'b> JsonParser<'a, 'b> {
    pub fn new(
        scanner: &'a mut Scanner<'b>,
        options: &'a ParserOptions,
        follows_cases: bool,
    ) -> Self {
        Self {
            scanner,
            record_reader: RecordReader::new(options),
            stack: Vec::new(),
            spare_members: Vec::new(),
            has_top_level_cases: follows_cases,
            is_recovering: false,
            has_fatal_error: false,
            fast_path_failure_count: 0,
            nested_cell_count: 0,
        }
    }

    /// Reads the value, separator or comment line that starts with `first_byte` outside any
    /// container.
    fn read_top_level_token(&mut self, first_byte: u8) -> JsonResult<()> {
        match first_byte {
            b'"' if self.is_recovering => self.skip_to_next_record(FailureContext::default()),
            b'{' | b'[' | b'"' => self.read_value()?,
            b',' => _ = self.scanner.consume(1),
            b']' | b'}' if self.is_recovering => _ = self.scanner.consume(1),
            _ => {
                let line = self.scanner.peek_line(0);
                if !line.is_some_and(heuristics::is_ignorable_comment) {
                    return Err(self.scanner.make_token_error("a JSON record or a grid"));
                }
                self.scanner.discard_line();
            }
        }
        Ok(())
    }

    /// Reads the next element of the innermost list or object, or closes it.
    #[inline]
    fn read_next_element(&mut self) -> JsonResult<()> {
        let (frame, outer_frames) = self.stack.split_last_mut().expect("the stack is not empty");
        let closing_bracket = if frame.is_object() { b'}' } else { b']' };
        if !self
            .scanner
            .advance_to_element(&mut frame.is_first, closing_bracket)?
        {
            self.close_container();
            return Ok(());
        }
        if frame.is_object() {
            frame.key = decode_utf8(&self.scanner.read_string()?);
            let ancestor_keys = outer_frames
                .iter()
                .rev()
                .filter(|outer| outer.is_object())
                .map(|outer| outer.key.as_str());
            frame.key_match = self
                .record_reader
                .keys
                .match_nested_key(&frame.key, ancestor_keys);
            self.scanner.read_colon()?;
        }
        self.read_value()
    }

    /// Reads a grid, a string or a word, or opens a list or an object.
    #[inline]
    fn read_value(&mut self) -> JsonResult<()> {
        let first_byte = self.scanner.skip_whitespace();
        let is_object = first_byte == Some(b'{');
        let is_top_level_item = self.is_at_top_level();
        if is_top_level_item {
            self.scanner.start_record();
            if is_object && self.try_fast_path() {
                return Ok(());
            }
        }
        let mut record_line = None;
        if is_top_level_item || (is_object && self.is_in_list()) {
            record_line = Some(self.scanner.line_number());
        }
        let value = match first_byte {
            Some(b'"') => Value::Text(decode_utf8(&self.scanner.read_string()?)),
            Some(b'[' | b'{') => match self.try_read_grid(is_top_level_item)? {
                Some(grid) => grid,
                None => return self.open_container(is_object, record_line),
            },
            _ => match self.scanner.read_word()? {
                b"null" | b"None" | b"NaN" => Value::Null,
                word => Value::Text(decode_utf8(word)),
            },
        };
        self.add_value(value, record_line);
        Ok(())
    }

    /// Tries to parse the top-level record at the cursor with the fast path, and returns whether it
    /// succeeded.
    #[inline]
    fn try_fast_path(&mut self) -> bool {
        if self.fast_path_failure_count >= MAX_FAST_PATH_FAILURES
            || self.record_reader.keys.has_user_keys()
        {
            return false;
        }
        let Some(case) = fast_path::parse_record(self.scanner, &mut self.record_reader.builder)
        else {
            self.scanner.rewind();
            self.fast_path_failure_count += 1;
            return false;
        };
        self.record_reader.items.push_back(Item::Case(case));
        self.scanner.start_record();
        self.fast_path_failure_count = 0;
        *self.get_has_cases_flag() = true;
        true
    }

    /// Reads the list or object at the cursor as a grid literal if it is one, or if a grid is
    /// expected at this position. Otherwise consumes nothing.
    #[inline]
    fn try_read_grid(&mut self, is_top_level_item: bool) -> JsonResult<Option<Value>> {
        let key_match = self.stack.last().and_then(|frame| frame.key_match);
        let expects_grid =
            is_top_level_item || key_match.is_some_and(|found| found.role == Role::Grid);
        let may_be_literal = match self.scanner.peek_non_whitespace() {
            // A list of grids, of records or of strings.
            [_, b'[' | b'{', b'[' | b'{' | b'}'] | [b'[', b'{', b'"' | b'\''] | [b'[', b'"', _] => {
                false
            }
            [_, b'[' | b'{', _] => true,
            // A flat list, such as `[1,2]`, is an invalid grid where a grid is expected.
            [b'[', second, _] => {
                expects_grid && (second.is_ascii_digit() || !self.stack.is_empty())
            }
            _ => false,
        };
        if !may_be_literal {
            return Ok(None);
        }
        match self
            .scanner
            .consume_literal(&mut self.record_reader.builder)
        {
            Literal::Consumed(result) => Ok(Some(Value::Grid(result))),
            Literal::SyntaxError(_) if !expects_grid => Ok(None),
            // If the invalid literal is valid JSON, the rest of the record can still be read.
            Literal::SyntaxError(error) => match self.scanner.skip_value(self.stack.len()) {
                Ok(()) => Ok(Some(Value::Grid(Err(error)))),
                Err(_) => Err(JsonSyntaxError::InvalidLiteral(error).into()),
            },
        }
    }

    #[inline]
    fn open_container(&mut self, is_object: bool, record_line: Option<u64>) -> JsonResult<()> {
        check_depth(self.stack.len())?;
        if record_line.is_some() {
            self.scanner.start_record();
        }
        self.scanner.consume(1);
        let mut frame = Frame {
            record_line,
            is_first: true,
            key: CompactString::default(),
            key_match: None,
            provisional_start: None,
            content: Container::List {
                elements: Vec::new(),
                has_cases: false,
            },
        };
        if is_object {
            frame.content = Container::Object(std::mem::take(&mut self.spare_members));
            frame.provisional_start = Some(self.get_queue_position());
        } else {
            frame.key_match = self.stack.last().and_then(|outer| outer.key_match);
        }
        self.stack.push(frame);
        Ok(())
    }

    #[inline]
    fn close_container(&mut self) {
        let frame = self.stack.pop().expect("the stack is not empty");
        if let Container::Object(members) = &frame.content
            && let Some(start) = frame.provisional_start
            && start.item_index < self.record_reader.items.len()
        {
            self.resolve_provisional_items(members, start.item_index, frame.record_line.is_some());
            if self.has_fatal_error {
                return;
            }
        }
        let record_line = frame.record_line;
        self.add_value(frame.into_value(), record_line);
    }

    /// Keeps or discards the items from index `start`, which came from lists inside the object
    /// `members`. They are discarded if the object is a complete case. If the object describes
    /// another programming problem, a fatal error replaces all queued items.
    fn resolve_provisional_items(&mut self, members: &[Member], start: usize, is_record: bool) {
        let items = &mut self.record_reader.items;
        if record::is_complete_case(members, is_record, self.record_reader.keys) {
            items.truncate(start);
        } else if self.stack.is_empty()
            && let Some(cases_member) = members.iter().find(|member| member.value.has_case_list())
            && let Some(error) =
                other_problems::detect_other_problem(members, &cases_member.key, items.iter())
        {
            *items = [Item::FatalError(error)].into();
            self.has_fatal_error = true;
        }
    }

    /// Returns whether the queued items must be withheld because an open object may discard some.
    #[inline]
    fn has_provisional_items(&self) -> bool {
        self.stack
            .iter()
            .any(|frame| frame.provisional_start.is_some())
    }

    /// Counts the cells of the items from index `first_new_index`, and makes the items of each open
    /// object final if they exceed a limit.
    fn enforce_provisional_limits(&mut self, first_new_index: usize) {
        for item in self.record_reader.items.range(first_new_index..) {
            if let Item::Case(ParsedCase { grid: Ok(grid), .. }) = item {
                self.nested_cell_count += grid.cell_count() as u64;
            }
        }
        let end = self.get_queue_position();
        for frame in &mut self.stack {
            frame.provisional_start.take_if(|start| {
                end.item_index - start.item_index > MAX_PROVISIONAL_ITEMS
                    || end.cell_count - start.cell_count > MAX_PROVISIONAL_CELLS
            });
        }
    }

    fn get_queue_position(&self) -> QueuePosition {
        QueuePosition {
            item_index: self.record_reader.items.len(),
            cell_count: self.nested_cell_count,
        }
    }

    /// Adds a complete value to the innermost container. A record or a top-level item is converted
    /// to items instead; `record_line` is the line on which it starts.
    #[inline]
    fn add_value(&mut self, value: Value, record_line: Option<u64>) {
        if let Some(line) = record_line
            && (matches!(value, Value::Object(_)) || self.is_at_top_level())
        {
            self.read_item(value, line);
            return;
        }
        let frame = self.stack.last_mut().expect("a top-level value is an item");
        match &mut frame.content {
            Container::Object(members) => members.push(Member {
                key: std::mem::take(&mut frame.key),
                key_match: frame.key_match,
                value,
            }),
            Container::List { elements, .. } => elements.push(value),
        }
    }

    /// Converts a record or a top-level item that starts on `line` to items, and queues them.
    fn read_item(&mut self, value: Value, line: u64) {
        let follows_cases = *self.get_has_cases_flag();
        let first_new_index = self.record_reader.items.len();
        let has_test_data = match value {
            Value::Object(mut members) => {
                let has_test_data =
                    self.record_reader
                        .read_record(line, &mut members, follows_cases);
                self.spare_members = members;
                has_test_data
            }
            value => self.read_non_record_item(value, line, follows_cases),
        };
        *self.get_has_cases_flag() |= has_test_data;
        self.scanner.start_record();
        if self.has_provisional_items() {
            self.enforce_provisional_limits(first_new_index);
        }
    }

    /// Reads a top-level item that is not an object, and returns whether it had a case.
    fn read_non_record_item(&mut self, value: Value, line: u64, follows_cases: bool) -> bool {
        let reader = &mut self.record_reader;
        let case = match value {
            Value::CaseList => return true,
            Value::List(elements) if elements.is_empty() => return false,
            Value::List(mut pair) if matches!(&pair[..], [Value::Grid(_), label] if !label.contains_grid()) =>
            {
                let mut case = reader.build_case(line, pair.remove(0));
                case.label = pair[0].to_label();
                case
            }
            _ if value.resembles_labels() => {
                reader.report_unassociated_data(line, Diagnostic::LabelOutsideRecord);
                return false;
            }
            Value::Grid(_) | Value::List(_) => reader.build_case(line, value),
            _ if follows_cases || value.contains_grid() => reader.build_case(line, value),
            _ => return false,
        };
        reader.items.push_back(Item::Case(case));
        true
    }

    /// Returns the flag that says whether the innermost list, or else the top level, has had a case.
    /// After a case, each further element must be a case.
    #[inline]
    fn get_has_cases_flag(&mut self) -> &mut bool {
        match self.stack.last_mut().map(|frame| &mut frame.content) {
            Some(Container::List { has_cases, .. }) => has_cases,
            _ => &mut self.has_top_level_cases,
        }
    }

    /// Returns whether the next value is a top-level item: it is in no container, or directly in a
    /// top-level list.
    fn is_at_top_level(&self) -> bool {
        self.stack.is_empty() || (self.stack.len() == 1 && self.is_in_list())
    }

    fn is_in_list(&self) -> bool {
        self.stack.last().is_some_and(|frame| !frame.is_object())
    }
}
