//! Executable models of wrong solutions. Each [`Fault`] computes the answer that a solution with
//! that bug returns for a grid.

mod analyzed_grid;
mod catalog;
mod description;
mod kind;
mod matching;
mod model;
mod search;

pub use analyzed_grid::AnalyzedGrid;
pub use catalog::{Fault, FaultCategory};
pub(crate) use kind::FaultKind;
#[cfg(feature = "runner")]
pub(crate) use kind::VisitedKey;
pub(crate) use matching::{MIN_OBSERVATION_COUNT, find_matching_fault};
