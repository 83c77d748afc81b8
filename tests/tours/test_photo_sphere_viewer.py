"""Photo Sphere Viewer's versions, checked against its own rotations in three.js's axes."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from roomwalk.errors import InputError
from roomwalk.tours import read_tour
from roomwalk.tours.layout import links_from
from tests.tours.synthetic import direction, save_panorama, xmp

# The arguments of mesh.rotation.set in each version: the signs of tilt, pan and roll; the order.
POSES = {
    "4.8.1": (-1, -1, -1, "ZXY"),
    "5.10.1": (-1, -1, -1, "ZXY"),
    "5.11.0": (1, 1, 1, "YXZ"),
    "5.14.0": (1, 1, 1, "YXZ"),
    "5.14.1": (-1, 1, 1, "YXZ"),
    "5.15.0": (-1, -1, -1, "YXZ"),
    "5.15.1": (-1, -1, 1, "YXZ"),
}
# Its x is to the left, y up and z forward.
TO_THREE = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])
HEADING, PITCH, ROLL = 40, 12, -7
POSE = {"poseHeading": HEADING, "posePitch": PITCH, "poseRoll": ROLL}
TAGS = xmp(PoseHeadingDegrees=HEADING, PosePitchDegrees=PITCH, PoseRollDegrees=ROLL)
DOOR = {"yaw": "100deg", "pitch": "-10deg"}


def euler(x, y, z, order):
    angles = [{"X": x, "Y": y, "Z": z}[axis] for axis in order]
    return TO_THREE.T @ Rotation.from_euler(order, angles, degrees=True).as_matrix() @ TO_THREE


def shown(version):
    tilt, pan, roll, order = POSES[version]
    return euler(tilt * PITCH, pan * HEADING, roll * ROLL, order)


def door_in_photo(hall):
    link = hall.links["den"]
    return np.array(hall.panorama.rotation).T @ direction(link.yaw, link.pitch)


@pytest.fixture
def hall(tmp_path):
    def read(node=None, files=None, tags=b"", at=DOOR, **options):
        save_panorama(tmp_path / "a.jpg", xmp=tags), save_panorama(tmp_path / "b.jpg")
        nodes = [
            {"id": "hall", "panorama": "a.jpg", "links": [{"nodeId": "den", "position": at}]},
            {"id": "den", "panorama": "b.jpg", "links": []},
        ]
        nodes[0] |= node or {}
        page = f"<script>tour.setNodes({json.dumps(nodes)})</script>"
        files = {"index.html": ""} | (files or {})
        for name, text in files.items():
            (tmp_path / name).write_text(text + page * (name == "index.html"))
        return read_tour(tmp_path, **options).viewpoints["hall"]

    return read


@pytest.mark.parametrize("version", POSES)
def test_a_pose_that_the_author_set_is_turned_as_their_version_turns_it(version, hall):
    correction = {"pan": "25deg", "tilt": "5deg", "roll": "9deg"}
    found = hall({"panoData": POSE, "sphereCorrection": correction}, viewer_version=version)
    expected = euler(5, 25, 9, POSES[version][3]) @ shown(version)
    assert np.array(found.panorama.rotation) == pytest.approx(expected, abs=1e-6)
    assert door_in_photo(found) == pytest.approx(expected.T @ direction(100, -10), abs=1e-6)


@pytest.mark.parametrize("version", POSES)
def test_a_cameras_tags_level_the_photo_and_the_link_stays_on_its_door(version, hall):
    found = hall(tags=TAGS, viewer_version=version)
    assert door_in_photo(found) == pytest.approx(shown(version).T @ direction(100, -10), abs=1e-6)
    assert np.array(found.rotation)[:, 1] == pytest.approx(direction(HEADING, PITCH), abs=1e-6)


@pytest.mark.parametrize(
    ("files", "version"),
    [
        (
            {"index.html": '<script src="//cdn/@photo-sphere-viewer/core@5.11.4/i.js"></script>'},
            "5.11.0",
        ),
        ({"index.html": '<script src="//cdn/photo-sphere-viewer@4/i.js"></script>'}, "4.8.1"),
        (
            {
                "index.html": '<script src="photo-sphere-viewer.js"></script>',
                "photo-sphere-viewer.js": "/*!\n * Photo Sphere Viewer 5.14.3\n */" + " " * 50_000,
            },
            "5.14.1",
        ),
        ({"package.json": '{"@photo-sphere-viewer/core": "~5.7.4"}'}, "5.10.1"),
        (
            {
                "package.json": '{"@photo-sphere-viewer/core": "^5.7.4"}',
                "package-lock.json": '{"node_modules/@photo-sphere-viewer/core": {\n'
                '"version": "5.15.0"}}',
            },
            "5.15.0",
        ),
        ({"yarn.lock": '"@photo-sphere-viewer/core@^5.1.0":\n  version "5.13.2"'}, "5.14.0"),
        (
            {
                "index.html": "<script>Viewer.useNewAnglesOrder = true</script>",
                "package.json": '{"@photo-sphere-viewer/core": "5.10.1"}',
            },
            "5.11.0",
        ),
    ],
)
def test_the_version_is_taken_from_the_tours_files(files, version, hall):
    found = hall({"panoData": POSE}, files)
    assert np.array(found.panorama.rotation) == pytest.approx(shown(version), abs=1e-6)


@pytest.mark.parametrize("files", [{}, {"package.json": '{"@photo-sphere-viewer/core": "^5.7.4"}'}])
def test_an_unknown_version_is_asked_for_only_where_it_matters(files, hall):
    with pytest.raises(InputError, match="--viewer-version"):
        hall(files=files, tags=TAGS)
    by_pixel = hall(files=files, tags=TAGS, at={"textureX": 270, "textureY": 90})
    assert door_in_photo(by_pixel) == pytest.approx(direction(90, 0), abs=1e-6)
    panned = hall({"sphereCorrection": {"pan": "30deg"}}, files)
    assert door_in_photo(panned) == pytest.approx(direction(130, -10), abs=1e-6)


@pytest.mark.parametrize(
    ("face", "flip", "expected"),
    [
        ("front", False, (0.5, 1, 0.25)),
        ("left", False, (-1, 0.5, 0.25)),
        ("top", True, (0.5, -0.25, 1)),
        ("top", False, (-0.5, 0.25, 1)),
        ("bottom", True, (0.5, 0.25, -1)),
        ("bottom", False, (-0.5, -0.25, -1)),
    ],
)
def test_a_pixel_of_a_cubes_face(face, flip, expected, hall, tmp_path):
    Image.new("RGB", (80, 80)).save(tmp_path / "face.png")
    cube = {"type": "separate", "paths": ["face.png"] * 6, "flipTopBottom": flip}
    found = hall({"panorama": cube}, at={"textureFace": face, "textureX": 60, "textureY": 30})
    assert door_in_photo(found) == pytest.approx(expected / np.linalg.norm(expected))


@pytest.mark.parametrize(
    "outline",
    [
        {"polygon": [["170deg", 0.1], ["-150deg", 0.1], ["-150deg", -0.1], ["170deg", -0.1]]},
        {"polylineRad": ["170deg", 0, "-150deg", 0]},
        {"polygon": [[{"yaw": "170deg", "pitch": 0}, {"yaw": "-150deg", "pitch": 0}], [[1, 1]]]},
        {"polygonPixels": [[0, 90], [20, 90]]},
    ],
)
def test_a_polygons_tooltip_is_at_its_centre(outline, hall):
    (info,) = hall({"markers": [{"tooltip": "Piano"} | outline]}).info
    assert (info.text, info.yaw % 360, info.pitch) == pytest.approx(("Piano", 190, 0), abs=1e-6)


@pytest.mark.parametrize(("size", "degrees"), [((800, 200), (360, 90)), ((640, 360), (320, 180))])
def test_a_photo_of_another_shape_is_centred(size, degrees, hall, tmp_path):
    Image.new("RGB", size).save(tmp_path / "c.png")
    coverage = hall({"panorama": "c.png"}).panorama.coverage
    assert (coverage.width, coverage.height, coverage.centre_pitch) == pytest.approx((*degrees, 0))


def test_a_node_with_no_altitude_is_not_at_sea_level(tmp_path):
    nodes = [
        {"id": "hall", "panorama": "a.png", "gps": [10, 60, 300], "links": [{"nodeId": "den"}]},
        {"id": "den", "panorama": "b.png", "gps": [10.0001, 60], "links": [{"nodeId": "hall"}]},
    ]
    (tmp_path / "t.json").write_text(json.dumps(nodes))
    link = links_from("hall", read_tour(tmp_path / "t.json").viewpoints)["den"]
    # A degree is 111.2 km at the equator, and half of that at 60°.
    assert link.distance == pytest.approx(5.56, abs=0.01)
