import copy
import math
import random

import numpy as np
import pytest
from scipy.sparse.csgraph import floyd_warshall

from roomwalk.world.graph import Graph, Link


@pytest.mark.parametrize("most_kept", [5, 10**6])
@pytest.mark.parametrize("seed", range(5))
def test_distances_asked_in_any_order_are_the_shortest(seed, most_kept, monkeypatch):
    monkeypatch.setattr("roomwalk.world.graph._MOST_DISTANCES_KEPT", most_kept)
    rng = np.random.default_rng(seed)
    lengths = rng.uniform(0.1, 5, (20, 20)) * (rng.random((20, 20)) < 0.1)
    links = {
        str(start): {str(end): Link(0, 0, row[end]) for end in row.nonzero()[0]}
        for start, row in enumerate(lengths)
    }
    graph, expected = copy.deepcopy(Graph(links)), floyd_warshall(lengths)
    assert math.inf in expected
    for start, end in random.Random(seed).sample(list(np.ndindex(20, 20)), 400):
        assert graph.distance(str(start), str(end)) == pytest.approx(expected[start, end])
        if route := graph.route(str(start), str(end)):
            assert route[-1] == str(end)
            assert graph.length([str(start), *route]) == pytest.approx(expected[start, end])
        assert bool(route) == (0 < expected[start, end] < math.inf)


def test_a_search_stops_at_its_answer():
    corridor = {str(at): {str(at + 1): Link(0, 0, 2.0)} for at in range(1000)} | {"1000": {}}
    graph = Graph(corridor)
    assert graph.distances_from("10", ["12", "11"]) == [4, 2]
    assert len(graph._searches["10"]._lengths) == 3
