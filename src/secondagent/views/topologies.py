"""Figures for lesson 08."""

from collections.abc import Mapping
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from secondagent.models import seams
from secondagent.models.topologies import DESIGNS, Setting, compare
from secondagent.support.wording import counted, money
from secondagent.views import style
from secondagent.views.controls import Slider, ladder, steps
from secondagent.views.diagrams import arrow, diagram
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, Place, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, ONE_AGENT, PLUM, TEAM, Axis, pale

REQUIREMENTS, MOST_HANDOVERS = 20, 8
_DESIGN_COLOURS = dict.fromkeys(DESIGNS, TEAM) | {"one agent": ONE_AGENT}

Simulated = Mapping[str, Mapping[str, np.ndarray]]  # by trial and measure, at several couplings


def trials(found: pd.DataFrame) -> Picture:
    """Each trial's gain against its cost, with both intervals."""
    x = Axis("The team's bill, as a multiple of one agent's", 0.7, 3.2, style.times)
    y = Axis("The team's gain in score (points)", -0.55, 0.2, style.points)
    picture, [panel] = chart(
        "Three crosses on a plot of a team's gain against its cost. CooperBench lies far below "
        "one agent's score, OpenHands level with it, and CAID above it and furthest to the right.",
        Frame("Three real teams all cost more than one agent, and one did better", x, y),
        height=400,
    )
    panel.level(0, pale(ONE_AGENT))
    panel.dots(1, 0, ONE_AGENT, 9)
    panel.label(1, 0, "one agent", ONE_AGENT, "right", (-6, -13))
    for name, trial in found.iterrows():
        panel.line((trial.cost_low, trial.cost_high), trial.gain, TEAM, 1.5)
        panel.line(trial.cost, (trial.gain_low, trial.gain_high), TEAM, 1.5)
        panel.dots(trial.cost, trial.gain, TEAM, 8)
        panel.label(trial.cost, trial.gain, f"{name}, {trial.tasks:.0f} tasks", TEAM, nudge=(8, 14))
    for row, note in enumerate(("Lines: 95% intervals over tasks.", "Budgets were not matched.")):
        panel.label(3.2, -0.46, note, GREY, "right", (0, -18 * row))
    return picture


def scorecard(
    measured: pd.DataFrame, simulated: Simulated, uncoordinated: Simulated, fitted: str
) -> Picture:
    """The simulator against each trial. The cost and time of the one called `fitted` set it up."""
    y = Axis.rows(simulated, above=1.3, below=0.55)
    gain = Axis("Gain (points)", -0.55, 0.2, style.points, ticks=(-0.4, -0.2, 0, 0.2))
    cost, time = (Axis("Multiple of one agent's", 0, most, style.times) for most in (7, 4))
    picture, panels = chart(
        "For each trial, the measured gain, bill and time as dots with intervals, beside bars for "
        "what the simulator says with and without coordination. Most dots lie outside the bars.",
        Frame("The simulator misses\nthe loss and the win,", gain, y, left=112),
        Frame("most of the bills", cost, y.unnamed(), left=24),
        Frame("and most of the times", time, y.unnamed(), left=24),
        height=400,
    )
    for panel, measure in zip(panels, ("gain", "cost", "time"), strict=True):
        panel.line(measure != "gain", (y.low, 0.5), pale(ONE_AGENT), 1.2, dashed=True)
        for row, name in zip(-np.arange(len(simulated)), simulated, strict=True):
            for said, colour, drop in ((simulated, AMBER, 0), (uncoordinated, pale(GREY), 0.2)):
                values = said[name][measure]
                panel.rows(row - drop, values.max(), colour, values.min(), 0.16)
            real = measured.loc[name]
            panel.line((real[f"{measure}_low"], real[f"{measure}_high"]), row + 0.2, INK, 1.2)
            panel.dots(real[measure], row + 0.2, INK, 6)
            if measure != "gain":
                use = "fitted" if name == fitted else "held out"
                panel.label(panel.limits[1], row - 0.1, use, GREY, "right")
    gains, bills, durations = panels
    gains.label(gain.low, 1, "dot: measured, 95% interval")
    bills.label(0, 1, "upper bar: simulated", AMBER)
    durations.label(0, 1, "lower bar: without coordination", GREY)
    return picture


