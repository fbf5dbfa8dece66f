"""The pages that the static site is built from. `.ci/run` builds the site itself."""

import re
from itertools import pairwise

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from secondagent.readers.traces import course_traces
from secondagent.views import style
from secondagent.views.controls import Slider, Switch
from secondagent.views.explorer import Explorer
from secondagent.views.panel import Frame
from tools.browser import find_chromium
from tools.site import reader
from tools.site.frames import Frames
from tools.site.pages import CONFIGURATION, ROOT, build, stage


def test_every_page_is_in_the_navigation_and_linked_files_come_along(tmp_path):
    root, source = tmp_path / "root", tmp_path / "source"
    files = {
        "README.md": "[licence](LICENSE), [examples](data/examples/), [outside](../secret.txt)",
        "LICENSE": "MIT",
        "docs/new.md": "# New",
        "notebooks/14_new.ipynb": '{"cells": []}',
        "data/examples/a.toml": "",
        "data/unlinked.csv": "",
        "../secret.txt": "",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    stage(root.resolve(), source, {})
    front = (source / "README.md").read_text()
    assert {"notebooks/14_new", "docs/new"} <= set(front.splitlines())
    assert "[examples](data/examples/files.md)" in front
    assert "[a.toml](a.toml)" in (source / "data/examples/files.md").read_text()
    staged = {path.name for path in source.rglob("*") if path.is_file()}
    assert staged - {"modes.md"} == {
        "README.md",
        "LICENSE",
        "new.md",
        "14_new.ipynb",
        "a.toml",
        "files.md",
    }


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SystemExit, match="Choose another folder"):
        build(tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def adding_explorer(most):
    def draw(panel, a, b, double):
        panel.bars(0.5, (a + b) * (1 + double), style.TEAM)
        return f"<{(a + b) * (1 + double)}>."

    controls = {"a": Slider("A", 1, range(most)), "b": Slider("B", 2, range(most))}
    frame = Frame("Sum", style.Axis.blank(), style.Axis("", 0, 4 * most))
    return Explorer(draw, [frame], controls | {"double": Switch("Double")}, "A bar.", height=120)


def test_a_small_explorer_has_every_combination_and_a_large_one_moves_from_each_try():
    assert len(Frames(adding_explorer(5), []).states()) == 5 * 5 * 2
    large = Frames(adding_explorer(20), [{"a": 7, "b": 9}])
    reached = {(*large.values(state).values(),) for state in large.states()}
    assert {(19, 2, False), (1, 2, True), (7, 0, False), (7, 9, True)} <= reached
    assert (19, 19, False) not in reached
    with pytest.raises(ValueError, match="'c'"):
        Frames(adding_explorer(5), [{"c": 1}])


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_every_numbered_try_has_its_button(path):
    cells = nbformat.read(path, as_version=4).cells
    for before, cell in pairwise(cells):
        tries = re.findall(r"^\d\. ", before.source.split("\n\n")[-1], re.M)
        pictured = any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))
        if pictured and tries and "trace_reader(" not in cell.source:
            assert len(cell.metadata.get("tries", [])) == len(tries), cell.source


@pytest.fixture
def page_with(tmp_path):
    """Opens some HTML from disk at a phone's width, with the site's scripts and styles."""
    if not find_chromium():
        pytest.skip("no Chromium or Chrome on PATH, and SECONDAGENT_BROWSER is not set")
    static = (CONFIGURATION / "static").as_uri()
    head = f'<meta charset="utf-8"><link rel="stylesheet" href="{static}/course.css">'
    head += "".join(
        f'<script src="{static}/{name}.js"></script>' for name in ("explorer", "reader")
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": 375, "height": 800}, has_touch=True)

        def opened(html):
            (tmp_path / "lessons").mkdir()
            (tmp_path / "lessons/page.html").write_text(head + html, "utf-8")
            page.goto((tmp_path / "lessons/page.html").as_uri())
            return page

        yield opened


def test_sliders_work_from_disk_by_key_and_by_touch(page_with, tmp_path):
    page = page_with(Frames(adding_explorer(20), [{"a": 7, "b": 9}]).publish(tmp_path, "sum"))
    a, b = page.get_by_role("slider").all()
    said, picture = page.get_by_role("status"), page.locator("img")
    opening = picture.evaluate("image => image.src")
    a.press("ArrowRight")
    expect(said).to_have_text("<4>.")
    assert picture.evaluate("image => image.decode().then(() => image.src)") != opening
    b.press("End")  # There is no frame for both moves, so the first is undone in plain view.
    expect(said).to_have_text("<20>.")
    expect(a).to_have_value("1")
    page.get_by_role("button", name="Try 1").tap()
    page.get_by_label("Double").tap()
    expect(said).to_have_text("<32>.")
    page.get_by_role("button", name="Reset").tap()
    expect(said).to_have_text("<3>.")
    assert picture.evaluate("image => image.src") == opening


def test_the_reader_steps_through_a_trace_and_gives_its_reasoning(page_with):
    first, second = course_traces()[:2]
    page = page_with(reader.html([first, second]))
    page.get_by_role("combobox").select_option(index=1)
    page.get_by_role("button", name="Next step").tap()
    expect(page.locator(".steps table")).to_have_count(2)
    page.get_by_role("button", name="Show all").tap()
    expect(page.locator(".steps table")).to_have_count(len(second.steps))
    expect(page.locator(".feedback")).to_be_empty()
    page.get_by_label("2.5 Ignored").tap()
    page.get_by_role("button", name="Show the course's label").tap()
    expect(page.locator(".feedback")).to_contain_text("Your label: 2.5.")
    expect(page.locator(".feedback")).to_contain_text(second.answer.reasoning[:40])
