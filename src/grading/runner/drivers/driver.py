"""The main program for Python solutions.

Its argument is the path of the solution within the package `submission`, which is beside this file.
It must run on Python 3.9 and later, with the same results on each.
"""

from __future__ import annotations

import ast
import builtins
import importlib
import importlib.machinery
import importlib.util
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

INPUT_DESCRIPTOR = 3
OUTPUT_DESCRIPTOR = 4
PACKAGE = "submission"
BUILD_DIRECTORY = os.path.dirname(os.path.abspath(__file__))
METHOD_NAMES = ("hasValidPath", "has_valid_path")
RECURSION_LIMIT = 1_000_000
# The stack size of the solution's thread. It only reserves address space, and it is large because
# the C stack usage per call differs between Python versions.
STACK_BYTES = 1 << 30
# The recursion depth above which `defer_generator_cleanup` keeps unfinished generators alive.
MIN_DEFERRED_DEPTH = 100
# `inspect.CO_VARARGS`: the function has a `*args` parameter.
VARIADIC_CODE_FLAG = 0x04
# The line that the grader inserts before each cell of a notebook.
CELL_MARKER = "# %% notebook cell"

# LeetCode imports every name from these modules. A later module overrides an earlier one, so
# `builtins` is last, which keeps `pow` from being `math.pow`.
PRELUDE_MODULES = (
    *("typing", "string", "re", "datetime", "collections", "heapq", "bisect", "copy", "math"),
    *("random", "statistics", "itertools", "functools", "operator", "io", "sys", "json"),
    "builtins",
)
SORTED_CONTAINERS = ("SortedList", "SortedKeyList", "SortedDict", "SortedSet")

# Matches the error messages that older interpreters give for the syntax and names that Python 3.12
# to 3.14 added.
NEWER_FEATURE_PATTERN = re.compile(
    r"^\s*(type \w+(\[.*\])? *=|(def|class) \w+\[|except \w+,)|SyntaxError: f-string"
    r"|'(batched|override|sumprod|fma|TypeIs|ReadOnly|heap\w+_max)'",
    re.MULTILINE,
)

Solve = Callable[[list[list[int]]], object]

# Maps each name that a failed top-level statement would have bound to that statement's error.
skipped_definitions: dict[str, BaseException] = {}
# The failed imports of the current top-level statement, including those that it catches.
failed_imports: list[ModuleNotFoundError] = []
is_loaded = False


def send(line: str) -> None:
    os.write(OUTPUT_DESCRIPTOR, f"{line}\n".encode())


def report_missing_library(error: ModuleNotFoundError) -> None:
    name = error.name or ""
    local_name = name.rpartition(".")[2]
    send(f"missing-library {local_name if name.startswith(PACKAGE) else name.partition('.')[0]}")


def lift_c_recursion_limit() -> None:
    """Raises the current thread's limit on recursion through C functions, such as `cache`.

    Python 3.12 and 3.13 have this limit, and no API to change it. This function overwrites the
    thread's counter of remaining calls, which is the field that `Py_LeaveRecursiveCall` increments.
    """
    import ctypes

    get_thread_state = ctypes.pythonapi.PyThreadState_Get
    get_thread_state.restype = ctypes.POINTER(ctypes.c_int * 24)
    fields = get_thread_state().contents
    before = fields[:]
    ctypes.pythonapi.Py_LeaveRecursiveCall()
    after = fields[:]
    (index,) = [index for index in range(len(before)) if after[index] == before[index] + 1]
    fields[index] = 1 << 30


def allow_deep_recursion() -> None:
    set_limit = sys.setrecursionlimit
    set_limit(RECURSION_LIMIT)
    # Solutions call `setrecursionlimit` to raise the default limit. Such a call must not lower the
    # driver's limit.
    vars(sys)["setrecursionlimit"] = lambda limit: set_limit(max(int(limit), RECURSION_LIMIT))
    if (3, 12) <= sys.version_info < (3, 14):
        lift_c_recursion_limit()

        def prepare_new_thread(*_arguments: object) -> None:
            sys.setprofile(None)
            lift_c_recursion_limit()

        threading.setprofile(prepare_new_thread)


def defer_generator_cleanup(
    function: Callable[[Iterable[object]], bool], early_result: bool
) -> Callable[[Iterable[object]], bool]:
    """Wraps `any` or `all`, which return `early_result` when they leave a generator unfinished.

    Before Python 3.13, closing that generator takes time proportional to the number of running
    generators, so recursion through `any` is quadratic. The wrapper keeps a reference to each
    unfinished generator until the recursion ends, which defers the closing.
    """
    depth = 0
    unfinished_generators: list[object] = []

    def wrapper(items: Iterable[object]) -> bool:
        nonlocal depth
        depth += 1
        try:
            result = function(items)
        finally:
            depth -= 1
        if depth > MIN_DEFERRED_DEPTH and result is early_result:
            unfinished_generators.append(items)
        elif depth == 0:
            unfinished_generators.clear()
        return result

    return wrapper


