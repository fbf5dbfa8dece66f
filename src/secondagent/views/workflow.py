"""Figures for lesson 10. The explorers draw exact chances, which tests hold to the running code."""

from functools import partial

import numpy as np
import pandas as pd

from secondagent.lab.tender import chances
from secondagent.lab.tender.documents import tender, tenders
from secondagent.lab.tender.stand_ins import ASSUMED, Rates
from secondagent.support.wording import counted
from secondagent.views import style
from secondagent.views.controls import Slider
from secondagent.views.diagrams import arrow, box, diagram
from secondagent.views.explorer import Explorer, live_chart
from secondagent.views.panel import Frame, Panel, chart
from secondagent.views.picture import Picture
from secondagent.views.style import AMBER, GREY, INK, ONE_AGENT, PERSON, PLUM, SKY, TEAM, Axis, pale

MOST_ROLES, MOST_REWRITES = 8, 4
_STEP, _WIDE = (2.6, 1.1), (3.4, 1.1)  # sizes of boxes
# The sliders that both explorers have, each waiting for its opening value.
_drop = partial(Slider.share, "Dropped at each writing", high=0.3, step=0.01)
_miss = partial(Slider.share, "Missed in plain text", high=0.1, step=0.005)
_miss_awkward = partial(Slider.share, "Missed in table or note", high=0.5, step=0.02)


def protocols(found: pd.DataFrame) -> Picture:
    """Two real agents under each protocol: how often they passed, and what a run cost."""
    found = found.sort_values("rate", kind="stable")
    rows, y = -np.arange(len(found)), Axis.rows(found.index)
    result = "With two real agents, the\nprotocol decides the result,"
    price = "and those that work cost about\ntwice as much as plain messages"
    passed = Axis.share("Runs that passed")
    cost = Axis("Cost of a run", 0, 3, style.dollars, ticks=(0, 1, 2, 3))
    picture, (passes, bills) = chart(
        "Bars for nine protocols. Five pass about a tenth of their runs or fewer. Four pass over "
        "half, at about twice the cost, and three of those owe many passes to rescues.",
        Frame(result, passed, y, left=180, right=20),
        Frame(price, cost, y.unnamed(), left=24),
        height=400,
    )
    passes.rows(rows, found.rate, pale(TEAM))
    passes.rows(rows, (found.passed - found.solo_rescues) / found.runs, TEAM)
    passes.segments((found.rate_low, found.rate_high), (rows, rows), INK, 1.2)
    for row, name, colour in ((0, "merged cleanly", TEAM), (1, "rescued", pale(TEAM))):
        passes.rows(rows[row], 0.42, colour, 0.35, 0.5)
        passes.label(0.44, rows[row], name)
    passes.line((0.35, 0.42), rows[2], INK, 1.2)
    passes.label(0.44, rows[2], "95% over 18 jobs")
    bills.rows(rows, found.usd, pale(GREY))
    bills.segments((found.usd_low, found.usd_high), (rows, rows), INK, 1.2)
    return picture


def two_designs() -> Picture:
    picture, panel = diagram(
        "The chat passes prose along; the workflow passes lists that code can check",
        "Above, four agents in a row pass prose along. Below, five steps: an agent extracts, code "
        "normalises, an agent drafts, code validates and a person approves. Conflicts go to a "
        "person, and missing requirements go back to the draft.",
        20,
        (-2.3, 3.7),
        height=342,
    )
    colours = {"agent": TEAM, "code": GREY, "person": PERSON}
    chat = [(role, "agent", "prose") for role in ("analyst", "strategist", "writer", "editor")]
    workflow = [
        ("extract", "agent", "findings"),
        ("normalise", "code", "list"),
        ("draft", "agent", "answers"),
        ("validate", "code", "bid"),
    ]
    for y, stages in (3, chat), (0.4, workflow):
        for x, (stage, doer, passed) in zip((1.4, 5.7, 10, 14.3), stages, strict=True):
            box(panel, (x, y), _STEP, colours[doer], stage, doer)
            arrow(panel, (x + 1.3, y), (x + 3, y))
            panel.label(x + 2.15, y + 0.3, passed, GREY, "centre")
        box(panel, (18.6, y), _STEP, PERSON, "approve", "person")
    box(panel, (5.7, -1.6), _STEP, PERSON, "settle", "person")
    arrow(panel, (5.4, -0.15), (5.4, -1.05))
    arrow(panel, (6, -1.05), (6, -0.15))
    panel.label(5.2, -0.6, "conflicts", GREY, "right")
    arrow(panel, (14.3, -0.15), (14.3, -0.8), (10, -0.8), (10, -0.15))
    panel.label(12.15, -1.1, "what is missing", GREY, "centre")
    return picture


