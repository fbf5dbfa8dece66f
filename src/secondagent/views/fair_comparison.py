"""Figures for lesson 11."""

from functools import cache

import numpy as np
import pandas as pd

from secondagent.lab.tender.comparison import Rates, pass_chances
from secondagent.models import power
from secondagent.models.arguments import Floats
from secondagent.models.comparison import ALPHA
from secondagent.models.resampling import mean_interval
from secondagent.readers.trials import BASELINES, ONE_AGENT_SYSTEM
from secondagent.support.wording import counted, share_of
from secondagent.views import style
from secondagent.views.controls import Slider, Switch, ladder, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, ONE_AGENT, PLUM, SKY, TEAM, Axis, pale

WATCHED_TASKS, DISAGREE, TRIALS_DRAWN = 200, 0.3, 30


def _leads_frame(title: str, label: str, low: float, high: float) -> Frame:
    x = Axis(label, low, high, style.points, ticks=steps(low, high - 0.1, 0.2))
    return Frame(title, x, Axis.blank(0, 1.3))


def _draw_leads(
    panel: Panel, tasks: int, fixes: float, breaks: float, *sides: tuple[str, str]
) -> power.Leads:
    """A bar for each lead that a trial may measure, coloured by which side the test favours."""
    leads = power.possible_leads(tasks, fixes, breaks)
    likely = leads.chance > 1e-3 * leads.chance.max()
    x, width = leads.lead[likely] / tasks, (0.8 if tasks <= 120 else 1) / tasks
    (winner, winner_colour), (loser, loser_colour) = sides
    parts = (
        (leads.chance, pale(GREY)),
        (leads.wins_test, winner_colour),
        (leads.loses_test, loser_colour),
    )
    for chances, colour in parts:
        panel.bars(x, chances[likely] / leads.chance.max(), colour, width=width)
    panel.line(fixes - breaks, [0, 1.04], INK, 1.2, dashed=True)
    panel.label(fixes - breaks, 1.09, "the truth", align="centre")
    low, high = panel.plot.get_xlim()
    panel.label(low, 1.24, f"{loser}: {share_of(leads.loses_test.sum())}", loser_colour)
    panel.label(high, 1.24, f"{winner}: {share_of(leads.wins_test.sum())}", winner_colour, "right")
    panel.label(low, 1.13, "grey: no winner", GREY)
    return leads


def trial_size(tasks: int = 32, gain: float = 0.1, breaks: float = 0.05) -> Explorer:
    """What one trial may report, beside the power of trials of every size."""
    sizes = np.unique(np.geomspace(10, 1_000, 30).round())

    @cache
    def curve(gain: float, breaks: float) -> tuple[Floats, int]:
        fixes = gain + breaks
        return power.chance_to_win(sizes, fixes, breaks), power.tasks_needed(fixes, breaks)

    def draw(spread: Panel, growth: Panel, tasks: int, gain: float, breaks: float) -> str:
        sides = ("team wins", TEAM), ("one agent wins", ONE_AGENT)
        leads = _draw_leads(spread, tasks, gain + breaks, breaks, *sides)
        found, (chances, needed) = leads.wins_test.sum(), curve(gain, breaks)
        growth.level(power.USUAL_POWER, GREY)
        # The label goes on whichever side the curve leaves clear.
        x, align, nudge = (0, "left", (6, 10)) if needed > 100 else (-1, "right", (0, -10))
        growth.label(sizes[x], power.USUAL_POWER, "four times in five", GREY, align, nudge)
        growth.line(sizes, chances, TEAM)
        growth.dots(tasks, found, INK)
        reported = leads.lead @ leads.wins_test / found / tasks
        return (
            f"A true gain of {100 * gain:g} points wins the test in {share_of(found)} of trials on "
            f"{counted(tasks, 'task')}, and those trials report {100 * reported:.0f} points on "
            f"average. To win four times in five takes {counted(needed, 'task')}."
        )

    measured = "Gain that a trial measures (points)"
    x = Axis("Tasks (logarithmic scale)", 10, 1_000, log=True, ticks=[10, 30, 100, 300, 1_000])
    y = Axis.share("Chance that the team wins the test", 1.02)
    return live_chart(
        draw,
        "Bars for the gains that one trial may measure, coloured where the test finds a winner, "
        "and a rising curve of the chance of that against the number of tasks.",
        _leads_frame("A trial's result scatters round the truth", measured, -0.4, 0.8),
        Frame("More tasks find a true gain more often", x, y, left=68),
        tasks=Slider("Tasks", tasks, ladder(20, 1_000)),
        gain=Slider("True gain (points)", gain, steps(0.02, 0.3, 0.02), style.points),
        breaks=Slider.share("Tasks the team breaks", breaks, 0, 0.2, 0.01),
    )


