"""The runs in a file that no tool's format claims: JSON messages, or a transcript."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from secondagent.formats.compression import content, unpacked_name
from secondagent.formats.messages import StepCollector, as_text, filled, first, type_of
from secondagent.formats.recognition import SUFFIXES
from secondagent.formats.records import Run
from secondagent.formats.transcripts import check_length, steps_from_text
from secondagent.support.text import decoded

MOST_BYTES = 50_000_000
_MESSAGE_LISTS = ("messages", "chat_history", "history", "trajectory", "contents", "steps")
_PROMPTS = ("system", "instructions", "systemInstruction", "system_instruction", "system_prompt")
_QUESTIONS = ("task", "question", "prompt")
_RUN_NAMES = ("trace_id", "run_id", "id", "task_id")


def text_of(file: Path) -> str:
    return decoded(content(file, MOST_BYTES)).replace("\r\n", "\n").replace("\r", "\n")


def _documents(text: str) -> Iterator[Any]:
    decoder, visible, position = json.JSONDecoder(), re.compile(r"\S"), 0
    while start := visible.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def _message_lists(document: Any) -> list[str]:
    """The fields that hold a run's messages. A message has none, whatever lists it holds."""
    if not isinstance(document, dict):
        return []
    if "role" in document or type_of(document).endswith(("_call", "_output")):
        return []
    lists = [key for key in _MESSAGE_LISTS if isinstance(document.get(key), list)][:1]
    return lists + [key for key in ("output", "choices") if isinstance(document.get(key), list)]


def _run(name: str, document: dict[str, Any]) -> Run:
    collector, lists = StepCollector(), _message_lists(document)
    # The APIs keep the system prompt, and the Responses API the input, beside the messages.
    for prompt in filled(document, *_PROMPTS):
        collector.message({"role": "system", "content": prompt})
    if isinstance(document.get("input"), list):
        lists.insert(0, "input")
    else:
        collector.message({"role": "user", "content": document.get("input")})
    for key in lists:
        for entry in document[key]:
            collector.add(entry)
    notes = []
    if collector.left_out:
        notes.append(f"Entries left out because they are not messages: {collector.left_out:,}.")
    used = {*lists, *_PROMPTS, *_QUESTIONS, *_RUN_NAMES, "input"}
    if others := [as_text(key) for key in document if key not in used and filled(document, key)]:
        notes.append(f"Fields beside the messages: {', '.join(others[:20])}.")
    task = as_text(filled(document, *_QUESTIONS))
    return Run(name, tuple(collector.steps), task, notes=tuple(notes))


def _json_runs(name: str, text: str) -> list[Run]:
    """The runs in one JSON document or in several, one after another."""
    documents = list(_documents(text))
    if len(documents) == 1 and isinstance(documents[0], list):
        documents = documents[0]
    runs = [{"messages": each} if isinstance(each, list) else each for each in documents]
    if not (runs and all(map(_message_lists, runs))):
        runs = [{"messages": documents}]
    if len(runs) == 1:
        return [_run(name, runs[0])]
    return [
        _run(f"{name}#{as_text(first(run, *_RUN_NAMES)) or number}", run)
        for number, run in enumerate(runs, 1)
    ]


def plain_runs(file: Path, name: str) -> list[Run]:
    if (suffix := Path(unpacked_name(file.name)).suffix.lower()) in (".csv", ".tsv", ".xlsx"):
        raise ValueError("it is a table, which can be the runs' outcomes but holds no steps")
    if "\0" in (text := text_of(file)):
        raise ValueError("it holds NUL bytes, so it is not plain text; save it as UTF-8")
    # A transcript may open with a bracket too, as in "[10:02] Planner: ...".
    if suffix in SUFFIXES or re.match(r'\s*(\[\s*)?\{\s*"', text):
        runs = _json_runs(name, text)
    else:
        runs = [Run(name, tuple(steps_from_text(text)))]
    check_length(max(len(run.steps) for run in runs))
    if not any(run.steps for run in runs):
        raise ValueError("it holds no messages")
    return runs if len(runs) > 1 else [replace(runs[0], main_file=file)]
