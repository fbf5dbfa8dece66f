"""`secondagent trial`: compare your own systems, or schemes of agents on a real model."""

import math
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

import click
from click import IntRange, option

from secondagent.cli.arguments import PATH
from secondagent.cli.refusal import refusing
from secondagent.cli.spending import ask_to_start, spending_options
from secondagent.support.paths import with_home

FOR_A_SERVER = (
    "base_url model key_env allow_http families difficulty seed verifier schemes team temperature "
    "reply_tokens"
)
_file = partial(option, type=PATH, metavar="FILE")


@click.command()
@option(
    "--system",
    metavar="NAME=COMMAND",
    multiple=True,
    help="A command that reads a prompt and prints its reply. Give one for each system.",
)
@option("--base-url", metavar="URL", help="Or an OpenAI-compatible server, usually ending in /v1.")
@spending_options
@_file("--out", required=True, help="Where results go. Name it again to resume.")
@option(
    "--tasks",
    type=IntRange(1, 10_000),
    help="Tasks in each family (40), or how many of your own to take (all).",
)
@option("--families", help="writing, calculation, or both with a comma (both).")
@option("--difficulty", help="1 to 8, or one for each family, as in 2,1 (3).")
@option("--seed", type=IntRange(0, 2**32), help="Chooses the generated tasks (0).")
@_file("--task-file", help="Your own tasks: CSV or JSON with prompt and expected.")
@_file(
    "--grader",
    help="In place of exact matching: a Python file that defines grade(prompt, reply, expected).",
)
@_file("--verifier", help="For your own tasks: a Python file that defines check(prompt, reply).")
@option(
    "--schemes", help="Any of reviewer, selector, vote and verifier, with commas, or none (all)."
)
@option("--repeats", type=IntRange(1, 100), default=5, help="Runs of a system on each task.")
@option(
    "--team",
    type=IntRange(2, 9),
    default=3,
    help="Drafts for the selector and the vote; tries against the verifier.",
)
@option("--temperature", type=click.FloatRange(0, 2), help="For every call (0.8, or 1 at OpenAI).")
@option("--reply-tokens", type=IntRange(1, 1_000_000), default=600, help="The longest reply.")
@option(
    "--max-usd",
    type=click.FloatRange(0),
    default=20.0,
    help="Cap on the dollars that your own systems report.",
)
@option("--dry-run", is_flag=True, help="State the calls and stop.")
def trial(dry_run: bool, yes: bool, **given: Any) -> None:
    """Compare your own systems, or one agent with several on a real model.

    With --system, your commands take turns on the tasks in --task-file. With --base-url and
    --model, a reviewer, a selector, a vote and a code verifier are each compared with one agent
    given the same number of tokens.

    Results are saved as they arrive: run the same command again to resume.
    """
    from secondagent.reports.trial import report
    from secondagent.trial.options import trial_from
    from secondagent.trial.runner import INTERRUPTED

    _check_options(given)
    with refusing():
        runner = trial_from(SimpleNamespace(**given))
        if dry_run:
            click.echo(runner.plan())
            return
        ask_to_start(runner.plan(), yes or not runner.limits.max_calls)
        with _ending_tidily():
            runner.run()

    click.echo(report(runner.store.trial, runner.store.regraded))
    if shortfall := runner.shortfall():
        click.echo(shortfall, err=True)
        raise SystemExit(130 if runner.stopped == INTERRUPTED else 1)
    out = runner.store.path
    click.echo(f"Saved in {out}. For intervals and a verdict, give it to `secondagent outcomes`.")


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """By default these signals end Python on the spot, which would leave the commands running."""
    ends = [
        end
        for end in signal.Signals
        if end.name in ("SIGTERM", "SIGHUP") and signal.getsignal(end) is signal.SIG_DFL
    ]
    for end in ends:
        signal.signal(end, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for end in ends:
            signal.signal(end, signal.SIG_DFL)


def _check_options(given: dict[str, Any]) -> None:
    if not (given["task_file"] if given["system"] else given["base_url"] and given["model"]):
        raise click.UsageError("Give --system with --task-file, or --base-url with --model.")
    source = click.get_current_context().get_parameter_source
    for name in FOR_A_SERVER.split() if given["system"] else ["max_usd"]:
        if source(name) is click.core.ParameterSource.COMMANDLINE:
            mode = "--system" if given["system"] else "--base-url"
            raise click.UsageError(f"--{name.replace('_', '-')} does not go with {mode}.")
    if math.isnan(given["max_usd"]):
        raise click.UsageError("--max-usd must be a number.")
    for name in ("out", "task_file", "grader", "verifier"):
        given[name] = given[name] and with_home(given[name])
