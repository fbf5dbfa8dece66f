"""Which of the files in a learner's folder are their own, to be searched or copied."""

# ruff: noqa: PTH110, PTH112  # The methods of Path raise in a folder that cannot be entered.

import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from os.path import exists, isdir
from pathlib import Path

MOST_FILES = 20_000  # in one learner's folder
MOST_COPIED_FILES = 2_000
MOST_COPIED_BYTES = 200_000_000
_LITTER = ("__pycache__", "__macosx", "node_modules", "site-packages")
_PYTHON = ("pyvenv.cfg", "conda-meta")  # signs of an environment


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def is_lessons(folder: Path) -> bool:
    """The lessons have the same names as their exercises, and would be taken for them."""
    is_in_copy = exists(folder.parent / "exercises") or exists(folder.parent / "solutions")
    return folder.name.lower() == "notebooks" and is_in_copy


def home_of(path: Path) -> Path:
    """The folder that is copied for a notebook to run in, with the data beside `exercises/`."""
    folder = path if isdir(path) else path.parent
    return folder.parent if folder.name.lower() == "exercises" else folder


def children(folder: Path, unread: dict[Path, str]) -> Iterator[Path]:
    """The files and folders in a folder that may be work. `unread` gains what must be reported."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        unread[folder] = f"it cannot be opened ({error.strerror})"
        return
    for entry in entries:
        path = Path(entry.path)
        if entry.name.startswith(".") or entry.name.lower() in _LITTER:
            continue
        if entry.is_symlink():
            unread[path] = "it is a link"
        elif entry.is_file() or (entry.is_dir() and not any(exists(path / n) for n in _PYTHON)):
            yield path


def files_under(top: Path, unread: dict[Path, str]) -> Iterator[Path]:
    """The files under a folder, shallowest first, or the file that is named."""
    waiting, room = deque([top]), MOST_FILES
    while waiting and room:
        if isdir(path := waiting.popleft()):
            waiting += children(path, unread)
        else:
            room -= 1
            yield path
    if waiting:
        unread[waiting[0]] = f"the search stops after {MOST_FILES:,} files"


def copy_home(notebook: Path, home: Path, target: Path) -> tuple[Path, list[Path]]:
    """Copy a learner's files, nearest first. Gives the notebook's new folder, and what is left."""
    files, room, left = MOST_COPIED_FILES, MOST_COPIED_BYTES, []
    folders = dict.fromkeys([notebook.parent, home])
    for path in dict.fromkeys(path for folder in folders for path in files_under(folder, {})):
        if is_notebook(path) and path.parent in (home / "solutions", home / "notebooks"):
            continue  # They are most of a copy's bytes.
        with suppress(OSError):
            if files and (size := path.stat().st_size) <= room:
                copy = target / path.relative_to(home)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
                files, room = files - 1, room - size
                continue
        left.append(path.relative_to(home))
    folder = target / notebook.parent.relative_to(home)
    folder.mkdir(parents=True, exist_ok=True)
    return folder, left
