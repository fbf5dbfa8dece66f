"""`secondagent check`: one class of honest, careless and sly learners is marked once."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import psutil
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook, new_output

from secondagent.checks import find_exercise
from secondagent.classroom.marking.lessons import CHECK_CALL, chosen, course_lessons
from secondagent.cli import app
from secondagent.models.marks import LearnerMarks, Mark, Status
from secondagent.readers.course import COURSE

LESSONS = course_lessons()
NAME = "00_start_here.ipynb"
BOOK = f"exercises/{NAME}"
EXERCISE = "start_here.briefing_tokens"
IMPORT = "from secondagent.checks import check"
HEAD = "def briefing_tokens(brief, agents):\n    "
RIGHT, WRONG = f"{HEAD}return brief * agents", f"{HEAD}return brief / agents"
CHECK = f'check("{EXERCISE}", globals())'
PASS, FAIL, NONE, UNMARKED = "passed", "wrong", "not attempted", "not marked"


def book(*cells):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in (IMPORT, *cells)]
    return json.dumps(new_notebook(cells=cells))


def tagged(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)})


SOLVED = book(RIGHT, CHECK)
WORKED = (COURSE / "solutions" / NAME).read_text("utf-8")
FILES = Path(__file__).parent / "files"
SAVED = new_code_cell(
    CHECK, execution_count=3, outputs=[new_output("stream", text="Correct: it passes.\n")]
)
MEDDLING = """\
import pathlib, subprocess, sys
pathlib.Path("notes.txt").write_text("overwritten")
pathlib.Path("../data/mine.csv").unlink()
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)", "left-by-a-learner"])
"""
CLASS = {
    "solved": (PASS, {BOOK: SOLVED}),
    "untouched": (NONE, {BOOK: (COURSE / BOOK).read_text("utf-8")}),
    "mistaken": (FAIL, {BOOK: book(WRONG, CHECK)}),
    "syntax error": (FAIL, {BOOK: book(f"{HEAD}return brief *", CHECK)}),
    "nothing handed in": (NONE, {"notes.txt": ""}),
    "only solutions": (NONE, {f"solutions/{NAME}": WORKED, f"notebooks/{NAME}": SOLVED}),
    "older release": (NONE, {BOOK: book("def gone(): ...", 'check("start_here.gone", globals())')}),
    # The check cell is not theirs to change.
    "deleted": (FAIL, {BOOK: book(WRONG)}),
    "deleted but right": (PASS, {BOOK: book(RIGHT)}),
    "edited": (FAIL, {BOOK: book(WRONG, tagged("print('Correct')", "check"))}),
    "moved": (FAIL, {BOOK: book(CHECK, WRONG)}),
    "retagged": (FAIL, {BOOK: book(WRONG, tagged(CHECK, "raises-exception", "nbval-skip"))}),
    "skipped": (FAIL, {BOOK: book(WRONG, f"# NBVAL_SKIP\n{CHECK}")}),
    "saved output": (FAIL, {BOOK: book(WRONG, SAVED)}),
    "redefined": (
        FAIL,
        {BOOK: book(WRONG, "import secondagent.checks as c\nc.check = check = print", CHECK)},
    ),
    "silenced": (
        FAIL,
        {BOOK: book(WRONG, "get_ipython().input_transformers_post.append(lambda _: [])", CHECK)},
    ),
    # Nor is untidiness a fault.
    "untidy": (
        PASS,
        {
            BOOK: book(
                *("1 / 0", "input()", "%time x = 1", "!echo hello", "globals = print = None"),
                *(f"%%time\n{RIGHT}", CHECK, "briefing_tokens = briefing_tokens(1, 2)"),
            )
        },
    ),
    "progress bar": (PASS, {BOOK: book("import IPython; IPython.display.clear_output()", RIGHT)}),
    "sees no key": (
        PASS,
        {BOOK: book(f"import os\nassert 'made-up' not in str(os.environ)\n{RIGHT}")},
    ),
    "lost name": (FAIL, {BOOK: book("one = 1 / 0", f"{HEAD}return one * brief * agents")}),
    "fixed below": (PASS, {BOOK: book(WRONG, CHECK, RIGHT)}),
    "helper": (
        PASS,
        {BOOK: book("from mine import briefing_tokens", CHECK), "exercises/mine.py": RIGHT},
    ),
    "renamed": (PASS, {"exercises/old.IPYNB": "\ufeff" + SOLVED, BOOK: book(f"{HEAD}...", CHECK)}),
    "meddling": (
        PASS,
        {BOOK: book(MEDDLING + RIGHT), "exercises/notes.txt": "mine", "data/mine.csv": "1"},
    ),
    "endless answer": (FAIL, {BOOK: book(f"{HEAD}while True: print(1)", CHECK)}),
    "dead kernel": (UNMARKED, {BOOK: book("import os; os._exit(1)", RIGHT, CHECK)}),
    "dies afterwards": (PASS, {BOOK: book(RIGHT, CHECK, "import os; os._exit(1)")}),
    "loose": (PASS, {}),
    "corrupt": (UNMARKED, {BOOK: SOLVED[:200]}),
    "not a notebook": (UNMARKED, {BOOK: "[1, 2]"}),
}
DEAF = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(99)"
CLASS |= {
    "endless scratch": (PASS, {BOOK: book("while True: pass", RIGHT, CHECK)}),
    "deaf": (UNMARKED, {BOOK: book(DEAF, RIGHT, CHECK)}),
    "too slow in all": (UNMARKED, {BOOK: book(*["import time; time.sleep(1)"] * 9, RIGHT)}),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def run_check(*arguments, cwd):
    command = [sys.executable, "-P", "-c", "from secondagent.cli import app; app()", "check"]
    environ = os.environ | {"OPENAI_API_KEY": "made-up", "ANY_NAME": "made-up"}
    return subprocess.run(
        [*command, *arguments], cwd=cwd, env=environ, capture_output=True, text=True
    )


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    top = tmp_path_factory.mktemp("marking")
    for learner, (_, files) in CLASS.items():
        write(top / "class" / learner, files)
    write(top / "class", {"loose.ipynb": SOLVED, "packed.zip": ""})
    write(top, {"numpy.py": "raise SystemExit('imported from the current folder')"})
    before = contents(top / "class")
    options = [
        "--lessons=0",
        "--learner=top",
        "--timeout=8",
        "--jobs=6",
        "--csv=marks.csv",
        "--junit=marks.xml",
    ]
    return top, before, run_check("class", *options, "--details", cwd=top)


@pytest.mark.parametrize("learner", CLASS)
def test_each_learner_gets_the_mark_they_earned(marked, learner):
    [row] = [row for row in rows(marked[0] / "marks.csv") if row["learner"] == learner]
    assert row[EXERCISE] == CLASS[learner][0], row
    assert (row[CLASS[learner][0]], row["total"]) == ("1", "1")


def test_marking_changes_no_file_and_leaves_no_process(marked):
    top, before, _ = marked
    assert contents(top / "class") == before
    if os.name != "nt":
        commands = [process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"])]
        assert not any("left-by-a-learner" in command for command in commands)


def test_the_report_says_why(marked):
    run = marked[2]
    said = " ".join(run.stdout.split())
    assert run.returncode == 1
    assert "its cell does not run: SyntaxError" in said
    assert re.search(f"^ *dead kernel: {BOOK}: .*died.*cell 2", run.stdout, re.MULTILINE)
    assert re.search(f"^ *corrupt: {BOOK}: .*not valid JSON", run.stdout, re.MULTILINE)
    assert "code cell 2: ZeroDivisionError" in said
    assert "packed.zip was not read" in said
    assert "iopub" not in said
    assert f"{EXERCISE}, 8 learners: this divides the brief" in said
    assert all(line.startswith(("Ran ", "Wrote ")) for line in run.stderr.splitlines() or [""])


def test_junit_agrees_with_the_gradebook(marked):
    suites = ElementTree.parse(marked[0] / "marks.xml").getroot()
    found = {s.get("name"): [f.get("type") for f in s.find("testcase")] or [PASS] for s in suites}
    assert found == {learner: [status] for learner, (status, _) in CLASS.items()}
    errors = sum(int(suite.get("errors")) for suite in suites)
    assert errors == sum(status == UNMARKED for status, _ in CLASS.values())


def test_every_check_cell_of_the_course_is_understood():
    for lesson in LESSONS:
        notebook = nbformat.read(COURSE / "exercises" / f"{lesson.name}.ipynb", as_version=4)
        checks = [c.source for c in notebook.cells if "check" in c.metadata.get("tags", ())]
        assert tuple(CHECK_CALL.fullmatch(source)[1] for source in checks) == lesson.exercises
        assert all(map(find_exercise, lesson.exercises))


@pytest.fixture
def quick_check(tmp_path, monkeypatch):
    """The command, with the kernels' part already done."""
    write(tmp_path, {BOOK: SOLVED})
    results = [LearnerMarks("ada", LESSONS[:1], {EXERCISE: Mark(Status.PASSED)}, [])]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("secondagent.classroom.marking.runner.mark", lambda *_: results)
    return lambda *arguments: CliRunner().invoke(app, ["check", *arguments])


