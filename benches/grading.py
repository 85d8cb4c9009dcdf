"""Times the grading of one solution and of a class. It needs the toolchains of all eight languages."""

import csv
import os
import shutil
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUBMISSIONS = ROOT / "tests/submissions"
INFINITE_LOOP = "class Solution:\n    def hasValidPath(self, grid):\n        while True: pass\n"
JAVA_MAIN = """import java.util.*;
import javafx.util.Pair;
public class Main {
  public static void main(String[] arguments) {
    var in = new Scanner(System.in);
    var grid = new int[in.nextInt()][in.nextInt()];
    for (var row : grid) for (int column = 0; column < row.length; column++) row[column] = in.nextInt();
    System.out.println(new Solution().hasValidPath(grid));
  }
}
"""


def time_command(*arguments: str | Path) -> float:
    start_time = time.perf_counter()
    command = [ROOT / "target/release/streetgrid", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return time.perf_counter() - start_time


def time_one_solution() -> None:
    java_lines = (SUBMISSIONS / "languages/solution.java").read_text().splitlines()
    # Remove the solution's debug print, which would corrupt the answer that Main writes to stdout.
    Path("Main.java").write_text(
        JAVA_MAIN + "\n".join(line for line in java_lines if '"debug"' not in line)
    )
    pair_source = ROOT / "src/grading/runner/drivers/javafx/util/Pair.java"
    subprocess.run(["javac", "-d", ".", "Main.java", pair_source], check=True)
    shutil.copy(SUBMISSIONS / "languages/solution.java", "solution.java")
    solver_source, _ = (ROOT / "examples/solution.py").read_text().split("if __name__")
    Path("solution.py").write_text(
        f"{solver_source}class Solution: hasValidPath = staticmethod(has_path)"
    )
    programs: dict[str, list[str | Path]] = {
        "py": ["--", "python3", ROOT / "examples/solution.py"],
        "java": ["--layout=rows", "--", "java", "-Xss256m", "Main"],
    }
    for suffix, program in programs.items():
        source = Path(f"solution.{suffix}")
        solution_seconds = time_command("grade", "set.jsonl", "--solution", source)
        command_seconds = time_command("grade", "set.jsonl", *program)
        print(
            f"{source.name}: {solution_seconds:.2f} s, against {command_seconds:.1f} s with one process per case"
        )


def time_whole_class() -> None:
    Path("class").mkdir()
    sources = sorted(
        path
        for name in ["accepted", "languages", "wrong"]
        for path in (SUBMISSIONS / name).iterdir()
    )
    for number, source in enumerate(islice(cycle(sources), 270)):
        shutil.copy(source, f"class/{number}{source.suffix}")
    for number in range(270, 300):
        Path(f"class/{number}.py").write_text(INFINITE_LOOP)
    elapsed = time_command("grade", "set.jsonl", "--class", "class", "--out", "results")
    with open("results/grades.csv", encoding="utf-8-sig") as grades:
        assert len(list(csv.DictReader(grades))) == 300
    print(f"300 submissions, a tenth of which hang: {elapsed:.0f} s")


if __name__ == "__main__":
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        time_command("generate", "--out", "set.jsonl")
        time_one_solution()
        time_whole_class()
