import pytest

from roomwalk.agents.parts.landmarks import Describer
from roomwalk.agents.parts.route_matching import RouteMatcher
from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.exemplars import reference_thoughts
from roomwalk.world.observation import Candidate, Observation, Sector, SeenObject

AHEAD = Candidate("on", 0, 0, 2.0, 0)
WALL = Sector("A wall.", view_captions=("a white wall", "a white wall", "a ceiling with a fan"))


def around(*sectors, heading=0, **more):
    return Observation("here", heading, "", (*sectors, *[WALL] * 8)[:8], (AHEAD,), **more)


def raw(*captions, objects=()):
    return Sector("A sum of them.", objects, captions)


@pytest.mark.parametrize(
    ("instruction", "sector", "expected"),
    [
        ("Go.", raw("carpet cleaning in sydney", "a boat in the water", "a ceiling fan"), None),
        ("Go.", raw("a bathroom with a toilet and a sink", "a man in a hat", "a light"), None),
        (
            "Go.",
            raw("a rug", "a room with a bed and a lamp", "a ceiling"),
            "bedroom with bed, rug, lamp",
        ),
        ("Pass the boats.", raw("a floor", "a boat and a tripod", "a ceiling"), "boat"),
        ("Pass the red sofa.", raw("a blue rug", "a white couch", "a wall"), "white sofa, rug"),
        (
            "Go.",
            Sector("A workshop with a laser cutter, seen from above."),
            "workshop with laser cutter",
        ),
        (
            "Find the loom.",
            Sector("A lecture hall with a table loom."),
            "lecture hall with table loom, table",
        ),
        ("Geh.", Sector("Küche mit Herd"), "küche mit herd"),
        ("Go.", Sector("", seen=False), "unseen"),
    ],
)
def test_a_view_keeps_what_tells_it_apart(instruction, sector, expected):
    assert str(Describer(instruction).way(around(sector), AHEAD)) == (
        expected or "nothing distinct"
    )


def test_landmarks_have_a_bearing_and_a_distance_to_the_sides_too():
    piano = raw("a piano", "a piano", "a ceiling", objects=(SeenObject("piano", 1.5),))
    stairs = raw("a staircase", "a wall", "a ceiling")
    # Facing 10°, the stored sectors lie 10° left of their names.
    seen = around(WALL, WALL, piano, WALL, WALL, stairs, stairs, stairs, heading=10)
    assert Describer("Pass the piano and climb the steps.").landmarks(seen) == [
        "piano 80° right 1.5 m",
        "stairs 100° left (likely near)",
    ]
    assert Describer("Go to the bed.").landmarks(seen) == []


def test_a_links_title_is_kept_whole_and_given_once():
    link = Candidate("on", 0, 0, None, 0, "Salle de bain: a door and a towel")
    assert str(Describer("Go.").way(around(), link)) == '"Salle de bain" with door, towel'


def test_a_title_and_a_perceived_room_lead():
    seen = around(raw("a bed", "a bed", "a bed"), room="office", title="Ann's")
    assert str(Describer("Go.").place(seen)) == '"Ann\'s" office with bed'


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Take me to the upstairs bathroom.", False),
        ("Go to the den and turn off the lamp on the left.", False),
        ("Exit the bedroom and stop by the desk.", True),
        ("Take a sharp left.", True),
    ],
)
def test_directions_are_told_from_goals(instruction, expected):
    assert RouteMatcher(instruction).gives_directions == expected


def test_each_clause_goes_with_the_move_that_fits_it(flat):
    building = DataFolder(flat).building("flat")
    right, left = (list(building.observe_along(path, 0)) for path in ("abdec", "abce"))
    instruction = "Walk forward, then turn right. Turn right again and wait."
    assert reference_thoughts(instruction, right) == [
        'Now "Walk forward".',
        'Still on "Walk forward".',
        'Now "turn right".',
        'Now "Turn right again".',
        'This is the end: "wait".',
    ]
    matcher = RouteMatcher(instruction)
    assert matcher.match(right)[0] > matcher.match(left)[0]
