"""Delays `os.fork` until no call is in flight.

grpcio supports `fork` only while its background threads are idle. Otherwise, the child process can
crash in its first call, or deadlock on a lock that one of those threads held. The delay is bounded,
because every call has a deadline.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Call = TypeVar("Call")

# A forking thread holds this lock, so that other threads cannot start calls.
START_LOCK = threading.RLock()
# Each call in flight has one event, which is set when the call completes.
COMPLETION_EVENTS: set[threading.Event] = set()


def start_tracked_call(start_call: Callable[[], Call]) -> Call:
    """Calls `start_call` and returns its `grpc.Future`. `os.fork` waits for that future."""
    event = threading.Event()

    def record_completion(_: object) -> None:
        event.set()
        COMPLETION_EVENTS.discard(event)

    with START_LOCK:
        call = start_call()
        # Register the callback before adding the event. In the opposite order, a KeyboardInterrupt
        # between the two steps would leave an event that is never set.
        cast(Any, call).add_done_callback(record_completion)
        if not event.is_set():
            COMPLETION_EVENTS.add(event)
    return call


def prepare_fork() -> None:
    """Prevents new calls from starting, and waits for the calls in flight to complete."""
    START_LOCK.acquire()
    for event in COMPLETION_EVENTS.copy():
        event.wait()


def reset_in_child() -> None:
    COMPLETION_EVENTS.clear()
    START_LOCK.release()


# Windows has no fork.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=prepare_fork, after_in_parent=START_LOCK.release, after_in_child=reset_in_child
    )
