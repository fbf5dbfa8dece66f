"""The check for lesson 00."""

from secondagent.checks.exercise import Key, exercise


@exercise((100, 2), (100, 1), (8_000, 4))
def briefing_tokens(brief: int, agents: int) -> Key:
    right = brief * agents
    return right, {
        "this divides the brief among the agents, but each one reads all of it.": brief / agents,
        "this is one agent's reading, and each of the others reads the brief too.": brief,
        "this adds the two numbers, but the whole brief is read once for each agent.": (
            brief + agents
        ),
        "this counts only the added copies; the first agent reads the brief too.": right - brief,
    }
