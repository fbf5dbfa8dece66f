import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondagent.models import seams
from secondagent.models.billing import Cache, Job, Prices, bill
from secondagent.models.meter import Meter
from secondagent.models.topologies import DESIGNS, Setting, compare, plan, run
from secondagent.readers.course import table

RUNS = 200_000
shares = st.floats(0, 1)
TIERED = Prices(3, 15, 3.75, 0.3, long_after=100_000, long=Prices(6, 22.5, 7.5, 0.6))


def test_false_consensus_by_hand():
    assert seams.false_consensus(0.1, 0, 3) == pytest.approx(1 / 730)
    assert seams.false_consensus(0.1, 1, 3) == pytest.approx(0.1)


def test_survival_matches_a_simulation_of_each_hand_over():
    chance = np.random.default_rng(0).random((4, RUNS, 3))
    dropped, altered, opened = chance[0] < 0.1, chance[1] < 0.2, chance[2] < 0.6
    listed = chance[3, :, 0] > 0.15
    prose, numbered = ~(dropped | altered).any(1), listed & ~(altered & ~opened).any(1)
    assert seams.survives_prose(3, 0.1, 0.2) == pytest.approx(prose.mean(), abs=0.004)
    assert seams.survives_list(3, 0.2, 0.6, 0.15) == pytest.approx(numbered.mean(), abs=0.004)
    assert seams.survives_list(0, 0.2, 0.6, 0.15) == 1


@pytest.mark.parametrize(
    "meter", [Meter(), Meter(window=60_000, expired=0.2), Meter(prices=TIERED)]
)
def test_the_meter_gives_the_bill_of_each_length(meter):
    turns = [0, 1, 2.5, 16, 33, 75, 99, 141.5, 333]
    exact = [
        bill(Job(turns=n, workers=0), meter.prices, Cache(meter.expired), compact_at=meter.window)
        for n in turns
    ]
    found = meter.agent(turns)
    assert found.dollars == pytest.approx([each.total for each in exact])
    assert found.tokens == pytest.approx([each.sent for each in exact])


def test_a_supervisor_with_nothing_to_coordinate_costs_what_lesson_two_says():
    exact = bill(Job(turns=40, workers=5, shared=0.25), Meter().prices, Cache())
    found = run("supervisor", Setting(turns=40, coupling=0.25, joining=0, leading=0), agents=5)
    assert (found.dollars, found.tokens) == pytest.approx((exact.total, exact.sent))
    assert found.minutes == pytest.approx((16 + 6) * 12 / 60)


def test_every_worker_is_paid_for_joining_but_they_are_waited_for_once():
    free = Setting(turns=40, coupling=0.25, joining=0, leading=0)
    before, after = (run("supervisor", s, 5) for s in (free, free.but(joining=4, leading=10)))

    def dollars(turns):
        return bill(Job(turns=turns, workers=0), Meter().prices, Cache()).total

    extra = 5 * (dollars(20) - dollars(16)) + dollars(10)
    assert after.dollars - before.dollars == pytest.approx(extra)
    assert after.minutes - before.minutes == pytest.approx(14 * 12 / 60)
    assert after.success == before.success


def test_workers_may_be_billed_at_prices_of_their_own():
    free = Meter(prices=Prices(0, 0, 0, 0))
    lead_alone = run("supervisor", Setting(worker_meter=free))
    workers_alone = run("supervisor", Setting(meter=free, worker_meter=Meter()))
    both = run("supervisor", Setting())
    assert 0 < lead_alone.dollars < workers_alone.dollars
    assert lead_alone.dollars + workers_alone.dollars == pytest.approx(both.dollars)
    assert lead_alone.success == both.success


def test_a_pipeline_waits_for_each_stage_to_join():
    free = Setting(joining=0, catch=0, false_alarm=0)
    before, after = (run("pipeline", s, 3).minutes for s in (free, free.but(joining=5)))
    assert after - before == pytest.approx(3 * 5 * 12 / 60)


def test_the_defaults_stay_within_the_intervals_of_the_runs_that_they_were_fitted_to():
    teams = table("cooperbench_sizes").loc["supervisor"].query("agents > 2")
    for real in teams.itertuples():
        job = Setting(turns=real.solo_turns, coupling=0.5)
        team, alone = run("supervisor", job, real.agents - 1), run("one agent", job)
        assert real.cost_low < team.dollars / alone.dollars < real.cost_high
        assert real.time_low < team.minutes / alone.minutes < real.time_high


