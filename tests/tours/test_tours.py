import json
import math
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from roomwalk.data.formats.episodes import read_episodes
from roomwalk.errors import InputError
from roomwalk.tours import read_tour
from roomwalk.tours.layout import connection_notes, links_from
from roomwalk.tours.sphere import read_sphere
from tests.tours.synthetic import degrees_apart, save_panorama, save_tour

EXAMPLES = Path(__file__).parents[2] / "examples"

CLEAN_YAML = """\
viewpoints:
  salle à manger:
    photo: a.png
    links: {no: 12.5}
  no:
    photo: b.png
    links:
      salle à manger: {yaw: -100, pitch: -5}
"""
CLEAN_JSON = json.dumps(
    {
        "default": {"firstScene": "a", "basePath": "./", "haov": 360},
        "scenes": {
            "a": {"panorama": "a.png", "hotSpots": [{"sceneId": "b", "yaw": 10, "pitch": 0}]},
            "b": {"panorama": "b.png", "hotSpots": [{"sceneId": "a", "yaw": 5, "targetYaw": 3}]},
        },
    }
)


def real_tour(images, name):
    return read_tour(images / "visit360" / "visit" / f"visit_{name}.json")


@pytest.mark.parametrize(
    ("name", "start", "viewpoints", "links"),
    [
        ("domus", "entree_domus", 4, 6),
        ("Fablab", "entree_fablab", 8, 14),
        ("casemate", "Exterieur", 11, 21),
        ("polytech", "polytech", 11, 20),
    ],
)
def test_the_real_tours_are_read_with_their_quirks(images, name, start, viewpoints, links):
    tour = real_tour(images, name)
    graph = {name: links_from(name, tour.viewpoints) for name in tour.viewpoints}
    assert (next(iter(graph)), len(graph)) == (start, viewpoints)
    assert sum(map(len, graph.values())) == links
    assert list(connection_notes(tour.viewpoints)) == []
    for here, ways in graph.items():
        assert len(read_sphere(tour.viewpoints[here].panorama)) in (816, 1024)
        for there, link in ways.items():
            assert link.distance is None
            if back := graph[there].get(here):
                assert degrees_apart(link.heading, back.heading) == pytest.approx(180)
            else:
                assert (here, there) == ("Salle fabrication", "Couloir exposition 3")


def test_the_example_episodes_walk_the_fablab_tour(images):
    tour, episodes = real_tour(images, "Fablab"), read_episodes(EXAMPLES / "fablab_episodes.json")
    assert {episode.scan for episode in episodes} == {tour.name}
    assert 2 * sum(len(episode.path) > 3 for episode in episodes) >= len(episodes) >= 10
    for episode in episodes:
        for here, there in zip(episode.path, episode.path[1:], strict=False):
            assert there in tour.viewpoints[here].links


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("with_positions", [False, True])
def test_the_true_north_of_each_photo_is_recovered_from_links(seed, with_positions, tmp_path):
    rng = random.Random(seed)
    places = [(rng.uniform(0, 20), rng.uniform(0, 20)) for _ in range(7)]
    norths = [rng.uniform(0, 360) for _ in places]
    viewpoints = {str(index): {"photo": "a.png", "links": {}} for index in range(7)}
    for index in range(1, 7):
        other = rng.randrange(index)
        for here, there in ((index, other), (other, index)):
            east, north = (b - a for a, b in zip(places[here], places[there], strict=True))
            yaw = math.degrees(math.atan2(east, north)) - norths[here]
            viewpoints[str(here)]["links"][str(there)] = yaw
    if with_positions:
        for viewpoint, place in zip(viewpoints.values(), places, strict=True):
            viewpoint["position"] = list(place)
    else:
        viewpoints["4"]["heading"] = norths[4]
    spots = read_tour(save_tour(tmp_path / "tour.yaml", viewpoints)).viewpoints
    for spot, north in zip(spots.values(), norths, strict=True):
        assert degrees_apart(spot.north, north) < 1e-6
    length = pytest.approx(math.dist(places[0], places[1])) if with_positions else None
    assert links_from("1", spots)["0"].distance == length


def test_a_one_way_link_passes_north_on_through_its_target_yaw(tmp_path):
    scenes = {
        "a": {"panorama": "a.png", "hotSpots": [{"sceneId": "b", "yaw": 90, "targetYaw": 30}]},
        "b": {"panorama": "b.png"},
    }
    (tmp_path / "tour.json").write_text(json.dumps({"scenes": scenes}))
    spots = read_tour(tmp_path / "tour.json").viewpoints
    assert spots["b"].north == 60
    assert next(connection_notes(spots)).startswith("No walk leads back from 'b'")


