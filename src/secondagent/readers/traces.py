"""Traces to label: the course's, constructed or recorded, and the learner's own."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from secondagent.formats.compression import opened, unpacked_name
from secondagent.formats.folders import files_under
from secondagent.formats.messages import NOBODY, Step
from secondagent.formats.plain_runs import plain_runs, text_of
from secondagent.formats.recognition import SUFFIXES, recognise
from secondagent.formats.records import Grade, Piece, Run, joined
from secondagent.formats.tool_kinds import with_kind
from secondagent.readers.course import DATA
from secondagent.readers.detectors import Lead
from secondagent.support.paths import with_home
from secondagent.support.progress import progress_line
from secondagent.support.saving import checksum

__all__ = ["Answer", "Step", "Trace", "course_trace", "course_traces", "read_trace"]

MOST_IN_ALL = 1_000_000_000  # bytes, unpacked, since every run is held in memory
_FIRST_FEW = 3


@dataclass(frozen=True)
class Answer:
    """The course's label. A clean trace has no modes and no decisive step; steps count from 1."""

    modes: frozenset[str]
    decisive: int | None
    reasoning: str


@dataclass(frozen=True, repr=False)
class Trace:
    """A run of a team. Displaying it shows neither `answer` nor `afterword`."""

    id: str
    title: str
    steps: tuple[Step, ...]
    origin: str
    task: str = ""
    team: Mapping[str, str] = field(default_factory=dict, hash=False)
    answer: Answer | None = None
    # What others have said of a trace that has no answer, shown once the learner has labelled it.
    afterword: str = ""
    grade: Grade | None = field(default=None, hash=False)  # the evaluation's own
    limit: str = ""  # the limit that stopped the run, if its file says that one did
    leads: tuple[Lead, ...] = ()  # where triage suggests looking

    def __repr__(self) -> str:
        from secondagent.reports.traces import trace_text

        return trace_text(self)

    def _repr_html_(self) -> str:
        from secondagent.reports.traces import trace_html

        return trace_html(self)


Source = Trace | str | Path


class MissingFile(FileNotFoundError):
    """Says where the file was looked for, which in a notebook is seldom obvious."""

    def __init__(self, file: Path, advice: str) -> None:
        super().__init__(f"There is no {file.name} in {file.absolute().parent}. {advice}")

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def _shipped(name: str) -> list[Trace]:
    document = tomllib.loads((DATA / "traces" / f"{name}.toml").read_text(encoding="utf-8"))
    return [
        Trace(
            id=entry["id"],
            title=entry["title"],
            steps=tuple(Step(*step) for step in entry["steps"]),
            origin=document["origin"],
            task=entry["task"],
            team=entry["team"],
            answer=Answer(frozenset(entry["modes"]), entry.get("decisive"), entry["reasoning"])
            if "modes" in entry
            else None,
        )
        for entry in document["trace"]
    ]


def course_traces() -> list[Trace]:
    """The traces that the reader offers, each with its answer: constructed, then recorded."""
    return _shipped("reader") + _shipped("recorded")


def course_trace(id: str) -> Trace:
    """One of the reader's traces, or one of the exercises' (x1 and so on, with no answer)."""
    groups = [_shipped(name) for name in ("reader", "recorded", "exercises")]
    for trace in (trace for group in groups for trace in group):
        if trace.id == id:
            return trace
    ranges = " or ".join(f"{group[0].id} to {group[-1].id}" for group in groups)
    raise ValueError(f"id must be one of {ranges}; got {id!r}")


def _trace(run: Run) -> Trace:
    """Its id is from its contents, so that a label follows it to another name or machine."""
    contents = repr((run.id.rpartition("#")[2], run.task, run.steps))
    if run.main_file:  # a session has one id, whether or not its workers' files are given too
        with suppress(ValueError):  # too large
            contents = text_of(run.main_file)
    id = f"own-{checksum(contents.encode())[:12]}"
    origin = " ".join(["Imported from a file.", *run.notes])
    steps = tuple(map(with_kind, run.steps))
    return Trace(id, run.id, steps, origin, run.task, grade=run.grade, limit=run.limit)


def _expanded(sources: list[Source], apart_from: Iterable[str | Path]) -> Iterator[Trace | Path]:
    """The sources in order, with each folder opened and each file once."""
    seen = {with_home(path).resolve() for path in apart_from}
    for source in sources:
        if isinstance(source, Trace):
            yield source
            continue
        if not isinstance(source, str | Path):
            raise ValueError("traces must hold traces, or the paths of files or folders")
        path = with_home(source)
        if not path.exists():
            raise MissingFile(path, "Check the name, or give its whole path.")
        files = map(Path, files_under(path, hidden=False)) if path.is_dir() else [path]
        for file in sorted(files, key=lambda file: file.parts):  # the same order on Windows
            if file.resolve() not in seen:
                seen.add(file.resolve())
                yield file


