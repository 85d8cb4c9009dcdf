"""Tests the systemd unit and the Dockerfile in deploy/."""

import json

import pytest

from harness import (
    BINARY,
    ROOT,
    build_static_binary,
    find_free_address,
    is_listening,
    run_command,
    start_listener,
    wait_until,
)

# `systemd-analyze security` scores exposure from 0 (safest) to 100, and rates below 50 as OK.
MAX_EXPOSURE = 25


@pytest.fixture
def unit_path(tmp_path):
    """A copy of the unit file in which ExecStart is the binary under test."""
    unit = (ROOT / "deploy/streetgrid.service").read_text()
    path = tmp_path / "streetgrid.service"
    path.write_text(unit.replace("/usr/local/bin/streetgrid", str(BINARY)))
    return path


def test_unit_has_no_errors_or_warnings(unit_path):
    assert run_command("systemd-analyze", "verify", unit_path).stderr == ""


def test_unit_is_sandboxed(unit_path):
    threshold = f"--threshold={MAX_EXPOSURE}"
    run_command("systemd-analyze", "security", "--offline=true", threshold, unit_path)


@pytest.fixture(scope="module")
def static_binary_directory():
    return build_static_binary().parent


@pytest.fixture(scope="module")
def buildah(static_binary_directory, tmp_path_factory):
    """A buildah command whose private storage has a container named `streetgrid`."""
    storage = tmp_path_factory.mktemp("containers")
    command = ["buildah", "--storage-driver=vfs"]
    command += [f"--root={storage}/root", f"--runroot={storage}/run"]
    dockerfile = ROOT / "deploy/Dockerfile"
    options = ["--isolation=chroot", f"--file={dockerfile}", "--tag=streetgrid"]
    run_command(*command, "build", *options, static_binary_directory)
    run_command(*command, "from", "--pull-never", "--name=streetgrid", "localhost/streetgrid")
    return command


def test_image_serves_by_default_as_an_unprivileged_user(buildah):
    config = json.loads(run_command(*buildah, "inspect", "streetgrid").stdout)["OCIv1"]["config"]
    assert config["Entrypoint"] + config["Cmd"] == ["/streetgrid", "serve"]
    assert config["User"] == "65532:65532"


def test_server_in_the_container_validates_a_corpus(buildah):
    address = find_free_address()
    run = [*buildah, "run", "--isolation=chroot", "--network=host", "streetgrid", "--"]
    serve = ["/streetgrid", "serve", "--listen", address, "--metrics-listen", find_free_address()]
    with start_listener(address, *run, *serve) as container:
        run_command(BINARY, "validate", ROOT / "examples/corpus.jsonl", "--server", address)
        # Send SIGTERM so that buildah stops the server. SIGKILL would leave the server running.
        container.terminate()
        wait_until(lambda: not is_listening(address))
