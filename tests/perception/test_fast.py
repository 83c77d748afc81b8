"""Fast perception, and commands in its buildings. Coloured discs stand for furniture."""

import io
import json
import re
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import roomwalk
from roomwalk.agents.goals import place_search, plan_goal
from roomwalk.agents.goals.commands import Command, read_command
from roomwalk.agents.goals.terms import overlap, terms_of
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.perception import fast, looking
from roomwalk.perception import vocabulary as words
from roomwalk.perception.live import describe
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.tours.camera import Camera
from roomwalk.tours.photos import to_jpeg
from roomwalk.tours.sphere import cut_view, read_sphere
from roomwalk.world.observation import UPRIGHT, Frame, Observation, Panorama
from tests.tours import synthetic

MEANINGS = {
    "red": ("a kitchen", "an oven"),
    "green": ("a bedroom", "a bed"),
    "blue": ("a bathroom", "a bathtub"),
}


class DiscTower:
    """Embeds a view as the words that the disc near its middle stands for."""

    def __init__(self):
        self.views_seen = 0

    def embed(self, views):
        self.views_seen += len(views)
        vectors, embedded = words.vocabulary().vectors, []
        for view in views:
            colours = [c for c in MEANINGS if synthetic.where_is(view[:, 80:144], c).any()]
            names = MEANINGS[colours[0]] if colours else ("a blank wall",)
            embedded.append([sum(vectors[name] for name in names)] * 10)
        return np.array(embedded)


class NoMeanings:
    """To this embedder no two texts are alike."""

    name = "no meanings"

    def embed(self, texts):
        seeds = (zlib.crc32(text.encode()) for text in texts)
        return np.array([np.random.default_rng(seed).normal(0, 1 / 16, 256) for seed in seeds])


@pytest.fixture
def tower(monkeypatch):
    tower = DiscTower()
    monkeypatch.setattr(fast, "image_encoder", lambda device: tower)
    return tower


@pytest.fixture
def no_text_models(monkeypatch):
    monkeypatch.setattr(place_search, "load_embedder", lambda name: NoMeanings())
    monkeypatch.setattr(place_search, "embed_phrases", lambda texts: np.zeros((1, 768)))
    uncached = place_search._phrase_meanings.__wrapped__
    monkeypatch.setattr(place_search, "_phrase_meanings", uncached)


@pytest.fixture
def tour(tmp_path):
    """A ring, a - b - c - d - e - a. Only b shows an oven, and c and e show beds."""
    discs = {"b": {"red": (90, 0)}, "c": {"green": (0, 0)}, "e": {"green": (180, 0)}}
    titles = {"a": "Couloir", "c": "Chambre 1", "e": "Chambre 2"}
    scenes = {}
    for before, name, after in zip("eabcd", "abcde", "bcdea", strict=True):
        synthetic.save_panorama(tmp_path / f"{name}.png", discs.get(name))
        links = [
            {"type": "scene", "sceneId": end, "yaw": yaw}
            for end, yaw in ((before, -90), (after, 90))
        ]
        scenes[name] = {"panorama": f"{name}.png", "northOffset": 0, "hotSpots": links}
        scenes[name] |= {"title": titles[name]} if name in titles else {}
    scenes["d"]["hotSpots"].append({"type": "info", "text": "Table Saw", "yaw": 180})
    scenes["b"]["hotSpots"][1]["text"] = "Onward"
    (tmp_path / "ring.json").write_text(json.dumps({"scenes": scenes}))
    return tmp_path / "ring.json"


@pytest.fixture
def ring(tour, tower, tmp_path):
    roomwalk.perceive(tour, tmp_path / "out", progress=False)
    return DataFolder(tmp_path / "out").building("ring")


def plan(building, command, start="a", **more):
    return plan_goal(command, building, building.observe(start, 0), **more)


def test_each_direction_says_what_it_shows_or_nothing(ring):
    seen = ring.observe("b", 0)
    assert [each.caption for each in seen.sectors] == ["", "", "A kitchen with an oven."] + [""] * 5
    assert [(each.name, each.distance) for each in seen.sectors[2].objects] == [("oven", None)]
    assert seen.candidate("c").caption == "Onward: a kitchen with an oven"
    assert ring.observe("d", 0).sectors[4].caption == 'An empty room. Marked "Table Saw".'
    assert ring.scenes["c"].summary.startswith("Chambre 1: ")
    assert ring.scenes["c"].labels == ("Onward",)


def test_only_a_changed_or_damaged_photo_is_embedded_again(ring, tour, tower, tmp_path):
    synthetic.save_panorama(tmp_path / "b.png", {"blue": (0, 0)})
    ring.scenes["c"].embeddings.write_bytes(b"cut")
    tower.views_seen = 0
    roomwalk.perceive(tour, tmp_path / "out", progress=False)
    assert tower.views_seen == 16
    assert not ring.scenes["b"].embeddings.exists()


