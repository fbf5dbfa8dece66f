"""A decision in words and as JSON, for the terminal, a notebook and the memo alike."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from secondagent.models.costs import PARTS, Costs
from secondagent.models.decision import CLOSE, Decision, Flip, cheapest, middle
from secondagent.models.inputs import FIGURES, OWN, Quantity, about
from secondagent.models.power import MOST_TASKS
from secondagent.models.resampling import TAIL
from secondagent.models.scenario import BY_HAND, SOLO, UNTRIED, Scenario, key_of, owner
from secondagent.support.wording import counted, money, share_of, tags

FEWEST_FLIPS, MOST_FLIPS = 3, 6
RUN_HEADINGS = ("Fails", "Bill", "Seconds")
HEADINGS = ("Token bill", "Elapsed minutes", "Person's minutes", "Defects in 100", "Total cost")


def rounded(value: float, figures: int = 2) -> str:
    """To so many significant figures, but never coarser than a whole number."""
    if abs(value) >= 10 ** (figures - 1):
        return f"{value:,.0f}"
    return f"{float(f'{value:.{figures}g}') + 0:.9f}".rstrip("0").rstrip(".")


def amount(key: str, value: float) -> str:
    """A value of an input, with its unit."""
    unit = about(key).unit
    if unit == "$":
        return money(value).removesuffix(".00")
    if unit == "%":
        return f"{rounded(100 * value, 3)}%".replace("-", "−")
    return f"{rounded(value, 3)}{' ' if unit.isalpha() else ''}{unit}"


def input_range(key: str, given: Quantity) -> str:
    """Without a unit that is a word of its own."""
    ends = (amount(key, end).split()[0] for end in (given.low, given.high))
    return " to ".join(ends) if given.uncertain else ""


def prices(scenario: Scenario) -> str:
    own = scenario.prices
    rates = {
        "input": own.input,
        "output": own.output,
        "cache writes": own.cache_write,
        "cache reads": own.cache_read,
    }
    listed = ", ".join(f"{rate:g} for {use}" for use, rate in rates.items() if rate is not None)
    tier = f", and other prices above {own.long_after:,.0f} tokens" if own.long else ""
    return f"Dollars for a million tokens: {listed}{tier} ({scenario.price_source or 'assumed'})."


def signed(dollars: float) -> str:
    """A saving, which unlike a bill may be a loss."""
    return "−" * int(dollars < 0) + money(abs(dollars))


def _roughly(dollars: float) -> str:
    return money(float(f"{dollars:.2g}")).removesuffix(".00")


def _months(months: float) -> str:
    return f"{rounded(months)} month{'s' * (rounded(months) != '1')}"


def label(key: str) -> str:
    own = key.rpartition(".")[2] in FIGURES or "." in key
    return f"{about(key).label} of {_named(owner(key))}" if own else about(key).label


def cells(decision: Decision, name: str) -> list[tuple[str, str]]:
    """A design's likely figure and 95% range under each of RUN_HEADINGS and HEADINGS."""

    def measures(found: Costs) -> tuple[float, ...]:
        return *found.run, *found[:3], 100 * found.escaped, found.total

    def percent(share: float) -> str:
        return f"{rounded(100 * share)}%"

    shows: list[Callable[[float], str]] = [percent, money, rounded, money, *[rounded] * 3, money]
    likely, drawn = measures(decision.likely[name]), measures(decision.drawn[name])
    row = []
    for show, value, draws in zip(shows, likely, drawn, strict=True):
        low, high = map(show, middle(draws))
        row.append((show(value), "" if low == high else f"{low} to {high}"))
    if name == BY_HAND or not decision.scenario.timed:
        row[2] = ("–", "")
    if decision.likely[name].overloaded:
        row[4] = ("no end", "")  # the backlog only grows
    return row


def statuses(decision: Decision, name: str) -> list[str]:
    """Where each figure under RUN_HEADINGS comes from."""
    if name == BY_HAND:
        return [decision.scenario["hand_failure"].status, "", ""]
    return [decision.scenario.status(name, figure) for figure in FIGURES]


