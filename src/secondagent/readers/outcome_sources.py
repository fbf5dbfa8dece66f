"""Whatever holds graded runs, as tables whose columns have the course's names."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from secondagent.formats.columns import Columns, file_columns, frame_columns
from secondagent.formats.compression import unpacked_name
from secondagent.formats.recognition import recognise, titles
from secondagent.formats.tables import NoHeaderError
from secondagent.formats.trial_file import is_trial_file
from secondagent.models.runs import AMOUNTS
from secondagent.readers.evaluations import Evaluation, evaluation_tables
from secondagent.readers.trials import Trial, read_trial
from secondagent.support.paths import with_home
from secondagent.support.wording import first_few

SPELLINGS = {
    "task": ("task id",),
    "system": (),
    "passed": ("pass",),
    "run": ("run id",),
    "answer": (),
    "family": (),
    "cluster": (),
    "usd": ("cost usd",),
    "tokens": ("total tokens",),
    "seconds": (),
}
# Headings whose unit is in doubt, so that they are pointed out and not read.
_LOOKALIKES = dict.fromkeys(("cost", "total_cost", "dollars", "price"), "usd")
_LOOKALIKES |= dict.fromkeys(("duration", "duration_s", "latency", "elapsed"), "seconds")

Source: TypeAlias = "str | PathLike[str] | pd.DataFrame | Trial"
# A pair gives a source's system a name, as a mapping does for several.
Sources: TypeAlias = "Source | Sequence[Source | tuple[str, Source]] | Mapping[str, Any]"


def _graded_log(path: Path) -> bool:
    return path.is_file() and bool((format := recognise(path)) and format.gives("grades"))


def _logs_in(folder: Path, notes: list[str]) -> list[Path]:
    entries = sorted(folder.iterdir())
    if not (logs := [*filter(_graded_log, entries)]):
        kinds = " or ".join(titles("grades"))
        raise ValueError(f"{folder} is a folder, and no file in it is {kinds}; name the files")
    if others := [e.name for e in entries if e not in logs and not e.name.startswith(".")]:
        notes.append(
            f"In {folder}, only the evaluation logs were read. Name any of these that has results "
            f"too: {first_few(others)}."
        )
    return logs


def _listed(sources: Any, name: str | None, notes: list[str]) -> Iterator[tuple[str | None, Any]]:
    """Each DataFrame, trial or file, with the name that was given to it."""
    if isinstance(sources, pd.DataFrame | Trial):
        yield name, sources
    elif isinstance(sources, str | PathLike):
        if (path := with_home(sources)).is_file():
            yield name, path
        elif path.is_dir():
            yield from ((name, log) for log in _logs_in(path, notes))
        else:
            raise ValueError(f"{path} is {'not a file' if path.exists() else 'not there'}")
    elif isinstance(sources, Mapping):
        for given, source in sources.items():
            yield from _listed(source, str(given), notes)
    elif isinstance(sources, list | tuple) and sources:
        for source in sources:
            is_named = isinstance(source, tuple) and len(source) == 2
            given, own = source if is_named else (name, source)
            yield from _listed(own, given, notes)
    else:
        raise ValueError(
            f"source must be a path, a DataFrame, a trial or a list of them; got {type(sources)}"
        )


def _table(source: Any, chosen: Mapping[str, str], sheet: str | None) -> Columns:
    """With text made tidy, and amounts still as they were written unless they are sums."""
    # Quoted, so that a heading of the user's is never taken for a name of ours.
    parts = {name: [repr(part.strip()) for part in own.split("+")] for name, own in chosen.items()}
    theirs = dict.fromkeys((part for own in parts.values() for part in own), ())
    spellings = {name: others for name, others in SPELLINGS.items() if name not in parts}
    spellings |= dict.fromkeys(_LOOKALIKES, ()) | theirs
    required = [[name] for name in ("task", "passed", *theirs) if name not in parts]
    try:
        if isinstance(source, Path):
            table = file_columns(source, sheet, spellings, required)
        else:
            table = frame_columns(source, spellings, required)
    except NoHeaderError as problem:
        hint = ". --column passed=reward, for example, says which of yours stands for one"
        needs_hint = not chosen and "lacks" in str(problem)
        raise ValueError(f"{problem}{hint if needs_hint else ''}") from None
    columns = {}
    for name, own in ({name: [name] for name in SPELLINGS if name in table.frame} | parts).items():
        if len(own) == 1:
            columns[name] = table.frame[own[0]].array if name in AMOUNTS else table.texts(own[0])
        elif name in AMOUNTS:
            columns[name] = sum(table.amounts(part, name == "tokens") for part in own)
        else:
            cells = zip(*map(table.texts, own), strict=True)
            columns[name] = pd.Categorical(["/".join(row) if any(row) else "" for row in cells])
    table.notes += [
        f"The column {heading} was not read. If it is in {ours}, give --column {ours}={heading}."
        for heading, ours in _LOOKALIKES.items()
        if heading in table.frame and ours not in columns
    ]
    table.frame = pd.DataFrame(columns, table.frame.index)
    return table


def _names_of(paths: list[Path]) -> dict[Path, str]:
    """Each path without the beginning and the end that all of them share."""
    parts = [[*path.resolve().parent.parts, Path(unpacked_name(path.name)).stem] for path in paths]
    start, end = (
        len([*takewhile(lambda level: len({*level}) == 1, zip(*ordered, strict=False))])
        for ordered in (parts, [own[::-1] for own in parts])
    )
    return {
        path: "/".join(own[start : len(own) - end] or own[-1:])
        for path, own in zip(paths, parts, strict=True)
    }


def _name_system(table: Columns, given: str | None, default: str | None) -> None:
    frame = table.frame
    if "system" in frame:
        names = [name for name in frame.system.cat.categories if name]
        if given is not None:
            renamed = {name: f"{given}: {name}" if len(names) > 1 else given for name in names}
            frame["system"] = frame.system.cat.rename_categories(renamed)
        return
    key = [name for name in ("task", "run") if name in frame]
    # Rows for several systems, under a heading that is not ours, must not pass for repeats.
    if given is None and (default is None or frame[frame.task != ""].duplicated(key).any()):
        raise ValueError(
            f"{table.source} lacks these columns: system. Say which it is with --column "
            "system=NAME or, if all the rows are one system's, name it with NAME=FILE"
        )
    is_filled = (frame.task != "") | (frame.passed != "")
    frame["system"] = pd.Categorical.from_codes(is_filled.astype(int), ["", given or default])


def read_tables(
    sources: Sources, chosen: Mapping[str, str], sheet: str | None, family: str | None
) -> list[Columns]:
    if unknown := [name for name in chosen if name not in SPELLINGS]:
        raise ValueError(f"{unknown[0]!r} is not one of the columns {', '.join(SPELLINGS)}")
    tables: list[tuple[str | None, Path | None, Columns]] = []
    logs, seen, passed_over = [], set(), list[str]()
    for name, source in _listed(sources, None, passed_over):
        if name is not None and not name.strip():
            raise ValueError("a system's name is empty")
        if path := source if isinstance(source, Path) else None:
            if path.resolve() in seen:
                raise ValueError(f"{path} is given twice")
            seen.add(path.resolve())
            if is_trial_file(path):
                source = read_trial(path)
            elif format := recognise(path):
                if not format.gives("grades"):
                    raise ValueError(f"{path} is {format.title}, which holds no grades")
                logs.append(Evaluation(path, name, list(format.module.grades(path))))
                continue
        if isinstance(source, Trial):
            table = _table(source.outcomes, chosen, None)
            table.source, table.notes = str(path or "the trial"), source.notes(family)
            table.warnings, table.exact = source.warnings(family), True
        else:
            table = _table(source, chosen, sheet)
        tables.append((name, path, table))
    nameless = [path for name, path, t in tables if path and not name and "system" not in t.frame]
    defaults = _names_of(nameless)
    for name, path, table in tables:
        _name_system(table, name, defaults.get(path) if path else None)
    found = [table for _, _, table in tables]
    # A log's own columns are known, so the choices are for the tables beside it, if there are any.
    others = {} if tables else {name: own for name, own in chosen.items() if name != "passed"}
    for path, frame, notes in evaluation_tables(logs, chosen.get("passed")):
        found.append(table := _table(frame, others, None))
        table.source, table.unit, table.notes = str(path), "sample", notes
    for table in found:
        table.notes += passed_over
    return found
