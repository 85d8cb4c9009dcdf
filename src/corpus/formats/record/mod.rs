//! Converts a record, which is a JSON object or a row of CSV or Parquet, to cases.
//!
//! The members of nested objects count as fields of the record. The value of the preferred grid key
//! is one grid or a column of grids; a column is a list or a map with one element for each case.
//! The preferred label key and id key have one label and one id for each grid.

mod fields;
mod search;
#[cfg(test)]
mod tests;
mod value;

use std::collections::{HashMap, VecDeque};

#[cfg(feature = "parquet")]
pub use self::fields::SOURCE_ID_KEY;
pub use self::fields::is_complete_case;
use self::fields::{Field, FieldList};
use self::value::RowKey;
pub use self::value::{Member, Value};
use super::{Item, ParsedCase, ParserOptions, contest};
use crate::corpus::keys::{self, KeyMatch};
use crate::corpus::{Diagnostic, KeyTable, Label, Role};
use crate::puzzle::GridBuilder;

/// Converts records to items, and queues the items for the parser that owns it.
pub struct RecordReader<'a> {
    pub keys: &'a KeyTable,
    pub builder: GridBuilder,
    /// The items that the parser has not yet returned.
    pub items: VecDeque<Item>,
    /// The unused fields of the current record.
    fields: FieldList,
}

/// The selected fields of a record that has a grid key.
struct Record {
    line: u64,
    id: Option<Value>,
    grid: Field,
    /// The label field, or `None` if the label key is absent or null.
    label: Option<Field>,
    /// Whether the label key is present and null.
    has_null_label: bool,
    /// The diagnostic for a grid key or label key that occurs twice with different values.
    duplicate_key: Option<Diagnostic>,
}

impl Record {
    /// Returns whether the grid key has a list or a map of grids, as opposed to one value.
    #[inline]
    fn has_columns(&self) -> bool {
        let Value::Object(members) = &self.grid.value else {
            return self.grid.value.is_column();
        };
        // `{"grid": {"width": 1, "cells": [[1]]}, "expected": true}` is one malformed case.
        let is_grid = |member: &&Member| {
            matches!(member.value, Value::Grid(_)) || member.value.contains_grid()
        };
        let grid_count = members.iter().filter(is_grid).count();
        match self.label.as_ref().map(|label| &label.value) {
            Some(Value::Text(_)) => grid_count > 1,
            Some(_) => !members.is_empty(),
            None => grid_count > 0,
        }
    }
}

impl<'a> RecordReader<'a> {
    pub fn new(options: &'a ParserOptions) -> Self {
        Self {
            keys: &options.keys,
            builder: GridBuilder::new(options.max_side),
            items: VecDeque::new(),
            fields: FieldList::default(),
        }
    }

    /// Appends the items of the record on `line`, and leaves `members` empty.
    ///
    /// Returns whether the record had test data. If `must_be_case` is true, a record without a grid
    /// is an error; otherwise it may be metadata.
    pub fn read_record(
        &mut self,
        line: u64,
        members: &mut Vec<Member>,
        must_be_case: bool,
    ) -> bool {
        if is_simple_record(members) {
            self.read_simple_record(line, members);
            return true;
        }
        if value::is_map(members) && value::count_grids(members) > 1 {
            self.read_map_of_records(line, members);
            return true;
        }
        self.fields.load_record(members, self.keys);
        let id = self.fields.take_best(Role::Id).map(|field| field.value);
        let grid = self.fields.take_best(Role::Grid);
        let label = self.fields.take_label();
        let has_boolean_label = || {
            label
                .as_ref()
                .is_some_and(|label| label.value.to_boolean().is_some())
        };

        // On its own, `{"input": "tests.jsonl"}` is configuration and not an invalid case.
        let grid =
            grid.filter(|grid| must_be_case || !grid.value.is_plain_text() || has_boolean_label());
        let Some(grid) = grid else {
            return self.read_record_without_grid(line, id, has_boolean_label(), must_be_case);
        };
        let has_null_label = label
            .as_ref()
            .is_some_and(|label| matches!(label.value, Value::Null));
        let record = Record {
            line,
            id,
            duplicate_key: self.find_duplicate_key(&grid, label.as_ref()),
            grid,
            label: label.filter(|_| !has_null_label),
            has_null_label,
        };
        if record.has_columns() {
            self.read_columns(record);
        } else {
            self.read_single_case(record);
        }
        true
    }

