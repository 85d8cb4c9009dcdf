//! Decides whether a test set can be scored by groups.

use std::collections::BTreeMap;

use compact_str::CompactString;

use super::TestCase;

/// Records which expected answers occur in each group of a set.
#[derive(Default)]
pub struct Grouping {
    groups: BTreeMap<CompactString, SeenAnswers>,
    has_ungrouped_test: bool,
}

#[derive(Default)]
struct SeenAnswers {
    has_true: bool,
    has_false: bool,
}

impl Grouping {
    #[cfg(feature = "grading")]
    pub fn from_tests(tests: &[TestCase]) -> Self {
        let mut grouping = Self::default();
        for test in tests {
            grouping.add(test);
        }
        grouping
    }

    pub fn add(&mut self, test: &TestCase) {
        let Some(group) = test.group() else {
            self.has_ungrouped_test = true;
            return;
        };
        let answers = self.groups.entry(group.into()).or_default();
        answers.has_true |= test.expected;
        answers.has_false |= !test.expected;
    }

    /// Returns whether every test has a group and every group has both a `true` case and a `false`
    /// case, so that a constant answer passes no group.
    pub fn is_scorable_by_group(&self) -> bool {
        let has_both = |answers: &SeenAnswers| answers.has_true && answers.has_false;
        !self.has_ungrouped_test && self.groups.values().all(has_both)
    }
}
