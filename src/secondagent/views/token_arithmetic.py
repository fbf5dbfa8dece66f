"""Figures for lesson 01."""

import numpy as np

from secondagent.models import spawning, tokens
from secondagent.models.arguments import Numbers
from secondagent.models.billing import resent_tokens
from secondagent.support.wording import counted
from secondagent.views import style
from secondagent.views.controls import Slider, ladder, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, ONE_AGENT, PLUM, SKY, TEAM, Axis

PARTS = {"private work": GREY, "shared reading": AMBER, "briefs": SKY, "summaries": PLUM}
RUNS_SHOWN, AGENTS_DRAWN, ROUNDS_DRAWN = 20, 300, 30


def contexts(brief: float, work: float, summary: float, agents: int, shared: float) -> Picture:
    """Each context window as a row, so that the copies can be seen."""
    names = {0: "one agent"} | {-1.5 - n: f"worker {n + 1}" for n in range(agents)}
    x = Axis("Tokens in each agent's context", 0, 1.03 * (brief + work))
    y = Axis("", -agents - 1.1, 1.1, ticks=names)
    picture, [panel] = chart(
        "One long bar for a single agent, and a shorter bar for each worker. Every worker's bar "
        "repeats the whole brief and all the shared reading.",
        Frame("Only the private work is divided; the rest is copied", x, y, left=84),
        height=200 + 30 * agents,
    )
    order = "briefs", "shared reading", "private work", "summaries"
    for row in names:
        team = agents if row else 1
        private, common, briefs, summaries = tokens.fanout_parts(brief, work, summary, team, shared)
        edges = np.cumsum([0, briefs, common, private, summaries]) / team
        for part, start, end in zip(order, edges, edges[1:], strict=False):
            panel.rows(row, end, PARTS[part], start)
            if not row and end > start:
                panel.label((start + end) / 2, 0.7, part.removesuffix("s"), PARTS[part], "centre")
    panel.label(edges[-1], -1.5, "summary", PLUM, nudge=(6, 0))
    return picture


def team_bill(
    brief: float = 8_000,
    work: float = 60_000,
    summary: float = 1_500,
    agents: int = 4,
    shared: float = 0.3,
) -> Explorer:
    """The stacked bill by team size. Arguments set where the sliders open."""
    sizes = np.arange(1, max(10, agents) + 1)

    def draw(panel: Panel, agents: int, **job: float) -> str:
        tops = np.cumsum(tokens.fanout_parts(agents=sizes, **job), axis=0)
        alone, team = tops[-1, 0], tops[-1, agents - 1]
        panel.reach(y=1.05 * tops.max())
        panel.stack(sizes, tops, PARTS, agents - 1)
        panel.level(alone, ONE_AGENT, "one agent")
        panel.label(agents, team, style.short(team), align="centre", nudge=(0, 10))
        if agents == 1:
            return f"One agent uses {alone:,.0f} tokens and holds them all in its own context."
        lead = tokens.lead_context(job["brief"], job["work"], job["summary"], agents)
        return (
            f"{agents} agents use {team:,.0f} tokens, {team / alone:.2f} times the {alone:,.0f} "
            f"of one agent. The lead's context ends at {lead:,.0f} tokens."
        )

    x = Axis.counts("Agents doing the work", sizes, 0.6, about=10)
    y = Axis("Tokens for the whole job", 0, 400_000)
    return live_chart(
        draw,
        "Stacked bars of a job's tokens by team size, with one agent's total as a dashed line.",
        Frame("Every added agent pays for the brief and the shared reading again", x, y, right=116),
        agents=Slider("Agents", agents, sizes.tolist()),
        shared=Slider.share("Shared part of the work", shared),
        brief=Slider("Brief (tokens)", brief, steps(0, 40_000, 1_000)),
        work=Slider("Work (tokens)", work, ladder(2_000, 600_000)),
        summary=Slider("Each summary (tokens)", summary, steps(0, 10_000, 500)),
    )


def overhead_by_work(brief: float, summary: float, agents: int) -> Picture:
    work = np.geomspace(1_000, 1_000_000, 100)
    x = Axis("Work (tokens, logarithmic scale)", work[0], work[-1], log=True)
    y = Axis(f"Tokens of {agents} agents ÷ tokens of one", 0, agents + 1, style.times)
    picture, [panel] = chart(
        "Three falling curves of a team's cost over one agent's as the work grows. Only the curve "
        "with no shared reading approaches 1.",
        Frame("A big job outgrows its brief, but never its shared reading", x, y, right=110),
    )
    panel.level(1, ONE_AGENT)
    panel.label(work[0], 1, "one agent", ONE_AGENT, nudge=(8, -11))
    for shared, colour in ((0, SKY), (0.3, TEAM), (0.7, PLUM)):
        ratio = tokens.fanout_tokens(brief, work, summary, agents, shared) / (brief + work)
        panel.curve(work, ratio, colour, f"{shared:.0%} shared")
    return picture


