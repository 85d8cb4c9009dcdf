"""LeetCode-style solutions in every language, graded in the sandbox."""

import re
import shutil
import sys

import pytest

from grading import (
    CI_TOOLS,
    SUBMISSIONS,
    build_environment,
    collect_failure_feedback,
    grade_class,
    read_solution,
)
from harness import BINARY, ROOT, run_command
from wrong_solutions import MUTATIONS, build_source

# For each file extension, a statement that crashes, and text that the feedback on that crash must
# contain.
CRASHES = {
    "py": ("grid[999]", "IndexError"),
    "c": ("*(volatile int*)0 = 1;", "segmentation fault"),
    "cpp": ("grid.at(999);", "std::out_of_range"),
    "java": ("grid[999] = null;", "ArrayIndexOutOfBoundsException"),
    "js": ("grid[999][0];", "TypeError"),
    "ts": ("grid[999][0] = 1;", "TypeError"),
    "go": ('fmt.Print(strings.ToUpper(""), grid[999])', "index out of range"),
    "rs": ("grid[999].len();", "index out of bounds"),
}
PYTHON_VERSIONS = ["3.11", "3.12", "3.13", "3.14"]
# WALK needs a longer timeout, because it recurses through `any` and a generator for each cell of
# a path.
LONGER_TIMEOUT = ["--timeout", "5"]
WALK = """
def walk(grid, r, c, seen):
    seen.add((r, c))
    if (r + 1, c + 1) == (len(grid), len(grid[0])):
        return True
    return any(walk(grid, y, x, seen) for y, x in neighbours(grid, r, c) if (y, x) not in seen)

def neighbours(grid, r, c):
    masks = [0, 5, 10, 6, 3, 12, 9]
    for direction, (y, x) in enumerate([(r, c + 1), (r + 1, c), (r, c - 1), (r - 1, c)]):
        if 0 <= y < len(grid) and 0 <= x < len(grid[0]):
            if masks[grid[r][c]] >> direction & masks[grid[y][x]] >> (direction ^ 2) & 1:
                yield y, x

def solve(grid):
    return walk(grid, 0, 0, set())
"""


def build_python_solution(*lines):
    body = "".join(f"        {line}\n" for line in lines)
    return f"{WALK}\nclass Solution:\n    def hasValidPath(self, grid):\n{body}"


@pytest.fixture(scope="module")
def results_by_language(tmp_path_factory):
    sources = {}
    for extension, (crash, _) in CRASHES.items():
        correct = read_solution(extension)
        sources[f"correct-{extension}.{extension}"] = correct
        sources[f"wrong-{extension}.{extension}"] = correct.replace("12, 9", "13, 9")
        sources[f"crash-{extension}.{extension}"] = re.sub(r'\S.*"debug".*', crash, correct)
        sources[f"broken-{extension}.{extension}"] = correct.replace("12, 9", "12 9")
    return grade_class(tmp_path_factory.mktemp("languages"), sources)


@pytest.mark.parametrize("extension", CRASHES)
def test_a_correct_solution_scores_100(results_by_language, extension):
    result = results_by_language[f"correct-{extension}"]
    assert (result.status, result.score) == ("graded", 100), result.feedback


@pytest.mark.parametrize("extension", CRASHES)
def test_a_wrong_table_entry_lowers_the_score_and_is_named_in_the_hint(
    results_by_language, extension
):
    result = results_by_language[f"wrong-{extension}"]
    assert result.score <= 80
    assert "street 5 opens right, left and up" in result.hint


@pytest.mark.parametrize("extension", CRASHES)
def test_a_crash_scores_0_and_names_its_exception(results_by_language, extension):
    result = results_by_language[f"crash-{extension}"]
    assert (result.status, result.score) == ("graded", 0), result.feedback
    assert CRASHES[extension][1] in result.feedback


