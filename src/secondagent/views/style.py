"""The course's one look: colours, sizes in screen pixels, and axes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which stay distinct under colour blindness.
ONE_AGENT = "#0072b2"
TEAM = "#d55e00"
PERSON = "#009e73"
AMBER = "#e69f00"
SKY = "#56b4e9"
PLUM = "#cc79a7"
GREY = "#808080"
INK = "#202020"
WHITE = "#ffffff"
COLOURS = (ONE_AGENT, TEAM, PERSON, AMBER, SKY, PLUM)

DPI = 100  # screen pixels to the inch
SHARPNESS = 1.5  # picture pixels to the screen pixel
FONT = "DejaVu Sans"
TEXT_POINTS = 9.5
TITLE_POINTS = 10.5

Format = Callable[[float], str]


def mix(colour: str, other: str, share: float) -> str:
    """`colour` with a share of `other` stirred in."""
    red, green, blue = (
        a + (b - a) * share for a, b in zip(to_rgb(colour), to_rgb(other), strict=True)
    )
    return to_hex((red, green, blue))


@cache
def pale(colour: str) -> str:
    return mix(colour, WHITE, 0.75)


@cache
def dark(colour: str) -> str:
    """The shade in which text of this colour is legible on white."""
    return mix(colour, "#000000", 0.28)


def short(value: float) -> str:
    """1500 as 1.5k and 2000000 as 2M."""
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:g}"


def percent(value: float) -> str:
    return f"{100 * value:g}%"


def points(change: float) -> str:
    """A change in a share: 0.1 as +10."""
    return f"{100 * change:+g}".replace("-", "−") if change else "0"


def times(value: float) -> str:
    return f"{value:g}×"


def dollars(value: float) -> str:
    return f"${short(value)}"


@dataclass(frozen=True)
class Axis:
    """An axis: its label with units, its opening range, and how its ticks read."""

    label: str
    low: float
    high: float
    format: Format = short
    log: bool = False
    ticks: Sequence[float] | Mapping[float, str] | None = None

    @classmethod
    def share(cls, label: str, high: float = 1, ticks: Sequence[float] | None = None) -> Self:
        return cls(label, 0, high, percent, ticks=ticks)

    @classmethod
    def counts(cls, label: str, values: ArrayLike, pad: float = 0, about: int = 0) -> Self:
        """From the first value to the last, with a tick at each, or at `about` so many of them."""
        ticks = np.asarray(values).tolist()
        every = len(ticks) // about if about else 1
        return cls(label, ticks[0] - pad, ticks[-1] + pad, ticks=ticks[::every])

    @classmethod
    def rows(cls, names: Iterable[str], above: float = 0.6, below: float = 0.6) -> Self:
        """Named rows at the heights 0, -1, -2 and so on."""
        ticks: dict[float, str] = {-row: name for row, name in enumerate(names)}
        return cls("", min(ticks) - below, above, ticks=ticks)

    @classmethod
    def blank(cls, low: float = 0, high: float = 1) -> Self:
        return cls("", low, high, ticks=())

    @property
    def margin(self) -> int:
        """The screen pixels that it usually needs at the left of a panel."""
        if self.ticks == ():
            return 20
        return 76 if self.format is percent and self.high >= 1 else 68

    def unnamed(self) -> Self:
        """The same range, for a panel that shares its neighbour's rows."""
        return self.blank(self.low, self.high)

    def apply(self, axis: MatplotlibAxis) -> None:
        axis.set_label_text(self.label, fontsize=TEXT_POINTS, color=INK, family=FONT)
        axis.set_minor_locator(NullLocator())
        if self.ticks is not None:
            axis.set_major_locator(FixedLocator(list(self.ticks)))
        elif not self.log:
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        read = self.ticks.__getitem__ if isinstance(self.ticks, Mapping) else self.format
        # Two dollar signs in one tick would start a formula.
        axis.set_major_formatter(FuncFormatter(lambda value, _: read(value).replace("$", r"\$")))


def new_figure(width: int, height: int) -> Figure:
    """A figure of this size on screen, unknown to pyplot so that nothing shows it twice."""
    figure = Figure((width / DPI, height / DPI), dpi=DPI * SHARPNESS, facecolor=WHITE)
    FigureCanvasAgg(figure)
    return figure


def dress(axes: Axes, title: str, x: Axis, y: Axis) -> None:
    axes.set(
        xscale="log" if x.log else "linear",
        yscale="log" if y.log else "linear",
        xlim=(x.low, x.high),
        ylim=(y.low, y.high),
        facecolor=WHITE,
    )
    x.apply(axes.xaxis)
    y.apply(axes.yaxis)
    # A fixed y spares matplotlib the search for a free place.
    axes.set_title(
        title, loc="left", y=1, pad=12, size=TITLE_POINTS, weight="bold", color=INK, family=FONT
    )
    axes.tick_params(labelsize=TEXT_POINTS, color=GREY, labelcolor=INK, labelfontfamily=FONT)
    axes.spines[:].set_color(GREY)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["bottom"].set_visible(bool(x.label))
    axes.spines["left"].set_visible(bool(y.label))
    axes.tick_params(left=bool(y.label), bottom=bool(x.label))
