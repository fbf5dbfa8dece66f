"""The sessions in usage reports as runs of a scenario's designs, and the figures that they give."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from secondagent.models.billing import Job, Prices
from secondagent.models.inputs import Quantity
from secondagent.models.review import amdahl_speedup
from secondagent.models.sample_means import mean_amount
from secondagent.models.scenario import SOLO, Scenario
from secondagent.readers.design_names import one_of
from secondagent.readers.evidence_files import Row, json_reports
from secondagent.support.wording import counted

_LONGEST_PAUSE = 15  # minutes between calls that still count as work; one of usage's cut-offs


def _design_of(session: Row, report: Row, scenario: Scenario) -> str:
    """One agent if it had no workers, or else the only design that they fit, if there is one."""
    if report["missing_workers"] and len(report["by_session"]) == 1:
        return ""  # A lead whose workers' logs are missing looks like one agent, and is not.
    if not (workers := session["agents"] - 1):
        return SOLO
    fitting = [
        design.name
        for design in scenario.designs
        if not design.topology or (design.topology, design.agents) == ("supervisor", workers)
    ]
    return fitting[0] if len(fitting) == 1 else ""


def _seconds(session: Row, report: Row) -> float | None:
    """How long the agents worked in a session, without the waits for a person, if that is known."""
    alone = report.get("time") if len(report["by_session"]) == 1 else None
    minutes = report.get("time_by_session", {}).get(session["session"], alone) or ()
    return next((60 * row["agents"] for row in minutes if row["cutoff"] == _LONGEST_PAUSE), None)


def sessions_by_design(
    scenario: Scenario, usage: Any, only: str | None
) -> tuple[dict[str, list[Row]], list[str]]:
    """The sessions of each design, with those of none under "", and the reports' warnings."""
    sessions: dict[str, list[Row]] = {}
    warnings, seen = [], set()
    for name, sources in (usage if isinstance(usage, Mapping) else {"": usage}).items():
        design = name and one_of(name, [SOLO, *(d.name for d in scenario.designs)], "design")
        for report in json_reports(sources, "usage"):
            said = report["warnings" if "warnings" in report else "notes"]
            warnings += [f"{design}: {text}" if design else text for text in said]
            for row in report["by_session"]:
                if (identity := (row["session"], row["total"])) in seen:
                    raise ValueError(f"session {row['session']} was given twice")
                seen.add(identity)
                if not row["session"].startswith(only or ""):
                    continue
                if row["usd"] is None:
                    raise ValueError(
                        f"session {row['session']} uses an unpriced model; give its prices to "
                        "`secondagent usage --price ... --json`, and pass on that report"
                    )
                own = sessions.setdefault(design or _design_of(row, report, scenario), [])
                own.append(row | {"seconds": _seconds(row, report)})
    count = sum(map(len, sessions.values()))
    if not count or (only is not None and count > 1):
        raise ValueError(f"session must name one session; {only!r} fits {count}")
    return sessions, warnings


def run_figures(sessions: list[Row]) -> dict[str, Quantity]:
    """The mean bill and, if any session was timed, the mean time."""
    return {
        figure: mean_amount(np.array(values), counted(len(values), "session"))
        for figure, key in (("run_dollars", "usd"), ("run_seconds", "seconds"))
        if (values := [row[key] for row in sessions if row[key] is not None])
    }


def _one_agent_turns(job: Job, coupling: float) -> float:
    """`usage` converts a team's turns with a share that it assumes. The scenario has its own."""
    ours, theirs = amdahl_speedup([coupling, job.shared], max(job.workers, 1))
    return max(float(job.turns * ours / theirs + job.lead_turns), 1)


def job_sizes(estimates: list[Row], coupling: float) -> dict[str, Quantity]:
    """The job's length and token sizes, for the simulator."""
    jobs, how = [Job(**run["job"]) for run in estimates], counted(len(estimates), "session")
    turns = np.array([_one_agent_turns(job, coupling) for job in jobs])
    sizes = {
        key: round(np.average([getattr(job, key) for job in jobs], weights=turns))
        for key in ("prefix", "growth", "output")
    }
    if summaries := [job.summary for job in jobs if job.workers]:
        sizes["summary"] = round(np.mean(summaries))
    if misses := [run["cache"]["expired"] for run in estimates if run["cache"]]:
        sizes["expired"] = np.mean(misses).round(3)
    length = mean_amount(turns, f"{how}, converted from a team's turns" if summaries else how)
    return {"turns": length} | {key: Quantity(x, x, x, how) for key, x in sizes.items()}


def logged_prices(row: Row, cached: bool) -> Prices:
    rates: Row = row | {"long": row["long"] and logged_prices(row["long"], cached)}
    prices = Prices(**rates)
    return prices if cached else replace(prices, cache_write=None, cache_read=None)
