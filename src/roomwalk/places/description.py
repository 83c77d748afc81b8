"""A building in clean words, for a language model that is to decide what a command means."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roomwalk.places.command import Command
from roomwalk.places.floors import floor_name
from roomwalk.places.names import own_name
from roomwalk.places.phrase import Phrase
from roomwalk.places.ranker import Ranker
from roomwalk.places.stops import Visitor
from roomwalk.places.vocabulary import vocabulary, words_of
from roomwalk.world.building import Scene

MOST_PLACES = 60
"""In a larger building, the model sees only the places that the ranker retrieves."""
_MOST_THINGS, _MOST_LABELS, _LONGEST_LABEL, _LONGEST_NOTE = 8, 5, 80, 300
_WORTH_A_HINT, _MOST_HINTS = 0.25, 5


@dataclass(frozen=True)
class Place:
    number: int
    name: str
    looks_like: str
    floor: str
    things: list[str]
    also: list[str]
    labels: list[str]
    note: str
    leads_to: list[int]


@dataclass(frozen=True)
class Description:
    viewpoints: list[str]
    """Place number n is `viewpoints[n - 1]`."""
    places: list[Place]
    total: int
    here: int
    earlier_walks: list[list[int]]
    hints: dict[str, dict[int, float]]
    """For phrases of the command: the ranker's probability for each likely place."""


def describe(ranker: Ranker, instruction: str, command: Command, visitor: Visitor) -> Description:
    building = ranker.index.building
    phrases = [text for stop in command.stops for text in (stop.wanted, stop.within, stop.near)]
    phrases += [text for stop in command.stops for text in stop.excluded]
    phrases = [text for text in phrases if not Phrase(text).is_vague]
    ranked = {text: ranker.rank(text, visitor.here) for text in phrases}
    walks = [walk for walk in visitor.earlier_walks if len(set(walk)) > 1]
    walks = walks[:1] + walks[1:][-2:]
    shown = ranker.places
    if len(shown) > MOST_PLACES:
        rankings = list(ranked.values()) or [ranker.rank(instruction, visitor.here)]
        ends = [visitor.here, *(place for walk in walks for place in (walk[0], walk[-1]))]
        shown = _retrieved(ranker, rankings, ends)
    numbers = {place: number for number, place in enumerate(shown, 1)}
    has_floors = any(floor is not None for floor in ranker.floors.values())
    places = [
        _place(
            numbers[place],
            own_name(place, building.scenes[place].title),
            building.scenes[place],
            floor_name(ranker.floors[place]) if has_floors else "",
            [numbers[end] for end in building.graph.links[place] if end in numbers],
        )
        for place in shown
    ]
    hints = {
        text: {
            numbers[ranker.places[at]]: float(probabilities[at])
            for at in np.argsort(-probabilities)[:_MOST_HINTS]
            if probabilities[at] >= _WORTH_A_HINT and ranker.places[at] in numbers
        }
        for text, probabilities in ranked.items()
    }
    trips = [[numbers[walk[0]], numbers[walk[-1]]] for walk in walks]
    return Description(shown, places, len(ranker.places), numbers[visitor.here], trips, hints)


def _retrieved(ranker: Ranker, rankings: Sequence[np.ndarray], needed: list[str]) -> list[str]:
    """The best for each phrase in turn, nearer ones first, and the nearest place on each floor."""
    distances = np.array(ranker.index.building.graph.distances_from(needed[0], ranker.places))
    nearest_first = [ranker.places[at] for at in np.argsort(distances, kind="stable")]
    by_floor = {ranker.floors[place]: place for place in reversed(nearest_first)}
    orders = [np.lexsort((distances, -ranking.round(1)))[:MOST_PLACES] for ranking in rankings]
    best = [ranker.places[at] for row in zip(*orders, strict=True) for at in row]
    kept = set(list(dict.fromkeys([*needed, *list(by_floor.values())[:10], *best]))[:MOST_PLACES])
    return [place for place in ranker.places if place in kept]


def _place(number: int, name: str, scene: Scene, floor: str, leads_to: list[int]) -> Place:
    entries = vocabulary().entries
    seen = [thing.name for sector in scene.sectors for thing in sector.objects]
    summary = scene.summary.removeprefix(f"{name}: ") if not scene.embeddings else ""
    named = [min(term.names) for term in vocabulary().terms(summary) if term.names]
    things = [*seen, *(entry for entry in named if not entries[entry].is_room)]
    things.sort(key=lambda thing: thing in entries and entries[thing].is_common)
    room = scene.room or next((entry for entry in named if entries[entry].is_room), "")
    # A label that only repeats the title, or is a paragraph, says nothing of what the place is.
    known = {tuple(words_of(name))}
    labels = {
        tuple(words_of(label)): _line(label)
        for label in scene.labels
        if len(label) <= _LONGEST_LABEL and tuple(words_of(label)) not in known
    }
    return Place(
        number,
        _line(name),
        "" if room in Phrase(name).names else room,
        floor,
        list(dict.fromkeys(things))[:_MOST_THINGS],
        list(map(_line, scene.also)),
        list(labels.values())[:_MOST_LABELS],
        _line(scene.note)[:_LONGEST_NOTE],
        leads_to,
    )


def _line(text: str) -> str:
    """A tour's text cannot open a line of the prompt, or close its quotes."""
    return " ".join(text.replace('"', "'").replace("_", " ").split())
