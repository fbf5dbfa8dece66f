"""Leads on MAST's modes in a folder of runs, and whether the runs that have them fail more."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from secondagent.formats.recognition import recognise
from secondagent.formats.tool_kinds import KINDS, kind_of, tool_name
from secondagent.models.mode_rates import Failures, Graded, Score, failures
from secondagent.readers.course import table
from secondagent.readers.detectors import DETECTORS, Lead, find_leads
from secondagent.readers.trace_outcomes import from_grades, from_table
from secondagent.readers.traces import Source, Trace, gather_traces
from secondagent.support.paths import with_home
from secondagent.support.progress import progress_line
from secondagent.support.wording import first_few

if TYPE_CHECKING:
    import pandas as pd

    from secondagent.views.trace_reader import TraceReader

VERSION = 1


class Mode(NamedTuple):
    name: str
    traces: list[Trace]  # each with its lead for this mode alone
    with_lead: Failures | None
    without: Failures | None

    @property
    def runs(self) -> int:
        return len(self.traces)


class Judgement(NamedTuple):
    model: str
    runs: int  # that it gave a usable answer for
    modes: dict[str, Mode]
    labelled: int  # of those runs, by the user
    kappa: float | None
    scores: dict[str, Score]
    stopped: str | None  # why, if there are runs still to send
    notes: list[str]


def tally(
    codes: Iterable[str],
    traces: Sequence[Trace],
    leads: Mapping[int, Sequence[Lead]],
    graded: Mapping[int, Graded],
) -> dict[str, Mode]:
    """`leads` and `graded` go by a run's place in `traces`. Only the runs in `leads` count."""
    names, modes = table("mast_modes")["name"], {}
    for code in codes:
        found = {n: lead for n, some in leads.items() for lead in some if lead.mode == code}
        modes[code] = Mode(
            names[code],
            [replace(traces[n], leads=(lead,)) for n, lead in found.items()],
            failures(graded[n] for n in found if n in graded),
            failures(graded[n] for n in leads if n in graded and n not in found),
        )
    return modes


def _plain(value: Any) -> Any:
    if isinstance(value, Mode):
        leads = [
            {"trace": trace.title, "id": trace.id, "step": lead.step, "why": lead.why}
            for trace in value.traces
            for lead in trace.leads
        ]
        rates = {"with_lead": _plain(value.with_lead), "without": _plain(value.without)}
        return {"name": value.name, "runs": value.runs, **rates, "leads": leads}
    fields = value._asdict() if hasattr(value, "_asdict") else value
    return {k: _plain(v) for k, v in fields.items()} if isinstance(fields, dict) else value


@dataclass(frozen=True, repr=False)
class Triage:
    traces: list[Trace]  # each with its leads
    modes: dict[str, Mode]
    graded: dict[int, Graded]
    notes: list[str]
    judge: Judgement | None = None

    @property
    def runs(self) -> int:
        return len(self.traces)

    @property
    def not_looked_for(self) -> list[str]:
        """The modes that code cannot see."""
        return [code for code in table("mast_modes").index if code not in self.modes]

    def reader(
        self, mode: str | None = None, *, judge: bool = False, labels: str | Path = "my_labels.json"
    ) -> "TraceReader":
        """The runs with a lead for this mode, or for any, each opened at the lead's step."""
        from secondagent.views.trace_reader import trace_reader

        modes = (self.judge.modes if self.judge else {}) if judge else self.modes
        if mode is None and not judge:
            chosen = [trace for trace in self.traces if trace.leads]
        elif mode in modes:
            chosen = modes[mode].traces
        else:
            raise ValueError(f"mode must be one that was looked for: {[*modes]}; got {mode!r}")
        if not chosen:
            raise ValueError(f"No run has a lead for {mode or 'any mode'}.")
        return trace_reader(chosen, labels)

    def as_dict(self) -> dict[str, Any]:
        fields = ("runs", "modes", "not_looked_for", "judge", "notes")
        header = {"format": "secondagent-traces", "version": VERSION}
        names = {"traces": [trace.title for trace in self.traces]}
        return header | {name: _plain(getattr(self, name)) for name in fields} | names

    def __repr__(self) -> str:
        from secondagent.reports.triage import triage_text

        return triage_text(self)

    def _repr_html_(self) -> str:
        from secondagent.reports.triage import triage_html

        return triage_html(self)


