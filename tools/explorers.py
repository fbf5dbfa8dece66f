"""Finds every explorer, so that a new one is tested and timed without being listed anywhere."""

import inspect
import pkgutil
from collections.abc import Callable
from importlib import import_module

from secondagent import views
from secondagent.views import own_model
from secondagent.views.explorer import Explorer, live_chart


def _a_learners_model() -> Explorer:
    def speedup(serial=0.2, agents=4, crosstalk=0.01):
        alone = serial + (1 - serial) / agents
        return {"Amdahl": 1 / alone, "with crosstalk": 1 / (alone + crosstalk * (agents - 1))}

    # Not the argument along the bottom, whose slider is the quickest.
    explorer = own_model.explore(speedup, agents=(1, 100), serial=(0.0, 1.0), crosstalk=(0.0, 0.1))
    explorer.controls = {"serial": explorer.controls["serial"], **explorer.controls}
    return explorer


def all_explorers() -> dict[str, Callable[[], Explorer]]:
    """Public functions of the view modules that return an Explorer, as "module.function"."""
    found = {"own_model.explore": _a_learners_model}
    for entry in pkgutil.iter_modules(views.__path__):
        module = import_module(f"{views.__name__}.{entry.name}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            own = function.__module__ == module.__name__ and not name.startswith("_")
            general = function in (live_chart, own_model.explore)
            if own and not general and function.__annotations__.get("return") is Explorer:
                found[f"{entry.name}.{name}"] = function
    return found
