"""Graded runs as tables and a verdict, for a terminal or a notebook."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from secondagent.models.comparison import ALPHA
from secondagent.models.outcome_statistics import Pair, System
from secondagent.models.resampling import Measured
from secondagent.models.runs import Spend
from secondagent.readers.outcomes import Outcomes
from secondagent.readers.trials import BASELINES, ONE_AGENT_SYSTEM
from secondagent.reports.tables import Section, Terminal, sections_html
from secondagent.support.wording import counted, money, printable, tags

MOST_PAIRS = 10
_MOST_SENTENCES = 4
_LONGEST_NAME = 60
_FEW_TASKS = 20
_TRIAL_PAIRS = [
    {scheme, base} for scheme, own in BASELINES.items() for base in (own, ONE_AGENT_SYSTEM)
]

_Table: TypeAlias = tuple[str, dict[str, list[str]], str]  # a title, the columns and a caption


def shown(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[:40]}...{name[-17:]}"


def _cell(measured: Measured | None, spec: str) -> str:
    return format(measured, spec) if measured else "-"


def _decimals(measured: Measured) -> int:
    """As many places of a percentage as the interval's width deserves."""
    width = measured.high - measured.low
    return sum(width < limit for limit in (0.1, 0.005, 0.0005, 0.00005))


def _percent(measured: Measured | None) -> str:
    return _cell(measured, f".{_decimals(measured)}%") if measured else "-"


def _points(measured: Measured, sign: str = "") -> str:
    # An interval that only just excludes zero should not seem to touch it.
    nearest = max(measured.low, -measured.high)
    decimals = max(_decimals(measured), sum(0 < nearest < limit for limit in (0.005, 0.0005)))
    return format(measured.through(lambda part: 100 * part), f"{sign}z.{decimals}f")


def _p(value: float | None) -> str:
    if value is None:
        return "-"
    return "<0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def _spend_cells(spend: Spend | None) -> list[str]:
    if spend is None:
        return ["-"] * 3
    usd_per_run, usd, tokens_per_run, tokens, _, seconds = spend
    no_usd, no_tokens = ("-" if run is None else "no pass" for run in (usd_per_run, tokens_per_run))
    return [
        "{} ({} to {})".format(*map(money, usd)) if usd else no_usd,
        f"{tokens:,.0f}" if tokens else no_tokens,
        _cell(seconds, ",.0f" if seconds and seconds.value >= 20 else ".3g"),
    ]


def _pair_spend(pair: Pair) -> list[str]:
    """Without the intervals."""
    a, b = ([c.partition(" (")[0] for c in _spend_cells(s)] for s in (pair.spend_a, pair.spend_b))
    return ["-" if x == y == "-" else f"{x} / {y}" for x, y in zip(a, b, strict=True)]


