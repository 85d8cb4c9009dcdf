"""Decides which requests to send or resend.

`RequestQueue` never waits for a call, so `Client` and `AsyncClient` can share it.
"""

import time
from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Any

import grpc

from ._backoff import Backoff
from ._connection import Connection
from ._readers import BatchReader
from ._requests import Request, build_block_request, split_request
from ._verdicts import BatchResult
from .v1 import streetgrid_pb2 as pb


@dataclass
class PendingRequest:
    """A request that has no response yet, and the state of its current call."""

    request: Request
    result: BatchResult
    """The result that all requests of one batch share."""
    call: Any = None
    """The gRPC call, or `None` if `request` has yet to be sent or resent."""
    start_time: float = 0.0
    byte_count: int = 0

    def cancel_call(self) -> None:
        if self.call is not None:
            self.call.cancel()
            self.call = None


class RequestQueue:
    """The requests that have no response yet, in input order.

    Each request is a separate call, so it has its own deadline and can go to any replica.
    """

    def __init__(self, reader: BatchReader, connection: Connection, retry_for: float) -> None:
        self._reader = reader
        self._connection = connection
        self._limit = connection.concurrency_limit
        self._retry_for = retry_for
        self._backoff = Backoff(retry_for)
        self._pending_requests: deque[PendingRequest] = deque()
        self._input_error: Exception | None = None

    def send_next(self) -> bool:
        """Starts one call. Returns false if no request can be sent now."""
        if self._connection.is_inherited:
            raise RuntimeError(
                "cannot continue an iterator of verdicts that was started before the process forked"
            )
        pending = self._find_unsent_request() or self._read_request()
        if pending is None:
            return False
        data = pending.request.encode()
        pending.byte_count = len(data)
        pending.start_time = time.monotonic()
        pending.call = self._connection.start_call(pending.request.METHOD, data)
        return True

    def get_oldest_call(self) -> Any:
        """Returns the call to wait for, or `None` if every grid that was read has its verdict.

        If the input raised an exception, re-raises it once all earlier grids have their verdicts.
        """
        if self._pending_requests:
            return self._pending_requests[0].call
        if self._input_error is not None:
            raise self._input_error
        return None

    def handle_response(self, response: bytes) -> BatchResult | None:
        """Records the response to the oldest call.

        Returns the result of the call's batch, or `None` if the batch has more pending requests.
        """
        pending = self._pending_requests[0]
        latency_seconds = time.monotonic() - pending.start_time
        self._limit.record_response(pending.byte_count, latency_seconds)
        self._reader.record_latency(latency_seconds)
        self._backoff = Backoff(self._retry_for)

        self._replace_oldest(pending.request.record_response(response, pending.result))
        if self._pending_requests and self._pending_requests[0].result is pending.result:
            return None
        return pending.result

    def handle_error(self, error: grpc.RpcError) -> float:
        """Schedules a retry after the oldest call failed, and returns the delay in seconds.

        A request that exceeds a size limit is split, or its only grid is recorded as too large.
        Raises `error` if it is not retryable, or if `retry_for` has expired.
        """
        self._limit.reset()
        oldest = self._pending_requests[0]
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and oldest.request.offsets:
            if len(oldest.request.offsets) == 1:
                reason = pb.GRID_ERROR_REASON_TOO_LARGE
                grid_error = pb.GridError(reason=reason, message=error.details() or "")
                oldest.result.record_error(oldest.request.offsets[0], grid_error)
                # Replace the request with an empty request instead of removing it, because only
                # `handle_response` completes a batch.
                self._replace_oldest([build_block_request([], [])])
            else:
                self._replace_oldest(split_request(oldest.request))
            return 0
        self.cancel_calls()
        return self._backoff.compute_delay(error)

    def cancel_calls(self) -> None:
        for pending in self._pending_requests:
            pending.cancel_call()

    def _replace_oldest(self, requests: list[Request]) -> None:
        result = self._pending_requests.popleft().result
        for request in reversed(requests):
            self._pending_requests.appendleft(PendingRequest(request, result))

    def _find_unsent_request(self) -> PendingRequest | None:
        """Returns the oldest request within the concurrency limit that has no call in flight."""
        for pending in islice(self._pending_requests, self._limit.call_count):
            if pending.call is None:
                return pending
        return None

    def _read_request(self) -> PendingRequest | None:
        """Reads the next batch, enqueues its requests, and returns the first of those requests.

        Returns `None` if the concurrency limit is reached, or if no batch should be read now.
        """
        request_count = len(self._pending_requests)
        if request_count >= self._limit.call_count or self._input_error is not None:
            return None
        # Do not read ahead if the oldest response is ready, because reading would delay it.
        if request_count and self._pending_requests[0].call.done():
            return None
        try:
            batch = self._reader.read_batch(has_pending_requests=request_count > 0)
        except Exception as error:  # noqa: BLE001 - `get_oldest_call` re-raises it.
            self._input_error = error
            return None
        if batch is None:
            return None
        for request in batch.requests:
            self._pending_requests.append(PendingRequest(request, batch.result))
        return self._pending_requests[request_count]
