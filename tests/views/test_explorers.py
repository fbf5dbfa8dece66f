import html
import io
import itertools
import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from secondagent.support.saved_pictures import WIDGET_VIEW
from secondagent.views import style
from secondagent.views.controls import Slider
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, chart
from secondagent.views.style import Axis
from tests.legibility import Ruler
from tools.explorers import all_explorers

EXPLORERS = all_explorers()
MOST_CORNERS, PAINTED, RANDOM_SETTINGS = 256, 24, 8


@pytest.fixture(scope="module", params=EXPLORERS)
def explorer(request):
    return EXPLORERS[request.param]()


def ends(control):
    options = list(control.options)
    return [options[0], options[-1]] if isinstance(control, Slider) else options


def corners(explorer):
    """Every combination of ends; where there are too many, a seeded sample with both extremes."""
    every = list(itertools.product(*map(ends, explorer.controls.values())))
    order = [0, -1, *np.random.default_rng(0).permutation(len(every))[:MOST_CORNERS]]
    return [dict(zip(explorer.controls, every[place], strict=True)) for place in order]


def test_explorers_are_found():
    assert "token_arithmetic.team_bill" in EXPLORERS


@pytest.mark.filterwarnings("error")
def test_an_explorer_survives_the_ends_of_its_controls(explorer):
    alone = [{name: end} for name, control in explorer.controls.items() for end in ends(control)]
    for place, values in enumerate(alone + corners(explorer)):
        sentence = explorer.sketch(**values)
        for panel in explorer.panels if place < len(alone) + PAINTED else ():
            panel.draw(explorer.figure.canvas.get_renderer())
        assert sentence.endswith("."), values
        assert not re.search(r"\b(nan|inf|None)\b", sentence), values


def test_words_stay_apart_and_inside(explorer):
    options = {name: list(control.options) for name, control in explorer.controls.items()}
    rng, ruler = np.random.default_rng(0), Ruler(explorer)
    settings = [{}, *corners(explorer)[:6]] + [
        {name: values[rng.integers(len(values))] for name, values in options.items()}
        for _ in range(RANDOM_SETTINGS)
    ]
    assert {fault: values for values in settings for fault in ruler.faults(**values)} == {}


def test_each_control_changes_the_result(explorer):
    def results(control, name):
        for end in ends(control):
            explorer.inputs[name].value = end
            yield explorer.image.value, explorer.sentence.value

    for name, control in explorer.controls.items():
        pictures, sentences = zip(*results(control, name), strict=True)
        explorer.inputs[name].value = control.value
        assert len({*map(bytes, pictures)}) > 1 or len({*sentences}) > 1, name


def bar_explorer(height=3):
    def draw(panel, height):
        panel.reach(y=height)
        panel.bars(0.5, height, style.TEAM)
        return f"<b>{height}</b> high."

    frame = Frame("Title", Axis("x", 0, 1), Axis("y", 0, 10))
    return Explorer(draw, [frame], {"height": Slider("Height", height, [2, 8, 50])}, "One bar.")


def test_axes_hold_still_until_the_data_leave_them_and_reset_restores_all():
    explorer = bar_explorer()
    opening, (panel,) = bytes(explorer.image.value), explorer.panels
    explorer.inputs["height"].value = 8
    assert panel.plot.get_ylim() == (0, 10)
    explorer.inputs["height"].value = 50
    assert panel.plot.get_ylim()[1] >= 50
    explorer.reset()
    assert explorer.inputs["height"].value == 3
    assert bytes(explorer.image.value) == opening


def test_a_rescaled_axis_looks_as_if_the_whole_figure_were_drawn_again():
    explorer = bar_explorer()
    for height in (50, 0.5, 900):
        quick = np.array(Image.open(io.BytesIO(explorer.render(height=height)[0])).convert("RGB"))
        explorer.figure.savefig(whole := io.BytesIO(), dpi="figure")
        assert abs(quick - np.array(Image.open(whole).convert("RGB"), int)).max() < 30


def test_a_move_leaves_no_trace_of_the_last_picture():
    explorer = bar_explorer()
    explorer.render(height=8)
    assert explorer.render(height=2) == bar_explorer(2).render()


