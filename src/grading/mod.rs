//! Test sets, known faults and scores. The feature `runner` adds what `streetgrid grade` needs to run
//! solutions and write reports.
//!
//! ```
//! use streetgrid::grading::marking::{Answers, Sheet};
//! use streetgrid::grading::sets::{Seed, generate};
//!
//! let tests: Vec<_> = generate(&Seed::draw(), 0).collect();
//! let mut answers = Answers::by_id(tests.iter().map(|test| (test.blind_id(), true)));
//! let mut scorecard = Sheet::default();
//! for test in &tests {
//!     scorecard.add(test, &answers.mark(test));
//! }
//! answers.finish()?;
//! assert_eq!(scorecard.score()?.share, 0.0, "a constant earns nothing");
//! # Ok::<(), streetgrid::grading::NoScore>(())
//! ```

#[cfg(feature = "grading")]
pub(crate) mod atomic_output;
#[cfg(feature = "grading")]
pub mod audit;
#[cfg(feature = "runner")]
pub mod class;
#[cfg(feature = "runner")]
mod diagnosis;
pub mod faults;
mod informedness;
#[cfg(feature = "runner")]
pub mod judge;
pub mod marking;
mod no_score;
#[cfg(feature = "runner")]
pub mod report;
#[cfg(feature = "runner")]
pub mod runner;
pub mod sets;
#[cfg(feature = "grading")]
pub mod temp_directory;

pub use no_score::{IncompleteSet, NoScore};
