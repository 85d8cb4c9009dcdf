"""Converts a Python grid to the form in which it is sent.

This module checks only Python types. The server checks shapes, street numbers and text syntax,
with the same parser and error messages as `streetgrid validate`.
"""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

from ._integers import pack_integers
from .v1 import streetgrid_pb2 as pb

Grid: TypeAlias = Sequence[Sequence[float | str]] | str | Any
"""Rows of street numbers as sequences or a 2-D array, or text such as "[[4,1]]"."""

# For an array with fewer cells than this, a range check through a Python list is faster than
# NumPy's `min` and `max`.
SMALL_ARRAY_CELLS = 256
MAX_BYTE = 255
# The methods that convert a NumPy, pandas, polars or Arrow value to built-in types.
CONVERSION_METHODS = ("tolist", "to_list", "as_py")
PANDAS_NULL_TYPES = ("NAType", "NaTType")


@dataclass(slots=True)
class PackedGrid:
    """A non-empty rectangular grid with one byte for each cell, in row-major order."""

    cells: bytes
    row_count: int
    column_count: int


@dataclass(slots=True)
class RejectedGrid:
    """An invalid grid that has no packed or text form, so it cannot be sent."""

    cause: str

    def build_error(self) -> pb.GridError:
        """Returns a syntax error, which is what the server reports for the same grid as text."""
        return pb.GridError(reason=pb.GRID_ERROR_REASON_SYNTAX, message=self.cause)


TextGrid: TypeAlias = str
"""A grid literal, which the server parses."""

SendableGrid: TypeAlias = PackedGrid | TextGrid
EncodedGrid: TypeAlias = SendableGrid | RejectedGrid


class GridValueError(ValueError):
    """A grid or row is not a sequence, or a cell is neither a finite number nor a string."""


def encode_grid(grid: Any) -> EncodedGrid:
    """Returns `grid` in packed form if possible, or else as text, or else as a `RejectedGrid`."""
    if getattr(grid, "ndim", 0) == 2 and (cells := pack_array(grid)):
        return PackedGrid(cells, *grid.shape)
    if packed_grid := pack_integer_rows(grid):
        return packed_grid

    # Iterating over a DataFrame would yield its column names instead of its rows.
    is_data_frame = hasattr(grid, "columns") and hasattr(grid, "to_numpy")
    grid = convert_to_builtin(grid.to_numpy() if is_data_frame else grid)
    if isinstance(grid, bytes):
        # Some Parquet writers store text in a binary column.
        return grid.decode(errors="replace")
    if isinstance(grid, str):
        # Replace unpaired surrogates, which a protobuf string cannot contain.
        return grid.encode(errors="replace").decode()
    try:
        rows = normalize_rows(grid)
        return pack_integer_rows(rows) or json.dumps(rows, separators=(",", ":"))
    except ValueError as error:
        return RejectedGrid(str(error))


def encode_flat_grid(values: list[Any], row_count: int, column_count: int) -> EncodedGrid:
    """Encodes the grid whose cells, in row-major order, are `values`."""
    if cells := pack_integers(values):
        return PackedGrid(bytes(cells), row_count, column_count)
    row_starts = range(0, len(values), column_count)
    return encode_grid([values[start : start + column_count] for start in row_starts])


def build_test_case(grid: SendableGrid) -> pb.TestCase:
    if isinstance(grid, PackedGrid):
        packed = pb.PackedGrid(column_count=grid.column_count, cells=grid.cells)
        return pb.TestCase(packed=packed)
    return pb.TestCase(text=grid)


def pack_integer_rows(grid: Any) -> PackedGrid | None:
    """Packs a grid that consists of lists or tuples.

    Returns `None` unless the grid is non-empty and rectangular, with integers from 0 to 255.
    """
    if type(grid) not in (list, tuple):
        return None
    values: list[Any] = []
    for row in grid:
        if type(row) not in (list, tuple) or len(row) != len(grid[0]):
            return None
        values += row
    cells = pack_integers(values)
    return PackedGrid(bytes(cells), len(grid), len(grid[0])) if cells else None


def pack_array(array: Any) -> bytes | None:
    """Packs a non-empty NumPy array of whole numbers from 0 to 255, or else returns `None`."""
    kind = getattr(getattr(array, "dtype", None), "kind", None)
    is_masked = hasattr(array, "mask")
    if kind not in ("i", "u", "f") or is_masked or array.size == 0:
        return None
    if kind == "u" and array.itemsize == 1:
        return bytes(array.tobytes())
    if kind != "f" and array.size < SMALL_ARRAY_CELLS:
        try:
            return bytes(bytearray(array.ravel().tolist()))
        except (ValueError, TypeError):
            return None
    # Without the range check, 257 would wrap to street 1. NaN fails both comparisons.
    if not (array.min() >= 0 and array.max() <= MAX_BYTE):
        return None
    cells = array.astype("uint8")
    if kind == "f" and (cells != array).any():
        return None
    return bytes(cells.tobytes())


def normalize_rows(grid: Any) -> list[list[float | str]]:
    """Converts `grid` to lists of numbers and strings, or raises `GridValueError`."""
    if not is_sequence(grid):
        raise GridValueError(f"the grid {describe_type(grid)}; expected a list of rows")
    rows = []
    for row_index, row in enumerate(map(convert_to_builtin, grid)):
        if not is_sequence(row):
            advice = "" if is_null(row) else " (pass a single grid as [grid])"
            raise GridValueError(
                f"row {row_index} {describe_type(row)}; expected a list of cells{advice}"
            )
        rows.append(
            [
                cell if type(cell) is int else normalize_cell(cell, row_index, column_index)
                for column_index, cell in enumerate(row)
            ]
        )
    return rows


def normalize_cell(cell: Any, row_index: int, column_index: int) -> float | str:
    """Converts `cell` to a number or string, or raises `GridValueError` with its position."""
    if type(cell) is float and cell.is_integer():
        return int(cell)
    cell = convert_to_builtin(cell)
    if isinstance(cell, str):
        return cell
    if not isinstance(cell, Real | Decimal) or isinstance(cell, bool) or is_null(cell):
        problem = describe_type(cell)
    else:
        # `int` raises for NaN and infinity.
        with suppress(ValueError, OverflowError):
            if cell == (integer := int(float(cell))):
                return integer
            if not float(cell).is_integer():
                # The server reports a fraction as an unknown street.
                return float(cell)
        problem = f"is {cell}"
    raise GridValueError(
        f"cell ({row_index}, {column_index}) {problem}; expected a whole number from 1 to 6"
    )


def describe_type(value: Any) -> str:
    """Returns a phrase such as "is null" or "has type dict", for an error message."""
    if not is_null(value):
        return f"has type {type(value).__name__}"
    return "is null (NaN)" if isinstance(value, float) else "is null"


def is_null(value: Any) -> bool:
    """Whether `value` is `None`, or one of the missing-value markers of pandas."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in PANDAS_NULL_TYPES


def convert_to_builtin(value: Any) -> Any:
    """Converts an array or scalar of a data library to a list, number, string or `None`."""
    for method_name in CONVERSION_METHODS:
        if hasattr(value, method_name):
            return getattr(value, method_name)()
    return value


def is_sequence(value: Any) -> bool:
    """Whether `value` is an ordered container of rows or cells."""
    is_container = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    return is_container and not isinstance(value, str | Mapping)
