"""Impossible arguments get a ValueError that names them."""

import math

import pytest

from secondagent.models import (
    billing,
    correlation,
    queue_simulation,
    queueing,
    review,
    spawning,
    tokens,
)

COUNT, SHARE, AMOUNT = (0, 2.5), (-0.1, 1.1), (-1,)
CALLS = {
    tokens.fanout_tokens: {
        "brief": AMOUNT,
        "work": AMOUNT,
        "summary": AMOUNT,
        "agents": COUNT,
        "shared": SHARE,
    },
    spawning.mean_agents: {"helpers": AMOUNT, "cap": COUNT},
    review.amdahl_speedup: {"serial": SHARE, "agents": COUNT},
    review.elapsed: {"work": AMOUNT, "review": AMOUNT, "agents": COUNT, "per_join": AMOUNT},
    queueing.review_queue: {"agents": COUNT, "work": AMOUNT, "review": AMOUNT, "reviewers": COUNT},
    queueing.kingman_wait: {"load": (*SHARE, 1), "review": AMOUNT},
    queue_simulation.simulate_reviews: {"agents": COUNT, "work": AMOUNT, "review": AMOUNT},
    correlation.all_fail: {"rate": SHARE, "rho": SHARE, "k": COUNT},
    correlation.independence_test: {
        "failures": ([3], [3, -1], [3, 11], [0, 0]),
        "tests": COUNT,
        "coincident": (-1, 11),
    },
    correlation.simulate_coincidences: {
        "versions": COUNT,
        "tests": AMOUNT,
        "rate": (*SHARE, [0.1]),
        "rho": SHARE,
        "rng": None,
    },
    billing.Job: {"prefix": AMOUNT, "turns": (-1, 1e9), "workers": (-1, 2.5), "shared": SHARE},
    billing.Prices: {"input": AMOUNT, "output": AMOUNT, "cache_read": AMOUNT},
}
GOOD = {
    "failures": [3, 4],
    "tests": 10,
    "shared": 0.5,
    "serial": 0.5,
    "load": 0.5,
    "rate": 0.5,
    "rho": 0.5,
}


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)
def test_an_impossible_argument_is_named(function):
    good = {name: GOOD.get(name, 2) for name in CALLS[function]}
    function(**good)
    for name, impossible in CALLS[function].items():
        for value in (*impossible, math.nan, math.inf, "many") if impossible else ():
            with pytest.raises(ValueError, match=rf"^{name}\b"):
                function(**good | {name: value})