def ruled_out(found: Costs) -> str:
    reasons = {
        "over the token budget": found.over_budget,
        "more hours than the person has": found.overloaded,
    }
    return "; ".join(reason for reason, applies in reasons.items() if applies)


def _named(name: str) -> str:
    return {SOLO: "one agent", BY_HAND: "doing it by hand"}.get(name, f"“{name}”")


def headline(decision: Decision) -> str:
    best, today = decision.best, decision.scenario.today
    if not best:
        return "No design fits your limits."
    if plan := decision.trial:
        if plan.tasks == MOST_TASKS:
            return f"{_named(best)} looks cheapest, but by too little for any trial to show."
        size = f"about {counted(plan.tasks, 'task')}"
        if not plan.practical:
            return f"{_named(best)} looks cheapest, but showing it would take a trial of {size}."
        return f"Run a trial of {_named(best)}, on {size}."
    if decision.verdict == "close" and decision.rival:
        return f"Too close to call: {_named(best)} is just ahead of {_named(decision.rival)}."
    if decision.verdict == "lean":
        return f"Lean towards {_named(best)}."
    if best == BY_HAND:
        return "Do this job by hand."
    if best == today:
        return f"Stay with {_named(best)}."
    return "Go back to one agent." if best == SOLO else f"Choose {_named(best)}."


def _saving(decision: Decision, best: str, against: str) -> str:
    saved = decision.likely[against].total - decision.likely[best].total
    monthly = saved * decision.scenario["jobs_per_month"].value
    low, high = middle(decision.saving(against))
    spread = f" (95% range {signed(low)} to {signed(high)})" if low < high else ""
    return (
        f"Against {_named(against)} it saves {money(saved)} a result{spread}, or "
        f"{_roughly(monthly)} a month."
    )


def _confidence(decision: Decision, rival: str) -> str:
    if not decision.inputs:
        return "No input has a range, so this says nothing about how sure the verdict is."
    wins = decision.wins(rival)
    share = "all the" if wins == 1 else f"{'only ' * (wins < CLOSE)}{share_of(wins)} of"
    end = "" if decision.settled else ", so the verdict is not settled"
    return f"It beats {_named(rival)} in {share} draws{end}."


def _limits(decision: Decision, names: list[str]) -> Iterator[str]:
    """How often these designs are ruled out, where that is often enough to move a range."""
    broken = {name: 1 - decision.fits(name).mean() for name in names}
    if often := [
        f"by {_named(name)} in {share_of(share)} of draws"
        for name, share in broken.items()
        if share > TAIL
    ]:
        rule = " The saving's range leaves those draws out." * (len(names) > 1)
        yield f"The budget or the person's hours are exceeded {', and '.join(often)}.{rule}"


def _switch(decision: Decision) -> Iterator[str]:
    case = decision.scenario
    if not (price := case["switch_cost"].value):
        return
    yield (
        f"Switching from {_named(case.today)} costs {amount('switch_cost', price)}, which these "
        f"figures spread over {_months(case['payback_months'].value)}."
    )
    if paybacks := decision.paybacks:
        name = min(paybacks, key=paybacks.__getitem__)
        time = "under a month" if paybacks[name] < 0.95 else _months(paybacks[name])
        yield (
            f"Before that cost, {_named(name)} saves {_roughly(decision.gains[name])} a month, so "
            f"the switch pays back in {time}."
        )


def _excluded(decision: Decision) -> list[str]:
    """Doing the job by hand is news only if it would have been the cheapest."""
    by_reason = defaultdict(list)
    to_beat = decision.likely[decision.best].total if decision.best else math.inf
    for name, found in decision.likely.items():
        if not found.fits and (name != BY_HAND or found.total < to_beat):
            by_reason[ruled_out(found)].append(_named(name))
    return [f"Ruled out: {', '.join(names)} ({why})." for why, names in by_reason.items()]