def peeking(looks: int = 20, variants: int = 1) -> Explorer:
    """Two equally good designs, and the chance of reporting a difference all the same."""
    done = np.arange(1, WATCHED_TASKS + 1)
    luck = np.random.RandomState(3).random_sample((TRIALS_DRAWN, WATCHED_TASKS))
    wins, losses = (luck < DISAGREE / 2).cumsum(1), (luck > 1 - DISAGREE / 2).cumsum(1)
    p_values = np.maximum(
        power.p_value_table(1 + max(wins.max(), losses.max()))[wins, losses], 1e-4
    )
    false_finding = cache(power.false_finding)

    def draw(paths: Panel, total: Panel, looks: int, variants: int, strict: bool) -> str:
        every, level = WATCHED_TASKS // looks, ALPHA / (looks * variants if strict else 1)
        seen, at = p_values[:, every - 1 :: every], np.append(0, done[every - 1 :: every])
        stops = np.where((seen < level).any(1), (seen < level).argmax(1) + 1, 0)
        seen = np.c_[np.ones(TRIALS_DRAWN), seen]
        for chosen, colour, width in ((stops == 0, pale(GREY), 0.8), (stops > 0, AMBER, 1.5)):
            going = (stops[chosen, None] == 0) | (np.arange(len(at)) <= stops[chosen, None])
            y = np.c_[np.where(going, seen[chosen], np.nan), np.full(chosen.sum(), np.nan)]
            paths.line(np.append(at, np.nan), y, colour, width)
        paths.dots(at[stops[stops > 0]], seen[stops > 0, stops[stops > 0]], AMBER)
        paths.level(level, INK)
        paths.label(0, 6e-5, f"dashed: stop below {level:.2g}", nudge=(6, 0))

        fooled = 1 - (1 - false_finding(WATCHED_TASKS, every, DISAGREE, level)) ** variants
        total.reach(y=max(0.2, 1.05 * fooled[-1]) if fooled[-1] < 0.95 else 1)
        total.level(ALPHA, GREY)
        total.label(WATCHED_TASKS, ALPHA, "promised", GREY, nudge=(6, 0))
        total.line(done.repeat(2)[1:], fooled.repeat(2)[:-1], AMBER)
        total.dots(WATCHED_TASKS, fooled[-1], AMBER)
        return (
            f"No variant is better or worse than one agent. With {counted(looks, 'look')} at "
            f"{'each of ' * (variants > 1)}{counted(variants, 'variant')}, the chance of reporting "
            f"a difference is {fooled[-1]:.1%}."
        )

    title = f"The p-value wanders: {TRIALS_DRAWN} simulated\ntrials of two equal designs"
    tasks = Axis("Tasks run so far", 0, WATCHED_TASKS + 2)
    chance = Axis.share("Chance of a false finding so far", 0.4)
    return live_chart(
        draw,
        "Wandering p-values of simulated trials, a few of which dip below the threshold, and a "
        "staircase of the exact chance that one has done so.",
        Frame(title, tasks, Axis("p-value (logarithmic scale)", 4e-5, 1.1, log=True), left=86),
        Frame("Every look is another chance\nof a false finding", tasks, chance, right=76),
        looks=Slider("Looks at the results", looks, [1, 2, 4, 5, 8, 10, 20, 40]),
        variants=Slider("Variants tried", variants, steps(1, 10)),
        strict=Switch("Share out the 5%"),
    )


