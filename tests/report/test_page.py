"""The report, in a real browser."""

import itertools
import json
import re
from types import SimpleNamespace

import pytest
from PIL import Image

import roomwalk
from roomwalk import Agent, Decision
from roomwalk.agents.base import Notes
from roomwalk.data.folder import DataFolder
from roomwalk.report.page import write_report
from roomwalk.world.building import Building, Scene
from roomwalk.world.env import BuildingEnv
from roomwalk.world.graph import Graph, Link
from tests.builders import FakeModel, write_json
from tests.report.walks import Obedient, run_walks

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"width": 360, "height": 740}
MARKUP = "</script><img src=x onerror=console.log(1)><b>$title</b> &amp; <!--"


@pytest.fixture
def report(flat, tmp_path):
    scripts = ["bcf", "bde to the attic", "bcfc", "b?", "bdecf"]
    return roomwalk.write_report(run_walks(flat, tmp_path / "run", scripts))


def listed(page):
    return page.locator(".list tbody a")


def test_filtering_to_failures_and_stepping_through_one(visit, report):
    page = visit(report)
    expect(page.locator("[data-metric=sr] .figure")).to_have_text("50.0%")
    # SPL is the mean of 100, 0, 0 and 100 * 7 / 11; NE that of 0, 5, 3 and 0.
    expect(page.locator("tr:has-text('flat') td")).to_have_text(
        ["flat", "4", "50.0", "", "40.9", "2.00"]
    )
    expect(page.locator(".notice")).to_contain_text("1 episode ended in an error")
    page.get_by_role("link", name="Episodes", exact=True).click()
    page.get_by_label("Result").select_option("failed")
    expect(listed(page)).to_have_text(["1_0", "2_0"])
    listed(page).first.click()
    expect(page.locator(".mistake")).to_have_text("Step 2 left the route.")
    expect(page.locator(".decision h2")).to_have_text("Go to d")
    page.keyboard.press("Home")
    steps = [
        ("Go to b", "a, 7.0"),
        ("Go to d", "b, 5.0"),
        ("Go to e", "d, 7.0"),
        ("Stop here", "e, 5.0"),
    ]
    for number, (decision, place) in enumerate(steps, 1):
        expect(page.locator(".decision h2")).to_have_text(decision)
        expect(page.locator(".decision p")).to_have_text(f"At {place} m from the goal")
        expect(page.locator("[aria-current=step]")).to_contain_text(str(number))
        page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowLeft")
    page.reload()
    expect(page.locator(".decision h2")).to_have_text("Go to e")
    page.keyboard.press("j")
    expect(page.locator(".episode-heading")).to_contain_text("Episode 2_0✕ Passed the goal")
    page.keyboard.press("Escape")
    expect(listed(page)).to_have_text(["1_0", "2_0"])


def test_searching_and_sorting(visit, report):
    page = visit(report, "#view=episodes")
    page.get_by_role("button", name="NE (m)").click()
    expect(listed(page)).to_have_text(["0_0", "4_0", "2_0", "1_0", "3_0"])
    page.get_by_role("button", name="NE (m)").click()
    expect(listed(page)).to_have_text(["1_0", "2_0", "0_0", "4_0", "3_0"])
    page.get_by_label("Search").fill("ATTIC the")
    expect(listed(page)).to_have_text(["1_0"])


def test_the_map_is_the_building_seen_from_above(visit, report):
    page = visit(report, "#episode=0_0")

    def box(selector):
        return page.locator(f".map {selector}").evaluate("each => each.getBoundingClientRect()")

    start, goal, zone = box(".start rect"), box(".goal path"), box(".zone circle")
    across, up = (
        (goal[low] + goal[high] - start[low] - start[high]) / 2
        for low, high in (("left", "right"), ("top", "bottom"))
    )
    metre = zone["width"] / 6
    assert (across / metre, -up / metre) == pytest.approx((5, 2), abs=0.05)
    expect(page.locator(".map .counts title")).to_have_text(["f"])  # c is exactly 3 m away.


def test_an_error_shows_where_it_happened(visit, report):
    page = visit(report, "#episode=3_0&step=99")
    expect(page.locator(".decision h2")).to_have_text("An error ended the walk here")
    expect(page.locator(".step .notice")).to_contain_text("ValueError: a slip")


