"""Checks that turn an argument into NumPy numbers, or refuse it by name."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
# A Python number for scalar arguments and an array otherwise, which a union would make
# every caller narrow by hand.
Numbers: TypeAlias = Any


def _require(name: str, values: Floats, allowed: Any, wanted: str) -> Floats:
    if not allowed.all():
        got = np.extract(~allowed, values)[0]
        raise ValueError(f"{name} must be {wanted}; got {got:g}")
    return values


def finite(name: str, value: ArrayLike) -> Floats:
    try:
        # [()] makes one number a NumPy scalar, whose arithmetic is far quicker than an array's.
        values: Floats = np.asarray(value, dtype=float)[()]
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a number or numbers; got {value!r}") from None
    return _require(name, values, abs(values) < np.inf, "a finite number")


def amount(name: str, value: ArrayLike, least: float = 0) -> Floats:
    values = finite(name, value)
    return _require(name, values, values >= least, f"at least {least:g}")


def positive(name: str, value: ArrayLike) -> Floats:
    values = finite(name, value)
    return _require(name, values, values > 0, "more than 0")


def share(name: str, value: ArrayLike) -> Floats:
    values = finite(name, value)
    return _require(name, values, (values >= 0) & (values <= 1), "a share from 0 to 1")


def count(name: str, value: ArrayLike, least: int = 1, most: float = np.inf) -> Floats:
    values = finite(name, value)
    whole = (values >= least) & (values == np.floor(values))
    _require(name, values, whole, f"a whole number, at least {least}")
    return _require(name, values, values <= most, f"at most {most:,.0f}")


def single(name: str, values: Floats) -> float:
    if values.ndim:
        raise ValueError(f"{name} must be one number; got {values.size}")
    return float(values)


def one_share(name: str, value: ArrayLike) -> float:
    return single(name, share(name, value))


def one_count(name: str, value: ArrayLike, least: int = 1, most: float = np.inf) -> int:
    return int(single(name, count(name, value, least, most)))


def plain(result: ArrayLike) -> Numbers:
    """A scalar as a Python number, so that a notebook shows 2.5 and not np.float64(2.5)."""
    values = np.asarray(result)
    return values if values.ndim else values.item()
