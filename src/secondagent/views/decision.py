"""Figures for lesson 12."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from IPython.display import display

from secondagent.models.costs import PARTS, costs
from secondagent.models.decision import Decision, middle, scores
from secondagent.models.inputs import Quantity, about
from secondagent.models.scenario import Scenario, key_of, owner
from secondagent.readers.course import table
from secondagent.readers.scenario import worked_case
from secondagent.reports import verdict
from secondagent.support.wording import money
from secondagent.views import style
from secondagent.views.controls import Slider, Switch, ladder, steps
from secondagent.views.diagrams import arrow, box, diagram
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, ONE_AGENT, PERSON, PLUM, SKY, TEAM, Axis

if TYPE_CHECKING:
    import pandas as pd

PART_COLOURS = (AMBER, PERSON, SKY, PLUM, GREY)
DOUBT_DRAWS = 500
_BOX = 0.82  # the height of a box in the tree
_SLIDERS = {
    "jobs_per_month": ("Jobs a month", ladder(1, 20_000)),
    "waiting_cost": ("An hour's wait costs", [0, *ladder(1, 300)]),
    "defect_cost": ("An escaped defect costs", ladder(1, 10_000)),
    "turns": ("Turns for one agent", ladder(1, 500)),
    "coupling": ("Coupling", steps(0, 1, 0.05)),
    "catch": ("Reviewing agent catches", steps(0, 1, 0.05)),
    "review_minutes": ("Person's review", ladder(1, 120)),
    "upkeep": ("Monthly upkeep of a team", [0, *ladder(5, 2_000)]),
    "budget": ("Token budget for a job", ladder(0.01, 200)),
}
_FAILURES = [0.01, 0.02, *steps(0.05, 0.9, 0.05)]


def tree() -> Picture:
    picture, panel = diagram(
        "Start from what hurts, and add an agent only for that",
        "A decision tree. If the result cannot be checked, do not delegate. Otherwise ask what "
        "hurts. For quality: a sharper specification, a test or an expert. For context: a "
        "read-only worker. For time: parallel tracks if the work separates and review has room, "
        "and otherwise one agent. For rights: split along them. For nothing: keep one agent.",
        100,
        (0.3, 7.6),
        height=450,
    )
    box(panel, (10, 7), (20, _BOX), GREY, "Can you check\nthe result?")
    arrow(panel, (10, 7 - _BOX / 2), (10, 3.5 + _BOX / 2))
    panel.label(11, 5.8, "yes")
    box(panel, (10, 3.5), (20, _BOX), GREY, "What hurts?")
    arrow(panel, (24, 3.5), (24, 1.5), (35, 1.5))
    panel.label(26, 1.7, "time")
    box(panel, (48, 1.5), (26, _BOX), GREY, "Does the work separate,\nand can review keep up?")

    box(panel, (84, 7), (32, _BOX), PERSON, "Do not delegate")
    arrow(panel, (20, 7), (68, 7))
    panel.label(26, 7.2, "no")
    for pain, y, colour, remedy in (
        ("nothing", 6, ONE_AGENT, "Keep one agent"),
        ("quality", 5, ONE_AGENT, "A sharper specification,\na test or an expert"),
        ("context", 4, TEAM, "A read-only worker"),
        ("rights", 3, TEAM, "Split along them"),
    ):
        box(panel, (84, y), (32, _BOX), colour, remedy)
        arrow(panel, (20, 3.5), (24, 3.5), (24, y), (68, y))
        panel.label(26, y + 0.2, pain)
    for answer, y, colour, remedy in (
        ("yes", 2, TEAM, "Parallel tracks"),
        ("no", 1, ONE_AGENT, "Keep one agent, and\nshrink the review"),
    ):
        box(panel, (84, y), (32, _BOX), colour, remedy)
        arrow(panel, (61, 1.5), (68, y))
        panel.label(64, y, answer, align="centre")
    return picture


def _table(rows: dict[str, list[str]], headings: list[str]) -> "pd.DataFrame":
    import pandas as pd

    # A dollar sign in a notebook's table would start a formula.
    table = pd.DataFrame.from_dict(rows, orient="index", columns=headings)
    return table.replace(r"\$", "", regex=True)


def figures(decision: Decision) -> "pd.DataFrame":
    """The memo's table of likely values, for a notebook."""
    rows = {n: [text for text, _ in verdict.cells(decision, n)[3:]] for n in decision.likely}
    headings = ["token dollars", "elapsed minutes", "person's minutes", "defects in 100", "total"]
    return _table(rows, headings)


def runs(decision: Decision) -> "pd.DataFrame":
    """Each design's figures for one run, and where each comes from."""
    rows = {}
    for name in decision.scenario.names[:-1]:
        cells = zip(verdict.cells(decision, name), verdict.statuses(decision, name), strict=False)
        rows[name] = [f"{text} ({status})" for (text, _), status in cells]
    return _table(rows, ["fails", "dollars", "seconds"])


def cooperbench(team: str) -> dict[str, Quantity]:
    """A real trial as inputs. One agent's figures are fixed, and the team's carry the doubt."""
    trial = table("team_trials").loc["CooperBench"]
    how = f"CooperBench replication, {trial.runs:.0f} runs of each design"
    ends = {
        "failure": (1 - trial.solo_score - trial[["gain_high", "gain", "gain_low"]]).clip(upper=1),
        "run_dollars": trial.solo_usd * trial[["cost_low", "cost", "cost_high"]],
        "run_seconds": trial.solo_seconds * trial[["time_low", "time", "time_high"]],
    }
    alone = 1 - trial.solo_score, trial.solo_usd, trial.solo_seconds
    inputs = {key: Quantity(x, x, x, how) for key, x in zip(ends, alone, strict=True)}
    for key, (low, value, high) in ends.items():
        inputs[key_of(team, key)] = Quantity(low, value, high, how)
    return inputs


