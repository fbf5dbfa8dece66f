"""`secondagent start`, on a small made-up course."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from secondagent.classroom import workspace
from secondagent.classroom.workspace import FIRST_LESSON, MANIFEST, CopyReport, copy_course
from secondagent.cli import app

EXERCISE = "exercises/01.ipynb"
BESIDE = "exercises/01.new.ipynb"
FILES = [FIRST_LESSON, EXERCISE, "data/table.csv", "docs/pictures/one.png"]
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links or POSIX signals")


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def course(tmp_path):
    for name in FILES:
        write(tmp_path / "course", name, "first")
    return tmp_path / "course"


@pytest.fixture
def mine(tmp_path, course):
    copy_course(tmp_path / "my work", course)
    return tmp_path / "my work"


@pytest.fixture
def run(course, tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "copy_course", partial(copy_course, course=course))
    monkeypatch.delenv("SECONDAGENT_FOLDER", raising=False)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, ["start", "--no-lab", *map(str, arguments)])


def test_copies_the_course_and_nothing_hidden(run, course, tmp_path):
    for name in ("notebooks/.ipynb_checkpoints/a.ipynb", "data/.key", "data/__pycache__/a", "x.py"):
        write(course, name, "private")
    assert run().exit_code == 0
    assert set(contents(tmp_path / "second-agent-course")) == {*FILES, "pytest.ini", MANIFEST}
    assert "up to date" in run().output


def test_update_adds_refreshes_and_keeps_and_says_which(run, course, mine):
    write(course, "notebooks/02.ipynb", "new")
    write(course, FIRST_LESSON, "second")
    write(course, EXERCISE, "second")
    write(mine, EXERCISE, "my answer")
    write(mine, "data/table.csv", "my numbers")
    write(mine, "notes.txt", "my notes")
    added, refreshed, kept, beside = run(mine).output.splitlines()[1:]
    assert added == "Added: notebooks/02.ipynb"
    assert re.fullmatch(f"Refreshed.*: {FIRST_LESSON}", refreshed)
    assert kept.startswith("Kept") and kept.endswith(f": {EXERCISE}, data/table.csv")
    assert beside.endswith(f": {BESIDE}")
    run(mine)  # Having been kept once must not make a file look like the course's.
    now = contents(mine)
    assert [now[name] for name in FILES] == ["second", "my answer", "my numbers", "first"]
    assert (now["notes.txt"], now[BESIDE]) == ("my notes", "second")


def test_the_version_beside_yours_is_refreshed_until_you_work_in_it_or_delete_it(course, mine):
    write(mine, EXERCISE, "my answer")
    for version in ("second", "third"):
        write(course, EXERCISE, version)
        assert copy_course(mine, course).beside == [BESIDE]
        assert contents(mine)[BESIDE] == version
    write(mine, BESIDE, "my next answer")
    write(course, EXERCISE, "fourth")
    [newest] = copy_course(mine, course).beside
    now = contents(mine)
    assert [now[EXERCISE], now[BESIDE], now[newest]] == ["my answer", "my next answer", "fourth"]
    (mine / newest).unlink()
    assert copy_course(mine, course) == CopyReport(kept=[EXERCISE])


@pytest.mark.parametrize("place", [".", "exercises"])
def test_starting_inside_a_copy_opens_that_copy(run, mine, monkeypatch, place):
    monkeypatch.chdir(mine / place)
    where, state = run().output.splitlines()
    assert where.endswith(str(mine)) and "up to date" in state


def test_renaming_a_file_brings_a_fresh_one(course, mine):
    (mine / EXERCISE).rename(mine / "old.ipynb")
    assert copy_course(mine, course) == CopyReport(added=[EXERCISE])


@pytest.mark.parametrize("manifest", [None, "", "[1]", '{"version": 1, "files": 3}'])
def test_without_proof_a_different_file_is_kept(course, mine, manifest):
    (mine / MANIFEST).unlink()
    if manifest is not None:
        write(mine, MANIFEST, manifest)
    write(course, EXERCISE, "second")
    assert copy_course(mine, course).kept == [EXERCISE]
    assert (mine / EXERCISE).read_text() == "first"


def test_a_copy_made_by_release_0_2_is_updated(course, tmp_path):
    old, manifest = tmp_path / "old", Path(__file__).parent / "files" / "manifest-0.2.0.json"
    write(old, MANIFEST, manifest.read_text())
    write(old, FIRST_LESSON, "older")
    write(old, EXERCISE, "my answer")
    report = copy_course(old, course)
    assert (report.refreshed, report.beside) == ([FIRST_LESSON], [BESIDE])


def test_folder_of_a_newer_release_is_left_alone(run, course, mine):
    write(mine, MANIFEST, '{"version": 2}')
    (mine / EXERCISE).unlink()
    before = contents(mine)
    assert "newer release" in run(mine).output
    assert contents(mine) == before


def test_interrupted_copy_leaves_whole_files_and_resumes(course, mine, monkeypatch):
    for name in FILES:
        write(course, name, "second")
    calls = iter(range(10))

    def interrupt_second_write(descriptor):
        if next(calls) == 1:
            os.ftruncate(descriptor, 2)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", interrupt_second_write)
        copy_course(mine, course)
    now = contents(mine)
    assert set(now) == {*FILES, "pytest.ini", MANIFEST}
    assert [now[name] for name in FILES] == ["second", "first", "first", "first"]
    write(course, FIRST_LESSON, "third")
    assert copy_course(mine, course) == CopyReport(refreshed=FILES)


@posix_only
def test_nothing_is_written_through_links(course, tmp_path):
    mine, elsewhere = tmp_path / "mine", tmp_path / "elsewhere"
    elsewhere.mkdir()
    (mine / "exercises").mkdir(parents=True)
    (mine / "notebooks").symlink_to(elsewhere)
    (mine / EXERCISE).symlink_to(elsewhere / "absent")
    assert copy_course(mine, course).obstacles == ["notebooks", EXERCISE]
    assert contents(elsewhere) == {}
    assert (mine / EXERCISE).is_symlink()


def test_file_where_a_folder_belongs_and_the_reverse(run, tmp_path):
    write(tmp_path / "mine", "data", "my file")
    write(tmp_path / "mine", f"{EXERCISE}/inside", "my folder")
    assert f"in the way: {EXERCISE}, data" in run("mine").output
    assert (tmp_path / "mine" / "data").read_text() == "my file"


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("a file", "is not a folder"),
        ("a file/below", "a file"),
        ("course", "originals"),
        ("course/notebooks/mine", "originals"),
        ("clone", "originals"),
    ],
)
def test_unusable_folder_gets_a_message(run, tmp_path, folder, message):
    write(tmp_path, "a file", "mine")
    write(tmp_path, "clone/src/secondagent/__init__.py", "")
    before = contents(tmp_path)
    result = run(folder)
    assert result.exit_code == 1
    assert message in result.output
    assert contents(tmp_path) == before


@posix_only
def test_jupyterlab_needs_its_token_runs_this_python_and_stops_on_ctrl_c(mine, tmp_path):
    other_kernel = json.dumps({"argv": ["other-python"], "display_name": "Mine", "language": "x"})
    write(tmp_path, "jupyter/kernels/python3/kernel.json", other_kernel)
    environ = {k: v for k, v in os.environ.items() if not k.startswith("JUPYTER")}
    environ |= dict.fromkeys(
        ("JUPYTER_PATH", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR"), str(tmp_path / "jupyter")
    )
    with socket.create_server(("localhost", 0)) as probe:
        port = probe.getsockname()[1]
    serve = f"import sys, secondagent.classroom.jupyter as j; j.serve(*sys.argv[1:], False, {port})"
    server = subprocess.Popen(
        [sys.executable, "-c", serve, mine, FIRST_LESSON],
        env=environ,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        address = r"(http://localhost:\d+)(/\S*)\?token=(\w+)"
        base, page, token = next(m for s in server.stderr if (m := re.search(address, s))).groups()
        for _ in range(300):  # Jupyter prints its address just before it listens.
            with suppress(ConnectionRefusedError), socket.create_connection(("localhost", port)):
                break
            time.sleep(0.1)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def get(path, token=token):
            with direct.open(f"{base}{path}?token={token}", timeout=30) as response:
                return response.read().decode()

        with pytest.raises(urllib.error.HTTPError, match="403"):
            get("/api/contents", token="")
        assert page == f"/lab/tree/{FIRST_LESSON}"
        assert json.loads(get("/api/contents/data/table.csv"))["content"] == "first"
        kernel = json.loads(get("/api/kernelspecs"))["kernelspecs"]["python3"]
        assert Path(kernel["spec"]["argv"][0]) == Path(sys.executable)
        config = json.loads(re.search(r'id="jupyter-config-data".*?>(.*?)<\/s', get(page), re.S)[1])
        assert "@jupyterlab/apputils-extension:announcements" in config["disabledExtensions"]
        assert not config["extensionManager"]["can_install"]
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=30)[1]
    finally:
        server.kill()
        server.communicate()
