"""Validates a JSON Lines corpus on a streetgrid server.

Usage: client.py FILE [[https://]HOST:PORT]

The exit code is 1 for an invalid grid or a wrong label, and 2 for any other error.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

import grpc

import streetgrid


def read_records(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    for line_number, line in enumerate(lines, 1):
        try:
            if line.strip():
                record = {"id": line_number, "grid": [], "expected": None, **json.loads(line)}
                if not isinstance(record["expected"], bool | None):
                    raise TypeError("`expected` is not a boolean")
                yield record
        except (ValueError, TypeError) as error:
            raise ValueError(f"line {line_number}: {error}") from None


def main(path: str, address: str = "127.0.0.1:50051") -> int:
    exit_code = 0
    with open(path, encoding="utf-8-sig") as lines, streetgrid.Client(address) as client:
        # The client reads ahead, so `tee` buffers each record until its verdict arrives.
        records, records_to_send = tee(read_records(lines))
        verdicts = client.iter_verdicts(record["grid"] for record in records_to_send)
        for record, verdict in zip(records, verdicts, strict=True):
            if isinstance(verdict, streetgrid.NoAnswer):
                print(f"{record['id']}: invalid grid: {verdict.cause}")
                exit_code = 1
            elif record["expected"] is not None and record["expected"] != verdict:
                print(f"{record['id']}: wrong label")
                exit_code = 1
    return exit_code


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    try:
        sys.exit(main(*sys.argv[1:]))
    except (OSError, ValueError, grpc.RpcError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
