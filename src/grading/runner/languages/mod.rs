//! The supported languages. Each has a submodule, and a driver in `drivers/`. In these modules,
//! *the method* is `hasValidPath`, and *masked code* is source code whose comments and string
//! literals are replaced with spaces.
//!
//! A driver reads one grid per line from descriptor 3, as rows of digits separated by spaces. On
//! descriptor 4 it writes `ready` once the solution is loaded, and then one answer for each grid.
//! Before `ready` or an answer, it may write a [`Notice`](super::supervisor::Notice), such as
//! `missing-library NAME`.
//!
//! After an exception, a driver writes the message and the stack frames of the solution to standard
//! error, as `submission/FILE:LINE`, and exits. If the variable `STREETGRID_CATCH_EXCEPTIONS` is set,
//! it answers `exception` and continues instead, except in C and C++.

mod c_family;
mod go;
mod java;
mod javascript;
mod python;
mod rust;
mod syntax;
mod version;

use std::path::Path;

use regex::{Regex, regex};

pub use syntax::Syntax;
pub use version::Version;

use super::isolation::Invocation;
use super::submission::{Solution, SourceFile};
use super::toolchain::Tools;
use super::{GradingError, RunLimits};

/// The supported languages, in the order in which [`Language::detect`] tries them.
pub static LANGUAGES: [&Language; 8] = [
    &python::PYTHON,
    &c_family::CPP,
    &c_family::C,
    &java::JAVA,
    &go::GO,
    &rust::RUST,
    &javascript::TYPESCRIPT,
    &javascript::JAVASCRIPT,
];

/// The directory, within a build directory, that holds the submission's files.
pub const SOURCE_DIRECTORY: &str = "submission";

/// A supported language: how to recognise, build and run its solutions.
pub struct Language {
    pub name: &'static str,
    /// The language's identifier in reports.
    pub id: &'static str,
    /// The language's file extensions, and its other names in Markdown fences and notebooks.
    pub tags: &'static [&'static str],
    pub syntax: Syntax,
    /// Whether imports precede all declarations. If so, the solution's Markdown code block is
    /// placed before the blocks that it depends on.
    pub requires_imports_first: bool,
    /// Returns a pattern that matches any definition of the method in masked code. If the build
    /// needs the method's name, the pattern captures it in the group `name`.
    pub get_definition_pattern: fn() -> &'static Regex,
    /// Returns a pattern that matches the signature of LeetCode's starter code for this language,
    /// and no signature of another language.
    pub get_signature_pattern: fn() -> &'static Regex,
    /// The compiler or interpreter whose version is compared with `baseline_version`.
    pub tool: &'static str,
    /// The oldest version of `tool` that has every feature that LeetCode supports.
    pub baseline_version: Version,
    /// Whether a feature that `tool` lacks fails at run time, and not in the build.
    pub is_interpreted: bool,
    /// Whether each build starts with a copy of the smoke test's compiler cache, because the
    /// compiler is slow without one.
    pub uses_build_cache: bool,
    /// Whether `plan_builds` implements [`BuildContext::checks_memory`].
    pub supports_memory_checks: bool,
    pub locate_tools: fn() -> Result<Tools, GradingError>,
    /// Returns the ways to build a solution, in the order in which they are tried.
    pub plan_builds: fn(&BuildContext<'_>) -> Vec<BuildPlan>,
    /// Finds the name of a missing library in a compiler's diagnostics.
    pub find_missing_library: fn(diagnostics: &str) -> Option<String>,
    /// The remedy that the error message for a missing library gives.
    pub library_remedy: &'static str,
    /// A valid solution that returns true. If it fails, the toolchain is the cause.
    pub smoke_test: &'static str,
    /// Whether an old version of `tool` can be the reason why the smoke test fails.
    pub smoke_test_needs_recent_version: bool,
    /// The signature of the method in LeetCode's starter code.
    pub signature: &'static str,
    /// The code that a build inserts into a line of the solution. It is hidden in diagnostics.
    pub inserted_code: Option<&'static str>,
}

/// The inputs from which a language creates its build plans.
pub struct BuildContext<'a> {
    pub solution: &'a Solution,
    pub tools: &'a Tools,
    /// The absolute path of the build directory, in which the compiler starts.
    pub directory: &'a Path,
    pub limits: RunLimits,
    /// Whether the program must stop at an invalid memory access and report its line.
    pub checks_memory: bool,
}