def reasons(decision: Decision) -> list[str]:
    """The sentences that follow the headline."""
    best, rival, today = decision.best, decision.rival, decision.scenario.today
    if not best:
        return [*_excluded(decision), "Raise the limits, shrink the review or take fewer jobs."]
    total = money(decision.likely[best].total)
    said = [f"At the likely values, {_named(best)} costs {total} for each accepted result."]
    if rival:
        others = dict.fromkeys(name for name in (today, rival) if name in decision.candidates[1:])
        said += [
            *(_saving(decision, best, other) for other in others),
            _confidence(decision, rival),
        ]
    else:
        said.append("It is the only design within your limits.")
    if (on_average := decision.best_on_average or best) != best:
        said.append(f"Averaged over the ranges, {_named(on_average)} is cheaper.")
    limits = _limits(decision, [best, rival] if rival else [best])
    return [*said, *limits, *_switch(decision), *_excluded(decision)]


def basis(decision: Decision) -> str:
    """What the leading designs' failure rates rest on, if it is not a trial, and what to do."""
    case, plan = decision.scenario, decision.trial
    leading = [name for name in (decision.best, decision.rival) if name and name != BY_HAND]
    guessed = {name: case.status(name, "failure") for name in leading}
    rates = [f"{kind} for {_named(name)}" for name, kind in guessed.items() if kind in UNTRIED]
    said = [f"The failure rate is only {', and '.join(rates)}."] if rates else []
    if plan and decision.best:
        if plan.break_even is None:
            said.append("The team would pay at any failure rate, if its other figures hold.")
        else:
            ends = plan.break_even, decision.likely[decision.best].run.failure
            limit, supposed = (amount("failure", end) for end in ends)
            worse = "any more often than" if limit == supposed else f"{limit} of runs, in place of"
            said.append(f"The team stops paying if it fails {worse} {supposed}.")
        about_so = "over" if plan.tasks == MOST_TASKS else "about"
        said.append(
            f"To find out, run it and {_named(plan.against)} once each on {about_so} "
            f"{counted(plan.tasks, 'task')}, for {about_so} {_roughly(plan.dollars)} in tokens, "
            "plus the grading."
        )
        if plan.too_dear:
            said.append(
                f"That is more than the {_roughly(plan.at_stake or 0)} that it would save in "
                f"{_months(case['payback_months'].value)}, so you may do better to settle "
                f"for {_named(plan.against)}."
            )
        elif not plan.practical:
            said.append(
                "It takes so many because those rates are so close. If you cannot grade them, "
                "split the real work between the two, and count the defects that come back."
            )
    return " ".join(said)


def measure_next(decision: Decision) -> str:
    """The one measurement most worth taking, if the verdict is open and no trial comes first."""
    plan = decision.trial
    if decision.settled or (plan and plan.practical) or not decision.measurements:
        return ""
    key, worth = decision.measurements[0]
    value = (
        f"Knowing it exactly is worth about {_roughly(worth)} a month."
        if worth >= 0.01
        else "It moves the gap most, though it is unlikely to change the choice by itself."
    )
    what = label(key)[0].lower() + label(key)[1:]
    if key in decision.paired_rates:
        what = "the gap between the two failure rates"
    start = "A smaller thing to measure first" if plan else "The measurement most worth taking"
    return f"{start}: {what}. {about(key).find_out} {value}"


def warnings(decision: Decision) -> list[str]:
    """What a reader must know about the evidence."""
    case, said = decision.scenario, []
    if any(given.constructed for given in case.inputs.values()):
        said.append("Figures marked constructed come from invented data, and are no evidence.")
    if not case.timed:
        said.append(
            "No running times were found, so they are left out. A seconds column gives them."
        )
    for key in (key_of(name, figure) for name in case.names for figure in OWN):
        if (given := case.inputs.get(key)) and given.replaced and given.replaced.source:
            said.append(
                f"{label(key)}: {amount(key, given.replaced.value)} ({given.replaced.source}) was "
                f"set aside for {amount(key, given.value)} ({given.source})."
            )
    return [*said, *case.warnings]


