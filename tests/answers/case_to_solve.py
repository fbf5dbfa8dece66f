"""Worked out from the raw files, with none of the course's readers."""

import gzip
import json
import tomllib
from collections import Counter
from functools import cache

import pandas as pd

from secondagent.readers.course import DATA

CASE = DATA / "case"
TEAM, SOLO = (pd.read_csv(CASE / f"{n}.csv", index_col=0) for n in ("orchestrator", "one_agent"))
FAILED = ~TEAM.passed


@cache
def lines():
    text = gzip.decompress((CASE / "orchestrator.jsonl.gz").read_bytes()).decode()
    return pd.Series(text.splitlines(), TEAM.index)


def repeated():
    return lines().str.count('"execute_tool refund"') > 1


def ignored():
    return lines().str.contains("Closest precedent") & ~lines().str.contains("in line with")


def history_share():
    dollars = Counter()
    for line in lines():
        spans = json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"]
        names = {span["spanId"]: span["name"].split()[1] for span in spans}
        for span in (span for span in spans if span["name"].startswith("chat")):
            values = (each["value"].get("intValue") for each in span["attributes"])
            given, read, written, output = map(int, filter(None, values))
            units = (given - read - written) + read / 10 + 1.25 * written + 5 * output
            dollars[names[span["parentSpanId"]]] += units * (3 if "sonnet" in span["name"] else 1)
    return dollars["history"] / dollars.total()


def gap():
    """Unpaired, on all the trade claims, where the solution pairs them."""
    return TEAM.passed.mean() - SOLO.passed[SOLO.family == "trade"].mean()


def monthly():
    stakes = tomllib.loads((CASE / "stakes.toml").read_text(encoding="utf-8"))["inputs"]
    tokens = TEAM.usd.mean() - SOLO.usd[SOLO.family == "trade"].mean()
    each = gap() * stakes["defect_cost"][1] - tokens
    return each * stakes["jobs_per_month"] - stakes["upkeep"][1]


RIGHT = {
    "change_in_failures": gap,
    "commonest_mode": lambda: [2.5, FAILED[ignored()].mean() - FAILED[~ignored()].mean()],
    "mode_to_fix": lambda: ("1.3 Step Repetition", repeated()[FAILED].mean()),
    "harmful_tool": lambda: (" Refund", round((TEAM.paid - TEAM.due)[repeated()].sum(), -3)),
    "biggest_spender": lambda: ("history", history_share()),
    "system_to_run": lambda: ("Orchestrator", monthly()),
}
WRONG = {
    "change_in_failures": {
        "dashboard's gap": lambda: TEAM.passed.mean() - SOLO.passed.mean(),
        "like with like": lambda: TEAM.passed.mean() - SOLO.passed[SOLO.family == "home"].mean(),
        "the sign": lambda: -gap(),
        "percentage": lambda: 100 * gap(),
        "one number": lambda: (0.22, 0.12, 0.32),
    },
    "commonest_mode": {
        "How often do the others": lambda: ("2.5", FAILED[ignored()].mean()),
        "how common": lambda: ("2.5", ignored().mean()),
        "two things": lambda: "2.5",
        "a ratio": lambda: ("2.5", FAILED[ignored()].mean() / FAILED[~ignored()].mean()),
    },
    "mode_to_fix": {
        "runs that passed": lambda: ("2.5", ignored()[FAILED].mean()),
        "cured them all": lambda: ("1.5", 0.11),
        "Turn the question round": lambda: ("1.3", FAILED[repeated()].mean()),
        "mixes": lambda: ("1.3", FAILED[repeated()].sum() / (FAILED.sum() + (~SOLO.passed).sum())),
    },
    "harmful_tool": {
        "hands work over": lambda: ("delegate", 15_000),
        "an agent": lambda: ("payments", 15_000),
        "two things": lambda: "refund",
        "some of it was due": lambda: ("refund", TEAM.paid[repeated()].sum()),
        "for one run": lambda: ("refund", (TEAM.paid - TEAM.due)[repeated()].mean()),
    },
    "biggest_spender": {
        "price times quantity": lambda: ("lead", 0.08),
        "its dollars. What share": lambda: ("history", 46.76),
        "not its tokens": lambda: ("history", 0.70),
    },
    "system_to_run": {
        "wrong payments": lambda: ("one agent", 1_200),
        "only a trial": lambda: ("repaired orchestrator", 9_500),
        "for one claim": lambda: ("orchestrator", monthly() / 3_000),
    },
}
