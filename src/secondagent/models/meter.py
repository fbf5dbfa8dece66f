"""Lesson 02's bill for each kind of agent in a design."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from secondagent.models.arguments import Numbers, amount, one_share, plain, positive, single
from secondagent.models.billing import Bill, Cache, Job, Prices, bill

EXAMPLE_PRICES = Prices(input=3, output=15, cache_write=3.75, cache_read=0.3)


@dataclass(frozen=True)
class Outlay:
    """Dollars, input tokens sent and turns waited for. They add up and scale together."""

    dollars: Numbers
    tokens: Numbers
    turns: Numbers

    __array_ufunc__ = None  # so that an array times an Outlay is an Outlay

    def __add__(self, other: "Outlay") -> "Outlay":
        return Outlay(
            self.dollars + other.dollars, self.tokens + other.tokens, self.turns + other.turns
        )

    def __rmul__(self, factor: Numbers) -> "Outlay":
        return Outlay(factor * self.dollars, factor * self.tokens, factor * self.turns)


@dataclass(frozen=True)
class Meter:
    """The sizes of `billing.Job`, with the prices and the context at which an agent compacts."""

    prefix: float = Job.prefix
    growth: float = Job.growth
    output: float = Job.output
    summary: float = Job.summary
    window: float = 200_000
    expired: float = 0
    prices: Prices = EXAMPLE_PRICES

    def __post_init__(self) -> None:
        for name in ("prefix", "growth", "output", "summary"):
            single(name, amount(name, getattr(self, name)))
        one_share("expired", self.expired)
        least = self.prefix + self.summary
        if single("window", positive("window", self.window)) < least:
            raise ValueError(f"window must be at least prefix + summary, {least:,.0f} tokens")

    def agent(self, turns: ArrayLike, cold: bool = False) -> Outlay:
        """One agent's run. A `cold` one finds nothing in the cache at any turn."""
        lengths = amount("turns", turns)
        found = self._bill(lengths, 0, 1 if cold else self.expired)
        return Outlay(found.lead, found.sent, plain(lengths))

    def lead(self, workers: int) -> Outlay:
        """A lead that hands out the work and reads each summary."""
        found = self._bill(0, workers, self.expired)
        return Outlay(found.lead, found.sent, workers + 1)

    @property
    def one_summary(self) -> Outlay:
        return Outlay(self.prices.dollars(output=self.summary), 0, 0)

    def _bill(self, turns: ArrayLike, workers: int, expired: float) -> Bill:
        job = Job(self.prefix, self.growth, self.output, 0, workers, 0, self.summary)
        return bill(job, self.prices, Cache(expired), compact_at=self.window, turns=turns)
