"""`secondagent traces`: leads on MAST's failure modes in a folder of runs."""

from pathlib import Path
from typing import Any

import click
from click import IntRange, option

from secondagent.cli.arguments import PATH
from secondagent.cli.pairs import pairs
from secondagent.cli.refusal import refusing
from secondagent.cli.spending import ask_to_start, spending_options


@click.command()
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@option("--outcomes", type=PATH, metavar="FILE", help="A table with the columns trace and passed.")
@option("--system", metavar="NAME", help="Use only this system's rows of that table.")
@option(
    "--tool", multiple=True, metavar="NAME=KIND", help="What a tool does: read, write or check."
)
@option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
@option("--base-url", metavar="URL", help="Send the runs to a model judge on this server.")
@spending_options
@option(
    "--out", type=PATH, metavar="FILE", help="For the judge's replies. Name it again to resume."
)
@option("--labels", type=PATH, metavar="FILE", help="Your own labels, to score the judge against.")
@option("--reply-tokens", type=IntRange(1, 1_000_000), default=2_000, help="The longest reply.")
def traces(
    paths: tuple[Path, ...],
    outcomes: Path | None,
    system: str | None,
    tool: tuple[str, ...],
    as_json: bool,
    yes: bool,
    **judging: Any,
) -> None:
    """Look for leads on MAST's failure modes in many runs.

    PATH is a file or a folder of traces: lists of messages, transcripts, OpenTelemetry exports,
    evaluation logs, or Claude Code and Codex sessions. Nothing is sent without --base-url.
    """
    import json

    from secondagent.readers.triage import triage

    with refusing():
        needed = [judging[name] for name in ("base_url", "model", "out")]
        if not all(needed) and any([*needed, judging["labels"]]):
            raise ValueError("A judge needs all of --base-url, --model and --out.")
        tools = pairs("--tool", tool, "refund=write")
        found = triage(paths, outcomes, system=system, tools=tools)
        if judging["base_url"]:
            from secondagent.trial.judge import judge

            found = judge(found, confirm=lambda plan: ask_to_start(plan, yes), **judging)
    if as_json:
        click.echo(json.dumps(found.as_dict(), indent=2))
    else:
        named = {
            "outcomes": outcomes and str(outcomes.absolute()),
            "system": system,
            "tools": tools,
        }
        given = ascii([str(path.absolute()) for path in paths])
        given += "".join(f", {name}={value!a}" for name, value in named.items() if value)
        click.echo(
            f"{found}\nTo read each lead at its step, run this in a notebook:\n"
            f"  from secondagent.readers.triage import triage\n  triage({given}).reader()"
        )
    if found.judge and found.judge.stopped:
        raise SystemExit(1)
