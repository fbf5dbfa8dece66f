"""Inspect's logs, as `.eval` or JSON. Their `input_tokens` leaves out the cached tokens."""

import copy
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from secondagent.formats import json_documents
from secondagent.formats.call_histories import Dialogue, Part
from secondagent.formats.calls import ROW, Count, Log, Source, key_of, seconds
from secondagent.formats.compression import (
    MOST_BYTES,
    FilePath,
    content,
    is_compressed,
    most_unpacked,
    opened,
)
from secondagent.formats.messages import as_text, call_text
from secondagent.formats.records import Grade, Run
from secondagent.formats.span_tree import AGENT, BRANCH, MODEL, OTHER, TOOL, Agent, Span, Tree
from secondagent.formats.system_settings import public_settings

if TYPE_CHECKING:
    from zipfile import ZipFile

_is_archive = re.compile(
    rb"PK\x03\x04.{26}(?:_journal/|samples/|(?:header|summaries|reductions)\.json)", re.DOTALL
).match
# The second form is for keys that another program has put in another order.
_is_document = re.compile(
    json_documents.START + rb'\{\s*(?:(?:"(?:version|status)":[^,{]{1,20},\s*){0,2}"eval":\s*\{'
    rb'|"(?:samples|reductions)":(?s:.*?)"event":\s*"(?:span_begin|span_end|sample_init)")'
).match
_ZSTANDARD = 93  # a method of compression that `zipfile` lacks before Python 3.14
_SCORER = "scorer"
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
# A scorer that asks a model is a worker of its own, so that its calls are not the system's.
_KINDS = {"agent": AGENT, "tool": TOOL, "subtask": BRANCH, _SCORER: BRANCH}
_MAKERS = re.compile(r"^(?:openai|anthropic|google|mistral|grok)/(?=[^/]+$)")


class _Usage(msgspec.Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    total_tokens: Count = 0
    input_tokens_cache_write: Count | None = None
    input_tokens_cache_read: Count | None = None
    total_cost: float | None = None

    def counts(self) -> tuple[int, int, int, int]:
        written, read = self.input_tokens_cache_write or 0, self.input_tokens_cache_read or 0
        given = self.input_tokens
        if self.total_tokens == given + self.output_tokens and given >= written + read:
            given -= written + read  # the total shows that this log counts them in
        return given, written, read, self.output_tokens


class _Score(msgspec.Struct, gc=False):
    value: Any = None
    answer: str | None = None


class _Output(msgspec.Struct, gc=False):
    usage: _Usage | None = None
    choices: msgspec.Raw = msgspec.Raw(b"[]")


class _Event(msgspec.Struct, gc=False):
    """The wanted fields of every kind of event, some of which use a name for different things."""

    event: str
    timestamp: datetime | None = None
    span_id: str | None = None
    id: Any = None
    parent_id: str | None = None
    type: Any = None
    name: Any = None
    model: Any = None
    cache: Any = None
    error: Any = None
    function: Any = None
    output: _Output | str | None = None
    input_refs: list[tuple[int, int]] | None = None
    input: msgspec.Raw = msgspec.Raw(b"[]")
    arguments: msgspec.Raw = msgspec.Raw(b"null")
    result: msgspec.Raw = msgspec.Raw(b"null")
    events: "list[_Event]" = []  # where older logs keep what happened inside a tool

    @property
    def usage(self) -> _Usage | None:
        return self.output.usage if isinstance(self.output, _Output) else None

    @property
    def model_name(self) -> str:
        return _MAKERS.sub("", as_text(self.model))


_Act: TypeAlias = tuple[Agent, _Event]


class _Pool(msgspec.Struct, gc=False):
    messages: msgspec.Raw = msgspec.Raw(b"[]")


class _Sample(msgspec.Struct, gc=False):
    id: int | str
    epoch: int = 1
    scores: dict[str, _Score] | None = None
    total_time: float | None = None
    error: dict[str, Any] | None = None
    limit: dict[str, Any] | None = None
    uuid: str | None = None
    events: list[_Event] = []
    events_data: _Pool | None = None
    messages: msgspec.Raw = msgspec.Raw(b"[]")
    attachments: msgspec.Raw = msgspec.Raw(b"{}")


class _Eval(msgspec.Struct, gc=False):
    task: str
    model: str
    task_id: str = ""
    task_args: dict[str, Any] = {}
    model_args: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, Any] | None = None
    config: dict[str, Any] = {}