def test_a_python_caller_is_warned_of_a_place_that_no_walk_reaches(tour, tower, tmp_path, caplog):
    links = {"a": {"b": 90}, "b": {"a": -90}, "c": {"a": 10}}
    viewpoints = {name: {"photo": f"{name}.png", "links": ends} for name, ends in links.items()}
    with caplog.at_level("WARNING"):
        roomwalk.perceive(synthetic.save_tour(tmp_path / "t.yaml", viewpoints), tmp_path / "out")
    assert "No walk from 'a' reaches 'c'. Add links." in caplog.messages


@pytest.mark.parametrize(
    ("text", "here", "there"),
    [
        ("Exit the library", ["the library"], []),
        ("Leave the library for the garden", ["the library"], ["the garden"]),
        ("Exit to the garden", [], ["Exit to the garden"]),
        ("Enter the garden", [], ["Enter the garden"]),
    ],
)
def test_a_links_text_labels_the_place_that_it_names(tour, tower, tmp_path, text, here, there):
    scenes = {
        "a": {"panorama": "a.png", "hotSpots": [{"sceneId": "b", "yaw": 90, "text": text}]},
        "b": {"panorama": "b.png", "hotSpots": [{"sceneId": "a", "yaw": -90}]},
    }
    (tmp_path / "two.json").write_text(json.dumps({"scenes": scenes}))
    roomwalk.perceive(tmp_path / "two.json", tmp_path / "out", progress=False)
    stored = json.loads(next((tmp_path / "out/buildings").glob("*.json")).read_text())
    assert [stored["viewpoints"][each].get("labels", []) for each in "ab"] == [here, there]


def test_places_lists_names_titles_and_things(ring, cli):
    lines = cli("places", "--data", "out").out.splitlines()
    (row,) = [line.split() for line in lines if line.startswith("c ")]
    assert (row[:3], row[-1]) == (["c", "Chambre", "1"], "bed")
    assert "Did you mean 'ring'" in cli("places", "--data", "out", "--building", "rin").error


def test_a_setting_of_tinas_pipeline_is_never_dropped(cli, tour):
    assert PerceptionSettings.parse({"device": "cpu"}).preset == "fast"
    assert PerceptionSettings.parse({"min_score": 0.5}).preset == "small"
    fast_run = ("perceive", tour, "--out", "out", "--set", "preset=fast")
    assert "no use for captioner" in cli(*fast_run, "--set", "captioner=hf/x").error
    assert "no use for --model" in cli(*fast_run, "--model", "hf/x").error


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_folder_that_tinas_pipeline_began_goes_on_with_it(
    is_finished, perceive, flat, cli, tower, tmp_path, monkeypatch
):
    perceive(flat)
    shutil.rmtree(tmp_path / "out" / ("work" if is_finished else "buildings"))

    def refuse(*_):
        raise InputError("TINA was asked.")

    monkeypatch.setattr("roomwalk.perception.building.TinaPerceiver", refuse)
    assert "TINA was asked" in cli("perceive", flat, "--out", "out").error
    assert cli("perceive", flat, "--out", "out", "--set", "preset=fast").status == 0
    assert cli("perceive", flat, "--out", "out").status == 0


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Could you please take me to the red sofa?", Command("red sofa")),
        ("go to the den and stop there", Command("den")),
        ("Go from the kitchen to the attic.", Command("attic")),
        ("Find the bathroom, not the toilet", Command("bathroom")),
        ("Where can I wash my hands?", Command("wash my hands", is_loose=True)),
        ("Emmène-moi à l'entrée !", Command("entrée", is_loose=True)),
        ("Go to the hall, then to the gym.", Command("gym", via=("hall",))),
        ("Enter the study. Wait by the desk.", Command("desk", "study", is_route=True)),
        ("Turn left and go into the study.", Command("study", is_route=True)),
        ("Take me straight to the step ladder", Command("step ladder")),
        ("Does this flat have a garage?", Command("garage")),
        ("Find the sink in the kitchen.", Command("sink", context="kitchen")),
        ("Walk past the sofa.", None),
        ("Leave the bedroom.", None),
        ("Don't go to the kitchen.", None),
        ("Go straight ahead.", None),
        ("Go upstairs.", None),
        ("Go.", None),
        ("?!", None),
    ],
)
def test_a_command_is_read(instruction, expected):
    assert read_command(instruction) == expected


