"""One request to the model, and its outcome as a record."""

import asyncio
import os
import re
import time
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from secondagent.formats.trial_file import Call, Messages
from secondagent.support.wording import printable
from secondagent.trial.answers import without_thinking
from secondagent.trial.server import KEY_VARIABLE, SHORTEST_REAL_KEY, Model

try:
    import openai
except ImportError:
    raise ValueError("This needs one more package: python -m pip install openai") from None

LONGEST_MESSAGE = 300
LONGEST_WAIT = 120  # seconds
# Rate limits are mostly by the minute, so two such waits outlast one.
RATE_LIMIT_WAIT = 30
CHARACTERS_PER_TOKEN = 4
# OpenAI's reasoning models refuse max_tokens, which is the name that most other servers know.
NEWER_LIMIT = "max_completion_tokens"
# Reasons for a reply's end that are the server's doing. The last is DeepSeek's, and Gemini adds a
# cause, as in "content_filter: RECITATION".
BROKEN_OFF = ("error", "abort", "content_filter", "insufficient_system_resource")
# No server is known to cut prompts shorter than this many tokens.
SMALLEST_CONTEXT = 2_048
Count = Annotated[int, msgspec.Meta(ge=0)]


class _Part(msgspec.Struct):
    type: str
    text: str = ""


class _Message(msgspec.Struct):
    # Mistral's reasoning models send a list, in which the thinking is a part of its own.
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        # Reasoning that never reached its end may be repeated as the content.
        return (self.content != self.reasoning_content and self.content) or self.refusal or ""


