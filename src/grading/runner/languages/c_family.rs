//! C and C++, built with GCC.

use std::process::Command;

use regex::{Captures, Regex, regex};

use super::syntax::list_enclosing_scopes;
use super::{
    BuildContext, BuildPlan, Language, Syntax, Version, move_to_source_directory, select_callee,
    select_other_files,
};
use crate::grading::runner::GradingError;
use crate::grading::runner::isolation::Invocation;
use crate::grading::runner::submission::SourceFile;
use crate::grading::runner::toolchain::{Tools, find_tool, query_tool};

const LIBRARY_REMEDY: &str = "install the header where the compiler finds it, or add it to the submission's directory, and grade again";

pub static CPP: Language = Language {
    name: "C++",
    id: "cpp",
    tags: &["cpp", "cc", "cxx", "c++", "hpp", "hh", "h"],
    syntax: Syntax::C,
    requires_imports_first: false,
    get_definition_pattern,
    get_signature_pattern: || {
        regex!(r"\b(hasValidPath|has_valid_path)\s*\([^(){};]*\bvector\s*<[^(){};]*\)[\s\w]*\{")
    },
    tool: "g++",
    // LeetCode uses Clang 19. GCC 14 is the first version with the same C++23 features.
    baseline_version: Version::new(14, 0),
    is_interpreted: false,
    uses_build_cache: false,
    supports_memory_checks: true,
    locate_tools: || locate_compiler(&CPP),
    plan_builds: plan_cpp_builds,
    find_missing_library: find_missing_header,
    library_remedy: LIBRARY_REMEDY,
    smoke_test: "struct Solution { bool hasValidPath(vector<vector<int>>&) { return true; } };",
    smoke_test_needs_recent_version: false,
    signature: "bool hasValidPath(vector<vector<int>>& grid)",
    inserted_code: None,
};

pub static C: Language = Language {
    name: "C",
    id: "c",
    tags: &["c"],
    syntax: Syntax::C,
    requires_imports_first: false,
    get_definition_pattern,
    get_signature_pattern: || {
        regex!(r"\b(hasValidPath|has_valid_path)\s*\(\s*int\s*\*\s*\*[^(){};]*\)\s*\{")
    },
    tool: "gcc",
    baseline_version: Version::new(14, 0),
    is_interpreted: false,
    uses_build_cache: false,
    supports_memory_checks: true,
    locate_tools: || locate_compiler(&C),
    plan_builds: plan_c_builds,
    find_missing_library: find_missing_header,
    library_remedy: LIBRARY_REMEDY,
    smoke_test: "bool hasValidPath(int** grid, int size, int* sizes) { return true; }",
    smoke_test_needs_recent_version: false,
    signature: "bool hasValidPath(int** grid, int gridSize, int* gridColSize)",
    inserted_code: None,
};

const HEADER_EXTENSIONS: [&str; 6] = ["h", "hh", "hpp", "hxx", "inc", "tpp"];
const SOURCE_EXTENSIONS: [&str; 5] = ["c", "cc", "cpp", "cxx", "c++"];

/// The compiler flags that stop a program at an invalid index or pointer.
const MEMORY_CHECK_FLAGS: [&str; 4] = [
    "-g1",
    "-fsanitize=address,bounds",
    "-fno-sanitize-recover=all",
    "-D_GLIBCXX_ASSERTIONS",
];
/// The options that make AddressSanitizer print a compact stack trace, also after an abort, and
/// ignore leaks and mismatched deallocations.
const ADDRESS_SANITIZER_OPTIONS: &str = "handle_abort=1:detect_leaks=0:alloc_dealloc_mismatch=0:\
    new_delete_type_mismatch=0:stack_trace_format='at %s:%l'";

/// The language standard and the headers with which a solution is compiled.
struct Dialect {
    standard: &'static str,
    /// Whether the headers that LeetCode includes are included before the solution.
    has_prelude: bool,
}

fn get_definition_pattern() -> &'static Regex {
    regex!(
        r"(?x)
        \b(?:bool|_Bool|int|auto)\s+ (?:\w+::)* (?<name>hasValidPath|has_valid_path) \s*
        \( [^(){};]* \) (?:[\s\w]|->)* \{"
    )
}