def _with_kinds(traces: list[Trace], tools: Mapping[str, str]) -> tuple[list[Trace], list[str]]:
    """The traces with the user's word on what their tools do, and the tools still in doubt."""
    calls = {tool_name(s.text): s for trace in traces for s in trace.steps if s.action in KINDS}
    for name, kind in tools.items():
        if kind not in KINDS:
            raise ValueError(f"a tool's kind must be read, write or check; got {kind!r}")
        if name not in calls:
            raise ValueError(f"No run calls {name!r}. They call {', '.join(sorted(calls)[:20])}.")
    for index, trace in enumerate(traces if tools else ()):
        steps = (
            replace(s, action=tools.get(tool_name(s.text), s.action)) if s.action in KINDS else s
            for s in trace.steps
        )
        traces[index] = replace(trace, steps=tuple(steps))
    guessed = (n for n, s in calls.items() if s.action == "read" and not kind_of(s.text))
    return traces, sorted(name for name in guessed if name not in tools and " " not in name)


def triage(
    traces: Source | Iterable[Source],
    outcomes: "str | Path | pd.DataFrame | None" = None,
    *,
    system: str | None = None,
    tools: Mapping[str, str] | None = None,
) -> Triage:
    """Look for leads in files, folders or traces. Nothing is sent anywhere.

    `outcomes` is a table with the columns trace and passed, and `system` picks that system's rows.
    `tools` says what a tool does where its name does not, as in {"refund": "write"}.
    """
    if system is not None and outcomes is None:
        raise ValueError("A system picks rows from a table of outcomes, and none was given.")
    table_file = [outcomes] if isinstance(outcomes, str | Path) else []
    for file in map(with_home, table_file):
        if file.is_file() and (format := recognise(file)):
            raise ValueError(
                f"{file} is {format.title}, and outcomes must be a table. Give a log among the "
                "traces, with no outcomes, and its own grades are used."
            )
    runs, left_out = gather_traces(traces, apart_from=table_file)
    runs, guessed = _with_kinds(runs, tools or {})
    graded, joined_by = (
        from_grades(runs) if outcomes is None else from_table(outcomes, runs, system)
    )
    with progress_line() as show:
        for index, run in enumerate(runs):
            show(f"Looking at run {index + 1:,} of {len(runs):,}")
            runs[index] = replace(run, leads=find_leads(run.steps, run.limit))
    notes = [joined_by] if joined_by else []
    if len({task for task, _ in graded.values()}) < len(graded):
        notes.append("Some runs share a task. Each task counts once in a rate, at its runs' mean.")
    failed = [runs[index] for index in sorted(graded) if not graded[index].passed]
    if unexplained := [run.title for run in failed if not run.leads]:
        notes.append(
            f"Failed runs with no lead, to read next: {len(unexplained):,} of {len(failed):,}, "
            f"such as {', '.join(unexplained[:3])}."
        )
    if talk := sum(not any(step.action in KINDS for step in run.steps) for run in runs):
        notes.append(f"3.2 cannot be seen in runs that record no tool call: {talk:,}.")
    if guessed:
        notes.append(
            f"Taken to change and test nothing: {first_few(guessed, 10)}. If that is wrong, say "
            '--tool NAME=write or NAME=check (in Python, tools={"NAME": "write"}).'
        )
    modes = tally(DETECTORS, runs, {n: run.leads for n, run in enumerate(runs)}, graded)
    return Triage(runs, modes, graded, notes + [f"Left out: {why}" for why in left_out])
