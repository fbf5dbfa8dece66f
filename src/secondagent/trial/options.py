"""From the command's options to a trial."""

import re
from collections.abc import Collection
from types import SimpleNamespace
from typing import Any

from secondagent.readers.trials import SCHEMES, VERIFIER
from secondagent.trial.budget import Limits
from secondagent.trial.calculation_tasks import calculation_task
from secondagent.trial.grader_file import code_checksum, load_grader, load_verifier
from secondagent.trial.scheme_trial import SchemeTrial
from secondagent.trial.server import Model, Server
from secondagent.trial.systems import SystemTrial
from secondagent.trial.task_file import own_tasks
from secondagent.trial.tasks import Task
from secondagent.trial.writing_tasks import writing_task

FAMILIES = {"writing": writing_task, "calculation": calculation_task}
LEVELS = tuple(map(str, range(1, 9)))


def generated_tasks(difficulties: dict[str, int], count: int, seed: int) -> list[Task]:
    """The families take turns, so that a trial stopped early has some of each."""
    return [
        FAMILIES[family](number, difficulty, seed)
        for number in range(1, count + 1)
        for family, difficulty in difficulties.items()
    ]


def _commands(options: Collection[str]) -> dict[str, str]:
    found = {}
    for option in options:
        name, _, command = (part.strip() for part in option.partition("="))
        if not name or not command:
            raise ValueError('--system takes NAME=COMMAND, as in --system "team=python team.py".')
        if name in found:
            raise ValueError(f"Two systems are named {name!r}.")
        found[name] = command
    return found


def _listed(option: str, text: str, allowed: Collection[str]) -> list[str]:
    words = re.findall(r"[^\s,]+", text.casefold())
    if not words or not set(words) <= set(allowed):
        raise ValueError(f"{option} takes {', '.join(allowed)}; got {text!r}.")
    return words


def _tasks(given: SimpleNamespace) -> tuple[list[Task], dict[str, Any]]:
    """The tasks, and the settings that say where they came from."""
    if given.task_file:
        if (given.families, given.difficulty, given.seed) != (None, None, None):
            raise ValueError("--families, --difficulty and --seed do not apply to a --task-file.")
        grader = given.grader and load_grader(given.grader)
        verifier = given.verifier and load_verifier(given.verifier)
        source = {"verifier_checksum": code_checksum(given.verifier)} if verifier else {}
        ask_for_label = not (grader or given.system)
        return own_tasks(given.task_file, grader, verifier, ask_for_label)[: given.tasks], source
    if given.verifier or given.grader:
        raise ValueError("--verifier and --grader go with --task-file.")
    names = [*dict.fromkeys(_listed("--families", given.families or ",".join(FAMILIES), FAMILIES))]
    levels = [int(level) for level in _listed("--difficulty", given.difficulty or "3", LEVELS)]
    if len(levels) not in (1, len(names)):
        raise ValueError(f"--difficulty takes one level, or one for each of {', '.join(names)}.")
    difficulties, seed = dict(zip(names, levels * len(names), strict=False)), given.seed or 0
    chosen = generated_tasks(difficulties, given.tasks or 40, seed)
    return chosen, {"difficulty": difficulties, "seed": seed}


def _schemes(text: str | None, chosen: list[Task]) -> tuple[str, ...]:
    """By default, every scheme that these tasks allow."""
    if text is None:
        return tuple(name for name in SCHEMES if name != VERIFIER or chosen[0].brief.verifier)
    wanted = _listed("--schemes", text, (*SCHEMES, "none"))
    return tuple(name for name in SCHEMES if name in wanted)


def trial_from(given: SimpleNamespace) -> SystemTrial | SchemeTrial:
    tasks, source = _tasks(given)
    max_usd = given.max_usd if given.system else None
    limits = Limits(given.max_calls, given.max_tokens, given.parallel, given.timeout, max_usd)
    if given.system:
        return SystemTrial(_commands(given.system), tasks, given.repeats, given.out, limits)
    server = Server(given.base_url, given.key_env, given.allow_http)
    # OpenAI's reasoning models take no other temperature than 1.
    insists, usual = given.temperature is not None, 1.0 if server.is_openai else 0.8
    temperature = given.temperature if insists else usual
    model = Model(server, given.model, temperature, given.reply_tokens, insists)
    schemes = _schemes(given.schemes, tasks)
    return SchemeTrial(model, tasks, schemes, given.repeats, given.team, source, given.out, limits)
