//! The parser's stack of open lists and objects.

use compact_str::CompactString;

use crate::corpus::formats::record::{Member, Value};
use crate::corpus::keys::KeyMatch;

/// A list or object whose closing bracket has not been read.
pub(super) struct Frame {
    /// The line of the opening bracket, if this is a record or a top-level item.
    pub record_line: Option<u64>,
    /// Whether the next element is the first, so that no comma precedes it.
    pub is_first: bool,
    /// In an object, the key whose value is being read.
    pub key: CompactString,
    /// The role and rank of `key`, if it is recognized. A list inherits this value from its parent
    /// frame.
    pub key_match: Option<KeyMatch>,
    /// For an object, the end of the item queue at the time when the object was opened. Items after
    /// this position are provisional until the object is closed. The value is `None` for a list,
    /// and after the items have exceeded a limit and become final.
    pub provisional_start: Option<QueuePosition>,
    pub content: Container,
}

/// A position in the parser's item queue.
#[derive(Clone, Copy)]
pub(super) struct QueuePosition {
    pub item_index: usize,
    /// The parser's `nested_cell_count` at this position.
    pub cell_count: u64,
}

/// The members or elements that have been read so far.
pub(super) enum Container {
    Object(Vec<Member>),
    List {
        /// The elements that are not records.
        elements: Vec<Value>,
        /// Whether an earlier element of the list was a case.
        has_cases: bool,
    },
}

impl Frame {
    pub fn is_object(&self) -> bool {
        matches!(self.content, Container::Object(_))
    }

    pub fn is_case_list(&self) -> bool {
        matches!(
            self.content,
            Container::List {
                has_cases: true,
                ..
            }
        )
    }

    pub fn into_value(self) -> Value {
        match self.content {
            Container::Object(members) => Value::Object(members),
            Container::List {
                elements,
                has_cases: true,
            } if elements.is_empty() => Value::CaseList,
            Container::List { elements, .. } => Value::List(elements),
        }
    }
}
