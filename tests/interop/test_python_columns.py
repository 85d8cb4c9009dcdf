"""Tests `validate_column` on pyarrow, polars and pandas columns."""

import io
import itertools
import json
import random
import sys
from decimal import Decimal

import grpc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import streetgrid
from harness import run_command, start_server
from python_support import NO_PATH_GRID, PATH_GRID, solve_with_union_find
from streetgrid import _batches, _columns
from streetgrid.v1 import streetgrid_pb2 as pb
from streetgrid.v1.streetgrid_pb2_grpc import ValidationServiceStub

INTEGER_TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
CELL_TYPES = [*INTEGER_TYPES, "float16", "float32", "float64"]
LIST_TYPES = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]
STRING_TYPES = [pa.string(), pa.large_string(), pa.string_view()]
GRID_COUNT = 300
MAX_SIDE = 2000


@pytest.fixture
def small_batches(monkeypatch):
    """Lowers the batch limits, so that a short column crosses each of them many times."""
    monkeypatch.setattr(_columns, "MAX_BATCH_GRIDS", 97)
    monkeypatch.setattr(_columns, "TARGET_BATCH_BYTES", 400)
    monkeypatch.setattr(_columns, "MAX_CONVERTED_ROWS", 200)


@pytest.fixture
def assert_correct(address):
    """Returns a function that checks the result for `column`, whose values are `grids`."""
    with streetgrid.Client(address) as client, grpc.insecure_channel(address) as channel:

        def assert_correct(column, grids):
            table = client.validate_column(column)
            table.validate(full=True)
            actual = zip(table["has_path"].to_pylist(), table["reason"].to_pylist(), strict=True)
            expected = zip(
                map(compute_expected_verdict, grids), fetch_reasons(channel, grids), strict=True
            )
            assert list(actual) == list(expected)
            assert table["message"].is_null().equals(table["has_path"].is_valid())

        yield assert_correct


def compute_expected_verdict(grid):
    """Returns whether `grid` has a path, or `None` if `grid` is invalid."""
    if not grid or not all(row and len(row) == len(grid[0]) <= MAX_SIDE for row in grid):
        return None
    cells = itertools.chain.from_iterable(grid)
    if not all(cell in range(1, 7) and cell is not True for cell in cells):
        return None
    return solve_with_union_find(grid)


def fetch_reasons(channel, grids):
    """Sends each grid as JSON text. Returns each error reason, or `None` for a valid grid."""
    cases = [pb.TestCase(text=json.dumps(grid)) for grid in grids]
    response = ValidationServiceStub(channel).ValidateBatch(pb.ValidateBatchRequest(cases=cases))
    names = [pb.GridErrorReason.Name(verdict.error.reason) for verdict in response.verdicts]
    reasons = [name.removeprefix("GRID_ERROR_REASON_").lower() for name in names]
    return [None if reason == "unspecified" else reason for reason in reasons]


def list_invalid_cells(cell_type):
    """Returns invalid cells, including values that a cast to uint8 would turn into streets."""
    if cell_type.startswith("float"):
        return [0, 7, -1, 257, -255, 1.5, 0.5, float("nan"), float("inf"), None]
    limits = np.iinfo(cell_type)
    cells = [0, 7, -1, 257, -255, 2**16 + 1, 2**32 + 1, 2**63 + 1, limits.min, limits.max]
    return [cell for cell in cells if limits.min <= cell <= limits.max] + [None]


def generate_grids(seed, invalid_cells, shape=None):
    """Returns grids of mixed sizes, or all of one `shape`. About a quarter are invalid."""
    generator = random.Random(seed)
    grids = []
    for _ in range(GRID_COUNT):
        row_count, column_count = shape or (generator.randint(1, 4), generator.randint(1, 4))
        grid = [generator.choices(range(1, 7), k=column_count) for _ in range(row_count)]
        if generator.random() < 0.4:
            # A path along the top row and down the last column.
            grid[0] = [1] * (column_count - 1) + [3]
            for row in grid[1:]:
                row[-1] = 2
        if generator.random() < 0.25:
            grid = corrupt_grid(grid, generator, invalid_cells, is_resizable=shape is None)
        grids.append(grid)
    return grids


