"""Figures for lesson 02."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from secondagent.models.arguments import Floats
from secondagent.models.billing import Cache, Job, Prices, bill
from secondagent.models.estimation import Estimate
from secondagent.readers.price_list import course_prices
from secondagent.support.wording import counted, money
from secondagent.views.controls import Slider, Switch, ladder, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel
from secondagent.views.style import AMBER, GREY, ONE_AGENT, PLUM, TEAM, Axis, dollars, short, times

JOB = Job(shared=0.1)
CACHE = Cache()
MODEL = "claude-sonnet-4-6"
IMAGINED = "This job had no workers, so the team is an imagined one. "
LOGGED = "the models in the log"
LONGEST = 200  # turns, unless a log needs more
WINDOWS = (50_000, 75_000, 100_000, 150_000, 200_000, 400_000, 1_000_000)


def _turns(turns: float) -> str:
    """A measured job can have a fraction of a turn."""
    return f"{turns:,.1f}".removesuffix(".0")


def _job_sliders(job: Job, measured: bool, *names: str) -> dict[str, Slider]:
    """The job's length, which for a measured one is a multiple, and then those named."""
    sliders = {
        # A log with no workers has no team to load, so the comparison opens at a team of four.
        "workers": Slider.roomy("Workers", job.workers or Job.workers, steps(1, 12)),
        "shared": Slider.share("Shared part of the work", job.shared),
        "prefix": Slider.roomy("Brief (tokens)", job.prefix, steps(2_000, 40_000, 2_000)),
        "growth": Slider.roomy("Growth a turn (tokens)", job.growth, ladder(400, 8_000)),
    }
    chosen = {name: sliders[name] for name in names}
    if measured:
        multiples = ladder(0.2, max(4, LONGEST / max(1, _work(job, shared=0))))
        return {"length": Slider("Length, against the log's", 1, multiples, times), **chosen}
    lengths = [2, 5, *steps(10, LONGEST, 5)]
    return {"turns": Slider.roomy("Turns of work", job.turns, lengths, _turns), **chosen}


def _work(job: Job, shared: float) -> float:
    """The turns that one agent would need, if a measured team shared this much of its work."""
    return job.worker_turns / job.but(shared=shared).worker_share if job.workers else job.turns


def _compared(team: float, alone: float) -> str:
    return f"{money(team)} against {money(alone)} for one agent"


def _designs(job: Job, length: float | None = None, **changes: Any) -> tuple[Job, Job]:
    """One agent and a team, for the job as the controls have changed it."""
    if length is not None:
        # The log fixes what the team did, so the shared part can move only the one agent.
        changes["turns"] = length * _work(job, changes["shared"])
    team = job.but(**changes)
    # A lone agent's summary is what it keeps on compacting, far more than a worker would report.
    return team.but(workers=0), team if job.workers else team.but(summary=Job.summary)


def _room(window: float, *jobs: Job) -> float:
    """Where to compact, which cannot be below what a compaction leaves."""
    return max(window, *(job.prefix + job.summary for job in jobs))


def _crossover(lengths: Floats, cheaper: NDArray[np.bool_]) -> str:
    if not cheaper.any():
        return f"The team is not cheaper at any length up to {lengths[-1]:,.0f} turns."
    first = lengths[cheaper][0]
    dearer = lengths[(lengths > first) & ~cheaper]
    again = f", and dearer again at {dearer[0]:,.0f}" if dearer.size else ""
    return f"The team is first cheaper at {counted(first, 'turn')}{again}."


