import itertools
import math

from secondagent.models.billing import Cache, Job, Prices, bill


def first_request(is_cheaper):
    return next(n for n in itertools.count(1) if is_cheaper(n))


def crossover(workers, shared, cache, part="total"):
    def cost(turns, workers):
        return bill(
            Job(turns=turns, workers=workers, shared=shared), Prices(3, 15, 3.75, 0.3), cache
        )

    # The gap changes sign once, so halving finds it.
    low, high = 0, 301
    while high - low > 1:
        middle = (low + high) // 2
        cheaper = getattr(cost(middle, workers), part) < cost(middle, 0).total
        low, high = (low, middle) if cheaper else (middle, high)
    return high % 301


def per_turn(start, growth, penalty):
    return [start + growth * (turns - 1) / 2 + penalty / turns for turns in range(1, 501)]


def uncapped(start, growth, penalty):
    return max(1, round(math.sqrt(2 * penalty / growth)))


RIGHT = {
    "call_cost": lambda n, c, o, p: (
        (n * p.input - c * (p.input - p.cache_read) + o * p.output) / 1e6
    ),
    "requests_to_pay_back": lambda w, r: first_request(lambda n: w + r * (n - 1) < n),
    "crossover": lambda workers, shared: crossover(workers, shared, Cache()),
    "best_cycle": lambda *cycle: min(500, uncapped(*cycle)),
}
WRONG = {
    "call_cost": {
        "twice": lambda n, c, o, p: (n * p.input + c * p.cache_read + o * p.output) / 1e6,
        "per million": lambda n, c, o, p: (n - c) * p.input + c * p.cache_read + o * p.output,
    },
    "requests_to_pay_back": {
        "strictly cheaper": lambda w, r: first_request(lambda n: w + r * (n - 1) <= n),
        "not for a read as well": lambda w, r: first_request(lambda n: w + r * n < n),
    },
    "crossover": {
        "without the cache": lambda workers, shared: crossover(workers, shared, None),
        "no fewer": lambda *job: n if (n := crossover(*job, Cache())) <= 100 else 0,
        "leaves out the lead": lambda workers, shared: crossover(
            workers, shared, Cache(), "workers"
        ),
    },
    "best_cycle": {
        "at most 500": uncapped,
        "stops at 499": lambda *cycle: min(499, uncapped(*cycle)),
        "penalty included": lambda start, growth, penalty: uncapped(start, growth, 0),
        "cost per turn": lambda *cycle: min(per_turn(*cycle)),
        "at least one turn": lambda start, growth, penalty: round((2 * penalty / growth) ** 0.5),
        "both sides": lambda start, growth, penalty: max(1, int((2 * penalty / growth) ** 0.5)),
        "starts at 0": lambda *cycle: per_turn(*cycle).index(min(per_turn(*cycle))),
    },
}
