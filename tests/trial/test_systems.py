"""Trials of the user's own commands and functions."""

import asyncio
import json
import sys
import threading
from contextlib import suppress

import psutil
import pytest
from click.testing import CliRunner

from secondagent.cli import app
from secondagent.readers.outcomes import read_outcomes
from secondagent.readers.trials import read_trial
from secondagent.trial.systems import compare_systems

TASKS = [{"task": f"t{n}", "prompt": f"{n}", "expected": 2 * n} for n in range(1, 4)]


def double(prompt):
    return {"reply": 2 * int(prompt), "tokens": 100, "usd": 0.25}


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tasks.json").write_text(json.dumps(TASKS))
    return tmp_path / "trial.jsonl"


@pytest.fixture
def script(tmp_path):
    def write(name, code):
        (path := tmp_path / f"my {name}.py").write_text(f"import sys\n{code}", encoding="utf-8")
        return f'"{sys.executable}" -S "{path}"'

    return write


def trial(*more):
    fixed = ["trial", "--task-file=tasks.json", "--out=trial.jsonl", "--repeats=1", "--yes"]
    return CliRunner().invoke(app, [*fixed, *map(str, more)], catch_exceptions=False)


def test_two_commands_go_into_outcomes_with_their_costs(out, script):
    usage = """print('SECONDAGENT_USAGE {"tokens": 50, "usd": 0.25}', file=sys.std%s)\n"""
    good = script("good", "print(2 * int(input()))\n" + usage % "err" + usage % "out")
    frail = script("frail", usage % "err" + "print(2, flush=True); 1 / (int(input()) - 1)")
    assert trial("--system", f"solo={good}", "--system", f"team={frail}").exit_code == 0
    found = read_trial(out)
    solo, team = (rows for _, rows in found.details.groupby("system"))
    assert solo.passed.all() and set(solo.usd) == {0.5} and set(solo.tokens) == {100}
    crash = team.iloc[0]
    assert (crash.reply, crash.passed, crash.fault, crash.usd) == ("2", False, "crashed", 0.25)
    assert crash.seconds > 0 and "ZeroDivisionError" in crash.message
    assert "team 1" in found.warnings()[0]
    assert read_outcomes(out).systems["team"].failure_rate.value == 1
    assert "good.py" not in out.read_text()


def test_a_prompt_arrives_as_it_is(out, script):
    prompt = 'é 日本 "$(echo hi)" `x` %PATH% & > no.txt\nsecond line'
    echo = script("echo", "print(sys.stdin.read())")
    found = compare_systems({"echo": echo}, [{"prompt": prompt}], out, repeats=1, grader=str_equal)
    assert list(found.outcomes.passed) == [True] and not (out.parent / "no.txt").exists()


def str_equal(prompt, reply, expected):
    return prompt == reply


def test_a_time_out_ends_the_children_too(out, script):
    code = """import subprocess, time
sleep = [sys.executable, "-S", "-c", "import time; time.sleep(100)"]
print(*(subprocess.Popen(sleep, start_new_session=s).pid for s in (True, False)), flush=True)
time.sleep(100)"""
    found = compare_systems({"slow": script("slow", code)}, TASKS[:1], out, repeats=1, timeout=2)
    [run] = found.details.itertuples()
    assert (run.passed, run.fault) == (False, "timed out") and run.seconds >= 2
    children = run.reply.split()
    assert len(children) == 2
    for child in children:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(int(child))
            _, alive = psutil.wait_procs([process], timeout=0.5)
            assert not alive or process.status() == psutil.STATUS_ZOMBIE


def test_endless_output_is_a_crash(out, script, monkeypatch):
    monkeypatch.setattr("secondagent.trial.system_runs.MOST_OUTPUT", 1000)
    noisy = script("noisy", "import time\nwhile True: print('2\\n' * 900); time.sleep(0.01)")
    found = compare_systems({"noisy": noisy}, TASKS[:1], out, repeats=1)
    assert list(found.details.fault) == ["crashed"]


