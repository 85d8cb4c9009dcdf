"""Tests which files and resources a sandboxed submission can access.

The tests run the grader both as root and as an ordinary user.
"""

import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from grading import collect_failure_feedback, grade_class
from harness import BINARY, ROOT, run_command

CORRECT_SOLUTION = (ROOT / "examples/class/right.py").read_text()
SYSTEM_PATH_ENV = {"PATH": "/usr/bin:/usr/sbin"}
ORDINARY_USER_ID = 12345


class Workspace:
    """A directory with a test set and a copy of the binary, accessible to the grader's user."""

    def __init__(self, directory, is_root):
        self.directory = directory
        self.binary = Path(shutil.copy(BINARY, directory))
        self.launcher = []
        if is_root and os.geteuid() != 0:
            self.launcher = ["sudo", "env", f"PATH={SYSTEM_PATH_ENV['PATH']}"]
        elif not is_root and os.geteuid() == 0:
            identity = [f"--reuid={ORDINARY_USER_ID}", f"--regid={ORDINARY_USER_ID}"]
            self.launcher = ["setpriv", *identity, "--clear-groups"]
        directory.chmod(0o777)
        run_command(*self.launcher, self.binary, "generate", "--out", directory / "tests")

    def grade_class(self, sources, flags=()):
        return grade_class(
            self.directory,
            sources,
            flags=flags,
            environment=SYSTEM_PATH_ENV,
            launcher=self.launcher,
            binary=self.binary,
        )


@pytest.fixture(params=[True, False], ids=["root", "ordinary user"])
def workspace(request):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        yield Workspace(Path(directory), is_root=request.param)


def build_solution(*lines):
    """Returns a solution that runs `lines` in each call, and then answers correctly."""
    body = "".join(f"    {line}\n" for line in lines)
    return f"""import os, socket, time
{CORRECT_SOLUTION}
answer = Solution.hasValidPath
def run(self, grid):
{body}    return answer(self, grid)
Solution.hasValidPath = run
"""


def test_a_submission_cannot_access_the_tests_other_submissions_binary_or_network(workspace):
    directory = workspace.directory
    hidden_paths = [directory / "tests", directory / "class", workspace.binary, "/etc/passwd"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = build_solution(
            f"assert not any(map(os.path.exists, {list(map(str, hidden_paths))}))",
            f"assert socket.socket().connect_ex({server.getsockname()}) != 0",
            "assert len([name for name in os.listdir('/proc') if name.isdigit()]) <= 2",
        )
        assert collect_failure_feedback(workspace.grade_class({"a.py": source})) == {}


def test_a_submission_can_write_only_in_its_temporary_directories(workspace):
    source = build_solution(
        "open('log.txt', 'w').close()",
        "read_only = ['/', '/usr', '/dev', '/etc', os.path.dirname(__file__)]",
        "assert not [path for path in read_only if os.access(path, os.W_OK)]",
    )
    assert collect_failure_feedback(workspace.grade_class({"a.py": source})) == {}


def test_a_single_solution_cannot_read_the_tests_by_default(workspace):
    tests, solution = workspace.directory / "tests", workspace.directory / "a.py"
    solution.write_text(build_solution(f"open('{tests}').close()"))
    command = [*workspace.launcher, workspace.binary, "grade", tests, "--solution", solution]
    sandboxed = run_command(*command, exit_code=1, env=SYSTEM_PATH_ENV)
    assert "FileNotFoundError" in sandboxed.stdout
    run_command(*command, "--unconfined", env=SYSTEM_PATH_ENV)


def test_exhausting_a_resource_fails_only_that_submission(workspace):
    exhausting_lines = {
        "bytes": "for i in range(200): open(f'f{i}', 'wb').write(bytes(10 << 20))",
        "files": "for i in range(200_000): open(f'f{i}', 'w').close()",
        "depth": "for i in range(30_000): os.mkdir('d'); os.chdir('d')",
        "memory": "blocks = [bytes([1]) * (50 << 20) for i in range(40)]",
        "processes": "for i in range(2000): os.fork() or time.sleep(60)",
    }
    sources = {
        f"{name}.py": build_solution(line, "time.sleep(60)")
        for name, line in exhausting_lines.items()
    }
    sources |= {f"{name}-classmate.py": CORRECT_SOLUTION for name in exhausting_lines}
    results = workspace.grade_class(sources, flags=["--memory", "500MiB", "--no-hints"])
    assert set(collect_failure_feedback(results)) == set(exhausting_lines)
    for name in exhausting_lines:
        assert (results[name].status, results[name].score) == ("graded", 0)
        assert "timeout" not in results[name].feedback


def test_the_kernel_enforces_the_disk_and_process_limits(workspace):
    source = build_solution(
        "import resource",
        "assert os.statvfs('.').f_blocks * os.statvfs('.').f_frsize == 256 << 20",
        "assert resource.getrlimit(resource.RLIMIT_NPROC) == (257, 257)",
        # The kernel does not apply RLIMIT_NPROC to the host's root user.
        "assert os.getuid() != 0",
    )
    assert collect_failure_feedback(workspace.grade_class({"a.py": source})) == {}


def test_feedback_contains_nothing_that_a_solution_saved_during_the_tests(workspace):
    source = build_solution(
        "if len(grid) == 300: open('note', 'w').close()",
        "if os.path.exists('note'): raise ValueError('SAVED')",
        "return 'neither'",
    )
    feedback = workspace.grade_class({"a.py": source})["a"].feedback
    assert "neither" in feedback
    assert "SAVED" not in feedback


def test_the_tests_stay_hidden_when_their_directory_is_a_virtual_environment(workspace):
    directory = workspace.directory
    run_command("/usr/bin/python3", "-m", "venv", "--without-pip", directory)
    (site_packages,) = directory.glob("lib/python3*/site-packages")
    (site_packages / "installed.py").touch()
    source = build_solution("import installed", f"assert not os.path.exists('{directory}/tests')")
    launcher = [*workspace.launcher, "env", f"PATH={directory}/bin:/usr/bin"]
    results = grade_class(directory, {"a.py": source}, launcher=launcher, binary=workspace.binary)
    assert collect_failure_feedback(results) == {}


@pytest.mark.parametrize("workspace", [True], ids=["root"], indirect=True)
def test_an_unprivileged_class_runs_as_nobody_and_cannot_read_the_tests(workspace):
    source = build_solution(
        "assert os.getuid() == 65534",
        f"assert not os.access('{workspace.directory}/tests', os.R_OK)",
    )
    assert (
        collect_failure_feedback(workspace.grade_class({"a.py": source}, flags=["--unprivileged"]))
        == {}
    )
