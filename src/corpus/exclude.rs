//! Glob patterns that exclude files from a directory.

use std::path::Path;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

/// A glob that is matched against the last components of a path, such as `*.md` or `raw/*.csv`.
///
/// `*` does not match `/`, and `**` does. A matching directory is excluded with its contents.
#[derive(Clone, Debug)]
pub struct ExcludePattern(GlobMatcher);

/// The text is not a valid glob.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.kind())]
pub struct ParsePatternError(globset::Error);

impl FromStr for ExcludePattern {
    type Err = ParsePatternError;

    fn from_str(text: &str) -> Result<Self, ParsePatternError> {
        let pattern = text.trim_start_matches("./").trim_matches('/');
        let glob = GlobBuilder::new(&format!("**/{pattern}"))
            .literal_separator(true)
            .build()
            .map_err(ParsePatternError)?;
        Ok(Self(glob.compile_matcher()))
    }
}

impl ExcludePattern {
    pub(super) fn matches(&self, path: &Path) -> bool {
        self.0.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, path: &str) -> bool {
        let pattern: ExcludePattern = pattern.parse().unwrap();
        pattern.matches(Path::new(path))
    }

    #[test]
    fn pattern_matches_the_last_components_of_a_path() {
        for pattern in ["a.csv", "*.csv", "raw/*", "./data/raw/a.csv", "data/**"] {
            assert!(matches(pattern, "/tmp/data/raw/a.csv"), "{pattern}");
        }
    }

    #[test]
    fn pattern_does_not_match_a_partial_name_or_an_ancestor() {
        for pattern in ["csv", "data", "data/*.csv"] {
            assert!(!matches(pattern, "/tmp/data/raw/a.csv"), "{pattern}");
        }
    }
}
