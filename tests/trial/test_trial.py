"""`secondagent trial` from end to end, against a stand-in server with scripted replies."""

import multiprocessing
import os
import signal
import socket
import ssl
import stat
import sys
import threading
from collections import Counter
from functools import cache

import pytest
from click.testing import CliRunner

from secondagent.cli import app
from secondagent.formats.trial_file import is_trial_file
from secondagent.readers.trials import BASELINES, read_trial
from secondagent.trial import runner, server_runner
from secondagent.trial.server import Server
from tests.trial.stand_in import StandIn, completion, role

KEY = "sk-stand-in-0123456789"
# Loading the system's certificates takes longer than most of these tests.
one_context = cache(ssl.create_default_context)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(server_runner, "PAUSES", (0, 0))
    monkeypatch.delenv("SECONDAGENT_API_KEY", raising=False)
    monkeypatch.setattr("ssl.create_default_context", one_context)
    monkeypatch.setattr("os.fsync", lambda file: None)
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def out(tmp_path):
    return tmp_path / "trial.jsonl"


@pytest.fixture
def command(server, out):
    return ["trial", "--base-url", server.url, "--model", "m", "--out", str(out), "--yes"]


@pytest.fixture
def trial(command):
    def run(*more):
        return CliRunner().invoke(app, [*command, *map(str, more)], catch_exceptions=False)

    return run


@pytest.fixture
def own(tmp_path):
    """Options for one task of the learner's whose answer is 42, and a verifier of evenness."""
    (tmp_path / "tasks.csv").write_text("prompt,expected\nSix sevens?,42\n")
    (tmp_path / "even.py").write_text(
        "def check(prompt, reply):\n    return 'It is odd.' if int(reply) % 2 else None\n"
    )
    return "--task-file", tmp_path / "tasks.csv", "--verifier", tmp_path / "even.py"


def main(*arguments):
    app(arguments)


def ctrl_c():
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def rows(out):
    table = read_trial(out).outcomes
    return {
        row.system: (row.answer, row.passed, row.calls, row.tokens) for row in table.itertuples()
    }


def test_a_whole_trial(trial, server, out):
    result = trial("--tasks", 2, "--parallel", 3)
    assert result.exit_code == 0
    assert result.stderr.startswith("4 tasks need 28 to 84 calls to m")
    assert "identical" not in result.output
    assert 28 <= len(server.requests) <= 84
    found = read_trial(out)
    assert is_trial_file(out) and found.settings["temperature"] == 0.8 and found.errors.empty
    columns = "task family system run passed answer tokens seconds calls"
    assert list(found.outcomes) == columns.split() and len(found.outcomes) == 4 * (5 + 8)
    sent = Counter(str(request["messages"]) for request in server.requests)
    assert Counter(map(str, found.calls.messages)) == sent
    assert found.calls.tokens.sum() == sum(server.charged)
    spend = found.outcomes.pivot_table(index="task", columns="system", values="tokens")
    assert all((spend[baseline] <= spend[scheme]).all() for scheme, baseline in BASELINES.items())


def test_every_scheme_and_baseline_on_a_worked_case(trial, server, out, own):
    server.script(
        draft=["41", "40", "42", "42"],
        review=["I reject it."],
        revision=["42"],
        selection=["Reply 2"],
        retry=["43", "42"],
    )
    assert trial(*own, "--repeats", 1).exit_code == 0
    assert rows(out) == {
        "one agent": ("41", False, 1, 20),
        "reviewer": ("42", True, 3, 60),
        "one agent at reviewer spend": ("41", False, 3, 60),  # a tie goes to the earliest
        "selector": ("40", False, 4, 80),
        "one agent at selector spend": ("42", True, 4, 80),
        "vote": ("41", False, 3, 60),
        "one agent at vote spend": ("41", False, 3, 60),
        "verifier": ("42", True, 3, 60),
        "one agent at verifier spend": ("40", False, 2, 40),  # even, so wrongly accepted
    }
    [review] = [request for request in server.requests if role(request) == "review"]
    assert [message["role"] for message in review["messages"]] == ["user"]


