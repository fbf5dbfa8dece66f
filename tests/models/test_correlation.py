import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from secondagent.models import correlation as model
from secondagent.readers import experiments

TESTS = experiments.TESTS
inside = st.floats(0.001, 0.999)


def gain(histogram, k=3):
    return model.mean_rate(histogram) / model.subset_distribution(histogram, k)[k // 2 + 1 :].sum()


def test_the_1986_experiment():
    failures, histogram = experiments.student_failures(), experiments.student_histogram()
    assert (failures.sum(), *histogram[:2], histogram[2:].sum()) == (18_962, 983_539, 15_206, 1_255)
    assert model.independence_test(failures, TESTS, 1_255) == pytest.approx(
        (126.77, 100.21), abs=0.005
    )
    all_of = [model.subset_distribution(histogram, k)[k] for k in (2, 3, 5)]
    assert all_of == pytest.approx([1.296e-5, 1.098e-6, 7.79e-9], rel=1e-3)
    assert gain(histogram) == pytest.approx(19.14, abs=0.005)
    assert round(gain(model.failure_distribution(27, failures / TESTS, 0))) == 644
    assert round(model.pooled_correlation(histogram), 3) == 0.018


def test_the_2026_experiment():
    failures, histogram = experiments.agent_failures(), experiments.agent_histogram()
    assert model.independence_test(failures, TESTS, 429) == pytest.approx((115.36, 29.2), abs=0.005)
    wrong = [TESTS * model.mean_rate(histogram) / gain(histogram, k) for k in (1, 3, 5)]
    assert wrong == pytest.approx([387.44, 130.99, 111.4], abs=0.02)
    assert round(gain(model.failure_distribution(48, failures / TESTS, 0))) == 1_254


@given(inside, inside, st.integers(1, 60))
def test_the_distribution_is_scipys_beta_binomial(rate, rho, versions):
    spread = 1 / rho - 1
    expected = stats.betabinom.pmf(
        range(versions + 1), versions, rate * spread, (1 - rate) * spread
    )
    assert model.failure_distribution(versions, rate, rho) == pytest.approx(expected, rel=1e-7)
    assert model.all_fail(rate, rho, versions) == pytest.approx(expected[-1], rel=1e-7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate", [0, 0.2, 1])
def test_the_ends_of_the_correlation_are_independence_and_copies(rate):
    binomial = stats.binom.pmf(range(4), 3, rate)
    for rho in (0, 1e-15):
        assert model.failure_distribution(3, rate, rho) == pytest.approx(binomial)
    assert model.failure_distribution(3, rate, 1).tolist() == [1 - rate, 0, 0, rate]
    expected = np.array([[rate, rate**3], [rate, rate]])
    assert model.all_fail(rate, [[0], [1]], [1, 3]) == pytest.approx(expected)


def test_subsets_match_trying_every_subset():
    failed = np.random.default_rng(0).random((200, 6)) < np.linspace(0, 1, 200)[:, None] ** 2
    histogram = np.bincount(failed.sum(axis=1), minlength=7)
    counts = [failed[:, team].sum(axis=1) for team in itertools.combinations(range(6), 3)]
    expected = np.bincount(np.ravel(counts)) / np.size(counts)
    assert model.subset_distribution(histogram, 3) == pytest.approx(expected)
    pairs = np.hstack([failed[:, pair].T for pair in itertools.permutations(range(6), 2)])
    assert model.pooled_correlation(histogram) == pytest.approx(np.corrcoef(pairs)[0, 1])


@given(st.floats(0.01, 0.9), st.floats(0.01, 0.9))
def test_both_estimates_recover_the_correlation_of_the_model(rate, rho):
    exact = model.failure_distribution(9, rate, rho)
    assert model.pooled_correlation(exact) == pytest.approx(rho)
    assert model.fitted_correlation(exact) == pytest.approx(rho, rel=1e-4)


def test_votes_and_effective_opinions():
    assert model.vote_failure(0.1, 0, [1, 2, 3]) == pytest.approx([0.1, 0.1, 0.028])
    mean_of_five = stats.betabinom(5, 1, 2).var() / 25
    assert model.effective_opinions(0.25, 5) == pytest.approx(2 / 9 / mean_of_five)


def test_the_simulation_has_the_distribution_of_drawing_every_failure():
    rng, runs, inputs = np.random.default_rng(5), 3_000, 40
    difficulty = rng.beta(0.2 * 3, 0.8 * 3, (runs, inputs, 1))
    failures = (rng.random((runs, inputs, 4)) < difficulty).sum(axis=2)
    slow = (failures[..., None] == np.arange(5)).sum(axis=1)
    quick = np.array([model.simulate_coincidences(4, inputs, 0.2, 0.25, rng) for _ in range(runs)])
    assert np.all(quick.sum(axis=1) == inputs)
    assert stats.ks_2samp(slow, quick, method="asymp").pvalue.min() > 0.001
    assert np.cov(quick.T) == pytest.approx(np.cov(slow.T), abs=1.2)


def test_a_billion_inputs_need_no_more_memory_than_a_thousand():
    def peak(tests):
        tracemalloc.start()
        assert model.simulate_coincidences(27, tests, 0.0007, 0.018, rng=1).sum() == tests
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1_000) * 1.5 > peak(10**9)


@pytest.mark.parametrize("estimate", [model.pooled_correlation, model.fitted_correlation])
@pytest.mark.parametrize("histogram", [[5, 0, 0], [0, 0, 5], [3, 4]])
def test_a_histogram_with_no_correlation_to_measure_is_refused(estimate, histogram):
    with pytest.raises(ValueError, match=r"^histogram needs"):
        estimate(histogram)


def test_the_most_versions_keep_the_binomials_precision():
    versions = model.MOST_VERSIONS
    expected = stats.binom.pmf(range(versions + 1), versions, 0.3)
    assert np.allclose(model.failure_distribution(versions, 0.3, 0), expected, 1e-7, 1e-200)
