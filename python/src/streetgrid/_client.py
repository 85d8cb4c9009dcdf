"""The blocking client."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Self, TypeVar

import grpc

from ._backoff import Backoff
from ._base_client import BaseClient
from ._encoding import Grid, RejectedGrid, build_test_case, encode_grid
from ._grading import build_mark_request, build_rejected_explanation, list_cases
from ._readers import create_reader
from ._request_queue import RequestQueue
from ._verdicts import BatchResult, Verdict, VerdictChunk, raise_if_invalid, to_verdicts
from .v1 import streetgrid_pb2 as pb

if TYPE_CHECKING:
    import pyarrow

Result = TypeVar("Result")


class Client(BaseClient):
    """A blocking client of a streetgrid server.

    A client can be pickled, shared by threads, and used by both processes after a fork.
    Every method retries transient failures for `retry_for` seconds, then raises `grpc.RpcError`.
    """

    def has_paths(self, grids: Iterable[Grid]) -> list[bool]:
        """Returns whether each grid has a path.

        `grids` is a 3-D array, a pyarrow, polars or pandas column, or any iterable of grids.

        Raises:
            InvalidGrid: If a grid is invalid. The exception describes the first invalid grid.
        """
        verdicts: list[bool] = []
        for chunk in self._iter_chunks(grids, is_incremental=False):
            verdicts += raise_if_invalid(chunk)
        return verdicts

    def iter_has_paths(self, grids: Iterable[Grid]) -> Iterator[bool]:
        """Like `has_paths`, but yields the verdicts incrementally, so `grids` can be infinite.

        If `grids` raises an exception, yields the verdicts of the earlier grids and then
        re-raises the exception.
        """
        chunks = self._iter_chunks(grids, is_incremental=True)
        return chain.from_iterable(map(raise_if_invalid, chunks))

    def iter_verdicts(self, grids: Iterable[Grid]) -> Iterator[Verdict]:
        """Like `iter_has_paths`, but yields a `NoAnswer` for an invalid grid and continues."""
        chunks = self._iter_chunks(grids, is_incremental=True)
        return chain.from_iterable(map(to_verdicts, chunks))

    def validate_column(self, column: Iterable[Grid]) -> "pyarrow.Table":
        """Returns a table with one row for each grid of a pyarrow, polars or pandas column.

        For an invalid grid, `has_path` is null, and `reason` and `message` describe the error.
        For a valid grid, `reason` and `message` are null. Requires `streetgrid[arrow]`.
        """
        from ._table import build_record_batch, build_table

        results = self._iter_results(column, is_incremental=False)
        return build_table(map(build_record_batch, results))

    def generate_tests(self, seed: str, *, with_answers: bool = False) -> list[pb.TestCase]:
        """Returns the test set for `seed`. Each case has an `id` and a JSON grid in `text`."""
        request = pb.GenerateTestsRequest(seed=seed, with_answers=with_answers)
        connection = self._connect()
        return self._call_with_retries(lambda: list_cases(connection.start_generate_tests(request)))

    def mark_answers(self, seed: str, answers: Mapping[str, bool | None]) -> pb.MarkAnswersResponse:
        """Scores `answers`, keyed by case id, against the test set for `seed`.

        The response has the score, pass counts, a hint and a failed case in `counterexample`.
        """
        request = build_mark_request(seed, answers)
        connection = self._connect()
        return self._call_with_retries(lambda: connection.start_mark_answers(request).result())

    def explain(self, grid: Grid) -> pb.ExplainResponse:
        """Returns the verdict of `grid`, a sentence about each walk, and an SVG image."""
        encoded = encode_grid(grid)
        if isinstance(encoded, RejectedGrid):
            return build_rejected_explanation(encoded)
        request = pb.ExplainRequest(test_case=build_test_case(encoded))
        connection = self._connect()
        return self._call_with_retries(lambda: connection.start_explain(request).result())

    def close(self) -> None:
        """Closes the connection and cancels any calls in flight. A later call reconnects."""
        self._disconnect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _iter_chunks(
        self, grids: Iterable[Grid], *, is_incremental: bool
    ) -> Iterator[VerdictChunk]:
        for result in self._iter_results(grids, is_incremental=is_incremental):
            yield from result.iter_chunks()

    def _iter_results(
        self, grids: Iterable[Grid], *, is_incremental: bool
    ) -> Iterator[BatchResult]:
        """Sends `grids` in batches, and yields the result of each batch in input order."""
        reader = create_reader(grids, is_incremental=is_incremental)
        queue = RequestQueue(reader, self._connect(), self._retry_for)
        try:
            while True:
                while queue.send_next():
                    pass
                call = queue.get_oldest_call()
                if call is None:
                    return
                try:
                    response = call.result()
                except grpc.RpcError as error:
                    time.sleep(queue.handle_error(error))
                else:
                    if result := queue.handle_response(response):
                        yield result
        finally:
            queue.cancel_calls()

    def _call_with_retries(self, make_call: Callable[[], Result]) -> Result:
        backoff = Backoff(self._retry_for)
        while True:
            try:
                return make_call()
            except grpc.RpcError as error:
                time.sleep(backoff.compute_delay(error))
