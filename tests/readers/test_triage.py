import gzip
import hashlib
import json
import random
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import binomtest

from secondagent.cli import app
from secondagent.readers.course import DATA
from secondagent.readers.traces import Step, Trace, read_trace
from secondagent.readers.triage import triage
from tools.example_traces import run, write_lesson_runs

EXPORTS = Path(__file__).parents[1] / "formats" / "fixtures"


def save(file, *planted):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(run(random.Random(file.name), planted)))
    return file


@pytest.fixture
def folder(tmp_path):
    """Twenty runs, of which the first eight go unchecked."""
    for number in range(20):
        save(tmp_path / "runs" / f"r{number}.json", "no check" if number < 8 else "plain")
    return tmp_path / "runs"


def results(**changes):
    names = [f"r{number}" for number in range(20)]
    return pd.DataFrame({"trace": names, "passed": [n >= 9 for n in range(20)]} | changes)


@pytest.mark.parametrize(
    ("kind", "leads"),
    [
        ("same call again", [("1.3", 3)]),
        ("warning never mentioned", [("2.5", 6)]),
        ("no check", [("3.2", 6)]),
        ("change after the last check", [("3.2", 8)]),
        ("plain", []),
        ("tests fail, edit, tests pass", []),
        ("polls a job", []),
        ("commits after the check", []),
    ],
)
def test_a_lead_points_at_its_step(tmp_path, kind, leads):
    [trace] = triage(save(tmp_path / "a.json", kind)).traces
    assert [lead[:2] for lead in trace.leads] == leads


@pytest.mark.parametrize("kind", ["stopped with a limit's message", "cut off with no message"])
def test_running_on_to_the_limit(tmp_path, kind):
    [trace] = triage(save(tmp_path / "a.json", kind)).traces
    assert [lead[:2] for lead in trace.leads] == [("1.5", len(trace.steps))]


@pytest.mark.parametrize(("total", "steps"), [("1,110", []), ("810", [2])])
def test_the_result_that_a_total_leaves_out(total, steps):
    calls = [Step("Lead", "read", f"worker({n})", f"{x}") for n, x in enumerate([210, 300, 600])]
    trace = Trace("a", "a", (*calls, Step("Lead", "say", f"In all {total}.")), "")
    assert [lead.step for lead in triage(trace).traces[0].leads] == steps


def leads(*steps):
    return [lead[:2] for lead in triage(Trace("a", "a", steps, "")).traces[0].leads]


@pytest.mark.parametrize(("speaker", "found"), [("system", [("1.3", 3)]), ("user", [])])
def test_only_a_person_can_ask_for_a_change_again(speaker, found):
    refund, check = Step("A", "write", "refund(7)"), Step("A", "check", "verify(7)")
    assert leads(refund, Step(speaker, "say", "You pay."), refund, check) == found


def test_one_short_reply_to_every_nudge_is_repetition():
    nudge, reply = Step("user", "say", "Please go on."), Step("A", "say", "All covered.")
    assert leads(*[nudge, reply] * 5) == [("1.3", 6)]
    assert leads(*[nudge, reply] * 2) == []
    looks = (Step("A", "read", f"open({number})") for number in range(3))
    assert leads(*(step for look in looks for step in (nudge, look, reply))) == []


def test_an_error_is_a_workers_result_only_if_a_worker_ran():
    call = Step("Lead", "read", "research(north)", "Error: found 1 problem while parsing input")
    work, end = Step("Scout", "read", "search(north)"), Step("Lead", "say", "Done.")
    assert (leads(call, end), leads(call, work, end)) == ([], [("2.5", 1)])


def test_a_system_is_picked_from_a_table_of_several(folder):
    both = pd.concat([results(system="team"), results(system="solo", passed=True)])
    assert triage(folder, both, system="team").modes["3.2"].with_lead.failed == 8
    assert triage(folder, both, system="solo").modes["3.2"].with_lead.failed == 0
    for table, system, cause in [
        (both, None, "--system.*'team', 'solo'"),
        (both, "taem", "'taem'.*'team', 'solo'"),
        (results(), "team", "no system"),
        (None, "team", "table"),
    ]:
        with pytest.raises(ValueError, match=cause):
            triage(folder, table, system=system)


