"""The live page and /docs, in a real browser."""

import io
import math

import pytest
from PIL import Image

import roomwalk
from roomwalk import Agent, Decision
from roomwalk.agents.base import Notes
from roomwalk.encoders.minilm import MULTILINGUAL
from tests.builders import write_json
from tests.scripted_server import ScriptedServer
from tests.tours.robot_maps import offices, save_map
from tests.tours.synthetic import save_panorama, save_scan, save_tour, where_is

pytest.importorskip("fastapi")
playwright = pytest.importorskip("playwright.sync_api")

from tests.serve.serving import TOKEN, serving  # noqa: E402

DESKTOP = {"viewport": {"width": 1100, "height": 700}}
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
MARKUP = "</script><img src=x onerror=console.error(1)><b>bold</b> &amp;"
PATIENCE = 60_000


def expect(locator):
    playwright.expect.set_options(timeout=PATIENCE)
    return playwright.expect(locator)


class Spelling(Agent):
    """Walks the places that the command's first word spells, in one decision."""

    uses_map = True

    def decide(self, observation):
        route, _, rest = self.instruction.partition(" ")
        return Decision(tuple(route), True, Notes(thought=rest, answer=rest))


@pytest.fixture
def flat(flat):
    """Its places are called A to F."""
    (flat / "places.yaml").write_text(
        "".join(f"{id}: {{title: {id.upper()}}}\n" for id in "abcdef")
    )
    return flat


