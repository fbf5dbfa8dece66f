"""Figures for lesson 03."""

import itertools

import numpy as np

from secondagent.models.arguments import positive
from secondagent.models.review import amdahl_speedup, elapsed, joins
from secondagent.readers.course import table
from secondagent.support.wording import counted
from secondagent.views import style
from secondagent.views.controls import Slider, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, ONE_AGENT, PERSON, PLUM, TEAM, Axis, pale

MINUTES = [1, 2, 3, 4, *steps(5, 60, 5), 75, 90, 120]


def _minutes(minutes: float) -> str:
    return f"{minutes:,.0f}" if minutes >= 1_000 else f"{round(minutes, 2):.4g}"


def timeline(work: float = 5, review: float = 35, agents: int = 4) -> Explorer:
    """One agent and its reader, above a team and the same reader."""

    def draw(panel: Panel, agents: int, work: float, review: float) -> str:
        alone, each = work + review, work / agents
        speedup = amdahl_speedup(review / positive("work + review", alone), agents)
        limit = "With no reading there is no ceiling"
        if review:
            limit = f"No number of agents can beat {alone / review:,.2f}"
        panel.reach(x=1.08 * alone)
        panel.rows(3, work, ONE_AGENT, height=0.4)
        panel.rows(3, alone, PERSON, work, height=0.4)
        pitch = min(0.5, 2 / agents)
        lanes = 1 + pitch * (np.arange(agents) - (agents - 1) / 2)
        panel.rows(lanes, each, TEAM if agents > 1 else ONE_AGENT, height=0.8 * pitch)
        panel.rows(1, each + review, PERSON, each, height=0.4)
        panel.upright(review, GREY)
        panel.label(review, 3.85, "the reading alone", GREY, nudge=(5, 0))
        for row, start in (3, work), (1, each):
            struck = 0 < review - start < 0.12 * panel.limits[1]  # by the dashed line
            if review:
                at = review if struck else start
                panel.label(at, row + 0.38, "you read", PERSON, nudge=(4, 0))
            panel.label(start + review, row, _minutes(start + review), nudge=(6, 0))
        return (
            f"With {counted(agents, 'agent')} the job takes {_minutes(each + review)} minutes "
            f"against {_minutes(alone)}, a speed-up of {speedup:.2f}. {limit}."
        )

    x = Axis("Minutes from the start", 0, 60)
    y = Axis("", -0.2, 4, ticks={3: "one agent", 1: "the team"})
    return live_chart(
        draw,
        "Two timelines. In each, agents work first and a person then reads for the same time.",
        Frame("Agents shorten their own part, and yours stays as it was", x, y, left=84, right=30),
        height=320,
        agents=Slider("Agents", agents, range(1, 17)),
        work=Slider.roomy("Agent work (minutes)", work, MINUTES, _minutes),
        review=Slider.roomy("Your review (minutes)", review, MINUTES, _minutes),
    )


def pairs_of_diffs(*teams: int) -> Picture:
    names = {
        2.6 * n: f"{size} diffs, {counted(joins(size), 'join')}" for n, size in enumerate(teams)
    }
    across = Axis("", -1.4, max(names) + 1.4, ticks=names)
    picture, [panel] = chart(
        "Rings of dots, one for each diff, with a line between every pair. The lines multiply "
        "much faster than the dots.",
        Frame("Joins multiply faster than diffs", across, Axis.blank(-1.1, 1.1)),
        height=240,
    )
    for centre, size in zip(names, teams, strict=True):
        angles = 2 * np.pi * np.arange(size) / size
        x, y = centre + np.sin(angles), np.cos(angles)
        a, b = np.array([*itertools.combinations(range(size), 2)]).T
        panel.segments((x[a], x[b]), (y[a], y[b]), PLUM, 1.3)
        panel.dots(x, y, TEAM, 10)
    return picture


