"""The user's own verifier and grader, which are ordinary Python."""

import runpy
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from secondagent.trial.tasks import Grader, Verifier, checksum


def code_checksum(path: Path) -> str:
    return checksum(repr(path.read_bytes().splitlines()))


def _function(path: Path, name: str, arguments: str) -> Any:
    try:
        function = runpy.run_path(str(path)).get(name)
    except (Exception, SystemExit) as error:
        raise ValueError(f"{path} could not be run: {error!r}") from None
    if not callable(function):
        raise ValueError(f"{path} must define a function {name}({arguments}).")
    return function


def _called(function: Callable[..., Any], name: str, *arguments: str | None) -> Any:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        raise ValueError(f"{name} raised {error!r}") from None


def load_verifier(path: Path) -> Verifier:
    check = _function(path, "check", "prompt, reply")

    def verify(prompt: str, reply: str) -> list[str]:
        found = _called(check, f"check in {path}", prompt, reply)
        if found is None or isinstance(found, str):
            return [found] if found else []
        if isinstance(found, list | tuple):
            return [str(complaint) for complaint in found]
        # True might mean either "fine" or "found a fault".
        raise ValueError(f"check in {path} must return its complaints as text, or None.")

    return verify


def load_grader(source: Path | Callable[..., Any]) -> Grader:
    if callable(source):
        # There is no telling whether a function has changed, so it grades everything afresh.
        function, version = source, uuid.uuid4().hex[:16]
    else:
        function = _function(source, "grade", "prompt, reply, expected")
        version = code_checksum(source)

    def grade(prompt: str, reply: str, expected: str | None) -> bool:
        found = _called(function, "The grader", prompt, reply, expected)
        # A score of 0.2 or the word "fail" would count as true.
        if found not in (True, False):
            raise ValueError(f"The grader must return True or False, not {repr(found)[:40]}.")
        return bool(found)

    return Grader(grade, version)
