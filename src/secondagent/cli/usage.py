"""`secondagent usage`: tokens and dollars in the learner's own logs."""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from secondagent.cli.arguments import PATH
from secondagent.cli.pairs import pairs
from secondagent.cli.refusal import refusing

if TYPE_CHECKING:
    from secondagent.models.billing import Prices

_PRICE_FORM = "MODEL=INPUT,OUTPUT[,CACHE_WRITE,CACHE_READ]"
_PICTURES = (".png", ".svg", ".pdf")


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Claude Code's project folders have names such as -home-me-app, which are no options."""
        paths = [arg for arg in args if re.match("-[^-]", arg) and Path(arg).exists()]
        return super().parse_args(ctx, [f"./{arg}" if arg in paths else arg for arg in args])


@click.command(cls=_Command)
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
@click.option("--session", help="The session to estimate and plot, by the start of its name.")
@click.option(
    "--estimates",
    type=click.IntRange(min=0),
    default=20,  # to estimate a thousand sessions would make a large read a third slower
    help="How many of the dearest sessions --json estimates.",
)
@click.option(
    "--price",
    multiple=True,
    metavar="MODEL=PRICES",
    help="Your own dollars per million tokens for input, output, cache write and cache read, "
    "as in mine=3,15,3.75,0.3, or a listed model that costs the same. Repeatable.",
)
@click.option("--tier", default="", help="The service tier of calls that record none.")
@click.option("--plot", type=PATH, help="Save the plot of context growth as a PNG, SVG or PDF.")
def usage(
    paths: tuple[Path, ...],
    as_json: bool,
    session: str | None,
    estimates: int,
    price: tuple[str, ...],
    tier: str,
    plot: Path | None,
) -> None:
    """Count the tokens, dollars and minutes in your agents' logs.

    PATHS are Claude Code or Codex logs, OpenTelemetry traces, Inspect or promptfoo results,
    CSV files of calls, or folders of them.
    """
    from secondagent.readers.usage import read_usage, spare_processes

    with refusing():
        if plot:
            from secondagent.support.saving import OutputFile

            if plot.suffix.lower() not in _PICTURES:
                raise ValueError(f"--plot must end in one of {', '.join(_PICTURES)}")
            (picture := OutputFile(plot, "plot")).check()
        written = pairs("--price", price, "mine=3,15,3.75,0.3")
        prices = {model: _own_price(given) for model, given in written.items()}
        found = read_usage(*paths, prices=prices, tier=tier, processes=spare_processes())
        session = session and found.session_named(session)
        if plot:
            from secondagent.views.usage_report import context_growth

            drawn = io.BytesIO()
            context_growth(found, session).figure.savefig(drawn, format=plot.suffix[1:].lower())
            click.echo(f"Saved the plot as {picture.save(drawn.getvalue())}", err=True)
        if as_json:
            from secondagent.reports import usage_json

            for piece in usage_json.as_json(found, session, estimates):
                click.echo(piece, nl=False)
        else:
            from secondagent.reports.usage_terminal import print_report

            print_report(found, session)


def _own_price(given: str) -> "Prices | str":
    from secondagent.models.billing import Prices

    if given[0].isalpha() and "," not in given:
        return given  # a listed model
    try:
        rates = [float(rate.strip().removeprefix("$")) for rate in given.split(",")]
    except ValueError:
        rates = []
    if len(rates) not in (2, 4):
        raise ValueError(f"--price must be {_PRICE_FORM} or MODEL=LISTED_MODEL; got {given!r}")
    write, read = rates[2:] or (None, None)
    return Prices(rates[0], rates[1], write, read)
