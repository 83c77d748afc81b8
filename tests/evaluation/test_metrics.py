import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomwalk.evaluation.metrics import RATES, measure
from roomwalk.evaluation.statistics import length_interval, rate_interval
from roomwalk.world.graph import Graph, Link
from tests.builders import graph_of


def test_a_detour_worked_out_on_paper():
    metrics = measure(graph_of(), "abcf", "abdecf", finished=False)
    assert (metrics.tl, metrics.steps, metrics.ne, metrics.sr, metrics.osr) == (11, 5, 0, 100, 100)
    assert metrics.spl == pytest.approx(100 * 7 / 11)
    assert metrics.ndtw == pytest.approx(100 * math.exp(-4 / 12))  # d to b, and e to c
    assert metrics.cls == pytest.approx(100 * 7 / 11)
    assert metrics.sr_finished == 0


def test_exactly_three_metres_is_no_success():
    metrics = measure(graph_of(), "abcf", "abc", finished=True)
    assert (metrics.ne, metrics.sr, metrics.osr, metrics.sdtw) == (3, 0, 0, 0)


def test_spl_divides_by_the_shortest_way_and_not_the_reference():
    assert measure(graph_of(), "abdecf", "abdecf").spl == pytest.approx(100 * 7 / 11)


def test_staying_put_on_a_round_trip_is_a_perfect_spl():
    assert measure(graph_of(), "aba", "a").spl == 100


def test_with_no_scale_only_the_goal_counts_and_a_dead_end_is_finite():
    link = Link(0, 0, None)
    graph = Graph({"a": {"b": link, "x": link}, "b": {"a": link, "c": link}, "c": {}, "x": {}})
    assert [(m.sr, m.ne) for m in (measure(graph, "abc", p) for p in ("ab", "abc"))] == [
        (0, 1),
        (100, 0),
    ]
    assert math.isfinite(measure(graph, "abc", "ax").ne)


@given(st.randoms(use_true_random=False), st.integers(0, 12))
def test_any_walk_keeps_the_metrics_in_order(rng, moves):
    graph, path = graph_of(), ["a"]
    for _ in range(moves):
        path.append(rng.choice(sorted(graph.links[path[-1]])))
    metrics = measure(graph, "abcf", path, finished=True)
    assert all(0 <= getattr(metrics, name) <= 100 for name in RATES)
    assert max(metrics.spl, metrics.sdtw) <= metrics.sr <= metrics.osr


def test_intervals_match_the_textbook_on_independent_episodes():
    assert rate_interval([0] * 10, range(10)) == pytest.approx((0, 27.75), abs=0.01)
    assert length_interval([4, 5, 6, 7, 8], range(5)) == pytest.approx((4.037, 7.963), abs=0.001)


def test_intervals_cover_the_truth_when_instructions_of_a_path_agree():
    rng, routes = random.Random(0), [path for path in range(60) for _ in range(3)]
    covered = 0
    for _ in range(500):
        outcomes = [100.0 * (rng.random() < 0.3) for _ in range(60)]
        low, high = rate_interval([outcomes[route] for route in routes], routes)
        covered += low <= 30 <= high
    assert 460 <= covered <= 492  # Treating the 180 as independent would cover about 370.
