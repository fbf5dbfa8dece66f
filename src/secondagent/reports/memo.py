"""The one-page memo. Its figures are SVG from the template, so matplotlib is never loaded."""

import math
from typing import Any

import jinja2
import numpy as np

from secondagent.models.costs import MOST_TRIES, PARTS
from secondagent.models.decision import Decision, middle
from secondagent.models.inputs import FIGURES
from secondagent.models.scenario import BY_HAND, SOLO, key_of
from secondagent.reports import verdict

WIDTH, HISTOGRAM_HEIGHT, BINS = 320, 62, 32  # of a figure's plot, in SVG units
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("secondagent", "reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _ticks(low: float, high: float) -> list[dict[str, Any]]:
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = power * next(size for size in (1, 2, 5, 10, 20) if (high - low) / (size * power) <= 5)
    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    places = WIDTH * (values - low) / (high - low)
    texts = (verdict.signed(value).removesuffix(".00") for value in values)
    return [{"x": x, "text": text} for x, text in zip(places, texts, strict=True)]


def _bars(decision: Decision) -> dict[str, Any]:
    totals = {name: found.total for name, found in decision.likely.items()}
    # Doing the job by hand is left out when its bar would dwarf the others.
    if totals[BY_HAND] > 1.25 * max(totals[name] for name in totals if name != BY_HAND):
        del totals[BY_HAND]
    ranges = {name: middle(decision.totals[name]) for name in totals}
    dearest = max(totals.values())
    # One long range would flatten every bar, so past this it ends in an arrow.
    top = np.clip(max(high for _, high in ranges.values()), dearest, 2.5 * dearest) or 1
    rows = []
    for name in totals:
        edges = WIDTH / top * np.cumsum([0, *decision.likely[name].parts])
        low, high = (WIDTH * end / top for end in ranges[name])
        parts = zip(PARTS, edges, np.diff(edges), strict=False)
        rows.append({"name": name, "parts": list(parts), "low": low, "high": high})
    return {"rows": rows, "ticks": _ticks(0, top)}


def _histogram(decision: Decision) -> dict[str, Any] | None:
    if not decision.rival:
        return None
    saving = decision.saving(decision.rival)
    low, high = np.quantile(saving, [0.005, 0.995])
    if high - low < 1e-9:
        return None
    # Zero is always in view, and always on the edge between two bars.
    step = (max(high, 0) - min(low, 0)) / BINS
    edges = step * np.arange(math.floor(min(low, 0) / step) - 1, math.ceil(max(high, 0) / step) + 1)
    counts, _ = np.histogram(saving, edges)
    width = WIDTH / len(counts)
    bars = [
        {"x": place * width, "height": HISTOGRAM_HEIGHT * count / counts.max(), "saves": edge >= 0}
        for place, (count, edge) in enumerate(zip(counts, edges, strict=False))
    ]
    zero = WIDTH * edges[0] / (edges[0] - edges[-1])
    return {"bars": bars, "width": width, "zero": zero, "ticks": _ticks(edges[0], edges[-1])}


def rendered(decision: Decision, whole_page: bool) -> str:
    """The memo as a file of its own, or as a part of a notebook's page."""
    scenario = decision.scenario
    sources = dict.fromkeys(given.source for given in decision.relevant.values() if given.source)
    return _TEMPLATES.get_template("memo.html.jinja").render(
        whole_page=whole_page,
        decision=decision,
        scenario=scenario,
        verdict=verdict,
        key_of=key_of,
        figures=FIGURES,
        bars=_bars(decision),
        histogram=_histogram(decision),
        winner="one" if decision.best == SOLO else "team",
        sources=list(sources),
        # Graded runs are a case for a design, and one with none needs an argument.
        argued=[d for d in scenario.designs if d.roles or d.name in scenario.untried],
        tries=MOST_TRIES,
        parts=PARTS,
        width=WIDTH,
        floor=HISTOGRAM_HEIGHT + 6,
    )
