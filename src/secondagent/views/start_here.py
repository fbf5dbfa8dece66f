"""Figures for lesson 00."""

import numpy as np

from secondagent.models.review import amdahl_speedup
from secondagent.models.tokens import fanout_tokens
from secondagent.views.controls import Slider
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, ONE_AGENT, PLUM, TEAM, Axis, pale, times

TOPICS = {
    "Money": ["01 Token arithmetic", "02 The real bill"],
    "Time": ["03 Amdahl and review", "04 The review queue"],
    "Errors": [
        "05 Knight and Leveson",
        "06 Same model, same mistakes",
        "07 Reviewers and verifiers",
    ],
    "Design": [
        "09 The MAST taxonomy",
        "08 Seams and topologies",
        "10 Workflow before theatre",
        "13 Trusting the labels",
    ],
    "Decision": ["", "11 A fair comparison", "12 The decision", "14 A case to solve"],
}


def first_look(agents: int = 4) -> Explorer:
    """Tokens and speed for lesson 01's job, if a person's review is 40% of the time."""
    sizes = np.arange(1, 11)
    tokens = fanout_tokens(brief=8_000, work=60_000, summary=1_500, agents=sizes, shared=0.3)
    cost, speed = tokens / tokens[0], amdahl_speedup(0.4, sizes)

    def draw(panel: Panel, agents: int) -> str:
        panel.level(1, ONE_AGENT, "one agent")
        panel.curve(sizes, cost, TEAM, "tokens", at=agents, points=10)
        panel.curve(sizes, speed, PLUM, "speed", at=agents, points=10)
        if agents == 1:
            return "One agent is the baseline. Add a second to see what it costs and what it buys."
        return (
            f"With {agents} agents, this invented job uses {cost[agents - 1]:.1f} times "
            f"the tokens and is done {speed[agents - 1]:.1f} times as fast."
        )

    x, y = Axis.counts("Agents", sizes, 0.5), Axis("Compared with one agent", 0, 5, times)
    return live_chart(
        draw,
        "Two curves by team size: tokens rise in a straight line, and speed flattens.",
        Frame("The bill keeps rising after the speed has levelled off", x, y, right=84),
        height=320,
        agents=Slider("Agents", agents, sizes.tolist()),
    )


def course_map() -> Picture:
    title = "Go down for the short course, and across for more on a topic"
    x, y = Axis.blank(0, 3.72), Axis.rows(TOPICS, above=0.5, below=0.5)
    picture, [panel] = chart(
        "The lessons in five rows: money, time, errors, design and decision. The core lessons 01, "
        "03, 05 and 09 form the first column.",
        Frame(title, x, y, left=74, right=4),
        height=300,
        width=900,
    )
    panel.line(0.39, [0, -3], AMBER, 4)
    edges = (0, 0.86, 1.96, 2.94, 3.8)
    for row, lessons in enumerate(TOPICS.values()):
        for column, lesson in enumerate(lessons):
            if lesson:
                sides = edges[column], edges[column + 1] - 0.08
                panel.boxes(sides, (-row - 0.34, -row + 0.34), pale(GREY) if column else AMBER)
                panel.label(sides[0] + 0.03, -row, lesson)
    return picture