    /// Creates an unlabelled case from `grid`, which is a parsed literal, a string that contains
    /// one grid, or a one-element list of either. Any other value gives an invalid case.
    pub fn build_case(&mut self, line: u64, grid: Value) -> ParsedCase {
        match grid {
            Value::Grid(result) => ParsedCase::new(line, result),
            Value::Text(text) => {
                let result = contest::parse_grid_with_builder(text.as_bytes(), &mut self.builder);
                ParsedCase::new(line, result)
            }
            Value::List(mut arguments) if arguments.len() == 1 => {
                self.build_case(line, arguments.remove(0))
            }
            Value::List(arguments) => {
                let count = arguments.len();
                ParsedCase::from_diagnostic(line, Diagnostic::ArgumentCount { count })
            }
            _ => ParsedCase::from_diagnostic(line, Diagnostic::InvalidGridType),
        }
    }

    pub fn report_unassociated_data(&mut self, line: u64, cause: Diagnostic) {
        self.items.push_back(Item::UnassociatedData { line, cause });
    }

    /// Reads a record that satisfies [`is_simple_record`], without flattening or searching it.
    #[inline]
    fn read_simple_record(&mut self, line: u64, members: &mut Vec<Member>) {
        let mut id = None;
        let mut grid = None;
        let mut label = Label::Missing;
        for member in members.drain(..) {
            match (member.key_match.map(|found| found.role), member.value) {
                (_, Value::Grid(result)) => grid = Some(result),
                (Some(Role::Grid), Value::Text(text)) => {
                    grid = Some(contest::parse_grid_with_builder(
                        text.as_bytes(),
                        &mut self.builder,
                    ));
                }
                (Some(Role::Id), Value::Text(text)) => id = Some(text),
                (_, value) => label = value.to_label(),
            }
        }
        let grid = grid.expect("a simple record has a grid");
        let mut case = ParsedCase::with_label(line, grid, label);
        case.id = id;
        self.items.push_back(Item::Case(case));
    }

    /// Reads `{"a": RECORD, "b": RECORD}`. Each key becomes the id of its record, unless the record
    /// has its own id.
    fn read_map_of_records(&mut self, line: u64, members: &mut Vec<Member>) {
        for member in members.drain(..) {
            let mut record = match member.value {
                Value::Object(record) => record,
                _ => {
                    self.read_record(line, &mut vec![member], false);
                    continue;
                }
            };
            if !value::is_map(&record) {
                record.push(Member {
                    key: "id".into(),
                    key_match: Some(KeyMatch::FALLBACK_ID),
                    value: Value::Text(member.key),
                });
            }
            self.read_record(line, &mut record, false);
        }
    }

    /// Reports a record that has no grid key, unless it is metadata. Returns whether the record had
    /// test data.
    fn read_record_without_grid(
        &mut self,
        line: u64,
        id: Option<Value>,
        has_boolean_label: bool,
        must_be_case: bool,
    ) -> bool {
        let has_label = has_boolean_label
            || self.fields.iter().any(|field| {
                keys::is_label_like_key(&field.key) && field.value.to_boolean().is_some()
            });
        let has_case_list = self.fields.has_case_list;
        match search::find_other_grid(&self.fields, None, self.keys) {
            Some(cause) if has_case_list || !must_be_case => {
                self.report_unassociated_data(line, cause);
            }
            None if has_case_list => {
                if has_label {
                    self.report_unassociated_data(line, Diagnostic::LabelOutsideRecord);
                }
            }
            None if !must_be_case && !has_label => return false,
            other_grid => {
                let cause = other_grid.unwrap_or(Diagnostic::MissingGrid);
                let mut case = ParsedCase::from_diagnostic(line, cause);
                case.id = id.and_then(Value::into_text);
                self.items.push_back(Item::Case(case));
            }
        }
        true
    }

    #[inline]
    fn find_duplicate_key(&self, grid: &Field, label: Option<&Field>) -> Option<Diagnostic> {
        let field = if self.fields.has_duplicate(grid, Role::Grid) {
            grid
        } else {
            label.filter(|label| self.fields.has_duplicate(label, Role::Label))?
        };
        let key = field.key.to_string();
        Some(Diagnostic::DuplicateKey { key })
    }

