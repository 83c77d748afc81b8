import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.false_alarms import alarm_rates
from roomwalk.evaluation.statistics import paired_difference


def test_it_is_the_t_test_on_the_means_of_paths():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 40, 3)) + rng.normal(size=(2, 40, 1))
    ours = paired_difference(first.ravel(), second.ravel(), np.repeat(range(40), 3))
    theirs = stats.ttest_rel(second.mean(axis=1), first.mean(axis=1))
    assert ours.p == pytest.approx(theirs.pvalue)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))


def test_false_alarms_come_one_time_in_twenty_where_ignoring_paths_gives_many_more():
    ours, naive = alarm_rates(paths=100, trials=1500, gain=0.0, seed=0)
    assert 0.035 < ours < 0.065
    assert naive > 0.09


def test_a_true_difference_is_found():
    assert alarm_rates(paths=300, trials=50, gain=1.0, seed=0)[0] > 0.9


@pytest.mark.parametrize(("paths", "p"), [(1, 1), (2, 1 / 2), (5, 1 / 16), (6, 1 / 32)])
def test_a_few_paths_that_all_agree_are_no_rarer_than_coin_tosses(paths, p):
    found = paired_difference([0] * 3 * paths, [100] * 3 * paths, [*range(paths)] * 3)
    assert (found.mean, found.p, found.interval, found.within_noise) == (100, p, None, paths < 6)


def test_a_difference_of_rates_is_never_said_to_pass_100():
    never, mostly = [0] * 20, [100] * 17 + [0] * 3
    unbounded = stats.ttest_rel(mostly, never).confidence_interval()
    assert unbounded.high > 100
    gain = paired_difference(never, mostly, range(20), largest=100)
    loss = paired_difference(mostly, never, range(20), largest=100)
    assert gain.interval == pytest.approx((unbounded.low, 100))
    assert loss.interval == pytest.approx((-100, -unbounded.low))


_SUCCESS = st.sampled_from([0, 100])


@given(st.lists(st.tuples(_SUCCESS, _SUCCESS, st.integers(0, 20)), min_size=1, max_size=60))
def test_swapping_the_runs_turns_the_sign_and_the_interval_agrees_with_the_verdict(episodes):
    first, second, paths = zip(*episodes, strict=True)
    forward, back = paired_difference(first, second, paths), paired_difference(second, first, paths)
    assert (forward.mean, forward.p) == pytest.approx((-back.mean, back.p))
    if forward.interval:
        assert (forward.interval[0] <= 0 <= forward.interval[1]) == forward.within_noise
