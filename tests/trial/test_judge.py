"""The model judge, against a scripted server on this computer."""

import json
import re

import pytest
from click.testing import CliRunner

from secondagent.cli import app
from secondagent.readers.labels import save_label
from secondagent.readers.traces import Step, Trace
from secondagent.readers.triage import triage
from secondagent.trial.judge import MOST_CHARACTERS, judge
from secondagent.trial.server_runner import OUT_OF_TOKENS
from tests.trial.stand_in import StandIn, completion

FLAG = (
    '```json\n{"modes": [{"mode": "2.6", "step": 2, "why": "Says one thing, does another."}]}\n```'
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "runs").mkdir()
    for number in range(50):
        (tmp_path / "runs" / f"{number:02}.txt").write_text(f"A: job {number}\nB: done")
    return tmp_path / "runs"


@pytest.fixture
def server():
    """It flags runs 0 to 17, and 20 and 21."""

    def answer(request):
        number = int(re.search(r"job (\d+)", json.dumps(request))[1])
        return completion(FLAG if number < 18 or number in (20, 21) else '{"modes": []}')

    with StandIn() as server:
        server.answer = answer
        yield server


def judged(folder, server, **options):
    out = folder.parent / "judge.jsonl"
    return judge(triage(folder), base_url=server.url, model="m", out=out, **options)


def test_it_is_unvalidated_until_scored_against_labels(folder, server):
    found, labels = judged(folder, server), folder.parent / "labels.json"
    assert (len(found.judge.modes), found.judge.modes["2.6"].runs) == (14, 20)
    assert "(unvalidated)" in repr(found)
    assert found.reader("2.6", judge=True, labels=labels).position.value == 2
    for number, trace in enumerate(found.traces[:40]):
        save_label(labels, trace, ["2.6"] * (number < 20))
    found = judged(folder, server, labels=labels)
    score = found.judge.scores["2.6"]
    assert score[:4] == (20, 18, 20, 2)
    assert score.kappa == pytest.approx((0.9 - 0.5) / 0.5)
    assert score.corrected.value == pytest.approx((0.4 - 0.1) / (0.9 - 0.1))
    assert score.corrected.low < 0.3 and score.corrected.high > 0.45
    assert found.judge.scores["1.1"].corrected is None
    assert "(unvalidated)" not in repr(found)
    assert len(server.requests) == 50


@pytest.mark.parametrize(
    "reply",
    ["Looks fine.", '{"modes": ["2.6"]}', FLAG.replace("2.6", "4.1"), FLAG.replace(": 2,", ": 3,")],
)
def test_an_unusable_reply_is_not_a_clean_run(folder, server, reply):
    server.answer = lambda request: completion(reply if "job 7" in json.dumps(request) else FLAG)
    found = judged(folder, server).judge
    assert (found.runs, found.modes["2.6"].runs) == (49, 49)


def test_a_long_run_is_cut_to_fit_and_keeps_every_step(tmp_path, server):
    (file := tmp_path / "long.txt").write_text(f"A: job 1 {'x' * 300_000}\nB: the end")
    found = judged(file, server)
    [sent] = map(json.dumps, server.requests)
    assert len(sent) < 1.1 * MOST_CHARACTERS and "the end" in sent
    assert "1 long run" in repr(found)


def test_the_command_asks_first_keeps_to_its_cap_and_resumes(folder, server):
    out = str(folder.parent / "judge.jsonl")
    command = ["traces", str(folder), "--json", "--base-url", server.url, "--model", "m"]
    for unasked in [*command, "--yes"], [*command, "--out", out]:
        assert CliRunner().invoke(app, unasked).exit_code
    assert not server.requests
    for cap, status in (10, 1), (50, 0):
        result = CliRunner().invoke(app, [*command, "--out", out, "-y", "--max-calls", str(cap)])
        assert (result.exit_code, len(server.requests)) == (status, cap)
        assert json.loads(result.stdout)["judge"]["runs"] == cap


def test_a_run_is_sent_once_unless_it_has_changed(tmp_path, server):
    def ask(jobs, **options):
        runs = [Trace(id, id, (Step("A", "say", f"job {n}"),) * 2, "") for id, n in jobs.items()]
        out = tmp_path / "judge.jsonl"
        found = judge(triage(runs), base_url=server.url, model="m", out=out, **options).judge
        return found.runs, [trace.id for trace in found.modes["2.6"].traces], found.stopped

    runs, flagged, stopped = ask({"a": 1, "b": 2}, max_calls=1)
    assert (runs, flagged) == (1, ["a"]) and "--max-calls" in stopped
    assert ask(jobs := {"a": 1, "b": 30, "c": 3}) == (3, ["a", "c"], None)
    assert ask(jobs, confirm=pytest.fail)[2] is None and len(server.requests) == 3
    assert ask({"a": 31}) == (1, [], None)
    server.answer = lambda request: completion("Half a", finish="length")
    assert ask({"d": 4}) == (0, [], OUT_OF_TOKENS)


@pytest.mark.parametrize("name", ["parallel", "reply_tokens", "timeout", "max_calls"])
def test_an_impossible_limit_is_named(folder, server, name):
    with pytest.raises(ValueError, match=name):
        judged(folder, server, **{name: -1})