@pytest.mark.parametrize("extension", CRASHES)
def test_a_crash_gives_its_line_in_the_submitted_file(results_by_language, extension):
    lines = read_solution(extension).splitlines()
    line_number = next(number for number, line in enumerate(lines, 1) if '"debug"' in line)
    location = f"at line {line_number} of crash-{extension}.{extension} (`{CRASHES[extension][0]}`)"
    assert location in results_by_language[f"crash-{extension}"].feedback


@pytest.mark.parametrize("extension", CRASHES)
def test_a_syntax_error_scores_0_and_shows_its_line(results_by_language, extension):
    result = results_by_language[f"broken-{extension}"]
    assert (result.status, result.score) == ("compile_error", 0), result.feedback
    # Go gives the line number, and the others quote the line.
    assert ("broken-go.go:10:" if extension == "go" else "12 9") in result.feedback


def test_every_way_of_packaging_a_correct_solution_scores_100(tmp_path):
    shutil.copytree(SUBMISSIONS / "packaging", tmp_path / "class")
    results = grade_class(tmp_path)
    assert len(results) == len(list((SUBMISSIONS / "packaging").iterdir()))
    assert collect_failure_feedback(results) == {}


def test_boilerplate_and_top_level_code_do_not_reduce_the_score(tmp_path):
    correct = {extension: read_solution(extension) for extension in CRASHES}
    python = correct["py"]
    sources = {
        "ts-export.ts": f"export {correct['ts']}\nexport {{}};\n",
        "ts-enum.ts": f"enum Side {{ Up }}\n{correct['ts']}",
        "js-export.js": f"{correct['js']}\nexport default hasValidPath;\n",
        "js-stdin.js": f"{correct['js']}\nJSON.parse(require('fs').readFileSync(0, 'utf8'));",
        "rs-2024.rs": f"{correct['rs']}\nfn f() {{ if let Some(n) = Some(1) && n > 0 {{}} }}",
        "rs-2021.rs": f"{correct['rs']}\nfn f() {{ let gen = 1; }}",
        "go-package.go": f"package streets\n{correct['go']}\nfunc main() {{}}\n",
        "java-main/Main.java": f"package a;\n{correct['java']}\npublic class Main {{ Sets s; }}",
        "java-main/Helpers.java": "package a;\nclass Sets {}",
        "java-unused-import.java": f"import org.junit.Test;\n{correct['java']}",
        "py-main-block.py": "class Solution:\n def hasValidPath(self, grid): return SOLVE(grid)\n"
        + python.replace("class Solution", "class Other")
        + "\nif __name__ == '__main__':\n SOLVE = Other().hasValidPath\n while True: pass\n",
        "py-input.py": f"{python}\ngrid = input('Grid: ')\n",
        "py-fast-input.py": f"import sys\ninput = sys.stdin.buffer.readline\n{python}",
        "py-draft.py": f"class Solution: pass\ninput()\n{python}\nexit()\nclass Solution: pass",
        "py-future.py": f"from __future__ import annotations\ndef f(x: Later): pass\n{python}",
        "py-assert.py": f"import sys\nsys.setrecursionlimit(50)\n{python}\nassert False\n",
    }
    assert collect_failure_feedback(grade_class(tmp_path, sources)) == {}


def test_a_missing_toolchain_or_library_gives_a_status_and_no_score(tmp_path):
    shutil.copytree(SUBMISSIONS / "environment", tmp_path / "class")
    # Debian 12 has g++ 12 and JDK 17, and this Python environment has no packages.
    path = f"{CI_TOOLS}/python-3.11/bin:/usr/bin:{build_environment()['PATH']}"
    results = grade_class(tmp_path, environment={"PATH": path, "NODE_PATH": ""})
    assert {name: (result.status, result.score) for name, result in results.items()} == {
        "cpp-deducing-this": ("outdated_toolchain", None),
        "html-text-entry": ("unsupported_language", None),
        "java-21-removelast": ("outdated_toolchain", None),
        "js-deque": ("missing_dependency", None),
        "py-sortedlist": ("missing_dependency", None),
        "py-unused-numpy": ("graded", 100),
        "swift": ("unsupported_language", None),
    }


