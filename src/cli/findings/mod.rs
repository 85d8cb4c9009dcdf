//! Prints findings, and summarizes repeated findings of one kind in a single line.

mod advice;

use std::fmt::Display;
use std::io::{self, Write};
use std::mem::{Discriminant, discriminant};

use indicatif::HumanCount;

pub use self::advice::{
    render_clean_error, render_diagnostic, render_file_error, render_finding, render_label_error,
};
use super::terminal::Output;
use crate::corpus::{Diagnostic, LabelError};
use crate::puzzle::Reason;
use crate::validation::Finding;

/// The maximum number of findings of one kind that are printed; the rest are only counted. Wrong
/// labels are always printed.
const MAX_PRINTED_PER_KIND: u64 = 5;

/// The key by which findings are grouped.
#[derive(PartialEq)]
enum FindingKind {
    WrongLabel,
    InvalidGrid(Reason),
    InvalidLabel(Discriminant<LabelError>),
    Diagnostic(Discriminant<Diagnostic>),
    Other(String),
}

/// The number of findings of one kind, and the message of the first.
struct FindingGroup {
    kind: FindingKind,
    count: u64,
    first_message: String,
}

impl FindingGroup {
    fn count_omitted(&self) -> u64 {
        match self.kind {
            FindingKind::WrongLabel => 0,
            _ => self.count.saturating_sub(MAX_PRINTED_PER_KIND),
        }
    }
}

/// The findings so far, grouped by kind in order of first occurrence.
#[derive(Default)]
pub struct Findings {
    groups: Vec<FindingGroup>,
}

impl Findings {
    pub fn add_finding(
        &mut self,
        location: impl Display,
        finding: Finding<'_>,
        output: &mut Output,
    ) -> io::Result<()> {
        let kind = match finding {
            Finding::InvalidGrid(error) => FindingKind::InvalidGrid(error.reason),
            Finding::InvalidRecord(diagnostic) => FindingKind::Diagnostic(discriminant(diagnostic)),
            Finding::WrongLabel { .. } => FindingKind::WrongLabel,
            Finding::InvalidLabel(error) => FindingKind::InvalidLabel(discriminant(error)),
        };
        self.add_to_group(location, kind, || render_finding(finding), output)
    }

    /// Adds a finding that belongs to no case.
    pub fn add_diagnostic(
        &mut self,
        location: impl Display,
        diagnostic: &Diagnostic,
        output: &mut Output,
    ) -> io::Result<()> {
        let kind = FindingKind::Diagnostic(discriminant(diagnostic));
        self.add_to_group(location, kind, || render_diagnostic(diagnostic), output)
    }

    /// Adds a finding of a kind that the caller defines. `message` must be safe to print.
    pub fn add_custom_finding(
        &mut self,
        location: impl Display,
        kind: &str,
        message: impl Display,
        output: &mut Output,
    ) -> io::Result<()> {
        let kind = FindingKind::Other(kind.to_owned());
        self.add_to_group(location, kind, || message.to_string(), output)
    }

    /// Returns the number of findings, printed or not.
    pub fn count(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// Prints the number of omitted findings of each kind.
    pub fn finish(&self, output: &mut Output) -> io::Result<()> {
        for group in self.groups.iter().filter(|group| group.count_omitted() > 0) {
            let count = HumanCount(group.count_omitted());
            writeln!(output, "... and {count} more like: {}", group.first_message)?;
        }
        output.flush()
    }

    fn add_to_group(
        &mut self,
        location: impl Display,
        kind: FindingKind,
        render_message: impl Fn() -> String,
        output: &mut Output,
    ) -> io::Result<()> {
        let group = match self.groups.iter().position(|group| group.kind == kind) {
            Some(index) => &mut self.groups[index],
            None => self.groups.push_mut(FindingGroup {
                kind,
                count: 0,
                first_message: render_message(),
            }),
        };
        group.count += 1;
        if group.count_omitted() == 0 {
            output.write_finding(location, render_message())?;
        }
        Ok(())
    }
}
