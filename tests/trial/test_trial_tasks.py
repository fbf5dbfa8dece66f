"""The generated tasks, their grading and verifiers, and the learner's own task files."""

import ast
import dataclasses
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondagent.trial.answers import final_answer, final_number, without_thinking
from secondagent.trial.calculation_tasks import calculation_task, check_working
from secondagent.trial.grader_file import load_verifier
from secondagent.trial.options import generated_tasks
from secondagent.trial.schemes import choice_of, verdict_of
from secondagent.trial.task_file import own_tasks
from secondagent.trial.writing_tasks import writing_task

any_task = given(st.integers(1, 500), st.integers(1, 8), st.integers(0, 99))
ORDER = "My order is 3 lamps at $12 each plus $1,200 for a desk, minus a $5 voucher."


def test_a_seed_fixes_the_tasks_and_more_tasks_extend_fewer():
    def prompts(count, seed):
        tasks = generated_tasks({"writing": 3, "calculation": 3}, count, seed)
        return [task.brief.prompt for task in tasks]

    assert prompts(20, 1)[:10] == prompts(5, 1)
    assert not set(prompts(20, 1)) & set(prompts(20, 2))


@any_task
def test_the_key_is_what_the_question_comes_to(number, difficulty, seed):
    task = calculation_task(number, difficulty, seed)
    order, voucher = re.match(r"My order is (.*), minus a \$(\d+)", task.brief.prompt).groups()
    lines = [" * ".join(re.findall(r"\d+", line)) for line in order.split(" plus ")]
    working = f"{' + '.join(lines)} - {voucher}"
    total = eval(compile(ast.parse(working, mode="eval"), "sum", "eval"))
    assert len(lines) == max(difficulty, 2)
    assert task.passed(f"Answer: ${total:,}.00") and not task.passed(f"Answer: {total + 1}")
    assert task.brief.complaints(f"{working} = {total}") == []


@any_task
def test_every_set_of_requirements_can_be_met(number, difficulty, seed):
    task = writing_task(number, difficulty, seed)
    prompt = task.brief.prompt
    start, middle, end = (
        re.findall(rf'{verb} the word "(\w+)"', prompt)
        for verb in ("Start with", "Include", "End with")
    )
    least = int(re.search(r"Use (\d+)", prompt)[1])
    padding = ["a"] * (least - len(start + middle + end))
    assert task.passed(" ".join(start + middle + padding + end) + ".")
    assert not task.passed(prompt) and not task.passed("")


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ("Use 6 to 15 words.", "We're well-known, friends " * 5, "one two three four " * 4),
        ('Include the word "Monday".', "Shut on MONDAY.", "Shut on Mondays."),
        ('Start with the word "Dear".', '"Dear all"', "Oh dear"),
        ('End with the word "soon".', "Back soon!", "Soon back"),
        ('Do not use the word "is".', "This island", "It is"),
        ("Do not use commas.", "a; b", "a, b"),
        ('Do not use the letter "h".', "an egg", "Hens"),
    ],
)
def test_each_requirement_is_checked(rule, good, bad):
    briefs = (writing_task(number, 7, 0).brief for number in range(1_000))
    brief = next(brief for brief in briefs if rule in brief.prompt)
    assert rule not in brief.complaints(good) and rule in brief.complaints(bad)


@pytest.mark.parametrize(
    "reply",
    [
        "3 x 12 = 36\n36 + 1200 = 1236\n1236 - 5 = 1231\nAnswer: 1231",
        "1. 3 lamps at $12 each = $36\n2. $36 + $1,200 (desk) - $5 (voucher) = **$1,231**.",
        "- Total: (3 × $12) + $1,200 − $5 = 1236 - 5 = $1,231",
        r"\(3 \times 12 + 1200 - 5 = \boxed{1231}\)",
    ],
)
def test_the_calculator_accepts_sound_working(reply):
    assert check_working(ORDER, reply) == []


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ("3 * 12 = 38\n38 + 1200 - 5 = 1233", "3 * 12 is 36, not 38."),
        ("3 * 12 + 1200 = 1236", "No sum uses 5."),
        ("3 * 12 + 1200 - 5 = 1231\nAnswer: 1213", "The answer is not the result of any sum."),
        ("Answer: 1231", "Show each sum with its result."),
        ("9 ** 9 ** 9 / 0 = 1", "Show each sum with its result."),
    ],
)
def test_the_calculator_names_the_fault(reply, complaint):
    assert check_working(ORDER, reply) == [complaint]


