//! Summarizes a class for staff: its scores, statuses, failed groups and most common hints.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::store::StudentRecord;
use crate::escape::escape_control_characters;
use crate::grading::marking::Grade;

const MAX_LISTED_HINT_COUNT: usize = 5;
/// If there are more distinct scores than this, the histogram has this many equal-width bins.
const SCORE_BIN_COUNT: usize = 10;
/// The length, in characters, of the bar for the most frequent score.
const MAX_BAR_LENGTH: usize = 40;

/// One line of the summary: a label, such as a status or a hint, and its number of students.
struct Frequency {
    student_count: usize,
    label: String,
}

/// Formats the summary of `records`. A section that would have no lines is omitted.
pub fn format_summary(records: &[StudentRecord], max_score: f64) -> String {
    let grades: Vec<&Grade> = records.iter().map(|record| &record.grade).collect();
    let scores = grades.iter().filter_map(|grade| grade.score).collect();
    let statuses = grades.iter().map(|grade| grade.status.as_str());
    let failed_groups = grades
        .iter()
        .flat_map(|grade| &grade.groups)
        .filter(|group| !group.is_passed())
        .map(|group| group.name.as_str());
    let mut hints = count_labels(grades.iter().filter_map(|grade| grade.hint.as_deref()));
    hints.truncate(MAX_LISTED_HINT_COUNT);

    let sections = [
        format_scores(scores, max_score),
        format_section("Statuses", &count_labels(statuses)),
        format_section("Failed groups", &count_labels(failed_groups)),
        format_section("Most common hints", &hints),
    ];
    let sections: Vec<_> = sections.into_iter().flatten().collect();
    sections.join("\n")
}

/// Counts the occurrences of each distinct label, and returns the most frequent first.
fn count_labels<'a>(labels: impl Iterator<Item = &'a str>) -> Vec<Frequency> {
    let mut counts_by_label = BTreeMap::new();
    for label in labels {
        *counts_by_label.entry(label).or_default() += 1;
    }
    let mut frequencies: Vec<_> = counts_by_label
        .into_iter()
        .map(|(label, student_count)| Frequency {
            student_count,
            label: escape_control_characters(label).into_owned(),
        })
        .collect();
    frequencies.sort_by_key(|frequency| std::cmp::Reverse(frequency.student_count));
    frequencies
}

/// Formats `heading` and one line for each of `frequencies`. Returns `None` if there are none.
fn format_section(heading: &str, frequencies: &[Frequency]) -> Option<String> {
    let mut text = format!("{heading}:\n");
    for Frequency {
        student_count,
        label,
    } in frequencies
    {
        _ = writeln!(text, "{student_count:>6}  {label}");
    }
    (!frequencies.is_empty()).then_some(text)
}

/// Formats the mean, the median and a histogram. Returns `None` if `scores` is empty.
fn format_scores(mut scores: Vec<f64>, max_score: f64) -> Option<String> {
    scores.sort_by(|left, right| right.total_cmp(left));
    let mut histogram = build_histogram(&scores, max_score);
    let max_count = histogram.iter().map(|row| row.student_count).max()?;
    let label_width = histogram.iter().map(|row| row.label.len()).max()?;
    for row in &mut histogram {
        let bar = "#".repeat((row.student_count * MAX_BAR_LENGTH).div_ceil(max_count));
        row.label = format!("scored {:<label_width$}  {bar}", row.label);
    }
    let score_count = scores.len();
    let mean = scores.iter().sum::<f64>() / score_count as f64;
    let median = scores[(score_count - 1) / 2].midpoint(scores[score_count / 2]);
    let heading = format!("Scores out of {max_score} (mean {mean:.2}, median {median:.2})");
    format_section(&heading, &histogram)
}

/// Builds a histogram of `sorted_scores`, which are in descending order. It has a row for each
/// distinct score, or for each non-empty bin if there are too many distinct scores.
fn build_histogram(sorted_scores: &[f64], max_score: f64) -> Vec<Frequency> {
    let distinct_count = sorted_scores.chunk_by(f64::eq).count();
    let get_bin = |score: f64| match distinct_count {
        ..=SCORE_BIN_COUNT => score,
        _ => (score * SCORE_BIN_COUNT as f64 / max_score).floor(),
    };
    let build_row = |bin_scores: &[f64]| {
        let highest = bin_scores[0];
        let lowest = bin_scores[bin_scores.len() - 1];
        Frequency {
            student_count: bin_scores.len(),
            label: if lowest == highest {
                highest.to_string()
            } else {
                format!("{lowest} to {highest}")
            },
        }
    };
    sorted_scores
        .chunk_by(|&left, &right| get_bin(left) == get_bin(right))
        .map(build_row)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_distinct_scores_are_grouped_into_bins() {
        let scores: Vec<_> = (89..=100).rev().map(f64::from).collect();
        let histogram = build_histogram(&scores, 100.0);
        let rows: Vec<_> = histogram
            .iter()
            .map(|row| (row.label.as_str(), row.student_count))
            .collect();
        assert_eq!(rows, [("100", 1), ("90 to 99", 10), ("89", 1)]);
    }
}