def test_pooled_systems_are_pointed_out(folder):
    assert "pooled" not in repr(triage(folder, results(system="team")))
    assert "2 systems are pooled" in repr(triage(folder, results(system=["a", "b"] * 10)))
    assert "4 systems are pooled" in repr(triage(EXPORTS / "promptfoo.json.gz"))


def test_failures_with_no_lead_are_named(folder):
    [note] = [note for note in triage(folder, results()).notes if "no lead" in note]
    assert "1 of 9" in note and "r8.json" in note


def test_more_than_fits_in_memory_is_refused_even_if_compressed(folder, monkeypatch):
    size = sum(file.stat().st_size for file in folder.iterdir())
    monkeypatch.setattr("secondagent.readers.traces.MOST_IN_ALL", size + 1000)
    (folder / "film.mp4").write_bytes(b"x" * 2000)
    assert triage(folder).runs == 20
    (folder / "long.txt.gz").write_bytes(gzip.compress(b"A: again\n" * 200))
    with pytest.raises(ValueError, match="fewer"):
        triage(folder)


def test_a_table_is_not_read_as_a_transcript(tmp_path):
    results().to_csv(table := tmp_path / "results.csv")
    with pytest.raises(ValueError, match="is a table"):
        triage(table)


def test_the_suggested_call_gives_the_commands_report(folder):
    both = pd.concat([results(system="team"), results(system="solo", passed=True)])
    both.to_csv(table := folder / "outcomes.csv", index=False)
    arguments = ["traces", str(folder), "--outcomes", str(table), "--system", "team"]
    text = CliRunner().invoke(app, [*arguments, "--tool", "researcher=read"]).stdout
    found = eval(text.splitlines()[-1].removesuffix(".reader()"), {"triage": triage})
    assert found.graded and text.startswith(repr(found))


def test_failure_rates_beside_the_other_runs(folder):
    mode = triage(folder, results().sample(frac=1, random_state=0)).modes["3.2"]
    for group, failed, runs in (mode.with_lead, 8, 8), (mode.without, 1, 12):
        assert (group.failed, group.runs) == (failed, runs)
        assert group.rate[1:] == pytest.approx(tuple(binomtest(failed, runs).proportion_ci()))


