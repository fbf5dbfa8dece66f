"""Figures for lesson 04."""

import numpy as np
import pandas as pd

from secondagent.models.queue_simulation import Reviews
from secondagent.models.queueing import accepted_changes, catch_rate, kingman_wait, review_queue
from secondagent.support.wording import counted
from secondagent.views.controls import Slider, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, PERSON, PLUM, TEAM, WHITE, Axis, mix, pale, percent

HOUR, DAY = 60, 8 * 60  # minutes
WORK_MINUTES, REVIEW_MINUTES = steps(5, 120, 5), steps(2, 30)


def afternoon(reviews: Reviews, minutes: float = 240) -> Picture:
    agents = int(reviews.agent.max()) + 1
    names = {-n: f"agent {n + 1}" for n in range(agents)} | {-agents - 0.3: "you"}
    x, y = Axis("Minutes", 0, minutes), Axis("", -agents - 1, 1.2, ticks=names)
    picture, [panel] = chart(
        "A timeline for each agent and for the reviewer. At times several agents wait, and at "
        "others the reviewer has nothing to read.",
        Frame("In one simulated afternoon, the agents wait and so do you", x, y),
        height=300,
    )
    stages = {
        "working": (reviews.started, reviews.ready, pale(TEAM), TEAM),
        "waiting": (reviews.ready, reviews.opened, PLUM, PLUM),
        "being reviewed": (reviews.opened, reviews.done, PERSON, PERSON),
    }
    shown = reviews.started < minutes
    for place, (name, (start, end, fill, ink)) in enumerate(stages.items()):
        panel.rows(-reviews.agent[shown], end[shown], fill, start[shown])
        panel.rows(0.95, minutes * (0.2 * place + 0.04), fill, minutes * (0.2 * place + 0.01), 0.4)
        panel.label(minutes * (0.2 * place + 0.05), 0.95, name, ink)
    you, done = -agents - 0.3, reviews.done[shown]
    panel.rows(you, done, PERSON, reviews.opened[shown])
    panel.segments((done, done), (you - 0.4, you + 0.4), WHITE, 0.8)
    return picture


def feeding_a_reviewer(
    agents: int = 4, work: float = 30, review: float = 10, reviewers: int = 1
) -> Explorer:
    """Throughput and waiting by number of agents, exactly."""
    sizes = np.unique([*np.linspace(1, max(16, agents), 16).round(), agents]).astype(int)

    def draw(
        flow: Panel, delay: Panel, agents: int, work: float, review: float, reviewers: int
    ) -> str:
        queue, place = review_queue(sizes, work, review, reviewers), sizes.searchsorted(agents)
        bound = HOUR * np.minimum(sizes / (work + review), reviewers / review)
        flow.reach(y=1.1 * bound[-1])
        delay.reach(y=max(queue.wait[-1], 10))
        flow.line(sizes, bound, GREY, dashed=True)
        flow.label(sizes[-1], bound[-1], "like clockwork", GREY, "right", (0, 11))
        flow.label(sizes[6], HOUR * queue.throughput[6], "with random times", TEAM, nudge=(4, -14))
        flow.curve(sizes, HOUR * queue.throughput, TEAM, at=agents, points=9)
        delay.curve(sizes, queue.wait, PLUM, at=agents, points=9)
        return (
            f"With {counted(agents, 'agent')}, {HOUR * queue.throughput[place]:.2f} changes are "
            f"reviewed an hour. Each waits {queue.wait[place]:.1f} minutes for its review to "
            f"start, and a reviewer is reading {queue.busy[place]:.0%} of the time."
        )

    x = Axis("Agents", 0, sizes[-1] + 0.5)
    return live_chart(
        draw,
        "Changes reviewed an hour level off as agents are added, while the wait keeps rising.",
        Frame("Review sets a ceiling", x, Axis("Changes reviewed an hour", 0, 10)),
        Frame("Near it, agents only add waiting", x, Axis("Wait for review (minutes)", 0, 150)),
        agents=Slider("Agents", agents, sizes.tolist()),
        work=Slider("Agent work (minutes)", work, WORK_MINUTES),
        review=Slider("Review (minutes)", review, REVIEW_MINUTES),
        reviewers=Slider("Reviewers", reviewers, steps(1, 4)),
    )


