"""A case for the calculator: one job's inputs, and the designs to set against one agent."""

import difflib
import numbers
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from secondagent.models.billing import Prices
from secondagent.models.inputs import (
    FIGURES,
    INPUTS,
    METERED,
    OF_TOPOLOGY,
    OWN,
    REQUIRED,
    RISKY,
    Quantity,
    about,
)
from secondagent.models.meter import EXAMPLE_PRICES, Meter
from secondagent.models.topologies import DESIGNS, MOST_AGENTS, SIZED

SOLO, BY_HAND = "One agent", "By hand"
UNTRIED = ("simulated", "assumed")  # the sources of a failure rate that no trial has given
MOST_DESIGNS, MOST_ROLES = 8, 12
_PARTS = ("value", "low", "high", "measured", "constructed")
_FORMS = "a number, [low, likely, high] or { value = ..., low = ..., high = ..., measured = ... }"


def refuse_unknown(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name[:80].lower(), known, n=1)
            advice = f"did you mean {close[0]}?" if close else f"the choices are {', '.join(known)}"
            raise ValueError(f"there is no {kind} called {name[:80]!r}; {advice}")


def key_of(name: str, figure: str) -> str:
    """The key of the input that is one of a design's own figures."""
    return figure if name == SOLO else f"{name}.{figure}"


def owner(key: str) -> str:
    return key.rpartition(".")[0] or SOLO


def _number(key: str, given: Any) -> float:
    (least, most), is_share = about(key).bounds, about(key).unit == "%"
    number = given
    if is_share and isinstance(given, str) and given.endswith("%"):
        try:
            number = float(given[:-1]) / 100
        except ValueError:
            number = None
    if isinstance(number, bool) or not isinstance(number, numbers.Real):
        raise ValueError(f"{key} must be a number, with no quotes or unit; got {given!r:.80}")
    if not least <= number <= most:  # type: ignore[operator]
        example = ' (a share, such as 0.2 or "20%")' if is_share else ""
        raise ValueError(
            f"{key} must be from {least:g} to {most:,.12g}{example}; got {given!r:.80}"
        )
    return float(number)


def quantity(key: str, given: Any) -> Quantity:
    """An input in any form that a file or a notebook may give it, checked against its limits."""
    refuse_unknown([key.rpartition(".")[2]], OWN if "." in key else INPUTS, "input")
    if isinstance(given, Mapping):
        refuse_unknown(given, _PARTS, f"part of {key}")
        if "value" not in given or ("low" in given) != ("high" in given):
            raise ValueError(f"{key} needs a value, and either both low and high or neither")
        given = Quantity(**{"low": given["value"], "high": given["value"], **given})
    elif not isinstance(given, Quantity):
        ends = given if isinstance(given, list | tuple) else [given] * 3
        if len(ends) != 3:
            raise ValueError(f"{key} must be {_FORMS}; got a list of {len(ends)}")
        given = Quantity(*ends)
    if not (isinstance(given.measured, str) and isinstance(given.constructed, str)):
        raise ValueError(f'measured in {key} must say how, in quotes, such as "timed 12 runs"')
    low, value, high = (_number(key, end) for end in (given.low, given.value, given.high))
    if not low <= value <= high:
        raise ValueError(f"{key} must run low, likely, high; got {low:g}, {value:g}, {high:g}")
    if key in METERED and low < high:
        raise ValueError(f"{key} takes one number; put doubt about the job's size into turns")
    return Quantity(
        low, value, high, given.measured.strip(), given.constructed.strip(), given.replaced
    )


@dataclass(frozen=True)
class Role:
    """The case for one added agent, or for several alike."""

    agent: str
    job: str = ""
    access: str = ""
    output: str = ""
    tie_breaker: str = ""
    metric: str = ""


