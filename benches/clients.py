"""Compares the Python client with a pure-Python solver, on grids that are already in memory.

The client is measured on loopback, and again through a proxy that adds a round-trip delay.
Requires the package in python/ with its `arrow` extra, polars and pandas.
"""

import json
import re
import runpy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

import streetgrid

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / "target/release/streetgrid"
# The Rust benchmark builds BINARY, and provides the grids and the proxy.
COMPARE_COMMAND = ["cargo", "bench", "--quiet", "--bench", "compare", "--"]
ROUND_COUNT = 5
ROUND_TRIP_MS = 20
# Each timing sample repeats the measured call for at least this long.
MIN_SAMPLE_SECONDS = 0.5
# Each array input contains this many copies of the corpus, so that it measures throughput instead
# of latency. Validating a single copy takes little more than one round trip.
ARRAY_COPY_COUNT = 8
# The mixed-size corpus consists of the grids from `streetgrid generate` whose row and column counts
# are in MIXED_SIDES. About a fifth of the generated grids qualify.
MIXED_SIDES = range(6, 15)
GENERATED_CASE_COUNT = 500_000

# The pure-Python baseline uses the server's algorithm, which follows the streets from the first
# cell. That is also the fastest algorithm in Python.
has_path = runpy.run_path(str(ROOT / "examples/solution.py"))["has_path"]


def parse_address(line: str) -> str:
    return str(re.findall(r"127\.0\.0\.1:\d+", line)[0])


@contextmanager
def start_server() -> Iterator[str]:
    """Starts a server with default settings, and yields its address."""
    command = [str(BINARY), "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield parse_address(server.stderr.readline())
        finally:
            server.kill()


@contextmanager
def start_proxy(server_address: str) -> Iterator[str]:
    """Starts a proxy that adds latency, and yields its address. Closing its stdin stops it."""
    command = [*COMPARE_COMMAND, f"--proxy={server_address}", f"--round-trip-ms={ROUND_TRIP_MS}"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as proxy:
        assert proxy.stdout
        yield parse_address(proxy.stdout.readline())


@dataclass
class Corpus:
    name: str
    grids: list[list[list[int]]]
    labels: list[bool]


@dataclass
class Benchmark:
    """One benchmark, which is printed as one row of the result table."""

    input_name: str
    validate: Callable[[streetgrid.Client], Any]
    expected: list[bool]


def build_corpus(name: str, records: Iterable[dict[str, Any]]) -> Corpus:
    corpus = Corpus(name, grids=[], labels=[])
    for record in records:
        corpus.grids.append(record["grid"])
        corpus.labels.append(record["expected"])
    return corpus


def read_corpus(path: Path) -> Corpus:
    return build_corpus(path.stem, map(json.loads, path.read_text().splitlines()))


def generate_mixed_corpus() -> Corpus:
    command = [str(BINARY), "generate", f"--count={GENERATED_CASE_COUNT}"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    records = (
        record
        for record in map(json.loads, lines)
        if len(record["grid"]) in MIXED_SIDES and len(record["grid"][0]) in MIXED_SIDES
    )
    return build_corpus(f"Sides of {MIXED_SIDES[0]} to {MIXED_SIDES[-1]}", records)


def list_has_paths_benchmarks(corpus: Corpus) -> list[Benchmark]:
    uint8_array = np.array(corpus.grids, "uint8")
    copies = np.concatenate([uint8_array] * ARRAY_COPY_COUNT)
    inputs: dict[str, Any] = {
        "lists": corpus.grids,
        "int64 array": copies.astype("int64"),
        "uint8 array": copies,
        "uint8 array, short call": uint8_array,
    }
    benchmarks = []
    for name, grids in inputs.items():
        expected = corpus.labels * (len(grids) // len(corpus.labels))
        benchmarks.append(
            Benchmark(name, partial(streetgrid.Client.has_paths, grids=grids), expected)
        )
    return benchmarks


def list_validate_column_benchmarks(corpus: Corpus) -> list[Benchmark]:
    array = pa.array(corpus.grids)
    texts = [json.dumps(grid, separators=(",", ":")) for grid in corpus.grids]
    columns: dict[str, Any] = {
        "pyarrow int64 column": array,
        "polars int64 column": pl.Series(array),
        "polars string column": pl.Series(texts),
        "pandas object column": array.to_pandas(),
    }
    return [
        Benchmark(name, partial(streetgrid.Client.validate_column, column=column), corpus.labels)
        for name, column in columns.items()
    ]


def measure_rate(solve: Callable[[], Any], expected: list[bool]) -> float:
    """Returns grids per second, and checks every verdict. `solve` returns a list or a table."""
    grid_count = 0
    elapsed_seconds = 0.0
    while elapsed_seconds < MIN_SAMPLE_SECONDS:
        start_time = time.perf_counter()
        result = solve()
        elapsed_seconds += time.perf_counter() - start_time
        verdicts = result["has_path"].to_pylist() if isinstance(result, pa.Table) else result
        assert verdicts == expected
        grid_count += len(verdicts)
    return grid_count / elapsed_seconds


def format_number(value: float) -> str:
    """Rounds to two significant digits."""
    return f"{float(f'{value:.2g}'):,.10g}"


def run_benchmarks(
    corpus: Corpus,
    benchmarks: list[Benchmark],
    direct: streetgrid.Client,
    delayed: streetgrid.Client,
) -> None:
    """Measures each benchmark with both clients, and prints the median rates as a table row."""

    def solve_in_python() -> list[bool]:
        return [has_path(grid) for grid in corpus.grids]

    samplers = {"pure Python": partial(measure_rate, solve_in_python, corpus.labels)}
    for benchmark in benchmarks:
        for link, client in {"direct": direct, "delayed": delayed}.items():
            solve = partial(benchmark.validate, client)
            samplers[f"{benchmark.input_name} {link}"] = partial(
                measure_rate, solve, benchmark.expected
            )
    # Interleave the samplers, so that a change in machine load affects all of them equally.
    samples: dict[str, list[float]] = {name: [] for name in samplers}
    for _ in range(ROUND_COUNT):
        for name, take_sample in samplers.items():
            samples[name].append(take_sample())
    rates = {name: statistics.median(values) for name, values in samples.items()}

    python_rate = rates["pure Python"]
    for benchmark in benchmarks:
        direct_rate = rates[f"{benchmark.input_name} direct"]
        delayed_rate = rates[f"{benchmark.input_name} delayed"]
        figures = [
            python_rate,
            direct_rate,
            direct_rate / python_rate,
            delayed_rate,
            delayed_rate / direct_rate,
        ]
        cells = [corpus.name, benchmark.input_name, *map(format_number, figures)]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as corpus_directory, ExitStack() as stack:
        subprocess.run([*COMPARE_COMMAND, f"--corpora={corpus_directory}"], cwd=ROOT, check=True)
        server_address = stack.enter_context(start_server())
        proxy_address = stack.enter_context(start_proxy(server_address))
        direct = stack.enter_context(streetgrid.Client(server_address))
        delayed = stack.enter_context(streetgrid.Client(proxy_address))

        print(f"| Grid | Input | Pure Python | Loopback | Speedup | {ROUND_TRIP_MS} ms | Ratio |")
        print("|---|---|---|---|---|---|---|")
        for corpus in map(read_corpus, sorted(Path(corpus_directory).iterdir())):
            run_benchmarks(corpus, list_has_paths_benchmarks(corpus), direct, delayed)
        corpus = generate_mixed_corpus()
        run_benchmarks(corpus, list_validate_column_benchmarks(corpus), direct, delayed)


if __name__ == "__main__":
    main()
