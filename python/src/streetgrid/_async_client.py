"""The asyncio client."""

import asyncio
import concurrent.futures
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Mapping,
)
from contextlib import aclosing
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar

import grpc

from ._backoff import Backoff
from ._base_client import BaseClient
from ._encoding import Grid, RejectedGrid, build_test_case, encode_grid
from ._grading import build_mark_request, build_rejected_explanation, list_cases
from ._readers import AsyncReader, BatchReader, create_reader
from ._request_queue import RequestQueue
from ._verdicts import BatchResult, Verdict, raise_if_invalid, to_verdicts
from .v1 import streetgrid_pb2 as pb

if TYPE_CHECKING:
    import pyarrow

Result = TypeVar("Result")
Grids: TypeAlias = Iterable[Grid] | AsyncIterable[Grid]


class AsyncClient(BaseClient):
    """The asyncio version of `Client`. See `Client` for the documentation of each method.

    `AsyncClient` also accepts async iterables of grids, and works in any number of event loops.
    """

    async def has_paths(self, grids: Grids) -> list[bool]:
        verdicts: list[bool] = []
        async with aclosing(self._iter_results(grids, is_incremental=False)) as results:
            async for result in results:
                for chunk in result.iter_chunks():
                    verdicts += raise_if_invalid(chunk)
        return verdicts

    async def iter_has_paths(self, grids: Grids) -> AsyncIterator[bool]:
        async with aclosing(self._iter_results(grids, is_incremental=True)) as results:
            async for result in results:
                for chunk in result.iter_chunks():
                    for verdict in raise_if_invalid(chunk):
                        yield verdict

    async def iter_verdicts(self, grids: Grids) -> AsyncIterator[Verdict]:
        async with aclosing(self._iter_results(grids, is_incremental=True)) as results:
            async for result in results:
                for chunk in result.iter_chunks():
                    for verdict in to_verdicts(chunk):
                        yield verdict

    async def validate_column(self, column: Grids) -> "pyarrow.Table":
        from ._table import build_record_batch, build_table

        async with aclosing(self._iter_results(column, is_incremental=False)) as results:
            return build_table([build_record_batch(result) async for result in results])

    async def generate_tests(self, seed: str, *, with_answers: bool = False) -> list[pb.TestCase]:
        request = pb.GenerateTestsRequest(seed=seed, with_answers=with_answers)
        connection = self._connect()

        async def fetch_cases() -> list[pb.TestCase]:
            responses = connection.start_generate_tests(request)
            try:
                return await asyncio.to_thread(list_cases, responses)
            finally:
                responses.cancel()

        return await self._call_with_retries(fetch_cases)

    async def mark_answers(
        self, seed: str, answers: Mapping[str, bool | None]
    ) -> pb.MarkAnswersResponse:
        request = build_mark_request(seed, answers)
        connection = self._connect()
        return await self._call_with_retries(
            lambda: wait_for_response(connection.start_mark_answers(request))
        )

    async def explain(self, grid: Grid) -> pb.ExplainResponse:
        encoded = encode_grid(grid)
        if isinstance(encoded, RejectedGrid):
            return build_rejected_explanation(encoded)
        request = pb.ExplainRequest(test_case=build_test_case(encoded))
        connection = self._connect()
        return await self._call_with_retries(
            lambda: wait_for_response(connection.start_explain(request))
        )

    async def close(self) -> None:
        self._disconnect()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _iter_results(
        self, grids: Grids, *, is_incremental: bool
    ) -> AsyncGenerator[BatchResult, None]:
        """Sends `grids` in batches, and yields the result of each batch in input order."""
        connection = self._connect()
        reader: BatchReader
        if isinstance(grids, AsyncIterable):
            reader = AsyncReader(grids)
        else:
            reader = create_reader(grids, is_incremental=is_incremental)
        queue = RequestQueue(reader, connection, self._retry_for)
        try:
            while True:
                while queue.send_next():
                    # Encoding blocks the event loop, so let other tasks run after each request.
                    await asyncio.sleep(0)
                call = queue.get_oldest_call()
                if call is None:
                    if isinstance(reader, AsyncReader) and await reader.wait_for_grids():
                        continue
                    return
                try:
                    response = await wait_for_response(call)
                except grpc.RpcError as error:
                    await asyncio.sleep(queue.handle_error(error))
                else:
                    if result := queue.handle_response(response):
                        yield result
        finally:
            queue.cancel_calls()
            if isinstance(reader, AsyncReader):
                await reader.close()

    async def _call_with_retries(self, make_call: Callable[[], Awaitable[Result]]) -> Result:
        backoff = Backoff(self._retry_for)
        while True:
            try:
                return await make_call()
            except grpc.RpcError as error:
                await asyncio.sleep(backoff.compute_delay(error))


async def wait_for_response(call: "grpc.Future[Result]") -> Result:
    """Awaits `call`. If the current task is cancelled, cancels `call` too."""
    if not call.done():
        completion: concurrent.futures.Future[None] = concurrent.futures.Future()
        # Mark the future as running, so that it cannot be cancelled and `set_result` cannot raise.
        completion.set_running_or_notify_cancel()
        call.add_done_callback(lambda _: completion.set_result(None))
        try:
            await asyncio.wrap_future(completion)
        finally:
            call.cancel()
    return call.result()
