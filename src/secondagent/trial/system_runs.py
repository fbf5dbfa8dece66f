"""One run of one of the user's own systems: a command, or a Python function."""

import asyncio
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from tempfile import TemporaryFile
from typing import IO, Annotated, Any

import msgspec

from secondagent.formats.trial_file import CRASHED, TIMED_OUT, Run
from secondagent.support.processes import ProcessFamily
from secondagent.support.text import decoded
from secondagent.support.wording import printable

MOST_OUTPUT = 20_000_000  # bytes, on each of standard output and standard error
LONGEST_MESSAGE = 300
_USAGE_LINE = re.compile(r"^SECONDAGENT_USAGE\b:?(.*)\n?", re.MULTILINE)
_SHELL_WORD = re.compile(r"\|\|?|&&?|;|<|\d?>>?(&\d)?")


class _Usage(msgspec.Struct, forbid_unknown_fields=True):
    tokens: Annotated[int, msgspec.Meta(ge=0, le=10**15)] | None = None
    usd: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None


def _charge(run: Run, usage: _Usage) -> None:
    if usage.tokens is not None:
        run.tokens = (run.tokens or 0) + usage.tokens
    if usage.usd is not None:
        run.usd = (run.usd or 0) + usage.usd


def _fail(run: Run, fault: str, message: str) -> None:
    run.fault, run.message = fault, printable(message.strip()[:LONGEST_MESSAGE])


def _in_thread(function: Callable[..., Any], *arguments: Any) -> "asyncio.Future[Any]":
    """Unlike a pool's thread, one that never returns does not keep Python from ending."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            # asyncio gives a meaning of its own to these.
            special = isinstance(error, StopIteration) or not isinstance(error, Exception)
            future.set_exception(RuntimeError(repr(error)) if special else error)

    threading.Thread(target=call, daemon=True).start()
    return asyncio.wrap_future(future)


class Function:
    def __init__(self, function: Callable[[str], Any]) -> None:
        self._function = function
        self.description = getattr(function, "__name__", type(function).__name__) + "()"

    async def fill(self, run: Run, prompt: str, timeout: float) -> None:
        started = time.perf_counter()
        try:
            async with asyncio.timeout(timeout) as limit:
                found = await _in_thread(self._function, prompt)
                found = await found if inspect.isawaitable(found) else found
        except (Exception, SystemExit) as error:
            if limit.expired():
                _fail(run, TIMED_OUT, f"No reply in {timeout:g} s.")
            else:
                _fail(run, CRASHED, f"{type(error).__name__}: {error}")
            return
        finally:
            run.seconds = round(time.perf_counter() - started, 3)
        fields = dict(found) if isinstance(found, Mapping) else {"reply": found}
        reply = fields.pop("reply", None)
        try:
            if not isinstance(reply, str | int | float):
                raise ValueError(f"the reply was {type(reply).__name__}")
            spent = msgspec.to_builtins(fields, enc_hook=float)  # for NumPy's numbers
            _charge(run, msgspec.convert(spent, _Usage, strict=False))
        except (ValueError, TypeError) as error:
            raise ValueError(
                f'{run.system} must return text, or {{"reply": text, "tokens": 1200, "usd": 0.03}}'
                f": {error}."
            ) from None
        run.reply = str(reply).encode(errors="replace").decode()


class Command:
    def __init__(self, command: str) -> None:
        self.description = command
        splitter = shlex.shlex(command, posix=True)
        splitter.whitespace_split, splitter.commenters = True, ""
        splitter.escape = "" if sys.platform == "win32" else "\\"
        try:
            program, *rest = words = list(splitter)
        except ValueError:
            raise ValueError(f"The command {command!r} is empty or has an open quote.") from None
        if any(map(_SHELL_WORD.fullmatch, words)) or re.match(r"\w+=", program):
            raise ValueError(
                "A command is run without a shell, so put pipes, redirections and variables "
                "in a script."
            )
        if not (found := shutil.which(os.path.expanduser(program))):  # noqa: PTH111
            raise ValueError(f"There is no program {program!r} to run.")
        self._words = [found, *rest]

    async def fill(self, run: Run, prompt: str, timeout: float) -> None:
        # Files, since a pipe stays open for as long as any process that the command left behind.
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
            given.write(prompt.encode())
            given.seek(0)
            names = {"SECONDAGENT_TASK": run.task, "SECONDAGENT_RUN": str(run.run)}
            started = time.perf_counter()
            try:
                # In a group of its own, so that Ctrl-C does not crash a run that is under way.
                process = subprocess.Popen(
                    self._words,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    env={"PYTHONIOENCODING": "utf-8", **os.environ, **names},
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            except OSError as error:
                raise ValueError(f"{run.system} could not be started: {error}") from None
            ended = await _watch(process, started + timeout, out, err)
            run.seconds = round((ended or time.perf_counter()) - started, 3)
            flooded = _is_flooded(out, err)
            printed, logged = _text(out), _text(err)
        run.reply = "" if flooded else _USAGE_LINE.sub("", printed).strip()
        if flooded:
            _fail(run, CRASHED, f"It printed more than {MOST_OUTPUT // 10**6} MB.")
        elif not ended:
            _fail(run, TIMED_OUT, f"No reply in {timeout:g} s.")
        elif process.returncode:
            last = _USAGE_LINE.sub("", logged).strip().rpartition("\n")[2]
            _fail(run, CRASHED, f"Exit status {process.returncode}. {last}")
        for line in _USAGE_LINE.findall(f"{logged}\n{printed}"):
            try:
                _charge(run, msgspec.json.decode(line, type=_Usage, strict=False))
            except msgspec.DecodeError as error:
                # A command that was ended may have been in the middle of the line.
                if not run.fault:
                    raise ValueError(
                        f"{run.system} must report what it spent as SECONDAGENT_USAGE "
                        f'{{"tokens": 1200, "usd": 0.03}}: {printable(str(error))}.'
                    ) from None


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return decoded(file.read(MOST_OUTPUT)).replace("\r\n", "\n")


def _is_flooded(*files: IO[bytes]) -> bool:
    return any(os.fstat(file.fileno()).st_size > MOST_OUTPUT for file in files)


async def _watch(
    process: "subprocess.Popen[bytes]", deadline: float, *output: IO[bytes]
) -> float | None:
    """When the process ended, or None if it had to be ended, along with all that it started."""
    family = ProcessFamily(process.pid)

    def time_of_end() -> float:
        process.wait()
        return time.perf_counter()

    ended = _in_thread(time_of_end)
    try:
        while (left := deadline - time.perf_counter()) > 0 and not _is_flooded(*output):
            await asyncio.wait([ended], timeout=min(left, 0.25))
            if ended.done():
                return float(ended.result())
            family.note_children()
    finally:
        if not ended.done():
            family.kill()
            process.wait()
    return None
