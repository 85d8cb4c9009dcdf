"""Splits Arrow, polars and pandas columns into batches with vectorized operations.

This module requires pyarrow and NumPy. It packs a grid only if the grid is rectangular and every
cell is a whole number from 0 to 255. Any other numeric grid is passed to `encode_grid`, so that it
gets the same verdict as it would in a list.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ._batches import MAX_BATCH_GRIDS, TARGET_BATCH_BYTES, Batch, build_batch, iter_grid_batches
from ._encoding import encode_grid
from ._requests import BaseCaseRequest, BlockRequest
from .v1 import streetgrid_pb2 as pb

Column: TypeAlias = Any
"""A `pyarrow.ChunkedArray`."""
Counts: TypeAlias = NDArray[np.int64]

LIST_TYPES = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)
STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())
# An object column is converted to Arrow in slices of about this many grid rows, to save memory.
MAX_CONVERTED_ROWS = 1 << 15


def iter_column_batches(series: Any) -> Iterator[Batch]:
    """Splits a column that implements the Arrow PyCapsule interface into batches."""
    # Do not let Arrow infer the type of Python objects. It would convert True to 1.0, and a set or
    # a masked array to a list, which could make an invalid grid valid.
    if str(getattr(series, "dtype", "")).lower() in ("object", "category"):
        return iter_object_batches(series.to_numpy())
    try:
        has_stream = hasattr(series, "__arrow_c_stream__")
        column = pa.chunked_array(series if has_stream else [pa.array(series)])
    except (pa.ArrowException, TypeError):
        # Some types, such as polars' Int128, have no Arrow equivalent.
        return iter_grid_batches(series, first_index=0)
    return iter_arrow_batches(column, first_index=0)


def iter_arrow_batches(column: Column, first_index: int) -> Iterator[Batch]:
    """Splits an Arrow column into batches. `first_index` is its first grid's index in the input."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array(
            [chunk.storage for chunk in column.chunks], column.type.storage_type
        )
    if column.type in STRING_TYPES:
        iter_slice_batches = iter_text_batches
    elif is_numeric_grid_type(column.type):
        iter_slice_batches = iter_numeric_batches
    else:
        yield from iter_grid_batches(column, first_index)
        return
    for start in range(0, len(column), MAX_BATCH_GRIDS):
        yield from iter_slice_batches(column[start : start + MAX_BATCH_GRIDS], first_index + start)


def is_numeric_grid_type(grid_type: Any) -> bool:
    """Whether the Arrow type `grid_type` is a list of lists of integers or floats."""
    if not (isinstance(grid_type, LIST_TYPES) and isinstance(grid_type.value_type, LIST_TYPES)):
        return False
    cell_type = grid_type.value_type.value_type
    return pa.types.is_integer(cell_type) or pa.types.is_floating(cell_type)


def iter_slices(sizes: Counts, target_size: int) -> Iterator[slice]:
    """Partitions `sizes` into slices. A slice ends as soon as its sum reaches `target_size`."""
    ends = np.cumsum(sizes)
    start = 0
    while start < len(sizes):
        target_end = ends[start] - sizes[start] + target_size
        stop = min(int(np.searchsorted(ends, target_end)) + 1, len(sizes))
        yield slice(start, stop)
        start = stop


def to_counts(lengths: Column) -> Counts:
    """Converts an Arrow column of lengths to a NumPy array, and replaces each null with 0."""
    if lengths.null_count:
        lengths = lengths.fill_null(0)
    return np.asarray(lengths, np.int64)


# Lists of lists of numbers


@dataclass
class Layout:
    """The lengths of the lists in a column of grids. A null list counts as empty."""

    rows: Column
    """The rows of all grids, concatenated into one column."""
    row_lengths: Counts
    row_boundaries: Counts
    """The index in `rows` at which each grid starts, followed by the length of `rows`."""
    cell_boundaries: Counts
    """The index of each grid's first cell in the flattened column, followed by the cell count."""

    @staticmethod
    def measure(grids: Column) -> "Layout":
        rows = pc.list_flatten(grids)
        row_lengths = to_counts(pc.list_value_length(rows))
        row_boundaries = compute_boundaries(to_counts(pc.list_value_length(grids)))
        cell_boundaries = compute_boundaries(row_lengths)[row_boundaries]
        return Layout(rows, row_lengths, row_boundaries, cell_boundaries)

    @property
    def cell_counts(self) -> Counts:
        return np.diff(self.cell_boundaries)


def compute_boundaries(lengths: Counts) -> Counts:
    """Returns the prefix sums of `lengths`, starting with 0 and ending with the total."""
    return np.concatenate([[0], np.cumsum(lengths)])


