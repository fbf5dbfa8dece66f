"""Running one notebook's cells through nbval, and reading the marks from what happens."""

import io
import json
import re
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import pytest
from nbval.plugin import NbCellError

from secondagent.classroom.marking.folders import copy_home
from secondagent.classroom.marking.kernel import Kernel, Stopped
from secondagent.classroom.marking.kernel_process import VERDICT
from secondagent.classroom.marking.lessons import CHECK_CALL, Notebook, defines
from secondagent.models.marks import Mark, Status, function_of
from secondagent.support.wording import first_few

LONGEST_MESSAGE = 600  # characters
CELL_SHARE = 1 / 4  # of a notebook's time
SCRATCH_SHARE = 1 / 40  # for a cell that calls a function, once a call of it has had to be stopped
_IMPORT = re.compile(r"^(?:import .+|from \S+ import (?:\([^)]*\)|.+))", re.MULTILINE)
# It uses no name that a learner is likely to have redefined.
_JUDGE = "__import__('sys').modules['secondagent.classroom.marking.kernel_process'].judge({!r})"


def collect(notebooks: Sequence[Notebook], folder: Path) -> list[list[Any]]:
    """nbval's test for each cell of each notebook, from one pytest session for the whole class."""
    tests: list[list[Any]] = [[] for _ in notebooks]

    class Collector:
        def pytest_itemcollected(self, item: pytest.Item) -> None:
            tests[int(item.path.stem)].append(item)

    folder.mkdir()
    (folder / "pytest.ini").touch()
    for index, notebook in enumerate(notebooks):
        (folder / f"{index}.ipynb").write_text(json.dumps(_script(notebook)), "ascii")
    options = ["-p", "nbval.plugin", "--nbval-lax", "--collect-only", "-qqs", "--assert=plain"]
    options += ["-Wignore", "-pno:cacheprovider", "-pno:faulthandler"]
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as said:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        if pytest.main([*options, str(folder)], [Collector()]) != pytest.ExitCode.OK:
            raise ValueError(f"nbval failed; run `secondagent doctor`. {said.getvalue()[-500:]}")
    return tests


def _script(notebook: Notebook) -> dict[str, Any]:
    """The learner's code, with each exercise checked where they check it, and again at the end."""
    exercises, cells = notebook.exercises, []
    for number, cell in enumerate(notebook.cells, 1):
        if CHECK_CALL.sub("", cell.source).strip():
            tags = ["nbval-skip"] if "nbval-skip" in cell.tags else []
            cells.append(_cell(cell.source, number=number, tags=tags))
        called = [name for name in CHECK_CALL.findall(cell.source) if name in exercises]
        cells += [_cell(_JUDGE.format(name), exercise=name) for name in called]
    cells += [_cell(_JUDGE.format(name), exercise=name) for name in exercises]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}


def _cell(source: str, **metadata: object) -> dict[str, Any]:
    unrun: dict[str, Any] = {"cell_type": "code", "outputs": [], "execution_count": None}
    return unrun | {"source": source.encode(errors="replace").decode(), "metadata": metadata}


