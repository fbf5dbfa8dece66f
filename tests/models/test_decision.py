from dataclasses import replace

import numpy as np
import pytest

from secondagent.models import topologies
from secondagent.models.billing import Prices
from secondagent.models.costs import costs
from secondagent.models.decision import Decision, middle
from secondagent.models.inputs import FIGURES, INPUTS, METERED
from secondagent.models.scenario import Design, Scenario, key_of
from secondagent.readers.scenario import worked_case
from secondagent.reports import verdict

SURVEY, LETTERS = worked_case("price_survey"), worked_case("customer_letters")
REFACTORING, SEARCH = worked_case("refactoring"), worked_case("wide_search")
JOBS = 300_000


def certain(scenario, **ranges):
    return scenario.but(**scenario.likely | ranges)


@pytest.mark.parametrize(("budget", "limit"), [(3.5, 1), (5, 2), (100, 3)])
def test_one_agent_matches_a_simulation_of_jobs(budget, limit):
    rng = np.random.default_rng(2)
    size = 1 / 0.35 - 1
    hardness = rng.beta(0.35 * size, 0.65 * size, JOBS)
    open_, tries, escaped = np.ones(JOBS, bool), np.zeros(JOBS), np.zeros(JOBS)
    for _ in range(limit):
        tries += open_
        wrong = rng.random(JOBS) < hardness
        caught = wrong & (rng.random(JOBS) < 0.7)
        escaped += open_ & wrong & ~caught
        open_ &= caught
    person = np.mean(35 * tries + 300 * open_)
    runs, load = 1 + 0.5 * (tries.mean() - 1), 8 * person / (80 * 60)
    first = topologies.run("one agent", topologies.Setting(turns=80))
    expected = (
        runs * first.dollars,
        runs * 16 + person / (1 - load),
        person,
        np.mean(escaped + 0.03 * open_),
    )
    found = costs(REFACTORING, budget=budget)["One agent"]
    assert found[:4] == pytest.approx(expected, rel=0.01)
    stakes = 1, 10 / 60, 90 / 60, 400
    assert found.total == pytest.approx(np.dot(expected, stakes), rel=0.01)


def test_a_team_is_the_simulators_when_nobody_reviews():
    case = SEARCH.but(review_minutes=0, person_catch=0)
    setting = topologies.Setting(turns=240, coupling=0.03, clash=0.02).failing(0.4)
    run = topologies.run("supervisor", setting, 6)
    found = costs(case)["Six read-only workers"]
    assert found[:4] == pytest.approx((run.dollars, run.minutes, 0, 1 - run.success))


def test_parallel_parts_add_to_the_review():
    found = costs(REFACTORING, person_catch=0)["Four parallel writers"]
    assert found.person == pytest.approx(35 + 3 * 2 + 6 * 0.5)


def test_a_checker_on_risky_jobs_costs_and_helps_only_there():
    one, every, risky, _ = costs(LETTERS, risky_failures=1, false_alarm=0, rework=0).values()
    assert one.escaped == pytest.approx(0.02)
    assert risky.escaped == pytest.approx(every.escaped)
    assert risky.dollars - one.dollars == pytest.approx(0.15 * (every.dollars - one.dollars))


def test_draws_have_the_stated_range_and_do_not_move_with_other_inputs():
    drawn = Decision(REFACTORING).inputs
    for key in ("defect_cost", "failure", "crowding"):
        given = REFACTORING[key]
        expected = pytest.approx((given.low, given.value, given.high), rel=0.01, abs=0.01)
        assert tuple(np.quantile(drawn[key], [0.025, 0.5, 0.975])) == expected
    assert np.array_equal(Decision(REFACTORING.but(turns=9)).inputs["failure"], drawn["failure"])
    crossed = np.corrcoef([*drawn.values()]) - np.eye(len(drawn))
    assert np.abs(crossed).max() < 0.07


def test_designs_meet_the_same_draws():
    twins = tuple(Design(name, "reviewer") for name in "ab")
    totals = Decision(replace(REFACTORING, designs=twins), draws=200).totals
    assert totals["a"].std() > 10
    assert np.array_equal(totals["a"], totals["b"])