def find_grid_offsets(boundaries: Counts, is_selected: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Returns the offset of the grid that contains each selected row or cell."""
    return np.searchsorted(boundaries, np.flatnonzero(is_selected), side="right") - 1


def iter_numeric_batches(grids: Column, first_index: int) -> Iterator[Batch]:
    """Splits `grids`, at most MAX_BATCH_GRIDS long, into batches of about TARGET_BATCH_BYTES."""
    layout = Layout.measure(grids)
    parts = list(iter_slices(layout.cell_counts, TARGET_BATCH_BYTES))
    for part in parts:
        part_layout = layout if len(parts) == 1 else Layout.measure(grids[part])
        yield build_numeric_batch(grids[part], part_layout, first_index + part.start)


def build_numeric_batch(grids: Column, layout: Layout, first_index: int) -> Batch:
    row_counts = np.diff(layout.row_boundaries)
    cell_counts = layout.cell_counts
    column_counts = cell_counts // np.maximum(row_counts, 1)
    # The conversion to NumPy replaces each null cell with NaN.
    values = np.asarray(pc.list_flatten(layout.rows))
    with np.errstate(invalid="ignore"):
        cells = values.astype(np.uint8)

    is_packed = cell_counts > 0
    is_row_ragged = layout.row_lengths != np.repeat(column_counts, row_counts)
    is_packed[find_grid_offsets(layout.row_boundaries, is_row_ragged)] = False
    # The cast to uint8 preserves a value only if the value is a whole number from 0 to 255.
    is_packed[find_grid_offsets(layout.cell_boundaries, cells != values)] = False

    unpacked_offsets = np.flatnonzero(~is_packed).tolist()
    unpacked_grids = {offset: encode_grid(grids[offset]) for offset in unpacked_offsets}
    if unpacked_grids:
        cells = cells[np.repeat(is_packed, cell_counts)]
    request = BlockRequest(
        np.flatnonzero(is_packed).tolist() if unpacked_grids else range(len(grids)),
        cells.tobytes(),
        row_counts[is_packed].tolist(),
        column_counts[is_packed].tolist(),
    )
    return build_batch(first_index, request, unpacked_grids)


# Strings


@dataclass
class TextColumnRequest(BaseCaseRequest):
    """A request of text grids that is serialized without creating a Python object per grid."""

    texts: Column
    """The UTF-8 text of each grid, as `large_binary` with no nulls."""

    def encode(self) -> bytes:
        # In protobuf, concatenating serialized one-case requests gives one request with all the
        # cases. A one-case request is a header followed by the text, and the header depends only
        # on the length of the text.
        text_lengths = to_counts(pc.binary_length(self.texts))
        lengths, header_indices = np.unique(text_lengths, return_inverse=True)
        headers: Any = pa.array(map(build_text_header, lengths.tolist()), pa.large_binary())
        separator: Any = pa.scalar(b"", pa.large_binary())
        cases: Any = pc.binary_join_element_wise(
            headers.take(header_indices), self.texts, separator
        ).combine_chunks()
        case_list: Any = pa.LargeListArray.from_arrays(pa.array([0, len(cases)], pa.int64()), cases)
        requests: Any = pc.binary_join(case_list, separator)
        return bytes(requests[0].as_py())

    def list_grids(self) -> list[str]:
        return [text.decode() for text in self.texts.to_pylist()]


def build_text_header(length: int) -> bytes:
    """Returns the bytes that precede a text of `length` bytes in a serialized one-case request."""
    request = pb.ValidateBatchRequest(cases=[pb.TestCase(text=" " * length)]).SerializeToString()
    return request[: len(request) - length]


def iter_text_batches(grids: Column, first_index: int) -> Iterator[Batch]:
    """Splits `grids`, at most MAX_BATCH_GRIDS long, into batches of about TARGET_BATCH_BYTES."""
    texts = grids.cast(pa.large_binary())
    for part in iter_slices(to_counts(pc.binary_length(texts)), TARGET_BATCH_BYTES):
        yield build_text_batch(texts[part], first_index + part.start)


def build_text_batch(texts: Column, first_index: int) -> Batch:
    if not texts.null_count:
        return build_batch(first_index, TextColumnRequest(range(len(texts)), texts), {})
    is_null = texts.is_null().to_numpy()
    null_grids = dict.fromkeys(np.flatnonzero(is_null).tolist(), encode_grid(None))
    request = TextColumnRequest(np.flatnonzero(~is_null).tolist(), texts.drop_null())
    return build_batch(first_index, request, null_grids)


# Python objects


def iter_object_batches(grids: NDArray[np.object_]) -> Iterator[Batch]:
    """Splits a column of Python objects into batches.

    Grids that are arrays of arrays, as `pandas.read_parquet` returns them, are converted to Arrow.
    Grids of any other type are encoded one at a time.
    """
    if set(map(type, grids)) - {np.ndarray, type(None)}:
        yield from iter_grid_batches(grids, first_index=0)
        return
    # `None` and a 0-D array have no length.
    row_counts = np.array(
        [len(grid) if getattr(grid, "ndim", 0) else 0 for grid in grids], np.int64
    )
    for part in iter_slices(row_counts, MAX_CONVERTED_ROWS):
        column = convert_nested_arrays(grids[part])
        if column is None:
            yield from iter_grid_batches(grids[part], part.start)
        else:
            yield from iter_arrow_batches(column, part.start)


def convert_nested_arrays(grids: NDArray[np.object_]) -> Column | None:
    """Converts `grids` to an Arrow column.

    Returns `None` unless all non-null rows are 1-D arrays of the same numeric type.
    """
    arrays = [grid for grid in grids if grid is not None]
    if set(map(attrgetter("ndim"), arrays)) != {1}:
        return None
    rows = list(chain.from_iterable(map(np.ndarray.tolist, arrays)))
    row_types = set(map(type, rows))
    if row_types - {np.ndarray, type(None)}:
        return None
    if type(None) in row_types:
        rows = [row for row in rows if row is not None]
    match list(set(map(attrgetter("dtype"), rows))):
        case [dtype] if dtype.kind in "iuf" and dtype.isnative:
            try:
                grid_type = pa.large_list(pa.large_list(pa.from_numpy_dtype(dtype)))
                return pa.chunked_array([pa.array(grids, grid_type)])
            except pa.ArrowException:
                # A row is not 1-D, or Arrow has no type for `dtype`.
                return None
        case _:
            return None
