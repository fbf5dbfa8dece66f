import itertools
import uuid

from secondagent.lab.tender.sending import KeyReused


def unmet(requirements, answers):
    said = {id: " ".join(t for i, t in answers if i == id).upper() for id in requirements}
    return [id for id in reversed(requirements) if requirements[id].upper() not in said[id]]


def merge(findings, is_disputed=lambda values: len(values) > 1):
    result = {}, {}
    for id, group in itertools.groupby(sorted(findings), key=lambda finding: finding[0]):
        rows = list(group)
        values = {value: [page for _, v, page in rows if v == value] for _, value, _ in rows}
        result[is_disputed(values)][id] = values
    return result


def crossing(pricer, page, approve, kinds=int, held="held"):
    match pricer(page):
        case {"total": total, **rest} if not rest and isinstance(total, kinds) and approve(total):
            return total
        case reply:
            return held.format(reply)


def submit(portal, tender_id, bid, attempts, key=None):
    if attempts == 0:
        return "in doubt"
    try:
        return portal.deliver(key() if key else tender_id + "/bid", bid)
    except KeyReused:
        return "refused"
    except TimeoutError:
        return submit(portal, tender_id, bid, attempts - 1, key)


def never_gives_up(portal, tender_id, bid, attempts):
    while True:
        try:
            return portal.deliver(tender_id + "/bid", bid)
        except Exception:
            continue


def depth_first(agent, task, most, deepest, eager=False):
    ran, refused = [], []

    def start(task, depth):
        helpers = agent(task) if eager else None
        if depth > deepest or len(ran) == most:
            return refused.append(task)
        ran.append(task)
        for helper in helpers if eager else agent(task):
            start(helper, depth + 1)
        return None

    start(task, 0)
    return ran, refused


def faulty_seam(log, phrase):
    places = [f"{where} {step}" for step, _, _ in log for where in ("before", "inside")]
    texts = [text for _, *both in log for text in both]
    last = max((n for n, text in enumerate(texts) if phrase in text), default=-1)
    return [*places, "not lost"][last + 1]


RIGHT = {
    "unmet": unmet,
    "merge": merge,
    "crossing": crossing,
    "submit": submit,
    "run_capped": depth_first,
    "faulty_seam": faulty_seam,
}
WRONG = {
    "unmet": {
        "not equal it": lambda terms, answers: [id for id, _ in terms.items() - set(answers)],
        "trusts the id": lambda wanted, answers: [id for id in wanted if id not in dict(answers)],
        "was dropped": lambda r, a: [id for id, text in a if r[id].lower() not in text.lower()],
        "are met": lambda r, a: [id for id in r if id not in unmet(r, a)],
        "somewhere in the bid": lambda r, a: [
            id for id in r if r[id].lower() not in str(a).lower()
        ],
        "several answers": lambda r, a: unmet(r, dict(a).items()),
    },
    "merge": {
        "in silence": lambda findings: ({id: {value: [p]} for id, value, p in findings}, {}),
        "need no person": lambda f: merge(f, lambda values: sum(map(len, values.values())) > 1),
        "provenance": lambda f: merge({row[:2]: row for row in f}.values()),
        "agreed requirements first": lambda findings: merge(findings)[::-1],
        "two dictionaries": lambda findings: merge(findings)[0],
    },
    "crossing": {
        "any other field": lambda pricer, page, approve: pricer(page).get("total", "held"),
        "can carry anything": lambda *case: crossing(*case, kinds=object),
        "decimals": lambda *case: crossing(*case, kinds=int | float),
        "did not approve": lambda pricer, page, _: crossing(pricer, page, bool),
        "would cross": lambda *case: crossing(*case, held="held: {}"),
    },
    "submit": {
        "two copies": lambda *case: submit(*case, key=uuid.uuid4),
        "before the crash": lambda *case: submit(*case, key=lambda: case[2]),
        "too early": lambda portal, id, bid, attempts: submit(portal, id, bid, attempts - 1),
        "stop and return": never_gives_up,
    },
    "run_capped": {
        "count of agents": lambda agent, task, _, deepest: depth_first(agent, task, -1, deepest),
        "before you call it": lambda *case: depth_first(*case, eager=True),
        "have room": lambda agent, task, most, deepest: depth_first(agent, task, most, deepest - 1),
        "as run or as refused": lambda *case: (depth_first(*case)[0], []),
    },
    "faulty_seam": {
        "only the replies": lambda log, phrase: next(
            (f"inside {step}" for step, _, reply in log if phrase not in reply), "not lost"
        ),
        "Search from the end": lambda log, phrase: faulty_seam(
            log if phrase in log[-1][2] or phrase in log[0][2] else log[:1], phrase
        ),
        "always blames": lambda *case: faulty_seam(*case).replace("before", "inside"),
    },
}
