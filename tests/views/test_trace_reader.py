import base64
import html
import io

import pytest
from PIL import Image

from secondagent.readers.labels import read_labels
from secondagent.readers.traces import Step, Trace, course_trace, course_traces
from secondagent.support.saved_pictures import WIDGET_VIEW
from secondagent.views.trace_reader import trace_reader

TRACES = course_traces()
FILE = "my_labels.json"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def says(reader):
    return html.unescape(reader.feedback.value)


def rows(reader):
    return reader.steps.value.count("<tr")


def save(reader, modes, step=0):
    reader.clean.value = True
    for mode in modes:
        reader.ticks[mode].value = True
    reader.decisive.value = step
    reader.buttons["Save label"].click()


def test_display_writes_nothing_and_does_not_depend_on_labels(tmp_path):
    reader = trace_reader()
    data, metadata = reader._repr_mimebundle_()
    assert not list(tmp_path.iterdir())
    assert data[WIDGET_VIEW]["model_id"] == reader.widget.model_id
    assert "t01" in metadata["image/png"]["alt"]
    assert len(Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).getcolors()) > 5
    save(reader, [])
    later, _ = trace_reader()._repr_mimebundle_()
    assert (later["text/plain"], later["image/png"]) == (data["text/plain"], data["image/png"])


def test_stepping_stops_at_both_ends():
    reader = trace_reader()
    seen = []
    for name in ("Previous step", "Next step", "Show all", "Next step", "Previous step"):
        reader.buttons[name].click()
        seen.append(rows(reader))
    assert seen == [1, 2, 9, 9, 8]


def test_every_trace_shows_its_reasoning_only_after_a_save():
    reader = trace_reader()
    for trace in TRACES:
        reader.buttons["Show all"].click()
        assert rows(reader) == len(trace.steps)
        assert ("Recorded" if trace.id[0] == "r" else "Constructed") in reader.origin.value
        assert trace.answer.reasoning not in says(reader)
        save(reader, trace.answer.modes, trace.answer.decisive or 0)
        assert "You agree" in says(reader)
        assert trace.answer.reasoning in says(reader)
        reader.buttons["Next trace"].click()
    assert reader.progress.value == f"{len(TRACES)} of {len(TRACES)} labelled"
    assert reader.trace.id == "t01"


@pytest.mark.parametrize(
    ("modes", "step", "verdict"),
    [(["2.5"], 7, "different step"), (["2.5", "3.2"], 6, "partly"), ([], 0, "differ.")],
)
def test_verdicts(modes, step, verdict):
    reader = trace_reader()
    save(reader, modes, step)
    assert verdict in says(reader)
    assert "2.5 Ignored Other Agent's Input, at step 6" in says(reader)


def test_an_incomplete_label_is_not_saved(tmp_path):
    reader = trace_reader()
    reader.buttons["Save label"].click()
    assert "Tick at least one" in says(reader)
    save(reader, ["1.3"])
    assert "Enter the decisive step" in says(reader)
    assert not list(tmp_path.iterdir())


def test_no_failure_and_modes_exclude_each_other():
    reader = trace_reader()
    reader.ticks["1.3"].value, reader.decisive.value = True, 2
    assert "Finished work is done again" in says(reader)
    reader.clean.value = True
    assert (reader.label.modes, reader.label.decisive) == (set(), None)
    reader.ticks["2.2"].value = True
    assert not reader.clean.value


def test_unsaved_ticks_stay_with_their_trace():
    reader = trace_reader()
    reader.ticks["1.3"].value, reader.decisive.value, reader.position.value = True, 9, 4
    reader.chooser.value = 3
    assert (str(reader.label), rows(reader)) == ("no failure", 1)
    reader.chooser.value = 0
    assert (str(reader.label), rows(reader)) == ("1.3 at step 9", 4)


def test_two_readers_keep_each_others_labels_and_the_next_run_resumes():
    one, other = trace_reader(), trace_reader()
    save(one, ["2.4"], 4)
    save(other, ["2.5"], 6)
    assert "first answer (2.4 at step 4)" in says(other)
    one.buttons["Next trace"].click()
    save(one, [])
    assert [len(answers) for answers in read_labels(FILE).values()] == [2, 1]
    later = trace_reader()
    assert later.trace.id == "t03"
    later.chooser.value = 0
    assert str(later.label) == "2.5 at step 6"


def test_someone_elses_file_is_left_alone(tmp_path):
    (tmp_path / FILE).write_text("my notes")
    reader = trace_reader()
    assert "not a labels file" in says(reader)
    save(reader, ["2.5"], 6)
    assert "Not saved" in says(reader)
    assert TRACES[0].answer.reasoning not in says(reader)
    assert (tmp_path / FILE).read_text() == "my notes"


def test_own_traces_stay_text(tmp_path):
    (tmp_path / "run.txt").write_text("A: <script>$x^$ 你好</script>\nB: ok", encoding="utf-8")
    reader = trace_reader(["run.txt", tmp_path / "run.txt", course_trace("x1")])
    assert len(reader.traces) == 2
    assert "&lt;script&gt;<span>$</span>x" in reader.steps.value
    assert "image/png" in reader._repr_mimebundle_()[0]
    save(reader, ["1.1"], 2)
    assert "no label to show" in says(reader)


def test_a_long_trace_is_shown_through_a_window():
    steps = tuple(Step("A", "say", f"line {n}.") for n in range(1, 5001))
    reader = trace_reader(Trace("long", "Long", steps, "Made up", afterword="<Votes>"))
    reader.buttons["Show all"].click()
    assert rows(reader) == 100
    assert "line 5000." in reader.steps.value
    assert "steps 1 to 4,900" in reader.steps.value
    assert "Votes" not in says(reader)
    save(reader, [])
    assert "&lt;Votes&gt;" in reader.feedback.value


@pytest.mark.parametrize(
    "traces", [[], [3], [TRACES[0], Trace("t01", "Another", TRACES[1].steps, "Made up")]]
)
def test_impossible_traces_are_refused(traces):
    with pytest.raises(ValueError, match=r"^traces must"):
        trace_reader(traces)
