//! Writes a solution and its driver into a temporary directory, and compiles them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use regex::regex;
use walkdir::WalkDir;

use super::isolation::{Invocation, RequiredPaths};
use super::languages::{BuildContext, BuildPlan, SOURCE_DIRECTORY};
use super::limits::BUILD_LIMITS;
use super::session::describe_limit;
use super::submission::Solution;
use super::supervisor::{Reply, Supervisor};
use super::toolchain::Toolchain;
use super::{GradingError, RunLimits, host_limits};
use crate::grading::temp_directory::TempDirectory;

/// The name of the compiler's cache directory within a build directory.
pub const CACHE_DIRECTORY: &str = "cache";

/// The maximum number of missing libraries whose imports are removed before a build counts as
/// failed.
const MAX_REMOVED_IMPORT_COUNT: usize = 4;

/// A solution that is ready to run. Dropping it removes its build directory.
pub struct BuiltSolution {
    pub directory: PathBuf,
    /// The command that starts the driver.
    pub run: Invocation,
    /// The parent of `directory`. Its permissions deny other users access to the build.
    _temp_directory: TempDirectory,
}

#[derive(Clone, Copy)]
pub struct BuildOptions<'a> {
    /// The limits under which the solution will run.
    pub limits: RunLimits,
    /// A compiler cache that is copied into the build directory.
    pub cache: Option<&'a Path>,
    /// Whether the program stops at an invalid memory access and reports its line.
    pub checks_memory: bool,
}

pub enum BuildOutcome {
    Built(BuiltSolution),
    Failed(BuildFailure),
}

pub struct BuildFailure {
    /// The compiler's output, with control characters escaped.
    pub diagnostics: String,
    /// A library that the solution needs and that is not installed.
    pub missing_library: Option<String>,
}

impl BuiltSolution {
    /// Rewrites each path in `message` so that it is relative to the submission, and not to the
    /// build directory.
    pub fn shorten_paths(&self, message: &str) -> String {
        shorten_paths(message, &self.directory)
    }
}

/// Builds `solution`. If a library is missing, its imports are removed from `solution` and the
/// build is retried, because code editors add imports that the code does not use.
pub fn build_solution(
    toolchain: Toolchain<'_>,
    solution: &mut Solution,
    options: BuildOptions<'_>,
) -> Result<BuildOutcome, GradingError> {
    let mut first_missing_library = None;
    let mut removed_import_count = 0;
    loop {
        let failure = match try_each_plan(toolchain, solution, options)? {
            BuildOutcome::Failed(failure) => failure,
            built => return Ok(built),
        };
        let can_retry = removed_import_count < MAX_REMOVED_IMPORT_COUNT
            && failure
                .missing_library
                .as_ref()
                .is_some_and(|name| remove_imports(solution, name));
        first_missing_library = first_missing_library.or(failure.missing_library);
        if !can_retry {
            return Ok(BuildOutcome::Failed(BuildFailure {
                diagnostics: failure.diagnostics,
                missing_library: first_missing_library,
            }));
        }
        removed_import_count += 1;
    }
}

/// Tries the language's build plans in order. Returns the first successful build or, if all fail,
/// the failure of the first plan.
pub fn try_each_plan(
    toolchain: Toolchain<'_>,
    solution: &Solution,
    options: BuildOptions<'_>,
) -> Result<BuildOutcome, GradingError> {
    let temp_directory = TempDirectory::new_in(&env::temp_dir()).map_err(explain_write_error)?;
    let directory = temp_directory.path().join("build");
    let context = BuildContext {
        solution,
        tools: toolchain.get_tools(),
        directory: &directory,
        limits: options.limits,
        checks_memory: options.checks_memory,
    };
    let mut first_diagnostics = None;
    for plan in (toolchain.language.plan_builds)(&context) {
        write_files(&plan, &directory, options.cache).map_err(explain_write_error)?;
        toolchain.isolation.grant_access(&directory)?;
        let Some(diagnostics) = compile(toolchain, &plan, &directory)? else {
            return Ok(BuildOutcome::Built(BuiltSolution {
                directory,
                run: plan.run,
                _temp_directory: temp_directory,
            }));
        };
        host_limits::check_free_space(&env::temp_dir())?;
        first_diagnostics.get_or_insert(shorten_paths(&diagnostics, &directory));
        fs::remove_dir_all(&directory)?;
    }
    let diagnostics = first_diagnostics.unwrap_or_default();
    Ok(BuildOutcome::Failed(BuildFailure {
        missing_library: (toolchain.language.find_missing_library)(&diagnostics),
        diagnostics,
    }))
}

