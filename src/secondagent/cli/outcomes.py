"""`secondagent outcomes`: what graded runs show, and what they are too few to show."""

from pathlib import Path
from typing import Any

import click

from secondagent.cli.arguments import PATH, named_path
from secondagent.cli.pairs import pairs
from secondagent.cli.refusal import refusing


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="[NAME=]FILE...")
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
@click.option("--plot", type=PATH, help="Draw pass rate against cost in this PNG file.")
@click.option(
    "--column",
    multiple=True,
    metavar="OURS=YOURS",
    help="Which of your columns stands for one of ours, as in passed=reward. Repeatable.",
)
@click.option("--baseline", help="Compare each system with this one only.")
@click.option(
    "--margin", default=0.05, help="The smallest difference in failure rate that matters to you."
)
@click.option("--family", help="Use only this family of tasks.")
@click.option("--sheet", help="The workbook's sheet to read.")
@click.option(
    "--skip-ungraded", is_flag=True, help="Leave out rows whose passed is blank or unknown."
)
@click.option("--fail-ungraded", is_flag=True, help="Count those rows as failures.")
def outcomes(
    files: tuple[str, ...],
    as_json: bool,
    plot: Path | None,
    column: tuple[str, ...],
    **options: Any,
) -> None:
    """Compare systems on the same tasks, and give a verdict.

    FILE is a trial's file, an Inspect log or a folder of them, promptfoo's results, or a CSV, xlsx
    or JSON table with the columns task, system and passed, and optionally run, answer, cluster,
    tokens, usd and seconds. NAME names the file's system.
    """
    from secondagent.readers.outcomes import read_outcomes
    from secondagent.support.saving import OutputFile

    with refusing():
        picture = OutputFile(plot, "plot") if plot else None
        if picture and picture.check().suffix.lower() != ".png":
            raise ValueError("--plot writes a PNG file, so its name must end in .png")
        columns = pairs("--column", column, "passed=reward", str.lower)
        found = read_outcomes([*map(named_path, files)], columns=columns, **options)
        if picture:
            click.echo(f"Saved {picture.save(found.plot().png())}", err=True)
    if as_json:
        from msgspec import json

        click.echo(json.format(json.encode(found.as_dict())))
    else:
        from secondagent.reports.outcomes import print_report

        print_report(found)
