"""Photos' tags, and folders of photos, as cameras, editors and people leave them."""

import pytest
from PIL import Image

from roomwalk.tours import read_tour
from roomwalk.tours.photos import read_tags
from tests.tours.synthetic import save_panorama, save_scan, save_tour, xmp

# The left half of the sphere, whose centre is 90° left of the sphere's.
LEFT_HALF = {
    "FullPanoWidthPixels": 360,
    "FullPanoHeightPixels": 180,
    "CroppedAreaImageWidthPixels": 180,
    "CroppedAreaImageHeightPixels": 60,
    "CroppedAreaTopPixels": 60,
    "CroppedAreaLeftPixels": 0,
}


@pytest.mark.parametrize(
    "packet",
    [
        xmp(PoseHeadingDegrees="12,5"),
        xmp(PoseHeadingDegrees="25/2"),
        xmp(PoseHeadingDegrees=f"{12.5:.46f}"),
        b'<rdf:Description ns1:PoseHeadingDegrees="12.5"/>',
        b'<GPano:PoseHeadingDegrees xmlns:GPano="x">12.5</GPano:PoseHeadingDegrees>',
    ],
)
def test_a_heading_is_read_however_it_is_written(packet, tmp_path):
    assert read_tags(save_panorama(tmp_path / "a.jpg", xmp=packet)).heading == 12.5


def test_photo_sphere_viewer_puts_a_crop_where_its_tags_say(tmp_path):
    Image.new("RGB", (180, 60)).save(tmp_path / "a.jpg", xmp=xmp(**LEFT_HALF))
    (tmp_path / "t.js").write_text(
        """nodes = [{id: "a", panorama: "a.jpg", links: [{nodeId: "b", x: 90, y: 30}]},
        {id: "b", panorama: "b.jpg", links: []}]"""
    )
    assert read_tour(tmp_path / "t.js").viewpoints["a"].links["b"].yaw % 360 == pytest.approx(270)


def test_a_crop_is_refused_if_its_tags_are_of_another_shape(tmp_path):
    Image.new("RGB", (180, 90)).save(tmp_path / "a.jpg", xmp=xmp(**LEFT_HALF))
    tour = read_tour(save_tour(tmp_path / "t.yaml", {"a": {"photo": "a.jpg"}}))
    assert "another shape" in tour.viewpoints["a"].problem


def test_an_off_centre_crop_faces_its_own_way(tmp_path):
    Image.new("RGB", (180, 60)).save(
        tmp_path / "a.jpg", xmp=xmp(**LEFT_HALF, PoseHeadingDegrees=10)
    )
    tour = read_tour(save_tour(tmp_path / "t.yaml", {"a": {"photo": "a.jpg"}}))
    assert tour.viewpoints["a"].heading_of(0) == pytest.approx(280)


def test_photos_in_an_inner_folder_are_taken_or_named(tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "plan.png")
    save_panorama(tmp_path / "upstairs" / "360" / "b.jpg")
    assert list(read_tour(tmp_path).viewpoints) == ["b.jpg"]
    save_panorama(tmp_path / "a.jpg")
    assert "360: its 360° photos are left out" in read_tour(tmp_path).warnings[0]
    save_panorama(tmp_path / "yard" / "c.jpg")
    assert "yard: its 360° photos are left out" in read_tour(tmp_path).warnings[1]


def test_a_page_with_one_of_many_photos_names_the_rest(tmp_path):
    save_panorama(tmp_path / "img" / "a.jpg"), save_panorama(tmp_path / "img" / "b.jpg")
    (tmp_path / "t.js").write_text('pannellum.viewer("p", {panorama: "img/a.jpg"})')
    assert "shows one photo" in read_tour(tmp_path).warnings[0]


def test_a_scan_that_was_unpacked_where_it_lay(tmp_path):
    scan = save_scan(tmp_path, {}, strip=True)
    (scan / "scan").mkdir()
    (scan / "matterport_skybox_images").rename(scan / "scan" / "matterport_skybox_images")
    for source in (scan, tmp_path / "connectivity" / "scan_connectivity.json"):
        assert read_tour(source).viewpoints["a"].panorama.files[0].is_file()