def explain(decision: Decision) -> None:
    """Show the verdict, in the words of `secondagent decide`."""
    display(verdict.Explanation(decision))  # type: ignore[no-untyped-call]


def calculator(scenario: Scenario | None = None) -> Explorer:
    """Each design's cost at the likely values. With no scenario it opens on the price survey."""
    case = scenario or worked_case("price_survey")
    names = case.names[:-1]
    rows, opening = [-place for place in range(len(names))], costs(case)

    def slider(key: str) -> Slider:
        label, stops = _SLIDERS.get(key) or (f"{owner(key):.20} fails", _FAILURES)
        return Slider(label, case[key].value, stops, lambda value: verdict.amount(key, value))

    def draw(panel: Panel, **inputs: float) -> str:
        found = costs(case, **inputs)
        parts = np.array([found[name].parts for name in names]).T
        ends = parts.cumsum(axis=0)
        panel.reach(x=ends.max())
        across = panel.limits[1]
        for place, (part, colour) in enumerate(zip(PARTS, PART_COLOURS, strict=True)):
            panel.rows(rows, ends[place], colour, ends[place] - parts[place], 0.42)
            panel.label(across * place / 8, 0.95, part, colour)
        for row, name, total in zip(rows, names, ends[-1], strict=True):
            reason = verdict.ruled_out(found[name])
            panel.label(0, row + 0.38, f"{name:.50} (ruled out: {reason})" if reason else name)
            panel.label(total, row, money(total), nudge=(6, 0))
        return verdict.at_a_glance(found, inputs["jobs_per_month"])

    relevant = Decision(case).relevant
    keys = [*_SLIDERS, *(key_of(name, "failure") for name in names)]
    if not case["review_minutes"].value:
        keys.remove("review_minutes")
    dearest = max(opening[name].total for name in names)
    x = Axis("Dollars for each accepted result", 0, 1.2 * dearest or 1, style.dollars)
    y = Axis.blank(rows[-1] - 0.45, 1.15)
    return live_chart(
        draw,
        "A bar for each design, divided into tokens, a person's time, waiting, defects and upkeep.",
        Frame("The token bill is only one of five costs", x, y, right=64),
        height=150 + 54 * len(names),
        **{key: slider(key) for key in keys if key in relevant},
    )


def doubt(catch: float = 0.4, own_doubt: float = 1, other_doubt: float = 1) -> Explorer:
    """What a reviewing agent saves on the refactoring, as the ranges of the inputs are narrowed."""
    case = worked_case("refactoring")
    case = replace(case, designs=tuple(d for d in case.designs if d.topology == "reviewer"))
    ranged = {key: given for key, given in case.relevant.items() if given.uncertain}
    edges = np.arange(-100, 151, 2.5)

    @lru_cache(maxsize=512)
    def drawn(key: str, doubt: float, shift: float = 0) -> np.ndarray:
        values = ranged[key].at(doubt * scores(key, DOUBT_DRAWS)) + shift
        return values.clip(*about(key).bounds)

    def draw(panel: Panel, catch: float, own_doubt: float, other_doubt: float, paired: bool) -> str:
        inputs = {key: drawn(key, other_doubt) for key in ranged}
        inputs["catch"] = drawn("catch", own_doubt, catch - ranged["catch"].value)
        alone, team, _ = (found.total for found in costs(case, **inputs).values())
        saving = (alone if paired else np.roll(alone, 1)) - team
        shares = np.histogram(saving, edges)[0] / DOUBT_DRAWS
        panel.reach(y=min(1.15 * shares.max(), 1))
        for side, colour in ((edges[:-1] < 0, ONE_AGENT), (edges[:-1] >= 0, TEAM)):
            panel.bars(edges[:-1][side] + 1.25, shares[side], colour, width=2.2)
        panel.upright(0, INK)
        wins, top = np.mean(saving >= 0), 0.95 * panel.limits[3]
        panel.label(edges[0], top, f"one agent is cheaper: {1 - wins:.0%}", ONE_AGENT, nudge=(8, 0))
        panel.label(edges[-1], top, f"the reviewer pays: {wins:.0%}", TEAM, "right")
        if beyond := np.mean((saving < edges[0]) | (saving > edges[-1])):
            panel.label(edges[-1], top, f"beyond the axis: {beyond:.1%}", GREY, "right", (0, -18))
        low, high = map(verdict.signed, middle(saving))
        if low == high:
            return f"With no doubt left, what the reviewer saves on one result is {low}."
        return (
            f"The reviewer pays in {wins:.0%} of {DOUBT_DRAWS:,} draws. In 95% of them its saving "
            f"on one result is between {low} and {high}."
        )

    def tick(saving: float) -> str:
        return verdict.signed(saving).removesuffix(".00")

    title = "The verdict is as sure as the share of draws on one side of zero"
    x = Axis("What the reviewer saves on one result", edges[0], edges[-1], tick)
    y = Axis.share("Share of draws", 0.15)
    return live_chart(
        draw,
        "A histogram of what a reviewing agent saves, draw by draw, on both sides of zero.",
        Frame(title, x, y, left=76, right=26),
        height=320,
        catch=Slider.share("Likely catch rate", catch, 0.1, 0.8),
        own_doubt=Slider.share("Doubt about catch rate", own_doubt, step=0.1),
        other_doubt=Slider.share("Doubt about the rest", other_doubt, step=0.1),
        paired=Switch("Same draws for both", True),
    )
