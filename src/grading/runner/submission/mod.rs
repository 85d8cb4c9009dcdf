//! Finds the solution among the files of a submission.
//!
//! A *candidate* is a piece of source code that defines `hasValidPath`: a source file, a notebook,
//! or a Markdown code block. The candidate with the best [`Rank`] is the solution.

mod archive;
mod files;
mod markdown;
mod notebook;
mod reader;

use regex::regex;
use sha2::{Digest, Sha256};

pub use archive::{ArchiveEntry, ArchiveError, list_entries};
pub use files::{SourceFile, is_ignored_name};
pub use reader::{Storage, SubmittedPath};

use super::GradingError;
use super::languages::{self, Language};
use crate::escape::escape_control_characters;
use files::SubmittedFiles;

/// The code that was selected for grading from a submission.
#[derive(Clone)]
pub struct Solution {
    pub language: &'static Language,
    /// The file that defines `hasValidPath`.
    pub main_file: SourceFile,
    /// The other text files of the submission, which `main_file` may import.
    pub other_files: Vec<SourceFile>,
    /// A possible cause of failure other than the code. Unless the solution passes every test case,
    /// this error is reported instead of a score.
    pub caveat: Option<GradingError>,
}

/// How likely a candidate is to be the solution that the student meant to submit. A greater rank is
/// more likely, and the fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// False for starter code, whose body is empty or only returns false, and for a signature that a
    /// document quotes.
    has_body: bool,
    /// False for a test, a backup or build output.
    is_primary: bool,
    /// False for a README or another document that may only quote the code.
    is_source_file: bool,
}

impl Rank {
    const BEST: Self = Self {
        has_body: true,
        is_primary: true,
        is_source_file: true,
    };
}

struct Candidate {
    /// The language, or the error to report if the language is not supported.
    language: Result<&'static Language, GradingError>,
    file: SourceFile,
    rank: Rank,
}

/// Reads the submission in `roots` and selects its solution.
pub fn find_solution(roots: &[SubmittedPath]) -> Result<Solution, GradingError> {
    select_solution(read_submission(roots)?)
}

/// Computes a SHA-256 digest of everything in `roots` that can affect the submission's result.
pub fn compute_submission_digest(roots: &[SubmittedPath]) -> Result<[u8; 32], GradingError> {
    let mut files = read_submission(roots)?;
    files.all_paths.sort();
    files
        .text_files
        .sort_by(|left, right| left.path.cmp(&right.path));
    // A NUL byte separates the parts unambiguously, because no path or text contains one.
    let mut hasher = Sha256::new_with_prefix(files.all_paths.join("\n"));
    for file in &files.text_files {
        hasher.update(format!("\0{}\0", file.path));
        hasher.update(&file.text);
    }
    Ok(hasher.finalize().into())
}

/// Reads a submission. Its zip files are opened only if no source file outside them is a solution,
/// so that a backup or a corrupt archive next to the solution has no effect.
fn read_submission(roots: &[SubmittedPath]) -> Result<SubmittedFiles, GradingError> {
    let files = reader::read_files(roots, false)?;
    let has_archive = files
        .all_paths
        .iter()
        .any(|path| reader::is_archive_path(path));
    let is_solution = |file: &SourceFile| {
        let candidates = find_candidates(file);
        candidates
            .iter()
            .any(|candidate| candidate.rank == Rank::BEST)
    };
    if has_archive && !files.text_files.iter().any(is_solution) {
        return reader::read_files(roots, true);
    }
    Ok(files)
}

fn select_solution(mut files: SubmittedFiles) -> Result<Solution, GradingError> {
    let mut candidates = Vec::new();
    let mut notebook_error = None;
    let mut non_notebook_files = Vec::new();
    for file in std::mem::take(&mut files.text_files) {
        if file.get_extension() != "ipynb" {
            non_notebook_files.push(file);
            continue;
        }
        match notebook::extract_code(&file) {
            Ok(notebook) => {
                let code = SourceFile::new(file.path, notebook.code);
                candidates.extend(find_tagged_candidate(code, &notebook.language, true));
                non_notebook_files.extend(notebook.written_files);
            }
            Err(error) => {
                let cause =
                    escape_control_characters(&format!("{:.200}", error.to_string())).into_owned();
                notebook_error = Some(GradingError::InvalidNotebook {
                    path: file.path,
                    cause,
                });
            }
        }
    }
    candidates.extend(non_notebook_files.iter().flat_map(find_candidates));

    let candidate = match select_best_candidate(candidates)? {
        Some(candidate) => candidate,
        None => {
            notebook_error.map_or(Ok(()), Err)?;
            select_only_source_file(files, &non_notebook_files)?
        }
    };
    let language = candidate.language?;
    non_notebook_files.retain(|file| file.path != candidate.file.path);
    Ok(Solution {
        language,
        caveat: language.find_other_dialect(&candidate.file),
        main_file: candidate.file,
        other_files: non_notebook_files,
    })
}

