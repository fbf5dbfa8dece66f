"""What is said of a trial's results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from secondagent.formats.trial_file import OUT_OF_TOKENS, Call, Grade, Question
from secondagent.readers.trials import BASELINES, VOTE, Trial
from secondagent.support.wording import counted, money, printable

# Fewer tasks than this could all repeat themselves by chance.
TASKS_TO_JUDGE_SAMPLING = 3


def sampling_warning(trial: Trial) -> str | None:
    """Repeats from a server that does not sample agree for a reason that is not the model's."""
    drafts = defaultdict(list)
    for call in trial.of(Call):
        if call.step.startswith("draft") and call.reply:
            drafts[call.task].append(call.reply)
    repeated = [replies for replies in drafts.values() if len(replies) > 1]
    if len(repeated) < TASKS_TO_JUDGE_SAMPLING or any(len(set(r)) > 1 for r in repeated):
        return None
    return (
        f"On all {len(repeated)} tasks so far, every repeat gave identical text. If the "
        "server is not sampling, the correlation between repeats is an artefact."
    )


def _tasks(trial: Trial, family: str | None) -> dict[str, Question]:
    return {q.task: q for q in trial.of(Question) if family in (None, q.family)}


def _by_system(grades: list[Grade]) -> str:
    counts = Counter(grade.system for grade in grades)
    return ", ".join(f"{printable(system)} {count:,}" for system, count in counts.items())


def warnings(trial: Trial, family: str | None) -> Iterator[str]:
    tasks = _tasks(trial, family)
    grades = [grade for grade in trial.of(Grade) if grade.task in tasks]
    systems = {grade.system for grade in grades}
    writing = any(q.family == "writing" for q in tasks.values()) and "seed" in trial.settings
    if writing and systems & set(BASELINES.values()):
        yield (
            "On the writing tasks, one agent at a scheme's spend picks its draft with the grader "
            "itself, which the reviewer, selector and vote lack. That favours one agent."
        )
    faults = defaultdict(list)
    for grade, fault in zip(grades, trial.faults(grades), strict=True):
        if fault:
            faults[fault].append(grade)
    for fault, found in faults.items():
        advice = " More --reply-tokens may change the result." * (fault == OUT_OF_TOKENS)
        yield f"Runs that {fault} count as failures ({_by_system(found)}).{advice}"
    if unanswered := [error for error in trial.unresolved() if error.task in tasks]:
        yield (
            f"Errors left {counted(len(unanswered), 'call')} unanswered, and the runs that needed "
            f"them are not counted. The last: {printable(unanswered[-1].message)}"
        )
    if near := [grade for grade in grades if _is_near(grade, tasks)]:
        yield (
            f"Some failed runs have the expected answer among other words ({_by_system(near)}). "
            "Read them, in case the grading is too strict."
        )
    for unit in ("tokens", "usd"):
        told = {grade.system for grade in grades if getattr(grade, unit) is not None}
        if told and (silent := [grade for grade in grades if getattr(grade, unit) is None]):
            yield f"Some runs reported no {unit} ({_by_system(silent)}), so their cost is unknown."
    if warning := sampling_warning(trial):
        yield warning


def _is_near(grade: Grade, tasks: dict[str, Question]) -> bool:
    expected = tasks[grade.task].expected
    if grade.passed or not expected or expected == grade.answer:
        return False
    return expected in grade.answer and bool(
        re.search(rf"(?<!\S){re.escape(expected)}[.,!]?(?!\S)", grade.answer)
    )


def notes(trial: Trial, family: str | None) -> Iterator[str]:
    calls = trial.of(Call)
    if cut_off := sum(call.cut_off for call in calls):
        yield f"Replies cut off at --reply-tokens: {cut_off:,}."
    if any(call.estimated for call in calls):
        yield "The server left out token counts, so they are estimated from the text."
    if any(call.own_temperature for call in calls):
        yield "The server refused the temperature in the settings, and used its own."
    if not trial.settings.get("schemes"):
        return
    yield "A trial's systems share first drafts, which raises their error correlation."
    families = list(dict.fromkeys(q.family for q in _tasks(trial, family).values()))
    if len(families) > 1:
        yield (
            f"The families ({', '.join(families[:5])}) are pooled, though a scheme may help on one "
            "and not on another. `outcomes --family` picks one."
        )


def _mean(grades: list[Grade], unit: str) -> str:
    known = [value for grade in grades if (value := getattr(grade, unit)) is not None]
    if not known:
        return "unknown"
    mean = sum(known) / len(known)
    return money(mean) if unit == "usd" else f"{mean:,.{2 * (unit == 'seconds')}f}"


def report(trial: Trial, regraded: int) -> str:
    grades, calls = trial.of(Grade), trial.of(Call)
    units = ("tokens", "usd", "seconds") if "systems" in trial.settings else ("tokens",)
    rows = [["system", "passed", *(f"mean {unit}" for unit in units)]] if grades else []
    for system in trial.systems:
        if found := [grade for grade in grades if grade.system == system]:
            passed = f"{sum(grade.passed for grade in found):,} of {len(found):,}"
            rows.append([printable(system), passed, *(_mean(found, unit) for unit in units)])
    width = max((len(row[0]) for row in rows), default=0)
    lines = [name.ljust(width) + "".join(f"{c:>16}" for c in cells) for name, *cells in rows]
    if calls:
        lines.append(f"{len(calls):,} calls answered, {sum(c.tokens for c in calls):,} tokens.")
    if regraded:
        lines.append(f"The grading has changed, which changed {counted(regraded, 'saved grade')}.")
    if VOTE in trial.settings.get("schemes", ()) and grades:
        lines.append("Where answers can be compared, the vote's baseline is the vote itself.")
    unclear = Counter(grade.system for grade in grades if grade.verdict == "unclear")
    lines += [
        f"Tasks on which the {who} gave no clear verdict: {n:,}." for who, n in unclear.items()
    ]
    return "\n".join([*lines, *notes(trial, None), *warnings(trial, None)])