def one_or_many(
    job: Job = JOB,
    prices: Prices | None = None,
    cache: Cache | None = None,
    worker_prices: Prices | None = None,
    compact_at: float = WINDOWS[-1],
    *,
    measured: bool = False,
) -> Explorer:
    """One agent's bill and a team's by length of job. The arguments are those of `bill`."""
    rates = prices or course_prices()[MODEL]
    sliders = _job_sliders(job, measured, "workers", "shared", "prefix", "growth")
    longest, _ = _designs(
        job, **{name: s.options[-1] for name, s in sliders.items()} | {"shared": 0}
    )
    lengths = np.arange(1.0, max(LONGEST, np.ceil(longest.turns)) + 1)

    def draw(cost: Panel, ratio: Panel, cached: bool, window: float, **changes: Any) -> str:
        one, team = _designs(job, **changes)
        options: dict[str, Any] = {
            "cache": (cache or CACHE) if cached else None,
            "worker_prices": worker_prices,
            "compact_at": _room(window, one, team),
            "turns": np.append(lengths, team.turns),
        }
        alone, split = (bill(each, rates, **options).total for each in (one, team))
        shares = split / np.maximum(alone, 1e-12)

        # The left panel shows only lengths near the chosen one, whose bill would else be a speck.
        cost.reach(x=max(team.turns, 24))
        end = int(min(cost.limits[1], lengths[-1])) - 1
        cost.reach(y=max(alone[end], split[end]))
        for bills, colour in (alone, ONE_AGENT), (split, TEAM):
            cost.line(lengths, bills[:-1], colour)
            cost.dots(team.turns, bills[-1], colour, 9)
        names = [(alone[end], "one agent", ONE_AGENT), (split[end], "team", TEAM)]
        cost.labels(lengths[end], names, nudge=(11, 0))

        low, high = ratio.frame.y.low, ratio.frame.y.high
        ratio.level(1, ONE_AGENT)
        ratio.line(lengths, np.maximum(shares[:-1], 1e-3), TEAM)
        ratio.dots(team.turns, np.clip(shares[-1], low, high), TEAM, 9)
        ratio.label(lengths[-1], high, "team costs more", GREY, "right", (0, -6))
        ratio.label(lengths[-1], low, "team costs less", GREY, "right", (0, 10))
        return (
            f"{'' if job.workers else IMAGINED}At {_turns(team.turns)} turns, a lead with "
            f"{counted(team.workers, 'worker')} costs {_compared(split[-1], alone[-1])}. "
            f"{_crossover(lengths, shares[:-1] < 1)}"
        )

    multiples = {1 / 8: "⅛×", 1 / 4: "¼×", 1 / 2: "½×"} | {2**n: times(2**n) for n in range(6)}
    # Both axes open small, and the first drawing stretches them to fit the job.
    near, price = Axis("Turns of work", 0, 10), Axis("Cost", 0, 0.01, dollars)
    every = Axis("Turns of work", 0, lengths[-1])
    multiple = Axis("Team ÷ one agent", 1 / 8, 32, log=True, ticks=multiples)
    return live_chart(
        draw,
        "The cost of one agent and of a team by the length of the job, and the ratio of the two.",
        Frame("Each turn pays again for the history", near, price, right=80),
        Frame("On the shortest jobs a team costs more", every, multiple),
        height=360,
        **sliders,
        window=Slider("Compact at (tokens)", compact_at, WINDOWS, short),
        cached=Switch("Use the prompt cache", cache is not None),
    )


def launch_order(
    prices: Prices | None = None,
    prefix: float = 100_000,
    turns: float = 1,
    workers: int = 5,
    *,
    growth: float = Job.growth,
    expired: float = 0,
    compact_at: float = WINDOWS[-1],
) -> Explorer:
    """What workers pay for their input when they share a prefix, three ways."""
    rates = prices or course_prices()[MODEL]
    team_size = Slider.roomy("Workers", workers, steps(min(2, workers), 12))
    sizes = np.array([1, team_size.options[-1]])

    def draw(panel: Panel, workers: int, prefix: float, turns: float, expired: float) -> str:
        alike = Job(prefix=prefix, growth=growth, turns=turns, shared=1, output=0, summary=0)
        teams, room = [alike.but(workers=size) for size in sizes], _room(compact_at, alike)
        ways = {
            "no cache": (None, GREY),
            "together": (Cache(expired), AMBER),
            "staggered": (Cache(expired, staggered=True), TEAM),
        }
        costs, dearest = {}, 0
        for name, (cache, colour) in ways.items():
            # Every worker after the first costs the same, so two points make the line.
            line = [bill(team, rates, cache, compact_at=room).workers for team in teams]
            costs[name], dearest = np.interp(workers, sizes, line), max(dearest, line[-1])
            panel.curve(sizes, line, colour, name, at=workers, points=9)
        panel.reach(y=dearest)
        return (
            f"The input of {counted(workers, 'worker')} costs {money(costs['together'])} if "
            f"launched together, {money(costs['staggered'])} if staggered, and "
            f"{money(costs['no cache'])} with no cache."
        )

    x, y = Axis("Workers", 0.7, sizes[-1] + 0.3), Axis("Cost of the workers' input", 0, 6, dollars)
    return live_chart(
        draw,
        "Three lines of cost by number of workers: no cache, launched together, and staggered.",
        Frame("A cache pays only when something reads it", x, y, left=80, right=84),
        workers=team_size,
        prefix=Slider.roomy("Common brief (tokens)", prefix, ladder(2_000, 150_000)),
        turns=Slider.roomy("Turns for each worker", turns, steps(1, 20), _turns),
        expired=Slider.share("Calls that miss the cache", expired),
    )