def test_a_decision_crosses_the_average_distance_between_stages():
    distances = [b - a for a, b in itertools.combinations(range(5), 2)]
    found = plan("pipeline", Setting(turns=100, coupling=0.5), agents=5)
    assert found.handovers == pytest.approx(4 + 5 * 0.8 * np.mean(distances))


def test_the_review_loop_matches_a_simulation():
    setting = Setting(catch=0.7, false_alarm=0.2, rho=0.8, remarks=0.5).failing(0.3)
    rng = np.random.default_rng(1)
    size = 1 / 0.4 - 1
    first, second = rng.random((2, RUNS)) < rng.beta(0.3 * size, 0.7 * size, RUNS)
    sent_back = rng.random(RUNS) < np.where(first, 0.7, 0.2)
    found = run("reviewer", setting)
    assert 1 - found.success == pytest.approx(np.where(sent_back, second, first).mean(), abs=0.004)
    assert found.minutes == pytest.approx((100 + 50 * sent_back.mean() + 16) / 5, abs=0.05)


def test_expert_and_swarm_by_hand():
    setting = Setting(turns=10, coupling=1, crowding=0, slip=0.01, asks=0.2)
    warm = (28_000 * 3.75 + 162_000 * 0.3 + 4_000 * 15) / 1e6
    cold_turn = (19_000 * 3.75 + 400 * 15) / 1e6
    assert run("expert", setting)[1:] == pytest.approx((0.2 * warm + 2 * cold_turn, 2.4, 0.99**18))
    expected = warm + 1.5 * cold_turn, 2.3, 0.99**9 * 0.98**1.5
    assert run("swarm", setting, agents=2)[1:] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("design", "job", "stakes"),
    [
        ("one agent", {"turns": 6}, (20, 0.1)),
        ("reviewer", {"turns": 30, "coupling": 0.7}, (200, 0.1)),
        ("pipeline", {"coupling": 0.05}, (200, 0.1)),
        ("supervisor", {"coupling": 0}, (20, 0.1)),
        ("expert", {"turns": 30}, (2, 0)),
        ("swarm", {"turns": 50, "coupling": 0.25, "confusion": 0.6}, (20, 0.1)),
    ],
)
def test_every_design_wins_somewhere(design, job, stakes):
    outcomes = compare(Setting(**job))
    failure_cost, minute_cost = stakes
    totals = {
        name: found.dollars + minute_cost * found.minutes + failure_cost * (1 - found.success)
        for name, found in outcomes.items()
    }
    assert min(totals, key=totals.get) == design


@given(st.floats(1, 300), shares, shares, shares, shares, st.integers(2, 12))
def test_coupling_never_helps_and_outcomes_stay_possible(turns, coupling, p, loss, rho, agents):
    setting = Setting(turns, [coupling / 2, coupling], loss=loss, rho=rho).failing(p)
    outcomes = compare(setting, agents)
    assert outcomes["one agent"].success == pytest.approx(1 - p)
    for outcome in outcomes.values():
        looser, tighter = np.broadcast_to(outcome.success, 2)
        assert 0 <= tighter <= looser + 1e-12 <= 1 + 1e-12
        assert np.all(np.asarray(outcome.dollars) > 0)


@pytest.mark.parametrize("design", DESIGNS)
def test_arrays_give_what_single_jobs_give(design):
    together = run(design, Setting(turns=[5, 120], coupling=[0.6, 0.1]))
    apart = [run(design, Setting(turns=5, coupling=0.6)), run(design, Setting(turns=120))]
    assert np.array(together) == pytest.approx(np.transpose(apart))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Setting(coupling=1.2), "coupling"),
        (lambda: Setting(turns=0), "turns"),
        (lambda: Setting(turns=1e9), "turns"),
        (lambda: Setting(slip=float("nan")), "slip"),
        (lambda: Setting(weaker=0.5), "weaker"),
        (lambda: Setting(joining=-1), "joining"),
        (lambda: Setting(leading=1e9), "leading"),
        (lambda: Meter(window=5_000), "window"),
        (lambda: run("committee", Setting()), "design"),
        (lambda: run("pipeline", Setting(), agents=1), "agents"),
        (lambda: seams.chain(0.1, -1), "steps"),
    ],
)
def test_an_impossible_value_is_refused_by_name(call, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call()
