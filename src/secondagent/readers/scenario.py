"""Scenario files: reading them, and saving them with comments. docs/decide.md has the format."""

import re
import tomllib
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    create_model,
    model_validator,
)

from secondagent.models.billing import Prices
from secondagent.models.inputs import INPUTS, OWN, Quantity
from secondagent.models.meter import EXAMPLE_PRICES
from secondagent.models.scenario import Design, Role, Scenario, key_of, refuse_unknown
from secondagent.readers.course import DATA
from secondagent.support.paths import with_home
from secondagent.support.saving import OutputFile
from secondagent.support.text import decoded

VERSION = 1
MOST_BYTES, MOST_CHARACTERS = 200_000, 2_000
CASES = DATA / "scenarios"

_SEAL = "# Saved by secondagent, checksum {}. Once you edit this file, no save will replace it."
_UNITS = {"%": " (a share)", "$": " (dollars)", "min": " (minutes)", "s": " (seconds)"}
# Pydantic's kinds of error, by their first word.
_FAULTS = {
    "missing": "is missing",
    "string": f"must be text in quotes, of at most {MOST_CHARACTERS:,} characters",
    "bool": "must be true or false, with no quotes",
    "float": "must be a number, with no quotes or unit",
    "int": "must be a whole number, with no quotes",
    "less": "is too large",
    "list": "must be a list, or a heading in double square brackets",
    "dict": "must be a table of keys, under a heading in single square brackets",
    "model": "must be a table of keys, under a heading in single square brackets",
}

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MOST_CHARACTERS)]
Rate = Annotated[float, Field(le=1e9)]


class _Table(BaseModel):
    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key in INPUTS and key not in cls.model_fields:
                raise ValueError(f"{key} belongs under the heading [inputs]")
            refuse_unknown([key], cls.model_fields, "key")
        return given


class _Prices(_Table):
    model: Text = ""
    input: Rate | None = None
    output: Rate | None = None
    cache_write: Rate | None = None
    cache_read: Rate | None = None
    long_after: Rate | None = None
    long: "_Prices | None" = None
    source: Text = ""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self.built()
        return self

    def built(self) -> tuple[Prices, str]:
        """The prices, and where they are from."""
        if self.model:
            # The price list takes as long to load as all the rest.
            from secondagent.readers.prices import PRICE_DATE, model_prices

            if len(self.model_fields_set) > 1:
                raise ValueError("give either a model or your own prices, and not both")
            try:
                return model_prices(self.model), f"list prices of {self.model} on {PRICE_DATE}"
            except ValueError:
                raise ValueError(
                    f"no list price is known for {self.model!r:.80}; give the model's name in its "
                    "API, such as claude-sonnet-4-5, or your own input and output prices"
                ) from None
        if self.input is None or self.output is None:
            raise ValueError(f"{'input' if self.input is None else 'output'} is missing")
        if 0 < self.output < 0.001:
            raise ValueError("output looks like the price of one token; give dollars for a million")
        rates = self.model_dump(exclude={"model", "long", "source"})
        return Prices(**rates, long=self.long.built()[0] if self.long else None), self.source


_ROLE_KEYS: dict[str, Any] = {item.name: (Text, item) for item in fields(Role)}
_Role: Any = create_model("_Role", __base__=_Table, **_ROLE_KEYS)


class _Design(_Table):
    name: Text
    topology: Annotated[Text, AfterValidator(str.lower)] = ""
    agents: int | None = None
    only_risky: bool = False
    tried: bool = False
    failure: Any = None
    run_dollars: Any = None
    run_seconds: Any = None
    rho: Any = None
    worker_prices: _Prices | None = None
    roles: list[_Role] = []

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self.built()
        return self

    def built(self) -> Design:
        roles = tuple(Role(**role.model_dump()) for role in self.roles)
        prices = self.worker_prices.built()[0] if self.worker_prices else None
        return Design(
            self.name, self.topology, self.agents, self.only_risky, roles, self.tried, prices
        )


class _File(_Table):
    version: int = VERSION
    title: Text
    notes: Text = ""
    baseline: Text = ""
    warnings: list[str] = []
    constructed: bool = False
    inputs: dict[str, Any]
    prices: _Prices | None = None
    designs: list[_Design] = []
    pairing: dict[str, dict[str, Annotated[float, Field(ge=-1, le=1)]]] = {}

    def built(self) -> Scenario:
        prices, source = self.prices.built() if self.prices else (EXAMPLE_PRICES, "")
        inputs = self.inputs | {
            key_of(design.name, figure): getattr(design, figure)
            for design in self.designs
            for figure in OWN
            if figure in design.model_fields_set
        }
        pairs = {(a, b): value for a, row in self.pairing.items() for b, value in row.items()}
        # A figure that someone has deleted takes its correlations with it.
        pairing = {pair: value for pair, value in pairs.items() if inputs.keys() >= {*pair}}
        designs = tuple(design.built() for design in self.designs)
        evidence = pairing, tuple(self.warnings), self.constructed
        return Scenario(
            self.title, inputs, designs, self.notes, prices, source, self.baseline, *evidence
        )


