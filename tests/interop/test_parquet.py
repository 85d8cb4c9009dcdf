"""Runs `validate` and `clean` on Parquet files that pyarrow, polars and pandas write."""

import datetime
import decimal
import json
import random
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import BINARY, list_shell_blocks, run_command, run_shell

# The verdicts are, in order: path, no path, path, invalid. The third label is wrong.
GRIDS = [[[2, 4, 3], [6, 5, 2]], [[1, 2]], [[4], [2]], [[1, 7]]]
LABELS = [True, False, False, True]
OUTCOMES = ["path", "no_path", "path", "invalid_grid"]
LABEL_MATCHES = [True, True, False, None]
CORRECTED_LABELS = [True, False, True]
TABLE = pa.table({"id": ["a", "b", "c", "d"], "grid": GRIDS, "expected": LABELS})

WRITERS = {
    "pyarrow": pq.write_table,
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "pandas": lambda table, path: table.to_pandas().to_parquet(path),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "corpus.parquet"


def list_verdicts(path, *flags, exit_code=1):
    result = run_command(BINARY, "validate", path, "--format=jsonl", *flags, exit_code=exit_code)
    return [json.loads(line) for line in result.stdout.splitlines()]


def list_field(verdicts, name):
    return [verdict.get(name) for verdict in verdicts]


def assert_verdicts_match_table(path, *flags):
    """Asserts that `path` gives the outcomes and label matches of the four cases in TABLE."""
    verdicts = list_verdicts(path, *flags)
    assert list_field(verdicts, "outcome") == OUTCOMES
    assert list_field(verdicts, "matches_expected") == LABEL_MATCHES


def replace_column(table, name, values):
    return table.set_column(table.column_names.index(name), name, values)


def clean_file(path, *flags):
    """Runs `clean` on `path`, and returns the paths of the copy and of the rejects file."""
    copy_path = path.with_name("copy.parquet")
    rejects_path = path.with_name("rejects.parquet")
    run_command(BINARY, "clean", path, "--out", copy_path, "--rejects", rejects_path, *flags)
    return copy_path, rejects_path


def generate_grid(generator):
    """Returns a small grid. About one in five is null, empty, ragged or has an invalid cell."""
    column_count = generator.randint(1, 4)
    grid = [generator.choices(range(1, 7), k=column_count) for _ in range(generator.randint(1, 4))]
    row = generator.choice(grid)
    defect = generator.randrange(40)
    if defect < 4:
        row[generator.randrange(column_count)] = [None, 0, 257, -1][defect]
    elif defect == 4:
        row.pop()
    elif defect == 5:
        row.append(grid[0].pop())
    elif defect == 6:
        grid.append(generator.choice([None, []]))
    elif defect == 7:
        return generator.choice([None, []])
    return grid


@pytest.fixture(scope="module")
def random_table():
    generator = random.Random(1391)
    row_count = 10_000
    return pa.table(
        {
            "id": range(row_count),
            "grid": [generate_grid(generator) for _ in range(row_count)],
            "expected": generator.choices([True, False, None], k=row_count),
        }
    )


# Reading


@pytest.mark.parametrize("writer", WRITERS)
def test_verdicts_equal_those_of_json_lines(path, random_table, writer):
    json_path = path.with_suffix(".jsonl")
    json_path.write_text("".join(f"{json.dumps(row)}\n" for row in random_table.to_pylist()))
    WRITERS[writer](random_table, path)
    verdicts = list_verdicts(path)
    expected = list_verdicts(json_path)
    for name in ["id", "outcome", "matches_expected"]:
        assert list_field(verdicts, name) == list_field(expected, name)


@pytest.mark.parametrize(
    "options",
    [
        *[{"compression": codec} for codec in ["none", "gzip", "brotli", "lz4", "zstd"]],
        {"row_group_size": 777, "data_page_size": 100, "write_batch_size": 7},
        {"data_page_version": "2.0", "use_dictionary": False},
        {"use_compliant_nested_type": False, "version": "1.0"},
    ],
    ids=str,
)
def test_writer_options_do_not_change_the_verdicts(path, random_table, options):
    pq.write_table(random_table, path)
    expected = list_verdicts(path)
    pq.write_table(random_table, path, **options)
    assert list_verdicts(path) == expected


@pytest.mark.parametrize(
    "cell_type",
    [
        *[f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]],
        *["float16", "float32", "float64", "string", pa.decimal128(21, 2)],
    ],
    ids=str,
)
def test_cells_may_have_any_numeric_type(path, cell_type):
    if isinstance(cell_type, str):
        cell_type = pa.type_for_alias(cell_type)
    grids = TABLE["grid"].cast(pa.large_list(pa.large_list(cell_type)))
    pq.write_table(replace_column(TABLE, "grid", grids), path)
    assert_verdicts_match_table(path)


