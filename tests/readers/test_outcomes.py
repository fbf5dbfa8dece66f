import json
import math
import zipfile
from html.parser import HTMLParser
from itertools import combinations

import msgspec
import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from secondagent.cli import app
from secondagent.formats import trial_file as trial_records
from secondagent.models.correlation import pooled_correlation
from secondagent.readers.outcomes import EXAMPLE_OUTCOMES, read_outcomes
from tools.example_outcomes import example

HEADER = ["task", "system", "run", "passed", "tokens", "usd", "seconds"]
ROWS = [
    ["007", "solo", 1, True, 1200, 0.5, 12.5],
    ["7", "solo", 1, False, 900, 0.25, 1.125],
    ["NA", "solo", 1, False, 15000, 1.75, 30],
    ["total", "solo", 1, True, 1000, 0.5, 4],
    ["007", "équipe", 1, True, 2400, 1.0, 20],
    ["7", "équipe", 1, True, 2000, 0.75, 8.25],
    ["NA", "équipe", 1, False, 31000, 3.5, 61],
    ["total", "équipe", 1, True, 2100, 1.25, 9],
]


def text(rows=ROWS, separator=",", header=HEADER):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows])


CLEAN = text()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="results.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "results.xlsx")
        return tmp_path / "results.xlsx"

    return save


def frame(**systems):
    """From a string for each task, with a letter for each run: P for a pass, F for a failure."""
    return pd.DataFrame(
        [
            (task, system, result == "P")
            for system, tasks in systems.items()
            for task, results in enumerate(tasks)
            for result in results
        ],
        columns=["task", "system", "passed"],
    )


def figures(outcomes):
    return outcomes.as_dict() | {"notes": None}


@pytest.fixture(scope="module")
def expected():
    return figures(read_outcomes(pd.DataFrame(ROWS, columns=HEADER)))


def command(*arguments):
    return CliRunner().invoke(app, ["outcomes", *map(str, arguments)])


def test_the_small_table_by_hand(expected):
    solo, (pair,) = expected["systems"]["solo"], expected["pairs"]
    assert (expected["tasks"], solo["failure_rate"], solo["p95_seconds"]) == (4, 0.5, 30)
    assert (solo["usd_per_pass"], solo["tokens_per_pass"]) == (1.5, 9050)
    assert (pair["a"], pair["b"], pair["difference"], pair["p_value"]) == (
        "solo",
        "équipe",
        0.25,
        1,
    )
    assert pair["error_correlation"] == pytest.approx(1 / math.sqrt(3))
    assert pair["spend_b"]["usd_per_pass"] == pytest.approx(6.5 / 3)


