//! The secret value from which a test set is generated.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// The minimum length in bytes of a seed that is considered safe from brute-force search.
const MIN_SAFE_LENGTH: usize = 12;

/// A non-empty string that determines a test set, including its answers.
#[derive(Clone, PartialEq, Eq)]
pub struct Seed(String);

/// The error for an empty string that was given as a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a seed must not be empty")]
pub struct EmptySeed;

impl Seed {
    /// Generates a seed of 128 random bits, as 32 hexadecimal digits.
    pub fn draw() -> Self {
        Self(format!(
            "{:032x}",
            u128::from_le_bytes(generate_random_bytes())
        ))
    }

    /// Returns the seed's text. The `Debug` output omits it.
    pub fn expose_secret(&self) -> &str {
        &self.0
    }

    /// Returns whether the seed is short enough to be found by brute-force search.
    pub fn is_short(&self) -> bool {
        self.0.len() < MIN_SAFE_LENGTH
    }

    /// Hashes the seed to a key for the random number generator.
    pub(super) fn derive_key(&self) -> [u8; 32] {
        Sha256::digest(&self.0).into()
    }
}

impl FromStr for Seed {
    type Err = EmptySeed;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Reject an empty seed, so that an unset variable in `--seed "$SEED"` does not silently
        // generate a set that anyone can reproduce.
        if text.is_empty() {
            Err(EmptySeed)
        } else {
            Ok(Self(text.to_owned()))
        }
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seed(..)")
    }
}

pub(super) fn generate_random_bytes() -> [u8; 16] {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system provides random bytes");
    bytes
}
