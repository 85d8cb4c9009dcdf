//! Test sets: generation from a seed, merging, completeness checks and export.

mod builder;
#[cfg(feature = "grading")]
mod completeness;
#[cfg(feature = "grading")]
pub mod export;
mod fixed_cases;
#[cfg(feature = "grading")]
mod from_corpus;
mod generated_set;
pub mod grid_generator;
mod grouping;
#[cfg(feature = "grading")]
mod merge;
mod seed;
mod seeded_cases;
#[cfg(any(test, feature = "grading"))]
pub(crate) mod small_cases;
mod test_case;
mod test_id;
mod winding_path;

#[cfg(feature = "grading")]
pub(crate) use builder::{GridSize, generate_winding_case, list_balancing_cases};
#[cfg(feature = "grading")]
pub use completeness::CompletenessCheck;
pub(crate) use fixed_cases::find_group_topic;
#[cfg(feature = "runner")]
pub(crate) use fixed_cases::list_literal_grids;
pub use generated_set::{Generated, generate};
pub(crate) use grouping::Grouping;
#[cfg(feature = "grading")]
pub(crate) use merge::{GridDigest, compute_digest};
#[cfg(feature = "grading")]
pub use merge::{MergeError, MergedSet, Merger};
pub use seed::{EmptySeed, Seed};
pub use test_case::{GridTooLarge, TestCase};
pub use test_id::TestId;
