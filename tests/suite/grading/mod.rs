//! The `grade` command. These tests need only Rust and a C compiler, so they run without a sandbox.
//! tests/interop covers the sandbox and the other languages.
#![cfg(target_os = "linux")]

mod answers;
mod archives;
mod class;
mod commands;
mod diagnosis;
mod fixtures;
mod gradebook;
mod json;
mod limits;
mod reports;
mod resuming;
mod statuses;
