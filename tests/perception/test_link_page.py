import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from roomwalk.tours import read_tour
from roomwalk.tours.short_yaml import read_tour_file
from tests.tours.synthetic import degrees_apart, save_panorama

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


def test_a_photo_that_the_kept_tour_lacks_is_named(perceive, photos):
    perceive(photos)
    assert "lacks" not in perceive(photos).err
    shutil.copy(photos / "1.png", photos / "loft.png")
    assert "so it lacks 'loft.png'" in perceive(photos).err


def test_a_folder_with_no_panorama_is_refused(perceive, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no 360° photo" in perceive(tmp_path / "empty").error


def test_a_tour_with_no_links_and_a_zip_of_photos_get_a_link_page(perceive, photos, tmp_path):
    shutil.make_archive(tmp_path / "album", "zip", photos)
    assert "Found 3 panoramas" in perceive(tmp_path / "album.zip").out
    tour = read_tour_file(tmp_path / "out" / "tour.yaml")
    assert all(Path(tour.folder, each.photo).is_file() for each in tour.viewpoints.values())
    shutil.rmtree(tmp_path / "out")
    scenes = {"a": {"panorama": "1.JPG", "title": "Hall"}, "b": {"panorama": "1.png"}}
    (photos / "tour.json").write_text(json.dumps({"scenes": scenes}))
    assert "link.html" in perceive(photos).out
    assert list(read_tour_file(tmp_path / "out" / "tour.yaml").viewpoints) == ["Hall", "b"]


@pytest.fixture
def page(browser, perceive, photos, tmp_path):
    perceive(photos)
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.accept())
    page.goto((tmp_path / "out" / "link.html").as_uri())
    yield page
    page.close()
    assert faults == []


def click(page, across, down):
    box = page.locator("#photo").bounding_box()
    page.mouse.click(box["x"] + box["width"] * across, box["y"] + box["height"] * down)


def save(page, path):
    with page.expect_download() as saving:
        page.click("#save")
    saving.value.save_as(path)
    return path


def test_from_photos_through_the_page_and_a_reload_to_the_report_of_a_walk(
    page, perceive, photos, cli, tmp_path
):
    page.fill("#name", "hall: no. 1")
    click(page, 0.75, 0.6)
    page.select_option("select", MARKUP)
    page.locator("nav button").nth(2).click()
    click(page, 0.25, 0.5)  # The way back is chosen for us.
    first = save(page, tmp_path / "first.yaml").read_text("utf-8")
    page.reload()
    assert page.inner_text("#status") == "Photos not yet reached: 1."
    tour = save(page, tmp_path / "out" / "tour.yaml")
    assert tour.read_text("utf-8") == first

    viewpoints = read_tour(tour).viewpoints
    there, back = viewpoints["hall: no. 1"].links[MARKUP], viewpoints[MARKUP].links["hall: no. 1"]
    assert (there.yaw, there.pitch) == pytest.approx((90, -18), abs=1)
    assert degrees_apart(back.yaw, -90) <= 1
    assert viewpoints[MARKUP].panorama.files == (photos / f"{MARKUP}.jpeg",)

    assert perceive(tour).status == 0
    path = ["hall: no. 1", MARKUP]
    episode = {"scan": "my_flat", "path_id": 1, "path": path, "instructions": ["Go next door."]}
    (tmp_path / "walk.json").write_text(json.dumps([episode]))
    cli("run", "--data", "out", "--episodes", "walk.json", "--agent", "reference", "--out", "walk")
    page.goto((tmp_path / "walk" / "report.html").as_uri())
    page.get_by_text("Go next door.").first.click()
    page.get_by_text(MARKUP).locator("visible=true").first.wait_for()


def test_nothing_refused_or_unlinked_is_saved(page, tmp_path):
    page.click("#save")
    assert page.inner_text("#status") == "Not saved. No photo is linked yet."
    click(page, 0.75, 0.5)
    page.select_option("select", "1 2")
    for typed in ("", "999"):
        page.locator("input[type=number]").fill("")
        page.keyboard.type(typed)
        page.click("#save")
        assert page.inner_text("#status") == "Not saved. Give an angle from -180 to 180."
    page.reload()
    page.fill("#name", "hall")
    page.locator("nav button").nth(2).click()
    page.fill("#name", "")
    page.keyboard.type("hall")
    page.click("#save")
    assert page.inner_text("#status") == "Not saved. Another photo has that name."
    page.locator("nav button").first.click()
    saved = read_tour_file(save(page, tmp_path / "tour.yaml")).viewpoints
    assert list(saved) == ["hall", "1 2", MARKUP]
    assert saved["hall"].links["1 2"].yaw == pytest.approx(90, abs=1)


def test_a_pin_is_chosen_and_dragged_and_the_keyboard_keeps_its_place(page):
    click(page, 0.5, 0.5)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    assert page.evaluate("document.activeElement.value") == MARKUP
    click(page, 0.5, 0.5)
    assert page.locator("#links li").count() == 1
    box = page.locator("#photo").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2)
    page.mouse.up()
    assert page.locator("input[type=number]").input_value() == "-90"
    page.get_by_text("Remove").press("Enter")
    assert page.evaluate("document.activeElement.id") == "add"