@pytest.mark.parametrize("fragment", ["", "#view=episodes", "#episode=1_0&step=2"])
def test_a_phone_needs_no_sideways_scrolling(fragment, visit, report):
    page = visit(report, fragment, viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_dark_follows_the_system_until_it_is_switched(visit, report):
    page = visit(report, color_scheme="dark")

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    assert brightness() < 50
    page.get_by_label("Switch between light and dark").click()
    assert brightness() > 200
    page.reload()
    page.wait_for_selector(".brand")
    assert brightness() > 200


def test_prompts_are_exact_and_markup_stays_text(visit, flat, tmp_path):
    captions = {name: [f"{MARKUP} {name}{k}" for k in range(8)] for name in "abcdef"}
    write_json(flat / "observations_list_summarized/flat.json", captions)
    replies = [f"Thought: {MARKUP}\r\n\n 台所 \nAction: {each}" for each in ("b", "c", "finished")]
    run = run_walks(flat, tmp_path / "run", [MARKUP], agent="navgpt", model=FakeModel(*replies))
    page = visit(roomwalk.write_report(run), "#episode=0_0&step=1")
    assert page.locator("p.instruction").text_content() == MARKUP
    for step, reply in zip(next(run.episodes()).steps, replies, strict=True):
        assert page.locator("pre.prompt").text_content() == step.prompt
        assert page.locator("pre.reply").text_content() == reply
        assert page.locator("body img, body b").count() == 0
        page.keyboard.press("ArrowRight")
    # At c it faces east, so its front is stored sector 2.
    assert page.locator("details td").nth(1).text_content() == f"{MARKUP} c2"
    memory = page.locator(".memory li")
    expect(memory).to_have_text([re.compile("room b"), re.compile("room c")])
    page.get_by_text("Exact prompt and reply").click()
    page.locator("pre.prompt").press("Home")
    expect(page.locator("[aria-current=step]")).to_contain_text("3")


class Talkative(Agent):
    def decide(self, observation):
        if observation.viewpoint != "d":
            return Decision.move({"a": "b", "b": "d"}[observation.viewpoint])
        notes = Notes(
            thought="Too far.",
            decided_by="scout",
            probabilities={"e": 0.25, "finished at a": 0.7, "c": 0.05},
            advice={"e": 1.0},
            labels={"e": "Q"},
            sector_scores=[0, 0, 0.125, 0, 0.875, 0, 0, 0],
            pruned_sectors=[2],
            exemplars=["Climb the ladder."],
            questions=["Any stairs?"],
            answers={"e": ["two flights"]},
            memory="Saw a ladder.",
            attended_words={"finished at a": ["porch"]},
            warnings=["History was cut."],
            room="attic",
            confidence=0.4,
            answer="This may be the porch.",
            reply_fields={"Plan": "Turn back."},
        )
        return Decision(("b", "a"), stop=True, notes=notes)


def test_a_step_shows_all_of_its_notes(visit, flat, tmp_path):
    run = run_walks(flat, tmp_path / "run", ["Wait on the Porch."], agent=Talkative)
    page = visit(roomwalk.write_report(run), "#episode=0_0&step=3")
    shown = {
        ".decision h2": "Go back through b to a, and stop",
        ".decider": "Decided by the scout",
        ".confidence": "40% sure",
        "section:has(> .field)": "PlanTurn back.",
        ".options li:has(.way)": "bway back",
        ".compass .way": "1",
        ".thought": "Too far.",
        ".options li.chosen": "Stop at achosenseen earlierLeaned on: porch70%",
        ".options li:has(.pruned)": "Qepruned90° right, 2.0 mThe model gave it 100%25%",
        ".sector.pruned": "R0.13",
        ".questions": "Any stairs?Qtwo flights",
        ".memory": "Saw a ladder.",
        "details ol": "Climb the ladder.",
        ".step .notice": "History was cut.",
        "mark": "Porch",
    }
    for selector, text in shown.items():
        expect(page.locator(selector)).to_contain_text(text)
    expect(page.locator(".map .arrow")).to_have_count(2)
    # The answer and the room are of the place where the walk will end.
    expect(page.locator(".answer, .room")).to_have_count(0)
    page.keyboard.press("End")
    expect(page.locator(".decision")).to_contain_text("ends here40% sure of the placeAt a")
    expect(page.locator(".answer")).to_have_text("This may be the porch.")


def test_back_finds_the_list_as_it_was_left(visit, flat, tmp_path):
    run = run_walks(flat, tmp_path / "run", ["."] * 130)
    page = visit(run.folder / "report.html", "#view=episodes")
    page.locator(".more").click()
    link = listed(page).nth(110)
    link.scroll_into_view_if_needed()
    before = link.bounding_box()
    link.click()
    expect(page.locator(".mistake")).to_have_text("Step 1 stopped short of the goal.")
    page.go_back()
    expect(link).to_be_focused()
    assert (link.bounding_box(), listed(page).count()) == (before, 130)


class Mapped(Agent):
    """The instruction is its whole route. It stops there, or with `?` finds nothing."""

    uses_map = True

    def decide(self, observation):
        route, end = tuple(self.instruction.strip("?")), "finished"
        if "?" in self.instruction:
            end = "not_found"
        odds = {f"finished at {route[-1]}": 0.3, "finished at f": 0.6}
        return Decision(route, True, Notes(decided_by="scout", probabilities=odds), end)


def test_a_walk_on_a_known_map_is_shown_place_by_place(visit, flat, tmp_path):
    run = run_walks(flat, tmp_path / "run", ["bde", "b?", "b"], agent=Mapped, map="known", limit=2)
    page = visit(run.folder / "report.html")
    expect(page.locator("#top .badge")).to_have_text(["known map", "2 of 3"])
    expect(page.locator(".notice")).to_contain_text(["knew the map", "2 of 3 episodes"])
    page.get_by_role("link", name="Strayed later").click()
    listed(page).first.click()
    expect(page.locator(".steps button")).to_have_text(["←", "1", "✕ 1.1", "1.2", "End", "→"])
    expect(page.locator(".decision")).to_contain_text("Go on to dAt b")
    expect(page.locator(".options li")).to_contain_text(
        ["dchosendead ahead", "creference90° right"]
    )
    page.keyboard.press("Home")
    expect(page.locator(".decision h2")).to_have_text("Walk 3 moves to e, and stop")
    expect(page.locator(".why")).to_contain_text("A stop at f was likelier (60%), but a stop")
    page.evaluate("location.hash = '#episode=1_0'")
    expect(page.locator(".episode-heading .badge")).to_have_text("✕ Not found")
    expect(page.locator(".decision h2")).to_contain_text("no such place was found")


def test_a_blocked_move_of_a_live_walk(visit, flat, tmp_path):
    class Stuck(BuildingEnv):
        def move(self, viewpoint):
            if viewpoint != "c":
                super().move(viewpoint)

    env = Stuck(DataFolder(flat).building("flat"), "a", 0)
    run = roomwalk.navigate(roomwalk.load_agent(Obedient), env, "bcd", out=tmp_path / "run")
    page = visit(roomwalk.write_report(run.folder), "#episode=live_0&step=2")
    expect(page.locator(".step .notice")).to_have_text("The move was blocked: it stayed at b.")
    expect(page.locator(".map .arrow")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".decision")).to_contain_text("Go to dAt b")


