"""The one explorer mechanism: controls, a picture that follows them, and a sentence."""

import html
import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import ipywidgets as widgets
from PIL import Image

from secondagent.support.saved_pictures import WIDGET_VIEW
from secondagent.views import style
from secondagent.views.controls import KEYBOARD_SCRIPT, Control, Slider, Switch
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Bundle, Picture, bundle, canvas_of, encode

HOW_TO_WAKE = "For the controls, choose Run All Cells in the Run menu."
_CAPTION_LINE = 19  # screen pixels


class Explorer:
    """`draw(*panels, **values)` puts marks on the panels and returns the result in a sentence.

    Axes are kept as pixels, so a move costs only the marks, and any axis that has to rescale. The
    browser sends no new value until the last one is answered, so a quick drag builds no backlog.
    """

    def __init__(
        self,
        draw: Callable[..., str],
        frames: Sequence[Frame],
        controls: Mapping[str, Control],
        description: str,
        height: int = 360,
    ) -> None:
        self.draw, self.frames, self.controls = draw, frames, controls
        picture, self.panels = chart(description, *frames, height=height)
        self.figure, self.description = picture.figure, description
        self.size = round(self.figure.get_figwidth() * style.DPI), height
        self._limits: list[tuple[float, ...]] = []
        self._fixtures: Any = None  # the pixels of all that never moves
        self._backdrop: Any = None  # the same, with the movable axes as they stand
        self._setting = False  # while this code, and not the learner, moves a control
        for panel in self.panels:
            panel.set_animated(True)
        # Drawing now refuses an impossible opening value in the cell that gave it.
        self._opening = self.render()

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def sketch(self, **values: Any) -> str:
        """Replace the marks by those for these values, without painting them."""
        for panel in self.panels:
            panel.wipe()
        return self.draw(*self.panels, **(self.defaults | values))

    def render(self, **values: Any) -> tuple[bytes, str]:
        """The PNG and the sentence for these values; those left out are at their defaults."""
        sentence = self.sketch(**values)
        canvas, limits = canvas_of(self.figure), [panel.limits for panel in self.panels]
        if limits == self._limits:
            canvas.restore_region(self._backdrop)
        else:
            self._draw_axes(canvas)
            self._limits, self._backdrop = limits, canvas.copy_from_bbox(self.figure.bbox)
        for panel in self.panels:
            panel.draw(canvas.get_renderer())
        return encode(self.figure), sentence

    def _draw_axes(self, canvas: Any) -> None:
        movable = [axis for panel in self.panels for axis in panel.movable]
        if self._fixtures is None or not all(axis.get_animated() for axis in movable):
            for axis in movable:
                axis.set_animated(True)  # which leaves it out of the canvas's own drawing
            canvas.draw()
            self._fixtures = canvas.copy_from_bbox(self.figure.bbox)
        canvas.restore_region(self._fixtures)
        for axis in movable:
            axis.draw(canvas.get_renderer())

    @cached_property
    def inputs(self) -> dict[str, Any]:
        inputs = {name: control.widget() for name, control in self.controls.items()}
        for widget in inputs.values():
            widget.observe(self._refresh, "value")
        return inputs

    @cached_property
    def boxes(self) -> dict[str, Any]:
        """Beside each slider, its value, which the learner can type over."""
        boxes = {}
        for name, control in self.controls.items():
            if isinstance(control, Slider):
                # The name is for screen readers, and takes no room.
                look = {"description": control.label, "style": {"description_width": "0"}}
                layout = {"width": "94px", "flex": "none"}
                text = control.text(control.value)
                boxes[name] = widgets.Text(text, continuous_update=False, layout=layout, **look)
                boxes[name].observe(partial(self._take_typed, name, control), "value")
        return boxes

    @cached_property
    def image(self) -> Any:
        width, height = self.size
        layout = {"width": f"{width}px", "max_width": "100%", "margin": "2px 0 6px"}
        return widgets.Image(value=self._opening[0], width=width, height=height, layout=layout)

    @cached_property
    def sentence(self) -> Any:
        # Room for three lines, so that a longer sentence does not push the page down.
        layout = {"flex": "1 1 0", "min_height": "4.5em"}
        return widgets.HTML(_paragraph(self._opening[1]), layout=layout)

    @cached_property
    def widget(self) -> Any:
        reset = widgets.Button(description="Reset", layout={"width": "80px"})
        reset.on_click(self.reset)
        columns = _columns([*self.controls.values()])
        rows = [
            widgets.HBox([item, self.boxes[name]]) if name in self.boxes else item
            for name, item in self.inputs.items()
        ]
        grid = widgets.GridBox(rows, layout={"grid_template_columns": columns})
        footer = widgets.HBox([self.sentence, reset])
        # An Image widget has no alt text, so an empty element beside it speaks for it.
        described = f'<div role="img" aria-label="{html.escape(self.description)}"></div>'
        alt = widgets.HTML(described + KEYBOARD_SCRIPT)
        box = widgets.VBox([grid, alt, self.image, footer], layout={"max_width": "904px"})
        return box.add_class("explorer")

    def reset(self, _: object = None) -> None:
        for name, value in self.defaults.items():
            self._set(name, value)
        for panel in self.panels:
            panel.rewind()
        self._refresh()

    def _set(self, name: str, value: Any) -> None:
        """Move a control without redrawing. A value between two stops becomes a stop."""
        control, item = self.controls[name], self.inputs[name]
        self._setting = True
        if isinstance(control, Slider):
            item.options = [(control.text(n), n) for n in sorted({value, *control.options})]
        item.value = value
        self._setting = False

    def _take_typed(self, name: str, control: Slider, change: Any) -> None:
        if self._setting:
            return
        refusal = ""
        try:
            value = control.read(change.new)
            self.sketch(**(self._values | {name: value}))  # Some models exist only at their stops.
            self._set(name, value)
        except (ValueError, LookupError) as reason:
            why = reason if isinstance(reason, ValueError) else "there are no data for that value"
            refusal = f"{control.label} cannot be “{change.new}”: {why}. "
        self._refresh(preface=refusal)

    @property
    def _values(self) -> dict[str, Any]:
        return {name: item.value for name, item in self.inputs.items()}

    def _refresh(self, _: object = None, preface: str = "") -> None:
        if self._setting:
            return
        png, sentence = self.render(**self._values)
        self.image.value = png
        self.sentence.value = _paragraph(preface + sentence)
        self._setting = True
        for name, box in self.boxes.items():
            box.value = self.inputs[name].label
        self._setting = False

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        png, sentence = self._opening
        data, metadata = bundle(_captioned(png, sentence), f"{self.description} {sentence}")
        return data | {WIDGET_VIEW: self.widget._repr_mimebundle_()[WIDGET_VIEW]}, metadata


