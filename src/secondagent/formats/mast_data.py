"""The file in which MAST's authors published real traces with three people's votes."""

import json
import re
from typing import Any, NamedTuple

from secondagent.formats.messages import Step, StepCollector

_LOG_LINES = 40
_TURNS = {
    "AppWorld": re.compile(
        r"^ *(?:Response from (.+)|(Message to .+|Code Execution Output))$", re.MULTILINE
    ),
    "HyperAgent": re.compile(
        r"^HyperAgent_\S+ - INFO - (?:([\w-]+)'s Response|(\w+->\w+)):", re.MULTILINE
    ),
}


class Published(NamedTuple):
    number: int
    title: str
    log: str
    task: str
    steps: list[Step]
    note: str
    # Each mode's name and votes. The same code means different things in different rounds.
    votes: list[tuple[str, list[bool]]]
    annotations: str  # as written, to tell when two records share them


def _log_pieces(text: str) -> list[Step]:
    lines = text.strip().split("\n")
    pieces = ("\n".join(lines[at : at + _LOG_LINES]) for at in range(0, len(lines), _LOG_LINES))
    return [Step("log", "say", piece) for piece in pieces if piece.strip()]


def _log_steps(text: str, system: str) -> list[Step]:
    turns = list(_TURNS[system].finditer(text)) if system in _TURNS else []
    starts = [*(turn.start() for turn in turns), len(text)]
    return _log_pieces(text[: starts[0]]) + [
        Step(turn[1] or turn[2], "say", text[turn.end() : end].strip())
        for turn, end in zip(turns, starts[1:], strict=True)
    ]


def _joined(lines: str | list[str]) -> str:
    return lines if isinstance(lines, str) else "\n".join(lines)


def _run(text: str, system: str) -> tuple[str, list[Step], str]:
    """The task, the steps and an annotator's note, which must stay out of the other two."""
    try:
        run = json.loads(text)
    except json.JSONDecodeError:
        return "", _log_steps(text, system), ""
    task = _joined(run.get("problem_statement") or run.get("prompt") or "")
    note = _joined(run.get("note", {}).get("text", "")).strip()
    body = run.get("trajectory") or run["content"]
    if isinstance(body[0], dict):
        return task, StepCollector(body).steps, note
    return task, _log_steps(_joined(body), system), note


def _votes(annotation: dict[str, Any]) -> tuple[str, list[bool]]:
    name = annotation["failure mode"].strip().split("\n")[0].split(maxsplit=1)[1].strip()
    # A missing vote is NaN, which would otherwise count as true.
    return name, [v for n in "123" if isinstance(v := annotation[f"annotator_{n}"], bool)]


def published_traces(text: str) -> list[Published]:
    found = []
    for record in json.loads(text):
        system, benchmark, log = record["mas_name"], record["benchmark_name"], record["trace"]
        if system == "GAIA":  # a benchmark: two records have these fields swapped
            system, benchmark = benchmark, system
        number, title, marks = record["trace_id"], f"{system} on {benchmark}", record["annotations"]
        votes = [_votes(annotation) for annotation in marks]
        found.append(Published(number, title, log, *_run(log, system), votes, json.dumps(marks)))
    return found
