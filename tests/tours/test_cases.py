"""Small tours that were made by hand, each with a known right result."""

import pytest

from roomwalk.errors import InputError
from roomwalk.tours import read_tour
from roomwalk.tours.sphere import read_sphere

TWO_ROOMS = {("hall", "den"): 90, ("den", "hall"): 270}


def yaws(tour):
    """By title, where a place has one."""
    names = {name: (place.title or name).lower() for name, place in tour.viewpoints.items()}
    return {
        (names[name], names[end]): round(link.yaw) % 360
        for name, place in tour.viewpoints.items()
        for end, link in place.links.items()
    }


@pytest.mark.parametrize(
    "case", ["in_page", "krpano", "psv", "multires", "dangling", "pano2vr", "psv_helper"]
)
def test_two_rooms(case, cases):
    tour = read_tour(cases / case)
    assert yaws(tour) == TWO_ROOMS
    assert ["attic" in warning for warning in tour.warnings] == [True] * (case == "dangling")
    assert all(read_sphere(place.panorama).any() for place in tour.viewpoints.values())


@pytest.mark.parametrize("case", ["3dvista_flat", "3dvista_nested"])
def test_3dvista(case, cases):
    tour = read_tour(cases / case)
    assert list(tour.viewpoints) == ["Hall", "Den", "Loft"]
    assert yaws(tour) == TWO_ROOMS | {("hall", "loft"): 0, ("loft", "hall"): 180}


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("panolens", "is a Panolens tour"),
        ("next_scene_table", r"page.js, line 3: .*'hall' leads to 'den'"),
        ("krpano_backup", "tour.xml: is an encrypted"),
    ],
)
def test_a_refusal_leads_to_the_link_page(case, cause, cases):
    with pytest.raises(InputError, match=f"{cause}.*--link-page"):
        read_tour(cases / case)
    tour = read_tour(cases / case, link_page=True)
    assert tour.needs_links
    assert {p.panorama.files[0].name for p in tour.viewpoints.values()} == {"hall.jpg", "den.jpg"}


def test_a_backup_is_named_and_read_only_when_it_is_given(cases):
    backup = cases / "krpano_backup" / "tour.xml.backup-2020-01-01.xml"
    with pytest.raises(InputError, match=backup.name):
        read_tour(backup.parent)
    assert yaws(read_tour(backup)) == TWO_ROOMS


def test_a_missing_photo_is_one_message(cases):
    tour = read_tour(cases / "psv_missing_photo")
    (problem,) = filter(None, (place.problem for place in tour.viewpoints.values()))
    assert "den.jpg: is missing" in problem
    assert tour.warnings == ()


def test_a_menu_gives_titles_and_then_the_link_page(cases):
    tour = read_tour(cases / "menu_titles")
    assert [place.title for place in tour.viewpoints.values()] == ["Front Hall", "Reading Den"]
    assert tour.needs_links


def test_one_of_two_tours_is_chosen_by_name(cases):
    with pytest.raises(InputError, match=r"holds 2 tours \(house, garden\).*--tour"):
        read_tour(cases / "two_tours")
    garden = read_tour(cases / "two_tours", tour="garden")
    assert (garden.name, list(garden.viewpoints)) == ("garden", ["shed", "yard"])
    with pytest.raises(InputError, match="Did you mean 'garden'"):
        read_tour(cases / "two_tours", tour="gardn")


def test_one_scene_and_a_phones_panorama(cases):
    assert list(read_tour(cases / "single" / "one.json").viewpoints) == ["hall"]
    coverage = read_tour(cases / "cylinder").viewpoints["sweep.jpg"].panorama.coverage
    assert (coverage.width, coverage.height) == pytest.approx((360, 64.3), abs=0.1)