def configure_multiprocessing() -> None:
    """Makes process pools independent of the Python version and of the host's core count."""
    import multiprocessing

    multiprocessing.set_start_method("fork", force=True)
    vars(os).update(cpu_count=lambda: 2, process_cpu_count=lambda: 2)


def find_local_package(importer: dict[str, Any], name: str) -> str | None:
    """Returns the importer's package, or its nearest ancestor, that contains the module `name`.

    `importer` holds the globals of the importing module.
    """
    package = importer.get("__package__") or ""
    while package:
        path = os.path.join(BUILD_DIRECTORY, *package.split("."), name)
        is_importer = f"{package}.{name}" == importer["__name__"]
        is_module = os.path.isfile(f"{path}.py") or os.path.isfile(f"{path}/__init__.py")
        # As in Python's own import system, a directory without `__init__.py` does not shadow an
        # installed module.
        is_directory = os.path.isdir(path) and importlib.util.find_spec(name) is None
        if not is_importer and (is_module or is_directory):
            return package
        package = package.rpartition(".")[0]
    return None


def import_for_submission(
    name: str,
    importer: dict[str, Any] | None = None,
    local_names: dict[str, Any] | None = None,
    from_list: Sequence[str] = (),
    level: int = 0,
) -> ModuleType:
    """Replaces `__import__` in the submission's modules, and prefers the submission's own files.

    Installed modules keep the standard `__import__`, so a submitted file cannot shadow a module
    that they import.
    """
    top_name = name.partition(".")[0]
    if top_name in ("multiprocessing", "concurrent"):
        configure_multiprocessing()
    package = find_local_package(importer, top_name) if importer and level == 0 else None
    try:
        if package is not None:
            return __import__(name, {"__package__": package}, None, from_list, 1)
        return __import__(name, importer, local_names, from_list, level)
    except ModuleNotFoundError as error:
        if is_loaded:
            report_missing_library(error)
        else:
            failed_imports.append(error)
        raise


def build_prelude() -> dict[str, Any]:
    """Returns the submission's built-in names, including those that LeetCode imports."""
    names: dict[str, Any] = {}
    for module in PRELUDE_MODULES:
        exec(f"from {module} import *", names)
    exec(f"import {', '.join(PRELUDE_MODULES)}", names)
    names.update(vars(builtins), __import__=import_for_submission)
    if sys.version_info < (3, 13):
        names["any"] = defer_generator_cleanup(any, early_result=True)
        names["all"] = defer_generator_cleanup(all, early_result=False)
    return names


def parse_source(source: str, filename: str) -> ast.Module:
    """Parses `source`. Skips IPython magic lines and, as Jupyter does, cells with syntax errors."""
    lines = source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), filename)
        except SyntaxError as error:
            if not remove_magic_line(lines, error) and not remove_broken_cell(lines):
                raise


def remove_magic_line(lines: list[str], error: SyntaxError) -> bool:
    """Replaces the line of `error` with `pass` if it is an IPython magic or a shell command."""
    index = min(error.lineno or 1, len(lines)) - 1
    code = lines[index].lstrip()
    if not code.startswith(("%", "!")):
        return False
    lines[index] = lines[index].removesuffix(code) + "pass"
    return True


def remove_broken_cell(lines: list[str]) -> bool:
    """Blanks the first cell with a syntax error, unless it has the last `def hasValidPath`.

    Returns whether a cell was blanked.
    """
    starts = [index for index, line in enumerate(lines) if line == CELL_MARKER]
    defining_lines = [
        index
        for index, line in enumerate(lines)
        if any(f"def {name}" in line for name in METHOD_NAMES)
    ]
    for start, end in zip(starts, [*starts[1:], len(lines)]):
        try:
            ast.parse("\n".join(lines[start:end]))
        except SyntaxError:
            if defining_lines and start <= defining_lines[-1] < end:
                return False
            lines[start:end] = [""] * (end - start)
            return True
    return False


