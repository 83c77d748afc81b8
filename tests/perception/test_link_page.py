import json
import shutil
from contextlib import ExitStack

import pytest
from PIL import Image

from roomwalk.data.folder import DataFolder
from roomwalk.tours import read_tour
from roomwalk.tours.short_yaml import read_tour_file
from tests.perception.conftest import contents
from tests.tours.synthetic import degrees_apart, save_panorama

MARKUP = "<img src=x onerror=alert(1)> & 'é'"


@pytest.fixture
def photos(tmp_path):
    for name, colour in (("1.JPG", "red"), ("1.png", "green"), (f"{MARKUP}.jpeg", "blue")):
        save_panorama(tmp_path / "my flat" / name, {colour: (0, 0)})
    (tmp_path / "my flat" / "notes.txt").write_text("not a photo")
    return tmp_path / "my flat"


def links_in(tour_file):
    viewpoints = read_tour_file(tour_file).viewpoints
    return {
        name: {end: link.yaw for end, link in viewpoint.links.items()}
        for name, viewpoint in viewpoints.items()
    }


def link_by_hand(tour_file):
    edited = tour_file.read_text("utf-8").replace("links: {}", "links: {1 2: 40} # mine", 1)
    tour_file.write_text(edited, "utf-8")
    return edited


def test_a_folder_of_photos_gives_a_tour_file_and_a_page_and_loads_no_model(
    perceive, photos, server, tmp_path
):
    Image.new("RGB", (40, 30)).save(photos / "selfie.jpg")
    result = perceive(photos)
    assert (result.status, server.requests) == (1, [])
    assert "selfie.jpg: is not a 360° panorama" in result.err
    assert list(links_in(tmp_path / "out/tour.yaml")) == ["1", "1 2", MARKUP]
    assert MARKUP not in (tmp_path / "out/link.html").read_text("utf-8")
    assert "link.html" in perceive(tmp_path / "out/tour.yaml").out


def test_an_edited_tour_file_is_kept_and_no_file_holds_an_absolute_path(perceive, photos, tmp_path):
    perceive(photos)
    edited = link_by_hand(tour_file := tmp_path / "out/tour.yaml")
    perceive(photos)
    assert tour_file.read_text("utf-8") == edited
    assert "my_flat: 3 viewpoints" in perceive(tour_file).out
    assert bytes(tmp_path) not in b"".join(contents(tmp_path / "out").values())


def test_the_tour_file_gains_a_new_photo_and_follows_moved_ones(perceive, photos, tmp_path):
    perceive(photos)
    edited = link_by_hand(tour_file := tmp_path / "out/tour.yaml")
    moved = photos.rename(tmp_path / "album")
    save_panorama(moved / "loft.png")
    assert "has 'loft'" in perceive(moved).err
    assert links_in(tour_file) == {"1": {"1 2": 40}, "1 2": {}, MARKUP: {}, "loft": {}}
    assert (tmp_path / "out/earlier/1/tour.yaml").read_text("utf-8") == edited
    assert "my_flat: 4 viewpoints" in perceive(tour_file).out


def test_other_photos_with_the_same_names_are_refused(perceive, photos, tmp_path):
    perceive(photos)
    before = contents(tmp_path / "out")
    for name in ("1.png", "2.png"):
        save_panorama(tmp_path / "next door" / name, {"yellow": (0, 0)})
    assert "has none of the photos" in perceive(tmp_path / "next door").error
    assert contents(tmp_path / "out") == before