def test_required_columns_are_read(path):
    def build_list_type(element_type):
        return pa.list_(pa.field("element", element_type, nullable=False))

    types = [pa.string(), build_list_type(build_list_type(pa.int8())), pa.bool_()]
    fields = zip(TABLE.column_names, types, strict=True)
    schema = pa.schema([pa.field(name, data_type, nullable=False) for name, data_type in fields])
    pq.write_table(pa.Table.from_pylist(TABLE.to_pylist(), schema), path)
    assert_verdicts_match_table(path)


@pytest.mark.parametrize(
    "columns",
    [
        {"input": [f"grid = {grid}" for grid in GRIDS], "output": ["True", "no", "0", "1"]},
        {"args": [[grid] for grid in GRIDS], "label": [1, 0, 0, 1]},
        {"input": [{"grid": grid} for grid in GRIDS], "answer": [1.0, 0.0, 0.0, 1.0]},
        {"case": TABLE.to_pylist()},
        {"tests": [TABLE.to_pylist()[:3], TABLE.to_pylist()[3:]]},
        {"grid": GRIDS, "expected": LABELS, "prompt": ["[[1]]"] * 4, "path": [[[1, 1]]] * 4},
    ],
    ids=lambda columns: "-".join(columns),
)
def test_columns_are_selected_like_json_keys(path, columns):
    pq.write_table(pa.table(columns), path)
    assert_verdicts_match_table(path)