/// One way to build and run a solution.
pub struct BuildPlan {
    /// The files to write into the build directory. If two have the same path, the later is kept.
    pub files: Vec<SourceFile>,
    /// The compiler's command, or `None` if the solution needs no compilation.
    pub compile: Option<Invocation>,
    pub run: Invocation,
}

/// The method's definition in a solution.
struct Definition {
    name: String,
    /// The byte offset of the name.
    offset: usize,
}

impl Language {
    pub fn from_tag(tag: &str) -> Option<&'static Self> {
        LANGUAGES
            .into_iter()
            .find(|language| language.tags.contains(&tag))
    }

    /// Returns the language that the name of `file` indicates. Every extension is considered, from
    /// last to first, because Notepad saves `solution.py` as `solution.py.txt`.
    pub fn from_file(file: &SourceFile) -> Option<&'static Self> {
        let name = file.get_name().to_lowercase();
        let mut extensions = name
            .split('.')
            .skip(1)
            .collect::<Vec<_>>()
            .into_iter()
            .rev();
        let language = extensions.find_map(Self::from_tag)?;
        // C and C++ share this extension.
        if file.get_extension() == "h" && c_family::C.has_signature(&file.text) {
            return Some(&c_family::C);
        }
        Some(language)
    }

    /// Detects the language of `text` from the method's signature.
    pub fn detect(text: &str) -> Option<&'static Self> {
        LANGUAGES
            .into_iter()
            .find(|language| language.has_signature(text))
    }

    pub fn defines_method(&self, text: &str) -> bool {
        (self.get_definition_pattern)().is_match(&self.syntax.mask_comments_and_strings(text))
    }

    /// Returns an error if `file`, which is graded as this language, appears to be written in
    /// another language or in Python 2.
    pub fn find_other_dialect(&self, file: &SourceFile) -> Option<GradingError> {
        let path = file.path.clone();
        if self.id == python::PYTHON.id && python::is_python_2(&file.text) {
            return Some(GradingError::UnsupportedLanguage {
                path,
                language: "Python 2".to_owned(),
            });
        }
        if self.has_signature(&file.text) {
            return None;
        }
        let detected = Self::detect(&file.text)?;
        // JavaScript is valid TypeScript.
        let is_subset =
            self.id == javascript::TYPESCRIPT.id && detected.id == javascript::JAVASCRIPT.id;
        (!is_subset).then_some(GradingError::WrongExtension {
            path,
            extension_language: self.name,
            detected_language: detected.name,
        })
    }

    /// Formats the `diagnostics` of a failed build or load for the student. It removes
    /// `inserted_code`, and appends the expected signature if `file` does not contain it.
    pub fn explain_startup_error(&self, diagnostics: &str, file: &SourceFile) -> String {
        let diagnostics = match self.inserted_code {
            Some(code) => hide_inserted_code(diagnostics, code),
            None => diagnostics.to_owned(),
        };
        let remove_whitespace = |text: &str| text.split_whitespace().collect::<String>();
        if remove_whitespace(&file.text).contains(&remove_whitespace(self.signature)) {
            return diagnostics;
        }
        format!(
            "{}\n\n{}\n",
            diagnostics.trim_end(),
            self.describe_signature()
        )
    }

    pub fn describe_signature(&self) -> String {
        format!("The expected signature is `{}`.", self.signature)
    }

    /// Returns whether `text` defines the method with the parameters of LeetCode's starter code.
    pub fn has_signature(&self, text: &str) -> bool {
        (self.get_signature_pattern)().is_match(&self.syntax.mask_comments_and_strings(text))
    }

    fn list_definitions(&self, masked_code: &str) -> Vec<Definition> {
        let definitions = (self.get_definition_pattern)().captures_iter(masked_code);
        let names = definitions.filter_map(|definition| definition.name("name"));
        names
            .map(|name| Definition {
                name: name.as_str().to_owned(),
                offset: name.start(),
            })
            .collect()
    }

    /// Returns the name of the method that `text` defines. This is for languages without classes.
    fn select_function_name(&self, text: &str) -> String {
        let definitions = self.list_definitions(&self.syntax.mask_comments_and_strings(text));
        let names = definitions.into_iter().map(|definition| definition.name);
        select_callee(names.collect(), "hasValidPath")
    }
}

