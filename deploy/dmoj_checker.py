"""A DMOJ checker that runs `streetgrid judge testlib`. Set `checker:` in init.yml to its path."""

import subprocess
import tempfile
from pathlib import Path


def check(process_output: bytes, judge_output: bytes, judge_input: bytes, **_: object) -> bool:
    with tempfile.TemporaryDirectory() as directory:
        for name, data in [("in", judge_input), ("out", process_output), ("ans", judge_output)]:
            Path(directory, name).write_bytes(bytes(data))
        command = ["streetgrid", "judge", "testlib", "in", "out", "ans"]
        checker = subprocess.run(
            command, cwd=directory, capture_output=True, text=True, check=False
        )
    if checker.returncode not in (0, 1, 2):
        # DMOJ reports an exception as an internal error, not as a wrong answer.
        raise RuntimeError(checker.stderr)
    return checker.returncode == 0
