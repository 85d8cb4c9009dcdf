"""Tests how the Python package connects, from one or many processes to one or many servers."""

import asyncio
import pickle
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import streetgrid
from harness import (
    create_tls_flags,
    fetch_case_count,
    find_free_address,
    run_command,
    start_server,
    wait_until,
)
from mock_proxy import start_mock_proxy
from python_support import (
    NO_PATH_GRID,
    PATH_GRID,
    BlockingAsyncClient,
)
from streetgrid._batches import MAX_BATCH_GRIDS

TOKEN = "test-token"


# Addresses, TLS, tokens and proxies


@pytest.mark.parametrize(
    "invalid_address",
    [
        "",
        "localhost",
        "unix:",
        "ftp://localhost:1",
        "user@localhost:1",
        "localhost:1,localhost:2",
        [],
        ["localhost:1", "https://localhost:2"],
        ["localhost:1", "unix:server.sock"],
    ],
)
def test_malformed_address_is_rejected(invalid_address):
    with pytest.raises(ValueError, match="`address`"):
        streetgrid.Client(invalid_address)


@pytest.mark.parametrize("other_addresses", [[], ["127.0.0.1:50051"]])
def test_token_without_tls_is_refused_for_a_non_loopback_address(other_addresses):
    with pytest.raises(ValueError, match="allow_cleartext_token"):
        streetgrid.Client([*other_addresses, "streetgrid.invalid:50051"], token=TOKEN)


