//! A checker and an input validator for contest judges, with each judge's calling protocol.
//!
//! A *checker* decides whether a contestant's output is correct. An *input validator* decides
//! whether a test's input follows the problem statement.

mod checker;
mod input_validator;
mod protocols;

pub use checker::{CheckerError, CheckerResult, check_output};
pub use input_validator::{InputError, validate_input};
pub use protocols::{
    ExitCodeConvention, JUDGE_ERROR_EXIT_CODE, JudgeResponse, run_cms_checker, run_input_validator,
    run_kattis_checker, run_testlib_checker,
};

use std::io::{self, Read};

/// The maximum size of a contestant's output, or of the input validator's input.
const MAX_INPUT_BYTES: usize = 8 << 20;

/// Reads up to [`MAX_INPUT_BYTES`] + 1 bytes, so that the caller can detect oversized input.
fn read_with_limit(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_INPUT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
