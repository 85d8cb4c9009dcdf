//! Helpers that the tests and the benchmarks share.
#![allow(dead_code, reason = "each test or benchmark uses only some helpers")]

pub mod cases;
pub mod certificates;

pub mod oracle;
pub mod process;
pub mod raw;
