"""A trial of the user's own systems, side by side on the user's own tasks."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from secondagent.formats.trial_file import Error, Run, Sent
from secondagent.readers.trials import Trial
from secondagent.reports.trial import report
from secondagent.support.paths import with_home
from secondagent.support.wording import counted, printable
from secondagent.trial.answers import without_thinking
from secondagent.trial.budget import MAX_CALLS, MAX_TOKENS, MAX_USD, Limits
from secondagent.trial.grader_file import load_grader
from secondagent.trial.runner import Runner, say
from secondagent.trial.store import Store
from secondagent.trial.system_runs import Command, Function
from secondagent.trial.task_file import own_tasks
from secondagent.trial.tasks import Task, checksum

MOST_FAULTS_IN_A_ROW = 10
# A task, the number of the run, and the systems in the order in which they take it.
Round = tuple[Task, int, list[str]]


class SystemTrial(Runner[Round]):
    unit = "rounds"

    def __init__(
        self,
        systems: Mapping[str, Callable[[str], Any] | str],
        tasks: list[Task],
        repeats: int,
        out: Path,
        limits: Limits,
    ) -> None:
        names = list(systems)
        if not names or not all(isinstance(n, str) and n.strip() == n != "" for n in names):
            raise ValueError("Give one or more systems, each with a name.")
        self._systems = {n: Function(s) if callable(s) else Command(s) for n, s in systems.items()}
        self._faults_in_a_row = Counter[str]()
        # The systems take turns to go first, so that a warm cache or a slow hour favours none.
        orders = [names[first:] + names[:first] for first in range(len(names))]
        rounds = [
            (task, run + 1, orders[(number + run) % len(names)])
            for run in range(repeats)
            for number, task in enumerate(tasks)
        ]
        settings = {
            # A command may hold a key, so only its checksum is saved.
            "systems": {name: checksum(s.description) for name, s in self._systems.items()},
            "repeats": repeats,
            # A time-out counts as a failure, so the limit is part of what is measured.
            "timeout": limits.timeout,
            "tasks": len(tasks),
            "tasks_checksum": checksum([(t.name, t.family, t.brief.prompt) for t in tasks]),
        }
        super().__init__(rounds, Store(out, settings, [task.question for task in tasks]), limits)
        self.fewest_calls = len(rounds) * len(names)
        lines = [
            f"{counted(len(tasks), 'task')} and {counted(repeats, 'repeat')} "
            f"need {counted(self.fewest_calls, 'call')} in all to:",
            *(f"  {name}: {system.description}" for name, system in self._systems.items()),
        ]
        self.work = "\n".join(map(printable, lines))

    def finished(self, job: Round) -> bool:
        task, number, systems = job
        return all(self.store.is_graded(task, system, number) for system in systems)

    async def do(self, job: Round) -> None:
        task, number, systems = job
        for system in systems:
            if self.store.is_graded(task, system, number):
                continue
            run = Run(task.name, system, number)
            run = self.store.runs.get((run.task, run.step)) or await self._start(run, task)
            self.store.grade(
                task,
                system,
                number,
                None if run.fault else without_thinking(run.reply),
                tokens=run.tokens,
                usd=run.usd,
                seconds=run.seconds,
                steps=[run.step],
                chosen=run.step,
            )

    async def _start(self, run: Run, task: Task) -> Run:
        tokens, usd = self.store.spending.dearest.get(run.system, (0, 0.0))
        self.reserve(Sent(run.task, run.step, tokens, usd))
        try:
            await self._systems[run.system].fill(run, task.brief.prompt, self.limits.timeout)
        except ValueError as error:
            # A fault in how the system is connected says nothing of how good it is.
            self.store.add(Error(run.task, run.step, str(error), None))
            raise
        self.store.add(run)
        faults = self._faults_in_a_row
        faults[run.system] = faults[run.system] + 1 if run.fault else 0
        if run.fault:
            say(printable(f"{run.system} {run.fault} on {run.task}. {run.message}"))
        if faults[run.system] == MOST_FAULTS_IN_A_ROW:
            self.stop(
                f"{printable(run.system)} gave no reply {MOST_FAULTS_IN_A_ROW} times in a row. "
                "Those runs count as failures: if its set-up is at fault, mend it and start a "
                "new file."
            )
        return run


def compare_systems(
    systems: Mapping[str, Callable[[str], Any] | str],
    tasks: str | PathLike[str] | Iterable[Mapping[str, Any]],
    out: str | PathLike[str],
    *,
    repeats: int = 5,
    grader: Callable[[str, str, str | None], bool] | None = None,
    max_calls: int = MAX_CALLS,
    max_tokens: int = MAX_TOKENS,
    max_usd: float = MAX_USD,
    parallel: int = 1,
    timeout: float = 300,
) -> Trial:
    """Run each system, a function or a command, on each task. Call it again to resume.

    A function takes the prompt and returns its reply, or a dict of `reply`, `tokens` and `usd`.
    `tasks` is a task file, or dicts with its columns.
    """
    limits = Limits(max_calls, max_tokens, parallel, timeout, float(max_usd))
    limits.check(repeats=repeats)
    if not isinstance(systems, Mapping) or not all(
        callable(system) or isinstance(system, str) for system in systems.values()
    ):
        raise ValueError("systems must be a dict from names to functions or commands")
    source = with_home(tasks) if isinstance(tasks, str | PathLike) else tasks
    chosen = own_tasks(source, load_grader(grader) if grader else None)
    trial = SystemTrial(systems, chosen, repeats, with_home(out), limits)
    print(trial.plan())
    trial.run()
    print(report(trial.store.trial, trial.store.regraded))
    if shortfall := trial.shortfall():
        say(shortfall)
    return trial.store.trial
