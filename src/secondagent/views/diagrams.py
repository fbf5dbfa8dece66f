"""Boxes and arrows, for stills that show a structure."""

from secondagent.views.panel import Frame, Panel, Place, chart
from secondagent.views.picture import Picture
from secondagent.views.style import GREY, INK, Axis, pale

_LINE = 17  # screen pixels


def diagram(
    title: str, description: str, across: float, up: tuple[float, float], **size: int
) -> tuple[Picture, Panel]:
    """A picture with no axes, from 0 to `across` and between the heights in `up`."""
    frame = Frame(title, Axis.blank(0, across), Axis.blank(*up), left=12, right=12)
    picture, [panel] = chart(description, frame, **size)
    return picture, panel


def box(panel: Panel, centre: Place, size: Place, colour: str, text: str, kind: str = "") -> None:
    """A pale box with lines of text, and below them its `kind` in the box's own colour."""
    (x, y), (width, height) = centre, size
    panel.rows(y, x + width / 2, pale(colour), x - width / 2, height)
    lines = [(line, INK) for line in text.splitlines()] + [(kind, colour)] * bool(kind)
    for place, (line, ink) in enumerate(lines):
        panel.label(x, y, line, ink, "centre", (0, _LINE * ((len(lines) - 1) / 2 - place)))


def arrow(
    panel: Panel, *places: Place, heads: str = "-|>", bend: float = 0, gap: float = 0
) -> None:
    """An arrow through the places. Its ends stop `gap` points short, to leave room for a dot."""
    *_, start, end = places
    x, y = zip(*places[:-1], strict=True)
    panel.line(x, y, GREY, 1.1)
    look = {"arrowstyle": heads, "color": GREY, "shrinkA": gap, "shrinkB": gap, "linewidth": 1.1}
    panel.plot.annotate("", end, start, arrowprops=look | {"connectionstyle": f"arc3,rad={bend}"})