@pytest.mark.parametrize(
    ("draft", "review", "verdict", "change"),
    [
        ("42", "Reject.", "rejected", "right to wrong"),
        ("42", "Hmm.", "unclear", "right to wrong"),
        ("41", "Approve.", "approved", "wrong to wrong"),
        ("42", "Approve.", "approved", "right to right"),
    ],
)
def test_what_the_reviewer_did_can_be_read_off(
    trial, server, out, own, draft, review, verdict, change
):
    server.script(draft=[draft] * 3, review=[review], revision=["40"])
    trial(*own, "--repeats", 1, "--schemes", "reviewer")
    [row] = read_trial(out).reviews.itertuples()
    assert (row.verdict, row.change, row.draft, row.review) == (verdict, change, draft, review)
    assert row.approved == (row.final == draft)


def test_a_baseline_drops_the_draft_that_would_overspend(trial, server, out, own):
    replies = iter([completion("41"), completion("Approve"), completion("42", 10, 11)])
    server.answer = lambda request: next(replies)
    trial(*own, "--repeats", 1, "--schemes", "reviewer")
    assert rows(out)["one agent at reviewer spend"] == ("41", False, 1, 20)


def test_the_key_changes_the_grades_and_nothing_else(trial, server, out, own):
    runs = []
    for key in (42, 44):
        own[1].write_text(f"prompt,expected\nSix sevens?,{key}\n")
        server.requests.clear()
        server.script(
            draft=["41", "44", "42", "42", "44"],
            review=["Reject"],
            revision=["44"],
            selection=["3"],
            retry=["42"],
        )
        trial(*own)
        details = read_trial(out).details
        runs.append((list(server.requests), details[["chosen", "verified"]], details.passed))
        out.unlink()
    (asked, decided, passed), (asked_again, decided_again, passed_again) = runs
    assert asked == asked_again and decided.equals(decided_again)
    assert not passed.equals(passed_again)


def test_a_dry_run_sends_and_writes_nothing(trial, server, out):
    assert "80 tasks need 400 calls" in trial("--dry-run", "--schemes", "vote").stdout
    assert not server.requests and not out.exists()


def test_the_cap_on_calls_holds_across_runs_and_nothing_is_repeated(trial, server, out):
    for cap in (7, 7, 12):
        result = trial("--tasks", 1, "--parallel", 2, "--max-calls", cap)
        assert (result.exit_code, len(server.requests)) == (1, cap)
        assert "Raise --max-calls" in result.stderr
    assert trial("--tasks", 1).exit_code == 0
    found, finished = read_trial(out), out.read_bytes()
    assert len(found.calls) == len(server.requests) and len(found.outcomes) == 26
    assert not found.calls.duplicated(["task", "step"]).any()
    assert trial("--tasks", 1).exit_code == 0 and out.read_bytes() == finished


@pytest.mark.parametrize("cap", [100, 3000, 6000])
def test_the_cap_on_tokens_holds(trial, server, cap):
    for _ in range(2):
        result = trial("--tasks", 20, "--parallel", 8, "--max-tokens", cap, "--reply-tokens", 20)
        assert "Raise --max-tokens" in result.stderr
    assert cap - 3000 < sum(server.charged) <= cap


def test_a_server_that_charges_more_than_expected_is_allowed_for(trial, server):
    server.answer = lambda request: completion("1", prompt_tokens=3000)
    trial("--max-tokens", 8000)
    assert len(server.requests) == 2


def test_calls_of_unknown_cost_count_in_full(trial, server, out):
    server.answer = lambda request: {"choices": completion("1")["choices"]}
    result = trial("--max-tokens", 5000, "--reply-tokens", 1000)
    assert len(server.requests) == 3 and "estimated" in result.stdout
    assert read_trial(out).calls.estimated.all()


