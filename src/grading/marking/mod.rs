//! Computes a [`Grade`] from a solution's answers: the score, a hint and a counterexample.

#[cfg(feature = "grading")]
mod answer_file;
mod answers;
mod grade;
mod hint;
mod score;
mod sheet;
mod status;
mod test_result;

pub use answers::Answers;
pub use grade::{Counterexample, Grade, GroupGrade, MAX_SHOWN_CELL_COUNT};
pub use score::{GroupScore, Score, compute_points};
pub use sheet::{FailedTest, Sheet};
pub use status::Status;
pub use test_result::{Outcome, TestResult};
