"""Each system's pass rate against what a run of it costs."""

import re
from itertools import cycle
from textwrap import fill

from matplotlib.font_manager import findfont, get_font

from secondagent.models.resampling import Measured
from secondagent.readers.outcomes import Outcomes
from secondagent.reports.outcomes import shown
from secondagent.views import style
from secondagent.views.panel import Frame, chart
from secondagent.views.picture import Picture
from secondagent.views.style import Axis

_COSTS = {"usd": "Dollars", "tokens": "Tokens", "seconds": "Seconds"}
_SOLO = re.compile(r"(one agent|solo|single)\b", re.IGNORECASE).match
_MOST_APART, _MOST_LABELS = 3, 12


def _drawable(text: str) -> str:
    """With an escape for each character that the font lacks."""
    has = get_font(findfont(style.FONT)).get_char_index
    return "".join(letter if has(ord(letter)) else ascii(letter)[1:-1] for letter in text)


def _finding(outcomes: Outcomes) -> str:
    tested = [pair for pair in outcomes.findings if pair.tasks]
    differing = [pair for pair in tested if pair.better]
    if not tested:
        is_alone = len(outcomes.systems) == 1
        return "One system, with no rival" if is_alone else "No two systems ran the same tasks"
    if not differing:
        return "No difference in pass rate was found"
    if len(tested) > 1:
        return f"A difference in pass rate was found in {len(differing):,} of {len(tested):,} pairs"
    (pair,) = differing
    better, worse = (pair.a, pair.b) if pair.better == pair.a else (pair.b, pair.a)
    return f"{shown(better)} passes more often than {shown(worse)}"


def pass_and_cost(outcomes: Outcomes) -> Picture:
    """The cost is the first of dollars, tokens and seconds that all the systems have."""
    systems, runs = list(outcomes.systems), outcomes.runs
    rates = {n: outcomes.systems[n].failure_rate.through(lambda rate: 1 - rate) for n in systems}
    if amount := next((a for a in _COSTS if all(a in runs[n].means for n in systems)), None):
        costs = {name: runs[name].per_run(amount) for name in systems}
        x = Axis(
            f"{_COSTS[amount]} a run, failed runs included",
            0,
            1.2 * max(cost.high for cost in costs.values()) or 1,
            style.dollars if amount == "usd" else style.short,
        )
    else:
        costs = {name: Measured(place, place, place) for place, name in enumerate(systems)}
        x = Axis("Side by side, since not every system has a cost", -0.5, len(systems), ticks=())
    finding = _finding(outcomes)
    best = sorted(systems, key=lambda name: -rates[name].value)[:_MOST_LABELS]
    picture, (panel,) = chart(
        f"{finding}. "
        + " ".join(
            f"{shown(name)} passes {rates[name]:.0%}"
            + (f" at {costs[name]} {_COSTS[amount].lower()} a run." if amount else ".")
            for name in best
        ),
        Frame(
            fill(_drawable(finding), 80).replace("$", r"\$"),
            x,
            Axis("Runs that pass, with 95% intervals", 0, 1, style.percent),
            left=76,
        ),
        height=420,
    )
    others = cycle(style.COLOURS[1:])
    colours = {n: style.ONE_AGENT if _SOLO(n) else next(others) for n in systems if n in best}
    for name in systems:
        cost, rate, colour = costs[name], rates[name], colours.get(name, style.GREY)
        # Among many systems, labels must be legible across other systems' bars.
        shade = style.pale(colour) if len(systems) > _MOST_APART else colour
        panel.line([cost.low, cost.high], rate.value, shade, 1.4)
        panel.line(cost.value, [rate.low, rate.high], shade, 1.4)
    for name in systems:
        panel.dots(costs[name].value, rates[name].value, colours.get(name, style.GREY))
    for name in best:
        label = _drawable(shown(name))
        panel.label(costs[name].value, rates[name].value, label, colours[name], nudge=(7, 9))
    return picture
