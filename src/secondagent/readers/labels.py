"""The file that keeps a learner's labels, and how sets of labels compare."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from secondagent.models.agreement import cohen_kappa
from secondagent.models.arguments import one_count
from secondagent.readers.course import table
from secondagent.readers.traces import MissingFile, Trace, course_traces
from secondagent.support.paths import with_home
from secondagent.support.saving import lock_on, write_whole
from secondagent.support.text import decoded

VERSION = 1
MOST_BYTES = 20_000_000
_LOCK_SECONDS = 30
_LABEL_FIRST = "Save a label in the reader first."


@dataclass(frozen=True)
class Label:
    """No modes means no failure. Steps count from 1."""

    modes: frozenset[str]
    decisive: int | None

    def __str__(self) -> str:
        where = f" at step {self.decisive}" if self.decisive else ""
        return f"{' and '.join(sorted(self.modes))}{where}" if self.modes else "no failure"


class _Answer(BaseModel, extra="allow"):
    modes: list[str]
    decisive: int | None = Field(ge=1)


class _Entry(BaseModel, extra="allow"):
    title: str
    answers: list[_Answer] = Field(min_length=1)


class _Header(BaseModel, extra="allow"):
    format: Literal["secondagent-labels"]
    version: int = Field(ge=1)


class _File(_Header):
    traces: dict[str, _Entry]


@cache
def mode_codes() -> tuple[str, ...]:
    return tuple(table("mast_modes").index)


def _load(file: Path) -> _File:
    if not file.exists():
        return _File(format="secondagent-labels", version=VERSION, traces={})
    problem = "is not a labels file from the trace reader"
    try:
        if file.is_file() and file.stat().st_size <= MOST_BYTES:
            text = decoded(file.read_bytes())
            if _Header.model_validate_json(text).version > VERSION:
                raise ValueError(f"{file} is from a newer release of the course; update it.")
            problem = "is a damaged labels file"
            stored = _File.model_validate_json(text)
            answers = (answer for entry in stored.traces.values() for answer in entry.answers)
            unknown = {mode for answer in answers for mode in answer.modes} - {*mode_codes()}
            if not unknown:
                return stored
            problem += f" (there is no mode {min(unknown)!r})"
    except ValidationError as error:
        fault = error.errors()[0]
        problem += f" ({'.'.join(map(str, fault['loc'])) or 'contents'}: {fault['msg']})"
    raise ValueError(f"{file} {problem}.")


def _histories(stored: _File) -> dict[str, list[Label]]:
    return {
        id: [Label(frozenset(answer.modes), answer.decisive) for answer in entry.answers]
        for id, entry in stored.traces.items()
    }


def read_labels(path: str | Path) -> dict[str, list[Label]]:
    """Every answer given for each trace, oldest first. A file that is absent holds none."""
    return _histories(_load(with_home(path)))


def save_label(
    path: str | Path, trace: Trace, modes: Iterable[str], decisive: int | None = None
) -> dict[str, list[Label]]:
    """Add an answer to the file, keeping every earlier one, and return all that it now holds."""
    chosen = set(modes)
    if not chosen <= {*mode_codes()}:
        raise ValueError(f"modes must be a list of codes such as ['1.3']; got {modes!r}")
    if decisive is not None:
        decisive = one_count("decisive", decisive, most=len(trace.steps))
        if not chosen:
            raise ValueError("decisive must be None when there are no modes")
    answer = _Answer(modes=sorted(chosen), decisive=decisive)
    file = with_home(path).resolve()
    # Two notebooks must not read the same old file and each write their own new one.
    with lock_on(file, _LOCK_SECONDS):
        stored = _load(file)
        entry = stored.traces.setdefault(trace.id, _Entry(title=trace.title, answers=[answer]))
        if entry.answers[-1] != answer:
            entry.answers.append(answer)
        write_whole(file, stored.model_dump_json(indent=2).encode() + b"\n")
    return _histories(stored)


@dataclass(frozen=True, repr=False)
class Comparison:
    """`agreement` and `kappa` are over cells: one yes or no for each trace and mode."""

    names: tuple[str, str]
    traces: tuple[str, ...]
    agreement: float
    kappa: float
    # The traces whose modes differ, and those whose modes match but whose decisive steps differ.
    differences: dict[str, tuple[Label, Label]]
    step_differences: dict[str, tuple[Label, Label]]

    def __repr__(self) -> str:
        from secondagent.reports.labels import comparison_text

        return comparison_text(self)


def first_answers(path: str | Path, if_missing: str = _LABEL_FIRST) -> dict[str, Label]:
    """The answers that were given before any reasoning was seen."""
    file = with_home(path)
    if not file.exists():
        raise MissingFile(file, if_missing)
    return {id: answers[0] for id, answers in read_labels(file).items()}


def compare_labels(file_a: str | Path, file_b: str | Path | None = None) -> Comparison:
    """Compare two files' first answers, given before the reasoning was seen.

    Without `file_b`, the other side is the course's own labels, which a model made.
    """
    a = first_answers(file_a)
    if file_b is None:
        b = {t.id: Label(t.answer.modes, t.answer.decisive) for t in course_traces() if t.answer}
    else:
        b = first_answers(file_b, "Ask your colleague for their labels file, and copy it there.")
    names = str(file_a), "the course's labels (model-labelled)" if file_b is None else str(file_b)
    return _compare(names, a, b)


def _compare(names: tuple[str, str], a: dict[str, Label], b: dict[str, Label]) -> Comparison:
    pairs = {id: (a[id], b[id]) for id in sorted(a.keys() & b.keys())}
    if not pairs:
        raise ValueError(f"{names[0]} and {names[1]} have no trace in common.")
    cells_a, cells_b = (
        [mode in side[id].modes for id in pairs for mode in mode_codes()] for side in (a, b)
    )
    return Comparison(
        names=names,
        traces=tuple(pairs),
        agreement=sum(x == y for x, y in zip(cells_a, cells_b, strict=True)) / len(cells_a),
        kappa=cohen_kappa(cells_a, cells_b),
        differences={id: (x, y) for id, (x, y) in pairs.items() if x.modes != y.modes},
        step_differences={
            id: (x, y) for id, (x, y) in pairs.items() if x.modes == y.modes and x != y
        },
    )


@dataclass(frozen=True, repr=False)
class Room:
    """`agreement` and `kappa` are means over the pairs of people who have a trace in common."""

    people: int
    pairs: int
    agreement: float
    kappa: float
    votes: dict[str, Counter[str]]  # for each trace, how many people chose each set of modes
    left_out: tuple[str, ...]  # a sentence for each file that was not used

    def __repr__(self) -> str:
        from secondagent.reports.labels import room_text

        return room_text(self)


def compare_room(folder: str | Path) -> Room:
    """Compare first answers across a folder that holds one labels file for each person.

    A pair who both ticked nothing has no kappa, and counts only towards the raw agreement.
    """
    people, left_out = {}, []
    # Hidden files include the "._" twins that macOS leaves on a memory stick.
    for file in sorted(with_home(folder).glob("[!.]*")):
        try:
            people[file.name] = first_answers(file)
        except (OSError, ValueError) as error:  # one bad file must not hold up a class
            left_out.append(str(error))
    pairs = [
        _compare((a, b), people[a], people[b])
        for a, b in combinations(people, 2)
        if people[a].keys() & people[b].keys()
    ]
    if not pairs:
        problem = f"{folder} must be a folder with two or more labels files that share a trace."
        raise ValueError(" ".join([problem, *left_out]))
    votes: dict[str, Counter[str]] = {}
    for labels in people.values():
        for id, label in labels.items():
            votes.setdefault(id, Counter())[str(Label(label.modes, None))] += 1
    kappas = [pair.kappa for pair in pairs if not math.isnan(pair.kappa)]
    return Room(
        people=len(people),
        pairs=len(pairs),
        agreement=fmean(pair.agreement for pair in pairs),
        kappa=fmean(kappas) if kappas else math.nan,
        votes=dict(sorted(votes.items())),
        left_out=tuple(left_out),
    )