def test_systems_take_turns_and_resume_without_repeating(out):
    calls = []
    systems = {name: lambda p, name=name: calls.append(name + p) or "2" for name in "ab"}
    for cap in (3, 3, 100, 100):
        found = compare_systems(systems, TASKS, out, repeats=2, max_calls=cap)
        assert len(calls) == len(found.outcomes) == min(cap, 12)
    assert " ".join(calls) == "a1 b1 b2 a2 a3 b3 b1 a1 a2 b2 b3 a3"
    assert found.outcomes.usd.isna().all() and found.outcomes.tokens.isna().all()
    assert read_outcomes(found).tasks == 3


@pytest.mark.parametrize("cap", [{"max_usd": 1.1}, {"max_tokens": 450}])
def test_what_systems_report_is_capped_across_runs(out, cap):
    for _ in range(2):
        assert len(compare_systems({"a": double}, TASKS, out, **cap).outcomes) == 4


def test_functions_of_every_kind_run_beside_a_running_event_loop(out):
    async def awaited(prompt):
        return double(prompt)

    release = threading.Event()
    systems = {
        "plain": double,
        "async": awaited,
        "own loop": lambda prompt: asyncio.run(awaited(prompt)),
        "raises": lambda prompt: next(iter([])),
        "exits": sys.exit,
        "hangs": lambda prompt: release.wait(60),
    }

    async def notebook():
        return compare_systems(systems, TASKS[:1], out, repeats=1, timeout=1)

    found = asyncio.run(notebook()).outcomes
    release.set()
    assert list(found.system) == list(systems) and list(found.passed) == [True] * 3 + [False] * 3
    assert list(found.fault[3:]) == ["crashed", "crashed", "timed out"]


def test_a_mended_grader_regrades_and_runs_nothing_again(out, script):
    system = script("count", "open('count', 'a').write('x'); print('about', 2 * int(input()))")
    arguments, grader = ["--system", f"a={system}"], out.with_name("grade.py")
    assert "among other words" in trial(*arguments).stdout
    grader.write_text("def grade(prompt, reply, expected): return 0.5")
    assert "True or False" in trial(*arguments, "--grader", grader).stderr
    grader.write_text("def grade(prompt, reply, expected): return reply.endswith(expected)")
    assert "3 saved grades" in trial(*arguments, "--grader", grader).stdout
    assert list(read_trial(out).outcomes.passed) == [True] * 3
    assert out.with_name("count").read_text() == "xxx"


def test_a_system_that_keeps_crashing_stops_the_trial(out):
    found = compare_systems({"a": double, "b": lambda prompt: 1 / 0}, TASKS, out)
    assert (found.outcomes.system == "b").sum() == 10


@pytest.mark.parametrize("returned", [None, {"reply": "2", "cost": 1}, {"reply": "2", "usd": -1}])
def test_a_badly_connected_function_is_not_graded(out, returned, capsys):
    found = compare_systems({"a": lambda prompt: returned}, TASKS, out)
    assert found.outcomes.empty and len(found.errors) == 1
    assert "must return text" in capsys.readouterr().err


def test_a_usage_line_that_cannot_be_read_stops_the_trial(out, script):
    result = trial("--system", "a=" + script("a", "print('SECONDAGENT_USAGE 12 tokens')"))
    assert result.exit_code == 1 and "must report" in result.stderr


def test_another_time_limit_is_another_trial(out):
    compare_systems({"a": double}, TASKS, out, max_calls=1)
    with pytest.raises(ValueError, match="timeout was 300"):
        compare_systems({"a": double}, TASKS, out, timeout=5)


def test_other_systems_or_tasks_are_named_in_words(out):
    compare_systems({"a": double}, TASKS, out, max_calls=1)
    with pytest.raises(ValueError, match="systems or their commands differ"):
        compare_systems({"a": str}, TASKS, out)
    with pytest.raises(ValueError, match="tasks differ"):
        compare_systems({"a": double}, TASKS[::-1], out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--system", "python a.py"], "NAME=COMMAND"),
        (["--system", "a=x", "--system", "a=y"], "Two systems"),
        (["--system", "a=no-such-program"], "no program"),
        (["--system", "a=python a.py | tail"], "without a shell"),
        (["--system", "a=python 'a.py"], "open quote"),
        (["--system", "a=python", "--team", "3"], "--team does not go with --system"),
        ([], "Give --system"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(out, options, message):
    result = trial(*options)
    assert result.exit_code and message in result.stderr and not out.exists()
