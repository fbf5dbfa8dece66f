"""Checks for lesson 02."""

import math

import numpy as np

from secondagent.checks.exercise import Either, Key, exercise
from secondagent.models.billing import Cache, Job, Prices, bill, resent_tokens

_PRICES = Prices(3, 15, 3.75, 0.3)


@exercise(
    (1_000_000, 0, 0, Prices(2, 10, None, 0.5)),
    (1_000_000, 1_000_000, 0, Prices(2, 10, None, 0.5)),
    (50_000, 48_000, 700, Prices(1.25, 10, None, 0.125)),
)
def call_cost(prompt: int, cached: int, output: int, prices: Prices) -> Key:
    right = prices.dollars(input=prompt - cached, cache_read=cached, output=output)
    return right, {
        "this charges the cached tokens twice: they are part of the prompt's count.": (
            right + prices.dollars(input=cached)
        ),
        "prices are in dollars per million tokens.": 1e6 * right,
        "cached tokens are cheap, but they are not free.": (
            right - prices.dollars(cache_read=cached)
        ),
        "this leaves out the output.": right - prices.dollars(output=output),
    }


@exercise((1.25, 0.1), (2, 0.1), (2, 0.5), (1.25, 0.9), (0.8, 0.1), (3, 0.25))
def requests_to_pay_back(write: float, read: float) -> Key:
    even = (write - read) / (1 - read)
    right = math.floor(even) + 1
    return right, {
        "this counts only the reads. The request that writes the cache counts too.": right - 1,
        "the cache must be strictly cheaper: a tie has not paid back yet.": math.ceil(even),
        "the first request pays for the write and not for a read as well.": (
            math.floor(write / (1 - read)) + 1
        ),
        "requests come whole: return the first whole number past the break-even point.": even,
    }


@exercise((2, 0), (4, 0), (4, 0.1), (8, 0.05), (8, 0.2), (4, 0.3), (4, 0.5))
def crossover(workers: int, shared: float) -> Key:
    def first_cheaper(
        shared: float = shared,
        cached: bool = True,
        lead: bool = True,
        rival: int = 0,
        last: int = 300,
    ) -> int:
        turns, cache = np.arange(1, last + 1), Cache() if cached else None
        team = bill(Job(workers=workers, shared=shared), _PRICES, cache, turns=turns)
        alone = bill(Job(workers=rival, shared=shared), _PRICES, cache, turns=turns)
        cheaper = turns[(team.total if lead else team.workers) < alone.total]
        return int(cheaper[0]) if cheaper.size else 0

    right = first_cheaper()
    return right, {
        "this prices the job without the cache. Pass Cache() to bill.": first_cheaper(cached=False),
        "this leaves out the lead. Compare the totals.": first_cheaper(lead=False),
        "workers=1 is a lead with one worker. One agent alone has workers=0.": (
            first_cheaper(rival=1)
        ),
        "this is the last length at which the team is dearer; you want the next.": (
            max(0, right - 1)
        ),
        "this ignores shared, so the job keeps its default of 30%.": first_cheaper(Job.shared),
        "search from 1 to 300 turns, no fewer and no more.": (
            Either(0, right, first_cheaper(last=500)) if right > 100 or not right else right
        ),
    }


@exercise(
    (100, 10, 20),
    (100, 10, 0),
    (100, 10, 25),
    (100, 10, 40),
    (10_000, 2_000, 100_000),
    (30_000, 500, 900_000),
    (30_000, 10, 2_000_000),
)
def best_cycle(start: float, growth: float, penalty: float) -> Key:
    turns = np.arange(1, 501)
    costs = (resent_tokens(start, growth, turns) + penalty) / turns
    right, solved = turns[costs.argmin()], math.sqrt(2 * penalty / growth)
    near = Either(solved, math.floor(solved), math.ceil(solved), min(solved, 500))
    return right, {
        "a cycle may have at most 500 turns.": near if solved > 500 else right,
        "this stops at 499, because a range leaves out its end.": min(right, 499),
        "this is always 1. Divide a cycle's tokens, the penalty included, by its turns.": 1,
        "this is the cost per turn; the question asks for the number of turns.": costs.min(),
        "turns come whole: try the numbers on both sides of the formula's.": near if penalty else 1,
        "the formula is right, but a cycle has at least one turn, even with no penalty.": near,
        "this is one too few: a position in a list starts at 0, and a cycle at 1 turn.": right - 1,
    }
