"""What a learner can move in an explorer."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import ipywidgets as widgets
from traitlets import Int

from secondagent.support.numbers import readings
from secondagent.views.style import Format, percent

_LABEL = {"description_width": "185px"}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
_TYPED = re.compile(r"\$?([-+−0-9.,eE]+) ?([kKMB]?) ?(?:[%×x]|points?|min)?")
# JupyterLab takes letters typed in a closed list for its shortcuts, unless the list opts out. And
# a number that is typed after one click should replace the old one, not be added to it.
KEYBOARD_SCRIPT = """<style onload="
    window.secondagentKeys ??= !window.addEventListener('focusin', ({target}) => {
        if (target.matches?.('.explorer select, .trace-reader select'))
            target.setAttribute('data-lm-suppress-shortcuts', 'true');
        if (target.matches?.('.explorer input[type=text]')) target.select();
    })"></style>"""


def steps(low: float, high: float, step: float = 1) -> list[Any]:
    """From low to high inclusive, free of floating-point dust. Integers give integers."""
    return [round(low + step * n, 10) for n in range(math.floor((high - low) / step + 1e-9) + 1)]


def ladder(low: float, high: float) -> list[Any]:
    """Round numbers from low to high, each about a quarter more than the last."""
    rungs = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    values = (float(f"{rung}e{power}") for power in range(-6, 10) for rung in rungs)
    return [value if value % 1 else int(value) for value in values if low <= value <= high]


class _Stops(widgets.SelectionSlider):  # type: ignore[misc]
    # Each move would otherwise be echoed to the browser, ahead of its picture.
    # None is no stop, so that opening at the first counts as a change and sets the label.
    index = Int(None, allow_none=True).tag(sync=True, echo_update=False)


@dataclass(frozen=True)
class Slider:
    """A number from a list of stops. The opening value becomes a stop, whatever it is."""

    label: str
    value: float
    stops: Iterable[float]
    format: Format = "{:,.6g}".format

    @classmethod
    def share(
        cls, label: str, value: float, low: float = 0, high: float = 1, step: float = 0.05
    ) -> Self:
        return cls(label, value, steps(low, high, step), percent)

    @classmethod
    def roomy(
        cls, label: str, value: float, stops: Iterable[float], format: Format = format
    ) -> Self:
        """For a value from a learner's logs: more stops if it would open at an end, or beyond."""
        usual = sorted(stops)
        more = ladder(usual[-1], 3 * value) if value >= usual[-1] else []
        fewer = ladder(value / 3, usual[0]) if 0 < value < usual[0] else []
        return cls(label, value, [*fewer, *usual, *more], format)

    @property
    def options(self) -> list[float]:
        return sorted({self.value, *self.stops})

    def widget(self) -> Any:
        # The slider's own readout can be typed in, but nothing reads what is typed there.
        return _Stops(
            options=[(self.format(option), option) for option in self.options],
            value=self.value,
            description=self.label,
            readout=False,
            style=_LABEL,
            layout={"width": "auto", "flex": "1 1 0"},
        )

    def text(self, value: float) -> str:
        """A value as its stop reads, or in full if it was typed and that would round it."""
        label = self.format(value)
        if value in self.options or _number_in(label) == round(value * self._scale, 10):
            return label
        return f"{value * self._scale:,.12g}{'%' * label.endswith('%')}"

    def read(self, text: str) -> float:
        """The exact value of what was typed, in the units that the slider shows."""
        options, number = self.options, _number_in(text)
        for option in options:
            if self.format(option) == text.strip():
                return option
        whole = all(isinstance(option, int) for option in options)
        value = math.nan if number is None else round(number / self._scale, 12)
        if not options[0] <= value <= options[-1] or (whole and value % 1):
            low, high = self.format(options[0]), self.format(options[-1])
            raise ValueError(f"it takes a {'whole ' * whole}number from {low} to {high}")
        return int(value) if whole else value

    @property
    def _scale(self) -> int:
        """100 for a share that is shown as a percentage or in points."""
        stop = max(self.options, key=lambda stop: abs(stop) * bool(_number_in(self.format(stop))))
        return 100 if abs(_number_in(self.format(stop)) or 0) > 50 * abs(stop) else 1


def _number_in(text: str) -> float | None:
    """Commas only group thousands, so "0,3" is no number. A unit may follow."""
    if (found := _TYPED.fullmatch(text.strip())) and (number := readings(found[1])[0]):
        return round(float(number) * _MULTIPLES.get(found[2], 1), 10)
    return None


@dataclass(frozen=True)
class Choice:
    label: str
    value: str
    options: Sequence[str]

    def widget(self) -> Any:
        return widgets.Dropdown(
            options=self.options,
            value=self.value,
            description=self.label,
            style=_LABEL,
            layout={"width": "auto"},
        )


@dataclass(frozen=True)
class Switch:
    label: str
    value: bool = False
    options = (False, True)

    def widget(self) -> Any:
        return widgets.Checkbox(
            value=self.value,
            description=self.label,
            indent=False,
            layout={"width": "auto", "padding": "0 0 0 12px"},
        )


Control = Slider | Choice | Switch
