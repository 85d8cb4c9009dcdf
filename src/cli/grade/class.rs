//! `streetgrid grade --class`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use super::GradingArgs;
use super::report::Format;
use crate::cli::ExitStatus;
use crate::cli::terminal::{Output, pluralize, print_stderr, print_warning};
use crate::escape::escape_control_characters;
use crate::grading::class::{
    ClassGrader, ClassResults, Gradebook, GradebookOptions, ReportWarning, ResultOrigin,
    ResultStore, Settings, Student, StudentRecord, format_summary, read_roster,
};
use crate::grading::marking::{Grade, Status};
use crate::grading::runner::{Grader, Toolchains};

#[derive(clap::Args)]
#[group(skip)]
pub struct ClassArgs {
    /// The directory for the class's results; results from an earlier run are reused for unchanged submissions
    #[arg(long, value_name = "DIR", conflicts_with_all = ["solution", "answers", "command"])]
    out: Option<PathBuf>,

    /// Enter the class's scores into a copy of this Canvas gradebook or Moodle grading worksheet
    #[arg(long, value_name = "FILE", conflicts_with_all = ["solution", "answers", "command"])]
    gradebook: Option<PathBuf>,

    /// The column of --gradebook to fill: its heading, or a Canvas assignment's title or id
    #[arg(long, value_name = "NAME", requires = "gradebook")]
    gradebook_column: Option<String>,
}

/// Grades the class at `class_path`. Every input is checked before the first student is graded.
pub fn grade_class(
    args: &GradingArgs,
    grader: &Grader<'_>,
    class_path: &Path,
) -> Result<ExitStatus> {
    let output_directory = args
        .class_args
        .out
        .as_deref()
        .context("--class requires --out")?;
    let format_write_error =
        || format!("cannot write the results to {}", output_directory.display());
    let max_score = args.report.get_max_score();
    let group_names = grader.list_group_names()?;
    let pool = args.run.build_class_pool()?;

    let mut non_submission_paths = args.paths.clone();
    non_submission_paths.push(output_directory.to_owned());
    non_submission_paths.extend(args.class_args.gradebook.clone());
    let students = read_roster(class_path, &non_submission_paths)
        .with_context(|| format!("cannot read the class {}", class_path.display()))?;
    let gradebook = read_gradebook(args, &students)?;
    // Create the output directory before the sandbox, because the sandbox can hide only a path that
    // exists.
    let mut store = ResultStore::open(output_directory, Settings::new(grader, max_score))
        .with_context(format_write_error)?;
    let private_paths = non_submission_paths
        .into_iter()
        .chain([class_path.to_owned()]);
    let isolation = args.run.build_isolation(private_paths)?;
    store
        .hide_from_solutions(&isolation)
        .with_context(format_write_error)?;
    let toolchains = Toolchains::new(isolation);

    let class_grader = ClassGrader {
        grader,
        toolchains: &toolchains,
        store: &store,
    };
    let progress = Progress::new(students.len());
    let records = pool
        .install(|| {
            class_grader.grade_students(&students, |record, origin| {
                progress.add_result(record, origin)
            })
        })
        .with_context(format_write_error)?;
    let results = ClassResults {
        students: &students,
        records: &records,
        group_names: &group_names,
    };
    let warnings = results
        .write_reports(&mut store, gradebook)
        .with_context(format_write_error)?;

    write_stdout(&records, args.report.format, max_score)?;
    warnings.iter().for_each(print_warning);
    let unscored_count = records
        .iter()
        .filter(|record| record.grade.score.is_none())
        .count();
    progress.print_totals(unscored_count, output_directory);
    let has_unmatched_student = warnings
        .iter()
        .any(|warning| matches!(warning, ReportWarning::NoGradebookRow(_)));
    Ok(ExitStatus::from_findings(
        unscored_count > 0 || has_unmatched_student,
    ))
}

fn read_gradebook(args: &GradingArgs, students: &[Student]) -> Result<Option<Gradebook>> {
    let Some(path) = &args.class_args.gradebook else {
        return Ok(None);
    };
    let format_gradebook_error = || format!("cannot use the gradebook {}", path.display());
    let options = GradebookOptions {
        column: args.class_args.gradebook_column.as_deref(),
        explicit_max_score: args.report.points,
    };
    let content = std::fs::read(path).with_context(format_gradebook_error)?;
    let gradebook =
        Gradebook::parse(&content, students, options).with_context(format_gradebook_error)?;
    print_stderr(format_args!(
        "gradebook: scores will be written to {}",
        gradebook.describe_grade_column()
    ));
    Ok(Some(gradebook))
}

fn write_stdout(records: &[StudentRecord], format: Format, max_score: f64) -> Result<()> {
    let mut output = Output::new();
    if format == Format::Json {
        for record in records {
            writeln!(output, "{}", serde_json::to_string(record)?)?;
        }
    } else {
        write!(output, "{}", format_summary(records, max_score))?;
    }
    Ok(output.flush()?)
}

/// Prints a line on standard error for each student who is graded in this run.
struct Progress {
    student_count: usize,
    finished_count: AtomicUsize,
    reused_count: AtomicUsize,
}

impl Progress {
    fn new(student_count: usize) -> Self {
        Self {
            student_count,
            finished_count: AtomicUsize::new(0),
            reused_count: AtomicUsize::new(0),
        }
    }

    fn add_result(&self, record: &StudentRecord, origin: ResultOrigin) {
        let finished_count = self.finished_count.fetch_add(1, Ordering::Relaxed) + 1;
        if origin == ResultOrigin::Stored {
            self.reused_count.fetch_add(1, Ordering::Relaxed);
            return;
        }
        print_stderr(format_args!(
            "[{finished_count}/{}] {}: {}",
            self.student_count,
            escape_control_characters(&record.student),
            summarize_grade(&record.grade)
        ));
    }

    fn print_totals(self, unscored_count: usize, output_directory: &Path) {
        let reuse_note = match self.reused_count.into_inner() {
            0 => String::new(),
            reused_count => format!(", {reused_count} unchanged since an earlier run"),
        };
        print_stderr(format_args!(
            "{}, {unscored_count} with no score{reuse_note}; see {}",
            pluralize(self.student_count as u64, "student"),
            escape_control_characters(&output_directory.join("grades.csv").to_string_lossy())
        ));
    }
}

fn summarize_grade(grade: &Grade) -> String {
    let status = grade.status;
    match grade.score {
        Some(score) if status == Status::Graded => score.to_string(),
        Some(score) => format!("{score} ({status})"),
        None => {
            let message = grade.message.as_deref().unwrap_or_default();
            let first_line = message.lines().next().unwrap_or_default();
            format!("no score ({status}): {first_line}")
        }
    }
}
