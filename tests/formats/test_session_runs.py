"""Claude Code and Codex sessions as runs, with their workers joined in."""

import json
import shutil

import pytest

from secondagent.formats.recognition import recognise
from secondagent.formats.records import joined
from secondagent.readers.traces import read_trace
from secondagent.readers.triage import triage
from tests.readers.test_usage_cases import CASES
from tests.readers.test_usage_logs import at, event, spawned_by
from tools.example_logs import write_lines


def runs_in(folder):
    files = sorted(folder.rglob("*.jsonl"))
    return list(joined(run for path in files for run in recognise(path).module.runs(path)))


def told(run):
    return [(step.agent, step.text) for step in run.steps]


def line(second, role, content, agent=None, **rest):
    who = {"sessionId": "s", "isSidechain": bool(agent), "agentId": agent, "uuid": f"u{second}"}
    return {"type": role, "timestamp": at(second), "message": {"content": content}} | who | rest


def test_each_worker_follows_the_call_that_started_it(tmp_path):
    calls = [{"type": "tool_use", "id": n, "name": "Agent", "input": {"prompt": n}} for n in "XY"]
    results = [{"type": "tool_result", "tool_use_id": n, "content": f"did {n}"} for n in "XY"]
    queued = {"type": "queued_command", "prompt": "hurry"}
    lead = [
        line(0, "user", "task"),
        line(1, "assistant", calls),
        {
            "type": "progress",
            "sessionId": "s",
            "data": {"agentId": "x", "message": line(4, "assistant", "x done")},
        },
        line(6, "user", results, toolUseResult={"agentId": "gone"}),
        {"type": "attachment", "sessionId": "s", "attachment": queued},
        line(7, "assistant", "all done"),
    ]
    write_lines(tmp_path / "s.jsonl", lead)
    shutil.copy(tmp_path / "s.jsonl", tmp_path / "copy.jsonl")
    for name, start in [("x", 2), ("y", 3)]:
        own = [
            line(start, "user", name.upper(), name),
            line(start + 2, "assistant", f"{name} done", name),
        ]
        write_lines(tmp_path / f"s/subagents/agent-{name}.jsonl", own)
    (run,) = runs_in(tmp_path)
    assert told(run) == [
        ("user", "task"),
        ("lead", 'Agent({"prompt": "X"})'),
        ("lead", "X"),
        ("worker 1", "x done"),
        ("lead", 'Agent({"prompt": "Y"})'),
        ("lead", "Y"),
        ("worker 2", "y done"),
        ("user", "hurry"),
        ("lead", "all done"),
    ]
    assert (run.id, run.task, run.steps[1].result) == ("s", "task", "did X")
    assert run.notes[0].startswith("1 worker ")


def test_teammates_keep_their_names():
    (run,) = runs_in(CASES / "team")
    assert [step.agent for step in run.steps] == ["lead", "cook2", "cook3"]


@pytest.mark.parametrize("stamps", [(1, 2), (10, 10)], ids=["original", "at the fork"])
def test_a_codex_worker_does_not_repeat_its_parent_but_may_repeat_itself(tmp_path, stamps):
    def say(second, role, text):
        content = [{"type": "text", "text": text}]
        return event("response_item", second, type="message", role=role, content=content)

    def history(first, second):
        return [say(first, "user", "task"), say(second, "assistant", "plan")]

    write_lines(
        tmp_path / "p.jsonl",
        [event("session_meta", 0, id="p"), *history(1, 2), say(20, "assistant", "end")],
    )
    own = [
        say(11, "user", "brief"),
        *(say(n, "assistant", t) for n, t in enumerate(["a", "a", "plan"], 12)),
    ]
    write_lines(
        tmp_path / "c.jsonl",
        [event("session_meta", 10, id="c", **spawned_by("p")), *history(*stamps), *own],
    )
    with (tmp_path / "c.jsonl").open("a") as file:
        file.write('{"half')
    (run,) = runs_in(tmp_path)
    assert [text for _, text in told(run)] == ["task", "plan", "brief", "a", "a", "plan", "end"]
    assert "damaged" in run.notes[0]


@pytest.mark.parametrize(
    ("name", "runs", "speakers"), [("claude-team", 1, 6), ("claude-solo", 1, 2), ("codex", 4, 3)]
)
def test_no_call_result_or_words_of_a_real_log_vanish(public_data, name, runs, speakers):
    folder = public_data / "logs" / name
    found = runs_in(folder)
    steps = [step for run in found for step in run.steps]
    assert (len(found), len({step.agent for step in steps})) == (runs, speakers)
    blocks = []
    for path in folder.rglob("*.jsonl"):
        for record in map(json.loads, path.read_bytes().splitlines()):
            item = (
                record["payload"]
                if record["type"] == "response_item"
                else record.get("message", {})
            )
            content = item.get("content") or item.get("summary") or [item]
            blocks += [{"text": content}] if isinstance(content, str) else content
    calls = [b for b in blocks if b.get("type", "").endswith(("tool_use", "_call"))]
    assert len(calls) == sum(step.action == "call" for step in steps) > 0
    everything = "\n".join(f"{step.text}\n{step.result}" for step in steps)
    words = [
        block.get(key) for block in blocks for key in ("text", "thinking", "content", "output")
    ]
    assert [w for w in words if isinstance(w, str) and w.strip() not in everything] == []


def test_a_result_that_its_tool_also_recorded_as_a_list_is_kept(tmp_path):
    call = {"type": "tool_use", "id": "1", "name": "search", "input": {}}
    found = [{"type": "text", "text": "found"}]
    result = {"type": "tool_result", "tool_use_id": "1", "content": found}
    lines = [line(1, "assistant", [call]), line(2, "user", [result], toolUseResult=found)]
    write_lines(tmp_path / "s.jsonl", lines)
    ((step,),) = (run.steps for run in runs_in(tmp_path))
    assert step.result == "found"


def test_two_sessions_in_one_file_have_ids_of_their_own(tmp_path):
    lines = [line(1, "user", "begin"), line(2, "user", "go on", sessionId="resumed")]
    write_lines(tmp_path / "resumed.jsonl", lines)
    assert len({trace.id for trace in triage(tmp_path).traces}) == 2


def test_a_renamed_session_keeps_its_id_beside_its_workers(tmp_path):
    write_lines(tmp_path / "monday.jsonl", [line(1, "user", "task")])
    write_lines(tmp_path / "agent-x.jsonl", [line(n, "assistant", "work", "x") for n in (2, 3)])
    assert read_trace(tmp_path).id == read_trace(tmp_path / "monday.jsonl").id
