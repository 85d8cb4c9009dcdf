//! The reasons why a submission gets no score.

use std::io;
use std::sync::Arc;

use bytesize::ByteSize;

use super::host_limits::HostLimit;
use super::languages::{self, Version};
use super::submission::ArchiveError;
use crate::grading::marking::Status;

/// Why a submission has no score. Each message gives the cause and the remedy, and contains
/// nothing about the test set. Text from the submission has its control characters escaped.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GradingError {
    /// The submission contains no files.
    #[error("the submission contains no files; submit the source file")]
    NoFiles,

    /// No submitted file defines `hasValidPath`.
    #[error(
        "none of the submitted files defines hasValidPath: {}. \
         Submit the source file itself; documents, and archives other than zip files, are not opened",
        format_paths(paths)
    )]
    NoDefinition {
        /// The paths of all submitted files.
        paths: Vec<String>,
    },

    /// A source file, notebook or zip file exceeds its size limit.
    #[error("{path} exceeds the limit of {limit} for this kind of file; submit a smaller file")]
    FileTooLarge {
        /// The file's path within the submission.
        path: String,
        /// The maximum size for this kind of file.
        limit: ByteSize,
    },

    /// The submission has too many files or too much text in total.
    #[error(
        "the submission has more than {max_file_count} files or {max_size} of text; \
         submit only the source files"
    )]
    SubmissionTooLarge {
        /// The maximum number of files in a submission.
        max_file_count: usize,
        /// The maximum total size of a submission's text files.
        max_size: ByteSize,
    },

    /// A submitted zip file is corrupt or exceeds a limit.
    #[error("cannot open {path}: {cause}; submit the source files without an archive")]
    InvalidArchive {
        /// The zip file's path within the submission.
        path: String,
        /// Why the zip file cannot be read.
        cause: ArchiveError,
    },

    /// A Jupyter notebook cannot be parsed, and no other file defines `hasValidPath`.
    #[error(
        "{path} is not a valid notebook ({cause}); save it again, or submit the code as a source file"
    )]
    InvalidNotebook {
        /// The notebook's path within the submission.
        path: String,
        /// The JSON parser's error message.
        cause: String,
    },

    /// The submission contains different solutions, and none ranks above the others.
    #[error(
        "there are several different solutions, in {}; keep only one",
        format_paths(paths)
    )]
    SeveralSolutions {
        /// The paths of the files that contain the solutions.
        paths: Vec<String>,
    },

    /// Several classes define `hasValidPath`, and none is named `Solution`.
    #[error(
        "several classes in {path} define hasValidPath; rename the class that should be graded to `Solution`"
    )]
    SeveralClasses {
        /// The path of the solution's main file.
        path: String,
    },

    /// A top-level statement of a JavaScript or TypeScript solution threw an exception, so the
    /// later declarations were not initialised.
    #[error(
        "a top-level statement in {path} failed, so the declarations after it did not run; \
         remove the code that reads input or runs tests"
    )]
    IncompleteLoad {
        /// The path of the solution's main file.
        path: String,
    },

    /// The solution failed on a language feature that the installed toolchain lacks.
    #[error(
        "the solution seems to use a feature that {tool} {version} lacks. Upgrade {tool} and \
         grade again, or pass --allow-old-toolchain to score the submission with {tool} {version}"
    )]
    FeatureRequiresNewerToolchain {
        /// The name of the interpreter.
        tool: &'static str,
        /// The installed version of `tool`.
        version: Version,
    },

    /// A file's extension and its code indicate different languages.
    #[error(
        "the extension of {path} indicates {extension_language}, but the code appears to be \
         {detected_language}; rename the file"
    )]
    WrongExtension {
        /// The file's path within the submission.
        path: String,
        /// The language that the extension indicates.
        extension_language: &'static str,
        /// The language that was detected from the code.
        detected_language: &'static str,
    },

    /// The solution is written in a language that the grader cannot run.
    #[error(
        "{path} is in {language}, which is not supported; submit a source file in {}",
        languages::format_names()
    )]
    UnsupportedLanguage {
        /// The file's path within the submission.
        path: String,
        /// The name of the unsupported language.
        language: String,
    },

    /// A compiler, interpreter or other required tool is not on the `PATH`.
    #[error(
        "{language} solutions need `{tool}`, which is not on the PATH; install it and grade again"
    )]
    MissingTool {
        /// The name of the solution's language.
        language: &'static str,
        /// The name of the missing executable.
        tool: &'static str,
    },

    /// The program of an external command cannot be found. The field is the program's name.
    #[error("cannot run {0}: it is not installed, or is not executable")]
    MissingCommand(String),

    /// The solution uses a library that is neither installed nor submitted.
    #[error(
        "the solution uses `{name}`, which is neither installed nor part of the submission; {remedy}"
    )]
    MissingLibrary {
        /// The library's name.
        name: String,
        /// How to provide a library for the solution's language.
        remedy: &'static str,
    },

    /// The solution failed on a toolchain that is older than LeetCode's.
    #[error(
        "the solution failed on {tool} {version}, which is older than LeetCode's {baseline}, so it \
         may use newer features. Install {tool} {baseline} or later and grade again, or pass \
         --allow-old-toolchain to score the submission with {tool} {version}\n{diagnostics}"
    )]
    OutdatedToolchain {
        /// The name of the compiler or interpreter.
        tool: &'static str,
        /// The installed version of `tool`.
        version: Version,
        /// The oldest version of `tool` that has every feature that LeetCode supports.
        baseline: Version,
        /// The error output of the failed build or load. It is empty after a crash on a test case.
        diagnostics: String,
    },

    /// The toolchain is too old to run a known-valid solution.
    #[error(
        "{tool} {version} is too old to run any solution; install {tool} {baseline} or later \
         and grade again"
    )]
    UnusableToolchain {
        /// The name of the compiler or interpreter.
        tool: &'static str,
        /// The installed version of `tool`.
        version: Version,
        /// The oldest version of `tool` that has every feature that LeetCode supports.
        baseline: Version,
    },

    /// The toolchain fails on a known-valid solution, or on a query about its installation.
    #[error(
        "`{tool}` fails on this host even for a known-valid solution; \
         repair its installation or raise this host's limits, and grade again\n{diagnostics}"
    )]
    BrokenToolchain {
        /// The name of the compiler or interpreter.
        tool: &'static str,
        /// The error output of the failed run.
        diagnostics: String,
    },

    /// A limit of the host may have caused the failure.
    #[error(transparent)]
    HostLimit(#[from] HostLimit),

    /// A submitted file or directory cannot be read.
    #[error("cannot read {path}: {cause}; make it readable and grade again")]
    Unreadable {
        /// The path within the submission.
        path: String,
        /// The I/O error's message.
        cause: String,
    },

    /// The grader itself had an I/O error.
    #[error("the grader failed: {0}; fix the cause and grade again")]
    Io(Arc<io::Error>),
}

