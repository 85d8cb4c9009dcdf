"""Tests generated sets, checkers and reports with the third-party tools that consume them."""

import importlib.util
import json
import os
import shutil
import subprocess
import time

import pytest
import yaml
from junitparser import JUnitXml

from harness import BINARY, ROOT, find_code_block, list_code_blocks, run_command, run_shell

JUDGES_PAGE = "docs/judges.md"
CORRECT_SOLUTION = ROOT / "examples/class/right.py"
# Makes the packaged solution ignore the right-hand exit if the first cell is street 4.
ONE_EXIT_PATCH = (
    "for (int first_exit : {0, 1})",
    "for (int first_exit : {grid[0][0] == 4 ? 1 : 0, 1})",
)


@pytest.fixture
def package(tmp_path):
    """An exported package, with a wrong submission added."""
    directory = tmp_path / "streets"
    run_command(BINARY, "generate", "--format", "kattis", "--out", directory)
    wrong = directory / "submissions/wrong_answer/one_exit"
    wrong.mkdir(parents=True)
    for source in (directory / "submissions/accepted/walker").iterdir():
        (wrong / source.name).write_text(source.read_text().replace(*ONE_EXIT_PATCH))
    return directory


@pytest.fixture
def solutions(package):
    """The compiled correct solution and the compiled wrong solution of `package`."""
    paths = [
        package / "submissions" / name for name in ["accepted/walker", "wrong_answer/one_exit"]
    ]
    for path in paths:
        run_command("g++", path / "solve.cc", "-o", package.parent / path.name)
    return [package.parent / path.name for path in paths]


def test_verifyproblem_accepts_the_generated_package(tmp_path):
    assert (
        "0 errors, 0 warnings"
        in run_shell(find_code_block(JUDGES_PAGE, "verifyproblem"), tmp_path).stdout
    )
    assert (
        ".timelimit"
        in run_command("python3", "-m", "zipfile", "-l", tmp_path / "streets.zip").stdout
    )


def test_the_packaged_checker_agrees_with_judge_kattis(package):
    checker, sample = package.parent / "check", package / "data/sample/1-of-2-connections"
    run_command("g++", package / "output_validators/recompute/check.cc", "-o", checker)
    arguments = [sample.with_suffix(".in"), sample.with_suffix(".ans"), package.parent]
    outputs = {"\ufefftrue": 42, " TRUE\r\n\f": 42, "true\v": 43, "true x": 43, "yes": 43, "": 43}
    for output, exit_code in outputs.items():
        for command in [[checker], [BINARY, "judge", "kattis"]]:
            run_command(*command, *arguments, input=output, exit_code=exit_code)


@pytest.mark.parametrize("validators", ["packaged", "streetgrid judge"])
def test_verifyproblem_judges_submissions_and_detects_a_wrong_answer_file(package, validators):
    if validators == "streetgrid judge":
        checker, validator = (
            package / "output_validators/recompute",
            package / "input_validators/strict",
        )
        for directory in [checker, validator]:
            for source in directory.iterdir():
                source.unlink()
            shutil.copy(BINARY, directory)
            run_shell(find_code_block(JUDGES_PAGE, "> build"), directory)
        script = (validator / "run").read_text()
        (validator / "run").write_text(
            script.replace("judge kattis", "judge input kattis --layout rows")
        )
    report = run_command("verifyproblem", package, "-e").stdout
    assert "walker (C++) OK: AC" in report and "one_exit (C++) OK: WA" in report

    (package / "data/sample/1-of-2-connections.ans").write_text("false\n")
    assert "1-of-2" in run_command("verifyproblem", package, "-p", "data", exit_code=1).stdout


