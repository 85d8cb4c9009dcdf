"""Tests the Python package's input types, error reports, grading calls and examples."""

import itertools
import json
import random
import sys
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import streetgrid
from harness import (
    BINARY,
    ROOT,
    list_code_blocks,
    run_command,
)
from python_support import (
    NO_PATH_GRID,
    PATH_GRID,
    list_outcomes,
)
from streetgrid import _integers
from streetgrid.v1 import streetgrid_pb2 as pb

SEED = "python-tests"


@pytest.fixture(scope="module")
def records():
    lines = run_command(BINARY, "generate", "--seed", SEED).stdout.splitlines()
    return [json.loads(line) for line in lines]


# Input types


def convert_to_tuples(grid):
    return tuple(map(tuple, grid))


@pytest.mark.parametrize("convert", [list, np.array, convert_to_tuples, json.dumps])
def test_verdicts_of_mixed_size_grids_match_their_labels(client, records, convert):
    verdicts = client.has_paths(convert(record["grid"]) for record in records)
    assert verdicts == [record["expected"] for record in records]


@pytest.mark.parametrize("grids", [[], np.ones((0, 2, 2), int)])
def test_empty_input_has_no_verdicts(client, grids):
    assert client.has_paths(grids) == []


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", ">i4", "u8", "i8", "f2", "f4", "f8"])
def test_3d_array_can_have_any_numeric_type(client, dtype):
    grids = np.array([PATH_GRID, NO_PATH_GRID, NO_PATH_GRID] * 10_000, dtype)
    assert client.has_paths(grids) == [True, False, False] * 10_000


@pytest.mark.parametrize("dtype", ["u1", "i8"])
def test_3d_array_can_be_non_contiguous(client, dtype):
    grids = np.array([PATH_GRID, NO_PATH_GRID, NO_PATH_GRID] * 10_000, dtype, order="F")
    assert client.has_paths(grids[::-1]) == [False, False, True] * 10_000


def test_generator_can_reuse_one_list(client):
    def generate_grids():
        grid = [[4, 1]]
        yield grid
        grid[0][1] = 2
        yield grid

    assert client.has_paths(generate_grids()) == [True, False]


def test_verdicts_are_in_input_order_when_grid_types_are_mixed(client):
    grids_and_outcomes = [
        *[(PATH_GRID, "path"), (NO_PATH_GRID, "no_path"), ([[1]], "path")] * 50,
        ([[1] * 1999, [1] * 1999, [1] * 1999], "no_path"),
        ([[4.0, 1]], "path"),
        ([[4, 1], (1, 2)], "no_path"),
        (np.array([[1, 2]]), "no_path"),
        ("[[4,1]]", "path"),
        ([[4, True]], "invalid_grid"),
        ([[4, 257]], "invalid_grid"),
        ([[4, 1], [1]], "invalid_grid"),
        (None, "invalid_grid"),
    ]
    grids, expected = zip(*random.Random(1).choices(grids_and_outcomes, k=10_000), strict=True)
    assert list_outcomes(client.iter_verdicts(grids)) == list(expected)


def test_single_text_grid_is_not_iterated_by_character(client):
    with pytest.raises(TypeError, match=r"\[grid\]"):
        client.has_paths("[[4,1]]")


@pytest.mark.parametrize("create_table", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, dict])
@pytest.mark.parametrize("method", ["has_paths", "validate_column"])
def test_table_instead_of_a_column_raises_type_error(client, create_table, method):
    with pytest.raises(TypeError, match="`grids` is a"):
        getattr(client, method)(create_table({"grid": [PATH_GRID]}))


def test_record_batch_reader_instead_of_a_column_raises_type_error(client):
    with pytest.raises(TypeError, match="`grids` is a RecordBatchReader"):
        client.validate_column(pa.table({"grid": [PATH_GRID]}).to_reader())


def test_binary_column_is_read_as_text(client):
    verdicts = client.validate_column(pa.array([b"[[4,1]]", b"[[1,2]]", b"\xff", None]))
    assert verdicts["has_path"].to_pylist() == [True, False, None, None]


# Agreement with the command line