@pytest.mark.parametrize(
    ("asked", "label", "holds_all"),
    [
        ("table saw", "Woodshop Tablesaw", True),
        ("north-east bedroom", "chambre_nord_est", True),
        ("second bedroom", "Bedroom02", True),
        ("kitchn", "Cuisine", True),
        ("main bedroom", "09_MasterBed", True),
        ("couches", "Sofa", True),
        ("बैठक कमरा", "बैठक कमरा", True),
        ("bedroom 2", "2-bedroom", False),
        ("pool", "Pool table", False),
        ("bedroom", "Bathroom", False),
    ],
)
def test_words_match_across_spellings(asked, label, holds_all):
    assert (overlap(terms_of(asked), terms_of(label)) >= 0.8) == holds_all


@pytest.mark.usefixtures("no_text_models")
@pytest.mark.parametrize(
    ("command", "start", "route"),
    [
        ("Find the oven.", "e", "ab"),
        ("Where can I sleep?", "a", "e"),
        ("Where can I sleep?", "b", "c"),
        ("Go to bedroom 1.", "a", "bc"),
        ("Go to the bedroom next to the oven.", "a", "bc"),
        ("Find the table saw.", "a", "ed"),
        ("Go to the corridor.", "a", ""),
        ("Find the oven, then go to bedroom 2.", "a", "bae"),
        ("Turn right and stop by the oven.", "a", "b"),
    ],
)
def test_a_goal_is_reached_by_the_shortest_way(ring, command, start, route):
    decision = plan(ring, command, start)
    assert (decision.route, decision.stop, decision.end) == (tuple(route), True, "finished")
    assert f"{decision.notes.confidence:.0%} sure" in decision.notes.answer


@pytest.mark.usefixtures("no_text_models")
@pytest.mark.parametrize(
    ("far", "near", "asked", "absent"),
    [
        ("Room 2.01", "Room 1.02", "room 2.01", "room 2.02"),
        ("Bedroom 12-1", "Bedroom 1-12", "bedroom 12-1", "bedroom 1-1"),
        ("Bedroom 1, floor 2", "Bedroom 2, floor 1", "the second floor bedroom 1", "bedroom 3"),
        ("Bedroom 1", "Bedroom 2", "the first bedroom", "the third bedroom"),
        ("Bedroom A", "Bedroom B", "bedroom A", "bedroom C"),
        ("Bedroom 4a", "Bedroom 4b", "bedroom 4a", "bedroom 4c"),
        ("Tom's bedroom", "Anna's bedroom", "Tom's bedroom", "Maria's bedroom"),
        ("Chambre nord est", "Chambre nord ouest", "the east bedroom", "the south bedroom"),
    ],
)
def test_like_places_are_told_apart(ring, monkeypatch, far, near, asked, absent):
    # Whatever is asked, both look just like it.
    monkeypatch.setattr(
        place_search.PlaceSearch, "_look", lambda *_: np.array([-3.0, -3, 4, -3, 4])
    )
    titled = {name: replace(ring.scenes[name], title=t) for name, t in (("c", far), ("e", near))}
    building = replace(ring, scenes={**ring.scenes, **titled})
    assert plan(building, f"Go to {asked}.").route == ("b", "c")
    assert plan(building, f"Go to {absent}.").end == "not_found"


