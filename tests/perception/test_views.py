import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from roomwalk.data.folder import DataFolder
from roomwalk.perception.looking import candidate_view
from roomwalk.tours import read_tour
from roomwalk.tours.camera import Camera, cameras_around
from roomwalk.tours.sphere import cut_view, read_sphere
from tests.tours import synthetic
from tests.tours.synthetic import save_panorama, save_scan, save_tour, xmp

MARKERS = {"red": (45, -30), "green": (90, 0), "blue": (180, 30), "yellow": (315, 0)}
FORMS = ["equirectangular", "gpano", "cropped", "tilted", "faces", "strip", "cubemap"]


def source_in(form, folder, markers):
    if form in ("faces", "strip"):
        return save_scan(folder, markers, strip=form == "strip")
    if form == "cubemap":
        # Face 1 is the front, and the pose is of a camera that faces away from it.
        for index, face in enumerate(synthetic.face_directions(synthetic.camera_rotation(220, 0))):
            Image.fromarray(synthetic.paint(face, markers)).save(folder / f"{index}.png")
        faces = [f"{index}.png" for index in (1, 2, 3, 4, 0, 5)]
        scene = {"type": "cubemap", "cubeMap": faces, "northOffset": 40}
        (folder / "scan.json").write_text(json.dumps({"scenes": {"a": scene}}))
        return folder / "scan.json"
    directions, tags = synthetic.sphere_directions(north=130), {"PoseHeadingDegrees": 130}
    if form == "cropped":
        directions = directions[30:140]
        tags |= {"FullPanoWidthPixels": 720, "CroppedAreaImageWidthPixels": 720}
        tags |= {"FullPanoHeightPixels": 360, "CroppedAreaImageHeightPixels": 220}
        tags |= {"CroppedAreaTopPixels": 60}
    if form == "tilted":
        right, down, forward = synthetic.camera_rotation(130, 15).T
        directions = synthetic.sphere_directions() @ np.stack([right, forward, -down])
        tags |= {"PosePitchDegrees": 15, "PoseRollDegrees": 15}
    typed = {"heading": 130} if form == "equirectangular" else {}
    photo = Image.fromarray(synthetic.paint(directions, markers))
    photo.save(folder / "a.jpg", quality=95, xmp=b"" if typed else xmp(**tags))
    return save_tour(folder / "scan.yaml", {"a": {"photo": "a.jpg"} | typed})


@pytest.mark.parametrize("form", FORMS)
def test_each_marker_lands_in_its_view_and_sector(form, perceive, tmp_path):
    assert perceive(source_in(form, tmp_path, MARKERS)).status == 0
    sectors = DataFolder(tmp_path / "out").building("scan").observe("a", 0).sectors
    seen = {
        (caption, sector, row)
        for sector in range(8)
        for row, caption in enumerate(sectors[sector].view_captions)
        if caption != "a wall"
    }
    assert seen == {
        ("a red disc", 1, 0),
        ("a green disc", 2, 1),
        ("a blue disc", 4, 2),
        ("a yellow disc", 7, 1),
    }
    assert sectors[1].caption == "A wall; below, a red disc."


@pytest.mark.parametrize("form", FORMS)
def test_a_marker_off_centre_is_at_the_pixel_a_pinhole_gives(form, tmp_path):
    spot = read_tour(source_in(form, tmp_path, {"red": (147, 9)})).viewpoints["a"]
    view = cut_view(read_sphere(spot.panorama), spot.rotation, Camera(135, 0, 200, 200))
    rows, columns = np.nonzero(synthetic.where_is(view, "red"))
    focal, aside = 100 / math.tan(math.radians(30)), math.radians(147 - 135)
    assert columns.mean() + 0.5 == pytest.approx(100 + focal * math.tan(aside), abs=2)
    above = focal * math.tan(math.radians(9)) / math.cos(aside)
    assert rows.mean() + 0.5 == pytest.approx(100 - above, abs=2)


def test_the_views_are_eight_headings_at_three_elevations():
    expected = [(heading, tilt) for heading in range(0, 360, 45) for tilt in (-30, 0, 30)]
    assert [(each.heading, each.elevation) for each in cameras_around(64)] == expected


DIRECTIONS = synthetic.sphere_directions(height=360).astype(np.float32)


@given(st.floats(0, 360), st.floats(-90, 90), st.floats(0, 360), st.floats(-25, 25))
def test_a_view_shows_the_rays_of_its_camera_however_the_photo_lies(heading, pitch, north, tilt):
    right, down, forward = synthetic.camera_rotation(north, tilt).T
    rotation = np.stack([right, forward, -down], axis=1)
    camera = Camera(heading, pitch, 9, 7)
    shown = cut_view(DIRECTIONS, rotation, camera) @ rotation.T
    assert shown[3, 4] == pytest.approx(synthetic.direction(heading, pitch), abs=0.02)
    x, y = camera.pixels(shown)
    assert x == pytest.approx(np.tile(np.arange(9) + 0.5, (7, 1)), abs=0.2)
    assert pytest.approx(np.tile(np.arange(7) + 0.5, (9, 1)), abs=0.2) == y.T


@pytest.mark.parametrize("facing", [0, 100, 275])
def test_a_candidates_view_is_centred_on_it_whichever_way_the_agent_faces(
    facing, perceive, flat, tmp_path
):
    perceive(flat)
    building = DataFolder(tmp_path / "out").building("flat")
    for here, there, colour in (("hall", "kitchen", "green"), ("kitchen", "hall", "blue")):
        observation = building.observe(here, facing)
        candidate = observation.candidate(there)
        assert synthetic.colours_at_centre(candidate_view(observation, candidate)) == [colour]
        assert candidate.caption == f"a {colour} disc"


def test_north_offset_in_the_tour_wins_over_the_photos_own_heading(tmp_path):
    scenes = {
        "own": {"hotSpots": [{"sceneId": "told", "yaw": 0}]},
        "told": {"northOffset": 10},
        "ignored": {"ignoreGPanoXMP": True},
    }
    for name, scene in scenes.items():
        scene["panorama"] = f"{name}.jpg"
        save_panorama(tmp_path / f"{name}.jpg", xmp=b"<GPano:PoseHeadingDegrees>77.5</GPano:Pose")
    (tmp_path / "tour.json").write_text(json.dumps({"scenes": scenes}))
    spots = read_tour(tmp_path / "tour.json").viewpoints.values()
    norths = [(spot.north, spot.north_from) for spot in spots]
    assert norths == [(77.5, "gpano"), (10, "tour"), (0, "arbitrary")]
