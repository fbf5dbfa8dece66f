"""Marking a class: each notebook in a kernel and a temporary folder of its own, several at once."""

import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from secondagent.classroom.marking.lessons import Notebook
from secondagent.classroom.marking.submissions import Submission
from secondagent.models.marks import LearnerMarks, Mark, Status
from secondagent.support.cores import usable_cores

if TYPE_CHECKING:
    from secondagent.classroom.marking.notebook_run import NotebookRun

MOST_JOBS = 8  # by default
# Forking is unsafe on macOS and absent on Windows, where each kernel starts afresh.
METHOD = "forkserver" if sys.platform == "linux" else "spawn"
# The kernels share the cores already, and a process with threads cannot safely be forked.
_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # or importing the debugger prints a warning
}
# All that a kernel inherits: where things are, and the language. Anything else might be a key.
_INHERITED = re.compile(
    "PATH|HOME|USER|LOGNAME|TMPDIR|TZ|LANG|LC_(ALL|CTYPE)|XDG_(CACHE|CONFIG)_HOME|MPLCONFIGDIR"
    "|PYTHON(PATH|HOME|UTF8|USERBASE|NOUSERSITE)|(DY)?LD_LIBRARY_PATH|CONDA_PREFIX"
    # Without these, Python on Windows has no sockets, shell or home.
    "|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TE?MP|USER(NAME|PROFILE)|HOME(DRIVE|PATH)"
    "|(LOCAL)?APPDATA|PROGRAMDATA|PROCESSOR_ARCHITECTURE|NUMBER_OF_PROCESSORS"
    "|WINE(PREFIX|DEBUG|DLLOVERRIDES)"
)
_KERNEL_MODULES = [
    "secondagent.cli",  # A child process imports the program that started it.
    "secondagent.classroom.marking.kernel_process",
    "ipykernel.debugger",
    "IPython.core.completerlib",
    "IPython.extensions.storemagic",
    "psutil",
]
# The course imports these only when a table is read or a picture drawn.
_LATE_IMPORTS = ["pandas", "scipy.special", "matplotlib.backends.backend_agg", "matplotlib.figure"]


def mark(
    submissions: Sequence[Submission], seconds: float, jobs: int | None, show: Callable[[str], None]
) -> list[LearnerMarks]:
    """Run every notebook for at most `seconds`, telling `show` as each one ends."""
    notebooks = [book for submission in submissions for book in submission.notebooks]
    scratch = TemporaryDirectory(prefix="secondagent-", ignore_cleanup_errors=True)
    kept = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    # A new Python imports from the current folder, which may be a learner's.
    with scratch, chdir(scratch.name), patch.dict(os.environ, kept | _SETTINGS, clear=True):
        context = _warm_up(notebooks)
        # nbformat would keep every learner waiting a second for an unused grammar of web addresses.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        # Imported only now, while the other process is busy with its own imports.
        from secondagent.classroom.marking.notebook_run import NotebookRun, collect

        runs = {book: NotebookRun(book) for book in notebooks}
        tests = collect(notebooks, Path.cwd() / "scripts")
        cancelled = Event()
        pool = ThreadPoolExecutor(jobs or min(usable_cores() + 1, MOST_JOBS))
        try:
            futures = [
                pool.submit(run.run, cells, context, seconds, cancelled)
                for run, cells in zip(runs.values(), tests, strict=True)
            ]
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                show(f"Ran {done} of {len(futures)} notebooks")
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
    return [_marks_of(submission, runs) for submission in submissions]


def _warm_up(notebooks: Sequence[Notebook]) -> Any:
    """A `multiprocessing` context. Most of a kernel's start is imports, so Linux does them once."""
    context = multiprocessing.get_context(METHOD)
    if METHOD == "forkserver":
        from multiprocessing import forkserver

        modules = {name for book in notebooks for each in book.lessons for name in each.modules}
        late = _LATE_IMPORTS if len(notebooks) > 2 else []
        context.set_forkserver_preload([*_KERNEL_MODULES, *sorted(modules), *late])
        forkserver.ensure_running()
    return context


def _marks_of(submission: Submission, runs: Mapping[Notebook, "NotebookRun"]) -> LearnerMarks:
    notes = list(submission.notes)
    for book in submission.notebooks:
        notes += [f"{book.name}: {note}" for note in runs[book].notes]
    marks = {}
    missing = Mark(Status.NOT_ATTEMPTED, "there is no notebook for this lesson.")
    for lesson in submission.lessons:
        books = [book for book in submission.notebooks if lesson in book.lessons]
        if len(books) > 1:
            names = ", ".join(book.name for book in books)
            notes.append(f"lesson {lesson.number} has the best mark from each of {names}")
        for exercise in lesson.exercises:
            tries = [runs[book].marks[exercise] for book in books]
            marks[exercise] = min(tries, key=lambda mark: mark.rank, default=missing)
    return LearnerMarks(submission.learner, submission.lessons, marks, notes)
