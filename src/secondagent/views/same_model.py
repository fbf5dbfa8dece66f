"""Figures for lesson 06."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from secondagent.models import correlation, voting
from secondagent.models.arguments import Floats
from secondagent.readers.course import table
from secondagent.views.controls import Choice, Slider, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, ONE_AGENT, PLUM, SKY, TEAM, Axis, pale

ALL_FAIL = "Tasks on which all fail"
TEAM_COLOURS = {"same model": TEAM, "different models": PLUM, "independent": GREY}


def _rare(share: float) -> str:
    if share >= 0.01:
        return f"{share:.1%}"
    return f"{100 * share:.2g}%" if share >= 1e-5 else "less than 0.001%"


def real_repeats(attempts: int = 5, model: str = "GPT-4") -> Explorer:
    """CRUXEval's repeated samples beside what independence predicts for them."""
    repeats = table("cruxeval_repeats")
    sizes = np.arange(1, len(repeats))
    seen = {
        name: [correlation.subset_distribution(repeats[name], k) for k in sizes.tolist()]
        for name in repeats
    }
    if model not in seen or attempts not in sizes:
        raise ValueError(f"attempts must be 1 to {sizes[-1]}, and model one of {[*seen]}")

    def draw(spread: Panel, retries: Panel, attempts: int, model: str) -> str:
        all_fail = np.array([shares[-1] for shares in seen[model]])
        rate, failures = all_fail[0], np.arange(attempts + 1)
        shares = seen[model][attempts - 1]
        spread.bars(failures, shares, pale(TEAM))
        spread.bars(attempts, shares[-1], TEAM)
        promised = correlation.failure_distribution(attempts, rate, 0)
        spread.line(failures, promised, GREY, 1)
        spread.dots(failures, promised, GREY, 6)
        spread.labels(
            10.5, [(0.8, "bars: observed", TEAM), (0.73, "dots: if independent", GREY)], "right"
        )

        retries.level(rate, ONE_AGENT, "one attempt")
        retries.curve(sizes, all_fail, TEAM, "observed", at=attempts)
        retries.curve(sizes, rate**sizes, GREY, "independent", at=attempts)
        if attempts == 1:
            return f"One attempt fails on {rate:.1%} of the tasks."
        return (
            f"One attempt fails on {rate:.1%} of the tasks, and {attempts} attempts all fail on "
            f"{shares[-1]:.1%}. Independence predicts {_rare(rate**attempts)}."
        )

    failing = Axis.counts("Attempts that fail", range(11), 0.6)
    tries, lost = Axis.counts("Attempts", sizes), Axis.share(ALL_FAIL, 0.55)
    return live_chart(
        draw,
        "A histogram of failures for each task with a peak at each end, unlike the single hump "
        "that independence predicts, and the share of tasks on which every attempt fails.",
        Frame("Tasks pile up at the two ends", failing, Axis.share("Share of the 800 tasks", 0.85)),
        Frame("Each retry rescues fewer tasks", tries, lost, right=100),
        attempts=Slider("Attempts", attempts, sizes.tolist()),
        model=Choice("Model", model, [*seen]),
    )


def _of_k(histogram: ArrayLike, k: Sequence[int]) -> dict[str, tuple[Floats, Floats]]:
    """Best of k and all of k, each as observed and if attempts were independent."""
    rate = correlation.mean_rate(histogram)
    none, every = np.transpose([correlation.subset_distribution(histogram, n)[[0, -1]] for n in k])
    return {"best": (1 - every, 1 - np.power(rate, k)), "all": (none, np.power(1 - rate, k))}