def corrupt_grid(grid, generator, invalid_cells, is_resizable):
    """Makes a random change that usually invalidates `grid`. Resizes it only if `is_resizable`."""
    row_index = generator.randrange(len(grid))
    row = grid[row_index]
    match generator.randrange(10 if is_resizable else 5):
        case 0:
            return None
        case 1:
            grid[row_index] = None
        case 2 | 3 | 4:
            row[generator.randrange(len(row))] = generator.choice(invalid_cells)
        case 5:
            return generator.choice([[], [[]], [[], []]])
        case 6:
            row.clear()
        case 7:
            row.append(1)
        case 8:
            grid.append([])
        case 9:
            # Makes the grid ragged without changing its number of cells.
            grid[row_index - 1].append(row.pop())
    return grid


def create_column(grids, cell_type, grid_list=pa.list_, row_list=pa.list_):
    return pa.array(grids, grid_list(row_list(pa.type_for_alias(cell_type))))


def split_into_chunks(array, seed):
    """Splits `array` into random chunks, including an empty chunk and a one-grid chunk."""
    stops = random.Random(seed).choices(range(len(array)), k=20)
    boundaries = sorted([0, 0, 1, *stops, len(array)])
    return pa.chunked_array([array[start:stop] for start, stop in itertools.pairwise(boundaries)])


def read_parquet_with_pandas(array, **options):
    file = io.BytesIO()
    pq.write_table(pa.table({"grid": array}), file)
    return pd.read_parquet(file, **options)["grid"]


CONVERTERS = {
    "pyarrow": lambda array: array,
    "chunked": lambda array: split_into_chunks(array, seed=1),
    "polars": pl.Series,
    "chunked polars": lambda array: pl.from_arrow(split_into_chunks(array, seed=2), rechunk=False),
    "pandas": read_parquet_with_pandas,
    "pandas with Arrow types": lambda array: pd.Series(pd.arrays.ArrowExtensionArray(array)),
}


# Agreement with the reference solver and the server's reasons


def test_generated_grids_have_every_outcome_and_reason(address):
    grids = generate_grids(0, list_invalid_cells("int64"))
    with grpc.insecure_channel(address) as channel:
        reasons = set(fetch_reasons(channel, grids))
    assert set(map(compute_expected_verdict, grids)) == {True, False, None}
    assert reasons == {None, "empty", "ragged", "syntax", "unknown_street"}


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("library", CONVERTERS)
@pytest.mark.parametrize("cell_type", CELL_TYPES)
def test_cells_can_have_any_numeric_type(assert_correct, library, cell_type):
    grids = generate_grids(f"{library} {cell_type}", list_invalid_cells(cell_type))
    assert_correct(CONVERTERS[library](create_column(grids, cell_type)), grids)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("grid_list", LIST_TYPES)
@pytest.mark.parametrize("row_list", LIST_TYPES)
def test_sliced_and_chunked_lists_can_have_any_layout(assert_correct, grid_list, row_list):
    grids = generate_grids(grid_list.__name__ + row_list.__name__, list_invalid_cells("int32"))
    column = split_into_chunks(create_column(grids, "int32", grid_list, row_list), seed=3)
    assert_correct(column[13:-17], grids[13:-17])


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("library", CONVERTERS)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 2)])
def test_lists_can_have_a_fixed_size(assert_correct, library, shape):
    grids = generate_grids(f"{library} {shape}", list_invalid_cells("int16"), shape)
    row_count, column_count = shape
    array = pa.array(grids, pa.list_(pa.list_(pa.int16(), column_count), row_count))
    assert_correct(CONVERTERS[library](array)[7:], grids[7:])


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("seed", range(3))
def test_child_values_of_a_null_list_are_ignored(assert_correct, seed):
    generator = np.random.default_rng(seed)
    grids = create_column(generate_grids(seed, [7]), "int8")

    def add_nulls(lists, values):
        mask = pa.array(generator.random(len(lists)) < 0.1)
        return pa.ListArray.from_arrays(lists.offsets, values, mask=mask)

    column = add_nulls(grids, add_nulls(grids.values, grids.values.values))
    assert_correct(column, column.to_pylist())


