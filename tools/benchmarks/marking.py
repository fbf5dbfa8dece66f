"""`secondagent check` against plain nbval on a constructed class.

python -m tools.benchmarks.marking [--learners 30] [--sample 4]

Each learner has solved, got wrong or left each exercise at random. Both programs run the same
notebooks, and must pass as many checks as were solved. The slow contenders mark only a sample of
the class, so compare the seconds for each notebook.
"""

import argparse
import copy
import csv
import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import nbformat

from secondagent.classroom.marking.lessons import chosen, course_lessons
from secondagent.classroom.workspace import copy_course
from secondagent.readers.course import COURSE
from tools.benchmarks.processes import watched
from tools.exercises import STUB, stub, tags

LESSONS = "1,3,5"
CHECK = "from secondagent.cli import app; app()"
# As on macOS and Windows, where every kernel imports its libraries afresh.
NO_FORK = f"import secondagent.classroom.marking.runner as k; k.METHOD = 'spawn'; {CHECK}"


def write_class(folder: Path, learners: int, names: list[str]) -> tuple[list[str], set[str], int]:
    """The notebooks, their check cells as pytest names them, and how many exercises are solved."""
    rng, files, checks, solved = random.Random(0), [], set(), 0
    solutions = {name: nbformat.read(COURSE / "solutions" / f"{name}.ipynb", 4) for name in names}
    copy_course(folder / ".course")
    for learner in (f"learner{number:03}" for number in range(learners)):
        shutil.copytree(folder / ".course", folder / learner)
        for name in names:
            notebook = copy.deepcopy(solutions[name])
            notebook.cells = [cell for cell in notebook.cells if "explanation" not in tags(cell)]
            for index, cell in enumerate(c for c in notebook.cells if c.cell_type == "code"):
                cell.update(outputs=[], execution_count=None)
                if "check" in tags(cell):
                    checks.add(f"{name}.ipynb Cell {index}")
                elif "answer" in tags(cell):
                    [body] = rng.choices([None, STUB, "return -1"], [6, 2, 2])
                    cell.source = stub(cell.source).replace(STUB, body) if body else cell.source
                    solved += body is None
            files.append(f"{learner}/exercises/{name}.ipynb")
            (folder / files[-1]).write_text(json.dumps(notebook))
    return files, checks, solved


def passes(report: Path, checks: set[str]) -> int:
    if report.suffix == ".csv":
        with report.open(encoding="utf-8-sig", newline="") as file:
            return sum(int(row["passed"]) for row in csv.DictReader(file))
    cases = [case for case in ElementTree.parse(report).iter("testcase") if not len(case)]
    names = [f"{case.get('classname')} {case.get('name')}" for case in cases]
    return sum(re.sub(r".*exercises\.", "", name) in checks for name in names)


def compare(learners: int, rivals: bool) -> None:
    names = [lesson.name for lesson in chosen(course_lessons(), [LESSONS])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files, checks, solved = write_class(folder, learners, names)
        nbval = ["-m", "pytest", "--nbval-lax", "--rootdir=.", "--junit-xml=report.xml", *files]
        check = ["check", "--lessons", LESSONS, "--csv", "report.csv"]
        contenders = {"`secondagent check`": ["-c", CHECK, *check]}
        if rivals:
            contenders = {
                "The same with no forking, as on macOS and Windows": ["-c", NO_FORK, *check],
                "`pytest --nbval-lax`": nbval,
                "The same with `-n auto --dist loadscope`": [*nbval, "-nauto", "--dist=loadscope"],
            }
        for label, arguments in contenders.items():
            seconds, megabytes = watched([sys.executable, *arguments], folder, status=1)
            [report] = folder.glob("report.*")
            if (passed := passes(report, checks)) != solved:
                sys.exit(f"{label} passed {passed} exercises, but {solved} were solved.")
            report.unlink()
            figures = f"{seconds:.1f} | {seconds / len(files):.2f} | {megabytes:.0f}"
            print(f"| {label} | {learners} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=30)
    parser.add_argument("--sample", type=int, default=4)
    options = parser.parse_args()
    print("| Command | Learners | Seconds | For each notebook | Peak MB |\n|---|--:|--:|--:|--:|")
    compare(options.learners, rivals=False)
    compare(options.sample, rivals=True)