def list_bound_names(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def defines_method(statement: ast.stmt) -> bool:
    return any(
        isinstance(node, ast.FunctionDef) and node.name in METHOD_NAMES
        for node in ast.walk(statement)
    )


def split_imports(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Splits each import into one statement per name, so that a failure affects only one name."""
    for statement in statements:
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                yield ast.copy_location(ast.Import([alias]), statement)
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                single_import = ast.ImportFrom(statement.module, [alias], statement.level)
                yield ast.copy_location(single_import, statement)
        else:
            yield statement


def inline_main_definitions(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Replaces each `if __name__ == "__main__":` block with the definitions that must be kept.

    A statement of the block is kept if it binds a global that the rest of the module reads and does
    not define. The other statements are the student's own test code.
    """
    main_blocks = [
        statement
        for statement in statements
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"
    ]
    needed_names: set[str] = set()
    defined_names: set[str] = set()
    for statement in statements:
        if statement not in main_blocks:
            defined_names.update(list_bound_names(statement))
            needed_names.update(list_free_names(statement))
    needed_names -= defined_names
    for statement in statements:
        if isinstance(statement, ast.If) and statement in main_blocks:
            yield from (
                child
                for child in statement.body
                if needed_names.intersection(list_bound_names(child))
            )
        else:
            yield statement


def list_free_names(statement: ast.stmt) -> set[str]:
    """Returns the names that `statement` reads but does not bind as a variable or parameter."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound_names = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound_names.update(node.arg for node in nodes if isinstance(node, ast.arg))
    return {name.id for name in names} - bound_names


class SubmissionLoader(importlib.machinery.SourceFileLoader):
    """Runs a module with LeetCode's prelude, and skips the top-level statements that fail.

    Such statements are usually the student's own tests, calls to `input`, or unused imports.
    """

    prelude = build_prelude()

    def exec_module(self, module: ModuleType) -> None:
        filename = os.path.relpath(self.path, os.path.join(BUILD_DIRECTORY, PACKAGE))
        with open(self.path, encoding="utf-8") as file:
            source = file.read()
        tree = parse_source(source, filename)
        tree.body = list(inline_main_definitions(tree.body))
        used_names = {
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }
        own_names = {name for statement in tree.body for name in list_bound_names(statement)}
        for name in used_names.intersection(SORTED_CONTAINERS) - own_names:
            tree.body[:0] = ast.parse(f"from sortedcontainers import {name}").body

        namespace = vars(module)
        namespace["__builtins__"] = self.prelude
        # Annotations are not evaluated, as in Python 3.14.
        flags = annotations.compiler_flag
        for statement in split_imports(tree.body):
            bound_names = set(list_bound_names(statement))
            try:
                exec(compile(ast.Module([statement], []), filename, "exec", flags), namespace)
            except SystemExit:
                if CELL_MARKER not in source and list_solutions(namespace):
                    break
            except Exception as error:
                # If the last definition of `hasValidPath` fails, the load fails, so that an earlier
                # draft is not graded instead. A failed earlier definition is skipped, because a
                # later one, as in a later notebook cell, replaces it.
                if defines_method(statement) and not any(
                    defines_method(later) for later in tree.body if later.lineno > statement.lineno
                ):
                    raise get_root_cause(error) from None
                skipped_definitions.update(dict.fromkeys(bound_names, get_root_cause(error)))
            finally:
                if failed_imports and bound_names & {"*", *used_names}:
                    report_missing_library(failed_imports[0])
                failed_imports.clear()


class SubmissionFinder(importlib.machinery.PathFinder):
    """Makes `SubmissionLoader` load every module of the submission."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if fullname.partition(".")[0] != PACKAGE:
            return None
        spec = super().find_spec(fullname, path, target)
        if spec is not None and spec.origin is not None:
            spec.loader = SubmissionLoader(fullname, spec.origin)
        return spec


def get_root_cause(error: BaseException) -> BaseException:
    """Returns the error that left a name undefined if `error` reports that name, else `error`."""
    if isinstance(error, NameError):
        for name, cause in skipped_definitions.items():
            if f"'{name}'" in str(error):
                return cause
    return error


def check_parameter_count(function: object, argument_count: int) -> None:
    """Raises TypeError if `function` is a plain function that rejects `argument_count` arguments."""
    if not isinstance(function, FunctionType) or function.__code__.co_flags & VARIADIC_CODE_FLAG:
        return
    max_count = function.__code__.co_argcount
    min_count = max_count - len(function.__defaults__ or ())
    if not min_count <= argument_count <= max_count:
        actual = ", ".join(function.__code__.co_varnames[:max_count])
        expected = "self, grid" if argument_count == 2 else "grid"
        raise TypeError(f"{function.__name__} has the parameters ({actual}), not ({expected})")


def check_signature(namespace: dict[str, Any]) -> None:
    """Checks the parameters of `Solution`'s method or, if there is no class, of the function."""
    solution_class = namespace.get("Solution")
    if isinstance(solution_class, type):
        check_parameter_count(vars(solution_class).get(METHOD_NAMES[0]), 2)
    else:
        check_parameter_count(namespace.get(METHOD_NAMES[0]), 1)


def list_solutions(namespace: dict[str, Any]) -> list[Solve]:
    """Lists the implementations of `hasValidPath` in `namespace`.

    The order of preference is `Solution`'s method, a plain function, and the methods of all other
    classes. Only the last case can return several implementations.
    """

    def bind_method(solution_class: type, name: str) -> Solve:
        return lambda grid: getattr(solution_class(), name)(grid)

    classes = [value for value in namespace.values() if isinstance(value, type)]
    for name in METHOD_NAMES:
        if hasattr(namespace.get("Solution"), name):
            return [bind_method(namespace["Solution"], name)]
    for name in METHOD_NAMES:
        if callable(namespace.get(name)):
            return [namespace[name]]
        if solutions := [bind_method(cls, name) for cls in classes if hasattr(cls, name)]:
            return solutions
    return []


def expose_submission_files(solution_path: str) -> None:
    """Makes data files readable by relative paths, and every directory searchable for imports."""
    solution_directory = os.path.join(BUILD_DIRECTORY, os.path.dirname(solution_path))
    for directory in (solution_directory, os.path.join(BUILD_DIRECTORY, PACKAGE)):
        for name in os.listdir(directory):
            path = os.path.join(directory, name)
            if os.path.lexists(name) or name.endswith(".py"):
                continue
            if os.path.isdir(path):
                os.symlink(path, name)
            else:
                # Copy the file instead of linking it, because the solution may write to it.
                with open(path, "rb") as original, open(name, "wb") as copy:
                    copy.write(original.read())
    sys.path.extend(path for path, _, _ in os.walk(os.path.join(BUILD_DIRECTORY, PACKAGE)))


def load_solution(path: str) -> Solve:
    expose_submission_files(path)
    sys.meta_path.insert(0, SubmissionFinder)
    sys.argv = [path]
    module = importlib.import_module(path.removesuffix(".py").replace("/", "."))
    solutions = list_solutions(vars(module))
    if not solutions:
        raise AttributeError("no class Solution defines the method hasValidPath(self, grid)")
    if len(solutions) > 1:
        send("several-classes")
    check_signature(vars(module))
    return solutions[-1]


def compute_reply(solve: Solve, grid: list[list[int]]) -> str:
    try:
        answer = solve(grid)
    except Exception:
        if "STREETGRID_CATCH_EXCEPTIONS" in os.environ:
            return "exception"
        raise
    # A non-boolean answer is converted by its truthiness. A string is reported as invalid output
    # instead, because "False" is truthy.
    return f"the string {answer!r}" if isinstance(answer, str) else str(bool(answer))


def format_last_frame(error: BaseException) -> str:
    """Returns a line that locates the innermost frame in the submission, if there is one."""
    location = ""
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        filename = frame.f_code.co_filename
        is_submitted = frame.f_globals.get("__builtins__") is SubmissionLoader.prelude
        if is_submitted and filename.endswith(".py"):
            location = f"  at {PACKAGE}/{filename}:{line_number}\n"
    return location


def answer_grids() -> None:
    global is_loaded
    digit_values = bytes.maketrans(b"123456", bytes(range(1, 7)))
    try:
        allow_deep_recursion()
        solve = load_solution(sys.argv[1])
        is_loaded = True
        send("ready")
        with open(INPUT_DESCRIPTOR, "rb") as lines:
            for line in lines:
                grid = [list(row.translate(digit_values)) for row in line.split()]
                send(compute_reply(solve, grid))
    except SystemExit:
        os._exit(0)
    except BaseException as error:
        cause = get_root_cause(error)
        message = "".join(traceback.format_exception_only(type(cause), cause))
        if sys.version_info < (3, 14) and NEWER_FEATURE_PATTERN.search(message):
            send("newer-feature")
        os.write(2, (message + format_last_frame(cause)).encode())
    finally:
        # Unlike a return, `os._exit` does not wait for the solution's threads.
        os._exit(1)


def main() -> None:
    # The solution runs on a new thread, because the main thread's stack size depends on the host's
    # `ulimit -s`.
    try:
        threading.stack_size(STACK_BYTES)
        thread = threading.Thread(target=answer_grids)
        thread.start()
    except RuntimeError:
        threading.stack_size(0)
        answer_grids()
    thread.join()


if __name__ == "__main__":
    main()
