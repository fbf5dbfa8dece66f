"""What the spans of an OpenTelemetry trace say, as the steps of a run."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from secondagent.formats.call_histories import Dialogue, Part
from secondagent.formats.messages import as_list, as_text, call_text
from secondagent.formats.otlp_spans import RawSpan, plain_attributes
from secondagent.formats.records import Run
from secondagent.formats.span_tree import MODEL, NODE, OTHER, TOOL, Span, Tree

_limit_in = re.compile(r"GraphRecursionError|Max ?turns ?exceeded|UsageLimitExceeded", re.I).search


def _parsed(value: Any) -> Any:
    """Structured attributes are mostly saved as strings of JSON."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _listed(value: Any) -> list[Any]:
    return as_list(_parsed(value))


def _indexed(flat: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that was flattened into the keys `prefix.0.name`, `prefix.1.name` and so on."""
    items: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in flat.items():
        if key.startswith(prefix):
            number, _, name = key[len(prefix) + 1 :].partition(".")
            if number.isdecimal():
                items[int(number)][name.split(".", 1)[-1]] = value
    return [items[number] for number in sorted(items)]


def _flat_parts(message: dict[str, Any], role: str) -> Iterator[Part]:
    role, answers = as_text(message.get("role")) or role, as_text(message.get("tool_call_id"))
    blocks = _indexed(message, "contents")
    texts = [as_text(block.get("text", f"[{block.get('type')}]")) for block in blocks]
    if (whole := as_text(message.get("content"))) and whole not in "".join(texts):
        blocks, texts = [*blocks, {}], [*texts, whole]
    if role == "tool" or answers:
        yield Part(role, "result", "\n".join(texts), answers)
        return
    for block, text in zip(blocks, texts, strict=True):
        yield Part(role, "think" if block.get("type") == "reasoning" else "say", text)
    for call in _indexed(message, "tool_calls"):
        name = as_text(call.get("function.name"))
        text = call_text(name, call.get("function.arguments"))
        yield Part(role, "call", text, as_text(call.get("id")))


def _parts(message: Any, role: str) -> Iterator[Part]:
    if not isinstance(message, dict) or "parts" not in message:
        yield Part(role, "say", as_text(message))
        return
    role = as_text(message.get("role")) or role
    for part in _listed(message["parts"]):
        part = part if isinstance(part, dict) else {"content": part}
        kind, id = as_text(part.get("type")), as_text(part.get("id"))
        if kind.endswith("tool_call"):
            text = call_text(as_text(part.get("name")), part.get("arguments"))
            yield Part(role, "call", text, id)
        elif kind.endswith("tool_call_response"):
            yield Part(role, "result", as_text(part.get("response", part.get("result", part))), id)
        elif kind in ("blob", "binary"):
            yield Part(role, "say", f"[{kind}]")
        else:
            action = "think" if kind in ("reasoning", "thinking") else "say"
            yield Part(role, action, as_text(part.get("content", part)))


def _side(facts: dict[str, Any], side: str, role: str) -> list[Part]:
    """What a model was sent (the side is "input") or replied ("output")."""
    if messages := _listed(facts.get(f"gen_ai.{side}.messages")):
        return [part for message in messages for part in _parts(message, role)]
    older = "gen_ai.prompt" if side == "input" else "gen_ai.completion"
    if messages := _indexed(facts, f"llm.{side}_messages") or _indexed(facts, older):
        return [part for message in messages for part in _flat_parts(message, role)]
    text = as_text(facts.get(f"{side}.value", facts.get(older)))
    return [Part(role, "say", text)] if text else []


class _Content(msgspec.Struct, gc=False):
    """All that a span says, for the steps of a run."""

    heard: list[Part]
    said: list[Part]
    arguments: Any
    result: str
    call_id: str
    error: str
    is_call: bool
    is_plumbing: bool  # one of LangGraph's own helpers, such as a router


def content_of(raw: RawSpan, span: Span, known: dict[Part, Part]) -> _Content:
    facts, heard, said, error = plain_attributes(raw.attributes), list[Part](), list[Part](), ""
    for event in raw.events:
        told = plain_attributes(event.attributes)
        if event.name == "exception":
            error = f"{told.get('exception.type', '')}: {told.get('exception.message', '')}"
        elif found := re.fullmatch(r"gen_ai\.(?:(\w+)\.message|choice)", event.name):
            part = Part(found[1] or "assistant", "say", as_text(told.get("content", told)))
            (heard if found[1] else said).append(part)
        else:
            facts = told | facts
    if raw.status and raw.failed:
        message = (raw.status.message or "").partition("\nTraceback")[0].strip()
        error = message or error or "the span failed"
    is_call = span.kind == MODEL or bool(span.detail) or "gen_ai.output.messages" in facts
    if is_call:
        instructions = {"parts": facts.get("gen_ai.system_instructions")}
        heard += [*_parts(instructions, "system"), *_side(facts, "input", "user")]
        said += _side(facts, "output", "assistant")
    elif error:  # pydantic-ai records the prompt of a call that failed only here, on its agent
        messages = _listed(facts.get("pydantic_ai.all_messages"))
        heard += [part for message in messages for part in _parts(message, "user")]
    given, result, call_id = None, None, facts.get("gen_ai.tool.call.id", facts.get("tool.id"))
    if span.kind != MODEL:
        given = facts.get("gen_ai.tool.call.arguments", facts.get("input.value"))
        result = facts.get("gen_ai.tool.call.result", facts.get("output.value"))
        result = result or _indexed(facts, "retrieval.documents")
    match _parsed(result) if span.kind == TOOL else None:
        case {"type": "tool", "data": {"content": result, "tool_call_id": call_id}}:
            pass  # LangChain's envelope
    return _Content(
        [known.setdefault(part, part) for part in heard],  # each call repeats the history
        said,
        given,
        as_text(result),
        as_text(call_id),
        error if raw.failed else "",
        is_call,
        span.kind == OTHER and "langgraph_node" in str(facts.get("metadata")),
    )


def run_of(trace: str, spans: list[Span], notes: list[str]) -> Run:
    tree, dialogue = Tree(spans, trace), Dialogue()
    calls = tree.innermost([span for span in tree.spans if span.detail.is_call])
    agents, called = tree.agents(calls), {call.id for call in calls}
    failures = [span for span in tree.spans if span.detail.error]
    passed_up = {(span.parent, span.detail.error) for span in failures}
    shown, silent, hidden = tree.above(s for s in tree.spans if s.kind in (MODEL, TOOL)), 0, 0
    late: list[Span] = []  # whose failure comes after all that happened inside them
    for span in tree.spans:
        agent, told = agents[span.id], span.detail
        error = "" if (span.id, told.error) in passed_up else told.error
        is_step = span.kind == NODE or not (span.id in tree.children or told.is_plumbing)
        if span.id in called:
            outer = tree.by_id.get(span.parent, span).detail
            dialogue.hear(agent, told.heard or (outer.heard if error else []))
            dialogue.say(agent, told.said)
            if not (told.heard or told.said or error):
                silent += 1
                dialogue.add(agent.name, f"[{span.name}: span {span.id} has no recorded text]")
        if span.kind == TOOL or (
            is_step and span.id not in shown and not told.is_call and told.result
        ):
            result = "\n".join(filter(None, [told.result, told.error and f"Error: {told.error}"]))
            dialogue.use(agent, span.name, told.arguments, result, told.call_id)
        elif error and span.id in tree.children:
            late.append(span)
        elif error:
            dialogue.fail(agent, error)
        else:
            hidden += span.id not in called and span.id not in tree.children
    for span in reversed(late):
        dialogue.fail(agents[span.id], span.detail.error)
    gaps = {
        "Calls recorded without their text": silent,
        "Spans not shown, being neither calls nor tools": hidden,
        "Spans whose parent is in none of the files": tree.orphans,
    }
    limits = (_limit_in(span.detail.error) for span in failures if span.kind != TOOL)
    return Run(
        trace,
        tuple(dialogue.steps),
        dialogue.task,
        limit=next((found[0] for found in limits if found), ""),
        notes=(*notes, *(f"{what}: {number:,}." for what, number in gaps.items() if number)),
    )
