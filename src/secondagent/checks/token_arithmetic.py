"""Checks for lesson 01."""

import numpy as np

from secondagent.checks.exercise import Either, Key, exercise, outcome
from secondagent.models.tokens import fanout_tokens


@exercise(
    (100, 1000, 10, 2, 0),
    (100, 1000, 10, 2, 0.5),
    (100, 1000, 10, 1, 0.5),
    (8000, 60000, 1500, 4, 0.3),
    (3000, 20000, 800, 7, 1),
)
def cost_with_lead(brief: float, work: float, summary: float, agents: int, shared: float) -> Key:
    workers, one_more = fanout_tokens(brief, work, summary, [agents, agents + 1], shared)
    is_team = agents > 1
    right = workers + brief * is_team
    return right, {
        "this leaves out the lead, which reads the brief as well.": workers,
        "one agent has no lead above it, so it reads the brief only once.": workers + brief,
        "one agent has no lead above it and writes no summary: treat it separately.": (
            right if is_team else right + brief + summary
        ),
        "this makes the lead one more worker, but it does no work and writes no summary.": (
            one_more if is_team else Either(right, one_more)
        ),
        "this counts the summaries twice: fanout_tokens has them already.": (
            right + agents * summary * is_team
        ),
        "this divides the brief among the workers, but each one reads all of it.": (
            right - (agents - 1) * brief
        ),
    }


@exercise((2, 1), (2, 2), (3, 0), (1, 4), (3, 4), (10, 3))
def tree_size(branching: int, depth: int) -> Key:
    levels = [branching**level for level in range(depth + 1)]
    return sum(levels), {
        "this counts only the last level, but every level above it ran too.": levels[-1],
        "this leaves out the agent at the top.": sum(levels[1:]),
        "this stops one level early: range(depth) does not include depth.": sum(levels[:-1]),
        "the formula for a geometric series divides by zero for a chain, with branching 1.": (
            outcome(lambda: (branching ** (depth + 1) - 1) / (branching - 1))
        ),
        "this lets only the first agent delegate, but every agent on a level does.": (
            1 + branching * depth
        ),
    }


@exercise(
    (1400, 100, 1000, 10, 0),
    (1330, 100, 1000, 10, 0),
    (1105, 100, 1000, 10, 0),
    (900, 100, 1000, 10, 0),
    (200_000, 8000, 60000, 1500, 0.3),
    (1_000_000, 8000, 60000, 1500, 0.25),
)
def largest_team(budget: float, brief: float, work: float, summary: float, shared: float) -> Key:
    costs = fanout_tokens(brief, work, summary, range(1, 200), shared)
    right = np.sum(costs <= budget)
    solved = (budget - (1 - shared) * work) // (brief + shared * work + summary)
    return right, {
        "this is the first team that does not fit; you want the one before it.": right + 1,
        "a team that costs exactly the budget fits within it.": np.sum(costs < budget),
        "when even one agent is over the budget, the answer is 0.": max(1, right),
        "this charges each agent for all the work, but the private part is paid once.": (
            budget // (brief + work)
        ),
        "the formula for a team does not hold for one agent, which writes no summary.": (
            max(0, solved)
        ),
        "the formula for a team does not hold below two agents: treat 0 and 1 separately.": solved,
    }


@exercise(
    (100, 0, 0, 2, 1.5),
    (100, 50, 10, 3, 2),
    (100, 50, 10, 2, 3),
    (8000, 18000, 1500, 4, 1.5),
    (8000, 2000, 500, 10, 1.1),
    tolerance=0.01,
)
def private_work_needed(
    brief: float, common: float, summary: float, agents: int, ratio: float
) -> Key:
    excess = agents * (brief + common + summary) - ratio * (brief + common)
    solved = excess / (ratio - 1)
    right = max(0.0, solved)
    return right, {
        "work cannot be negative: if the team is within the ratio with none, return 0.": solved,
        "this leaves out the summaries, one for each worker.": (
            max(0.0, (excess - agents * summary) / (ratio - 1))
        ),
        "this is all the work; the question asks for the private part alone.": right + common,
        "this is one worker's piece; the question asks for the whole job's private work.": (
            right / agents
        ),
        "the single agent does the private work too, so it belongs on both sides.": max(0, -excess),
    }
