"""Tests how the Python package batches, streams and resends grids."""

import asyncio
import contextlib
import itertools
import json
import random
import sqlite3

import grpc
import numpy as np
import pytest

import streetgrid
from harness import (
    fetch_case_count,
    find_free_address,
    start_server,
)
from python_support import (
    NO_PATH_GRID,
    PATH_GRID,
    BlockingAsyncClient,
    list_outcomes,
)
from streetgrid import _backoff, _connection, _readers, _request_queue
from streetgrid._batches import MAX_BATCH_GRIDS
from streetgrid.v1 import streetgrid_pb2 as pb

# Streaming and batching


def test_read_ahead_of_an_infinite_input_is_bounded(address):
    indices = itertools.count()
    with streetgrid.Client(address) as client:
        verdicts = client.iter_has_paths(NO_PATH_GRID if i % 2 else PATH_GRID for i in indices)
        assert sum(itertools.islice(verdicts, 400_000)) == 200_000
    assert next(indices) <= 400_000 + (_connection.MAX_CONCURRENCY + 1) * MAX_BATCH_GRIDS


@pytest.mark.parametrize("grid_count", [0, 3, MAX_BATCH_GRIDS, 5 * MAX_BATCH_GRIDS + 1])
@pytest.mark.parametrize("method", ["iter_has_paths", "iter_verdicts"])
def test_input_exception_is_raised_after_the_earlier_verdicts(client, method, grid_count):
    input_error = ValueError("cannot read the next grid")

    def generate_grids():
        yield from [PATH_GRID] * grid_count
        raise input_error

    verdicts = getattr(client, method)(generate_grids())
    assert list(itertools.islice(verdicts, grid_count)) == [True] * grid_count
    with pytest.raises(ValueError) as raised:
        next(verdicts)
    assert raised.value is input_error


@pytest.mark.parametrize("convert", [np.array, lambda grids: map(json.dumps, grids)])
def test_batches_are_split_to_fit_the_case_limit(client_class, convert):
    with start_server(flags=["--max-cases=1000"]) as server, client_class(server.address) as client:
        verdicts = client.has_paths(convert([PATH_GRID, NO_PATH_GRID] * 5000))
    assert verdicts == [True, False] * 5000


def test_grid_larger_than_the_request_limit_is_invalid(client_class):
    grids = [PATH_GRID, np.ones((600, 600), "u1"), NO_PATH_GRID]
    with (
        start_server(flags=["--max-request-bytes=100KiB"]) as server,
        client_class(server.address) as client,
    ):
        verdicts = list(client.iter_verdicts(grids))
    assert list_outcomes(verdicts) == ["path", "invalid_grid", "no_path"]
    assert "102400" in verdicts[1].cause


def test_invalid_grids_are_counted_once_and_unsendable_grids_are_not_sent():
    with start_server() as server, streetgrid.Client(server.address) as client:
        list(client.iter_verdicts([PATH_GRID, None, [[7]], [[1], []], "[[4,1]]", [[True]]]))
        assert fetch_case_count(server) == 4


# Concurrency


class FakeClock:
    """Replaces the `time` module of the code under test."""

    seconds = 0.0

    def monotonic(self):
        return self.seconds


class FakeConnection:
    """Records requests, and answers each with "no path" after a simulated latency."""

    is_inherited = False

    def __init__(self, clock, latency_seconds):
        self.clock = clock
        self.latency_seconds = latency_seconds
        self.concurrency_limit = _connection.ConcurrencyLimit()
        self.grid_counts = []
        self.call_count = 0
        self.max_call_count = 0

    def start_call(self, _method, data):
        request = pb.ValidateBlocksRequest.FromString(data)
        grid_count = len(request.cells) // (request.row_counts[0] * request.column_counts[0])
        self.grid_counts.append(grid_count)
        self.call_count += 1
        self.max_call_count = max(self.max_call_count, self.call_count)
        return FakeCall(self, grid_count)


class FakeCall:
    def __init__(self, connection, grid_count):
        self.connection = connection
        self.grid_count = grid_count
        self.end_time = connection.clock.seconds + connection.latency_seconds

    def done(self):
        return self.connection.clock.seconds >= self.end_time

    def result(self):
        self.connection.clock.seconds = max(self.connection.clock.seconds, self.end_time)
        self.connection.call_count -= 1
        outcomes = bytes([pb.OUTCOME_NO_PATH]) * self.grid_count
        return pb.ValidateBlocksResponse(outcomes=outcomes).SerializeToString()


