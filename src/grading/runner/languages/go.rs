//! Go, built with `go build`.

use std::path::Path;
use std::process::Command;

use regex::regex;

use super::syntax::erase_matches;
use super::{
    BuildContext, BuildPlan, Language, SOURCE_DIRECTORY, Syntax, Version, move_to_source_directory,
    select_other_files,
};
use crate::grading::runner::GradingError;
use crate::grading::runner::build::CACHE_DIRECTORY;
use crate::grading::runner::isolation::Invocation;
use crate::grading::runner::submission::SourceFile;
use crate::grading::runner::toolchain::{Tools, find_tool, query_tool};

pub static GO: Language = Language {
    name: "Go",
    id: "go",
    tags: &["go", "golang"],
    syntax: Syntax::C,
    requires_imports_first: true,
    get_definition_pattern: || regex!(r"\bfunc\s+(?<name>[hH]asValidPath|has_valid_path)\s*\("),
    get_signature_pattern: || regex!(r"\bfunc\s+[hH]asValidPath\s*\(\s*\w+\s+\[\]\[\]int"),
    tool: "go",
    baseline_version: Version::new(1, 23),
    is_interpreted: false,
    uses_build_cache: true,
    supports_memory_checks: false,
    locate_tools,
    plan_builds,
    find_missing_library,
    library_remedy: "only Go's standard library is available, so submit a version without it, or \
        build the program yourself and grade it as a command",
    // `for range 1` requires Go 1.22, which changed the scope of loop variables. An older version
    // must fail the smoke test, because it could give different answers.
    smoke_test: "func hasValidPath(grid [][]int) bool { for range 1 { fmt.Print() }; return true }",
    smoke_test_needs_recent_version: true,
    signature: "func hasValidPath(grid [][]int) bool",
    inserted_code: None,
};

/// A package that LeetCode imports implicitly. Go rejects an unused import, so the build adds a
/// reference to `member`.
struct PreludePackage {
    path: &'static str,
    member: &'static str,
}

const PRELUDE: [PreludePackage; 13] = [
    PreludePackage {
        path: "bytes",
        member: "bytes.Equal",
    },
    PreludePackage {
        path: "cmp",
        member: "cmp.Less[int]",
    },
    PreludePackage {
        path: "container/heap",
        member: "heap.Init",
    },
    PreludePackage {
        path: "container/list",
        member: "list.New",
    },
    PreludePackage {
        path: "fmt",
        member: "fmt.Print",
    },
    PreludePackage {
        path: "maps",
        member: "maps.Clone[map[int]int]",
    },
    PreludePackage {
        path: "math",
        member: "math.Abs",
    },
    PreludePackage {
        path: "math/bits",
        member: "bits.Len",
    },
    PreludePackage {
        path: "slices",
        member: "slices.Max[[]int]",
    },
    PreludePackage {
        path: "sort",
        member: "sort.Ints",
    },
    PreludePackage {
        path: "strconv",
        member: "strconv.Itoa",
    },
    PreludePackage {
        path: "strings",
        member: "strings.Join",
    },
    PreludePackage {
        path: "sync",
        member: "sync.NewCond",
    },
];

fn locate_tools() -> Result<Tools, GradingError> {
    let mut command = Command::new(find_tool(&GO, "go")?);
    command
        .args(["env", "GOVERSION", "GOROOT"])
        .env("GOTOOLCHAIN", "local");
    let [version, root] = query_tool(&GO, &mut command)?;
    Ok(Tools::new(Path::new(&root).join("bin/go"), &version))
}

fn find_missing_library(diagnostics: &str) -> Option<String> {
    let import = regex!(
        r"(?:no required module provides|cannot find module providing) package ([^\s;:]+)|package (\S+) is not in (?:std|GOROOT)"
    );
    // LeetCode imports the packages of the gods library without an import declaration.
    let gods_package = regex!(
        r"undefined: ((?:array|linkedlist|priority)(?:queue|stack|list)|(?:hash|tree|linkedhash)(?:set|map)|(?:singly|doubly)linkedlist|binaryheap|redblacktree|circularbuffer)\n"
    );
    let captures = import
        .captures(diagnostics)
        .or_else(|| gods_package.captures(diagnostics))?;
    Some(
        captures
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str()
            .to_owned(),
    )
}