def test_leetcodes_features_and_libraries_work_once_they_are_installed(tmp_path):
    shutil.copytree(SUBMISSIONS / "environment", tmp_path / "class")
    uses_numpy = build_python_solution("import numpy", "return solve(numpy.array(grid).tolist())")
    assert sys.prefix != sys.base_prefix, "this test needs an active virtual environment"
    results = grade_class(tmp_path, {"numpy.py": uses_numpy}, flags=LONGER_TIMEOUT)
    assert set(collect_failure_feedback(results)) == {"html-text-entry", "swift"}


def test_a_missing_library_gives_no_score_in_every_language(tmp_path):
    def replace_debug_line(extension, statement):
        return re.sub(r'\S.*"debug".*', statement, read_solution(extension))

    exception_suppressing_lines = (
        "try: return absent.solve(grid)",
        "except Exception: return False",
    )
    sources = {
        "py.py": "import absent\n" + build_python_solution(*exception_suppressing_lines),
        "py-guarded.py": "try: import absent\nexcept ImportError: exit('Install it')\n"
        + build_python_solution("return absent.solve(grid)"),
        "py-local.py": build_python_solution("import absent"),
        "cpp.cpp": "#include <absent/sets.hpp>\n" + replace_debug_line("cpp", "Sets sets;"),
        "java.java": "import org.absent.Sets;\n" + replace_debug_line("java", "Sets sets;"),
        "js.js": "const sets = require('absent');\n" + replace_debug_line("js", "sets();"),
        "ts.ts": "import sets from 'absent';\n" + replace_debug_line("ts", "sets();"),
        "go.go": 'import "example.com/absent"\n' + read_solution("go") + "var _ = absent.Sets",
        "rs.rs": "use absent::Sets;\n" + replace_debug_line("rs", "Sets::new();"),
    }
    for name, result in grade_class(tmp_path, sources).items():
        assert result.status == "missing_dependency", (name, result.feedback)
        assert "absent" in result.feedback


@pytest.mark.parametrize(
    ("version", "status"), [("3.11", "outdated_toolchain"), ("3.12", "graded")]
)
def test_a_newer_python_feature_never_lowers_the_score(tmp_path, version, status):
    correct = read_solution("py")
    sources = {
        "alias.py": f"type Cell = tuple[int, int]\n{correct}",
        "override.py": "from typing import override\n"
        + correct.replace("def hasValidPath", "@override\n    def hasValidPath"),
    }
    environment = {"PATH": f"{CI_TOOLS}/python-{version}/bin:/usr/bin"}
    for result in grade_class(tmp_path, sources, environment=environment).values():
        assert (result.status, result.score) == (status, 100 if status == "graded" else None)


def test_javascript_whose_top_level_code_fails_before_a_declaration_gets_no_score(tmp_path):
    source = """const input = JSON.parse(require("fs").readFileSync(0, "utf8"));
const ANSWER = true;
function hasValidPath(grid) { return ANSWER; }"""
    result = grade_class(tmp_path, {"a.js": source})["a"]
    assert (result.status, result.score) == ("ambiguous_source", None)


@pytest.mark.parametrize("version", PYTHON_VERSIONS)
def test_the_score_does_not_depend_on_the_python_version(tmp_path, version):
    for source in (SUBMISSIONS / "packaging").glob("py-*"):
        shutil.copytree(source, tmp_path / "class" / source.name)
    sources = {
        "generator.py": build_python_solution("return solve(grid)"),
        "pool.py": "import multiprocessing\npool = None\n"
        + build_python_solution(
            "global pool",
            "pool = pool or multiprocessing.Pool()",
            "return pool.apply(solve, [grid])",
        ),
        "thread.py": "from concurrent.futures import ThreadPoolExecutor\n"
        + build_python_solution("return ThreadPoolExecutor().submit(solve, grid).result()"),
        "annotation.py": "def f(x: Undefined): pass\n"
        + build_python_solution("return solve(grid)"),
    }
    interpreter = CI_TOOLS / f"python-{version}/bin/python3"
    assert run_command(interpreter, "--version").stdout.startswith(f"Python {version}.")
    environment = {"PATH": f"{interpreter.parent}:/usr/bin"}
    results = grade_class(tmp_path, sources, flags=LONGER_TIMEOUT, environment=environment)
    assert collect_failure_feedback(results) == {}


