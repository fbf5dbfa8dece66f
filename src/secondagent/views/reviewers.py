"""Figures for lesson 07."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from secondagent.models import verification
from secondagent.readers.course import table
from secondagent.support.wording import counted
from secondagent.views.controls import Choice, Slider, steps
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, ONE_AGENT, PLUM, SKY, TEAM, Axis, pale

CHANGES = 1_000
KIND_COLOURS = (GREY, SKY, AMBER, PLUM)


def approval(
    blind: float = 0.4,
    reviewers: int = 1,
    rate: float = 0.2,
    catch: float = 0.8,
    false_alarm: float = 0.1,
) -> Explorer:
    """What becomes of a thousand changes, and what more reviewers would do."""
    sizes = np.arange(max(8, reviewers) + 1)

    def draw(piles: Panel, shares: Panel, reviewers: int, **review: float) -> str:
        ends = verification.verdicts(reviewers=sizes, **review)
        passed, escaped, caught, alarms = np.round(CHANGES * np.array(ends)[:, reviewers])
        for row, name, right, wrong in (
            (1, "Approved", passed, escaped),
            (0, "Flagged", alarms, caught),
        ):
            piles.rows(row, wrong, AMBER, height=0.45)
            piles.rows(row, wrong + right, SKY, wrong, height=0.45)
            piles.label(0, row + 0.35, name, INK)
            piles.label(270, row + 0.35, f"{wrong:,.0f} wrong", AMBER)
            piles.label(550, row + 0.35, f"{right:,.0f} right", SKY)

        shares.level(review["rate"], ONE_AGENT, "no review")
        for values, upper, lower, colour in (
            (ends.wrong_if_approved, "approved work", "that is wrong", TEAM),
            (ends.false_alarms / (1 - review["rate"]), "right work", "that is flagged", PLUM),
        ):
            shares.curve(sizes, values, colour, lower, at=reviewers)
            shares.name(values[-1], upper, colour)
        return (
            f"With {counted(reviewers, 'reviewer')}, {ends.wrong_if_approved[reviewers]:.1%} of "
            f"approved changes are wrong, against {review['rate']:.0%} with no review. Of "
            f"{CHANGES:,} changes, {caught + alarms:,.0f} are flagged, {alarms:,.0f} falsely."
        )

    changes, two_rows = Axis(f"Changes, out of {CHANGES:,}", 0, CHANGES), Axis.blank(-0.4, 1.6)
    x, y = Axis.counts("Reviewers who must all approve", sizes, about=8), Axis.share("Share")
    return live_chart(
        draw,
        "Approved and flagged changes, each split into right and wrong, and the share of approved "
        "work that is wrong as reviewers are added.",
        Frame("Review sorts work into two mixed piles", changes, two_rows, left=24, right=30),
        Frame("More reviewers cannot clear a blind spot", x, y, left=64, right=116),
        blind=Slider.share("Errors in the blind spot", blind),
        reviewers=Slider("Reviewers", reviewers, sizes[1:].tolist()),
        rate=Slider.share("Drafts that are wrong", rate, 0.02, 0.8, 0.02),
        catch=Slider.share("Catch rate", catch),
        false_alarm=Slider.share("False alarm rate", false_alarm, 0, 0.5, 0.02),
    )


def misses(histogram: ArrayLike, models: Mapping[str, ArrayLike]) -> Picture:
    """Issues by the number of reviewers that missed them, beside each model's chances."""
    counts = np.asarray(histogram)
    missed = np.arange(len(counts))
    expected = {name: counts.sum() * np.asarray(chances) for name, chances in models.items()}
    x = Axis.counts("Reviewers that missed the issue", missed, 0.6)
    y = Axis("Known issues", 0, 1.1 * np.max([counts, *expected.values()]))
    picture, [panel] = chart(
        "Bars of issues by how many reviewers missed them, spread widely and high at the right. "
        "The curves for independence and for a blind spot have a hump in the middle that the "
        "bars lack, and the curve for a correlation follows the bars.",
        Frame("Real issues come in every grade of difficulty", x, y, right=110),
    )
    panel.bars(missed, counts, pale(GREY))
    panel.label(1.5, counts[:3].max(), "observed", GREY, "centre", (0, 12))
    names = []
    for (name, values), colour in zip(expected.items(), (GREY, PLUM, TEAM), strict=False):
        panel.curve(missed, values, colour, at=missed, points=4)
        names.append((values[-1], name, colour))
    panel.labels(missed[-1] + 0.4, names)
    return picture