impl GradingError {
    /// Returns the status that reports show for this error.
    pub fn get_status(&self) -> Status {
        match self {
            Self::NoFiles
            | Self::NoDefinition { .. }
            | Self::FileTooLarge { .. }
            | Self::SubmissionTooLarge { .. }
            | Self::InvalidArchive { .. }
            | Self::InvalidNotebook { .. } => Status::NoSource,
            Self::SeveralSolutions { .. }
            | Self::SeveralClasses { .. }
            | Self::IncompleteLoad { .. }
            | Self::WrongExtension { .. } => Status::AmbiguousSource,
            Self::UnsupportedLanguage { .. } => Status::UnsupportedLanguage,
            Self::MissingTool { .. } | Self::MissingCommand(_) | Self::MissingLibrary { .. } => {
                Status::MissingDependency
            }
            Self::OutdatedToolchain { .. }
            | Self::UnusableToolchain { .. }
            | Self::FeatureRequiresNewerToolchain { .. } => Status::OutdatedToolchain,
            Self::BrokenToolchain { .. }
            | Self::HostLimit(_)
            | Self::Unreadable { .. }
            | Self::Io(_) => Status::InternalError,
        }
    }
}

impl From<io::Error> for GradingError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

fn format_paths(paths: &[String]) -> String {
    const MAX_LISTED_PATHS: usize = 8;
    let (listed, omitted) = paths.split_at(paths.len().min(MAX_LISTED_PATHS));
    match omitted.len() {
        0 => listed.join(", "),
        count => format!("{} and {count} more", listed.join(", ")),
    }
}