def test_a_folder_with_no_panorama_is_refused(perceive, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no 360° photo" in perceive(tmp_path / "empty").error


def test_the_photos_of_a_zip_are_copied_out(perceive, photos, tmp_path):
    shutil.make_archive(tmp_path / "album", "zip", photos)
    assert "Found 3 panoramas" in perceive(tmp_path / "album.zip").out
    link_by_hand(tmp_path / "out/tour.yaml")
    assert perceive(tmp_path / "out/tour.yaml").status == 0


def test_a_published_tour_goes_through_the_page_and_stays_one_building(perceive, photos, tmp_path):
    scenes = {
        "a": {"panorama": "1.JPG", "title": "Hall", "hotSpots": [{"sceneId": "b", "yaw": -70}]},
        "b": {"panorama": "1.png", "hotSpots": [{"sceneId": "a", "yaw": 20}]},
    }
    (photos / "home.json").write_text(json.dumps({"scenes": scenes}))
    perceive(photos / "home.json")
    assert "link.html" in perceive(photos / "home.json", flags=["--link-page"]).out
    assert links_in(tmp_path / "out/tour.yaml") == {"Hall": {"b": -70}, "b": {"Hall": 20}}
    assert perceive(tmp_path / "out/tour.yaml").status == 0
    assert list(DataFolder(tmp_path / "out").building("home").scenes) == ["Hall", "b"]


class Visitor:
    """One browser profile on the link page. Each click must be on screen with no scrolling."""

    def __init__(self, page, downloads):
        self.page, self.downloads, self.clicks = page, downloads, 0

    def click(self, target, across=0.5, down=0.5, times=1):
        target = self.page.locator(target) if isinstance(target, str) else target
        box, screen = target.bounding_box(), self.page.viewport_size
        assert box["y"] >= 0 and box["y"] + box["height"] <= screen["height"]
        assert box["x"] >= 0 and box["x"] + box["width"] <= screen["width"]
        x, y = box["x"] + box["width"] * across, box["y"] + box["height"] * down
        self.page.mouse.click(x, y, click_count=times)
        self.clicks += 1

    def room(self, name):
        return self.page.locator("nav").get_by_title(name, exact=True)

    def door(self, yaw, pitch=0):
        self.click("#photo", yaw / 360 + 0.5, 0.5 - pitch / 180)

    def link(self, end, yaw, back):
        self.door(yaw)
        self.click(self.room(end))
        self.door(back)

    def rooms(self):
        return self.page.locator("nav button").evaluate_all("all => all.map(one => one.title)")

    def links(self):
        return self.page.locator("#links .one-line").all_inner_texts()

    def save(self):
        with self.page.expect_download() as saving:
            self.click("#save")
        count = len(list(self.downloads.glob("*")))
        path = self.downloads / (f"tour ({count}).yaml" if count else "tour.yaml")
        saving.value.save_as(path)
        return path

    def open(self, file):
        self.page.set_input_files("#file", file)
        self.page.locator("#status").filter(has_text=file.name).wait_for()
        return self.page.inner_text("#status")


@pytest.fixture
def new_browser(browser, tmp_path):
    faults = []
    with ExitStack() as contexts:

        def open_page():
            context = browser.new_context(viewport={"width": 1366, "height": 657})
            page = contexts.enter_context(context).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.accept())
            page.goto((tmp_path / "out/link.html").as_uri())
            return Visitor(page, tmp_path / "home" / "Downloads")

        yield open_page
    assert faults == []


@pytest.fixture
def visitor(perceive, photos, new_browser):
    perceive(photos)
    return new_browser()


HOME = {
    "porch": ["hall"],
    "hall": ["kitchen", "lounge", "wc", "landing"],
    "kitchen": ["pantry", "lounge"],
    "lounge": ["garden"],
    "landing": ["bath", "bed 1", "bed 2", "study"],
    "bed 1": ["ensuite"],
}


