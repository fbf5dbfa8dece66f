"""Figures for lesson 09."""

from typing import Any

import numpy as np

from secondagent.models import overlap
from secondagent.readers.course import COURSE, table
from secondagent.readers.mast import label_shares, rebuilt_release
from secondagent.support.wording import counted
from secondagent.views.controls import Choice, Switch
from secondagent.views.diagrams import arrow, box, diagram
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, PLUM, SKY, Axis, pale

CATEGORY_COLOURS = (AMBER, PLUM, SKY)
CATEGORY_NAMES = ("system design", "between agents", "verification")


def _category(code: str) -> int:
    return int(code[0]) - 1


def taxonomy() -> Picture:
    modes = table("mast_modes")
    picture, panel = diagram(
        "MAST sorts fourteen ways to fail into three categories",
        "Three columns of failure modes: five of system design, six of misalignment between "
        "agents, and three of task verification.",
        3,
        (-6.5, 0.5),
        height=310,
        width=900,
    )
    for column, (category, members) in enumerate(modes.groupby("category", sort=False)):
        colour, sides = CATEGORY_COLOURS[column], (column + 0.01, column + 0.99)
        panel.boxes(sides, (-0.42, 0.45), colour)
        panel.label(column + 0.04, 0, category)
        for row, (code, name) in enumerate(members["name"].items(), 1):
            panel.boxes(sides, (-row - 0.42, -row + 0.45), pale(colour))
            panel.label(column + 0.04, -row, f"{code}  {name}")
    return picture


def modes(category: int) -> Any:
    """One category's modes as a table, with each remedy linked to its lesson."""
    from IPython.display import Markdown

    lessons = {path.name[:2]: path.name for path in (COURSE / "notebooks").glob("*.ipynb")}
    members = table("mast_modes").filter(regex=rf"^{category}\.", axis=0)
    rows = [
        f"| {code} {mode['name']} | {mode.definition} | {mode.remedy} "
        f"| [{mode.lesson}]({lessons[mode.lesson]}) |"
        for code, mode in members.iterrows()
    ]
    header = ["| Mode | What happens | A remedy | Lesson |", "|:--|:--|:--|:--|"]
    return Markdown("\n".join(header + rows))  # type: ignore[no-untyped-call]


def journey_of_a_fact() -> Picture:
    stages = {
        "asked for, if missing?": "2.2 Fail to Ask",
        "sent, if known?": "2.4 Withholding",
        "used, once sent?": "2.5 Ignored Input",
        "kept, once used?": "1.4 Loss of History",
    }
    picture, panel = diagram(
        "Follow the fact: was it ...",
        "Four questions in a row: was the fact asked for, sent, used and kept? The first answer "
        "of no leads to mode 2.2, 2.4, 2.5 or 1.4.",
        3.85,
        (0, 1),
        height=210,
    )
    for place, (question, mode) in enumerate(stages.items()):
        x = place + 0.42
        box(panel, (x, 0.84), (0.84, 0.32), GREY, question)
        arrow(panel, (x, 0.68), (x, 0.32))
        panel.label(x, 0.5, "no", nudge=(8, 0))
        box(panel, (x, 0.16), (0.84, 0.32), CATEGORY_COLOURS[_category(mode)], mode)
        if place:
            arrow(panel, (place - 0.16, 0.84), (place, 0.84))
    return picture


def _mode_axis() -> Axis:
    return Axis.rows(f"{code} {name}" for code, name in table("mast_modes")["name"].items())


def prevalence(source: str = "paper v3") -> Explorer:
    """Each mode's and each category's share of the labels, by source."""
    shares = label_shares()
    by_source = {name: column.to_numpy() for name, column in shares.items()}
    categories, rows = np.array([*map(_category, shares.index)]), -np.arange(len(shares))
    is_mismatch, ignored = np.array(shares.index == "2.6"), [*shares.index].index("2.5")

    def draw(modes: Panel, totals: Panel, source: str, apart: bool) -> str:
        groups = np.where(apart & is_mismatch, 3, categories)
        sums = np.bincount(groups, by_source[source])
        colours = (*CATEGORY_COLOURS, GREY)[: len(sums)]
        for group, colour in enumerate(colours):
            modes.rows(rows[groups == group], by_source[source][groups == group], colour)
        totals.amounts(sums, colours, "{:.0%}".format, height=0.5)
        top = by_source[source].argmax()
        return (
            f"In {source}, {sums[1]:.0%} of the labels are for failures between agents"
            f"{', not counting 2.6' * apart}. The most common mode is {shares.index[top]}, with "
            f"{by_source[source][top]:.0%}, and mode 2.5 has {by_source[source][ignored]:.1%}."
        )

    by_mode = Axis.share("Share of all labels", 0.18, ticks=[0, 0.05, 0.1, 0.15])
    groups = Axis.rows((*CATEGORY_NAMES, "2.6, if apart"), above=0.5, below=0.5)
    return live_chart(
        draw,
        "Bars of the share of labels for each of the fourteen modes and for each category.",
        Frame("Modes vary by source", by_mode, _mode_axis(), left=275, right=0),
        Frame("Categories vary less", Axis.share("Share of all labels", 0.55), groups, left=150),
        height=400,
        source=Choice("Source", source, list(by_source)),
        apart=Switch("Set 2.6 apart, as one agent can do it alone"),
    )


