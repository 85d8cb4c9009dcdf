"""Decides whether to retry a failed call, and after what delay."""

import random
import time

import grpc

# A proxy can report a lost connection with any of these codes.
RETRYABLE_CODES = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
}
# `Backoff` adds these notes to the error that it raises, because gRPC often omits the cause.
ERROR_NOTES = {
    grpc.StatusCode.UNAVAILABLE: (
        "If the server uses TLS, `address` must start with https://, and `ca_cert` must be the "
        "path of the CA certificate that signed the server's certificate."
    ),
    grpc.StatusCode.UNAUTHENTICATED: "Pass the server's `token`, or set STREETGRID_TOKEN.",
}
INITIAL_BACKOFF_SECONDS = 0.02
MAX_BACKOFF_SECONDS = 1.0

# Do not use the global `random` generator: worker processes that seed it identically would get
# identical jitter.
JITTER_SOURCE = random.SystemRandom()


class Backoff:
    """Exponential backoff with jitter, for one sequence of consecutive failures."""

    def __init__(self, retry_for: float) -> None:
        self._retry_for = retry_for
        self._deadline: float | None = None
        self._max_delay = INITIAL_BACKOFF_SECONDS

    def compute_delay(self, error: grpc.RpcError) -> float:
        """Returns the delay before the next attempt, in seconds.

        Raises `error` if it is not retryable, or if `retry_for` seconds have passed since the
        first failure.
        """
        now = time.monotonic()
        if self._deadline is None:
            self._deadline = now + self._retry_for
        if error.code() not in RETRYABLE_CODES or now >= self._deadline:
            if note := ERROR_NOTES.get(error.code()):
                error.add_note(note)
            raise error
        delay = JITTER_SOURCE.uniform(self._max_delay / 2, self._max_delay)
        self._max_delay = min(self._max_delay * 2, MAX_BACKOFF_SECONDS)
        return min(delay, self._deadline - now)
