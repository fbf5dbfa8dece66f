"""Asking a model's server within caps, trying again where that may help, and never twice."""

from secondagent.formats.trial_file import Call, Error, Messages, Sent
from secondagent.trial.answers import without_thinking
from secondagent.trial.budget import Limits
from secondagent.trial.runner import Runner, UnansweredError, say
from secondagent.trial.server import Model
from secondagent.trial.store import Store

# Room for what a server wraps around the messages: role markers and a default system prompt.
WRAPPING = 200
WRAPPING_PER_MESSAGE = 10
# Seconds before the second and the third try of a call.
PAUSES = (1.0, 5.0)
MOST_FAILURES_IN_A_ROW = 3
OUT_OF_TOKENS = (
    "The model used all its tokens before answering. Start again, in a new file, with more "
    "--reply-tokens."
)


class ServerRunner(Runner[str]):
    """A job is the name of a task."""

    def __init__(self, model: Model, jobs: list[str], store: Store, limits: Limits) -> None:
        # Tasks that have failed before go last, so that a few cannot hold up the rest.
        failed = {error.task for error in store.trial.of(Error)}
        super().__init__(sorted(jobs, key=lambda job: job in failed), store, limits)
        self.model = model
        self._given_up: set[tuple[str, str]] = set()
        self._failed_tasks: set[str] = set()

    def run(self) -> None:
        from secondagent.trial.client import Client

        self._client = Client(self.model, self.limits.timeout)
        super().run()

    async def do_all(self) -> None:
        try:
            await super().do_all()
        finally:
            await self._client.close()

    async def ask(self, task: str, step: str, messages: Messages) -> Call:
        if saved := self.store.calls.get((task, step)):
            return saved
        if (task, step) in self._given_up:
            raise UnansweredError
        # A token is at least a byte, so a count of bytes bounds them without knowing the tokeniser.
        sizes = (len(message["content"].encode()) + WRAPPING_PER_MESSAGE for message in messages)
        worst_case = sum(sizes) + WRAPPING + self.model.reply_tokens
        for pause in (*PAUSES, None):
            self.reserve(Sent(task, step, worst_case + self.store.spending.surcharge))
            outcome = await self._client.call(task, step, messages)
            if isinstance(outcome, Call):
                self.store.add(outcome)
                if without_thinking(outcome.reply):
                    self._failed_tasks.clear()
                else:
                    self._note_failure(task, OUT_OF_TOKENS)
                return outcome
            failure = outcome
            self.store.add(Error(task, step, failure.message, failure.tokens))
            if pause is None or not failure.passing or self.stopped:
                break
            seconds = max(pause, failure.wait)
            say(f"{failure.message} Trying again in {seconds:g} s.")
            await self.pause(seconds)
        self._given_up.add((task, step))
        if failure.fatal:
            self.stop(failure.message)
        else:
            say(f"Task {task!r}: {failure.message}")
            self._note_failure(task, failure.message)
        raise UnansweredError

    def _note_failure(self, task: str, message: str) -> None:
        self._failed_tasks.add(task)
        if len(self._failed_tasks) >= MOST_FAILURES_IN_A_ROW:
            self.stop(f"{MOST_FAILURES_IN_A_ROW} tasks in a row failed. {message}")
