import base64
import itertools
import math

import numpy as np
import pytest
from PIL import Image

from roomwalk.report.layout import _close_pairs, lay_out
from roomwalk.report.photos import photo_strip
from roomwalk.tours.photos import from_jpeg
from roomwalk.world.building import Building, Scene
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import Panorama


def test_the_sample_house_has_two_floors(house):
    placed = lay_out(house.building("sample_house"))
    assert {point.floor for point in placed.values()} == {0, 1}
    names = ["pantry", "stairs_bottom", "stairs_top", "guest_room"]
    assert [placed[name].floor for name in names] == [0, 0, 1, 1]


def unscaled(headings, floors=None):
    links = {name: {} for edge in headings for name in edge}
    for (start, end), heading in headings.items():
        links[start][end] = Link(heading, 0, None)
    scenes = {name: Scene("", (), floor=floors and floors[name]) for name in links}
    return Building("tour", Graph(links), scenes)


def test_a_sketch_follows_the_links_even_where_photos_disagree_about_north():
    # b is east of a and c is north of b. In b's photo, every heading reads 40 degrees too high.
    placed = lay_out(unscaled({"ab": 90, "ba": 310, "bc": 40, "cb": 180}))
    from_a = [(placed[name].x - placed["a"].x, placed[name].y - placed["a"].y) for name in "bc"]
    assert np.array(from_a) == pytest.approx(np.array([(1, 0), (1, 1)]), abs=0.02)
    assert [placed[name].north for name in "abc"] == [0, 320, 0]


def test_a_sketch_puts_no_two_viewpoints_on_one_point():
    placed = lay_out(unscaled({"ab": 0, "ac": 0, "ad": 0, "ef": 90}))
    assert min(math.dist(a[:2], b[:2]) for a, b in itertools.combinations(placed.values(), 2)) > 0.4


def test_places_on_different_floors_may_lie_above_each_other():
    placed = lay_out(unscaled({"ab": 0, "ac": 0}, {"a": 0, "b": 0, "c": 1}))
    assert [placed[name].floor for name in "abc"] == [0, 0, 1]
    assert math.dist(placed["b"][:2], placed["c"][:2]) < 0.05


def test_close_pairs_are_those_that_a_full_search_finds():
    points = np.random.default_rng(0).uniform(0, 6, (80, 2))
    pairs = itertools.combinations(range(80), 2)
    expected = {pair for pair in pairs if math.dist(*points[list(pair)]) < 0.7}
    assert {tuple(sorted(pair)) for pair in _close_pairs(points).tolist()} == expected


COS, SIN = math.cos(math.radians(10)), math.sin(math.radians(10))


@pytest.mark.parametrize(
    ("rotation", "column", "expected"),
    [
        (((0, 1, 0), (-1, 0, 0), (0, 0, 1)), 420, (120, 15)),  # The centre is east.
        (((0, COS, -SIN), (-1, 0, 0), (0, SIN, COS)), 360, (90, 25)),  # And 10 degrees up.
    ],
)
def test_a_strip_starts_at_the_buildings_north(rotation, column, expected, tmp_path):
    photo = np.zeros((360, 720, 3), np.uint8)
    photo[140:160, column - 10 : column + 10] = 255  # 15 degrees up, at 2 pixels a degree.
    Image.fromarray(photo).save(tmp_path / "photo.png")
    content = photo_strip(Panorama((tmp_path / "photo.png",), rotation=rotation))
    rows, columns = np.nonzero(np.asarray(from_jpeg(base64.b64decode(content)))[..., 0] > 128)
    assert (columns.mean() / 4, 40 - rows.mean() / 4) == pytest.approx(expected, abs=0.5)
