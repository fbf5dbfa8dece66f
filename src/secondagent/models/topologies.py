"""One agent and five topologies on the same job: tokens, time and the chance of a right result.

Every design is scored by the same three chains: no slip in any turn, nothing lost in any
hand-over, and no clash between decisions made blind. A design only says how long each chain is.
The results are exact averages, and every field of `Setting` may be an array.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from secondagent.models.arguments import Numbers, amount, one_count, plain, share
from secondagent.models.correlation import all_fail
from secondagent.models.meter import Meter, Outlay
from secondagent.models.review import amdahl_speedup
from secondagent.models.seams import chain
from secondagent.models.verification import verdicts

TURNS_PER_DECISION = 10  # in the coupled part of a job
MOST_AGENTS, MOST_TURNS = 100, 20_000
_AT_LEAST = {"turns": 1, "seconds": 0, "crowding": 0, "weaker": 1, "joining": 0, "leading": 0}


@dataclass(frozen=True)
class Setting:
    """The job and every assumption about the agents.

    Lesson 08 sets each default beside its evidence. `joining` and `leading` are fitted to one
    study's bills and times, `seconds`, `catch` and `rho` follow measurements, and the rest are
    assumed. Coordinating costs turns, but is taken to cause no slips.
    """

    turns: Numbers = 100  # as one agent would need them
    coupling: Numbers = 0.1  # share of the work on which every part depends
    seconds: Numbers = 12  # for one turn
    slip: Numbers = 0.002  # chance that a turn spoils the result, in an empty context
    crowding: Numbers = 2  # a window's worth of history multiplies slips by 1 + crowding
    confusion: Numbers = 0.1  # share of slips that come from holding every role's tools
    loss: Numbers = 0.02  # chance that a hand-over loses something that matters
    clash: Numbers = 0.2  # chance that a decision made blind to the other parts does not fit
    catch: Numbers = 0.37  # share of wrong results that a reviewing agent sends back
    false_alarm: Numbers = 0.1  # and of right ones
    checking: Numbers = 0.15  # the reviewing agent's turns, as a share of the job's
    rework: Numbers = 0.5  # cost of a further try, as a share of the first
    rho: Numbers = 0.7  # correlation between the failures of two tries
    remarks: Numbers = 0.5  # share of that correlation which a reviewer's remarks remove
    cheap_price: Numbers = 0.2  # the cheap model's prices, as a share of the usual model's
    weaker: Numbers = 3  # how many times as often the cheap model slips
    notices: Numbers = 0.6  # share of those extra slips that asking the expert prevents
    asks: Numbers = 0.05  # share of turns at which it asks
    joining: Numbers = 7  # turns in which a worker or a stage finds its bearings and reports
    leading: Numbers = 18  # turns in which a supervisor plans, follows the workers and merges
    meter: Meter = Meter()  # noqa: RUF009 (a Meter is frozen)
    worker_meter: Meter | None = None  # for a supervisor's workers, if their prices differ

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if not name.endswith("meter") and value is not getattr(Setting, name):
                least = _AT_LEAST.get(name)
                valid = share(name, value) if least is None else amount(name, value, least)
                object.__setattr__(self, name, plain(valid))
        for name in ("turns", "joining", "leading"):
            if np.max(getattr(self, name)) > MOST_TURNS:
                raise ValueError(f"{name} must be at most {MOST_TURNS:,}")

    def but(self, **changes: Numbers) -> Self:
        """The same setting with some fields changed."""
        return replace(self, **changes)

    def exposure(self, context_turns: Numbers) -> Numbers:
        """The job's chances to slip, if it is done in contexts that each last so many turns."""
        history = self.meter.prefix + self.meter.growth * (context_turns - 1) / 2
        return self.turns * (1 + self.crowding * history / self.meter.window)

    def failing(self, failure: ArrayLike) -> Self:
        """The same setting, with the slip rate at which one agent has this failure rate."""
        right = 1 - share("failure", failure)
        return self.but(slip=1 - right ** (1 / self.exposure(self.turns)))

    def decisions(self, agents: int) -> Numbers:
        """Decisions that are made in one part of the job and needed in another."""
        return self.coupling * self.turns / TURNS_PER_DECISION * (1 - 1 / agents)

    @property
    def retry_rho(self) -> Numbers:
        return self.rho * (1 - self.remarks)

    @cached_property
    def alone(self) -> Outlay:
        return self.meter.agent(self.turns)

    @cached_property
    def cold_turn(self) -> Outlay:
        """An average turn of an agent that joins the job and reads its history uncached."""
        average: Outlay = 1 / self.turns * self.meter.agent(self.turns, cold=True)
        return average