def test_labels_make_way_for_each_other_and_the_ruler_sees_when_they_cannot():
    def draw(panel, count=0, text=""):
        for _ in range(count):
            panel.label(0.5, 0.5, text)
        return "Words."

    frame = Frame("", Axis.blank(), Axis.blank())
    ruler = Ruler(Explorer(draw, [frame], {}, "Words."))
    assert list(ruler.faults(count=5, text="a")) == []
    assert "'a' overlaps 'a'" in ruler.faults(count=50, text="a")
    assert "leaves the picture" in next(ruler.faults(count=1, text="a" * 200))


def test_the_names_of_curves_and_levels_keep_apart_and_last_for_one_move():
    def draw(panel, name="team"):
        panel.level(0.5, style.ONE_AGENT, "one agent")
        panel.curve([0, 1], [0, 0.5], style.TEAM, name, at=0.5)
        return "Words."

    ruler = Ruler(live_chart(draw, "Words.", Frame("", Axis.blank(), Axis.blank(), right=90)))
    for name, shown in ("pair", ["one agent", "pair"]), ("", ["one agent"]):
        assert list(ruler.faults(name=name)) == []
        assert [text for text, *_ in ruler.boxes] == shown


def test_the_sentence_stays_text():
    assert "&lt;b&gt;3&lt;/b&gt;" in bar_explorer().sentence.value


def test_the_bundle_has_a_still_and_words_beside_the_widget():
    data, metadata = bar_explorer()._repr_mimebundle_()
    assert data.keys() == {WIDGET_VIEW, "image/png", "text/plain"}
    assert data["text/plain"] == metadata["image/png"]["alt"] == "One bar. <b>3</b> high."


def test_the_palette_keeps_the_colours_of_the_course():
    colours = [*style.COLOURS, *map(style.pale, style.COLOURS), style.WHITE]
    picture, [panel] = chart(
        "Stripes.", Frame("", Axis("", 0, len(colours), ticks=()), Axis.blank())
    )
    for place, colour in enumerate(colours):
        panel.bars(place + 0.5, 1, colour)
    image = Image.open(io.BytesIO(picture.png())).convert("RGB")
    for place, colour in enumerate(colours):
        x, _ = panel.plot.transData.transform((place + 0.5, 0))
        assert image.getpixel((int(x), 200)) == tuple(round(255 * c) for c in to_rgb(colour))


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("brief", "16,000", 16_000),
        ("brief", " 12345 ", 12_345),
        ("work", "123.4k", 123_400),
        ("shared", "33.3", 0.333),
        ("shared", "7 %", 0.07),
    ],
)
def test_a_typed_number_is_taken_exactly_until_reset(name, typed, value):
    explorer = EXPLORERS["token_arithmetic.team_bill"]()
    control, box = explorer.controls[name], explorer.boxes[name]
    box.value = typed
    assert explorer.inputs[name].value == control.read(box.value) == value
    assert explorer.sketch(**{name: value}) in html.unescape(explorer.sentence.value)
    explorer.reset()
    assert (explorer.inputs[name].value, box.value) == (
        control.value,
        control.format(control.value),
    )


@pytest.mark.parametrize(
    "typed", ["", "many", "2,5", "2.5", "0", "1e9", "nan", "3 or 4", "5 s", "<b>"]
)
def test_anything_else_is_refused_and_the_box_goes_back(typed):
    explorer = EXPLORERS["token_arithmetic.team_bill"]()
    explorer.boxes["agents"].value = typed
    assert (explorer.inputs["agents"].value, explorer.boxes["agents"].value) == (4, "4")
    assert f"cannot be “{html.escape(typed)}”" in explorer.sentence.value


def test_every_slider_takes_or_refuses_a_number_between_its_stops(explorer):
    for name, box in explorer.boxes.items():
        control = explorer.controls[name]
        low, high = max(itertools.pairwise(control.options), key=lambda ends: ends[1] - ends[0])
        between = (low + high) // 2 if isinstance(low + high, int) else round((low + high) / 2, 8)
        assert control.read(box.value) == control.value, "moving another has left this one alone"
        box.value = control.text(between)
        taken = explorer.inputs[name].value == between
        assert taken != ("cannot be" in explorer.sentence.value), name
    explorer.reset()