def test_a_nodes_name_and_caption_are_both_its_title(tmp_path):
    nodes = [
        {"id": here, "panorama": f"{here}.png", "name": name, "caption": caption}
        | {"links": [{"nodeId": there, "position": {"yaw": "90deg", "pitch": 0}}]}
        for here, there, name, caption in [("a", "b", "One", "Library"), ("b", "a", "Den", "Den")]
    ]
    (tmp_path / "tour.json").write_text(json.dumps({"nodes": nodes}))
    spots = read_tour(tmp_path / "tour.json").viewpoints
    assert [each.title for each in spots.values()] == ["One: Library", "Den"]


@pytest.mark.parametrize("with_positions", [False, True])
def test_photos_with_no_links_go_to_the_link_page_and_are_never_joined(with_positions, tmp_path):
    places = {"a": [0, 0], "b": [2, 0], "c": [5, 0]}
    viewpoints = {
        name: {"photo": "a.png", "heading": 0, "position": at if with_positions else None}
        for name, at in places.items()
    }
    tour = read_tour(save_tour(tmp_path / "tour.yaml", viewpoints))
    assert tour.needs_links
    assert [place.links for place in tour.viewpoints.values()] == [{}, {}, {}]


def test_a_viewpoint_has_a_title_a_floor_and_the_pitch_of_its_stairs(tmp_path):
    viewpoints = {
        "a": {
            "photo": "a.png",
            "title": "Hall",
            "floor": 0,
            "links": {"b": {"yaw": 5, "pitch": -30}},
        },
        "b": {"photo": "b.png", "floor": -1, "links": {"c": 9}},
        "c": {"photo": "c.png"},
    }
    found = read_tour(save_tour(tmp_path / "tour.yaml", viewpoints)).viewpoints
    assert [(place.title, place.floor) for place in found.values()] == [
        ("Hall", 0),
        ("", -1),
        ("", None),
    ]
    assert links_from("a", found)["b"].elevation == pytest.approx(-30)


def test_the_plain_types_need_no_vision_library():
    code = (
        "import sys, roomwalk.tours.tour, roomwalk.tours.layout;"
        "print({'cv2', 'lxml', 'tree_sitter'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN_YAML.encode("utf-8-sig"),
        CLEAN_YAML.replace("\n", "\r\n").encode("utf-16"),
        CLEAN_YAML.replace("12.5", '" 12,5"').encode(),
        CLEAN_YAML.replace("photo", "Photo").replace("a.png", "A.PNG").encode(),
        CLEAN_YAML.replace("à", "a\u0300", 1).encode(),
        CLEAN_YAML.replace("b.png", r"C:\Users\me\b.png").encode(),
        CLEAN_YAML.replace("b.png", "b.png\n    heading:\n").encode(),
    ],
)
def test_a_tour_as_people_save_it_reads_like_the_clean_one(saved, tmp_path):
    save_panorama(tmp_path / "a.png"), save_panorama(tmp_path / "b.png")
    (tmp_path / "clean.yaml").write_text(CLEAN_YAML, "utf-8")
    (tmp_path / "SAVED.YML").write_bytes(saved)
    clean = read_tour(tmp_path / "clean.yaml").viewpoints
    assert list(clean) == ["salle à manger", "no"]
    assert read_tour(tmp_path / "SAVED.YML").viewpoints == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("version: 2\n" + CLEAN_YAML, "format version '2'"),
        ("start: nop\n" + CLEAN_YAML, "Did you mean 'no'"),
        (
            "viewpoints: {a: {photo: a.png, links: {nob: 5}}, no: {photo: b.png}}",
            "links to 'nob'.*Did you mean 'no'",
        ),
        (CLEAN_YAML + "    position: [0,5, 1]", r"line 9: 0,5 is ambiguous.*0\.5.*0, 5"),
        (CLEAN_YAML + "    position: [1, -2,25]", "-2,25 is ambiguous"),
        (CLEAN_YAML.replace("12.5", "12,5"), "line 4: 12,5 is ambiguous"),
        (CLEAN_YAML + "  no: {photo: c.png}", "line 9: repeats 'no'"),
        (CLEAN_YAML.replace("links", "lnks", 1), "unknown key 'lnks'.*'links'"),
        (CLEAN_YAML.replace("12.5", "nan"), "yaw.*finite"),
        (CLEAN_YAML.replace("{no: 12.5}", "[no]"), "has no direction"),
        (CLEAN_YAML + "    position: [0, 0]", "has no position, though others do"),
        (CLEAN_YAML.replace("no: 12.5", "no: 12.5, attic: 3"), "links to 'attic', which is no"),
        (CLEAN_YAML.replace("no: 12.5", "no: 12.5, No: 3"), "links to 'no' twice"),
        ("viewpoints: {a: {photo: a.png, links: {a: 5}}}", "links to 'a', which is no other"),
        (CLEAN_YAML + '    title: "a\\e[2J"', "title: needs 1 to 200 printable"),
        (CLEAN_YAML + "    floor: upstairs", "floor.*integer"),
        (CLEAN_YAML + "    heading: 1\n    Heading: 5", "'heading' twice"),
        ("depth_units_per_metre: 4,000\n" + CLEAN_YAML, "4000 or 4;"),
        ("viewpoints: {a: {photo: a.png, position: [0, 0]}}", "which way the photo faces"),
        ('viewpoints: {"a\\e[2J": {photo: a.png}}', "cannot name a viewpoint"),
        ("viewpoints: " + "[" * 2000, "nests deeper"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_bad_tour_is_refused_before_anything_is_written(text, cause, perceive, tmp_path):
    (tmp_path / "bad.yaml").write_text(text, "utf-8")
    result = perceive(tmp_path / "bad.yaml")
    assert result.status == 2
    assert re.search(f"bad.yaml.*{cause}", result.error)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("written", "position"),
    [("[0,5,1]", (0, 5, 1)), ("[0, 5, 1]", (0, 5, 1)), ('["0,5", 1] # [0,5, 1]', (0.5, 1, 0))],
)
def test_a_position_with_one_meaning_is_read(written, position, tmp_path):
    text = f"viewpoints:\n  a:\n    photo: a.png\n    heading: 0\n    position: {written}"
    (tmp_path / "tour.yaml").write_text(text)
    assert read_tour(tmp_path / "tour.yaml").viewpoints["a"].position == position


