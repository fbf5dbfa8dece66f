"""Figures for lesson 13."""

from typing import TYPE_CHECKING

import numpy as np

from secondagent.models import agreement
from secondagent.readers.course import table
from secondagent.views.controls import Choice, Slider, ladder
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, PLUM, SKY, Axis, pale

if TYPE_CHECKING:
    import pandas as pd

LARGEST_SHIFT = 5


def _judge(rate: float, catch: float, false_alarm: float) -> dict[str, Slider]:
    return {
        "rate": Slider.share("True rate of the failure", rate, 0.01, 0.6, 0.01),
        "catch": Slider.share("Judge's catch rate", catch, 0.5, 1),
        "false_alarm": Slider.share("Judge's false alarm rate", false_alarm, 0, 0.3, 0.01),
    }


def kappa_by_rate(rate: float = 0.2, catch: float = 0.8, false_alarm: float = 0.05) -> Explorer:
    """One judge's raw agreement and kappa, as the failure that it looks for gets rarer."""
    rates = np.linspace(0.002, max(0.6, rate), 150)

    def draw(panel: Panel, rate: float, catch: float, false_alarm: float) -> str:
        here = agreement.judge_agreement(rate, catch, false_alarm)
        curve = agreement.judge_agreement(rates, catch, false_alarm)
        for values, value, name, colour in (
            (1 - rates, 1 - rate, "always saying no", GREY),
            (curve.raw, here.raw, "raw agreement", SKY),
            (curve.kappa, here.kappa, "kappa", PLUM),
        ):
            panel.curve(rates, values, colour, name)
            panel.dots(rate, value, colour)
        return (
            f"The judge agrees with the truth on {here.raw:.1%} of traces, and its kappa is "
            f"{here.kappa:.2f}. Always saying no would agree on {1 - rate:.1%}."
        )

    x = Axis.share("Traces that really have the failure", rates[-1])
    y = Axis("Agreement with the truth", 0, 1.02)
    return live_chart(
        draw,
        "Raw agreement, kappa, and the agreement of a judge that always says no, against the "
        "true rate of the failure.",
        Frame("When a failure is rare, raw agreement is easy to get", x, y, right=130),
        height=360,
        **_judge(rate, catch, false_alarm),
    )


def correction(
    rate: float = 0.05, catch: float = 0.8, false_alarm: float = 0.1, checked: int = 50
) -> Explorer:
    """What a judge reports, and how near the truth a correction from a small check comes."""

    def draw(panel: Panel, checked: int, **judge: float) -> str:
        flagged = agreement.judge_agreement(**judge).flagged
        low, high = agreement.corrected_range(checked=int(checked), **judge)
        panel.reach(x=max(high, flagged, judge["rate"], 0.2))
        panel.rows(0, judge["rate"], GREY, height=0.5)
        panel.rows(-1, flagged, AMBER, height=0.5)
        panel.rows(-2, high, SKY, low, height=0.5)
        panel.upright(judge["rate"], INK)
        panel.label(judge["rate"], 0, f"{judge['rate']:.1%}", nudge=(6, 0))
        panel.label(max(flagged, judge["rate"]), -1, f"{flagged:.1%}", nudge=(6, 0))
        panel.label(high, -2, f"{low:.1%} to {high:.1%}", nudge=(6, 0))
        return (
            f"The true rate is {judge['rate']:.0%} and the judge reports {flagged:.1%}. After a "
            f"check on {checked:.0f} traces with the failure and {checked:.0f} without, the "
            f"corrected rate lands between {low:.1%} and {high:.1%}, 95 times in 100."
        )

    x = Axis.share("Share of traces with the failure", 0.4)
    y = Axis.rows(["the truth", "the judge's count", "corrected: 95% range"])
    return live_chart(
        draw,
        "Bars for the true rate and the judge's count, and the range in which a corrected "
        "estimate falls.",
        Frame(
            "A correction is only as sharp as your check of the judge", x, y, left=160, right=124
        ),
        height=260,
        **_judge(rate, catch, false_alarm),
        checked=Slider("Checked, of each kind", checked, ladder(10, 500)),
    )


def lining_up(shift: int = 0, upper: str = "alder", lower: str = "birch") -> Explorer:
    """Two batches of the constructed table, one above the other, with their equal rows marked."""
    labels = table("audit_labels").drop(columns=["row", "turns"])
    flags = {batch: rows.to_numpy() for batch, rows in labels.groupby("batch")}
    if not {upper, lower} <= flags.keys():
        raise ValueError(f"upper and lower must each be one of {', '.join(flags)}")
    rows = {batch: [*map(tuple, grid.tolist())] for batch, grid in flags.items()}
    heights = np.arange(labels.shape[1], 0, -1) + 0.7, -np.arange(labels.shape[1]) - 1.7
    names = dict(zip(np.concatenate(heights), [*labels] * 2, strict=True)) | {0: "same labels"}

    def draw(panel: Panel, shift: int, upper: str, lower: str) -> str:
        for batch, levels, start, colour in (
            (upper, heights[0], 0, SKY),
            (lower, heights[1], shift, PLUM),
        ):
            end = start + len(flags[batch]) - 0.5
            panel.boxes((start - 0.5, end), (levels[-1] - 0.5, levels[0] + 0.5), pale(colour))
            row, mode = np.nonzero(flags[batch])
            panel.rows(levels[mode], row + start + 0.42, colour, row + start - 0.42, 0.84)
            panel.label(end, levels.mean(), batch, colour, nudge=(6, 0))
        both = range(max(0, shift), min(len(rows[upper]), len(rows[lower]) + shift))
        same = [row for row in both if rows[upper][row] == rows[lower][row - shift]]
        panel.dots(same, 0, INK, 5)
        if upper == lower and not shift:
            return "A batch always matches itself. Choose two different ones."
        return (
            f"The labels of {upper} and {lower} are the same in {len(same)} of the {len(both)} "
            f"rows that line up ({len(same) / len(both):.0%})."
        )

    longest, reach = max(map(len, rows.values())), LARGEST_SHIFT
    x = Axis("Row of the upper batch", -reach - 1, longest + reach, ticks=range(0, longest + 1, 10))
    title = "Unrelated traces should match only by luck (constructed data)"
    return live_chart(
        draw,
        "The labels of two batches as grids of marks, with a dot between them wherever a row has "
        "the same labels in both.",
        Frame(title, x, Axis("", -6.6, 6.6, ticks=names), left=110, right=50),
        shift=Slider("Shift the lower batch by", shift, range(-reach, reach + 1)),
        upper=Choice("Upper batch", upper, [*flags]),
        lower=Choice("Lower batch", lower, [*flags]),
    )


def release_shifts(matching: "pd.Series") -> Picture:
    x = Axis.counts("Shift between a batch and the longest batch (rows)", range(-10, 11, 5), 0.6)
    y = Axis.share("Rows with the same 14 labels", 1.08)
    picture, [panel] = chart(
        "Bars of the share of matching rows by shift. The bar at no shift reaches 100%, and all "
        "the others are below a quarter.",
        Frame("In MAST's 2025 release, the row number decides the labels", x, y),
        height=320,
    )
    panel.bars(matching.index, matching, GREY)
    panel.bars(0, matching[0], AMBER)
    panel.label(0.4, matching[0], "same row number", AMBER, nudge=(8, -8))
    panel.label(5, matching.drop(0).max(), "matches by luck", GREY, "centre", (0, 12))
    return picture