fn locate_compiler(language: &'static Language) -> Result<Tools, GradingError> {
    let compiler = find_tool(language, language.tool)?;
    let [version] = query_tool(
        language,
        Command::new(&compiler).args(["-dumpfullversion", "-dumpversion"]),
    )?;
    Ok(Tools::new(compiler, &version))
}

fn find_missing_header(diagnostics: &str) -> Option<String> {
    let captures = regex!(r"fatal error: (.+): No such file or directory").captures(diagnostics)?;
    Some(captures[1].to_owned())
}

fn plan_cpp_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let newest_standard = match context.tools.version.major {
        14.. => "gnu++26",
        11.. => "gnu++23",
        _ => "gnu++2a",
    };
    let adapter = SourceFile::new("adapter.cc", include_str!("../drivers/adapter.cc"));
    let call = build_cpp_call(&context.solution.main_file.text);
    plan_builds(context, [newest_standard, "gnu++17"], &adapter, &call)
}

fn plan_c_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let newest_standard = match context.tools.version.major {
        15.. => "gnu2y",
        _ => "gnu2x",
    };
    let adapter = SourceFile::new("adapter.c", include_str!("../drivers/adapter.c"));
    let function = C.select_function_name(&context.solution.main_file.text);
    plan_builds(context, [newest_standard, "gnu11"], &adapter, &function)
}