def _tree_places(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each agent's round, and its place in that round counted from the middle."""
    ends = [1]
    while ends[-1] <= len(parents):
        ends.append(1 + int(np.searchsorted(parents, ends[-1])))
    sizes = np.diff([0, *ends])
    middles = np.array(ends) - (sizes + 1) / 2
    spacing = np.minimum(3, 24 / sizes)
    places = (np.arange(ends[-1]) - middles.repeat(sizes)) * spacing.repeat(sizes)
    return np.arange(len(sizes)).repeat(sizes), places


def _of_runs(share: Numbers) -> str:
    return f"{share:.1%} of runs" if share >= 0.001 else "under 0.1% of runs"


def spawning_tree(helpers: float = 0.9, cap: int = 20) -> Explorer:
    """One simulated runaway beside the exact chance of a run that large."""
    sizes = np.unique(np.geomspace(1, 1_000, 80).round())

    def draw(tree: Panel, tail: Panel, helpers: float, cap: int) -> str:
        parents = spawning.largest_run(helpers, RUNS_SHOWN, AGENTS_DRAWN, rng=1)
        x, y = _tree_places(parents)
        agent = np.arange(len(x))
        for chosen, colour in ((agent >= cap, GREY), (agent < cap, TEAM)):
            child = agent[chosen & (agent > 0)]
            parent = parents[child - 1]
            tree.segments((x[parent], x[child]), (y[parent], y[child]), colour, 0.5)
            tree.dots(x[chosen], y[chosen], colour, 4)
        refused = max(len(x) - cap, 0)
        more = " or more" if len(x) == AGENTS_DRAWN else ""
        tree.label(0, 15, f"{min(len(x), cap):.0f} ran", TEAM)
        if refused:
            tree.label(ROUNDS_DRAWN, 15, f"{refused:.0f}{more} prevented by the cap", GREY, "right")

        chance = np.maximum(spawning.chance_of_more_than(sizes, helpers), 1e-9)
        capped = spawning.chance_of_more_than(cap, helpers)
        under = sizes < cap
        tail.line(sizes, chance, GREY)
        tail.line([*sizes[under], cap, cap], [*chance[under], max(capped, 1e-9), 1e-9], TEAM)
        last = np.flatnonzero(chance >= 2e-4)[-1]
        tail.label(sizes[last], chance[last], "no cap", GREY, nudge=(6, 0))
        tail.label(cap, 1.6e-4, "cap", TEAM, "right", (-5, 0))

        uncapped = spawning.mean_agents(helpers)
        average = f"average {uncapped:.1f} agents" if helpers < 1 else "have no finite average size"
        return (
            f"With no cap, runs {average}, and "
            f"{_of_runs(spawning.chance_of_more_than(100, helpers))} pass 100 agents. A cap of "
            f"{counted(cap, 'agent')} cuts {_of_runs(capped)} short and holds the average to "
            f"{spawning.mean_agents(helpers, cap):.1f}."
        )

    rounds = Axis("Rounds of delegation", -0.5, ROUNDS_DRAWN)
    size = Axis("Agents in a run (logarithmic scale)", 1, 1_000, log=True)
    larger = Axis("Share of runs that are larger", 1e-4, 1, style.percent, log=True)
    return live_chart(
        draw,
        "A simulated tree of agents with those beyond the cap in grey, and the exact share of "
        "runs that exceed each size.",
        Frame(f"The largest of {RUNS_SHOWN} simulated runs", rounds, Axis.blank(-13, 16)),
        Frame("Only a cap ends the tail", size, larger, right=58),
        helpers=Slider("Helpers per agent (mean)", helpers, steps(0.5, 1.5, 0.02)),
        cap=Slider("Cap (agents in all)", cap, [2, 3, 4, 5, 6, 8, *ladder(10, 250)]),
    )


def resent_history(prefix: float, growth: float, turns: int, agents: int) -> Picture:
    each = turns // agents
    turn = np.arange(turns)
    x = Axis("Turns of work", 0, turns + 1)
    y = Axis("Input tokens in the call", 0, 1.15 * (prefix + growth * turns))
    picture, [alone, team] = chart(
        "One agent's calls form one tall staircase. The team's calls form several low ones with "
        "much less area.",
        Frame("One agent resends ever more", x, y),
        Frame("Each worker starts afresh", x, y),
        height=320,
    )
    alone.bars(turn + 1, prefix + growth * turn, ONE_AGENT)
    team.bars(turn + 1, prefix + growth * (turn % each), TEAM)
    totals = resent_tokens(prefix, growth, turns), agents * resent_tokens(prefix, growth, each)
    for panel, total in zip((alone, team), totals, strict=True):
        panel.label(1, 0.95 * y.high, f"{total:,.0f} tokens in all")
    return picture