/// Selects the callee that the driver calls, from the `callees` that a solution defines. It is the
/// first that ends with `leetcode_callee`, or else the only one. If neither exists, the result is
/// `leetcode_callee`, so that the compiler reports it as undefined.
fn select_callee(mut callees: Vec<String>, leetcode_callee: &str) -> String {
    callees.dedup();
    let matching_callee = callees
        .iter()
        .find(|callee| callee.ends_with(leetcode_callee));
    match (matching_callee, &callees[..]) {
        (Some(callee), _) | (None, [callee]) => callee.clone(),
        _ => leetcode_callee.to_owned(),
    }
}

/// Removes `code` from each line of `diagnostics` that quotes it, and shifts the column marker
/// (`^`) in the next line by the same width.
fn hide_inserted_code(diagnostics: &str, code: &str) -> String {
    let indentation = " ".repeat(code.len());
    let mut text = String::new();
    let mut follows_quote = false;
    for line in diagnostics.split_inclusive('\n') {
        let removed_text = if follows_quote { &indentation } else { code };
        text += &line.replacen(removed_text, "", 1);
        follows_quote = line.contains(code);
    }
    text
}

/// Formats the names of the supported languages as a list for an error message.
pub fn format_names() -> String {
    let [names @ .., last_name] = LANGUAGES.map(|language| language.name);
    format!("{} or {last_name}", names.join(", "))
}

/// Returns whether `text` contains the method's name in any naming convention.
pub fn mentions_method(text: &str) -> bool {
    regex!(r"[hH]asValidPath|has_valid_path|has-valid-path").is_match(text)
}

/// Returns the name of the unsupported language that has this extension or tag.
pub fn find_unsupported_name(tag: &str) -> Option<&'static str> {
    Some(match tag {
        "cs" | "csharp" | "c#" => "C#",
        "dart" => "Dart",
        "erl" | "erlang" => "Erlang",
        "ex" | "exs" | "elixir" => "Elixir",
        "groovy" => "Groovy",
        "hs" | "haskell" => "Haskell",
        "htm" | "html" => "HTML",
        "jl" | "julia" => "Julia",
        "kt" | "kts" | "kotlin" => "Kotlin",
        "lua" => "Lua",
        "m" | "matlab" => "MATLAB or Objective-C",
        "ml" | "ocaml" => "OCaml",
        "php" => "PHP",
        "pl" | "perl" => "Perl",
        "r" => "R",
        "rb" | "ruby" => "Ruby",
        "rkt" | "racket" => "Racket",
        "rtf" => "RTF",
        "scala" => "Scala",
        "swift" => "Swift",
        "tex" => "LaTeX",
        "zig" => "Zig",
        _ => return None,
    })
}

/// Returns whether `name`, a result of [`find_unsupported_name`], is a document format and not a
/// programming language.
pub fn is_document_format(name: &str) -> bool {
    matches!(name, "HTML" | "RTF" | "LaTeX")
}

/// Returns a copy of `file` whose path is below [`SOURCE_DIRECTORY`].
fn move_to_source_directory(file: &SourceFile) -> SourceFile {
    SourceFile::new(format!("{SOURCE_DIRECTORY}/{}", file.path), &file.text)
}

/// Returns a copy of the main file below [`SOURCE_DIRECTORY`], with `extension` as its only
/// extension. The stem gets the suffix `_main` if it is empty or if another file has that path.
fn rename_main_file(solution: &Solution, extension: &str) -> SourceFile {
    let file = &solution.main_file;
    let stem = file.get_stem();
    let path = format!(
        "{SOURCE_DIRECTORY}/{}{stem}.{extension}",
        file.get_directory()
    );
    let is_path_in_use = |path: &str| {
        solution
            .other_files
            .iter()
            .any(|other| path == format!("{SOURCE_DIRECTORY}/{}", other.path))
    };
    if stem.is_empty() || is_path_in_use(&path) {
        let path = format!(
            "{SOURCE_DIRECTORY}/{}{stem}_main.{extension}",
            file.get_directory()
        );
        return SourceFile::new(path, &file.text);
    }
    SourceFile::new(path, &file.text)
}

/// Returns the other files of `solution` that have one of `extensions`, below [`SOURCE_DIRECTORY`].
fn select_other_files(solution: &Solution, extensions: &[&str]) -> Vec<SourceFile> {
    let files = solution
        .other_files
        .iter()
        .filter(|file| extensions.contains(&file.get_extension().as_str()));
    files.map(move_to_source_directory).collect()
}