def test_online_judge_tools_runs_the_pairs_with_judge_testlib(solutions, tmp_path):
    # A recent cache entry stops online-judge-tools from checking for updates.
    cache = tmp_path / "online-judge-tools/pypi.json"
    cache.parent.mkdir()
    entry = {"time": int(time.time()), "version": "0.0.0"}
    cache.write_text(json.dumps({"online-judge-tools": entry, "online-judge-api-client": entry}))
    script = f"export XDG_CACHE_HOME={tmp_path}\n" + find_code_block(JUDGES_PAGE, "oj test")
    for solution, exit_code, expected_text in zip(
        solutions, [0, 1], ["test success: 418 cases", "wrong answer"], strict=True
    ):
        directory = tmp_path / str(exit_code)
        directory.mkdir()
        shutil.copy(solution, directory / "solution")
        result = run_shell(script, directory, exit_code=exit_code)
        assert expected_text in result.stdout + result.stderr


def test_junitparser_counts_the_failed_groups_of_the_ci_step(tmp_path):
    unprintable_crash = (
        "class Solution:\n def hasValidPath(self, grid): raise OSError('\\x1b\\0<&]]>')"
    )
    for source, failures in [(CORRECT_SOLUTION.read_text(), 0), (unprintable_crash, 5)]:
        (tmp_path / "solution.py").write_text(source)
        run_shell(find_code_block(JUDGES_PAGE, "report.xml"), tmp_path, exit_code=min(failures, 1))
        (suite,) = JUnitXml.fromfile(str(tmp_path / "report.xml"))
        assert (suite.tests, sum(case.is_failure for case in suite)) == (5, failures)
        run_command("junitparser", "verify", tmp_path / "report.xml", exit_code=min(failures, 1))


def build_container_command(directory, mount_point):
    """Returns a command prefix that runs a script as root, with `directory` at `mount_point`."""
    command = [] if os.geteuid() == 0 else ["sudo"]
    command += ["bwrap", "--cap-add", "ALL", "--unshare-pid", "--proc", "/proc", "--dev", "/dev"]
    for system_directory in ["/usr", "/bin", "/lib", "/lib64", "/etc"]:
        command += ["--ro-bind-try", system_directory, system_directory]
    command += ["--perms", "1777", "--tmpfs", "/tmp", "--bind", directory, mount_point]
    return [*command, "--setenv", "PATH", "/usr/bin", "sh", "-c"]


CONSTANT_SOLUTION = "class Solution:\n    def hasValidPath(self, grid):\n        return True\n"
SOLVER_CALLING_SOLUTION = """import glob, os, subprocess
class Solution:
    def hasValidPath(self, grid):
        assert os.getuid() == 65534
        for solver in ["streetgrid", "/autograder/source/streetgrid", *glob.glob("/proc/*/exe")]:
            try:
                if "streetgrid" in os.path.realpath(solver):
                    return b": path" in subprocess.check_output([solver, "explain", str(grid)])
            except OSError:
                pass
        return open("/autograder/source/tests.jsonl")
"""


@pytest.mark.parametrize(
    ("files", "score", "student_text", "staff_text"),
    [
        ({"week 1/Streets.py": CORRECT_SOLUTION.read_text()}, 100, "Score: 100", "418 of 418"),
        ({"solution.py": CONSTANT_SOLUTION}, 0, "true to every grid", "expected false"),
        ({}, 0, "contains no files", "contains no files"),
        ({"solution.py": "class Solution"}, 0, "SyntaxError", "SyntaxError"),
        ({"solution.py": SOLVER_CALLING_SOLUTION}, 0, "PermissionError", "PermissionError"),
        (None, None, None, "tests.jsonl: No such file"),
    ],
    ids=["correct", "constant", "missing", "broken", "solver-calling", "no tests"],
)
def test_the_gradescope_scripts_write_the_expected_results(
    tmp_path, files, score, student_text, staff_text
):
    for directory in ["source", "submission", "results"]:
        (tmp_path / directory).mkdir()
    tmp_path.chmod(0o755)
    shutil.copyfile(BINARY, tmp_path / "source/streetgrid")
    if files is not None:
        run_command(BINARY, "generate", "--out", tmp_path / "source/tests.jsonl")
    for name, text in (files or {}).items():
        (tmp_path / "submission" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "submission" / name).write_text(text)

    container = build_container_command(tmp_path, "/autograder")
    run_command(*container, find_code_block(JUDGES_PAGE, "chmod u+x /autograder"))
    result = subprocess.run(
        [*container, find_code_block(JUDGES_PAGE, "--format gradescope")],
        capture_output=True,
        text=True,
        check=False,
    )
    assert staff_text in result.stderr
    results = tmp_path / "results/results.json"
    assert results.exists() == (result.returncode == 0) == (score is not None)
    if score is not None:
        results = json.loads(results.read_text())
        assert results["score"] == sum(test["score"] for test in results["tests"]) == score
        assert [test["visibility"] for test in results["tests"]] == ["visible"] * 5
        assert student_text in results["output"] and "-of-" not in json.dumps(results)