def live_chart(
    draw: Callable[..., str], description: str, *frames: Frame, height: int = 360, **given: Control
) -> Explorer:
    """As `chart`, with a control for each of `draw`'s keywords."""
    return Explorer(draw, frames, given, description, height)


def _columns(controls: Sequence[Control]) -> str:
    """A few sliders get long tracks. More share rows, so that the picture stays in sight."""
    if len(controls) <= 4:
        return "minmax(0, 660px)"
    narrow = all(isinstance(control, Switch) for control in controls)
    return f"repeat(auto-fill, minmax(min(100%, {280 if narrow else 400}px), 1fr))"


def _paragraph(sentence: str) -> str:
    return f'<p style="line-height:1.45;margin:0 12px 0 4px">{html.escape(sentence)}</p>'


def _captioned(png: bytes, sentence: str) -> bytes:
    """The still for a saved notebook, where no widget is there to carry the sentence."""
    picture = Image.open(io.BytesIO(png))
    width = round(picture.width / style.SHARPNESS)
    lines = [*textwrap.wrap(sentence, width * 2 // 15), HOW_TO_WAKE]
    height = _CAPTION_LINE * (len(lines) + 1)
    figure = style.new_figure(width, height)
    blank = style.Axis.blank()
    panel = Panel(figure.add_axes((0.01, 0, 0.98, 1)), Frame("", blank, blank))
    for row, line in enumerate(lines, 1):
        colour = style.GREY if row == len(lines) else style.INK
        panel.label(0, 1 - row / (len(lines) + 1), line, colour)
    caption = Image.open(io.BytesIO(Picture(figure, sentence).png()))
    still = picture.crop((0, 0, picture.width, picture.height + caption.height))
    still.paste(caption, (0, picture.height))
    saved = io.BytesIO()
    still.save(saved, "png")
    return saved.getvalue()
