"""A minimal grading back end.

Usage: backend.py OUTPUT_DIRECTORY [[https://]HOST:PORT]

Grades each student on a separate secret test set, prints the score and a hint, and writes an SVG
image of a small failed case to OUTPUT_DIRECTORY.
"""

import json
import secrets
import sys
from collections.abc import Callable
from pathlib import Path

import streetgrid

# A production back end should persist the secret, and run the solutions in a sandbox.
SECRET = secrets.token_hex()
SOLUTIONS_BY_STUDENT: dict[str, Callable[[list[list[int]]], bool]] = {
    "always-true": lambda grid: True,
    "checks-corners-only": lambda grid: grid[0][0] != 5 and grid[-1][-1] != 4,
}


def main(output_directory: str, address: str = "127.0.0.1:50051") -> None:
    with streetgrid.Client(address) as client:
        for student, solve in SOLUTIONS_BY_STUDENT.items():
            seed = f"{SECRET}/{student}"
            grids = {case.id: json.loads(case.text) for case in client.generate_tests(seed)}
            answers = {case_id: solve(grid) for case_id, grid in grids.items()}

            result = client.mark_answers(seed, answers)
            failed_groups = [group.name for group in result.groups if not group.passed]
            print(f"{student}: {result.score:g} of 100; failed {failed_groups}. {result.hint}")

            # The counterexample has no rows if every case passed or the failed case is large.
            if failed_grid := [list(row.cells) for row in result.counterexample.grid.rows]:
                Path(output_directory, f"{student}.svg").write_text(client.explain(failed_grid).svg)


if __name__ == "__main__":
    main(*sys.argv[1:])