def _span(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def fixing_modes(*fixed: str) -> Explorer:
    """The least and the most that removing some modes could clear."""
    release, names = rebuilt_release(), table("mast_modes")["name"]
    counts, rows = release.counts.to_numpy(), -np.arange(len(names))
    categories = np.array([*map(_category, names.index)])
    # The longest name would be cut short beside its box.
    labels = names.str.removesuffix(" Conditions")
    opening = fixed or ("1.3", "2.6", "3.3")

    def draw(modes: Panel, ranges: Panel, **switches: bool) -> str:
        chosen = np.array([*switches.values()])
        modes.rows(rows, counts, pale(GREY))
        for category, colour in enumerate(CATEGORY_COLOURS):
            ticked = chosen & (categories == category)
            modes.rows(rows[ticked], counts[ticked], colour)
        arguments = counts[chosen], counts[~chosen], release.flagged
        touched, cleared = overlap.touched(*arguments), overlap.cleared(*arguments)
        ranges.upright(release.flagged, GREY)
        ranges.label(release.flagged, -1.5, "all with a label", GREY, "right", (-5, 0))
        for row, name, (least, most) in (
            (0, "have a ticked mode", touched),
            (-1, "are cleared", cleared),
        ):
            ranges.rows(row, most, pale(INK), height=0.3)
            ranges.rows(row, least, INK, height=0.3)
            ranges.label(0, row + 0.28, f"{_span(least, most)} {name}", INK)
        return (
            f"Fixing {counted(chosen.sum(), 'mode')} removes {counts[chosen].sum():,} labels, and "
            f"clears {_span(*cleared)} of the {release.flagged:,} traces that have any."
        )

    traces = Axis("Traces (dark: at least; pale: at most)", 0, 1_300, "{:,.0f}".format)
    return live_chart(
        draw,
        "Bars of traces with each mode, and the range that fixing the chosen ones clears.",
        Frame("The counts overlap", Axis("Traces", 0, 700), _mode_axis(), left=275, right=0),
        Frame("Totals can only set limits", traces, Axis.blank(-1.65, 0.55), left=50),
        height=380,
        **{code: Switch(f"{code} {name}", code in opening) for code, name in labels.items()},
    )


def finding_the_step() -> Picture:
    """How often each way of guessing names the step that people chose in Who&When."""
    runs, judges = table("who_and_when"), table("who_and_when_judges").max() / 100
    places: dict[float, tuple[str, str, float]] = {}
    for group, (team, row) in enumerate(runs.iterrows()):
        ways = [
            ("A step at random", GREY, row.random_step),
            (f"Always step {row.constant_guess:.0f}", GREY, row.constant_right / row.runs),
            ("A model", PLUM, judges[team]),
            ("A model told the task's answer", PLUM, judges[f"{team} told the answer"]),
            ("This course's rules in code", AMBER, row.first_lead_right / row.runs),
        ]
        places |= {-6.5 * group - place: way for place, way in enumerate(ways, 1)}
    x = Axis.share("Runs with the decisive step named", 0.3)
    named = Axis("", -12.2, 0.6, ticks={y: name for y, (name, _, _) in places.items()})
    picture, [panel] = chart(
        "Bars of how often five ways of guessing name the decisive step, for two kinds of team. "
        "Always naming the same step does best on both, and no way is right a third of the time.",
        Frame("The model does no better than a constant guess", x, named, left=235),
        height=380,
    )
    for group, (team, count) in enumerate(runs.runs.items()):
        panel.label(0, -6.5 * group, f"{count} runs of {team}", INK)
    for y, (_, colour, share) in places.items():
        panel.rows(y, share, colour)
        panel.label(share, y, f"{share:.1%}", nudge=(5, 0))
    return picture