fn find_candidates(file: &SourceFile) -> Vec<Candidate> {
    if !languages::mentions_method(&file.text) {
        return Vec::new();
    }
    if let Some(name) = languages::find_unsupported_name(&file.get_extension()) {
        let is_source_file = !languages::is_document_format(name);
        return vec![Candidate::new_unsupported(
            file.clone(),
            name,
            is_source_file,
        )];
    }
    let extension_language = Language::from_file(file);
    // A fence inside a comment or docstring is part of ordinary source code.
    let has_fence = match extension_language {
        Some(language) => {
            markdown::has_fence(&language.syntax.mask_comments_and_strings(&file.text))
        }
        None => markdown::has_fence(&file.text),
    };
    if has_fence {
        return find_fenced_candidates(file, extension_language);
    }
    let language = match extension_language {
        Some(language) => Some(language).filter(|language| language.defines_method(&file.text)),
        None => Language::detect(&file.text),
    };
    let is_source_file = extension_language.is_some();
    Vec::from_iter(
        language.map(|language| Candidate::new(file.clone(), Ok(language), is_source_file)),
    )
}

/// Returns a candidate for each Markdown code block of `file` that defines `hasValidPath`.
fn find_fenced_candidates(
    file: &SourceFile,
    extension_language: Option<&'static Language>,
) -> Vec<Candidate> {
    let blocks = markdown::extract_code_blocks(&file.text);
    let mut candidates = Vec::new();
    for block in &blocks {
        let tag = match extension_language {
            Some(language) if block.tag.is_empty() => language.id,
            _ => &block.tag,
        };
        let code = SourceFile::new(&file.path, &block.code);
        if let Some(mut candidate) = find_tagged_candidate(code, tag, extension_language.is_some())
        {
            if let Ok(language) = candidate.language {
                candidate.file.text = markdown::join_dependencies(block, &blocks, language);
            }
            candidates.push(candidate);
        }
    }
    candidates
}

/// Returns a candidate if `code` defines `hasValidPath`. The language comes from `tag`, which is a
/// Markdown fence's tag or a notebook's language, and not from the file extension.
fn find_tagged_candidate(code: SourceFile, tag: &str, is_source_file: bool) -> Option<Candidate> {
    if let Some(name) = languages::find_unsupported_name(tag) {
        let mentions_method = languages::mentions_method(&code.text);
        return mentions_method.then(|| Candidate::new_unsupported(code, name, is_source_file));
    }
    let language = Language::from_tag(tag).or_else(|| Language::detect(&code.text))?;
    language
        .defines_method(&code.text)
        .then(|| Candidate::new(code, Ok(language), is_source_file))
}

impl Candidate {
    fn new(
        file: SourceFile,
        language: Result<&'static Language, GradingError>,
        is_source_file: bool,
    ) -> Self {
        let secondary_path = regex!(
            r"(?x)
            (?i: (^|/) (tests?|__tests__|build|dist|out|bin|obj|cmake-build-[^/]*) / )
            | (^|/) (?i: test_[^/]* ) $
            | ( [_.-](?i: test|tests|spec) | [a-z]Tests? ) \.\w+ $
            | (?i: \.(bak|orig|old|save|swp|tmp) ) $"
        );
        let starter_definition = regex!(
            r"(?x)
            (?:hasValidPath|has_valid_path) [\s=\w]* \( [^()]* \) [^:{}\n]*
            (?: : \s* (?: pass\b | \.\.\. | raise\ NotImplementedError | return\ False\s*\z | \z )
              | (?::\ \w+)? \s* \{ \s* (?: (?:return\ )? false;? \s* )? \} )"
        );
        let has_body = match &language {
            Ok(language) => {
                !starter_definition.is_match(&language.syntax.mask_comments(&file.text))
            }
            Err(_) => true,
        };
        let rank = Rank {
            has_body,
            is_primary: !secondary_path.is_match(&file.path),
            is_source_file,
        };
        Self {
            language,
            file,
            rank,
        }
    }

    fn new_unsupported(file: SourceFile, language: &str, is_source_file: bool) -> Self {
        let error = GradingError::UnsupportedLanguage {
            path: file.path.clone(),
            language: language.to_owned(),
        };
        let mut candidate = Self::new(file, Err(error), is_source_file);
        // A document in an unsupported format, such as an HTML report, ranks below code in a
        // supported language.
        candidate.rank.is_primary &= is_source_file;
        candidate
    }

