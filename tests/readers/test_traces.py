import hashlib
import html
import json
import re
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondagent.formats import plain_runs
from secondagent.formats.messages import ACTIONS
from secondagent.formats.transcripts import MOST_STEPS
from secondagent.readers import public_traces as public
from secondagent.readers.course import table
from secondagent.readers.traces import Step, Trace, course_trace, course_traces, read_trace

COURSE = course_traces()
CONSTRUCTED = [trace for trace in COURSE if trace.id.startswith("t")]
HELD_OUT = [course_trace(f"x{n}") for n in range(1, 7)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="run.json"):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_trace(tmp_path / name)

    return read


def test_the_taxonomy_and_its_coverage():
    modes = table("mast_modes")
    assert modes.groupby("category", sort=False).size().tolist() == [5, 6, 3]
    assert modes.notna().all(axis=None)
    seen = Counter(mode for trace in COURSE for mode in trace.answer.modes)
    assert set(seen) == set(modes.index)
    assert min(seen.values()) >= 2
    sizes = Counter(len(trace.answer.modes) for trace in COURSE)
    assert sizes[0] >= 4
    assert sizes[2] >= 4
    assert len({trace.id for trace in COURSE}) == len(COURSE) >= 30


def test_constructed_traces_are_well_formed():
    for trace in CONSTRUCTED + HELD_OUT:
        assert 6 <= len(trace.steps) <= 12, trace.id
        assert [s.action == "finish" for s in trace.steps].index(True) == len(trace.steps) - 1
        for step in trace.steps:
            assert step.agent in trace.team, trace.id
            assert step.action in ACTIONS, trace.id
            assert not step.result or step.action in ("read", "write", "check"), trace.id


def test_answers_fit_their_traces():
    for trace in COURSE:
        answer, numbers = trace.answer, range(1, len(trace.steps) + 1)
        assert answer.decisive in (numbers if answer.modes else [None]), trace.id
        look_alikes = set(re.findall(r"\b[123]\.[1-6]\b", answer.reasoning)) - answer.modes
        assert look_alikes or len(answer.modes) > 1, trace.id
        assert all(int(n) in numbers for n in re.findall(r"[Ss]tep (\d+)", answer.reasoning))


def test_the_shape_of_a_trace_gives_nothing_away():
    failed = [trace for trace in COURSE if trace.answer.modes]
    for place in (lambda t: t.answer.decisive, lambda t: len(t.steps) - t.answer.decisive):
        assert max(Counter(map(place, failed)).values()) <= len(failed) / 3
    clean_lengths = {len(trace.steps) for trace in COURSE if not trace.answer.modes}
    assert len(clean_lengths) >= 4
    assert clean_lengths <= {len(trace.steps) for trace in failed}


def test_display_gives_the_origin_and_hides_the_answer():
    for trace in COURSE:
        for shown in (repr(trace), html.unescape(re.sub("<.*?>", "", trace._repr_html_()))):
            kind = "Constructed" if trace in CONSTRUCTED else "Recorded: a real run"
            assert kind in shown and "model-labelled" in shown
            assert trace.steps[-1].text.splitlines()[-1] in shown
            assert trace.answer.reasoning[:40] not in shown


def test_exercise_traces_have_no_answer_and_stay_out_of_the_list():
    assert all(trace.answer is None and trace not in COURSE for trace in HELD_OUT)
    with pytest.raises(ValueError, match=r"id must be one of t01 to t\d+ or r1 to r4 or x1 to x6"):
        course_trace("x7")


@given(st.text("<>&\"'$\\/ab\n", min_size=1))
def test_text_stays_text(text):
    def tags(words):
        trace = Trace(words, words, (Step(words, "read", words, words),), words, words)
        page = trace._repr_html_()
        assert not re.search(r"(?<!<span>)[$\\]", page)
        return set(re.findall(r"<(/?\w*)", page)) - {"span", "/span"}

    assert tags(text) <= tags("plain\n" * 50)


