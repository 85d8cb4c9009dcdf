//! The inputs, other than the submission, on which a student's result depends.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::grading::runner::Grader;
use crate::grading::sets::{TestCase, compute_digest};

/// The settings that every result in one output directory shares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The version of streetgrid.
    version: String,
    /// A SHA-256 digest of the test cases' grids and groups, in order.
    test_set_digest: String,
    timeout_ms: u64,
    memory_bytes: u64,
    /// The score of a submission that passes every test case.
    pub(super) max_score: f64,
    gives_hints: bool,
}

impl Settings {
    /// Records the test set and options of `grader`, and `max_score`.
    pub fn new(grader: &Grader<'_>, max_score: f64) -> Self {
        let timeout_ms = grader.limits.timeout.as_millis();
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            test_set_digest: compute_test_set_digest(grader.tests),
            timeout_ms: timeout_ms.try_into().unwrap_or(u64::MAX),
            memory_bytes: grader.limits.memory_bytes,
            max_score,
            gives_hints: grader.gives_hints,
        }
    }

    /// Describes each setting whose value in `stored` differs from its value in `self`.
    pub fn describe_differences(&self, stored: &Self) -> Vec<String> {
        let differences = [
            describe_change("version", &stored.version, &self.version),
            describe_change(
                "test_set_digest",
                &stored.test_set_digest,
                &self.test_set_digest,
            ),
            describe_change("timeout_ms", stored.timeout_ms, self.timeout_ms),
            describe_change("memory_bytes", stored.memory_bytes, self.memory_bytes),
            describe_change("max_score", stored.max_score, self.max_score),
            describe_change("gives_hints", stored.gives_hints, self.gives_hints),
        ];
        differences.into_iter().flatten().collect()
    }
}

fn describe_change<T: Display + PartialEq>(name: &str, stored: T, current: T) -> Option<String> {
    (stored != current).then(|| format!("{name} was {stored} and is now {current}"))
}

/// Hashes each test's grid and group. Ids, labels and the file format are excluded, because they do
/// not affect any result.
fn compute_test_set_digest(tests: &[TestCase]) -> String {
    let mut hasher = Sha256::new();
    for test in tests {
        hasher.update(compute_digest(&test.grid));
        hasher.update(Sha256::digest(test.group().unwrap_or_default()));
    }
    format_digest(&hasher.finalize())
}

/// Formats `digest` as lowercase hexadecimal digits.
pub fn format_digest(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