def test_a_home_of_13_photos_is_linked_in_55_clicks_and_a_new_browser_loses_nothing(
    perceive, new_browser, tmp_path
):
    wanted = {name: {} for start, ends in HOME.items() for name in (start, *ends)}
    for number, name in enumerate(wanted):
        save_panorama(tmp_path / "photos" / f"{name}.png", {"red": (20 * number, 0)})
    perceive(tmp_path / "photos")
    visitor = new_browser()
    for start, ends in HOME.items():
        for end in ends:
            if visitor.page.input_value("#name") != start:
                visitor.click(visitor.room(start))
            for one, other in ((start, end), (end, start)):
                wanted[one][other] = 60 * len(wanted[one]) - 150
            visitor.link(end, wanted[start][end], wanted[end][start])
    saved = visitor.save()
    assert len(wanted) == 13
    assert visitor.clicks <= 55
    assert links_in(saved) == {name: pytest.approx(wanted[name], abs=1) for name in wanted}

    assert perceive(saved, flags=["--link-page"]).status == 0
    save_panorama(tmp_path / "photos" / "attic.png")
    perceive(tmp_path / "photos")
    later = new_browser()
    assert later.page.inner_text("#status") == "Rooms not yet reached: 1."
    later.click(later.room("landing"))
    later.door(170)
    assert later.rooms()[0] == "attic"
    later.click(later.room("attic"))
    later.door(0)
    wanted["landing"]["attic"], wanted["attic"] = 170, {"landing": 0}
    assert links_in(later.save()) == {name: pytest.approx(wanted[name], abs=1) for name in wanted}


def test_from_the_page_to_the_report_of_a_walk(visitor, perceive, photos, cli, tmp_path):
    page = visitor.page
    page.keyboard.type("hall: no. 1")
    page.fill("#floor", "-1")
    visitor.door(90, -18)
    visitor.click(visitor.room(MARKUP))
    visitor.door(-90)
    assert perceive(visitor.save()).status == 0

    viewpoints = read_tour(tmp_path / "out/tour.yaml").viewpoints
    there, back = viewpoints["hall: no. 1"].links[MARKUP], viewpoints[MARKUP].links["hall: no. 1"]
    assert (there.yaw, there.pitch) == pytest.approx((90, -18), abs=1)
    assert degrees_apart(back.yaw, -90) <= 1
    assert viewpoints[MARKUP].panorama.files == (photos / f"{MARKUP}.jpeg",)
    scenes = DataFolder(tmp_path / "out").building("my_flat").scenes
    assert [scene.floor for scene in scenes.values()] == [-1, None, None]

    path = ["hall: no. 1", MARKUP]
    episode = {"scan": "my_flat", "path_id": 1, "path": path, "instructions": ["Go next door."]}
    (tmp_path / "walk.json").write_text(json.dumps([episode]))
    cli("run", "--data", "out", "--episodes", "walk.json", "--agent", "reference", "--out", "walk")
    page.goto((tmp_path / "walk" / "report.html").as_uri())
    page.get_by_text("Go next door.").first.click()
    page.get_by_text(MARKUP).locator("visible=true").first.wait_for()


def test_unsaved_work_outlasts_a_new_photo_and_yields_to_a_hand_edit(
    visitor, perceive, photos, tmp_path
):
    visitor.link("1 2", 90, -90)
    perceive(visitor.save(), flags=["--link-page"])
    visitor.click("#links .one-line")
    visitor.click("#remove-link")
    visitor.link(MARKUP, 10, 20)
    tour_file = tmp_path / "out/tour.yaml"
    tour_file.write_text(tour_file.read_text("utf-8").replace("yaw: 90.0", "yaw: 75"), "utf-8")
    save_panorama(photos / "loft.png")
    perceive(photos)
    visitor.page.reload()
    expected = {"1": {"1 2": 75}, "1 2": {MARKUP: 10}, MARKUP: {"1 2": 20}, "loft": {}}
    assert links_in(visitor.save()) == expected


