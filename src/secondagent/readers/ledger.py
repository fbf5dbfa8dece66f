"""All the logs as one table of calls, each counted once and priced at its own date."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count, starmap
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from secondagent.formats.calls import COLUMNS, ROW, UNDATED, UNKNOWN, UNRECORDED, Log, Source
from secondagent.formats.session_families import settled
from secondagent.models.billing import Job
from secondagent.models.estimation import Integers
from secondagent.readers.breakdown import TOKENS, Breakdown, summed
from secondagent.readers.prices import (
    OwnPrices,
    cached_history,
    price_history,
    price_name,
    pricing_moment,
)
from secondagent.support.wording import printable

Name = TypeVar("Name", bound=Hashable)

_CHARGED = (*TOKENS, "cache_write_1h", "searches")
_KEY, _TIME, _SOURCE, _OUTPUT, _UNFINISHED = map(
    COLUMNS.index, ("key", "time", "source", "output", "unfinished")
)
_model_and_tier = attrgetter("model", "tier")
_without_number = re.compile(r" #\d+$").sub  # which tells workers of one name apart
_PIECE = 50_000
_LATEST = 2**35  # seconds since 1970, a thousand years on


def _numbered(names: Iterable[Name]) -> tuple[list[Name], Integers]:
    """The distinct names in the order met, and each name's place among them."""
    places: dict[Name, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(places.__getitem__, names), np.int64)
    return list(places), numbers


