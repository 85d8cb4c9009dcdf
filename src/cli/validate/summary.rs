//! Writes the JSON object that `validate --format summary` prints.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use crate::cli::input::InputFailure;
use crate::corpus::SourceLocation;
use crate::validation::{Totals, ValidatedCase};

/// The totals of each file that has a case or a finding.
#[derive(Default)]
pub struct Summary {
    /// The totals of each file, in input order.
    files: Vec<FileTotals>,
    /// Maps a file name to its index in `files`.
    file_indices: HashMap<Arc<str>, usize>,
}

struct FileTotals {
    file: Arc<str>,
    totals: Totals,
}

/// The top-level JSON object.
#[derive(Serialize)]
struct CorpusObject<'a> {
    #[serde(flatten)]
    counts: Counts,
    files: Vec<FileObject<'a>>,
    errors: Vec<String>,
}

/// An element of the JSON list `files`.
#[derive(Serialize)]
struct FileObject<'a> {
    file: &'a str,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
struct Counts {
    case_count: u64,
    path_count: u64,
    no_path_count: u64,
    invalid_count: u64,
    wrong_label_count: u64,
    invalid_label_count: u64,
    labelled_count: u64,
    finding_count: u64,
}

impl Counts {
    fn sum(files: &[FileTotals]) -> Self {
        let sum =
            |get_count: fn(&Totals) -> u64| files.iter().map(|file| get_count(&file.totals)).sum();
        Self {
            case_count: sum(Totals::case_count),
            path_count: sum(|totals| totals.path_count),
            no_path_count: sum(|totals| totals.no_path_count),
            invalid_count: sum(|totals| totals.invalid_count),
            wrong_label_count: sum(|totals| totals.wrong_label_count),
            invalid_label_count: sum(|totals| totals.invalid_label_count),
            labelled_count: sum(|totals| totals.labelled_count),
            finding_count: sum(Totals::finding_count),
        }
    }
}

impl Summary {
    #[inline]
    pub fn add_case(&mut self, validated: &ValidatedCase) {
        self.get_totals(&validated.case.location.file)
            .add_case(validated);
    }

    pub fn add_diagnostic(&mut self, location: &SourceLocation) {
        self.get_totals(&location.file).unassociated_count += 1;
    }

    pub fn write(
        &self,
        failures: &[InputFailure],
        engine_error: Option<&anyhow::Error>,
        output: &mut impl Write,
    ) -> io::Result<()> {
        let files = self.files.iter().map(|file| FileObject {
            file: &file.file,
            counts: Counts::sum(std::slice::from_ref(file)),
        });
        let mut errors: Vec<_> = failures.iter().map(InputFailure::to_string).collect();
        errors.extend(engine_error.map(|error| format!("{error:#}")));
        let object = CorpusObject {
            counts: Counts::sum(&self.files),
            files: files.collect(),
            errors,
        };
        serde_json::to_writer(&mut *output, &object)?;
        writeln!(output)
    }

    #[inline]
    fn get_totals(&mut self, file: &Arc<str>) -> &mut Totals {
        // Comparing with the last file avoids hashing the name for each case.
        let index = if self.files.last().is_some_and(|last| last.file == *file) {
            self.files.len() - 1
        } else {
            self.find_or_insert_file(file)
        };
        &mut self.files[index].totals
    }

    fn find_or_insert_file(&mut self, file: &Arc<str>) -> usize {
        let new_index = self.files.len();
        let index = *self
            .file_indices
            .entry(Arc::clone(file))
            .or_insert(new_index);
        if index == new_index {
            self.files.push(FileTotals {
                file: Arc::clone(file),
                totals: Totals::default(),
            });
        }
        index
    }
}