class NotebookRun:
    def __init__(self, notebook: Notebook) -> None:
        self.notebook, self.exercises = notebook, notebook.exercises
        self.marks: dict[str, Mark] = {}
        self.notes: list[str] = []
        self._errors: dict[str, str] = {}  # of the cell that should have defined an exercise
        self._endless: set[str] = set()  # exercises whose check never finished
        self._suspects: set[str] = set()  # exercises that an interrupted cell called
        self._failure = ""  # the first cell that failed for a reason of its own

    def run(self, tests: Sequence[Any], context: Any, seconds: float, cancelled: Event) -> None:
        """In a kernel and a temporary copy of the learner's folder."""
        if self.notebook.flaw:
            self._give_up(f"it cannot be read: {self.notebook.flaw}")
            return
        where = "before the first cell"
        try:
            with ExitStack() as stack:
                scratch = TemporaryDirectory(dir=Path.cwd(), ignore_cleanup_errors=True)
                private = Path(stack.enter_context(scratch))
                folder, left = copy_home(self.notebook.path, self.notebook.home, private / "work")
                if names := first_few([path.as_posix() for path in left]):
                    self.notes.append(f"ran without {names}, unreadable or past the copying limit")
                kernel = tests[0].parent.kernel = Kernel(context, folder, private, cancelled)
                stack.callback(kernel.stop)
                kernel.connect(seconds)
                for test in tests:
                    kernel.cell_seconds = seconds * CELL_SHARE
                    if exercise := test.cell.metadata.get("exercise"):
                        where = f"in the check of {exercise}"
                        self._check(test, exercise)
                    elif not test.options["skip"]:
                        where = f"in code cell {test.cell.metadata.number}"
                        if self._called(test) & (self._suspects | self._endless):
                            kernel.cell_seconds = seconds * SCRATCH_SHARE
                        self._learners_cell(test, where)
                    test.test_outputs = None  # or a class's pictures would all stay in memory
        except Stopped as reason:
            self._give_up(f"{reason} {where}")
        except (OSError, EOFError) as error:
            self._give_up(f"it could not be started: {error}")

    def _give_up(self, reason: str) -> None:
        self.notes.append(reason)
        for exercise in self.exercises:
            self.marks.setdefault(exercise, Mark(Status.NOT_MARKED, f"{reason}."))

    def _called(self, test: Any) -> set[str]:
        """The exercises that a scratch cell calls. A cell that defines anything is not scratch."""
        if re.search(r"^\s*(def|class|import|from) ", test.cell.source, re.MULTILINE):
            return set()
        return {name for name in self.exercises if f"{function_of(name)}(" in test.cell.source}

    def _learners_cell(self, test: Any, where: str) -> None:
        error = _error_in(test)
        defined = [name for name in self.exercises if defines(test.cell.source, name)]
        imports = _IMPORT.findall(test.cell.source) if error and not test.parent.timed_out else []
        # A magic or a library that only the learner has must not cost them the other imports.
        for line in imports:
            test.parent.kernel.execute_cell_input(line, allow_stdin=False)
        if test.parent.timed_out:
            self.notes.append(f"{error} {where}")
            self._suspects |= self._called(test)
        elif imports:
            self.notes.append(f"{error} {where}, whose imports were then run one by one")
        if error and not (defined or self._failure):
            self._failure = f"\nBefore that, {where}: {error}"
        self._errors |= dict.fromkeys(defined, error)
        self._endless.difference_update(defined)
        self._suspects.difference_update(defined)

    def _check(self, test: Any, exercise: str) -> None:
        before = self.marks.get(exercise)
        if exercise in self._endless or (before and before.status is Status.PASSED):
            return
        error = _error_in(test)
        if test.parent.timed_out:
            self._endless.add(exercise)
        match [output.get("data", {}).get(VERDICT) for output in test.test_outputs or ()]:
            case [*_, [str(status), str(message)]] if not error and status in list(Status):
                cause = self._failure if "NameError" in message else ""
                mark = Mark(Status(status), message[:LONGEST_MESSAGE] + cause)
            case _:
                mark = Mark(Status.WRONG, f"its check did not finish: {error or 'no verdict'}.")
        if mark.status is Status.NOT_ATTEMPTED and self._errors.get(exercise):
            mark = Mark(Status.WRONG, f"its cell does not run: {self._errors[exercise]}")
        if not before or mark.rank <= before.rank:
            self.marks[exercise] = mark


def _error_in(test: Any) -> str:
    """Run a cell, and say what went wrong, if anything did."""
    test.parent.timed_out = False
    try:
        with suppress(NbCellError):  # The reply says the same, without a traceback.
            test.runtest()
    except Stopped:
        raise
    except Exception as error:  # A notebook can upset nbval, and the others must still be marked.
        raise Stopped(f"nbval failed with {type(error).__name__}") from error
    kernel = test.parent.kernel
    if test.parent.timed_out:
        return f"it was interrupted after {kernel.cell_seconds:g} seconds"
    # A misused magic is in no output. NotYet is from a check, which is run again by itself.
    if (name := kernel.reply.get("ename", "NotYet")) == "NotYet":
        return ""
    return f"{name}: {kernel.reply.get('evalue')}"[:LONGEST_MESSAGE]