JSON_CELLS = [
    *[1, 2, 0, 7, -1, -255, 255, 257, 2**32 + 1, 10**30],
    *[1.0, 2.0, 0.0, 7.0, 257.0, 1.5, 1.0000001, -1.0, 1e30, float("nan"), float("inf")],
    *["1", "2", "1.0", "01", "7", "1.5", " 1", "1 ", "", "one", "１", '1","1', "1,1"],
    *[True, False, None, [1], {"1": 1}],
]
JSON_GRIDS = [
    *([[4, cell]] for cell in JSON_CELLS),
    *([[cell]] for cell in JSON_CELLS if cell != [1]),
    *[[], [[]], [[], []], [[1, 1], [1]], [[1], []], [1, 2], [[1], None], [[1] * 2001]],
    *[[{"1": 0}], [[2], {"2": 0}], [[2], {2: 0}], [[4, 1], "61"], {"1": [1]}, None, True, 1],
    *["[[4,1]]", "[[1, 2]]", " [[4.0,\n 1]] ", "grid = [[4,1]]", "{{4,1},};", "[['4', '1']]"],
    *["[[4,\u00a01]]", "", "[]", "[[4,7]]", "[[4,1]", "[[4,1]] x", "[[4,true]]", "[[1.5]]", "4 1"],
]


def validate_with_command_line(grids, directory):
    """Returns the outcome of each grid. At least one grid must be invalid."""
    corpus = directory / "corpus.jsonl"
    lines = [json.dumps({"id": index, "grid": grid}) + "\n" for index, grid in enumerate(grids)]
    corpus.write_text("".join(lines))
    result = run_command(BINARY, "validate", corpus, "--no-labels", "--format=jsonl", exit_code=1)
    return [json.loads(line)["outcome"] for line in result.stdout.splitlines()]


def test_lists_and_text_agree_with_the_command_line(client, tmp_path):
    actual = list_outcomes(client.iter_verdicts(JSON_GRIDS))
    expected = validate_with_command_line(JSON_GRIDS, tmp_path)
    assert list(zip(JSON_GRIDS, actual, strict=True)) == list(
        zip(JSON_GRIDS, expected, strict=True)
    )


def generate_array(dtype, side):
    """Returns 200 random grids. Half have one edge-case cell, which is cast to `dtype`."""
    generator = np.random.default_rng(side)
    grids = generator.integers(1, 7, (200, side, side)).astype(dtype)
    edge_case_cells = [0, 7, 257, -255]
    if grids.dtype.kind in "fO":
        edge_case_cells += [1.5, 2.0, np.nan, np.inf]
    if grids.dtype.kind == "O":
        edge_case_cells += [True, None, "3"]
    for grid, cell in zip(grids[::2], itertools.cycle(edge_case_cells)):
        grid.flat[generator.integers(grid.size)] = np.array(cell).astype(dtype)[()]
    return grids


@pytest.mark.parametrize("dtype", ["u1", "i1", "i8", "f4", "f8", "bool", "U4", "object"])
@pytest.mark.parametrize("side", [2, 20])
def test_numpy_arrays_agree_with_the_command_line(address, dtype, side, tmp_path):
    grids = generate_array(dtype, side)
    expected = validate_with_command_line(grids.tolist(), tmp_path)
    with streetgrid.Client(address) as client:
        actual = {
            "one 3-D array": list_outcomes(client.iter_verdicts(grids)),
            "2-D arrays": list_outcomes(client.iter_verdicts(list(grids))),
            "1-D arrays": list_outcomes(client.iter_verdicts(map(list, grids))),
            "scalars": list_outcomes(client.iter_verdicts(list(map(list, g)) for g in grids)),
        }
    assert actual == dict.fromkeys(actual, expected)


# A null cell makes pandas convert all cells of the column to floats.
INTEGER_COLUMN = [PATH_GRID, [[4, None]], NO_PATH_GRID, None, [[1], [1, 1]], [[4, 1], None], [[5]]]
TEXT_COLUMN = ["[[4,1]]", None, "[[1,2]]", "[[7]]", "grid = [[5]]"]
BOOLEAN_COLUMN = [[[True]], [[True, True]], [[False]]]


def read_parquet_with_pandas(values, directory, **options):
    pq.write_table(pa.table({"grid": values}), directory / "corpus.parquet")
    return pd.read_parquet(directory / "corpus.parquet", **options)["grid"]


COLUMN_BUILDERS = {
    "pandas": lambda values, _: pd.Series(values),
    "pandas from Parquet": read_parquet_with_pandas,
    "pandas with Arrow types": lambda values, directory: read_parquet_with_pandas(
        values, directory, dtype_backend="pyarrow"
    ),
    "Arrow": lambda values, _: pa.chunked_array([values]),
}


