import itertools
import math

import numpy as np

from secondagent.models.comparison import sign_test
from secondagent.models.power import tasks_needed


def passed(results):
    return {task for task, result in results.items() if result}


def failed(results):
    return results.keys() - passed(results)


def step_down(p_values, rule=itertools.takewhile):
    ranked = enumerate(sorted(p_values, key=p_values.get))
    kept = rule(lambda item: p_values[item[1]] * (len(p_values) - item[0]) < 0.05, ranked)
    return [name for _, name in kept]


def simulated(counts):
    def answer(tasks, fixes, breaks):
        chances = [fixes, breaks, 1 - fixes - breaks]
        wins, losses, _ = np.random.default_rng(0).multinomial(tasks, chances, 10_000).T
        return counts(wins > losses, sign_test(wins, losses) < 0.05).mean()

    return answer


RIGHT = {
    # Disagreements among the nine pairs of runs on each of 46 jobs.
    "jobs_to_show": lambda power: tasks_needed(136 / 414, 4 / 414, power),
    "cost_per_pass": lambda costs, passed: np.mean(costs) / np.mean(passed),
    "disagreements": lambda a, b: [len(passed(a) & failed(b)), len(passed(b) & failed(a))],
    "clean_runs": lambda rate, doubt: next(n for n in itertools.count() if (1 - rate) ** n < doubt),
    "findings": step_down,
    "chance_to_show": simulated(np.logical_and),
}
WRONG = {
    "jobs_to_show": {
        "overall rates": lambda power: tasks_needed(61 * 121 / 138**2, 17 * 77 / 138**2, power),
        "led over three runs": lambda power: tasks_needed(19 / 46, 1 / 46, power),
    },
    "cost_per_pass": {
        "cost of a run": lambda costs, passed: np.mean(costs),
        "leaves out the failed": lambda c, p: np.mean(np.array(c)[p]) if any(p) else math.inf,
        "nothing to divide by": lambda costs, passed: math.fsum(costs) / passed.count(True),
    },
    "disagreements": {
        "never ran": lambda a, b: (len(passed(a) - passed(b)), len(passed(b) - passed(a))),
        "wrong way round": lambda a, b: (len(passed(b) & failed(a)), len(passed(a) & failed(b))),
    },
    "clean_runs": {
        "one too few": lambda rate, doubt: int(math.log(doubt, 1 - rate)),
        "failing every task": lambda p, doubt: next(n for n in itertools.count() if p**n < doubt),
        "a tie": lambda rate, doubt: math.ceil(math.log(doubt) / math.log1p(-rate)),
        "is whole": lambda rate, doubt: math.log(doubt, 1 - rate),
    },
    "findings": {
        "the only test": lambda p: [name for name, value in p.items() if value < 0.05],
        "number left": lambda p: [name for name, value in p.items() if value * len(p) < 0.05],
        "equals its threshold": lambda p: step_down({name: p[name] - 1e-9 for name in p}),
        "stop at the first": lambda p: step_down(p, filter),
    },
    "chance_to_show": {
        "also pass the test": simulated(lambda ahead, small: ahead),
        "one agent wins": simulated(lambda ahead, small: small),
    },
}
