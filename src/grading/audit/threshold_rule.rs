//! Measures the score that a guessing rule could reach on a test set without reading any street.

use crate::grading::informedness::compute_informedness;

/// A rule whose score is at most this fraction is not reported, because it would not help a
/// student.
const MAX_TOLERATED_SCORE: f64 = 1.0 / 3.0;

/// The coefficient of the two-sample Kolmogorov-Smirnov test at the 5% significance level.
const KS_COEFFICIENT: f64 = 1.36;

/// A case reduced to one numeric feature, such as its cell count or its index in the set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    pub feature: usize,
    pub has_path: bool,
}

/// A classifier that returns `answer_above` if a case's feature exceeds `threshold`, and the
/// opposite answer otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThresholdRule {
    /// The largest feature value that gets the opposite of `answer_above`.
    pub threshold: usize,
    /// The answer for a feature value greater than `threshold`.
    pub answer_above: bool,
    /// The rule's chance-corrected score (Youden's J statistic), from 0 to 1. A set without groups
    /// would give the rule this score.
    pub score: f64,
    /// Whether the score exceeds one third and is significant at the 5% level.
    pub is_significant: bool,
}

/// Returns the threshold rule with the highest score, or `None` if there are no samples.
pub fn find_best_rule(samples: impl Iterator<Item = Sample>) -> Option<ThresholdRule> {
    let mut samples: Vec<Sample> = samples.collect();
    samples.sort_unstable();
    let true_count = samples.iter().filter(|sample| sample.has_path).count() as u64;
    let false_count = samples.len() as u64 - true_count;
    // The best rule's score equals the Kolmogorov-Smirnov statistic of the features of the `true`
    // and the `false` samples, so it is compared with that test's critical value.
    let critical_value =
        KS_COEFFICIENT * (1.0 / false_count as f64 + 1.0 / true_count as f64).sqrt();

    let mut best_rule: Option<ThresholdRule> = None;
    let mut true_count_below = 0;
    let mut false_count_below = 0;
    for equal_samples in samples.chunk_by(|left, right| left.feature == right.feature) {
        for sample in equal_samples {
            true_count_below += u64::from(sample.has_path);
            false_count_below += u64::from(!sample.has_path);
        }
        for answer_above in [true, false] {
            let (passed_true_count, passed_false_count) = if answer_above {
                (true_count - true_count_below, false_count_below)
            } else {
                (true_count_below, false_count - false_count_below)
            };
            let score = compute_informedness(
                passed_true_count as f64 / true_count as f64,
                passed_false_count as f64 / false_count as f64,
            );
            if best_rule.is_none_or(|rule| score >= rule.score) {
                best_rule = Some(ThresholdRule {
                    threshold: equal_samples[0].feature,
                    answer_above,
                    score,
                    is_significant: score > critical_value.max(MAX_TOLERATED_SCORE),
                });
            }
        }
    }
    best_rule
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    /// Finds the best rule for the samples that rows of `[feature, false_count, true_count]`
    /// describe.
    fn find_rule(rows: &[[usize; 3]]) -> ThresholdRule {
        let samples = rows.iter().flat_map(|&[feature, false_count, true_count]| {
            repeat_n(false, false_count)
                .chain(repeat_n(true, true_count))
                .map(move |has_path| Sample { feature, has_path })
        });
        find_best_rule(samples).unwrap()
    }

    #[test]
    fn finds_a_rule_that_answers_true_above_the_threshold() {
        let rule = find_rule(&[[1, 20, 0], [5, 10, 10], [9, 10, 22]]);
        assert_eq!((rule.threshold, rule.answer_above), (1, true));
        assert_eq!(rule.score, 0.5);
    }

    #[test]
    fn finds_a_rule_that_answers_false_above_the_threshold() {
        let rule = find_rule(&[[1, 0, 30], [5, 24, 10], [9, 8, 0]]);
        assert_eq!((rule.threshold, rule.answer_above), (1, false));
        assert_eq!(rule.score, 0.75);
    }

    #[test]
    fn a_significant_rule_must_exceed_the_critical_value() {
        // With 8 false and 16 true samples, the critical value is 0.589.
        assert!(find_rule(&[[1, 8, 6], [2, 0, 10]]).is_significant);
        assert!(!find_rule(&[[1, 8, 7], [2, 0, 9]]).is_significant);
    }

    #[test]
    fn a_significant_rule_must_score_more_than_one_third() {
        assert!(find_rule(&[[1, 800, 500], [2, 0, 300]]).is_significant);
        assert!(!find_rule(&[[1, 800, 550], [2, 0, 250]]).is_significant);
    }
}