@pytest.mark.parametrize(
    ("case", "best"),
    [
        (SURVEY, "One agent"),
        (LETTERS, "Check where money is mentioned"),
        (REFACTORING, "One writer and a reviewer"),
        (SEARCH, "Six read-only workers"),
    ],
)
def test_each_flip_of_a_worked_case_is_real_and_sharp(case, best):
    decision = Decision(case)
    assert decision.best == best
    assert len(decision.flips) >= 3
    for key, at, winner, within, _ in decision.flips[:5]:
        given = case[key]
        assert Decision(case.but(**{key: at})).best == winner != best
        nearer = np.median([given.value, at * (1.1 if at < given.value else 0.9), at])
        assert not at or Decision(case.but(**{key: nearer})).best == best
        assert within == (given.low <= at <= given.high)


def test_the_worth_of_the_only_doubt_is_the_average_regret():
    decision = Decision(certain(REFACTORING, catch=[0.1, 0.4, 0.75]))
    totals = np.array([*decision.totals.values()])
    regret = totals.mean(axis=1).min() - totals.min(axis=0).mean()
    assert regret > 0.1
    assert decision.measurements == [("catch", pytest.approx(8 * regret, rel=0.03))]


def test_a_doubt_that_straddles_the_border_outranks_a_wider_one():
    case = certain(REFACTORING, catch=[0.1, 0.4, 0.75], review_minutes=[15, 35, 80])
    decision = Decision(case)
    assert not decision.settled
    assert decision.measurements[0].key == "catch"


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (SURVEY.but(by_hand_minutes=5), "by hand"),
        (SURVEY.but(jobs_per_month=1_000), "No design fits"),
        (SURVEY.but(budget=3, upkeep=0), "a trial"),
        (SURVEY.but(budget=0), "by hand"),
    ],
)
def test_limits_and_working_by_hand_reach_the_headline(case, words):
    assert words in verdict.headline(Decision(case, draws=200))


def test_a_range_that_includes_a_loss_prints_it():
    decision = Decision(REFACTORING)
    loss = -middle(decision.saving("One agent")).low
    assert f"−${loss:.2f} to" in " ".join(verdict.reasons(decision))


def test_no_ranges_claim_no_confidence():
    decision = Decision(certain(SURVEY))
    assert "No input has a range" in " ".join(verdict.summary(decision))
    assert verdict.measure_next(decision) == ""


@pytest.mark.filterwarnings("error")
def test_costs_stay_finite_at_the_limits_of_every_input():
    designs = [Design(t, t, 3 if t in topologies.SIZED else None) for t in topologies.DESIGNS[1:]]
    case, rng = replace(LETTERS, designs=designs), np.random.default_rng(3)
    ends = {key: rng.choice(INPUTS[key].bounds, 500) for key in case.likely if key not in METERED}
    for found in costs(case, **ends).values():
        assert np.all(np.isfinite(found.total) & (found.total >= 0))
        assert np.all((found.escaped >= 0) & (found.escaped <= 1 + 1e-9))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gain", [0, -0.05, [-0.1, 0, 0.1], [-0.2, -0.1, -0.05], [0.02, 0.1, 0.2]])
def test_a_gain_of_either_sign_can_flip_the_verdict(gain):
    designs = (Design("Team", "reviewer", tried=True),)
    case = replace(REFACTORING, designs=designs, inputs=REFACTORING.inputs | {"trial_gain": gain})
    decision = Decision(case, draws=200)
    [flip] = [flip for flip in decision.flips if flip.key == "trial_gain"]
    assert 0 < flip.at < 0.1
    assert decision.trial is None


def test_naming_the_risky_jobs_does_not_change_how_often_two_tries_both_fail():
    # With this budget one agent has two tries, and a person who catches everything counts them.
    whole = REFACTORING.but(budget=5, person_catch=1, hand_failure=1)
    split = whole.but(risky_jobs=0.3, risky_failures=0.55)
    both = 0.35**2 + 0.35 * 0.35 * 0.65
    assert [costs(case)["One agent"].escaped for case in (whole, split)] == pytest.approx(
        [both] * 2
    )


