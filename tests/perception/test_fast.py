"""Fast perception. Coloured discs stand for furniture."""

import io
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.perceived import read_embeddings
from roomwalk.errors import InputError
from roomwalk.perception import fast, looking
from roomwalk.perception import vocabulary as words
from roomwalk.perception.live import describe
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.tours.camera import Camera, turned
from roomwalk.tours.photos import to_jpeg
from roomwalk.tours.sphere import cut_view, read_sphere
from roomwalk.tours.tour import as_rotation
from roomwalk.world.observation import UPRIGHT, Frame, Observation, Panorama
from tests.tours import synthetic

MEANINGS = {
    "red": ("a kitchen", "an oven"),
    "green": ("a bedroom", "a bed"),
    "blue": ("a bathroom", "a bathtub"),
}


class DiscEncoder:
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


@pytest.fixture
def encoder(monkeypatch):
    encoder = DiscEncoder()
    monkeypatch.setattr(fast, "image_encoder", lambda device: encoder)
    return encoder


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
def ring(tour, encoder, tmp_path):
    roomwalk.perceive(tour, tmp_path / "out", progress=False)
    return DataFolder(tmp_path / "out").building("ring")


def test_each_direction_says_what_it_shows_or_nothing(ring):
    seen = ring.observe("b", 0)
    assert [each.caption for each in seen.sectors] == ["", "", "A kitchen with an oven."] + [""] * 5
    assert [(each.name, each.distance) for each in seen.sectors[2].objects] == [("oven", None)]
    assert seen.candidate("c").caption == "Onward: a kitchen with an oven"
    assert ring.observe("d", 0).sectors[4].caption == 'An empty room. Marked "Table Saw".'
    assert ring.scenes["c"].summary.startswith("Chambre 1: ")
    assert ring.scenes["c"].labels == ("Onward",)


