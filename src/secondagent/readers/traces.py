"""Traces to label: the course's, constructed or recorded, and the learner's own."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from secondagent.formats.compression import is_compressed, opened, unpacked_name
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

__all__ = ["Answer", "Step", "Trace", "course_trace", "course_traces", "read_trace"]

MOST_IN_ALL = 1_000_000_000  # bytes, unpacked, since every run is held in memory
_WORTH_OPENING = (*SUFFIXES, ".txt", ".md", ".log")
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


def _id(text: str) -> str:
    """From the contents, so that a label follows its trace to another name or machine."""
    return f"own-{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def _trace(run: Run, id: str = "") -> Trace:
    origin = " ".join(["Imported from a file.", *run.notes])
    id = id or _id(repr((run.id.rpartition("#")[2], run.task, run.steps)))
    steps = tuple(map(with_kind, run.steps))
    return Trace(id, run.id, steps, origin, run.task, grade=run.grade, limit=run.limit)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
        return
    except json.JSONDecodeError as error:
        problem = f"its JSON is broken at line {error.lineno}, column {error.colno} ({error.msg})"
    except RecursionError:
        problem = "its JSON is nested hundreds of levels deep"
    except (ValueError, OSError) as error:
        problem = re.sub(rf"^{re.escape(str(file))}(?=[ ,])", "it", str(error)).rstrip(".")
    raise ValueError(f"Cannot read {file} as a trace: {problem}.")


class _File(NamedTuple):
    path: Path
    stray: bool  # found in a folder, and not named itself
    name: str = ""

    @property
    def is_worth_opening(self) -> bool:
        return not self.stray or unpacked_name(self.name).lower().endswith(_WORTH_OPENING)


def _sizes(file: Path) -> Iterator[int]:
    """The file's bytes, in bites if it has to be unpacked to learn them."""
    with suppress(ValueError, OSError):  # reading it will say what is wrong
        if not is_compressed(file):
            yield file.stat().st_size
            return
        with opened(file) as unpacked:
            yield from map(len, iter(lambda: unpacked.read(1 << 20), b""))


def _check_size(sources: list[Trace | _File]) -> None:
    files = (file.path for file in sources if isinstance(file, _File) and file.is_worth_opening)
    if any(total > MOST_IN_ALL for total in accumulate(n for f in files for n in _sizes(f))):
        raise ValueError(
            f"These files hold over {MOST_IN_ALL / 1e6:,.0f} MB, and every run is kept in "
            "memory. Give fewer at a time."
        )


def _expanded(
    sources: Source | Iterable[Source], apart_from: Iterable[str | Path]
) -> list[Trace | _File]:
    """The sources in order, with each folder opened and each file once."""
    found: list[Trace | _File] = []
    seen = {with_home(path).resolve() for path in apart_from}
    for source in [sources] if isinstance(sources, Source) else sources:
        if isinstance(source, Trace):
            found.append(source)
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
                found.append(_File(file, file != path))
    # A file's name is as much of its path as tells it from the others.
    folders = [file.path.absolute().parent.parts for file in found if isinstance(file, _File)]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 (these are whole parts)
    return [
        f._replace(name="/".join(f.path.absolute().parts[shared:])) if isinstance(f, _File) else f
        for f in found
    ]


class Gathered(NamedTuple):
    traces: list[Trace]
    left_out: list[str]  # a sentence for each file or run that was not used


def _records(source: _File) -> Iterator[Trace | Run | Piece[Run]]:
    file, stray, name = source
    if not source.is_worth_opening:
        raise ValueError("its name is not that of a JSON or text file")
    if (format := recognise(file)) and format.gives("runs"):
        for record in format.module.runs(file):
            yield replace(record, id=f"{name}#{record.id}") if isinstance(record, Run) else record
        return
    traces = [_trace(run, _main_files_id(run)) for run in plain_runs(file, name)]
    named = [step.agent != NOBODY for trace in traces for step in trace.steps]
    # A README opens with a title, and may well have a "Usage:" further down.
    if stray and not (named[0] if unpacked_name(name).lower().endswith(".md") else any(named)):
        raise ValueError("it is not laid out by speaker; give its path to read it anyway")
    yield from traces


def _main_files_id(run: Run) -> str:
    """So that a session has one id, whether or not its workers' files are given too."""
    with suppress(ValueError):  # too large
        return _id(text_of(run.main_file)) if run.main_file else ""
    return ""


def gather_traces(
    sources: Source | Iterable[Source], apart_from: Iterable[str | Path] = ()
) -> Gathered:
    """Every run in these files, folders and traces. A bad file is refused if it was named."""
    given, left_out = _expanded(sources, apart_from), []
    _check_size(given)
    records: list[Trace | Run | Piece[Run]] = []
    with progress_line() as show:
        for number, source in enumerate(given, 1):
            if isinstance(source, Trace):
                records.append(source)
                continue
            before = len(records)
            try:
                with _reading(source.path):
                    for record in _records(source):
                        records.append(record)
                        show(f"Reading file {number:,} of {len(given):,}, record {len(records):,}")
            except ValueError as error:
                if not source.stray:
                    raise
                left_out.append(str(error))
                del records[before:]
        traces = [record for record in records if isinstance(record, Trace)]
        for run in joined(record for record in records if not isinstance(record, Trace)):
            traces.append(_trace(run, _main_files_id(run)))
            show(f"Putting together run {len(traces):,}")
    left_out += [f"{trace.title} holds no messages." for trace in traces if not trace.steps]
    if not (traces := [trace for trace in traces if trace.steps]):
        problem = "traces must hold at least one run with messages, and none was found."
        raise ValueError(" ".join([problem, *left_out[:_FIRST_FEW]]))
    return Gathered(traces, left_out)


def read_trace(path: str | Path) -> Trace:
    """The learner's own trace, from a file that holds one run. See docs/traces.md."""
    traces = gather_traces([path]).traces
    if len(traces) > 1:
        raise ValueError(
            f"Cannot read {path} as one trace: it holds {len(traces):,} runs. "
            "Give it to trace_reader or triage."
        )
    return traces[0]
