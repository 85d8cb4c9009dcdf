//! The text that a student reads: the score, the groups, a hint and one counterexample.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::grading::marking::{
    Counterexample, Grade, GroupGrade, MAX_SHOWN_CELL_COUNT, Outcome, Status, TestResult,
};
use crate::grading::sets::{TestCase, find_group_topic};
use crate::puzzle::Grid;
use crate::puzzle::render::{Explanation, Viewport};

/// One line of the feedback's table, or one test of a JUnit or Gradescope report.
pub struct Section {
    /// A group's result, or the result of the whole set if `Grade::groups` is empty.
    pub grade: GroupGrade,
    /// A description of the failures that reveals nothing about any single test case, or `None` if
    /// every test case passed.
    pub failure: Option<String>,
}

/// Returns a section for each group, or one section for a set that has no groups.
pub fn list_sections(grade: &Grade) -> Vec<Section> {
    if grade.groups.is_empty() {
        return vec![build_whole_set_section(grade)];
    }
    let has_run = grade.message.is_none();
    let build_section = |group: &GroupGrade| Section {
        grade: group.clone(),
        failure: (!group.is_passed()).then(|| describe_group_failure(group, has_run)),
    };
    grade.groups.iter().map(build_section).collect()
}

fn build_whole_set_section(grade: &Grade) -> Section {
    let whole_set = GroupGrade {
        name: "all cases".to_owned(),
        score: grade.score.unwrap_or_default(),
        max_score: grade.max_score,
        passed_count: grade.passed_count.unwrap_or_default(),
        case_count: grade.case_count,
        failures: BTreeSet::new(),
        total_wall_time: grade.total_wall_time,
    };
    Section {
        failure: (!whole_set.is_passed()).then(|| "some cases failed".to_owned()),
        grade: whole_set,
    }
}

/// Lists the outcomes of the group's failures, and the topic that the group tests. The topic is
/// omitted if the solution never ran, because it is then unrelated to the failure.
fn describe_group_failure(group: &GroupGrade, has_run: bool) -> String {
    let outcomes: Vec<_> = group.failures.iter().map(Outcome::to_string).collect();
    let outcomes = outcomes.join(", ");
    match find_group_topic(&group.name) {
        Some((_, topic)) if has_run => format!("{outcomes} (it tests {topic})"),
        _ => outcomes,
    }
}

/// Formats the whole feedback, for a grade of any status.
pub fn format_feedback(grade: &Grade) -> String {
    let mut text = match (grade.score, grade.status) {
        (Some(score), _) => format_score_table(grade, score),
        (None, Status::Failed) => "Failed: grading stopped at the first failed case.\n".to_owned(),
        (None, status) => {
            let message = grade.message.as_deref().unwrap_or_default();
            return format!("No score ({status}): {message}\n");
        }
    };
    text += &format_diagnosis(grade);
    text
}

fn format_score_table(grade: &Grade, score: f64) -> String {
    let mut text = format!("Score: {score} of {}\n\n", grade.max_score);
    for Section { grade, failure } in list_sections(grade) {
        let result = failure.as_deref().unwrap_or("passed");
        _ = writeln!(
            text,
            "  {:<11} {:>3} of {}  {result}",
            grade.name, grade.score, grade.max_score
        );
    }
    text
}

/// Formats the build or load error, the hint and the counterexample, each after a blank line.
pub fn format_diagnosis(grade: &Grade) -> String {
    let mut text = String::new();
    if let Some(message) = &grade.message {
        _ = writeln!(text, "\nYour solution could not be run:\n{message}");
    }
    if let Some(hint) = &grade.hint {
        _ = writeln!(text, "\nHint: {hint}");
    }
    if let Some(counterexample) = &grade.counterexample {
        text += &format_counterexample(counterexample);
    }
    text
}

fn format_counterexample(counterexample: &Counterexample) -> String {
    let result = TestResult::new(counterexample.outcome, &counterexample.detail);
    let mut text = format!(
        "\nOn a {} x {} grid, {result}\n",
        counterexample.row_count, counterexample.column_count
    );
    if let Some(rows) = &counterexample.grid
        && let Ok(grid) = Grid::from_rows(rows)
    {
        let drawing = Explanation::new(&grid).to_text(Viewport::default());
        _ = write!(text, "\ngrid = {grid}\n{drawing}");
    }
    text
}

/// Formats a failure with its id, expected answer and grid, for a reader who may see the test set.
pub fn format_revealed_failure(test: &TestCase, result: &TestResult) -> String {
    let grid = &test.grid;
    if grid.cell_count() <= MAX_SHOWN_CELL_COUNT {
        return format!("{test}: {result}; grid = {grid}");
    }
    format!(
        "{test}: {result}; its {} x {} grid is too large to show",
        grid.row_count(),
        grid.column_count()
    )
}