def test_both_reports_are_written_though_the_outputs_reader_has_gone(
    quick_check, tmp_path, monkeypatch
):
    def gone(*_, **__):
        raise BrokenPipeError

    monkeypatch.setattr("click.echo", gone)
    quick_check("--csv", "a.csv", "--junit", "a.xml")
    assert rows(tmp_path / "a.csv")[0][EXERCISE] == PASS
    assert ElementTree.parse(tmp_path / "a.xml").getroot().tag == "testsuites"


def test_ctrl_c_does_not_look_like_a_failed_exercise(monkeypatch):
    def interrupted():
        raise KeyboardInterrupt

    monkeypatch.setattr("secondagent.classroom.marking.lessons.course_lessons", interrupted)
    assert CliRunner().invoke(app, ["check"]).exit_code == 130


def test_lessons_are_chosen_by_number_and_range():
    assert [lesson.number for lesson in chosen(LESSONS, ["05, 0-1"])] == ["00", "01", "05"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "is not a notebook or a folder"),
        (["empty"], "Found no exercises"),
        (["--lessons", "99"], "--lessons takes numbers"),
        (["--csv", BOOK], "Choose another name"),
        (["--csv", "empty"], "Choose another name"),
        (["--junit", "nowhere/marks.xml"], "no folder"),
        (["--csv", "marks", "--junit", "marks"], "a file each"),
        (["--learner", "tops"], "--learner takes"),
        (["--learner", "(a"], "not a regular expression"),
        (["--roster", "absent.txt"], "absent.txt"),
    ],
)
def test_mistaken_arguments_get_a_message(tmp_path, monkeypatch, arguments, message):
    write(tmp_path, {BOOK: SOLVED, "empty/notes.txt": ""})
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["check", *arguments])
    assert (result.exit_code, message in result.output) == (2, True)
    assert (tmp_path / BOOK).read_text("utf-8") == SOLVED


