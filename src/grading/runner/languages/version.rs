//! The version of a tool.

use std::fmt;

use regex::regex;

/// The first two components of a tool's version number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// The major version.
    pub major: u32,
    /// The minor version, or 0 if the version number has none.
    pub minor: u32,
}

impl Version {
    /// Creates the version `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// Parses the first version number in `text`, such as the output of `--version`.
    pub fn find_in(text: &str) -> Option<Self> {
        let captures = regex!(r"([0-9]+)(?:\.([0-9]+))?").captures(text)?;
        let minor = captures.get(2).map_or("0", |minor| minor.as_str());
        Some(Self::new(captures[1].parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.minor {
            0 => write!(formatter, "{}", self.major),
            minor => write!(formatter, "{}.{minor}", self.major),
        }
    }
}
