"""The results that the clients return for valid and invalid grids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from .v1 import streetgrid_pb2 as pb

OUTCOME_TO_BOOLEAN = bytes.maketrans(bytes([pb.OUTCOME_PATH, pb.OUTCOME_NO_PATH]), b"\1\0")


class InvalidGrid(ValueError):
    """Raised for a grid that is malformed or too large, or has a cell outside 1 to 6."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        """The zero-based index of the grid in the input."""
        self.cause = cause
        """A description of the error."""

    def __str__(self) -> str:
        return f"grid {self.index}: {self.cause}"


@dataclass(frozen=True)
class NoAnswer:
    """The verdict of an invalid grid, with the same fields as `InvalidGrid`.

    Converting it to `bool` raises `InvalidGrid`, so it cannot be mistaken for "no path".
    """

    index: int
    cause: str

    def __bool__(self) -> NoReturn:
        raise InvalidGrid(self.index, self.cause)


Verdict: TypeAlias = bool | NoAnswer
"""Whether a grid has a path, or why the grid is invalid."""

VerdictChunk: TypeAlias = list[bool] | NoAnswer
"""The verdicts of consecutive valid grids, or the verdict of one invalid grid.

The clients' internal generators yield chunks, so that they run no Python code per valid grid.
"""


class BatchResult:
    """The outcomes of one batch of grids. A grid's *offset* is its index in the batch."""

    def __init__(self, first_index: int, grid_count: int) -> None:
        self.first_index = first_index
        """The index in the input of the grid at offset 0."""
        self.outcomes = bytearray(grid_count)
        """One `pb.Outcome` for each grid."""
        self.errors: dict[int, pb.GridError] = {}
        """The error of each invalid grid, by offset."""

    def record_outcomes(self, offsets: Sequence[int], outcomes: bytes) -> None:
        """Stores the outcome of the grid at each of `offsets`, which are in ascending order."""
        if len(offsets) == len(outcomes) == len(self.outcomes):
            self.outcomes[:] = outcomes
        else:
            for offset, outcome in zip(offsets, outcomes, strict=True):
                self.outcomes[offset] = outcome

    def record_error(self, offset: int, error: pb.GridError) -> None:
        self.outcomes[offset] = pb.OUTCOME_INVALID_GRID
        self.errors[offset] = error

    def iter_chunks(self) -> Iterator[VerdictChunk]:
        """Yields the verdicts in order, as lists of booleans separated by `NoAnswer` objects."""
        booleans: Any = memoryview(self.outcomes.translate(OUTCOME_TO_BOOLEAN)).cast("?")
        start = 0
        for offset in sorted(self.errors):
            yield booleans[start:offset].tolist()
            yield NoAnswer(self.first_index + offset, self.errors[offset].message)
            start = offset + 1
        yield booleans[start:].tolist()


def raise_if_invalid(chunk: VerdictChunk) -> list[bool]:
    if isinstance(chunk, NoAnswer):
        raise InvalidGrid(chunk.index, chunk.cause)
    return chunk


def to_verdicts(chunk: VerdictChunk) -> Sequence[Verdict]:
    return [chunk] if isinstance(chunk, NoAnswer) else chunk