@pytest.mark.parametrize(
    "failure",
    [
        (500, "overloaded"),
        (400, "too long"),
        (200, "<html>Sign in</html>"),
        (200, {"choices": []}),
        (200, completion(None)),
        (200, completion("")),
        (200, completion("<think>Hmm.</think>\n")),
        (200, completion("4", finish="insufficient_system_resource")),
        (200, completion("4", finish="content_filter: RECITATION")),
        (200, {"error": {"code": 502, "message": "down"}}),
        (403, {"error": {"code": 403, "metadata": {"reasons": ["x"], "flagged_input": "y"}}}),
        (200, completion("4", finish="error")),
    ],
)
def test_an_error_is_never_a_wrong_answer(trial, server, out, own, failure):
    server.answer = lambda request: failure if role(request) == "review" else completion("42")
    own = *own, "--repeats", 1, "--schemes", "reviewer"
    assert trial(*own).exit_code == 1
    found = read_trial(out)
    assert found.outcomes.passed.all() and "reviewer" not in set(found.outcomes.system)
    assert set(found.errors.step) == {"review"} and not found.errors.resolved.any()
    server.answer = lambda request: completion("Approve 42")
    assert trial(*own).exit_code == 0
    assert rows(out)["reviewer"][1] and read_trial(out).errors.resolved.all()


@pytest.mark.parametrize("status", [429, 402])
@pytest.mark.parametrize("busy", [(503, "busy"), {"error": {"code": 503, "message": "busy"}}])
def test_a_passing_fault_is_tried_again(trial, server, out, own, status, busy):
    replies = iter([(status, "slow down", "0.01"), busy, completion("42")])
    server.answer = lambda request: next(replies)
    result = trial(*own, "--schemes", "none", "--repeats", 1)
    assert result.exit_code == 0 and "slow down Trying again in 0.01 s" in result.stderr
    assert len(read_trial(out).errors) == 2 and rows(out) == {"one agent": ("42", True, 1, 20)}


def test_a_server_that_asks_for_the_newer_name_of_the_limit_gets_it(trial, server, own):
    refusal = 400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    server.answer = lambda request: refusal if "max_tokens" in request else completion("42")
    assert trial(*own, "--schemes", "none", "--repeats", 2).exit_code == 0
    assert [request.get("max_completion_tokens") for request in server.requests] == [None, 600, 600]


def test_openai_is_sent_only_what_its_reasoning_models_accept(trial, server, out, monkeypatch):
    as_openai = Server(server.url)
    as_openai.is_openai = True
    monkeypatch.setattr("secondagent.trial.options.Server", lambda *_: as_openai)
    trial("--tasks", 1, "--max-calls", 1)
    assert set(server.requests[0]) == {"model", "messages", "max_completion_tokens"}
    assert read_trial(out).settings["temperature"] == 1


def test_a_refused_temperature_is_left_out_unless_it_was_chosen(trial, server, out, own):
    refusal = 400, "Unsupported parameter: 'temperature' is not supported with this model."
    server.answer = lambda request: refusal if "temperature" in request else completion("42")
    assert "Leave out --temperature" in trial("--temperature", 0.2).stderr
    assert len(server.requests) == 1
    assert trial(*own, "--schemes", "none").exit_code == 0
    assert len(server.requests) == 1 + 1 + 5 and len(read_trial(out).tasks) == 1
    assert "temperature" in read_trial(out).notes()[0]


def test_a_reply_in_parts_is_read_without_its_thinking(trial, server, out, own):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Answer: 41"}]}
    server.answer = lambda request: completion([thinking, {"type": "text", "text": "42"}])
    trial(*own, "--schemes", "none", "--repeats", 1)
    assert rows(out) == {"one agent": ("42", True, 1, 20)}


