"""Marks for a terminal: each exercise for one learner, and a summary for a class."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from secondagent.models.marks import LearnerMarks, Status, function_of, hardest
from secondagent.reports.tables import Terminal
from secondagent.support.wording import printable

MOST_HARDEST = 10
_COLOURS = {Status.PASSED: "green", Status.WRONG: "red", Status.NOT_MARKED: "yellow"}


def print_report(results: Sequence[LearnerMarks], unread: Sequence[str], details: bool) -> None:
    terminal = Terminal()
    if len(results) == 1:
        _print_learner(terminal.console, results[0])
        notes = results[0].notes
    else:
        for result in results if details else ():
            terminal.console.print(f"\n{printable(result.learner)}", style="bold underline")
            _print_learner(terminal.console, result)
        _print_class(terminal, results)
        notes = [f"{result.learner}: {note}" for result in results for note in result.notes]
    _print_list(terminal.console, "Notes", [*notes, *unread])


def _print_list(console: Console, title: str, lines: Sequence[str]) -> None:
    if lines:
        console.print(f"\n{title}", style="bold")
    for line in lines:
        console.print(f"  {printable(line)}", soft_wrap=True)


def _print_learner(console: Console, result: LearnerMarks) -> None:
    for lesson in result.lessons:
        console.print(lesson.name, style="bold")
        told = ""
        for exercise in lesson.exercises:
            mark = result.marks[exercise]
            status = Text(f"{mark.status:<15}", _COLOURS.get(mark.status, "dim"))
            line = Text.assemble("  ", status, function_of(exercise))
            message = "\n".join(map(printable, mark.message.splitlines()))
            if mark.status is Status.NOT_ATTEMPTED:
                console.print(line + Text(f": {message}", "dim"), soft_wrap=True)
                continue
            console.print(line)
            if message and not (message == told and mark.status is Status.NOT_MARKED):
                console.print(Padding(message, (0, 0, 0, 17), expand=False))
            told = message
    counts = result.counts
    rest = "".join(f", {counts[status]} {status}" for status in list(Status)[1:] if counts[status])
    console.print(f"\n{counts[Status.PASSED]} of {len(result.marks)} passed{rest}.")


def _print_counts(terminal: Terminal, first: str, rows: list[tuple[str, Counter[Status]]]) -> None:
    shown = [s for s in Status if s is not Status.NOT_MARKED or any(c[s] for _, c in rows)]
    cells = [[printable(name), *(str(counts[s]) for s in shown)] for name, counts in rows]
    terminal.console.print()
    terminal.table([first, *map(str.capitalize, shown)], cells)


def _print_class(terminal: Terminal, results: Sequence[LearnerMarks]) -> None:
    _print_counts(terminal, "Learner", [(result.learner, result.counts) for result in results])
    finished = sum(result.all_passed for result in results)
    terminal.console.print(f"\n{finished} of {len(results)} learners passed everything.")
    if hard := list(hardest(results).items())[:MOST_HARDEST]:
        _print_counts(terminal, "Hardest exercises", hard)
    shared = []
    for name, _ in hard:
        marks = [result.marks[name] for result in results]
        said = Counter(m.message.partition("\n")[0] for m in marks if m.status is Status.WRONG)
        shared += [f"{name}, {n} learners: {text}" for text, n in said.most_common(1) if n > 1]
    _print_list(terminal.console, "Common mistakes", shared)
