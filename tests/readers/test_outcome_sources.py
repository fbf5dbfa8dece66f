"""Several files, other tools' files, and the real trials."""

import gzip
import json
import shutil
import tracemalloc
from pathlib import Path

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy import stats

from secondagent.cli import app
from secondagent.readers.course import DATA
from secondagent.readers.outcomes import EXAMPLE_OUTCOMES, read_outcomes
from secondagent.readers.trials import recorded_trial

CASES = Path(__file__).with_name("outcome_cases")
LOGS = Path(__file__).parents[1] / "formats" / "fixtures"
RECORDS = [
    {"id": task, "result": {"reward": reward}, "in": 10, "out": 5}
    for task, reward in zip("abcd", (1.0, 0, True, 1), strict=True)
]
CHOSEN = {"task": "id", "passed": "result.reward", "tokens": "in+out"}


def command(*arguments):
    return CliRunner().invoke(app, ["outcomes", *map(str, arguments)])


def rates(outcomes):
    return {name: system.failure_rate.value for name, system in outcomes.systems.items()}


def test_ten_tasks_all_won_are_a_difference():
    (pair,) = read_outcomes(CASES / "ten-tasks.csv").pairs
    means = pd.read_csv(CASES / "ten-tasks.csv").pivot_table("passed", "task", "system")
    test = stats.ttest_rel(means[pair.b], means[pair.a])
    assert (pair.finding, pair.b_better_on, pair.better) == ("differ", 10, pair.b)
    assert pair.p_value == pytest.approx(test.pvalue)
    assert pair.difference[1:] == pytest.approx(test.confidence_interval())


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.sort_values("task"),
        lambda table: table[:80],
        lambda table: pd.concat([table, table[:60]]),
        lambda table: table[["task", "system", "passed"]],
    ],
    ids=["as it is", "sorted", "in part", "three times", "without amounts"],
)
def test_a_table_that_holds_itself_twice_is_refused_until_its_runs_are_numbered(change):
    table = change(pd.read_csv(CASES / "pasted-twice.csv")).reset_index(drop=True)
    with pytest.raises(ValueError, match="held itself twice"):
        read_outcomes(table)
    numbered = read_outcomes(table.assign(run=table.index))
    assert sum(system.runs for system in numbered.systems.values()) == len(table)


def test_inspects_letters_are_grades():
    assert [*rates(read_outcomes(CASES / "c-and-i.csv")).values()] == pytest.approx([5 / 12, 0.25])


@pytest.mark.parametrize("far", ["XFD1048576", "CA1000000"])
def test_a_far_cell_costs_nothing(far, tmp_path):
    book = openpyxl.load_workbook(CASES / "far-cell.xlsx")
    book.active.move_range("XFD1048576", *(np.array([-48576, -16305]) * (far[0] == "C")).tolist())
    assert book.active[far].value
    book.save(tmp_path / "far.xlsx")
    tracemalloc.start()
    found = read_outcomes(tmp_path / "far.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(system.runs for system in found.systems.values()) == 24
    assert peak < 30e6


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=1).encode(),
        json.dumps(RECORDS).encode("utf-16"),
        gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
        json.dumps({"version": 2, "results": RECORDS}).encode(),
        json.dumps({record["id"]: record for record in RECORDS}).encode(),
        b"ID;Result Reward;in;out;pass\na;1;10;5;0\nb;0;10;5;0\nc;1;10;5;0\nd;1;10;5;0\n",
    ],
    ids=["list", "UTF-16", "packed lines", "within an object", "by key", "table"],
)
def test_any_records_are_read_through_chosen_columns(content, tmp_path):
    (tmp_path / "solo.data").write_bytes(content)
    solo = read_outcomes(tmp_path / "solo.data", columns=CHOSEN).systems["solo"]
    assert (solo.tasks, solo.failure_rate.value, solo.spend.tokens_per_run) == (4, 0.25, 15)