@pytest.mark.parametrize(
    ("grid", "reason", "message"),
    [
        ([[1.0, 1.5]], "unknown_street", "cell (0, 1) is 1.5;"),
        ([[1.0], [float("nan")]], "syntax", "cell (1, 0) is NaN;"),
        ([[1, None]], "syntax", "cell (0, 1) is null;"),
        ([[2**32 + 1]], "unknown_street", "cell (0, 0) is 4294967297;"),
        ([[True]], "syntax", "cell (0, 0) is true;"),
        ([[1, 1], [1], [1, 1, 1]], "ragged", "row 1 has length 1"),
        ([[1], None], "syntax", "row 1 is null"),
        ([1, 1], "syntax", "the grid is a flat list"),
        ([[]], "empty", "the grid has no cells"),
        ([[1] * 2001], "too_large", "the grid has 2001 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_grid_is_reported_with_its_row_and_cause(path, grid, reason, message):
    pq.write_table(pa.table({"grid": [None, None, grid]}), path, row_group_size=2)
    verdict = list_verdicts(path)[2]
    assert (verdict["place"], verdict["reason"]) == (f"{path}:3", reason)
    assert verdict["error"].startswith(message)


@pytest.mark.parametrize(
    "ids", [pa.array([2**64 - 1], pa.uint64()), pa.array([uuid.UUID(int=7).bytes], pa.uuid())]
)
def test_uint64_and_uuid_ids_are_formatted_as_text(path, ids):
    pq.write_table(pa.table({"id": ids, "grid": [[[1]]]}), path)
    assert list_field(list_verdicts(path, exit_code=0), "id") == [str(ids[0].as_py())]


def test_pandas_index_is_the_id(path):
    pd.DataFrame({"grid": [[[1]]] * 3}, index=[1, 0, 9]).to_parquet(path)
    assert list_field(list_verdicts(path, exit_code=0), "id") == ["1", "0", "9"]


def test_suggested_flags_select_other_columns(path):
    pq.write_table(TABLE.rename_columns(["id", "board", "is_valid"]), path)
    assert "--grid-key" in run_command(BINARY, "validate", path, exit_code=2).stderr
    assert "--expected-key" in list_verdicts(path, "--grid-key=board")[0]["label_error"]
    assert_verdicts_match_table(path, "--grid-key=board", "--expected-key=is_valid")


@pytest.fixture
def shard_directory(tmp_path):
    """A data set with two shards, an empty shard, a README and the metadata files of Dask."""
    directory = tmp_path / "shards"
    (directory / "data").mkdir(parents=True)
    footers = []
    for index, shard in enumerate([TABLE[:3], TABLE[:0], TABLE[3:]]):
        name = f"data/train-{index}.parquet"
        pq.write_table(shard, directory / name, metadata_collector=footers)
        footers[-1].set_file_path(name)
    pq.write_metadata(TABLE.schema, directory / "_metadata", metadata_collector=footers)
    pq.write_metadata(TABLE.schema, directory / "_common_metadata")
    front_matter = "dataset_info:\n  features:\n  - name: grid\n    list:\n      list: int64\n"
    (directory / "README.md").write_text(f"---\n{front_matter}---\n# Streets\n")
    return directory


def test_directory_of_shards_is_read_in_order(shard_directory):
    assert_verdicts_match_table(shard_directory)


@pytest.mark.parametrize("command", ["explain", "audit", "convert"])
def test_other_commands_read_parquet(path, command):
    pq.write_table(TABLE[:2], path)
    exit_code = 1 if command == "audit" else 0
    assert run_command(BINARY, command, path, exit_code=exit_code).stdout


# Cleaning


@pytest.mark.parametrize("writer", WRITERS)
def test_clean_changes_only_wrong_labels_and_invalid_rows(path, random_table, writer):
    row_count = len(random_table)
    other_columns = {
        "output": random_table["expected"],
        "time": [datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC)] * row_count,
        "price": [decimal.Decimal(index) / 4 for index in range(row_count)],
        "score": np.arange(row_count, dtype=np.float32),
        "messages": [[{"role": "user", "text": str(i)}] * (i % 3) for i in range(row_count)],
        "nothing": [None] * row_count,
    }
    WRITERS[writer](pa.table({**random_table.to_pydict(), **other_columns}), path)
    original = pq.read_table(path)
    outcomes = np.array(list_field(list_verdicts(path), "outcome"))
    is_valid = outcomes != "invalid_grid"
    labels = pa.array(outcomes == "path", mask=original["expected"].is_null().to_numpy())

    copy_path, rejects_path = clean_file(path)
    copy = pq.read_table(copy_path)
    assert copy.schema.equals(original.schema, check_metadata=True)
    assert copy.equals(replace_column(original, "expected", labels).filter(is_valid))
    assert pl.read_parquet(copy_path).schema == pl.read_parquet(path).schema
    # The rows are compared as text, because NaN does not equal itself.
    rejected_rows = pq.read_table(rejects_path).to_pylist()
    assert str(rejected_rows) == str(original.filter(~is_valid).to_pylist())


@pytest.mark.parametrize(
    ("true_value", "false_value"), [(1, 0), (1.0, 0.0), ("Yes", "No"), ([True], [False])]
)
def test_clean_keeps_the_type_and_spelling_of_labels(path, true_value, false_value):
    def convert_labels(labels):
        return pa.array([true_value if label else false_value for label in labels])

    pq.write_table(replace_column(TABLE, "expected", convert_labels(LABELS)), path)
    copy_path, _ = clean_file(path)
    assert pq.read_table(copy_path)["expected"].combine_chunks() == convert_labels(CORRECTED_LABELS)


def test_clean_refuses_to_correct_a_decimal_label(path):
    labels = pa.array([decimal.Decimal(f"{label:d}.0") for label in LABELS])
    pq.write_table(replace_column(TABLE, "expected", labels), path, store_decimal_as_integer=True)
    run_command(BINARY, "clean", path, "--out", path.with_name("copy"), exit_code=2)
    assert list(path.parent.iterdir()) == [path]


def test_clean_keeps_the_compression_codec(path):
    pq.write_table(TABLE, path, compression={"grid": "zstd", "id": "gzip", "expected": "none"})
    row_group = pq.read_metadata(clean_file(path)[0]).row_group(0)
    assert row_group.column(0).compression == "GZIP"
    assert row_group.column(2).compression == "UNCOMPRESSED"


@pytest.mark.parametrize("index", [None, [9, 7, 8, 1], pd.Index(list("wxyz"), name="key")], ids=str)
def test_clean_keeps_the_pandas_index_and_categories(path, index):
    levels = ["easy", "unused", "medium", "hard"]
    difficulty = pd.Categorical(["hard", None, "easy", "medium"], levels, ordered=True)
    columns = {"grid": GRIDS, "expected": LABELS, "difficulty": difficulty}
    pd.DataFrame(columns, index=index).to_parquet(path)
    expected = pd.read_parquet(path)[:3].assign(expected=CORRECTED_LABELS)
    copy_path, _ = clean_file(path)
    pd.testing.assert_frame_equal(pd.read_parquet(copy_path), expected)
    assert pl.read_parquet(copy_path)["difficulty"].to_list() == ["hard", None, "easy"]


def test_clean_keeps_more_categories_than_one_byte_can_index(path):
    names = [f"name {number}" for number in range(300, 0, -1)]
    values = pd.Categorical([names[index // 100 * 33] for index in range(1000)], names)
    pd.DataFrame({"grid": [[[1]]] * 1000, "name": values}).to_parquet(path, row_group_size=400)
    copy_path, _ = clean_file(path)
    pd.testing.assert_frame_equal(pd.read_parquet(copy_path), pd.read_parquet(path))


def assert_clean_is_refused(input_path, cause):
    directory = input_path.parent
    flags = ["--out", directory / "copy", "--rejects", directory / "rejects"]
    assert cause in run_command(BINARY, "clean", input_path, *flags, exit_code=2).stderr
    assert list(directory.iterdir()) == [input_path]


RANGE_INDEXES = [pd.RangeIndex(4, name="id"), pd.RangeIndex(100, 104), pd.RangeIndex(0, 8, 2)]


@pytest.mark.parametrize("index", RANGE_INDEXES, ids=str)
def test_clean_refuses_to_discard_a_range_index(path, index):
    pd.DataFrame({"grid": GRIDS}, index=index).to_parquet(path)
    assert_clean_is_refused(path, "index=True")


@pytest.mark.parametrize("index", RANGE_INDEXES, ids=str)
def test_clean_keeps_a_range_index_that_is_stored_as_a_column(path, index):
    pd.DataFrame({"grid": GRIDS}, index=index).to_parquet(path, index=True)
    copy_path, rejects_path = clean_file(path)
    assert list(pd.read_parquet(copy_path).index) == list(index[:3])
    assert list(pd.read_parquet(rejects_path).index) == list(index[3:])


def test_clean_keeps_a_range_index_if_no_row_is_rejected(path):
    pd.DataFrame({"grid": GRIDS[:3]}, index=pd.RangeIndex(100, 103, name="id")).to_parquet(path)
    assert list(pd.read_parquet(clean_file(path)[0]).index) == [100, 101, 102]


def build_ordered_array(indices, categories):
    return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), categories, ordered=True)


@pytest.mark.parametrize(
    "shard_values",
    [
        [pa.array([5] * 4, pa.duration(unit)) for unit in ["s", "ms"]],
        [pa.array([[5]] * 4, pa.list_(pa.duration(unit))) for unit in ["us", "ns"]],
        [pa.array([5] * 4, pa.timestamp("ms", zone)) for zone in ["UTC", "Asia/Tokyo"]],
        [pl.Series([name] * 4, dtype=pl.Enum([name])) for name in "ab"],
        [build_ordered_array([0] * 4, list(names)) for names in ["ab", "ba"]],
    ],
    ids=["duration", "nested-duration", "timezone", "enum", "category-order"],
)
def test_shards_with_different_arrow_types_cannot_share_a_rejects_file(tmp_path, shard_values):
    directory = tmp_path / "shards"
    directory.mkdir()
    for index, values in enumerate(shard_values):
        shard_path = directory / f"{index}.parquet"
        if isinstance(values, pl.Series):
            pl.DataFrame({"grid": GRIDS, "value": values}).write_parquet(shard_path)
        else:
            pq.write_table(TABLE.append_column("value", values), shard_path)
    assert_clean_is_refused(directory, "column types differ")


def test_pandas_shards_with_different_row_counts_share_a_rejects_file(tmp_path):
    directory = tmp_path / "shards"
    directory.mkdir()
    for index, shard in enumerate([TABLE, TABLE[2:]]):
        WRITERS["pandas"](shard, directory / f"{index}.parquet")
    assert pd.read_parquet(clean_file(directory)[1])["id"].to_list() == ["d", "d"]


def test_clean_keeps_the_order_of_a_polars_enum(path):
    levels = ["easy", "unused", "medium", "hard"]
    difficulty = pl.Series(["hard", None, "easy", "medium"], dtype=pl.Enum(levels))
    pl.DataFrame({"grid": GRIDS, "difficulty": difficulty}).write_parquet(path)
    copy_path, _ = clean_file(path)
    assert list(pd.read_parquet(copy_path)["difficulty"].cat.categories) == levels
    assert pl.read_parquet(copy_path).equals(pl.read_parquet(path)[:3])


def test_clean_keeps_the_order_of_top_level_and_nested_dictionaries(path):
    values = build_ordered_array([2, None, 0, 1], ["easy", "medium", "hard"])
    columns = {
        "grid": GRIDS,
        "top_level": values,
        "in_struct": pa.StructArray.from_arrays([values], ["level"]),
        "in_list": pa.ListArray.from_arrays([0, 3, 3, 4, 4], values),
    }
    pq.write_table(pa.table(columns), path)
    original = pq.read_table(path)
    copy_path, rejects_path = clean_file(path)
    assert pq.read_table(copy_path).equals(original[:3])
    assert pq.read_table(rejects_path).to_pylist() == original[3:].to_pylist()
    assert pl.read_parquet(copy_path).to_dicts() == original[:3].to_pylist()


def write_enum_labels(path, categories):
    labels = pl.Series(["yes"] * 4, dtype=pl.Enum(categories))
    pl.DataFrame({"grid": GRIDS, "expected": labels}).write_parquet(path)


def test_clean_corrects_a_label_to_an_unused_enum_category(path):
    write_enum_labels(path, ["no", "yes"])
    assert pl.read_parquet(clean_file(path)[0])["expected"].to_list() == ["yes", "no", "yes"]


def test_clean_refuses_a_label_that_is_not_in_its_enum(path):
    write_enum_labels(path, ["yes"])
    assert_clean_is_refused(path, 'label "no" is not one of the categories')


def test_printed_numpy_array_in_csv_is_reported_with_its_cause(tmp_path):
    csv_path = tmp_path / "corpus.csv"
    TABLE[:1].to_pandas().to_csv(csv_path, index=False)
    assert "NumPy" in list_verdicts(csv_path)[0]["error"]


def test_clean_splits_a_row_group_that_exceeds_the_row_limit(path):
    row_count = 2**20 + 5
    pq.write_table(
        pa.table({"id": np.arange(row_count), "grid": pa.repeat("[[1]]", row_count)}),
        path,
        row_group_size=row_count,
    )
    copy_path, _ = clean_file(path)
    assert pq.read_metadata(copy_path).num_row_groups == 2
    assert pq.read_table(copy_path).equals(pq.read_table(path))


def test_documented_commands_clean_a_directory_of_shards(shard_directory):
    directory = shard_directory.parent
    run_shell("".join(list_shell_blocks("docs/data-sets.md")), directory)
    assert pq.read_table(directory / "cleaned")["expected"].to_pylist() == CORRECTED_LABELS
    assert pq.read_table(directory / "rejects.parquet")["id"].to_pylist() == ["d"]