@pytest.mark.parametrize(
    "path", ["server.sock", "{directory}/server.sock", "//{directory}/server.sock", "é %41?#.sock"]
)
def test_unix_socket_accepts_a_token_without_tls(client_class, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    socket_address = "unix:" + path.format(directory=tmp_path)
    with (
        start_server(address=socket_address, env={"STREETGRID_TOKEN": TOKEN}),
        client_class(socket_address, token=TOKEN) as client,
    ):
        assert client.has_paths([PATH_GRID, NO_PATH_GRID]) == [True, False]


@pytest.fixture(scope="module")
def tls_server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("certificates")
    flags = create_tls_flags(directory)
    with start_server(env={"STREETGRID_TOKEN": TOKEN}, flags=flags) as server:
        server.url = f"https://{server.address}"
        server.ca_cert = directory / "ca.pem"
        yield server


def test_tls_with_the_correct_token_succeeds(client_class, tls_server):
    with client_class(tls_server.url, token=TOKEN, ca_cert=tls_server.ca_cert) as client:
        assert client.has_paths([PATH_GRID]) == [True]


def test_wrong_token_raises_unauthenticated(client_class, tls_server):
    with (
        client_class(tls_server.url, token="wrong", ca_cert=tls_server.ca_cert) as client,
        pytest.raises(grpc.RpcError) as raised,
    ):
        client.has_paths([PATH_GRID])
    assert raised.value.code() == grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_tls_misconfiguration_error_mentions_ca_cert(client_class, tls_server, scheme):
    with (
        client_class(f"{scheme}://{tls_server.address}", retry_for=0) as client,
        pytest.raises(grpc.RpcError) as raised,
    ):
        client.has_paths([PATH_GRID])
    assert "ca_cert" in raised.value.__notes__[0]


@pytest.fixture
def proxy(monkeypatch):
    with start_mock_proxy() as proxy:
        for name, value in proxy.env.items():
            monkeypatch.setenv(name, value)
        yield proxy


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST"])
def test_loopback_call_bypasses_the_proxy(client_class, address, proxy, host):
    with client_class(address.replace("127.0.0.1", host), token=TOKEN, retry_for=0) as client:
        assert client.has_paths([PATH_GRID]) == [True]
    assert proxy.requested_addresses == []


def test_loopback_tls_call_bypasses_the_proxy(client_class, tls_server, proxy):
    with client_class(tls_server.url, token=TOKEN, ca_cert=tls_server.ca_cert) as client:
        assert client.has_paths([PATH_GRID]) == [True]
    assert proxy.requested_addresses == []


def test_non_loopback_call_uses_the_proxy(client_class, address, proxy):
    # 0.0.0.0 refers to the test's own server, but is not a loopback address.
    target = address.replace("127.0.0.1", "0.0.0.0")
    with client_class(target, retry_for=0) as client, pytest.raises(grpc.RpcError):
        client.has_paths([PATH_GRID])
    assert set(proxy.requested_addresses) == {target}


# Environment variables


def test_address_defaults_to_streetgrid_server(client_class, address, monkeypatch):
    monkeypatch.setenv("STREETGRID_SERVER", f"http://{address}")
    with client_class() as client:
        assert client.has_paths([PATH_GRID]) == [True]


@pytest.mark.parametrize("text", [TOKEN, f"\ufeff{TOKEN}\r\n", f"# Comment\n\nworker {TOKEN}\n"])
def test_token_defaults_to_streetgrid_token_file(tls_server, text, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(text)
    monkeypatch.setenv("STREETGRID_TOKEN_FILE", str(tmp_path / "token"))
    with streetgrid.Client(tls_server.url, ca_cert=tls_server.ca_cert) as client:
        assert client.has_paths([PATH_GRID]) == [True]


@pytest.mark.parametrize("text", ["", "first a\nsecond b\n", "a b c"])
def test_token_file_without_exactly_one_token_is_rejected(text, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(text)
    monkeypatch.setenv("STREETGRID_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(ValueError, match="STREETGRID_TOKEN_FILE"):
        streetgrid.Client()


# Several addresses


def call_until_every_server_has_a_case(client, servers):
    def make_call():
        assert client.has_paths([PATH_GRID]) == [True]
        return all(fetch_case_count(server) for server in servers)

    wait_until(make_call)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_batches_are_distributed_evenly_over_replicas(client_class, host, proxy):
    with start_server() as first, start_server() as second:
        addresses = [server.address.replace("127.0.0.1", host) for server in (first, second)]
        with client_class(addresses) as client:
            call_until_every_server_has_a_case(client, [first, second])
            client.has_paths(np.ones((10 * MAX_BATCH_GRIDS, 1, 1), "u1"))
        assert fetch_case_count(first) // MAX_BATCH_GRIDS == 5
        assert fetch_case_count(second) // MAX_BATCH_GRIDS == 5
    assert proxy.requested_addresses == []


def test_replicas_can_use_unix_sockets(tmp_path):
    addresses = [f"unix:{tmp_path}/first.sock", f"unix:{tmp_path}/second.sock"]
    with (
        start_server(address=addresses[0]) as first,
        start_server(address=addresses[1]) as second,
        streetgrid.Client(addresses) as client,
    ):
        call_until_every_server_has_a_case(client, [first, second])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_replicas_can_use_tls(host, tmp_path):
    flags = create_tls_flags(tmp_path)
    with start_server(flags=flags) as first, start_server(flags=flags) as second:
        urls = [
            f"https://{server.address}".replace("127.0.0.1", host) for server in (first, second)
        ]
        with streetgrid.Client(urls, ca_cert=tmp_path / "ca.pem") as client:
            call_until_every_server_has_a_case(client, [first, second])


def test_replica_that_is_down_from_the_start_is_skipped(address):
    with streetgrid.Client([find_free_address(), address], retry_for=0) as client:
        assert [client.has_paths([PATH_GRID]) for _ in range(4)] == [[True]] * 4


def test_replica_whose_name_does_not_resolve_is_skipped(address, monkeypatch):
    resolve = socket.getaddrinfo

    def resolve_except_localhost(host, *arguments, **options):
        if host == "localhost":
            raise socket.gaierror(socket.EAI_NONAME, "unknown host")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_except_localhost)
    with streetgrid.Client([address.replace("127.0.0.1", "localhost"), address]) as client:
        assert client.has_paths([PATH_GRID]) == [True]


def test_verdicts_are_complete_and_ordered_when_a_replica_is_killed(client_class):
    def generate_grids():
        yield from [PATH_GRID, NO_PATH_GRID] * 30_000
        first.kill()
        yield from [NO_PATH_GRID, PATH_GRID] * 30_000

    with (
        start_server() as first,
        start_server() as second,
        client_class([first.address, second.address]) as client,
    ):
        call_until_every_server_has_a_case(client, [first, second])
        verdicts = client.has_paths(generate_grids())
    assert verdicts == [True, False] * 30_000 + [False, True] * 30_000


# Processes, threads and event loops


def test_connected_tls_client_can_be_pickled(tls_server):
    with streetgrid.Client(tls_server.url, token=TOKEN, ca_cert=tls_server.ca_cert) as client:
        client.has_paths([PATH_GRID])
        with pickle.loads(pickle.dumps(client)) as copy:
            assert copy.has_paths([PATH_GRID]) == [True]
        assert client.has_paths([NO_PATH_GRID]) == [False]


def test_connected_async_client_can_be_pickled(address):
    with BlockingAsyncClient(address) as adapter:
        adapter.has_paths([PATH_GRID])
        copy = pickle.loads(pickle.dumps(adapter.client))
    assert asyncio.run(copy.has_paths([PATH_GRID])) == [True]
    asyncio.run(copy.close())


FORK_SCRIPT = """
import asyncio, itertools, os, signal, sys
import streetgrid

client = streetgrid.Client(sys.argv[1])
async_client = streetgrid.AsyncClient(sys.argv[1])
grids = [[[4, 1]], [[1, 2]]]
unfinished_verdicts = client.iter_has_paths(grids * 200_000)

def check_clients():
    assert client.has_paths(grids) == asyncio.run(async_client.has_paths(grids)) == [True, False]

for _ in range(3):
    check_clients()
    assert list(itertools.islice(unfinished_verdicts, 100_000)) == [True, False] * 50_000
    if os.fork() == 0:
        signal.alarm(30)
        check_clients()
        client.close()
        sys.exit()
    assert os.wait()[1] == 0
assert list(unfinished_verdicts) == [True, False] * 50_000
"""


def test_clients_work_in_both_processes_after_a_fork(address):
    run_command(sys.executable, "-c", FORK_SCRIPT, address)


INHERITED_ITERATOR_SCRIPT = """
import os, sys
import streetgrid

verdicts = streetgrid.Client(sys.argv[1]).iter_has_paths([[[1]]] * 100_000)
next(verdicts)
if os.fork() == 0:
    list(verdicts)
    sys.exit()
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_forked_process_cannot_continue_an_inherited_iterator(address):
    result = run_command(sys.executable, "-c", INHERITED_ITERATOR_SCRIPT, address, exit_code=1)
    assert "RuntimeError" in result.stderr


CALL_IN_FLIGHT_SCRIPT = """
import os, signal, socket, sys
import streetgrid

with socket.create_server(("127.0.0.1", 0)) as unresponsive_listener:
    address = f"127.0.0.1:{unresponsive_listener.getsockname()[1]}"
    client = streetgrid.Client(address, timeout=float(sys.argv[1]))
    call = client._connect().start_call("/streetgrid.v1.ValidationService/Validate", b"")
    exec(sys.argv[2])
    signal.alarm(30)
    if os.fork() == 0:
        os._exit(0)
    assert call.done()
    os.wait()
"""


def test_fork_waits_for_a_call_in_flight():
    run_command(sys.executable, "-c", CALL_IN_FLIGHT_SCRIPT, 0.3, "pass")


@pytest.mark.parametrize("statement", ["call.cancel()", "client.close()"])
def test_fork_does_not_wait_for_the_deadline_of_a_cancelled_call(statement):
    run_command(sys.executable, "-c", CALL_IN_FLIGHT_SCRIPT, 3600, statement)


def test_async_client_works_in_consecutive_event_loops(address):
    client = streetgrid.AsyncClient(address)
    assert [asyncio.run(client.has_paths([PATH_GRID])) for _ in range(3)] == [[True]] * 3
    asyncio.run(client.close())


def test_async_client_works_in_concurrent_event_loops(address):
    client = streetgrid.AsyncClient(address)

    def validate_in_new_loop(grid):
        return asyncio.run(client.has_paths([grid]))

    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(validate_in_new_loop, [PATH_GRID, NO_PATH_GRID] * 20))
    asyncio.run(client.close())
    assert verdicts == [[True], [False]] * 20


def test_async_call_does_not_block_the_event_loop():
    async def call_with_timeout(client):
        async with client, asyncio.timeout(0.05):
            await client.has_paths([PATH_GRID])

    with (
        socket.create_server(("127.0.0.1", 0)) as unresponsive_listener,
        pytest.raises(TimeoutError),
    ):
        client = streetgrid.AsyncClient(f"127.0.0.1:{unresponsive_listener.getsockname()[1]}")
        asyncio.run(call_with_timeout(client))


def test_closed_client_reconnects(client):
    client.has_paths([PATH_GRID])
    client.close()
    assert client.has_paths([PATH_GRID]) == [True]