@pytest.mark.parametrize("library", COLUMN_BUILDERS)
@pytest.mark.parametrize("values", [INTEGER_COLUMN, TEXT_COLUMN, BOOLEAN_COLUMN])
def test_table_columns_agree_with_the_command_line(address, library, values, tmp_path):
    column = COLUMN_BUILDERS[library](values, tmp_path)
    with streetgrid.Client(address) as client:
        actual = list_outcomes(client.iter_verdicts(column))
    assert actual == validate_with_command_line(values, tmp_path)


def test_one_boolean_cell_is_rejected_at_every_grid_size(address):
    generator = random.Random(1)
    grids = []
    for column_count in range(1, 2001):
        for column_index in [0, generator.randrange(column_count), column_count - 1]:
            row = [1] * column_count
            row[column_index] = True
            grids.append([row])
    with streetgrid.Client(address) as client:
        assert list_outcomes(client.iter_verdicts(grids)) == ["invalid_grid"] * len(grids)


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
def test_boolean_is_detected_at_every_length_on_each_python_version(version):
    script = f"""
import runpy
pack_integers = runpy.run_path({_integers.__file__!r})["pack_integers"]
for length in [*range(1, 300), *range(300, 10_000, 61), 90_000]:
    assert pack_integers([1] * length) == bytes([1]) * length
    for index in [0, length // 2, length - 1]:
        values = [1] * length
        values[index] = True
        assert pack_integers(values) is None, (length, index)
"""
    run_command(ROOT / f"target/ci/python-{version}/bin/python3", "-c", script)


def test_integer_cells_are_accepted_at_every_grid_size(address):
    with streetgrid.Client(address) as client:
        assert client.has_paths([[1] * count] for count in range(1, 2001)) == [True] * 2000


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ([[Decimal("4.0"), Decimal(1)]], "path"),
        ([b"\4\1"], "path"),
        ([range(4, 6)], "path"),
        (pd.DataFrame([[4, 1]]), "path"),
        (pd.DataFrame([[4, True]]), "invalid_grid"),
        ([[4, Decimal("1.00000000000000000001")]], "invalid_grid"),
        ([[4, 1 + 0j]], "invalid_grid"),
        ([[4, 10**5000]], "invalid_grid"),
        ([[2], {2}], "invalid_grid"),
        (np.ma.array([[4, 1]], mask=[[False, True]]), "invalid_grid"),
        ("[[4,\ud800]]", "invalid_grid"),
    ],
    ids=itertools.count(),
)
def test_values_without_a_json_equivalent_get_the_expected_outcome(client, grid, expected):
    assert list_outcomes(client.iter_verdicts([grid])) == [expected]


# Invalid grids


@pytest.mark.parametrize("cell", [257, -255, 0, 7, 2**32 + 1, 1.5])
@pytest.mark.parametrize("convert", [np.array, list])
def test_invalid_grid_error_names_the_index_and_cell(client, cell, convert):
    grids = [PATH_GRID] * 20_000
    grids[19_000] = [[2, 4, 3], [6, 5, cell]]
    with pytest.raises(streetgrid.InvalidGrid) as raised:
        client.has_paths(convert(grids))
    assert raised.value.index == 19_000
    assert raised.value.cause.startswith(f"cell (1, 2) is {cell};")


@pytest.mark.parametrize("invalid_grids", list(itertools.permutations([[[9]], None, "[["], 2)))
def test_first_invalid_grid_is_raised(client, invalid_grids):
    with pytest.raises(streetgrid.InvalidGrid) as raised:
        client.has_paths([PATH_GRID, *invalid_grids])
    assert raised.value.index == 1


def test_iter_verdicts_continues_after_invalid_grids(client):
    verdicts = client.iter_verdicts([PATH_GRID, [[7]], None, NO_PATH_GRID, [[1], []], PATH_GRID])
    verdicts_or_indices = [getattr(verdict, "index", verdict) for verdict in verdicts]
    assert repr(verdicts_or_indices) == "[True, 1, 2, False, 4, True]"