/// Runs the compiler of `plan`, if it has one. Returns the diagnostics if the compiler fails.
fn compile(
    toolchain: Toolchain<'_>,
    plan: &BuildPlan,
    directory: &Path,
) -> Result<Option<String>, GradingError> {
    let Some(invocation) = &plan.compile else {
        return Ok(None);
    };
    let paths = RequiredPaths {
        toolchain: &toolchain.get_tools().required_paths,
        build_directory: directory,
        is_compiler: true,
    };
    let config = toolchain
        .isolation
        .configure(invocation, &paths, BUILD_LIMITS.memory_bytes);
    let response = Supervisor::start(&config)?.call(String::new(), BUILD_LIMITS.timeout)?;
    Ok(match response.reply {
        Reply::Exited { code: 0, .. } => None,
        Reply::Exited { stderr, .. } => Some(stderr.head),
        Reply::LimitExceeded(limit) => Some(format!(
            "The compiler was stopped: {}.\n",
            describe_limit(limit, BUILD_LIMITS)
        )),
        _ => Some("The compiler wrote unexpected output.\n".to_owned()),
    })
}

fn write_files(plan: &BuildPlan, directory: &Path, cache: Option<&Path>) -> io::Result<()> {
    for file in &plan.files {
        fs::create_dir_all(directory.join(file.get_directory()))?;
        fs::write(directory.join(&file.path), &file.text)?;
    }
    // Each build gets a copy, because a shared cache would let one submission affect another.
    if let Some(cache) = cache {
        for entry in WalkDir::new(cache) {
            let entry = entry?;
            let relative_path = entry
                .path()
                .strip_prefix(cache)
                .expect("the entry is below its root");
            let destination = directory.join(CACHE_DIRECTORY).join(relative_path);
            if entry.file_type().is_dir() {
                fs::create_dir_all(destination)?;
            } else {
                fs::copy(entry.path(), destination)?;
            }
        }
    }
    Ok(())
}

/// Converts an error from writing to the temporary directory, and reports a full disk as such.
fn explain_write_error(error: io::Error) -> GradingError {
    let temp_directory = env::temp_dir();
    if let Err(limit) = host_limits::check_free_space(&temp_directory) {
        return limit.into();
    }
    let message = format!(
        "cannot write to the temporary directory {}: {error}",
        temp_directory.display()
    );
    io::Error::new(error.kind(), message).into()
}

/// Replaces each line that imports `library` with an empty line. Returns whether any line was
/// replaced.
fn remove_imports(solution: &mut Solution, library: &str) -> bool {
    let import_line = regex!(r"(?m)^[ \t]*(#[ \t]*include|import|use|extern crate|(pub )?mod)\b.*");
    let mut was_removed = false;
    for file in std::iter::once(&mut solution.main_file).chain(&mut solution.other_files) {
        let text = import_line.replace_all(&file.text, |line: &regex::Captures<'_>| {
            let is_match = mentions_name(&line[0], library);
            was_removed |= is_match;
            if is_match {
                String::new()
            } else {
                line[0].to_owned()
            }
        });
        file.text = text.into_owned();
    }
    was_removed
}

/// Returns whether `name` occurs in `line` without being part of a longer identifier.
fn mentions_name(line: &str, name: &str) -> bool {
    let is_identifier_character = |character: char| character.is_alphanumeric() || character == '_';
    line.match_indices(name).any(|(start, _)| {
        !line[..start].ends_with(is_identifier_character)
            && !line[start + name.len()..].starts_with(is_identifier_character)
    })
}

fn shorten_paths(message: &str, directory: &Path) -> String {
    let message = message.replace(&format!("{}/", directory.display()), "");
    message
        .replace(&format!("./{SOURCE_DIRECTORY}/"), "")
        .replace(&format!("/{SOURCE_DIRECTORY}/"), "")
        .replace(&format!("{SOURCE_DIRECTORY}/"), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_name_does_not_match_part_of_an_identifier() {
        assert!(mentions_name("use rand::Rng;", "rand"));
        assert!(!mentions_name("use crate::operand::Kind;", "rand"));
        assert!(!mentions_name("use random_walk::Kind;", "rand"));
    }
}