def measured(value, spread=0.1):
    ends = {"low": value * (1 - spread), "high": value * (1 + spread)}
    return {"value": value, **ends, "measured": "a trial"}


def wholly_measured(rates=(0.3, 0.2), **changes):
    """One agent and a design for each further rate, with no topology and no turns."""
    names = ["A", "B", "C"][: len(rates) - 1]
    inputs = {"jobs_per_month": 100, "review_minutes": 5, "by_hand_minutes": 60}
    inputs |= {"defect_cost": 100, "budget": 10}
    for start, rate in zip(["", *(f"{name}." for name in names)], rates, strict=True):
        figures = {"failure": rate, "run_dollars": 1, "run_seconds": 120}
        inputs |= {start + key: measured(value) for key, value in figures.items()}
    return Scenario("A job", inputs | changes, [Design(name) for name in names])


def random_case(rng, simulated):
    case = wholly_measured(rng.uniform(0.02, 0.8, 4))
    wide = {"review_minutes": 5, "by_hand_minutes": 20, "defect_cost": 40, "budget": 3}
    wide |= {"jobs_per_month": 200, "A.run_dollars": 1, "B.run_dollars": 1, "A.run_seconds": 300}
    values = {key: usual * rng.lognormal(0, 1) for key, usual in wide.items()}
    case = case.but(**{key: measured(value, 0.5) for key, value in values.items()})
    if rng.random() < 0.3:
        case = case.but(risky_jobs=0.3, risky_failures=0.6)
    if simulated:
        designs = (*case.designs, Design("D", "supervisor", 3), Design("E", "reviewer"))
        case = replace(case.but(turns=[10, 20, 40]), designs=designs)
    return case


def test_every_flip_gives_the_verdict_that_it_names_at_the_value_that_it_prints():
    rng, winners = np.random.default_rng(0), set()
    for place in range(16):
        decision = Decision(random_case(rng, simulated=place % 2), 200)
        for flip in decision.flips:
            printed = verdict.amount(flip.key, flip.at).split()[0]
            value = float(printed.strip("$%×").replace(",", "")) / (100 if "%" in printed else 1)
            assert Decision(decision.scenario.but(**{flip.key: value})).best == flip.winner
            assert flip.winner != decision.best
            winners.add(flip.winner)
    assert {None, "One agent", "A", "By hand"} <= winners


@pytest.mark.parametrize("name", ["A", "One agent"])
def test_making_a_measured_design_worse_never_improves_its_rank(name):
    rng, moved = np.random.default_rng(1), 0

    def rank(case):
        candidates = Decision(case).candidates
        return candidates.index(name) if name in candidates else np.inf

    for place in range(40):
        # A simulated team is worked out from one agent's figures, so it would get worse too.
        case = random_case(rng, simulated=name == "A" and place % 4 == 0)
        for key in (key_of(name, figure) for figure in FIGURES):
            values = case[key].value * np.array([1, 1.2, 1.6, 2.5, 5])
            values = np.minimum(values, 1) if "failure" in key else values
            ranks = [rank(case.but(**{key: measured(value, 0)})) for value in values]
            assert ranks == sorted(ranks)
            moved += ranks[0] < ranks[-1]
    assert moved > 10


LEARNERS = Scenario(
    "A learner's own numbers",
    {
        "jobs_per_month": 2150,
        "turns": [3, 5, 10],
        "failure": [0.04, 0.08, 0.15],
        "review_minutes": [0.5, 1, 2],
        "by_hand_minutes": [3, 5, 8],
        "defect_cost": [10, 25, 60],
        "budget": 1,
        "hourly_rate": 40,
    },
    (Design("Writer and reviewer", "reviewer"),),
)


@pytest.mark.parametrize("change", [{"budget": 0.15}, {"review_minutes": [2, 3, 5]}])
def test_a_flip_never_names_a_design_that_is_ruled_out(change):
    case = LEARNERS.but(**change)
    flips = [flip for flip in Decision(case).flips if flip.winner]
    assert flips
    assert all(costs(case, **{flip.key: flip.at})[flip.winner].fits for flip in flips)


