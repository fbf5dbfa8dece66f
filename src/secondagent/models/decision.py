"""The verdict on a scenario: which design costs least, how surely, and what would change that."""

import math
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from secondagent.models.arguments import Floats, Numbers, one_count
from secondagent.models.costs import Costs, costs
from secondagent.models.inputs import METERED, Quantity, about
from secondagent.models.power import MOST_TASKS, tasks_for_gap
from secondagent.models.resampling import TAIL
from secondagent.models.scenario import BY_HAND, Scenario, key_of

DRAWS = 4_000
CLOSE = 0.8  # a design that beats its rival in fewer draws than this is only ahead
FEWEST_TASKS, MANY_TASKS = 20, 500  # in a trial that is worth running, and in one that few could
_STARTS = 60  # draws from which each input is moved, to see whether it matters
_BINS = 20
_LIMITS = ("budget", "reviewer_hours")  # that a tight enough limit rules a design out is no news
_FURTHEST = 20  # a search for a flip goes to 20 times a value, and to a 20th
# Flips are sought among numbers of two figures, so that the one printed is the one that was tried.
_ROUND = np.array([float(f"{n}e{power}") for power in range(-4, 8) for n in range(10, 100)])
_ROUND = np.concatenate([-_ROUND[::-1], [0], _ROUND])


class Range(NamedTuple):
    low: float
    high: float


class Flip(NamedTuple):
    """With `key` set to `at` and all else at its likely value, `winner` is best, if any fits."""

    key: str
    at: float
    winner: str | None
    within_range: bool
    by_limit: bool  # whether the design that was best stops fitting the limits


class Measurement(NamedTuple):
    key: str
    worth: float  # dollars a month that knowing it exactly would save, on average


class TrialPlan(NamedTuple):
    """A trial of the best design, with one run of it and one of `against` on each task."""

    against: str
    tasks: int  # MOST_TASKS stands for that many or more
    break_even: float | None  # the failure rate at which the design would stop paying
    dollars: float
    at_stake: float | None  # what it would save over `payback_months`, if `against` is an option

    @property
    def too_dear(self) -> bool:
        return self.at_stake is not None and self.dollars > self.at_stake

    @property
    def practical(self) -> bool:
        return self.tasks <= MANY_TASKS and not self.too_dear


def middle(draws: Numbers) -> Range:
    """The range that holds 95% of the draws."""
    return Range(*np.quantile(draws, [TAIL, 1 - TAIL]).tolist())


@cache
def scores(key: str, draws: int) -> Floats:
    """Evenly spread normal scores, shuffled in the same way for an input in every scenario."""
    # Unlike its newer generators, NumPy's RandomState is the same in every release.
    order = np.random.RandomState(zlib.crc32(key.encode())).permutation(draws)
    return np.asarray(ndtri((order + 0.5) / draws))


def _paired_scores(pairing: Mapping[tuple[str, str], float], draws: int) -> dict[str, Floats]:
    if not (keys := sorted({key for pair in pairing for key in pair})):
        return {}
    rows = [[pairing.get((a, b), pairing.get((b, a), a == b)) for b in keys] for a in keys]
    # Correlations that were estimated apart may not quite fit together.
    sizes, axes = np.linalg.eigh(np.array(rows, float))
    root = axes * np.sqrt(np.maximum(sizes, 0)) @ axes.T
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    return dict(zip(keys, root @ [scores(key, draws) for key in keys], strict=True))


def cheapest(found: Mapping[str, Costs]) -> Numbers:
    """The place of the cheapest design within the limits, or one past the last if none is."""
    totals = np.broadcast_arrays(*(np.where(c.fits, c.total, np.inf) for c in found.values()))
    return np.where(np.isinf(totals).all(axis=0), len(found), np.argmin(totals, axis=0))


