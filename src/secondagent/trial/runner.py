"""Works through a trial's jobs within its limits, doing only what the file does not yet hold."""

import asyncio
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Generic, TypeVar

from secondagent.formats.trial_file import Sent
from secondagent.support.progress import progress_line
from secondagent.support.wording import money
from secondagent.trial.budget import Limits
from secondagent.trial.store import Store

INTERRUPTED = "Stopped by Ctrl-C."

Job = TypeVar("Job")


class UnansweredError(Exception):
    """A call failed or was not allowed, so whatever needed it has no result yet."""


class Runner(ABC, Generic[Job]):
    """Nothing is written or sent until `run`."""

    unit = "tasks"  # what a job is called
    # Each kind of trial sets these.
    work: str  # what is to be done, in words
    fewest_calls: int

    def __init__(self, jobs: list[Job], store: Store, limits: Limits) -> None:
        self.jobs, self.store, self.limits = jobs, store, limits
        self.stopped: str | None = None
        self._stopping = asyncio.Event()

    @abstractmethod
    def finished(self, job: Job) -> bool: ...

    @abstractmethod
    async def do(self, job: Job) -> None: ...

    def plan(self) -> str:
        calls, tokens, usd = self.limits.max_calls, self.limits.max_tokens, self.limits.max_usd
        caps = f"Hard caps: {calls:,} calls and {tokens:,} tokens."
        if usd is not None:
            caps = f"Caps: {calls:,} calls and, as the systems report them, {tokens:,} tokens and "
            caps += f"{money(usd)}."
        lines = [self.work, caps]
        if answered := len(self.store.calls) + len(self.store.runs):
            lines.append(f"Resuming: {answered:,} calls are saved and will not be repeated.")
        if self.fewest_calls > calls:
            lines.append("It will stop at the cap on calls before it is finished.")
        return "\n".join(lines)

    def shortfall(self) -> str | None:
        """Why it ended with jobs left, if it did."""
        if not (left := len(self.jobs) - self.done):
            return None
        return (
            f"{self.stopped or 'Some calls failed.'}\nUnfinished {self.unit}: {left:,}. "
            f"All else is saved in {self.store.path}; run the same again to resume."
        )

    def run(self) -> None:
        """The work has a thread of its own, so it can run beside a notebook's event loop.

        Ctrl-C reaches only the thread that waits, and so never comes in the middle of a record.
        """

        def work_to_end() -> None:
            with asyncio.Runner(loop_factory=lambda: loop), suppress(asyncio.CancelledError):
                loop.run_until_complete(work)

        with self.store.writing(), progress_line() as self._show, ThreadPoolExecutor(1) as thread:
            loop = asyncio.new_event_loop()
            work = loop.create_task(self.do_all())
            self.done = sum(map(self.finished, self.jobs))
            ended, interrupted = thread.submit(work_to_end), False
            try:
                while not ended.done():
                    try:
                        wait([ended], timeout=0.1)  # Windows cannot interrupt an endless wait.
                    except KeyboardInterrupt:
                        if interrupted:
                            break
                        interrupted = True
                        say("Waiting for the calls under way. Press Ctrl-C again to drop them.")
                        with suppress(RuntimeError):  # the work may just have ended
                            loop.call_soon_threadsafe(self.stop, INTERRUPTED)
            finally:
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(work.cancel)
            ended.result()

    async def do_all(self) -> None:
        queue = (job for job in self.jobs if not self.finished(job))
        await asyncio.gather(*(self._take_from(queue) for _ in range(self.limits.parallel)))

    async def _take_from(self, queue: Iterator[Job]) -> None:
        while not self.stopped and (job := next(queue, None)) is not None:
            try:
                with suppress(UnansweredError):
                    await self.do(job)
            except ValueError as error:
                self.stop(str(error))
            self.done += self.finished(job)
            self._show_progress()

    def _show_progress(self) -> None:
        calls = self.store.spending.calls
        self._show(f"{self.done:,} of {len(self.jobs):,} {self.unit}, {calls:,} calls")

    def stop(self, reason: str) -> None:
        """Start nothing more. Calls that are under way still arrive and are saved."""
        self.stopped = self.stopped or reason
        self._stopping.set()

    async def pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)

    def reserve(self, sent: Sent) -> None:
        if refusal := self.store.spending.refusal(sent, self.limits):
            self.stop(refusal)
        if self.stopped:
            raise UnansweredError
        self.store.add(sent)
        self._show_progress()


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
