"""The trace reader: step through a run, label it, and then see the reasoning."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from secondagent.readers.labels import Label, read_labels, save_label
from secondagent.readers.traces import Source, Trace, course_traces, gather_traces
from secondagent.reports.traces import brief_html
from secondagent.support.paths import with_home
from secondagent.support.saved_pictures import WIDGET_VIEW
from secondagent.support.wording import counted, escaped
from secondagent.views import trace_reader_text as text
from secondagent.views.controls import KEYBOARD_SCRIPT
from secondagent.views.picture import Bundle, bundle
from secondagent.views.trace_reader_still import still

# Every part has a fixed height, so that no button moves under the pointer. The reversed column
# keeps the newest step in view without any script.
_CSS = """<style>
.trace-reader { max-width: 900px; --jp-widgets-inline-height: 26px }
.trace-reader .widget-html-content { line-height: 1.4; min-width: 0; width: 100% }
.trace-reader p { margin: 0 0 6px }
.trace-reader h4 { margin: 8px 0 4px }
.trace-reader summary { cursor: pointer }
.trace-reader .widget-button { width: auto; flex: none; padding: 0 12px }
.trace-reader .trace-progress { flex: none; white-space: nowrap }
.trace-reader .trace-origin { color: var(--jp-ui-font-color2); height: 20px; overflow: auto }
.trace-reader .trace-run { flex: 1 1 400px; min-width: 0; height: 450px }
.trace-reader .trace-brief, .trace-reader .trace-steps, .trace-reader .trace-feedback {
  border: 1px solid var(--jp-border-color2, #8884); overflow: auto; box-sizing: border-box }
.trace-reader .trace-brief { flex: none; max-height: 150px; padding: 6px 8px; display: block;
  background: var(--jp-layout-color2, #8882) }
.trace-reader .trace-steps { flex: 1 1 0; flex-direction: column-reverse; align-items: stretch }
.trace-reader .trace-steps > .widget-html-content { flex: 1 0 auto }
.trace-reader .trace-form { flex: 0 0 285px; height: 450px; margin-left: 10px }
.trace-reader .trace-form .widget-checkbox { width: auto; height: 21px; line-height: 21px;
  margin: 0 2px }
.trace-reader .widget-checkbox input { vertical-align: -2px }
.trace-reader .trace-category { margin: 7px 2px 1px; font-weight: 600 }
.trace-reader .trace-form .trace-clean { margin-top: 10px }
.trace-reader .trace-feedback { height: 175px; padding: 8px; display: block; margin-top: 6px }
.trace-reader .trace-position .widget-readout { min-width: 3em }
</style>"""


def _html(name: str, value: str = "") -> Any:
    return widgets.HTML(value).add_class(f"trace-{name}")


def _checkbox(label: str, meaning: str) -> Any:
    return widgets.Checkbox(description=label, tooltip=meaning, indent=False)


def _row(*children: Any, **layout: str) -> Any:
    return widgets.HBox(children, layout={"align_items": "center", "flex": "none", **layout})


def _refusal(error: Exception) -> str:
    advice = 'To use another file, call trace_reader(labels="another_name.json").'
    return f"{str(error).rstrip('.')}. Nothing was changed. {advice}"


class TraceReader:
    """The widgets and their state. Only a click on Save label writes anything."""

    def __init__(self, traces: list[Trace], labels: Path) -> None:
        self.traces, self.file = traces, labels
        self.saved: dict[str, list[Label]] = {}
        # The place and the unsaved ticks of each trace that has been open.
        self._drafts: dict[str, tuple[int, Label, bool]] = {}
        self._filling = False
        self._build()
        problem = ""
        try:
            self.saved = read_labels(labels)
        except (ValueError, OSError) as error:
            problem = _refusal(error)
        fresh = (index for index, trace in enumerate(traces) if trace.id not in self.saved)
        self._open(next(fresh, 0), problem)

    def _build(self) -> None:
        self.chooser = widgets.Dropdown(
            description="Trace",
            style={"description_width": "initial"},
            layout={"flex": "0 1 400px"},
        ).add_class("trace-chooser")
        self.position = widgets.IntSlider(
            1, min=1, tooltip="Step", layout={"flex": "1 1 0", "width": "auto", "min_width": "90px"}
        ).add_class("trace-position")
        # In a drop-down list, JupyterLab would take a typed digit as "make this cell a heading".
        self.decisive = widgets.BoundedIntText(
            description="Decisive step",
            tooltip="The first step that shows a mode you ticked; 0 for none.",
            continuous_update=True,
            style={"description_width": "initial"},
            layout={"flex": "1 1 0", "width": "auto"},
        ).add_class("trace-decisive")
        self.ticks = {
            code: _checkbox(text.named(code), mode.definition)
            for code, mode in text.modes().items()
        }
        self.clean = _checkbox("No failure", "Nothing went wrong.").add_class("trace-clean")
        self.progress, self.origin, self.brief, self.steps, self.length, self.feedback = map(
            _html, ("progress", "origin", "brief", "steps", "length", "feedback")
        )
        self.buttons = {}
        for name, act in {
            "Next trace": lambda: self._open((self._index + 1) % len(self.traces)),
            "Previous step": lambda: self._move(self.position.value - 1),
            "Next step": lambda: self._move(self.position.value + 1),
            "Show all": lambda: self._move(len(self.trace.steps)),
            "Save label": self._save,
        }.items():
            self.buttons[name] = widgets.Button(description=name)
            self.buttons[name].on_click(lambda _, act=act: act())
        self.buttons["Save label"].button_style = "primary"
        for control in self.chooser, self.position, self.decisive, self.clean, *self.ticks.values():
            control.observe(self._changed, "value")
        self.widget = self._arrange()

    def _arrange(self) -> Any:
        next_trace, previous, following, show_all, save = self.buttons.values()
        stepper = _row(previous, following, show_all, self.position, self.length)
        form = []
        for category, codes in text.categories().items():
            form += [_html("category", category), *(self.ticks[code] for code in codes)]
        form += [self.clean, _row(self.decisive, save, margin="auto 0 0")]
        columns = [
            widgets.VBox([self.brief, self.steps, stepper]).add_class("trace-run"),
            widgets.VBox(form).add_class("trace-form"),
        ]
        self.progress.layout.margin = "0 4px 0 auto"
        parts = [
            widgets.HTML(_CSS + KEYBOARD_SCRIPT, layout={"display": "none"}),
            _row(self.chooser, next_trace, self.progress),
            self.origin,
            widgets.HBox(columns, layout={"flex_flow": "row wrap"}),
            self.feedback,
            _html("guide", text.guide()),
        ]
        return widgets.VBox(parts).add_class("trace-reader")

    @property
    def trace(self) -> Trace:
        return self.traces[self._index]

    @property
    def label(self) -> Label:
        ticked = frozenset(code for code, tick in self.ticks.items() if tick.value)
        return Label(ticked, self.decisive.value or None)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set controls without taking that for the learner's doing."""
        self._filling = True
        try:
            yield
        finally:
            self._filling = False

    def _list_traces(self) -> None:
        with self._quietly():
            self.chooser.options = [
                (f"{trace.id}: {trace.title}{' (labelled)' * (trace.id in self.saved)}", index)
                for index, trace in enumerate(self.traces)
            ]
            self.chooser.value = self._index
        done = sum(trace.id in self.saved for trace in self.traces)
        self.progress.value = f"{done} of {len(self.traces)} labelled"

    def _open(self, index: int, problem: str = "") -> None:
        self._index = index
        trace, last = self.trace, len(self.trace.steps)
        start = trace.leads[0].step if trace.leads else 1, Label(frozenset(), None), False
        if history := self.saved.get(trace.id):
            start = last, history[-1], not history[-1].modes
        position, label, clean = self._drafts.get(trace.id, start)
        with self._quietly():
            self.position.max, self.position.value = last, position
            self.decisive.max, self.decisive.value = last, label.decisive or 0
            for code, tick in self.ticks.items():
                tick.value = code in label.modes
            self.clean.value = clean
        self.origin.value = f"<small>{escaped(trace.origin)}</small>"
        self.brief.value = brief_html(trace.task, trace.team) or escaped(trace.title)
        self.length.value = f"of {last:,}"
        self._list_traces()
        self._refresh(problem)

    def _move(self, position: int) -> None:
        # The slider stops at its ends. Disabling a button there would drop the keyboard's focus.
        self.position.value = position

    def _changed(self, change: Any) -> None:
        if self._filling:
            return
        if change.owner is self.chooser:
            self._open(change.new)
            return
        with self._quietly():
            if change.new and change.owner is self.clean:
                self.decisive.value = 0
                for tick in self.ticks.values():
                    tick.value = False
            elif change.new and change.owner is not self.position:
                self.clean.value = False
        self._refresh()

    def _save(self) -> None:
        label, problem = self.label, ""
        if not label.modes and not self.clean.value:
            problem = "Tick at least one mode, or No failure."
        elif label.modes and not label.decisive:
            problem = "Enter the decisive step: the first that shows a mode you ticked."
        else:
            try:
                self.saved = save_label(self.file, self.trace, label.modes, label.decisive)
            except (ValueError, OSError) as error:
                problem = _refusal(error)
            self._list_traces()
        self._refresh(problem)

    def _refresh(self, problem: str = "") -> None:
        trace, label = self.trace, self.label
        self._drafts[trace.id] = self.position.value, label, self.clean.value
        marked = label.decisive or (trace.leads[0].step if trace.leads else None)
        self.steps.value = text.steps_in_view(trace, self.position.value, marked)
        history = self.saved.get(trace.id)
        if problem:
            message = text.paragraph(problem, "Not saved.") + text.definitions(label.modes)
        elif not history:
            message = text.leads(trace) + (
                text.definitions(label.modes) or text.paragraph(text.HOW_TO_LABEL)
            )
        else:
            unsaved = text.paragraph("Your changes are not saved yet.") * (label != history[-1])
            message = unsaved + text.feedback(trace, history)
        self.feedback.value = f'<div role="status">{message}</div>'

    def __repr__(self) -> str:
        first = self.traces[0]
        return (
            f"A trace reader with {counted(len(self.traces), 'trace')}. It shows the first "
            f"step of {first.id}, {first.title}, with buttons to step through the run and a box "
            "to tick for each of the 14 failure modes."
        )

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        data, metadata = bundle(still(self.traces[0], self.file.name, repr(self)), repr(self))
        return data | {WIDGET_VIEW: self.widget._repr_mimebundle_()[WIDGET_VIEW]}, metadata


def trace_reader(
    traces: Source | Iterable[Source] | None = None, labels: str | Path = "my_labels.json"
) -> TraceReader:
    """A reader for the course's traces, or for the given traces, files or folders.

    Labels go to the file `labels` when the learner saves one, and come back on the next run.
    """
    chosen, left_out = (course_traces(), []) if traces is None else gather_traces(traces)
    for why in left_out:
        print(f"Left out: {why}")
    by_id: dict[str, Trace] = {}
    for trace in chosen:
        if by_id.setdefault(trace.id, trace).steps != trace.steps:
            raise ValueError(f"traces must have different ids; two have {trace.id!r}")
    # Made absolute now, in case the notebook later changes its folder.
    return TraceReader([*by_id.values()], with_home(labels).absolute())
