"""Graded runs as tables and a verdict, for a terminal or a notebook."""

from collections import Counter
from collections.abc import Sequence

from secondagent.models.comparison import ALPHA
from secondagent.models.outcome_statistics import Pair, System
from secondagent.models.resampling import Measured
from secondagent.models.runs import Spend
from secondagent.readers.outcomes import Outcomes
from secondagent.readers.trials import BASELINES, ONE_AGENT_SYSTEM
from secondagent.reports.sections import Section, sections_html
from secondagent.reports.tables import Terminal
from secondagent.support.wording import counted, money, printable, tags

MOST_PAIRS = 10
_MOST_SENTENCES = 4
_LONGEST_NAME = 60
_FEW_TASKS = 20
_TRIAL_PAIRS = [
    {scheme, base} for scheme, own in BASELINES.items() for base in (own, ONE_AGENT_SYSTEM)
]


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


def _p_is(value: float | None) -> str:
    return f"p = {_p(value)}".replace("= <", "< ")


def _spend_cells(spend: Spend | None, ranges: bool) -> list[str]:
    if spend is None:
        return ["-"] * 3
    usd, tokens, seconds = spend.usd_per_pass, spend.tokens_per_pass, spend.p95_seconds
    cells = [
        "{} ({} to {})".format(*map(money, usd)) if usd else "-",
        _cell(tokens, ",.0f"),
        _cell(seconds, ",.0f" if seconds and seconds.value >= 20 else ".3g"),
    ]
    for index, per_run in enumerate((spend.usd_per_run, spend.tokens_per_run)):
        if per_run is not None and cells[index] == "-":
            cells[index] = "no pass"
    return cells if ranges else [cell.partition(" (")[0] for cell in cells]


def _pair_spend(pair: Pair) -> list[str]:
    a, b = (_spend_cells(spend, ranges=False) for spend in (pair.spend_a, pair.spend_b))
    return ["-" if x == y == "-" else f"{x} / {y}" for x, y in zip(a, b, strict=True)]


def _filled(section: Section) -> Section | None:
    """Without the columns that hold nothing, or None if only the names are left."""
    kept = [
        index
        for index in range(len(section.headings))
        if not index or any(row[index] != "-" for row in section.rows)
    ]
    headings, *rows = ([row[index] for index in kept] for row in (section.headings, *section.rows))
    return section._replace(headings=headings, rows=rows) if len(kept) > 1 else None


def _repeats(system: System) -> list[str]:
    return [
        shown(system.name),
        str(system.k),
        _cell(system.repeat_correlation, ".2f"),
        _cell(system.effective_attempts, ".1f"),
    ]


def _of_k(system: System) -> list[str]:
    return [
        shown(system.name),
        _percent(system.all_of_k),
        _percent(system.best_of_k),
        f"{system.best_of_k_if_independent:.1%}".replace("100.0", ">99.9"),
    ]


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


def _sections(outcomes: Outcomes) -> list[Section]:
    systems, pairs = outcomes.systems.values(), outcomes.findings
    if left_out := max(len(pairs) - MOST_PAIRS, 0):
        pairs = _by_interest(pairs)[:MOST_PAIRS]
    pairs = [outcomes.pair(pair.a, pair.b) for pair in pairs]
    others = f" --json and pair_table() have {counted(left_out, 'more pair')}." if left_out else ""
    tests = " or ".join(dict.fromkeys(pair.test for pair in pairs if pair.test))
    spend = ["Dollars a pass", "Tokens a pass", "p95 seconds"]
    repeated = [system for system in systems if system.k > 1]
    names = [f"{shown(pair.a)} / {shown(pair.b)}" for pair in pairs]
    tables = [
        Section(
            "Failures",
            ["System", "Tasks", "Runs", "Failure rate"],
            [
                [shown(s.name), f"{s.tasks:,}", f"{s.runs:,}", _percent(s.failure_rate)]
                for s in systems
            ],
            "These rates are on different tasks, so compare the systems under Pairs."
            * any(system.tasks < outcomes.tasks for system in systems),
        ),
        Section(
            "Repeats",
            ["System", "k", "Correlation", "Effective attempts"],
            [_repeats(system) for system in repeated],
            _about_repeats(repeated),
        ),
        Section(
            "Passes in k runs",
            ["System", "All of k", "Best of k", "Best if independent"],
            [_of_k(system) for system in repeated],
            "All of k (pass^k) is the share of tasks on which every run passes. Best of k (pass@k) "
            "is the share with any pass, which takes a perfect verifier to reach.",
        ),
        Section(
            "Cost and time",
            ["System", *spend],
            [[shown(s.name), *_spend_cells(s.spend, ranges=True)] for s in systems],
            "The cost of a pass, or verified result, includes the runs that failed.",
        ),
        Section(
            "Pairs",
            ["A / B", "Tasks", "Difference", "p", "Adjusted p", "Error correlation"],
            [
                [
                    name,
                    f"{pair.tasks:,}",
                    _points(pair.difference, "+") if pair.difference else "-",
                    _p(pair.p_value),
                    _p(pair.adjusted_p_value) if len(pairs) > 1 else "-",
                    _cell(pair.error_correlation, "z.2f"),
                ]
                for name, pair in zip(names, pairs, strict=True)
            ],
            "The difference is A's failure rate minus B's, in percentage points, on the tasks "
            f"that both ran, and p is from the {tests} test.{others}",
        ),
        Section(
            "Cost and time on each pair's shared tasks",
            ["A / B", *spend],
            [[name, *_pair_spend(pair)] for name, pair in zip(names, pairs, strict=True)],
            "Each figure rests on the tasks for which both systems recorded it.",
        ),
    ]
    return list(filter(None, map(_filled, tables)))


def _price(pair: Pair) -> str:
    for field, unit in (("usd_per_pass", "much"), ("tokens_per_pass", "many tokens")):
        one, other = getattr(pair.spend_a, field), getattr(pair.spend_b, field)
        if one and other and other.value:
            return f" Each of its passes costs {one.value / other.value:.2f} times as {unit}."
    return ""


def _in_points(text: str) -> str:
    return f"{text} point{'s' * (text != '1')}"


def _about_pair(outcomes: Outcomes, pair: Pair, pairs: int) -> str:
    if pair.difference is None:
        return f"{shown(pair.a)} and {shown(pair.b)} share no task, so they cannot be compared."
    if pair.difference.value > 0:
        return _about_pair(outcomes, pair.turned(), pairs)
    margin = outcomes.margin
    a, b, lead = shown(pair.a), shown(pair.b), pair.difference.through(lambda gap: 0 - gap)
    p = f"{'adjusted ' * (pairs > 1)}{_p_is(pair.adjusted_p_value)}"
    seen, _, ends = _points(lead).partition(" ")
    gap, least = f"{_in_points(seen)} {ends}", _in_points(f"{100 * margin:g}")
    if pair.finding == "differ":
        said = f"{a} fails less often than {b}, by {gap} on {counted(pair.tasks, 'task')}; {p}."
        if lead.high < margin:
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
    return (
        f"Too few tasks to tell {a} from {b}; about {pair.tasks_needed:,} are needed to find a gap "
        f"of {_in_points(seen) if lead.value > margin else least} four times in five. On "
        f"{counted(pair.tasks, 'task')} {standing}; {p}. That does not make them equal."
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
        return [_about_pair(outcomes, (tested or pairs)[0], 1)]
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
    return said + [_about_pair(outcomes, pair, len(tested)) for pair in told]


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
