"""The calculation family: the total of an order, in several steps.

Its verifier is a calculator run over the writer's own working. It knows nothing of what the
question means, so it accepts the wrong sum done correctly.
"""

import ast
import operator
import random
import re
from fractions import Fraction
from itertools import pairwise

from secondagent.trial.answers import NUMBER, final_number, plain_number, undecorated
from secondagent.trial.tasks import Brief, Task

FAMILY = "calculation"
GOODS = ("chair", "lamp", "desk", "rug", "clock", "kettle", "mirror", "stool", "fan")
INSTRUCTION = "Show only the sums, then the answer."
_OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_TIMES = re.compile(r"×|·|\\?\btimes\b|\\cdot|\bat\b|(?<![a-z])x(?![a-z])", re.IGNORECASE)
# Units and labels, as in "3 lamps * 12 each" or "12 (delivery)".
_WORDS = re.compile(r"\([a-z ]+\)|/?[a-z]+", re.IGNORECASE)
_SUM = re.compile(r"[-+*/(). \d]*")
LONGEST_SUM = 400


def calculation_task(number: int, difficulty: int, seed: int) -> Task:
    """Level 1 adds two small prices. Level n has n quantities to multiply, and larger numbers."""
    rng = random.Random(f"{FAMILY} {seed} {number}")
    goods = rng.sample(GOODS, max(difficulty, 2))
    prices = rng.sample(range(6, 14 * difficulty**3), len(goods))
    counts = [1 if difficulty == 1 else rng.randint(2, 2 * difficulty**3) for _ in goods]
    voucher = rng.randint(2, 5 * difficulty**2)
    order = " plus ".join(
        f"${price} for a {name}" if count == 1 else f"{count} {name}s at ${price} each"
        for count, name, price in zip(counts, goods, prices, strict=True)
    )
    question = f"My order is {order}, minus a ${voucher} voucher. What is the total?"
    total = sum(count * price for count, price in zip(counts, prices, strict=True)) - voucher
    brief = Brief(f"{question}\n{INSTRUCTION}", final_number, True, check_working)
    return Task(f"{FAMILY}-{number:03}", FAMILY, brief, str(total))


def check_working(prompt: str, reply: str) -> list[str]:
    complaints, results, used = [], set(), set()
    for text, value, claimed in _equations(reply):
        used.update(_numbers(text))
        results.add(claimed)
        if value != claimed:
            complaints.append(f"{text} is {float(value):.12g}, not {float(claimed):.12g}.")
    if not results:
        return ["Show each sum with its result."]
    if unused := [number for number in dict.fromkeys(_numbers(prompt)) if number not in used]:
        complaints.append(f"No sum uses {' or '.join(unused)}.")
    if _value(final_number(reply)) not in results:
        complaints.append("The answer is not the result of any sum.")
    return complaints


def _numbers(text: str) -> list[str]:
    return [plain_number(number) for number in re.findall(NUMBER, text)]


def _equations(reply: str) -> list[tuple[str, Fraction, Fraction]]:
    """Each sum that stands before an equals sign, its value, and the value claimed for it."""
    text = re.sub(r"[{}\\]", "", undecorated(_TIMES.sub("*", reply))).replace("÷", "/")
    text = re.sub(NUMBER, lambda number: plain_number(number[0]), text)
    found = []
    for clause in re.split(r"[\n:;,]|\.\s", text):
        sides = _WORDS.sub(" ", clause).split("=")
        for left, right in pairwise(sides):
            written, value = _longest_sum(left, from_end=True)
            _, claimed = _longest_sum(right, from_end=False)
            if value is not None and claimed is not None and len(_numbers(written)) > 1:
                found.append((written, value, claimed))
    return found


def _longest_sum(side: str, from_end: bool) -> tuple[str, Fraction | None]:
    """The most words next to the equals sign that make a sum, leaving out bullets and the like."""
    words = (side[-LONGEST_SUM:] if from_end else side[:LONGEST_SUM]).split()
    for size in range(len(words), 0, -1):
        text = " ".join(words[-size:] if from_end else words[:size]).rstrip(".")
        if not text.startswith(("- ", "+ ")) and (value := _value(text)) is not None:
            return text, value
    return "", None


def _value(text: str) -> Fraction | None:
    if len(text) > LONGEST_SUM or not _SUM.fullmatch(text):
        return None
    try:
        value = _evaluate(ast.parse(text, mode="eval").body)
        float(value)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError):
        return None
    return value


def _evaluate(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Fraction(str(number))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATIONS:
            return Fraction(_OPERATIONS[type(op)](_evaluate(left), _evaluate(right)))
    raise ValueError("not a sum")