@pytest.fixture
def clock(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(_request_queue, "time", clock)
    monkeypatch.setattr(_readers, "time", clock)
    return clock


@pytest.fixture
def connection(clock, monkeypatch):
    """The connection of every client in the test. Its latency is initially 1 ms."""
    connection = FakeConnection(clock, latency_seconds=0.001)
    monkeypatch.setattr(streetgrid.Client, "_connect", lambda _: connection)
    return connection


def create_one_grid_batches(batch_count):
    """Returns an array of 1 MiB grids, each of which fills one batch."""
    return np.broadcast_to(np.uint8(1), (batch_count, 1024, 1024))


def test_concurrency_reaches_the_maximum_at_a_latency_of_20_ms(connection):
    connection.latency_seconds = 0.02
    streetgrid.Client().has_paths(create_one_grid_batches(50))
    assert connection.max_call_count == _connection.MAX_CONCURRENCY


def test_concurrency_stays_at_the_minimum_on_a_slow_link(connection):
    connection.latency_seconds = 10
    streetgrid.Client().has_paths(create_one_grid_batches(50))
    assert connection.max_call_count == _connection.MIN_CONCURRENCY


def test_small_request_does_not_raise_the_concurrency_limit(connection):
    streetgrid.Client().has_paths([NO_PATH_GRID])
    assert connection.concurrency_limit.call_count == _connection.MIN_CONCURRENCY


def test_second_has_paths_call_sends_20_batches_in_one_round_trip(connection, clock):
    connection.latency_seconds = 0.02
    client = streetgrid.Client()
    client.has_paths(create_one_grid_batches(1))
    clock.seconds = 0
    client.has_paths(create_one_grid_batches(20))
    assert clock.seconds == pytest.approx(0.02)


# Slow input


@pytest.mark.parametrize("burst_size", [1, 3, 20])
@pytest.mark.parametrize("pause_seconds", [0.05, 60])
def test_verdicts_are_yielded_before_each_pause(connection, clock, burst_size, pause_seconds):
    verdict_count = 0
    verdict_counts_at_pauses = []

    def generate_grids():
        for _ in range(10):
            yield from [NO_PATH_GRID] * burst_size
            verdict_counts_at_pauses.append(verdict_count)
            clock.seconds += pause_seconds

    for _ in streetgrid.Client().iter_has_paths(generate_grids()):
        verdict_count += 1
    assert verdict_counts_at_pauses == [burst_size * count for count in range(1, 11)]


def test_fast_generator_gets_full_batches(connection):
    list(streetgrid.Client().iter_has_paths(itertools.repeat(NO_PATH_GRID, 3 * MAX_BATCH_GRIDS)))
    assert connection.grid_counts.count(MAX_BATCH_GRIDS) == 2


def test_steady_generator_does_not_wait_for_a_full_batch(connection, clock):
    read_times = []

    def generate_grids():
        for _ in range(2000):
            clock.seconds += 0.002
            read_times.append(clock.seconds)
            yield NO_PATH_GRID

    verdicts = streetgrid.Client().iter_has_paths(generate_grids())
    delays = [clock.seconds - read_times[index] for index, _ in enumerate(verdicts)]
    assert max(delays) < 2.1 * _readers.MAX_BATCH_AGE_SECONDS


def test_lockstep_overhead_is_limited_to_half_of_the_blocked_time(connection, clock):
    connection.latency_seconds = 0.05

    def generate_grids():
        for _ in range(1000):
            clock.seconds += 0.02
            yield NO_PATH_GRID

    list(streetgrid.Client().iter_has_paths(generate_grids()))
    assert clock.seconds < 1.51 * 1000 * 0.02


def test_generator_can_read_from_a_cursor_that_is_bound_to_its_thread(client):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        cursor = database.execute("VALUES ('[[4,1]]'), ('[[1,2]]')")
        assert list(client.iter_has_paths(text for (text,) in cursor)) == [True, False]


# Async iterables


async def iter_async(grids, suspend_interval=None):
    """Yields `grids`, and suspends the task once every `suspend_interval` grids if that is set."""
    for index, grid in enumerate(grids):
        if suspend_interval and index % suspend_interval == 0:
            await asyncio.sleep(0)
        yield grid


@pytest.fixture
def async_client(address):
    with BlockingAsyncClient(address) as client:
        yield client


@pytest.mark.parametrize("suspend_interval", [None, 1, 1000])
@pytest.mark.parametrize("repeat_count", [0, 1, MAX_BATCH_GRIDS])
def test_async_iterable_gets_verdicts_in_order(async_client, suspend_interval, repeat_count):
    grids = iter_async([PATH_GRID, NO_PATH_GRID, [[7]]] * repeat_count, suspend_interval)
    has_path = async_client.validate_column(grids)["has_path"]
    assert has_path.to_pylist() == [True, False, None] * repeat_count


@pytest.mark.parametrize("grid_count", [1, 100, 2 * MAX_BATCH_GRIDS + 1])
def test_verdicts_are_yielded_while_an_async_iterable_is_blocked(address, grid_count):
    async def validate_grids():
        has_all_verdicts = asyncio.Event()

        async def generate_grids():
            for _ in range(grid_count):
                yield PATH_GRID
            await has_all_verdicts.wait()
            yield NO_PATH_GRID

        verdicts = []
        async with asyncio.timeout(30), streetgrid.AsyncClient(address) as client:
            async for verdict in client.iter_has_paths(generate_grids()):
                verdicts.append(verdict)
                if len(verdicts) == grid_count:
                    has_all_verdicts.set()
        return verdicts

    assert asyncio.run(validate_grids()) == [True] * grid_count + [False]


@pytest.mark.parametrize("grid_count", [0, 3, MAX_BATCH_GRIDS, 5 * MAX_BATCH_GRIDS + 1])
def test_async_input_exception_is_raised_after_the_earlier_verdicts(async_client, grid_count):
    async def generate_grids():
        for _ in range(grid_count):
            yield PATH_GRID
        raise EOFError

    verdicts = async_client.iter_has_paths(generate_grids())
    assert list(itertools.islice(verdicts, grid_count)) == [True] * grid_count
    with pytest.raises(EOFError):
        next(verdicts)


def test_invalid_grid_stops_the_task_that_reads_an_infinite_async_iterable(address):
    async def count_remaining_tasks():
        async with streetgrid.AsyncClient(address) as client:
            with pytest.raises(streetgrid.InvalidGrid):
                await client.has_paths(iter_async(itertools.chain([None], itertools.repeat([[1]]))))
        return len(asyncio.all_tasks() - {asyncio.current_task()})

    assert asyncio.run(count_remaining_tasks()) == 0


# Retries


def test_batches_are_resent_after_a_server_restart(client_class):
    def generate_grids():
        yield from [PATH_GRID, NO_PATH_GRID] * 30_000
        server.kill()
        server.wait()
        stack.enter_context(start_server(address=server.address))
        yield from [NO_PATH_GRID, PATH_GRID] * 30_000

    with contextlib.ExitStack() as stack:
        server = stack.enter_context(start_server())
        client = stack.enter_context(client_class(server.address))
        verdicts = client.has_paths(generate_grids())
    assert verdicts == [True, False] * 30_000 + [False, True] * 30_000


def test_unreachable_server_raises_unavailable(client_class):
    with (
        client_class(find_free_address(), retry_for=0.2) as client,
        pytest.raises(grpc.RpcError) as raised,
    ):
        client.has_paths([PATH_GRID])
    assert raised.value.code() == grpc.StatusCode.UNAVAILABLE


class UnavailableError(grpc.RpcError):
    def code(self):
        return grpc.StatusCode.UNAVAILABLE


def list_retry_delays(count):
    backoff = _backoff.Backoff(retry_for=3600)
    return [backoff.compute_delay(UnavailableError()) for _ in range(count)]


def test_retry_delay_doubles_up_to_one_second():
    limits = [0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1, 1]
    for delay, limit in zip(list_retry_delays(len(limits)), limits, strict=True):
        assert limit / 2 <= delay <= limit


def test_retry_delays_differ_between_identically_seeded_workers():
    random.seed(1)
    first_delays = list_retry_delays(3)
    random.seed(1)
    assert list_retry_delays(3) != first_delays


def test_retry_delay_does_not_exceed_retry_for(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(_backoff, "time", clock)
    backoff = _backoff.Backoff(retry_for=5)
    with pytest.raises(UnavailableError):
        for _ in range(100):
            clock.seconds += backoff.compute_delay(UnavailableError())
    assert clock.seconds == pytest.approx(5)
