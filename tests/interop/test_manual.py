"""Runs the manual's shell blocks.

test_install.py runs those of the README, and test_judges.py those of docs/judges.md.
"""

import csv
import re
import zipfile

import pytest

from harness import (
    BINARY_PATH_ENV,
    ROOT,
    find_code_block,
    find_free_address,
    list_shell_blocks,
    run_documented_script,
    run_shell,
)

CLASSES_PAGE = "docs/classes.md"
CORPORA_PAGE = "docs/corpora.md"
GRADING_PAGE = "docs/grading.md"
JUDGES_PAGE = "docs/judges.md"
OPERATIONS_PAGE = "docs/operations.md"
PERFORMANCE_PAGE = "docs/performance.md"
TEST_SETS_PAGE = "docs/test-sets.md"


@pytest.fixture
def directory(tmp_path):
    """A working directory with the repository files that the manual's commands use."""
    for name in ["examples", "deploy"]:
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path


def join_shell_blocks(page):
    return "".join(list_shell_blocks(page))


def test_every_page_with_a_shell_block_has_a_test():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md") if list_shell_blocks(page)}
    assert pages == {
        CLASSES_PAGE,
        CORPORA_PAGE,
        "docs/data-sets.md",
        GRADING_PAGE,
        JUDGES_PAGE,
        OPERATIONS_PAGE,
        PERFORMANCE_PAGE,
        TEST_SETS_PAGE,
    }


def test_every_shell_block_of_the_judges_page_has_a_test():
    test_source = "".join(path.read_text() for path in ROOT.glob("tests/interop/*.py"))
    call_pattern = r'find_code_block\(\s*(?:JUDGES(?:_PAGE)?|"docs/judges.md"),\s*"(.*?)"'
    substrings = re.findall(call_pattern, test_source)
    tested_blocks = {find_code_block(JUDGES_PAGE, substring) for substring in substrings}
    assert tested_blocks == set(list_shell_blocks(JUDGES_PAGE))


def test_corpora_commands_print_the_documented_output(directory):
    script = join_shell_blocks(CORPORA_PAGE)
    assert '"id":"town"' in run_documented_script(CORPORA_PAGE, script, directory, BINARY_PATH_ENV)


def test_grading_commands_print_the_expected_scores(directory):
    script = join_shell_blocks(GRADING_PAGE)
    output = run_documented_script(GRADING_PAGE, script, directory, BINARY_PATH_ENV)
    assert {"100", "answers/optimist.txt,0"} <= set(output.splitlines())


def test_class_commands_complete_the_gradebook_and_the_feedback_zip(directory):
    script = join_shell_blocks(CLASSES_PAGE)
    run_documented_script(CLASSES_PAGE, script, directory, BINARY_PATH_ENV)
    with (directory / "results/gradebook.csv").open() as gradebook:
        assert [row["Streets (12)"] for row in csv.DictReader(gradebook)] == ["20", "20", "12", ""]
    with zipfile.ZipFile(directory / "results/feedback.zip") as archive:
        assert archive.read("second_102_9002_feedback.txt").startswith(b"Score: 60 of 100")


def test_test_set_commands_report_the_example_corpus_as_weak(directory):
    assert "the set is weak\n" in run_shell(join_shell_blocks(TEST_SETS_PAGE), directory).stdout


def run_operations_script(script, directory):
    """Runs `script` with the manual's fixed ports replaced by free ones."""
    addresses = {port: find_free_address() for port in [50050, 50051, 50052]}
    for port, address in addresses.items():
        script = script.replace(f":{port}", ":" + address.split(":")[1])
    env = {
        **BINARY_PATH_ENV,
        "STREETGRID_LISTEN": addresses[50051],
        # deploy/haproxy.cfg reads these three variables.
        "FRONT": addresses[50050],
        "REPLICA_1": addresses[50051],
        "REPLICA_2": addresses[50052],
    }
    return run_documented_script(OPERATIONS_PAGE, script, directory, env)


def test_operations_commands_validate_the_example_corpus(directory, subtests):
    """The first block creates the certificates and token that the later blocks may use."""
    setup_script, *scripts = list_shell_blocks(OPERATIONS_PAGE)
    run_shell(setup_script, directory)
    assert scripts
    for script in scripts:
        with subtests.test(script):
            assert "7 labelled, 0 wrong labels" in run_operations_script(script, directory)


def test_performance_commands_print_a_row_and_reproduce_the_chart():
    chart = ROOT / "docs/speed.svg"
    committed_chart = chart.read_text()
    script = join_shell_blocks(PERFORMANCE_PAGE)
    output = run_documented_script(PERFORMANCE_PAGE, script, ROOT, {"PROFILE": "dev"})
    assert re.search(r"\| Unary, small, 32 in flight (\| [\d,]+ ){3}", output)
    assert chart.read_text() == committed_chart
