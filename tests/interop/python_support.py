"""Grids, an adapter and a reference solver for the tests of the Python package."""

import asyncio
import contextlib

import streetgrid

PATH_GRID = [[2, 4, 3], [6, 5, 2]]
NO_PATH_GRID = [[1, 2, 1], [1, 2, 1]]

# The sides of its cell that each street connects: left, right, up or down.
STREET_SIDES = {1: "LR", 2: "UD", 3: "LD", 4: "RD", 5: "LU", 6: "RU"}


class BlockingAsyncClient:
    """Adapts `AsyncClient` to the interface of `Client`, so that the same tests cover both."""

    def __init__(self, *arguments, **options):
        self.runner = asyncio.Runner()
        self.client = streetgrid.AsyncClient(*arguments, **options)

    def __getattr__(self, name):
        method = getattr(self.client, name)
        if name.startswith("iter_"):
            return lambda grids: self.iter_items(method(grids))
        return lambda *arguments, **options: self.runner.run(method(*arguments, **options))

    def iter_items(self, async_iterator):
        with contextlib.suppress(StopAsyncIteration):
            while True:
                yield self.runner.get_loop().run_until_complete(anext(async_iterator))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self.runner.close()


def list_outcomes(verdicts):
    """Converts verdicts to the `outcome` strings of `streetgrid validate --format jsonl`."""
    return [{True: "path", False: "no_path"}.get(verdict, "invalid_grid") for verdict in verdicts]


def solve_with_union_find(grid):
    """Returns whether a valid grid has a path, with a different algorithm than the server's."""
    parents = {}

    def find_root(cell):
        while cell in parents:
            cell = parents[cell]
        return cell

    def join_cells(first, second):
        if find_root(first) != find_root(second):
            parents[find_root(first)] = find_root(second)

    for row, cells in enumerate(grid):
        for column, street in enumerate(cells):
            sides = STREET_SIDES[street]
            if column and "L" in sides and "R" in STREET_SIDES[cells[column - 1]]:
                join_cells((row, column), (row, column - 1))
            if row and "U" in sides and "D" in STREET_SIDES[grid[row - 1][column]]:
                join_cells((row, column), (row - 1, column))
    return find_root((0, 0)) == find_root((len(grid) - 1, len(grid[0]) - 1))
