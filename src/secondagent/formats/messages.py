"""The steps of a run, and how to find them in JSON messages."""

import json
import re
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

SPEECH = ("say", "think", "finish")
# An outside log does not say what kind of tool it used, so "call" stands until `tool_kinds` has.
TOOLS = ("read", "write", "check", "call")
ACTIONS = SPEECH + TOOLS
NOBODY = "unnamed"


@dataclass(frozen=True)
class Step:
    """One thing an agent did. For a tool, `text` is the call and `result` is its output."""

    agent: str
    action: str
    text: str
    result: str = ""


_ENVELOPES = ("message", "data", "kwargs", "payload")
_SPEAKERS = ("agent", "name", "sender", "speaker", "source", "author", "role", "from", "type")
_BODIES = ("content", "parts", "text", "message", "value")
_THOUGHTS = ("reasoning_content", "reasoning", "thinking", "reasoning_details")
_ASIDES = ("refusal", "audio", "error")
_CALL_LISTS = ("tool_calls", "function_call", "invalid_tool_calls")
_ARGUMENTS = ("arguments", "input", "args", "action", "operation")
_OUTPUTS = ("content", "output", "outputs", "response", "result", "results", "error")
_CALL_IDS = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id", "id")
_TOOL_NAMES = ("name", "tool_name", "toolName")
_LABELS = {"type", "part_kind", "role", "status", *_CALL_IDS, *_TOOL_NAMES}
# Vendors keep adding tools, and name their records alike: shell_call, mcp_tool_use, tool-call.
_CALL = re.compile(r"(.*[_-])?(call|tool_use)")
_RESULT = re.compile(r".*(call_output|tool[_-](result|return))|tool|function")
_THOUGHT = re.compile(r"(redacted_)?thinking|reasoning")
_MEDIA = {"image", "image_url", "input_image", "input_audio", "file", "input_file", "document"}
# pydantic-ai says who spoke by the kind of each part.
_PART_SPEAKERS = {"system-prompt": "system", "user-prompt": "user", "text": "assistant"}
_BOOKKEEPING = {"usage", "session_meta", "turn_context", "file-history-snapshot", "summary"}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def filled(record: Mapping[str, Any], *keys: str) -> list[Any]:
    return [record[key] for key in keys if record.get(key) not in (None, "", [])]


def first(record: Mapping[str, Any], *keys: str) -> Any:
    """The first of these fields that is filled, or None."""
    return next(iter(filled(record, *keys)), None)


def type_of(record: Mapping[str, Any]) -> str:
    return str(record.get("type") or record.get("part_kind") or "")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_text(value: Any) -> str:
    """Whatever a message holds, as text that is safe to show."""
    if value is None:
        return ""
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, dict):
        if type_of(value) in _MEDIA:
            return f"[{type_of(value)}]"
        if "text" in value and ("type" in value or len(value) == 1):
            return as_text(value["text"])
        if "transcript" in value and "data" in value:
            return as_text(value["transcript"])
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can hold half of a surrogate pair, which a notebook cannot send to the browser.
    return _COLOUR_CODE.sub("", text).encode(errors="replace").decode()


