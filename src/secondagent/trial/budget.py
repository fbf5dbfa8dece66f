"""The caps. What a call may cost is reserved before it is sent, and settled afterwards."""

from dataclasses import dataclass

from secondagent.formats.trial_file import Call, Error, Record, Run, Sent
from secondagent.support.wording import money

MAX_CALLS = 2_000
MAX_TOKENS = 1_000_000
MAX_USD = 20.0


@dataclass(frozen=True)
class Limits:
    """What every kind of trial is held to. The caps count all that is in its file."""

    max_calls: int
    max_tokens: int
    parallel: int
    timeout: float
    max_usd: float | None = None  # Only the user's own systems report dollars.

    def check(self, **counts: int) -> None:
        """For callers in Python, whose arguments no command line has checked."""
        for name, count in {**counts, "parallel": self.parallel}.items():
            if not isinstance(count, int) or count < 1:
                raise ValueError(f"{name} must be a whole number, 1 or more; got {count!r}")
        caps = {"calls": self.max_calls, "tokens": self.max_tokens, "usd": self.max_usd or 0}
        for name, cap in caps.items():
            if not cap >= 0:
                raise ValueError(f"max_{name} must be 0 or more; got {cap!r}")
        if not 0 < self.timeout <= 86_400:
            raise ValueError(f"timeout must be above 0 and at most a day; got {self.timeout!r}")


class Spending:
    """What has been spent over the file's whole life, in all the runs that have added to it."""

    def __init__(self) -> None:
        # A call whose cost is not known, or not yet, counts at its reservation.
        self.calls, self.tokens, self.usd = 0, 0, 0.0
        # What a server has been seen to charge beyond the worst case; reserved from then on.
        self.surcharge = 0
        # The most tokens and dollars that each of the user's systems has spent on one run.
        self.dearest: dict[str, tuple[int, float]] = {}
        self._reserved: dict[tuple[str, str], tuple[Sent, int]] = {}

    def refusal(self, sent: Sent, limits: Limits) -> str | None:
        """Why a call that may cost this much cannot be sent, if it cannot."""
        calls, tokens, usd = limits.max_calls, limits.max_tokens, limits.max_usd
        if self.calls >= calls:
            return f"The cap of {calls:,} calls is reached. Raise --max-calls to go on."
        passed = "The next call could pass the cap of {}. Raise --max-{} to go on."
        if self.tokens + max(sent.reserved, 1) > tokens:
            return passed.format(f"{tokens:,} tokens", "tokens")
        if usd is not None and (self.usd >= usd or round(self.usd + sent.usd, 9) > usd):
            return passed.format(money(usd), "usd")
        return None

    def note(self, record: Record) -> None:
        if isinstance(record, Sent):
            self.calls += 1
            self.tokens += record.reserved
            self.usd += record.usd
            self._reserved[record.task, record.step] = record, self.surcharge
        elif isinstance(record, Call | Run | Error):
            sent, surcharge = self._reserved.pop((record.task, record.step), (Sent("", "", 0), 0))
            if record.tokens is not None and not (isinstance(record, Call) and record.estimated):
                self.tokens += record.tokens - sent.reserved
                self.surcharge = max(self.surcharge, record.tokens - sent.reserved + surcharge)
            if isinstance(record, Run):
                self.usd += 0 if record.usd is None else record.usd - sent.usd
                tokens, usd = self.dearest.get(record.system, (0, 0.0))
                dearest = max(tokens, record.tokens or 0), max(usd, record.usd or 0)
                self.dearest[record.system] = dearest
