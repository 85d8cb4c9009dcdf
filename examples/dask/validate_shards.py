"""Validates a directory of Parquet shards on a Dask cluster, against several streetgrid replicas.

Each output shard is its input shard with the columns `has_path`, `reason` and `message` added.
Every worker needs streetgrid[arrow], and access to both directories at the same paths.
"""

import argparse
from pathlib import Path

import distributed
import pyarrow.parquet as pq

import streetgrid


def validate_shard(input_path: Path, output_directory: Path, client: streetgrid.Client) -> int:
    """Writes one output shard, and returns its number of invalid grids."""
    table = pq.read_table(input_path)
    with client:
        verdicts = client.validate_column(table["grid"])
    for name in verdicts.column_names:
        if name in table.column_names:
            raise ValueError(f"{input_path} already has a column named {name}; rename it")
        table = table.append_column(name, verdicts[name])
    # Write a hidden file and rename it, so that Parquet readers never see an incomplete shard.
    temporary_path = output_directory / f".{input_path.name}"
    pq.write_table(table, temporary_path)
    temporary_path.replace(output_directory / input_path.name)
    return verdicts["has_path"].null_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "input_directory", type=Path, help="a directory of shards with a `grid` column"
    )
    parser.add_argument(
        "output_directory", type=Path, help="the directory to create; it must not exist"
    )
    parser.add_argument("replicas", nargs="+", help="the address of each streetgrid server")
    parser.add_argument(
        "--scheduler", help="the Dask scheduler's address; default: a local cluster"
    )
    arguments = parser.parse_args()

    input_paths = sorted(arguments.input_directory.resolve().glob("[!._]*.parquet"))
    if not input_paths:
        parser.error(f"{arguments.input_directory} has no .parquet files")
    if arguments.output_directory.exists():
        parser.error(f"{arguments.output_directory} already exists")
    client = streetgrid.Client(arguments.replicas)

    with distributed.Client(arguments.scheduler) as cluster:  # type: ignore[no-untyped-call]
        arguments.output_directory.mkdir(parents=True)
        output_directory = arguments.output_directory.resolve()
        # Dask pickles `client` for each task. If a replica fails, `client` resends its
        # unanswered requests to the other replicas.
        futures = cluster.map(
            validate_shard, input_paths, output_directory=output_directory, client=client
        )
        invalid_count = sum(cluster.gather(futures))
    print(f"{len(input_paths)} shards, {invalid_count} invalid grids")


if __name__ == "__main__":
    main()
