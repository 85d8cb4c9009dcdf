"""Compares `streetgrid validate` on Parquet with the time that pyarrow takes only to read the file.

Usage: python3 benches/parquet.py [BINARY] [WORDS]   WORDS selects the rows whose names contain them.

It needs Linux, pyarrow, polars and NumPy. It prints a Markdown table of the fastest of three runs.
The time of streetgrid includes starting its process. The time of pyarrow excludes starting Python.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[1]
RUN_COUNT = 3
# A larger table repeats the generated rows. They span many pages, so compression does not benefit.
MAX_GENERATED_ROWS = 200_000


def write_with_polars(table: Any, path: Path) -> None:
    pl.DataFrame(table).write_parquet(path)


def write_one_row_group(table: Any, path: Path) -> None:
    pq.write_table(table, path, row_group_size=len(table))


@dataclass(frozen=True)
class Workload:
    name: str
    row_count: int
    min_side: int = 1
    max_side: int = 8
    is_text: bool = False
    write: Callable[[Any, Path], None] = pq.write_table
    measures_clean: bool = False


WORKLOADS = [
    Workload("Sides 6 to 14", 400_000, min_side=6, max_side=14, measures_clean=True),
    Workload("Sides 6 to 14, by polars", 400_000, min_side=6, max_side=14, write=write_with_polars),
    Workload("Sides 1 to 8", 1_000_000),
    Workload("Sides 1 to 8, by polars", 1_000_000, write=write_with_polars),
    Workload("Sides 1 to 8, as text", 1_000_000, is_text=True),
    Workload("Side 300", 500, min_side=300, max_side=300),
    Workload("Side 300, as text", 500, min_side=300, max_side=300, is_text=True),
    Workload("10 million rows", 10_000_000, write=write_one_row_group, measures_clean=True),
]


@dataclass(frozen=True, order=True)
class Measurement:
    seconds: float
    peak_mebibytes: float


def split_into_lists(values: Any, lengths: Any) -> Any:
    offsets: list[int] = np.cumsum(np.append(0, lengths)).tolist()
    return pa.ListArray.from_arrays(offsets, values)


def generate_table(workload: Workload) -> Any:
    """Returns random grids of 64-bit cells, with ids and with labels that are all false."""
    generator = np.random.default_rng(1391)
    grid_count = min(workload.row_count, MAX_GENERATED_ROWS)
    heights, widths = generator.integers(workload.min_side, workload.max_side + 1, (2, grid_count))
    row_lengths = np.repeat(widths, heights)
    cells = pa.array(generator.integers(1, 7, row_lengths.sum()))
    grids = split_into_lists(split_into_lists(cells, row_lengths), heights)
    if workload.is_text:
        row_texts = pl.element().cast(pl.List(pl.String)).list.join(",")
        grids = ("[[" + pl.Series(grids).list.eval(row_texts).list.join("],[") + "]]").to_arrow()
    columns: dict[str, Any] = {
        "id": np.arange(workload.row_count),
        "grid": pa.chunked_array([grids] * (workload.row_count // grid_count)),
        "expected": np.zeros(workload.row_count, dtype=bool),
    }
    return pa.table(columns)


def run_command(output_path: Path, *command: str | Path) -> Measurement:
    # A direct child would inherit this process's peak memory, so GNU time starts the command.
    timed_command = ["/usr/bin/time", "--quiet", "--format=%M", *command]
    with output_path.open("w") as output:
        start_time = time.perf_counter()
        result = subprocess.run(timed_command, stdout=output, stderr=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - start_time
    assert result.returncode in (0, 1), result.stderr
    return Measurement(seconds, int(result.stderr.split()[-1]) / 1024)


def time_pyarrow(path: Path) -> float:
    start_time = time.perf_counter()
    table = pq.read_table(path)
    seconds = time.perf_counter() - start_time
    assert len(table) > 0
    return seconds


def measure_workload(binary: Path, workload: Workload, directory: Path) -> str:
    """Returns the row of the Markdown table."""
    path = directory / "corpus.parquet"
    output_path = directory / "stdout"
    workload.write(generate_table(workload), path)
    validate_runs = []
    pyarrow_runs = []
    for _ in range(RUN_COUNT):
        validate_runs.append(run_command(output_path, binary, "validate", path, "--format=summary"))
        pyarrow_runs.append(time_pyarrow(path))
    summary = json.loads(output_path.read_text())
    assert summary["labelled_count"] == workload.row_count, summary

    validate = min(validate_runs)
    cells = [
        workload.name,
        f"{min(pyarrow_runs):.3f} s",
        f"{validate.seconds:.3f} s",
        f"{min(pyarrow_runs) / validate.seconds:.1f}",
        f"{validate.peak_mebibytes:.0f} MiB",
        "",
    ]
    if workload.measures_clean:
        clean = run_command(output_path, binary, "clean", path, "--out", directory / "copy.parquet")
        cells[-1] = f"{clean.seconds:.1f} s, {clean.peak_mebibytes:.0f} MiB"
    return f"| {' | '.join(cells)} |"


def main() -> None:
    binary = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "target/release/streetgrid"
    name_filter = " ".join(sys.argv[2:])
    print("| File | `read_table` | `validate` | Speedup | Peak memory | `clean` |")
    print("|---|---|---|---|---|---|")
    for workload in WORKLOADS:
        if name_filter in workload.name:
            with tempfile.TemporaryDirectory() as directory:
                print(measure_workload(binary, workload, Path(directory)), flush=True)


if __name__ == "__main__":
    main()