def next_reviewer(reviewers: int = 2, picked: str = "at random") -> Explorer:
    """What teams of the twelve real reviewers caught, and the remarks that they made."""
    teams = {
        name: rows.set_index("reviewers")
        for name, rows in table("reviewer_teams").groupby("picked")
    }
    if picked not in teams:
        raise ValueError(f"picked must be one of {', '.join(teams)}")
    sizes = teams[picked].index.to_numpy()
    if reviewers not in sizes:
        raise ValueError(f"reviewers must be a whole number from 1 to {sizes[-1]}")
    kinds = {"known issues": TEAM, "repeats": SKY, "not on the list": GREY}
    columns = ["found", "repeats", "unmatched"]
    remarks = {name: team[columns].to_numpy().T.cumsum(axis=0) for name, team in teams.items()}

    def draw(catches: Panel, reading: Panel, reviewers: int, picked: str) -> str:
        team, place = teams[picked], int(reviewers) - 1
        caught, read = team.caught.to_numpy(), remarks[picked][-1]
        catches.segments((sizes, sizes), (team.caught_low, team.caught_high), pale(TEAM), 4)
        catches.line(sizes, team.independent, GREY, dashed=True)
        catches.curve(sizes, caught, TEAM, at=reviewers, points=9)
        names = (team.independent.iloc[-1], "if independent", GREY), (caught[-1], "measured", TEAM)
        catches.labels(sizes[-1], names)
        reading.stack(sizes, remarks[picked], kinds, place)
        gain, more = (np.diff(values, prepend=0)[place] for values in (caught, read))
        return (
            f"With {counted(reviewers, 'reviewer')} picked {picked}, {caught[place]:.1%} of known "
            f"issues are caught (95% interval {team.caught_low[reviewers]:.0%} to "
            f"{team.caught_high[reviewers]:.0%}), and a pull request gets {read[place]:.1f} "
            f"remarks. The last reviewer added {100 * gain:.1f} points and {more:.1f} remarks."
        )

    x = Axis("Reviewers", 0.4, sizes[-1] + 0.6, ticks=[1, *sizes[1::2].tolist()])
    issues, said = Axis.share("Known issues caught", 1.04), Axis("Remarks on a pull request", 0, 36)
    return live_chart(
        draw,
        "The share of known issues that real reviewers caught, which levels off below what "
        "independence predicts, beside stacked bars of their remarks, which keep growing.",
        Frame("Catches grow ever more slowly", x, issues, left=72, right=104),
        Frame("Remarks keep piling up", x, said, left=56, right=120),
        reviewers=Slider("Reviewers", reviewers, sizes.tolist()),
        picked=Choice("Picked", picked, [*teams]),
    )


