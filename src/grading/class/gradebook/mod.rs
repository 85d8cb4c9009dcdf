//! Enters a class's scores into the teacher's own CSV export from Canvas or Moodle.
//!
//! This module edits the export instead of generating a new file, because each platform's import
//! requires the headings, identifiers and decimal separator of the teacher's locale.

mod canvas;
mod matching;
mod moodle;
mod table;

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use super::roster::Student;
use super::{ReportWarning, StudentRecord};
use crate::grading::marking::compute_points;
use table::Table;

/// The first bytes of a zip container (.xlsx and .ods) and of an OLE container (.xls).
const WORKBOOK_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xD0\xCF\x11\xE0"];

/// A gradebook whose rows have been matched with the students of a class.
pub struct Gradebook {
    platform: Platform,
    table: Table,
    grade_column: usize,
    /// The indices of each student's rows. A Moodle team has a row for each member.
    row_indices_by_student: HashMap<String, Vec<usize>>,
    /// The maximum grade to which scores are scaled, or `None` to enter them unchanged.
    scaled_max_grade: Option<f64>,
    has_decimal_comma: bool,
}

/// The options that select the grade column and the scaling of scores.
#[derive(Clone, Copy)]
pub struct GradebookOptions<'a> {
    /// The heading of the column to fill. For Canvas it may also be an assignment's title or id.
    pub column: Option<&'a str>,
    /// The value of `--points`, if it was passed. If it is `None`, scores are scaled to the
    /// gradebook's maximum grade.
    pub explicit_max_score: Option<f64>,
}

/// The reason why scores cannot be entered into a gradebook file.
#[derive(Debug, thiserror::Error)]
pub enum GradebookError {
    /// The file is a binary workbook or another zip file.
    #[error(
        "the file is a workbook (.xlsx, .xls or .ods) or a zip file; export the gradebook as CSV"
    )]
    Workbook,
    /// The column with this heading was requested, but it is not one that can contain the grades.
    #[error(
        "--gradebook-column is {0:?}, which is not a grade column of the export; \
         omit the flag, or pass the heading of the assignment's grade column"
    )]
    NotGradeColumn(String),
    /// The file is not an export of a supported platform.
    #[error(
        "the file is neither a Canvas gradebook, which has the columns ID and Section, nor a Moodle \
         grading worksheet, whose first column has identifiers such as \"Participant 55\"; \
         export the gradebook again as CSV"
    )]
    UnknownFormat,
    /// The options do not select exactly one Canvas assignment. The field lists the headings.
    #[error(
        "pass --gradebook-column with the title or id of exactly one of these assignments: {0:?}"
    )]
    UnknownAssignment(Vec<String>),
    /// The Canvas export has no assignment column.
    #[error(
        "no heading has the form \"TITLE (ID)\" of a Canvas assignment; publish the assignment and \
         export the gradebook again, or pass --gradebook-column with the column's heading"
    )]
    NoAssignment,
    /// The Moodle worksheet has no numeric grade column.
    #[error(
        "the worksheet has no numeric grade column that is followed by a constant maximum grade; \
         set the assignment's grade type to Point and export the worksheet again, \
         or pass --gradebook-column with the column's heading"
    )]
    NoGradeColumn,
    /// A row has more cells than the header.
    #[error(
        "line {line_number} has {cell_count} cells, but the header has {header_cell_count}; \
         export the gradebook again"
    )]
    TooManyCells {
        /// The one-based line number of the row.
        line_number: u64,
        /// The number of cells in the row.
        cell_count: usize,
        /// The number of cells in the header.
        header_cell_count: usize,
    },
    /// The assignment's maximum grade is not a number.
    #[error("line {line_number}: cannot parse the maximum grade {cell:?} as a number")]
    InvalidMaxGrade {
        /// The one-based line number of the row.
        line_number: u64,
        /// The text of the cell.
        cell: String,
    },
    /// An unscaled score could exceed the assignment's maximum grade.
    #[error("--points is {max_score}, which exceeds the assignment's maximum grade of {max_grade}")]
    MaxGradeExceeded {
        /// The value of `--points`.
        max_score: f64,
        /// The assignment's maximum grade.
        max_grade: f64,
    },
    /// Two submissions match the same row.
    #[error(
        "line {line_number} matches both {first_student} and {second_student}; remove one submission"
    )]
    SharedRow {
        /// The one-based line number of the row.
        line_number: u64,
        /// The name of the first student who matches the row.
        first_student: String,
        /// The name of the second student who matches the row.
        second_student: String,
    },
    /// No submission matches any row.
    #[error(
        "no row matches a submission; export the gradebook from the same assignment as the \
         submissions, with Canvas's anonymous grading turned off"
    )]
    NoMatchingRows,
    /// The file cannot be decoded or parsed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Copy, PartialEq)]
enum Platform {
    Canvas,
    Moodle,
}

/// The positions of the students and of the grades in a [`Table`].
struct Layout {
    platform: Platform,
    student_rows: Vec<StudentRow>,
    /// The columns that identify a student, such as the name, login and email address.
    identity_columns: Range<usize>,
    grade_column: usize,
    /// The cell that contains the assignment's maximum grade, if the export has one.
    max_grade_cell: Option<CellIndex>,
}

struct StudentRow {
    /// The index in [`Table::rows`].
    index: usize,
    /// The student's id, which the platform also includes in the names of downloaded files.
    id: String,
}

#[derive(Clone, Copy)]
struct CellIndex {
    row: usize,
    column: usize,
}

