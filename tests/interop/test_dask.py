"""Runs the Dask example on a local cluster with two replicas."""

import random
import runpy
import subprocess
import sys

import distributed
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import ROOT, WAIT_TIMEOUT_SECONDS, fetch_case_count, start_server, wait_until
from python_support import solve_with_union_find
from streetgrid import Client

EXAMPLE = ROOT / "examples/dask/validate_shards.py"
SHARD_COUNT = 24
ROWS_PER_SHARD = 25_000
ROW_COUNT = SHARD_COUNT * ROWS_PER_SHARD


def generate_grid(generator):
    column_count = generator.randint(1, 3)
    return [generator.choices(range(1, 7), k=column_count) for _ in range(generator.randint(1, 3))]


def write_shards(directory):
    """Writes shards whose rows have consecutive ids. Returns each row's expected `has_path`."""
    generator = random.Random(1)
    valid_grids = [generate_grid(generator) for _ in range(1000)]
    invalid_grids = [None, [[7]], [[1], [1, 1]]]
    grids = pa.array(valid_grids + invalid_grids)
    verdicts = pa.array([*map(solve_with_union_find, valid_grids), *[None] * len(invalid_grids)])

    grid_indices = np.random.default_rng(1).integers(len(grids), size=ROW_COUNT)
    directory.mkdir()
    for shard_index, ids in enumerate(np.split(np.arange(ROW_COUNT), SHARD_COUNT)):
        shard = pa.table({"id": ids, "grid": grids.take(grid_indices[ids])})
        pq.write_table(shard, directory / f"{shard_index:02}.parquet")
    return verdicts.take(grid_indices)


def test_shard_that_already_has_a_verdict_column_is_an_error(tmp_path):
    pq.write_table(pa.table({"grid": ["[[1]]"], "has_path": [True]}), tmp_path / "0.parquet")
    validate_shard = runpy.run_path(EXAMPLE)["validate_shard"]
    with start_server() as server, pytest.raises(ValueError, match="column named has_path"):
        validate_shard(tmp_path / "0.parquet", tmp_path / "output", Client(server.address))


def test_every_row_gets_one_correct_verdict_when_a_replica_is_killed(tmp_path):
    expected = write_shards(tmp_path / "input")
    cluster_options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        start_server() as first,
        start_server() as second,
        distributed.LocalCluster(host="127.0.0.1", **cluster_options) as cluster,
    ):
        command = [sys.executable, EXAMPLE, tmp_path / "input", tmp_path / "output"]
        command += [first.address, second.address, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as example:
            try:
                wait_until(lambda: min(map(fetch_case_count, [first, second])) >= ROWS_PER_SHARD)
                first.kill()
                finished_shard_count = len(list(tmp_path.glob("output/[!.]*")))
                stdout, _ = example.communicate(timeout=WAIT_TIMEOUT_SECONDS)
            finally:
                example.kill()

    assert example.returncode == 0
    assert finished_shard_count < SHARD_COUNT
    assert stdout == f"{SHARD_COUNT} shards, {expected.null_count} invalid grids\n"
    output = pq.read_table(tmp_path / "output", columns=["id", "has_path"])
    assert np.array_equal(output["id"], np.arange(ROW_COUNT))
    assert output["has_path"].combine_chunks().equals(expected)