ARGUMENTS = {"cmd": "pytest"}
CALL = {"name": "run", "arguments": json.dumps(ARGUMENTS)}
ASK, REPLY = {"role": "user", "content": "Test it"}, {"role": "assistant", "content": "Done"}
USE = {"type": "tool_use", "id": "c", "name": "run", "input": ARGUMENTS}
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "Test it"}]},
    {"role": "assistant", "content": [USE]},
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "ok"}]}
        ],
    },
    REPLY,
]
FORMATS = {
    "anthropic": ANTHROPIC,
    "wrapped": {"model": "m", "messages": ANTHROPIC},
    "lines": "\n\n".join(map(json.dumps, ANTHROPIC)),
    "session log": "\n".join(json.dumps({"type": m["role"], "message": m}) for m in ANTHROPIC),
    "windows": "\ufeff" + json.dumps(ANTHROPIC, indent=2).replace("\n", "\r\n"),
    "openai chat": [
        ASK,
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": CALL}]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
        REPLY,
    ],
    "openai functions": [
        ASK,
        {"role": "assistant", "content": None, "function_call": CALL},
        {"role": "function", "name": "run", "content": "ok"},
        REPLY,
    ],
    "openai responses": [
        ASK,
        {"type": "function_call", "id": "f", "call_id": "c", **CALL},
        {"type": "function_call_output", "call_id": "c", "output": "ok"},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Done"}],
        },
    ],
    "langchain": [
        {"type": "human", "data": {"content": "Test it", "name": "user"}},
        {
            "type": "ai",
            "data": {
                "name": "assistant",
                "content": [USE],
                "tool_calls": [{"id": "c", "name": "run", "args": ARGUMENTS}],
            },
        },
        {"type": "tool", "data": {"content": "ok", "tool_call_id": "c"}},
        {"type": "ai", "data": {"content": "Done", "name": "assistant"}},
    ],
    "autogen": [
        {"source": "user", "content": "Test it", "type": "TextMessage"},
        {"source": "assistant", "content": [{"id": "c", **CALL}]},
        {"source": "assistant", "content": [{"call_id": "c", "name": "run", "content": "ok"}]},
        {"source": "assistant", "content": "Done", "type": "TextMessage"},
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Test it"}]},
        {"role": "assistant", "parts": [{"functionCall": {"name": "run", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "run", "response": "ok"}}]},
        {"role": "assistant", "parts": [{"text": "Done"}]},
    ],
}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["run.json", "run.txt"])
def test_one_run_in_every_format(read, format, name):
    assert read(FORMATS[format], name).steps == (
        Step("user", "say", "Test it"),
        Step("assistant", "check", 'run({"cmd": "pytest"})', "ok"),
        Step("assistant", "say", "Done"),
    )


def test_parallel_calls_get_their_own_outputs(read):
    calls = [{"id": id, "function": {"name": id, "arguments": ""}} for id in "ab"]
    outputs = [{"role": "tool", "tool_call_id": id, "content": id.upper()} for id in "bza"]
    steps = read([{"role": "assistant", "name": "Lead", "tool_calls": calls}, *outputs]).steps
    assert steps == (
        Step("Lead", "read", "a()", "A"),
        Step("Lead", "read", "b()", "B"),
        Step("tool", "say", "Z"),
    )


def test_system_prompt_thoughts_images_and_bookkeeping(read):
    blocks = [{"type": "thinking", "thinking": "Hm \ud83d"}, {"type": "image", "source": "AAAA"}]
    echo = {"type": "event_msg", "payload": {"type": "agent_reasoning", "text": "Hm"}}
    messages = [{"role": "assistant", "content": blocks}, echo, {"type": "usage", "tokens": 4}]
    trace = read({"system": "Be brief", "messages": messages})
    assert [(step.action, step.text) for step in trace.steps] == [
        ("say", "Be brief"),
        ("think", "Hm ?"),
        ("say", "[image]"),
    ]
    assert "not messages: 2." in trace.origin


def test_the_courses_own_steps_can_be_written_as_json(read):
    assert read([vars(step) for step in COURSE[0].steps]).steps == COURSE[0].steps


@pytest.mark.parametrize(
    "prefix",
    [
        "{}: ",
        "**{}:** ",
        "**{}**: ",
        "[10:02:11] {}: ",
        "{} (to all):\n\n",
        "[{}]: ",
        "\x1b[32m{}\x1b[0m: ",
    ],
)
def test_speakers_in_plain_text(read, prefix):
    first = "Here it is:\n```\nname: x\n```\nNote: untested\nKeyError: 'a'"
    text = f"{prefix.format('Coder')}{first}\n\n{prefix.format('Code Reviewer')}Fine: merge it\n"
    assert read(text, "run.md").steps == (
        Step("Coder", "say", first),
        Step("Code Reviewer", "say", "Fine: merge it"),
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a\nb\n\nPlan: c\n", ["a\nb", "Plan: c"]), ("[start]\nb\n", ["[start]", "b"])],
)
def test_plain_text_without_speakers(read, text, expected):
    assert [step.text for step in read(text, "run.log").steps] == expected


def test_ids_follow_contents_and_not_names(read):
    first, other = read("A: one\nB: two", "t01.txt"), read("A: one\nB: three", "t01.txt")
    assert first.id == read("A: one\r\nB: two", "copy.txt").id
    assert len({first.id, other.id, "t01"}) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no messages"),
        ("[]", "no messages"),
        ('{"role": "a", "content": "b"}\n{"role": ', "broken at line 2"),
        ('[{"role": "a", "content": "b"}, {"price": 3}]', "entry 2 is not a message"),
        ("[1, 2]", "entry 1 is not a message"),
        ('{"messages": ["a", 2]}', "entry 2 is not a message"),
        ('{"system": "Be brief", "messages": ["a", 2]}', "entry 2 is not a message"),
        ('{"messages": ["a"]}\n{"messages": ["b"]}', "2 runs"),
        ('[{"messages": ["a"]}, {"messages": ["b"]}]', "2 runs"),
        pytest.param("[" * 200_000, "nested", id="deep"),
        (b"PK\x03\x04\x00", "UTF-8"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=rf"run\.json.*{cause}"):
        read(content)


