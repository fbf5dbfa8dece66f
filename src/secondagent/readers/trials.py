"""A trial: the systems that it compares, and tables made from its records."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from secondagent.formats.trial_file import (
    OUT_OF_TOKENS,
    Call,
    Error,
    Grade,
    Header,
    Question,
    Record,
    Run,
    is_trial_file,
    parse_records,
)
from secondagent.readers.course import DATA
from secondagent.support.paths import with_home

if TYPE_CHECKING:
    import pandas as pd

ONE_AGENT_SYSTEM = "one agent"
REVIEWER = "reviewer"
SELECTOR = "selector"
VOTE = "vote"
VERIFIER = "verifier"
SCHEMES = (REVIEWER, SELECTOR, VOTE, VERIFIER)
# The system that each scheme is measured against: one agent, resampled up to the scheme's spend.
BASELINES = {scheme: f"one agent at {scheme} spend" for scheme in SCHEMES}
SYSTEMS = (ONE_AGENT_SYSTEM, *(name for pair in BASELINES.items() for name in pair))

R = TypeVar("R", bound=Record)


@dataclass(frozen=True, repr=False)
class Trial:
    """One trial. docs/trial.md describes the columns of each table."""

    settings: dict[str, Any]
    records: list[Record]

    def __repr__(self) -> str:
        subject = self.settings.get("model") or ", ".join(self.systems)
        return f"<Trial of {subject} on {len(self.of(Question))} tasks>"

    def of(self, kind: type[R]) -> list[R]:
        """A corrected question, or a run that was graded again, counts in its last form."""
        found: list[Any] = [record for record in self.records if isinstance(record, kind)]
        if kind is Question:
            return list({question.task: question for question in found}.values())
        if kind is Grade:
            return list({(grade.task, grade.system, grade.run): grade for grade in found}.values())
        return found

    @property
    def systems(self) -> list[str]:
        return list(self.settings.get("systems", SYSTEMS))

    def notes(self, family: str | None = None) -> list[str]:
        """What helps in reading the figures."""
        from secondagent.reports.trial import notes

        return list(notes(self, family))

    def warnings(self, family: str | None = None) -> list[str]:
        """What no verdict on this trial should be given without."""
        from secondagent.reports.trial import warnings

        return list(warnings(self, family))

    def faults(self, grades: list[Grade]) -> list[str | None]:
        """For each grade, what made the run fail, unless it passed or merely answered wrongly."""
        faults = {(run.task, run.step): run.fault for run in self.of(Run)}
        faults |= {(call.task, call.step): OUT_OF_TOKENS for call in self.of(Call) if call.cut_off}
        return [None if g.passed else faults.get((g.task, g.chosen)) for g in grades]

    def unresolved(self) -> list[Error]:
        """The last error of each call that no later try has answered."""
        replies = self._replies()
        last = {(error.task, error.step): error for error in self.of(Error)}
        return [error for call, error in last.items() if call not in replies]

    def _replies(self) -> dict[tuple[str, str], str]:
        return {(r.task, r.step): r.reply for r in self.records if isinstance(r, Call | Run)}

    @cached_property
    def tasks(self) -> "pd.DataFrame":
        """Each task's prompt and, where there is one, its expected answer."""
        return self._table(self.of(Question), "task family prompt expected")

    @cached_property
    def outcomes(self) -> "pd.DataFrame":
        """One row for each graded result. A result that an error prevented has no row."""
        last = "usd fault" if "systems" in self.settings else "calls"
        return self.details[f"task family system run passed answer tokens seconds {last}".split()]

    @cached_property
    def details(self) -> "pd.DataFrame":
        """The outcomes, with the text that was graded and how it was arrived at."""
        place = {system: number for number, system in enumerate(self.systems)}
        grades = sorted(self.of(Grade), key=lambda g: (place.get(g.system, len(place)), g.run))
        replies, runs = self._replies(), {(r.task, r.step): r.message for r in self.of(Run)}
        return self._table(
            grades,
            "task family system run passed answer tokens seconds calls"
            " verified verdict chosen steps reply usd fault message",
            calls=[len(grade.steps) for grade in grades],
            reply=[replies.get((grade.task, grade.chosen)) for grade in grades],
            fault=self.faults(grades),
            message=[runs.get((grade.task, grade.chosen)) for grade in grades],
        ).astype({"passed": bool, "verified": "boolean", "usd": float})

    @cached_property
    def calls(self) -> "pd.DataFrame":
        """Every answered call, with the exact messages sent and the exact reply."""
        return self._table(
            self.of(Call),
            "task family step messages reply prompt_tokens reply_tokens tokens seconds"
            " cut_off estimated",
        )

    @cached_property
    def errors(self) -> "pd.DataFrame":
        """Every failed call; `resolved` says whether a later try was answered."""
        answered, errors = self._replies(), self.of(Error)
        resolved = [(error.task, error.step) in answered for error in errors]
        table = self._table(errors, "task family step message resolved", resolved=resolved)
        return table.astype({"resolved": bool})

    @cached_property
    def reviews(self) -> "pd.DataFrame":
        """What the reviewer said of each first draft, and what became of the draft."""
        details = self.details
        drafts = details[(details.system == ONE_AGENT_SYSTEM) & (details.run == 1)]
        drafts = drafts.rename(columns={"passed": "draft_passed", "reply": "draft"})
        remarks = self.calls[self.calls.step == "review"].rename(columns={"reply": "review"})
        table = (
            details[details.system == REVIEWER]
            .rename(columns={"passed": "final_passed", "reply": "final"})
            .merge(drafts[["task", "draft_passed", "draft"]])
            .merge(remarks[["task", "review"]])
        )
        word = {True: "right", False: "wrong"}
        table["approved"] = table.verdict == "approved"
        table["change"] = [
            f"{word[before]} to {word[after]}"
            for before, after in zip(table.draft_passed, table.final_passed, strict=True)
        ]
        columns = "task family verdict approved draft_passed final_passed change draft review final"
        return table[columns.split()]

    def _table(self, records: list[R], columns: str, **extra: list[Any]) -> "pd.DataFrame":
        """Rows go by task, so a table does not depend on which call happened to return first."""
        import pandas as pd

        family = {question.task: question.family for question in self.of(Question)}
        place = {task: number for number, task in enumerate(family)}
        extra["family"] = [family[record.task] for record in records]  # type: ignore[union-attr]
        table = pd.DataFrame(
            {
                name: extra[name] if name in extra else [getattr(r, name) for r in records]
                for name in columns.split()
            },
            dtype=None if records else object,
        )
        order = table.task.map(place).argsort(kind="stable")
        return table.iloc[order].reset_index(drop=True)


def read_trial(path: str | Path) -> Trial:
    """A trial's file, finished or not."""
    path = with_home(path)
    name = path.name
    with path.open("rb") as file:
        records = list(parse_records(file, name)) if is_trial_file(path) else []
    if not records or not isinstance(records[0], Header):
        raise ValueError(f"{name} is not a file written by `secondagent trial`.")
    tasks = set()
    for record in records[1:]:
        if isinstance(record, Header):
            raise ValueError(f"{name} holds more than one trial: keep each in a file of its own.")
        if isinstance(record, Question):
            tasks.add(record.task)
        elif record.task not in tasks:
            raise ValueError(f"{name} is damaged: the question of task {record.task!r} is missing.")
    return Trial(records[0].settings, records)


def recorded_names() -> list[str]:
    return sorted(path.stem for path in (DATA / "trial").glob("*.jsonl"))


def recorded_trial(name: str = "schemes") -> Trial:
    """A trial that ships with the course: "schemes" or "repeats" (see data/trial/README.md)."""
    if name not in recorded_names():
        raise ValueError(f"name must be one of {', '.join(recorded_names())}; got {name!r}")
    return read_trial(DATA / "trial" / f"{name}.jsonl")
