"""Groups consecutive grids into batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

from ._encoding import (
    EncodedGrid,
    Grid,
    PackedGrid,
    RejectedGrid,
    SendableGrid,
    TextGrid,
    encode_flat_grid,
    encode_grid,
    pack_array,
)
from ._integers import pack_integers
from ._requests import BlockRequest, CaseRequest, Request
from ._verdicts import BatchResult

# A batch is full when it reaches either limit. Both limits are large enough to amortize the
# overhead of a call.
TARGET_BATCH_BYTES = 1 << 20
MAX_BATCH_GRIDS = 8192
# `BatchBuilder` *stages* each grid that is a list of lists: it appends the cells to one flat list,
# and converts that list to bytes when it has this many cells. Converting many small grids together
# is faster than converting each grid separately.
STAGED_CELL_LIMIT = 4096


@dataclass
class Batch:
    """Consecutive grids of the input. A grid's *offset* is its index in the batch."""

    requests: list[Request]
    """The requests to send. There is always at least one request, which may have no grids."""
    result: BatchResult
    """Collects the responses to `requests`. It starts with the error of each `RejectedGrid`."""


def build_batch(
    first_index: int, request: Request, other_grids: Mapping[int, EncodedGrid]
) -> Batch:
    """Builds a batch from `request` and `other_grids`, whose keys are ascending offsets."""
    result = BatchResult(first_index, len(request.offsets) + len(other_grids))
    sendable_grids: dict[int, SendableGrid] = {}
    for offset, grid in other_grids.items():
        if isinstance(grid, RejectedGrid):
            result.record_error(offset, grid.build_error())
        else:
            sendable_grids[offset] = grid
    if not sendable_grids:
        return Batch([request], result)
    case_request = CaseRequest(list(sendable_grids), list(sendable_grids.values()))
    return Batch([request, case_request] if request.offsets else [case_request], result)


class BatchBuilder:
    """Accumulates one batch. Each grid is copied, so the caller may modify it after adding it."""

    def __init__(self, first_index: int) -> None:
        self._first_index = first_index
        self._cells = bytearray()
        self._row_counts: list[int] = []
        self._column_counts: list[int] = []
        # The text grids and rejected grids, by offset. Each has the placeholder 0 in `_row_counts`
        # and `_column_counts`.
        self._unpacked_grids: dict[int, EncodedGrid] = {}
        self._text_byte_count = 0
        # The staged cells, which are not yet in `_cells`. They belong to the grids at offset
        # `_first_staged_offset` and later.
        self._staged_values: list[Any] = []
        self._first_staged_offset = 0

    @property
    def grid_count(self) -> int:
        return len(self._row_counts)

    @property
    def end_index(self) -> int:
        """The index in the input of the next grid."""
        return self._first_index + self.grid_count

    @property
    def is_full(self) -> bool:
        byte_count = len(self._cells) + self._text_byte_count
        return byte_count >= TARGET_BATCH_BYTES or len(self._row_counts) >= MAX_BATCH_GRIDS

    def fill(self, grids: Iterable[Grid]) -> None:
        """Adds grids until the batch is full or `grids` is exhausted."""
        values = self._staged_values
        for grid in islice(grids, MAX_BATCH_GRIDS - self.grid_count):
            # The code that stages a grid is inlined, because a function call per grid is slower.
            if type(grid) is list and grid and type(grid[0]) is list and grid[0]:
                column_count = len(grid[0])
                start = len(values)
                for row in grid:
                    if type(row) is not list or len(row) != column_count:
                        del values[start:]
                        self._add_grid(grid)
                        break
                    values += row
                else:
                    self._row_counts.append(len(grid))
                    self._column_counts.append(column_count)
                    if len(values) < STAGED_CELL_LIMIT:
                        continue
                    self._pack_staged_grids()
            else:
                self._add_grid(grid)
            if len(self._cells) + self._text_byte_count >= TARGET_BATCH_BYTES:
                return

    def build(self) -> Batch:
        self._pack_staged_grids()
        cells = bytes(self._cells)
        offsets = range(self.grid_count)
        if self._unpacked_grids:
            # Omit the unpacked grids, whose row and column counts are 0, from the block request.
            request = BlockRequest(
                list(compress(offsets, self._row_counts)),
                cells,
                row_counts=list(filter(None, self._row_counts)),
                column_counts=list(filter(None, self._column_counts)),
            )
        else:
            request = BlockRequest(offsets, cells, self._row_counts, self._column_counts)
        return build_batch(self._first_index, request, self._unpacked_grids)

    def _add_grid(self, grid: Grid) -> None:
        """Encodes and appends a grid of any type. Packs the staged grids first, to keep order."""
        if self._staged_values:
            self._pack_staged_grids()
        self._append(encode_grid(grid))

    def _pack_staged_grids(self) -> None:
        """Converts the staged cells to bytes, and clears `_staged_values`."""
        values = self._staged_values
        first_offset = self._first_staged_offset
        if (cells := pack_integers(values)) is not None:
            self._cells += cells
            self._first_staged_offset = self.grid_count
        else:
            # At least one cell is not an integer from 0 to 255, so encode each grid separately.
            row_counts = self._row_counts[first_offset:]
            column_counts = self._column_counts[first_offset:]
            del self._row_counts[first_offset:]
            del self._column_counts[first_offset:]
            start = 0
            for row_count, column_count in zip(row_counts, column_counts, strict=True):
                end = start + row_count * column_count
                self._append(encode_flat_grid(values[start:end], row_count, column_count))
                start = end
        values.clear()

    def _append(self, grid: EncodedGrid) -> None:
        if isinstance(grid, PackedGrid):
            self._cells += grid.cells
            self._row_counts.append(grid.row_count)
            self._column_counts.append(grid.column_count)
        else:
            self._unpacked_grids[self.grid_count] = grid
            self._row_counts.append(0)
            self._column_counts.append(0)
            if isinstance(grid, TextGrid):
                self._text_byte_count += len(grid)
        self._first_staged_offset = len(self._row_counts)


def iter_array_batches(array: Any) -> Iterator[Batch]:
    """Splits a 3-D array into batches by slicing, without creating a Python object per grid."""
    grid_count, row_count, column_count = array.shape
    grids_in_target_size = TARGET_BATCH_BYTES // (row_count * column_count)
    grids_per_batch = max(1, min(grids_in_target_size, MAX_BATCH_GRIDS))
    for first_index in range(0, grid_count, grids_per_batch):
        grids = array[first_index : first_index + grids_per_batch]
        cells = pack_array(grids)
        if cells is None:
            yield from iter_grid_batches(grids, first_index)
        else:
            request = BlockRequest(range(len(grids)), cells, [row_count], [column_count])
            yield build_batch(first_index, request, {})


def iter_grid_batches(grids: Iterable[Grid], first_index: int) -> Iterator[Batch]:
    """Groups any iterable of grids into batches, reading one grid at a time."""
    grid_iterator = iter(grids)
    return iter_built_batches(lambda builder: builder.fill(grid_iterator), first_index)


def iter_built_batches(fill: Callable[[BatchBuilder], None], first_index: int) -> Iterator[Batch]:
    """Calls `fill` on a new builder and yields the batch, until `fill` adds no grid.

    If `fill` raises an exception, yields the incomplete batch and then re-raises the exception.
    """
    while True:
        builder = BatchBuilder(first_index)
        try:
            fill(builder)
        except Exception:
            if builder.grid_count:
                yield builder.build()
            raise
        if not builder.grid_count:
            return
        yield builder.build()
        first_index = builder.end_index
