"""What each design costs for one accepted result, with the person who reviews it counted in.

A run of a design has a failure rate, dollars and seconds. The scenario gives those that it can,
and `topologies` fills the gaps. The person reads each result and sends back the wrong ones that
they catch. A job that is never accepted is done by hand, so each ends in one accepted result.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from secondagent.models import review, topologies
from secondagent.models.arguments import Numbers, plain
from secondagent.models.inputs import FIGURES, INPUTS, METERED, about
from secondagent.models.queueing import kingman_wait
from secondagent.models.scenario import BY_HAND, SOLO, Design, Scenario, key_of, refuse_unknown
from secondagent.models.topologies import Setting
from secondagent.models.verification import retry_curve

MOST_TRIES = 3
PARTS = ("tokens", "person", "waiting", "defects", "upkeep")
_FULL = 0.95  # the load at which the queue is taken to stop growing; past 1 a design is ruled out
_TINY = 1e-12
_ASSUMED = [item.name for item in fields(Setting) if item.name in INPUTS]

Values = Mapping[str, Numbers]


class Run(NamedTuple):
    """Averages for one run of a design, failed runs included."""

    failure: Numbers
    dollars: Numbers
    seconds: Numbers


class Costs(NamedTuple):
    """Averages for one accepted result."""

    dollars: Numbers  # for tokens
    elapsed: Numbers  # minutes, queueing and review included
    person: Numbers  # minutes of the person's time
    escaped: Numbers  # the chance that the accepted result is wrong
    parts: tuple[Numbers, ...]  # all of that in dollars, as in PARTS
    over_budget: Numbers  # whether even a first try costs more than the budget
    overloaded: Numbers  # whether it needs more hours than the person has
    run: Run

    @property
    def total(self) -> Numbers:
        return sum(self.parts)

    @property
    def fits(self) -> Numbers:
        return ~np.logical_or(self.over_budget, self.overloaded)


def _averaged(kinds: Sequence[Sequence[Numbers]], v: Values) -> list[Numbers]:
    """Figures for all jobs, from those for the risky jobs and the rest if they are told apart."""
    if len(kinds) == 1:
        return [*kinds[0]]
    return [v["risky_jobs"] * a + (1 - v["risky_jobs"]) * b for a, b in zip(*kinds, strict=True)]


def _by_kind(failure: Numbers, v: Values) -> list[Numbers]:
    """A failure rate divided among the kinds. Failures that one has no room for go to the other."""
    failure = np.clip(failure, 0, 1)
    if "risky_jobs" not in v:
        return [failure]
    risky = v["risky_jobs"]
    falling = np.clip(failure * v["risky_failures"], failure - (1 - risky), risky)
    return [np.clip(rate, 0, 1) for rate in (falling / risky, (failure - falling) / (1 - risky))]


def _retry_rho(rho: Numbers, rates: list[Numbers], v: Values) -> Numbers:
    """Two tries at a job share its kind. That part of their correlation must not count twice."""
    mean, variance = _averaged([(rate, rate * (1 - rate)) for rate in rates], v)
    within = np.maximum(variance, _TINY) / np.maximum(mean * (1 - mean), _TINY)
    return np.clip(1 - (1 - rho * (1 - v["remarks"])) / within, 0, 1)


def _simulated(design: Design, setting: Setting) -> Run:
    if design.worker_prices:
        setting = replace(setting, worker_meter=replace(setting.meter, prices=design.worker_prices))
    found = topologies.run(design.topology or "one agent", setting, design.agents or 2)
    return Run(1 - found.success, found.dollars, 60 * found.minutes)


def _simulations(scenario: Scenario, v: Values) -> dict[str, list[Run]]:
    """Each design's simulated run on each kind of job, scaled by what is known of one agent's."""
    rates = _by_kind(v["failure"], v)
    assumed = {key: v[key] for key in _ASSUMED}
    assumed |= {"rho": _retry_rho(v["rho"], rates, v), "remarks": 0}
    settings = [Setting(meter=scenario.meter, **assumed).failing(rate) for rate in rates]
    alone = [_simulated(Design(SOLO), setting) for setting in settings]
    found = {SOLO: alone}
    for design in scenario.designs:
        if design.name not in scenario.gaps:
            continue
        if design.only_risky:
            found[design.name] = [_simulated(design, settings[0]), alone[1]]
        else:
            found[design.name] = [_simulated(design, setting) for setting in settings]
    dollars, seconds = (
        v[key] / np.maximum(simulated, _TINY) if key in v else 1
        for key, simulated in zip(FIGURES[1:], alone[0][1:], strict=True)
    )
    return {
        name: [Run(run.failure, dollars * run.dollars, seconds * run.seconds) for run in runs]
        for name, runs in found.items()
    }


def _priced(
    run: Run, runs: Numbers, person: Numbers, escaped: Numbers, monthly: Numbers, v: Values
) -> Costs:
    load = v["jobs_per_month"] * person / (60 * v["reviewer_hours"])
    # The wait is in proportion to the length of a sitting, and a job waits once for each. A queue
    # that never ends has no price: the design is ruled out instead.
    queueing = (load < 1) * kingman_wait(np.minimum(load, _FULL), 1) * person
    dollars, elapsed = runs * run.dollars, runs * run.seconds / 60 + queueing + person
    parts = (
        dollars,
        person * v["hourly_rate"] / 60,
        elapsed * v["waiting_cost"] / 60,
        escaped * v["defect_cost"],
        monthly / v["jobs_per_month"],
    )
    return Costs(
        dollars, elapsed, person, escaped, parts, over_budget=False, overloaded=load >= 1, run=run
    )


def _better(kept: Costs, other: Costs) -> Costs:
    """Draw by draw, the one that fits or else the cheaper. `other` must be within the budget."""
    take = np.where(other.fits == kept.fits, other.total <= kept.total, other.fits)
    take = take & ~np.asarray(other.over_budget)

    def chosen(old: Numbers, new: Numbers) -> Numbers:
        if isinstance(old, tuple):
            return tuple(map(chosen, old, new))
        return plain(np.where(take, new, old))

    *figures, run = chosen(kept, other)
    return Costs._make([*figures, Run(*run)])


def _reviewed(kinds: list[Run], parts: int, rho: Numbers, monthly: Numbers, v: Values) -> Costs:
    """The costs with the best limit on tries. Forcing tries on a cheap design could hurt it."""
    reading = review.elapsed(0, v["review_minutes"], parts, v["per_diff"], v["per_join"])
    reading = np.where(v["review_minutes"] > 0, reading, 0)
    rates = [run.failure for run in kinds]
    within = _retry_rho(rho, rates, v)
    curves = [retry_curve(rate, 1 - v["person_catch"], MOST_TRIES, within)[1:] for rate in rates]
    run, dearest = Run(*_averaged(kinds, v)), reduce(np.maximum, (run.dollars for run in kinds))

    def allowing(further: int) -> Costs:
        ends = [[np.asarray(values)[..., further] for values in curve] for curve in curves]
        wrong, gave_up, tries = _averaged(ends, v)
        person = tries * reading + gave_up * v["by_hand_minutes"]
        escaped = wrong + gave_up * v["hand_failure"]
        found = _priced(run, 1 + (tries - 1) * v["rework"], person, escaped, monthly, v)
        return found._replace(over_budget=dearest * (1 + further * v["rework"]) > v["budget"])

    return reduce(_better, map(allowing, range(MOST_TRIES)))


def _values(scenario: Scenario, changes: Values) -> Values:
    v: dict[str, Numbers] = dict(scenario.likely)
    rates = [key_of(name, "failure") for name in scenario.names[:-1]]
    known = dict.fromkeys(key for key in (*v, *rates) if key not in METERED)
    refuse_unknown(changes, known, "input that can be varied")
    for key, given in changes.items():
        (least, most), values = about(key).bounds, np.asarray(given)
        if not ((least <= values) & (values <= most)).all():
            raise ValueError(f"{key} must be from {least:g} to {most:,.12g}")
        v[key] = plain(values)
    return v


def costs(scenario: Scenario, **changes: Numbers) -> dict[str, Costs]:
    """Every design at the likely values, apart from any inputs given here, which may be arrays."""
    gaps, v = scenario.gaps, _values(scenario, changes)
    simulated = _simulations(scenario, v) if gaps else {}
    designs = {design.name: design for design in scenario.designs}

    def priced(name: str) -> Costs:
        monthly = (name != scenario.today) * v["switch_cost"] / v["payback_months"]
        if name == BY_HAND:
            run = Run(v["hand_failure"], 0.0, 0.0)
            return _priced(run, 0, v["by_hand_minutes"], v["hand_failure"], monthly, v)
        design = designs.get(name)
        failure, dollars, seconds = (v.get(key_of(name, figure)) for figure in FIGURES)
        if design and design.tried and failure is None:
            failure = v["failure"] - v["trial_gain"]
        gap = simulated[name] if name in gaps else [Run(0, 0, 0)] * (1 + ("risky_jobs" in v))
        rates = [run.failure for run in gap] if failure is None else _by_kind(failure, v)
        kinds = [
            Run(
                rate,
                run.dollars if dollars is None else dollars,
                scenario.timed * run.seconds if seconds is None else seconds,
            )
            for rate, run in zip(rates, gap, strict=True)
        ]
        parts = design.agents if design and design.topology == "supervisor" else 1
        rho = v.get(key_of(name, "rho"), v["rho"])
        return _reviewed(kinds, parts or 1, rho, monthly + bool(design) * v["upkeep"], v)

    return {name: priced(name) for name in scenario.names}
