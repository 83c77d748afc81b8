"""More examples from the same episodes: mirrored, and with fewer captions."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roomwalk.data.folder import DataFolder
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode
from roomwalk.world.graph import Graph

_OPPOSITES = {"left": "right", "leftmost": "rightmost", "clockwise": "counterclockwise"}
_OPPOSITES |= {right: left for left, right in _OPPOSITES.items()}
_SENTENCES_ONLY = 0.15  # Some data folders lack the captions of single views.


@dataclass(frozen=True)
class Example:
    episode: Episode
    building: Building


class Variations:
    def __init__(self, data: DataFolder, episodes: Sequence[Episode]) -> None:
        self._buildings: dict[tuple[str, bool, bool], Building] = {}
        for scan in {episode.scan for episode in episodes}:
            whole = data.building(scan)
            for is_plain, building in ((False, whole), (True, _sentences_only(whole))):
                self._buildings[scan, is_plain, False] = building
                self._buildings[scan, is_plain, True] = mirrored(building)

    def draw(self, episode: Episode, rng: random.Random) -> Example:
        instruction, heading = episode.instruction, episode.heading
        is_mirrored = rng.random() < 0.5
        if is_mirrored:
            instruction, heading = mirrored_words(instruction), -heading
        building = self._buildings[episode.scan, rng.random() < _SENTENCES_ONLY, is_mirrored]
        return Example(replace(episode, instruction=instruction, heading=heading), building)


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


def _sentences_only(building: Building) -> Building:
    scenes = {
        viewpoint: replace(
            scene, sectors=tuple(replace(each, view_captions=()) for each in scene.sectors)
        )
        for viewpoint, scene in building.scenes.items()
    }
    return replace(building, scenes=scenes)
