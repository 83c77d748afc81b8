import shutil

import pytest
from PIL import Image

from roomwalk.perception.tours import read_tour
from roomwalk.perception.tours.short_yaml import read_tour_file
from tests.perception.synthetic import degrees_apart, save_panorama

MARKUP = "<img src=x onerror=alert(1)> & 'é'"


@pytest.fixture
def photos(tmp_path):
    for name in ("1.JPG", "1.png", f"{MARKUP}.jpeg"):
        save_panorama(tmp_path / "my flat" / name)
    (tmp_path / "my flat" / "notes.txt").write_text("not a photo")
    return tmp_path / "my flat"


def test_a_folder_of_photos_gives_a_starter_tour_and_loads_no_model(
    perceive, photos, server, tmp_path
):
    Image.new("RGB", (40, 30)).save(photos / "selfie.jpg")
    result = perceive(photos)
    assert (result.status, server.requests) == (1, [])
    assert "selfie.jpg: is not a 360° panorama" in result.err
    assert list(read_tour_file(tmp_path / "out" / "tour.yaml").viewpoints) == ["1", "1 2", MARKUP]
    assert MARKUP not in (tmp_path / "out" / "link.html").read_text("utf-8")
    assert "open link.html" in perceive(tmp_path / "out" / "tour.yaml").error


def test_an_edited_starter_is_kept_and_can_be_perceived_in_place(perceive, photos, tmp_path):
    perceive(photos)
    tour = tmp_path / "out" / "tour.yaml"
    edited = tour.read_text("utf-8").replace("links: {}", "links: {1 2: 40}", 1)
    tour.write_text(edited, "utf-8")
    perceive(photos)
    assert tour.read_text("utf-8") == edited
    assert "my_flat: 3 viewpoints" in perceive(tour).out


def test_a_folder_with_no_panorama_is_refused(perceive, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no 360° photo" in perceive(tmp_path / "empty").error


def test_clicks_on_the_page_become_links(perceive, photos, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    perceive(photos)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.goto((tmp_path / "out" / "link.html").as_uri())

        def click(across, down):
            box = page.locator("#photo").bounding_box()
            page.click("#photo", position={"x": box["width"] * across, "y": box["height"] * down})

        page.fill("#name", "hall: no. 1")
        click(0.75, 0.6)
        page.select_option("select", MARKUP)
        page.locator("nav button").nth(2).click()
        click(0.25, 0.5)  # The way back is chosen for us.
        assert page.inner_text("#status") == "Photos not yet reached: 1."
        with page.expect_download() as saving:
            page.click("#save")
        saving.value.save_as(tmp_path / "downloads" / "tour.yaml")
    spots = read_tour(tmp_path / "downloads" / "tour.yaml").viewpoints
    there, back = spots["hall: no. 1"].links[MARKUP], spots[MARKUP].links["hall: no. 1"]
    assert (there.yaw, there.pitch) == pytest.approx((90, -18), abs=1)
    assert degrees_apart(back.yaw, -90) <= 1
    assert spots[MARKUP].panorama.files == (photos / f"{MARKUP}.jpeg",)
    assert faults == []
