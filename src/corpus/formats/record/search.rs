//! Searches the unused fields of a record for a grid or a label that would otherwise be lost.

use super::fields::{Field, FieldList};
use super::value::Value;
use crate::corpus::formats::{contest, heuristics};
use crate::corpus::{Diagnostic, KeyTable, Label, LabelError, Role, keys};
use crate::puzzle::{DEFAULT_MAX_SIDE, Grid};

/// Returns a diagnostic for the first field that contains a grid other than `own_grid`.
///
/// If the user has specified the grid key, no other key is searched.
#[inline]
pub fn find_other_grid(
    fields: &FieldList,
    own_grid: Option<&Grid>,
    keys: &KeyTable,
) -> Option<Diagnostic> {
    if keys.has_user_key(Role::Grid) {
        return None;
    }
    let has_other_grid = |value: &Value| match value {
        Value::Grid(Ok(grid)) => Some(grid) != own_grid,
        Value::Text(text) => heuristics::contains_grid_other_than(text.as_bytes(), own_grid),
        other => other.contains_grid(),
    };
    let field = fields
        .iter()
        .find(|field| !field.is_metadata && has_other_grid(&field.value))?;
    let key = field.key.to_string();
    if has_embedded_grid(&field.value) {
        Some(Diagnostic::CasesInString { key })
    } else {
        Some(Diagnostic::GridUnderOtherKey { key })
    }
}

/// If the value of `grid_field` is an object, returns a diagnostic for its first member that
/// contains a grid.
#[inline]
pub fn find_nested_grid(grid_field: &Field) -> Option<Diagnostic> {
    let Value::Object(members) = &grid_field.value else {
        return None;
    };
    let member = members.iter().find(|member| member.value.contains_grid())?;
    let key = format!("{}.{}", grid_field.key, member.key);
    Some(Diagnostic::GridUnderOtherKey { key })
}

/// Returns whether some string in `value` contains a grid, and some string in `value` does not
/// parse as a single grid. Such a value could not be parsed even under the grid key.
fn has_embedded_grid(value: &Value) -> bool {
    let strings: Vec<&str> = match value {
        Value::Text(text) => vec![text],
        Value::List(elements) => elements
            .iter()
            .filter_map(|element| match element {
                Value::Text(text) => Some(text.as_str()),
                _ => None,
            })
            .collect(),
        _ => return false,
    };
    strings
        .iter()
        .any(|text| heuristics::contains_grid(text.as_bytes()))
        && strings
            .iter()
            .any(|text| contest::parse_grid(text.as_bytes(), DEFAULT_MAX_SIDE).is_err())
}

/// Returns the label for a record whose label key is absent or null: [`Label::Invalid`] if another
/// field may contain the label, and [`Label::Missing`] otherwise.
///
/// If the user has specified the label key, no other key is searched. If `has_null_label` is true,
/// only keys whose names suggest a label are searched.
#[inline]
pub fn find_possible_label(fields: &FieldList, has_null_label: bool, keys: &KeyTable) -> Label {
    if keys.has_user_key(Role::Label) {
        return Label::Missing;
    }
    let may_be_label = |field: &&Field| {
        if matches!(field.value, Value::Text(_)) && keys::is_label_like_key(&field.key) {
            return true;
        }
        // A lower-priority label key is eligible even if the selected label key is null.
        let is_eligible_key =
            field.has_role(Role::Label) || (field.key_match.is_none() && !has_null_label);
        is_eligible_key && field.value.resembles_labels() && !keys::is_numeric_key(&field.key)
    };
    match fields.iter().find(may_be_label) {
        Some(field) => Label::from(LabelError::PossibleLabelKey {
            key: field.key.to_string(),
        }),
        None => Label::Missing,
    }
}

/// Returns the unused label fields that must agree with `label`.
pub fn list_other_label_fields<'a>(
    fields: &'a FieldList,
    label: &Field,
    grid_depth: u8,
) -> impl Iterator<Item = &'a Field> + use<'a> {
    let label_key = label
        .get_nested_key()
        .expect("a label has a recognized key");
    fields.iter().filter(move |field| {
        let key = field.get_nested_key();
        key.is_some_and(|key| key.must_agree_with(label_key, grid_depth))
    })
}

/// Replaces `label`, the value of `key`, with an error if `other_value` is the opposite boolean.
pub fn check_contradiction(label: &mut Label, key: &str, other_key: &str, other_value: &Value) {
    if let Some(value) = label.known()
        && other_value.to_label() == Label::Known(!value)
    {
        *label = Label::from(LabelError::ContradictoryKeys {
            key: key.to_owned(),
            other_key: other_key.to_owned(),
        });
    }
}
