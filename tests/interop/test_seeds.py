"""Checks that real wrong solutions fail the same groups of a generated set for every seed.

Most tests call a solution in this process, because thousands of runs of `grade` would take too long.
"""

import ast
import collections
import contextlib
import copy
import functools
import itertools
import json
import signal
import typing
from dataclasses import dataclass

import pytest

from harness import BINARY, ROOT, run_command
from wrong_solutions import MUTATIONS, build_source

SEEDS = [f"test-seed-number-{index}" for index in range(20)]

# A call times out if its CPU time exceeds the base timeout plus an allowance for each cell.
BASE_TIMEOUT_SECONDS = 0.05
TIMEOUT_SECONDS_PER_CELL = 20e-6

# The names that LeetCode provides without an import.
PRELUDE = {**vars(typing), **vars(collections), **vars(itertools), "__name__": "solution"}

SEARCH = """
EXITS = {1: [(0, -1), (0, 1)], 2: [(-1, 0), (1, 0)], 3: [(0, -1), (1, 0)],
         4: [(0, 1), (1, 0)], 5: [(0, -1), (-1, 0)], 6: [(0, 1), (-1, 0)]}
class Solution:
    def hasValidPath(self, grid):
        m, n = len(grid), len(grid[0])
        seen = {(0, 0)}
        stack = [(0, 0)]
        while stack:
            r, c = stack.pop()
            if r == m - 1 and c == n - 1:
                return True
            for dr, dc in EXITS[grid[r][c]]:
                a, b = r + dr, c + dc
                if 0 <= a < m and 0 <= b < n and (a, b) not in seen:
                    if (-dr, -dc) in EXITS[grid[a][b]]:
                        seen.add((a, b))
                        stack.append((a, b))
        return False
"""
UNION_FIND = """
class Solution:
    def hasValidPath(self, grid):
        m, n = len(grid), len(grid[0])
        parent = list(range(m * n))
        def find(x):
            while parent[x] != x:
                parent[x] = parent[parent[x]]
                x = parent[x]
            return x
        for r in range(m):
            for c in range(n):
                if c > 0 and grid[r][c] in (1, 3, 5) and grid[r][c - 1] in (1, 4, 6):
                    parent[find(r * n + c)] = find(r * n + c - 1)
                if r > 0 and grid[r][c] in (2, 5, 6) and grid[r - 1][c] in (2, 3, 4):
                    parent[find(r * n + c)] = find((r - 1) * n + c)
        return find(0) == find(m * n - 1)
"""
BACKWARD_WALK = """
TURNS = {1: {0: 0, 2: 2}, 2: {1: 1, 3: 3}, 3: {0: 1, 3: 2},
         4: {2: 1, 3: 0}, 5: {0: 3, 1: 2}, 6: {1: 0, 2: 3}}
class Solution:
    def hasValidPath(self, grid):
        m, n = len(grid), len(grid[0])
        for heading in TURNS[grid[m - 1][n - 1]].values():
            r, c = m - 1, n - 1
            for _ in range(m * n):
                if r == 0 and c == 0:
                    return True
                r += (0, 1, 0, -1)[heading]
                c += (1, 0, -1, 0)[heading]
                if r < 0 or c < 0 or r >= m or c >= n or heading not in TURNS[grid[r][c]]:
                    break
                heading = TURNS[grid[r][c]][heading]
        return False
"""
CORRECT_SOLUTIONS = {"search": SEARCH, "union-find": UNION_FIND, "backward walk": BACKWARD_WALK}


def replace_once(source, old, new):
    assert source.count(old) == 1, old
    return source.replace(old, new)


SEARCH_WITHOUT_LOWER_BOUND = replace_once(SEARCH, "0 <= a < m and 0 <= b < n", "a < m and b < n")

# The wrong solutions that other test modules also grade.
SHARED_SOLUTIONS = {
    **{path.stem: path.read_text() for path in sorted(ROOT.glob("tests/submissions/wrong/*.py"))},
    **{name: build_source(mutation) for name, mutation in MUTATIONS.items()},
}
SHARED_STATEFUL_NAMES = ["state-kept-between-calls", "caches answers by size"]