@pytest.mark.parametrize("field", ["code", "type"])
def test_an_empty_account_is_not_taken_for_a_rate_limit(trial, server, field):
    error = {"code": "credit_balance_exhausted", field: "insufficient_quota"}
    server.answer = lambda request: (429, {"error": error}, "0")
    assert "insufficient_quota" in trial().stderr and len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "calls"), [(401, 1), (402, 1), (404, 1), (307, 1), (400, 3), (500, 9)]
)
def test_a_hopeless_trial_stops_early(trial, server, out, status, calls):
    server.answer = lambda request: (status, "\x1b[2Jno")
    result = trial()
    assert (result.exit_code, len(server.requests)) == (1, calls)
    assert r"\x1b[2Jno" in result.stderr or status == 401
    found = read_trial(out)
    assert found.outcomes.empty and found.reviews.empty and len(found.errors) == calls


def test_a_moderated_prompt_does_not_stop_the_others(trial, server, out, own):
    own[1].write_text("prompt,expected\nRude?,42\nPolite?,42\n")
    flagged = 403, {"error": {"message": "Your input was flagged", "code": 403}}
    server.answer = lambda request: flagged if "Rude" in str(request) else completion("42")
    trial(*own, "--schemes", "none", "--repeats", 1)
    assert list(read_trial(out).outcomes.task) == ["task-002"]


def test_blank_lines_do_not_put_off_the_time_out(trial, server, out, own):
    def keep_alive(handler):
        handler.send_response(200)
        handler.end_headers()
        for _ in range(600):
            handler.wfile.write(b"\n")
            threading.Event().wait(0.1)

    server.answer = lambda request: keep_alive
    trial(*own, "--timeout", 1, "--max-calls", 1)
    assert "in time" in read_trial(out).errors.message[0]


@pytest.mark.parametrize("text", [None, "<think>It is\n42", "Let me think. Perhaps\n42"])
def test_running_out_of_tokens_is_a_failure_with_its_cause(trial, server, out, own, text):
    replies = iter([completion(text, finish="length"), completion("42")])
    server.answer = lambda request: next(replies)
    assert trial(*own, "--schemes", "none", "--repeats", 2).exit_code == 0
    found = read_trial(out)
    assert list(found.details.passed) == [False, True] and found.errors.empty
    assert (found.details.answer[0], found.details.fault[0]) == ("", "ran out of tokens")
    assert "--reply-tokens" in found.warnings()[0]


def test_a_model_that_never_gets_to_answer_stops_the_trial(trial, server, out):
    server.answer = lambda request: completion("", finish="length")
    assert "more --reply-tokens" in trial("--schemes", "none", "--repeats", 1).stderr
    assert len(server.requests) == 3


@pytest.mark.parametrize(("counted", "cut"), [(2051, True), (4096, True), (4400, False)])
def test_a_prompt_that_the_server_cut_short_is_not_graded(trial, server, out, own, counted, cut):
    own[1].write_text(f"prompt,expected\n{'word ' * 4300},42\n")
    server.answer = lambda request: completion("42", prompt_tokens=counted)
    result = trial(*own, "--schemes", "none", "--repeats", 1)
    assert read_trial(out).outcomes.empty == cut == ("context" in result.stdout)


def test_nothing_is_spent_unasked(command, server, out):
    result = CliRunner().invoke(app, command[:-1], input="y\n")
    assert result.exit_code == 1 and "--yes" in result.stderr
    assert not server.requests and not out.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_the_file_is_for_its_owner_alone(trial, out):
    trial("--max-calls", 1)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


def test_a_key_is_not_sent_unencrypted_to_another_computer(monkeypatch):
    """This parses addresses and calls none of them."""
    monkeypatch.delenv("SECONDAGENT_API_KEY", raising=False)
    assert Server("http://models.test/v1").key is None
    monkeypatch.setenv("SECONDAGENT_API_KEY", KEY)
    with pytest.raises(ValueError, match="unencrypted"):
        Server("http://models.test/v1")
    assert Server("http://models.test/v1", allow_http=True).key == KEY


def test_a_grader_replaces_exact_matching(trial, server, out, own, tmp_path):
    (grader := tmp_path / "grade.py").write_text("grade = lambda p, reply, key: key in reply")
    server.answer = lambda request: completion("Surely 42, I think")
    assert trial(*own[:2], "--grader", grader, "--schemes", "vote").exit_code == 0
    assert read_trial(out).outcomes.passed.all()


