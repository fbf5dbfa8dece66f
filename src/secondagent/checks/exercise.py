"""The one check mechanism: try an answer on several inputs and name the likely mistake."""

import contextlib
import copy
import inspect
import io
import math
import numbers
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Function = Callable[..., Any]
Case = tuple[Any, ...]
Mistakes = Mapping[str, Any]
Key = tuple[Any, Mistakes]  # for one case, the right result and those of the mistakes


class NotYet(AssertionError):
    """An exercise is unsolved or wrong. Jupyter shows the message with no traceback."""

    def __init__(self, message: str, attempted: bool = True) -> None:
        super().__init__(f"{'Not yet' if attempted else 'Not attempted'}: {message}")
        self.attempted = attempted

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class Either:
    """The results of several forms of one mistake."""

    def __init__(self, *results: Any) -> None:
        self.results = results


@dataclass(frozen=True)
class Described:
    """A function to hand to an answer, which a message shows by its description."""

    description: str
    function: Function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<{self.description}>"


@dataclass(frozen=True)
class Exercise:
    """A function to write, with the name and the arguments of its `key`.

    For each of the `cases`, which go from small to large, the key returns the right result and, by
    diagnosis, what each known mistake would give. An answer that agrees with a mistake on every
    case gets its diagnosis. `accepts(got, wanted, *case)` replaces the comparison where answers may
    rightly differ. It returns True, False, or what is wrong.
    """

    key: Callable[..., Key]
    cases: Sequence[Case]
    tolerance: float = 5e-3  # relative, so that a sensibly rounded answer passes
    accepts: Callable[..., bool | str] | None = None
    reveal: bool = True  # whether a message may show the right result

    @property
    def name(self) -> str:
        return self.key.__name__

    def judge(self, answer: Any) -> None:
        if not callable(answer):
            raise NotYet(f"{self.name} should be a function, but it is {_shown(answer)}.")
        results = [outcome(answer, *case) for case in self.cases]
        if all(result is None or result is ... for result in results):
            raise _nothing_returned(self.name, answer)
        expected, mistakes = zip(*(self.key(*copy.deepcopy(c)) for c in self.cases), strict=True)
        for case, got, wanted in zip(self.cases, results, expected, strict=True):
            verdict = self._verdict(got, wanted, case)
            if verdict is not True:
                named = self._named_mistake(results, mistakes)
                advice = named or verdict or _advice(results, expected, got)
                raise NotYet(f"{advice}\n{self._report(case, got, wanted)}")

    def _verdict(self, got: Any, wanted: Any, case: Case) -> bool | str:
        if isinstance(got, Exception) or got is None:
            return False
        if self.accepts:
            return self.accepts(got, wanted, *case)
        return same(got, wanted, self.tolerance)

    def _named_mistake(self, results: Sequence[Any], mistakes: Sequence[Mistakes]) -> str | None:
        for diagnosis in mistakes[0]:
            if same(results, [each[diagnosis] for each in mistakes], self.tolerance):
                return diagnosis
        return None

    def _report(self, case: Case, got: Any, wanted: Any) -> str:
        names = inspect.signature(self.key).parameters
        given = ", ".join(f"{n}={_shown(value)}" for n, value in zip(names, case, strict=True))
        if isinstance(got, Exception):
            return f"{self.name}({given}) raised {type(got).__name__}: {got}"
        should = f", but should give {_shown(wanted)}" if self.reveal else ""
        return f"{self.name}({given}) gave {_shown(got)}{should}."


def exercise(*cases: Case, **options: Any) -> Callable[[Callable[..., Key]], Exercise]:
    """Makes an Exercise of the key that it decorates."""
    return lambda key: Exercise(key, cases, **options)


def outcome(function: Function, *case: Any) -> Any:
    """What a call on a copy of the case returns, or the exception that it raises."""
    try:
        # Prints from a dozen trial calls would bury the message.
        with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            return function(*copy.deepcopy(case))
    except Exception as error:
        return error


