//! Detects a data set of many programming problems, which would otherwise give a finding for nearly
//! every case.

use crate::corpus::formats::Item;
use crate::corpus::formats::record::{Member, Value};
use crate::corpus::{FileError, keys};
use crate::puzzle::Reason;

/// The name of this puzzle in LeetCode data sets.
pub const PROBLEM_SLUG: &str = "check-if-there-is-a-valid-path-in-a-grid";

/// The keys under which data sets have the name of a problem.
const NAME_KEYS: [&str; 3] = ["task_id", "slug", "title_slug"];

/// Returns an error if the top-level record `members` names another programming problem, and at
/// least one of `nested_items` cannot be a case of this puzzle. `nested_items` are the items from
/// the list under `cases_key`.
pub(super) fn detect_other_problem<'a>(
    members: &[Member],
    cases_key: &str,
    mut nested_items: impl Iterator<Item = &'a Item>,
) -> Option<FileError> {
    let is_name_key = |key| {
        NAME_KEYS
            .iter()
            .any(|known| keys::are_keys_equal(known, key))
    };
    let member = members.iter().find(|member| is_name_key(&member.key))?;
    let Value::Text(name) = &member.value else {
        return None;
    };
    if name == PROBLEM_SLUG || !nested_items.any(is_case_of_other_problem) {
        return None;
    }
    Some(FileError::OtherProblems {
        problem_name: name.to_string(),
        name_key: member.key.to_string(),
        cases_key: cases_key.to_owned(),
    })
}

/// Returns whether `item` is a case whose grid has a syntax error or whose label is invalid.
fn is_case_of_other_problem(item: &Item) -> bool {
    let Item::Case(case) = item else {
        return false;
    };
    let has_syntax_error = case
        .grid
        .as_ref()
        .is_err_and(|error| error.reason == Reason::Syntax);
    has_syntax_error || case.label.error().is_some()
}