class _Solver(msgspec.Struct, gc=False):
    solver: str
    params: dict[str, Any] = {}


class _Plan(msgspec.Struct, gc=False):
    steps: list[_Solver] = []
    config: dict[str, Any] = {}


class _Log(msgspec.Struct, dict=True):
    eval: _Eval
    plan: _Plan = msgspec.field(default_factory=_Plan)
    samples: list[_Sample] | None = None

    @cached_property
    def settings(self) -> dict[str, str]:
        spec, plan = self.eval, self.plan
        return public_settings(
            {"model": spec.model, "solver": "+".join(step.solver for step in plan.steps)},
            spec.task_args,
            *(step.params for step in plan.steps),
            spec.model_generate_config | plan.config,
            spec.model_args,
            {"model_roles": spec.model_roles},
            {name: value for name, value in spec.config.items() if name.endswith("_limit")},
        )


def opens(head: bytes) -> bool:
    return bool(_is_archive(head) or _is_document(head))


def _member(archive: "ZipFile", name: str, path: FilePath) -> bytes:
    import zstandard

    member = copy.copy(archive.getinfo(name))
    size, check = member.file_size, member.CRC
    if size > MOST_BYTES:
        raise ValueError(f"{path} has a part of more than {MOST_BYTES / 1e6:,.0f} MB")
    try:
        if member.compress_type != _ZSTANDARD:
            with archive.open(member) as file:
                return file.read(size)
        # Taken out as if it were stored plain, and so without the check that is made below.
        member.compress_type, member.file_size = 0, member.compress_size
        del member.CRC
        frames = zstandard.ZstdDecompressor()
        whole = frames.stream_reader(archive.read(member), read_across_frames=True).read(size)
        if zlib.crc32(whole) != check:
            raise ValueError(f"{name} fails its check")
    except Exception as reason:  # each method has errors of its own, with no common base
        raise ValueError(f"{path} is damaged or cut short: {reason}") from None
    return whole


def _archived(path: FilePath) -> Iterator[tuple[_Log, _Sample]]:
    from zipfile import BadZipFile, ZipFile

    try:
        packed = is_compressed(path)
        archive = ZipFile(io.BytesIO(content(path)) if packed else path)
    except BadZipFile as reason:
        raise ValueError(f"{path} is damaged or cut short: {reason}") from None
    with archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked > most_unpacked(os.path.getsize(path)):
            raise ValueError(f"{path} unpacks to too many times its size; convert it to JSON first")
        names = dict.fromkeys(archive.namelist())
        # A log that is still being written has only the start of its header.
        start = "header.json" if "header.json" in names else "_journal/start.json"
        if start not in names:
            raise ValueError(f"{path} is an archive without Inspect's header")
        log = json_documents.document(_member(archive, start, path), _Log, path)
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield log, json_documents.document(_member(archive, name, path), _Sample, path)


def _samples(path: FilePath) -> Iterator[tuple[_Log, _Sample]]:
    with opened(path) as file:
        is_archive = file.read(2) == b"PK"
    if is_archive:
        samples = _archived(path)
    else:
        log = json_documents.document(content(path), _Log, path)
        samples = ((log, sample) for sample in log.samples or ())
    if not (first := next(samples, None)):
        raise ValueError(f"{path} holds no samples: none had ended, or they were not logged")
    yield first
    yield from samples


