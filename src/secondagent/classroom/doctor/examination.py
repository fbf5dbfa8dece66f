"""The examinations in order, so that one cause is not reported as several faults."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Literal, NamedTuple

from secondagent.classroom.doctor import installation, programs
from secondagent.classroom.doctor.fault import REINSTALL, Fault, cause_first
from secondagent.classroom.doctor.live_kernel import LiveKernel


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "note", "FAULT", "skipped"]
    detail: str
    fix: str = ""


def examine() -> Iterator[Finding]:
    with ExitStack() as stack:
        kernel = LiveKernel(stack)
        # What to examine, how, and what must have passed first.
        steps: list[tuple[str, Callable[[], str], set[str]]] = [
            ("Libraries", installation.libraries, set()),
            ("Notebooks", installation.notebooks, set()),
            ("Data", installation.data, set()),
            ("Folders", installation.folders, set()),
            ("Kernel", kernel.start, {"Folders"}),
            ("Widgets", kernel.widgets, {"Kernel"}),
            ("JupyterLab", programs.jupyterlab, {"Folders"}),
            ("Marking", programs.marking, {"Kernel", "Notebooks"}),
            ("Other editors", installation.other_editors, {"Kernel"}),
        ]
        passed: set[str] = set()
        for subject, step, needs in steps:
            if unmet := needs - passed:
                yield Finding(subject, "skipped", f"waits for {' and '.join(sorted(unmet))}")
                continue
            try:
                yield Finding(subject, "ok", step())
                passed.add(subject)
            except Fault as fault:
                fix = cause_first(fault.fix) if fault.serious else fault.fix
                yield Finding(subject, "FAULT" if fault.serious else "note", str(fault), fix)
            except Exception as error:  # A broken library can raise anything on import.
                problem = f"{type(error).__name__}: {error}"
                yield Finding(subject, "FAULT", problem, cause_first(REINSTALL))
