"""The page of `compare --out`, in a real browser."""

import pytest

import roomwalk
from tests.report.walks import run_rival

expect = pytest.importorskip("playwright.sync_api").expect

PATHS = ["abcf", "bcf", "decf", "ecf"]
MARKUP = "<img src=x onerror=console.log(1)>"


@pytest.fixture
def runs(flat, tmp_path):
    """`new` gains episodes 1 and 2, and loses episode 0."""
    return (
        run_rival(flat, tmp_path / "old", ["bcf", "a", "e", "cf"], PATHS),
        run_rival(flat, tmp_path / "new", ["bcfc", "cf", "ecf", "cf"], PATHS),
    )


@pytest.fixture
def page_file(runs, flat, tmp_path):
    flat.rename(tmp_path / "gone")  # The run folders are enough.
    roomwalk.compare(*runs, names=["old", MARKUP], out=tmp_path / "page.html")
    return tmp_path / "page.html"


def test_it_has_the_table_and_the_breakdowns(visit, page_file):
    page = visit(page_file)
    rows = page.locator(".card").first.locator("tbody tr")
    expect(rows).to_contain_text(["old", MARKUP])
    expect(rows.locator("td:nth-child(2)")).to_have_text(["50.00", "75.00"])
    expect(page.locator("[data-by=building] tbody tr")).to_contain_text(
        ["50.0 [12.5, 87.5]", "+25"]
    )
    expect(page.locator("[data-by=length] strong")).to_have_text(["2 moves", "3 moves"])
    expect(page.locator("[data-by=failure] strong")).to_contain_text(["Passed the goal", "Looped"])
    assert page.locator("img").count() == 0


def test_a_flipped_episodes_walks_stand_side_by_side(visit, page_file):
    page = visit(page_file)
    expect(page.locator(".flip h3")).to_have_text(["Episode 1_0", "Episode 2_0", "Episode 0_0"])
    first = page.locator(".flip").first
    expect(first.locator("figcaption")).to_contain_text(["Wrong first move", "Success"])
    expect(first.locator(".last title")).to_have_text(["a", "f"])
    assert [side.locator(".arrow").count() for side in first.locator("figure").all()] == [1, 2]
    left, right = (side.bounding_box() for side in first.locator(".map").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    # Both maps are framed alike.
    assert len({goal.get_attribute("transform") for goal in first.locator(".goal").all()}) == 1


def test_filters_narrow_the_flips_and_survive_a_reload(visit, page_file):
    page = visit(page_file, viewport={"width": 360, "height": 740})
    page.get_by_label("Change").select_option("lost")
    expect(page.locator(".flip h3")).to_have_text(["Episode 0_0"])
    page.reload()
    expect(page.locator(".flip h3")).to_have_text(["Episode 0_0"])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("Failure").select_option("stopped_early")
    expect(page.locator(".empty")).to_have_text("No episode matches.")


def test_marks_are_shown_and_more_flips_come_on_demand(visit, flat, tmp_path):
    old = run_rival(flat, tmp_path / "old", ["."] * 13, limit=12)
    new = run_rival(flat, tmp_path / "new", ["bcf"] * 13)
    roomwalk.compare(old, new, out=tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    expect(page.locator(".card").first.locator(".badge")).to_have_text("12 of 13")
    expect(page.locator(".flip")).to_have_count(10)
    page.locator(".more").click()
    expect(page.locator(".flip")).to_have_count(12)
    expect(page.locator(".more")).to_be_hidden()
