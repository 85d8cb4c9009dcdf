"""The starter code in docs/classes.md, the privacy of a class's results, and pass_at_k.py."""

import json
import os
import stat
import sys

from grading import build_environment, grade_class, read_solution
from harness import BINARY, ROOT, list_code_blocks, run_command

PASS_AT_K_COMMAND = [sys.executable, ROOT / "examples/pass_at_k.py"]
EXTENSIONS_BY_LANGUAGE = {
    "python": "py",
    "cpp": "cpp",
    "c": "c",
    "java": "java",
    "javascript": "js",
    "typescript": "ts",
    "go": "go",
    "rust": "rs",
}


def read_starter_code(language):
    (source,) = list_code_blocks("docs/classes.md", language)
    return source


def test_starter_code_builds_and_answers_false(tmp_path):
    (tmp_path / "tests").write_text("[[1]]\n[[1,2]]\n[[2,1]]\n")
    sources = {
        f"{language}.{extension}": read_starter_code(language)
        for language, extension in EXTENSIONS_BY_LANGUAGE.items()
    }
    results = grade_class(tmp_path, sources, flags=["--no-hints"])
    for language in EXTENSIONS_BY_LANGUAGE:
        record = json.loads((tmp_path / f"out/{language}.json").read_text())
        assert record["language"] == language
        assert record["passed_count"] == 2, results[language].feedback


def test_starter_code_beside_a_solution_is_ignored(tmp_path):
    (tmp_path / "tests").write_text("[[1]]\n[[1,2]]\n")
    sources = {
        f"student/starter.{extension}": read_starter_code(language)
        for language, extension in EXTENSIONS_BY_LANGUAGE.items()
    }
    sources["student/solution.py"] = read_solution("py")
    assert grade_class(tmp_path, sources)["student"].score == 100


def test_unprivileged_solutions_cannot_read_the_results(tmp_path):
    (tmp_path / "tests").write_text("[[1]]\n[[1,2]]\n")
    (tmp_path / "class/student").mkdir(parents=True)
    launcher = [] if os.geteuid() == 0 else ["sudo"]
    arguments = ["grade", "tests", "--class", "class", "--out", "out", "--unprivileged"]
    run_command(*launcher, BINARY, *arguments, cwd=tmp_path, exit_code=1)
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o700


def run_pass_at_k(directory, completions):
    (directory / "tests").write_text("[[1]]\n[[1,2]]\n")
    lines = [json.dumps({"completion": completion}) for completion in completions]
    (directory / "completions").write_text("\n".join(lines))
    environment = {"PATH": f"{BINARY.parent}:{build_environment()['PATH']}"}
    return run_command(*PASS_AT_K_COMMAND, "tests", "completions", cwd=directory, env=environment)


def test_pass_at_k_counts_an_invented_package_as_a_failure(tmp_path):
    completion = "from gridutils import walk\ndef hasValidPath(grid):\n    return walk(grid)\n"
    result = run_pass_at_k(tmp_path, [read_solution("py"), completion])
    assert "pass@1: 0.500" in result.stdout
    assert "gridutils" in result.stderr


def test_pass_at_k_counts_a_misspelled_method_as_a_compile_error(tmp_path):
    code = read_solution("py").replace("hasValidPath", "hasValidpath")
    result = run_pass_at_k(tmp_path, [code, f"```python\n{code}```\n"])
    assert result.stdout.startswith("2 compile_error\n")


def test_pass_at_k_prints_its_usage():
    assert "TESTS COMPLETIONS" in run_command(*PASS_AT_K_COMMAND, "--help").stdout


def test_pass_at_k_reports_a_missing_binary(tmp_path):
    environment = {"PATH": str(tmp_path)}
    result = run_command(*PASS_AT_K_COMMAND, "tests", "completions", env=environment, exit_code=1)
    assert result.stderr.startswith("streetgrid is not on the PATH")
