//! The id of a test in a numbered set.

use std::fmt;

use compact_str::CompactString;

/// A test's number, set size and group, formatted as `017-of-418-loops`.
///
/// All three values are encoded in the id so that every file format preserves them, even one in
/// which the id is a file name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestId {
    /// The test's number in `1..=set_size`.
    pub number: u64,
    /// The number of tests in the set.
    pub set_size: u64,
    /// The group in which the test is scored.
    pub group: Option<CompactString>,
}

impl TestId {
    /// Parses `NUMBER-of-SIZE` or `NUMBER-of-SIZE-GROUP`, where the group is alphanumeric.
    pub fn parse(text: &str) -> Option<Self> {
        let (number, suffix) = text.split_once("-of-")?;
        let (set_size, group) = match suffix.split_once('-') {
            Some((set_size, group)) => (set_size, Some(group)),
            None => (suffix, None),
        };
        let number = number.parse().ok()?;
        let set_size = set_size.parse().ok()?;
        let is_valid_group =
            |group: &str| !group.is_empty() && group.chars().all(char::is_alphanumeric);
        if !(1..=set_size).contains(&number) || !group.is_none_or(is_valid_group) {
            return None;
        }
        Some(Self {
            number,
            set_size,
            group: group.map(Into::into),
        })
    }

    /// Returns a copy that has no group.
    pub fn without_group(&self) -> Self {
        Self {
            group: None,
            ..*self
        }
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The number is zero-padded because judges run test files in lexicographic order.
        let width = self.set_size.max(1).ilog10() as usize + 1;
        write!(f, "{:0width$}-of-{}", self.number, self.set_size)?;
        if let Some(group) = &self.group {
            write!(f, "-{group}")?;
        }
        Ok(())
    }
}
