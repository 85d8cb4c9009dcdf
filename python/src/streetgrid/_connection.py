"""An open channel, and the calls that `Client` and `AsyncClient` start on it."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import grpc

from ._fork import start_tracked_call
from .v1 import streetgrid_pb2 as pb
from .v1.streetgrid_pb2_grpc import GradingServiceStub

Call = TypeVar("Call")

MIN_CONCURRENCY = 4
MAX_CONCURRENCY = 32
# A call that takes longer than this halves the concurrency limit.
MAX_LATENCY_SECONDS = 1.0
# A call that reaches this throughput raises the concurrency limit to MAX_CONCURRENCY.
FAST_LINK_BYTES_PER_SECOND = 1 << 20


class ConcurrencyLimit:
    """An adaptive limit on the number of gRPC calls that one `RequestQueue` has in flight.

    On a fast network, the limit rises to MAX_CONCURRENCY to hide the round-trip latency. On a slow
    network, it stays at MIN_CONCURRENCY, so that each call gets enough bandwidth to meet its
    deadline.
    """

    def __init__(self) -> None:
        self.call_count = MIN_CONCURRENCY

    def record_response(self, request_byte_count: int, latency_seconds: float) -> None:
        if latency_seconds > MAX_LATENCY_SECONDS:
            self.call_count = max(self.call_count // 2, MIN_CONCURRENCY)
        elif request_byte_count >= FAST_LINK_BYTES_PER_SECOND * latency_seconds:
            self.call_count = MAX_CONCURRENCY

    def reset(self) -> None:
        self.call_count = MIN_CONCURRENCY


class Connection:
    """A gRPC channel, with methods that start calls on it without blocking.

    The channel uses grpcio's synchronous API even in `AsyncClient`, because a `grpc.aio` channel
    is bound to one event loop.
    """

    def __init__(self, channel: grpc.Channel, call_options: Mapping[str, Any]) -> None:
        self.channel = channel
        self._process_id = os.getpid()
        self._call_options = call_options
        self._grading_stub = GradingServiceStub(channel)
        # The limit is stored in the connection, so that each new `RequestQueue` starts with the
        # current limit instead of MIN_CONCURRENCY.
        self.concurrency_limit = ConcurrencyLimit()

    @property
    def is_inherited(self) -> bool:
        """Whether the current process was forked from the process that opened the connection."""
        return self._process_id != os.getpid()

    def start_call(self, method: str, request: bytes) -> Any:
        """Sends a serialized request without blocking, and returns a future of the response.

        This uses grpcio's unary API even for a streaming `method`, because that API does not need
        a thread per call. On the wire, a stream with one request and one response is identical to
        a unary call.
        """
        rpc: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self.channel.unary_unary(method)
        return self._start_rpc(rpc.future, request)

    def start_generate_tests(self, request: pb.GenerateTestsRequest) -> Any:
        """Starts a `GenerateTests` call, and returns a cancellable iterator of its responses."""
        return self._start_rpc(self._grading_stub.GenerateTests, request)

    def start_mark_answers(
        self, request: pb.MarkAnswersRequest
    ) -> "grpc.Future[pb.MarkAnswersResponse]":
        return self._start_rpc(self._grading_stub.MarkAnswers.future, request)

    def start_explain(self, request: pb.ExplainRequest) -> "grpc.Future[pb.ExplainResponse]":
        return self._start_rpc(self._grading_stub.Explain.future, request)

    def _start_rpc(self, rpc: Callable[..., Call], request: object) -> Call:
        return start_tracked_call(lambda: rpc(request, **self._call_options))