def fresh_or_forked(
    prices: Prices | None = None, history: float = 60_000, catch_up: int = 5
) -> Explorer:
    """A worker that starts from the brief and catches up, and one that copies the lead."""
    rates = prices or course_prices()[MODEL]
    lengths = np.arange(1, 31)
    worker = Job(workers=0)

    def draw(panel: Panel, turns: int, history: float, catch_up: int, expired: bool) -> str:
        fresh = bill(worker, rates, CACHE, turns=catch_up + lengths).total
        copy, warm = worker.but(prefix=history), 0 if expired else history
        forked = bill(copy, rates, CACHE, turns=lengths, warm=warm).total
        panel.reach(y=max(fresh[-1], forked[-1]))
        panel.curve(lengths, fresh, TEAM, at=turns, points=9)
        panel.curve(lengths, forked, PLUM, at=turns, points=9)
        ends = (fresh[-1], "fresh", TEAM), (forked[-1], "forked", PLUM)
        panel.labels(lengths[-1], ends, nudge=(11, 0))
        cheaper = lengths[forked < fresh]
        verdict = "is never cheaper"
        if cheaper.size:
            most = counted(cheaper[-1], "turn")
            verdict = (
                f"is {'still cheaper at' if forked[-1] < fresh[-1] else 'cheaper up to'} {most}"
            )
        return (
            f"For {counted(turns, 'turn')} of work, a fork costs {money(forked[turns - 1])} and a "
            f"fresh worker {money(fresh[turns - 1])}. The fork {verdict}."
        )

    title = "A fork skips the catching up, and pays for the history at every turn"
    x = Axis("Turns of work for one worker", 0, lengths[-1])
    return live_chart(
        draw,
        "Two rising lines: the cost of a fresh worker and of a forked one, by turns of work.",
        Frame(title, x, Axis("Cost of the worker", 0, 1.5, dollars), right=70),
        turns=Slider("Turns of work", 3, lengths.tolist()),
        history=Slider.roomy("Lead's context (tokens)", history, ladder(10_000, 200_000)),
        catch_up=Slider.roomy("Turns to catch up", catch_up, steps(0, 25)),
        expired=Switch("The lead's cache has expired"),
    )


def monthly_bill(
    job: Job = JOB,
    prices: Mapping[str, Prices | tuple[Prices, Prices]] | None = None,
    cache: Cache | None = CACHE,
    compact_at: float = WINDOWS[-1],
    runs: float = 10_000,
    *,
    measured: bool = False,
) -> Explorer:
    """A month of the job on each model, alone and as a team.

    `prices` maps names to `Prices`, or to a pair: the lead's and the workers'.
    """
    menu = (prices or course_prices()).items()
    pairs = {name: rates if isinstance(rates, tuple) else (rates, rates) for name, rates in menu}
    listed = dict(sorted(pairs.items(), key=lambda item: (item[0] != LOGGED, -item[1][0].input)))
    names, rows = list(listed), -np.arange(len(listed))

    def draw(panel: Panel, runs: float, cached: bool, **changes: Any) -> str:
        caching = (cache or CACHE) if cached else None
        designs = _designs(job, **changes)
        priced = partial(bill, cache=caching, compact_at=_room(compact_at, *designs))
        per_run = [
            [priced(design, ours, worker_prices=theirs).total for ours, theirs in listed.values()]
            for design in designs
        ]
        alone, split = runs * np.array(per_run)
        # Bills span many powers of ten, so the bars carry their values and no axis has to move.
        longest = max(alone.max(), split.max(), 1e-12)
        for bills, places, name, colour in (
            (alone, rows + 0.21, "one agent", ONE_AGENT),
            (split, rows - 0.21, "team", TEAM),
        ):
            panel.rows(places, bills / longest, colour, height=0.38)
            texts = [f"{money(bills[0])}, {name}", *map(money, bills[1:])]
            for amount, place, text in zip(bills, places, texts, strict=True):
                panel.label(amount / longest, place, text, colour, nudge=(5, 0))
        first, cheapest = 0 if measured else alone.argmax(), alone.argmin()
        return (
            f"{'' if job.workers else IMAGINED}For {counted(runs, 'run')} a month the team costs "
            f"{_compared(split[first], alone[first])} on {names[first]}, and "
            f"{_compared(split[cheapest], alone[cheapest])} on {names[cheapest]}."
        )

    x = Axis("Cost a month (dollars, with bars scaled to the dearest)", 0, 1, ticks=())
    y, left = Axis.rows(names, above=0.5, below=0.5), 170 if measured else 150
    return live_chart(
        draw,
        "For each model, a bar for the monthly cost of one agent and a bar for the team's.",
        Frame("The choice of model can matter more than the team", x, y, left=left, right=200),
        height=90 + 40 * len(names),
        runs=Slider("Runs a month", runs, ladder(100, 100_000)),
        **_job_sliders(job, measured, "workers", "shared"),
        cached=Switch("Use the prompt cache", cache is not None),
    )


@dataclass(frozen=True)
class FromLog:
    """The explorers, opened on all that was measured of a session."""

    estimate: Estimate

    def one_or_many(self) -> Explorer:
        mine = self.estimate
        return one_or_many(
            mine.job, mine.prices, mine.cache, mine.worker_prices, mine.compact_at, measured=True
        )

    def launch_order(self) -> Explorer:
        mine = self.estimate
        team = mine.job.but(workers=mine.job.workers or Job.workers)
        return launch_order(
            mine.worker_prices,
            team.prefix,
            team.worker_turns,
            team.workers,
            growth=team.growth,
            expired=(mine.cache or CACHE).expired,
            compact_at=mine.compact_at,
        )

    def monthly_bill(self, prices: Mapping[str, Prices] | None = None) -> Explorer:
        """Agents that paid for the one-hour cache pay for it on the other models too."""
        mine = self.estimate
        menu = {LOGGED: (mine.prices, mine.worker_prices)} | {
            name: (rates.writing_like(mine.prices), rates.writing_like(mine.worker_prices))
            for name, rates in (prices or course_prices()).items()
        }
        return monthly_bill(mine.job, menu, mine.cache, mine.compact_at, measured=True)
