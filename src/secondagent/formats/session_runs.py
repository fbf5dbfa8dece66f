"""A coding agent's session as one run, joined from the files of its lead and its workers."""

import json
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from secondagent.formats import session_families
from secondagent.formats.calls import LEAD, UNDATED, Log, Source
from secondagent.formats.json_lines import ANY_RECORD, blocks, records
from secondagent.formats.messages import Step, StepCollector
from secondagent.formats.records import Piece, Run
from secondagent.support.wording import counted

_RECENT = 50  # of the lead's steps, among which is the call that started a worker
_NOTES = {
    "missing": ("worker", "had no log among the files given."),
    "skipped_lines": ("line", "could not be read, being half written or damaged."),
    "left_out": ("line", "held only the tool's own bookkeeping, or repeated a message."),
}


class Entry(NamedTuple):
    who: Source
    time: float
    key: str  # which its copies share
    message: dict[str, Any]
    repeat: int  # among those in its file with the same key and time


@dataclass
class SessionFile(Piece[Run]):
    path: Path
    log: Log  # for the file's place in its family
    entries: list[Entry] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)
    _seen: Counter[tuple[str, float]] = field(default_factory=Counter)

    def lines(self) -> Iterator[dict[str, Any]]:
        return records(blocks(self.path), ANY_RECORD, self.tally)

    def add(self, who: Source, time: float, key: str, message: dict[str, Any] | None) -> None:
        if message is None:
            self.tally["left_out"] += 1
        else:
            time = self.entries[-1].time if time == UNDATED and self.entries else time
            self._seen[key, time] += 1
            self.entries.append(Entry(who, time, key, message, self._seen[key, time]))

    @classmethod
    def join(cls, pieces: list[Self]) -> Iterable[Run]:
        logs = [piece.log for piece in pieces]
        threads = {log.thread.id: log.thread for log in logs if log.thread}
        places = session_families.teammates(session_families.memberships(logs))
        known = {*threads, *(entry.who.agent for piece in pieces for entry in piece.entries)}
        sessions: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        tallies: dict[str, Counter[str]] = defaultdict(Counter)
        files: dict[str, list[tuple[bool, int, Path]]] = defaultdict(list)
        for piece in pieces:
            if not piece.entries:
                continue
            family = piece.log.thread and session_families.session_of(piece.log.thread, threads)
            has_lead = False
            for entry in piece.entries:
                who = session_families.in_team(entry.who, places)
                session, has_lead = family or who.session, has_lead or not who.worker
                sessions[session][who.agent].append(entry)
            # A file belongs to its last session, since a resumed one begins with an earlier one.
            files[session].append((has_lead, len(piece.entries), piece.path))
            tallies[session] += piece.tally + Counter(missing=len(piece.log.spawned - known))
            known |= piece.log.spawned
        named = {name for _, name in places.values()}
        for name in sorted(sessions):
            run = _run(name, sessions.pop(name), named, tallies[name])
            yield replace(run, main_file=max(files[name])[-1]) if name in files else run


def _own(entries: list[Entry], earlier: dict[str, float]) -> list[Entry]:
    """An agent's entries, once each, without the history that it was started with."""
    distinct = {(entry.key, entry.time, entry.repeat): entry for entry in entries}.values()
    ordered = sorted(distinct, key=lambda entry: entry.time)
    own: list[Entry] = []
    has_acted = False
    for entry in ordered:
        # A copy is stamped with the time of the original, or with that of the copying.
        made = earlier.get(entry.key)
        is_copy = made is not None and (made == entry.time or made <= ordered[0].time)
        if has_acted or not is_copy:
            own.append(entry)
            has_acted = has_acted or entry.message.get("role") not in ("user", "system")
    for entry in own:
        earlier.setdefault(entry.key, entry.time)
    return own


def _timed_steps(entries: list[Entry], name: str, asker: str) -> list[tuple[float, Step]]:
    collector, times = StepCollector(), list[float]()
    for entry in entries:
        collector.add(entry.message)
        times += [entry.time] * (len(collector.steps) - len(times))
    speakers = {"assistant": name, "user": asker}
    steps = (replace(step, agent=speakers.get(step.agent, step.agent)) for step in collector.steps)
    return list(zip(times, steps, strict=True))


def _anchor(lead: list[tuple[float, Step]], time: float, brief: str) -> int:
    """The lead's step that gave this brief, or else its last before the time."""
    last = bisect_right(lead, time, key=lambda timed: timed[0]) - 1
    quoted = json.dumps(brief, ensure_ascii=False)[1:-1]
    recent = range(last, max(last - _RECENT, -1), -1)
    return next((n for n in recent if brief and quoted in lead[n][1].text), last)


def _run(name: str, agents: dict[str, list[Entry]], named: set[str], tally: Counter[str]) -> Run:
    earlier: dict[str, float] = {}
    lead = _timed_steps(_own(agents.pop(LEAD, []), earlier), LEAD, "user")
    placed = [((number, float("-inf")), step) for number, (_, step) in enumerate(lead)]
    workers = sorted(agents, key=lambda agent: min(entry.time for entry in agents[agent]))
    for number, agent in enumerate(workers, 1):
        title = agent if agent in named else f"worker {number}"
        place = None
        # What a worker does for each brief stays together, after the call that gave the brief.
        for time, step in _timed_steps(_own(agents[agent], earlier), title, LEAD):
            if place is None or step.agent == LEAD:
                place = _anchor(lead, time, step.text if step.agent == LEAD else ""), time
            placed.append((place, step))
    steps = tuple(step for _, step in sorted(placed, key=lambda each: each[0]))
    notes = [f"{counted(tally[k], noun)} {rest}" for k, (noun, rest) in _NOTES.items() if tally[k]]
    if not lead:
        notes.append("The lead's own log is not among the files given.")
    task = next((step.text for step in steps if step.agent == ("user" if lead else LEAD)), "")
    return Run(name, steps, task, notes=tuple(notes))
