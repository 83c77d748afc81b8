import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomwalk.data.folder import DataFolder
from roomwalk.world.episode import Episode, spread_sample
from roomwalk.world.geometry import bearing, displaced, wrap
from tests.builders import write_json


def test_facing_east_the_view_turns_with_the_agent(flat):
    seen = DataFolder(flat).building("flat").observe("b", 90)
    assert [sector.caption for sector in seen.sectors] == [
        f"b {k}" for k in (2, 3, 4, 5, 6, 7, 0, 1)
    ]
    assert [(each.id, each.heading, each.direction, each.distance) for each in seen.candidates] == [
        ("d", -90, "left", 2),
        ("c", 0, "front", 2),
        ("a", 90, "right", 2),
    ]


def test_objects_are_tidied_sorted_and_cut_at_three_metres(flat):
    listed = {
        "chair_2": {"heading": 3, "distance": 2.5},
        "sofa chair ": {"heading": -5, "distance": 1.0},
        "rail /otherroom _1": {"heading": 0, "distance": 3.0},
        "bed": {"heading": 0, "distance": 3.01},
    }
    write_json(flat / "objects_list/flat.json", {"a": [listed, *[{}] * 7]})
    objects = DataFolder(flat).building("flat").observe("a", 0).sectors[0].objects
    assert [(each.name, each.distance) for each in objects] == [
        ("sofa chair", 1.0),
        ("chair", 2.5),
        ("rail", 3.0),
    ]


@given(heading=st.floats(-720, 720), data=st.data())
def test_every_neighbour_is_offered_under_the_caption_that_faces_it(house, heading, data):
    building = house.building("sample_house")
    viewpoint = data.draw(st.sampled_from(sorted(building.scenes)))
    seen = building.observe(viewpoint, heading)
    assert {each.id for each in seen.candidates} == set(building.graph.links[viewpoint])
    for each in seen.candidates:
        facing_it = building.observe(viewpoint, building.graph.links[viewpoint][each.id].heading)
        assert seen.sectors[each.sector] is facing_it.sectors[0]
        assert abs(wrap(each.heading - 45 * each.sector)) <= 45 + 1e-6


@given(st.tuples(*[st.floats(-50, 50)] * 3), st.tuples(*[st.floats(-50, 50)] * 3))
def test_dead_reckoning_undoes_a_bearing(start, end):
    assert displaced(start, *bearing(start, end)) == pytest.approx(end, abs=1e-6)


def test_geometry_equals_navgpts_neighbour_table(r2r, samples):
    table = json.loads((samples / "zsNo4HB9uLZ_navigable.json").read_text())
    building = DataFolder(r2r).building("zsNo4HB9uLZ")
    assert set(building.scenes) == set(table)
    for viewpoint, neighbours in table.items():
        seen = {each.id: each for each in building.observe(viewpoint, 0).candidates}
        assert set(seen) == set(neighbours)
        for name, expected in neighbours.items():
            assert abs(wrap(seen[name].heading - math.degrees(expected["heading"]))) < 0.01
            assert seen[name].elevation == pytest.approx(
                math.degrees(expected["elevation"]), abs=0.01
            )
            assert seen[name].distance == pytest.approx(expected["distance"], abs=1e-3)


def test_r2r_has_its_known_size(r2r):
    data = DataFolder(r2r)
    graphs = [data.graph(scan).links for scan in data.scans()]
    assert sum(map(len, graphs)) == 10_567
    assert sum(bool(ends) for links in graphs for ends in links.values()) == 10_559
    assert sum(len(ends) for links in graphs for ends in links.values()) == 42_936
    assert [len(data.split(name)) for name in ("val_seen", "val_unseen")] == [1021, 2349]


def test_the_sample_house_has_two_floors_and_separate_splits(house):
    graph = house.graph("sample_house")
    heights = [z for _, _, z in graph.positions.values()]
    assert len(heights) >= 30
    assert max(heights) - min(heights) > 2.5
    train, unseen = house.split("train"), house.split("val_unseen")
    assert len(train) + len(unseen) >= 30
    assert not {each.route for each in train} & {each.route for each in unseen}
    for each in train + unseen:
        assert graph.length(each.path) == pytest.approx(graph.distance(each.start, each.path[-1]))


@given(seed=st.integers(0, 1000))
def test_a_sample_is_proportional_nested_and_repeats_no_path(seed):
    episodes = [
        Episode(f"{scan}{path}_{k}", scan, "go", 0, ("start", str(path)))
        for scan, paths in (("big", 30), ("small", 10))
        for path in range(paths)
        for k in range(3)
    ]
    sample = spread_sample(episodes, 20, seed)
    assert sum(each.scan == "big" for each in sample) == 15
    assert len({each.route for each in sample}) == 20
    assert set(spread_sample(episodes, 7, seed)) <= set(sample)
    assert sample != spread_sample(episodes, 20, seed + 1)