def telephone(
    handovers: int = 4,
    drop: float = 0.05,
    distort: float = 0.04,
    checked: float = 0.75,
    missed: float = 0.1,
) -> Explorer:
    """Twenty simulated requirements, passed on in prose or as a list, and the exact share."""
    every = np.arange(max(MOST_HANDOVERS, handovers) + 1)
    # One draw for each requirement and each form, so that a slider moves the same twenty.
    luck = np.random.RandomState(7).random_sample((2, REQUIREMENTS))

    def draw(lives: Panel, curves: Panel, handovers: int, drop: float, **listed: float) -> str:
        prose = seams.survives_prose(every, drop, listed["distort"])
        numbered = seams.survives_list(every, **listed)
        forms = (("prose", prose, AMBER, 25), ("a list", numbered, PLUM, 1))
        for (name, intact, colour, bottom), draws in zip(forms, luck, strict=True):
            survived = (draws[:, None] < intact[1 : handovers + 1]).sum(axis=1)
            rows, lost = bottom + np.arange(REQUIREMENTS), survived < handovers
            lives.segments((0, survived + 0.5 * lost), (rows, rows), colour, 1.5)
            lives.dots(survived[lost] + 0.5, rows[lost], INK, 4)
            lives.line(handovers, (bottom - 1, bottom + REQUIREMENTS - 0.5), GREY, 1.2, dashed=True)
            lives.label(0, bottom + 21.2, f"{name}: {np.sum(~lost)} still intact", colour)
            curves.curve(every, intact, colour, at=handovers)
        curves.labels(every[-1], [(intact[-1], name, colour) for name, intact, colour, _ in forms])
        return (
            f"After {counted(handovers, 'hand-over')}, a requirement is intact "
            f"{prose[handovers]:.0%} of the time in prose and {numbered[handovers]:.0%} in a list. "
            f"All {REQUIREMENTS} arrive in {prose[handovers] ** REQUIREMENTS:.1%} of runs in "
            f"prose and {numbered[handovers] ** REQUIREMENTS:.1%} in a list."
        )

    x = Axis("Hand-overs", 0, every[-1] + 0.1, ticks=every.tolist())
    y = Axis.share("Requirements still intact", 1.02)
    return live_chart(
        draw,
        "Twenty requirements as lines that end where each is lost, in prose and in a list, beside "
        "the exact share that survives each number of hand-overs.",
        Frame("One simulated run: a dot is a loss", x, Axis.blank(0, 48)),
        Frame("Losses compound at each hand-over", x, y, left=68, right=56),
        height=400,
        handovers=Slider("Hand-overs", handovers, every[1:].tolist()),
        drop=Slider.share("Left out, in prose", drop, 0, 0.3, 0.01),
        distort=Slider.share("Altered in passing", distort, 0, 0.3, 0.01),
        checked=Slider.share("Citations opened", checked),
        missed=Slider.share("Never put on the list", missed, 0, 0.4, 0.02),
    )


def _shape(design: str) -> tuple[dict[str, Place], list[tuple[str, str, str, float]]]:
    """A design's agents by name, and its arrows. Trailing spaces tell like agents apart."""
    like = [" " * n for n in range(1, 5)]
    if design == "one agent":
        return {"does it all": (0, 0)}, []
    if design == "reviewer":
        loop = [("writer", "reviewer", "-|>", -0.3), ("reviewer", "writer", "-|>", -0.3)]
        return {"writer": (-1.6, 0), "reviewer": (1.6, 0)}, loop
    if design == "pipeline":
        names = ["stage 1", "2", "3", "4", "check"]
        forward = [(a, b, "-|>", 0.0) for a, b in pairwise(names)]
        places = {name: (1.7 * place - 3.4, 0.0) for place, name in enumerate(names)}
        return places, [*forward, ("check", "stage 1", "-|>", 0.35)]
    if design == "supervisor":
        workers = {name: (2 * place - 3.0, -0.7) for place, name in enumerate(like)}
        return workers | {"lead": (0, 1)}, [("lead", name, "<|-|>", 0) for name in like]
    if design == "expert":
        places = {"cheap model": (-1.8, 0.0), "expert": (1.8, 0.0)}
        return places, [("cheap model", "expert", "<|-|>", 0)]
    corners = zip(like, [(-1.5, 1), (1.5, 1), (1.5, -0.9), (-1.5, -0.9)], strict=True)
    return dict(corners), [(a, b, "<|-|>", 0) for a, b in combinations(like, 2)]


