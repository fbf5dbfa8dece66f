"""The trial's file: locked while in use, only ever added to, and on disk after every record."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from secondagent.formats.trial_file import (
    CRASHED,
    FORMAT,
    VERSION,
    Call,
    Grade,
    Header,
    Question,
    Record,
    Run,
    is_trial_file,
    parse_records,
)
from secondagent.readers.trials import Trial, read_trial
from secondagent.support.saving import lock_on
from secondagent.trial.budget import Spending
from secondagent.trial.tasks import Task

# These settings are checksums, whose values would tell the user nothing.
_CHANGES = {
    "systems": "the systems or their commands differ",
    "tasks_checksum": "the tasks differ",
    "verifier_checksum": "the verifier differs",
}


class Store:
    """Making one only reads. `settings` are all that must be the same when the trial resumes."""

    def __init__(self, path: Path, settings: dict[str, Any], questions: list[Question]) -> None:
        self.path, self._questions = path, questions
        self._header = Header(FORMAT, VERSION, settings)
        self.regraded = 0  # how many saved grades a new way of grading has reversed
        self._read()

    def _read(self) -> None:
        self.trial = _saved_trial(self.path, self._header) or Trial(self._header.settings, [])
        self.spending = Spending()
        self.calls: dict[tuple[str, str], Call] = {}
        self.runs: dict[tuple[str, str], Run] = {}
        self._grades: dict[tuple[str, str, int], Grade] = {}
        self._note(self.trial.records)

    def _note(self, records: Iterable[Record]) -> None:
        for record in records:
            self.spending.note(record)
            if isinstance(record, Call):
                self.calls[record.task, record.step] = record
            elif isinstance(record, Run):
                self.runs[record.task, record.step] = record
            elif isinstance(record, Grade):
                self._grades[record.task, record.system, record.run] = record

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            held = lock_on(self.path, seconds=0).acquire()
        except TimeoutError:
            raise ValueError(f"Another trial is writing to {self.path}.") from None
        # The file holds prompts and replies, so a new one is for its owner alone.
        with held, open(self.path, "a+b", opener=partial(os.open, mode=0o600)) as self._file:
            self._read()  # Another trial may have added to it before the lock was taken.
            if self.trial.records:
                self._mend_last_line()
            else:
                self._file.truncate(0)
                self.add(self._header)
            known = {question.task: question for question in self.trial.of(Question)}
            self.add(*(each for each in self._questions if known.get(each.task) != each))
            yield

    def _mend_last_line(self) -> None:
        """A last line with no end is finished if it is a whole record, and dropped if not."""
        self._file.seek(0)
        [tail] = deque(self._file, maxlen=1)
        if tail.endswith(b"\n"):
            return
        if list(parse_records([tail], self.path.name)):
            self._file.write(b"\n")
        else:
            self._file.truncate(self._file.tell() - len(tail))

    def add(self, *records: Record) -> None:
        self._file.write(msgspec.json.Encoder().encode_lines(records))
        self._file.flush()
        os.fsync(self._file.fileno())
        self.trial.records.extend(records)
        self._note(records)

    def grade(self, task: Task, system: str, run: int, reply: str | None, **fields: Any) -> None:
        """`reply` is None for a run that gave none, which fails without being shown to a grader."""
        passed = reply is not None and task.passed(reply)
        if earlier := self._grades.get((task.name, system, run)):
            self.regraded += earlier.passed != passed
        answer = task.brief.answer(reply or "")
        self.add(Grade(task.name, system, run, passed, answer, grading=task.grading, **fields))

    def is_graded(self, task: Task, system: str, run: int) -> bool:
        grade = self._grades.get((task.name, system, run))
        return grade is not None and grade.grading == task.grading


def _saved_trial(path: Path, header: Header) -> Trial | None:
    """What the file holds, if it is worth keeping. Any replies must be this very trial's."""
    first_line = msgspec.json.encode(header)
    # A small file may be empty, or a crash came part of the way through its first line.
    is_small = path.is_file() and path.stat().st_size <= len(first_line)
    if not path.exists() or (is_small and first_line.startswith(path.read_bytes())):
        return None
    if not (path.is_file() and is_trial_file(path)):
        raise ValueError(f"{path} exists and is not a trial's file. Choose another --out.")
    trial = read_trial(path)
    old, new = trial.settings, header.settings
    changes = [
        _CHANGES.get(name) or f"{name} was {old.get(name)!r} and is now {new.get(name)!r}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    if changes and (trial.of(Call) or any(run.fault != CRASHED for run in trial.of(Run))):
        raise ValueError(
            f"{path} holds a trial with other settings: {'; '.join(changes)}. "
            "Resume with the same settings, or choose another --out."
        )
    # With no reply yet, a change is a mistyped model, address or command, now put right.
    return None if changes else trial