    /// Reads a record whose grid key has one grid.
    #[inline]
    fn read_single_case(&mut self, record: Record) {
        let source_id = self.fields.take_source_id();
        let nested_grid = search::find_nested_grid(&record.grid);
        let mut case = self.build_case(record.line, record.grid.value);
        let own_grid = case.grid.as_ref().ok();
        let record_error = record
            .duplicate_key
            .or(nested_grid)
            .or_else(|| search::find_other_grid(&self.fields, own_grid, self.keys));
        if let Some(diagnostic) = record_error {
            case = ParsedCase::from_diagnostic(record.line, diagnostic);
        }
        case.id = record.id.and_then(Value::into_text);
        case.source_id = source_id;
        if let Some(label) = &record.label {
            case.label = label.value.to_label();
            for other in search::list_other_label_fields(&self.fields, label, record.grid.depth) {
                search::check_contradiction(&mut case.label, &label.key, &other.key, &other.value);
            }
        } else {
            case.label =
                search::find_possible_label(&self.fields, record.has_null_label, self.keys);
        }
        self.items.push_back(Item::Case(case));
    }

    /// Reads a record whose grid key has a list or a map of grids.
    fn read_columns(&mut self, record: Record) {
        let line = record.line;
        let record_error = record
            .duplicate_key
            .or_else(|| search::find_other_grid(&self.fields, None, self.keys));
        if let Some(cause) = record_error {
            self.report_unassociated_data(line, cause);
        }

        let grids = record.grid.value.into_column();
        let mut ids: HashMap<RowKey, Value> = match record.id {
            Some(column @ (Value::List(_) | Value::Object(_))) => {
                column.into_column().into_iter().collect()
            }
            // A scalar id identifies the whole record, so it is not assigned to any of the cases.
            _ => HashMap::new(),
        };
        let labels = match record.label {
            Some(label) => self.read_label_column(line, label, &grids, record.grid.depth),
            None => {
                let label =
                    search::find_possible_label(&self.fields, record.has_null_label, self.keys);
                vec![label; grids.len()]
            }
        };
        for ((row_key, grid), label) in grids.into_iter().zip(labels) {
            let mut case = self.build_case(line, grid);
            case.label = label;
            case.id = ids.remove(&row_key).and_then(Value::into_text);
            if let RowKey::Name(name) = row_key {
                case.id.get_or_insert(name);
            }
            self.items.push_back(Item::Case(case));
        }
    }

    /// Returns one label for each element of `grids`.
    fn read_label_column(
        &mut self,
        line: u64,
        label_field: Field,
        grids: &[(RowKey, Value)],
        grid_depth: u8,
    ) -> Vec<Label> {
        let column = label_field.value.index_column();
        if column.len() != grids.len() || grids.iter().any(|(key, _)| !column.contains_key(key)) {
            let cause = Diagnostic::LabelColumnMismatch {
                grid_count: grids.len(),
                label_count: column.len(),
            };
            self.report_unassociated_data(line, cause);
            return vec![Label::Missing; grids.len()];
        }
        let mut labels: Vec<_> = grids
            .iter()
            .map(|(key, _)| column[key].to_label())
            .collect();
        for other in search::list_other_label_fields(&self.fields, &label_field, grid_depth) {
            let other_column = other.value.index_column();
            for ((row_key, _), label) in grids.iter().zip(&mut labels) {
                if let Some(value) = other_column.get(row_key) {
                    search::check_contradiction(label, &label_field.key, &other.key, value);
                }
            }
        }
        labels
    }
}

/// Returns whether a record consists of one grid or quoted literal, at most one scalar id and at
/// most one scalar label. Most records of a large corpus have this form, which needs no resolution
/// of key priorities.
#[inline]
fn is_simple_record(members: &[Member]) -> bool {
    let mut has_id = false;
    let mut has_grid = false;
    let mut has_label = false;
    for member in members {
        match (member.key_match.map(|found| found.role), &member.value) {
            (Some(Role::Id), Value::Text(_)) if !has_id => has_id = true,
            (Some(Role::Grid), Value::Grid(_)) if !has_grid => has_grid = true,
            (Some(Role::Grid), Value::Text(text)) if !has_grid && text.ends_with(']') => {
                has_grid = true
            }
            (Some(Role::Label), Value::Text(_) | Value::Null) if !has_label => has_label = true,
            _ => return false,
        }
    }
    has_grid
}
