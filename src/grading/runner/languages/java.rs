//! Java, built with `javac`.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use regex::regex;

use super::syntax::{erase_matches, replace_with_spaces};
use super::{BuildContext, BuildPlan, Language, SOURCE_DIRECTORY, Syntax, Version};
use crate::grading::runner::GradingError;
use crate::grading::runner::isolation::Invocation;
use crate::grading::runner::limits::STACK_BYTES;
use crate::grading::runner::submission::SourceFile;
use crate::grading::runner::toolchain::{Tools, find_tool, run_tool};

pub static JAVA: Language = Language {
    name: "Java",
    id: "java",
    tags: &["java"],
    syntax: Syntax::C,
    requires_imports_first: true,
    get_definition_pattern: || {
        regex!(r"\b[bB]oolean\s+(?<name>hasValidPath|has_valid_path)\s*\([^(){};]*\)[\s\w.,]*\{")
    },
    get_signature_pattern: || {
        regex!(r"\bboolean\s+hasValidPath\s*\([\s\w]*\[\s*\][^(){};]*\)[\s\w.,]*\{")
    },
    tool: "javac",
    baseline_version: Version::new(21, 0),
    is_interpreted: false,
    uses_build_cache: false,
    supports_memory_checks: false,
    locate_tools,
    plan_builds,
    find_missing_library,
    library_remedy: "only the JDK's own packages are available, so add its source files to the \
        submission's directory and grade again",
    smoke_test: "class Solution { public boolean hasValidPath(int[][] grid) { return true; } }",
    smoke_test_needs_recent_version: false,
    signature: "public boolean hasValidPath(int[][] grid)",
    inserted_code: Some(PRELUDE),
};

/// The imports that LeetCode adds. They are on one line, so that the solution's line numbers do not change.
const PRELUDE: &str = "import java.util.*; import java.util.function.*; import java.util.stream.*; \
    import java.util.concurrent.*; import java.util.concurrent.atomic.*; import java.io.*; \
    import java.math.*; import javafx.util.*; ";

/// These options make a short-lived JVM start faster, and make its thread count independent of the host.
const JVM_OPTIONS: [&str; 4] = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:ActiveProcessorCount=2",
];

fn locate_tools() -> Result<Tools, GradingError> {
    let launcher = find_tool(&JAVA, "javac")?;
    // Ask `javac` for its JDK's directory, because the `javac` on the PATH may be a version
    // manager's script, and the `java` on the PATH may belong to another JDK.
    let mut command = Command::new(&launcher);
    command
        .args(["-J-XshowSettings:properties", "-version"])
        .env_remove("JAVA_TOOL_OPTIONS");
    let output = run_tool(&JAVA, &mut command)?;
    let settings = String::from_utf8_lossy(&output.stderr);
    let compiler = match regex!(r"java\.home = (.+)").captures(&settings) {
        Some(home) => Path::new(&home[1]).join("bin/javac"),
        None => launcher.clone(),
    };
    let mut tools = Tools::new(compiler, &String::from_utf8_lossy(&output.stdout));
    tools.add_executable(&launcher);
    Ok(tools)
}

/// Finds an imported package that does not exist. A missing package whose name starts with `java.`
/// is a typo in the solution, so it is ignored.
fn find_missing_library(diagnostics: &str) -> Option<String> {
    let pattern = regex!(r"error: package (\S+) does not exist\n\s*import ");
    let mut packages = pattern
        .captures_iter(diagnostics)
        .map(|captures| captures[1].to_owned());
    packages.find(|package| !package.starts_with("java."))
}

