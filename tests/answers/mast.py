import itertools
import re

TOOLS = ("read", "write", "check")


def initials(steps):
    return "".join(step.action[0] for step in steps)


def repeats(steps, same_agent=False, writes_excuse=True):
    for (i, a), (j, b) in itertools.combinations(enumerate(steps), 2):
        alike = (a.action, a.text) == (b.action, b.text) and a.action in TOOLS
        excused = writes_excuse and a.action != "write" and "w" in initials(steps[i:j])
        if alike and not excused and (a.agent == b.agent or not same_agent):
            return True
    return False


RIGHT = {
    "mode_of": {"x1": 1.2, "x2": 2.6, "x3": 3.3}.get,
    "lost_fact": {"x4": "2.5 Ignored input", "x5": " 2.4", "x6": "1.4"}.get,
    "finishes_unverified": lambda steps: bool(re.search("w[^c]*$", initials(steps))),
    "repeats_a_step": repeats,
}
WRONG = {
    "mode_of": {
        "right agent": {"x1": "1.1", "x2": "2.6", "x3": "3.3"}.get,
        "the verdict": {"x1": "1.2", "x2": "2.6", "x3": "3.2"}.get,
        "1.3 means": {"x1": "1.3", "x2": "2.6", "x3": "3.3"}.get,
        "code of one mode": lambda trace_id: "role",
    },
    "lost_fact": {
        "was sent": {"x4": "2.4", "x5": "2.4", "x6": "1.4"}.get,
        "have an effect, twice": {"x4": "2.5", "x5": "2.4", "x6": "2.5"}.get,
    },
    "finishes_unverified": {
        "accepts any check": lambda steps: "w" in initials(steps) and "c" not in initials(steps),
        "wrong way round": lambda steps: not re.search("w[^c]*$", initials(steps)),
        "not checking it": lambda steps: bool(re.search("w[^cr]*$", initials(steps))),
        "only at the last step": lambda steps: steps[-2].action == "write",
        "nothing to verify": lambda steps: not re.search("w.*c[^w]*$", initials(steps)),
    },
    "repeats_a_step": {
        "something has changed": lambda steps: repeats(steps, writes_excuse=False),
        "another agent": lambda steps: repeats(steps, same_agent=True),
    },
}
