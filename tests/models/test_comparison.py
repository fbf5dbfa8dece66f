from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from secondagent.models import power, resampling
from secondagent.models.comparison import bootstrap_test, holm, paired_test, sign_test, t_test
from secondagent.models.outcome_statistics import Runs, compare, in_full
from tools import calibration


def gap_test(gaps):
    return bootstrap_test(np.array(gaps, float)).p_value


def mcnemar(wins, losses):
    return stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1


@given(*[st.integers(0, 60)] * 3)
def test_the_paired_test_is_the_exact_binomial_on_the_disagreements(wins, losses, ties):
    a = [True] * wins + [False] * losses + [True] * ties + [False]
    b = [0] * wins + [1] * losses + [1] * ties + [0]
    assert paired_test(a=a, b=b) == pytest.approx((wins, losses, mcnemar(wins, losses)))
    assert gap_test(np.subtract(a, b)) == pytest.approx(mcnemar(wins, losses))


def test_a_million_disagreements_do_not_overflow():
    assert sign_test(501_000, 499_000) == pytest.approx(mcnemar(501_000, 499_000))


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ([1, 0], [1], "equally long"),
        ([], [], "^a must"),
        ([1, np.nan], [1, 0], "^a must"),
        ([1, 0], [1, None], "^b must"),
        ([1, 0], [1, 0.5], "^b must"),
        (["pass"], [1], "^a must"),
        ([[1]], [[1]], "^a must"),
    ],
)
def test_results_that_are_not_passes_and_failures_are_refused(a, b, words):
    with pytest.raises(ValueError, match=words):
        paired_test(a, b)


@pytest.mark.parametrize("gaps", [[0.4] * 10, [0.2, 0.6, 1, 0.8] * 5, [0.5] * 60, [0.5] * 2])
def test_the_gap_test_matches_the_closed_form_when_no_task_is_lost(gaps):
    assert gap_test(gaps) == pytest.approx(2 / np.prod(np.add(1, gaps)), rel=0.06)


def test_the_gap_test_matches_drawn_weights():
    gaps = np.array([0.6] * 9 + [0.2] * 7 + [-0.4] * 4 + [0] * 5)
    weights = np.random.default_rng(0).exponential(size=(100_000, len(gaps) + 1))
    drawn = 2 * np.mean(weights @ np.append(gaps, -1) <= 0)
    assert gap_test(gaps) == gap_test(-gaps) == pytest.approx(drawn, rel=0.06)


def test_holm_on_a_worked_example():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


@pytest.mark.parametrize(("hits", "tasks"), [(0, 1), (0, 30), (8, 32), (5, 5), (3, 100_000)])
def test_passes_and_failures_give_the_clopper_pearson_interval(hits, tasks):
    found = resampling.mean_interval(np.arange(tasks) < hits)
    assert found == pytest.approx((hits / tasks, *stats.binomtest(hits, tasks).proportion_ci()))


@pytest.mark.parametrize(("hits", "tasks"), [(8, 32), (3, 100_000), (30_000, 100_000)])
def test_resampling_reaches_the_same_interval(hits, tasks):
    found = resampling.mean_interval(np.arange(tasks) < hits, clusters=np.arange(tasks))
    low, high = stats.binomtest(hits, tasks).proportion_ci()
    assert found[1:] == pytest.approx((low, high), abs=0.04 * (high - low))


def test_many_tasks_that_all_differ_give_the_normal_interval():
    values = np.random.default_rng(0).random(20_000)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert resampling.mean_interval(values)[1:] == pytest.approx(
        (low, high), abs=0.05 * (high - low)
    )


def test_the_clustered_t_test_is_the_jackknife():
    rng = np.random.default_rng(0)
    gaps, clusters = rng.uniform(-0.5, 1, 50), rng.integers(9, size=50)
    moved = [gaps[clusters != left_out].mean() - gaps.mean() for left_out in range(9)]
    error = np.sqrt(8 / 9 * np.sum(np.square(moved)))
    assert t_test(gaps, 0, clusters).p_value == pytest.approx(
        2 * stats.t(8).sf(gaps.mean() / error)
    )


@given(st.integers(1, 25), st.integers(1, 6), st.integers(1, 6), st.booleans(), st.integers(0, 999))
def test_the_interval_agrees_with_the_verdict(tasks, runs_a, runs_b, clustered, seed):
    rng = np.random.default_rng(seed)
    cluster = rng.integers(8, size=tasks) if clustered else None
    systems = {
        name: Runs(np.arange(tasks).repeat(runs), rng.random(tasks * runs) < rate, cluster=cluster)
        for name, runs, rate in (("a", runs_a, 0.6), ("b", runs_b, 0.2))
    }
    (pair,) = compare(systems, [("a", "b")])
    assert (pair.finding == "differ") == (not pair.difference.low <= 0 <= pair.difference.high)


