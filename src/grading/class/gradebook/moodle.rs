//! Locates the students and the grade column in Moodle's offline grading worksheet.
//!
//! The headings are in the teacher's language. If they are not English, the columns are identified
//! by their contents: the first column has identifiers such as `Participant 55`, and the grade
//! column directly precedes the maximum grade column, which has the same number in every row.

use std::ops::Range;

use regex::regex;

use super::table::{Row, Table};
use super::{CellIndex, GradebookError, Layout, Platform, StudentRow};

/// Locates the student rows and the grade column, or returns `None` if `table` is not a worksheet.
///
/// `requested_column` is the heading of the grade column.
pub fn find_layout(
    table: &Table,
    requested_column: Option<&str>,
) -> Result<Option<Layout>, GradebookError> {
    let id_column = table.find_column("Identifier").unwrap_or(0);
    let student_rows: Vec<_> = table
        .iter_body()
        .filter_map(|(index, row)| {
            let id = parse_participant_id(&row.get_cell(id_column))?;
            Some(StudentRow { index, id })
        })
        .collect();
    let Some(first_row_index) = student_rows.first().map(|row| row.index) else {
        return Ok(None);
    };

    let rows: Vec<_> = student_rows
        .iter()
        .map(|row| &table.rows[row.index])
        .collect();
    let grade_column = select_grade_column(table, &rows, requested_column)?;
    let max_grade_column = table
        .find_column("Maximum grade")
        .or_else(|| Some(grade_column + 1).filter(|&column| is_constant_number(&rows, column)));
    if max_grade_column.is_none() && table.find_column("Scale").is_some() {
        return Err(GradebookError::NoGradeColumn);
    }
    Ok(Some(Layout {
        platform: Platform::Moodle,
        student_rows,
        identity_columns: 0..grade_column,
        grade_column,
        max_grade_cell: max_grade_column.map(|column| CellIndex {
            row: first_row_index,
            column,
        }),
    }))
}

/// Returns the index of the grade column. A worksheet has only one, so `requested_column` must agree
/// with the detected column. If none is detected, the requested column must contain only blanks and
/// numbers, and must not be a constant number, as the maximum grade is.
fn select_grade_column(
    table: &Table,
    rows: &[&Row],
    requested_column: Option<&str>,
) -> Result<usize, GradebookError> {
    let detected_column = table
        .find_column("Grade")
        .or_else(|| infer_grade_column(rows));
    let Some(heading) = requested_column else {
        return detected_column.ok_or(GradebookError::NoGradeColumn);
    };
    let can_contain_grades = |&column: &usize| match detected_column {
        Some(detected_column) => column == detected_column,
        None => {
            rows.iter().all(|row| is_blank_or_number(row, column))
                && !is_constant_number(rows, column)
        }
    };
    table
        .find_column(heading)
        .filter(can_contain_grades)
        .ok_or_else(|| GradebookError::NotGradeColumn(heading.to_owned()))
}

/// Returns the range of columns that may contain a team's name. The team column precedes the grade
/// column, either directly or with Moodle's `Marker` column between them. The range excludes the
/// first two columns, which are the identifier and the student's name.
pub fn list_team_columns(grade_column: usize) -> Range<usize> {
    grade_column.saturating_sub(2).max(2)..grade_column
}

/// Removes everything but letters and digits, because Moodle removes or replaces some punctuation
/// when it puts a team's name into a file name.
pub fn normalize_team_name(name: &str) -> String {
    name.replace(|character: char| !character.is_alphanumeric(), "")
}

/// Returns the number in an identifier such as `Participant 55`, in any language.
fn parse_participant_id(identifier: &str) -> Option<String> {
    let captures = regex!(r"^\D+([0-9]+)$").captures(identifier)?;
    Some(captures[1].to_owned())
}

/// Returns the last column that contains grades and is followed by a constant number, the maximum
/// grade. An earlier column can match falsely: if all grades are equal, the grade column is itself
/// a constant number.
fn infer_grade_column(rows: &[&Row]) -> Option<usize> {
    (1..rows[0].count_cells()).rfind(|&column| {
        is_constant_number(rows, column + 1) && rows.iter().all(|row| has_grade_at(row, column))
    })
}

/// Returns whether `column` can be the grade column of `row`. Its cell must be blank or a number,
/// and the two cells after the maximum grade must not be blank. Moodle always writes a word or a
/// date in those two cells, which distinguishes the maximum grade from a numeric profile field such
/// as a department number.
fn has_grade_at(row: &Row, column: usize) -> bool {
    let mut following_columns = (column + 2..row.count_cells()).take(2);
    is_blank_or_number(row, column)
        && following_columns.all(|following| !row.get_cell(following).is_empty())
}

fn is_blank_or_number(row: &Row, column: usize) -> bool {
    row.get_cell(column).is_empty() || row.parse_number(column).is_some()
}

/// Returns whether `column` contains the same number in all of `rows`.
fn is_constant_number(rows: &[&Row], column: usize) -> bool {
    let first_number = rows[0].parse_number(column);
    first_number.is_some()
        && rows
            .iter()
            .all(|row| row.parse_number(column) == first_number)
}
