"""Who is who: a row for each person, or a refusal, and a word on whatever is not read."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondagent.classroom.marking import folders
from secondagent.classroom.marking.lessons import course_lessons
from secondagent.classroom.marking.roster import on_roster, read_roster
from secondagent.classroom.marking.submissions import UnclearLayout, find_submissions
from secondagent.classroom.workspace import copy_course
from secondagent.readers.course import COURSE

LESSONS = course_lessons()
DUE = [LESSONS[1], LESSONS[3]]
A, B = (f"{lesson.name}.ipynb" for lesson in DUE)
MOODLE = "_assignsubmission_file_"
TEXT = {name: (COURSE / "exercises" / name).read_bytes() for name in (A, B)}


def find(tmp_path, files, paths=".", pattern=None, due=DUE):
    """In a name, A and B stand for two lessons' file names, and .a or .b for a renamed notebook."""
    top = tmp_path / "given"
    for name in files.split():
        content = TEXT[B if "B" in name or name.endswith(".b") else A]
        name = name.replace("LATE", "late").replace("B", B).replace("A", A)
        path = top / name.replace("%", " ")
        path = path.with_suffix(".ipynb") if path.suffix in (".a", ".b") else path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    named = [top / path.replace("A", A).replace("B", B) for path in paths.split()]
    return find_submissions(named, LESSONS, due, pattern)


def sizes(found):
    return {row.learner: len(row.notebooks) for row in found[0]}


@pytest.mark.parametrize(
    ("files", "paths", "rows"),
    [
        ("A B data/x", ".", {"given": 2}),
        ("exercises/A exercises/B notebooks/A data/x", ".", {"given": 2}),
        (f"exercises/A exercises/{A[:-6]}.new.a exercises/{A[:-6]}-Copy1.a", ".", {"given": 3}),
        ("ada/exercises/A", "ada/exercises", {"ada": 1}),
        ("ada/exercises/A ada/notebooks/A", "ada/notebooks", {"ada": 1}),
        ("ada/exercises/A", "ada/exercises/A ada/../ada/exercises/A", {"ada": 1}),
        ("ada/A ada/.ipynb_checkpoints/A", "ada", {"ada": 1}),
        ("ada/A bo/course/exercises/A cy/x di.a", ".", {"ada": 1, "bo": 1, "cy": 0, "di": 1}),
        ("ada/course/exercises/A", ".", {"ada": 1}),
        ("ada/exercises/A bo/exercises/B", "ada/exercises bo/exercises", {"ada": 1, "bo": 1}),
        ("1/ada/A 1/bo/A 2/ada/B", "1/ada 1/bo 2/ada", {"1/ada": 1, "1/bo": 1, "2/ada": 1}),
        ("ada.a bo.b", ".", {"ada": 1, "bo": 1}),
        ("ada.a bo.b", "ada.ipynb bo.ipynb", {"ada": 1, "bo": 1}),
        ("ada_A ada_B bo_B", ".", {"ada": 2, "bo": 1}),
        (f"notebooks/A exercises/{A[:-6]}%copy.a exercises/{A[:-6]}%(1).a", ".", {"given": 2}),
        ("ada/exercises/A ada/data/big.zip bo/A bo/old.zip", ".", {"ada": 1, "bo": 1}),
        ("ada/course/exercises/A ada/course.zip bo/1.zip bo/2.zip", ".", {"ada": 1, "bo": 0}),
        (f"li_1{MOODLE}A li_1{MOODLE}hw.b li_2{MOODLE}hw.a", ".", {"li_1": 2, "li_2": 1}),
        (f"li_1{MOODLE}/hw1.a li_1{MOODLE}/hw3.b wu_2{MOODLE}/a.zip", ".", {"li_1": 2, "wu_2": 0}),
        (
            "li_48_991_A li_LATE_48_992_B li_50_993_A wu_7_994_work.zip",
            ".",
            {"li_48": 2, "li_50": 1, "wu_7": 0},
        ),
        (
            "ada/Solutions/A Solutions%-%bo/A cy/solutions/A",
            ".",
            {"ada": 1, "Solutions - bo": 1, "cy": 1},
        ),
    ],
)
def test_paths_become_learners_who_all_owe_the_same(tmp_path, files, paths, rows):
    found = find(tmp_path, files, paths)
    assert sizes(found) == rows
    assert all(row.lessons == DUE for row in found[0])


@pytest.mark.parametrize(
    ("files", "pattern", "rows"),
    [
        ("ada/A late/cy/A late/di/B", "folder", {"ada": 1, "late/cy": 1, "late/di": 1}),
        ("ada.a late/cy.a late/di.b", "file", {"ada": 1, "late/cy": 1, "late/di": 1}),
        ("exercises/A ada/A bo/A", "top", {"ada": 1, "bo": 1, "exercises": 1}),
        ("exercises/A ada/A bo/A", r"^(?!exercises)(\w+)/", {"ada": 1, "bo": 1}),
        ("1/ada/A 1/bo/B 2/cy/A", r"^\d/(\w+)/", {"ada": 1, "bo": 1, "cy": 1}),
        ("zip/ada/exercises/A zip/bo/exercises/B", "folder", {"zip/ada": 1, "zip/bo": 1}),
        ("ada/week1/A ada/week2/B bo/x", "top", {"ada": 2, "bo": 0}),
        ("li_48_991_first.a li_48_992_second.b", "canvas", {"li_48": 2}),
        ("exercises/li_48_991_A exercises/wu_7_992_B", "canvas", {"li_48": 1, "wu_7": 1}),
        ("exercises/A exercises/old.a", "one", {"given": 2}),
        ("exercises/A notebooks/A notebooks/mine.a", "one", {"given": 2}),
        (f"A {A[:-6]}%(1).a", "file", {A[:-6]: 1, f"{A[:-6]} (1)": 1}),
        ("ada/A late/cy/A late/di/A.zip", "folder", {"ada": 1, "late/cy": 1, "late/di": 0}),
        ("ada.a late/cy/A late/di/A.zip", "folder", {"late/cy": 1, "late/di": 0}),
        (f"exercises/A exercises/{A[:-6]}%(1).a", "one", {"given": 2}),
        ("ada/A late/ada.b late/di.b", "^(?:late/)?([^/.]+)", {"ada": 2, "di": 1}),
        (f"zip/li_1{MOODLE}/A zip/wu_2{MOODLE}/B", "moodle", {"li_1": 1, "wu_2": 1}),
    ],
)
def test_two_readings_are_refused_until_a_pattern_chooses(tmp_path, files, pattern, rows):
    with pytest.raises(UnclearLayout) as refusal:
        find(tmp_path, files)
    assert sum(".ipynb" in line for line in refusal.value.args) > 1
    assert any("--learner" in line for line in refusal.value.args)
    if pattern.isalpha():
        offers = [line.split()[:3] for line in refusal.value.args]
        assert ["--learner", pattern, str(len(rows))] in offers
    assert sizes(find(tmp_path, files, pattern=pattern)) == rows


