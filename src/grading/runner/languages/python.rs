//! Python, run by the interpreter of the active environment.

use std::path::PathBuf;
use std::process::Command;

use regex::regex;

use super::{
    BuildContext, BuildPlan, Language, Syntax, Version, move_to_source_directory, rename_main_file,
};
use crate::grading::runner::GradingError;
use crate::grading::runner::isolation::Invocation;
use crate::grading::runner::submission::SourceFile;
use crate::grading::runner::toolchain::{Tools, find_tool, query_tool};

pub static PYTHON: Language = Language {
    name: "Python",
    id: "python",
    tags: &["py", "py3", "pyw", "python", "python3"],
    syntax: Syntax::Python,
    requires_imports_first: false,
    get_definition_pattern: || {
        regex!(r"\bdef\s+(?<name>hasValidPath|has_valid_path)\b|\bhasValidPath\s*=[^=]")
    },
    get_signature_pattern: || {
        regex!(
            r"\bdef\s+(hasValidPath|has_valid_path)\s*\([^()]*\)\s*(->[^:\n]+)?:[ \t]*(\n|return\b)"
        )
    },
    tool: "python3",
    baseline_version: Version::new(3, 11),
    is_interpreted: true,
    uses_build_cache: false,
    supports_memory_checks: false,
    locate_tools,
    plan_builds,
    find_missing_library: |_| None,
    library_remedy: "install it in the active Python environment, or add its file to the \
        submission's directory, and grade again",
    smoke_test: "def hasValidPath(grid: list[list[int]]): return True",
    smoke_test_needs_recent_version: true,
    signature: "def hasValidPath(self, grid: List[List[int]]) -> bool",
    inserted_code: None,
};

/// A script that prints the interpreter's version and paths. It imports only modules that are
/// already loaded, so that no file in the current directory is run.
const QUERY_SCRIPT: &str = "import site, sys
print(sys.version.split()[0], sys.executable, sys.prefix, sys.base_prefix, sep='\\n')
print(site.getusersitepackages() if site.ENABLE_USER_SITE else '')";

fn locate_tools() -> Result<Tools, GradingError> {
    let launcher = find_tool(&PYTHON, "python3")?;
    let [version, executable, prefix, base_prefix, user_site] = query_tool(
        &PYTHON,
        Command::new(launcher).args(["-E", "-c", QUERY_SCRIPT]),
    )?;
    // The path is not canonicalised, because a virtual environment's interpreter is a symbolic link.
    let mut tools = Tools::new(executable.into(), &version);
    tools
        .required_paths
        .extend([prefix, base_prefix].map(PathBuf::from));
    if !user_site.is_empty() {
        tools.add_library_directory(user_site.into());
    }
    Ok(tools)
}

fn plan_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let main_file = rename_main_file(context.solution, "py");
    let mut files: Vec<_> = context
        .solution
        .other_files
        .iter()
        .map(move_to_source_directory)
        .collect();
    files.push(main_file);
    for file in &mut files {
        // Each directory becomes a package, whose name cannot contain a dot.
        file.path = file.get_directory().replace('.', "_") + file.get_name();
    }
    let main_path = files[files.len() - 1].path.clone();
    files.push(SourceFile::new(
        "driver.py",
        include_str!("../drivers/driver.py"),
    ));

    let run = Invocation::new(&context.tools.executable)
        .args(["-B", "-s"])
        .arg(context.directory.join("driver.py"))
        .arg(main_path)
        .env("PYTHONPATH", context.tools.join_library_directories())
        .env("PYTHONHASHSEED", "0")
        .env("PYTHONUTF8", "1")
        // NumPy would otherwise start a thread for each of the host's cores.
        .env("OPENBLAS_NUM_THREADS", "1")
        .env("OMP_NUM_THREADS", "1");
    vec![BuildPlan {
        files,
        compile: None,
        run,
    }]
}

/// Returns whether `text` uses Python 2's syntax or names. Students may submit such code, because
/// LeetCode offers Python 2 under the name "Python".
pub fn is_python_2(text: &str) -> bool {
    let pattern =
        regex!(r#"(?m)\bxrange\(|\.iter(items|keys|values)\(|\bsys\.maxint\b|^\s*print +[\w"']"#);
    pattern.is_match(&Syntax::Python.mask_comments(text))
}
