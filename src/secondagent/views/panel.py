"""A pair of axes with a layer of marks that can be wiped and redrawn within a frame."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from secondagent.views import style
from secondagent.views.lettering import CAPITAL_HEIGHT, outline
from secondagent.views.picture import Picture
from secondagent.views.style import Axis, Format

_BOX = np.array([Path.MOVETO, Path.LINETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY], "u1")
_ALIGNMENTS = {"left": 0, "centre": 0.5, "right": 1}
_TOP, _BOTTOM, _TITLE_LINE = 22, 50, 18  # screen pixels

Place = tuple[float, float]
Label = tuple[float, str, str]  # a height, a text and a colour


@dataclass(frozen=True)
class Frame:
    """What stays still in a panel. Margins are screen pixels, kept free for ticks and labels."""

    title: str
    x: Axis
    y: Axis
    _: KW_ONLY
    left: int | None = None  # by default, the vertical axis's own margin
    right: int = 16
    x_steps: int | None = None  # the most steps between ticks, for a narrow panel


def _points(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y), axis=-1).reshape(-1, 2).astype(float)


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return power * next(step for step in (1, 2, 4, 6, 10) if step * power >= value)


def round_range(low: float, high: float) -> tuple[float, float]:
    """Round limits that hold both values and zero."""
    bottom = -_round_up(-low) if low < 0 else 0
    return bottom, _round_up(high) if high > 0 else float(not bottom)


class Panel(Artist):
    """Marks go straight to the renderer, in the order given, at positions in data units.

    The names given to curves, levels and stacks come last, in one column at the right.
    """

    def __init__(self, axes: Axes, frame: Frame) -> None:
        super().__init__()
        self.plot, self.frame = axes, frame
        self.movable: list[Artist] = []  # the axes that `reach` looks after
        self._marks: list[Callable[[Any], None]] = []
        self._names: list[Label] = []
        self._lettered: list[tuple[float, float, float]] = []  # each label's left, right and height
        style.dress(axes, frame.title, frame.x, frame.y)
        if frame.x_steps:
            axes.locator_params("x", nbins=frame.x_steps)
        axes.add_artist(self)
        self.set_zorder(3)

    def draw(self, renderer: Any) -> None:
        self._lettered.clear()
        for mark in self._marks:
            mark(renderer)
        if self._names:
            self._letter(renderer, self.limits[1], self._names, "left", (8, 0))

    def wipe(self) -> None:
        self._marks.clear()
        self._names.clear()

    @property
    def limits(self) -> tuple[float, ...]:
        return (*self.plot.get_xlim(), *self.plot.get_ylim())

    def rewind(self) -> None:
        x, y = self.frame.x, self.frame.y
        self.plot.set(xlim=(x.low, x.high), ylim=(y.low, y.high))

    def reach(self, *, x: float = 0, y: float = 0) -> None:
        """Keep a value in view. An axis moves only if the value leaves it or sinks out of sight."""
        for value, axis, set_limits in (
            (x, self.plot.xaxis, self.plot.set_xlim),
            (y, self.plot.yaxis, self.plot.set_ylim),
        ):
            if value and axis not in self.movable:
                self.movable.append(axis)
            high = axis.get_view_interval()[1]
            if value > high:
                set_limits(None, _round_up(value))
            elif 0 < value < high / 8:
                set_limits(None, _round_up(2 * value))

    def span(self, low: float, high: float) -> None:
        """As `reach` for the vertical axis, where values may be of either sign."""
        if self.plot.yaxis not in self.movable:
            self.movable.append(self.plot.yaxis)
        bottom, top = self.plot.get_ylim()
        wanted = round_range(low, high)
        if low < bottom or high > top or 8 * (wanted[1] - wanted[0]) < top - bottom:
            self.plot.set_ylim(wanted)

    def _pen(self, renderer: Any, colour: str, width: float = 0, clipped: bool = True) -> Any:
        pen = renderer.new_gc()
        pen.set_foreground(to_rgba(colour), isRGBA=True)
        pen.set_linewidth(width)
        if clipped:
            pen.set_clip_rectangle(self.plot.bbox)
        return pen

    def _on_screen(self, path: Path) -> Path:
        return self.plot.transData.transform_path(path)

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 2, dashed: bool = False
    ) -> None:
        """A line through the points, broken wherever one is NaN."""
        path = Path(_points(x, y))

        def mark(renderer: Any) -> None:
            pen = self._pen(renderer, colour, width)
            if dashed:
                pen.set_dashes(0, [4, 3])
            renderer.draw_path(pen, self._on_screen(path), Affine2D())

        self._marks.append(mark)

    def curve(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        name: str = "",
        at: ArrayLike | None = None,
        points: float = 7,
    ) -> None:
        """A line with its name at the end, and a dot on it above each value of `at`."""
        x, y = _points(x, y).T
        self.line(x, y, colour)
        if at is not None:
            self.dots(at, np.interp(np.asarray(at), x, y), colour, points)
        self.name(y[-1], name, colour)

    def level(self, y: float, colour: str, name: str = "") -> None:
        """A dashed reference line across the panel."""
        self.line(self.plot.get_xlim(), y, colour, 1.2, dashed=True)
        self.name(y, name, colour)

    def upright(self, x: float, colour: str) -> None:
        self.line(x, self.plot.get_ylim(), colour, 1.2, dashed=True)

    def segments(
        self, x: Sequence[ArrayLike], y: Sequence[ArrayLike], colour: str, width: float = 1
    ) -> None:
        """Separate strokes, from x = (starts, ends) and y = (starts, ends)."""
        x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, np.nan)
        self.line(np.stack([x0, x1, gap], -1), np.stack([y0, y1, gap], -1), colour, width)

    def boxes(self, x: Sequence[ArrayLike], y: Sequence[ArrayLike], colour: str) -> None:
        """Filled rectangles, from x = (lefts, rights) and y = (bottoms, tops)."""
        x0, x1, y0, y1 = np.broadcast_arrays(*x, *y)
        corners = _points(np.stack([x0, x1, x1, x0, x0], -1), np.stack([y0, y0, y1, y1, y0], -1))
        path = Path(corners, np.tile(_BOX, x0.size))

        def mark(renderer: Any) -> None:
            pen = self._pen(renderer, colour)
            renderer.draw_path(pen, self._on_screen(path), Affine2D(), to_rgba(colour))

        self._marks.append(mark)

    def bars(
        self, x: ArrayLike, top: ArrayLike, colour: str, bottom: ArrayLike = 0, width: float = 0.76
    ) -> None:
        self.boxes((np.subtract(x, width / 2), np.add(x, width / 2)), (bottom, top), colour)

    def stack(self, x: np.ndarray, tops: np.ndarray, parts: Mapping[str, str], chosen: int) -> None:
        """Stacked bars, pale except at place `chosen`.

        `parts` has each part's name and colour, and `tops` a row of running totals for each.
        """
        bottoms = np.vstack([0 * tops[0], tops[:-1]])
        for top, bottom, (name, colour) in zip(tops, bottoms, parts.items(), strict=True):
            self.bars(x, top, style.pale(colour), bottom)
            self.bars(x[chosen], top[chosen], colour, bottom[chosen])
            if top[-1] > bottom[-1]:
                self.name((top[-1] + bottom[-1]) / 2, name, colour)

    def rows(
        self, y: ArrayLike, end: ArrayLike, colour: str, start: ArrayLike = 0, height: float = 0.7
    ) -> None:
        """Horizontal bars."""
        self.boxes((start, end), (np.subtract(y, height / 2), np.add(y, height / 2)), colour)

    def amounts(
        self, values: ArrayLike, colours: Iterable[str], format: Format, height: float = 0.7
    ) -> None:
        """A bar with its value in each of the rows of `Axis.rows`."""
        ends, fills = np.asarray(values), np.array([*colours])
        for colour in set(fills):
            [rows] = np.nonzero(fills == colour)
            self.rows(-rows, ends[rows], colour, height=height)
        for row, value in enumerate(ends):
            self.label(value, -row, format(value), nudge=(5, 0))

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, points: float = 7) -> None:
        path = Path(_points(x, y))

        def mark(renderer: Any) -> None:
            centres = np.asarray(self._on_screen(path).vertices)
            # Unclipped, so that a dot on the edge is whole; those beyond it are left out.
            box = self.plot.bbox.padded(1)
            inside = np.all((centres >= box.min) & (centres <= box.max), axis=1)
            radius = Affine2D().scale(renderer.points_to_pixels(points) / 2)
            pen = self._pen(renderer, colour, clipped=False)
            shown = Path(centres[inside])
            renderer.draw_markers(pen, Path.unit_circle(), radius, shown, Affine2D(), pen.get_rgb())

        self._marks.append(mark)

    def name(self, y: float, text: str, colour: str) -> None:
        """Add to the column of names at the right. Of two at one height, the later is above."""
        if text:
            self._names.append((y, text, colour))

    def label(
        self,
        x: float,
        y: float,
        text: str,
        colour: str = style.INK,
        align: str = "left",
        nudge: Place = (0, 0),
    ) -> None:
        """One line of text at a point, nudged by screen pixels."""
        self.labels(x, [(y, text, colour)], align, nudge)

    def labels(
        self, x: float, entries: Sequence[Label], align: str = "left", nudge: Place = (8, 0)
    ) -> None:
        """A column of labels, kept apart, off earlier ones and inside the panel."""
        self._marks.append(lambda renderer: self._letter(renderer, x, entries, align, nudge))

    def _letter(
        self, renderer: Any, x: float, entries: Sequence[Label], align: str, nudge: Place
    ) -> None:
        pixel = renderer.points_to_pixels(72 / style.DPI)
        em = renderer.points_to_pixels(style.TEXT_POINTS)
        box = self.plot.bbox
        places = self.plot.transData.transform([(x, y) for y, _, _ in entries])
        places += pixel * np.array(nudge)
        bounds = box.y0 + 0.6 * em, box.y1
        heights = _spread(places[:, 1], 1.25 * em, *bounds)
        for (_, text, colour), wanted in zip(entries, heights.tolist(), strict=True):
            shape, ems = outline(text)
            left = max(places[0, 0] - _ALIGNMENTS[align] * ems * em, box.x0 + 3 * pixel)
            left = min(left, box.x1 + (self.frame.right - 2) * pixel - ems * em)
            right = left + ems * em
            taken = [at for start, end, at in self._lettered if start < right and left < end]
            height = _dodge(wanted, taken, em, *bounds)
            self._lettered.append((left, right, height))
            place = Affine2D.from_values(em, 0, 0, em, left, height - CAPITAL_HEIGHT * em / 2)
            shade = style.dark(colour) if colour in (*style.COLOURS, style.GREY) else colour
            pen = self._pen(renderer, shade, clipped=False)
            pen.set_snap(False)
            renderer.draw_path(pen, shape, place, pen.get_rgb())


def _spread(wanted: np.ndarray, gap: float, low: float, high: float) -> np.ndarray:
    """Heights near those wanted, in the same order, `gap` apart and between the bounds."""
    order = np.argsort(wanted, kind="stable")
    steps = gap * np.arange(len(wanted))
    lifted = np.maximum.accumulate(np.maximum(wanted[order] - steps, low))
    heights = np.empty(len(wanted))
    heights[order] = np.minimum(lifted, high - steps[-1]) + steps
    return heights


def _dodge(wanted: float, taken: list[float], em: float, low: float, high: float) -> float:
    """The nearest height between the bounds at which a label is clear of those taken."""

    def clear(height: float) -> bool:
        return all(abs(height - other) >= em for other in taken)

    if clear(wanted):
        return wanted
    beside = (other + side * 1.1 * em for other in taken for side in (1, -1))
    free = (height for height in beside if low <= height <= high and clear(height))
    return min(free, key=lambda height: abs(height - wanted), default=wanted)


def lay_out(figure: Figure, frames: Sequence[Frame]) -> list[Panel]:
    """Panels side by side, at fixed margins so that nothing shifts when tick labels change."""
    width, height = figure.get_size_inches() * style.DPI
    column = width / len(frames)
    top = _TOP + _TITLE_LINE * max(len(frame.title.splitlines()) for frame in frames)
    bottom = _BOTTOM if any(frame.x.label or frame.x.ticks != () for frame in frames) else 12
    panels = []
    for place, frame in enumerate(frames):
        margin = frame.y.margin if frame.left is None else frame.left
        left, across = place * column + margin, column - margin - frame.right
        box = (left / width, bottom / height, across / width, (height - top - bottom) / height)
        panels.append(Panel(figure.add_axes(box), frame))
    return panels


def chart(
    description: str, *frames: Frame, height: int = 360, width: int | None = None
) -> tuple[Picture, list[Panel]]:
    """A still picture and the panels in which to draw it."""
    figure = style.new_figure(width or (760 if len(frames) == 1 else 900), height)
    return Picture(figure, description), lay_out(figure, frames)