@pytest.fixture
def visit(browser):
    """The test fails if a page has an error, or asks anything of another server."""
    complaints, pages = [], []

    def open_page(url, path="/", before="", motion="reduce", **options):
        pages.append(page := browser.new_page(reduced_motion=motion, **(options or DESKTOP)))
        page.set_default_timeout(PATIENCE)
        page.add_init_script(before)

        def note(message):
            if message.type == "error" and "status of 40" not in message.text:
                complaints.append(message.text)

        def refuse(route):
            complaints.append(route.request.url)
            route.abort()

        page.on("console", note)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.route(lambda address: not address.startswith(f"{url}/"), refuse)
        page.goto(url + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


def perceived(source, out):
    """With the real photos and links. A script writes the captions."""
    quick = {"captioner": "openai/eye", "answerer": "none", "detector": "none", "view_size": 64}
    with ScriptedServer(lambda _: "a room with a door") as server:
        settings = quick | {"preset": "small"}
        return roomwalk.perceive(source, out, base_url=server.url, settings=settings).folder


def perceived_tour(folder, links):
    """`links` gives the heading of each way out of each place."""
    viewpoints = {}
    for number, (name, ways) in enumerate(links.items()):
        save_panorama(folder / f"{name}.jpg", {"red": (40 * number, 0)})
        viewpoints[name] = {"photo": f"{name}.jpg", "links": ways}
    return perceived(save_tour(folder / "tour.yaml", viewpoints), folder / "out")


def command(page, text):
    page.locator("#map svg").wait_for()
    page.get_by_label("Command").fill(text)
    page.keyboard.press("Enter")


def picture(page):
    page.locator(".has-photo").wait_for()
    return Image.open(io.BytesIO(page.locator("#viewer").screenshot())).convert("RGB")


@pytest.fixture(scope="module")
def tour(images, tmp_path_factory):
    folder = perceived(images / "visit360/visit/visit_domus.json", tmp_path_factory.mktemp("tour"))
    with serving(data=folder) as url:
        yield url


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_command_on_a_real_tour(visit, tour, screen):
    page = visit(tour, **screen)
    page.locator("#map svg").wait_for()
    first = page.get_by_label("From").input_value()
    command(page, "Walk through the door ahead, and stop in the next room.")
    expect(page.locator(".outcome.good .answer")).to_be_in_viewport()
    expect(page.locator("#subtitle")).to_be_hidden()
    expect(page.locator("#moves li:last-child [aria-current=step] b")).to_have_text(
        page.locator("#place").text_content()
    )
    assert page.get_by_label("From").input_value() != first
    assert len(picture(page).getcolors(10**6)) > 5000
    assert page.evaluate("document.documentElement.scrollWidth") == screen["viewport"]["width"]


def test_a_tilted_photo_is_shown_upright_with_or_without_webgl(visit, tmp_path):
    markers = {"green": (90, 0), "red": (110, 15), "blue": (280, 0)}
    folder = perceived(save_scan(tmp_path, markers), tmp_path / "out")

    def offset(page, colour):
        """Pixels right of the centre, and above it."""
        page.locator("#map svg").wait_for()
        page.evaluate("document.querySelector('.doors').hidden = true")
        rows, columns = where_is(shot := picture(page), colour).nonzero()
        return columns.mean() - shot.width / 2, shot.height / 2 - rows.mean()

    with serving(data=folder, agent="stay") as url:
        page = visit(url, "/?place=a")  # It faces b, to the east.
        assert offset(page, "green") == pytest.approx((0, 0), abs=4)
        right, up = offset(page, "red")
        slope = math.tan(math.radians(15)) / math.sin(math.radians(20))
        assert right > 50 and up / right == pytest.approx(slope, abs=0.04)
        page.mouse.move(400, 300)
        page.mouse.down()
        page.mouse.move(340, 300)
        assert offset(page, "green") == pytest.approx((-60, 0), abs=5)

        no_webgl = """const get = HTMLCanvasElement.prototype.getContext;
            HTMLCanvasElement.prototype.getContext = function (kind) {
              return kind === "2d" ? get.call(this, kind) : null; };"""
        page = visit(url, "/?place=b", no_webgl)
        width = picture(page).width
        assert offset(page, "blue") == pytest.approx((width * 10 / 98, 0), abs=6)


def test_a_walk_turns_at_each_door_and_can_be_looked_back_on(visit, flat):
    with serving(data=flat, agent=Spelling) as url:
        page = visit(url, motion="no-preference")
        expect(page.locator(".walls .ahead")).to_have_text("a 0")
        command(page, "bce")
        expect(page.locator(".answer")).to_have_text("Arrived at E.")
        expect(page.locator("#moves .words")).to_have_text(
            ["Start at A", "Straight on to Ba 0", "Turn right to Cb 2", "Turn left to Ec 0"]
        )
        expect(page.locator("#subtitle")).to_be_hidden()
        expect(page.locator(".walls .ahead")).to_have_text("e 0")
        page.get_by_role("button", name="Turn right to c").click()
        expect(page.locator(".walls .ahead")).to_have_text("c 2")
        command(page, "f" + "cf" * 30)
        expect(page.locator("#moves li")).to_have_count(62)
        page.keyboard.press("Escape")
        expect(page.locator(".answer")).to_contain_text("Stopped at")
        command(page, "z")
        expect(page.locator(".outcome.bad")).to_contain_text("could not answer")


def test_a_walk_ends_facing_what_was_asked_for(visit):
    with serving(data="sample", agent="stay") as url:
        page = visit(url, "/?place=hall_entrance")
        command(page, "Where is the letterbox?")
        expect(page.locator(".walls .ahead")).to_contain_text("blue front door")


def test_by_keyboard_and_on_the_map(visit, flat):
    with serving(data=flat, agent=Spelling) as url:
        page = visit(url, "/?place=b")
        ahead = page.locator(".walls .ahead")
        expect(ahead).to_have_text("b 4")
        for key in ("Tab", *["ArrowLeft"] * 9):
            page.keyboard.press(key)
        expect(ahead).to_have_text("b 2")
        page.keyboard.press("Enter")
        expect(ahead).to_have_text("c 2")
        page.keyboard.press("Tab")  # To the first door, which is behind.
        expect(ahead).to_have_text("c 6")
        page.keyboard.press("Enter")
        expect(ahead).to_have_text("b 6")
        page.locator("#map .dot", has_text="f").click()
        expect(page.locator("#place")).to_have_text("F")
        page.reload()
        expect(page.get_by_label("From")).to_have_value("f")
        page.get_by_label("From").select_option("d")
        expect(page.locator("#summary")).to_have_text("room d")


def test_text_stays_text_behind_a_token(visit, flat):
    captions = {name: [MARKUP] * 8 for name in "abcdef"}
    write_json(flat / "observations_list_summarized/flat.json", captions)
    with serving(data=flat, agent=Spelling, token=TOKEN) as url:
        page = visit(url, f"/#token={TOKEN}")
        command(page, f"b {MARKUP}")
        for shown in (".answer", ".walls .ahead", "#moves .why"):
            expect(page.locator(shown)).to_have_text(MARKUP)
        assert "token" not in page.url and not page.locator("img").count()

        page = visit(url, "/#token=wrong")
        expect(page.get_by_role("alert")).to_contain_text("not this tour's token")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#place")).to_have_text("A")
        page.reload()
        expect(page.locator("#place")).to_have_text("A")


def test_the_openapi_page_needs_no_internet(visit):
    with serving(agent="stay") as url:
        page = visit(url)
        expect(page.locator(".opblock")).to_have_count(3)
        expect(page.locator(".models")).to_contain_text("ObservationJson")


class Doubting(Agent):
    """Never moves, and offers the places that the command lists."""

    def decide(self, observation):
        notes = Notes(answer="Which one?", choices=self.instruction.split())
        return Decision(stop=True, notes=notes, end="unsure")


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    """A tour of three floors, whose owner has named two offices in places.yaml."""
    links = {
        "hall": {"kitchen": 0, "garden": 4, "stairs": 90},
        "kitchen": {"hall": 180},
        "garden": {"hall": 180},
        "stairs": {"hall": 270, "north": 0, "south": 180, "cellar": 90},
        "north": {"stairs": 180},
        "south": {"stairs": 0},
        "cellar": {"stairs": 270},
    }
    out = perceived_tour(tmp_path_factory.mktemp("storeys"), links)
    (out / "places.yaml").write_text(
        "hall: {floor: 0}\n"
        "kitchen: {floor: 0, note: The fridge stays.}\n"
        "north: {floor: 1, title: Office}\n"
        "south: {floor: 1, title: Spare office}\n"
        "cellar: {floor: -1}\n"
    )
    return out


@pytest.fixture(scope="module")
def storeys(house, downloaded):
    downloaded(MULTILINGUAL)
    with serving(data=house) as url:
        yield url


both_screens = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])