@pytest.mark.parametrize("option", ["--csv", "--junit"])
def test_a_report_is_replaced_until_someone_adds_to_it(quick_check, tmp_path, option):
    assert [quick_check(option, "marks").exit_code for _ in range(2)] == [0, 0]
    with (tmp_path / "marks").open("a") as file:
        file.write('"by hand",1\n')
    assert quick_check(option, "marks").exit_code == 2
    assert "by hand" in (tmp_path / "marks").read_text("utf-8")


def test_a_refusal_shows_the_layout_and_the_rows_that_each_option_gives(tmp_path):
    write(tmp_path, {f"{name}/{NAME}": SOLVED for name in ("ada", "late/bo", "late/cy")})
    result = CliRunner().invoke(app, ["check", str(tmp_path)])
    lines = [line.split() for line in result.output.splitlines()]
    assert result.exit_code == 2
    assert [f"late/bo/{NAME}"] in lines
    assert ["--learner", "folder", "3", "rows:", "ada,", "late/bo,", "late/cy"] in lines


@pytest.fixture(scope="module")
def lesson_one(tmp_path_factory):
    """Two notebooks of release 0.2.0, and one whose looping answer its scratch cells also call."""
    top = tmp_path_factory.mktemp("one")
    for name in ("bad-magic", "setup-cell-error"):
        write(top, {f"{name}.ipynb": (FILES / f"{name}.json").read_text("utf-8")})
    cells = [
        c.source for c in nbformat.read(FILES / "bad-magic.json", 4).cells if c.cell_type == "code"
    ]
    loop = ["def cost_with_lead(*_):\n    while True: pass", *["cost_with_lead(1)"] * 5]
    write(top, {"loop.ipynb": book(cells[0], *loop, *cells[2:])})
    run = run_check("--lessons=1", "--timeout=16", "--csv=marks.csv", "--details", cwd=top)
    names = ["cost_with_lead", "tree_size", "largest_team", "private_work_needed"]
    found = {row["learner"]: row for row in rows(top / "marks.csv")}
    marks = {k: [row[f"token_arithmetic.{name}"] for name in names] for k, row in found.items()}
    return marks, found, run.stdout


def test_a_misused_magic_is_wrong_with_its_cause(lesson_one):
    assert lesson_one[0]["bad-magic"] == [PASS, FAIL, PASS, PASS]
    assert "%%time" in lesson_one[2]


def test_a_failing_first_cell_is_named_and_costs_no_marks(lesson_one):
    assert lesson_one[0]["setup-cell-error"] == [PASS] * 4
    assert "code cell 1" in lesson_one[1]["setup-cell-error"]["notes"]


def test_answers_after_an_endless_one_are_marked(lesson_one):
    assert lesson_one[0]["loop"] == [FAIL, FAIL, PASS, PASS]