class Plan(NamedTuple):
    """What a design spends on its first draft, and the length of each of the three chains."""

    spend: Outlay
    exposure: Numbers
    handovers: Numbers = 0
    guesses: Numbers = 0
    reviewed: bool = False


class Outcome(NamedTuple):
    """Averages for one run of the job. `tokens` counts input, resent history included."""

    tokens: Numbers
    dollars: Numbers
    minutes: Numbers
    success: Numbers


def _one_agent(s: Setting, agents: int) -> Plan:
    return Plan(s.alone, s.exposure(s.turns))


def _reviewer(s: Setting, agents: int) -> Plan:
    return _one_agent(s, agents)._replace(reviewed=True)


def _part(s: Setting, agents: int, meter: Meter) -> tuple[Outlay, Numbers]:
    """A fresh agent that joins, does its share and all the coupled work, and writes a summary."""
    turns = np.maximum(s.turns / amdahl_speedup(s.coupling, agents), 1)
    spend = meter.agent(turns + s.joining) + meter.one_summary
    return spend, s.exposure(turns) * (1 - s.confusion)


def _pipeline(s: Setting, agents: int) -> Plan:
    stage, exposure = _part(s, agents, s.meter)
    distance = (agents + 1) / 3  # hand-overs between two stages picked at random
    handovers = agents - 1 + s.decisions(agents) * distance
    return Plan(agents * stage, exposure, handovers, reviewed=True)


def _supervisor(s: Setting, agents: int) -> Plan:
    worker, exposure = _part(s, agents, s.worker_meter or s.meter)
    side_by_side = replace(agents * worker, turns=worker.turns)
    lead = s.meter.lead(agents) + s.meter.agent(s.leading)
    return Plan(side_by_side + lead, exposure, agents, s.decisions(agents))


def _expert(s: Setting, agents: int) -> Plan:
    cheap = replace(s.alone, dollars=s.cheap_price * s.alone.dollars)
    # A model that never asks gets no help.
    unhelped = 1 + (s.weaker - 1) * (1 - s.notices * (s.asks > 0))
    return Plan(cheap + s.asks * s.turns * s.cold_turn, s.exposure(s.turns) * unhelped)


def _swarm(s: Setting, agents: int) -> Plan:
    handovers = 1 + s.decisions(agents)
    exposure = s.exposure(s.turns) * (1 - s.confusion)
    return Plan(s.alone + handovers * s.cold_turn, exposure, handovers)


_PLANS: dict[str, Callable[[Setting, int], Plan]] = {
    "one agent": _one_agent,
    "reviewer": _reviewer,
    "pipeline": _pipeline,
    "supervisor": _supervisor,
    "expert": _expert,
    "swarm": _swarm,
}
DESIGNS = tuple(_PLANS)
SIZED = ("pipeline", "supervisor", "swarm")  # the designs in which `agents` matters


def plan(design: str, setting: Setting, agents: int = 4) -> Plan:
    """`agents` counts a pipeline's stages, a supervisor's workers or a swarm's specialists."""
    if design not in _PLANS:
        raise ValueError(f"design must be one of {', '.join(DESIGNS)}; got {design!r}")
    return _PLANS[design](setting, one_count("agents", agents, least=2, most=MOST_AGENTS))


def run(design: str, setting: Setting, agents: int = 4) -> Outcome:
    """One design on the job. A reviewing agent may send the draft back once."""
    s = setting
    spend, exposure, handovers, guesses, reviewed = plan(design, s, agents)
    wrong = 1 - chain(s.slip, exposure) * chain(s.loss, handovers) * chain(s.clash, guesses)
    if reviewed:
        first = verdicts(wrong, s.catch, s.false_alarm)
        spend = (1 + first.flagged * s.rework) * spend + s.meter.agent(1 + s.checking * s.turns)
        # The second draft goes out unreviewed, whether the first was wrong or falsely flagged.
        twice = all_fail(wrong, s.retry_rho, 2)
        wrong = first.escaped + s.catch * twice + s.false_alarm * (wrong - twice)
    minutes = spend.turns * s.seconds / 60
    success = np.clip(1 - wrong, 0, 1)
    return Outcome(*map(plain, np.broadcast_arrays(spend.tokens, spend.dollars, minutes, success)))


def compare(setting: Setting, agents: int = 4) -> dict[str, Outcome]:
    return {design: run(design, setting, agents) for design in DESIGNS}
