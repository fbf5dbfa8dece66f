"""The grades in evaluation tools' logs as tables of runs, with a name for each system."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from secondagent.formats.records import Grade

ERROR = "error: "  # begins the grade of a run that has none because it crashed

Settings: TypeAlias = tuple[tuple[str, str], ...]


class Evaluation(NamedTuple):
    path: Path
    name: str | None  # given by hand
    grades: list[Grade]


def _settings(grade: Grade) -> Settings:
    return tuple(grade.settings.items())


def _names(systems: Mapping[Settings, set[str]]) -> dict[Settings, str]:
    """By their sets of tasks if each has its own, or else the first settings that tell them apart.

    `systems` holds the names of each one's sets. Settings come most telling first.
    """
    families = [family for own in systems.values() for family in own]
    if 1 < len(systems) == len(families) == len({*families} - {""}):
        return dict(zip(systems, families, strict=True))
    values, telling = [dict(system) for system in systems], list[str]()

    def kinds(keys: list[str]) -> int:
        return len({tuple(own.get(key) for key in keys) for own in values})

    keys = [*dict.fromkeys(key for own in values for key in own)]
    for key in keys:
        if kinds([*telling, key]) > kinds(telling):
            telling.append(key)

    def name(own: dict[str, str]) -> str:
        first, *rest = (
            own[key] if key in keys[:2] and own.get(key) else f"{key}={own.get(key)}"
            for key in telling or keys[:1]
        )
        return f"{first} ({', '.join(rest)})" if rest else first

    return {system: name(dict(system)) if keys else "system" for system in systems}


def _scorer(log: Evaluation, chosen: str | None) -> str:
    scorers = [*dict.fromkeys(name for grade in log.grades for name in grade.scores)]
    if not scorers:
        raise ValueError(f"{log.path} has no graded results")
    if chosen in scorers or (chosen is None and len(scorers) == 1):
        return chosen or scorers[0]
    raise ValueError(
        f"{log.path} has the scores {', '.join(map(repr, scorers))}; choose one with "
        "--column passed=NAME (columns={'passed': NAME} in Python)"
    )


def _priced(grades: Sequence[Grade]) -> tuple[list[float | None], list[str]]:
    """Each run's dollars, which are unknown if any of its calls' are, and notes on them."""
    from secondagent.readers.prices import PRICE_DATE, price_of  # which a table need not wait for

    dollars, listed, unpriced = [], False, set()
    for grade in grades:
        usd = grade.usd
        if usd is None and grade.usage:
            usd, listed = 0.0, True
            on = datetime.fromtimestamp(grade.time, UTC) if grade.time else PRICE_DATE
            for model, given, written, read, output in grade.usage:
                price = price_of(
                    model, input=given, cache_write=written, cache_read=read, output=output, on=on
                )
                if price is None:
                    unpriced.add(model)
                    usd = None
                    break
                usd += price
        dollars.append(usd)
    if unpriced:
        models = ", ".join(sorted(unpriced)[:5])
        return dollars, [f"No price is known for {models}, so runs that used it have no dollars."]
    return dollars, ["Dollars are the tokens at list prices."] * listed


def _systems(logs: Sequence[Evaluation]) -> list[list[str]]:
    """The system of each grade of each log."""
    groups: dict[str | None, dict[Settings, set[str]]] = defaultdict(lambda: defaultdict(set))
    for log in logs:
        for grade in log.grades:
            groups[log.name][_settings(grade)].add(grade.family)
    names = {given: _names(systems) for given, systems in groups.items()}

    def named(log: Evaluation) -> list[str]:
        own = [names[log.name][_settings(grade)] for grade in log.grades]
        if log.name is None:
            return own
        return [f"{log.name}: {name}" for name in own] if len({*own}) > 1 else [log.name] * len(own)

    return [named(log) for log in logs]


def evaluation_tables(
    logs: Sequence[Evaluation], scorer: str | None
) -> Iterator[tuple[Path, pd.DataFrame, list[str]]]:
    """Each log's runs, and notes on them."""
    systems, families = _systems(logs), defaultdict(set)
    for log, names in zip(logs, systems, strict=True):
        for grade, name in zip(log.grades, names, strict=True):
            families[name].add(grade.family)
    # Two designs are often two named tasks on one data set, whose samples must still be paired.
    qualified = any(len(own) > 1 for own in families.values())
    met: set[tuple[str, str]] = set()
    for log, names in zip(logs, systems, strict=True):
        score, (dollars, notes) = _scorer(log, scorer), _priced(log.grades)
        # A second copy of a log has the same run numbers, and so is counted once.
        first = next(n for n, other in enumerate(logs) if other.grades == log.grades)
        rows = [
            {
                "task": f"{grade.family}/{grade.task}" if qualified else grade.task,
                "system": name,
                "run": f"{first} {grade.repeat}",
                "passed": grade.scores.get(score, grade.error and ERROR + grade.error),
                "family": grade.family,
                "answer": grade.answer,
                "usd": usd,
                "tokens": grade.tokens,
                "seconds": grade.seconds,
            }
            for grade, name, usd in zip(log.grades, names, dollars, strict=True)
        ]
        own = {(name, grade.family) for name, grade in zip(names, log.grades, strict=True)}
        if log.name is None and own & met:
            notes.append(
                "Its settings are an earlier file's, so its runs count as more repeats of that "
                "system. If it is another system, name each with NAME=FILE."
            )
        if met and not qualified and {f for _, f in own}.isdisjoint(f for _, f in met):
            notes.append(
                "Its set of tasks has another name than the earlier files', and samples are "
                "paired by their ids. Make sure that they are the same samples."
            )
        met |= own
        labels = [f"{grade.task[:40]} (run {grade.repeat})" for grade in log.grades]
        yield log.path, pd.DataFrame(rows, labels), notes