class _Choice(msgspec.Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None
    error: Any = None


class _Usage(msgspec.Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    # OpenRouter has sent its 200 by the time that the model behind it fails.
    error: Any = None


@dataclass
class Failure:
    message: str
    tokens: int | None
    # A passing fault is worth another try; after a fatal one, no other call would work.
    passing: bool = False
    fatal: bool = False
    # Seconds that the server asked to be left alone.
    wait: float = 0.0


def _was_cut(messages: Messages, tokens: int) -> bool:
    """Whether a server read only part of a prompt, which Ollama shows in its count alone.

    A word is at least a token, and a count that stops dead on a power of two has met a limit.
    """
    text = " ".join(message["content"] for message in messages)
    estimate = len(text) / CHARACTERS_PER_TOKEN
    at_limit = tokens >= SMALLEST_CONTEXT and tokens.bit_count() == 1 and estimate > tokens
    return at_limit or (estimate > SMALLEST_CONTEXT and tokens < 0.9 * len(text.split()))


class Client:
    def __init__(self, model: Model, timeout: float) -> None:
        server = model.server
        self._server, self._model, self._timeout = server, model, timeout
        self._limit = NEWER_LIMIT if server.is_openai else "max_tokens"
        self._has_answered = self._own_temperature = False
        # The library would also send an organisation, a project and headers meant for OpenAI.
        foreign = [] if server.is_openai else [n for n in os.environ if n.startswith("OPENAI_")]
        withheld = {name: os.environ.pop(name) for name in foreign}
        try:
            self._openai = openai.AsyncOpenAI(
                base_url=server.address,
                api_key=server.key or "none",
                default_headers={"Authorization": server.authorization},
                default_query=server.query,
                timeout=None,
                # The library's own retries would escape the caps, the file and Ctrl-C.
                max_retries=0,
                http_client=openai.DefaultAsyncHttpxClient(
                    follow_redirects=False, trust_env=not server.is_local
                ),
            )
        finally:
            os.environ.update(withheld)

    async def close(self) -> None:
        await self._openai.close()

    async def call(self, task: str, step: str, messages: Messages) -> Call | Failure:
        started = time.perf_counter()
        completion = await self._request(messages)
        seconds = round(time.perf_counter() - started, 3)
        if isinstance(completion, Failure):
            return completion
        choice, usage = (completion.choices or [_Choice()])[0], completion.usage or _Usage()
        if error := completion.error or choice.error:
            code = str(error.get("code")) if isinstance(error, dict) else ""
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 500
            failure = self._refused(status, msgspec.json.encode(error).decode(), "")
            failure.tokens = None
            return failure
        self._has_answered = True
        reply = choice.message.text
        prompt_tokens, reply_tokens = usage.prompt_tokens, usage.completion_tokens
        if estimated := not prompt_tokens:
            prompt_tokens = sum(len(m["content"]) for m in messages) // CHARACTERS_PER_TOKEN + 1
        # Some servers count hidden reasoning in the total alone.
        reply_tokens = max(reply_tokens or 0, (usage.total_tokens or 0) - (prompt_tokens or 0))
        if reply and not reply_tokens:
            estimated, reply_tokens = True, len(reply) // CHARACTERS_PER_TOKEN + 1
        call = Call(
            task,
            step,
            messages,
            self._server.hide(reply, SHORTEST_REAL_KEY),
            prompt_tokens or 0,
            reply_tokens,
            seconds,
            cut_off=choice.finish_reason == "length",
            estimated=estimated,
            own_temperature=self._own_temperature,
        )
        tokens = None if estimated else call.tokens
        if (choice.finish_reason or "").partition(":")[0] in BROKEN_OFF:
            reason = self._quote(choice.finish_reason or "")
            return Failure(f"The server broke off the reply ({reason}).", tokens)
        if usage.prompt_tokens and _was_cut(messages, usage.prompt_tokens):
            return Failure(
                f"The server read only {usage.prompt_tokens:,} tokens of a longer prompt. Give it "
                "a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH) and resume.",
                tokens,
            )
        if not without_thinking(reply) and not call.cut_off:
            return Failure("The server's reply held no text.", tokens)
        return call

    async def _request(self, messages: Messages) -> _Completion | Failure:
        model, limit = self._model, self._limit
        options: dict[str, Any] = {"messages": messages, limit: model.reply_tokens}
        # OpenAI asks that its default be left out for reasoning models. Other defaults vary.
        if not self._own_temperature and not (self._server.is_openai and model.temperature == 1):
            options["temperature"] = model.temperature
        try:
            # The library's own limit starts again with each byte, and some servers send blanks.
            async with asyncio.timeout(self._timeout):
                response = await self._openai.chat.completions.with_raw_response.create(
                    model=model.name, **options
                )
        except openai.APIStatusError as error:
            status, body = error.status_code, error.response.text
            failure = self._refused(status, body, error.response.headers.get("retry-after", ""))
            if limit != NEWER_LIMIT and NEWER_LIMIT in body:
                self._limit, failure.passing = NEWER_LIMIT, True
            elif status in (400, 422) and "temperature" in body and "temperature" in options:
                self._give_up_temperature(failure)
            return failure
        except TimeoutError:
            return Failure("The server did not answer in time.", None, passing=True)
        except openai.APIError as error:
            cause = error.__cause__ or error
            # Only a connection that never opened is known to have cost nothing.
            unopened = type(cause).__name__ == "ConnectError"
            message = f"No answer from {self._server.address}: {self._quote(str(cause))}"
            absent = unopened and not self._has_answered
            return Failure(message, 0 if unopened else None, not absent, absent)
        try:
            return msgspec.json.decode(response.content, type=_Completion)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            message = f"The reply is not a chat completion: {self._quote(response.text)}"
            return Failure(message, None)

    def _give_up_temperature(self, failure: Failure) -> None:
        if self._has_answered and not self._own_temperature:
            return  # It has been accepted, so the word is only quoted from the prompt.
        if self._model.insists:
            failure.message += " Leave out --temperature, to use the server's own."
            failure.fatal = True
        else:
            self._own_temperature = failure.passing = True

    def _refused(self, status: int, body: str, retry_after: str) -> Failure:
        # Here the body is left out: servers quote part of the key, which hiding would miss.
        if status == 403 and re.search(r"(?i)moderation|flagged|guardrail", body):
            return Failure("The server's moderation refused the prompt (403).", 0)
        if status in (401, 403):
            advice = f"Put its key in {KEY_VARIABLE}, or name another variable with --key-env."
            return Failure(f"The server refused access ({status}). {advice}", 0, fatal=True)
        message = f"The server answered {status}: {self._quote(body)}"
        if status in (404, 405) or status < 400:
            advice = "Check --model and --base-url, which usually ends in /v1."
            return Failure(f"{message} {advice}", 0, fatal=True)
        # OpenRouter's 402 passes if it is only holding credit for other calls under way.
        limited = status == 429 or (status == 402 and bool(retry_after or "in_flight" in body))
        # OpenAI's status for an empty account is that of a rate limit, but no wait will cure it.
        if (status == 402 and not limited) or "insufficient_quota" in body:
            return Failure(message, 0, fatal=True)
        # A gateway can fail after the model behind it has done the work.
        tokens = None if status >= 500 else 0
        failure = Failure(message, tokens, passing=limited or status >= 500 or status == 408)
        if re.fullmatch(r"\d+(\.\d+)?", retry_after):
            failure.wait = min(float(retry_after), LONGEST_WAIT)
        elif limited:
            failure.wait = RATE_LIMIT_WAIT
        return failure

    def _quote(self, text: str) -> str:
        """A server's own words, made safe for the file and the terminal."""
        return printable(" ".join(self._server.hide(text).split())[:LONGEST_MESSAGE])
