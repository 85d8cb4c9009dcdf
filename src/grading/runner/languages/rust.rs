//! Rust, built with `rustc`.

use std::path::Path;
use std::process::Command;

use regex::regex;

use super::syntax::{erase_matches, list_enclosing_scopes};
use super::{
    BuildContext, BuildPlan, Language, Syntax, Version, rename_main_file, select_callee,
    select_other_files,
};
use crate::grading::runner::GradingError;
use crate::grading::runner::isolation::Invocation;
use crate::grading::runner::submission::SourceFile;
use crate::grading::runner::toolchain::{Tools, find_tool, query_tool};

pub static RUST: Language = Language {
    name: "Rust",
    id: "rust",
    tags: &["rs", "rust"],
    syntax: Syntax::C,
    requires_imports_first: true,
    get_definition_pattern: || {
        regex!(r"\bfn\s+(?<name>has_valid_path|hasValidPath)\s*\([^(){};]*\)[^{};]*\{")
    },
    get_signature_pattern: || regex!(r"\bfn\s+(has_valid_path|hasValidPath)\s*\([^()]*\bVec<"),
    tool: "rustc",
    baseline_version: Version::new(1, 88),
    is_interpreted: false,
    uses_build_cache: false,
    supports_memory_checks: false,
    locate_tools,
    plan_builds,
    find_missing_library,
    library_remedy: "only Rust's standard library and the submission's own modules are available, so \
        submit a version without it, or build the program yourself and grade it as a command",
    smoke_test: "impl Solution { pub fn has_valid_path(_: Vec<Vec<i32>>) -> bool { true } }",
    smoke_test_needs_recent_version: false,
    signature: "pub fn has_valid_path(grid: Vec<Vec<i32>>) -> bool",
    inserted_code: Some(NO_MAIN_ATTRIBUTE),
};

const NO_MAIN_ATTRIBUTE: &str = "#![no_main] ";

/// The editions to try, in order. 2021 accepts code that 2024 rejects, such as a variable named
/// `gen`.
const EDITIONS: [&str; 2] = ["2024", "2021"];

fn locate_tools() -> Result<Tools, GradingError> {
    let mut command = Command::new(find_tool(&RUST, "rustc")?);
    // Run in `/`, because a submission's rust-toolchain.toml in the current directory could make
    // rustup run an arbitrary program.
    command.args(["--print", "sysroot"]).current_dir("/");
    let [sysroot] = query_tool(&RUST, &mut command)?;
    let compiler = Path::new(&sysroot).join("bin/rustc");
    let [version] = query_tool(&RUST, Command::new(&compiler).arg("--version"))?;
    let mut tools = Tools::new(compiler, &version);
    tools.add_executable(&find_tool(&RUST, "cc")?);
    Ok(tools)
}

/// Finds the name of a missing crate or module. rustc gives the same error for a missing crate as
/// for a module of `std` that was not imported. A name therefore counts only if it is in a `use`,
/// `extern crate` or `mod` item, or is a crate that LeetCode provides.
fn find_missing_library(diagnostics: &str) -> Option<String> {
    let pattern = regex!(
        r"(?x)
        (?:can't\ find\ crate\ for|file\ not\ found\ for\ module)\ `(\w+)`
        | (?:unresolved\ import|crate)\ `(itertools|rand|regex)\b
        | error\[E043[23]\].*\n.*\n.*\n.*\buse\ ([a-z]\w*)::"
    );
    let names = pattern
        .captures_iter(diagnostics)
        .filter_map(|groups| groups.iter().skip(1).flatten().next());
    let mut names = names.map(|name| name.as_str().to_owned());
    names.find(|name| !["std", "core", "alloc", "crate", "self", "super"].contains(&name.as_str()))
}

/// Returns one plan per edition. The driver is appended to the solution's file and exports the C
/// symbol `main`. The file can therefore be any module of a crate, and the solution's own `main` is
/// an unused function.
fn plan_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let mut main_file = rename_main_file(context.solution, "rs");
    let mut files = select_other_files(context.solution, &["rs"]);
    let root_index = files
        .iter()
        .position(|file| is_crate_root_of(file, &main_file));
    let code = Syntax::C.mask_comments_and_strings(&main_file.text);
    if root_index.is_none() {
        // Remove the imports that refer to the file's original crate, which was not submitted.
        let import = regex!(r"(?m)^use (?:super|crate)::(?:Solution|\*);");
        main_file.text = erase_matches(&main_file.text, &code, import);
    }

    let declares_solution = |text: &str| {
        regex!(r"\b(struct|enum|type)\s+Solution\b").is_match(&Syntax::C.mask_comments(text))
    };
    let is_declared = declares_solution(&main_file.text)
        || root_index.is_some() && files.iter().any(|file| declares_solution(&file.text));
    if !is_declared {
        main_file.text += "\npub struct Solution;";
    }
    main_file.text += &format!(
        "\nuse std::collections::*;
        #[path = {:?}]
        mod streetgrid_driver;
        #[unsafe(export_name = \"main\")]
        extern \"C\" fn streetgrid_main() -> i32 {{ streetgrid_driver::run({}) }}\n",
        context.directory.join("driver.rs"),
        build_function_path(&code),
    );
    files.push(main_file);

    let root_index = root_index.unwrap_or(files.len() - 1);
    let root = &mut files[root_index];
    root.text = format!(
        "{NO_MAIN_ATTRIBUTE}{}",
        regex!(r"\A#!/.*").replace(&root.text, "")
    );
    let root_path = root.path.clone();
    files.push(SourceFile::new(
        "driver.rs",
        include_str!("../drivers/driver.rs"),
    ));

    let plan_build = |edition| {
        let compile = Invocation::new(&context.tools.executable)
            .args([
                "--edition",
                edition,
                "--crate-name",
                "solution",
                "--cap-lints",
                "allow",
            ])
            .args([
                "-C",
                "opt-level=1",
                "-C",
                "debug-assertions=off",
                "-C",
                "codegen-units=1",
            ])
            .args(["-o", "solution", &root_path]);
        let run = Invocation::new(context.directory.join("solution"));
        BuildPlan {
            files: files.clone(),
            compile: Some(compile),
            run,
        }
    };
    EDITIONS.map(plan_build).into()
}

/// Returns whether `file` is a lib.rs or main.rs that declares `module_file` or one of its parent
/// modules.
fn is_crate_root_of(file: &SourceFile, module_file: &SourceFile) -> bool {
    let Some(relative_path) = module_file.path.strip_prefix(file.get_directory()) else {
        return false;
    };
    let module = relative_path.split(['/', '.']).next().unwrap_or_default();
    let code = Syntax::C.mask_comments(&file.text);
    matches!(file.get_name(), "lib.rs" | "main.rs")
        && regex!(r"\bmod\s+(\w+)\s*;")
            .captures_iter(&code)
            .any(|declaration| declaration[1] == *module)
}

/// Returns the Rust path of `has_valid_path`, in whichever module or `impl` block defines it.
fn build_function_path(masked_code: &str) -> String {
    let paths = RUST
        .list_definitions(masked_code)
        .into_iter()
        .map(|definition| {
            let scopes = list_enclosing_scopes(masked_code, definition.offset);
            let mut names: Vec<_> = scopes.into_iter().map(|scope| scope.name).collect();
            names.push(definition.name);
            names.join("::")
        });
    select_callee(paths.collect(), "Solution::has_valid_path")
}