def shapes() -> Picture:
    titles = {
        "one agent": ("One agent", "one context, no seams"),
        "reviewer": ("Writer and reviewer", "one chance to send it back"),
        "pipeline": ("Pipeline", "in turn, with a bounded loop"),
        "supervisor": ("Supervisor and workers", "side by side, blind to each other"),
        "expert": ("Cheap model and expert", "asks when it is stuck"),
        "swarm": ("Swarm", "peers pass the conversation on"),
    }
    picture, panel = diagram(
        "Every arrow is a seam",
        "Six diagrams of agents as dots and hand-overs as arrows: one dot; a pair in a loop; a row "
        "with a return arrow; a lead above four workers; a small dot that consults a large one; "
        "and four peers all joined to each other.",
        27,
        (0.6, 12),
        height=450,
    )
    for cell, design in enumerate(DESIGNS):
        centre = np.array([4.5 + 9 * (cell % 3), 8.9 - 6.3 * (cell // 3)])
        colour = _DESIGN_COLOURS[design]
        agents, arrows = _shape(design)
        places = {name: tuple(centre + place) for name, place in agents.items()}
        for start, end, heads, bend in arrows:
            arrow(panel, places[start], places[end], heads=heads, bend=bend, gap=11)
        for name, (x, y) in places.items():
            panel.dots(x, y, colour, {"cheap model": 10, "expert": 20}.get(name, 15))
            if name == "lead":
                panel.label(x, y, name, INK, nudge=(16, 4))
            elif name.strip():
                panel.label(x, y, name, INK, "centre", (0, -26))
        panel.label(centre[0], centre[1] + 2.7, titles[design][0], colour, "centre")
        panel.label(centre[0], centre[1] + 2.1, titles[design][1], GREY, "centre")
    return picture


def one_job(coupling: float = 0.1, turns: float = 100, agents: int = 4) -> Explorer:
    """All six designs on one job. Arguments set where the sliders open."""

    def draw(bills: Panel, waits: Panel, results: Panel, agents: int, **assumed: Any) -> str:
        outcomes, colours = compare(Setting(**assumed), agents), _DESIGN_COLOURS.values()
        _, dollars, minutes, success = np.transpose([*outcomes.values()])
        bills.reach(x=dollars.max())
        bills.amounts(dollars, colours, money)
        waits.reach(x=minutes.max())
        waits.amounts(minutes, colours, ("{:.1f}" if minutes.min() < 10 else "{:,.0f}").format)
        results.amounts(success, colours, "{:.0%}".format)
        cheapest, quickest, surest = dollars.argmin(), minutes.argmin(), success.argmax()
        against = f", against {money(dollars[0])} for one agent" if cheapest else ""
        right = (
            f"Most often right: {DESIGNS[surest]} ({success[surest]:.0%})."
            if success[surest] >= 0.01
            else "No design is right in even 1% of runs."
        )
        return (
            "This is a simulation. "
            f"Smallest bill: {DESIGNS[cheapest]} ({money(dollars[cheapest])}{against}). "
            f"Quickest: {DESIGNS[quickest]} ({minutes[quickest]:.1f} min). {right}"
        )

    y, runs = Axis.rows(DESIGNS), Axis.share("Share of runs", ticks=(0, 0.5, 1))
    return live_chart(
        draw,
        "Three bar charts of the six designs on one job: dollars, minutes and the share of runs "
        "that are right.",
        Frame("Simulated bill", Axis("Dollars", 0, 20), y, left=88, right=50, x_steps=3),
        Frame("Simulated time", Axis("Minutes", 0, 80), y.unnamed(), right=44),
        Frame("Success, from assumed rates", runs, y.unnamed(), right=48),
        height=250,
        coupling=Slider("Coupling", coupling, [0.02, *steps(0, 1, 0.05)], style.percent),
        turns=Slider("Length (turns)", turns, ladder(4, 150)),
        agents=Slider("Agents in a team", agents, steps(2, 10)),
        joining=Slider("Turns to join", Setting.joining, steps(0, 20)),
        leading=Slider("Turns to lead", Setting.leading, steps(0, 60, 2)),
        crowding=Slider("Crowding", Setting.crowding, steps(0, 6, 0.5)),
        loss=Slider.share("Loss per hand-over", Setting.loss, 0, 0.1, 0.005),
        clash=Slider.share("Clash per decision", Setting.clash, 0, 0.8),
    )
