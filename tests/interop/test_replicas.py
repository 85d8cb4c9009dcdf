"""Tests two replicas behind the HAProxy and nginx configurations in deploy/."""

import contextlib
import json
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import grpc
import pytest

from harness import (
    BINARY,
    ROOT,
    fetch_case_count,
    find_free_address,
    run_command,
    start_listener,
    start_server,
    wait_until,
)
from streetgrid.v1 import streetgrid_pb2 as pb
from streetgrid.v1.streetgrid_pb2_grpc import ValidationServiceStub

# The corpus has more cases than the client keeps in flight, so that a test can stop a replica
# before all cases are sent.
CASE_COUNT = 200_000
RESTART_COUNT = 20


@dataclass
class Corpus:
    path: Path
    verdict_lines: list[str]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "corpus.jsonl"
    run_command(BINARY, "generate", "--count", CASE_COUNT, "--out", path)
    verdicts = run_command(BINARY, "validate", path, "--format", "jsonl").stdout
    return Corpus(path, verdicts.splitlines(keepends=True))


def start_haproxy(first, second):
    address = find_free_address()
    env = {"FRONT": address, "REPLICA_1": first.address, "REPLICA_2": second.address}
    return start_listener(address, "haproxy", "-f", ROOT / "deploy/haproxy.cfg", env=env)


@contextlib.contextmanager
def start_partial_validation(corpus):
    """Starts `streetgrid validate` through HAProxy, and reads a quarter of its output.

    Yields the client process, the lines read and the replicas. The client blocks on its full stdout
    pipe until the test reads more output.
    """
    with start_server() as first, start_server() as second, start_haproxy(first, second) as proxy:
        command = [BINARY, "validate", corpus.path, "--format=jsonl", "--streams=4"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--server", proxy.address], **pipes) as client:
            lines = [client.stdout.readline() for _ in range(CASE_COUNT // 4)]
            case_counts = [fetch_case_count(first), fetch_case_count(second)]
            assert min(case_counts) > 0
            assert sum(case_counts) < CASE_COUNT
            yield client, lines, (first, second)


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGTERM])
def test_verdicts_are_complete_and_ordered_when_a_replica_stops(corpus, stop_signal):
    with start_partial_validation(corpus) as (client, lines, replicas):
        replicas[0].send_signal(stop_signal)
        lines += client.stdout.readlines()
        assert client.wait() == 0, client.stderr.read()
        assert lines == corpus.verdict_lines


def test_client_reports_its_last_case_when_all_replicas_stop(corpus):
    with start_partial_validation(corpus) as (client, lines, replicas):
        for replica in replicas:
            replica.kill()
        lines += client.stdout.readlines()
        assert client.wait() == 2
        assert len(lines) < CASE_COUNT
        assert lines == corpus.verdict_lines[: len(lines)]
        message = client.stderr.read()
        assert f"stopped after {len(lines):,} cases" in message
        assert json.loads(lines[-1])["id"] in message


def make_large_unary_call(stub):
    case = pb.TestCase(packed=pb.PackedGrid(column_count=2000, cells=b"\1" * 4_000_000))
    verdict = stub.Validate(pb.ValidateRequest(test_case=case), timeout=60).verdict
    assert verdict.outcome == pb.OUTCOME_NO_PATH


def make_one_second_streaming_call(stub):
    def generate_requests():
        for _ in range(10):
            yield pb.ValidateStreamRequest(cases=[pb.TestCase(text="[[4,1]]")])
            time.sleep(0.1)

    responses = stub.ValidateStream(generate_requests(), timeout=60)
    assert [response.verdicts[0].outcome for response in responses] == [pb.OUTCOME_PATH] * 10


def repeat_call(make_call, address, stop_event):
    """Repeats `make_call` until `stop_event` is set or it raises. Returns the call count."""
    with grpc.insecure_channel(address, [("grpc.enable_retries", 0)]) as channel:
        call_count = 0
        while not stop_event.wait(0.02):
            make_call(ValidationServiceStub(channel))
            call_count += 1
        return call_count


def test_no_call_fails_during_rolling_restarts():
    stop_event = threading.Event()
    calls = [make_large_unary_call] * 2 + [make_one_second_streaming_call] * 4
    with contextlib.ExitStack() as stack:
        replicas = [stack.enter_context(start_server()) for _ in range(2)]
        proxy = stack.enter_context(start_haproxy(*replicas))
        pool = stack.enter_context(ThreadPoolExecutor(len(calls)))
        stack.callback(stop_event.set)
        callers = [pool.submit(repeat_call, call, proxy.address, stop_event) for call in calls]

        def has_traffic_or_failure():
            return fetch_case_count(replicas[-1]) > 0 or any(caller.done() for caller in callers)

        for _ in range(RESTART_COUNT):
            oldest = replicas.pop(0)
            oldest.terminate()
            assert oldest.wait() == 0
            replicas.append(stack.enter_context(start_server(address=oldest.address)))
            wait_until(has_traffic_or_failure)
        stop_event.set()
        assert all(caller.result() >= 10 for caller in callers)


def start_nginx(first, second, directory):
    address = find_free_address()
    config = (ROOT / "deploy/nginx.conf").read_text()
    for port, replacement in enumerate([address, first.address, second.address], 50050):
        config = config.replace(f"127.0.0.1:{port} ", f"{replacement} ")
    # Override nginx's default temporary directories, which only root can write to.
    modules = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temp_paths = "".join(f"{module}_temp_path {directory};" for module in modules)
    (directory / "nginx.conf").write_text(config.replace("http {", "http {" + temp_paths))
    command = ["nginx", "-e", "stderr", "-p", directory, "-c", "nginx.conf"]
    # Run nginx as a single process, so that killing it leaves no worker processes.
    return start_listener(address, *command, "-g", "master_process off;")


def test_nginx_distributes_a_corpus_to_both_replicas(corpus, tmp_path):
    with start_server() as first, start_server() as second:
        with start_nginx(first, second, tmp_path) as proxy:
            command = ["validate", corpus.path, "--format=jsonl", "--streams=2", "--retry-for=0s"]
            result = run_command(BINARY, *command, "--server", proxy.address)
        assert result.stdout == "".join(corpus.verdict_lines)
        assert fetch_case_count(first) > 0
        assert fetch_case_count(second) > 0
