"""Raw files, results and saved reports alike, in the form that a command's `--json` prints."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from secondagent.support.paths import with_home
from secondagent.support.text import decoded

Row = dict[str, Any]

_MARKS = {"outcomes": "pairs", "usage": "by_session"}  # a key that only that command's report has
_NEVER_REPORTS = (".jsonl", ".csv", ".tsv", ".xlsx", ".eval", ".zst", ".gz")
_MOST_TIMED = 100  # sessions


def _saved(path: Path, command: str) -> Row | None:
    if not path.is_file() or path.suffix.lower() in _NEVER_REPORTS:
        return None
    with suppress(json.JSONDecodeError, RecursionError):
        found = json.loads(decoded(path.read_bytes()))
        for other, mark in _MARKS.items():
            if isinstance(found, dict) and mark in found:
                if other != command:
                    raise ValueError(f"{path} is a report from `{other}`: give it as --{other}")
                return found
    return None


def _of_result(result: Any) -> Row:
    report: Row = result.as_dict()
    # A saved report has the time of all its sessions together. A result can give each one's, at
    # the cost of a pass over all the calls, so only an even sample is timed.
    names = [row["session"] for row in report.get("by_session", ())]
    sample = names[:: 1 + len(names) // _MOST_TIMED]
    return report | {"time_by_session": {name: result.minutes_rows(name) for name in sample}}


def _read(raw: list[Any], command: str) -> Any:
    """The readers are slow to load, and a saved report needs neither."""
    try:
        if command == "usage":
            from secondagent.readers.usage import read_usage

            return read_usage(*raw)
        from secondagent.readers.outcomes import read_outcomes

        return read_outcomes(raw)
    except ValueError as problem:
        if " --" not in str(problem) and "NAME=FILE" not in str(problem):
            raise
        raise ValueError(
            f"{problem}. Those choices are made in `secondagent {command}`: run it with --json, "
            f"and give its report here (in Python, the result of read_{command})"
        ) from None


def json_reports(given: Any, command: str) -> list[Row]:
    """A report for each result and each saved report, and one more for all the raw files."""
    reports, raw = [], []
    for source in given if isinstance(given, list | tuple) else [given]:
        name, path = source if isinstance(source, tuple) else ("", source)
        if isinstance(path, str | PathLike) and (report := _saved(with_home(path), command)):
            if name:
                raise ValueError(f"{path} is a report, which has its own names: leave out {name}=")
            reports.append(report)
        elif hasattr(source, "as_dict"):
            reports.append(_of_result(source))
        else:
            raw.append(source)
    if not reports and not raw:
        raise ValueError(f"{command} must name at least one file")
    return [*reports, _of_result(_read(raw, command))] if raw else reports


@contextmanager
def as_printed_by(command: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as problem:
        raise ValueError(f"a report is not what `secondagent {command} --json` prints") from problem