def test_list_views_can_overlap_in_any_order(assert_correct):
    grids = create_column(generate_grids(4, [7]), "int8", pa.list_view, pa.list_view)
    column = grids.take(random.Random(4).choices(range(GRID_COUNT), k=GRID_COUNT))
    assert_correct(column, column.to_pylist())


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("library", ["pyarrow", "chunked", "polars", "pandas"])
@pytest.mark.parametrize("string_type", STRING_TYPES, ids=str)
def test_grids_can_be_strings(assert_correct, library, string_type):
    grids = generate_grids(f"{library} {string_type}", [0, 257, 1.5, None, "é"])
    grids += [[[1] * 100], [[1] * (MAX_SIDE + 1)]]
    texts = [None if grid is None else json.dumps(grid, ensure_ascii=False) for grid in grids]
    assert_correct(CONVERTERS[library](pa.array(texts, string_type))[5:], grids[5:])


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(
    "create_series", [pd.Series, lambda grids: pl.Series(grids, dtype=pl.Object)]
)
def test_column_can_have_python_lists(assert_correct, create_series):
    grids = generate_grids(5, [True, 1.5, 257, None, 10**30])
    assert_correct(create_series(grids), grids)


def test_equal_cell_counts_do_not_imply_equal_shapes(assert_correct):
    grids = [[[1, 1, 1, 1]], [[1], [1], [1], [1]], [[1, 1], [1, 1]], [[2], [2], [2], [2]]]
    assert_correct(pa.array(grids), grids)


def test_column_longer_than_a_batch_can_have_thousands_of_errors(assert_correct):
    grids = generate_grids(6, [0, 7]) * 60
    assert_correct(pa.array(grids), grids)


# Other column types


def create_object_array(*items):
    return np.fromiter(items, object)


def create_nested_column(*rows):
    """Returns two grids as `pandas.read_parquet` would. The second grid consists of `rows`."""
    return pd.Series([create_object_array(np.array([4.0, 1.0])), create_object_array(*rows)])


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([[[True]], [[False]]]), [None, None]),
        (pa.array([[["4", "1"]], [["1", "x"]]]), [True, None]),
        (pa.array([[[Decimal("4.0")]], [[Decimal("4.5")]]]), [True, None]),
        (pa.array([[4, 1], [1]]), [None, None]),
        (pa.array([[[[1]]]]), [None]),
        (pa.array([b"\4\1"]), [None]),
        (pa.array([[], [[]], [[None]]]), [None, None, None]),
        (pa.nulls(2), [None, None]),
        (pa.nulls(2, pa.string()), [None, None]),
        (pa.nulls(2, pa.list_(pa.list_(pa.int8()))), [None, None]),
        (pa.array(["", "[[1]]"]), [None, True]),
        (pa.array(["[[4,1]]", None, "[[1,2]]"]).dictionary_encode(), [True, None, False]),
        (pa.array(["[[4,1]]", "[[1,2]]"], pa.json_()), [True, False]),
        (pl.Series(["[[4,1]]", "[[1,2]]"], dtype=pl.Categorical), [True, False]),
        (pl.Series([[[4, 1]], [[2**64 + 1]]], dtype=pl.List(pl.List(pl.Int128))), [True, None]),
        (pd.Series(["[[4,1]]", None, "[[1,2]]"], dtype="category"), [True, None, False]),
        (pd.Series(["[[4,1]]", [[1, 2]], np.array([[1]])], index=[2, 1, 0]), [True, False, True]),
        (pd.Series([np.array([[4, 1]]), np.array([[1, 2], [1, 2]]), None]), [True, False, None]),
        (pd.Series([[[4.0, 1.0]], [[4.0, True]]]), [True, None]),
        (create_nested_column(np.array([True])), [True, None]),
        (create_nested_column(np.array([1, 2])), [True, False]),
        (create_nested_column(np.array([[1.0]])), [True, None]),
        (create_nested_column(np.array(1.0)), [True, None]),
        (create_nested_column(np.array([1.0, 2.0, 1.0])[::2]), [True, True]),
        (create_nested_column(np.array([1.0, 1.0], ">f8")), [True, True]),
        (create_nested_column(np.ma.array([1.0], mask=[True])), [True, None]),
        (create_nested_column({1.0}), [True, None]),
        (np.array([PATH_GRID, NO_PATH_GRID]), [True, False]),
        ([PATH_GRID, None], [True, None]),
    ],
    ids=itertools.count(),
)
def test_other_columns_follow_the_rules_for_lists(client, column, expected):
    assert client.validate_column(column)["has_path"].to_pylist() == expected


