"""Figures for lesson 05."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from secondagent.models import correlation
from secondagent.readers.experiments import TESTS, student_histogram
from secondagent.support.wording import counted
from secondagent.views import style
from secondagent.views.controls import Slider, ladder, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, ONE_AGENT, PLUM, SKY, TEAM, Axis, percent

WORST_INPUTS = 50
MATCHED_RHO = 0.0054  # predicts the number of coincidences that was seen in 1986
INPUTS = Axis("Inputs (logarithmic scale)", 0.5, 2 * TESTS, log=True)


def _versions_failing(most: int) -> Axis:
    return Axis("Versions that failed on the same input", -0.7, most + 0.7)


def reruns(counts: ArrayLike, observed: int) -> Picture:
    heights, edges = np.histogram(counts, np.arange(0, 1.1 * observed, 5))
    x = Axis("Inputs on which two or more versions failed", 0, edges[-1], "{:,.0f}".format)
    y = Axis("Simulated experiments", 0, 1.15 * heights.max())
    picture, [panel] = chart(
        "A narrow heap of simulated counts near the left edge, and the observed count far to the "
        "right with nothing between them.",
        Frame("No simulation of independent versions comes near the real experiment", x, y),
        height=300,
    )
    panel.boxes((edges[:-1], edges[1:]), (0, heights), GREY)
    panel.label(edges[heights.argmax()], heights.max(), "if independent", GREY, nudge=(20, -8))
    panel.upright(observed, TEAM)
    panel.label(observed, heights.max(), f"observed: {observed:,}", TEAM, "right", (-8, -8))
    return picture


def million_inputs(rho: float = 0, rate: float = 0.000702, run: int = 1) -> Explorer:
    """A simulated experiment of full size against the published histogram."""
    observed = student_histogram()
    versions, failing = len(observed) - 1, np.arange(len(observed))

    def draw(raster: Panel, histogram: Panel, rho: float, rate: float, run: int) -> str:
        rng = np.random.default_rng(run)
        counts = correlation.simulate_coincidences(versions, TESTS, rate, rho, rng)
        worst = versions - np.searchsorted(counts[::-1].cumsum(), np.arange(WORST_INPUTS), "right")
        # The versions are alike, so which of them fail on an input is a fair draw.
        x, y = np.nonzero(rng.random((WORST_INPUTS, versions)).argsort() < worst[:, None])
        raster.boxes((x + 0.58, x + 1.42), (y + 0.58, y + 1.42), TEAM)

        histogram.bars(failing, np.maximum(counts, 0.1), TEAM, bottom=0.1)
        histogram.dots(failing[observed > 0], observed[observed > 0], INK, 6)
        legend = [(TESTS, "bars: simulated", TEAM), (TESTS / 4, "dots: observed in 1986", INK)]
        histogram.labels(versions, legend, "right")
        expected = TESTS * correlation.failure_distribution(versions, rate, rho)
        return (
            f"At these settings, {expected[2:].sum():,.0f} inputs in a million are expected to "
            f"make two or more versions fail, and {expected[4:].sum():,.0f} to make four or more "
            f"fail. In 1986 the counts were {observed[2:].sum():,} and {observed[4:].sum():,}."
        )

    inputs = Axis(f"The {WORST_INPUTS} worst inputs (a mark is a failure)", 0, WORST_INPUTS + 1)
    version = Axis("Version", 0, versions + 1, ticks=[1, 9, 18, 27])
    return live_chart(
        draw,
        "A grid of which versions fail on the worst simulated inputs, and a histogram of failures "
        "per input with the 1986 counts as dots.",
        Frame("Failures line up as correlation rises", inputs, version, left=56),
        Frame("Correlation stretches the tail", _versions_failing(versions), INPUTS),
        rho=Slider("Correlation", rho, [0, MATCHED_RHO, *ladder(0.001, 1)]),
        rate=Slider("Failure rate", rate, ladder(0.0001, 0.01), percent),
        run=Slider("Simulation number", run, range(1, 21)),
    )


def fits(observed: np.ndarray, correlations: Mapping[str, float]) -> Picture:
    failing = np.arange(10)
    picture, [panel] = chart(
        "The observed counts as dots, with a model's curve for each correlation. The dots fall "
        "slowly from two to four failures, and no curve bends with them.",
        Frame("No single correlation has the shape of the data", _versions_failing(9), INPUTS),
    )
    rate = correlation.mean_rate(observed)
    names: list[tuple[float, str, str]] = []
    for (name, rho), colour in zip(correlations.items(), (SKY, AMBER, PLUM), strict=False):
        expected = observed.sum() * correlation.failure_distribution(len(observed) - 1, rate, rho)
        panel.line(failing, expected[failing], colour)
        names.append((TESTS / 4 ** len(names), f"{name}: {rho:.2g}", colour))
    # The curves end too close together for a name to fit between them.
    panel.labels(failing[-1], names, "right")
    panel.dots(failing, np.maximum(observed[failing], 0.01), INK)
    panel.label(4, observed[4], "observed", INK, nudge=(8, 10))
    return picture


def vote_by_size(rho: float = 0.1, rate: float = 0.1, versions: int = 3) -> Explorer:
    """How often a majority is wrong, by the number of voters."""
    sizes = np.array(sorted({versions, *range(1, 22, 2)}))
    lowest = 1e-6

    def draw(panel: Panel, rho: float, rate: float, versions: int) -> str:
        promised, actual = (correlation.vote_failure(rate, value, sizes) for value in (0, rho))
        place = int(np.searchsorted(sizes, versions))
        panel.level(rate, ONE_AGENT, "one version")
        panel.upright(versions, style.pale(TEAM))
        for chances, name, colour in (
            (promised, "if independent", GREY),
            (actual, "correlated", TEAM),
        ):
            in_view = chances[-1] >= lowest
            panel.curve(sizes, chances, colour, name if in_view else "", at=versions, points=9)
            if not in_view:
                leaves = np.interp(-np.log(2 * lowest), -np.log(chances), sizes)
                panel.label(leaves, 2 * lowest, name, colour, nudge=(20, 14 * (colour == TEAM)))
        if versions == 1:
            return (
                f"One version, with nothing to outvote it, is wrong on {percent(rate)} of inputs."
            )
        return (
            f"A vote of {versions} versions is wrong on {_rarely(actual[place])} of "
            f"inputs, against {percent(rate)} for one version. Independence would promise "
            f"{_rarely(promised[place])}."
        )

    x = Axis.counts("Versions voting", sizes, 0.5)
    y = Axis("Vote is wrong (logarithmic scale)", lowest, 1, percent, log=True)
    return live_chart(
        draw,
        "The failure rate of a majority vote by its size, with and without correlation.",
        Frame("The more alike the voters, the less each added one helps", x, y, left=92, right=112),
        rho=Slider("Correlation", rho, [0, 0.01, 0.02, *steps(0.05, 1, 0.05)]),
        rate=Slider("Failure rate of one", rate, [*ladder(0.001, 0.4), 0.45], percent),
        versions=Slider("Versions voting", versions, sizes.tolist()),
    )


def _rarely(chance: float) -> str:
    return percent(float(f"{chance:.2g}")) if chance >= 1e-6 else "under 0.0001%"


def then_and_now(students: np.ndarray, agents: np.ndarray) -> Picture:
    x = _versions_failing(22)
    picture, panels = chart(
        "The students' histogram falls steadily to eight failures. The agents' has almost nothing "
        "beyond one failure, except a spike at eighteen.",
        Frame("1986: students fail in small groups", x, INPUTS),
        Frame("2026: agents fail alone or in a crowd", x, INPUTS),
        height=320,
    )
    for panel, counts in zip(panels, (students, agents), strict=True):
        seen = np.flatnonzero(counts)
        panel.bars(seen, counts[seen], TEAM, bottom=0.1)
        last = seen[-1]
        panel.label(last, counts[last], counted(counts[last], "input"), nudge=(-4, 12))
    return picture
