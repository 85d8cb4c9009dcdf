"""Tests the example clients, grpcurl and grpcio's generated stubs against a real server."""

import json
import shutil
import time

import grpc
import pytest

from harness import (
    BINARY,
    ROOT,
    create_tls_flags,
    fetch_metrics,
    find_free_address,
    run_command,
    start_server,
)
from mock_proxy import start_mock_proxy
from streetgrid.v1 import streetgrid_pb2 as pb
from streetgrid.v1.streetgrid_pb2_grpc import ValidationServiceStub

EXAMPLES = ROOT / "examples"
VALID_CORPUS = EXAMPLES / "corpus.jsonl"
CLIENT_COMMANDS = {
    "python": [EXAMPLES / "python/.venv/bin/python", EXAMPLES / "python/client.py"],
    "node": ["node", EXAMPLES / "node/client.ts"],
    "go": [EXAMPLES / "go/out/client"],
    "java": ["java", "-cp", f"{EXAMPLES}/java/out:{EXAMPLES}/java/out/lib/*", "Client"],
    "cpp": [EXAMPLES / "cpp/out/client"],
    "rust": [EXAMPLES / "rust/target/release/client"],
}
TOKEN_ENV = {"STREETGRID_TOKEN": "test-token"}
EDGE_CASE_RECORDS = [
    {"id": "ragged", "grid": [[1, 1], [1]], "expected": True},
    {"id": "inconnu\u00e9", "grid": [[1, 7]]},
    {"id": "empty", "grid": []},
    {"id": "large", "grid": [[1] * 300] * 300, "expected": True},
    {"id": 12, "expected": False, "from": {"grid": [[9]]}, "grid": [[4, 1]]},
    {"id": "unlabelled", "grid": [[1, 2]], "expected": None},
]
EXPECTED_FINDINGS = """\
ragged: invalid grid: row 1 has length 1, but the grid's width is 2
inconnu\u00e9: invalid grid: cell (0, 1) is 7; streets are numbered 1 to 6
empty: invalid grid: the grid has no cells; it needs at least one row of one street
large: wrong label
12: wrong label
"""


@pytest.fixture(params=CLIENT_COMMANDS)
def client_command(request):
    return CLIENT_COMMANDS[request.param]


@pytest.fixture(scope="module")
def server():
    with start_server() as server:
        yield server


@pytest.fixture(scope="module")
def token_server():
    with start_server(env=TOKEN_ENV) as server:
        yield server


@pytest.fixture(scope="module")
def tls_server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("certificates")
    with start_server(env=TOKEN_ENV, flags=create_tls_flags(directory)) as server:
        server.url = f"https://{server.address}"
        server.client_env = {**TOKEN_ENV, "STREETGRID_CA_CERT": str(directory / "ca.pem")}
        yield server


@pytest.fixture(scope="module")
def large_corpus(tmp_path_factory):
    """A corpus with 25 MB of verdicts, which deadlocks a client that reads only after sending."""
    path = tmp_path_factory.mktemp("corpus") / "corpus.jsonl"
    valid_lines = run_command(BINARY, "generate", "--count", 500, "--seed", "clients").stdout
    edge_case_lines = "".join(json.dumps(record) + "\r\n" for record in EDGE_CASE_RECORDS)
    long_id_line = json.dumps({"id": "x" * 250, "grid": [[1]]}) + "\n"
    path.write_text(valid_lines + "\n" + edge_case_lines + long_id_line * 100_000)
    return path


def test_every_example_directory_has_a_client_command():
    assert {script.parent.name for script in EXAMPLES.glob("*/build")} == set(CLIENT_COMMANDS)


def test_example_prints_findings_and_exits_1(client_command, large_corpus, server):
    result = run_command(*client_command, large_corpus, server.address, exit_code=1)
    assert result.stdout == EXPECTED_FINDINGS


def test_example_prints_nothing_for_a_valid_corpus(client_command, token_server):
    result = run_command(*client_command, VALID_CORPUS, token_server.address, env=TOKEN_ENV)
    assert result.stdout == ""


def test_example_reports_a_missing_token(client_command, large_corpus, token_server):
    result = run_command(*client_command, large_corpus, token_server.address, exit_code=2)
    assert "token" in result.stderr


@pytest.mark.parametrize("record", ['{"grid":[[1]],"expected":"maybe"}', '{"grid":[[1'])
def test_example_reports_the_line_of_a_malformed_record(client_command, record, server, tmp_path):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text('{"grid":[[1]]}\n' + record)
    assert "line 2" in run_command(*client_command, corpus, server.address, exit_code=2).stderr


def test_example_exits_2_for_an_unreachable_server(client_command, large_corpus):
    run_command(*client_command, large_corpus, find_free_address(), exit_code=2)


def test_example_prints_usage_without_arguments(client_command):
    assert "usage" in run_command(*client_command, exit_code=2).stderr.lower()


def test_example_connects_with_tls(client_command, tls_server):
    result = run_command(*client_command, VALID_CORPUS, tls_server.url, env=tls_server.client_env)
    assert result.stdout == ""


def test_example_rejects_an_untrusted_certificate(client_command, tls_server):
    run_command(*client_command, VALID_CORPUS, tls_server.url, env=TOKEN_ENV, exit_code=2)


def test_example_rejects_a_certificate_for_another_host(client_command, tmp_path):
    env = {"STREETGRID_CA_CERT": str(tmp_path / "ca.pem")}
    with start_server(flags=create_tls_flags(tmp_path, "DNS:streetgrid.invalid")) as server:
        url = f"https://{server.address}"
        run_command(*client_command, VALID_CORPUS, url, env=env, exit_code=2)


