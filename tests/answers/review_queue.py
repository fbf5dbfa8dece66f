import itertools
import math


def agents_needed(work, review, busy):
    """By Erlang's recursion for the share of time that the reviewer is idle."""
    idle = 1
    for agents in itertools.count(1):
        idle = work / review * idle / (agents + work / review * idle)
        if 1 - idle >= busy:
            return agents
    return None


def lindley(arrivals, reviews, carried=1):
    waits = [0]
    for (earlier, later), review in zip(itertools.pairwise(arrivals), reviews, strict=False):
        waits.append(max(0, carried * waits[-1] + review - (later - earlier)))
    return tuple(waits)


RIGHT = {
    "hidden_wait": lambda n, x, work, review: (n - x * (work + review) / 60) / x * 60,
    "agents_needed": agents_needed,
    "highest_load": lambda review, wait, cv: round(1 / (1 + review * (1 + cv * cv) / wait / 2), 2),
    "replay": lindley,
}
WRONG = {
    "hidden_wait": {
        "the review itself": lambda n, x, work, review: n / (x / 60) - work,
        "number of agents": lambda n, x, work, review: 60 / x - work - review,
        "per hour": lambda n, x, work, review: n / x - (work + review),
    },
    "agents_needed": {
        "falls short": lambda *job: agents_needed(*job) - 1,
        "equals the target": lambda work, review, busy: agents_needed(work, review, busy + 1e-12),
        "clockwork": lambda work, review, busy: math.ceil(busy * (work / review + 1)),
    },
    "highest_load": {
        "unevenness": lambda review, wait, cv: wait / (wait + review),
        "squared": lambda review, wait, cv: 1 / (1 + review * (1 + cv) / (2 * wait)),
    },
    "replay": {
        "just ahead": lambda arrivals, reviews: lindley(arrivals, reviews, carried=0),
        "average wait": lambda a, r: sum(lindley(a, r)) / len(a),
        "own review": lambda a, r: [sum(pair) for pair in zip(lindley(a, r), r, strict=True)],
    },
}
