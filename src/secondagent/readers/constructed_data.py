"""Knows the course's invented runs and logs by their content, so that a copy is known too."""

import csv
from collections import defaultdict
from functools import cache

import numpy as np

from secondagent.readers.course import DATA
from secondagent.readers.evidence_files import Row


@cache
def _runs() -> list[list[Row]]:
    """The rows of each invented system."""
    systems = defaultdict(list)
    for path in (DATA / "example_outcomes.csv", *DATA.glob("case/*.csv")):
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            systems[path, row["system"]].append(row)
    return [*systems.values()]


def is_constructed_system(system: Row) -> bool:
    """For a system in an outcomes report."""
    return any(
        system["runs"] == len(runs)
        and np.isclose(system["usd_per_run"] or 0, np.mean([float(run["usd"]) for run in runs]))
        for runs in _runs()
    )


def has_constructed_session(sessions: list[Row]) -> bool:
    """For sessions in a usage report."""
    invented = {"constructed", *(run.get("trace") for runs in _runs() for run in runs)}
    return any(row["session"] in invented for row in sessions)
