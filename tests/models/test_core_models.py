"""Tokens, spawning, review time and overlapping labels, against answers found another way."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from secondagent.models import overlap, review, spawning, tokens
from secondagent.readers.mast import label_shares, rebuilt_release

shares, sizes, amounts = st.floats(0, 1), st.integers(1, 50), st.integers(0, 10**6)


def test_the_worked_fanout():
    assert tokens.fanout_tokens(8_000, 60_000, 1_500, [1, 4], 0.3).tolist() == [68_000, 152_000]
    assert tokens.lead_context(8_000, 60_000, 1_500, [1, 4]).tolist() == [68_000, 14_000]


@given(amounts, amounts, amounts, st.integers(2, 50), shares)
def test_a_team_costs_the_sum_of_its_contexts(brief, work, summary, agents, shared):
    context = brief + work * shared + work * (1 - shared) / agents + summary
    total = tokens.fanout_tokens(brief, work, summary, agents, shared)
    assert type(total) is float
    assert total == pytest.approx(agents * context)


@pytest.mark.parametrize("helpers", [0.5, 0.9, 1.3])
def test_the_size_of_a_run_matches_a_simulation_round_by_round(helpers):
    rng, cap = np.random.default_rng(1), 30
    active = total = np.ones(100_000, int)
    for _ in range(cap):
        active = rng.poisson(helpers * active * (total <= cap))
        total = total + active
    simulated = [np.mean(total > size) for size in (1, 5, cap)]
    assert spawning.chance_of_more_than([1, 5, cap], helpers) == pytest.approx(simulated, abs=0.006)
    assert spawning.mean_agents(helpers, cap) == pytest.approx(total.clip(max=cap).mean(), rel=0.02)


def test_a_distant_cap_changes_nothing_below_one_helper_each():
    assert spawning.mean_agents(0.9, cap=20_000) == pytest.approx(spawning.mean_agents(0.9))
    assert spawning.mean_agents(1) == math.inf


def test_drawn_runs_are_trees_with_the_exact_mean_size():
    runs = [spawning.largest_run(0.7, 1, 20, seed) for seed in range(1_500)]
    assert all(np.all(parents <= np.arange(len(parents))) for parents in runs)
    mean = np.mean([len(parents) + 1 for parents in runs])
    assert mean == pytest.approx(spawning.mean_agents(0.7, 20), rel=0.1)


def test_amdahl_and_gustafson_give_the_reference_values():
    serial = [0.004, 0.008]
    assert review.amdahl_speedup(serial, 1024) == pytest.approx([201.099764, 111.498258])
    assert review.gustafson_speedup(serial, 1024) == pytest.approx([1019.908, 1015.816])
    assert review.amdahl_speedup(35 / 40, 10**9) == pytest.approx(8 / 7)


def usl_speedup(serial, crosstalk, agents):
    return agents / (1 + (serial + crosstalk * agents) * (agents - 1))


def test_the_scalability_law_fits_the_published_benchmark():
    load = [1, 18, 36, 72, 108, 144, 216]
    measured = [64.9, 995.9, 1652.4, 1853.2, 1828.9, 1775.0, 1702.2]
    fitted, _ = curve_fit(
        lambda n, a, b, scale: scale * usl_speedup(a, b, n), load, measured, [0.03, 1e-4, 90]
    )
    assert fitted == pytest.approx([0.0277285, 0.000104365, 89.99523], rel=1e-3)
    assert review.usl_peak(*fitted[:2]) == pytest.approx(96.5196, rel=1e-3)


@given(st.integers(1, 100), st.integers(0, 100), sizes, st.integers(0, 9))
def test_elapsed_time_is_the_scalability_law_plus_a_cost_for_each_pair(work, read, agents, diff):
    alone = work + read
    by_law = alone / usl_speedup(read / alone, diff / alone, agents)
    pairs = len([*itertools.combinations(range(agents), 2)])
    assert review.elapsed(work, read, agents, diff, 2) == pytest.approx(by_law + 2 * pairs)


@given(st.lists(st.integers(0, 4), min_size=3, max_size=3), st.integers(0, 3))
def test_overlap_bounds_are_the_extremes_of_every_possible_labelling(counts, split):
    traces = min(4, sum(counts))
    ways = itertools.product(*(itertools.combinations(range(traces), n) for n in counts))
    possible = [way for way in ways if len(set().union(*way)) == traces]
    touched = [len(set().union(*way[:split])) for way in possible]
    cleared = [traces - len(set().union(*way[split:])) for way in possible]
    arguments = counts[:split], counts[split:], traces
    assert overlap.touched(*arguments) == (min(touched), max(touched))
    assert overlap.cleared(*arguments) == (min(cleared), max(cleared))


def test_the_mast_tables_add_up_to_the_published_categories():
    categories = 100 * label_shares().groupby(lambda mode: mode[0]).sum()
    published = [
        [37.17, 31.41, 31.41],
        [41.77, 36.94, 21.3],
        [44.2, 32.3, 23.5],
        [36.94, 33.11, 29.96],
    ]
    assert pytest.approx(np.array(published), abs=0.2) == categories.to_numpy().T
    assert rebuilt_release().counts.sum() == 1_899 + 1_702 + 1_540
