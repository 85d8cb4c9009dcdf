//! Finds the gradebook rows that belong to each submission.

use std::collections::HashMap;

use super::moodle::{list_team_columns, normalize_team_name};
use super::table::Table;
use super::{GradebookError, Layout, Platform};
use crate::grading::class::entry_name::Account;
use crate::grading::class::roster::Student;

/// A map from the text of a cell to the indices of the rows that contain that text.
#[derive(Default)]
struct RowLookup(HashMap<String, Vec<usize>>);

impl RowLookup {
    fn insert(&mut self, key: String, row_index: usize) {
        if key.is_empty() {
            return;
        }
        let row_indices = self.0.entry(key).or_default();
        if row_indices.last() != Some(&row_index) {
            row_indices.push(row_index);
        }
    }

    fn find_rows(&self, key: &str) -> &[usize] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }
}

/// Lookup tables for the three ways in which a submission can match a row.
struct RowMatcher {
    platform: Platform,
    /// The rows by the platform's id, for a submission in a download.
    rows_by_id: RowLookup,
    /// The rows by name, login or another identifier, for a submission with no platform prefix.
    rows_by_identity: RowLookup,
    /// The rows by normalized team name, for a Moodle team submission.
    rows_by_team: RowLookup,
}

/// Returns a map from each student's name to the indices of the matching rows. A student with no
/// matching row is omitted.
pub fn match_students(
    table: &Table,
    layout: &Layout,
    students: &[Student],
) -> Result<HashMap<String, Vec<usize>>, GradebookError> {
    let matcher = RowMatcher::new(table, layout);
    let has_teams = students
        .iter()
        .any(|student| !matcher.find_team_rows(student).is_empty());
    let mut students_by_row_index = HashMap::new();
    let mut row_indices_by_student = HashMap::new();
    for student in students {
        // A team's id can equal an unrelated participant's id, so teams are matched only by name.
        let row_indices = if has_teams {
            matcher.find_team_rows(student)
        } else {
            matcher.find_individual_rows(student)
        };
        for &row_index in row_indices {
            if let Some(first_student) = students_by_row_index.insert(row_index, &student.name) {
                return Err(GradebookError::SharedRow {
                    line_number: table.rows[row_index].line_number,
                    first_student: first_student.clone(),
                    second_student: student.name.clone(),
                });
            }
        }
        if !row_indices.is_empty() {
            row_indices_by_student.insert(student.name.clone(), row_indices.to_vec());
        }
    }
    if row_indices_by_student.is_empty() {
        return Err(GradebookError::NoMatchingRows);
    }
    Ok(row_indices_by_student)
}

impl RowMatcher {
    fn new(table: &Table, layout: &Layout) -> Self {
        let mut matcher = Self {
            platform: layout.platform,
            rows_by_id: RowLookup::default(),
            rows_by_identity: RowLookup::default(),
            rows_by_team: RowLookup::default(),
        };
        for student_row in &layout.student_rows {
            let index = student_row.index;
            let row = &table.rows[index];
            matcher.rows_by_id.insert(student_row.id.clone(), index);
            for column in layout.identity_columns.clone() {
                matcher.rows_by_identity.insert(row.get_cell(column), index);
            }
            for column in list_team_columns(layout.grade_column) {
                matcher
                    .rows_by_team
                    .insert(normalize_team_name(&row.get_cell(column)), index);
            }
        }
        matcher
    }

    fn find_team_rows(&self, student: &Student) -> &[usize] {
        match (&student.account, self.platform) {
            (Some(Account::Moodle { name, .. }), Platform::Moodle) => {
                self.rows_by_team.find_rows(&normalize_team_name(name))
            }
            _ => &[],
        }
    }

    fn find_individual_rows(&self, student: &Student) -> &[usize] {
        match (&student.account, self.platform) {
            (Some(Account::Canvas { user_id: id }), Platform::Canvas)
            | (Some(Account::Moodle { id: Some(id), .. }), Platform::Moodle) => {
                self.rows_by_id.find_rows(id)
            }
            (Some(_), _) => &[],
            // A name with no platform prefix, such as a login, must match exactly one row.
            (None, _) => match self.rows_by_identity.find_rows(&student.name) {
                row_indices @ [_] => row_indices,
                _ => &[],
            },
        }
    }
}
