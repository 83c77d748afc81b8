"""What an owner writes in places.yaml."""

import shutil

import pytest

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError


def with_places(flat, text):
    (flat / "places.yaml").write_text(text)
    return DataFolder(flat)


def test_the_owners_words_reach_the_scene(flat):
    text = "A:\n  Title: 'no'\n  floor: -1\n  also: [coffee, 10]\n  note: It stays.\n"
    scenes = with_places(flat, text + "flat/b: {also: 'tea, cocina'}\nc:\n").building("flat").scenes
    assert [(s.title, s.floor, s.also, s.note, s.summary) for s in map(scenes.get, "abc")] == [
        ("no", -1, ("coffee", "10"), "It stays.", "room a"),
        ("", None, ("tea", "cocina"), "", "room b"),
        ("", None, (), "", "room c"),
    ]


def test_an_entry_changes_the_fingerprint_and_a_comment_does_not(flat):
    episodes = DataFolder(flat).split("val_unseen")
    before = DataFolder(flat).fingerprint(episodes)
    assert with_places(flat, "# a:\n#   title: Hall\n").fingerprint(episodes) == before
    assert with_places(flat, "a:\n  title: Hall\n").fingerprint(episodes) != before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("z: {title: Hall}", "there is no place 'z'"),
        ("flat/a: {titel: Hall}", "unknown key 'titel'. Did you mean 'title'"),
        ("flat/a: {floor: first}", "floor: is 'first', not a number"),
        ("a: {title: Hall}", "2 buildings have a place 'a'"),
        ("flat/a: {floor: 1}\nFlat/A: {floor: 2}", "two entries"),
    ],
)
def test_a_mistake_is_refused_by_name(flat, text, cause):
    graphs = flat / "connectivity"
    shutil.copy(graphs / "flat_connectivity.json", graphs / "twin_connectivity.json")
    with pytest.raises(InputError, match=f"places.yaml.*{cause}"):
        with_places(flat, text).building("flat")
