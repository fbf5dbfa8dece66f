"""Small pieces of wording that every report shares."""

import html
import re
from collections.abc import Iterable


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def first_few(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if listed[most:] else "")


def money(usd: float) -> str:
    if usd >= 1_000:
        return f"${usd:,.0f}"
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}" if usd >= 1e-4 else "<$0.0001"


def share_of(share: float) -> str:
    """A whole percentage that rounding never turns into none or all."""
    if 0.995 <= share < 1:
        return "over 99%"
    return "under 1%" if 0 < share <= 0.005 else f"{share:.0%}"


def printable(text: str) -> str:
    """Names come from files, and must not be able to steer a terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def escaped(text: str) -> str:
    """Text that stays text. MathJax finds no formula whose delimiters are in separate elements."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))


def tags(name: str, texts: Iterable[str]) -> str:
    """Each text, escaped, in an HTML element of its own."""
    return "".join(f"<{name}>{escaped(text)}</{name}>" for text in texts)
