"""Any plain function on sliders, so that a learner can change an assumption and see it."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from functools import lru_cache
from numbers import Integral, Real
from traceback import walk_tb
from typing import Any

import numpy as np

from secondagent.views import style
from secondagent.views.controls import Choice, Control, Slider, Switch, steps
from secondagent.views.explorer import Explorer
from secondagent.views.panel import Frame, Panel, round_range
from secondagent.views.style import Axis

_MOST_STOPS, _MOST_POINTS = 10_000, 101
_COLOURS = (style.TEAM, style.PLUM, style.AMBER, style.SKY, style.PERSON, style.GREY)
_MOST_CURVES = len(_COLOURS)
Results = dict[str, float]


def explore(function: Callable[..., Any], /, **ranges: Sequence[Any]) -> Explorer:
    """Curves of a function against the first argument named, with a control for each.

    A range is (low, high), (low, high, step), or a list of values. Controls open at the function's
    defaults. The function returns a number, or a dict of up to six named numbers. A curve named
    "one agent" has that colour. The first line of the docstring is the title.
    """
    name = getattr(function, "__name__", "<lambda>").replace("<lambda>", "the function")
    controls = _controls(function, name, ranges)
    across, axis = next(iter(controls.items()))
    if not isinstance(axis, Slider) or len(axis.options) < 2:
        raise ValueError(f"{across} comes first and is drawn along the bottom: give it numbers")
    stops = axis.options
    places = [stops[round(at)] for at in np.linspace(0, len(stops) - 1, _MOST_POINTS)]
    places = sorted({*places})

    def attempt(values: Mapping[str, Any]) -> tuple[Results, str]:
        try:
            with np.errstate(all="ignore"):
                return _named_numbers(function(**values), name), ""
        except Exception as error:
            return {}, _in_a_line(error, function)

    @lru_cache(maxsize=1)  # The first slider moves only the dots.
    def curves(**others: Any) -> tuple[dict[str, np.ndarray], str]:
        tried = [attempt(others | {across: place}) for place in places]
        names = [*dict.fromkeys(key for results, _ in tried for key in results)][:_MOST_CURVES]
        lines = {key: np.array([got.get(key, np.nan) for got, _ in tried]) for key in names}
        gaps = [(place, error) for place, (_, error) in zip(places, tried, strict=True) if error]
        return lines, f" At {across} = {gaps[0][0]:g} it stops with {gaps[0][1]}." if gaps else ""

    def draw(panel: Panel, /, **values: Any) -> str:
        lines, gap = curves(**{key: value for key, value in values.items() if key != across})
        results, error = attempt(values)
        _draw(panel, places, lines, values[across], results)
        given = ", ".join(f"{key} = {_plain(value)}" for key, value in values.items())
        if error:
            middle = sum(panel.plot.get_xlim()) / 2, sum(panel.plot.get_ylim()) / 2
            panel.label(
                *middle, "The function stopped with an error: see below", style.TEAM, "centre"
            )
            return f"With {given}, {name} stops with {error}."
        found = ", ".join(f"{_plain(number)} ({key})" for key, number in results.items())
        found = _plain(results[name]) if [*results] == [name] else found
        return f"With {given}, {name} gives {found}.{gap}"

    opening, _ = curves(**{key: each.value for key, each in controls.items() if key != across})
    title = (inspect.getdoc(function) or f"{name} by {across}").splitlines()[0].rstrip(".")
    whole = len(stops) <= 12 and all(isinstance(stop, int) for stop in stops)
    frame = Frame(
        title.replace("$", r"\$"),
        Axis(_label(across), stops[0], stops[-1], ticks=stops if whole else None),
        Axis(_label(name), *round_range(*_extent([*opening.values()]))),
        right=16 + min(200, 8 * max((len(key) for key in opening if key != name), default=0)),
    )
    # Not `live_chart`, since the learner's arguments may have any name.
    return Explorer(draw, [frame], controls, f"A plot of {name} against {across}.")


def _draw(
    panel: Panel, x: list[float], lines: dict[str, np.ndarray], chosen: float, results: Results
) -> None:
    panel.span(*_extent([*lines.values(), [*results.values()]]))
    panel.upright(chosen, style.pale(style.GREY))
    colours = iter(_COLOURS)
    for key, line in lines.items():
        colour = style.ONE_AGENT if key.lower() == "one agent" else next(colours)
        finite = np.isfinite(line)
        panel.line(x, np.where(finite, line, np.nan), colour)
        if math.isfinite(results.get(key, math.nan)):
            panel.dots(chosen, results[key], colour)
        if finite.any() and key.strip() and _label(key) != panel.frame.y.label:
            panel.name(line[finite][-1], key, colour)


def _in_a_line(error: Exception, function: Callable[..., Any]) -> str:
    code = getattr(function, "__code__", None)
    lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code is code]
    where = f" in line {lines[-1]}" if lines else ""
    return f"{type(error).__name__}{where}: {' '.join(str(error).split())[:150].rstrip('.')}"


def _extent(lines: Sequence[Any]) -> tuple[float, float]:
    values = np.concatenate([[0.0], *lines])
    values = values[np.abs(values) < 1e300]
    return 1.01 * values.min(), 1.01 * values.max()  # A line on the edge would be cut.


def _named_numbers(result: Any, name: str) -> Results:
    if is_dataclass(result) and not isinstance(result, type):
        result = asdict(result)
    elif hasattr(result, "_asdict"):
        result = result._asdict()
    if result is None:
        raise TypeError("it returns nothing. Does it end with a return statement")
    named = result if isinstance(result, Mapping) else {name: result}
    scalars = all(np.ndim(n) == 0 and not isinstance(n, str) for n in named.values())
    if not scalars or not 0 < len(named) <= _MOST_CURVES:
        raise TypeError(f"it should return a number, or a dict of up to {_MOST_CURVES} numbers")
    return {str(key): float(number) for key, number in named.items()}


def _controls(
    function: Callable[..., Any], name: str, ranges: Mapping[str, Sequence[Any]]
) -> dict[str, Control]:
    if not ranges:
        raise ValueError(f"give a range for an argument of {name}, such as agents=(1, 20)")
    signature = inspect.signature(function)
    try:
        signature.bind(**ranges)
    except TypeError as reason:
        advice = f"name only arguments of {name}{signature}, and all that have no default"
        raise ValueError(f"{reason}: {advice}") from None
    parameters = signature.parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    return {key: _control(key, given, defaults.get(key)) for key, given in ranges.items()}


def _control(name: str, given: Any, default: Any) -> Control:
    options = list(given) if np.ndim(given) == 1 else []
    if options and all(isinstance(option, bool) for option in options):
        return Switch(_label(name), bool(default))
    if options and all(isinstance(option, str) for option in options):
        return Choice(_label(name), default if default in options else options[0], options)
    if not options or not all(isinstance(n, Real) and math.isfinite(n) for n in options):
        raise ValueError(f"{name} needs (low, high), (low, high, step) or a list; got {given!r}")
    options = [int(n) if isinstance(n, Integral) else float(n) for n in options]
    if isinstance(given, tuple):
        options = _stops(name, options, isinstance(default, float))
    opening: Any = default if isinstance(default, Real) else options[len(options) // 2]
    return Slider(_label(name), opening, options, "{:,.10g}".format)


def _stops(name: str, given: list[float], fractional: bool) -> list[float]:
    if len(given) not in (2, 3) or given[0] >= given[1] or min(given[2:], default=1) <= 0:
        raise ValueError(f"{name} needs (low, high) or (low, high, step), rising; got {given}")
    low, high, *step = given
    if step:
        if (high - low) / step[0] > _MOST_STOPS:
            raise ValueError(f"{name} would have over {_MOST_STOPS:,} stops: take a larger step")
        return [*steps(low, high, step[0]), high]
    rough = (high - low) / 100
    power = 10 ** math.floor(math.log10(rough))
    size = power * next(multiple for multiple in (1, 2, 5, 10) if multiple * power >= rough)
    whole = isinstance(low, int) and isinstance(high, int) and not fractional
    size = max(1, size) if whole else float(size)
    inner = range(math.ceil(low / size), math.floor(high / size) + 1)
    return [low, *(n * size if whole else float(f"{n * size:.12g}") for n in inner), high]


def _label(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")


def _plain(value: Any) -> str:
    if isinstance(value, str | bool):
        return str(value)
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
