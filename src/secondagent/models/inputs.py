"""Everything that the calculator can be told: each input's meaning, limits and default range."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from secondagent.models.arguments import Floats
from secondagent.models.meter import Meter
from secondagent.models.topologies import MOST_TURNS, Setting

SPREAD = 1.96  # standard deviations from a likely value to either end of its 95% range
_LARGEST = 1e9


@dataclass(frozen=True)
class Quantity:
    """A likely value inside its 95% range.

    `measured` says how it was, and `constructed` names invented data that stand in for a
    measurement. An assumption has neither. `replaced` is what it outranked, if anything.
    """

    low: float
    value: float
    high: float
    measured: str = ""
    constructed: str = field(default="", repr=False)
    replaced: "Quantity | None" = field(default=None, repr=False, compare=False)

    @property
    def source(self) -> str:
        return self.measured or self.constructed

    @property
    def status(self) -> str:
        return "measured" if self.measured else "constructed" if self.constructed else "assumed"

    @property
    def uncertain(self) -> bool:
        return self.low < self.high

    def at(self, scores: ArrayLike) -> Floats:
        """The values at these standard normal scores: half fall on each side of the likely one."""
        reach = np.asarray(scores) / SPREAD
        end = np.where(reach < 0, self.low, self.high)
        if self.low > 0:
            return np.asarray(self.value * (end / self.value) ** np.abs(reach))
        return np.asarray(self.value + (end - self.value) * np.abs(reach))


class Input(NamedTuple):
    label: str
    unit: str  # "%" marks a share and "$" dollars
    default: Quantity | None
    find_out: str  # how to measure it
    least: float = 0
    most: float = _LARGEST

    @property
    def bounds(self) -> tuple[float, float]:
        return self.least, min(self.most, 1 if self.unit == "%" else math.inf)


def _exactly(value: float) -> Quantity:
    return Quantity(value, value, value)


_LOGS = "Run the job a few times, and read the logs with secondagent usage."
_REPEATS = "Grade several runs on each of many tasks, and use secondagent outcomes."
_GRADED = "Grade runs on more tasks, with their dollars and seconds, and use secondagent outcomes."
_PLANTED = "Mix results with known faults among good ones, and count what is flagged."
_PILOT = "Run the team on a few real jobs, and read what crosses each seam."
_CHEAP = "Run the cheap model on tasks that you have scored, with and without the expert."
_COUNTED = "Run the team a few times, and count each agent's turns with secondagent usage."
_TIMED = "Time the next few reviews."

INPUTS = {
    "jobs_per_month": Input("Jobs a month", "", None, "Count last quarter's jobs.", least=0.001),
    "turns": Input("Turns for one agent", "", None, _LOGS, least=1, most=MOST_TURNS),
    "failure": Input("Failure rate", "%", None, _GRADED),
    "run_dollars": Input("Bill for a run", "$", None, _GRADED),
    "run_seconds": Input("Time for a run", "s", None, _GRADED),
    "review_minutes": Input("Person's review", "min", None, _TIMED),
    "by_hand_minutes": Input("Doing the job by hand", "min", None, "Time one job done by hand."),
    "defect_cost": Input(
        "Cost of an escaped defect", "$", None, "Add up what the last few escapes cost to repair."
    ),
    "budget": Input("Token budget for one job", "$", None, "Ask whoever pays the bill."),
    "hourly_rate": Input("An hour of the person's time", "$", _exactly(80), "Ask whoever pays."),
    "waiting_cost": Input(
        "An hour's wait for the result",
        "$",
        Quantity(0, 5, 30),
        "Find out who is held up while a job runs.",
    ),
    "reviewer_hours": Input(
        "Person's hours a month", "", _exactly(80), "Look at the person's calendar.", least=0.001
    ),
    "person_catch": Input("Person's catch rate", "%", Quantity(0.4, 0.7, 0.9), _PLANTED),
    "hand_failure": Input(
        "Failure rate by hand", "%", Quantity(0.01, 0.03, 0.08), "Audit jobs done by hand."
    ),
    "upkeep": Input(
        "Monthly upkeep of a team",
        "$",
        Quantity(10, 40, 120),
        "Log the time spent on the added agents' prompts and faults.",
    ),
    "switch_cost": Input("Cost of switching", "$", _exactly(0), "Plan the change, and cost it."),
    "payback_months": Input(
        "Months to repay a switch", "", _exactly(12), "Ask how long the job will last.", least=0.1
    ),
    "risky_jobs": Input(
        "Jobs that are risky", "%", None, "Count them in a sample.", least=0.001, most=0.999
    ),
    "risky_failures": Input(
        "Failures that fall in risky jobs", "%", None, "Sort past failures by the kind of job."
    ),
    "trial_gain": Input("Team's gain in the trial", "%", None, _GRADED, least=-1),
    "seconds": Input("Time for one turn", "s", Quantity(8, Setting.seconds, 27), "Time a run."),
    "rho": Input("Correlation of two tries", "", Quantity(0.5, Setting.rho, 0.9), _REPEATS, most=1),
    "remarks": Input(
        "Correlation that remarks remove",
        "%",
        Quantity(0.2, Setting.remarks, 0.8),
        "Send failed results back with remarks, and count those that return right.",
    ),
    "rework": Input("Cost of a further try", "%", Quantity(0.25, Setting.rework, 1), _LOGS),
    "coupling": Input(
        "Coupling",
        "%",
        Quantity(0.05, 0.25, 0.7),
        "In one agent's trace, count the turns that every part of the job depends on.",
    ),
    "crowding": Input(
        "Crowding",
        "",
        Quantity(0, Setting.crowding, 5),
        "Score the same pieces of work in a fresh context and late in a long one.",
        most=100,
    ),
    "confusion": Input(
        "Slips from mixed roles",
        "%",
        Quantity(0, Setting.confusion, 0.5),
        "In failed traces, count the wrong tools and the clashes of role.",
    ),
    "loss": Input("Loss per hand-over", "%", Quantity(0.007, Setting.loss, 0.04), _PILOT),
    "clash": Input("Clash per blind decision", "%", Quantity(0.05, Setting.clash, 0.73), _PILOT),
    "joining": Input(
        "Turns to join a team", "", Quantity(1, Setting.joining, 18), _COUNTED, most=MOST_TURNS
    ),
    "leading": Input(
        "Turns to lead a team", "", Quantity(3, Setting.leading, 59), _COUNTED, most=MOST_TURNS
    ),
    "per_diff": Input("Review of each added part", "min", Quantity(0.5, 2, 5), _TIMED),
    "per_join": Input("Review of each pair of parts", "min", Quantity(0, 0.5, 2), _TIMED),
    "catch": Input(
        "Reviewing agent's catch rate", "%", Quantity(0.09, Setting.catch, 0.63), _PLANTED
    ),
    "false_alarm": Input(
        "Reviewing agent's false alarms", "%", Quantity(0.03, Setting.false_alarm, 0.3), _PLANTED
    ),
    "checking": Input("Reviewing agent's turns", "%", Quantity(0.05, Setting.checking, 0.3), _LOGS),
    "cheap_price": Input(
        "Cheap model's price", "%", _exactly(Setting.cheap_price), "Read the price list."
    ),
    "weaker": Input(
        "Cheap model's slips", "×", Quantity(1.5, Setting.weaker, 6), _CHEAP, least=1, most=1_000
    ),
    "notices": Input(
        "Extra slips the expert prevents", "%", Quantity(0.2, Setting.notices, 0.85), _CHEAP
    ),
    "asks": Input("Turns that ask the expert", "%", Quantity(0.02, Setting.asks, 0.15), _CHEAP),
    "prefix": Input("Tokens at the first turn", "", _exactly(Meter.prefix), _LOGS),
    "growth": Input("Tokens added by a turn", "", _exactly(Meter.growth), _LOGS),
    "output": Input("Tokens written in a turn", "", _exactly(Meter.output), _LOGS),
    "summary": Input("Tokens in a summary", "", _exactly(Meter.summary), _LOGS),
    "window": Input("Tokens before compaction", "", _exactly(Meter.window), _LOGS, least=1),
    "expired": Input("Turns that miss the cache", "%", _exactly(Meter.expired), _LOGS),
}

METERED = ("prefix", "growth", "output", "summary", "window", "expired")  # these take no range
RISKY = ("risky_jobs", "risky_failures")  # both or neither
FIGURES = ("failure", "run_dollars", "run_seconds")  # of one run of a design
OWN = (*FIGURES, "rho")  # one agent's go by these keys, and another design's by "Its name.failure"
REQUIRED = ("jobs_per_month", "review_minutes", "by_hand_minutes", "defect_cost", "budget")

_SPLIT, _REVIEWED = {"coupling", "confusion", "loss"}, {"catch", "false_alarm", "checking"}
OF_TOPOLOGY = {  # the inputs that matter only if some design has the topology
    "reviewer": _REVIEWED,
    "pipeline": _SPLIT | _REVIEWED | {"crowding", "joining"},
    "supervisor": _SPLIT | {"crowding", "joining", "leading", "clash", "per_diff", "per_join"},
    "expert": {"cheap_price", "weaker", "notices", "asks"},
    "swarm": _SPLIT,
}


def about(key: str) -> Input:
    return INPUTS[key.rpartition(".")[2]]