@dataclass(frozen=True)
class Design:
    """A rival to one agent. Its `topology`, from lesson 08, stands in for figures that it lacks.

    With `only_risky`, one agent does the jobs that are not risky. The failure rate of a `tried`
    design is one agent's less `trial_gain`. An `adopted` one came from a file of graded runs.
    """

    name: str
    topology: str = ""
    agents: int | None = None
    only_risky: bool = False
    roles: tuple[Role, ...] = ()
    tried: bool = False
    worker_prices: Prices | None = None
    adopted: bool = field(default=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.topology == DESIGNS[0]:
            raise ValueError("topology must be that of a team: one agent needs no entry")
        refuse_unknown(filter(None, [self.topology]), DESIGNS[1:], "topology")
        if self.topology in SIZED and self.agents not in range(2, MOST_AGENTS + 1):
            raise ValueError(
                f"agents must be a whole number from 2 to {MOST_AGENTS} for a {self.topology}"
            )
        if self.topology not in SIZED and self.agents not in (None, 2):
            raise ValueError(f"agents must be left out, unless topology is {' or '.join(SIZED)}")
        if self.worker_prices and self.topology != "supervisor":
            raise ValueError("worker_prices needs the supervisor topology, which has workers")
        if self.tried and self.only_risky:
            raise ValueError("tried needs a design that does every job, so not only_risky")
        if len(self.roles) > MOST_ROLES:
            raise ValueError(f"roles must number at most {MOST_ROLES}")


@dataclass(frozen=True)
class Scenario:
    """`inputs` holds those that were stated or measured. Defaults stand in for the rest.

    `baseline` is the design that runs today, if that is not one agent. `pairing` has the
    correlations between the errors of figures that were measured on the same tasks. If it is
    `constructed`, so are any runs and logs that it is given.
    """

    title: str
    inputs: Mapping[str, Any]
    designs: tuple[Design, ...] = ()
    notes: str = ""
    prices: Prices = field(default=EXAMPLE_PRICES)
    price_source: str = ""
    baseline: str = ""
    pairing: Mapping[tuple[str, str], float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    constructed: bool = False

    def __post_init__(self) -> None:
        stated = {key: quantity(key, given) for key, given in self.inputs.items()}
        object.__setattr__(self, "inputs", stated)
        object.__setattr__(self, "designs", tuple(self.designs))
        split = any(design.only_risky for design in self.designs) or stated.keys() & RISKY
        needed = [*REQUIRED, *(RISKY if split else ())]
        if missing := [key for key in needed if key not in stated]:
            raise ValueError(f"inputs must include {', '.join(missing)}")
        self._check_designs()
        self._check_together(self.likely)

    def _check_designs(self) -> None:
        names = [SOLO, *(design.name for design in self.designs), BY_HAND]
        if len(self.designs) > MOST_DESIGNS:
            raise ValueError(f"designs must list at most {MOST_DESIGNS} rivals to one agent")
        if len({name.strip().lower() for name in names} - {""}) < len(names):
            raise ValueError(
                f"designs must each have a name of their own, other than {SOLO} or {BY_HAND}"
            )
        refuse_unknown([owner(key) for key in self.inputs if "." in key], names[1:-1], "design")
        tried = [key_of(design.name, "failure") for design in self.designs if design.tried]
        if len(tried) != ("trial_gain" in self.inputs) or self.inputs.keys() & tried:
            raise ValueError(
                "trial_gain goes with tried = true on exactly one design, which states no failure"
            )

    def _check_together(self, likely: Mapping[str, float]) -> None:
        self.meter  # noqa: B018 (building it checks the window)
        if not likely["review_minutes"] and self["person_catch"].high:
            raise ValueError("person_catch must be 0 when review_minutes is 0: nobody is reading")
        if "failure" not in likely:
            return
        if not 0 <= round(likely["failure"] - likely.get("trial_gain", 0), 3) <= 1:
            raise ValueError(
                "failure less trial_gain is the team's failure rate: keep it in 0 to 1"
            )
        if "risky_jobs" in likely and not self["failure"].source:
            failure, risky, falling = (likely[key] for key in ("failure", *RISKY))
            if failure * falling > risky or failure * (1 - falling) > 1 - risky:
                raise ValueError(
                    "failure, risky_jobs and risky_failures give one kind of job more failures "
                    "than there are jobs"
                )

    def __getitem__(self, key: str) -> Quantity:
        if key not in self.inputs:
            refuse_unknown([key], [*INPUTS, *self.inputs], "input")
        found: Quantity | None = self.inputs.get(key, about(key).default)
        if found is None:
            raise ValueError(f"this scenario has no {key}")
        return found

    def but(self, **inputs: Any) -> Self:
        """The same scenario with some inputs changed."""
        return replace(self, inputs={**self.inputs, **inputs})

    @cached_property
    def names(self) -> list[str]:
        """All that are compared. One agent is left out if nothing is known about it."""
        alone = [SOLO] if self.inputs.keys() & FIGURES or self.today == SOLO else []
        return [*alone, *(design.name for design in self.designs), BY_HAND]

    @property
    def today(self) -> str:
        return self.baseline or SOLO

    @cached_property
    def timed(self) -> bool:
        """Whether the agents' time counts. It does not if nobody has it or could simulate it."""
        known = any(key_of(name, "run_seconds") in self.inputs for name in self.names)
        return known or ("turns" in self.inputs and all(d.topology for d in self.designs))

    def status(self, name: str, figure: str) -> str:
        """Where one of a design's FIGURES comes from."""
        if figure == "failure" and any(d.tried and d.name == name for d in self.designs):
            return "measured" if self["trial_gain"].measured else "from a trial"
        if (key := key_of(name, figure)) not in self.inputs:
            return "simulated" if self.timed or figure != "run_seconds" else "left out"
        return self[key].status

    @property
    def untried(self) -> list[str]:
        """The rivals to one agent whose failure rates no trial has given."""
        names = (design.name for design in self.designs)
        return [name for name in names if self.status(name, "failure") in UNTRIED]

    @cached_property
    def gaps(self) -> dict[str, list[str]]:
        """The figures that are left to the simulator, by design. It must be able to give them."""
        refuse_unknown([self.today], self.names, "design to be the baseline")
        topologies = {design.name: design.topology for design in self.designs}
        gaps = {}
        for name in self.names[:-1]:
            if not (lacking := [f for f in FIGURES if self.status(name, f) == "simulated"]):
                continue
            needs = [
                f"{key} under [inputs]" for key in ("turns", "failure") if key not in self.inputs
            ]
            if name != SOLO and not topologies[name]:
                needs.append("a topology")
            if needs:
                raise ValueError(
                    f"{name} has no {' or '.join(lacking)}. Give graded runs with passed, usd and "
                    "seconds (--outcomes), logs (--usage) or your own figure under "
                    f"{'[inputs]' if name == SOLO else 'its [[designs]]'}; or, to have it "
                    "simulated, state " + " and ".join(needs)
                )
            gaps[name] = lacking
        if len(self.names) < 3:
            raise ValueError("there is nothing to compare: add [[designs]], or give graded runs")
        if "trial_gain" in self.inputs and "failure" not in self.inputs:
            raise ValueError("trial_gain needs failure, which is one agent's rate")
        return gaps

    @cached_property
    def likely(self) -> dict[str, float]:
        keys = [key for key, item in INPUTS.items() if item.default or key in self.inputs]
        return {key: self[key].value for key in (*keys, *self.inputs)}

    @property
    def relevant(self) -> dict[str, Quantity]:
        """The inputs, less those that only other topologies have."""
        used = {key for design in self.designs for key in OF_TOPOLOGY.get(design.topology, ())}
        unused = set().union(*OF_TOPOLOGY.values()) - used
        return {key: self[key] for key in self.likely if key not in unused}

    @cached_property
    def meter(self) -> Meter:
        return Meter(**{key: self[key].value for key in METERED}, prices=self.prices)
