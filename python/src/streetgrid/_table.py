"""Builds the result of `validate_column`."""

from collections.abc import Iterable

try:
    import numpy as np
    import pyarrow as pa
except ImportError as error:
    error.add_note("`validate_column` requires the extra streetgrid[arrow]: pyarrow and NumPy.")
    raise

from ._verdicts import BatchResult
from .v1 import streetgrid_pb2 as pb

SCHEMA = pa.schema({"has_path": pa.bool_(), "reason": pa.string(), "message": pa.string()})
# The name of each reason is the same as in the output of `streetgrid validate --format jsonl`.
REASON_NAMES = {
    number: name.removeprefix("GRID_ERROR_REASON_").lower()
    for name, number in pb.GridErrorReason.items()
}


def build_record_batch(result: BatchResult) -> pa.RecordBatch:
    outcomes = np.frombuffer(result.outcomes, np.uint8)
    is_invalid = outcomes == pb.OUTCOME_INVALID_GRID
    has_path = pa.array(outcomes == pb.OUTCOME_PATH, mask=is_invalid)

    errors = [result.errors[offset] for offset in sorted(result.errors)]
    reasons = pa.array([REASON_NAMES[error.reason] for error in errors], pa.string())
    messages = pa.array([error.message for error in errors], pa.string())
    # For each row, the index of its error in `errors`, or null if its grid is valid.
    error_indices = pa.array(np.cumsum(is_invalid) - 1, mask=~is_invalid)
    columns = [has_path, reasons.take(error_indices), messages.take(error_indices)]
    return pa.RecordBatch.from_arrays(columns, schema=SCHEMA)


def build_table(record_batches: Iterable[pa.RecordBatch]) -> pa.Table:
    return pa.Table.from_batches(record_batches, SCHEMA)
