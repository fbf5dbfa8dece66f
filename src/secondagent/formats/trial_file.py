"""The lines of the file that `secondagent trial` writes."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

FORMAT = "secondagent-trial"
VERSION = 2
# Why a run has no answer, in words that follow "Runs that".
CRASHED, TIMED_OUT, OUT_OF_TOKENS = "crashed", "timed out", "ran out of tokens"

Messages = list[dict[str, str]]


class _Record(msgspec.Struct, tag_field="record", tag=str.lower, omit_defaults=True):
    pass


class Header(_Record):
    format: str
    version: int
    settings: dict[str, Any]


class Question(_Record):
    task: str
    family: str
    prompt: str
    expected: str | None


class Sent(_Record):
    """Written before a request leaves, so that the caps count it even after a crash."""

    task: str
    step: str
    reserved: int
    usd: float = 0.0


class Call(_Record):
    task: str
    step: str
    messages: Messages
    reply: str
    prompt_tokens: int
    reply_tokens: int
    seconds: float
    cut_off: bool = False
    # The server gave no usage, so the two counts come from the length of the text.
    estimated: bool = False
    # The server refused the temperature in the settings.
    own_temperature: bool = False

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens


class Run(_Record):
    """What one of the user's own systems did with a task. None is a cost that went unreported."""

    task: str
    system: str
    run: int
    reply: str = ""
    seconds: float = 0.0
    tokens: int | None = None
    usd: float | None = None
    fault: str | None = None
    message: str | None = None

    @property
    def step(self) -> str:
        return f"{self.system} {self.run}"


class Error(_Record):
    task: str
    step: str
    message: str
    # None when there is no telling whether the server did the work, as after a timeout.
    tokens: int | None


class Grade(_Record, tag="result"):
    task: str
    system: str
    run: int
    passed: bool
    answer: str
    tokens: int | None
    seconds: float
    steps: list[str]
    chosen: str
    verified: bool | None = None
    verdict: str | None = None
    usd: float | None = None
    # A checksum of the grader and the expected answer. Version 1 has none.
    grading: str | None = None


Record = Header | Question | Sent | Call | Run | Error | Grade
_DECODER: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)


def is_trial_file(path: str | Path) -> bool:
    """Whether the file begins as a trial's does. It may still be damaged further down."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(200).removeprefix(codecs.BOM_UTF8).lstrip()
    except OSError:
        return False
    return start.startswith(b"{") and f'"{FORMAT}"'.encode() in start


def parse_records(lines: Iterable[bytes], name: str) -> Iterator[Record]:
    """Every record in order, leaving out a last line that a crash cut short."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = _DECODER.decode(line.removeprefix(codecs.BOM_UTF8))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            if not line.endswith(b"\n"):
                return
            raise ValueError(f"{name}, line {number}, is damaged: {error}") from None
        if isinstance(record, Header) and record.version > VERSION:
            raise ValueError(f"{name} was written by a later release: update secondagent.")
        yield record
