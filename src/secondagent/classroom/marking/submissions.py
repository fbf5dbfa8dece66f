"""Who is who, from the paths of their files.

Each folder in the one that is named is a learner, and so is each name that loose notebooks are
saved under; `exercises/`, and notebooks under the course's own names, are the named folder's.
If a row could then hold two people's work, nothing is marked until a pattern says who is who.
"""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from secondagent.classroom.marking import folders
from secondagent.classroom.marking.folders import home_of, is_lessons, is_notebook
from secondagent.classroom.marking.lessons import Notebook, is_worked_solution, read_notebook
from secondagent.models.marks import Lesson
from secondagent.support.wording import counted, first_few

TOP = ""  # the owner of the named folder's own work
MOST_SHOWN = 8  # paths in a refusal
PATTERNS = {
    "one": r"^()",
    "canvas": r"(?:^|/)([^_/]+)_(?:LATE_)?(\d+)_\d+_",  # name, user, attachment
    "moodle": r"([^/]+_\d+)_assignsubmission_",
    "folder": r"^(.+?)/(?:exercises/)?[^/]*$",
    "top": r"^([^/]+)(?:/|\.ipynb$)",
    "file": r"^(.+)\.ipynb$",
}
# What programs add to a notebook's name.
_NEW_VERSION = r"\.new|-Copy\d+"  # `secondagent start` and JupyterLab
_DUPLICATE = r"[ -]+copy(?: \d+)?| \(\d+\)"  # file managers and browsers
_RESUBMITTED = r"-\d+$"  # Canvas
_PACKED = re.compile(r"\.ipynb.|\.(zip|tar|tgz|7z|rar)\b|^\d\d_.*\.(py|html|pdf|txt)$", re.I)


@dataclass
class Submission:
    learner: str
    lessons: Sequence[Lesson]  # those that are due
    notebooks: list[Notebook] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class UnclearLayout(Exception):
    """Its arguments are the lines of the message."""


def find_submissions(
    paths: Sequence[Path], lessons: Sequence[Lesson], due: Sequence[Lesson], pattern: str | None
) -> tuple[list[Submission], list[str]]:
    """The learners, and notes on the files that are nobody's. `due` may be left empty."""
    layout = _Layout(paths, lessons)
    books, unread = layout.notebooks, layout.unread
    if not pattern:
        layout.refuse_doubt()
    if not due:
        # A folder owes the whole course, and a named notebook only its own lessons.
        answered = {lesson for book in books.values() for lesson in book.lessons}
        whole_course = any(path.is_dir() for path in paths)
        due = [lesson for lesson in lessons if whole_course or lesson in answered]
    rows: dict[str | None, Submission]
    rows = {name: Submission(name or layout.top.name, due) for name in layout.names(pattern)}
    for path, book in books.items():
        if not (row := rows.get(layout.owner(path, pattern))):
            unread[path] = "--learner finds no name in its path"
        elif wanted := [lesson for lesson in book.lessons if lesson in due]:
            row.notebooks.append(replace(book, lessons=wanted))
    if list(rows) != [TOP]:  # In a class, any loose file may be someone's work.
        for path in layout.entries:
            if path.is_file() and path not in books:
                unread.setdefault(path, "it is not an exercise notebook")
    nobody = Submission("", due)
    for path, why in sorted(unread.items()):
        row = rows.get(layout.owner(path, pattern), nobody)
        row.notes.append(f"{layout.place(path)} was not read: {why}")
    if not any(row.notebooks for row in rows.values()):
        notes = [note for row in (nobody, *rows.values()) for note in row.notes]
        problem = ". ".join([f"Found no exercises to mark in {layout.top}", *notes[:3]])
        raise ValueError(f"{problem}. Name exercise notebooks, or folders that hold them.")
    return list(rows.values()), nobody.notes


def by_pattern(pattern: str, place: str) -> str | None:
    found = re.search(PATTERNS.get(pattern, pattern), place, re.IGNORECASE)
    return "_".join(filter(None, found.groups())) if found else None


