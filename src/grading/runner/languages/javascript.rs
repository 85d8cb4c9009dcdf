//! JavaScript and TypeScript, run by Node.js.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::{Regex, regex};

use super::syntax::erase_matches;
use super::{
    BuildContext, BuildPlan, Language, Syntax, Version, rename_main_file, select_other_files,
};
use crate::grading::runner::GradingError;
use crate::grading::runner::isolation::Invocation;
use crate::grading::runner::submission::SourceFile;
use crate::grading::runner::toolchain::{Tools, find_tool, query_tool};

const BASELINE_VERSION: Version = Version::new(22, 0);
const LIBRARY_REMEDY: &str = "install it with `npm install --global` or in a directory on NODE_PATH, \
    or add its file to the submission's directory, and grade again";
const SMOKE_TEST: &str = "var hasValidPath = (grid) => true;";

pub static JAVASCRIPT: Language = Language {
    name: "JavaScript",
    id: "javascript",
    tags: &["js", "cjs", "mjs", "javascript"],
    syntax: Syntax::JavaScript,
    requires_imports_first: false,
    get_definition_pattern,
    get_signature_pattern: || {
        regex!(
            r"\bfunction\s+hasValidPath\s*\(\s*\w+\s*\)|\bhasValidPath\s*=\s*(function\s*\(\s*\w+\s*\)|\(?\s*\w+\s*\)?\s*=>)"
        )
    },
    tool: "node",
    baseline_version: BASELINE_VERSION,
    is_interpreted: true,
    uses_build_cache: false,
    supports_memory_checks: false,
    locate_tools: || locate_node(&JAVASCRIPT),
    plan_builds: plan_javascript_builds,
    find_missing_library: |_| None,
    library_remedy: LIBRARY_REMEDY,
    smoke_test: SMOKE_TEST,
    smoke_test_needs_recent_version: true,
    signature: "var hasValidPath = function(grid)",
    inserted_code: Some(SCOPE_ACCESSOR),
};