def _in_words(problem: ValidationError) -> str:
    """The first fault, after the headings under which it lies."""
    fault = problem.errors()[0]
    place, words = [*fault["loc"]], fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "value_error":
        words = f"{place.pop()} {_FAULTS.get(fault['type'].split('_')[0], words)}"
    headings: list[str] = []
    path = ""
    for step in place:
        if isinstance(step, int):
            headings[-1] = f"[[{path}]] number {step + 1}"
        else:
            path = f"{path}.{step}".lstrip(".")
            headings.append(f"[{path}]")
    return ": ".join([*headings, words])


def _scenario(text: str) -> Scenario:
    try:
        given = tomllib.loads(text)
        if isinstance(version := given.get("version"), int) and version != VERSION:
            raise ValueError(f"version must be {VERSION}; a later one is from a newer release")
        return _File.model_validate(given).built()
    except ValidationError as problem:
        raise ValueError(_in_words(problem)) from None
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    except tomllib.TOMLDecodeError as problem:
        found, lines = re.search(r"at line (\d+)", str(problem)), text.split("\n")
        line = f": {lines[int(found[1]) - 1].strip():.100}" if found else ""
        raise ValueError(
            f"not valid TOML. {problem}{line}. Give each key once, put text in straight quotes, "
            "and write numbers as 10000 or 0.25, with no unit."
        ) from None


def read_scenario(path: str | PathLike[str]) -> Scenario:
    """The scenario in a TOML file. A fault raises a ValueError that names the key."""
    file = with_home(path)
    if not file.is_file():
        raise ValueError(f"{file} is {'not a file' if file.exists() else 'not there'}")
    if file.stat().st_size > MOST_BYTES:
        raise ValueError(f"{file}: a scenario may have at most {MOST_BYTES:,} bytes")
    try:
        return _scenario(decoded(file.read_bytes()))
    except ValueError as problem:
        raise ValueError(f"{file}: {problem}") from None


def case_names() -> list[str]:
    return sorted(file.stem for file in CASES.glob("*.toml"))


def worked_case(name: str) -> Scenario:
    """One of lesson 12's constructed cases."""
    refuse_unknown([name], case_names(), "worked case")
    return read_scenario(CASES / f"{name}.toml")


def _toml(value: Any) -> Any:
    """A value in the form that the file has. Whatever is empty is left out."""
    import tomlkit

    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if item or type(item) in (int, float)}
        return {key: _toml(item) for key, item in kept.items()}
    if not isinstance(value, Quantity):
        return value
    ends = {"low": value.low, "high": value.high} if value.uncertain else {}
    if not value.source:
        return [*map(_toml, (value.low, value.value, value.high))] if ends else _toml(value.value)
    table = tomlkit.inline_table()
    sources = {"measured": value.measured, "constructed": value.constructed}
    table.update(_toml({"value": value.value, **ends, **sources}))
    return table


def scenario_text(scenario: Scenario) -> str:
    """The scenario as its file would hold it."""
    import tomlkit

    inputs = tomlkit.table()
    inputs.add(tomlkit.comment("A number, or [low, likely, high] for a 95% range."))
    inputs.add(tomlkit.comment("A line that starts with # shows a default. Remove it to edit."))
    for key, given in (scenario.inputs | scenario.relevant).items():  # type: ignore[operator]
        if item := INPUTS.get(key):
            value, label = tomlkit.item(_toml(given)), item.label + _UNITS.get(item.unit, "")
            if key in scenario.inputs:
                inputs.add(key, value.comment(label))
            else:
                inputs.add(tomlkit.comment(f"{key} = {value.as_string()} # {label}"))
    designs = [
        asdict(design)
        | {"adopted": None}
        | {key: scenario.inputs.get(key_of(design.name, key)) for key in OWN}
        for design in scenario.designs
    ]
    pairing: dict[str, dict[str, float]] = {}
    for (a, b), value in scenario.pairing.items():
        pairing.setdefault(a, {})[b] = value
    file = tomlkit.document().add(tomlkit.comment("A scenario for `secondagent decide`."))
    file.update(version=VERSION, title=scenario.title)
    rest = {key: getattr(scenario, key) for key in ("notes", "baseline", "constructed", "warnings")}
    file.update(_toml(rest), inputs=inputs)
    file["prices"] = _toml(asdict(scenario.prices) | {"source": scenario.price_source})
    file["prices"].comment("dollars for a million tokens")
    file.update(_toml({"designs": [*map(_toml, designs)], "pairing": pairing}))
    return tomlkit.dumps(file)


def save_scenario(scenario: Scenario, path: str | PathLike[str]) -> Path:
    """Write a new file, or replace one that this function wrote and nobody has edited since."""
    text = scenario_text(scenario)
    try:
        _scenario(text)
    except ValueError as problem:
        raise ValueError(f"the scenario would not open again: {problem}") from None
    return OutputFile(path, "saved scenario", _SEAL).save(text.encode())
