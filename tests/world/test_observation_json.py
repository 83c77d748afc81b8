"""Observations from and to JSON."""

import base64
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomwalk import InputError, Observation
from roomwalk.data.folder import DataFolder
from roomwalk.world.building import Building, Scene
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import Candidate, Frame, Sector, SeenObject

JPEG = b"\xff\xd8\xff" + bytes(range(100))
ENCODED = base64.b64encode(JPEG).decode()
DOOR = {"id": "kitchen", "heading": 5}


def seen(**fields):
    return Observation.from_dict({"viewpoint": "hall", "candidates": [DOOR]} | fields)


def captions(observation):
    return [sector.caption if sector.seen else None for sector in observation.sectors]


def through_json(observation):
    return Observation.from_dict(json.loads(json.dumps(observation.to_dict())))


def test_captions_and_a_picture():
    hall = seen(
        heading=90,
        summary="a\n hallway",
        views=[{"heading": 0, "caption": "a door"}, {"heading": -45, "image": ENCODED}],
        candidates=[DOOR | {"distance": 2.5}, {"id": 7, "heading": 270, "caption": None}],
    )
    assert captions(hall) == ["a door", None, None, None, None, None, None, ""]
    assert (hall.summary, hall.frames) == ("a hallway", (Frame(JPEG, -45, 60),))
    assert hall.candidates == (Candidate("7", -90, 0, None, 6), Candidate("kitchen", 5, 0, 2.5, 0))
    assert hall.frames[0].field == "views[1].image"
    assert through_json(hall) == hall


def test_the_front_is_the_compass_sector_nearest_the_heading():
    # Facing 20, a door at 25 is past the edge at 22.5, and a camera sees from -10 to 50.
    hall = seen(heading=20, views=[{"caption": "a door"}])
    assert hall.candidates[0].sector == 1
    assert captions(hall) == ["a door", "a door", *[None] * 6]
    assert captions(seen()) == [None] * 8


def test_views_of_one_sector_are_joined_and_a_wide_one_fills_the_gaps():
    near, far, unknown = ({"name": "mat", "distance": each} for each in (1, 3.5, None))
    views = [
        {"heading": -10, "caption": "a rug", "objects": [unknown, far]},
        {"heading": 10, "caption": "a lamp", "objects": [near]},
        {"heading": 90, "caption": "shelves", "fov": 190},
    ]
    hall = seen(views=views)
    assert captions(hall) == ["a rug; a lamp", *["shelves"] * 4, None, None, None]
    assert hall.sectors[0].objects == (SeenObject("mat", 1), SeenObject("mat", None))


@pytest.mark.parametrize(
    "image",
    [
        JPEG,
        ENCODED.encode(),
        base64.encodebytes(JPEG).decode(),
        f"data:image/jpeg;base64,{ENCODED}",
    ],
)
def test_a_panorama_covers_every_direction(image):
    hall = seen(panorama=image, heading=np.float32(-90))
    assert (hall.heading, hall.frames, captions(hall)) == (270, (Frame(JPEG, 0, 360),), [""] * 8)


@given(
    heading=st.floats(0, 359.999),
    ways=st.lists(st.integers(0, 15), max_size=5),
    hidden=st.sets(st.integers(0, 7)),
)
def test_nothing_is_lost_on_the_edge_of_a_sector(heading, ways, hidden):
    sectors = tuple(Sector("", seen=False) if k in hidden else Sector(f"{k}") for k in range(8))
    links = {f"to {n}": Link(22.5 * way, 0, None) for n, way in enumerate(ways)}
    building = Building("b", Graph({"a": links}), {"a": Scene("", sectors, room="hall", title="A")})
    assert through_json(observation := building.observe("a", heading)) == observation


def test_nothing_of_r2r_is_lost(r2r):
    building = DataFolder(r2r).building("8194nk5LbLH")
    observations = [building.observe(name, 17.3 * n) for n, name in enumerate(building.scenes)]
    assert any(each.objects and each.view_captions for each in observations[0].sectors)
    assert list(map(through_json, observations)) == observations


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"heading": float("nan")}, "heading: "),
        ({"heading": None}, "heading: "),
        ({"heading": True}, "heading: "),
        ({"viewpoint": " "}, "viewpoint: is blank"),
        ({"viewpoint": "\ud800"}, "viewpoint: "),
        ({"candidates": [DOOR, DOOR]}, "candidates: lists the id 'kitchen' 2 times"),
        ({"viewpoint": "kitchen"}, "candidates: lists the id 'kitchen', the viewpoint itself"),
        ({"candidates": [DOOR | {"id": "Finished"}]}, "candidates[0].id: 'Finished' is how"),
        ({"candidates": [DOOR | {"id": "a\nAction: b"}]}, "candidates[0].id: is blank, or has"),
        ({"candidates": [DOOR | {"distance": -1}]}, "candidates[0].distance: "),
        ({"candidates": [DOOR | {"elevation": 91}]}, "candidates[0].elevation: "),
        ({"candidates": [{"id": "a"}]}, "candidates[0].heading: Field required"),
        ({"candidates": ["a"]}, "candidates[0]: should be a JSON object"),
        (
            {"candidates": [{"id": "a", "headng": 0}]},
            "candidates[0].headng: is no field. Did you mean 'heading'?",
        ),
        ({"view": []}, "view: is no field. Did you mean 'views'?"),
        ({"views": [{}, {"image": "door.jpg"}]}, "views[1].image: is not base64"),
        ({"views": [{"caption": "a"}, {"caption": "b"}]}, "views: 2 views have no heading"),
        ({"position": [1]}, "position: "),
        ({"views": [{"fov": 0}]}, "views[0].fov: "),
        ({"panorama": "aGVsbG8="}, "panorama: is neither a JPEG nor a PNG"),
        ({"panorama": JPEG * 100_000}, "panorama: is over the limit of 10 MB"),
        ({"views": [{}] * 101}, "views: List should have at most 100 items"),
        ({"summary": "a" * 5001}, "summary: String should have at most 5000"),
    ],
)
def test_a_refusal_names_the_field(fields, message):
    with pytest.raises(InputError, match=f"^{re.escape(message)}"):
        seen(**fields)


def test_view_captions_alone_describe_their_view():
    views = [{"view_captions": ["a rug", "a piano", "a piano"]}]
    seen = Observation.from_dict({"viewpoint": "a", "candidates": [], "views": views})
    assert seen.sectors[0].caption == "a rug; a piano"


def test_measured_positions_place_a_known_map():
    hall = seen(position=[1, 2])
    kitchen = seen(
        viewpoint="kitchen", position=[4, 6, 0], candidates=[{"id": "hall", "heading": 0}]
    )
    assert (hall.position, through_json(hall)) == ((1, 2, 0), hall)
    graph = Building.from_observations("home", [hall, kitchen]).graph
    assert graph.positions == {"hall": (1, 2, 0), "kitchen": (4, 6, 0)}
    assert graph.distance("hall", "kitchen") == 5