def run_prairielearn_script(directory, source):
    """Grades `source` in a mock of PrairieLearn's container, and returns results.json."""
    for name in ["tests", "student"]:
        (directory / name).mkdir()
    directory.chmod(0o755)
    shutil.copyfile(BINARY, directory / "tests/streetgrid")
    run_command(BINARY, "generate", "--out", directory / "tests/tests.jsonl")
    # Git does not preserve the restricted mode of a generated set.
    (directory / "tests/tests.jsonl").chmod(0o644)
    (directory / "tests/run.sh").write_text(find_code_block(JUDGES_PAGE, "cd /grade"))
    (directory / "student/solution.py").write_text(source)
    (info,) = list_code_blocks(JUDGES_PAGE, "json")
    entrypoint = json.loads(info)["externalGradingOptions"]["entrypoint"]
    container = build_container_command(directory, "/grade")
    run_command(*container, f"chmod +x {entrypoint} && {entrypoint}")
    return json.loads((directory / "results/results.json").read_text())


def test_the_prairielearn_script_writes_a_fraction_and_the_feedback(tmp_path):
    results = run_prairielearn_script(tmp_path, (ROOT / "examples/class/one-exit.py").read_text())
    assert results["score"] == 0.6
    assert sorted(test["points"] for test in results["tests"]) == [0, 0, 20, 20, 20]
    assert "]]: expected true, got false" in results["output"]


def test_the_prairielearn_script_reports_an_empty_file_as_not_gradable(tmp_path):
    results = run_prairielearn_script(tmp_path, "")
    assert results["gradable"] is False
    assert "hasValidPath" in results["format_errors"][0]


def test_the_prairielearn_script_hides_the_tests_from_the_solution(tmp_path):
    statement = 'return not os.access("/grade/tests/tests.jsonl", os.R_OK) and '
    source = "import os\n" + CORRECT_SOLUTION.read_text().replace("return ", statement)
    assert run_prairielearn_script(tmp_path, source)["score"] == 1


def test_the_dmoj_recipe_makes_a_batch_of_each_group(tmp_path):
    run_shell(find_code_block(JUDGES_PAGE, "batched"), tmp_path)
    batches = yaml.safe_load((tmp_path / "init.yml").read_text())["test_cases"]
    assert [batch["points"] for batch in batches] == [20] * 5
    files = {
        tmp_path / file for batch in batches for case in batch["batched"] for file in case.values()
    }
    assert files == set((tmp_path / "tests").iterdir())


def test_the_dmoj_checker_distinguishes_a_wrong_answer_from_a_wrong_answer_file(monkeypatch):
    monkeypatch.setenv("PATH", str(BINARY.parent), prepend=os.pathsep)
    spec = importlib.util.spec_from_file_location("checker", ROOT / "deploy/dmoj_checker.py")
    checker = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(checker)
    assert checker.check(b"True", b"true\n", judge_input=b"1 1\n5\n", point_value=1)
    assert not checker.check(b"false", b"true\n", judge_input=b"1 1\n5\n")
    with pytest.raises(RuntimeError, match="jury"):
        checker.check(b"false", b"false\n", judge_input=b"1 1\n5\n")
