"""How much sooner a job ends when agents work side by side and one person reads it all."""

import numpy as np
from numpy.typing import ArrayLike

from secondagent.models.arguments import Numbers, amount, count, plain, positive, share


def amdahl_speedup(serial: ArrayLike, agents: ArrayLike) -> Numbers:
    """Speed-up when a share `serial` of the one-agent time cannot be divided."""
    s = share("serial", serial)
    return plain(1 / (s + (1 - s) / count("agents", agents)))


def usl_peak(serial: ArrayLike, crosstalk: ArrayLike) -> Numbers:
    """The team size, not rounded, beyond which more agents are slower.

    It follows Gunther's Universal Scalability Law: each added agent costs a share `crosstalk` more.
    """
    return plain(np.sqrt((1 - share("serial", serial)) / positive("crosstalk", crosstalk)))


def gustafson_speedup(serial: ArrayLike, agents: ArrayLike) -> Numbers:
    """Speed-up when the job grows with the team. `serial` is a share of the team's time."""
    n = count("agents", agents)
    return plain(n - (n - 1) * share("serial", serial))


def joins(agents: ArrayLike) -> Numbers:
    """Pairs of results that might have to fit together."""
    n = count("agents", agents)
    return plain(n * (n - 1) / 2)


def elapsed(
    work: ArrayLike,
    review: ArrayLike,
    agents: ArrayLike,
    per_diff: ArrayLike = 0,
    per_join: ArrayLike = 0,
) -> Numbers:
    """Time to finish: divided work, then a review that grows with each added diff and each pair."""
    n = count("agents", agents)
    added = amount("per_diff", per_diff) * (n - 1) + amount("per_join", per_join) * joins(n)
    return plain(amount("work", work) / n + amount("review", review) + added)
