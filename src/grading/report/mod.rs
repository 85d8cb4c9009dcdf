//! Formats a [`Grade`](super::marking::Grade) for students and for other grading systems.

mod feedback;
mod grade;
pub mod gradescope;
mod junit;

pub use feedback::{format_diagnosis, format_feedback, format_revealed_failure};
pub use grade::{build_grade, build_unscored_grade};
pub use junit::{JunitResult, JunitWriter, escape_xml};
