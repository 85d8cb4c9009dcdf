"""Wrong solutions, each made by one edit to a correct breadth-first search or walk.

They were written without reference to the generated set or to the models of known faults.
"""

from typing import NamedTuple

CLASS_HEADER = """\
D = {1: [(0,-1),(0,1)], 2: [(-1,0),(1,0)], 3: [(0,-1),(1,0)],
     4: [(0,1),(1,0)], 5: [(0,-1),(-1,0)], 6: [(0,1),(-1,0)]}
class Solution:
    def hasValidPath(self, grid):
        m, n = len(grid), len(grid[0])
"""
SEARCH = f"""{CLASS_HEADER}\
        seen, q = {{(0, 0)}}, deque([(0, 0)])
        while q:
            r, c = q.popleft()
            if r == m - 1 and c == n - 1: return True
            for dr, dc in D[grid[r][c]]:
                a, b = r + dr, c + dc
                if 0 <= a < m and 0 <= b < n and (a, b) not in seen:
                    if (-dr, -dc) in D[grid[a][b]]:
                        seen.add((a, b)); q.append((a, b))
        return False
"""
WALK = f"""{CLASS_HEADER}\
        if m == n == 1: return True
        for dr, dc in D[grid[0][0]]:
            r = c = 0
            for step in count():
                r += dr; c += dc
                if not (0 <= r < m and 0 <= c < n): break
                if r == c == 0: break
                if (-dr, -dc) not in D[grid[r][c]]: break
                if r == m - 1 and c == n - 1: return True
                dr, dc = next(d for d in D[grid[r][c]] if d != (-dr, -dc))
        return False
"""
GOAL_TEST = "r == m - 1 and c == n - 1"
CONNECTION_TEST = "(-dr, -dc) in D[grid[a][b]]"
SIZE_ASSIGNMENT = "m, n = len(grid), len(grid[0])"
LARGE_GRID_HINT = "large grids"


class Mutation(NamedTuple):
    """A bug that is introduced by replacing `old_text` with `new_text` in `correct_source`."""

    correct_source: str
    old_text: str
    new_text: str
    # A phrase that the hint must contain.
    hint_phrase: str


def build_early_return_edit(condition, answer):
    """Returns the old and new text of an edit that returns `answer` early if `condition` holds."""
    return SIZE_ASSIGNMENT, f"{SIZE_ASSIGNMENT}\n        if {condition}: return {answer}"


MUTATIONS = {
    "any cell of the last row is the goal": Mutation(
        SEARCH, GOAL_TEST, "r == m - 1", "the goal is any cell of the last row."
    ),
    "the last row or column is the goal": Mutation(
        SEARCH, " and c == n - 1", " or c == n - 1", "the last row or the last column"
    ),
    "accepts a cell next to the goal": Mutation(
        SEARCH, GOAL_TEST, "r + c >= m + n - 3", "any cell next to it"
    ),
    "assumes a square grid": Mutation(
        SEARCH, SIZE_ASSIGNMENT, "m = n = len(grid)", "more rows than columns"
    ),
    "swaps rows and columns": Mutation(
        SEARCH, SIZE_ASSIGNMENT, "n, m = len(grid), len(grid[0])", "not square"
    ),
    "never returns to the top row": Mutation(
        SEARCH, "0 <= a < m", "(0 < a < m or a == r)", "never moves into the first row"
    ),
    "never returns to the left column": Mutation(
        SEARCH, "0 <= b < n", "(0 < b < n or b == c)", "never moves into the first column"
    ),
    "never leaves the last row": Mutation(
        SEARCH,
        CONNECTION_TEST,
        f"{CONNECTION_TEST} and (r < m - 1 or dr == 0)",
        "never moves out of the last row",
    ),
    "equal streets always join": Mutation(
        SEARCH,
        CONNECTION_TEST,
        f"{CONNECTION_TEST} or grid[a][b] == grid[r][c]",
        "equal to the previous one",
    ),
    "one pair missing from a table": Mutation(
        SEARCH,
        CONNECTION_TEST,
        f"{CONNECTION_TEST} and (grid[r][c], dr, grid[a][b]) != (6, -1, 3)",
        "cannot move up from street 6 into street 3",
    ),
    "one pair too many in a table": Mutation(
        SEARCH,
        CONNECTION_TEST,
        f"{CONNECTION_TEST} or (grid[r][c], dc, grid[a][b]) == (5, -1, 3)",
        "can move left from street 5 into street 3",
    ),
    "swaps streets 5 and 6": Mutation(
        SEARCH,
        "5: [(0,-1),(-1,0)], 6: [(0,1)",
        "5: [(0,1),(-1,0)], 6: [(0,-1)",
        "streets 5 and 6",
    ),
    "rejects a starting street 6": Mutation(
        SEARCH, *build_early_return_edit("grid[0][0] == 6", "m == n == 1"), "the start is street 6"
    ),
    "rejects a goal street 4": Mutation(
        SEARCH, *build_early_return_edit("grid[-1][-1] == 4", False), "the goal is street 4"
    ),
    "rejects a goal street 3": Mutation(
        SEARCH, *build_early_return_edit("grid[-1][-1] == 3", "m == n == 1"), "the goal is street 3"
    ),
    "hard-codes 2 x 2 grids": Mutation(
        SEARCH,
        *build_early_return_edit("m == n == 2", "grid[0][1] == 3 or grid[1][0] == 6"),
        "the grid has two",
    ),
    "caches answers by size": Mutation(SEARCH, "def has", "@by_size\n    def has", "between calls"),
    "never marks the start": Mutation(WALK, "if r == c == 0: break", "pass", "loop"),
    "a loop ends both walks": Mutation(
        WALK, "r == c == 0: break", "r == c == 0: return True", "re-enters the start"
    ),
    "the edge ends both walks": Mutation(
        WALK,
        "c < n): break",
        "c < n):\n                    if step: return False\n                    break",
        "exit",
    ),
    "a mismatch ends both walks": Mutation(
        WALK, "D[grid[r][c]]: break", "D[grid[r][c]]: return 0", "exit"
    ),
    "a step limit of 5000": Mutation(WALK, "in count()", "in range(5000)", LARGE_GRID_HINT),
    "step limit is too low by two": Mutation(
        WALK, "in count()", "in range(m * n - 2)", "visits every cell"
    ),
    "array is one element too small": Mutation(
        SEARCH,
        CONNECTION_TEST,
        f"{CONNECTION_TEST} and [1] * 299 and max(a, b) < 299",
        LARGE_GRID_HINT,
    ),
    "visited keys are floats": Mutation(
        SEARCH.replace("(a, b) not in", "a + b / 100 not in"),
        "seen.add((a, b))",
        "seen.add(a + b / 100)",
        LARGE_GRID_HINT,
    ),
    "copies the path at each step": Mutation(
        SEARCH,
        "seen.add((a, b))",
        "seen = seen | {(a, b)}",
        "does not finish in time on some large grids",
    ),
}
CACHE_BY_SIZE = """
def by_size(solve, known={}):
    return lambda self, grid: known.setdefault((len(grid), len(grid[0])), solve(self, grid))
"""


def build_source(mutation):
    assert mutation.old_text in mutation.correct_source, mutation
    return CACHE_BY_SIZE + mutation.correct_source.replace(mutation.old_text, mutation.new_text)
