"""`Usage` as sentences, which the terminal report and the notebook display share."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from secondagent.readers.breakdown import Row
from secondagent.readers.prices import PRICE_DATE
from secondagent.readers.usage import CUTOFF, Usage
from secondagent.reports.tables import html_table
from secondagent.support.wording import counted, first_few, money, share_of, tags

HEADINGS = ("Calls", "Uncached", "Cache write", "Cache read", "Output", "Cost")
TIME_HEADINGS = ("Cut-off", "Working", "Waiting", "Ceiling")
_POOR_FIT = 0.25
# What each tally counts, and what follows from it. The first kind bears on a figure.
_WARNINGS = {
    "skipped_lines": ("line", "could not be read, being half written or damaged: skipped."),
    "unfinished_calls": (
        "call",
        "had no final count in the log, so output and dollars are lower bounds.",
    ),
    "missing_workers": (
        "sub-agent",
        "started by these sessions had no log among the paths given: not counted. "
        "Give the whole project folder to include those that still exist.",
    ),
    "missing_parents": (
        "span",
        "had a parent in none of the files given, so a worker may be taken for the lead.",
    ),
    "calls_without_usage": ("call", "recorded no token counts: not in the totals."),
    "unlogged_compactions": (
        "compaction",
        "had no token counts in the log: not in the totals, which flatters an agent that works "
        "long in one context.",
    ),
    "declined_attempts": (
        "attempt",
        "that a model declined before any output: not counted, though some reasons are billed.",
    ),
    "forks_without_parent": (
        "forked thread",
        "came without the parent's log, so copied calls could be told only by their time stamps.",
    ),
    "calls_without_tier": (
        "call",
        "recorded no service tier: priced as standard. If you use a dearer one, say so with "
        "--tier priority (tier= in Python).",
    ),
    "calls_without_cache_price": (
        "call",
        "used the cache, for which you gave no prices: unpriced. Give all four, as in "
        "mine=3,15,3.75,0.3, or mine=3,15,3,3 if cached tokens cost as much as any.",
    ),
    "summed_calls": (
        "call",
        "came as totals: priced as calls of average size, which hides any long-context surcharge.",
    ),
    "unended_tables": (
        "table",
        "had no line end after the last row. If the file was cut short, so may its last number be.",
    ),
    "mixed_agents": (
        "agent name",
        "had contexts that often fail to grow, as when parallel workers share a name. "
        "The estimate takes each name for one agent.",
    ),
}
_REMARKS = {
    "inherited_calls": ("call", "copied from a parent thread into a fork: not counted again."),
    "copied_rows": ("row", "repeated another of the same id, or in another file: counted once."),
    "undated_calls": ("call", f"had no date: priced as on {PRICE_DATE}."),
    "other_files": ("file", "of another kind, or empty: passed over."),
}
TALLIES = (*_WARNINGS, *_REMARKS, "compressed_files")  # the last, always 0, is a key of the JSON


def cost(row: Mapping[str, Any]) -> str:
    if row["usd"] is not None:
        return money(row["usd"])
    return f"{money(row['priced_usd'])} + unpriced" if row["priced_usd"] else "unpriced"


def cells(name: str, row: Mapping[str, Any]) -> list[str]:
    """A row of a table under `HEADINGS`."""
    counts = (f"{row[n]:,}" for n in ("calls", "input", "cache_write", "cache_read", "output"))
    return [name, *counts, cost(row)]


def _listed(names: Collection[str]) -> str:
    return first_few(name[:60] for name in names)


def headline(totals: Mapping[str, Any], sessions: int, agents: int) -> str:
    return (
        f"{counted(totals['calls'], 'call')} by {counted(agents, 'agent')} in "
        f"{counted(sessions, 'session')} used {totals['total']:,} tokens, with "
        f"{totals['cached_share']:.1%} of the input read from the cache. "
        f"Cost at each call's list price, or your own where given: {cost(totals)}."
    )


def _tallied(usage: Usage, meanings: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    return {
        name: f"{counted(usage.tally[name], noun)} {rest}"
        for name, (noun, rest) in meanings.items()
        if usage.tally[name]
    }


def warnings(usage: Usage) -> list[str]:
    said = _tallied(usage, _WARNINGS)
    if "unlogged_compactions" in said and usage.unlogged_usd:
        least, most = map(money, usage.unlogged_usd)
        said["unlogged_compactions"] += f" Estimated apart: {least} if cached, {most} if not."
    unpriced = (
        f"Unpriced: {_listed(usage.unpriced)}. The tokens are counted, but the whole bill is "
        "unknown until you give prices (--price, or prices= in Python)."
    )
    return [unpriced] * bool(usage.unpriced) + list(said.values())


def remarks(usage: Usage, unused_prices: Collection[str]) -> list[str]:
    unused = f"No call used a model named {_listed(unused_prices)}, for which you gave prices."
    return [unused] * bool(unused_prices) + list(_tallied(usage, _REMARKS).values())


def about_time(rows: list[Row]) -> tuple[list[str], list[list[str]]]:
    """A sentence on `Usage.minutes_rows`, and a table under `TIME_HEADINGS` if it needs one."""
    if not rows:
        return [], []
    (usual,) = (row for row in rows if row["cutoff"] == CUTOFF)
    worked = f"The agents worked for {usual['agents']:,.1f} minutes by the clock"
    if not usual["waiting"]:
        return [f"{worked}, and never waited for a second prompt."], []
    said = (
        f"{worked} and waited {usual['waiting']:,.1f} for you, which is "
        f"{share_of(usual['serial'])} of the time. So no number of agents could have been more "
        f"than {usual['ceiling']:.2f} times as quick. That counts at most {CUTOFF} minutes of any "
        "gap, since a gap may be lunch."
    )
    return [said], [
        [
            "No cut-off" if row["cutoff"] == math.inf else counted(row["cutoff"], "minute"),
            f"{row['agents']:,.1f}",
            f"{row['waiting']:,.1f}",
            f"{row['ceiling']:.2f}x",
        ]
        for row in rows
    ]


def about_estimate(usage: Usage, session: str | None = None) -> list[str]:
    try:
        estimate = usage.estimate(session)
    except ValueError as reason:
        return [f"No bill can be predicted: {reason}."]
    job, cache = estimate.job, estimate.cache
    if job.workers:
        team = (
            f"{counted(job.workers, 'worker')} of {job.worker_turns:,.1f} turns, summaries of "
            f"{job.summary:,.0f} tokens and {counted(round(job.lead_turns), 'turn')} of the "
            "lead's own work"
        )
    else:
        team = f"one agent of {counted(round(job.turns), 'turn')}"
    caching = f"The cache missed {cache.expired:.1%} of the history." if cache else "No cache."
    poor = " The model fits this session poorly." if abs(estimate.error) > _POOR_FIT else ""
    if poor and estimate.warm and estimate.error > 0:
        poor += (
            f" It starts with an empty cache, whereas the first call found {estimate.warm:,} "
            "tokens there."
        )
    sessions = len(usage.rows("session"))
    which = f", the dearest of {sessions:,}," * (not session and sessions > 2)
    said = [
        f"The session '{estimate.session[:60]}'{which} has a prefix of {job.prefix:,.0f} tokens, "
        f"growth of {job.growth:,.0f} and output of {job.output:,.0f} a turn, with {team}. "
        f"{caching}",
        f"From these the course's model predicts {money(estimate.predicted)}, against the real "
        f"{money(estimate.real)} ({estimate.error:+.0%}).{poor}",
    ]
    if job.workers and poor:
        said[-1] += " So it cannot say what one agent would have cost."
    elif job.workers:
        least, most = map(money, estimate.one_agent_range)
        overlap = (
            f" Token counts cannot show how much the workers repeated each other: this takes "
            f"{job.shared:.0%}, and it would be {least} if they all did the same work and {most} "
            "if none overlapped."
        )
        said.append(
            f"Estimate, not a measurement: one agent would cost about {money(estimate.one_agent)}, "
            f"to set against the predicted {money(estimate.predicted)}. That assumes the lead's "
            f"model, the same growth and quality, and compaction at {estimate.compact_at:,.0f} "
            f"tokens.{overlap if job.workers > 1 else ''}"
        )
    return said


def as_text(usage: Usage) -> str:
    roles = [
        f"{counted(row['agents'], row['role'])}: {row['total']:,} tokens, {cost(row)}."
        for row in usage.rows("role")
    ]
    time, _ = about_time(usage.minutes_rows())
    return "\n".join([usage.headline, *roles, *about_estimate(usage), *time, *usage.notes])


def as_html(usage: Usage) -> str:
    time, by_cutoff = about_time(usage.minutes_rows())
    parts = [
        tags("p", [usage.headline]),
        html_table(("", *HEADINGS), [cells(row["role"], row) for row in usage.rows("role")]),
        tags("p", [*about_estimate(usage), *time]),
        html_table(TIME_HEADINGS, by_cutoff) if by_cutoff else "",
        tags("p", usage.notes),
    ]
    return "".join(parts)