PLACES = ["WHO/A", "WHO/exercises/B", "WHO.a", "WHO_B", "WHO_1_2_A", "WHO/work/mine.b"]
GROUPS = ["", "late/", "exercises/", "one/two/"]


@given(
    st.lists(st.tuples(st.sampled_from(GROUPS), st.sampled_from(PLACES)), min_size=2, max_size=3)
)
def test_two_people_never_share_a_row(places):
    files = [g + place.replace("WHO", f"person{n}") for n, (g, place) in enumerate(places)]
    with tempfile.TemporaryDirectory() as folder:
        try:
            found = find(Path(folder), " ".join(files))
        except UnclearLayout:
            return
    assert list(sizes(found).values()) == [1] * len(files)


def test_what_is_not_read_is_named(tmp_path):
    rows, others = find(tmp_path, "ada/A bo/work.tar.gz cy/A.txt di.tar.gz list.csv")
    notes = {row.learner: [note.split()[0] for note in row.notes] for row in rows}
    assert notes == {"ada": [], "bo": ["bo/work.tar.gz"], "cy": [f"cy/{A}.txt"]}
    assert [note.split()[0] for note in others] == ["di.tar.gz", "list.csv"]
    [note] = find(tmp_path, "eve/A", pattern="(ada)")[1][-2:-1]
    assert note.startswith(f"eve/{A}")


def test_a_fresh_copy_is_one_learner_and_the_solutions_count_only_when_named(tmp_path):
    copy_course(tmp_path / "ada")
    shutil.copytree(tmp_path / "ada" / "solutions", tmp_path / "ada" / "solutions copy")
    for folder, marked in ((".", "exercises"), ("solutions", "solutions")):
        [row], notes = find_submissions([tmp_path / "ada" / folder], LESSONS, [], None)
        assert [book.path.parent.name for book in row.notebooks] == [marked] * len(LESSONS)
        assert notes + row.notes == []


def test_a_named_notebook_owes_only_its_lesson(tmp_path):
    assert find(tmp_path, "A B", "A", due=[])[0][0].lessons == DUE[:1]


@pytest.mark.skipif(os.name == "nt", reason="making a link needs special rights on Windows")
def test_a_link_to_the_solutions_is_not_work(tmp_path):
    (tmp_path / A).symlink_to(COURSE / "solutions" / A)
    with pytest.raises(ValueError, match="is a link"):
        find_submissions([tmp_path], LESSONS, DUE, None)


@pytest.mark.parametrize(
    "saved",
    [
        "Bo\r\n\r\n cy \r\nZoë".encode("cp1252"),
        "Name\nBo\ncy\nZoë\n".encode("utf-8-sig"),
        "Autumn class;\nEmail;Student\nb@x.org;Bo\n;\n;cy\nz@x.org;Zoë\n".encode(),
        "Name\tLearner\nBoris\tBo\nCyril\tcy\nZ\tZoë\n".encode("utf-16"),
    ],
)
def test_a_roster_adds_the_absent_however_it_was_saved(tmp_path, saved):
    found, _ = find(tmp_path, f"zoe\u0308/A bo_17{MOODLE}/B")
    (tmp_path / "roster.csv").write_bytes(saved)
    rows = on_roster(found, read_roster(tmp_path / "roster.csv"))
    assert [(row.learner, len(row.notebooks)) for row in rows] == [("Bo", 1), ("cy", 0), ("Zoë", 1)]


def test_a_roster_refuses_a_stranger_and_namesakes(tmp_path):
    found, _ = find(tmp_path, "bo/B li_48_991_A li_50_993_A")
    assert len(on_roster(found, ["bo", "li_48", "li_50"])) == 3
    with pytest.raises(ValueError, match=r"lacks bo.*boris"):
        on_roster(found, ["boris", "li_48", "li_50"])
    for roster in (["bo", "li"], ["bo", "li_48", "li_50", "cy", "Cy"]):
        with pytest.raises(ValueError, match="More than one person"):
            on_roster(found, roster)


def test_files_past_the_limits_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MOST_COPIED_FILES", 2)
    [row], _ = find(tmp_path, "exercises/A exercises/mine.py data/far.csv")
    [book] = row.notebooks
    assert folders.copy_home(book.path, book.home, tmp_path / "copy")[1] == [Path("data/far.csv")]
    monkeypatch.setattr(folders, "MOST_FILES", 1)
    assert find(tmp_path, "")[0][0].notes[0].startswith("exercises/mine.py")
