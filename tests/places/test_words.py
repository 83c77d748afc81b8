"""The parts of places/ that need no model: terms, names, floors and measured moves."""

import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomwalk.places.floors import floors_meant, floors_to_draw, infer_floors, read_floor
from roomwalk.places.moves import MeasuredWalk, read_legs
from roomwalk.places.names import name_of, own_name
from roomwalk.places.phrase import Phrase
from roomwalk.places.vocabulary import vocabulary
from roomwalk.world.graph import Graph, Link
from tests.places.buildings import corridor, tour


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("the Kitchens", "kitchen"),
        ("kitchn", "kitchen"),
        ("do biblioteki", "library"),
        ("sali gimnastycznej", "gym"),
        ("KSIĘGOWOŚĆ", "accounts office"),
        ("salle_de_bain", "bathroom"),
        ("a pool table", "pool table"),
        ("coffee table", "coffee table"),
    ],
)
def test_a_name_is_known_in_any_spelling(text, name):
    assert Phrase(text).name == name


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("room twenty four", "Sala24", True),
        ("the second bedroom", "chambre 02", True),
        ("B 204", "b204", True),
        ("north-east", "Nord-Est", True),
        ("room 2.01", "room 1.02", False),
        ("Hall A", "a hall", False),
    ],
)
def test_what_tells_like_places_apart(one, other, is_same):
    first, second = ([t.words for t in Phrase(x).with_role("qualifier")] for x in (one, other))
    assert first and (first == second) == is_same


@pytest.mark.parametrize("word", ["stone", "orange", "tower", "beach", "copper", "shell"])
def test_a_real_word_is_not_taken_for_a_typo(word):
    assert Phrase(f"{word} sofa").names == {"sofa"}


def test_words_are_read_in_their_context():
    assert Phrase("meetingroom2").names == {"meeting room"}
    assert Phrase("pottery workshop").name == "pottery studio"
    assert Phrase("balcony terrace").names == {"balcony", "terrace"}
    assert Phrase("the principal").name == "director's office"
    assert [term.words for term in Phrase("baño principal").with_role("qualifier")] == [("main",)]


def test_a_need_leads_to_what_is_for_it():
    assert Phrase("wash hands").uses == {"bathroom", "sink"}
    assert "library" in Phrase("return a book").names


def test_every_entry_that_the_vocabulary_and_perception_name_exists():
    from roomwalk.perception.vocabulary import bare
    from roomwalk.perception.vocabulary import vocabulary as perceived

    entries = vocabulary().entries
    named = {name for entry in entries.values() for name in (*entry.has, *entry.kinds)}
    assert named | set(map(bare, [*perceived().rooms, *perceived().things])) <= entries.keys()


@given(st.text(max_size=40))
def test_any_text_can_be_read(text):
    assert all(term.words for term in vocabulary().terms(text))
    floor = read_floor(text)
    assert floor is None or isinstance(floor, int | str)
    assert all(math.isfinite(leg.metres) for leg in read_legs(text))


@pytest.mark.parametrize(
    ("viewpoint", "title", "name"),
    [
        ("3-kitchen_nook", "", "Kitchen nook"),
        ("scene_17", "", ""),
        ("IMG_2041", "IMG_2041", ""),
        ("0b22fa63d0f54a529c525afbf2e8bb25", "", ""),
        ("n4", "24", "24"),
        ("wc", "", "Wc"),
    ],
)
def test_an_id_is_a_name_only_if_it_is_words(viewpoint, title, name):
    assert own_name(viewpoint, title) == name


def test_a_place_with_no_name_goes_by_its_room():
    building = tour({"n1": "n2", "n2": ""}, n1={"summary": "kitchen, with a sofa"})
    assert [name_of(building, place) for place in ("n1", "n2")] == ["Kitchen", "Unnamed place"]


@pytest.mark.parametrize(
    ("phrase", "floor"),
    [
        ("the 2nd floor", 2),
        ("level three", 3),
        ("Couloir 1er nord", 1),
        ("na parterze", 0),
        ("level -2", -2),
        ("lower ground floor", -1),
        ("upstairs", "up"),
        ("room 2", None),
    ],
)
def test_a_floor_is_read(phrase, floor):
    assert read_floor(phrase) == floor


def test_upstairs_is_from_where_the_visitor_stands():
    floors = {-1, 0, 1, 2}
    assert [floors_meant("up", here, floors) for here in (0, 1, 2)] == [{1, 2}, {2}, {2}]
    assert floors_meant("down", 1, floors) == {-1, 0}
    assert floors_meant(5, 0, floors) == set()


def test_floors_from_heights(house):
    building = house.building("sample_house")
    places = ("kitchen_sink", "stairs_middle", "guest_room")
    assert [infer_floors(building)[place] for place in places] == [0, None, 1]
    assert None not in floors_to_draw(building).values()


def test_floors_from_titles_do_not_cross_the_stairs():
    links = {"hall": "den stairs", "stairs": "landing", "landing": "bath bed", "den": ""}
    titles = {"landing": {"title": "First floor landing"}, "bath": {"title": "Upstairs bath"}}
    expected = {"hall": 0, "den": 0, "stairs": None, "landing": 1, "bath": 1, "bed": 1}
    assert infer_floors(tour(links, **titles)) == expected


def test_floors_from_links_that_point_up_one_way_and_down_the_other():
    flat = tour({"hall": "den landing", "landing": "bed"})
    assert set(infer_floors(flat).values()) == {None}
    links = {start: dict(ends) for start, ends in flat.graph.links.items()}
    links["hall"] |= {"landing": Link(0, 25, None), "den": Link(0, -30, None)}
    links["landing"]["hall"] = Link(0, -30, None)
    floors = infer_floors(replace(flat, graph=Graph(links)))
    assert floors == {"hall": 0, "den": 0, "landing": 1, "bed": 1}


def test_buildings_that_share_a_graph_have_their_own_floors():
    one = tour({"hall": "den"}, hall={"floor": 0})
    other = replace(one, scenes=tour({"hall": "den"}, hall={"floor": 2}).scenes)
    assert [infer_floors(building)["hall"] for building in (one, other, one)] == [0, 2, 0]


def test_the_owners_floor_wins():
    building = tour({"hall": "den"}, hall={"floor": 3}, den={"title": "Basement", "floor": 2})
    assert infer_floors(building) == {"hall": 3, "den": 2}


@pytest.mark.parametrize(
    ("text", "legs"),
    [
        ("move forward two meters and stop.", [(0, 2)]),
        ("back up half a metre", [(180, 0.5)]),
        ("go 2,5 m, then turn left and walk 10 feet", [(0, 2.5), (-90, 3.048)]),
        ("turn 45° right and go 3m", [(45, 3)]),
        ("avance de trois mètres", [(0, 3)]),
        ("step forward", []),
        ("go 2 m and turn left", []),
    ],
)
def test_a_measured_move_is_read(text, legs):
    assert [tuple(leg) for leg in read_legs(text)] == [pytest.approx(leg) for leg in legs]


@pytest.mark.parametrize(
    ("text", "end", "has_arrived"),
    [("2 m", "1", True), ("6 m", "3", True), ("30 m", "5", False), ("left 4 m", "0", False)],
)
def test_a_measured_move_ends_at_the_nearest_place(text, end, has_arrived):
    building, here = corridor(6), "0"
    walk = MeasuredWalk(read_legs(text), heading=0)
    while way := walk.next_way(building.observe(here, 0)):
        here = way.id
    assert (here, walk.has_arrived) == (end, has_arrived)