def call_text(name: str, arguments: Any) -> str:
    """A call as `name(arguments)`, spelt one way whether they came as JSON or as a string of it."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    if arguments and not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return as_text(f"{name}({arguments or ''})")


class StepCollector:
    """Collects steps, putting each tool's output beside the call that asked for it."""

    def __init__(self, entries: Iterable[Any] = ()) -> None:
        self.steps: list[Step] = []
        self.left_out = 0  # entries that were a log's own bookkeeping
        self._entries = self._messages = 0
        # Some servers reuse ids, so unanswered calls are kept by id and then by message.
        self._waiting: dict[str, dict[int, deque[int]]] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: Any) -> None:
        self._entries += 1
        if isinstance(entry, str):
            self.speak(NOBODY, "say", entry)
        elif not (isinstance(entry, dict) and self.message(entry)):
            # No value is quoted, since a folder of logs may also hold a file of secrets.
            fields = f" (it has {', '.join(entry)[:60]})" if isinstance(entry, dict) else ""
            raise ValueError(
                f"entry {self._entries} is not a message{as_text(fields)}, "
                'and a message looks like {"role": "planner", "content": "..."}'
            )

    def speak(self, agent: str, action: str, words: Any) -> None:
        if text := as_text(words).strip():
            self.steps.append(Step(agent, action, text))

    def call(self, agent: str, call: Mapping[str, Any]) -> None:
        inner = first(call, "function", "custom")
        tool = inner if isinstance(inner, dict) else call
        name = as_text(first(tool, *_TOOL_NAMES)) or type_of(call).removesuffix("_call")
        arguments = first(tool, *_ARGUMENTS)
        if not tool.keys() & _ARGUMENTS:
            arguments = {key: tool[key] for key in tool if key not in (*_LABELS, *_OUTPUTS)}
        by_message = self._waiting.setdefault(as_text(first(call, *_CALL_IDS)) or name, {})
        by_message.setdefault(self._messages, deque()).append(len(self.steps))
        output = as_text(filled(call, *_OUTPUTS))
        self.steps.append(Step(agent, "call", call_text(name, arguments), output))

    def answer(self, result: Mapping[str, Any]) -> None:
        output = as_text(filled(result, *_OUTPUTS))
        if not result.keys() & _OUTPUTS:
            output = as_text({key: result[key] for key in result if key not in _LABELS} or None)
        if by_message := self._waiting.get(as_text(first(result, *_CALL_IDS, *_TOOL_NAMES))):
            latest = next(reversed(by_message))
            step = self.steps[index := by_message[latest].popleft()]
            whole = f"{step.result}\n{output}" if step.result else output
            self.steps[index] = replace(step, result=whole)
            if not by_message[latest]:
                del by_message[latest]
        else:
            self.speak(as_text(first(result, *_TOOL_NAMES)) or "tool", "say", output)

    def block(self, agent: str, block: Any) -> bool:
        """Record a block that is a call, an output or a thought; anything else is speech."""
        if not isinstance(block, dict):
            return False
        kind = type_of(block)
        call = first(block, "functionCall", "function_call", "toolUse")
        result = first(block, "functionResponse", "function_response", "toolResult")
        if isinstance(call, dict):
            self.call(agent, call)
        elif isinstance(result, dict):
            self.answer(result)
        elif _CALL.fullmatch(kind) or {"name", "arguments"} <= block.keys():
            self.call(agent, block)
        elif _RESULT.fullmatch(kind) or first(block, "tool_call_id", "tool_use_id", "call_id"):
            self.answer(block)
        elif _THOUGHT.fullmatch(kind) or block.get("thought"):
            self.speak(agent, "think", filled(block, *_THOUGHTS, "summary", "content", "text"))
        elif "part_kind" in block and "content" in block:
            self.speak(_PART_SPEAKERS.get(kind, kind), "say", block["content"])
        else:
            return False
        return True

    def message(self, entry: Mapping[str, Any], in_log: bool = False) -> bool:
        """Record one entry, or return False if it is neither a message nor part of a log."""
        kind = type_of(entry)
        if kind == "event_msg":
            self.left_out += 1  # Codex logs each message again, which would look like 1.3
            return True
        # Claude Code adds new kinds of bookkeeping often, and marks each with its session.
        in_log = in_log or kind in _BOOKKEEPING or "sessionId" in entry
        inner = first(entry, *_ENVELOPES)
        if isinstance(inner, dict) and not first(entry, "content", "parts", "text"):
            outer = {key: entry[key] for key in _SPEAKERS if key in entry}
            return self.message(outer | inner, in_log)
        agent = as_text(first(entry, *_SPEAKERS)) or ("assistant" if "kind" in entry else NOBODY)
        if entry.get("action") in ACTIONS and "text" in entry:
            text, result = as_text(entry["text"]), as_text(entry.get("result"))
            self.steps.append(Step(agent, entry["action"], text, result))
        elif entry.get("role") in ("tool", "function"):
            parts = as_list(entry.get("content"))
            typed = parts and all(isinstance(p, dict) and first(p, *_CALL_IDS[:2]) for p in parts)
            for part in parts if typed else as_list(entry.get("tool_responses") or entry):
                self.answer(part if isinstance(part, dict) else {"content": part})
        elif any(pattern.fullmatch(kind) for pattern in (_CALL, _RESULT, _THOUGHT)):
            self.block(as_text(entry.get("agent")) or "assistant", entry)
        elif entry.keys() & {*_BODIES, *_CALL_LISTS, *_THOUGHTS, "refusal"}:
            self._contents(agent, entry)
        elif in_log:
            self.left_out += 1
        elif kind:
            self.speak(NOBODY, "say", entry)
        else:
            return False
        return True

    def _contents(self, agent: str, message: Mapping[str, Any]) -> None:
        self._messages += 1
        extras = message.get("additional_kwargs")  # LangChain's place for a vendor's own fields
        whole = {**extras, **message} if isinstance(extras, dict) else message
        if not self.steps:
            self.speak("system", "say", whole.get("instructions"))
        # Gateways send one thought under several of these names.
        self.speak(agent, "think", first(whole, *_THOUGHTS))
        bodies = filled(message, *_BODIES)
        for body in (body for n, body in enumerate(bodies) if body not in bodies[:n]):
            blocks = as_list(body)
            if all(isinstance(block, str) for block in blocks):
                blocks = [blocks]  # one message saved as a list of its lines
            for block in blocks:
                if not self.block(agent, block):
                    self.speak(agent, "say", block)
        self.speak(agent, "say", filled(whole, *_ASIDES))
        calls = [call for some in filled(message, *_CALL_LISTS) for call in as_list(some)]
        # LangChain lists an Anthropic call both among the blocks and here.
        ids = (as_text(call.get("id")) for call in calls if isinstance(call, dict))
        listed = {id for id in ids if self._messages in self._waiting.get(id, ())}
        for call in calls or as_list(first(whole, *_CALL_LISTS)):
            if not isinstance(call, dict):
                self.speak(agent, "call", call)
            elif as_text(call.get("id")) not in listed:
                self.call(agent, call)
