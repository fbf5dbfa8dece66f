"""Exercise checks: one mechanism, and a module per lesson that states its exercises."""

from importlib import import_module
from typing import Any

from secondagent.checks.exercise import Exercise, NotYet

__all__ = ["NotYet", "check", "find_exercise"]


def find_exercise(name: str) -> Exercise:
    """The exercise called, say, "token_arithmetic.tree_size"."""
    lesson, _, function = name.partition(".")
    exercise: Exercise = getattr(import_module(f"{__name__}.{lesson}"), function)
    return exercise


def check(name: str, namespace: dict[str, Any]) -> None:
    """Try the learner's answer. Prints a line if it is right, and raises NotYet if it is not.

    The answer is looked up in the notebook's namespace, so that one whose cell was never run gets
    a sentence and no NameError.
    """
    exercise = find_exercise(name)
    if exercise.name not in namespace:
        advice = "Run the first cell of this notebook, and then the cell above."
        raise NotYet(f"{exercise.name} is not defined. {advice}", attempted=False)
    exercise.judge(namespace[exercise.name])
    print(f"Correct: {exercise.name} passes.")
