"""More lessons from the same episodes: mirrored, spliced, and with fewer captions."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roomwalk.world.building import Building
from roomwalk.world.data_folder import DataFolder
from roomwalk.world.episode import Episode
from roomwalk.world.graph import Graph

_OPPOSITES = {"left": "right", "leftmost": "rightmost", "clockwise": "counterclockwise"}
_OPPOSITES |= {right: left for left, right in _OPPOSITES.items()}
_SENTENCES_ONLY = 0.15  # Some data folders lack the captions of single views.


@dataclass(frozen=True)
class Lesson:
    episode: Episode
    building: Building


class Variations:
    def __init__(self, data: DataFolder, episodes: Sequence[Episode], splicing: float) -> None:
        self._splicing = splicing
        self._wordings: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for episode in episodes:
            self._wordings[episode.route].append(episode.instruction)
        self._buildings: dict[tuple[str, bool, bool], Building] = {}
        for scan in {episode.scan for episode in episodes}:
            whole = data.building(scan)
            for is_plain, building in ((False, whole), (True, _sentences_only(whole))):
                self._buildings[scan, is_plain, False] = building
                self._buildings[scan, is_plain, True] = mirrored(building)

    def draw(self, episode: Episode, rng: random.Random) -> Lesson:
        instruction, heading = episode.instruction, episode.heading
        if rng.random() < self._splicing:
            others = [each for each in self._wordings[episode.route] if each != instruction]
            instruction = splice(instruction, rng.choice(others or [instruction]), rng)
        is_mirrored = rng.random() < 0.5
        if is_mirrored:
            instruction, heading = mirrored_words(instruction), -heading
        building = self._buildings[episode.scan, rng.random() < _SENTENCES_ONLY, is_mirrored]
        return Lesson(replace(episode, instruction=instruction, heading=heading), building)


def mirrored_words(instruction: str) -> str:
    return re.sub(r"[a-z]+", lambda word: _OPPOSITES.get(word[0], word[0]), instruction.lower())


def mirrored(building: Building) -> Building:
    """East and west change places."""
    links = {
        start: {end: replace(link, heading=-link.heading % 360) for end, link in ends.items()}
        for start, ends in building.graph.links.items()
    }
    scenes = {
        viewpoint: replace(scene, sectors=(scene.sectors[0], *scene.sectors[:0:-1]))
        for viewpoint, scene in building.scenes.items()
    }
    return Building(building.name, Graph(links), scenes)


def splice(first: str, second: str, rng: random.Random) -> str:
    """The opening of one and the ending of the other, cut about equally far through each."""
    cuts = [
        (here, there)
        for here in _clause_starts(first)
        for there in _clause_starts(second)
        if abs(here / len(first) - there / len(second)) < 0.12
    ]
    if not cuts:
        return first
    here, there = rng.choice(cuts)
    return first[:here] + second[there:]


def _clause_starts(instruction: str) -> list[int]:
    joints = r"[.,] (?:and |then )*|(?: and| then)+ (?=stop|wait|turn|walk|go|take|enter|exit)"
    return [joint.end() for joint in re.finditer(joints, instruction, re.IGNORECASE)]


def _sentences_only(building: Building) -> Building:
    scenes = {
        viewpoint: replace(
            scene, sectors=tuple(replace(each, view_captions=()) for each in scene.sectors)
        )
        for viewpoint, scene in building.scenes.items()
    }
    return replace(building, scenes=scenes)