def test_the_point_at_which_no_design_fits_is_found():
    flips = Decision(LEARNERS.but(review_minutes=[1, 2, 3])).flips
    [flip] = [flip for flip in flips if flip.key == "review_minutes" and not flip.winner]
    assert 2 < flip.at <= 2.2


def test_a_queue_that_never_ends_is_not_priced():
    found = costs(LEARNERS)["By hand"]
    assert found.overloaded
    assert found.total == pytest.approx(5 / 60 * (40 + 5) + 0.03 * 25)


def test_the_verdict_says_why_a_cheaper_job_by_hand_did_not_win():
    close, clear = (Decision(LEARNERS.but(review_minutes=n), 200) for n in (2, 1))
    assert close.likely["By hand"].total < close.likely[close.best].total
    assert ["by hand" in " ".join(verdict.reasons(each)) for each in (close, clear)] == [1, 0]


def test_a_wholly_measured_case_is_costed_as_measured_from_few_inputs():
    decision = Decision(wholly_measured(review_minutes=0, person_catch=0))
    assert decision.likely["A"].total == pytest.approx(1 + 5 * 120 / 3600 + 100 * 0.2 + 40 / 100)
    assert decision.verdict == "choose"
    assert decision.relevant.keys().isdisjoint({"coupling", "prefix", "seconds", "switch_cost"})


def test_the_simulator_fills_only_the_gaps_and_is_scaled_to_one_agent():
    plain, case = costs(SEARCH), SEARCH.but(**{"Six read-only workers.failure": measured(0.5)})
    found = costs(case.but(run_dollars=2 * plain["One agent"].run.dollars))
    _, dollars, seconds = plain["Six read-only workers"].run
    assert found["Six read-only workers"].run == pytest.approx((0.5, 2 * dollars, seconds))


def test_a_measured_rate_is_kept_whole_when_jobs_are_split():
    case = LETTERS.but(**{"Check every letter.failure": 0.8})
    assert costs(case)["Check every letter"].escaped == pytest.approx(0.8)


def test_workers_may_have_their_own_prices():
    def bill(share):
        prices = share and Prices(*(share * rate for rate in (3, 15, 3.75, 0.3)))
        design = Design("Team", "supervisor", 6, worker_prices=prices)
        return costs(replace(SEARCH, designs=(design,)))["Team"].run.dollars

    assert bill(1) == pytest.approx(bill(None))
    assert 0.5 * bill(1) < bill(0.5) < 0.6 * bill(1)


@pytest.mark.parametrize(("price", "best"), [(2_000, "One agent"), (20_000, "A")])
def test_going_back_to_one_agent_must_repay_the_switch(price, best):
    case = wholly_measured((0.2, 0.3), review_minutes=0, person_catch=0, switch_cost=price)
    decision = Decision(replace(case, baseline="A"))
    assert decision.paybacks["One agent"] == pytest.approx(price / (100 * 0.1 * 100 + 40))
    assert decision.best == best


@pytest.mark.parametrize("stated", [{}, {"Six read-only workers.failure": 0.1}])
def test_a_team_that_nobody_has_tried_gets_a_trial_however_sure_the_draws(stated):
    decision = Decision(certain(SEARCH).but(**stated), 200)
    assert (decision.settled, decision.verdict) == (True, "trial")
    assert "Choose" not in " ".join(verdict.summary(decision))
    assert f"{decision.trial.tasks} tasks" in verdict.headline(decision)


def test_the_saving_is_not_set_against_a_queue_that_has_no_price():
    case = wholly_measured((0.2, 0.4), jobs_per_month=[150, 300, 600], waiting_cost=100)
    decision = Decision(case.but(by_hand_minutes=40, review_minutes=6))
    overloaded = ~decision.fits("A") & decision.fits("One agent")
    assert np.mean(overloaded & (decision.totals["A"] < decision.totals["One agent"])) > 0.025
    assert decision.settled
    assert middle(decision.saving("A")).low > 0


