"""Grades a class with the toolchains that `.ci/install` installs."""

import csv
import os
import subprocess
from dataclasses import dataclass

from harness import BINARY, ROOT, run_command

SUBMISSIONS = ROOT / "tests/submissions"
CI_TOOLS = (ROOT / "target/ci").resolve()


@dataclass
class StudentResult:
    status: str
    score: float | None
    hint: str
    feedback: str


def build_environment():
    """Returns the environment variables that select the CI toolchains.

    The toolchains are at least as new as LeetCode's, and include LeetCode's libraries.
    """
    return {
        "PATH": f"{CI_TOOLS}/venv/bin:{CI_TOOLS}/go/bin:{CI_TOOLS}/compilers/bin:{os.environ['PATH']}",
        "NODE_PATH": f"{CI_TOOLS}/node/node_modules",
    }


def read_solution(extension):
    """Returns a correct solution with one line that prints "debug"."""
    return (SUBMISSIONS / f"languages/solution.{extension}").read_text()


def grade_class(directory, sources=None, *, flags=(), environment=None, launcher=(), binary=BINARY):
    """Adds `sources` to `directory`/class, grades it, and returns each student's result."""
    tests, class_directory, output = (directory / name for name in ["tests", "class", "out"])
    if not tests.exists():
        run_command(BINARY, "generate", "--seed", "a-class-of-tests", "--out", tests)
    for name, source in (sources or {}).items():
        (class_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (class_directory / name).write_text(source)
    process = subprocess.run(
        [*launcher, binary, "grade", tests, "--class", class_directory, "--out", output, *flags],
        env={**os.environ, **(environment or build_environment())},
        cwd=directory,
        capture_output=True,
        text=True,
        timeout=1500,
        check=False,
    )
    assert process.returncode in (0, 1), process.stderr
    results = {
        row["student"]: StudentResult(
            status=row["status"],
            score=float(row["score"]) if row["score"] else None,
            hint=row["hint"],
            feedback=(output / f"{row['student']}.txt").read_text(),
        )
        for row in csv.DictReader((output / "grades.csv").read_text().splitlines())
    }
    assert process.returncode == any(result.score is None for result in results.values())
    return results


def collect_failure_feedback(results):
    """Returns the feedback of each student who did not score 100."""
    return {name: result.feedback for name, result in results.items() if result.score != 100}