def the_wall(load: float = 0.8, review: float = 10, review_cv: float = 1) -> Explorer:
    """Kingman's wait by load, for changes that arrive at random."""
    loads = np.linspace(0, 0.995, 200)

    def draw(panel: Panel, load: float, review: float, review_cv: float) -> str:
        wait = kingman_wait(load, review, review_cv=review_cv)
        panel.reach(y=max(1.1 * wait, 40))
        panel.line(loads, kingman_wait(loads, review, review_cv=review_cv), PLUM)
        panel.dots(load, wait, PLUM, 9)
        minutes = counted(wait, "minute") if wait >= 1 else "under a minute"
        panel.label(load, wait, minutes, PLUM, "right", (-10, 12))
        return (
            f"When reviewing takes {load:.0%} of your time, a change waits {minutes} on average "
            f"for its {review:g}-minute review."
        )

    x = Axis.share("Load: the share of your time that the reviews need")
    y = Axis("Average wait (minutes)", 0, 200)
    return live_chart(
        draw,
        "A curve of average wait by load: low for most of its length, then nearly vertical.",
        Frame("The wait shoots up before the reviewer is fully busy", x, y, right=24),
        height=320,
        load=Slider("Load", load, [*steps(0.1, 0.85, 0.05), *steps(0.88, 0.99, 0.01)], percent),
        review=Slider("Review (minutes)", review, REVIEW_MINUTES),
        review_cv=Slider("Unevenness (cv)", review_cv, steps(0, 3, 0.25)),
    )


def _age(hours: float) -> str:
    if hours < 1:
        return counted(hours * HOUR, "minute")
    return counted(hours, "hour") if hours < 24 else counted(hours / 24, "day")


def real_waits(fates: pd.DataFrame) -> Picture:
    """What had become of agents' pull requests at each age."""
    places, shares = np.arange(len(fates)), fates.div(fates.sum(axis=1), axis=0)
    ages: dict[float, str] = dict(enumerate(map(_age, fates.index)))
    title = "After a week, under a third of agents' pull requests have a review on record"
    x = Axis("Time since it was opened", -0.5, len(ages) - 0.5, ticks=ages)
    picture, [panel] = chart(
        "Stacked bars of pull requests at six ages, from 15 minutes to a week. After a week, "
        "three in ten have been reviewed, about as many merged without a review, a fifth closed "
        "without one, and a fifth are still waiting.",
        Frame(title, x, Axis.share("Share of pull requests"), right=170),
    )
    parts = {
        "reviewed": ("reviewed by a person", PERSON),
        "merged": ("merged with no review", AMBER),
        "closed": ("closed with no review", GREY),
        "waiting": ("open with no review", PLUM),
    }
    tops = shares[list(parts)].cumsum(axis=1)
    for column, (name, colour) in parts.items():
        top, share = tops[column], shares[column]
        panel.bars(places, top, mix(colour, WHITE, 0.35), top - share)
        middles = (top - share / 2).tolist()
        for place, middle, size in zip(places.tolist(), middles, share, strict=True):
            panel.label(place, middle, f"{size:.0%}", align="centre")
        panel.label(len(ages) - 0.55, middles[-1], name, colour)
    return picture


def remedies(
    agents: int = 6, work: float = 30, review: float = 10, faulty: float = 0.3, careful: float = 0.6
) -> Explorer:
    """Ways to get more through review, by accepted changes and by defects among them."""
    names = (
        "as now",
        "double the agents",
        "read faster",
        "second reviewer",
        "smaller diffs",
        "tests first",
    )
    # Each of these is 1 in its own remedy's row, and 0 in the others.
    _, doubled, faster, second, smaller, tested = np.eye(len(names))
    # Writing and running tests is assumed to add this share to an agent's time.
    testing = 0.2

    def draw(flow: Panel, defects: Panel, agents: int, faulty: float, **effect: float) -> str:
        paces = 1 + (effect["pace"] - 1) * faster
        reading = review * (1 - effect["shrink"] * smaller) / paces
        writing = work * (1 + testing * tested)
        queue = review_queue(agents * (1 + doubled), writing, reading, 1 + second)
        reaching, caught = faulty * (1 - effect["tests"] * tested), catch_rate(careful, paces)
        accepted, escaped = accepted_changes(DAY * queue.throughput, reaching, caught)
        flow.reach(x=1.15 * accepted.max())
        flow.amounts(accepted, [GREY] + 5 * [PERSON], "{:.0f}".format)
        defects.amounts(escaped, [GREY] + 5 * [AMBER], "{:.0%}".format)
        best = accepted.argmax()
        return (
            f"As now, {accepted[0]:.0f} changes are accepted a day, {escaped[0]:.0%} of them "
            f"with a defect. '{names[best].capitalize()}' gets the most accepted: "
            f"{accepted[best]:.0f}, with a defect in {escaped[best]:.0%}."
        )

    y, flawed = Axis.rows(names), Axis.share("Share of those with a defect", 0.6)
    return live_chart(
        draw,
        "For six ways of working, bars of changes accepted a day and of the share with a defect.",
        Frame("What gets through ...", Axis("Changes accepted in 8 hours", 0, 80), y, left=140),
        Frame("... is not all sound", flawed, y.unnamed(), left=40, right=24),
        height=320,
        agents=Slider("Agents", agents, steps(1, 12)),
        faulty=Slider.share("Changes with a defect", faulty, 0.05, 0.6),
        pace=Slider("Faster reading (×)", 2, steps(1, 4, 0.25)),
        shrink=Slider.share("Diffs are smaller by", 0.4, 0, 0.8, 0.1),
        tests=Slider.share("Defects that tests stop", 0.6, 0, 0.9, 0.1),
    )