    /// Returns whether both candidates have the same code, apart from comments, blank lines and notebook magics.
    fn has_same_code(&self, other: &Self) -> bool {
        let Ok(language) = self.language else {
            return other.language.is_err();
        };
        let list_code_lines = |text: &str| -> Vec<String> {
            let code = language.syntax.mask_comments(text);
            let lines = code
                .lines()
                .filter(|line| !regex!(r"^\s*(%|!|get_ipython|$)").is_match(line));
            lines.map(|line| line.trim_end().to_owned()).collect()
        };
        list_code_lines(&self.file.text) == list_code_lines(&other.file.text)
    }
}

/// Returns the candidate with the highest rank, or `None` if there are no candidates. Fails if
/// several have that rank and their code differs.
fn select_best_candidate(
    mut candidates: Vec<Candidate>,
) -> Result<Option<Candidate>, GradingError> {
    let best_rank = candidates.iter().map(|candidate| candidate.rank).max();
    candidates.retain(|candidate| Some(candidate.rank) == best_rank);

    // The TypeScript compiler writes NAME.js beside NAME.ts.
    let compiled_paths: Vec<_> = candidates
        .iter()
        .filter_map(|candidate| Some(format!("{}.js", candidate.file.path.strip_suffix(".ts")?)))
        .collect();
    candidates.retain(|candidate| !compiled_paths.contains(&candidate.file.path));

    if candidates
        .iter()
        .skip(1)
        .any(|candidate| !candidate.has_same_code(&candidates[0]))
    {
        let mut paths: Vec<_> = candidates
            .into_iter()
            .map(|candidate| candidate.file.path)
            .collect();
        paths.dedup();
        return Err(GradingError::SeveralSolutions { paths });
    }
    // Among identical copies, prefer the least deeply nested, which is the most likely to be in the
    // same directory as the files that it imports.
    Ok(candidates
        .into_iter()
        .min_by_key(|candidate| candidate.file.path.matches('/').count()))
}

/// Selects a candidate from a submission in which no file defines `hasValidPath`. A submission of
/// one source file is graded anyway, so that its author sees the error. Any other submission gets
/// no score, because its solution may be in a file whose format was not recognised.
fn select_only_source_file(
    files: SubmittedFiles,
    text_files: &[SourceFile],
) -> Result<Candidate, GradingError> {
    let is_source_path = |path: &str| {
        let extension = files::get_extension(path);
        extension == "ipynb" || Language::from_tag(&extension).is_some()
    };
    if let Some(file) = files
        .oversized_files
        .into_iter()
        .find(|file| is_source_path(&file.path))
    {
        return Err(GradingError::FileTooLarge {
            path: file.path,
            limit: file.limit,
        });
    }
    match (&files.all_paths[..], text_files) {
        ([], _) => return Err(GradingError::NoFiles),
        ([path], [file]) if *path == file.path && !file.text.trim().is_empty() => {
            if let Some(language) = Language::from_file(file) {
                return Ok(Candidate::new(file.clone(), Ok(language), true));
            }
            if let Some(candidate) = find_inexact_candidate(file) {
                return Ok(candidate);
            }
        }
        _ => {}
    }
    let unsupported_file = text_files.iter().find_map(|file| {
        let name = languages::find_unsupported_name(&file.get_extension())?;
        (!languages::is_document_format(name))
            .then(|| Candidate::new_unsupported(file.clone(), name, true))
    });
    unsupported_file.ok_or(GradingError::NoDefinition {
        paths: files.all_paths,
    })
}

/// Returns a candidate for a `file` that has no definition of `hasValidPath` in a supported language,
/// and whose extension is not that of a supported language.
///
/// If the method's name differs only in case or underscores, the candidate has the code's language,
/// so that the build reports the expected signature. If the name is correct but the language cannot
/// be identified, the candidate is unsupported.
fn find_inexact_candidate(file: &SourceFile) -> Option<Candidate> {
    let blocks = if markdown::has_fence(&file.text) {
        markdown::extract_code_blocks(&file.text)
    } else {
        vec![markdown::CodeBlock {
            tag: file.get_extension(),
            code: file.text.clone(),
        }]
    };
    for block in &blocks {
        let corrected_code =
            regex!(r"(?i)has_?valid_?path").replace_all(&block.code, "hasValidPath");
        let corrected_file = SourceFile::new(&file.path, &*corrected_code);
        if let Some(mut candidate) = find_tagged_candidate(corrected_file, &block.tag, true) {
            candidate.file.text.clone_from(&block.code);
            return Some(candidate);
        }
    }
    let has_unrecognised_language = blocks.iter().any(|block| {
        Language::from_tag(&block.tag).is_none()
            && regex!(r"([hH]asValidPath|has_valid_path)\s*\(").is_match(&block.code)
    });
    has_unrecognised_language
        .then(|| Candidate::new_unsupported(file.clone(), "an unrecognised language", true))
}

#[cfg(test)]
mod tests;
