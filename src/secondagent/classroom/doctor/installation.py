"""Examinations that start no process: the libraries, the course's files and the folders."""

import platform
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from secondagent.classroom.doctor.fault import REINSTALL, Fault, python_command
from secondagent.classroom.marking.lessons import code_cells
from secondagent.readers import course
from secondagent.support.wording import first_few


def libraries() -> str:
    from packaging.requirements import Requirement

    needed = [Requirement(line) for line in metadata.requires("secondagent") or ()]
    needed = [each for each in needed if not each.marker or each.marker.evaluate({"extra": ""})]
    unmet = {}
    for each in needed:
        try:
            version = metadata.version(each.name)
        except metadata.PackageNotFoundError:
            unmet[str(each)] = f"{each.name} is missing"
        else:
            if not each.specifier.contains(version, prereleases=True):
                unmet[str(each)] = f"{each.name} {version} is too old"
    if unmet:
        install = python_command("-m", "pip", "install", *unmet)
        raise Fault(", ".join(unmet.values()), f"While you have a network, run: {install}")
    return f"all {len(needed)} are installed in Python {platform.python_version()}"


def notebooks() -> str:
    folders = [course.COURSE / name for name in ("notebooks", "exercises", "solutions")]
    names = sorted({path.name for folder in folders for path in folder.glob("*.ipynb")})
    if not names:
        raise Fault(f"{course.COURSE} holds none", _restore())
    for path in (folder / name for folder in folders for name in names):
        try:
            code_cells(path)
        except (OSError, ValueError) as error:
            raise Fault(f"{path} cannot be read: {error}", _restore()) from None
    return f"{len(names)} lessons, each with exercises and solutions"


def data() -> str:
    import pandas  # noqa: F401  # If it is broken, the tables are not to blame.

    names = {path.stem for path in course.DATA.glob("*.csv")} | _tables_in_use()
    unread = []
    for name in sorted(names):
        with suppress(OSError, ValueError):
            if not course.table(name).empty:
                continue
        unread.append(f"{name}.csv")
    if unread or not names:
        listed = first_few(unread) or "every table"
        raise Fault(f"missing or damaged in {course.DATA}: {listed}", _restore())
    return f"{len(names)} tables load"


def _tables_in_use() -> set[str]:
    """Those that the lessons and their figures load by name, so that a missing one is noticed."""
    package = Path(course.__file__).parents[1]
    files = [*course.COURSE.glob("notebooks/*.ipynb"), *package.rglob("*.py")]
    call = re.compile(rb'(?<![\w.])(?:course\.)?table\(\\?"(\w+)\\?"\)')
    return {name.decode() for path in files for name in call.findall(path.read_bytes())}


def _restore() -> str:
    if (course.COURSE / ".git").exists():
        return f"In {course.COURSE}, `git status` lists what changed; `git restore FILE` undoes it."
    return "Download the course again and reinstall it."


def folders() -> str:
    from jupyter_core.paths import jupyter_runtime_dir

    places = {
        Path(jupyter_runtime_dir()): "set JUPYTER_RUNTIME_DIR to a folder of your own",
        Path(tempfile.gettempdir()): "set TMPDIR to a folder of your own",
    }
    for folder, otherwise in places.items():
        nearest = next(path for path in [folder, *folder.parents] if path.exists())
        try:
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
                file.write(bytes(100_000))
        except OSError as error:
            fix = f"Make it writable and free some space, or {otherwise}."
            raise Fault(f"cannot write in {folder}: {error.strerror}", fix) from None
    return "Jupyter can write its working files"


def other_editors() -> str:
    """`secondagent start` ignores registered kernels, but other ways to open a notebook do not."""
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

    fix = (
        "Open the course with `secondagent start`, which ignores that kernel, "
        f"or choose {sys.executable} as the kernel in your editor."
    )
    try:
        spec = KernelSpecManager().get_kernel_spec("python3")
        program = spec.argv[0]
    except NoSuchKernel:
        raise Fault("there is no python3 kernel", REINSTALL, serious=False) from None
    except (OSError, ValueError, IndexError):
        raise Fault("the registered python3 kernel is damaged", fix, serious=False) from None
    # Jupyter replaces a bare `python` by the one that it runs on.
    bare = program in ("python", "python3", f"python3.{sys.version_info.minor}")
    found = Path(shutil.which(program) or program)
    if not bare and found.parent.resolve() != Path(sys.executable).parent.resolve():
        raise Fault(f"the python3 kernel in {spec.resource_dir} runs {program}", fix, serious=False)
    return "the python3 kernel is this Python"
