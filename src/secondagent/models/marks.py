"""A lesson's exercises, and the marks that learners get for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Lesson:
    name: str  # "01_token_arithmetic"
    exercises: tuple[str, ...]  # "token_arithmetic.tree_size"
    modules: tuple[str, ...]  # what its exercises and their checks import

    @property
    def number(self) -> str:
        return self.name.partition("_")[0]


def function_of(exercise: str) -> str:
    return exercise.partition(".")[2]


class Status(StrEnum):
    """From best to worst, for a learner who has more than one try at an exercise."""

    PASSED = "passed"
    WRONG = "wrong"
    NOT_MARKED = "not marked"  # The notebook is corrupt, or stopped before this check.
    NOT_ATTEMPTED = "not attempted"


@dataclass(frozen=True)
class Mark:
    status: Status
    message: str = ""

    @property
    def rank(self) -> int:
        return list(Status).index(self.status)


@dataclass(frozen=True)
class LearnerMarks:
    """One learner's marks, by exercise, in the order of the course. A class owes the same ones."""

    learner: str
    lessons: Sequence[Lesson]
    marks: dict[str, Mark]
    notes: Sequence[str]

    @property
    def counts(self) -> Counter[Status]:
        return Counter(mark.status for mark in self.marks.values())

    @property
    def all_passed(self) -> bool:
        return self.counts[Status.PASSED] == len(self.marks)


def hardest(results: Sequence[LearnerMarks]) -> dict[str, Counter[Status]]:
    """The exercises that someone tried and someone did not pass, by most wrong, then fewest passed.

    An exercise that nobody tried was more likely skipped than hard.
    """
    counts = {name: Counter(r.marks[name].status for r in results) for name in results[0].marks}
    order = sorted(counts, key=lambda n: (-counts[n][Status.WRONG], counts[n][Status.PASSED]))
    return {
        name: counts[name]
        for name in order
        if counts[name][Status.WRONG] or 0 < counts[name][Status.PASSED] < len(results)
    }