def test_the_eight_views_are_those_that_any_camera_would_cut():
    noise = np.random.default_rng(0).integers(0, 256, (40, 80, 3), np.uint8)
    sphere = np.asarray(Image.fromarray(noise).resize((fast.SPHERE_WIDTH, fast.SPHERE_WIDTH // 2)))
    rotation = as_rotation(turned(130, 20, -10))
    for view, camera in zip(fast._cut_views(sphere, rotation), fast.CAMERAS, strict=True):
        assert np.abs(view.astype(int) - cut_view(sphere, rotation, camera)).mean() < 0.5


def test_the_scores_that_commands_need_are_stored_with_the_building(ring):
    assert len(list(ring.scenes["a"].embeddings.parent.glob("sight-*"))) == 1


def test_only_a_changed_or_damaged_photo_is_embedded_again(ring, tour, encoder, tmp_path):
    synthetic.save_panorama(tmp_path / "b.png", {"blue": (0, 0)})
    ring.scenes["c"].embeddings.write_bytes(b"cut")
    encoder.views_seen = 0
    roomwalk.perceive(tour, tmp_path / "out", progress=False)
    assert encoder.views_seen == 16
    assert not ring.scenes["b"].embeddings.exists()


def test_a_python_caller_is_warned_of_a_place_that_no_walk_reaches(tour, encoder, tmp_path, caplog):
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
def test_a_links_text_labels_the_place_that_it_names(tour, encoder, tmp_path, text, here, there):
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


def test_the_default_preset_never_replaces_what_tinas_pipeline_wrote(perceive, flat, cli, encoder):
    perceive(flat)
    assert "Add --set preset=small" in cli("perceive", flat, "--out", "out").error
    assert cli("perceive", flat, "--out", "out", "--set", "preset=fast").status == 0
    assert cli("perceive", flat, "--out", "out").status == 0


def test_a_start_that_two_buildings_have_needs_its_building(ring, tour, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "out"
    roomwalk.perceive(shutil.copy(tour, tmp_path / "twin.json"), out, progress=False)
    with pytest.raises(InputError, match=r"2 viewpoints called 'a'.*'ring/a' or 'twin/a'"):
        roomwalk.go("Go.", data=out, start="a", agent="stay")
    for start in ("twin/a", "Twin/A"):
        run = roomwalk.go("Go.", data=out, start=start, agent="stay")
        assert [(each.scan, each.path) for each in run.episodes()] == [("twin", ["a"])]


def test_the_shipped_vectors_are_those_of_the_listed_names(downloaded):
    downloaded(words.SIGLIP)
    known = words.vocabulary()
    assert {*known.rooms, *known.things} < set(known.vectors)
    assert words.embed_phrases(["a bed"])[0] @ known.vectors["a bed"] > 0.999


@pytest.fixture
def office(tmp_path):
    """A robot's map of one corridor, 10 m along x, with a desk named at its west end."""
    cells = np.zeros((14, 104), np.uint8)
    cells[1:-1, 1:-1] = 254
    Image.fromarray(cells).save(tmp_path / "map.pgm")
    (tmp_path / "map.yaml").write_text(
        "{image: map.pgm, resolution: 0.1, origin: [0, -0.7, 0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.196}"
    )
    (tmp_path / "office.yaml").write_text("map: map.yaml\nplaces: {desk: [1, 0], end: [9.5, 0]}\n")
    return tmp_path / "office.yaml"


def test_a_robots_map_needs_no_vision_library(office, tmp_path):
    absent = "torch", "transformers", "cv2", "py360convert", "lxml", "tree_sitter", "pi_heif"
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); import roomwalk; "
        f"print(roomwalk.perceive({str(office)!r}, {str(tmp_path / 'out')!r}).viewpoints[:2])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "('desk', 'end')\n"


def test_a_robots_frames_describe_the_sectors_that_they_face(office, encoder, tmp_path):
    (tmp_path / "oven.jpg").write_bytes(flat_picture(60, red=(0, 0)))
    (tmp_path / "frames.csv").write_text("image,x,y,yaw,fov\noven.jpg,9.4,0,0,60\n")
    office.write_text(office.read_text() + "frames: frames.csv\n")
    for _ in range(2):
        roomwalk.perceive(office, tmp_path / "out", progress=False)
    scenes = DataFolder(tmp_path / "out").building("office").scenes
    said = {k: sector.caption for k, sector in enumerate(scenes["end"].sectors) if sector.seen}
    assert (said, scenes["end"].room) == ({2: "A kitchen with an oven."}, "kitchen")
    assert list(read_embeddings(scenes["end"].embeddings).any(axis=(1, 2)).nonzero()[0]) == [2]
    assert (scenes["desk"].embeddings, encoder.views_seen) == (None, 1)


def test_another_map_does_not_replace_a_building(office, tmp_path):
    roomwalk.perceive(office, tmp_path / "out")
    office.write_text("map: map.yaml\nplaces: {lab: [2, 0]}\n")
    assert roomwalk.perceive(office, tmp_path / "out").viewpoints[0] == "lab"
    Image.open(tmp_path / "map.pgm").resize((80, 14), Image.NEAREST).save(tmp_path / "map.pgm")
    assert roomwalk.perceive(office, tmp_path / "out").viewpoints[0] == "lab"
    office.write_text("map: map.yaml\n")
    Image.open(tmp_path / "map.pgm").resize((60, 14), Image.NEAREST).save(tmp_path / "map.pgm")
    with pytest.raises(InputError, match="already holds a building called office"):
        roomwalk.perceive(office, tmp_path / "out")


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


def test_one_camera_describes_one_sector_and_keeps_the_callers_words(encoder):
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
def test_a_wide_picture_is_cut_into_sectors(frame, covered, encoder):
    sectors = describe(observation(frame)).sectors
    assert [k for k in range(8) if sectors[k].seen] == list(covered)
    assert [k for k in range(8) if sectors[k].objects] == [1]


def test_a_live_agent_is_given_words_for_its_pictures(encoder):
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