/// Returns a plan that includes the other Go files in the solution's directory and, if there are
/// any, a second plan without them, because they may be separate programs.
fn plan_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let main_file = move_to_source_directory(&context.solution.main_file);
    let mut other_files = select_other_files(context.solution, &["go"]);
    other_files.retain(|file| !file.path.ends_with("_test.go"));
    let (siblings, subpackage_files): (Vec<_>, Vec<_>) = other_files
        .into_iter()
        .partition(|file| file.get_directory() == main_file.get_directory());
    let mut plans = vec![plan_build(
        context,
        &main_file,
        &siblings,
        &subpackage_files,
    )];
    if !siblings.is_empty() {
        plans.push(plan_build(context, &main_file, &[], &subpackage_files));
    }
    plans
}

fn plan_build(
    context: &BuildContext<'_>,
    main_file: &SourceFile,
    siblings: &[SourceFile],
    subpackage_files: &[SourceFile],
) -> BuildPlan {
    let directory = main_file.get_directory();
    let mut package_files = Vec::new();
    for (index, file) in std::iter::once(main_file).chain(siblings).enumerate() {
        // The files are renamed, because Go ignores a file whose name starts with `_` or ends with
        // the name of another platform.
        let path = if index == 0 {
            format!("{directory}solution.go")
        } else {
            format!("{directory}helper{index}.go")
        };
        package_files.push(SourceFile::new(path, prepare_source(file)));
    }
    let function = GO.select_function_name(&main_file.text);
    let driver = include_str!("../drivers/driver.go").replace("hasValidPath", &function);
    package_files.push(SourceFile::new(
        format!("{directory}streetgrid_driver.go"),
        driver,
    ));

    let compile = Invocation::new(&context.tools.executable)
        .args(["build", "-C", directory, "-trimpath", "-o"])
        .arg(context.directory.join("solution"))
        .args(package_files.iter().map(SourceFile::get_name))
        .env("GOCACHE", context.directory.join(CACHE_DIRECTORY))
        .env("GOTOOLCHAIN", "local")
        .env("GOPROXY", "off")
        .env("GOFLAGS", "-buildvcs=false")
        .env("GOMAXPROCS", "2")
        .env("CGO_ENABLED", "0");
    let mut files = subpackage_files.to_vec();
    files.extend(package_files);
    files.push(build_module_file(context));
    let run = Invocation::new(context.directory.join("solution")).env("GOMAXPROCS", "2");
    BuildPlan {
        files,
        compile: Some(compile),
        run,
    }
}

/// Builds a go.mod file with the toolchain's language version and the submission's module path. The
/// module path lets the solution import its own packages.
fn build_module_file(context: &BuildContext<'_>) -> SourceFile {
    let solution = context.solution;
    let submitted_file = solution.other_files.iter().rfind(|file| {
        file.get_name() == "go.mod" && solution.main_file.path.starts_with(file.get_directory())
    });
    let module_line = submitted_file.and_then(|file| regex!(r"(?m)^module .*").find(&file.text));
    let module_line = module_line.map_or("module submission", |line| line.as_str());
    let directory = submitted_file.map_or("", SourceFile::get_directory);
    let text = format!("{module_line}\n\ngo {}\n", context.tools.version);
    SourceFile::new(format!("{SOURCE_DIRECTORY}/{directory}go.mod"), text)
}

/// Returns the text of `file` in package `main`, with its own `main` function disabled and
/// LeetCode's implicit imports added. A line directive preserves the file's original name and
/// positions in diagnostics and stack traces.
fn prepare_source(file: &SourceFile) -> String {
    let text = &file.text;
    let code = Syntax::C.mask_comments_and_strings(text);
    let mut header = "package main; ".to_owned();
    let mut footer = String::new();
    for PreludePackage { path, member } in PRELUDE {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_used = regex!(r"\b(\w+)\.[A-Z]")
            .captures_iter(&code)
            .any(|usage| usage[1] == *name);
        let is_imported =
            text.contains(&format!("/{name}\"")) || text.contains(&format!("\"{name}\""));
        let is_declared = regex!(r"(?m)^(?:var|type|func|const) +(\w+)")
            .captures_iter(&code)
            .any(|declaration| declaration[1] == *name);
        if is_used && !is_imported && !is_declared {
            header += &format!("import \"{path}\"; ");
            footer += &format!("\nvar _ = {member}");
        }
    }
    let text = erase_matches(text, &code, regex!(r"(?m)^[ \t]*package +\w+;?"));
    let text = regex!(r"(?m)^//(go:build| \+build) .*").replace_all(&text, "");
    let text = regex!(r"(?m)^func +main *\(").replace_all(&text, "func _(");
    let name = file.get_name().replace(char::is_control, "_");
    format!("{header}/*line /{SOURCE_DIRECTORY}/{name}:1:1*/{text}{footer}\n")
}