def _scores(name: str, value: Any) -> Iterator[tuple[str, float | str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _scores(f"{name}.{key}", inner)
    elif value is not None:  # as NaN has become, which is Inspect's mark of an unscored sample
        score: float | str = as_text(value)
        with suppress(ValueError):
            score = float(score)
        yield name, _LETTERS.get(str(value), _WORDS.get(str(value).lower(), score))


def _field(value: Any, name: str) -> str:
    return as_text(value.get(name) if isinstance(value, dict) else value)


def _grade(log: _Log, sample: _Sample, own: list[_Act]) -> Grade:
    scores = sample.scores or {}
    used = [(event.model_name, event.usage) for _, event in own if event.usage]
    costs = [usage.total_cost for _, usage in used if usage.total_cost is not None]
    began = own[0][1].timestamp if own else None
    return Grade(
        task=str(sample.id),
        repeat=sample.epoch,
        scores=dict(pair for name, score in scores.items() for pair in _scores(name, score.value)),
        settings=log.settings,
        family=log.eval.task,
        answer=next((score.answer for score in scores.values() if score.answer), ""),
        error=_field(sample.error, "message"),
        tokens=sum(sum(usage.counts()) for _, usage in used) if used else None,
        usd=sum(costs) if costs and len(costs) == len(used) else None,
        seconds=sample.total_time,
        usage=tuple((model, *usage.counts()) for model, usage in used),
        time=int(seconds(began)) if began else None,
    )


def grades(path: FilePath) -> Iterator[Grade]:
    return (_grade(log, sample, _own_events(path, sample)) for log, sample in _samples(path))


def _spans(events: list[_Event], within: str = "") -> Iterator[Span]:
    """Times are left out, since Inspect says which spans are agents. The order stands in."""
    for place, event in enumerate(events):
        own, parent = f"{within}/{place}", within or event.span_id or ""
        if event.event == "span_begin":
            kind, name = _KINDS.get(str(event.type), OTHER), as_text(event.name)
            name = _SCORER if event.type == _SCORER else name
            yield Span(str(event.id), event.parent_id or "", kind, name, place, place)
        elif event.event in ("model", "tool", "subtask"):
            kind = MODEL if event.event == "model" else TOOL
            name = as_text(event.function or event.name)
            yield Span(own, parent, kind, name, place, place, event)
            yield from _spans(event.events, own)


def _events(path: FilePath, sample: _Sample) -> Iterator[_Act]:
    """The calls and the uses of tools, in the order in which they were logged."""
    spans = list(_spans(sample.events))
    try:
        agents = Tree(spans).agents([span for span in spans if span.kind == MODEL])
    except ValueError as reason:
        raise ValueError(f"{path}, sample {sample.id!r:.40}: {reason}") from None
    return ((agents[span.id], span.detail) for span in spans if span.detail)


def _own_events(path: FilePath, sample: _Sample) -> list[_Act]:
    """Without the grading: it is no cost of the system's, and would pass for a check."""
    grading = set()  # the scorers' spans and all within them, as an agent may be called scorer
    for event in sample.events:
        if event.event == "span_begin" and (event.type == _SCORER or event.parent_id in grading):
            grading.add(str(event.id))
    return [(who, event) for who, event in _events(path, sample) if event.span_id not in grading]


def _name(log: _Log, sample: _Sample) -> str:
    return f"{log.eval.task}/{sample.id}/{sample.epoch} ({log.eval.task_id[:8]})"


def calls(path: FilePath, blocks: Iterable[object] = ()) -> Log:
    found = Log()
    for log, sample in _samples(path):
        session = _name(log, sample)
        for place, (agent, event) in enumerate(_events(path, sample)):
            if event.event != "model" or event.cache == "read":  # from Inspect's own cache
                continue
            if not event.usage:
                found.tally["calls_without_usage"] += not event.error
                continue
            source = found.source(Source(session, agent.name, agent.worker, event.model_name))
            # A log of a retried evaluation repeats the samples that had ended, with their uuids.
            key, time = key_of(f"{sample.uuid or session}/{place}"), int(seconds(event.timestamp))
            given, written, read, output = event.usage.counts()
            found.rows += ROW.pack(key, time, source, given, written, 0, read, output, 0, False)
    return found


class _Call(msgspec.Struct):
    id: str = ""
    function: str = ""
    arguments: Any = None


class _Message(msgspec.Struct):
    role: str = "assistant"
    content: str | list[dict[str, Any]] = ""
    tool_calls: list[_Call] | None = None
    tool_call_id: str | list[str] | None = None
    error: Any = None


class _Choice(msgspec.Struct):
    message: _Message


class _Texts:
    """A sample's long texts are kept apart as attachments, and its messages in a pool."""

    def __init__(self, path: FilePath, sample: _Sample) -> None:
        self._path = path
        self._attached = self.read(sample.attachments, dict[str, str])
        pool = self.read(sample.events_data.messages, list[_Message]) if sample.events_data else []
        self._pool = [self.parts([message]) for message in pool]

    def read(self, raw: msgspec.Raw, kind: Any) -> Any:
        return json_documents.document(bytes(raw), kind, self._path)

    def whole(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.whole(inner) for key, inner in value.items()}
        if isinstance(value, str) and value.startswith("attachment://"):
            return self._attached.get(value.removeprefix("attachment://"), value)
        return [*map(self.whole, value)] if isinstance(value, list) else value

    def result(self, content: Any, error: Any) -> str:
        failure = error and f"Error: {_field(error, 'message')}"
        return "\n".join(filter(None, [as_text(self.whole(content)), failure]))

    def parts(self, messages: Iterable[_Message]) -> list[Part]:
        found = []
        for message in messages:
            role, blocks = message.role, self.whole(message.content)
            if role == "tool":
                text = self.result(blocks, message.error)
                found.append(Part(role, "result", text, as_text(message.tool_call_id)))
                continue
            for block in blocks if isinstance(blocks, list) else [blocks]:
                if isinstance(block, dict) and block.get("type") == "reasoning":
                    thought = block.get("summary" if block.get("redacted") else "reasoning")
                    found.append(Part(role, "think", as_text(thought or block.get("summary"))))
                else:
                    found.append(Part(role, "say", as_text(block)))
            for call in message.tool_calls or ():
                text = call_text(call.function, self.whole(call.arguments))
                found.append(Part(role, "call", text, call.id))
        return found

    def history(self, event: _Event) -> list[Part]:
        pooled = (
            parts for first, last in event.input_refs or () for parts in self._pool[first:last]
        )
        own = self.parts(self.read(event.input, list[_Message]))
        return own + [part for parts in pooled for part in parts]


def _dialogue(path: FilePath, sample: _Sample, acts: list[_Act]) -> Dialogue:
    dialogue, texts, lead = Dialogue(), _Texts(path, sample), None
    for agent, event in acts:
        lead = lead or agent
        if event.event == "model":
            dialogue.hear(agent, texts.history(event))
            if isinstance(event.output, _Output):
                choices = texts.read(event.output.choices, list[_Choice])
                dialogue.say(agent, texts.parts(choice.message for choice in choices))
            if event.error:
                dialogue.fail(agent, as_text(event.error))
        else:
            given = texts.read(event.input if event.event == "subtask" else event.arguments, Any)
            result = texts.result(texts.read(event.result, Any), event.error)
            name = as_text(event.function or event.name)
            dialogue.use(agent, name, texts.whole(given), result, as_text(event.id))
    lead = lead or Agent("assistant", False)
    dialogue.hear(lead, texts.parts(texts.read(sample.messages, list[_Message])), again=False)
    if sample.error and not (dialogue.steps and dialogue.steps[-1].text.startswith("Error: ")):
        dialogue.fail(lead, _field(sample.error, "message"))
    return dialogue


def runs(path: FilePath) -> Iterator[Run]:
    for log, sample in _samples(path):
        own = _own_events(path, sample)
        dialogue, grade = _dialogue(path, sample, own), _grade(log, sample, own)
        limit = _field(sample.limit, "type")
        yield Run(_name(log, sample), tuple(dialogue.steps), dialogue.task, grade, limit)