STATELESS_SOLUTIONS = {
    **{name: text for name, text in SHARED_SOLUTIONS.items() if name not in SHARED_STATEFUL_NAMES},
    # The remaining solutions read cells that are not on the path.
    "no lower bound": SEARCH_WITHOUT_LOWER_BOUND,
    "inclusive upper bound": replace_once(SEARCH, "a < m and 0 <= b < n", "a <= m and 0 <= b <= n"),
    "wraps around": replace_once(SEARCH, "r + dr, c + dc", "(r + dr) % m, (c + dc) % n"),
    "ignores entry": replace_once(SEARCH, "(-dr, -dc) in EXITS[grid[a][b]]", "True"),
    "ignores exit": replace_once(SEARCH, "in EXITS[grid[r][c]]", "in EXITS[1] + EXITS[2]"),
    "reads transposed cell": replace_once(SEARCH, "grid[a][b]", "grid[b][a]"),
    "union-find without column check": replace_once(UNION_FIND, "c > 0 and ", ""),
    "union-find without row check": replace_once(UNION_FIND, "r > 0 and ", ""),
    "union-find with stride m": UNION_FIND.replace("* n +", "* m +"),
    "union-find without roots": UNION_FIND.replace("parent[find(r * n + c)]", "parent[r * n + c]"),
}

# Solutions whose answer depends on earlier calls.
STATEFUL_SOLUTIONS = {
    **{name: SHARED_SOLUTIONS[name] for name in SHARED_STATEFUL_NAMES},
    "visited set is cleared only after a failure": replace_once(
        replace_once(SEARCH, "seen = {(0, 0)}", "seen = SEEN\n        seen.add((0, 0))"),
        "return False",
        "seen.clear()\n        return False",
    )
    + "SEEN = set()\n",
    "stack keeps entries after a success": replace_once(
        SEARCH, "stack = [(0, 0)]", "stack = STACK\n        stack.insert(0, (0, 0))"
    )
    + "STACK = []\n",
    "step counter is never reset": replace_once(
        SEARCH, "while stack:", "while stack and next(STEPS) < 400_000:"
    )
    + "STEPS = count()\n",
    "one-cell flag is reset by the next call": replace_once(
        SEARCH,
        "seen = {(0, 0)}",
        "CELL_COUNTS.append(m * n)\n"
        "        if 1 in CELL_COUNTS[-2:]:\n"
        "            return True\n"
        "        seen = {(0, 0)}",
    )
    + "CELL_COUNTS = []\n",
}

OPERATOR_MUTATIONS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.USub: ast.UAdd,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
}
NAME_MUTATIONS = {"m": "n", "n": "m", "r": "c", "c": "r", "a": "b", "b": "a"}


@dataclass(frozen=True)
class Case:
    group: str
    rows: tuple[bytes, ...]
    expected: bool

    @property
    def cell_count(self):
        return len(self.rows) * len(self.rows[0])


@pytest.fixture(scope="module")
def set_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sets")
    paths = [directory / f"{seed}.jsonl" for seed in SEEDS]
    for seed, path in zip(SEEDS, paths, strict=True):
        run_command(BINARY, "generate", "--seed", seed, "--out", path)
    return paths


@pytest.fixture(scope="module")
def generated_sets(set_paths):
    @functools.cache
    def parse_case(line):
        record = json.loads(line)
        group = record["id"].rpartition("-")[2]
        return Case(group, tuple(map(bytes, record["grid"])), record["expected"])

    return [list(map(parse_case, path.read_text().splitlines())) for path in set_paths]


@contextlib.contextmanager
def limit_cpu_time(seconds):
    def raise_timeout(*_):
        raise TimeoutError

    previous_handler = signal.signal(signal.SIGVTALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)