@pytest.mark.parametrize("null", [None, float("nan"), pd.NA, pd.NaT])
def test_null_grid_row_or_cell_is_reported_as_null(client, null):
    column = pd.Series([null, [[1], null], [[1, null]]], dtype=object)
    causes = [verdict.cause.partition(" is null")[0] for verdict in client.iter_verdicts(column)]
    assert causes == ["the grid", "row 1", "cell (0, 1)"]


def test_no_answer_raises_when_used_as_a_boolean(client):
    (verdict,) = client.iter_verdicts([[[7]]])
    with pytest.raises(streetgrid.InvalidGrid):
        bool(verdict)


@pytest.mark.parametrize("convert", [np.array, list])
def test_more_than_100_invalid_grids_in_a_batch_all_have_a_cause(client, convert):
    (single_verdict,) = client.iter_verdicts([[[1, 7]]])
    verdicts = client.iter_verdicts(convert([[[1, 7]], [[4, 1]], [[1, 2]]] * 300))
    verdicts_or_causes = [getattr(verdict, "cause", verdict) for verdict in verdicts]
    assert verdicts_or_causes == [single_verdict.cause, True, False] * 300


# Grading


def test_generate_tests_matches_the_command_line(client, records):
    cases = client.generate_tests(SEED, with_answers=True)
    actual = [(case.id, json.loads(case.text), case.expected) for case in cases]
    assert actual == [(record["id"], record["grid"], record["expected"]) for record in records]


def test_generate_tests_omits_answers_by_default(client):
    assert {case.HasField("expected") for case in client.generate_tests(SEED)} == {False}


def test_correct_answers_score_100(client, records):
    answers = {record["id"]: record["expected"] for record in records}
    assert client.mark_answers(SEED, answers).score == 100


def test_none_answer_counts_as_false(client, records):
    answers = {record["id"]: record["expected"] or None for record in records}
    assert client.mark_answers(SEED, answers).score == 100


def test_constant_answers_score_0(client, records):
    assert client.mark_answers(SEED, {record["id"]: True for record in records}).score == 0


def test_one_wrong_answer_is_counted_and_is_the_counterexample(client, records):
    failed_record = next(record for record in records if np.shape(record["grid"]) == (2, 2))
    answers = {record["id"]: record["expected"] for record in records}
    answers[failed_record["id"]] = not failed_record["expected"]
    result = client.mark_answers(SEED, answers)
    assert (result.passed_count, result.case_count) == (len(records) - 1, len(records))
    assert [list(row.cells) for row in result.counterexample.grid.rows] == failed_record["grid"]
    assert result.counterexample.expected == failed_record["expected"]


@pytest.mark.parametrize("convert", [list, np.array, json.dumps])
def test_explain_returns_sentences_and_an_svg_image(client, convert):
    response = client.explain(convert(NO_PATH_GRID))
    assert response.verdict.outcome == pb.OUTCOME_NO_PATH
    assert response.sentences
    assert ElementTree.fromstring(response.svg).tag.endswith("svg")


@pytest.mark.parametrize("grid", [[[7]], [[True]], "[["])
def test_explain_reports_an_invalid_grid_in_the_verdict(client, grid):
    assert client.explain(grid).verdict.outcome == pb.OUTCOME_INVALID_GRID


# Examples


def test_back_end_example_writes_a_score_and_an_image(address, tmp_path):
    result = run_command(sys.executable, ROOT / "examples/python/backend.py", tmp_path, address)
    assert result.stdout.startswith("always-true: 0 of 100")
    assert ElementTree.parse(tmp_path / "always-true.svg").getroot().tag.endswith("svg")


def test_documented_python_code_runs_on_a_million_row_table(address, tmp_path):
    row_indices = np.arange(1_000_000)
    grid_indices = row_indices % 2
    grid_indices[5] = 2
    grids = pa.array([PATH_GRID, NO_PATH_GRID, [[7]]]).take(grid_indices)
    labels = row_indices % 2 == 0
    labels[777_777] = True
    table = pa.table({"id": row_indices, "grid": grids, "expected": labels})
    pq.write_table(table, tmp_path / "corpus.parquet")
    script = "".join(list_code_blocks("docs/clients.md", "python"))
    script = script.replace("127.0.0.1:50051", address)
    assert run_command(sys.executable, "-c", script, cwd=tmp_path).stdout == (
        "[True, False]\n[777777]\n[(5, 'unknown_street')]\n"
        "a OUTCOME_PATH R\nOUTCOME_PATH\nOUTCOME_PATH OUTCOME_NO_PATH\n"
    )
