"""`secondagent doctor` on this installation, and on ones broken on purpose."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib import metadata

import pytest
from click.testing import CliRunner

from secondagent.classroom.doctor import installation, live_kernel, programs
from secondagent.classroom.doctor.fault import Fault
from secondagent.cli import app
from secondagent.readers import course


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))


def fault_of(examination):
    with pytest.raises(Fault) as caught:
        examination()
    return caught.value


def test_this_installation_is_ready_despite_a_foreign_kernel(tmp_path, monkeypatch):
    spec = {"argv": ["/elsewhere/python"], "display_name": "Other", "language": "python"}
    (tmp_path / "kernels" / "python3").mkdir(parents=True)
    (tmp_path / "kernels" / "python3" / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    result = CliRunner().invoke(app, ["doctor"])
    states = [line.split()[0] for line in result.output.splitlines()[2:-2]]
    assert states == ["ok"] * 8 + ["note", "Fix:"], result.output
    assert "runs /elsewhere/python" in result.output
    assert result.exit_code == 0


def test_a_fault_gets_its_fix_and_what_depends_on_it_waits(tmp_path, monkeypatch):
    (tmp_path / "JUPYTER_RUNTIME_DIR").write_text("a file where a folder belongs")
    result = CliRunner().invoke(app, ["doctor"])
    assert result.exit_code == 1
    assert "FAULT   Folders: cannot write" in result.output
    assert "set JUPYTER_RUNTIME_DIR" in result.output
    assert "skipped Kernel: waits for Folders" in result.output


def test_a_broken_library_on_pythonpath_is_quoted_and_comes_first_in_every_fix(tmp_path):
    for name in ("pandas", "zmq"):
        (tmp_path / f"{name}.py").write_text("raise ImportError('wrong architecture')")
    command = [sys.executable, "-c", "from secondagent.cli import app; app()", "doctor"]
    environ = os.environ | {"PYTHONPATH": str(tmp_path)}
    said = subprocess.run(command, env=environ, capture_output=True, text=True).stdout
    fixes = [line.split(".")[0] for line in said.splitlines() if "Fix:" in line]
    assert "wrong architecture" in said
    assert fixes
    assert all("PYTHONPATH" in fix and "pandas, zmq" in fix for fix in fixes)


def test_a_slider_that_draws_nothing_is_a_fault():
    with ExitStack() as stack:
        kernel = live_kernel.LiveKernel(stack)
        kernel.start()
        idle = "import ipywidgets; ipywidgets.SelectionSlider(options=[1, 2])"
        assert "no new picture" in str(fault_of(lambda: kernel.widgets(idle)))


def test_missing_and_old_libraries_are_named_with_the_command(monkeypatch):
    needs = ["numpy>=999", "absent-library>=1", "pandas", "absent-extra; extra == 'site'"]
    monkeypatch.setattr(metadata, "requires", lambda _: needs)
    fault = fault_of(installation.libraries)
    old, absent = str(fault).split(", ")
    assert f"numpy {metadata.version('numpy')}" in old and "too old" in old
    assert "absent-library" in absent and "missing" in absent
    assert "pip install" in fault.fix
    assert "numpy>=999" in fault.fix


def test_missing_and_damaged_course_files_are_named(tmp_path, monkeypatch):
    for name in ("data", "notebooks", "exercises", "solutions"):
        shutil.copytree(course.COURSE / name, tmp_path / name)
    monkeypatch.setattr(course, "COURSE", tmp_path)
    monkeypatch.setattr(course, "DATA", tmp_path / "data")
    (tmp_path / "data" / "metr_trial.csv").unlink()
    (tmp_path / "data" / "mast_modes.csv").write_text("")
    (tmp_path / "exercises" / "00_start_here.ipynb").write_text("{")
    assert str(fault_of(installation.data)).endswith(": mast_modes.csv, metr_trial.csv")
    assert "00_start_here.ipynb cannot be read" in str(fault_of(installation.notebooks))


def test_the_extension_for_sliders_must_be_there_and_on():
    assert "jupyterlab_widgets" in fault_of(lambda: programs.judge_page({})).fix
    page = {
        "federated_extensions": [{"name": programs.WIDGET_MANAGER}],
        "disabledExtensions": [programs.WIDGET_MANAGER],
    }
    assert "enable" in fault_of(lambda: programs.judge_page(page)).fix
