"""Carries what `usage` and `outcomes` have measured into a scenario. Nothing is dropped unsaid."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from secondagent.models.inputs import Quantity, about
from secondagent.models.scenario import SOLO, UNTRIED, Design, Scenario, key_of, owner
from secondagent.readers import evidence_from_usage as logs
from secondagent.readers.constructed_data import has_constructed_session, is_constructed_system
from secondagent.readers.design_names import matched, named, one_of, refuse_loose_ends
from secondagent.readers.evidence_files import Row, as_printed_by, json_reports
from secondagent.readers.evidence_from_outcomes import Evidence
from secondagent.support.wording import money


def _stamped(key: str, found: Quantity, command: str, constructed: bool) -> Quantity:
    """Rounded, kept within the input's limits, and marked with where it is from."""
    ends = min(found.low, found.value), found.value, max(found.high, found.value)
    low, value, high = (float(f"{end:.4g}") for end in np.clip(ends, *about(key).bounds))
    how = f"{command}, {found.measured}"
    if constructed:
        return Quantity(low, value, high, constructed=how)
    return Quantity(low, value, high, measured=how)


def _with_figures(
    inputs: Mapping[str, Quantity], command: str, figures: Mapping[str, Quantity]
) -> dict[str, Quantity]:
    """These figures in place of all that the command gave before. Graded runs outrank logs."""

    def stacked(key: str, old: Quantity | None) -> Quantity | None:
        if old and command == "usage" and old.source.startswith("outcomes, "):
            return replace(old, replaced=stacked(key, old.replaced))
        old = old.replaced if old and old.source.startswith(f"{command}, ") else old
        return replace(figures[key], replaced=old) if key in figures else old

    found = {key: stacked(key, inputs.get(key)) for key in (*inputs, *figures)}
    return {key: quantity for key, quantity in found.items() if quantity}


def _with_warnings(scenario: Scenario, command: str, warnings: list[str]) -> tuple[str, ...]:
    start = f"From {command}: "
    kept = [warning for warning in scenario.warnings if not warning.startswith(start)]
    return (*kept, *(start + warning for warning in dict.fromkeys(warnings)))


def _with_evidence(
    scenario: Scenario, reports: list[Row], ties: dict[str, str], today: str, spare: list[str]
) -> Scenario:
    """`ties` gives each design's system. A design that the scenario lacks is added."""
    anchor = ties.get(today) or ties.get(SOLO) or next(iter(ties.values()))
    evidence = Evidence(reports, {system: name for name, system in ties.items()}, anchor)
    if spare:
        evidence.warnings.append(f"No design uses the runs of “{'”, “'.join(spare)}”.")
    rows = {system: row for report in reports for system, row in report["systems"].items()}
    invented = {n: scenario.constructed or is_constructed_system(rows[s]) for n, s in ties.items()}
    figures = {
        key: _stamped(key, found, "outcomes", invented[owner(key)])
        for key, found in evidence.figures.items()
    }
    inputs = _with_figures(scenario.inputs, "outcomes", figures)
    designs = {design.name: design for design in scenario.designs if not design.adopted}
    designs |= {n: Design(n, adopted=True) for n in ties if n not in (SOLO, *designs)}
    if any(design.tried and name in ties for name, design in designs.items()):
        inputs.pop("trial_gain", None)
    if "trial_gain" not in inputs:
        designs = {name: replace(design, tried=False) for name, design in designs.items()}
    return replace(
        scenario,
        inputs={key: q for key, q in inputs.items() if owner(key) in (SOLO, *designs)},
        designs=tuple(designs.values()),
        baseline=today,
        pairing={pair: round(r, 4) for pair, r in evidence.pairing.items()},
        warnings=_with_warnings(scenario, "outcomes", evidence.warnings),
    )


