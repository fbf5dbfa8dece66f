"""Who&When (Zhang and others 2025, MIT): the step at which people say 184 real runs went wrong.

The runs answer benchmark questions that should not be republished, so only counts leave here.
"""

import json
from collections import Counter
from collections.abc import Iterator
from statistics import fmean, median
from typing import NamedTuple

import pandas as pd

from secondagent.readers.detectors import Lead, find_leads
from secondagent.readers.traces import read_trace
from tools.public_data import PublicData

TEAMS = {"algorithm-generated": "generated teams", "hand-crafted": "Magentic-One"}


class Failure(NamedTuple):
    team: str
    steps: int
    decisive: int  # from 1, where the files count from 0
    leads: tuple[Lead, ...]  # with their steps numbered as the annotators' were


def failures(public: PublicData) -> Iterator[Failure]:
    for name, file in public.files("who_and_when").items():
        if name.endswith(".json"):
            record, trace = json.loads(file.read_text(encoding="utf-8")), read_trace(file)
            texts = [message["content"] for message in record["history"]]
            # A trace has no step for an empty message, and has one for the system prompt.
            numbers = [number for number, text in enumerate(texts, 1) if text.strip()]
            numbers = [0] * (len(trace.steps) - len(numbers)) + numbers
            leads = tuple(x._replace(step=numbers[x.step - 1]) for x in find_leads(trace.steps))
            team = TEAMS[name.partition("/")[0]]
            yield Failure(team, len(texts), int(record["mistake_step"]) + 1, leads)


def _summary(runs: list[Failure]) -> dict[str, float]:
    [(guess, right)] = Counter(run.decisive for run in runs).most_common(1)
    return {
        "runs": len(runs),
        "median_steps": median(run.steps for run in runs),
        "median_decisive": median(run.decisive for run in runs),
        "in_first_half": sum(run.decisive - 1 < run.steps / 2 for run in runs),
        "random_step": fmean(1 / run.steps for run in runs),
        "constant_guess": guess,
        "constant_right": right,
        "with_lead": sum(bool(run.leads) for run in runs),
        "first_lead_right": sum(run.leads[0].step == run.decisive for run in runs if run.leads),
    }


def who_and_when(public: PublicData) -> pd.DataFrame:
    runs = list(failures(public))
    rows = {team: _summary([run for run in runs if run.team == team]) for team in TEAMS.values()}
    return pd.DataFrame.from_dict(rows, orient="index").round(4).rename_axis("teams")


TABLES = {"who_and_when": who_and_when}
