//! Keeps the useful parts of a program's standard error, in bounded memory.

use regex::regex;
use serde::{Deserialize, Serialize};

use crate::escape::escape_control_characters;

const MAX_HEAD_BYTES: usize = 3 << 10;

/// The parts of standard error that reports use. All of the text has control characters escaped.
#[derive(Default, Serialize, Deserialize)]
pub struct StderrSummary {
    /// The first lines, where a compiler reports its first errors.
    pub head: String,
    /// The last line that reports an exception or a panic.
    pub exception: Option<String>,
    /// The last line that is neither blank nor an exception.
    pub last_line: String,
    /// The first location in a submitted file that standard error names, in or after the line of
    /// `exception`.
    pub crash_location: Option<CrashLocation>,
}

/// A line of a submitted file, as a stack trace names it.
#[derive(Serialize, Deserialize)]
pub struct CrashLocation {
    pub file_name: String,
    /// The 1-based line number.
    pub line_number: usize,
}

impl CrashLocation {
    /// Finds a path below the build's source directory, followed by a colon and a line number.
    fn find_in(line: &str) -> Option<Self> {
        let captures = regex!(r"\bsubmission/(?:[^:]*/)?([^/:]+):([0-9]+)").captures(line)?;
        Some(Self {
            file_name: captures[1].to_owned(),
            line_number: captures[2].parse().ok()?,
        })
    }
}

impl StderrSummary {
    pub(super) fn from_lines(lines: impl Iterator<Item = Vec<u8>>) -> Self {
        let mut summary = Self::default();
        for line in lines {
            let line = String::from_utf8_lossy(line.trim_ascii_end()).replace('\t', " ");
            summary.add_line(format!("{:.500}", escape_control_characters(&line)));
        }
        summary
    }

    fn add_line(&mut self, line: String) {
        if self.head.len() < MAX_HEAD_BYTES {
            self.head += &line;
            self.head.push('\n');
        }
        let location = CrashLocation::find_in(&line);
        let is_stack_frame = location.is_some() && line.trim_start().starts_with("at ");
        if is_exception(&line) || self.crash_location.is_none() {
            self.crash_location = location;
        }
        match &mut self.exception {
            _ if is_stack_frame => {}
            // Rust prints a panic's location on one line and its message on the next.
            Some(exception) if exception.ends_with(':') && exception.len() < MAX_HEAD_BYTES => {
                exception.push(' ');
                exception.push_str(&line);
            }
            _ if is_exception(&line) => self.exception = Some(line),
            _ if line.is_empty() => {}
            _ => self.last_line = line,
        }
    }
}

/// Returns whether `line` begins a crash report of Python, Node.js, Java, C++, Go, Rust or a
/// sanitizer.
fn is_exception(line: &str) -> bool {
    let pattern = regex!(
        r"(?x-u) ^(
            [\w.]*(Error|Exception|StopIteration)\b
            | ==[0-9]+==ERROR:\ AddressSanitizer
            | [\ -~]*:[0-9]+:\ runtime\ error:
            | terminate\ called
            | panic:
            | fatal\ [a-z\ ]*error:
            | thread\ [\ -~]*\ panicked
        )"
    );
    pattern.is_match(line)
}