def with_outcomes(
    scenario: Scenario,
    outcomes: Any,
    system: str | Mapping[str, str] | None = None,
    *,
    baseline: str | None = None,
    ignore: Sequence[str] = (),
) -> Scenario:
    """The scenario with each design's failure rate, dollars and seconds from graded runs.

    `outcomes` is a file of runs, a JSON report or a result of `read_outcomes`, or a list of them.
    A design takes the system of its own name. `system` names the single agent's, or maps designs'
    names to systems. `baseline` is the design or system that runs today. A scenario without
    designs takes every system as one. Earlier outcomes are forgotten.
    """
    reports = json_reports(outcomes, "outcomes")
    names = [SOLO, *(design.name for design in scenario.designs if not design.adopted)]
    given = {SOLO: system} if isinstance(system, str) else dict(system or {})
    if SOLO in given and named(given[SOLO], names[1:]):
        team = given.pop(SOLO)  # A team's system is not the single agent.
        baseline = baseline or team
    with as_printed_by("outcomes"):
        every = [*dict.fromkeys(name for report in reports for name in report["systems"])]
        ignored = [one_of(name, every, "system") for name in ignore]
        systems = [name for name in every if name not in ignored]
        forgotten = {design.name for design in scenario.designs if design.adopted} - {*systems}
        today = baseline or ("" if scenario.baseline in forgotten else scenario.baseline)
        ties, today = matched(names, systems, given, today)
        unused = [name for name in systems if name not in ties.values()]
        if not ties:
            refuse_loose_ends(names, unused)
            raise ValueError("ignore leaves no system to use")
        case = _with_evidence(scenario, reports, ties, today, unused + ignored)
    lacking = [name for name in case.names[:-1] if case.status(name, "failure") in UNTRIED]
    refuse_loose_ends(lacking, unused)
    return case


def with_usage(scenario: Scenario, usage: Any, session: str | None = None) -> Scenario:
    """The scenario with designs' bills and times, and the job's sizes and prices, from logs.

    `usage` is a log, a folder, a JSON report or a result of `read_usage`, a list of them, or a
    mapping from designs' names to those. Each session is one run of the job, unless `session`
    picks one. Earlier usage is forgotten.
    """
    figures: dict[str, Quantity] = {}

    def take(rows: list[Row], found: Mapping[str, Quantity]) -> None:
        invented = scenario.constructed or has_constructed_session(rows)
        figures.update({key: _stamped(key, q, "usage", invented) for key, q in found.items()})

    with as_printed_by("usage"):
        sessions, warnings = logs.sessions_by_design(scenario, usage, session)
        for name, rows in sessions.items():
            found = logs.run_figures(rows)
            if name:
                take(rows, {key_of(name, figure): q for figure, q in found.items()})
            else:
                warnings.append(
                    f"The bill of a team, {money(found['run_dollars'].value)} a run, is tied to "
                    "no design. To tie it, give --usage DESIGN=PATH."
                )
        rows = sessions.get(SOLO) or [row for rows in sessions.values() for row in rows]
        prices, source, window = scenario.prices, scenario.price_source, {}
        # To size the job by only those that were estimated would be to use only the dearest.
        if all(estimates := [row.get("estimate") or {} for row in rows]):
            take(rows, logs.job_sizes(estimates, scenario["coupling"].value))
            prices = logs.logged_prices(estimates[0]["prices"], cached="expired" in figures)
            source = figures["prefix"].measured or f"{figures['prefix'].source}, constructed"
            # A log that never compacted shows only a lower limit, so this is not called measured.
            window = {"window": max(estimate["compact_at"] for estimate in estimates)}
        else:
            warnings.append(
                "Not every session has an estimate of its turns and token sizes, so none was used. "
                f"A saved report needs --estimates {len(rows)}."
            )
    return replace(
        scenario,
        inputs=_with_figures(scenario.inputs, "usage", figures) | window,
        prices=prices,
        price_source=source,
        warnings=_with_warnings(scenario, "usage", warnings),
    )
