"""Lesson 14's files are what their generator gives, and each planted finding is clear."""

import re

import nbformat
import pandas as pd
import pytest

from secondagent.checks import NotYet, find_exercise
from secondagent.formats.compression import content
from secondagent.models.decision import Decision
from secondagent.readers.course import DATA
from secondagent.readers.measurements import with_outcomes
from secondagent.readers.outcomes import read_outcomes
from secondagent.readers.scenario import read_scenario
from secondagent.readers.triage import triage
from secondagent.readers.usage import read_usage
from tests.answers.case_to_solve import TEAM, WRONG, ignored, lines, repeated
from tools.example_case import case_files
from tools.rebuild import ROOT

CASE = DATA / "case"
GRADED = [CASE / "one_agent.csv", CASE / "orchestrator.csv"]
SPOILERS = re.compile(r"history|refund|twice|time-?out|timed out|\b1\.3\b|replay", re.I)
# The words of the model memo, and the output that they report.
MEMO = {
    "got 34% wrong": "one agent      0.338",
    "22 points (95% interval 12 to 32)": "22 points more often (12 to 32)",
    "(10,000 to 58,000)": "$10,000 to $58,000",
    "23 of the 37 mistakes": "88% fail, against 6%; 23 failures",
    "about 9,500 dollars a month": "$9,500 more",
    "The history worker is 81%": "46.76   0.81",
    "about 150 claims": "trial, on about 150 claims",
    "overpaid 15,000 dollars": "overpaid by $15,343",
    "roughly 180,000 dollars a month": "orchestrator: overpays about $181,000",
    "about a sixth": "break even if 18%",
}


def cells_of(folder):
    return nbformat.read(ROOT / folder / "14_a_case_to_solve.ipynb", as_version=4).cells


def test_the_files_are_what_the_generator_gives():
    for name, text in case_files().items():
        unchanged = content(CASE / name, 10**8) == text.encode()  # a diff would take minutes
        assert unchanged, name
    assert sum(path.stat().st_size for path in CASE.iterdir()) < 1_000_000


def test_the_first_impression_and_the_fair_comparison_disagree():
    outcomes = read_outcomes(GRADED)
    solo, team = (outcomes.systems[name].failure_rate for name in ("one agent", "orchestrator"))
    pair = outcomes.pair("one agent", "orchestrator")
    assert solo.value < team.low
    assert pair.better == "orchestrator"
    assert pair.p_value < 0.001


def test_triage_finds_the_planted_runs_and_tells_harmful_from_harmless():
    modes = triage(CASE / "orchestrator.jsonl.gz", GRADED[1]).modes
    rare, common = modes["1.3"], modes["2.5"]
    tasks = pd.read_csv(GRADED[1], index_col="trace").task
    for mode, planted in (rare, repeated()), (common, ignored()):
        assert {tasks[trace.title] for trace in mode.traces} == {*planted[planted].index}
    assert rare.with_lead.rate.low > 5 * rare.without.rate.high
    assert rare.with_lead.failed > rare.without.failed
    assert common.runs > 5 * rare.runs
    assert common.with_lead.rate.value == pytest.approx(common.without.rate.value, abs=0.02)


@pytest.mark.parametrize("table", GRADED, ids=lambda path: path.stem)
def test_the_tables_dollars_are_those_of_the_traces(table):
    rows = pd.read_csv(table, index_col="trace")
    sessions = read_usage(table.with_suffix(".jsonl.gz")).by_session
    assert sessions.usd.to_dict() == pytest.approx(rows.usd.to_dict(), abs=1e-4)


def test_every_failure_has_one_of_the_memos_three_causes():
    ratio = TEAM.paid / TEAM.due
    missed = lines().str.contains("Schedule C") & ~lines().str.contains("under schedule C")
    limit = lines().str.contains("UsageLimitExceeded")
    causes = [repeated() & (ratio > 1.5), missed & ratio.between(1.01, 1.5), limit & (ratio == 0)]
    assert [cause.sum() for cause in causes] == [23, 10, 4]
    assert sum(causes).tolist() == (~TEAM.passed).tolist()


def test_the_verdict_is_settled():
    decision = Decision(with_outcomes(read_scenario(CASE / "stakes.toml"), GRADED))
    assert (decision.best, decision.verdict) == ("orchestrator", "choose")


def test_the_memo_agrees_with_the_analysis():
    cells = cells_of("solutions")
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    printed = "\n".join(output.get("text") or output.data["text/plain"] for output in outputs)
    assert [words for words in MEMO if words not in cells[-1].source] == []
    assert [output for output in MEMO.values() if output not in printed] == []


@pytest.mark.parametrize("folder", ["notebooks", "exercises"])
def test_the_lesson_and_the_exercises_keep_the_secrets(folder):
    assert not SPOILERS.search("\n".join(cell.source for cell in cells_of(folder)))


@pytest.mark.parametrize("name", WRONG)
def test_a_check_keeps_the_secrets(name):
    for answer in WRONG[name].values():
        with pytest.raises(NotYet) as raised:
            find_exercise(f"case_to_solve.{name}").judge(answer)
        assert not SPOILERS.search(str(raised.value).splitlines()[0])
        assert "should give" not in str(raised.value)