def test_another_browser_opens_a_saved_file(visitor, perceive, photos, new_browser, tmp_path):
    visitor.page.keyboard.type("2")
    visitor.link(MARKUP, 90, -90)
    saved = visitor.save()
    save_panorama(photos / "loft.png")
    perceive(photos)
    other = new_browser()
    assert other.open(saved) == "Opened tour.yaml."
    assert links_in(other.save()) == links_in(saved) | {"loft": {}}

    perceive(saved, flags=["--link-page"])
    other.click("#undo")
    assert other.open(tmp_path / "out/tour.yaml") == "Opened tour.yaml."
    assert links_in(other.save()) == links_in(saved) | {"loft": {}}
    link_by_hand(edited := shutil.copy(saved, tmp_path / "edited.yaml"))
    assert "not as this page saves it" in other.open(edited)


def test_a_way_back_is_asked_for_and_never_guessed(visitor):
    visitor.door(90)
    visitor.click(visitor.room("1 2"), times=2)
    assert visitor.page.inner_text("#instruction") == "You are now in 1 2. Click the way back to 1."
    visitor.click("#cancel")
    visitor.door(10)
    assert visitor.links() == []
    assert visitor.rooms() == [MARKUP, "1", "1 2"]


def test_a_double_click_removes_one_thing_and_undo_brings_it_back(visitor, perceive, photos):
    for end, yaw in (("1 2", 90), (MARKUP, -90)):
        visitor.link(end, yaw, 0)
        visitor.click(visitor.room("1"))
    before = links_in(visitor.save())
    visitor.click(visitor.page.locator("#links .one-line").first)
    visitor.click("#remove-link", times=2)
    assert visitor.links() == [f"To {MARKUP}"]
    visitor.click("#remove-room", times=2)
    assert links_in(visitor.save()) == {"1 2": {}, MARKUP: {}}
    visitor.click("#undo")
    visitor.page.keyboard.press("Control+z")
    assert links_in(visitor.save()) == before
    visitor.click("#redo")
    assert visitor.links() == [f"To {MARKUP}"]


def test_a_room_whose_photo_was_deleted_can_be_removed(visitor, perceive, photos):
    visitor.link("1 2", 90, 0)
    visitor.link(MARKUP, 90, 0)
    perceive(visitor.save(), flags=["--link-page"])
    (photos / "1.JPG").unlink()
    assert "1.JPG: is missing" in perceive(photos).err
    visitor.page.reload()
    assert "photo is missing" in visitor.room("1").inner_text()
    visitor.click(visitor.room("1"))
    visitor.click("#remove-room")
    result = perceive(visitor.save())
    assert (result.status, result.out.split(".")[0]) == (0, "my_flat: 2 viewpoints")


def test_two_rooms_cannot_get_one_name(visitor):
    page = visitor.page
    page.keyboard.type("Hall")
    visitor.click(visitor.room("1 2"))
    for field, typed in (("name", " hALL"), ("floor", "1.5")):
        page.fill(f"#{field}", "")
        page.keyboard.type(typed)
        visitor.click("#save")
        assert page.inner_text("#status") == f"Not saved. Correct the room's {field} first."
        page.keyboard.press("Escape")
    viewpoints = read_tour_file(visitor.save()).viewpoints
    assert (list(viewpoints), viewpoints["1 2"].floor) == (["Hall", "1 2", MARKUP], None)

    page.fill("#name", "den")
    visitor.click(visitor.room("Hall"))
    page.fill("#name", "1 2")
    visitor.click(visitor.room("den"))
    page.fill("#name", "1 2")
    visitor.click(visitor.room(MARKUP))
    assert visitor.rooms() == ["1 2", "den", MARKUP]


def test_a_pin_is_moved_by_the_keyboard_and_by_dragging(visitor):
    page = visitor.page
    page.locator("#add").press("Enter")
    page.keyboard.press("ArrowRight")
    visitor.room("1 2").press("Enter")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    assert links_in(visitor.save()) == {"1": {"1 2": 5}, "1 2": {"1": -5}, MARKUP: {}}
    box = page.locator("#photo").bounding_box()
    page.locator(".pin").hover()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    assert links_in(visitor.save())["1 2"] == {"1": -90}
    visitor.click("#undo")
    assert links_in(visitor.save())["1 2"] == {"1": -5}