@both_screens
def test_each_floor_has_its_own_map(visit, storeys, screen):
    page = visit(storeys, **screen)
    labels = page.locator("#map .dot title")
    expect(labels).to_have_text(["Hall", "Kitchen", "Garden", "Stairs"])
    page.get_by_role("button", name="Floor 1").click()
    expect(labels).to_have_text(["Office", "Spare office"])
    page.locator("#map text", has_text="Spare office").click()
    expect(page.locator("#place")).to_have_text("Spare office")
    command(page, "Cellar")
    expect(labels).to_have_text(["Cellar"])
    expect(page.locator("#map svg")).to_be_in_viewport(ratio=0.99)


@both_screens
def test_back_and_reload_keep_the_place_and_the_direction(visit, storeys, screen):
    page = visit(storeys, "/?place=hall&heading=77", **screen)
    command(page, "take me to the kitchen")
    expect(page.locator(".outcome.good")).to_contain_text("Arrived at Kitchen")
    expect(page.locator("#note")).to_have_text("The fridge stays.")
    page.go_back()
    expect(page.locator("#place")).to_have_text("Hall")
    assert page.url.endswith("place=hall&heading=77")
    page.locator("#viewer").press("ArrowRight")
    page.wait_for_url("**heading=87")
    page.reload()
    page.locator("#map svg").wait_for()
    page.locator("#viewer").press("ArrowRight")
    page.wait_for_url("**place=hall&heading=97")
    page.go_forward()
    expect(page.locator("#place")).to_have_text("Kitchen")


@both_screens
def test_an_unsure_answer_does_not_move_and_its_choices_are_buttons(visit, house, screen):
    with serving(data=house, agent=Doubting) as url:
        page = visit(url, "/?place=hall", **screen)
        command(page, "kitchen cellar south")
        expect(page.locator(".outcome.warn .answer")).to_have_text("Which one?")
        expect(page.locator("#place")).to_have_text("Hall")
        buttons = page.locator(".choices button")
        expect(buttons).to_have_text(
            ["Kitchen (ground floor)", "Cellar (basement)", "Spare office (floor 1)"]
        )
        for shown in (buttons.last, page.locator("#map svg")):
            expect(shown).to_be_in_viewport(ratio=0.99)
        buttons.last.click()
        expect(page.locator(".outcome.good")).to_have_text("Arrived at Spare office.")
        expect(page.locator("#moves b")).to_have_text(["Hall", "Stairs", "Spare office"])
        expect(page.locator("#place")).to_have_text("Spare office")


