//! Compares the verdicts on a corpus with its labels, counts the results, and writes a corrected copy.

mod clean;
mod result;
mod totals;

pub use clean::{CleanCounts, CleanError, Cleaner, Destination, README_PATTERN};
pub use result::{Finding, ValidatedCase};
pub use totals::Totals;