def test_repeats_of_a_task_are_not_fresh_evidence(folder):
    apart = triage(folder, results()).modes["3.2"].with_lead
    repeated = triage(folder, results(task=[n // 4 for n in range(20)])).modes["3.2"].with_lead
    assert repeated.rate.low == pytest.approx(binomtest(2, 2).proportion_ci().low)
    assert repeated.rate.low < apart.rate.low


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (results()[1:], "no row.*r0.json"),
        (pd.concat([results(), results()[:1]]), "several rows.*r0.json"),
        (results().replace("r3", "r33"), "no run.*r33.*no row.*r3.json"),
        (results().replace("r3", "other/r3"), "no run.*other/r3"),
        (results().drop(columns="trace"), "column called trace"),
        (results(passed=[True] * 19 + [None]), "neither"),
        (results(task=[*results().trace[::-1]]).rename(columns={"trace": "run"}), "disagree"),
    ],
)
def test_a_table_that_does_not_match_is_refused(folder, table, cause):
    with pytest.raises(ValueError, match=cause):
        triage(folder, table)


def test_namesakes_need_their_folders(tmp_path):
    save(tmp_path / "one" / "a.json", "no check")
    save(tmp_path / "team" / "a.json")
    with pytest.raises(ValueError, match="several runs"):
        triage(tmp_path, pd.DataFrame({"trace": ["a", "a"], "passed": [1, 0]}))
    found = triage(tmp_path, pd.DataFrame({"trace": ["team\\a.json", "one/a"], "passed": [1, 0]}))
    assert found.modes["3.2"].with_lead.failed == 1


def test_each_file_is_used_once_or_named(folder):
    (folder / "packed.json.gz").write_bytes(gzip.compress((folder / "r0.json").read_bytes()))
    strays = {"broken.json": "[{", "README.md": "Runs\n\nof Monday", "plot.png": ""}
    strays["notes.md"] = "# Runs\nUsage: one\nOwner: two"
    strays["auth.json"] = '{"key": "SECRET"}'
    strays["account.json"] = '{"type": "account", "key": "SECRET"}'
    for name, text in strays.items():
        (folder / name).write_text(text)
    found = triage([folder, folder / "r1.json"])
    assert (found.runs, found.modes["3.2"].runs) == (21, 9)
    assert all(name in repr(found) for name in strays)
    assert "SECRET" not in repr(found) + repr(found.traces)


@pytest.mark.parametrize("order", [1, -1])
def test_a_named_file_counts_as_named_wherever_its_folder_comes(folder, order):
    (notes := folder / "notes.txt").write_text("No speakers\n\nat all")
    (broken := folder / "broken.json").write_text("[{")
    assert (triage(folder).runs, triage([folder, notes][::order]).runs) == (20, 21)
    with pytest.raises(ValueError, match=r"broken\.json.*line 1"):
        triage([folder, broken][::order])


def test_the_user_can_say_what_a_tool_does(folder):
    assert "researcher" in repr(triage(folder))
    assert triage(folder, tools={"bash": "read"}).modes["3.2"].runs == 20
    for tools in {"bsh": "read"}, {"bash": "test"}:
        with pytest.raises(ValueError, match=r"bsh|test"):
            triage(folder, tools=tools)


def test_a_lead_opens_in_the_reader_at_its_step(folder, tmp_path):
    reader = triage(folder).reader("3.2", labels=tmp_path / "labels.json")
    assert (len(reader.traces), reader.position.value) == (8, 6)
    assert "lead at step 6" in reader.feedback.value
    assert reader.trace.id == read_trace(folder / "r0.json").id


def test_a_mistyped_file_names_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(FileNotFoundError, match=r"mondy\.json") as refusal:
        read_trace("mondy.json")
    assert str(folder) in str(refusal.value)


@pytest.mark.parametrize("name", ["langgraph.jsonl.gz", "openai_agents.jsonl.gz"])
def test_exported_spans_are_joined_to_a_table_by_trace_id(name):
    names = [trace.title for trace in triage(EXPORTS / name).traces]
    found = triage(EXPORTS / name, pd.DataFrame({"trace_id": names, "passed": False}))
    assert [(mode.runs, mode.without.failed) for mode in found.modes.values()] == [
        (0, len(names))
    ] * 4


def test_an_evaluations_own_grades_are_its_outcomes():
    found = triage(EXPORTS / "inspect_small.eval")
    scores = [[*trace.grade.scores.values()] for trace in found.traces]
    others = found.modes["1.3"].without
    assert (others.runs - others.failed, others.failed) == (scores.count([1]), scores.count([0]))
    assert 0 < others.runs < found.runs and f"of {others.runs} graded" in repr(found)
    with pytest.raises(ValueError, match="own grades"):
        triage(found.traces, EXPORTS / "inspect_large.json.gz")


def test_a_sessions_label_is_found_alone_and_in_its_folder(tmp_path):
    for session in ("a" * 36, "b" * 36):
        said = {"role": "user", "content": f"Go {session}"}
        text = json.dumps({"type": "user", "sessionId": session, "uuid": session, "message": said})
        (tmp_path / f"{session}.jsonl").write_text(text)
    # As release 0.2.0 named it in a labels file.
    id = f"own-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    assert read_trace(tmp_path / f"{session}.jsonl").id == triage(tmp_path).traces[1].id == id


def test_names_stay_text(tmp_path):
    steps = (Step("A", "write", "<b>\x1b[2J(x)"),)
    found = triage(Trace("a", "<script>\x1b[2J", steps, ""))
    assert "<script>" not in found._repr_html_() and "\x1b" not in repr(found)


def test_the_command(folder):
    results().to_csv(table := folder / "outcomes.csv", sep=";", index=False)
    arguments = ["traces", str(folder), "--outcomes", str(table)]
    report = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert report["runs"] == 20
    assert {code: mode["runs"] for code, mode in report["modes"].items() if mode["runs"]} == {
        "3.2": 8
    }
    assert report["modes"]["3.2"]["with_lead"]["rate"]["value"] == 1
    assert len(report["modes"]) + len(report["not_looked_for"]) == 14
    text = CliRunner().invoke(app, arguments).stdout
    assert "fail more" in text and "2.6" in text and "Left out" not in text
    refused = CliRunner().invoke(app, ["traces", str(folder / "absent")])
    assert (refused.exit_code, "absent" in refused.stderr) == (1, True)


def test_the_lessons_runs_are_the_generators(tmp_path):
    write_lesson_runs(tmp_path)
    for file in tmp_path.iterdir():
        assert file.read_text() == (DATA / "traces" / file.name).read_text()
