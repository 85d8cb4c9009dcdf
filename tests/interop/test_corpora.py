"""Reads files that pandas writes, runs suggested conversions, and checks the manual's samples."""

import json
import re
import shutil

import pandas as pd
import pytest

from harness import BINARY, ROOT, list_code_blocks, run_command, run_shell

DATA_FRAME = pd.DataFrame({"grid": [[[4, 1]], [[1, 2]], [[5]]], "expected": [True, False, True]})
REJECTED_FIXTURES = ROOT / "tests/fixtures/corpora/rejected"


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def list_label_matches(path):
    """Returns the `matches_expected` field of each case in the corpus at `path`."""
    output = run_command(BINARY, "validate", path, "--format", "jsonl").stdout
    return [verdict["matches_expected"] for verdict in parse_json_lines(output)]


@pytest.mark.parametrize(
    ("file_name", "method_name", "options"),
    [
        ("a.csv", "to_csv", {}),
        ("a.tsv.gz", "to_csv", {"sep": "\t", "index": False}),
        ("a.csv", "to_csv", {"sep": ";", "encoding": "utf-16", "lineterminator": "\r\n"}),
        ("a.json", "to_json", {}),
        ("a.json", "to_json", {"orient": "index", "indent": 2}),
        ("a.json", "to_json", {"orient": "values"}),
        ("a.json", "to_json", {"orient": "table"}),
        ("a.jsonl", "to_json", {"orient": "records", "lines": True}),
        ("a.html", "to_html", {}),
    ],
)
def test_pandas_output_is_read(tmp_path, file_name, method_name, options):
    getattr(DATA_FRAME, method_name)(tmp_path / file_name, **options)
    assert list_label_matches(tmp_path / file_name) == [True] * 3


@pytest.mark.parametrize(
    ("file_name", "method_name", "options"),
    [
        ("a.csv", "to_csv", {}),
        ("a.json", "to_json", {}),
        ("a.json", "to_json", {"orient": "index"}),
        ("a.json", "to_json", {"orient": "table"}),
        ("a.jsonl", "to_json", {"orient": "records", "lines": True}),
    ],
)
def test_extra_pandas_columns_are_ignored(tmp_path, file_name, method_name, options):
    data_frame = DATA_FRAME.assign(
        prompt="Input: grid = [[1,1]]",
        messages=[[{"role": "user", "content": "grid = [[1,1]]"}]] * 3,
        path=[[[1, 1], [1, 2]]] * 3,
        result="ok",
    )
    getattr(data_frame, method_name)(tmp_path / file_name, **options)
    assert list_label_matches(tmp_path / file_name) == [True] * 3


@pytest.mark.parametrize(
    "file_name",
    [
        "notebook.ipynb",
        "table.xlsx",
        "archive.zip",
        "archive.tar.gz",
        "block.yaml",
        "many-problems.jsonl",
        "question-page.json",
        "cases-inside-a-string.jsonl",
        "examples-in-strings.json",
    ],
)
def test_suggested_conversion_gives_labelled_cases(tmp_path, file_name):
    if file_name.endswith(".xlsx"):
        DATA_FRAME.to_excel(tmp_path / file_name)
    else:
        shutil.copy(REJECTED_FIXTURES / file_name, tmp_path)
    message = run_shell(f"! streetgrid validate {file_name} 2>&1", tmp_path).stdout
    command = re.search(r": ((python3|jq) .*)", message)[1]
    run_shell(command.replace("FILE", file_name), tmp_path)

    # Some fixtures have a wrong label, which gives exit code 1.
    output = run_shell("streetgrid validate tests* --format jsonl || [ $? = 1 ]", tmp_path).stdout
    verdicts = parse_json_lines(output)
    assert verdicts
    assert all("matches_expected" in verdict for verdict in verdicts)


@pytest.mark.parametrize("options", [{"indent": 2}, {}])
def test_suggested_conversion_lets_clean_read_a_json_list(tmp_path, options):
    DATA_FRAME.assign(expected=True).to_json(tmp_path / "a.json", orient="records", **options)
    message = run_shell("! streetgrid clean a.json --out b.jsonl 2>&1", tmp_path).stdout
    run_shell(re.search(r": (jq .*)", message)[1].replace("FILE", "a.json"), tmp_path)
    run_shell("streetgrid clean tests.jsonl --out b.jsonl", tmp_path)
    assert list_label_matches(tmp_path / "b.jsonl") == [True] * 3


def test_samples_in_the_manual_have_no_findings():
    samples = list_code_blocks("docs/corpora.md", "(?:json|csv|txt)")
    assert len(samples) == 4
    for sample in samples:
        run_command(BINARY, "validate", "-", input=sample, exit_code=0)