class _Layout:
    """The files that were found. Without a `pattern`, their owners follow the rule above."""

    def __init__(self, paths: Sequence[Path], lessons: Sequence[Lesson]) -> None:
        # JupyterLab's terminal opens among the lessons, whose answers are next door.
        paths = [p.with_name("exercises") if is_lessons(p) else p for p in map(Path.resolve, paths)]
        if missing := [path for path in paths if not (path.is_dir() or path.is_file())]:
            raise ValueError(f"{missing[0]} is not a notebook or a folder.")
        self.top, self.lessons = home_of(Path(os.path.commonpath(paths))), lessons
        self.notebooks: dict[Path, Notebook] = {}
        self.unread: dict[Path, str] = {}  # with the reason
        entries = folders.children(self.top, self.unread) if {*paths} == {self.top} else paths
        self.entries = dict.fromkeys(entries)  # what was named, or what the one named folder holds
        for entry in self.entries:
            self._search(entry, named=paths)
        with_work = {each for path in self.notebooks for each in (path, *path.parents)}
        self._bare_entries = [entry for entry in self.entries if entry not in with_work]
        # A notebook that lies loose under a learner's name does not make its folder theirs.
        homes = {home_of(p) for p in self.notebooks if not (p in self.entries and self.owner(p))}
        # Unread files far from any notebook. Each may be all that someone handed in.
        self._strays = [
            path
            for path in self.unread
            if path not in self.entries
            and path.parent not in with_work
            and homes.isdisjoint(path.parents)
        ]

    def _search(self, entry: Path, named: Sequence[Path]) -> None:
        unread = self.unread
        for path in folders.files_under(entry, unread):
            if not is_notebook(path):
                if _PACKED.search(path.name):
                    unread[path] = "unpack it, or save it as a notebook whose name ends in .ipynb"
            elif is_lessons(path.parent) and re.match(r"\d\d_", path.name) and path not in named:
                continue
            elif {path, path.parent}.isdisjoint(named) and is_worked_solution(path):
                if not (path.parent.parent / "exercises").exists():
                    unread[path] = "it is the course's own solution"
            elif (book := read_notebook(path, home_of(entry), self.lessons)).lessons:
                self.notebooks[path] = book
            else:
                unread[path] = book.flaw or "it holds none of the exercises"

    def place(self, path: Path) -> str:
        """The path as patterns and messages have it: from the top, with a / after a folder."""
        place = path.relative_to(self.top).as_posix()
        return f"{place}/" if path.is_dir() else place

    def owner(self, path: Path, pattern: str | None = None) -> str | None:
        """Whose file it is, or None if it is nobody's."""
        if pattern:
            return by_pattern(pattern, self.place(path))
        entry = next((each for each in (path, *path.parents) if each in self.entries), self.top)
        if name := by_pattern("moodle", entry.name):
            return name
        if (home := home_of(entry)) != self.top:
            return home.relative_to(self.top).as_posix()
        if entry.is_dir() or entry.parent != self.top:
            return TOP  # It is exercises/, or lies in it.
        if name := by_pattern("canvas", entry.name):
            return name
        return self._saved_as(entry) if is_notebook(entry) else None

    def names(self, pattern: str | None = None) -> list[str]:
        """Those who have a notebook and, in a class, those who handed in something else."""
        names = {self.owner(path, pattern) for path in self.notebooks}
        if names != {TOP}:  # In one person's copy, data/ is no learner.
            others = {self.owner(path, pattern) for path in self._bare_entries + self._strays}
            names |= others - {TOP}
        return sorted(name for name in names if name is not None)

    def refuse_doubt(self) -> None:
        """One person's work has one origin. If the top folder has work, all of it must be that."""
        top_has_work = TOP in self.names()
        rows: dict[str | None, dict[Hashable, str]] = defaultdict(dict)
        for path in [*self.notebooks, *self._strays]:
            place, name = self.place(path), self._saved_as(path) if path in self.notebooks else ""
            origin = by_pattern("moodle", place) or (path.parent, name)
            rows[TOP if top_has_work else self.owner(path)].setdefault(origin, place)
        if mixed := next((row for row in rows.values() if len(row) > 1), None):
            raise UnclearLayout(
                f"In {self.top}, these could be one person's work or several people's:",
                *[f"  {place}" for place in mixed.values()][:MOST_SHOWN],
                "If it is all your own, add --learner one. For a class, choose the right rows:",
                *self._offers(),
                '  --learner REGEX   a row for each name in its (groups): "^(?:late/)?([^/.]+)"',
            )

    def _saved_as(self, path: Path) -> str:
        """What a notebook's name adds to the course's own, apart from what programs add to it."""
        folder, name = path.parent, path.stem
        if canvas := by_pattern("canvas", name) or "":
            name = re.sub(f"{PATTERNS['canvas']}|{_RESUBMITTED}", "", name, flags=re.IGNORECASE)
        in_a_copy = folder.name == "exercises" and folder.with_name("notebooks").is_dir()
        # Outside a copy of the course, "(1)" is someone else's download.
        added = f"{_NEW_VERSION}|{_DUPLICATE}" if in_a_copy else _NEW_VERSION
        lessons = "|".join(lesson.name for lesson in self.lessons)
        name = re.sub(f"({lessons})({added})*", "", name, flags=re.IGNORECASE)
        return (canvas + name).strip(" _-.")

    def _offers(self) -> Iterator[str]:
        """The rows that each pattern would give, if it finds any notebook."""
        for pattern in PATTERNS:
            left = sum(self.owner(path, pattern) is None for path in self.notebooks)
            if left < len(self.notebooks):
                names = [name or self.top.name for name in self.names(pattern)]
                rows = f"{counted(len(names), 'row')}: {first_few(names)}"
                but = f"; leaves out {counted(left, 'notebook')}" if left else ""
                yield f"  --learner {pattern:<8}{rows}{but}"