def test_an_absent_server_is_named(trial):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        result = trial("--base-url", url)
    assert result.exit_code == 1 and f"No answer from {url}" in result.stderr


def test_a_server_that_does_not_sample_is_noticed(trial, server):
    server.answer = lambda request: completion("Always this.")
    assert "identical text" in trial("--tasks", 2, "--schemes", "none", "--repeats", 2).stdout


def test_a_file_cut_at_any_point_resumes_to_the_same_results(trial, server, out, own):
    server.answer = lambda request: completion(str(len(request["messages"][-1]["content"])))
    trial(*own, "--repeats", 1)
    whole, expected, calls = out.read_bytes(), rows(out), len(server.requests)
    ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for cut in (0, 30, ends[0], ends[3] - 9, ends[3], ends[9] + 1, len(whole) - 5):
        out.write_bytes(whole[:cut])
        saved = len(read_trial(out).calls) if cut > ends[0] else 0
        server.requests.clear()
        assert trial(*own, "--repeats", 1).exit_code == 0
        assert rows(out) == expected and len(read_trial(out).outcomes) == 9
        assert len(server.requests) == calls - saved


@pytest.mark.parametrize(
    "change", [("--model", "other"), ("--seed", 1), ("--temperature", 1), ("--tasks", 2)]
)
def test_other_settings_are_refused(trial, out, change):
    trial("--tasks", 1, "--max-calls", 2)
    before = out.read_bytes()
    result = trial("--tasks", 1, *change)
    assert result.exit_code == 1 and f"{change[0][2:]} was" in result.stderr
    assert out.read_bytes() == before


@pytest.mark.parametrize("content", [b"my notes", b'{"a": 1}\n', b"\xff\xfe\0", b"\n"])
def test_some_other_file_is_left_alone(trial, server, out, content):
    out.write_bytes(content)
    assert "is not a trial's file" in trial().stderr
    assert out.read_bytes() == content and not server.requests and not is_trial_file(out)
    with pytest.raises(ValueError, match="not a file written by"):
        read_trial(out)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'"record":"sent"', b"?", 1), "line 4, is damaged"),
        (lambda data: data.replace(b'"version":2', b'"version":3'), "later release"),
        (lambda data: data + data, "more than one trial"),
    ],
)
def test_a_damaged_file_is_refused_untouched(trial, out, damage, message):
    trial("--tasks", 1, "--max-calls", 2)
    out.write_bytes(damaged := damage(out.read_bytes()))
    assert message in trial("--tasks", 1).stderr and out.read_bytes() == damaged


def test_ctrl_c_saves_the_call_under_way_and_a_second_drops_it(trial, server, out, monkeypatch):
    stopped, release, stop = threading.Event(), threading.Event(), runner.Runner.stop
    monkeypatch.setattr(runner.Runner, "stop", lambda *args: (stop(*args), stopped.set()))

    def interrupted(request):
        ctrl_c()
        stopped.wait(60)
        if len(server.requests) == 2:
            ctrl_c()
            release.wait(60)
        return server.at_random(request)

    server.answer = interrupted
    for sent in (1, 2):
        stopped.clear()
        result = trial("--tasks", 1)
        assert result.exit_code == 130 and "Waiting for the calls" in result.stderr
        assert (len(server.requests), len(read_trial(out).calls)) == (sent, 1)
    release.set()
    server.answer = server.at_random
    assert trial("--tasks", 1).exit_code == 0
    assert len(server.requests) == len(read_trial(out).calls) + 1