def test_no_label_covers_another_and_stairs_are_marked(visit, house, tmp_path):
    graph = house.graph("sample_house")
    climbs = (each for each in house.split("val_unseen") if "stairs_top" in each.path[1:])
    episode = next(each for each in climbs if graph.positions[each.start][2] < 2.5)
    run = roomwalk.run(agent="reference", ids=episode.instr_id, out=tmp_path / "run")
    page = visit(run.folder / "report.html", viewport=PHONE)
    expect(page.locator(".steps button", has_text="↑")).to_have_count(1)
    page.get_by_role("button", name="Whole floor").click()
    badges = []
    for _ in episode.path:
        boxes = page.locator(".map :is(.tag circle, .label text, .start rect)").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) >= 4
        for a, b in itertools.combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0
        badges += page.locator(".badge.stairs").all_text_contents()
        page.keyboard.press("ArrowRight")
    assert badges == ["↑ Up to Floor 1"]


def test_a_tour_with_photos_no_scale_and_no_goal(visit, tmp_path):
    tour, names = tmp_path / "tour", ("constructor", "__proto__")
    viewpoints = {
        here: {
            "picture": "photo.jpg",
            "rotation": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
            "north_from": "links",
            "position": None,
            "links": {there: {"heading": 90, "elevation": 0, "distance": None, "caption": ""}},
        }
        for here, there in (names, names[::-1])
    }
    building = {"version": 1, "has_depth": False, "made_with": {}, "viewpoints": viewpoints}
    write_json(tour / "buildings/t.json", building)
    write_json(tour / "observations_list_summarized/t.json", dict.fromkeys(names, ["wall"] * 8))
    write_json(tour / "observations_summarized/t_summarized.json", dict.fromkeys(names, "room"))
    Image.new("RGB", (200, 100), "teal").save(tour / "photo.jpg")
    run = roomwalk.go("Next door.", data=tour, agent="random", out=tmp_path / "run")
    roomwalk.write_report(run)
    tour.rename(tmp_path / "moved")
    page = visit(roomwalk.write_report(run), viewport=PHONE)
    # The way on is 90 degrees to the right, and a phone shows less than half of the photo.
    expect(page.locator(".pin .chosen")).to_have_count(1)
    pin, window = (page.locator(each).bounding_box() for each in (".pin .chosen", ".window"))
    assert pin["x"] + pin["width"] / 2 == pytest.approx(window["x"] + window["width"] / 2, abs=2)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".legend")).to_contain_text("Not to scale")
    expect(page.get_by_alt_text("The view from __proto__")).to_have_js_property(
        "naturalWidth", 1440
    )
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".notice")).to_contain_text("no goal")
    page = visit(roomwalk.write_report(run, photos=0))
    expect(page.locator(".step")).to_contain_text("This photo is left out")
    assert len(json.loads((run.folder / "buildings.json").read_text())["plans"]["t"]["photos"]) == 2