FORMS = {
    "clean": CLEAN,
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "semicolons and decimal commas": text(separator=";").replace(".", ","),
    "semicolons and decimal points": text(separator=";"),
    "tabs and decimal commas": text(separator="\t").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "carriage returns and a title": ("Title\n\n" + CLEAN).replace("\n", "\r"),
    "carriage returns and an empty first cell": "Title\r\r"
    + "".join(f",{line}\r" for line in CLEAN.splitlines()),
    "a title that opens a quotation": '"Results\n' + CLEAN.replace("NA,solo", '"NA",solo'),
    "title": '\ufeffRésultats, 5" screens\n\n' + CLEAN,
    "header case": text(header=[f" {name.upper()} " for name in HEADER]),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n  \n"),
    "yes and no": CLEAN.replace("True", "Yes").replace("False", "no"),
    "pass and fail": CLEAN.replace("True", "PASS").replace("False", "fail"),
    "ones and zeros": CLEAN.replace("True", "1").replace("False", "0.0"),
    "spaces": text(separator=" , "),
    "a space in one name": CLEAN.replace("NA,solo", "NA ,solo\u00a0"),
    "an accent in two parts": CLEAN.replace("é", "e\u0301", 1),
    "thousands": CLEAN.replace("15000", '"15,000"').replace("31000", "31 000"),
    "thousands with points": text(separator=";").replace(".", ",").replace("15000", "15.000"),
    "tokens with three decimals": text([[*row[:4], f"{row[4]:.3f}", *row[5:]] for row in ROWS]),
    "units": CLEAN.replace(",1.75,30", ",$1.75,30 s"),
    "header again": text([*ROWS[:4], HEADER, *ROWS[4:]]),
    "total and remark": CLEAN + "Total,,,5,55600,9.5,\nExported on Monday\n",
    "trailing separators": CLEAN.replace("\n", ",,,\n").replace(",,,", "", 1),
    "a cell of two lines": text([[*row, '"a\nb"'] for row in ROWS], header=[*HEADER, "why"]),
    "a row twice": text([*ROWS, ROWS[0]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_same_result(form, saved, expected):
    assert figures(read_outcomes(saved(FORMS[form]))) == expected


def test_the_p95_weighs_tasks_alike_among_many_uneven_runs():
    rng = np.random.default_rng(0)
    task = np.arange(900).repeat(rng.integers(1, 4, 900))
    table = pd.DataFrame(
        {"task": task, "system": "a", "passed": 1, "seconds": rng.random(task.size)}
    )
    weights = 1 / np.bincount(task)[task]
    expected = np.quantile(table.seconds, 0.95, weights=weights, method="inverted_cdf")
    assert read_outcomes(table).systems["a"].spend.p95_seconds.value == expected


def test_a_workbook_gives_the_same_result_and_says_which_sheet(workbook, expected):
    path = workbook(About=[["Our trial"]], Empty=[], Runs=[[], ["A title"], HEADER, [], *ROWS])
    found = read_outcomes(path)
    assert figures(found) == expected
    assert "only 'Runs'" in found.notes[0]


def edited(path, change):
    """The workbook with its first sheet's XML changed."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, change(part) if name.endswith("sheet1.xml") else part)
    return path


def test_long_numbers_in_a_workbook_stay_two_tasks(workbook):
    path = workbook(Runs=[HEADER, [771, "solo", 1, True], [772, "solo", 1, True]])
    longer = edited(path, lambda part: part.replace(b"<v>77", b"<v>" + b"7" * 18))
    assert read_outcomes(longer).tasks == 2


def test_a_formulas_error_is_no_blank_and_half_a_sheet_is_no_table(workbook):
    path = workbook(Runs=[HEADER, *ROWS, ["8", "solo", 1, True, "#DIV/0!"]])
    with pytest.raises(ValueError, match="row 10: tokens"):
        read_outcomes(path)
    with pytest.raises(ValueError, match="damaged"):
        read_outcomes(edited(path, lambda part: part[: part.index(b'<row r="6"')]))


def test_two_sheets_of_results_need_a_choice(workbook):
    path = workbook(May=[HEADER, *ROWS], June=[[], HEADER, ROWS[0], ["8", "solo", 1, None, 5]])
    with pytest.raises(ValueError, match="'May', 'June'; choose one"):
        read_outcomes(path)
    assert read_outcomes(path, sheet="May").tasks == 4
    with pytest.raises(ValueError, match="sheet 'June', row 4: passed"):
        read_outcomes(path, sheet="June")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Title\n\n" + CLEAN.replace("False", "", 1), r"line 5: passed .*\(blank\)"),
        (CLEAN.replace("False", "timeout"), "lines 3, 4 and 8: passed .*'timeout'"),
        (CLEAN.replace("False", "0.5", 1), "line 3: passed"),
        ('task,system,passed\n"a\nb",s,1\n\nc,s,NA\n', "line 5: passed"),
        (CLEAN + "8,solo", "line 10: passed"),
        (CLEAN + "8,,1,True\n", "line 10: system is empty"),
        (CLEAN + ",solo,1,True\n", "line 10: task is empty"),
        (CLEAN + "007,solo,1,False,1200,0.5,12.5\n", "lines 2 and 10: .* differ in passed"),
        (CLEAN + "007,solo,1,True,1300,0.5,12.5\n", "lines 2 and 10: .* differ in tokens"),
        (CLEAN.replace("0.25", "0,25"), "line 3: there are more cells"),
        (CLEAN.replace("12.5", "12,5,5"), "line 2: there are more cells"),
        (CLEAN.replace("7,solo,1,F", '"7,solo,1,F').replace("NA,é", '"NA",é'), "quotation mark"),
        (CLEAN.replace("0.25", "-0.25"), "line 3: usd must be a number"),
        (CLEAN.replace("0.25", "inf"), "line 3: usd must be a number"),
        (CLEAN.replace("12.5", "2 min"), "line 2: seconds must be a number"),
        ('task,system,passed,seconds\na,s,1,"1,234"\n', "line 2: .*thousands or decimals"),
        ("task,system,passed,tokens\na,s,1,900.000\n", "line 2: .*thousands or decimals"),
        (CLEAN.replace("passed", "score"), "lacks these columns: passed"),
        (text([]), "no graded results"),
        ("", "is empty"),
        (text([[1, n, 1, 1] for n in range(201)]), "201 systems"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_doubtful_file_is_refused_with_its_place_and_cause(content, words, saved):
    with pytest.raises(ValueError, match=words):
        read_outcomes(saved(content))


def test_ungraded_rows_can_be_left_out_but_are_still_named(saved):
    found = read_outcomes(saved(CLEAN.replace("False", "", 1)), skip_ungraded=True)
    assert found.systems["solo"].failure_rate.value == pytest.approx(1 / 3)
    assert "line 3" in found.notes[0]


def test_ungraded_rows_can_count_as_failures_with_all_that_they_cost(saved, expected):
    found = read_outcomes(saved(CLEAN.replace("False", "timeout")), fail_ungraded=True)
    assert figures(found) == expected
    assert "lines 3, 4 and 8" in found.notes[0]


def test_a_missing_value_in_a_dataframe_is_no_failure():
    table = frame(a="PPF").astype({"passed": "boolean"}).set_axis(["x", "y", "z"])
    table.loc["y", "passed"] = pd.NA
    with pytest.raises(ValueError, match="row y: passed"):
        read_outcomes(table)


def test_names_that_are_nearly_alike_are_pointed_out():
    found = read_outcomes(frame(**dict.fromkeys(["solo", "Solo.", "team"], "PF")))
    assert found.notes[0].endswith("different systems: 'solo', 'Solo.'.")


def test_a_cost_of_zero_among_paid_runs_is_not_recorded(saved):
    found = read_outcomes(saved(CLEAN.replace("0.25", "0")))
    assert "usd is 0 in 1 of 4 runs of solo" in found.verdict
    (pair,) = found.pairs
    assert found.systems["solo"].spend.usd_per_run == pytest.approx(2.75 / 3)
    assert pair.spend_b.usd_per_run == pytest.approx(5.75 / 3)
    assert pair.spend_b.tokens_per_run == 37_500 / 4


def test_a_system_that_is_always_free_is_free_and_one_that_mostly_is_must_say_so():
    runs = pd.DataFrame(ROWS, columns=HEADER)
    runs.loc[:3, "usd"] = 0
    assert read_outcomes(runs).systems["solo"].spend.usd_per_run == 0
    runs.loc[0, "usd"] = 1
    with pytest.raises(ValueError, match=r"rows 1, 2 and 3: .*free or not recorded"):
        read_outcomes(runs)


def test_a_column_that_looks_like_a_cost_is_pointed_out_until_it_is_chosen(saved):
    path = saved(CLEAN.replace("usd", "Cost"))
    (note,) = read_outcomes(path).notes
    assert "--column usd=cost" in note
    chosen = read_outcomes(path, columns={"usd": "cost"})
    assert (chosen.notes, chosen.systems["solo"].spend.usd_per_run) == ([], 0.75)


def test_a_blank_cost_is_not_zero(saved):
    found = read_outcomes(saved(CLEAN.replace("0.25", "")))
    assert found.systems["solo"].spend.usd_per_run == pytest.approx(2.75 / 3)
    assert "usd is blank in 1 row" in found.notes[0]


def test_the_example_against_plain_pandas():
    table = pd.read_csv(EXAMPLE_OUTCOMES)
    pd.testing.assert_frame_equal(table, example())
    system = read_outcomes(EXAMPLE_OUTCOMES).systems["one agent"]
    rows = table[table.system == "one agent"]
    failures = (rows.passed == "no").groupby(rows.task).sum()
    rho = pooled_correlation(np.bincount(failures, minlength=6))
    assert system.repeat_correlation.value == pytest.approx(rho)
    assert system.effective_attempts.value == pytest.approx(5 / (1 + 4 * rho))
    assert system.best_of_k.value == pytest.approx((failures < 5).mean())
    assert system.spend.p95_seconds.value == np.quantile(rows.seconds, 0.95, method="inverted_cdf")


def test_the_order_of_rows_changes_nothing():
    table = pd.read_csv(EXAMPLE_OUTCOMES)
    one, other = read_outcomes(table), read_outcomes(table[::-1])
    assert one.systems == other.systems
    assert one.pairs[0] == other.pair("one agent", "writer and reviewer")


def test_one_run_a_task_gives_exact_mcnemar():
    (pair,) = read_outcomes(frame(a="P" * 3 + "F" * 12 + "P" * 9, b="F" * 3 + "P" * 21)).pairs
    assert pair.p_value == pytest.approx(stats.binomtest(3, 15).pvalue)
    assert (pair.a_better_on, pair.b_better_on, pair.better) == (3, 12, "b")
    assert pair.difference.low > 0


def test_repeats_do_not_pass_for_more_tasks():
    once = frame(a="PPFFFFPPFP", b="PPPPPFPFPP")
    one, many = read_outcomes(once), read_outcomes(pd.concat([once] * 50))
    assert many.pairs == one.pairs
    assert many.systems["a"].failure_rate == one.systems["a"].failure_rate
    assert many.systems["a"].effective_attempts.value == 1


def test_tasks_weigh_the_same_however_often_they_ran():
    table = frame(a=["F" * 97, "P", "P", "P"])
    table["usd"] = table["seconds"] = np.where(table.passed, 5, 1)
    system = read_outcomes(table).systems["a"]
    assert system.failure_rate.value == 0.25
    assert system.spend.usd_per_pass.value == pytest.approx(16 / 3)
    assert system.spend.p95_seconds.value == 5


def test_best_of_k_averages_over_every_choice_of_runs():
    system = read_outcomes(frame(a=["PF", "FF", "FFFP"])).systems["a"]
    longest = np.mean(["P" in two for two in combinations("FFFP", 2)])
    assert (system.k, system.best_of_k.value) == (2, pytest.approx((1 + 0 + longest) / 3))


def test_all_of_k_averages_over_every_choice_of_runs():
    found = read_outcomes(frame(a=["PP", "PF", "PPPF"], b="PPF")).as_dict()["systems"]
    longest = np.mean(["F" not in two for two in combinations("PPPF", 2)])
    assert found["a"]["all_of_k"] == pytest.approx((1 + 0 + longest) / 3)
    assert found["b"]["all_of_k"] is None


def test_each_task_has_its_means_over_all_its_runs():
    table = frame(a=["PF", "F"], b=["", "P", "P"]).assign(usd=[1, 3, 5, None, 7])
    assert read_outcomes(table).as_dict()["by_task"] == {
        "a": {"runs": [2, 1, 0], "failure": [0.5, 1, None], "usd": [2, 5, None]},
        "b": {"runs": [0, 1, 1], "failure": [None, 0, 0], "usd": [None, None, 7]},
    }


def test_copies_of_a_task_in_one_cluster_count_once():
    once = frame(a=["PF", "FF", "PF", "PP", "FF", "FP"], b=["PP", "PF", "PP", "PF", "PP", "PP"])
    once = once.assign(usd=once.index + 1, seconds=once.index, run=once.index)
    copies = pd.concat([once.assign(cluster=once.task, task=once.task + 9 * n) for n in range(4)])
    one, many = read_outcomes(once), read_outcomes(copies)
    assert many.pairs[0].difference == pytest.approx(one.pairs[0].difference)
    assert many.systems["a"].failure_rate == pytest.approx(one.systems["a"].failure_rate)
    assert many.systems["a"].spend == one.systems["a"].spend


def test_the_same_gap_on_every_task_is_judged_by_the_luck_of_the_runs():
    (pair,) = read_outcomes(frame(a=["P" * 6 + "F" * 4] * 10, b=["P" * 9 + "F"] * 10)).pairs
    reach = stats.t(9).ppf(0.975) * math.sqrt((0.24 + 0.09) / 9 / 10)
    assert pair.difference == pytest.approx((0.3, 0.3 - reach, 0.3 + reach))
    assert pair.better == "b"


def test_a_wrong_name_is_told_the_right_ones():
    with pytest.raises(KeyError, match="the systems are \\['a', 'b'\\]"):
        read_outcomes(frame(a="P", b="F")).systems["c"]


def test_wrong_answers_that_repeat_are_counted():
    table = frame(a=["FFF", "FPP"]).assign(answer=["1", "1", "2", "1", "9", "9"])
    assert read_outcomes(table).systems["a"].same_wrong_answer == pytest.approx(1 / 3)


@pytest.mark.parametrize("runs", ["P", "P" * 30, "F" * 30])
def test_a_handful_of_identical_results_settles_nothing(runs):
    found = read_outcomes(frame(a=[runs] * 4, b=[runs] * 4).assign(usd=1, seconds=1))
    rate, (pair,) = found.systems["a"].failure_rate, found.pairs
    assert rate.high - rate.low > 0.5
    assert pair.difference.high > 0.5
    assert pair.error_correlation is found.systems["a"].repeat_correlation is None
    assert found.verdict.startswith("Too few tasks to tell")
    json.dumps(found.as_dict(), allow_nan=False)


def test_five_tasks_cannot_name_a_winner():
    (pair,) = read_outcomes(frame(a=["P" * 20] * 5, b=["F" * 20] * 5)).pairs
    assert (pair.finding, pair.p_value) == ("too few tasks", 1 / 16)
    assert pair.tasks_needed > 5


def test_no_difference_found_is_not_called_equal():
    found = read_outcomes(frame(a="PF" * 10 + "P" * 500, b="FP" * 10 + "P" * 500))
    assert found.pairs[0].finding == "close"
    assert "does not make them equal" in found.verdict


def test_the_verdict_allows_for_the_number_of_pairs():
    table = frame(a="P" * 30, b="F" * 7 + "P" * 23, **dict.fromkeys("cd", "PPF" + "P" * 27))
    among_six, among_three = read_outcomes(table), read_outcomes(table, baseline="a")
    assert among_six.pair("a", "b").adjusted_p_value == pytest.approx(6 / 64)
    assert not any(pair.better for pair in among_six.pairs)
    assert "may be luck" in among_six.verdict
    assert among_three.pair("b", "a").better == "a"


def test_a_pair_is_the_same_among_others_as_alone():
    table = frame(c=["PF", "FF", "", "PPF"], b="PPPP", a=["F", "PFF", "P"], d=["FP", "", "F", "P"])
    unadjusted = dict.fromkeys(["adjusted_p_value", "tasks_needed"])
    for pair in read_outcomes(table).pairs:
        (alone,) = read_outcomes(table[table.system.isin([pair.a, pair.b])]).pairs
        assert pair._replace(**unadjusted) == alone._replace(**unadjusted)


def test_the_verdict_names_the_leader_and_a_gap_too_small_to_matter():
    found = read_outcomes(frame(a="P" * 900, **dict.fromkeys("bc", "F" * 9 + "P" * 891)))
    assert "most wins go to a, which fails less often than 2 of the 2" in found.verdict
    assert "less than the margin of 5 points" in found.verdict


def test_tasks_that_one_system_ran_are_reported_and_left_out_of_the_pair():
    table = frame(a="PFFF", b="PP", c=["", "", "", "", "P"])
    found = read_outcomes(table.assign(usd=table.task + 1))
    pair = found.pair("a", "b")
    assert (pair.tasks, pair.tasks_only_a_ran, pair.difference.value) == (2, 2, 0.5)
    assert (pair.spend_a.usd_per_pass.value, found.systems["a"].spend.usd_per_pass.value) == (3, 10)
    assert found.pair("a", "c").p_value is None
    assert "did not run 5 of the" in found.notes[0]


def test_a_trial_file_is_read_and_a_server_error_is_no_failure(saved):
    records = [trial_records.Header(trial_records.FORMAT, 1, {})]
    records += [trial_records.Question(task, f"kind {task}", "?", None) for task in "xyz"]
    records += [trial_records.Grade(t, "one agent", 1, t == "x", "", 9, 1, [], "") for t in "xy"]
    records += [trial_records.Error("z", "draft 1", "busy", None)]
    path = saved(msgspec.json.Encoder().encode_lines(records), "trial.jsonl")
    found = read_outcomes(path)
    assert found.systems["one agent"].failure_rate.value == 0.5
    assert "1 call unanswered" in found.notes[0]
    assert read_outcomes(path, family="kind y").systems["one agent"].failure_rate.value == 1


def test_the_command_prints_what_the_function_returns():
    found = read_outcomes(EXAMPLE_OUTCOMES)
    assert json.loads(command(EXAMPLE_OUTCOMES, "--json").stdout) == found.as_dict()
    assert " ".join(command(EXAMPLE_OUTCOMES).stdout.split()).endswith(found.verdict)
    assert found.system_table().failure_rate["one agent"] == 0.28
    assert found.pair_table().difference_high[0] == found.pairs[0].difference.high


def test_the_command_fails_with_a_sentence(saved, tmp_path):
    for arguments, words in (
        ([EXAMPLE_OUTCOMES, "--column", "passed"], "--column takes"),
        ([EXAMPLE_OUTCOMES, "--plot", tmp_path / "plot.pdf"], "must end in .png"),
        ([tmp_path / "none.csv"], "not there"),
        ([saved(CLEAN, "text.xlsx")], "not a workbook"),
        ([EXAMPLE_OUTCOMES, "--baseline", "nobody"], "baseline must be"),
        ([EXAMPLE_OUTCOMES, "--margin", "5"], "margin must be"),
    ):
        result = command(*arguments)
        assert (result.exit_code, result.stdout) == (1, "")
        assert words in result.stderr


def test_names_stay_text(saved):
    names = ["[/red]:smile:", "<img src=x>$a$", "\x1b[2Jgone", "日本 $x_{$"]
    path = saved(frame(**dict.fromkeys(names, ("PF", "FF"))).to_csv(index=False))
    printed = command(path).stdout
    assert "[/red]:smile:" in printed
    assert "\x1b[2J" not in printed
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(read_outcomes(path)._repr_html_())
    assert "img" not in tags
    assert read_outcomes(path).plot().png()
    assert names[1] in "".join(texts)


@pytest.mark.parametrize("most_runs", [1, 2, 12])
def test_pairs_count_their_shared_tasks(most_runs):
    rng = np.random.default_rng(most_runs)
    rows = [
        (task, system, rng.random() < 0.6)
        for task in range(150)
        for system in "abc"
        for _ in range(rng.integers(most_runs + 1))
    ]
    frame = pd.DataFrame(rows, columns=["task", "system", "passed"])
    rates = frame.pivot_table("passed", "task", "system")
    for pair in read_outcomes(frame).pairs:
        gaps = (rates[pair.a] - rates[pair.b]).dropna()
        expected = len(gaps), (gaps > 0).sum(), (gaps < 0).sum()
        assert (pair.tasks, pair.a_better_on, pair.b_better_on) == expected