@pytest.mark.usefixtures("no_text_models")
def test_a_start_that_two_buildings_have_needs_its_building(ring, tour, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "out"
    roomwalk.perceive(shutil.copy(tour, tmp_path / "twin.json"), out, progress=False)
    with pytest.raises(InputError, match=r"2 viewpoints called 'a'.*'ring/a' or 'twin/a'"):
        roomwalk.go("Find the oven.", data=out, start="a")
    for start in ("twin/a", "Twin/A"):
        run = roomwalk.go("Find the oven.", data=out, start=start)
        assert [(each.scan, each.path) for each in run.episodes()] == [("twin", ["a", "b"])]


@pytest.mark.usefixtures("no_text_models")
def test_what_is_absent_is_declined_and_a_doubtful_route_is_left_alone(ring):
    decision = plan(ring, "Find the bathtub.")
    assert (decision.route, decision.end) == ((), "not_found")
    assert decision.notes.answer.startswith("There is no bathtub here; the nearest match is ")
    assert plan(ring, "Go to room 7.").end == "not_found"
    assert plan(ring, "Turn left and go into the bedroom.") is None
    text_only = DataFolder("sample").building(DataFolder("sample").scans()[0])
    assert plan(text_only, "Go to the kitchen.", next(iter(text_only.scenes))) is None


@pytest.mark.usefixtures("no_text_models")
def test_a_shut_door_is_walked_round(ring):
    assert plan(ring, "Find the oven.", blocked={("a", "b")}).route == tuple("edcb")
    shut_in = replace(ring.observe("a", 0), candidates=())
    assert "no open way" in plan_goal("Find the oven.", ring, shut_in).notes.answer


def test_a_released_building_is_searched_by_its_words_alone():
    building = DataFolder(Path(__file__).parents[1] / "stored/v1/building").building("flat")
    assert plan(building, "Go to the den.", "hall").route == ("den",)
    assert plan(building, "Go to the garage.", "hall") is None


def test_the_real_text_models_read_other_languages(ring, downloaded):
    downloaded(place_search.MULTILINGUAL)
    downloaded(words.SIGLIP)
    assert plan(ring, "Где спальня?").route == ("e",)
    known = words.vocabulary()
    assert set(known.other_words) < set(known.vectors)
    assert words.embed_phrases(["a bed"])[0] @ known.vectors["a bed"] > 0.999


def observation(*frames, **given):
    ways = [{"id": "ahead", "heading": 20}, {"id": "behind", "heading": 180}]
    seen = Observation.from_dict({"viewpoint": "a", "heading": 80, "candidates": ways, **given})
    return replace(seen, frames=frames)


def panorama(**discs):
    return to_jpeg(synthetic.paint(synthetic.sphere_directions(), discs))


def flat_picture(fov, **discs):
    """Of 200 x 150 pixels, looking north."""
    x, y = np.meshgrid(np.arange(200) - 99.5, np.arange(150) - 74.5)
    forward = np.full_like(x, 100 / np.tan(np.radians(fov / 2)))
    return to_jpeg(synthetic.paint(np.stack([x, forward, -y], -1), discs))


def test_one_camera_describes_one_sector_and_keeps_the_callers_words(tower):
    frame = Frame(flat_picture(60, red=(0, 0)), heading=-90)
    seen = describe(observation(frame, summary="mine", views=[{"heading": 0, "caption": "a cat"}]))
    said = {k: each.caption for k, each in enumerate(seen.sectors) if each.seen}
    assert said == {0: "a cat", 6: "A kitchen with an oven."}
    assert (seen.summary, seen.room) == ("mine", "kitchen")


@pytest.mark.parametrize(
    ("frame", "covered"),
    [
        (Frame(panorama(green=(55, 0)), fov=360), range(8)),
        (Frame(flat_picture(150, green=(42, 0)), fov=150), [0, 1, 7]),
    ],
)
def test_a_wide_picture_is_cut_into_sectors(frame, covered, tower):
    sectors = describe(observation(frame)).sectors
    assert [k for k in range(8) if sectors[k].seen] == list(covered)
    assert [k for k in range(8) if sectors[k].objects] == [1]


def test_a_live_agent_is_given_words_for_its_pictures(tower):
    class Reader(roomwalk.Agent):
        def decide(self, observation):
            return roomwalk.Decision.finish(observation.sectors[0].caption)

    seen = observation(Frame(flat_picture(60, red=(0, 0))))
    decision = roomwalk.load_agent(Reader).start("Go.").decide(seen)
    assert decision.notes.thought == "A kitchen with an oven."


def test_a_candidate_is_shown_from_the_frame_that_holds_it():
    turned = observation(Frame(flat_picture(120, blue=(-25, 0)), heading=45, fov=120))
    whole = observation(Frame(panorama(blue=(20, 0), red=(180, 0)), fov=360))
    for seen, name, colour in (
        (turned, "ahead", "blue"),
        (whole, "ahead", "blue"),
        (whole, "behind", "red"),
    ):
        view = looking.candidate_view(seen, seen.candidate(name))
        assert synthetic.colours_at_centre(view) == [colour]
    assert not looking.is_in_view(turned, turned.candidate("behind"))
    with pytest.raises(InputError, match="No picture shows"):
        looking.candidate_view(turned, turned.candidate("behind"))


def test_a_bad_picture_is_refused_by_its_field():
    good, huge = Frame(flat_picture(60)), io.BytesIO()
    Image.new("1", (9000, 9000)).save(huge, "PNG")
    for frames, message in (
        ((good, Frame(good.image[:-400], 90)), "views[1].image: cannot be read"),
        ((Frame(b"GIF89a"),), "views[0].image: is not a JPEG"),
        ((Frame(huge.getvalue()),), "views[0].image: has over 67 megapixels"),
        ((Frame(good.image, fov=360),), "panorama: is too tall"),
    ):
        with pytest.raises(InputError, match=re.escape(message)):
            describe(observation(*frames))


def test_siglip_names_what_a_real_frame_shows(images, downloaded):
    downloaded(words.SIGLIP)
    sphere = read_sphere(Panorama((images / "visit360/panorama/salle_de_bain_domus.jpg",)))
    toilet = to_jpeg(cut_view(sphere, UPRIGHT, Camera(25, -30, 320, 240, 70)))
    seen = describe(observation(Frame(toilet, fov=70)))
    assert (seen.room, [each.name for each in seen.sectors[0].objects]) == ("bathroom", ["toilet"])
    desk = (images / "tum" / "TUM_color.png").read_bytes()
    assert describe(observation(Frame(desk))).room in ("office", "")
