"""Grades model completions in the sandbox and prints pass@k.

COMPLETIONS is a JSON Lines file. The `completion` of each record is source code, or a Markdown
response that contains source code. pass@k is the probability that at least one of k completions,
sampled without replacement, passes every case of the test set TESTS.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

K_VALUES = [1, 2, 5, 10, 100]
# The label of a completion that is neither a pass nor a failure, because of a fault of the host.
EXCLUDED = "excluded"
HOST_STATUSES = {"outdated_toolchain", "internal_error"}
TOOLS_BY_LANGUAGE = {
    "python": ["python3"],
    "cpp": ["g++"],
    "c": ["gcc"],
    "java": ["javac", "java"],
    "javascript": ["node"],
    "typescript": ["esbuild", "node"],
    "go": ["go"],
    "rust": ["rustc"],
}
# LeetCode provides these libraries, so the host is at fault if one of them is missing.
LEETCODE_LIBRARY_PATTERN = re.compile(r"\b(sortedcontainers|uthash|lodash|datastructures-js)\b")


def is_host_fault(status: str, language: str, completion: str) -> bool:
    """Returns whether the host, and not the completion, may have caused `status`."""
    if status != "missing_dependency":
        return status in HOST_STATUSES
    has_toolchain = all(shutil.which(tool) for tool in TOOLS_BY_LANGUAGE[language])
    return not has_toolchain or LEETCODE_LIBRARY_PATTERN.search(completion) is not None


def grade_completion(tests_path: str, completion: str) -> str:
    """Returns the completion's status, or EXCLUDED. `graded` means that every case passed."""
    flags = ["--solution", "-", "--fail-fast", "--no-hints", "--format", "json"]
    process = subprocess.run(
        ["streetgrid", "grade", tests_path, *flags],
        input=completion,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if not process.stdout:
        sys.exit(process.stderr)
    result = json.loads(process.stdout)
    status: str = result["status"]
    if is_host_fault(status, result["language"], completion):
        print(f"excluded a completion: {result['message']}", file=sys.stderr)
        return EXCLUDED
    if status == "missing_dependency":
        print(f"counted a completion as a failure: {result['message']}", file=sys.stderr)
    return status


def compute_pass_at_k(completion_count: int, passed_count: int, k: int) -> float:
    failed_count = completion_count - passed_count
    return 1 - math.comb(failed_count, k) / math.comb(completion_count, k)


def read_completions(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as lines:
            return [json.loads(line)["completion"] for line in lines if line.strip()]
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"cannot read {path} as JSON Lines with a `completion` field: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests_path", metavar="TESTS")
    parser.add_argument("completions_path", metavar="COMPLETIONS", type=Path)
    arguments = parser.parse_args()
    if shutil.which("streetgrid") is None:
        sys.exit("streetgrid is not on the PATH; install it, or add its directory to the PATH")
    tests_path = arguments.tests_path
    completions = read_completions(arguments.completions_path)
    with ThreadPoolExecutor(os.cpu_count()) as executor:
        status_counts = Counter(executor.map(partial(grade_completion, tests_path), completions))

    print(", ".join(f"{count} {status}" for status, count in sorted(status_counts.items())))
    completion_count = len(completions) - status_counts[EXCLUDED]
    for k in K_VALUES:
        if k <= completion_count:
            probability = compute_pass_at_k(completion_count, status_counts["graded"], k)
            print(f"pass@{k}: {probability:.3f}")


if __name__ == "__main__":
    main()