@both_screens
def test_a_walk_with_two_stops_and_then_back(visit, storeys, screen):
    page = visit(storeys, "/?place=hall", **screen)
    command(page, "first the kitchen, then the garden")
    expect(page.locator(".outcome.good")).to_contain_text("Arrived at Garden")
    expect(page.locator("#moves b")).to_have_text(["Hall", "Kitchen", "Hall", "Garden"])
    command(page, "go back to the start")
    expect(page.locator(".outcome.good")).to_contain_text("Arrived at Hall")


def test_on_a_phone_each_of_six_doors_in_one_direction_can_be_read_and_tapped(visit, tmp_path):
    rooms = ["kitchen", "garden", "pantry", "laundry", "bathroom", "bedroom"]
    links = {"hall": dict.fromkeys(rooms, 0)} | {room: {"hall": 180} for room in rooms}
    with serving(data=perceived_tour(tmp_path, links), agent="stay") as url:
        page = visit(url, "/?place=hall&heading=0", **PHONE)
        page.locator(".has-photo").wait_for()
        on_top = """(parts) => parts.map((part) => {
            const { left, right, top, bottom } = part.getBoundingClientRect();
            return [left + 4, right - 4].every((x) =>
              part.parentElement.contains(document.elementFromPoint(x, (top + bottom) / 2))); })"""
        assert page.locator(".door > *").evaluate_all(on_top) == [True] * 12
        page.locator(".doors").get_by_role("button", name="Bedroom").tap()
        expect(page.locator("#place")).to_have_text("Bedroom")


def test_arrival_is_shown_only_once_it_is_true(visit, flat):
    with serving(data=flat, agent=Spelling) as url:
        page = visit(url)
        command(page, "b" + "cb" * 20 + " Arrived.")
        expect(page.locator("#moves li")).to_have_count(42)
        expect(page.locator(".answer")).to_have_text("On the way…")
        page.keyboard.press("Escape")
        expect(page.locator(".outcome.plain")).to_contain_text("Stopped at")


def test_a_slow_or_failed_photo_shows_a_sign(visit, storeys):
    page = visit(storeys, "/?place=hall")
    page.locator("#map svg").wait_for()
    held = []
    page.route("**/v1/photo*", lambda route: held.append(route))
    page.get_by_label("From").select_option("cellar")
    expect(page.locator("#photo-state")).to_have_text("Loading the photo…")
    expect(page.locator("#place")).to_have_text("Cellar")  # It does not wait for ever.
    held[0].fulfill(status=404)
    expect(page.locator("#photo-state")).to_contain_text("did not load")
    page.unroute("**/v1/photo*")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#viewer canvas")).to_be_visible()
    expect(page.locator("#photo-state")).to_be_hidden()


@both_screens
def test_a_robots_walk_is_drawn_on_its_grid(visit, tmp_path, downloaded, screen):
    downloaded(MULTILINGUAL)
    save_map(tmp_path, offices(8))
    places = "{dock: [1.0, 1.0], kitchen: [7.0, 5.0]}"
    (tmp_path / "office.yaml").write_text(f"map: map.yaml\nplaces: {places}\n")
    with serving(data=roomwalk.perceive(tmp_path / "office.yaml", tmp_path / "out").folder) as url:
        page = visit(url, "/?place=dock", **screen)
        expect(page.locator("#stage #map text")).to_have_text(["Dock", "Kitchen"])
        command(page, "Kitchen")
        expect(page.locator(".outcome.good")).to_contain_text("Arrived at Kitchen")
        grid, target = (page.locator(f"#map {it}").bounding_box() for it in ("image", ".target"))
        right = (target["x"] + target["width"] / 2 - grid["x"]) / grid["width"]
        down = (target["y"] + target["height"] / 2 - grid["y"]) / grid["height"]
        assert (8.1 * right, 8.1 * (1 - down)) == pytest.approx((7, 5), abs=0.15)
