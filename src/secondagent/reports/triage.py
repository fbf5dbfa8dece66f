"""The leads in a folder of runs, as text and as HTML."""

from collections.abc import Iterator

from secondagent.models.mode_rates import Failures
from secondagent.readers.triage import Judgement, Mode, Triage
from secondagent.reports.tables import Section, sections_html
from secondagent.support.wording import counted, printable, share_of, tags

_FIRST_LEADS, _FIRST_NOTES = 3, 12


def _failing(group: Failures | None, runs: int) -> str:
    if not group:
        return "-"
    return f"{group.rate:.0%}" + f" of {group.runs:,} graded" * (group.runs < runs)


def _verdict(mode: Mode) -> str:
    if not mode.with_lead or not mode.without:
        return ""
    if mode.with_lead.rate.low > mode.without.rate.high:
        return "fail more"
    return "fail less" if mode.with_lead.rate.high < mode.without.rate.low else "cannot tell"


def _modes(title: str, modes: dict[str, Mode], runs: int, graded: bool) -> Iterator[Section]:
    headings, rows, caption = ["Mode", "Runs"], [], ""
    if graded:
        headings += ["These fail", "Others fail", "These runs"]
        caption = (
            "Intervals are 95%, and a difference is named only where they do not overlap. It does "
            "not show a cause: a hard task may bring both the lead and the failure."
        )
    for code, mode in modes.items():
        row = [f"{code} {mode.name}", f"{mode.runs:,} ({share_of(mode.runs / runs)})"]
        if graded:
            row += [_failing(mode.with_lead, mode.runs), _failing(mode.without, runs - mode.runs)]
            row.append(_verdict(mode))
        rows.append(row)
    yield Section(title, headings, rows, caption)
    leads = [
        [code, trace.title, str(lead.step), lead.why]
        for code, mode in modes.items()
        for trace in mode.traces[:_FIRST_LEADS]
        for lead in trace.leads
    ]
    if leads:
        yield Section("The first of each, to read", ["Mode", "Run", "Step", "Lead"], leads)


def _judged(judge: Judgement, graded: bool) -> Iterator[Section]:
    if not judge.runs:
        return
    standing = "scored below" if judge.labelled else "unvalidated"
    title = f"Leads from {judge.model} in {counted(judge.runs, 'run')} ({standing})"
    yield from _modes(title, judge.modes, judge.runs, graded)
    if judge.labelled:
        rows = [
            [
                code,
                f"{score.caught} of {score.cases}",
                f"{score.false_alarms} of {score.others}",
                "-" if score.kappa is None else f"{score.kappa:.2f}",
                format(score.corrected, ".0%") if score.corrected else "unvalidated",
            ]
            for code, score in judge.scores.items()
        ]
        kappa = "undefined" if judge.kappa is None else f"{judge.kappa:.2f}"
        yield Section(
            f"The judge against your labels of {counted(judge.labelled, 'run')}: kappa {kappa}",
            ["Mode", "Caught", "False alarms", "Kappa", "Corrected share of runs"],
            rows,
            "A mode stays unvalidated until your labels show the judge beating a coin on it. The "
            "correction holds only if you picked the runs to label at random.",
        )


def _sections(found: Triage) -> Iterator[Section]:
    title = f"Leads from code in {counted(found.runs, 'run')}"
    yield from _modes(title, found.modes, found.runs, bool(found.graded))
    if found.judge:
        yield from _judged(found.judge, bool(found.graded))


def _paragraphs(found: Triage) -> Iterator[str]:
    yield "A lead is a place to start reading, and may be a false alarm."
    yield f"Not looked for{' by code' * bool(found.judge)}: {', '.join(found.not_looked_for)}."
    if not found.graded:
        yield "A common mode may be harmless. Give outcomes to see whether its runs fail more."
    yield from map(printable, found.judge.notes if found.judge else [])
    yield from map(printable, found.notes[:_FIRST_NOTES])
    if found.notes[_FIRST_NOTES:]:
        yield f"--json and .notes have {counted(len(found.notes) - _FIRST_NOTES, 'more note')}."


def triage_text(found: Triage) -> str:
    lines = []
    for title, headings, rows, caption in _sections(found):
        cells = [[*map(printable, row)] for row in (headings, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
        lines += [printable(title), *table, *filter(None, [caption]), ""]
    return "\n".join([*lines, *_paragraphs(found)])


def triage_html(found: Triage) -> str:
    return sections_html(_sections(found)) + tags("p", _paragraphs(found))
