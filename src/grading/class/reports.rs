//! Writes the class-wide *reports*: `grades.csv`, `gradebook.csv` and `feedback.zip`.

use std::collections::HashSet;
use std::io::{self, Cursor, Write};
use std::path::PathBuf;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::entry_name::matches_canvas_pattern;
use super::gradebook::Gradebook;
use super::roster::Student;
use super::store::{ResultStore, StudentRecord};
use crate::escape::escape_control_characters;

const GRADES_NAME: &str = "grades.csv";
const GRADEBOOK_NAME: &str = "gradebook.csv";
const FEEDBACK_ZIP_NAME: &str = "feedback.zip";

/// The results of a class, from which its reports are written.
pub struct ClassResults<'a> {
    /// The students of the class.
    pub students: &'a [Student],
    /// The record of each of `students`, in the same order.
    pub records: &'a [StudentRecord],
    /// The names of the test set's groups.
    pub group_names: &'a [String],
}

/// A condition that staff should review before they upload the reports.
#[derive(Debug, thiserror::Error)]
pub enum ReportWarning {
    /// A report or a feedback file was edited after the last run, so it was renamed before the new
    /// one was written.
    #[error("{name} was edited after the last run; the edited file is now {}", backup_path.display())]
    EditedFile {
        /// The original name of the file.
        name: String,
        /// The path to which the edited file was moved.
        backup_path: PathBuf,
    },
    /// The output directory has a gradebook from an earlier run, which this run did not update.
    #[error("{GRADEBOOK_NAME} is from an earlier run; pass --gradebook to update it")]
    OutdatedGradebook,
    /// The output directory has a feedback archive from an earlier run, which this run did not update.
    #[error(
        "{FEEDBACK_ZIP_NAME} is from an earlier run and was not updated, because no submission has a Canvas or Moodle prefix; do not upload it"
    )]
    OutdatedFeedbackZip,
    /// The class is not a Canvas download, although this student's name matches Canvas's pattern.
    #[error(
        "{0:?} resembles a Canvas file name, but the class repeats one user id or attachment id, so its files were not grouped by Canvas user id"
    )]
    UngroupedCanvasName(String),
    /// A grade of 0 was written to a Moodle worksheet for the student with this name.
    #[error("the grade for {0} is 0, which Moodle's import may skip; check it after the import")]
    ZeroMoodleGrade(String),
    /// The student with this name has a stored result, but is no longer in the class.
    #[error(
        "{0} has a stored result but is no longer in the class, so the reports omit this student"
    )]
    RemovedStudent(String),
    /// The student with this name has no uploaded file to which feedback can be attached.
    #[error(
        "{0} is not in {FEEDBACK_ZIP_NAME}, because the submission has no uploaded file to attach feedback to"
    )]
    NoFeedbackPath(String),
    /// The student with this name matches no row of the gradebook, or several rows.
    #[error("{0} does not match exactly one row of the gradebook; enter the score manually")]
    NoGradebookRow(String),
    /// A student's gradebook cell was not changed, because it contains text that is not a number.
    #[error(
        "the gradebook's cell for {student} is {cell:?}, which is not a number, so it was not changed"
    )]
    KeptGrade {
        /// The student's name.
        student: String,
        /// The text of the cell.
        cell: String,
    },
    /// A student's existing grade in the gradebook was replaced with a different grade.
    #[error("the gradebook's grade for {student} changes from {old_grade} to {new_grade}")]
    ReplacedGrade {
        /// The student's name.
        student: String,
        /// The grade in the exported gradebook.
        old_grade: String,
        /// The grade that replaces `old_grade`.
        new_grade: String,
    },
}