def _one_at_a_time(scenario: Scenario, paths: list[tuple[str, Floats]]) -> dict[str, Costs]:
    """The costs along all the paths, end to end. In each, one input moves.

    Costing each path by itself would make `decide` take half as long again.
    """
    keys = [key for key, _ in paths]
    moving = np.repeat(keys, [len(path) for _, path in paths])
    values, still = np.concatenate([path for _, path in paths]), scenario.likely
    return costs(scenario, **{key: np.where(moving == key, values, still[key]) for key in keys})


def _search_paths(key: str, given: Quantity) -> list[Floats]:
    """Round values that lead away from the likely one, downwards and upwards."""
    least, most = about(key).bounds
    if not (given.high or least < 0 or given.source):
        return []  # An input that is stated to be exactly zero has been switched off.
    if most > 1:
        least = max(least, min(given.value / _FURTHEST, given.low))
        most = min(most, max(given.value * _FURTHEST, given.high))
    grid = _ROUND[(least <= _ROUND) & (most >= _ROUND)]
    return [grid[grid < given.value][::-1], grid[grid > given.value]]


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    """Everything is worked out when it is first asked for."""

    scenario: Scenario
    draws: int = DRAWS

    @cached_property
    def likely(self) -> dict[str, Costs]:
        return costs(self.scenario)

    @cached_property
    def relevant(self) -> dict[str, Quantity]:
        """The inputs that affect a figure, found by moving each one."""
        given = self.scenario.relevant
        # From the likely values and from draws, since one input's value can hide another's effect.
        starts = {
            key: quantity.at(np.append(0, scores(key, _STARTS)))
            for key, quantity in given.items()
            if key not in METERED
        }
        moving = np.array([*starts])[:, None, None]
        moved = {
            key: np.clip(np.where(moving == key, [x, x / 2, 2 * x + 0.01], x), *about(key).bounds)
            for key, x in starts.items()
        }
        found = costs(self.scenario, **moved).values()
        figures = (x for c in found for x in (c.total, c.dollars, c.elapsed, c.person, c.escaped))
        start, *ends = np.moveaxis(np.array(np.broadcast_arrays(*figures)), 2, 0)
        moves = ~np.isclose(ends, start, rtol=1e-9, atol=1e-12).all(axis=(0, 1, 3))
        kept = {*compress(starts, moves.flat)} | {*_LIMITS}
        if any("run_dollars" in lacking for lacking in self.scenario.gaps.values()):
            kept |= {*METERED}
        if not given["switch_cost"].high:
            kept.discard("switch_cost")
        return {key: quantity for key, quantity in given.items() if key in kept}

    @cached_property
    def inputs(self) -> dict[str, Floats]:
        """Draws of each uncertain input. All designs are costed on these same draws."""
        size = one_count("draws", self.draws, least=_BINS, most=1_000_000)
        paired = _paired_scores(self.scenario.pairing, size)
        return {
            key: np.clip(given.at(paired.get(key, scores(key, size))), *about(key).bounds)
            for key, given in self.relevant.items()
            if given.uncertain
        }

    @cached_property
    def drawn(self) -> dict[str, Costs]:
        return costs(self.scenario, **self.inputs)

    @cached_property
    def totals(self) -> dict[str, Floats]:
        """Each design's total cost in each draw."""
        return {name: np.broadcast_to(each.total, self.draws) for name, each in self.drawn.items()}

    @cached_property
    def candidates(self) -> list[str]:
        """The designs within the budget and the person's hours, the cheapest first."""
        fitting = (name for name, each in self.likely.items() if each.fits)
        return sorted(fitting, key=lambda name: self.likely[name].total)

    @property
    def best(self) -> str | None:
        """The cheapest design at the likely values, if any fits the limits."""
        return next(iter(self.candidates), None)

    @property
    def best_on_average(self) -> str | None:
        return min(self.candidates, key=lambda name: self.totals[name].mean(), default=None)

    def fits(self, name: str) -> NDArray[np.bool_]:
        """Whether a design stays within the limits, draw by draw."""
        return np.broadcast_to(self.drawn[name].fits, self.draws)

    def _margin(self, against: str) -> Floats:
        return self.totals[against] - self.totals[self.candidates[0]]

    def saving(self, against: str) -> Floats:
        """Dollars that the best design saves on one result, in the draws in which both fit.

        An overloaded design's endless wait has no price, so its total would flatter it.
        """
        both = self.fits(self.candidates[0]) & self.fits(against)
        return self._margin(against)[both | ~both.any()]

    def wins(self, against: str) -> float:
        """The share of draws in which the best design costs no more than another, or alone fits."""
        ours, theirs = self.fits(self.candidates[0]), self.fits(against)
        return float(np.mean(np.where(ours == theirs, self._margin(against) >= 0, ours)))

    @cached_property
    def rival(self) -> str | None:
        """The candidate that most often beats the best, or else the next cheapest."""
        return min(self.candidates[1:], key=self.wins, default=None)

    @property
    def settled(self) -> bool:
        """Whether the 95% range of the saving against every other candidate excludes a loss."""
        return self.rival is None or self.wins(self.rival) >= 1 - TAIL

    @property
    def verdict(self) -> str:
        """One of none, trial, close, lean and choose."""
        if not self.best:
            return "none"
        if self.best in self.scenario.untried:
            return "trial"
        if self.rival and self.wins(self.rival) < CLOSE:
            return "close"
        return "choose" if self.settled and self.fits(self.best).mean() >= CLOSE else "lean"

    @cached_property
    def gains(self) -> dict[str, float]:
        """Dollars a month that each candidate saves on today's design, before any switch."""
        free, jobs = costs(self.scenario, switch_cost=0), self.scenario["jobs_per_month"].value
        today = free[self.scenario.today].total
        return {name: jobs * (today - free[name].total) for name in self.candidates}

    @property
    def paybacks(self) -> dict[str, float]:
        """Months for a switch from today's design to repay its cost, for each that ever would."""
        price = self.scenario["switch_cost"].value
        return {name: price / gain for name, gain in self.gains.items() if gain > 0}

    @cached_property
    def trial(self) -> TrialPlan | None:
        """Enough tasks to tell the best design's supposed failure rate from its break-even rate.

        That is with a paired test at 5%, four times in five.
        """
        case, best = self.scenario, self.best
        if best not in case.untried:
            return None
        ranked = [*self.candidates, *case.names]
        tried = [name for name in ranked if name not in case.untried]
        against = next(n for n in (*tried, case.today, *ranked) if n not in (best, BY_HAND))
        ours, theirs = self.likely[best].run, self.likely[against].run
        break_even = self._break_even(best, [against, *tried])
        tasks = FEWEST_TASKS
        if break_even is not None and break_even > ours.failure:
            a, b = (math.sqrt(p * (1 - p)) for p in (ours.failure, theirs.failure))
            # Two designs are taken to fail together as two tries do after a reviewer's remarks.
            variance = a**2 + b**2 - 2 * a * b * case["rho"].value * (1 - case["remarks"].value)
            needed = tasks_for_gap(break_even - ours.failure, variance, t_test=True)
            tasks = min(max(tasks, int(float(f"{needed:.2g}"))), MOST_TASKS)
        saving = self.likely[against].total - self.likely[best].total
        jobs = case["jobs_per_month"].value * case["payback_months"].value
        at_stake = saving * jobs if against in self.candidates[1:] else None
        dollars = tasks * (ours.dollars + theirs.dollars)
        return TrialPlan(against, tasks, break_even, dollars, at_stake)

    def _break_even(self, name: str, others: list[str]) -> float | None:
        """The least failure rate, above its likely one, at which a design loses to another."""
        likely = self.likely[name].run.failure
        rates = likely + (1 - likely) * np.linspace(0, 1, 400)[1:] ** 2
        found = costs(self.scenario, **{key_of(name, "failure"): rates})
        losing = rates[cheapest({each: found[each] for each in (name, *others)}) != 0]
        return float(losing[0]) if len(losing) else None

    @property
    def paired_rates(self) -> tuple[str, ...]:
        """The keys of the best's and the rival's failure rates, if they are from the same tasks."""
        keys = tuple(key_of(name, "failure") for name in (self.best, self.rival) if name)
        paired = {keys, keys[::-1]} & self.scenario.pairing.keys() and keys[1] in self.inputs
        return keys if paired else ()

    @cached_property
    def measurements(self) -> list[Measurement]:
        """Uncertain inputs, the one most worth measuring first.

        Draws are sorted by an input and cut into bins. Choosing a design for each bin, in place of
        one for all, is what knowing that input would allow. Where that gains nothing, the order
        is by how far the input moves the margin over the rival.
        """
        if not self.rival:
            return []
        totals = np.array([self.totals[name] for name in self.candidates])
        jobs = self.inputs.get("jobs_per_month", self.scenario["jobs_per_month"].value)
        monthly, margin = totals * jobs, self._margin(self.rival)
        ranked, inputs = [], dict(self.inputs)
        if self.paired_rates:
            ours, theirs = self.paired_rates
            # More tasks would tell the gap between paired rates, which is worth more than either.
            inputs[ours] = inputs.get(ours, 0) - inputs.pop(theirs)
        for key, values in inputs.items():
            bins = np.array_split(np.argsort(values, kind="stable"), _BINS)
            means = np.array([monthly[:, members].mean(axis=1) for members in bins])
            regret = means[:, means.mean(axis=0).argmin()] - means.min(axis=1)
            moves = np.std([margin[members].mean() for members in bins])
            ranked.append((float(regret.mean()), moves, key))
        return [Measurement(key, worth) for worth, _, key in sorted(ranked, reverse=True)]

    @cached_property
    def flips(self) -> list[Flip]:
        """Single changes that would alter the verdict, those nearest to today's ranges first."""
        possible = filter(self._is_possible, self._all_flips())
        return sorted(possible, key=lambda flip: (not flip.within_range, self._distance(flip)))

    def _all_flips(self) -> Iterator[Flip]:
        """Along each path, the first change of verdict, and any more inside the input's range."""
        paths = [
            (key, path)
            for key, given in self.relevant.items()
            if key not in METERED
            for path in _search_paths(key, given)
        ]
        ends = np.cumsum([len(path) for _, path in paths])
        found, names = _one_at_a_time(self.scenario, paths), [*self.scenario.names, None]
        winners = np.split(cheapest(found), ends)
        fits = np.split(np.broadcast_to(not self.best or found[self.best].fits, ends[-1]), ends)
        for (key, path), winner, fit in zip(paths, winners, fits, strict=False):
            given = self.scenario[key]
            steps = np.flatnonzero(np.diff(winner, prepend=names.index(self.best)))
            for step in steps:
                at, name = float(path[step]), names[winner[step]]
                within = given.low <= at <= given.high
                if name != self.best and (within or step == steps[0]):
                    yield Flip(key, at, name, within, not fit[step])

    def _is_possible(self, flip: Flip) -> bool:
        try:
            return bool(self.scenario.but(**{flip.key: flip.at}))
        except ValueError:
            return False

    def _distance(self, flip: Flip) -> float:
        """In half-ranges. An input with no range is treated as known to within a factor of two."""
        if not self.best and flip.key in _LIMITS:
            return 0
        if self.best and not flip.within_range and (flip.key in _LIMITS or flip.by_limit):
            return np.inf
        given = self.scenario[flip.key]
        end = given.high if flip.at > given.value else given.low
        if end == given.value:
            return abs(float(np.log2(max(flip.at / end, 1e-9)))) if end else np.inf
        if given.low > 0 and flip.at > 0:
            return float(np.log(flip.at / given.value) / np.log(end / given.value))
        return (flip.at - given.value) / (end - given.value)