impl Gradebook {
    /// Parses the export `content`, and finds the rows of `students`.
    pub fn parse(
        content: &[u8],
        students: &[Student],
        options: GradebookOptions<'_>,
    ) -> Result<Self, GradebookError> {
        if WORKBOOK_SIGNATURES
            .iter()
            .any(|signature| content.starts_with(signature))
        {
            return Err(GradebookError::Workbook);
        }
        let table = Table::parse(content)?.ok_or(GradebookError::UnknownFormat)?;
        let layout = match canvas::find_layout(&table, options.column)? {
            Some(layout) => layout,
            None => {
                moodle::find_layout(&table, options.column)?.ok_or(GradebookError::UnknownFormat)?
            }
        };
        check_row_lengths(&table)?;
        let max_grade = parse_max_grade(&table, &layout)?;
        if let Some((max_score, max_grade)) = options.explicit_max_score.zip(max_grade)
            && max_score > max_grade
        {
            return Err(GradebookError::MaxGradeExceeded {
                max_score,
                max_grade,
            });
        }
        Ok(Self {
            platform: layout.platform,
            grade_column: layout.grade_column,
            row_indices_by_student: matching::match_students(&table, &layout, students)?,
            scaled_max_grade: max_grade.filter(|_| options.explicit_max_score.is_none()),
            has_decimal_comma: detect_decimal_comma(&table, &layout),
            table,
        })
    }

    /// Describes the grade column and its scaling, so that the user can verify both.
    pub fn describe_grade_column(&self) -> String {
        let heading = self.table.get_header().get_cell(self.grade_column);
        match self.scaled_max_grade {
            Some(max_grade) => format!("the column {heading:?}, scaled to {max_grade} points"),
            None => format!("the column {heading:?}, unscaled"),
        }
    }

    /// Enters the score of each of `records`. The cell of a student with no score is not changed.
    pub(super) fn enter_scores(&mut self, records: &[StudentRecord]) -> Vec<ReportWarning> {
        let mut warnings = Vec::new();
        for StudentRecord { student, grade, .. } in records {
            let Some(row_indices) = self.row_indices_by_student.get(student).cloned() else {
                warnings.push(ReportWarning::NoGradebookRow(student.clone()));
                continue;
            };
            let Some(score) = grade.score else {
                continue;
            };
            let points = match self.scaled_max_grade {
                Some(max_grade) => compute_points(score / grade.max_score, max_grade),
                None => score,
            };
            for row_index in row_indices {
                warnings.extend(self.enter_points(row_index, student, points));
            }
            if self.platform == Platform::Moodle && points == 0.0 {
                warnings.push(ReportWarning::ZeroMoodleGrade(student.clone()));
            }
        }
        warnings
    }

    /// Sets one grade cell, unless it holds text such as Canvas's `EX` for an excused student.
    fn enter_points(
        &mut self,
        row_index: usize,
        student: &str,
        points: f64,
    ) -> Option<ReportWarning> {
        let student = student.to_owned();
        let row = &mut self.table.rows[row_index];
        let old_grade = row.get_cell(self.grade_column);
        let old_points = row.parse_number(self.grade_column);
        if old_points.is_none() && !old_grade.is_empty() {
            return Some(ReportWarning::KeptGrade {
                student,
                cell: old_grade,
            });
        }
        let decimal_separator = if self.has_decimal_comma { "," } else { "." };
        let new_grade = points.to_string().replace('.', decimal_separator);
        row.set_cell(self.grade_column, &new_grade);
        let is_changed = old_points.is_some_and(|old_points| old_points != points);
        is_changed.then_some(ReportWarning::ReplacedGrade {
            student,
            old_grade,
            new_grade,
        })
    }

    pub(super) fn to_csv(&self) -> io::Result<Vec<u8>> {
        self.table.to_csv()
    }
}

/// Fails if a row has more cells than the header. That indicates an unquoted delimiter, which
/// shifts the following cells into the wrong columns.
fn check_row_lengths(table: &Table) -> Result<(), GradebookError> {
    let header_cell_count = table.get_header().count_cells();
    match table
        .iter_body()
        .find(|(_, row)| row.count_cells() > header_cell_count)
    {
        None => Ok(()),
        Some((_, row)) => Err(GradebookError::TooManyCells {
            line_number: row.line_number,
            cell_count: row.count_cells(),
            header_cell_count,
        }),
    }
}

/// Parses the assignment's maximum grade. Returns `None` if the export has none, or if it is 0, as
/// for an extra-credit assignment.
fn parse_max_grade(table: &Table, layout: &Layout) -> Result<Option<f64>, GradebookError> {
    let Some(CellIndex { row, column }) = layout.max_grade_cell else {
        return Ok(None);
    };
    let row = &table.rows[row];
    let max_grade = row
        .parse_number(column)
        .ok_or_else(|| GradebookError::InvalidMaxGrade {
            line_number: row.line_number,
            cell: row.get_cell(column),
        })?;
    Ok((max_grade > 0.0).then_some(max_grade))
}

/// Returns whether the export uses a decimal comma. The first number with a decimal separator
/// decides, starting with the maximum grade and then the existing grades. If no number has one, a
/// semicolon delimiter implies a decimal comma.
fn detect_decimal_comma(table: &Table, layout: &Layout) -> bool {
    let grade_cells = layout.student_rows.iter().map(|student_row| CellIndex {
        row: student_row.index,
        column: layout.grade_column,
    });
    layout
        .max_grade_cell
        .into_iter()
        .chain(grade_cells)
        .filter(|cell| table.rows[cell.row].parse_number(cell.column).is_some())
        .map(|cell| table.rows[cell.row].get_cell(cell.column))
        .find(|number| number.contains([',', '.']))
        .map_or(table.delimiter == b';', |number| number.contains(','))
}
