//! Locates the students and the assignment in a gradebook that Canvas exported.
//!
//! The header is `Student` (or `LastName,FirstName`), `ID`, more identifiers, `Section`, and then
//! `TITLE (ID)` for each assignment. A `Points Possible` row precedes the students.

use regex::regex;

use super::table::{Row, Table};
use super::{CellIndex, GradebookError, Layout, Platform, StudentRow};

/// Locates the student rows and the grade column. Returns `None` if `table` is not a Canvas export.
///
/// `requested_column` selects the assignment by its heading, title or id. It is required if the
/// export has several assignments.
pub fn find_layout(
    table: &Table,
    requested_column: Option<&str>,
) -> Result<Option<Layout>, GradebookError> {
    let Some(id_column) = table.find_column("ID") else {
        return Ok(None);
    };
    let Some(section_column) = table.find_column("Section") else {
        return Ok(None);
    };
    let grade_column = select_assignment(table, requested_column)?;
    let grade_heading = table.get_header().get_cell(grade_column);
    if grade_column <= section_column.max(id_column) || is_reserved_heading(&grade_heading) {
        return Err(GradebookError::NotGradeColumn(grade_heading));
    }

    let mut student_rows = Vec::new();
    let mut max_grade_row = None;
    for (index, row) in table.iter_body() {
        // If the export was re-saved with pandas, the ids are floats, because the `Points Possible`
        // row has an empty id.
        let id = row.get_cell(id_column).trim_suffix(".0").to_owned();
        if !id.is_empty() {
            student_rows.push(StudentRow { index, id });
        } else if student_rows.is_empty() && has_max_grade(row, grade_column) {
            max_grade_row = Some(index);
        }
    }
    Ok(Some(Layout {
        platform: Platform::Canvas,
        student_rows,
        identity_columns: 0..section_column,
        grade_column,
        max_grade_cell: max_grade_row.map(|row| CellIndex {
            row,
            column: grade_column,
        }),
    }))
}

/// Returns whether `heading` is that of a column that follows `Section` but is not an assignment,
/// such as a total that Canvas computes.
fn is_reserved_heading(heading: &str) -> bool {
    regex!(r"^Notes$|\b(Current|Final|Override) (Score|Points|Grade|Status)$").is_match(heading)
}

/// Returns whether `row`, which precedes the student rows, contains the assignment's maximum grade.
/// The label `Points Possible` may be localized, so a digit in `grade_column` is also sufficient:
/// no other row before the students has one there.
fn has_max_grade(row: &Row, grade_column: usize) -> bool {
    let cell = row.get_cell(grade_column);
    let has_label = row.get_cell(0).eq_ignore_ascii_case("Points Possible");
    cell.contains(char::is_numeric) || has_label && !cell.is_empty()
}

/// Returns the index of the column that matches `requested_column`, or of the only assignment
/// column if none is requested.
fn select_assignment(
    table: &Table,
    requested_column: Option<&str>,
) -> Result<usize, GradebookError> {
    let header = table.get_header();
    let mut assignment_headings = Vec::new();
    let mut selected_columns = Vec::new();
    for column in 0..header.count_cells() {
        let heading = header.get_cell(column);
        let captures = regex!(r"^(?s)(?<title>.*?)\s*\((?<id>\d+)\)$").captures(&heading);
        let is_selected = match (requested_column, &captures) {
            (None, _) => captures.is_some(),
            (Some(name), None) => name == heading,
            (Some(name), Some(parts)) => [&*heading, &parts["title"], &parts["id"]].contains(&name),
        };
        if is_selected {
            selected_columns.push(column);
        }
        if captures.is_some() {
            assignment_headings.push(heading.clone());
        }
    }
    match selected_columns[..] {
        [column] => Ok(column),
        _ if assignment_headings.is_empty() => Err(GradebookError::NoAssignment),
        _ => Err(GradebookError::UnknownAssignment(assignment_headings)),
    }
}