def _is_number(value: Any) -> bool:
    scalar_array = isinstance(value, np.ndarray) and not value.ndim and value.dtype.kind in "biuf"
    return isinstance(value, numbers.Real | np.bool_) or scalar_array


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def same(got: Any, wanted: Any, tolerance: float) -> bool:
    """Equal, whichever container or number type carries it. Counts must match exactly."""
    if isinstance(wanted, Either):
        return any(same(got, result, tolerance) for result in wanted.results)
    if isinstance(wanted, Exception):
        return type(got) is type(wanted)
    if _is_number(wanted):
        slack = 1e-9 if isinstance(wanted, numbers.Integral) else tolerance
        margin = 0 if wanted else 1e-12
        return _is_number(got) and math.isclose(got, wanted, rel_tol=slack, abs_tol=margin)
    if isinstance(wanted, Mapping):
        same_keys = isinstance(got, Mapping) and got.keys() == wanted.keys()
        return same_keys and all(same(got[key], wanted[key], tolerance) for key in wanted)
    if isinstance(wanted, set | frozenset):
        is_collection = isinstance(got, set | frozenset) or _is_sequence(got)
        return is_collection and {*map(str, got)} == {*map(str, wanted)}
    if _is_sequence(wanted):
        same_length = _is_sequence(got) and len(got) == len(wanted)
        return same_length and all(same(a, b, tolerance) for a, b in zip(got, wanted, strict=True))
    return not _is_sequence(got) and bool(got == wanted)


def _nothing_returned(name: str, answer: Function) -> NotYet:
    def stub() -> None:
        """A docstring and nothing else."""

    code = getattr(answer, "__code__", None)
    if code is not None and code.co_code == stub.__code__.co_code:
        return NotYet(f"replace the dots in {name} by your code, and run its cell.", False)
    return NotYet(f"{name} returns nothing. Does it end with a return statement?")


def _advice(results: Sequence[Any], expected: Sequence[Any], got: Any) -> str:
    """A diagnosis for the slips that any exercise invites."""
    if isinstance(got, NameError):
        return (
            f"your function uses {got.name}, which is not defined. If that is no slip, run the "
            "first cell of this notebook: each new start forgets what it imports."
        )
    if isinstance(got, Exception):
        return "your function stopped with an error. Call it as below to see where."
    if got is None:
        return "one path through your function ends without a return statement."
    if all(map(_is_number, expected)) and not _is_number(got):
        return f"the answer should be one number, and this is of type {type(got).__name__}."
    numbers_given, numbers_wanted = _items(results), _items(expected)
    if len(numbers_given) == len(numbers_wanted) > 0 and all(
        map(_is_number, numbers_given + numbers_wanted)
    ):
        given, wanted = np.array(numbers_given, float), np.array(numbers_wanted, float)
        if isinstance(expected[0], bool | np.bool_) and np.array_equal(given, 1 - wanted):
            return "this is the opposite of the answer: True and False have changed places."
        if wanted.any() and np.allclose(given, 100 * wanted, rtol=0.01):
            return "this is a percentage. Return a share, such as 0.25 for 25%."
        if len({*given}) > 1 and np.allclose(given, 1 - wanted, rtol=0.01, atol=0):
            return "this is one minus the answer: the share or chance of the opposite."
        if any(np.array_equal(given, wanted.round(places)) for places in range(1, 7)):
            return "rounding has cost too many digits. Return the number as it is."
    if len(results) > 1 and all(same(result, results[0], 0) for result in results):
        return "your function gives the same answer whatever it is asked."
    return "the result is off, though not in a way that this check knows. Try this case by hand."


def _items(answers: Sequence[Any]) -> list[Any]:
    return [item for each in answers for item in (each if _is_sequence(each) else [each])]


class _Brief(reprlib.Repr):
    """A short repr in which NumPy's numbers look like Python's, at any depth."""

    def repr1(self, x: Any, level: int) -> str:
        value = x.tolist() if isinstance(x, np.ndarray | np.generic) else x
        if isinstance(value, float):
            return f"{value:.6g}" if abs(value) < 1e3 else f"{round(value, 3):.15g}"
        return super().repr1(value, level)


def _shown(value: Any) -> str:
    brief = _Brief()
    brief.maxlist = brief.maxtuple = brief.maxdict = 10
    brief.maxstring, brief.maxother = 70, 120
    return brief.repr(value)
