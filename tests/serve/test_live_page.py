"""The live page and /docs, in a real browser."""

import io
import math

import pytest
from PIL import Image

import roomwalk
from roomwalk import Agent, Decision
from roomwalk.agents.base import Notes
from tests.builders import write_json
from tests.scripted_server import ScriptedServer
from tests.tours.synthetic import save_scan, where_is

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


def command(page, text):
    page.locator("#map svg").wait_for()
    page.get_by_label("Command").fill(text)
    page.keyboard.press("Enter")


def picture(page):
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
        expect(page.locator(".answer")).to_have_text("Arrived at e.")
        expect(page.locator("#moves .words")).to_have_text(
            ["Start at a", "Straight on to ba 0", "Turn right to cb 2", "Turn left to ec 0"]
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
        expect(page.locator(".outcome.bad")).to_contain_text("'z'")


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
        expect(page.locator("#place")).to_have_text("f")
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
        expect(page.locator("#place")).to_have_text("a")
        page.reload()
        expect(page.locator("#place")).to_have_text("a")


def test_the_openapi_page_needs_no_internet(visit):
    with serving(agent="stay") as url:
        page = visit(url)
        expect(page.locator(".opblock")).to_have_count(3)
        expect(page.locator(".models")).to_contain_text("ObservationJson")