pub static TYPESCRIPT: Language = Language {
    name: "TypeScript",
    id: "typescript",
    tags: &["ts", "cts", "mts", "typescript"],
    syntax: Syntax::JavaScript,
    requires_imports_first: false,
    get_definition_pattern,
    get_signature_pattern: || {
        regex!(r"\bhasValidPath\s*(=\s*(function\s*)?)?\(\s*\w+\s*:\s*number\[\]\[\]")
    },
    tool: "node",
    baseline_version: BASELINE_VERSION,
    is_interpreted: true,
    uses_build_cache: false,
    supports_memory_checks: false,
    locate_tools: locate_typescript_tools,
    plan_builds: plan_typescript_builds,
    find_missing_library: |diagnostics| {
        Some(regex!(r#"Could not resolve "(.+)""#).captures(diagnostics)?[1].to_owned())
    },
    library_remedy: LIBRARY_REMEDY,
    smoke_test: SMOKE_TEST,
    smoke_test_needs_recent_version: true,
    signature: "function hasValidPath(grid: number[][]): boolean",
    inserted_code: None,
};

/// Code that gives the driver access to the module's top-level definitions. It is inserted before
/// the solution's code, so it works even if a top-level statement throws. It has no line break, so
/// line numbers do not change.
const SCOPE_ACCESSOR: &str = "globalThis.streetgridGetDefinitions = () => ({ \
    hasValidPath: typeof hasValidPath === 'undefined' ? undefined : hasValidPath, \
    has_valid_path: typeof has_valid_path === 'undefined' ? undefined : has_valid_path, \
    Solution: typeof Solution === 'undefined' ? undefined : Solution }); ";

const MODULE_EXTENSIONS: [&str; 7] = ["js", "cjs", "mjs", "json", "ts", "cts", "mts"];

fn get_definition_pattern() -> &'static Regex {
    regex!(
        r"(?xm)
        \bfunction\s+(hasValidPath|has_valid_path)\b
        | \b(hasValidPath|has_valid_path)\s*(:[^\n;]+?)?[=:]\s*(function\b|\(|\w+\s*=>)
        | (^|[{,])\s*((static|public)\s+)*hasValidPath\s*\([^()]*\)\s*(:\s*\w+\s*)?\{"
    )
}

fn locate_node(language: &'static Language) -> Result<Tools, GradingError> {
    let mut command = Command::new(find_tool(language, "node")?);
    command.args(["-p", "process.version + '\\n' + process.execPath"]);
    let [version, executable] = query_tool(language, &mut command)?;
    let mut tools = Tools::new(PathBuf::from(&executable), &version);
    let node_path = std::env::var_os("NODE_PATH").unwrap_or_default();
    for directory in std::env::split_paths(&node_path).filter_map(|path| path.canonicalize().ok()) {
        tools.add_library_directory(directory);
    }
    // Add the directories in which `npm install --global` and Debian install packages.
    if let Some(prefix) = Path::new(&executable).ancestors().nth(2) {
        tools.add_library_directory(prefix.join("lib/node_modules"));
    }
    tools.add_library_directory("/usr/local/lib/node_modules".into());
    tools.add_library_directory("/usr/share/nodejs".into());
    Ok(tools)
}

fn locate_typescript_tools() -> Result<Tools, GradingError> {
    let mut tools = locate_node(&TYPESCRIPT)?;
    let transpiler = find_tool(&TYPESCRIPT, "esbuild")?;
    tools.add_executable(&transpiler);
    tools.transpiler = Some(transpiler);
    Ok(tools)
}

fn plan_javascript_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let mut main_file = rename_main_file(context.solution, "js");
    let code = Syntax::JavaScript.mask_comments_and_strings(&main_file.text);
    if !regex!(r"(?m)^\s*import\b[^(]|\bimport\.meta\b").is_match(&code) {
        // The file has no ES imports. Removing its `export` keywords makes it a CommonJS module,
        // which runs in sloppy mode, as on LeetCode.
        let export = regex!(r"(?m)^export\s+(\{[^}]*\};?|default\s+)?");
        main_file.text = erase_matches(&main_file.text, &code, export);
    }
    let run = build_node_invocation(context, &main_file.path);
    vec![BuildPlan {
        files: list_files(context, main_file),
        compile: None,
        run,
    }]
}

fn plan_typescript_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let main_file = rename_main_file(context.solution, "ts");
    let compile = context.tools.transpiler.as_ref().map(|esbuild| {
        Invocation::new(esbuild)
            .arg(format!("./{}", main_file.path))
            .args([
                "--bundle",
                "--packages=external",
                "--platform=node",
                "--outfile=solution.cjs",
            ])
            .args(["--log-level=error", "--color=false"])
            .args(["--sourcemap=inline", "--sources-content=false"])
            .env("GOMAXPROCS", "2")
    });
    let run = build_node_invocation(context, "solution.cjs");
    vec![BuildPlan {
        files: list_files(context, main_file),
        compile,
        run,
    }]
}

/// Lists the files of the build: the submission's modules, `main_file` with [`SCOPE_ACCESSOR`], and
/// the driver.
fn list_files(context: &BuildContext<'_>, mut main_file: SourceFile) -> Vec<SourceFile> {
    let mut files = select_other_files(context.solution, &MODULE_EXTENSIONS);
    // These configuration files would override the detection of the module type, or refer to tools
    // that are not installed.
    files.retain(|file| {
        !matches!(
            file.get_name(),
            "package.json" | "tsconfig.json" | "jsconfig.json"
        )
    });
    main_file.text = format!(
        "{SCOPE_ACCESSOR}{}",
        regex!(r"\A#!.*").replace(&main_file.text, "")
    );
    files.push(main_file);
    files.push(SourceFile::new(
        "driver.cjs",
        include_str!("../drivers/driver.cjs"),
    ));
    // An empty package.json stops Node.js from using one from a parent directory.
    files.push(SourceFile::new("package.json", "{}"));
    files
}

fn build_node_invocation(context: &BuildContext<'_>, module_path: &str) -> Invocation {
    Invocation::new(&context.tools.executable)
        .args(["--no-warnings", "--enable-source-maps"])
        .arg(context.directory.join("driver.cjs"))
        .arg(context.directory.join(module_path))
        .arg((context.limits.memory_bytes >> 20).to_string())
        .env("NODE_PATH", context.tools.join_library_directories())
}