def trial_results(outcomes: pd.DataFrame, *titles: str) -> Picture:
    """Each scheme beside its baseline, with a panel for each family. One run a task."""
    families = outcomes.groupby("family", sort=False)
    x, schemes = Axis.share("Tasks passed, with 95% intervals"), Axis.rows(BASELINES, above=1.1)
    picture, panels = chart(
        "For each family of tasks, the pass rate of each scheme and of one agent at the same "
        "spend, with intervals and the tokens used, and a dashed line for a single draft.",
        *(Frame(title, x, schemes, left=80, right=62) for title in titles),
        height=400,
    )
    for panel, (_, family) in zip(panels, families, strict=True):
        systems = dict(list(family.groupby("system")))
        single = systems[ONE_AGENT_SYSTEM]
        panel.line(single.passed.mean(), [-len(BASELINES), 0.7], ONE_AGENT, 1.2, dashed=True)
        panel.label(single.passed.mean(), 0.88, "one draft", ONE_AGENT, "centre")
        panel.label(1, 1, "tokens", nudge=(8, 0))
        panel.label(1, 0.72, f"{single.tokens.mean():,.0f}", ONE_AGENT, nudge=(8, 0))
        for row, (scheme, baseline) in enumerate(BASELINES.items()):
            for name, y, colour in (scheme, 0.16 - row, TEAM), (baseline, -0.16 - row, ONE_AGENT):
                rate = mean_interval(systems[name].passed)
                panel.line([rate.low, rate.high], y, colour)
                panel.dots(rate.value, y, colour)
                panel.label(1, y, f"{systems[name].tokens.mean():,.0f}", colour, nudge=(8, 0))
                if not row and panel is panels[0] and name == scheme:
                    panel.label(rate.value, y, "scheme", colour, "right", (4, 13))
                elif not row and panel is panels[0]:
                    panel.label(rate.low, y, "one agent, same budget", colour, nudge=(-6, -13))
    return picture


def known_truth(tenders: int = 20, catch: float = Rates().catch) -> Explorer:
    """What a trial on tenders drawn at random from the twenty would report."""

    def draw(panel: Panel, tenders: int, catch: float) -> str:
        chances = pass_chances(Rates(catch=catch))
        workflow, reviewer = np.array(chances["workflow"]), np.array(chances["reviewer"])
        fixes, breaks = np.mean(workflow * (1 - reviewer)), np.mean(reviewer * (1 - workflow))
        sides = ("workflow wins", SKY), ("reviewer wins", PLUM)
        leads = _draw_leads(panel, tenders, float(fixes), float(breaks), *sides)
        better, side = ("workflow", 1) if fixes > breaks else ("reviewer", -1)
        shown = (leads.wins_test if side > 0 else leads.loses_test).sum()
        return (
            f"The {better} is truly better, by {100 * abs(fixes - breaks):.1f} points. On "
            f"{tenders:,.0f} tenders it wins the test in {share_of(shown)} of trials, and comes "
            f"out behind in {share_of(leads.chance[side * leads.lead < 0].sum())}."
        )

    label = "Workflow's pass rate minus the reviewer's, as one trial measures it (points)"
    title = "A trial finds the truth only when its scatter is small beside the gap"
    return live_chart(
        draw,
        "Bars for the leads that one trial on the tenders may measure, coloured where the test "
        "finds a winner, with the true lead as a dashed line.",
        _leads_frame(title, label, -0.6, 0.8),
        tenders=Slider("Tenders", tenders, ladder(15, 600)),
        catch=Slider.share("Faults the reviewer sees", catch, 0.3, 1),
    )
