"""What the trace reader says: the steps in view, the definitions and the feedback."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from secondagent.readers.course import table
from secondagent.readers.labels import Label
from secondagent.readers.traces import Answer, Trace
from secondagent.reports.traces import steps_html
from secondagent.support.wording import escaped

# A long log is shown as a window that ends at the current step, so that each click stays quick.
_WINDOW_STEPS, _WINDOW_CHARACTERS = 100, 200_000

HOW_TO_LABEL = (
    "Step through the run. Then tick each mode that you see, or No failure, and enter the "
    "decisive step: the first that shows a mode you ticked. Saving shows the reasoning."
)
CONVENTIONS = (
    "In the course's traces every agent sees the task and what the others say, but only its own "
    "thoughts and tool output. Choose the most exact mode: nearly any failure also breaks the "
    "task, so keep 1.1 for when nothing else explains it. Label a fault where it began, and add "
    "3.2 or 3.3 only when a check that the job called for was missing, too narrow or wrong."
)


@cache
def modes() -> dict[str, Any]:
    """The row of each mode, by its code."""
    return {row.Index: row for row in table("mast_modes").itertuples()}


def categories() -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for code, mode in modes().items():
        grouped.setdefault(mode.category, []).append(code)
    return grouped


def named(code: str) -> str:
    return f"{code} {modes()[code].name}"


def paragraph(text: str, lead: str = "") -> str:
    return f"<p>{f'<b>{escaped(lead)}</b> ' if lead else ''}{escaped(text)}</p>"


def definitions(codes: Iterable[str]) -> str:
    return "".join(paragraph(modes()[code].definition, f"{named(code)}.") for code in sorted(codes))


def leads(trace: Trace) -> str:
    return "".join(
        paragraph(lead.why, f"A lead at step {lead.step}: {named(lead.mode)}.")
        for lead in trace.leads
    )


def guide() -> str:
    groups = "".join(f"<h4>{name}</h4>{definitions(codes)}" for name, codes in categories().items())
    summary = "<summary>All the definitions, and how to label</summary>"
    return f"<details>{summary}{paragraph(CONVENTIONS)}{groups}</details>"


def steps_in_view(trace: Trace, position: int, marked: int | None) -> str:
    start, size = position, 0
    while start and position - start < _WINDOW_STEPS and size < _WINDOW_CHARACTERS:
        start -= 1
        size += len(trace.steps[start].text) + len(trace.steps[start].result)
    earlier = paragraph(f"Move the slider back to see steps 1 to {start:,}.") if start else ""
    return earlier + steps_html(trace.steps[start:position], start + 1, marked)


def _verdict(label: Label, answer: Answer) -> str:
    if label.modes == answer.modes:
        if label.decisive == answer.decisive:
            return "You agree with the course."
        return "You chose the same modes as the course, but a different step."
    if label.modes & answer.modes:
        return "You partly agree with the course."
    return "You and the course differ."


def _spelt_out(label: Label | Answer) -> str:
    where = f", at step {label.decisive}" if label.decisive else ""
    names = " and ".join(map(named, sorted(label.modes)))
    return f"{names}{where}" if names else "no failure"


def feedback(trace: Trace, history: Sequence[Label]) -> str:
    first, latest = history[0], history[-1]
    yours = f"Your label: {_spelt_out(latest)}."
    if first != latest:
        yours += f" Your first answer ({first}) is kept, and is the one used in comparisons."
    if not trace.answer:
        return paragraph(yours, "Saved.") + course_label(trace)
    if (latest.modes, latest.decisive) != (trace.answer.modes, trace.answer.decisive):
        yours += f" The course's: {_spelt_out(trace.answer)}."
    return paragraph(yours, _verdict(latest, trace.answer)) + _reasons(trace.answer)


def course_label(trace: Trace) -> str:
    """The course's label and its reasons, with no learner's to compare."""
    if not trace.answer:
        return paragraph(trace.afterword or "The course has no label to show for this trace.")
    return paragraph(f"{_spelt_out(trace.answer)}.", "The course's:") + _reasons(trace.answer)


def _reasons(answer: Answer) -> str:
    return paragraph(answer.reasoning) + "".join(
        paragraph(f"{modes()[code].remedy} (Lesson {modes()[code].lesson:0>2}.)", f"For {code}:")
        for code in sorted(answer.modes)
    )