def test_many_tasks_that_all_agree_leave_room_for_doubt():
    runs = Runs(np.arange(5_000), np.arange(5_000) % 2 == 0)
    systems = {"a": runs, "b": runs}
    pair = in_full(*compare(systems, [("a", "b")]), systems)
    assert pair.difference.high == pytest.approx(1 - 0.025 ** (1 / 5_000), rel=0.1)
    assert 0.99 < pair.error_correlation.low < pair.error_correlation.value == 1


def test_a_percentile_has_the_interval_of_the_order_statistics():
    values = np.arange(1.0, 201)
    low, high = stats.quantile_test(values, p=0.95).confidence_interval()
    assert resampling.p95(values, np.ones(200), 200) == (190, low, high)
    assert resampling.p95(values[:71], np.ones(71), 71).high == np.inf
    assert resampling.p95(values[:72], np.ones(72), 72).high == 72


def test_the_most_losses_are_those_that_the_test_allows():
    seen = np.arange(3_000)
    allowed = power.most_losses(seen)
    assert (sign_test(allowed + 1, seen - allowed - 1) >= 0.05).all()
    assert (sign_test(allowed[6:], (seen - allowed)[6:]) < 0.05).all()


def test_power_and_leads_against_every_possible_trial():
    tallies = [(w, lost) for w, lost in product(range(21), repeat=2) if w + lost <= 20]
    wins, losses = np.array(tallies).T
    chances = stats.multinomial(20, [0.3, 0.05, 0.65]).pmf(np.c_[wins, losses, 20 - wins - losses])
    won = (wins > losses) & (sign_test(wins, losses) < 0.05)
    assert power.chance_to_win([5, 20], 0.3, 0.05) == pytest.approx([0, chances @ won])
    leads, every, winning, losing = power.possible_leads(20, 0.3, 0.05)
    assert losing.sum() == pytest.approx(power.chance_to_win(20, 0.05, 0.3))
    assert leads @ every == pytest.approx(20 * 0.25)
    assert leads @ winning == pytest.approx((wins - losses) @ (chances * won))


@pytest.mark.parametrize(("fixes", "breaks"), [(0.15, 0.05), (0.3, 0), (0.1, 0.08), (0.5, 0.2)])
def test_the_quick_estimate_of_tasks_is_near_the_exact_one(fixes, breaks):
    needed = power.tasks_needed(fixes, breaks)
    before, after = power.chance_to_win([needed - 1, needed], fixes, breaks)
    assert before < 0.8 <= after
    gap = fixes - breaks
    assert 0.95 < power.tasks_for_gap(gap, fixes + breaks - gap**2) / needed < 1.3


def test_peeking_against_simulated_trials():
    steps = np.random.default_rng(0).choice([1, -1, 0], (10_000, 100), p=[0.15, 0.15, 0.7])
    wins, losses = ((steps == side).cumsum(axis=1)[:, 9::10] for side in (1, -1))
    fooled = (sign_test(wins, losses) < 0.05).any(axis=1).mean()
    assert power.false_finding(100, 10, 0.3)[-1] == pytest.approx(fooled, abs=0.008)
    once = power.false_finding(100, 100, 0.3)[-1]
    assert once == pytest.approx(2 * power.chance_to_win(100, 0.15, 0.15))


def test_the_best_of_equals_by_hand():
    assert power.best_of_equals(1, 32, 0.3) == pytest.approx(0.3)
    assert power.best_of_equals(3, 1, 0.5) == pytest.approx(7 / 8)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: power.chance_to_win(0, 0.1, 0.1), "tasks"),
        (lambda: power.chance_to_win(9, 0.7, 0.7), "fixes and breaks"),
        (lambda: power.tasks_needed(0.1, 0.1), "fixes"),
        (lambda: power.false_finding(9, 0, 0.1), "every"),
        (lambda: resampling.mean_interval([1.5]), "values"),
    ],
)
def test_impossible_arguments_are_named(call, name):
    with pytest.raises(ValueError, match=name):
        call()


def test_intervals_cover_and_equal_systems_are_seldom_parted():
    studies = [calibration.study(calibration.EQUAL[number], trials=50) for number in (1, 5, 7)]
    shares = {name: np.mean([study[name] for study in studies]) for name in studies[0]}
    assert shares.pop("Found") <= 0.08  # 5%, and the noise of so few trials
    del shares["t-test"]
    assert min(shares.values()) >= 0.92, shares


@pytest.mark.parametrize("case", calibration.UNEQUAL[:3], ids=lambda case: case.name)
def test_equal_runs_have_the_power_of_a_paired_t_test(case):
    study = calibration.study(case, trials=30)
    assert study["Found"] >= study["t-test"] - 0.1 > 0.2
