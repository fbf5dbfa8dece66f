"""Every check against answers written apart from it, which tests/answers/ holds by lesson.

Each module there has RIGHT, {exercise: answer}, and WRONG, {exercise: {words of the diagnosis:
answer}}.
"""

import pkgutil
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

from secondagent import checks
from secondagent.checks import NotYet, check, find_exercise
from secondagent.checks.exercise import Exercise, exercise
from secondagent.models.tokens import fanout_tokens

MODULES = [
    import_module(f"{checks.__name__}.{m.name}") for m in pkgutil.iter_modules(checks.__path__)
]
NAMES = [
    f"{module.__name__.rpartition('.')[2]}.{name}"
    for module in MODULES
    for name, value in vars(module).items()
    if isinstance(value, Exercise)
]


def answers(name, kind):
    lesson, _, function = name.partition(".")
    return getattr(import_module(f"tests.answers.{lesson}"), kind)[function]


def complaint(exercise, answer):
    with pytest.raises(NotYet) as raised:
        exercise.judge(answer)
    return str(raised.value)


@pytest.mark.parametrize("name", NAMES)
def test_a_differently_written_right_answer_passes(name, capsys):
    check(name, {name.partition(".")[2]: answers(name, "RIGHT")})
    assert capsys.readouterr().out.startswith("Correct")


@pytest.mark.parametrize("name", NAMES)
def test_plausible_wrong_answers_get_their_own_diagnosis(name):
    wrong = answers(name, "WRONG")
    messages = {words: complaint(find_exercise(name), answer) for words, answer in wrong.items()}
    assert len({message.splitlines()[0] for message in messages.values()}) == len(wrong) >= 2
    for words, message in messages.items():
        assert words in message.splitlines()[0]


# A finding takes no arguments, and so is rightly a constant.
@pytest.mark.parametrize("name", [name for name in NAMES if find_exercise(name).cases[0]])
def test_a_constant_fails(name):
    exercise = find_exercise(name)
    for case in exercise.cases[0], exercise.cases[-1]:
        constant, _ = exercise.key(*case)
        assert complaint(exercise, lambda *_, constant=constant: constant).startswith("Not yet")


@exercise((1, 4), (0, 5), (1, 30), (7, 9))
def share(part, whole):
    return part / whole, {}


def prints(part, whole):
    print(part / whole)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda part, whole: 100 * part / whole, "percentage"),
        (lambda part, whole: 1 - part / whole, "one minus"),
        (lambda part, whole: round(part / whole, 2), "rounding"),
        (prints, "return statement"),
        (lambda part, whole: part / whole if part else None, "one path"),
        (lambda part, whole: 1 / (whole / part), "share(part=0, whole=5) raised ZeroDivisionError"),
        (lambda part, whole: f"{part / whole}", "of type str"),
        (lambda part, whole: float("nan"), "gave nan"),
        (lambda part: part, "raised TypeError"),
        (lambda part, whole: 0.25, "same answer"),
        (0.25, "should be a function"),
    ],
)
def test_slips_common_to_all_exercises_are_named(answer, words):
    assert words in complaint(share, answer)


@pytest.mark.parametrize("carrier", [np.float32, np.array, lambda value: round(value, 4)])
def test_any_kind_of_number_passes(carrier, capsys):
    share.judge(lambda top, bottom: print("noise") or carrier(top / bottom))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("carrier", [list, tuple, np.array, pd.Series])
def test_any_kind_of_sequence_is_compared_by_its_items(carrier):
    doubled = Exercise(lambda items: ([2 * item for item in items], {}), [([1, 2],), ([3],)])
    doubled.judge(lambda items: carrier([2 * item for item in items]))
    assert "should give [2, 4]" in complaint(doubled, carrier)


def test_percentages_in_a_list_are_named_and_shown_as_plain_numbers():
    shares = Exercise(lambda items: ([item / sum(items) for item in items], {}), [([1, 2],)])
    message = complaint(shares, lambda items: list(100 * np.array(items) / sum(items)))
    assert "this is a percentage" in message
    assert "gave [33.3333, 66.6667]" in message


def test_an_answer_cannot_spoil_the_cases():
    total = Exercise(lambda items: (sum(items), {}), [([1, 2],), ([3, 4],)])
    complaint(total, lambda items: items.pop())
    assert total.cases == [([1, 2],), ([3, 4],)]


def test_an_answer_whose_cell_was_not_run_gets_a_sentence():
    with pytest.raises(NotYet, match="the cell above"):
        check("token_arithmetic.tree_size", {})


def test_an_answer_whose_imports_were_not_run_is_sent_to_the_first_cell():
    namespace = {}
    exec("def cost_with_lead(*job):\n    return fanout_tokens(*job)", namespace)
    with pytest.raises(NotYet, match=r"uses fanout_tokens.*first cell"):
        check("token_arithmetic.cost_with_lead", namespace)


def test_each_form_of_a_mistake_gets_its_diagnosis():
    exercise = find_exercise("token_arithmetic.cost_with_lead")
    said = complaint(exercise, lambda b, w, r, n, s: fanout_tokens(b, w, r, n + 1, s))
    assert "one more worker" in said


@pytest.mark.parametrize("name", NAMES)
def test_lists_of_uneven_lengths_get_a_message(name):
    assert complaint(find_exercise(name), lambda *_: [[1], [2, 3]]).startswith("Not yet")


def test_a_function_handed_to_an_answer_takes_its_arguments_by_name():
    right = answers("reviewers.always_fair", "RIGHT")
    find_exercise("reviewers.always_fair").judge(
        lambda split: right(lambda total, people: split(total=total, people=people))
    )