def _spend_columns(rows: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    headings = ("Dollars a pass", "Tokens a pass", "p95 seconds")
    return {heading: [row[index] for row in rows] for index, heading in enumerate(headings)}


def _about_repeats(repeated: Sequence[System]) -> str:
    caption = "Effective attempts are how many independent runs the k are worth."
    if any(system.repeat_correlation is None for system in repeated):
        caption += " A correlation needs both passes and failures."
    same = [
        f"{system.same_wrong_answer:.0%} of the time for {shown(system.name)}"
        for system in repeated
        if system.same_wrong_answer is not None
    ]
    if same:
        caption += f" Two failed runs gave the same answer {', '.join(same[:_MOST_SENTENCES])}."
    return caption


def _by_interest(pairs: Sequence[Pair]) -> list[Pair]:
    """The comparisons that a trial was designed for, and then the clearest."""
    return sorted(pairs, key=lambda p: ({p.a, p.b} not in _TRIAL_PAIRS, not p.tasks, p.p_value))


def _about_systems(outcomes: Outcomes) -> Iterator[_Table]:
    systems = outcomes.systems.values()
    repeated = [system for system in systems if system.k > 1]
    names, repeated_names = ([shown(s.name) for s in some] for some in (systems, repeated))
    columns = {
        "System": names,
        "Tasks": [f"{s.tasks:,}" for s in systems],
        "Runs": [f"{s.runs:,}" for s in systems],
        "Failure rate": [_percent(s.failure_rate) for s in systems],
    }
    caution = "These rates are on different tasks, so compare the systems under Pairs."
    yield "Failures", columns, caution if any(s.tasks < outcomes.tasks for s in systems) else ""

    columns = {
        "System": repeated_names,
        "k": [str(s.k) for s in repeated],
        "Correlation": [_cell(s.repeat_correlation, ".2f") for s in repeated],
        "Effective attempts": [_cell(s.effective_attempts, ".1f") for s in repeated],
    }
    yield "Repeats", columns, _about_repeats(repeated)

    independent = [f"{s.best_of_k_if_independent:.1%}" for s in repeated]
    columns = {
        "System": repeated_names,
        "All of k": [_percent(s.all_of_k) for s in repeated],
        "Best of k": [_percent(s.best_of_k) for s in repeated],
        "Best if independent": [share.replace("100.0", ">99.9") for share in independent],
    }
    caption = (
        "All of k (pass^k) is the share of tasks on which every run passes. Best of k (pass@k) "
        "is the share with any pass, which takes a perfect verifier to reach."
    )
    yield "Passes in k runs", columns, caption

    caption = "The cost of a pass, or verified result, includes the runs that failed."
    columns = {"System": names} | _spend_columns([_spend_cells(s.spend) for s in systems])
    yield "Cost and time", columns, caption


def _about_pairs(outcomes: Outcomes) -> Iterator[_Table]:
    left_out = max(len(outcomes.findings) - MOST_PAIRS, 0)
    chosen = _by_interest(outcomes.findings)[:MOST_PAIRS] if left_out else outcomes.findings
    pairs = [outcomes.pair(pair.a, pair.b) for pair in chosen]
    names = [f"{shown(p.a)} / {shown(p.b)}" for p in pairs]
    columns = {
        "A / B": names,
        "Tasks": [f"{p.tasks:,}" for p in pairs],
        "Difference": [_points(p.difference, "+") if p.difference else "-" for p in pairs],
        "p": [_p(p.p_value) for p in pairs],
        "Adjusted p": [_p(p.adjusted_p_value) if len(pairs) > 1 else "-" for p in pairs],
        "Error correlation": [_cell(p.error_correlation, "z.2f") for p in pairs],
    }
    others = f" --json and pair_table() have {counted(left_out, 'more pair')}." if left_out else ""
    tests = " or ".join(dict.fromkeys(pair.test for pair in pairs if pair.test))
    caption = (
        "The difference is A's failure rate minus B's, in percentage points, on the tasks "
        f"that both ran, and p is from the {tests} test.{others}"
    )
    yield "Pairs", columns, caption

    caption = "Each figure rests on the tasks for which both systems recorded it."
    columns = {"A / B": names} | _spend_columns([*map(_pair_spend, pairs)])
    yield "Cost and time on each pair's shared tasks", columns, caption


def _sections(outcomes: Outcomes) -> Iterator[Section]:
    """Without the columns that hold nothing, and the tables in which that leaves only names."""
    for title, columns, caption in (*_about_systems(outcomes), *_about_pairs(outcomes)):
        names, *figures = columns
        if filled := [heading for heading in figures if {*columns[heading]} - {"-"}]:
            rows = zip(*(columns[heading] for heading in (names, *filled)), strict=True)
            yield Section(title, [names, *filled], [*map(list, rows)], caption)


def _price(pair: Pair) -> str:
    for field, unit in (("usd_per_pass", "much"), ("tokens_per_pass", "many tokens")):
        one, other = getattr(pair.spend_a, field), getattr(pair.spend_b, field)
        if one and other and other.value:
            return f" Each of its passes costs {one.value / other.value:.2f} times as {unit}."
    return ""


def _in_points(text: str) -> str:
    return f"{text} point{'s' * (text != '1')}"


def _sentence(outcomes: Outcomes, pair: Pair, pairs: int) -> str:
    if pair.difference is None:
        return f"{shown(pair.a)} and {shown(pair.b)} share no task, so they cannot be compared."
    if pair.difference.value > 0:
        return _sentence(outcomes, pair.turned(), pairs)
    a, b, lead = shown(pair.a), shown(pair.b), pair.difference.through(lambda gap: 0 - gap)
    p = f"{'adjusted ' * (pairs > 1)}p = {_p(pair.adjusted_p_value)}".replace("= <", "< ")
    seen, _, ends = _points(lead).partition(" ")
    gap, least = f"{_in_points(seen)} {ends}", _in_points(f"{100 * outcomes.margin:g}")
    if pair.finding == "differ":
        said = f"{a} fails less often than {b}, by {gap} on {counted(pair.tasks, 'task')}; {p}."
        if lead.high < outcomes.margin:
            said += f" That is less than the margin of {least}, so it may not matter."
        said += _price(outcomes.pair(pair.a, pair.b))
        if pair.tasks < _FEW_TASKS:
            said += " That is very few tasks: confirm it on new ones."
        return said
    standing = f"{a} leads by {gap}" if lead.value else f"they are level, at {gap}"
    if lead.low > 0:
        standing += f", an interval that does not allow for the other {counted(pairs - 1, 'pair')}"
    if pair.finding == "close":
        return (
            f"No difference found between {a} and {b}: {standing}; {p}. That does not make them "
            f"equal, but a gap as large as the margin of {least} is unlikely."
        )
    sought = _in_points(seen) if lead.value > outcomes.margin else least
    return (
        f"Too few tasks to tell {a} from {b}; about {pair.tasks_needed:,} are needed to find a gap "
        f"of {sought} four times in five. On {counted(pair.tasks, 'task')} {standing}; {p}. "
        "That does not make them equal."
    )


def _leader(pairs: Sequence[Pair]) -> str:
    """The system that wins the most comparisons, if just one does."""
    wins = Counter(pair.better for pair in pairs if pair.better)
    leaders = [name for name, won in wins.items() if won == max(wins.values())]
    if len(leaders) != 1 or wins[leaders[0]] < 2:
        return ""
    rivals = sum(leaders[0] in (pair.a, pair.b) for pair in pairs)
    return (
        f" The most wins go to {shown(leaders[0])}, which fails less often than "
        f"{wins[leaders[0]]} of the {rivals} systems that it was compared with."
    )


def _findings(outcomes: Outcomes) -> list[str]:
    pairs = _by_interest(outcomes.findings)
    if not pairs:
        (system,) = outcomes.systems.values()
        return [
            f"{shown(system.name)} fails {_percent(system.failure_rate)} of the time. "
            "There is no second system to compare it with."
        ]
    tested = [pair for pair in pairs if pair.tasks]
    if len(tested) < 2:
        return [_sentence(outcomes, (tested or pairs)[0], 1)]
    differ, close, undecided = (
        [pair for pair in tested if pair.finding == finding]
        for finding in ("differ", "close", "too few tasks")
    )
    counts = [
        f"{len(differ):,} {'differs' if len(differ) == 1 else 'differ'}" if differ else "",
        f"no difference was found in {len(close):,}" if close else "",
        f"there are too few tasks to tell for {len(undecided):,}" if undecided else "",
    ]
    said = [
        f"Of {len(tested):,} pairs, allowing for their number, {'; '.join(filter(None, counts))}."
        + _leader(tested)
    ]
    if lucky := sum((pair.p_value or 0) < ALPHA for pair in close + undecided):
        said[0] += (
            f" Taken alone, {lucky:,} of the unsettled would pass the test, but among so many "
            "that may be luck."
        )
    told = differ[:_MOST_SENTENCES] + (undecided + close)[: max(1, 3 - len(differ))]
    if len(told) < len(tested):
        said[0] += f" Here are {len(told)} of the pairs."
    return said + [_sentence(outcomes, pair, len(tested)) for pair in told]


def verdict(outcomes: Outcomes) -> list[str]:
    """A paragraph at a time."""
    return [*_findings(outcomes), *map(printable, outcomes.warnings)]


def _notes(outcomes: Outcomes) -> list[str]:
    return [printable(note) for note in outcomes.notes if note not in outcomes.warnings]


def _headline(outcomes: Outcomes) -> str:
    runs = sum(system.runs for system in outcomes.systems.values())
    clusters = f" in {counted(len({*outcomes.clusters}), 'cluster')}" if outcomes.clusters else ""
    return (
        f"{counted(runs, 'run')} of {counted(len(outcomes.systems), 'system')} on "
        f"{counted(outcomes.tasks, 'task')}{clusters}. In brackets are 95% intervals, which count "
        f"each {'cluster' if clusters else 'task'} once."
    )


def as_text(outcomes: Outcomes) -> str:
    return "\n".join([_headline(outcomes), *_notes(outcomes), *verdict(outcomes)])


def as_html(outcomes: Outcomes) -> str:
    opening = tags("p", [_headline(outcomes)])
    closing = tags("p", [*_notes(outcomes), *verdict(outcomes)])
    return opening + sections_html(_sections(outcomes)) + closing


def print_report(outcomes: Outcomes) -> None:
    terminal = Terminal()
    terminal.say(_headline(outcomes))
    for title, headings, rows, caption in _sections(outcomes):
        columns = zip(headings, *rows, strict=True)
        if sum(max(map(len, column)) + 2 for column in columns) > terminal.console.width:
            # Too wide, so each interval goes under its figure, and each B under its A.
            rows = [
                [name.replace(" / ", " /\n", 1), *(cell.replace(" (", "\n(") for cell in cells)]
                for name, *cells in rows
            ]
        terminal.say(f"\n{title}", "bold")
        terminal.table(headings, rows)
        if caption:
            terminal.say(caption, "dim")
    notes = [f"- {note}" for note in _notes(outcomes)]
    for title, paragraphs in (("Notes", notes), ("Verdict", verdict(outcomes))):
        if paragraphs:
            terminal.say(f"\n{title}", "bold")
            terminal.say("\n".join(paragraphs))
