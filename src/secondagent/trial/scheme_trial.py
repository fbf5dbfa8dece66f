"""A trial of the course's schemes, and of one agent at each one's spend, on a model's server."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from secondagent.readers.trials import BASELINES, ONE_AGENT_SYSTEM, VERIFIER
from secondagent.reports.trial import TASKS_TO_JUDGE_SAMPLING, sampling_warning
from secondagent.trial.budget import Limits
from secondagent.trial.runner import UnansweredError, say
from secondagent.trial.schemes import PROMPTS, Attempt, Schemes, calls_per_task
from secondagent.trial.server import Model
from secondagent.trial.server_runner import ServerRunner
from secondagent.trial.store import Store
from secondagent.trial.tasks import Task, checksum


class SchemeTrial(ServerRunner):
    def __init__(
        self,
        model: Model,
        tasks: list[Task],
        chosen: tuple[str, ...],
        repeats: int,
        team: int,
        source: dict[str, Any],  # where the tasks came from, for the record
        out: Path,
        limits: Limits,
    ) -> None:
        if VERIFIER in chosen and not all(task.brief.verifier for task in tasks):
            raise ValueError("The verifier scheme needs --verifier when the tasks are your own.")
        self._tasks = {task.name: task for task in tasks}
        self._chosen, self._repeats, self._team = chosen, repeats, team
        self._rows = [(ONE_AGENT_SYSTEM, run) for run in range(1, repeats + 1)]
        self._rows += [(name, 1) for scheme in chosen for name in (scheme, BASELINES[scheme])]
        questions = [task.question for task in tasks]
        settings = {
            **model.settings,
            "schemes": list(chosen),
            "repeats": repeats,
            "team": team,
            **source,
            "tasks": len(tasks),
            "tasks_checksum": checksum([astuple(question) for question in questions]),
            "prompts_checksum": checksum(PROMPTS),
        }
        super().__init__(model, list(self._tasks), Store(out, settings, questions), limits)
        fewest, most = (n * len(tasks) for n in calls_per_task(chosen, repeats, team))
        calls = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        self.work = f"{len(tasks):,} tasks need {calls} calls to {model}."
        self.fewest_calls = fewest

    def finished(self, job: str) -> bool:
        return all(self.store.is_graded(self._tasks[job], *row) for row in self._rows)

    async def do(self, job: str) -> None:
        task = self._tasks[job]
        schemes = Schemes(task.brief, partial(self.ask, job), self._team)

        def grade(system: str, run: int, attempt: Attempt) -> None:
            if not self.store.is_graded(task, system, run):
                self.store.grade(
                    task,
                    system,
                    run,
                    schemes.handed_in(attempt.chosen) or None,
                    tokens=attempt.tokens,
                    seconds=round(sum(call.seconds for call in attempt.calls), 3),
                    steps=[call.step for call in attempt.calls],
                    chosen=attempt.chosen.step,
                    verified=task.brief.verifier and not schemes.complaints(attempt.chosen),
                    verdict=attempt.verdict,
                )

        with suppress(UnansweredError):
            for run in range(1, self._repeats + 1):
                draft = await schemes.draft(run)
                grade(ONE_AGENT_SYSTEM, run, Attempt([draft], draft))
        for scheme in self._chosen:
            with suppress(UnansweredError):
                attempt = await getattr(schemes, scheme)()
                grade(scheme, 1, attempt)
                grade(BASELINES[scheme], 1, await schemes.baseline(scheme, attempt.tokens))
        # Said early, while there is still money to be saved by stopping.
        early = self.done + 1 == TASKS_TO_JUDGE_SAMPLING < len(self.jobs)
        if early and (warning := sampling_warning(self.store.trial)):
            say(warning)