def test_a_missing_method_is_a_compile_error_without_a_counterexample(tmp_path):
    sources = {
        f"{extension}.{extension}": read_solution(extension).replace("hasValidPath", "solve")
        for extension in ["py", "js", "java"]
    }
    for result in grade_class(tmp_path, sources).values():
        assert (result.status, result.score) == ("compile_error", 0)
        assert re.search(r"expected signature is `.*hasValidPath", result.feedback)
        assert "grid = " not in result.feedback


def test_wrong_parameters_show_the_expected_signature(tmp_path):
    sources = {
        "py.py": "class Solution:\n    def hasValidPath(grid): return True",
        "js.js": "var hasValidPath = function(m, n, grid) { return grid[0][0] == 1; }",
    }
    # A short test set avoids a restart of Node.js after each of several hundred crashes.
    (tmp_path / "tests").write_text("[[1,1]]\n[[1,2]]\n")
    results = grade_class(tmp_path, sources)
    assert "`def hasValidPath(self, grid" in results["py"].feedback
    assert "`var hasValidPath = function(grid)`" in results["js"].feedback


def test_an_error_on_the_first_line_is_quoted_without_the_inserted_code(tmp_path):
    sources = {
        "java.java": "class Solution { boolean hasValidPath(int[][] grid) { return 1 2; } }",
        "js.js": "var hasValidPath = function(grid) { return 1 2; }",
    }
    for name, result in grade_class(tmp_path, sources).items():
        lines = result.feedback.splitlines()
        index = lines.index(sources[f"{name}.{name}"])
        assert lines[index][lines[index + 1].index("^") - 1 :].lstrip("1 ").startswith("2;")


def test_an_invalid_index_that_does_not_crash_gives_its_line(tmp_path):
    source = read_solution("c").replace("seen[300][300]", "seen[300][100]")
    assert "invalid index or pointer at line" in grade_class(tmp_path, {"a.c": source})["a"].hint


def test_recursive_solutions_score_100_unconfined_under_a_low_stack_limit(tmp_path):
    shutil.copytree(SUBMISSIONS / "accepted", tmp_path / "class")
    sources = {f"{extension}.{extension}": read_solution(extension) for extension in CRASHES}
    results = grade_class(
        tmp_path, sources, flags=["--unconfined"], launcher=["prlimit", f"--stack={8 << 20}"]
    )
    assert collect_failure_feedback(results) == {}


def test_wrong_solutions_fail_a_group_and_hints_match_their_faults(tmp_path):
    sources = {f"{name}.py": build_source(mutation) for name, mutation in MUTATIONS.items()}
    shutil.copytree(SUBMISSIONS / "wrong", tmp_path / "class")
    results = grade_class(tmp_path, sources)
    assert len(results) == len(sources) + len(list((SUBMISSIONS / "wrong").iterdir()))
    assert [name for name, result in results.items() if result.score > 80] == []
    assert results["quadratic-visited-list"].score == 80
    assert results["never marks the start"].score == 60
    for name, mutation in MUTATIONS.items():
        hint = results[name].hint
        assert mutation.hint_phrase in hint, (name, hint)


def test_a_correct_command_passes_with_many_more_jobs_than_cores(tmp_path):
    run_command(BINARY, "generate", "--out", tmp_path / "tests.jsonl")
    solution = ["python3", ROOT / "examples/solution.py"]
    run_command(BINARY, "grade", tmp_path / "tests.jsonl", "--jobs", 64, "--", *solution)