@pytest.mark.parametrize(
    ("content", "columns", "words"),
    [
        (json.dumps(RECORDS), {}, "lacks these columns: task, passed.*--column"),
        (json.dumps(RECORDS), CHOSEN | {"usd": "price"}, "lacks these columns: 'price'"),
        (json.dumps(RECORDS), {"score": "reward"}, "'score' is not one of"),
        (json.dumps([*RECORDS, 1]), CHOSEN, "item 5: a record must be"),
        (json.dumps([*RECORDS, {"id": "e"}]), CHOSEN, "item 5: passed is neither"),
        ('{"a": {"passed": 1}, "a": {"passed": 0}}', {}, "same key twice"),
        ('{"a": {"passed": 1}, "b": {"passed": 0.5}}', {}, "key b: passed"),
        ('{"task": 1, "passed": 1}\n{"task"', {}, "line 2: expected a JSON"),
        ('[{"a":' * 100_000, {}, "nested too deeply"),
        ("task,model,passed\na,x,1\na,y,0\n", {}, "lacks these columns: system"),
        ("task,system,passed,cluster\na,x,1,p\na,y,0,q\n", {}, "lines 2 and 3: .*two clusters"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_doubtful_records_are_refused(content, columns, words, tmp_path):
    (tmp_path / "runs").write_text(content)
    with pytest.raises(ValueError, match=words):
        read_outcomes(tmp_path / "runs", columns=columns)


def test_several_files_are_one_table_and_name_their_systems(tmp_path):
    whole, paths = read_outcomes(EXAMPLE_OUTCOMES), []
    for system, rows in pd.read_csv(EXAMPLE_OUTCOMES).groupby("system"):
        (tmp_path / system).mkdir()
        paths.append(tmp_path / system / "runs.csv")
        rows.drop(columns="system").to_csv(paths[-1], index=False)
    assert read_outcomes(paths).as_dict() == whole.as_dict()
    named = json.loads(command(f"a={paths[0]}", f"b={paths[1]}", "--json").stdout)
    assert named == read_outcomes({"a": paths[0], "b": paths[1]}).as_dict()
    assert named["pairs"][0]["p_value"] == whole.pairs[0].p_value
    assert read_outcomes([EXAMPLE_OUTCOMES, paths[0], paths[1]]).systems == whole.systems
    with pytest.raises(ValueError, match="appear twice and differ"):
        read_outcomes({"a": paths})
    with pytest.raises(ValueError, match="given twice"):
        read_outcomes([paths[0], paths[0]])


def test_the_plot_is_saved_but_never_over_another_file(tmp_path):
    for _ in range(2):
        result = command(EXAMPLE_OUTCOMES, "--plot", tmp_path / "plot.png", "--json")
        assert json.loads(result.stdout)["tasks"] == 60
    found = read_outcomes(EXAMPLE_OUTCOMES)
    assert (tmp_path / "plot.png").read_bytes() == found.plot().png()
    assert "one agent passes 72%" in found.plot().description
    assert Image.open(tmp_path / "plot.png").width > 700
    (tmp_path / "mine.png").write_text("mine")
    assert command(EXAMPLE_OUTCOMES, "--plot", tmp_path / "mine.png").exit_code == 1
    assert (tmp_path / "mine.png").read_text() == "mine"


def test_the_cooperbench_trial_with_its_clusters(public_data):
    runs = pd.read_csv(public_data / "cooperbench" / "all_runs.csv", low_memory=False)
    runs = runs[runs.arm.isin(["flash_solo", "flash_msg"]) & runs.in_validated_set]
    runs = runs[~runs.repo.str.startswith("typst")]  # whose evaluator failed
    chosen = {"task": "repo+task_id+pair", "system": "arm", "run": "repeat"}
    chosen |= {"passed": "both_passed", "usd": "total_cost", "seconds": "duration_s"}
    loose, found = (
        read_outcomes(runs, columns=chosen | more, fail_ungraded=True)
        for more in ({}, {"cluster": "repo+task_id"})
    )
    assert rates(found) == pytest.approx({"flash_solo": 77 / 138, "flash_msg": 121 / 138})
    pair = found.pair("flash_msg", "flash_solo")
    assert (pair.better, pair.a_better_on, pair.b_better_on) == ("flash_solo", 1, 19)
    assert (pair.tasks, len(set(found.clusters))) == (46, 19)
    assert pair.difference == pytest.approx((0.32, 0.14, 0.50), abs=0.035)
    assert pair.difference.low < loose.pair("flash_msg", "flash_solo").difference.low
    assert pair.spend_a.usd_per_run == pytest.approx(1.15, abs=0.01)  # one crash has no cost
    assert pair.spend_b.seconds_per_run == pytest.approx(185, abs=0.5)


def test_the_openhands_trial_from_its_own_files(public_data):
    paths = sorted(public_data.glob("openhands/claude-opus-4-6/*/swe-bench.json"))
    found = read_outcomes(paths, columns={"passed": "resolved", "usd": "cost"})
    assert rates(found) == {"single": 116 / 500, "subagents": 116 / 500}
    (pair,) = found.pairs
    assert (pair.a_better_on, pair.b_better_on, pair.finding) == (20, 20, "close")


def test_costs_that_openhands_did_not_record_do_not_flatter_the_team(public_data):
    paths = sorted(public_data.glob("openhands/claude-sonnet-4-5/*/gaia.json"))
    (pair,) = read_outcomes(paths, columns={"passed": "resolved", "usd": "cost"}).pairs
    assert pair.spend_b.usd_per_run / pair.spend_a.usd_per_run == pytest.approx(0.81, abs=0.005)


def test_inspect_logs_are_named_paired_and_priced_as_the_server_counted():
    logs = [LOGS / "inspect_large.json.gz", LOGS / "inspect_small.eval"]
    with pytest.raises(
        ValueError, match=r"sum-13 .*ModelGenerateError.*Scripted refusal.*--fail-ungraded"
    ):
        read_outcomes(logs)
    found = read_outcomes(logs, fail_ungraded=True)
    assert rates(found) == pytest.approx({"openai/gpt-4.1": 1 / 3, "openai/gpt-4.1-mini": 2 / 3})
    large = found.systems["openai/gpt-4.1"]
    calls = pd.DataFrame(json.loads((LOGS / "ledger.json").read_text())[logs[0].name])
    usd = (2 * (calls.prompt - calls.cached) + 0.5 * calls.cached + 8 * calls.output) / 1e6
    assert (large.k, found.pairs[0].tasks) == (2, 3)
    assert large.spend.tokens_per_run == pytest.approx((calls.prompt + calls.output).mean())
    assert large.spend.usd_per_run == pytest.approx(usd.mean())
    assert large.spend.seconds_per_run > 0
    named = read_outcomes(dict(zip("ab", logs, strict=True)), fail_ungraded=True)
    assert named.systems["a"] == large._replace(name="a")


def test_a_folder_with_a_second_copy_of_a_log_counts_it_once(tmp_path):
    for name in ("one.eval", "two.eval"):
        shutil.copy(LOGS / "inspect_small.eval", tmp_path / name)
    (system,) = read_outcomes(tmp_path, fail_ungraded=True).systems.values()
    assert system.runs == 6


def test_what_a_folder_holds_beside_its_logs_is_named(tmp_path):
    (tmp_path / "tuesday").mkdir()
    for name in ("one.eval", "two.eval", "tuesday/three.eval"):
        shutil.copy(LOGS / "inspect_small.eval", tmp_path / name)
    for name in ("results.csv", ".DS_Store"):
        (tmp_path / name).touch()
    notes = read_outcomes(tmp_path, fail_ungraded=True).notes
    assert sum(note.endswith(": results.csv, tuesday.") for note in notes) == 1


def test_a_slip_in_the_home_folder_is_refused():
    with pytest.raises(ValueError, match="not there"):
        read_outcomes("~no-such-person")


def test_an_unpriced_model_has_no_dollars_and_two_scorers_need_a_choice(tmp_path):
    log = json.loads(gzip.decompress((LOGS / "inspect_large.json.gz").read_bytes()))
    for sample in log["samples"]:
        sample["scores"] = {"strict": {"value": "I"}, "lax": {"value": "C"}}
    (tmp_path / "log.json").write_text(json.dumps(log).replace("gpt-4.1", "home-made"))
    with pytest.raises(ValueError, match="'strict', 'lax'; choose one"):
        read_outcomes(tmp_path / "log.json")
    found = read_outcomes(tmp_path / "log.json", columns={"passed": "lax"})
    (system,) = found.systems.values()
    assert (system.failure_rate.value, system.spend.usd_per_run) == (0, None)
    assert "home-made" in found.notes[0]


def test_designs_that_are_inspect_tasks_of_their_own_are_named_after_them(tmp_path):
    log = json.loads(gzip.decompress((LOGS / "inspect_large.json.gz").read_bytes()))
    for name in ("solo", "team"):
        log["eval"] |= {"task": name, "task_args": {"prompt": f"A long prompt for the {name}"}}
        (tmp_path / f"{name}.json").write_text(json.dumps(log))
    (pair,) = read_outcomes(tmp_path, fail_ungraded=True).pairs
    assert (pair.a, pair.b, pair.tasks) == ("solo", "team", 3)


def test_promptfoo_has_a_system_for_each_provider_and_prompt():
    found = read_outcomes(LOGS / "promptfoo.json.gz", skip_ungraded=True)
    assert [(s.tasks, s.runs, "mini" in s.name) for s in found.systems.values()] == [
        (2, 4, is_mini) for is_mini in (False, False, True, True)
    ]
    assert [*rates(found).values()] == [0, 0, 0.5, 0.5]


def test_a_trials_warnings_reach_the_verdict_and_the_notes():
    trial = recorded_trial("schemes")
    report = read_outcomes(trial).as_dict()
    assert trial.warnings()
    assert all(said in report["verdict"] and said in report["notes"] for said in trial.warnings())


@pytest.mark.parametrize("rows", ["a,1\na,1\nb,1\nb,1", "a,1\nb,0"], ids=["all pass", "no repeat"])
def test_lesson_06_takes_a_file_that_has_no_correlation(rows, tmp_path, capsys):
    (lesson,) = (DATA.parent / "notebooks").glob("06_*.ipynb")
    cells = nbformat.read(lesson, as_version=4).cells
    (code,) = [cell.source for cell in cells if "read_outcomes(my_file)" in cell.source]
    path = tmp_path / "mine.csv"
    path.write_text(f"task,passed\n{rows}")
    exec(code, {"EXAMPLE_OUTCOMES": {"one agent": path}, "read_outcomes": read_outcomes})
    assert "needs repeated tasks" in capsys.readouterr().out


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("column", ["task", "system"])
@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!", "#NAME?"])
def test_a_spreadsheets_error_is_no_name(tmp_path, suffix, column, error):
    table = pd.DataFrame({"task": ["#1", "#2", "#3"], "system": "#A", "passed": True})
    save = table.to_csv if suffix == ".csv" else table.to_excel
    save(file := tmp_path / f"runs{suffix}", index=False)
    assert read_outcomes(file).tasks == 3
    table.loc[1, column] = error
    save(file, index=False)
    with pytest.raises(ValueError, match=f"3: {column} .*error"):
        read_outcomes(file)


def test_cells_that_only_look_filled_are_explained(tmp_path):
    table = pd.DataFrame({"task": "t", "system": ["a", "b"], "passed": True})
    table.set_index(["task", "system"]).to_excel(tmp_path / "merged.xlsx")
    table.map(lambda _: "=1+0").to_excel(tmp_path / "formulas.xlsx", index=False)
    for name in ("merged", "formulas"):
        with pytest.raises(ValueError, match=rf"(?i)(empty|results)\..*{name}"):
            read_outcomes(tmp_path / f"{name}.xlsx")