impl ClassResults<'_> {
    /// Writes the reports into `store`, including a completed copy of `gradebook` if there is one.
    pub fn write_reports(
        &self,
        store: &mut ResultStore,
        gradebook: Option<Gradebook>,
    ) -> io::Result<Vec<ReportWarning>> {
        let mut warnings = self.list_removed_students(store);
        warnings.extend(self.find_ungrouped_canvas_name());
        let mut reports = vec![(GRADES_NAME, self.format_grades()?)];
        if let Some(mut gradebook) = gradebook {
            warnings.extend(gradebook.enter_scores(self.records));
            reports.push((GRADEBOOK_NAME, gradebook.to_csv()?));
        } else if store.contains_file(GRADEBOOK_NAME) {
            warnings.push(ReportWarning::OutdatedGradebook);
        }
        if self
            .students
            .iter()
            .any(|student| student.account.is_some())
        {
            reports.push((
                FEEDBACK_ZIP_NAME,
                self.build_feedback_zip(store, &mut warnings)?,
            ));
        } else if store.contains_file(FEEDBACK_ZIP_NAME) {
            warnings.push(ReportWarning::OutdatedFeedbackZip);
        }
        for (name, content) in reports {
            store.write_report(name, &content)?;
        }
        for (name, backup_path) in store.take_backups() {
            warnings.push(ReportWarning::EditedFile { name, backup_path });
        }
        Ok(warnings)
    }

    fn find_ungrouped_canvas_name(&self) -> Option<ReportWarning> {
        self.students
            .iter()
            .find(|student| student.account.is_none() && matches_canvas_pattern(&student.name))
            .map(|student| ReportWarning::UngroupedCanvasName(student.name.clone()))
    }

    fn list_removed_students(&self, store: &ResultStore) -> Vec<ReportWarning> {
        let current_names: HashSet<_> = self
            .students
            .iter()
            .map(|student| student.name.clone())
            .collect();
        let mut removed_names: Vec<_> = store
            .get_stored_students()
            .difference(&current_names)
            .cloned()
            .collect();
        removed_names.sort();
        removed_names
            .into_iter()
            .map(ReportWarning::RemovedStudent)
            .collect()
    }

    fn format_grades(&self) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        // Excel needs a byte order mark to read non-ASCII names. Some scripts fail on a byte order
        // mark, so it is omitted if all names are ASCII.
        if self.records.iter().any(|record| !record.student.is_ascii()) {
            content.extend("\u{feff}".as_bytes());
        }
        let mut writer = csv::Writer::from_writer(content);
        let mut header = vec!["student", "score"];
        header.extend(self.group_names.iter().map(String::as_str));
        header.extend(["status", "passed_count", "language", "hint"]);
        writer.write_record(header.into_iter().map(escape_formula))?;
        for record in self.records {
            writer.write_record(self.format_row(record))?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    fn format_row(&self, StudentRecord { student, grade, .. }: &StudentRecord) -> Vec<String> {
        let group_scores = (0..self.group_names.len())
            .map(|index| format_optional(grade.groups.get(index).map(|group| group.score)));
        let mut row = vec![escape_formula(student), format_optional(grade.score)];
        row.extend(group_scores);
        row.push(grade.status.to_string());
        row.push(format_optional(grade.passed_count));
        row.push(format_optional(grade.language.as_ref()));
        row.push(format_optional(grade.hint.as_deref().map(escape_formula)));
        row
    }

    fn build_feedback_zip(
        &self,
        store: &ResultStore,
        warnings: &mut Vec<ReportWarning>,
    ) -> io::Result<Vec<u8>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for student in self.students {
            let Some(path) = &student.feedback_path else {
                warnings.push(ReportWarning::NoFeedbackPath(student.name.clone()));
                continue;
            };
            writer.start_file(path, SimpleFileOptions::default())?;
            writer.write_all(&store.read_feedback(&student.name)?)?;
        }
        Ok(writer.finish()?.into_inner())
    }
}

fn format_optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Prefixes `text` with an apostrophe if a spreadsheet would evaluate it as a formula. A numeric id
/// gets no prefix, so that an import can match it.
fn escape_formula(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let prefix = if is_formula { "'" } else { "" };
    format!("{prefix}{}", escape_control_characters(text))
}