def revision(accuracy: float = 0.9, fix: float = 0.3, spoil: float = 0.1) -> Explorer:
    """Rounds of self-correction, with and without a signal that says when to stop."""
    rounds = np.arange(9)

    def draw(panel: Panel, accuracy: float, fix: float, spoil: float) -> str:
        alone = verification.revised_accuracy(accuracy, fix, spoil, rounds)
        told = verification.revised_accuracy(accuracy, fix, 0, rounds)
        panel.level(accuracy, ONE_AGENT, "first answer")
        panel.curve(rounds, told, SKY, "told when right", at=rounds, points=5)
        panel.curve(rounds, alone, TEAM, "own judgement", at=rounds, points=5)
        settled = verification.settled_accuracy(fix, spoil)
        if math.isnan(settled):
            return f"No answer ever changes, so accuracy stays at {accuracy:.0%}."
        return (
            f"One round takes accuracy from {accuracy:.0%} to {alone[1]:.1%}, and many rounds to "
            f"{settled:.1%}. If the model is told when it is right, one round gives {told[1]:.1%}."
        )

    x, y = Axis.counts("Rounds of revision", rounds), Axis.share("Answers that are right", 1.02)
    return live_chart(
        draw,
        "Accuracy over rounds of revision. It moves towards a fixed point, unless an outside "
        "signal protects the right answers, when it only rises.",
        Frame("Revision heads for a level that its two rates decide", x, y, right=120),
        accuracy=Slider.share("Right at first", accuracy),
        fix=Slider.share("Wrong answers fixed", fix, 0, 0.8),
        spoil=Slider.share("Right answers spoilt", spoil, 0, 0.6, 0.01),
    )


def retries(attempts: int = 5, leak: float = 0.2, rate: float = 0.4, rho: float = 0) -> Explorer:
    """How tasks end when a writer drafts afresh until a verifier accepts."""
    limits = np.arange(1, max(15, attempts) + 1)
    parts = {"right": SKY, "wrong, but accepted": AMBER, "gave up": GREY}

    def draw(panel: Panel, attempts: int, leak: float, rate: float, rho: float) -> str:
        ends = np.array(verification.retry_curve(rate, leak, limits[-1], rho))
        ceiling = verification.ceiling(rate, leak, rho)
        panel.stack(limits, ends[:3].cumsum(axis=0), parts, attempts - 1)
        panel.level(ceiling, INK, "ceiling")
        panel.level(1 - rate, ONE_AGENT, "one attempt")
        right, wrong, gave_up, made = ends[:, attempts - 1]
        return (
            f"With at most {counted(attempts, 'attempt')}, {right:.1%} of tasks end right, "
            f"{wrong:.1%} end with a wrong answer accepted, and {gave_up:.1%} are given up. The "
            f"average task takes {made:.2f} attempts. The ceiling is {ceiling:.1%}."
        )

    x = Axis.counts("Most attempts allowed", limits, 0.6, about=15)
    y = Axis.share("Share of tasks", 1.02)
    return live_chart(
        draw,
        "Stacked bars of tasks that end right, end wrong or are given up, by the limit on "
        "attempts. The right share rises towards a ceiling.",
        Frame("Retrying cannot take back a wrong answer that was accepted", x, y, right=150),
        attempts=Slider("Most attempts", attempts, limits.tolist()),
        leak=Slider.share("Leak of the verifier", leak),
        rate=Slider.share("Drafts that are wrong", rate, 0.05, 0.95),
        rho=Slider("Correlation of drafts", rho, steps(0, 1, 0.05)),
    )


def layers(defects: Mapping[str, float], catches: Mapping[str, ArrayLike]) -> Picture:
    """The defects of each kind that are left after each check in turn."""
    missed = [1 - np.asarray(rates) for rates in catches.values()]
    left = np.cumprod([[*defects.values()], *missed], axis=0)
    rows = -np.arange(len(left))
    x = Axis("Defects left (assumed rates)", 0, 1.06 * left[0].sum())
    y = Axis.rows(["as written", *(f"after {name}" for name in catches)], above=1.1)
    picture, [panel] = chart(
        "Stacked bars of the defects that are left after each layer of checking. Each layer "
        "shrinks a different part of the bar.",
        Frame("Each layer works on a different part of what is left", x, y, left=172),
        height=160 + 32 * len(left),
    )
    ends = left.cumsum(axis=1)
    for kind, width, end, colour in zip(defects, left.T, ends.T, KIND_COLOURS, strict=False):
        panel.rows(rows, end, colour, end - width)
        panel.label(end[0] - width[0] / 2, 0.75, kind, colour, "centre")
    for row, total in enumerate(ends[:, -1]):
        panel.label(total, -row, f"{total:.0f}", nudge=(6, 0))
    return picture