def test_an_invalid_reply_keeps_its_pruning_or_says_that_it_is_lost(visit, flat, tmp_path):
    agent = {
        "agent": "navgpt",
        "model": FakeModel("Action: b", "Hm."),
        "settings": {"pruner": "frontal"},
    }
    run = run_walks(flat, tmp_path / "run", ["Go."], **agent)
    page = visit(run.folder / "report.html")
    expect(page.locator(".mistake")).to_have_text("Step 2 got no valid reply.")
    expect(page.locator(".sector.pruned")).to_have_count(3)
    expect(page.locator(".step .notice")).to_have_count(0)
    record = json.loads((file := run.folder / "episodes.jsonl").read_text())
    for step in record["steps"]:
        step |= {"sector_scores": [], "pruned_sectors": []}  # As version 0.1 wrote it.
    file.write_text(json.dumps(record) + "\n")
    page = visit(roomwalk.write_report(run))
    expect(page.locator(".step .notice")).to_contain_text("lacks its pruning")


def test_a_walk_through_a_building_that_was_only_partly_seen(visit, flat, tmp_path):
    run = run_walks(flat, tmp_path / "run", ["bcf"], max_steps=3)
    # Nothing leads from b to c or from c to f, d was only seen, and no place has a position.
    links = {"a": {"b": Link(0, 0, None)}, "b": {"d": Link(0, 0, None)}}
    write_report(run, SimpleNamespace(building=lambda scan: Building(scan, Graph(links), {})))
    flat.rename(tmp_path / "gone")
    page = visit(roomwalk.write_report(run.folder), "#episode=0_0&step=4")
    expect(page.locator(".decision p")).to_contain_text("At f")
    expect(page.locator(".legend")).to_contain_text("Not to scale")


def test_episodes_are_found_across_many_packs(visit, flat, tmp_path, monkeypatch):
    monkeypatch.setattr("roomwalk.report.page._PACK_CHARACTERS", 1000)
    scripts = ["b", "bd", "bde", "bc", "bcf", "bce", "."]
    file = roomwalk.write_report(run_walks(flat, tmp_path / "run", scripts))
    assert 2 < file.read_text().count('id="pack-') < len(scripts)
    page = visit(file, "#episode=0_0")
    for number, script in enumerate(scripts):
        expect(page.locator(".episode-heading h2")).to_have_text(f"Episode {number}_0")
        page.keyboard.press("End")
        expect(page.locator(".decision p")).to_contain_text(f"At {('a' + script.strip('.'))[-1]},")
        page.keyboard.press("j")


def test_navgpts_own_predictions(visit, r2r, samples, tmp_path):
    file = samples / "navgpt_predictions.json"
    page = visit(roomwalk.write_report(file, data=r2r, out=tmp_path / "theirs.html"))
    expect(page.locator(".figure")).to_have_text(["50.0%", "36.1%", "60.0%", "4.32"])
    page.get_by_role("link", name="5 failures").click()
    assert listed(page).first.text_content() in {
        each["instr_id"] for each in json.loads(file.read_text())
    }
    listed(page).first.click()
    expect(page.locator(".options li.chosen")).to_have_count(1)