def test_ctrl_c_ends_the_wait_for_a_rate_limit(trial, server, monkeypatch):
    waits, pause = [], runner.Runner.pause
    monkeypatch.setattr("secondagent.trial.client.RATE_LIMIT_WAIT", 3000)
    monkeypatch.setattr(
        runner.Runner, "pause", lambda self, s: waits.append(s) or ctrl_c() or pause(self, s)
    )
    server.answer = lambda request: (429, "Slow down.")
    assert trial().exit_code == 130 and len(server.requests) == 1 and waits == [3000]


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_crash_loses_only_the_call_under_way(trial, command, server, out):
    reached, release = threading.Event(), threading.Event()

    def slow_third(request):
        if len(server.requests) == 3:
            reached.set()
            release.wait(60)
        return server.at_random(request)

    server.answer = slow_third
    # A fork saves importing the client all over again.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    process = context.Process(target=main, args=[*command, "--tasks", "1", "--yes"])
    process.start()
    try:
        assert reached.wait(60)
        assert "Another trial is writing" in trial("--tasks", 1).stderr
    finally:
        process.kill()
        process.join()
    release.set()
    assert len(read_trial(out).calls) == 2
    trial("--tasks", 1, "--max-calls", 4)
    assert len(server.requests) == 4  # the lost call still counts
    assert trial("--tasks", 1).exit_code == 0
    assert len(server.requests) == len(read_trial(out).calls) + 1


def test_a_local_server_is_not_called_through_a_proxy(trial, server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    trial("--tasks", 1, "--max-calls", 1)
    assert server.headers[0]["path"] == "/v1/chat/completions"  # a proxy is sent the whole address


def test_what_is_meant_for_openai_stays_away_from_other_servers(trial, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}")
    trial("--max-calls", 1)
    assert len(server.headers) == 1 and KEY not in str(server.headers)
    assert os.environ["OPENAI_API_KEY"] == KEY
    trial("--max-calls", 2, "--key-env", "OPENAI_API_KEY")
    assert server.headers[1]["Authorization"] == f"Bearer {KEY}"


def test_which_addresses_count_as_openai(monkeypatch):
    """This parses addresses and calls none of them."""
    monkeypatch.delenv("SECONDAGENT_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert Server("https://api.openai.com/v1").key == KEY
    for url in ("http://api.openai.com", "https://api.openai.com.test", "https://api.openai.com@a"):
        assert Server(url).key is None


@pytest.mark.parametrize("status", [200, 400, 401])
@pytest.mark.parametrize("in_url", [False, True])
def test_secrets_are_sent_but_never_shown(trial, server, out, monkeypatch, status, in_url):
    url = server.url
    if in_url:
        url = url.replace("//", "//sam:hunter2@") + f"?key={KEY}"
    else:
        monkeypatch.setenv("SECONDAGENT_API_KEY", KEY)

    def echo(request):
        text = str(server.headers[-1])
        return completion(text) if status == 200 else (status, f"{text[-200:]} {text}")

    server.answer = echo
    result = trial("--base-url", url, "--max-calls", 1)
    assert KEY in str(server.headers) and in_url == (
        "Basic c2FtOmh1bnRlcjI=" in str(server.headers)
    )
    for secret in (KEY, "hunter2", "c2FtOmh1bnRlcjI"):
        assert secret not in result.output + out.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--base-url", "localhost:8080"), "--base-url must be an address"),
        (("--base-url", "http://sam:hunter2/x@127.0.0.1"), "--base-url must be an address"),
        (("--key-env", "hunter2"), "--key-env takes the name"),
        (("--schemes", "debate"), "--schemes takes reviewer"),
        (("--difficulty", "9"), "--difficulty takes 1"),
        (("--difficulty", "1,2,3"), "one for each"),
        (("--task-file", "absent.csv"), "absent.csv"),
        (("--task-file", "absent.csv", "--seed", 1), "do not apply"),
    ],
)
def test_bad_options_are_refused_before_anything_happens(trial, server, out, options, message):
    result = trial(*options)
    assert result.exit_code == 1 and message in result.stderr and "hunter2" not in result.output
    assert not server.requests and not out.exists()


def test_own_tasks_have_a_verifier_scheme_only_with_a_verifier(trial, out, own):
    assert "needs --verifier" in trial(*own[:2], "--schemes", "verifier").stderr
    assert trial(*own[:2]).exit_code == 0
    assert read_trial(out).settings["schemes"] == ["reviewer", "selector", "vote"]