def test_limits(read, monkeypatch):
    longest = read(["a"] * MOST_STEPS)
    assert len(longest.steps) == MOST_STEPS
    assert "19,960 more steps" in repr(longest)
    with pytest.raises(ValueError, match="over 20,000 steps"):
        read(["a"] * (MOST_STEPS + 1))
    monkeypatch.setattr(plain_runs, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="limit"):
        read(["eleven bytes"])


def record(id, system, benchmark, trace, modes, votes):
    """A made-up record in the public file's schema, with votes on its second mode."""
    annotations = [
        {"failure mode": f"1.{n} Name {chr(96 + n)} \n\nIts definition."}
        | {f"annotator_{i}": n == 2 and vote for i, vote in enumerate(votes, 1)}
        for n in range(1, modes + 1)
    ]
    return {
        "round": "Round 1",
        "mas_name": system,
        "benchmark_name": benchmark,
        "trace_id": id,
        "trace": trace if isinstance(trace, str) else json.dumps(trace),
        "annotations": annotations,
    }


NOTE = {"note": {"text": ["SECRET verdict"], "options": {"SECRET option": "yes"}}}
TURN = {"content": ["Two", "lines"], "role": "user", "name": "solver"}
MATHS = {"problem_statement": ["Add"], "other_data": {"answer": "SECRET"}, "trajectory": [TURN]}
LOG = [
    "HyperAgent_a - INFO - Planner's Response: Look",
    "here",
    "HyperAgent_a - INFO - Navigator->Planner: Found",
]
APP = "Rate songs\nResponse from Supervisor Agent\n  go\n  Message to Music Agent\n  list"
RECORDS = [
    record(0, "AG2", "Sums", MATHS | NOTE, 18, [True, True, False]),
    record(1, "HyperAgent", "Bugs", {"trajectory": LOG} | NOTE, 18, [True, True, False]),
    record(2, "AppWorld", "Apps", APP, 17, [False] * 3),
    record(3, "GAIA", "OpenManus", "line\n" * 90, 14, [False, False, float("nan")]),
    record(4, "MetaGPT", "Games", {"prompt": "Chess", "content": "a log"}, 14, [True] * 3),
    record(5, "AppWorld", "Apps", APP, 17, [False, True, float("nan")]),
]


@pytest.fixture
def server(tmp_path, monkeypatch):
    body = json.dumps(RECORDS).encode()
    (tmp_path / "served.json").write_bytes(body)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(public, "URL", f"http://127.0.0.1:{server.server_port}/served.json")
    monkeypatch.setattr(public, "SHA256", hashlib.sha256(body).hexdigest())
    yield server
    server.shutdown()
    server.server_close()


def test_public_traces_are_read_with_their_cautions(server, tmp_path):
    maths, bug, app, log, game, again = sorted(
        public.public_traces(tmp_path / "cache"), key=lambda trace: trace.id
    )
    assert (maths.task, maths.steps) == ("Add", (Step("solver", "say", "Two\nlines"),))
    assert [(s.agent, s.text) for s in bug.steps] == [
        ("Planner", "Look\nhere"),
        ("Navigator->Planner", "Found"),
    ]
    assert [step.text for step in app.steps] == ["Rate songs", "go", "list"]
    assert (log.title, len(log.steps), game.task) == ("OpenManus on GAIA", 3, "Chess")
    for trace in (maths, bug, app, log, game):
        assert trace.answer is None
        assert "SECRET" not in repr(trace) + trace._repr_html_()
        assert "Cemri" in repr(trace)
        assert "not a gold set" in trace.afterword
        assert "1.2" not in trace.afterword
    for said in ("Name b (2 of 3 votes)", "not today's modes", "under mast-01", "SECRET verdict"):
        assert said in maths.afterword
    assert "records: no failure" in log.afterword
    assert "1 of 2 votes" in again.afterword
    assert "again as mast-02" in again.afterword


def test_public_traces_work_from_the_cache_and_explain_a_failed_download(server, tmp_path):
    fetched = public.public_traces(tmp_path / "cache")
    (tmp_path / "served.json").write_text("[]")
    with pytest.raises(ConnectionError, match="wrong checksum"):
        public.public_traces(tmp_path / "other")
    server.RequestHandlerClass = lambda *_: None  # hangs up, as a dead connection does
    with pytest.raises(ConnectionError, match=r"could not be fetched.*save http.*other"):
        public.public_traces(tmp_path / "other")
    assert public.public_traces(tmp_path / "cache") == fetched
