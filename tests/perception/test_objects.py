import json
import math

import numpy as np
import pytest
from PIL import Image

from roomwalk.data.folder import DataFolder
from roomwalk.perception.tina.objects import (
    Box,
    Detection,
    DetectionInView,
    DistanceInputs,
    centre_range,
    floor_distance,
    group_by_object,
    locate_objects,
    masks_for,
    mean_range,
)
from roomwalk.tours.camera import Camera, cameras_around
from roomwalk.tours.photos import DepthImage, read_depth, read_photo
from roomwalk.tours.sphere import cut_view, read_range_sphere
from roomwalk.world.observation import UPRIGHT, Panorama
from tests.tours import synthetic

TUM_CAMERA = Camera(0, 0, 640, 480, field_of_view=2 * math.degrees(math.atan(320 / 525)))


def stored_objects(tmp_path, scan, viewpoint="a"):
    return json.loads((tmp_path / "out" / "objects_list" / f"{scan}.json").read_text())[viewpoint]


def test_tum_distances_match_those_from_the_sensors_point_cloud(images, downloaded):
    from roomwalk.perception.tina.detection import Detector

    photo = read_photo(images / "tum" / "TUM_color.png", 640)
    (found,) = Detector(downloaded("facebook/detr-resnet-50"), "cpu", 0.9).detect([photo])
    assert "chair" in {each.name for each in found}
    masks = masks_for(photo, [each.box for each in found])
    ranges = TUM_CAMERA.ranges(read_depth(images / "tum" / "TUM_depth.png", 5000))
    raw = np.asarray(Image.open(images / "tum" / "TUM_depth.png")).tolist()

    def to_point(u, v):
        z = raw[v][u] / 5000
        return math.hypot((u - 319.5) * z / 525, (v - 239.5) * z / 525, z)

    gaps = []
    for each, (mask, _) in zip(found, masks, strict=True):
        left, top, right, bottom = each.box
        inside = [(u, v) for v in range(top, bottom) for u in range(left, right) if mask[v, u]]
        assert len(inside) == mask.sum()
        readings = [to_point(u, v) for u, v in inside if raw[v][u]]
        by_mask = sum(readings) / len(readings) if readings else None
        by_centre = to_point((left + right) // 2, (top + bottom) // 2) or None
        assert mean_range(ranges, mask) == pytest.approx(by_mask)
        assert centre_range(ranges, each.box) == pytest.approx(by_centre)
        gaps.append(abs(by_mask - by_centre) if by_mask and by_centre else 0)
    assert max(gaps) > 0.05
    assert "grabcut" in {source for _, source in masks}


def test_the_centre_of_a_ring_is_the_wall_behind_it_but_its_mask_is_not():
    y, x = np.mgrid[:120, :120]
    ring = (np.hypot(x - 60, y - 60) < 30) & (np.hypot(x - 60, y - 60) > 18)
    photo = np.where(ring[..., None], (200, 30, 30), (90, 90, 90)).astype(np.uint8)
    ranges, box = np.where(ring, 1.5, 6.0), Box(28, 28, 92, 92)
    ((mask, source),) = masks_for(photo, [box])
    assert (source, mean_range(ranges, mask), centre_range(ranges, box)) == ("grabcut", 1.5, 6.0)


def test_boxes_take_the_masks_that_overlap_them_best_and_only_the_part_inside():
    def mask(rows, columns):
        drawn = np.zeros((100, 100), bool)
        drawn[rows, columns] = True
        return drawn

    left, right = mask(slice(10, 50), slice(10, 45)), mask(slice(10, 50), slice(60, 90))
    boxes = [Box(60, 10, 90, 50), Box(10, 10, 40, 50), Box(10, 70, 40, 90)]
    offered = [left, mask(slice(0, 100), slice(0, 100)), right, mask(slice(0), slice(0))]
    results = masks_for(np.zeros((100, 100, 3), np.uint8), boxes, offered)
    assert (results[0][0] == right).all()
    assert (results[1][0] == mask(slice(10, 50), slice(10, 40))).all()
    assert [source == "segmenter" for _, source in results] == [True, True, False]


@pytest.mark.parametrize("corners", [(0, 0, 50, 50), (3, 3, 3.2, 3.1), (-9, 49.9, 70, 80)])
def test_a_box_of_any_size_gets_a_mask(corners):
    photo = np.random.default_rng(0).integers(0, 255, (50, 50, 3), np.uint8)
    ((mask, _),) = masks_for(photo, [Box.around(*corners, 50, 50)])
    assert mask.any()


def test_depth_with_no_readings_gives_no_distance():
    ranges = np.array([[0, np.nan], [np.inf, 0]])
    assert mean_range(ranges, np.ones((2, 2), bool)) is None
    assert centre_range(ranges, Box(0, 0, 2, 2)) is None


def test_z_depth_in_a_skybox_becomes_range(tmp_path):
    # Every face of a 4 m cube is at z = 2 m, and its edges are 2.83 m away.
    Image.fromarray(np.full((64, 384), 2000, np.uint16)).save(tmp_path / "depth.png")
    for along_axis, to_edge in ((True, 2 * math.sqrt(2)), (False, 2)):
        image = DepthImage(tmp_path / "depth.png", 1000, along_axis)
        sphere = read_range_sphere(image, Panorama((), "skybox"))
        wall, edge = (cut_view(sphere, UPRIGHT, Camera(h, 0, 9, 9))[4, 4] for h in (90, 45))
        assert (wall, edge) == pytest.approx((2, to_edge), rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_an_object_in_overlapping_views_is_listed_once_at_its_bearing(seed):
    rng = np.random.default_rng(seed)
    # Neighbours of one kind, near where four views meet.
    first = 22.5 + 45 * rng.integers(8) + rng.uniform(-3, 3)
    bearings = [((first + 14 * index) % 360, rng.uniform(-18, -12)) for index in range(3)]
    markers = dict(zip(synthetic.COLOURS, bearings, strict=False))
    sphere = synthetic.paint(synthetic.sphere_directions(360), markers)
    views = {camera: cut_view(sphere, UPRIGHT, camera) for camera in cameras_around(96)}
    detections = dict(zip(views, synthetic.DiscDetector().detect(views.values()), strict=True))
    found = locate_objects(views, detections, DistanceInputs("camera_height", 1.5))
    assert sum(map(len, detections.values())) >= 6
    assert len(found) == 3
    for heading, elevation in bearings:
        (match,) = [each for each in found if synthetic.degrees_apart(each.heading, heading) < 1]
        assert match.elevation == pytest.approx(elevation, abs=1)


def test_two_halves_of_a_wide_sofa_are_one_object():
    halves = [
        DetectionInView(Camera(0, 0, 100, 100), Detection("couch", 1, Box(30, 50, 100, 80))),
        DetectionInView(Camera(45, 0, 100, 100), Detection("couch", 1, Box(0, 50, 70, 80))),
        DetectionInView(Camera(180, 0, 100, 100), Detection("couch", 1, Box(0, 50, 70, 80))),
    ]
    assert group_by_object(halves) == [halves[:2], halves[2:]]


@pytest.mark.parametrize(
    ("name", "tilt", "bottom", "others", "expected"),
    [
        ("chair", -30, 50, [], 1.2 * math.sqrt(3)),
        ("chair", -45, 50, [], 1.2),
        ("tv", -30, 50, [], None),
        ("chair", -30, 100, [], None),
        ("chair", 0, 52, [], None),
        ("chair", -30, 50, [Box(0, 45, 100, 90)], None),
    ],
)
def test_the_floor_gives_a_distance_only_where_a_foot_is_seen_on_it(
    name, tilt, bottom, others, expected
):
    detected = DetectionInView(
        Camera(10, tilt, 100, 100), Detection(name, 1, Box(40, 10, 60, bottom))
    )
    assert floor_distance(detected, 1.2, others) == pytest.approx(expected)


@pytest.fixture
def room_with_depth(tmp_path):
    """Red is 2 m off with a 2.5 m dent in its middle, green is 4 m off, and blue has no reading."""
    markers = {"red": (90, 0), "green": (180, 0), "blue": (270, 0)}
    photo = np.asarray(Image.open(synthetic.save_panorama(tmp_path / "a.png", markers)))
    depth = np.full(photo.shape[:2], 4000, np.uint16)
    depth[synthetic.where_is(photo, "red")] = 2000
    depth[88:92, 268:272] = 2500
    depth[80:100, 80:100] = 0
    Image.fromarray(depth).save(tmp_path / "depth.png")
    viewpoints = {"a": {"photo": "a.png", "depth": "depth.png"}}
    return synthetic.save_tour(tmp_path / "room.yaml", viewpoints)


@pytest.mark.usefixtures("discs_are_detected")
def test_with_a_depth_image_near_objects_are_kept_and_unknown_stays_unknown(
    perceive, room_with_depth, tmp_path
):
    perceive(room_with_depth, "view_size=128")
    data = DataFolder(tmp_path / "out")
    objects = [sector.objects for sector in data.building("room").observe("a", 0).sectors]
    (red,), (blue,) = objects[2], objects[6]
    assert sum(map(len, objects)) == 2
    assert red.distance == pytest.approx(2 + 0.5 * 16 / (math.pi * 25), abs=0.08)
    assert (red.centre_distance, red.estimated, blue.distance) == (2.5, False, None)
    assert stored_objects(tmp_path, "room")[2]["chair"]["distance_from"] == "depth_image"
    assert data.has_centre_distances("room")

    perceive(room_with_depth, "view_size=128", "distances=box_centre")
    assert stored_objects(tmp_path, "room")[2]["chair"]["distance"] == 2.5


@pytest.mark.usefixtures("discs_are_detected")
def test_matterports_depth_is_4000_to_the_metre(perceive, tmp_path):
    perceive(synthetic.save_scan(tmp_path, {"red": (135, 10)}, strip=True, room_radius=2.25))
    assert stored_objects(tmp_path, "scan")[3]["chair"]["distance"] == 2.25


@pytest.mark.usefixtures("discs_are_detected")
def test_without_depth_the_record_says_whether_the_height_was_assumed(perceive, flat, tmp_path):
    dip = math.radians(30 + synthetic.DISC_DEGREES)
    for settings, height, source in (
        ((), 1.5, "assumed_camera_height"),
        (("camera_height=1.1",), 1.1, "camera_height"),
    ):
        perceive(flat, "detector=discs", "view_size=128", *settings)
        chair = stored_objects(tmp_path, "flat", "hall")[4]["chair"]
        assert chair["distance"] == pytest.approx(height / math.tan(dip), abs=0.08)
        assert (chair["distance_from"], chair["estimated"]) == (source, True)
    assert not DataFolder(tmp_path / "out").has_centre_distances("flat")


def test_box_centre_depth_is_refused_without_depth(perceive, flat, server):
    result = perceive(flat, "distances=box_centre")
    assert (result.status, server.requests) == (2, [])
    assert "hall: distances=box_centre needs depth" in result.error
