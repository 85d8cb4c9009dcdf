//! Grades the students of a class, and reuses the stored results that are still valid.

use std::io;

use rayon::prelude::*;

use super::roster::Student;
use super::settings::format_digest;
use super::store::{ResultStore, StudentRecord};
use crate::grading::marking::Status;
use crate::grading::report::build_grade;
use crate::grading::runner::{Grader, Toolchains, compute_submission_digest};

/// Grades students with one [`Grader`], and saves their results in one [`ResultStore`].
pub struct ClassGrader<'a> {
    /// The grader. The caller must first verify with [`Grader::list_group_names`] that its test set
    /// can be scored.
    pub grader: &'a Grader<'a>,
    /// The toolchains that build and run the submissions.
    pub toolchains: &'a Toolchains,
    /// The output directory, from which results are loaded and to which they are saved.
    pub store: &'a ResultStore,
}

/// Whether a student's result was computed in this run or loaded from the output directory.
#[derive(Clone, Copy, PartialEq)]
pub enum ResultOrigin {
    /// The submission was graded in this run.
    Computed,
    /// The result of an earlier run was reused.
    Stored,
}

impl ClassGrader<'_> {
    /// Grades `students` on the current rayon pool, and returns their records in the same order.
    /// Calls `on_result` once for each student, after the result has been stored.
    pub fn grade_students(
        &self,
        students: &[Student],
        on_result: impl Fn(&StudentRecord, ResultOrigin) + Sync,
    ) -> io::Result<Vec<StudentRecord>> {
        let save_record = |record: StudentRecord| {
            self.store.save_record(&record)?;
            on_result(&record, ResultOrigin::Computed);
            io::Result::Ok(record)
        };
        let grade_concurrently = |student: &Student| {
            let digest = compute_digest(student);
            if let Some(record) = self.load_valid_record(student, digest.as_deref())? {
                on_result(&record, ResultOrigin::Stored);
                return Ok(Some(record));
            }
            let record = self.grade_student(student, digest);
            // An internal error is retried below with no concurrent jobs, because other submissions
            // may have exhausted the host's memory or disk space.
            if record.grade.status == Status::InternalError {
                return Ok(None);
            }
            save_record(record).map(Some)
        };
        let first_pass_records: Vec<_> = students
            .par_iter()
            .with_max_len(1)
            .map(grade_concurrently)
            .collect::<io::Result<_>>()?;

        let retry_if_missing = |(student, first_pass_record): (&Student, _)| match first_pass_record
        {
            Some(record) => Ok(record),
            None => save_record(self.grade_student(student, compute_digest(student))),
        };
        students
            .iter()
            .zip(first_pass_records)
            .map(retry_if_missing)
            .collect()
    }

    /// Returns the stored record of `student` if regrading could not change it. A record with no
    /// score is never reused, because the cause, such as a missing compiler, may have been fixed.
    fn load_valid_record(
        &self,
        student: &Student,
        digest: Option<&str>,
    ) -> io::Result<Option<StudentRecord>> {
        let is_valid = |record: &StudentRecord| {
            record.grade.score.is_some()
                && digest.is_some()
                && record.submission_digest.as_deref() == digest
                && (self.grader.allows_old_toolchain || !record.allows_old_toolchain)
        };
        Ok(self.store.load_record(&student.name)?.filter(is_valid))
    }

    fn grade_student(&self, student: &Student, submission_digest: Option<String>) -> StudentRecord {
        let result = self
            .grader
            .grade_submission(&student.paths, self.toolchains);
        let settings = self.store.get_settings();
        let grade = build_grade(&result, self.grader.tests.len(), settings.max_score)
            .expect("the caller checked that the test set can be scored");
        StudentRecord {
            student: student.name.clone(),
            grade,
            submission_digest,
            allows_old_toolchain: self.grader.allows_old_toolchain,
            settings: settings.clone(),
        }
    }
}

/// Computes the digest of the submission of `student`.
///
/// Returns `None` if the submission cannot be read. Grading the student then reports the cause.
fn compute_digest(student: &Student) -> Option<String> {
    let digest = compute_submission_digest(&student.paths).ok()?;
    Some(format_digest(&digest))
}
