//! The parsed content of a record.

use std::collections::HashMap;

use compact_str::CompactString;

use crate::corpus::formats::item::GridResult;
use crate::corpus::formats::{contest, heuristics};
use crate::corpus::keys::KeyMatch;
use crate::corpus::{Label, LabelError, Role, parse_boolean};
use crate::puzzle::DEFAULT_MAX_SIDE;

/// A JSON value or a CSV field. Grid literals are parsed directly to grids.
#[derive(PartialEq)]
pub enum Value {
    Null,
    /// A string, a number or a keyword such as `true`.
    Text(CompactString),
    Grid(GridResult),
    List(Vec<Value>),
    Object(Vec<Member>),
    /// A list of records that have already been converted to items.
    CaseList,
}

/// A key of an object, and its value.
#[derive(PartialEq)]
pub struct Member {
    pub key: CompactString,
    pub key_match: Option<KeyMatch>,
    pub value: Value,
}

impl Member {
    pub fn has_role(&self, role: Role) -> bool {
        self.key_match.is_some_and(|found| found.role == role)
    }
}

/// The position of an element in a column, which is a list or a map.
#[derive(PartialEq, Eq, Hash)]
pub enum RowKey {
    Index(usize),
    Name(CompactString),
}

impl Value {
    /// Returns whether the value has a grid at any depth, including inside a string.
    pub fn contains_grid(&self) -> bool {
        match self {
            Self::Grid(result) => heuristics::is_plausible_grid(result.as_ref()),
            Self::Text(text) => heuristics::contains_grid(text.as_bytes()) || is_contest_grid(text),
            Self::List(elements) => elements.iter().any(Self::contains_grid),
            Self::Object(members) => members.iter().any(|member| member.value.contains_grid()),
            Self::Null | Self::CaseList => false,
        }
    }

    /// Returns whether the value has a [`Value::CaseList`] at any depth.
    pub fn has_case_list(&self) -> bool {
        match self {
            Self::List(elements) => elements.iter().any(Self::has_case_list),
            Self::Object(members) => members.iter().any(|member| member.value.has_case_list()),
            other => matches!(other, Self::CaseList),
        }
    }

    /// Returns the boolean if the value is a word such as `true` or `no`.
    pub fn to_boolean(&self) -> Option<bool> {
        match self {
            Self::Text(text) => parse_boolean(text.as_bytes().trim_ascii()),
            _ => None,
        }
    }

    /// Returns whether the value is a boolean word or a column of them.
    pub fn resembles_labels(&self) -> bool {
        match self {
            Self::List(elements) => {
                !elements.is_empty() && elements.iter().all(Self::resembles_labels)
            }
            Self::Object(members) => members.iter().any(|member| member.value.resembles_labels()),
            _ => self.to_boolean().is_some(),
        }
    }

    /// Returns whether the value consists of strings that cannot be grids, such as file names.
    pub fn is_plain_text(&self) -> bool {
        match self {
            Self::Text(text) => !text.contains(['[', '{', '\n']),
            Self::Object(members) => members.iter().all(|member| member.value.is_plain_text()),
            _ => false,
        }
    }

    /// Returns whether this value of a grid key is a column of grids: a non-empty object, or a list
    /// of two or more elements. A list of one element is an argument list and not a column.
    pub fn is_column(&self) -> bool {
        match self {
            Self::List(elements) => elements.len() > 1,
            Self::Object(members) => !members.is_empty(),
            _ => false,
        }
    }

    /// Splits a list or a map into its elements. Any other value is a column of one element.
    pub fn into_column(self) -> Vec<(RowKey, Self)> {
        match self {
            Self::List(elements) => (0..).map(RowKey::Index).zip(elements).collect(),
            Self::Object(members) => members
                .into_iter()
                .map(|member| (RowKey::Name(member.key), member.value))
                .collect(),
            value => vec![(RowKey::Index(0), value)],
        }
    }

    /// The same as [`into_column`](Self::into_column), but returns a map of references to the
    /// elements.
    pub fn index_column(&self) -> HashMap<RowKey, &Self> {
        match self {
            Self::List(elements) => (0..).map(RowKey::Index).zip(elements).collect(),
            Self::Object(members) => members
                .iter()
                .map(|member| (RowKey::Name(member.key.clone()), &member.value))
                .collect(),
            value => HashMap::from([(RowKey::Index(0), value)]),
        }
    }

    pub fn into_text(self) -> Option<CompactString> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn to_label(&self) -> Label {
        match self {
            Self::Null => Label::Missing,
            Self::Text(text) => Label::parse(text.as_bytes()),
            Self::List(elements) if elements.len() == 1 => elements[0].to_label(),
            _ => LabelError::NotScalar.into(),
        }
    }
}

/// Returns whether `text` is a line `m n` followed by the rows of a grid.
fn is_contest_grid(text: &str) -> bool {
    text.trim_start().starts_with(|c: char| c.is_ascii_digit())
        && text.contains('\n')
        && heuristics::is_plausible_grid(
            contest::parse_grid(text.as_bytes(), DEFAULT_MAX_SIDE).as_ref(),
        )
}

/// Returns whether the object `members` is a map: none of its keys is recognized, so they are taken
/// to be ids or row numbers.
pub fn is_map(members: &[Member]) -> bool {
    members.iter().all(|member| member.key_match.is_none())
}

/// Counts the grid keys that have a grid, in `members` and in the objects nested in them.
pub fn count_grids(members: &[Member]) -> usize {
    let count_in_member = |member: &Member| match &member.value {
        Value::Object(nested_members) => count_grids(nested_members),
        value => usize::from(member.has_role(Role::Grid) && value.contains_grid()),
    };
    members.iter().map(count_in_member).sum()
}
