//! Locates each language's tools, once, and checks that they work.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use super::build::{BuildOptions, BuildOutcome, BuiltSolution, build_solution};
use super::languages::{LANGUAGES, Language, Version};
use super::limits::BUILD_LIMITS;
use super::session::{DriverSession, Session};
use super::submission::{Solution, SourceFile};
use super::{GradingError, Isolation, RunLimits};
use crate::escape::escape_control_characters;
use crate::grading::marking::Outcome;
use crate::grading::sets::TestCase;

/// The toolchains of all languages. Each is located when it is first needed.
pub struct Toolchains {
    isolation: Isolation,
    by_language_id: HashMap<&'static str, OnceLock<Result<Installation, GradingError>>>,
}

/// One language's tools, and the cached result of their smoke test.
struct Installation {
    tools: Tools,
    /// The smoke test's build if the test passed, or else its error. It is unset until the test has
    /// run.
    smoke_test: OnceLock<Result<BuiltSolution, GradingError>>,
}

/// One language's tools, and the isolation that they run in.
#[derive(Clone, Copy)]
pub struct Toolchain<'a> {
    pub language: &'static Language,
    pub isolation: &'a Isolation,
    installation: &'a Installation,
}

/// Where a language's tools are installed.
pub struct Tools {
    /// The compiler or the interpreter.
    pub executable: PathBuf,
    pub version: Version,
    /// For TypeScript, the tool that converts it to JavaScript.
    pub transpiler: Option<PathBuf>,
    /// The files and directories that a sandbox must mount.
    pub required_paths: Vec<PathBuf>,
    library_directories: Vec<PathBuf>,
}

impl Toolchains {
    /// Creates the toolchains, whose compilers and programs run under `isolation`.
    pub fn new(isolation: Isolation) -> Self {
        let by_language_id = LANGUAGES
            .iter()
            .map(|language| (language.id, OnceLock::new()))
            .collect();
        Self {
            isolation,
            by_language_id,
        }
    }

    /// Returns the toolchain of `language`. The result of the first call is cached, even if it is
    /// an error.
    pub(super) fn locate(
        &self,
        language: &'static Language,
    ) -> Result<Toolchain<'_>, GradingError> {
        let installation = self.by_language_id[language.id].get_or_init(|| {
            let tools = (language.locate_tools)()?;
            Ok(Installation {
                tools,
                smoke_test: OnceLock::new(),
            })
        });
        let installation = installation.as_ref().map_err(Clone::clone)?;
        Ok(Toolchain {
            language,
            isolation: &self.isolation,
            installation,
        })
    }
}

impl<'a> Toolchain<'a> {
    pub fn get_tools(self) -> &'a Tools {
        &self.installation.tools
    }

    /// Returns whether the installed version is older than the language's `baseline_version`.
    pub fn is_outdated(self) -> bool {
        self.get_tools().version < self.language.baseline_version
    }

    /// Builds and runs a known-valid solution, and returns its build. Later calls return the cached
    /// result.
    pub fn run_smoke_test(self) -> Result<&'a BuiltSolution, GradingError> {
        let result = self
            .installation
            .smoke_test
            .get_or_init(|| self.build_and_run_smoke_test());
        result.as_ref().map_err(Clone::clone)
    }

    fn build_and_run_smoke_test(self) -> Result<BuiltSolution, GradingError> {
        let language = self.language;
        let mut solution = Solution {
            language,
            main_file: SourceFile::new(
                format!("smoke_test.{}", language.tags[0]),
                language.smoke_test,
            ),
            other_files: Vec::new(),
            caveat: None,
        };
        let options = BuildOptions {
            limits: BUILD_LIMITS,
            cache: None,
            checks_memory: false,
        };
        let built = match build_solution(self, &mut solution, options)? {
            BuildOutcome::Built(built) => built,
            BuildOutcome::Failed(failure) => {
                return Err(self.build_smoke_test_error(failure.diagnostics));
            }
        };
        let test = TestCase::new("[[1]]".parse().expect("the literal is a valid grid"));
        let limits = RunLimits {
            timeout: Duration::from_secs(10),
            ..BUILD_LIMITS
        };
        let result = DriverSession::new(self, &built, limits)
            .run_test(&test)?
            .result;
        if result.outcome != Outcome::Passed {
            return Err(self.build_smoke_test_error(result.detail));
        }
        Ok(built)
    }

    fn build_smoke_test_error(self, diagnostics: String) -> GradingError {
        let tool = self.language.tool;
        if self.is_outdated() && self.language.smoke_test_needs_recent_version {
            let version = self.get_tools().version;
            return GradingError::UnusableToolchain {
                tool,
                version,
                baseline: self.language.baseline_version,
            };
        }
        GradingError::BrokenToolchain { tool, diagnostics }
    }
}