def _names(files: list[Path]) -> dict[Path, str]:
    """For each file, as much of its path as tells it from the others."""
    folders = [file.absolute().parent.parts for file in files]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 (these are whole parts)
    return {file: "/".join(file.absolute().parts[shared:]) for file in files}


def _may_be_trace(file: Path) -> bool:
    return unpacked_name(file.name).lower().endswith((*SUFFIXES, ".txt", ".md", ".log"))


def _check_size(files: Iterable[Path]) -> None:
    total = 0
    for file in files:
        with suppress(ValueError, OSError), opened(file) as unpacked:  # reading it will say why
            while total <= MOST_IN_ALL and (bite := unpacked.read(1 << 20)):
                total += len(bite)
    if total > MOST_IN_ALL:
        raise ValueError(
            f"These files hold over {MOST_IN_ALL / 1e6:,.0f} MB, and every run is kept in "
            "memory. Give fewer at a time."
        )


def _records(file: Path, name: str, stray: bool) -> Iterator[Trace | Run | Piece[Run]]:
    """A `stray` file was found in a folder, and not named itself."""
    if stray and not _may_be_trace(file):
        raise ValueError("its name is not that of a JSON or text file")
    if (format := recognise(file)) and format.gives("runs"):
        for record in format.module.runs(file):
            yield replace(record, id=f"{name}#{record.id}") if isinstance(record, Run) else record
        return
    runs = plain_runs(file, name)
    named = [step.agent != NOBODY for run in runs for step in run.steps]
    # A README opens with a title, and may well have a "Usage:" further down.
    if stray and not (named[0] if unpacked_name(name).lower().endswith(".md") else any(named)):
        raise ValueError("it is not laid out by speaker; give its path to read it anyway")
    yield from map(_trace, runs)


def _refusal(file: Path, error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        problem = f"its JSON is broken at line {error.lineno}, column {error.colno} ({error.msg})"
    elif isinstance(error, RecursionError):
        problem = "its JSON is nested hundreds of levels deep"
    else:
        problem = re.sub(rf"^{re.escape(str(file))}(?=[ ,])", "it", str(error)).rstrip(".")
    return f"Cannot read {file} as a trace: {problem}."


def gather_traces(
    sources: Source | Iterable[Source], apart_from: Iterable[str | Path] = ()
) -> tuple[list[Trace], list[str]]:
    """Every run in these files, folders and traces, and a sentence for each that was left out.

    A bad file is refused if it was named.
    """
    sources = [sources] if isinstance(sources, Source) else list(sources)
    given = list(_expanded(sources, apart_from))
    names = _names([file for file in given if isinstance(file, Path)])
    named = {with_home(path).resolve() for path in sources if not isinstance(path, Trace)}
    strays = {file for file in names if file.resolve() not in named}
    _check_size(file for file in names if file not in strays or _may_be_trace(file))
    records: list[Trace | Run | Piece[Run]] = []
    left_out = []
    with progress_line() as show:
        for number, source in enumerate(given, 1):
            if isinstance(source, Trace):
                records.append(source)
                continue
            before = len(records)
            try:
                for record in _records(source, names[source], source in strays):
                    records.append(record)
                    show(f"Reading file {number:,} of {len(given):,}, record {len(records):,}")
            except (ValueError, OSError, RecursionError) as error:
                if source not in strays:
                    raise ValueError(_refusal(source, error)) from None
                left_out.append(_refusal(source, error))
                del records[before:]
        traces = [record for record in records if isinstance(record, Trace)]
        for run in joined(record for record in records if not isinstance(record, Trace)):
            traces.append(_trace(run))
            show(f"Putting together run {len(traces):,}")
    left_out += [f"{trace.title} holds no messages." for trace in traces if not trace.steps]
    if not (traces := [trace for trace in traces if trace.steps]):
        problem = "traces must hold at least one run with messages, and none was found."
        raise ValueError(" ".join([problem, *left_out[:_FIRST_FEW]]))
    return traces, left_out


def read_trace(path: str | Path) -> Trace:
    """The learner's own trace, from a file that holds one run. See docs/traces.md."""
    traces, _ = gather_traces([path])
    if len(traces) > 1:
        raise ValueError(
            f"Cannot read {path} as one trace: it holds {len(traces):,} runs. "
            "Give it to trace_reader or triage."
        )
    return traces[0]
