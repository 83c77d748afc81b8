"""What the network is told about each option. Training and the agent both use this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from roomwalk.scout.lexicon import Floats, Lexicon
from roomwalk.scout.tree import Option, Place
from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_WIDTH, sector_of, wrap

GEOMETRY_SIZE = 40
_STAIR_METRES = 0.3

# Where to look for an instruction's words: degrees from the option's direction, and how widely.
_GLANCES = np.array([(0, 45), (0, 100), (70, 65), (-70, 65), (180, 65), (0, 1e6)], np.float32)
MATCH_SIZE = len(_GLANCES) + 1  # The scene summary is the last.


@dataclass(frozen=True)
class Sights:
    """The options of several places, packed into one list of rows."""

    place_of: Tensor
    slot_of: Tensor
    """Its position among its place's options; the stop is 0."""
    most_options: int
    geometry: Tensor
    captions: Tensor
    """The gist of the view toward the option, and of the whole scene."""
    matches: Tensor
    """(places, options, glances, words): how strongly each word of the instruction is seen."""


def read_places(lexicon: Lexicon, places: Sequence[Place], tokens: NDArray[np.int64]) -> Sights:
    """`tokens` has one padded instruction for each place."""
    counts = [len(place.options) for place in places]
    place_of = np.repeat(np.arange(len(places)), counts)
    slot_of = np.concatenate([np.arange(count) for count in counts])
    geometry, mentions, gists = [], [], []
    # From each place's front sector to each of its options, in degrees.
    directions = np.zeros((len(places), max(counts)), np.float32)
    for index, (place, words) in enumerate(zip(places, tokens, strict=True)):
        seen = place.observation
        captions = [
            lexicon.read_caption(each.caption, *each.view_captions) for each in seen.sectors
        ]
        captions.append(lexicon.read_caption(seen.summary))
        mentions.append([caption.mentions.take(words) for caption in captions])
        gists.append([caption.gist for caption in captions])
        facing = wrap(seen.heading - sector_of(seen.heading) * SECTOR_WIDTH) + place.offset
        directions[index, : counts[index]] = [facing + option.turn for option in place.options]
        around = _place_geometry(place, int(np.count_nonzero(words)))
        geometry += [_option_geometry(option) + around for option in place.options]
    weights = _glance_weights(directions)
    mentioned = np.array(mentions, np.float32) / 255
    matches = weights.reshape(len(places), -1, SECTOR_COUNT + 1) @ mentioned
    ahead_and_summary = weights[:, :, [0, -1]] @ np.array(gists)[:, None]
    return Sights(
        place_of=torch.from_numpy(place_of),
        slot_of=torch.from_numpy(slot_of),
        most_options=max(counts),
        geometry=torch.from_numpy(np.array(geometry, np.float32)),
        captions=torch.from_numpy(ahead_and_summary[place_of, slot_of].reshape(len(slot_of), -1)),
        matches=torch.from_numpy(matches.reshape(*weights.shape[:3], -1)),
    )


def _glance_weights(directions: Floats) -> Floats:
    """(places, options, glances, 8 sectors and the summary); each glance's weights add up to 1."""
    centres = np.arange(SECTOR_COUNT, dtype=np.float32) * SECTOR_WIDTH
    aims = directions[..., None] + _GLANCES[:, 0]
    apart = np.abs((centres - aims[..., None] + 180) % 360 - 180)
    nearness = np.maximum(1 - apart / _GLANCES[:, 1:], 0)
    weights = np.zeros((*directions.shape, MATCH_SIZE, SECTOR_COUNT + 1), np.float32)
    weights[..., :-1, :-1] = nearness / nearness.sum(-1, keepdims=True)
    weights[..., -1, -1] = 1
    return weights


def _option_geometry(option: Option) -> list[float]:
    """Scaled to about 1, and capped near the most that R2R's paths reach."""
    place = option.place
    turn, course = math.radians(option.turn), math.radians(place.facing + option.turn)
    across, ahead, up = option.position
    rise = up - place.position[2]
    from_start = math.hypot(*option.position)
    walked = place.walked + option.length
    rivals = [each for each in place.options[1:] if each is not option and not option.is_stop]
    alike = [each for each in rivals if abs(wrap(each.turn - option.turn)) < 35]
    nearest = min((math.dist(option.position, each) for each in place.trail), default=4)
    return [
        option.is_stop,
        math.sin(turn),
        math.cos(turn),
        math.sin(2 * turn),
        math.cos(2 * turn),
        math.tanh(3 * math.sin(turn)),
        math.sin(course),
        math.cos(course),
        min(option.length, 9) / 3,
        max(-1.5, min(1.5, rise)) * 1.5,
        abs(rise) > _STAIR_METRES,
        across / 6,
        ahead / 6,
        max(-4, min(4, up)) / 2,
        from_start / 6,
        (from_start - math.hypot(*place.position)) / max(option.length, 0.1),
        (walked - from_start) / 3,
        walked / 10,
        walked > 5,
        min(nearest, 5) / 3,
        sum(each.turn < option.turn for each in rivals) / 2,
        sum(each.turn > option.turn for each in rivals) / 2,
        sum(abs(each.turn) < abs(option.turn) for each in rivals) / 2,
        len(alike) / 2,
        any(each.length > option.length for each in alike),
        any(each.length < option.length for each in alike),
    ]


def _place_geometry(place: Place, words: int) -> list[float]:
    moves, depth = place.options[1:], len(place.trail)
    rises = [each.position[2] - place.position[2] for each in moves]
    return [
        depth / 4,
        depth == 0,
        depth >= 4,
        depth >= 5,
        depth >= 6,
        len(place.observation.candidates) / 6,
        len(moves) / 4,
        not moves,
        any(abs(each.turn) < 35 for each in moves),
        any(35 <= each.turn < 135 for each in moves),
        any(35 <= -each.turn < 135 for each in moves),
        max(rises, default=0) > _STAIR_METRES,
        min(rises, default=0) < -_STAIR_METRES,
        min(words, 80) / 40,
    ]
