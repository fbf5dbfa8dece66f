"""promptfoo's results, as JSON or JSON lines. Their `prompt` tokens include the cached ones."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from secondagent.formats import json_documents
from secondagent.formats.calls import LEAD, ROW, UNKNOWN, Count, Log, Source, key_of, seconds
from secondagent.formats.compression import FilePath, content
from secondagent.formats.messages import Step, StepCollector, as_text
from secondagent.formats.records import Grade, Run, uncached
from secondagent.formats.system_settings import public_settings

# The second form is for older files, and for keys that another program has put in another order.
_is_results = re.compile(
    json_documents.START + rb'\{\s*"(?:evalId":|(?:results|config|runtimeOptions|metadata)":'
    rb'(?s:.*?)"(?:testPassCount|promptIdx|promptfooVersion|evalId)":)'
).match
_MAKERS = re.compile(r"^(?:openai|anthropic|google|mistral|xai):(?:chat:|responses:|messages:)?")
_FAILED_A_TEST = 1  # a `failureReason`


class _Details(msgspec.Struct, rename="camel", gc=False):
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None


class _Usage(msgspec.Struct, rename="camel", gc=False):
    prompt: Count | None = None
    completion: Count | None = None
    total: Count | None = None
    cached: Count | None = None
    num_requests: Count | None = None
    completion_details: _Details | None = None

    def counts(self) -> tuple[int, int, int, int]:
        details, given = self.completion_details or _Details(), self.prompt or 0
        written = details.cache_creation_input_tokens or 0
        read = details.cache_read_input_tokens or min(self.cached or 0, given)
        return uncached(given, written + read), written, read, self.completion or 0


class _Response(msgspec.Struct, rename="camel", gc=False):
    output: Any = None
    cached: bool | None = None  # by promptfoo itself, so that no call was made
    token_usage: _Usage | None = None


class _Grading(msgspec.Struct, rename="camel", gc=False):
    tokens_used: _Usage | None = None
    component_results: list[msgspec.Raw] | None = None


class _Named(msgspec.Struct, gc=False):
    id: str | None = None
    label: str | None = None
    raw: str | None = None


class _Test(msgspec.Struct, gc=False):
    description: str | None = None
    vars: dict[str, Any] | None = None
    checks: list[Any] | None = msgspec.field(default=None, name="assert")


class _Result(msgspec.Struct, rename="camel", gc=False):
    success: bool
    provider: _Named
    prompt: _Named
    test_case: _Test
    test_idx: int
    prompt_idx: int  # the column of promptfoo's table, which is a provider and a prompt
    id: str | None = None
    response: _Response | None = None
    grading_result: _Grading | None = None
    error: str | None = None
    failure_reason: int | None = None
    cost: float | None = None
    latency_ms: float | None = None


class _Results(msgspec.Struct, gc=False):
    results: list[_Result]
    timestamp: datetime | None = None


class _File(msgspec.Struct, rename="camel", gc=False):
    results: _Results
    eval_id: str | None = None
    config: dict[str, Any] = {}


def opens(head: bytes) -> bool:
    return bool(_is_results(head))


def recognises(record: dict[str, Any]) -> bool:
    return record.keys() >= {"promptIdx", "testIdx", "testCase"}


def _from_lines(whole: bytes, path: FilePath) -> _File:
    """A line is a result. The file has no date, no configuration and no id but those of these."""
    results = [
        json_documents.document(line, _Result, f"{path}, line {number},")
        for number, line in enumerate(whole.splitlines(), 1)
        if line.strip()
    ]
    if len({(result.prompt_idx, result.test_idx) for result in results}) < len(results):
        raise ValueError(f"{path} holds several evaluations: keep each in a file of its own")
    return _File(_Results(results), (results[0].id or "")[:8])


def _read(path: FilePath) -> _File:
    whole = content(path)
    file = json_documents.document(whole, _File, path) if opens(whole) else _from_lines(whole, path)
    if not file.results.results:
        raise ValueError(f"{path} holds no results")
    file.results.results.sort(key=lambda result: (result.prompt_idx, result.test_idx))
    return file


def _model(result: _Result) -> str:
    return _MAKERS.sub("", result.provider.id or UNKNOWN)


def _tasks(results: list[_Result]) -> list[str]:
    """Names that hold from file to file, as a test's number does not once tests are repeated."""
    named, tests = [], defaultdict(set)
    for result in results:
        test = result.test_case
        values = ", ".join(f"{k}={as_text(v)}" for k, v in sorted((test.vars or {}).items()))
        whole = json.dumps([values, test.checks], sort_keys=True)
        named.append((name := test.description or values or "test", whole))
        tests[name].add(whole)
    unfit = {name for name, own in tests.items() if len(own) > 1 or len(name) > 80}
    return [
        f"{name[:60]} #{key_of(whole) % 2**32:08x}" if name in unfit else name
        for name, whole in named
    ]