def best_and_all(histograms: Mapping[str, ArrayLike]) -> Picture:
    """Best of k and all of k, from each set's count of tasks with 0, 1, 2, ... failures."""
    sizes = {name: range(1, np.size(histogram)) for name, histogram in histograms.items()}
    curves = {name: _of_k(histograms[name], k) for name, k in sizes.items()}
    findings = (
        f"{name}: {kind} of {k[-1]} is {seen[-1]:.0%} ({independent[-1]:.0%} if independent)."
        for name, k in sizes.items()
        for kind, (seen, independent) in curves[name].items()
    )
    picture, panels = chart(
        f"As attempts are added, best of k rises and all of k falls. {' '.join(findings)}",
        *(
            Frame(
                f"{name}: both move\nless than independence predicts",
                Axis.counts("Attempts, k", k),
                Axis.share("Tasks passed", 1.02),
                right=140,
            )
            for name, k in sizes.items()
        ),
    )
    for panel, (name, k) in zip(panels, sizes.items(), strict=True):
        panel.level(1 - correlation.mean_rate(histograms[name]), ONE_AGENT, "one attempt")
        for kind, colour in (("best", TEAM), ("all", PLUM)):
            seen, independent = curves[name][kind]
            panel.line(k, independent, GREY, 1.2)
            panel.curve(k, seen, colour, f"{kind} of {k[-1]}: {seen[-1]:.0%}", at=k, points=5)
            panel.name(independent[-1], f"independent: {independent[-1]:.0%}", GREY)
    return picture