def test_the_verifier_does_not_know_the_answer():
    task = calculation_task(1, 1, 0)
    a, b, voucher = map(int, re.findall(r"\d+", task.brief.prompt))
    wrong_sum, bare_truth = f"{a} + {b} + {voucher} = {a + b + voucher}", f"{a + b - voucher}"
    assert not task.passed(wrong_sum) and not task.brief.complaints(wrong_sum)
    assert task.passed(bare_truth) and task.brief.complaints(bare_truth)
    assert "expected" not in {field.name for field in dataclasses.fields(task.brief)}


@given(st.text("0123456789+-*/=(). ,x$\nAnswer:", max_size=200))
def test_no_reply_breaks_the_grading(reply):
    assert all(isinstance(complaint, str) for complaint in check_working(ORDER, reply))
    assert re.fullmatch(r"[-+\d.,/:e ]*", final_number(reply))
    assert final_answer(reply) == final_answer(f"{reply}\n") or not reply.strip("$ \n")


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("2 + 2 = 4\n**Answer:** $1,204.50 for 3 items", "1204.5"),
        ("The answer is 7.\nOn reflection, the answer is:\n\n8", "8"),
        ("Answer: 5 + 6 = 11", "11"),
        ("so 21-4 leaves -$17.", "-17"),
        ("pages 21-4", "4"),
        ("Answer: 1/2", "0.5"),
        ("So it is 2^10.", "2^10"),
        (r"\boxed{\frac{1}{3}}", "1/3"),
        ("Answer: 2 or 3", "2 or 3"),
        ("It comes to 5 million.", "5000000"),
        ("That leaves –5", "-5"),
        ("In all, 10 080 minutes.", "10080"),
        ("Answer: 2.5e-3", "0.0025"),
        ("Answer: 42\nThis answer is based on 3 items.", "42"),
        ("I cannot say.", ""),
    ],
)
def test_final_number(reply, number):
    assert final_number(reply) == number


def test_final_answer_ignores_case_decoration_and_reasoning():
    assert final_answer('Hmm.\n**Answer**: "New  York".\nHope that helps.') == "new york"
    assert final_answer(without_thinking("<think>Answer: Rome</think>\nParis")) == "paris"


@pytest.mark.parametrize(
    ("review", "verdict"),
    [
        ("Yes, I approve. There is no reason to reject it.", "approved"),
        ("I don’t approve of this.", "rejected"),
        ("It cannot be approved.", "rejected"),
        ("Approve or reject? The sum is wrong. REJECTED", "rejected"),
        ("I have checked it with care. At first I meant to reject it, but I approve.", "approved"),
        ("The total is 12.", "unclear"),
    ],
)
def test_verdicts(review, verdict):
    assert verdict_of(review) == verdict


@pytest.mark.parametrize(
    ("selection", "choice"),
    [
        ("2", 2),
        ("**3**.", 3),
        ("Reply 2: 7 + 1", 2),
        ("Best: 2", 2),
        ("The best 2 of 3", None),
        ("12", None),
        ("Reply 1 or reply 2", None),
    ],
)
def test_choices(selection, choice):
    assert choice_of(selection, 3) == choice


def read(tmp_path, text, verifier=None):
    path = tmp_path / ("tasks.json" if text.lstrip("\ufeff")[0] in "[{" else "tasks.csv")
    path.write_bytes(text.encode())
    if verifier is not None:
        (tmp_path / "check.py").write_text(verifier)
    return own_tasks(path, None, verifier and load_verifier(tmp_path / "check.py"), True)


ROWS = [("007", "Half of 7, please?", 3.5), ("NA", "What does f() return?", "None")]


@pytest.mark.parametrize(
    "text",
    [
        'task,prompt,expected\n007,"Half of 7, please?",3.5\nNA,What does f() return?,None\n',
        "\ufeffMy tasks;;\r\n\r\nID;Question;Expected Answer\r\n007;Half of 7, please?;3,50\r\n"
        ";;\r\n# a note\r\nNA;What does f() return?;None\r\n",
        "\ufeff" + "\n\n".join(json.dumps({"id": a, "Prompt": b, "answer": c}) for a, b, c in ROWS),
        json.dumps([{"task": a, "input": b, "target": c} for a, b, c in ROWS], indent=2),
    ],
)
def test_task_files_as_people_save_them(tmp_path, text):
    tasks = read(tmp_path, text)
    found = [(task.name, task.brief.prompt.splitlines()[0], task.expected) for task in tasks]
    assert found == [("007", "Half of 7, please?", "3.5"), ("NA", "What does f() return?", "none")]
    assert tasks[0].passed("Answer: 3.50") and tasks[1].passed("Answer: `None`")


