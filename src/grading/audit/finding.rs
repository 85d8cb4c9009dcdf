//! The results of an audit.

use std::fmt;

use super::ThresholdRule;
use crate::corpus::SourceLocation;
use crate::escape::escape_control_characters;
use crate::grading::faults::{Fault, FaultCategory};
use crate::grading::sets::{GridTooLarge, TestCase};

/// The reason why a valid grid does not belong in a test set. Its `Display` output has control
/// characters escaped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CaseFinding {
    /// The grid exceeds the puzzle's size limit.
    TooLarge(GridTooLarge),
    /// An earlier case has the same grid.
    Duplicate {
        /// The location of the earlier case, if it was read from a file.
        first_location: Option<SourceLocation>,
    },
}

/// A way to predict a set's answers without reading any street.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum GuessingStrategy {
    /// A constant answer passes more than three quarters of the cases.
    Constant {
        /// The number of cases that have a path.
        path_count: usize,
        /// The number of cases that have none.
        no_path_count: usize,
    },
    /// A threshold on the number of cells predicts the answer.
    ByCellCount(ThresholdRule),
    /// A threshold on the zero-based index of the case predicts the answer.
    ByIndex(ThresholdRule),
}

/// The known faults of one category that a set does not detect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UndetectedFaults {
    /// The category of the faults.
    pub category: FaultCategory,
    /// The undetected faults. There is at least one.
    pub faults: Vec<Fault>,
    /// A grid of at most 4 x 4 cells that detects the first fault, if one is known.
    pub counterexample: Option<&'static TestCase>,
}

impl fmt::Display for CaseFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(error) => error.fmt(f),
            Self::Duplicate {
                first_location: Some(location),
            } => {
                let location = location.to_string();
                write!(f, "duplicate of {}", escape_control_characters(&location))
            }
            Self::Duplicate {
                first_location: None,
            } => f.write_str("duplicate of an earlier case"),
        }
    }
}

impl fmt::Display for GuessingStrategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant {
                path_count,
                no_path_count,
            } => write!(
                f,
                "the answers are imbalanced: {path_count} true and {no_path_count} false"
            ),
            Self::ByCellCount(rule) => write!(
                f,
                "answering {} only for grids of more than {} cells would score {:.0} of 100",
                rule.answer_above,
                rule.threshold,
                100.0 * rule.score
            ),
            Self::ByIndex(rule) => write!(
                f,
                "answering {} only after case {} would score {:.0} of 100; shuffle the cases",
                rule.answer_above,
                rule.threshold + 1,
                100.0 * rule.score
            ),
        }
    }
}
