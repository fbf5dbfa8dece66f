"""The `secondagent` command. Subcommands import their machinery when run, so --help is quick."""

import atexit
import gc
import io
import os
import sys

import click

from secondagent.cli.check import check
from secondagent.cli.decide import decide
from secondagent.cli.doctor import doctor
from secondagent.cli.outcomes import outcomes
from secondagent.cli.start import start
from secondagent.cli.traces import traces
from secondagent.cli.trial import trial
from secondagent.cli.usage import usage


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise SystemExit(130) from None  # Click's 1 would read as a failed exercise.


def _before_any_command() -> None:
    # On Windows, output that is sent to a file or a pipe has an encoding that lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Their matrices are small, and idle threads would take a core from the reading. The other
    # commands start users' programs, which would inherit this.
    if click.get_current_context().invoked_subcommand in ("usage", "outcomes", "traces", "decide"):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # They make few cycles. The usual searches for them, at work and on the way out, take a
        # fifth of a short command's time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)


app = _Commands(
    callback=_before_any_command,
    commands=[start, usage, trial, outcomes, traces, decide, check, doctor],
    help="The Second Agent: a course on when several AI agents pay off.",
    context_settings={"show_default": True, "max_content_width": 100},
)
