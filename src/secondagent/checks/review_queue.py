"""Checks for lesson 04."""

import numpy as np

from secondagent.checks.exercise import Key, exercise
from secondagent.models.queueing import review_queue


@exercise((2, 2, 30, 10), (1, 1.5, 30, 10), (6, 4, 25, 12))
def hidden_wait(agents: int, per_hour: float, work: float, review: float) -> Key:
    round_trip = 60 * agents / per_hour
    right = round_trip - work - review
    return right, {
        "this is the whole round trip. Take off the work and the review.": round_trip,
        "this includes the review itself; the wait ends when the review starts.": right + review,
        "this is the wait in hours; the question asks for minutes.": right / 60,
        "this leaves out the number of agents: each has a change on its round trip.": (
            round_trip / agents - work - review
        ),
        "this is the wait that the model predicts. Use the measured rate and Little's law.": (
            review_queue(agents, work, review).wait
        ),
        "the rate is per hour and the times are in minutes.": round_trip / 60 - work - review,
    }


# With equal work and review, one agent gives exactly 0.5 by any method.
@exercise((30, 10, 0.2), (10, 10, 0.5), (30, 10, 0.7), (30, 10, 0.95), (10, 10, 0.9), (120, 5, 0.9))
def agents_needed(work: float, review: float, busy: float) -> Key:
    def fewest(work: float, review: float, busy: float = busy) -> int:
        return int(np.sum(review_queue(np.arange(1, 60), work, review).busy < busy)) + 1

    right = fewest(work, review)
    return right, {
        "a share that equals the target is enough.": fewest(work, review, busy + 1e-9),
        "this is the largest team that falls short; you want the next.": right - 1,
        "this is the answer for clockwork times. Uneven times leave the reviewer idle more.": (
            np.ceil(busy * (work + review) / review)
        ),
        "work and review have changed places.": fewest(review, work),
    }


# The tolerance leaves room for a share rounded to two places.
@exercise((10, 30, 1), (10, 30, 0), (10, 30, 2), (25, 60, 1.5), tolerance=0.01)
def highest_load(review: float, wait: float, cv: float) -> Key:
    def load(unevenness: float) -> float:
        return wait / (wait + review * unevenness)

    right = load((1 + cv**2) / 2)
    return right, {
        "this leaves out the unevenness of the reviews.": load(1),
        "the cv is squared in the formula.": load((1 + cv) / 2),
        "this is load / (1 − load). One more step gives the load.": right / (1 - right),
        "the formula divides 1 + cv² by 2.": load(1 + cv**2),
    }


@exercise(
    ([0, 5], [10, 10]),
    ([0, 30], [10, 10]),
    ([0, 1, 2], [10, 10, 10]),
    ([7], [4]),
    ([3, 10, 12, 90, 91, 140], [30, 5, 5, 20, 40, 5]),
)
def replay(arrivals: list[float], reviews: list[float]) -> Key:
    never_idle = np.cumsum(reviews, dtype=float) - reviews - arrivals
    waits = never_idle - np.minimum.accumulate(never_idle)
    return waits, {
        "this includes each change's own review; the wait ends when the review starts.": (
            waits + reviews
        ),
        "these are the times at which the reviews start. Take off the arrival times.": (
            waits + arrivals
        ),
        "this is the average wait. Return a list, with one wait for each change.": waits.mean(),
        "a review cannot start before its change arrives, so no wait is negative.": never_idle,
        "a review ends its own length after it starts, even if the reviewer had been idle.": (
            np.maximum(0, never_idle)
        ),
        "this looks only at the change just ahead, which may have been waiting too.": (
            [0, *np.maximum(0, reviews[:-1] - np.diff(arrivals))]
        ),
    }