def test_each_kind_of_failure_marks_its_step(visit, flat, tmp_path):
    # The goal is c, and e is 2 m from it but not on the reference path.
    run = run_walks(flat, tmp_path / "run", ["bded", "bdecba"], ["abc", "abcf"], max_steps=6)
    page = visit(run.folder / "report.html")
    counts = page.locator("section:has-text('Why it failed') tbody tr")
    expect(counts).to_contain_text(["Looped", "Strayed later", "Passed the goal", "Out of steps"])
    expect(counts.locator("td:nth-child(2)")).to_have_text(["2", "2", "1", "1"])
    page.get_by_role("link", name="Passed the goal").click()
    listed(page).first.click()
    expect(page.locator(".decision")).to_contain_text("Go to dAt e")
    expect(page.locator(".options li:has(.missed) .name")).to_have_text("Stop")
    page.evaluate("location.hash = '#episode=1_0&show=out_of_steps'")
    expect(page.locator(".decision")).to_contain_text("Go to dAt b")
    expect(page.locator(".mistake")).to_have_text(
        ["Step 2 left the route.", "Step 5 went back to where it had been."]
    )


def test_the_episodes_tab_keeps_the_filter_that_is_set(visit, report):
    page = visit(report, "#view=episodes&show=failed")
    page.get_by_label("Result").select_option("success")
    page.get_by_role("link", name="Episodes", exact=True).click()
    expect(page.get_by_label("Result")).to_have_value("success")
    expect(listed(page)).to_have_text(["0_0", "4_0"])


class Declining(Agent):
    """Its instruction is how it ends."""

    def decide(self, observation):
        choices = ["c", "d"] * (self.instruction == "unsure")
        return Decision((), True, Notes(answer="I stay.", choices=choices), self.instruction)


@pytest.mark.parametrize(
    ("end", "badge", "choices"),
    [("unsure", "? Unsure", ["c", "d"]), ("not_understood", "? Not understood", [])],
)
def test_an_agent_that_does_not_move_says_why(end, badge, choices, visit, flat, tmp_path):
    run = roomwalk.go(end, data=flat, agent=Declining, out=tmp_path / "run")
    page = visit(run.folder / "report.html")
    expect(page.locator(".episode-heading .badge")).to_have_text(badge)
    expect(page.locator(".decision h2")).to_contain_text("Stay here: ")
    expect(page.locator(".answer")).to_have_text("I stay.")
    expect(page.locator(".offered li")).to_have_text(choices)
    expect(page.locator(".map .doubted title")).to_have_text(choices)


def test_a_walk_that_was_cut_short_does_not_claim_to_arrive(visit, flat, tmp_path):
    class Stuck(BuildingEnv):
        def move(self, viewpoint):
            pass

    class Hopeful(Agent):
        def decide(self, observation):
            return Decision(("b",), True, Notes(answer="Arrived at b."))

    env = Stuck(DataFolder(flat).building("flat"), "a", 0)
    agent = roomwalk.load_agent(Hopeful)
    run = roomwalk.navigate(agent, env, "Go.", max_steps=2, out=tmp_path / "run")
    page = visit(run.folder / "report.html")
    for number in "123":
        page.evaluate(f"location.hash = '#episode=live_0&step={number}'")
        expect(page.locator("[aria-current=step]")).to_have_text(number.replace("3", "End"))
        expect(page.locator(".answer")).to_have_count(0)


def test_each_floor_of_a_tour_has_its_own_map_and_a_label_picks_its_place(visit, flat, tmp_path):
    run = run_walks(flat, tmp_path / "run", ["bde"])
    links = {
        start: {end: Link(link.heading, 0, None) for end, link in ends.items()}
        for start, ends in DataFolder(flat).graph("flat").links.items()
    }
    scenes = {name: Scene("", (), title=f"Room {name}", floor=int(name in "de")) for name in links}
    write_report(run, SimpleNamespace(building=lambda scan: Building(scan, Graph(links), scenes)))
    page = visit(run.folder / "report.html", "#episode=0_0&step=1")
    expect(page.locator(".floors button")).to_have_text(["Ground floor · start · goal", "Floor 1"])
    names = page.locator(".map .label.name")
    expect(names).to_have_text(["Room a", "Room b", "Room c", "Room f"])
    page.get_by_role("button", name="Floor 1").click()
    expect(names).to_have_text(["Room d", "Room e"])
    names.last.click()
    expect(page.locator(".decision")).to_contain_text("At Room e")