/// Returns two build plans. The first imitates LeetCode: it uses the newest standard and the
/// prelude, which is the set of headers that LeetCode includes. The second uses neither, for a
/// self-contained program whose names conflict with them.
fn plan_builds(
    context: &BuildContext<'_>,
    [newest_standard, older_standard]: [&'static str; 2],
    adapter: &SourceFile,
    callee: &str,
) -> Vec<BuildPlan> {
    let dialects = [
        Dialect {
            standard: newest_standard,
            has_prelude: true,
        },
        Dialect {
            standard: older_standard,
            has_prelude: false,
        },
    ];
    let sources = Sources::collect(context);
    dialects
        .iter()
        .map(|dialect| plan_build(context, &sources, dialect, adapter, callee))
        .collect()
}

fn plan_build(
    context: &BuildContext<'_>,
    sources: &Sources,
    dialect: &Dialect,
    adapter: &SourceFile,
    callee: &str,
) -> BuildPlan {
    let mut files = vec![
        adapter.clone(),
        SourceFile::new("driver.c", include_str!("../drivers/driver.c")),
        SourceFile::new(
            "streetgrid_prelude.h",
            include_str!("../drivers/streetgrid_prelude.h"),
        ),
    ];
    files.extend(sources.files.iter().cloned());
    let mut compile = Invocation::new(&context.tools.executable)
        .arg(format!("-std={}", dialect.standard))
        .args([
            "-O1",
            "-w",
            "-fmax-errors=3",
            "-pthread",
            "-iquote",
            ".",
            "-o",
            "solution",
        ])
        .arg(format!(
            "-DSTREETGRID_PRELUDE={}",
            u8::from(dialect.has_prelude)
        ))
        .arg(format!(
            "-DSTREETGRID_UTHASH={}",
            u8::from(sources.uses_uthash)
        ))
        .arg(format!("-DSTREETGRID_SOURCE=\"{}\"", sources.files[0].path))
        .arg(format!("-DSTREETGRID_METHOD={callee}"))
        .args([&adapter.path, "driver.c"]);
    for (index, path) in sources.linked_paths.iter().enumerate() {
        let unit = SourceFile::new(
            format!("unit{index}.{}", adapter.get_extension()),
            format!(
                "#include \"streetgrid_prelude.h\"\n#define main unused_main{index}\n#include \"{path}\"\n"
            ),
        );
        compile = compile.arg(&unit.path);
        files.push(unit);
    }
    let mut run = Invocation::new(context.directory.join("solution"));
    if context.checks_memory {
        compile = compile.args(MEMORY_CHECK_FLAGS);
        run = run.env("ASAN_OPTIONS", ADDRESS_SANITIZER_OPTIONS);
    }
    BuildPlan {
        files,
        compile: Some(compile.arg("-lm")),
        run,
    }
}

/// The files that a solution needs, with each `#include` rewritten to the path of its target.
struct Sources {
    /// The source and header files, starting with the main file.
    files: Vec<SourceFile>,
    /// The paths of the source files that implement the included headers. Each is compiled
    /// separately and linked.
    linked_paths: Vec<String>,
    /// Whether the solution needs uthash, which LeetCode includes for C.
    uses_uthash: bool,
}

impl Sources {
    /// Collects the main file, the files that it includes transitively, and the source file with
    /// the same stem as each included header.
    fn collect(context: &BuildContext<'_>) -> Self {
        let main_file = move_to_source_directory(&context.solution.main_file);
        let extensions = [&HEADER_EXTENSIONS[..], &SOURCE_EXTENSIONS].concat();
        let mut available = select_other_files(context.solution, &extensions);
        available.push(main_file.clone());

        let uses_uthash = Syntax::C
            .mask_comments(&main_file.text)
            .contains("UT_hash_handle");
        let mut files = vec![main_file];
        let mut included_paths = Vec::new();
        let mut index = 0;
        while index < files.len() {
            let (text, targets) = resolve_includes(&files[index], &available);
            files[index].text = text;
            included_paths.extend(targets.iter().map(|target| target.path.clone()));
            let stem = files[index].get_stem().to_owned();
            let implementations = available.iter().filter(|file| {
                file.get_stem().eq_ignore_ascii_case(&stem)
                    && SOURCE_EXTENSIONS.contains(&file.get_extension().as_str())
                    && !context.solution.language.defines_method(&file.text)
            });
            let is_header = HEADER_EXTENSIONS.contains(&files[index].get_extension().as_str());
            for file in targets
                .into_iter()
                .chain(implementations.filter(|_| is_header).take(1))
            {
                if files.iter().all(|known| known.path != file.path) {
                    files.push(file.clone());
                }
            }
            index += 1;
        }
        let paths = files.iter().skip(1).map(|file| file.path.clone());
        let linked_paths = paths
            .filter(|path| !included_paths.contains(path))
            .collect();
        Self {
            files,
            linked_paths,
            uses_uthash,
        }
    }
}

/// Returns the text of `file` with its includes rewritten, and the files that it includes. Targets
/// are matched case-insensitively and by file name only, because the student's include path is
/// unknown and the student's file system may ignore case.
fn resolve_includes<'a>(
    file: &SourceFile,
    available: &'a [SourceFile],
) -> (String, Vec<&'a SourceFile>) {
    let mut targets = Vec::new();
    let include = regex!(r#"(?m)^([ \t]*#[ \t]*include)[ \t]*(?:"([^"\n]+)"|<([^>\n]+\.h\w*)>)"#);
    let text = include.replace_all(&file.text, |directive: &Captures<'_>| {
        let written_path = directive
            .get(2)
            .or(directive.get(3))
            .map_or("", |path| path.as_str());
        let name = written_path.rsplit(['/', '\\']).next().unwrap_or_default();
        let matches = available
            .iter()
            .filter(|other| other.get_name().eq_ignore_ascii_case(name));
        match matches.max_by_key(|other| other.get_directory() == file.get_directory()) {
            Some(target) => {
                targets.push(target);
                format!("{} \"{}\"", &directive[1], target.path)
            }
            None => directive[0].to_owned(),
        }
    });
    (text.into_owned(), targets)
}

/// Returns the C++ expression through which the adapter calls `hasValidPath`, in whichever class or
/// namespace defines it.
fn build_cpp_call(text: &str) -> String {
    let code = Syntax::C.mask_comments_and_strings(text);
    let mut calls = Vec::new();
    for definition in CPP.list_definitions(&code) {
        let scopes = list_enclosing_scopes(&code, definition.offset);
        let mut names: Vec<_> = scopes.iter().map(|scope| scope.name.as_str()).collect();
        let qualifier = code[..definition.offset]
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default();
        names.extend(qualifier.strip_suffix("::"));
        let is_member = !qualifier.is_empty() || scopes.last().is_some_and(|scope| scope.is_type);
        let scope = names.join("::");
        calls.push(match is_member {
            // The object is allocated on the heap, as on LeetCode, because it may contain very
            // large arrays.
            true => format!("std::make_unique<{scope}>()->{}", definition.name),
            false => format!("{scope}::{}", definition.name),
        });
    }
    select_callee(calls, "std::make_unique<Solution>()->hasValidPath")
}