impl Tools {
    /// Creates the tools for `executable`. `version_text` is any text whose first number is the
    /// version of `executable`.
    pub fn new(executable: PathBuf, version_text: &str) -> Self {
        let mut tools = Self {
            executable: executable.clone(),
            version: Version::find_in(version_text).unwrap_or(Version::new(0, 0)),
            transpiler: None,
            required_paths: Vec::new(),
            library_directories: Vec::new(),
        };
        tools.add_executable(&executable);
        tools
    }

    /// Adds the installation directory of `executable` to `required_paths`. If `executable` is a
    /// symbolic link, the same is done for each path in the chain of links.
    pub fn add_executable(&mut self, executable: &Path) {
        const MAX_LINK_COUNT: usize = 40;
        let follow_link = |path: &PathBuf| {
            let target = path.parent()?.join(path.read_link().ok()?);
            if !target
                .components()
                .any(|component| component == Component::ParentDir)
            {
                return Some(target);
            }
            Some(
                target
                    .parent()?
                    .canonicalize()
                    .ok()?
                    .join(target.file_name()?),
            )
        };
        let chain =
            std::iter::successors(Some(executable.to_owned()), follow_link).take(MAX_LINK_COUNT);
        for path in chain.chain(executable.canonicalize()) {
            let bin_directory = path.parent().filter(|directory| directory.ends_with("bin"));
            let prefix = bin_directory
                .and_then(Path::parent)
                .filter(|prefix| prefix.parent().is_some());
            self.required_paths.push(prefix.unwrap_or(&path).to_owned());
        }
    }

    /// Adds `directory`, if it exists, to the library search path and to `required_paths`.
    pub fn add_library_directory(&mut self, directory: PathBuf) {
        if directory.is_dir() {
            self.required_paths.push(directory.clone());
            self.library_directories.push(directory);
        }
    }

    /// Returns the library directories in the format of PATH.
    pub fn join_library_directories(&self) -> OsString {
        std::env::join_paths(&self.library_directories).unwrap_or_default()
    }
}

pub fn find_tool(language: &Language, tool: &'static str) -> Result<PathBuf, GradingError> {
    let path = which::which(tool).map_err(|_| GradingError::MissingTool {
        language: language.name,
        tool,
    })?;
    Ok(std::path::absolute(path)?)
}

/// Runs one of the tools of `language`, without isolation, to query its installation.
pub fn run_tool(language: &Language, command: &mut Command) -> Result<Output, GradingError> {
    let diagnostics = match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(output),
        Ok(output) => format!(
            "{}: {:.400}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        ),
        Err(error) => error.to_string(),
    };
    let diagnostics = escape_control_characters(&diagnostics).into_owned();
    Err(GradingError::BrokenToolchain {
        tool: language.tool,
        diagnostics,
    })
}

/// Like [`run_tool`], but returns the first `N` lines of the output. Missing lines are empty.
pub fn query_tool<const N: usize>(
    language: &Language,
    command: &mut Command,
) -> Result<[String; N], GradingError> {
    let stdout = String::from_utf8_lossy_owned(run_tool(language, command)?.stdout);
    let mut lines = stdout.lines();
    Ok(std::array::from_fn(|_| {
        lines.next().unwrap_or_default().to_owned()
    }))
}