# The result


@pytest.mark.parametrize("grids", [[], [PATH_GRID], [None]])
def test_result_always_has_the_same_schema(client, grids):
    table = client.validate_column(create_column(grids, "int8"))
    expected = pa.schema({"has_path": pa.bool_(), "reason": pa.string(), "message": pa.string()})
    assert table.schema == expected
    assert table.num_rows == len(grids)


@pytest.mark.parametrize("library", CONVERTERS)
def test_error_messages_are_the_same_for_columns_and_lists(client, library):
    grids = generate_grids(7, [0, 7, -1, 257])
    table = client.validate_column(CONVERTERS[library](create_column(grids, "int16")))
    causes = [getattr(verdict, "cause", None) for verdict in client.iter_verdicts(grids)]
    assert table["message"].to_pylist() == causes


def test_has_paths_reports_the_index_of_an_invalid_grid_in_a_column(client):
    with pytest.raises(streetgrid.InvalidGrid) as raised:
        client.has_paths(pa.array([PATH_GRID] * 20_000 + [None]))
    assert raised.value.index == 20_000


@pytest.mark.parametrize("convert", [list, json.dumps])
def test_grid_larger_than_the_request_limit_is_too_large(convert):
    column = pa.array(map(convert, [PATH_GRID, [[1] * 400] * 400, NO_PATH_GRID]))
    with (
        start_server(flags=["--max-request-bytes=100KiB"]) as server,
        streetgrid.Client(server.address) as client,
    ):
        table = client.validate_column(column)
    assert table["has_path"].to_pylist() == [True, None, False]
    assert table["reason"].to_pylist() == [None, "too_large", None]


@pytest.mark.parametrize("library", CONVERTERS)
@pytest.mark.parametrize("convert", [list, json.dumps])
def test_valid_grids_are_not_encoded_one_at_a_time(client, library, convert, monkeypatch):
    monkeypatch.delattr(_batches.BatchBuilder, "fill")
    column = CONVERTERS[library](pa.array(map(convert, [PATH_GRID, [[1, 2]]] * 50)))
    assert client.has_paths(column) == [True, False] * 50


# Without pyarrow


def run_without_pyarrow(statement, address, exit_code):
    script = "import sys; sys.modules['pyarrow'] = None; import polars, streetgrid; "
    script += f"client = streetgrid.Client({address!r}); column = polars.Series([[[4, 1]]]); "
    return run_command(sys.executable, "-c", script + statement, exit_code=exit_code)


def test_has_paths_accepts_a_polars_column_without_pyarrow(address):
    result = run_without_pyarrow("print(client.has_paths(column))", address, exit_code=0)
    assert result.stdout == "[True]\n"


def test_validate_column_error_mentions_the_arrow_extra_without_pyarrow(address):
    result = run_without_pyarrow("client.validate_column(column)", address, exit_code=1)
    assert "streetgrid[arrow]" in result.stderr