def _stacked(logs: list[Log]) -> tuple[Integers, Integers, Integers]:
    """All calls, by column, and the prompts and compactions. It empties `logs` as it goes."""
    prompts, compactions, filled = list[int](), {}, 0
    sizes = [len(log.rows) // ROW.size for log in logs]
    firsts = np.cumsum([0, *(len(log.sources) for log in logs[:-1])])
    table = np.empty((len(COLUMNS), sum(sizes)), np.int64)
    logs.reverse()
    for first, size in zip(firsts.tolist(), sizes, strict=True):
        log = logs.pop()
        prompts += [n for who, time in log.prompts for n in (first + who, time)]
        for who, *compaction in log.compactions:
            # A resumed session repeats the compactions of the one before.
            compactions[tuple(compaction)] = first + who, *compaction
        table.T[filled : filled + size] = np.ndarray((size, len(COLUMNS)), np.int64, log.rows)
        filled += size
    table[_SOURCE] += np.repeat(firsts, sizes)
    asked = np.array(prompts, np.int64).reshape(-1, 2)
    return table, asked, np.array([*compactions.values()], np.int64).reshape(-1, 3)


def _without_copies(table: Integers, session: Integers, is_worker: NDArray[np.bool_]) -> Integers:
    """The calls to keep. Each takes the fullest count among its copies, and their first owner."""
    by_key = np.argsort(table[_KEY])
    same = np.flatnonzero(np.diff(table[_KEY, by_key]) == 0)
    is_copy = np.zeros(len(by_key), bool)
    is_copy[by_key[same]] = is_copy[by_key[same + 1]] = True
    copies = np.flatnonzero(is_copy)
    key, time, source = table[: _SOURCE + 1, copies]
    firsts = np.unique(np.sort(key), return_index=True)[1]

    def least(*measures: NDArray[Any]) -> Integers:
        """For each key, the copy that comes first by these."""
        return copies[np.lexsort((*measures[::-1], key))[firsts]]

    # A resumed session or a side question repeats an earlier file, and goes on after its end.
    ends = np.zeros(len(session), np.int64)
    np.maximum.at(ends, session[table[_SOURCE]], table[_TIME])
    owners = least(is_worker[source], ends[session[source]])
    merged = table[:, least(-table[_OUTPUT, copies], -time)]
    merged[_UNFINISHED] = table[_UNFINISHED, least(table[_UNFINISHED, copies])]
    merged[_SOURCE] = table[_SOURCE, owners]
    table[:, owners], is_copy[owners] = merged, False
    return np.flatnonzero(~is_copy)


def _groups(labels: Integers) -> Iterator[Integers]:
    order = np.argsort(labels, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        # In pieces, since pricing makes a dozen arrays of each.
        yield from np.split(group, range(_PIECE, len(group), _PIECE))


def _tally(logs: Sequence[Log], sources: Iterable[Source]) -> Counter[str]:
    tally, spawned = defaultdict[str, int](int), set[str]()
    for log in logs:
        spawned |= log.spawned
        for name, number in log.tally.items():
            tally[name] += number
    spawned -= {log.thread.id for log in logs if log.thread}
    tally["missing_workers"] = len(spawned - {source.agent for source in sources})
    keys = [row[_KEY] for log in logs if log.is_table for row in ROW.iter_unpack(log.rows)]
    tally["copied_rows"] = len(keys) - len(set(keys))
    if not any(log.rows for log in logs):
        reasons = {
            "lines that could not be read": tally["skipped_lines"],
            "calls with no token counts": tally["calls_without_usage"],
        }
        why = "".join(f" ({reason}: {n:,})" for reason, n in reasons.items() if n)
        raise ValueError(f"the logs record no calls to a model{why}")
    return Counter(tally)


class Ledger:
    """Calls by session, then by agent with the lead first, then by time.

    An entry is one call, unless `calls` says that it is the total of several. `session`, `name`
    and `is_worker` have a value for each agent, and the other arrays one for each entry.
    """

    def __init__(self, read: Iterable[Log], own_prices: OwnPrices | None, tier: str) -> None:
        self._tier, logs = tier, []
        for log in read:
            logs.append(log)
            # A new model needs the price table, which can load while other processes still read.
            for name, stated in {*map(_model_and_tier, log.sources)}:
                if name != UNKNOWN:
                    cached_history(*self._model(name, stated))
        sources = settled(logs)
        self.tally = _tally(logs, sources)
        totals = {key: calls for log in logs for key, calls in log.totals.items()}
        table, prompts, compactions = _stacked(logs)
        table, agent_of = self._arrange(table, sources)
        self._take_columns(table, sources, totals)
        del sources
        self._price(own_prices)
        prompts[:, 0], compactions[:, 0] = agent_of[prompts[:, 0]], agent_of[compactions[:, 0]]
        # Only a lead's prompts come from a person.
        prompts = prompts[(prompts >= 0).all(axis=1) & ~self.is_worker[prompts[:, 0]]]
        self.prompts = np.array([self.session[prompts[:, 0]], prompts[:, 1].clip(0, _LATEST)])
        self._estimate_unlogged(compactions[compactions[:, 0] >= 0])

    def _model(self, name: str, tier: str) -> tuple[str, str]:
        return printable(name), printable(self._tier if tier in ("", UNRECORDED) else tier)

    def _arrange(self, table: Integers, sources: Sequence[Source]) -> tuple[Integers, Integers]:
        """The table in order, and each source's agent, or -1 for one that made no call."""
        sessions, session = _numbered(printable(source.session) for source in sources)
        self.names, name = _numbered(printable(source.agent) for source in sources)
        is_worker = np.array([source.worker for source in sources])
        alphabetical = sorted(range(len(sessions)), key=sessions.__getitem__)
        session = np.argsort(alphabetical)[session]
        kept = _without_copies(table, session, is_worker)

        identity = (session * 2 + is_worker) * len(self.names) + name
        _, first, agent_of = np.unique(identity, return_index=True, return_inverse=True)
        agent, began = agent_of[table[_SOURCE, kept]], np.full(len(first), np.iinfo(np.int64).max)
        np.minimum.at(began, agent, table[_TIME, kept])
        active = np.lexsort((first, began, is_worker[first], session[first]))
        active = active[np.bincount(agent, minlength=len(first))[active] > 0]
        place = np.full(len(first), -1)
        place[active] = np.arange(len(active))
        kept = kept[np.lexsort((table[_TIME, kept], place[agent]))]
        for column in table:  # one at a time, so as not to hold the table twice
            column[: len(kept)] = column[kept]

        table, first, agent_of = table[:, : len(kept)], first[active], place[agent_of]
        self.agent, self.name, self.is_worker = (
            agent_of[table[_SOURCE]],
            name[first],
            is_worker[first],
        )
        self.bounds = self.agent.searchsorted(np.arange(len(active) + 1))
        used, self.session = np.unique(session[first], return_inverse=True)
        self.sessions: list[str] = [sessions[alphabetical[number]] for number in used.tolist()]
        return table, agent_of

    def _take_columns(
        self, table: Integers, sources: Sequence[Source], totals: dict[int, int]
    ) -> None:
        stated, of_source = _numbered(map(_model_and_tier, sources))
        self.models, model = _numbered(starmap(self._model, stated))
        self.model = model[of_source][table[_SOURCE]]
        self.counts = {name: table[COLUMNS.index(name)] for name in _CHARGED}
        self.calls = np.ones_like(self.agent)
        if totals:
            self.calls[:] = [totals.get(key, 1) for key in table[_KEY].tolist()]
        sent = self.counts["input"] + self.counts["cache_write"] + self.counts["cache_read"]
        self.context = sent // self.calls
        self.time, self.dated = table[_TIME], table[_TIME] != UNDATED
        self.time.clip(0, _LATEST, out=self.time)
        self.time[~self.dated] = pricing_moment()
        untold = np.array([tier == UNRECORDED and not self._tier for _, tier in stated])
        self.tally["calls_without_tier"] = int(untold[of_source][table[_SOURCE]].sum())
        self.tally["unfinished_calls"] = int(table[_UNFINISHED].sum())
        self.tally["undated_calls"] = int(self.calls[~self.dated].sum())
        self.tally["summed_calls"] = int(self.calls[self.calls > 1].sum())

    def _price(self, own_prices: OwnPrices | None) -> None:
        """Calls of one model under one tariff are priced together. No price is NaN."""
        self.histories, self.usd = {}, np.full(len(self.time), np.nan)
        for of_model in _groups(self.model):
            number = int(self.model[of_model[0]])
            history = self.histories[number] = price_history(*self.models[number], own_prices)
            if not history.has_cache:
                cached = self.counts["cache_write"][of_model] + self.counts["cache_read"][of_model]
                self.tally["calls_without_cache_price"] += int(self.calls[of_model] @ (cached > 0))
                of_model = of_model[cached == 0]
            periods = history.periods(self.time[of_model])
            for period in np.flatnonzero(np.bincount(periods)):
                if tariff := history.tariffs[period]:
                    calls = self.calls[rows := of_model[periods == period]]
                    each = {name: column[rows] / calls for name, column in self.counts.items()}
                    self.usd[rows] = calls * tariff.dollars(**each)
        names = [price_name(*model) for model in self.models]
        unpriced = np.flatnonzero(np.bincount(self.model[np.isnan(self.usd)]))
        self.unpriced = list(dict.fromkeys(names[number] for number in unpriced))
        used = {name.lower() for name in [*names, *(name for name, _ in self.models)]}
        self.unused_prices = [printable(n) for n in own_prices or () if n.lower() not in used]

    def _estimate_unlogged(self, compactions: Integers) -> None:
        """Each sent its context once more, cached or not, to the model of the call before."""
        self.tally["unlogged_compactions"] = len(compactions)
        least = most = 0.0
        for agent, time, context in compactions.tolist():
            start, end = self.bounds[agent : agent + 2]
            before = start + max(self.time[start:end].searchsorted(time, "right") - 1, 0)
            context = context or self.context[before]
            history = self.histories[self.model[before]]
            tariff = history.at(int(self.time[before])) if history.has_cache else None
            least += tariff.dollars(cache_read=context, output=Job.summary) if tariff else np.nan
            most += tariff.dollars(input=context, output=Job.summary) if tariff else np.nan
        self.unlogged_usd = None if np.isnan(most) else (float(least), float(most))

    def agents_in(self, session: str) -> slice:
        number = bisect_left(self.sessions, session)
        return slice(*self.session.searchsorted([number, number + 1]).tolist())

    def calls_of(self, agents: slice) -> slice:
        return slice(self.bounds[agents.start], self.bounds[agents.stop])

    def contexts(self, agents: Integers) -> Iterator[Integers]:
        starts, ends = self.bounds[agents].tolist(), self.bounds[agents + 1].tolist()
        return map(self.context.__getitem__, map(slice, starts, ends))

    def _labelled(self, by: str) -> tuple[NDArray[Any], Integers]:
        """The distinct sessions, roles, names or agents' own names, and which each agent has."""
        if by == "session":
            return np.array(self.sessions, object), self.session
        if by == "role":
            return np.array(["lead", "worker"], object), self.is_worker.astype(int)
        names, number = _numbered(_without_number("", n) if by == "name" else n for n in self.names)
        return np.array(names, object), number[self.name]

    def breakdown(self, by: str | None) -> Breakdown:
        """Sums by session, agent, name, role or model, or of everything."""
        labels: dict[str, NDArray[Any]]
        if by is None:
            labels, group = {}, np.zeros_like(self.agent)
        elif by == "model":
            models, number = _numbered(name for name, _ in self.models)
            labels, group = {by: np.array(models, object)}, number[self.model]
        elif by == "agent":
            labels = {n: np.take(*self._labelled(n)) for n in ("session", "agent", "role")}
            group = self.agent
        else:
            names, number = self._labelled(by)
            labels, group = {by: names, "agents": np.bincount(number)}, number[self.agent]
        rows = summed(labels, group, {"calls": self.calls, **self.counts}, self.usd)
        return rows.take(np.argsort(rows.groups)) if by == "role" else rows
