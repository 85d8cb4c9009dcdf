//! Flattens a record, and selects the fields that provide its id, grid and label.

use compact_str::{CompactString, format_compact};

use super::value::{Member, Value, count_grids, is_map};
use crate::corpus::keys::{KeyMatch, NestedKey, Priority};
use crate::corpus::{KeyTable, Role};

/// The key of the id that a case had before `convert` renumbered it.
pub const SOURCE_ID_KEY: &str = "source_id";

/// Returns whether the object `members` is a complete case: it has a grid, and one of its direct
/// members has a label key.
///
/// The other members of a complete case are metadata, and are not searched for cases. `is_record`
/// is false for an object that is the value of a key.
pub fn is_complete_case(members: &[Member], is_record: bool, keys: &KeyTable) -> bool {
    let is_label = |member: &Member| member.has_role(Role::Label) && !member.value.has_case_list();
    if !members.iter().any(is_label) {
        return false;
    }
    members.iter().any(|member| {
        if let Value::Object(nested_members) = &member.value
            && count_grids(nested_members) > 0
        {
            return true;
        }
        let Some(key_match) = member.key_match.filter(|found| found.role == Role::Grid) else {
            return false;
        };
        if keys.has_user_key(Role::Grid) && !key_match.is_user_key() {
            return false;
        }
        let is_explicit = key_match.is_explicit_grid_key();
        match &member.value {
            Value::CaseList => false,
            // An object that has recognized keys is flattened, and `count_grids` above found no
            // grid in it.
            Value::Object(nested_members) if !is_map(nested_members) => false,
            // A column counts only under an explicit grid key. Under a key such as `inputs`, it is
            // often one of several sets of cases in the record.
            column if column.is_column() => is_explicit && column.contains_grid(),
            // In a record or under an explicit grid key, any value other than plain text gives a
            // case, valid or not, so the value need not be parsed here.
            value if is_record || is_explicit => !value.is_plain_text(),
            value => value.contains_grid(),
        }
    })
}

/// A member of a record or of an object that is nested in it.
pub struct Field {
    /// The key of the member. For an unrecognized key in a nested object, this is the dotted path.
    pub key: CompactString,
    pub key_match: Option<KeyMatch>,
    pub value: Value,
    /// The number of objects between the record and the field.
    pub depth: u8,
    /// Whether the field belongs to a complete case and is not searched for other grids.
    pub is_metadata: bool,
}

impl Field {
    /// Returns the role, rank and depth of the key, or `None` if the key is not recognized.
    #[inline]
    pub fn get_nested_key(&self) -> Option<NestedKey> {
        Some(NestedKey {
            key_match: self.key_match?,
            depth: self.depth,
        })
    }

    /// Returns the priority of the field, or `None` if the field does not have `role`.
    #[inline]
    fn get_priority(&self, role: Role) -> Option<Priority> {
        let key = self.get_nested_key()?;
        (key.key_match.role == role).then(|| key.get_priority())
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.get_priority(role).is_some()
    }
}

/// The fields of one record, in file order.
#[derive(Default)]
pub struct FieldList {
    fields: Vec<Field>,
    /// Whether the record has a [`Value::CaseList`].
    pub has_case_list: bool,
}

impl FieldList {
    /// Replaces the fields of this list with those of the record `members`, and leaves `members`
    /// empty.
    #[inline]
    pub fn load_record(&mut self, members: &mut Vec<Member>, keys: &KeyTable) {
        self.fields.clear();
        self.has_case_list = false;
        let is_complete = is_complete_case(members, true, keys);
        for member in members.drain(..) {
            self.add_member(member, 0, is_complete, keys);
        }
    }

    /// Adds `member` as a field or, if it is an object other than a column, adds its members
    /// recursively.
    fn add_member(&mut self, member: Member, depth: u8, is_metadata: bool, keys: &KeyTable) {
        let Member {
            key,
            key_match,
            value,
        } = member;
        match value {
            Value::CaseList => self.has_case_list = true,
            // A map under a recognized key is a column, and stays one value.
            Value::Object(members) if key_match.is_none() || !is_map(&members) => {
                let is_complete = !is_metadata && is_complete_case(&members, false, keys);
                for mut member in members {
                    let is_unrecognized = member.key_match.is_none();
                    if is_unrecognized {
                        member.key = format_compact!("{key:.60}.{}", member.key);
                    }
                    let is_metadata = is_metadata || (is_complete && is_unrecognized);
                    self.add_member(member, depth + 1, is_metadata, keys);
                }
            }
            value => {
                // A nested `{"input": "notes.txt"}` is a setting and not an invalid grid, so it is
                // dropped.
                let is_setting = depth > 0
                    && key_match.is_some_and(|found| {
                        found.role == Role::Grid && !found.is_explicit_grid_key()
                    })
                    && !value.contains_grid();
                if !is_setting {
                    self.fields.push(Field {
                        key,
                        key_match,
                        value,
                        depth,
                        is_metadata,
                    });
                }
            }
        }
    }

    /// Returns the fields that have not been taken.
    pub fn iter(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter()
    }

    /// Removes and returns the preferred field that has `role`.
    #[inline]
    pub fn take_best(&mut self, role: Role) -> Option<Field> {
        let index = self.find_best(role, |_| true)?;
        Some(self.fields.remove(index))
    }

    /// Removes and returns the field that has the label. If the preferred field has a generic key
    /// and no boolean, as in `"result": "ok"`, another label field at the same depth that has a
    /// boolean is selected instead.
    #[inline]
    pub fn take_label(&mut self) -> Option<Field> {
        let mut index = self.find_best(Role::Label, |_| true)?;
        let best = &self.fields[index];
        if best.key_match.is_some_and(KeyMatch::is_generic_label_key)
            && !best.value.resembles_labels()
        {
            let is_alternative =
                |field: &Field| field.depth == best.depth && field.value.resembles_labels();
            index = self.find_best(Role::Label, is_alternative).unwrap_or(index);
        }
        Some(self.fields.remove(index))
    }

    /// Removes and returns the top-level `source_id` string or number.
    #[inline]
    pub fn take_source_id(&mut self) -> Option<Box<str>> {
        let index = self.fields.iter().position(|field| {
            field.depth == 0 && field.key == SOURCE_ID_KEY && matches!(field.value, Value::Text(_))
        })?;
        let text = self.fields.remove(index).value.into_text()?;
        Some(text.into())
    }

    /// Returns whether a remaining field has the priority of `selected` and a different value.
    #[inline]
    pub fn has_duplicate(&self, selected: &Field, role: Role) -> bool {
        self.fields.iter().any(|field| {
            field.get_priority(role) == selected.get_priority(role) && field.value != selected.value
        })
    }

    /// Returns the index of the highest-priority field that has `role` and satisfies `is_eligible`.
    #[inline]
    fn find_best(&self, role: Role, is_eligible: impl Fn(&Field) -> bool) -> Option<usize> {
        let mut best: Option<(Priority, usize)> = None;
        for (index, field) in self.fields.iter().enumerate() {
            if let Some(priority) = field.get_priority(role)
                && best.is_none_or(|(best_priority, _)| priority < best_priority)
                && is_eligible(field)
            {
                best = Some((priority, index));
            }
        }
        best.map(|(_, index)| index)
    }
}