def test_an_answer_passes_only_if_the_whole_of_it_matches():
    tasks = own_tasks(Path(__file__).with_name("grading.csv"))
    replies = (task.brief.prompt.removeprefix("REPLY=").replace("\\n", "\n") for task in tasks)
    passed = [n for n, reply in enumerate(replies) if tasks[n].passed(reply)]
    assert passed == [1, 2, 3, 4, 6, 12, 13, 14, 15, 18, 23, 24, 25, 26, 27, 28]


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("22", "22 minutes", "2²"),
        ("22", "x = 22", "x = 2 or x = 22"),
        ("22", "20 + 2 = 22", "22 hours"),
        ("22", "+22.0", "22 or more"),
        ("22", "$22", "2**2"),
        ("5.5", "11/2", "1½"),
        ("5.5", r"\dfrac{11}{2}", r"1\frac{1}{2}"),
        ("7000", "7 × 10^3", "7"),
        ("2", "2 °C", "2x"),
        ("5 minutes", "5.0 Minutes", "5 days"),
        ("2x", "2X", "2"),
        ("50%", r"50\%", "50"),
        ("x²", "X²", "x"),
        ("B", "**(b)**", "(B) or (C)"),
        ("Canberra", r"\(\boxed{\text{Canberra}}\).", "not Canberra"),
    ],
)
def test_spellings_of_one_answer_and_of_another(expected, right, wrong):
    [task] = own_tasks([{"prompt": "Is x in minutes, days, °C or more?", "expected": expected}])
    for label in ("Answer: ", ""):
        assert task.passed(label + right) and not task.passed(label + wrong)


def test_a_task_may_be_named_like_a_total(tmp_path):
    tasks = read(tmp_path, "task,prompt,expected\nsum,17 + 25 = ?,42\ntotal,3 pens at 2?,6\n")
    assert [task.name for task in tasks] == ["sum", "total"]


def test_a_small_number_as_json_writes_it_is_compared_by_value(tmp_path):
    [task] = read(tmp_path, json.dumps({"prompt": "One in 100,000?", "expected": 0.00001}))
    assert task.passed("Answer: 0.00001") and task.passed("Answer: 1e-5")
    assert not task.passed("Answer: 1")


def test_a_prompt_in_markdown_is_not_a_comment(tmp_path):
    [task] = read(tmp_path, 'prompt,expected\n"# Capitals\nOf France?",Paris\n')
    assert task.brief.prompt.startswith("# Capitals\nOf France?\n")


@pytest.mark.parametrize("cell", ["1.234,5", "1 234,50", "1'234.5", "1.2345E+3", "£1,234.50"])
def test_local_spellings_of_a_number(tmp_path, cell):
    assert read(tmp_path, f"prompt;expected\nHow much?;{cell}\n")[0].expected == "1234.5"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompt,expected\nWhy?,\n", "line 2: expected is empty"),
        ("prompt;expected\nHow many?;1.234\n", "line 2: expected may have thousands or decimals"),
        ('prompt,expected\nHow many?,"3,5"\n', "line 2: expected may be a decimal or a list"),
        ("id,prompt,expected\na,x,1\na,y,2\n", "line 3: an earlier task has the same name"),
        ("prompt,notes\nx,y\n", "lacks these columns: expected"),
        ("prompt,expected\n", "has no tasks"),
        ('{"prompt": "x", "expected": 1}\n{"prompt"', "line 2: expected a JSON list"),
        ('[\n{"prompt": "x"},\n]', "line [23]: expected a JSON list"),
        ('[{"prompt": "x", "expected": 1}, 2]', "item 2: a task must be a JSON object"),
        ('{"prompt": "x", "expected": [1]}', "line 1: expected must be one text or number"),
    ],
)
def test_a_bad_task_file_is_refused_by_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "must define a function check"),
        ("def check(:", "could not be run"),
        ("def check(prompt, reply): return True", "must return its complaints"),
        ("def check(prompt, reply): return 1 / 0", "raised ZeroDivisionError"),
    ],
)
def test_a_broken_verifier_is_named(tmp_path, code, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, "prompt,expected\nx,1\n", code)[0].brief.complaints("reply")