def test_a_north_of_0_in_every_photo_yields_to_links_that_deny_it(tmp_path):
    def norths(way_back):
        rooms = {end: {"photo": "a.png", "heading": 0, "links": {"a": way_back}} for end in "bcd"}
        hall = {"photo": "a.png", "heading": 0, "links": dict.fromkeys(rooms, 10)}
        tour = read_tour(save_tour(tmp_path / "tour.yaml", {"a": hall} | rooms))
        return [each.north for each in tour.viewpoints.values()]

    assert norths(way_back=180) == [0, 0, 0, 0]
    assert norths(way_back=90) == [0, 100, 100, 100]


def test_a_tour_past_the_limit_is_refused(tmp_path):
    scenes = {index: {"panorama": "a.png"} for index in range(5001)}
    (tmp_path / "tour.json").write_text(json.dumps({"scenes": scenes}))
    with pytest.raises(InputError, match="5001 viewpoints, and the limit is 5000"):
        read_tour(tmp_path / "tour.json")


@pytest.mark.parametrize(
    ("name", "clean"), [("t.yaml", CLEAN_YAML), ("t.json", CLEAN_JSON)], ids=["yaml", "json"]
)
def test_a_damaged_tour_is_read_or_refused(name, clean, tmp_path):
    rng, outcomes = random.Random(0), set()
    junk = ["", "[]", "{}", "null", "1e999", '"\\u0000"', '"\\ud800"', "true", '"~x/"', "[[1]]"]
    junk += ['""', "-1", json.dumps("x" * 300)]
    for _ in range(250):
        token = rng.choice(list(re.finditer(r'"[^"]*"|[\w.-]+|\{[^{}]*\}', clean)))
        damaged = clean[: token.start()] + rng.choice(junk) + clean[token.end() :]
        (tmp_path / name).write_text(damaged, "utf-8")
        try:
            spots = read_tour(tmp_path / name).viewpoints
            assert all(math.isfinite(spot.north) for spot in spots.values())
            outcomes.add("read")
        except InputError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(("yaw", "is_noted"), [(170, True), (-90, True), (340, False)])
def test_positions_outrank_a_yaw_that_differs_from_them(yaw, is_noted, tmp_path):
    (file := tmp_path / "tour.yaml").write_text(
        f"viewpoints:\n  a: {{photo: a.jpg, position: [0, 0], heading: 0, links: {{b: {yaw}}}}}\n"
        "  b: {photo: b.jpg, position: [0, 4], heading: 0}"
    )
    tour = read_tour(file)
    assert links_from("a", tour.viewpoints)["b"].heading == 0
    assert ["at 'a', a link's yaw" in warning for warning in tour.warnings] == [True] * is_noted