def load_solution(source):
    """Returns a function that runs a new `Solution` on a case and returns whether it passes."""
    namespace = dict(PRELUDE)
    exec(source, namespace)  # noqa: S102

    def passes(case):
        grid = [list(row) for row in case.rows]
        try:
            with limit_cpu_time(BASE_TIMEOUT_SECONDS + TIMEOUT_SECONDS_PER_CELL * case.cell_count):
                return bool(namespace["Solution"]().hasValidPath(grid)) == case.expected
        except (LookupError, RecursionError, TimeoutError):
            return False

    return passes


def collect_stateless_results(source, generated_sets):
    """Returns the distinct combinations of failed groups. Runs each distinct case at most once."""
    passes = functools.cache(load_solution(source))
    results = set()
    for cases in generated_sets:
        failed_groups = set()
        for case in sorted(cases, key=lambda case: case.cell_count):
            if case.group not in failed_groups and not passes(case):
                failed_groups.add(case.group)
        results.add(frozenset(failed_groups))
    return results


def collect_stateful_results(source, generated_sets):
    """Returns the distinct combinations of failed groups.

    Reloads the solution for each generated set, and runs the set's cases in order.
    """
    results = set()
    for cases in generated_sets:
        passes = load_solution(source)
        results.add(frozenset(case.group for case in cases if not passes(case)))
    return results


def iter_mutants(source):
    """Yields each variant of `source` that has one changed integer, variable or operator."""
    tree = ast.parse(source)
    for index in range(len(list(ast.walk(tree)))):
        mutant = copy.deepcopy(tree)
        match list(ast.walk(mutant))[index]:
            case ast.Constant(value=value) as node if type(value) is int:
                node.value = value - 1
            case ast.Name(id=name, ctx=ast.Load()) as node if name in NAME_MUTATIONS:
                node.id = NAME_MUTATIONS[name]
            case ast.Compare(ops=[*_, operator]) as node if type(operator) in OPERATOR_MUTATIONS:
                node.ops[-1] = OPERATOR_MUTATIONS[type(operator)]()
            case ast.AST(op=operator) as node if type(operator) in OPERATOR_MUTATIONS:
                node.op = OPERATOR_MUTATIONS[type(operator)]()
            case _:
                continue
        yield ast.unparse(mutant)


@pytest.mark.parametrize("name", CORRECT_SOLUTIONS)
def test_correct_solution_fails_no_group(generated_sets, name):
    assert collect_stateless_results(CORRECT_SOLUTIONS[name], generated_sets) == {frozenset()}


@pytest.mark.parametrize("name", STATELESS_SOLUTIONS)
def test_stateless_solution_fails_the_same_groups_for_every_seed(generated_sets, name):
    results = collect_stateless_results(STATELESS_SOLUTIONS[name], generated_sets)
    assert len(results) == 1
    assert results != {frozenset()}


@pytest.mark.parametrize("name", STATEFUL_SOLUTIONS)
def test_stateful_solution_fails_the_same_groups_for_every_seed(generated_sets, name):
    results = collect_stateful_results(STATEFUL_SOLUTIONS[name], generated_sets)
    assert len(results) == 1
    assert results != {frozenset()}


@pytest.mark.parametrize("name", CORRECT_SOLUTIONS)
def test_every_mutant_fails_the_same_groups_for_every_seed(generated_sets, name):
    mutants = list(iter_mutants(CORRECT_SOLUTIONS[name]))
    assert len(mutants) > 50
    for mutant in mutants:
        assert len(collect_stateless_results(mutant, generated_sets)) == 1, mutant


def test_grade_gives_the_same_score_for_three_seeds(set_paths, tmp_path):
    solution = tmp_path / "solution.py"
    solution.write_text(SEARCH_WITHOUT_LOWER_BOUND)
    options = ["--solution", solution, "--format", "score"]
    scores = {
        run_command(BINARY, "grade", path, *options, exit_code=1).stdout for path in set_paths[:3]
    }
    assert scores == {"80\n"}