def test_example_refuses_a_cleartext_token_for_a_non_loopback_address(client_command, token_server):
    # 0.0.0.0 refers to the test's own server, but is not a loopback address.
    address = token_server.address.replace("127.0.0.1", "0.0.0.0")
    result = run_command(*client_command, VALID_CORPUS, address, env=TOKEN_ENV, exit_code=2)
    assert "https://" in result.stderr


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_example_bypasses_the_proxy_on_loopback(client_command, host, token_server):
    address = token_server.address.replace("127.0.0.1", host)
    with start_mock_proxy() as proxy:
        run_command(*client_command, VALID_CORPUS, address, env={**TOKEN_ENV, **proxy.env})
    assert proxy.requested_addresses == []


# tonic, which the Rust example uses, has no proxy support.
@pytest.mark.parametrize("language", ["python", "node", "go", "java", "cpp"])
def test_example_uses_the_proxy_for_a_non_loopback_address(language, server):
    address = server.address.replace("127.0.0.1", "0.0.0.0")
    with start_mock_proxy() as proxy:
        run_command(*CLIENT_COMMANDS[language], VALID_CORPUS, address, env=proxy.env, exit_code=2)
    assert set(proxy.requested_addresses) == {address}


@pytest.mark.parametrize("language", ["node", "go", "java"])
def test_example_builds_outside_the_repository(language, server, tmp_path):
    source_directory = EXAMPLES / language
    for name in run_command("git", "ls-files", cwd=source_directory).stdout.splitlines():
        shutil.copy(source_directory / name, tmp_path / name)
    (tmp_path / "streetgrid.proto").write_text(run_command(BINARY, "proto").stdout)
    run_command(tmp_path / "build")
    command = [
        str(argument).replace(str(source_directory), str(tmp_path))
        for argument in CLIENT_COMMANDS[language]
    ]
    assert run_command(*command, VALID_CORPUS, server.address).stdout == ""


def test_metrics_pass_promtool(server):
    run_command(BINARY, "validate", VALID_CORPUS, "--server", server.address)
    metrics = fetch_metrics(server)
    assert "streetgrid_call_duration_seconds_bucket" in metrics
    run_command("promtool", "check", "metrics", input=metrics)


SERVICE = "streetgrid.v1.ValidationService"
CASE = {"id": "a", "grid": {"rows": [{"cells": [4, 1]}]}}
VERDICT = {"id": "a", "outcome": "OUTCOME_PATH"}
REQUESTS = {
    "Validate": {"testCase": CASE},
    "ValidateBatch": {"cases": [CASE]},
    "ValidateBlocks": {"cells": "BAE=", "rowCounts": [1], "columnCounts": [2]},
    "ValidateStream": {"cases": [CASE]},
}
EXPECTED_RESPONSES = {
    "Validate": {"verdict": VERDICT},
    "ValidateBatch": {"verdicts": [VERDICT]},
    "ValidateBlocks": {"outcomes": "AQ=="},
    "ValidateStream": {"verdicts": [VERDICT]},
}


def run_grpcurl(server, *arguments, request=None):
    data_flags = ["-d", json.dumps(request)] if request else []
    return run_command("grpcurl", "-plaintext", *data_flags, server.address, *arguments).stdout


def test_grpcurl_lists_the_service(server):
    assert SERVICE in run_grpcurl(server, "list").split()


def test_grpcurl_lists_every_method(server):
    expected = [f"{SERVICE}.{method}" for method in REQUESTS]
    assert run_grpcurl(server, "list", SERVICE).split() == expected


@pytest.mark.parametrize("method", REQUESTS)
def test_grpcurl_shows_the_comment_of_a_method(server, method):
    assert "// Validates" in run_grpcurl(server, "describe", f"{SERVICE}.{method}")


@pytest.mark.parametrize("method", REQUESTS)
def test_grpcurl_calls_a_method(server, method):
    response = run_grpcurl(server, f"{SERVICE}/{method}", request=REQUESTS[method])
    assert json.loads(response) == EXPECTED_RESPONSES[method]


def test_grpcurl_health_check_reports_serving(server):
    assert json.loads(run_grpcurl(server, "grpc.health.v1.Health/Check")) == {"status": "SERVING"}


def test_slow_grpcio_reader_receives_all_60_000_small_responses(server):
    """The server's h2 library closes a connection that has too many small unread frames.

    The server's windows and its `SMALL_FRAME_BUDGET` must keep a slow reader below that limit.
    """
    ids = [str(number) for number in range(60_000)]
    sent_ids = []

    def generate_requests():
        for case_id in ids:
            sent_ids.append(case_id)
            yield pb.ValidateStreamRequest(cases=[pb.TestCase(id=case_id, text="[[1]]")])

    # Disable the client's window auto-tuning, so that unread responses soon block the server.
    options = [("grpc.http2.bdp_probe", 0)]
    with grpc.insecure_channel(server.address, options) as channel:
        responses = ValidationServiceStub(channel).ValidateStream(generate_requests(), timeout=300)
        wait_until_constant(lambda: len(sent_ids))
        assert [response.verdicts[0].id for response in responses] == ids


def wait_until_constant(get_value):
    """Returns once `get_value` gives the same result twice, one second apart."""
    previous_value = None
    while (value := get_value()) != previous_value:
        previous_value = value
        time.sleep(1)