def growing_review(
    work: float = 60,
    review: float = 20,
    per_diff: float = 2,
    per_join: float = 1.5,
    agents: int = 5,
) -> Explorer:
    """Where the time goes by team size, and the speed-up beside Amdahl's promise."""
    sizes = np.arange(1, max(10, agents) + 1)
    parts = {"agents": TEAM, "reading": PERSON, "diffs": AMBER, "joins": PLUM}

    def draw(time: Panel, speed: Panel, agents: int, work: float, **yours: float) -> str:
        review, diff, join = yours["review"], yours["per_diff"], yours["per_join"]
        layers = [(0, 0, 0), (review, 0, 0), (review, diff, 0), (review, diff, join)]
        read, per_diff, per_join = np.array(layers).T[:, :, None]
        tops = elapsed(work, read, sizes, per_diff, per_join)
        time.reach(y=tops.max())
        time.stack(sizes, tops, parts, chosen=agents - 1)

        promised, actual = (work + review) / tops[[1, 3]]
        best = int(actual.argmax())
        speed.reach(y=1.05 * promised[-1])
        speed.level(1, ONE_AGENT, "one agent")
        speed.curve(sizes, promised, GREY, "Amdahl")
        speed.curve(sizes, actual, TEAM, "team", at=agents, points=9)
        return (
            f"With {counted(agents, 'agent')} the job takes {tops[3, agents - 1]:.1f} minutes, a "
            f"speed-up of {actual[agents - 1]:.2f}. The quickest size up to {sizes[-1]} is "
            f"{counted(best + 1, 'agent')}, with a speed-up of {actual[best]:.2f}."
        )

    x, speedups = Axis.counts("Agents", sizes, 0.5, about=10), Axis("Speed-up", 0, 4, style.times)
    return live_chart(
        draw,
        "Stacked bars of elapsed time by team size, and the speed-up curve beneath Amdahl's.",
        Frame("Only the agents' part shrinks", x, Axis("Minutes in all", 0, 150), right=66),
        Frame("Amdahl's law is the best case", x, speedups, left=60, right=82),
        agents=Slider("Agents", agents, sizes.tolist()),
        work=Slider.roomy("Agent work (minutes)", work, MINUTES, _minutes),
        review=Slider.roomy("Reading (minutes)", review, MINUTES, _minutes),
        per_diff=Slider("Each added diff (minutes)", per_diff, steps(0, 10, 0.5)),
        per_join=Slider("Each join (minutes)", per_join, steps(0, 5, 0.25)),
    )


def real_teams() -> Picture:
    """The time that real teams took, each as a multiple of one agent's on the same workloads."""
    sizes = table("cooperbench_sizes")
    titles = {
        "all": "On average, teams took longer\nAll 14 jobs",
        "larger": "\nThe six jobs with four features",
    }
    label = "Agents, counting the supervisor (bars are 95% intervals)"
    x = Axis(label, 0.8, 5.4, ticks=range(1, 6))
    y = Axis("Time ÷ one agent's time", 0, 4.5, style.times)
    picture, panels = chart(
        "Teams of two to five agents took 1.3 to 2.0 times as long as one agent, and every "
        "interval lies above 1. Perfect division would have taken a half to a fifth as long.",
        *(Frame(title, x, y, right=24) for title in titles.values()),
        height=380,
    )
    perfect = np.linspace(1, 5)
    for panel, workloads in zip(panels, titles, strict=True):
        panel.line(perfect, 1 / perfect, GREY)
        panel.label(5.4, 0.2, "perfect division", GREY, "right", (0, 13))
        panel.level(1, ONE_AGENT)
        panel.dots(1, 1, ONE_AGENT, 9)
        panel.label(5.4, 1, "one agent", ONE_AGENT, "right", (0, -10))
        for design, colour, shift in ("peers", PLUM, -0.07), ("supervisor", TEAM, 0.07):
            teams = sizes[(sizes.index == design) & (sizes.workloads == workloads)]
            at = teams.agents.to_numpy() + shift
            panel.segments((at, at), (teams.time_low, teams.time_high), pale(colour), 5)
            panel.dots(at, teams.time, colour, 9)
            side, nudge = ("left", 9) if shift > 0 else ("right", -9)
            for place, multiple in zip(at, teams.time, strict=True):
                panel.label(place, multiple, f"{multiple:.1f}", colour, side, (nudge, 0))
            panel.label(at[0], teams.time_high.iloc[0], design, colour, side, (0, 11))
    return picture


def _change(share: float) -> str:
    return f"{share:+.0%}".replace("-", "−") if share else "0"


def felt_and_measured() -> Picture:
    trial, reported = table("metr_trial"), table("metr_reported")
    rows = [
        *((name, row, GREY) for name, row in reported.iloc[:2].iterrows()),
        ("developers' forecast", trial.loc["forecast"], GREY),
        (reported.index[2], reported.iloc[2], GREY),
        ("measured, early 2025", trial.loc["measured"], PERSON),
        *((name, row, AMBER) for name, row in reported.iloc[3:].iterrows()),
    ]
    x = Axis("Change in time per task with AI tools (lines are 95% intervals)", -0.5, 0.5, _change)
    y = Axis.rows((name for name, _, _ in rows), above=0.7)
    picture, [panel] = chart(
        "Four forecasts and beliefs lie between 20% and 39% less time. The 2025 measurement is "
        "19% more time. Two 2026 estimates show less time, with intervals that include zero.",
        Frame("In 2025 every group expected a saving; the clock disagreed", x, y, left=220),
    )
    panel.upright(0, INK)
    for place, (_, row, colour) in enumerate(rows):
        panel.line([row.low, row.high], -place, pale(colour), 5)
        panel.dots(row.change, -place, colour, 9)
        panel.label(row.change, -place, _change(row.change), colour, "right", (4, 14))
    return picture