@pytest.mark.parametrize("rates", [(0.2, 0.3), (0.3, 0.2)])
def test_a_switch_is_always_mentioned_with_the_saving_that_repays_it(rates):
    case = wholly_measured(rates, review_minutes=0, person_catch=0, switch_cost=4_800)
    said = " ".join(verdict.reasons(Decision(case, 200)))
    assert "$4,800" in said
    assert ("$960 a month" in said and "5 months" in said) == (rates[1] < rates[0])


def test_when_nothing_fits_the_limits_that_would_help_come_first():
    decision = Decision(wholly_measured(budget=0.5), 200)
    assert {flip.key for flip in decision.flips[:2]} == {"budget", "reviewer_hours"}


def test_a_trial_that_few_could_grade_comes_with_something_smaller_to_do():
    large, small = Decision(LETTERS, 200), Decision(SEARCH, 200)
    assert (large.trial.too_dear, large.trial.practical, small.trial.practical) == (0, 0, 1)
    assert not verdict.headline(large).startswith("Run")
    assert verdict.measure_next(large)


def test_a_lead_too_small_for_any_trial_is_not_given_a_size():
    gain = Decision(REFACTORING).gains["One writer and a reviewer"]
    decision = Decision(REFACTORING.but(upkeep=40 + gain - 0.01), 200)
    assert (decision.verdict, decision.trial.tasks) == ("trial", 100_000)
    assert "tasks" not in verdict.headline(decision)
    assert len(verdict.changes(decision)) < 9 < sum(flip.within_range for flip in decision.flips)


def test_a_trial_of_the_advised_size_has_about_the_advertised_power():
    decision, rng = Decision(REFACTORING, 200), np.random.default_rng(4)
    plan = decision.trial
    assert Decision(REFACTORING.but(**{f"{decision.best}.failure": plan.break_even})).best == (
        "One agent"
    )
    p, q = decision.likely[decision.best].run.failure, 0.35
    both = p * q + 0.35 * np.sqrt(p * (1 - p) * q * (1 - q))
    worse, better, _ = rng.multinomial(plan.tasks, [p - both, q - both, 0], 4_000).T / plan.tasks
    error = np.sqrt((worse + better - (worse - better) ** 2) / plan.tasks)
    power = np.mean(worse - better + 1.96 * error < plan.break_even - q)
    assert power == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("today", ["A", "B"])
def test_a_trial_between_two_guessed_teams_sets_one_against_the_other(today):
    case = wholly_measured((0.3, 0.1, 0.2))
    inputs = {key: given.value for key, given in case.inputs.items() if key not in FIGURES}
    plan = Decision(replace(case, inputs=inputs, baseline=today), 200).trial
    assert plan.against == "B"
    assert plan.break_even == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize("seed", range(12))
def test_no_input_that_the_memo_leaves_out_would_change_a_total(seed):
    """Whether a second try pays, and so whether its inputs matter, differs from draw to draw."""
    rng = np.random.default_rng(seed)
    usual = {"review_minutes": 10, "by_hand_minutes": 30, "defect_cost": 400, "failure": 0.2}
    usual |= {"run_dollars": 0.03, "run_seconds": 60, "team.failure": 0.1, "team.rho": 0.2}
    ranges = {
        key: tuple(x * rng.uniform(0.5, 2) * np.array([0.5, 1, 2])) for key, x in usual.items()
    }
    fixed = {"jobs_per_month": 200, "budget": 2, "team.run_dollars": 0.1, "team.run_seconds": 90}
    scenario = Scenario("Invoices", ranges | fixed, (Design("team"),))
    drawn = {
        key: rng.uniform(given.low, given.high, 500)
        for key, given in scenario.relevant.items()
        if given.uncertain
    }
    listed = Decision(scenario).relevant
    assert drawn.keys() - listed.keys()
    every = costs(scenario, **drawn)
    for name, found in costs(scenario, **{k: v for k, v in drawn.items() if k in listed}).items():
        assert np.isclose(found.total, every[name].total).mean() > 0.9