def _options(file: _File, provider: _Named) -> dict[str, Any]:
    """The provider's own settings, which only the configuration has."""
    listed, fitting = file.config.get("providers"), []
    for entry in listed if isinstance(listed, list) else ():
        if isinstance(entry, dict) and (entry.get("label") or "") == (provider.label or ""):
            same = _MAKERS.sub("", str(entry.get("id"))) == _MAKERS.sub("", provider.id or "")
            fitting += [entry.get("config")] if same or provider.label else []
    return fitting[0] if len(fitting) == 1 and isinstance(fitting[0], dict) else {}


def _systems(file: _File) -> dict[int, dict[str, str]]:
    columns = {result.prompt_idx: result for result in file.results.results}
    systems = {
        column: public_settings(
            {"provider": result.provider.label or result.provider.id},
            {"prompt": result.prompt.label, "model": result.provider.id},
            _options(file, result.provider),
        )
        for column, result in columns.items()
    }
    alike = Counter(str(settings) for settings in systems.values())
    return {
        column: settings | ({"column": str(column + 1)} if alike[str(settings)] > 1 else {})
        for column, settings in systems.items()
    }


def _graded(file: _File) -> Iterator[tuple[str, _Result, Grade]]:
    results, systems, repeats = file.results.results, _systems(file), Counter[tuple[int, str]]()
    for task, result in zip(_tasks(results), results, strict=True):
        repeats[result.prompt_idx, task] += 1
        response, grading = result.response or _Response(), result.grading_result
        # `error` also holds the reason why a test failed.
        failed = result.failure_reason == _FAILED_A_TEST or (grading and not result.failure_reason)
        error = "" if failed else result.error or ""
        # A test with nothing to check is called a success.
        has_checks = result.test_case.checks or (grading and grading.component_results)
        checked = has_checks if result.success else failed
        measured = not (response.cached or error)
        usage, milliseconds = response.token_usage or _Usage(), result.latency_ms
        tokens = usage.total or (usage.prompt or 0) + (usage.completion or 0)
        grade = Grade(
            task=task,
            repeat=repeats[result.prompt_idx, task],
            scores={"passed": float(result.success)} if checked and not error else {},
            settings=systems[result.prompt_idx],
            answer=as_text(response.output),
            error=error,
            tokens=(tokens or None) if measured else None,
            usd=(result.cost or None) if measured else None,  # an unknown price is saved as 0
            seconds=milliseconds / 1000 if measured and milliseconds is not None else None,
            usage=((_model(result), *usage.counts()),) if measured and any(usage.counts()) else (),
            time=int(seconds(file.results.timestamp)) if file.results.timestamp else None,
        )
        evaluation = file.eval_id or file.results.timestamp
        yield f"{task}/{grade.repeat} (column {result.prompt_idx + 1}, {evaluation})", result, grade


def grades(path: FilePath) -> Iterator[Grade]:
    return (grade for _, _, grade in _graded(_read(path)))


def calls(path: FilePath, blocks: Iterable[object] = ()) -> Log:
    file, log = _read(path), Log()

    def add(source: Source, usage: _Usage) -> None:
        given, written, read, output = usage.counts()
        key, time = key_of(source.session + source.agent), int(seconds(file.results.timestamp))
        log.rows += ROW.pack(
            key, time, log.source(source), given, written, 0, read, output, 0, False
        )
        if (usage.num_requests or 0) > 1:
            log.totals[key] = usage.num_requests or 0

    for name, result, grade in _graded(file):
        response = result.response or _Response()
        usage = response.token_usage or _Usage()
        if not response.cached and (usage.prompt or usage.completion):
            add(Source(name, LEAD, False, _model(result)), usage)
        else:
            log.tally["calls_without_usage"] += not (response.cached or grade.error)
        judged = result.grading_result and result.grading_result.tokens_used
        if judged and (judged.prompt or judged.completion):
            add(Source(name, "grader", True, UNKNOWN), judged)
    return log


def _prompt(text: str) -> list[Step]:
    """A prompt is plain text, or a conversation as JSON."""
    with suppress(ValueError, RecursionError):
        messages = json.loads(text)
        if isinstance(messages, list) and all(
            isinstance(m, dict) and "role" in m for m in messages
        ):
            return StepCollector(messages).steps
    return [Step("user", "say", as_text(text))]


def runs(path: FilePath) -> Iterator[Run]:
    for name, result, grade in _graded(_read(path)):
        steps = _prompt(result.prompt.raw or "")
        task = next((step.text for step in reversed(steps) if step.agent == "user"), "")
        replies = filter(None, [grade.answer, grade.error and f"Error: {as_text(grade.error)}"])
        yield Run(
            name, (*steps, *(Step("assistant", "say", text) for text in replies)), task, grade
        )
