import itertools

import numpy as np


def jobs(saving, upkeep, setup, months):
    if saving <= 0:
        return float("inf")
    return next(n for n in itertools.count() if n * saving * months >= upkeep * months + setup)


def step(hurts, checkable, separable, room):
    match hurts:
        case _ if not checkable:
            return "do not delegate"
        case "time" if separable and room:
            return "parallel tracks"
        case "time" | "nothing":
            return "one agent"
    return {"quality": "sharpen", "context": "read-only worker", "rights": "split"}[hurts]


def kinds(table, fixes, cost):
    return [name for name, (p, harm) in table.items() if p * harm > cost + p * (1 - fixes) * harm]


def tipping(one_cost, one_escaped, team_cost, team_escaped):
    return np.linalg.solve([[1, -one_escaped], [1, -team_escaped]], [one_cost, team_cost])[1]


def regrets(chances, costs):
    return [
        sum(chance * (row[design] - min(row)) for chance, row in zip(chances, costs, strict=True))
        for design in range(len(costs[0]))
    ]


RIGHT = {
    "jobs_to_pay": jobs,
    "next_step": step,
    "kinds_to_check": kinds,
    "tipping_cost": tipping,
    "worth_of_knowing": lambda chances, costs: min(regrets(chances, costs)),
}
WRONG = {
    "jobs_to_pay": {
        "leaves out": lambda saving, upkeep, setup, months: jobs(saving, upkeep, 0, 1),
        "exactly is enough": lambda saving, upkeep, *rest: jobs(saving, upkeep + 0.001, *rest),
        "paid once": lambda saving, upkeep, setup, months: jobs(saving, upkeep + setup, 0, 1),
    },
    "next_step": {
        "can be checked": lambda hurts, checkable, *rest: step(hurts, True, *rest),
        "with room": lambda *answers: step(*answers[:3], True),
    },
    "kinds_to_check": {
        "only some": lambda table, fixes, cost: kinds(table, 1, cost),
        "breaks even": lambda table, fixes, cost: kinds(table, fixes, cost - 1e-9),
        "not worth": lambda table, *rest: [n for n in table if n not in kinds(table, *rest)],
    },
    "tipping_cost": {
        "sign is reversed": lambda a, p, b, q: tipping(b, p, a, q),
        "not free": lambda a, p, b, q: b / (p - q),
    },
    "worth_of_knowing": {
        "equally": lambda chances, costs: min(regrets([1] * len(costs), costs)) / len(costs),
        "more than two": lambda chances, costs: min(regrets(chances, costs)[:2]),
        "not the first": lambda chances, costs: regrets(chances, costs)[0],
    },
}