def _flip(decision: Decision, flip: Flip) -> str:
    given = decision.scenario[flip.key]
    side = "rises" if flip.at > given.value else "falls"
    where = f"; {'inside' if flip.within_range else 'outside'} its range" * given.uncertain
    then = f"{_named(flip.winner)} wins" if flip.winner else "no design fits"
    if flip.by_limit and flip.winner and decision.best:
        then += f", as {_named(decision.best)} breaks a limit"
    return (
        f"{label(flip.key)} {side} to {amount(flip.key, flip.at)} "
        f"(now {amount(flip.key, given.value)}{where}): {then}."
    )


def _shown_flips(decision: Decision) -> list[Flip]:
    """The nearest few, and beyond those the first for each other winner inside a range."""
    within = [flip for flip in decision.flips if flip.within_range]
    firsts = {flip.winner: flip for flip in reversed(within)}.values()
    shown = decision.flips[: min(max(FEWEST_FLIPS, len(within)), MOST_FLIPS)]
    return shown + [flip for flip in within[MOST_FLIPS:] if flip in firsts]


def changes(decision: Decision) -> list[str]:
    found = [_flip(decision, flip) for flip in _shown_flips(decision)]
    return found or ["No change to a single input that was tried alters the verdict."]


def summary(decision: Decision) -> list[str]:
    """The whole verdict, a paragraph at a time."""
    reasoning = " ".join(reasons(decision))
    paragraphs = [headline(decision), reasoning, basis(decision), measure_next(decision)]
    flips = [f"- {sentence}" for sentence in changes(decision)]
    return [
        *filter(None, paragraphs),
        *warnings(decision),
        "What would change the verdict:",
        *flips,
    ]


def at_a_glance(found: Mapping[str, Costs], jobs: float) -> str:
    """One sentence or two on the likely costs, for an explorer."""
    if (best := [*found, None][cheapest(found)]) is None:
        return "No design fits within the token budget and the person's hours."
    said = f"Cheapest: {best}, at {money(found[best].total)} for each accepted result."
    others = {name: each.total for name, each in found.items() if each.fits and name != best}
    if not others:
        return f"{said} Every other design is ruled out."
    second = min(others, key=others.__getitem__)
    gap = money((others[second] - found[best].total) * jobs)
    return f"{said} That is {gap} a month less than {second}."


def as_dict(decision: Decision) -> dict[str, Any]:
    """What `secondagent decide --json` prints."""

    def design(name: str, found: Costs) -> dict[str, Any]:
        return {
            "dollars": found.dollars,
            "total": found.total,
            "total_range": middle(decision.totals[name]),
            "parts": dict(zip(PARTS, found.parts, strict=True)),
            "elapsed_minutes": None if found.overloaded else found.elapsed,
            "person_minutes": found.person,
            "escaped": found.escaped,
            "fits": bool(found.fits),
            **dict(zip(FIGURES, found.run, strict=True)),
            "sources": dict(zip(FIGURES, statuses(decision, name), strict=True)),
            "payback_months": decision.paybacks.get(name),
        }

    return {
        "format": "secondagent-decision",
        "version": 1,
        "best": decision.best,
        "verdict": decision.verdict,
        "headline": headline(decision),
        "baseline": decision.scenario.today,
        "designs": {name: design(name, found) for name, found in decision.likely.items()},
        "trial": decision.trial and decision.trial._asdict(),
        "flips": [flip._asdict() for flip in _shown_flips(decision)],
        "warnings": warnings(decision),
    }


class Explanation:
    """A verdict that a notebook sets as prose, to any width, and anything else as plain text."""

    def __init__(self, decision: Decision) -> None:
        self.paragraphs = summary(decision)

    def __repr__(self) -> str:
        return "\n".join(
            textwrap.fill(paragraph, 92, subsequent_indent="  " * paragraph.startswith("-"))
            for paragraph in self.paragraphs
        )

    def _repr_html_(self) -> str:
        headline, *rest = self.paragraphs
        prose = tags("p", (text for text in rest if not text.startswith("- ")))
        flips = tags("li", (text[2:] for text in rest if text.startswith("- ")))
        return f"<blockquote><p>{tags('b', [headline])}</p>{prose}<ul>{flips}</ul></blockquote>"
