"""`secondagent check`: mark one learner's exercises, or a class's."""

import re
from pathlib import Path

import click

from secondagent.cli.arguments import PATH
from secondagent.cli.refusal import refusing
from secondagent.support.paths import with_home


@click.command()
@click.argument("paths", type=PATH, nargs=-1)
@click.option("--csv", type=PATH, metavar="FILE", help="Write a gradebook, a row for each learner.")
@click.option("--junit", type=PATH, metavar="FILE", help="Write a JUnit XML report.")
@click.option("--lessons", metavar="LIST", multiple=True, help="Mark only these, such as 1,3-5.")
@click.option(
    "--learner",
    metavar="PATTERN",
    help="Who is who: one, canvas, moodle, folder, top, file, or a regular expression.",
)
@click.option("--roster", type=PATH, metavar="FILE", help="A class list: who must have a row.")
@click.option("--details", is_flag=True, help="For a class, also show each learner's messages.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=120,
    help="Seconds allowed for a notebook. One cell may take a quarter.",
)
@click.option(
    "--jobs", type=click.IntRange(1), help="Notebooks to run at once (cores + 1, up to 8)."
)
def check(
    paths: tuple[Path, ...],
    csv: Path | None,
    junit: Path | None,
    lessons: tuple[str, ...],
    learner: str | None,
    roster: Path | None,
    details: bool,
    timeout: int,
    jobs: int | None,
) -> None:
    """Run exercise notebooks through nbval and mark each exercise. Exits 0 only if all pass.

    PATHS are exercise notebooks, learners' folders, or one folder of either. The default is the
    current folder. If two people's work could become one row, it stops and asks for --learner.

    It runs the notebooks' code with your rights, in a temporary copy of their folder.
    """
    from secondagent.classroom.marking.lessons import chosen, course_lessons
    from secondagent.classroom.marking.roster import on_roster, read_roster
    from secondagent.classroom.marking.runner import mark
    from secondagent.classroom.marking.submissions import PATTERNS, UnclearLayout, find_submissions
    from secondagent.reports import gradebook
    from secondagent.reports import marks as marks_report
    from secondagent.support.progress import progress_line
    from secondagent.support.saving import OutputFile
    from secondagent.support.wording import printable

    files = [(OutputFile(csv, "gradebook"), gradebook.as_csv)] if csv else []
    files += [(OutputFile(junit, "report", "<!-- {} -->"), gradebook.as_junit)] if junit else []
    with refusing(2):
        if len({file.check().resolve() for file, _ in files}) < len(files):
            raise ValueError("--csv and --junit need a file each.")
        course = course_lessons()
        try:
            if learner and not re.compile(PATTERNS.get(learner, learner)).groups:
                raise ValueError(f"--learner takes {', '.join(PATTERNS)} or a (group) to find.")
            due = chosen(course, lessons)
            found, unread = find_submissions(paths or [Path()], course, due, learner)
        except re.error as error:
            raise ValueError(f"--learner {learner} is not a regular expression: {error}.") from None
        except UnclearLayout as doubt:
            click.echo("Error: " + "\n".join(map(printable, doubt.args)), err=True)
            raise SystemExit(2) from None
        if roster:
            found = on_roster(found, read_roster(with_home(roster)))
        with progress_line() as show:
            results = mark(found, timeout, jobs, show)
        try:
            marks_report.print_report(results, unread, details)
        finally:  # The files are wanted even if the report was cut short, as by `| head`.
            for path in [file.save(content(results)) for file, content in files]:
                click.echo(f"Wrote {path}", err=True)
    if len(results) > 1 and not csv:
        click.echo("\nAdd --csv FILE for a gradebook with every exercise.")
    raise SystemExit(0 if all(result.all_passed for result in results) else 1)
