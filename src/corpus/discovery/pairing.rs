//! Selects the answer files of each input file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::file_name::{FileRole, Pairing};
use super::walk::{self, ListedFile};
use super::{Origin, RequestedFile};
use crate::corpus::answer_file::AnswerSource;

/// A file that has the name and the content of an answer file.
struct Candidate {
    origin: Origin,
    /// The rank from [`FileRole::Answers`]. A lower rank takes priority.
    rank: usize,
    source: AnswerSource,
}

/// The answer files of all requested input files.
pub(super) struct AnswerIndex {
    /// Maps the [`Pairing::key`] of each input file to its candidates, of which there may be none.
    candidates: HashMap<PathBuf, Vec<Candidate>>,
    /// The paths of all candidates, including those that were not selected.
    candidate_paths: HashSet<PathBuf>,
    reads_labels: bool,
}

impl AnswerIndex {
    pub fn build(files: &[&RequestedFile], reads_labels: bool) -> Self {
        let inputs: Vec<_> = files
            .iter()
            .filter_map(|&file| Some((file, file.get_input_key()?)))
            .collect();
        let mut index = Self {
            candidates: inputs
                .iter()
                .map(|(_, key)| (key.to_path_buf(), Vec::new()))
                .collect(),
            candidate_paths: HashSet::new(),
            reads_labels,
        };
        for file in files {
            index.add_requested_file(file);
        }
        if reads_labels {
            let argument_inputs: Vec<_> = inputs
                .iter()
                .filter(|(file, _)| file.origin == Origin::Argument)
                .map(|(file, _)| file.listed.path.as_path())
                .collect();
            index.add_neighbors(&argument_inputs, files);
        }
        index.select_candidates();
        index
    }

    /// Returns the answer files for the input files that have `key`, in order of priority.
    pub fn get_answer_sources(&self, key: &Path) -> impl Iterator<Item = &AnswerSource> {
        let candidates = self.candidates.get(key).into_iter().flatten();
        candidates.map(|candidate| &candidate.source)
    }

    /// Returns whether `path` is an answer file, whether or not it was selected.
    pub fn is_answer_file(&self, path: &Path) -> bool {
        self.candidate_paths.contains(path)
    }

    fn add_requested_file(&mut self, file: &RequestedFile) {
        let Some(pairing) = &file.pairing else {
            return;
        };
        // A FIFO that is a PATH argument is always parsed as a corpus, because inspecting it would
        // consume its data.
        let is_regular_file = match file.origin {
            Origin::Argument => file.listed.path.is_file(),
            _ => file.listed.error.is_none(),
        };
        if is_regular_file {
            self.add_candidate(&file.listed, pairing, file.origin);
        }
    }

    /// Adds the answer files that are next to `argument_inputs` and are not among
    /// `requested_files`. `argument_inputs` are the input files that are PATH arguments.
    fn add_neighbors(&mut self, argument_inputs: &[&Path], requested_files: &[&RequestedFile]) {
        let mut directories_with_depth = BTreeSet::new();
        for directory in argument_inputs.iter().filter_map(|path| path.parent()) {
            match directory.parent() {
                // The answers to `input/1.txt` may be in `output/1.txt`.
                Some(parent) if Pairing::from_directory(directory).is_some() => {
                    directories_with_depth.insert((parent, 2))
                }
                _ => directories_with_depth.insert((directory, 1)),
            };
        }
        let requested_paths: HashSet<_> = requested_files
            .iter()
            .map(|file| &file.listed.path)
            .collect();
        for (directory, max_depth) in directories_with_depth {
            for neighbor in walk::list_directory(directory, max_depth, &[]).files {
                if !requested_paths.contains(&neighbor.path) {
                    self.add_neighbor(&neighbor);
                }
            }
        }
    }

    fn add_neighbor(&mut self, neighbor: &ListedFile) {
        // An empty neighbor is ignored, because `validate input.txt > output.txt` creates an empty
        // `output.txt` before reading starts.
        let is_empty = || neighbor.path.metadata().is_ok_and(|file| file.len() == 0);
        if let Some(pairing) = Pairing::from_path(&neighbor.path)
            && self.candidates.contains_key(&pairing.key)
            && (neighbor.error.is_some() || !is_empty())
        {
            self.add_candidate(neighbor, &pairing, Origin::Neighbor);
        } else if neighbor.error.is_some()
            && let Some(directory) = Pairing::from_directory(&neighbor.path)
        {
            // An unreadable `output` directory becomes a candidate for every input file whose
            // answer file it may contain, so that its error is reported.
            let keys = self.candidates.keys();
            let keys: Vec<_> = keys
                .filter(|key| key.parent() == Some(&directory.key))
                .cloned()
                .collect();
            for key in keys {
                let role = directory.role;
                self.add_candidate(neighbor, &Pairing { key, role }, Origin::Neighbor);
            }
        }
    }

    /// Adds `file` if it has the name and the content of the answer file of an input.
    fn add_candidate(&mut self, file: &ListedFile, pairing: &Pairing, origin: Origin) {
        let FileRole::Answers { rank } = pairing.role else {
            return;
        };
        let Some(candidates) = self.candidates.get_mut(&pairing.key) else {
            return;
        };
        let is_requested = origin != Origin::Neighbor;
        let source = match &file.error {
            Some(error) => Some(AnswerSource {
                path: file.path.clone(),
                is_requested,
                content: Some(Err(error.clone())),
            }),
            None => AnswerSource::inspect(&file.path, is_requested, self.reads_labels),
        };
        if let Some(source) = source {
            self.candidate_paths.insert(file.path.clone());
            candidates.push(Candidate {
                origin,
                rank,
                source,
            });
        }
    }

    /// For each key, keeps all candidates that are PATH arguments. If there are none, keeps the one
    /// candidate that has the highest priority.
    fn select_candidates(&mut self) {
        for candidates in self.candidates.values_mut() {
            if !self.reads_labels {
                candidates.clear();
                continue;
            }
            candidates.sort_by_key(|candidate| (candidate.origin, candidate.rank));
            candidates.dedup_by(|next, first| next.source.path == first.source.path);
            let argument_count =
                candidates.partition_point(|candidate| candidate.origin == Origin::Argument);
            candidates.truncate(argument_count.max(1));
        }
    }
}