def opinions(attempts: int = 5, rho: float = 0.67) -> Explorer:
    """How many independent opinions some correlated attempts are worth."""
    most = max(20, attempts)
    sizes = np.arange(1, most + 1)

    def draw(panel: Panel, attempts: int, rho: float) -> str:
        worth = correlation.effective_opinions(rho, sizes)
        panel.level(1, ONE_AGENT, "one attempt")
        panel.line(sizes, sizes, GREY, 1.2)
        panel.label(9, 9, "if independent", GREY, "right", (-8, 4))
        panel.curve(sizes, worth, TEAM, "correlated" if worth[-1] <= 10 else "", at=attempts)
        if worth[-1] > 10:
            panel.label(np.interp(9, worth, sizes), 9, "correlated", TEAM, nudge=(10, -8))
        if worth[attempts - 1] > 10:
            panel.name(10, f"dot at {worth[attempts - 1]:.1f} ↑", TEAM)
        limit = f" No number of attempts is worth more than {1 / rho:.2f}." if rho else ""
        if attempts == 1:
            return f"One attempt is one opinion.{limit}"
        return (
            f"At a correlation of {rho:g}, {attempts} attempts are worth "
            f"{worth[attempts - 1]:.2f} independent opinions.{limit}"
        )

    x = Axis("Attempts that you pay for", 1, most, ticks=[1, *range(5, most + 1, most // 4)])
    y = Axis("Independent opinions that you get", 0, 10)
    return live_chart(
        draw,
        "The effective number of opinions levels off as attempts are added, far below the "
        "diagonal that independent attempts would follow.",
        Frame("Any correlation above 0 limits the number of opinions", x, y, right=100),
        attempts=Slider("Attempts", attempts, sizes.tolist()),
        rho=Slider("Correlation", rho, steps(0, 1, 0.05)),
    )


def correlations(pools: pd.DataFrame) -> Picture:
    """Each pool's correlation within a model and across two, with intervals."""
    within, across = (
        ", ".join(pools[kind].dropna().map("{:.2f}".format)) for kind in ("within", "across")
    )
    title = "Attempts fail together in every set, to very different degrees"
    x = Axis("Correlation between two attempts' failures, with 95% intervals", 0, 1)
    picture, [panel] = chart(
        "Correlations with intervals, a row for each set. "
        f"Within a model: {within}. Across models: {across}.",
        Frame(title, x, Axis.rows(pools.index, above=1, below=0.5), left=210, right=40),
        height=400,
    )
    for kind, name, shift in ("within", "same model", 0.06), ("across", "different models", -0.06):
        colour, heights = TEAM_COLOURS[name], shift - np.arange(len(pools))
        measured = pools[[kind, f"{kind}_low", f"{kind}_high"]].set_axis(heights).dropna()
        for y, rho, low, high in measured.itertuples():
            panel.line([low, high], y, colour)
            panel.dots(rho, y, colour)
            panel.label(rho, y, f"{rho:.2f}", colour, "centre", (0, 13))
        panel.label(measured[kind].iloc[0], 0.8, name, colour, "centre")
    return picture


def teams(pools: Mapping[str, pd.DataFrame]) -> Picture:
    x, y = Axis.counts("Attempts", range(1, 6)), Axis.share(ALL_FAIL, 0.7)
    picture, panels = chart(
        "In each pool, a team of different models all fails less often than one model's repeats, "
        "and much more often than independence predicts.",
        *(
            Frame(f"{name}: mixing models\ncloses only part of the gap", x, y, right=124)
            for name in pools
        ),
    )
    for panel, pool in zip(panels, pools.values(), strict=True):
        for name, colour in TEAM_COLOURS.items():
            panel.curve(pool.index, pool[name], colour, name, at=pool.index, points=5)
    return picture


def hard_core(histogram: ArrayLike) -> Picture:
    tasks = np.asarray(histogram)
    failing, most = np.arange(len(tasks)), len(tasks) - 1
    rate, rho = correlation.mean_rate(tasks), correlation.pooled_correlation(tasks)
    expected = tasks.sum() * correlation.failure_distribution(most, rate, rho)
    x = Axis(f"Models that fail, out of {most}", -0.6, most + 0.6, ticks=range(0, most + 1, 4))
    y = Axis("SWE-bench tasks", 0, 1.1 * tasks.max())
    picture, [panel] = chart(
        "A histogram of tasks by the number of models that fail them. Its last bar, where all "
        "fail, is about twice as high as the beta-binomial predicts.",
        Frame("More tasks defeat every model than the beta-binomial expects", x, y, right=110),
    )
    panel.bars(failing, tasks, pale(TEAM))
    panel.bars(most, tasks[-1], TEAM)
    panel.line(failing, expected, PLUM)
    ends = [(tasks[-1], "observed", TEAM), (expected[-1], "beta-binomial", PLUM)]
    panel.labels(most + 0.4, ends)
    return picture


def easy_and_hard(
    votes: int = 5, hard: float = 0.4, easy_accuracy: float = 0.85, hard_accuracy: float = 0.4
) -> Explorer:
    """A majority vote on a mixture of two kinds of task."""
    sizes = np.arange(1, max(41, votes) + 1, 2)

    def draw(
        panel: Panel, votes: int, hard: float, easy_accuracy: float, hard_accuracy: float
    ) -> str:
        mixture = hard, easy_accuracy, hard_accuracy
        overall, chosen = voting.mixed_vote(*mixture, sizes), voting.mixed_vote(*mixture, votes)
        panel.level(overall[0], ONE_AGENT, "one agent")
        panel.curve(sizes, voting.majority_right(easy_accuracy, sizes), SKY, "easy tasks")
        panel.curve(sizes, voting.majority_right(hard_accuracy, sizes), AMBER, "hard tasks")
        panel.curve(sizes, overall, TEAM, "all tasks")
        panel.dots(votes, chosen, TEAM)
        best = overall.round(12).argmax()
        voted = f", and a vote of {votes} on {chosen:.1%}" if votes > 1 else ""
        return (
            f"One agent is right on {overall[0]:.1%} of tasks{voted}. The best size of vote shown "
            f"is {sizes[best]}."
        )

    x = Axis.counts("Answers in the vote", sizes, about=4)
    y = Axis.share("Tasks answered rightly", 1.02)
    return live_chart(
        draw,
        "As a vote grows, accuracy rises on easy tasks and falls on hard ones.",
        Frame("A vote makes the likelier answer more certain, right or wrong", x, y, right=90),
        votes=Slider("Answers in the vote", votes, sizes.tolist()),
        hard=Slider.share("Tasks that are hard", hard),
        easy_accuracy=Slider.share("Right on an easy task", easy_accuracy, 0.55, 1),
        hard_accuracy=Slider.share("Right on a hard task", hard_accuracy, 0, 0.45),
    )
