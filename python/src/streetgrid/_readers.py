"""Reads batches from each kind of input, and decides when to send an incomplete batch."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterable, Iterable, Iterator, Mapping, Sized
from importlib.util import find_spec
from typing import Any

from ._batches import Batch, BatchBuilder, iter_array_batches, iter_built_batches, iter_grid_batches
from ._encoding import Grid

# The docstring of `LowLatencyReader` explains these five constants.
MAX_BATCH_AGE_SECONDS = 0.1
MIN_PAUSE_SECONDS = 0.01
INITIAL_BUDGET_SECONDS = 0.025
MAX_BUDGET_SECONDS = 1.0
BUDGET_FRACTION = 0.5

# `AsyncReader` stops reading while it holds this many full batches.
MAX_BUFFERED_BATCHES = 4

# Every kind of table, data frame and record-batch reader has one of these attributes.
TABLE_ATTRIBUTES = ("columns", "column_names", "schema")


class BatchReader(ABC):
    """The source of the batches that a `RequestQueue` sends."""

    @abstractmethod
    def read_batch(self, has_pending_requests: bool) -> Batch | None:
        """Returns the next batch, or `None` if there is none to send now."""

    def record_latency(self, seconds: float) -> None:  # noqa: B027 - overriding is optional.
        """Records the duration of a successful call. The default implementation does nothing."""


class FullBatchReader(BatchReader):
    """Returns the next batch even while requests are pending, which maximizes throughput."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self._batches = batches

    def read_batch(self, has_pending_requests: bool) -> Batch | None:
        return next(self._batches, None)


class LowLatencyReader(BatchReader):
    """Reads an iterator that may block, and minimizes the time that verdicts wait for it.

    The iterator must run on the caller's thread, because a database cursor or `itertools.tee`
    fails on any other thread. The client therefore cannot yield verdicts while the iterator blocks.
    In *lockstep* mode, the reader reads a grid only after every earlier verdict has been yielded.

    Lockstep mode costs one round trip per grid, so the reader uses it only while a time budget is
    positive. The budget starts at INITIAL_BUDGET_SECONDS, and the latency of each lockstep call is
    subtracted from it. When the iterator blocks for at least MIN_PAUSE_SECONDS, BUDGET_FRACTION of
    the blocked time is added to the budget, up to MAX_BUDGET_SECONDS. As a result, a slow iterator
    stays in lockstep mode and a fast iterator does not.

    Outside lockstep mode, a batch is sent when it is full or MAX_BATCH_AGE_SECONDS old.
    """

    def __init__(self, grids: Iterable[Grid]) -> None:
        self._grids = iter(grids)
        self._batches = iter_built_batches(
            lambda builder: builder.fill(self._iter_grids_for_batch()), first_index=0
        )
        self._budget_seconds = INITIAL_BUDGET_SECONDS
        self._is_in_lockstep = False

    def read_batch(self, has_pending_requests: bool) -> Batch | None:
        if self._is_in_lockstep and has_pending_requests:
            return None
        return next(self._batches, None)

    def record_latency(self, seconds: float) -> None:
        if self._is_in_lockstep:
            self._budget_seconds = max(self._budget_seconds - seconds, -MAX_BUDGET_SECONDS)

    def _iter_grids_for_batch(self) -> Iterator[Grid]:
        """Yields the grids of one batch, and stops when the batch should be sent."""
        previous_time = time.monotonic()
        deadline = previous_time + MAX_BATCH_AGE_SECONDS
        self._is_in_lockstep = self._budget_seconds > 0
        for grid in self._grids:
            now = time.monotonic()
            if now - previous_time >= MIN_PAUSE_SECONDS:
                self._record_pause(now - previous_time)
            previous_time = now
            yield grid
            if self._is_in_lockstep or now >= deadline:
                return

    def _record_pause(self, seconds: float) -> None:
        budget_seconds = self._budget_seconds + seconds * BUDGET_FRACTION
        self._budget_seconds = min(budget_seconds, MAX_BUDGET_SECONDS)
        self._is_in_lockstep = self._budget_seconds > 0


class AsyncReader(BatchReader):
    """Reads an async iterable in a separate task, so that verdicts never wait for the input.

    As in Nagle's algorithm, an incomplete batch is sent only when no request is pending.
    """

    def __init__(self, grids: AsyncIterable[Grid]) -> None:
        self._builder = BatchBuilder(first_index=0)
        self._batches: deque[Batch] = deque()
        self._has_input = asyncio.Event()
        self._has_capacity = asyncio.Event()
        self._task = asyncio.create_task(self._read_grids(grids))
        self._task.add_done_callback(lambda _: self._has_input.set())

    def read_batch(self, has_pending_requests: bool) -> Batch | None:
        if self._builder.grid_count and not self._batches and not has_pending_requests:
            self._finish_batch()
        if not self._batches:
            return None
        self._has_capacity.set()
        return self._batches.popleft()

    async def wait_for_grids(self) -> bool:
        """Waits until a grid is available and returns true, or returns false if the input ends.

        If the input raised an exception, re-raises it once `read_batch` has returned every grid.
        """
        while not (self._batches or self._builder.grid_count):
            if self._task.done():
                self._task.result()
                return False
            self._has_input.clear()
            await self._has_input.wait()
        return True

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def _read_grids(self, grids: AsyncIterable[Grid]) -> None:
        async for grid in grids:
            self._builder.fill([grid])
            self._has_input.set()
            if self._builder.is_full:
                self._finish_batch()
                # Let the client send the batch, even if `grids` never suspends this task.
                await asyncio.sleep(0)
                while len(self._batches) >= MAX_BUFFERED_BATCHES:
                    self._has_capacity.clear()
                    await self._has_capacity.wait()

    def _finish_batch(self) -> None:
        self._batches.append(self._builder.build())
        self._builder = BatchBuilder(self._builder.end_index)


def create_reader(grids: Iterable[Grid], *, is_incremental: bool) -> BatchReader:
    """Chooses the reader for `grids`. `is_incremental` is true for the `iter_*` methods."""
    check_container_type(grids)
    if getattr(grids, "ndim", 0) == 3 and getattr(grids, "size", 0) != 0:
        return FullBatchReader(iter_array_batches(grids))
    is_column = hasattr(grids, "__arrow_c_stream__") or hasattr(grids, "__arrow_c_array__")
    if is_column and find_spec("pyarrow"):
        from ._columns import iter_column_batches

        return FullBatchReader(iter_column_batches(grids))
    if is_incremental and not isinstance(grids, Sized):
        return LowLatencyReader(grids)
    return FullBatchReader(iter_grid_batches(grids, first_index=0))


def check_container_type(grids: Any) -> None:
    """Raises `TypeError` for an iterable whose items are characters, keys or columns."""
    type_name = type(grids).__name__
    if isinstance(grids, str | bytes):
        raise TypeError(f"`grids` is a {type_name}; pass a single text grid as [grid]")
    if isinstance(grids, Mapping):
        raise TypeError(f"`grids` is a {type_name}; pass grids.values(), or one of its values")
    has_columns = any(hasattr(type(grids), name) for name in TABLE_ATTRIBUTES)
    if has_columns and getattr(grids, "ndim", None) != 1:
        raise TypeError(
            f'`grids` is a {type_name}; pass the column of grids, such as table["grid"], '
            "or a single grid as [grid]"
        )