/// Returns a plan with [`PRELUDE`] and a second plan without it, because the prelude's names can
/// conflict with the solution's own imports.
fn plan_builds(context: &BuildContext<'_>) -> Vec<BuildPlan> {
    let solution = context.solution;
    let is_helper = |file: &&SourceFile| {
        Language::from_file(file).is_some_and(|language| language.id == JAVA.id)
    };
    let mut helpers: Vec<_> = solution.other_files.iter().filter(is_helper).collect();
    // If two files declare the same class, the file in the solution's directory is used.
    helpers.sort_by_key(|file| file.get_directory() != solution.main_file.get_directory());
    let texts: Vec<_> = helpers.iter().map(|file| file.text.as_str()).collect();
    let indices = Syntax::C.select_dependencies(&solution.main_file.text, &texts);
    let mut sources = vec![&solution.main_file];
    sources.extend(indices.into_iter().map(|index| helpers[index]));
    [PRELUDE, ""]
        .map(|prelude| plan_build(context, &sources, prelude))
        .into()
}

fn plan_build(context: &BuildContext<'_>, sources: &[&SourceFile], prelude: &str) -> BuildPlan {
    let mut files = vec![
        SourceFile::new(
            "StreetgridDriver.java",
            include_str!("../drivers/StreetgridDriver.java"),
        ),
        SourceFile::new(
            "javafx/util/Pair.java",
            include_str!("../drivers/javafx/util/Pair.java"),
        ),
    ];
    let mut used_paths = HashSet::new();
    for source in sources {
        let mut file = prepare_source(source, prelude);
        while !used_paths.insert(file.path.clone()) {
            file.path = format!("{}copy/{}", file.get_directory(), file.get_name());
        }
        files.push(file);
    }
    let compile = Invocation::new(&context.tools.executable)
        .args(JVM_OPTIONS.map(|option| format!("-J{option}")))
        .args([
            "-encoding",
            "UTF-8",
            "-proc:none",
            "-nowarn",
            "-Xmaxerrs",
            "3",
        ])
        .args(["-cp", "classes", "-d", "classes"])
        .args(files.iter().map(|file| &file.path));
    // The rest of the memory limit is for the JVM itself and the stack.
    let heap_mebibytes = (context.limits.memory_bytes >> 20) / 4 * 3;
    let classes = context.directory.join("classes");
    let run = Invocation::new(context.tools.executable.with_file_name("java"))
        .args(JVM_OPTIONS)
        .arg(format!("-Xss{STACK_BYTES}"))
        .arg(format!("-Xms{}m", heap_mebibytes.clamp(8, 32)))
        .arg(format!("-Xmx{}m", heap_mebibytes.max(8)))
        .arg("-cp")
        .arg(&classes)
        .arg("StreetgridDriver")
        .arg(&classes);
    BuildPlan {
        files,
        compile: Some(compile),
        run,
    }
}

/// Adds `prelude`, and names the file after its public type, as javac requires. LeetCode allows
/// several public types in one file, so `public` is removed from all but the first.
fn prepare_source(source: &SourceFile, prelude: &str) -> SourceFile {
    let code = Syntax::C.mask_comments_and_strings(&source.text);
    // `java` accepts a shebang line in a source file, but `javac` does not.
    let mut text = erase_matches(&source.text, &code, regex!(r"\A#!.*"));
    let public_type =
        regex!(r"[{}]|\b(public)\s+(?:[a-z-]+\s+)*?(?:class|interface|enum|record)\s+([\w$]+)");
    let mut name = None;
    let mut depth = 0;
    for token in public_type.captures_iter(&code) {
        match (&token[0], token.get(1)) {
            ("{", _) => depth += 1,
            ("}", _) => depth -= 1,
            (_, Some(keyword)) if depth == 0 && name.is_some() => {
                text.replace_range(keyword.range(), &replace_with_spaces(keyword.as_str()));
            }
            _ if depth == 0 => name = Some(token[2].to_owned()),
            _ => {}
        }
    }
    let package_end = regex!(r"\A\s*package\s[^;]*;")
        .find(&code)
        .map_or(0, |package| package.end());
    text.insert_str(package_end, prelude);
    let name = name.unwrap_or_else(|| {
        source
            .get_stem()
            .replace(|character: char| !character.is_alphanumeric(), "_")
    });
    SourceFile::new(
        format!("{SOURCE_DIRECTORY}/{}{name}.java", source.get_directory()),
        text,
    )
}