def two_sides() -> Picture:
    picture, panel = diagram(
        "Neither agent can both read the prices and send mail",
        "On the left a pricing agent reads the price list. On the right a mail agent writes to "
        "the buyer. The only way through the wall between them is a total that a person approves.",
        20,
        (-2.4, 1),
        height=233,
    )
    panel.segments((10, 10), ((-2.4, 0.7), (-0.7, 1)), INK, 3)
    box(panel, (10, 0), _STEP, PERSON, "approve", "person")
    box(panel, (3.5, 0), _WIDE, TEAM, "pricing", "agent")
    box(panel, (16.5, 0), _WIDE, TEAM, "mailing", "agent")
    box(panel, (3.5, -1.8), _WIDE, PLUM, "price list", "confidential")
    box(panel, (16.5, -1.8), _WIDE, SKY, "the buyer", "outside")
    for start, name in ((5.2, "propose_total"), (11.3, "read_total")):
        arrow(panel, (start, 0), (start + 3.5, 0))
        panel.label(start + 1.75, 0.3, name, GREY, "centre")
    arrow(panel, (3.5, -1.25), (3.5, -0.55))
    panel.label(3.8, -0.9, "read_prices", GREY)
    arrow(panel, (16.5, -0.55), (16.5, -1.25))
    panel.label(16.2, -0.9, "send_mail", GREY, "right")
    return picture


def retelling(
    drop: float = ASSUMED.drop,
    roles: int = 4,
    miss: float = ASSUMED.miss,
    miss_awkward: float = ASSUMED.miss_awkward,
    restore: float = 0,
) -> Explorer:
    """The chance of a complete bid for the harbour tender, by the number of chatting roles."""
    harbour = tender("harbour-lights")
    sizes = np.arange(1, max(MOST_ROLES, roles) + 1)

    def draw(panel: Panel, roles: int, restore: float, **slips: float) -> str:
        rates = Rates(**slips)
        found = chances.chance_found(rates, harbour)
        # One agent reads the tender once, and retells it once when it writes the bid.
        chains = (chances.met_with_rereading(found, rates, n - 1, restore) for n in sizes[1:])
        met = np.array([chances.in_chat(found, rates, 1).met, *chains])
        complete = met.prod(axis=1)
        panel.bars(sizes[1:], complete[1:], pale(TEAM))
        panel.bars(roles, complete[roles - 1], TEAM)
        panel.bars(1, complete[0], ONE_AGENT)
        for size in {1, roles}:
            height = complete[size - 1]
            panel.label(size, height, f"{height:.0%}", align="centre", nudge=(0, 10))
        unmet = (1 - met).sum(axis=1)
        return (
            f"{roles} roles lose {unmet[roles - 1]:.1f} of the {len(found)} requirements on "
            f"average, and {complete[roles - 1]:.1%} of their bids are complete. One agent loses "
            f"{unmet[0]:.1f}, and {complete[0]:.1%} of its bids are complete."
        )

    ticks = {1: "one agent"} | {n: str(n) for n in sizes[1:].tolist()}
    x = Axis("Roles in the chain", 0.4, sizes[-1] + 0.6, ticks=ticks)
    y = Axis.share("Bids that meet every requirement", 1.08)
    return live_chart(
        draw,
        "Bars of the chance of a complete bid, for one agent and for chains of more roles.",
        Frame("At assumed rates, later roles help only by going back to the tender", x, y),
        drop=_drop(drop),
        restore=Slider.share("Put back on rereading", restore),
        roles=Slider("Roles", roles, sizes[1:].tolist()),
        miss_awkward=_miss_awkward(miss_awkward),
        miss=_miss(miss),
    )


def holes(
    drop: float = ASSUMED.drop,
    rewrites: int = 1,
    miss: float = ASSUMED.miss,
    miss_awkward: float = ASSUMED.miss_awkward,
    bluff: float = ASSUMED.bluff,
) -> Explorer:
    """How the workflow's runs end on the twenty tenders, and which slips are to blame."""
    allowed = list(range(max(MOST_REWRITES, rewrites) + 1))
    endings = {"complete": SKY, "held": AMBER, "flawed": PLUM}

    def draw(bids: Panel, slips: Panel, rewrites: int, **chosen: float) -> str:
        rates = Rates(**chosen)
        parts = np.array(chances.endings(rates, allowed, *tenders()))
        bids.stack(np.array(allowed), parts.cumsum(axis=0), endings, rewrites)

        fates = chances.in_workflow(chances.chance_found(rates, *tenders()), rates, rewrites)
        shares = fates.held.mean(), fates.bluffed.mean(), fates.overlooked.mean()
        slips.reach(x=max(0.04, 1.3 * max(shares)))
        slips.amounts(shares, (AMBER, PLUM, PLUM), "{:.1%}".format)
        complete, held, flawed = parts[:, rewrites]
        return (
            f"With {counted(rewrites, 'rewrite')} allowed, {complete:.0%} of bids are complete "
            f"and {held:.0%} are held by the check. Another {flawed:.0%} are flawed: they pass "
            "the check with a requirement unmet."
        )

    x, y = Axis.counts("Rewrites allowed", allowed, 0.5), Axis.share("Share of bids")
    unmet = Axis.share("Share of requirements left unmet", 0.06)
    causes = Axis.rows(["dropped", "bluffed", "never\nextracted"])
    return live_chart(
        draw,
        "Stacked bars of complete, held and flawed bids by the number of rewrites, and the share "
        "of requirements that are dropped, bluffed or never extracted.",
        Frame("Rewrites clear only the held bids", x, y, right=76),
        Frame("The check sees only the drops", unmet, causes, left=90, right=24),
        drop=_drop(drop),
        rewrites=Slider("Rewrites allowed", rewrites, allowed),
        miss_awkward=_miss_awkward(miss_awkward),
        miss=_miss(miss),
        bluff=Slider.share("Bluffed by the writer", bluff, 0, 0.1, 0.005),
    )
