"""Captions cut down to what tells places apart: a type of room and a few things.

A captioner writes of ceilings and viewing angles, and invents whole scenes when it faces a blank
wall. So of its raw captions only listed words count, and those that the instruction uses too.
Other text, such as a robot's or a tour's, keeps the things that no list holds.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from roomwalk.agents.parts.wording import first_words, metres, sector_bearing, side_phrase
from roomwalk.places.vocabulary import Vocabulary, vocabulary
from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_WIDTH, wrap
from roomwalk.world.observation import Candidate, Observation, Sector

_NO_LANDMARKS = frozenset(
    {
        "exit",
        "entry",
        "entrance",
        "way in",
        "way out",
        "outside",
        "living",
        "building",
        "ceiling fan",
    }
)
"""A visitor may ask for these by name, but a route or a caption seldom means a place by them."""
_SAME_KIND = {"staircase": "stairs", "armchair": "chair", "office chair": "chair"}
"""A route and a captioner choose between these names at random."""
_ROOMS_TOLD_BY_THINGS = ("kitchen", "dining room", "bedroom", "bathroom")
_BETWEEN_PHRASES = re.compile(
    r"[,.;:()\"]|\b(?:an?|the|with|and|or|in|into|inside|on|of|off|is|are|to|towards?|at|from|it|its"
    r"|for|by|as|that|which|while|where|there|has|have|can|be|above|below|under|over|near|next"
    r"|beside|behind|between|through|against|some|two|three|several|various|different|another"
    r"|(?:lead|featur|includ|hang|sitt|stand|show|depict|contain|overlook|look)(?:e?s|ing|ed)"
    r"|mounted|marked|viewed|seen|visible|located|situated)\b"
)
_FILLER = re.compile(
    r"\b(?:ceiling|wall|floor(?:ing)?|light(?:ing)?|fixture|fan|switch|handle|knob|frame|trim|beam"
    r"|tile|view|scene|image|serie|angle|perspective|close(?:-up)?|background|top|middle|bottom"
    r"|front|back|side|left|right|up|down|ahead|end|corner|center|centre|way|room|area|space|place"
    r"|house|home|building|furniture|decor|item|object|nothing|one|lot|set|open|well|out(?:side)?"
    r"|white|black|wood(?:en)?|glass|large|small|away|you|this|all)s?$"
)
_LOOKS = re.compile(
    r"\b(white|black|red|blue|green|yellow|pink|purple|orange|brown|gr[ae]y|gold|beige|wooden"
    r"|glass|leather|marble|stone|wicker|round|spiral|striped) $"
)
# What BLIP-2 writes when it cannot make a view out.
_INVENTED = re.compile(
    r"^(?:a bathroom with a (?:toilet|sink) and (?:a )?(?:toilet|sink)$|a (?:man|woman|person)\b)"
    r"|\bclean(?:ing|ed)\b"
)
_VIEW_WEIGHTS = (1.0, 1.0, 0.4)  # Down, level and up: the last shows mostly ceiling.
_MOST_LANDMARKS = 6


class _Kinds:
    """The vocabulary's English names, as they are looked for in routes and captions."""

    def __init__(self, known: Vocabulary) -> None:
        # A caption's "counter" need not be a kitchen's.
        kind_of = {
            name: last
            if (last := name.split()[-1]) in entry.english and not entry.is_room
            else name
            for name, entry in known.entries.items()
        } | _SAME_KIND
        phrases = {phrase.lower(): name for phrase, name in known.english_names().items()}
        singulars = {
            _singular(phrase): name
            for phrase, name in phrases.items()
            if not known.entries[name].is_room
        }
        self.of_phrase = {
            phrase: kind_of[name]
            for phrase, name in (singulars | phrases).items()
            if phrase not in _NO_LANDMARKS
        }
        longest_first = sorted(map(re.escape, self.of_phrase), key=len, reverse=True)
        self.pattern = re.compile(rf"\b({'|'.join(longest_first)})(?:e?s)?\b")
        self.all = set(self.of_phrase.values())
        self.rooms = {name for name, entry in known.entries.items() if entry.is_room}
        self.rooms -= {"bar"}  # In a home it is furniture.
        self.common = {kind_of[name] for name, entry in known.entries.items() if entry.is_common}
        # A special kind of room, such as a hospital ward, makes a bed no less a sign of a bedroom.
        usual = (entry for entry in known.entries.values() if not entry.kinds)
        owners = Counter(thing for entry in usual for thing in entry.has)
        self.room_with = {
            thing: room
            for room in _ROOMS_TOLD_BY_THINGS
            for thing in known.entries[room].has
            if owners[thing] == 1 and thing not in self.common
        }


@cache
def _kinds() -> _Kinds:
    return _Kinds(vocabulary())


class Mention(NamedTuple):
    kind: str
    """One name for all synonyms."""
    looks: str = ""
    """Its colour or material, if the text gives one."""


_BATHROOM = Mention("bathroom")


@lru_cache(maxsize=50_000)
def mentions(text: str) -> tuple[Mention, ...]:
    """The rooms and things that a text names, in its order."""
    found = []
    for phrase in map(str.strip, _BETWEEN_PHRASES.split(text.lower())):
        listed = list(_kinds().pattern.finditer(phrase))
        for match in listed:
            looks = _LOOKS.search(phrase[: match.start()])
            found.append(Mention(_kinds().of_phrase[match[1]], looks[1] if looks else ""))
        # A "table loom" is more than a table.
        is_compound = listed and listed[-1].end() < len(phrase) and len(phrase.split()) == 2
        if phrase and (is_compound or not listed) and not _FILLER.search(phrase):
            found.append(Mention(first_words(phrase, 8)))
    return tuple(found)


def is_room(kind: str) -> bool:
    return kind in _kinds().rooms


def room_with(thing: str) -> str:
    """The one type of room that a thing tells of, such as a bedroom for a bed. Else nothing."""
    return _kinds().room_with.get(thing, "")


@dataclass(frozen=True)
class Description:
    room: str
    things: tuple[str, ...]
    title: str = ""

    def __str__(self) -> str:
        name = " ".join(filter(None, [self.title and f'"{self.title}"', self.room]))
        things = ", ".join(self.things)
        return f"{name} with {things}" if name and things else name or things or "nothing distinct"


class Describer:
    """Describes for one instruction, whose own landmarks come first."""

    def __init__(self, instruction: str) -> None:
        self._sectors: dict[Sector, Counter[Mention]] = {}
        named = mentions(instruction)
        self.wanted = [
            *dict.fromkeys(mention.kind for mention in named if mention.kind in _kinds().all)
        ]
        """The rooms and things that the instruction names, in its order."""
        self._looks_matter = {mention.kind for mention in named if mention.looks}
        self._words = {_singular(word) for word in re.findall(r"\w{3,}", instruction.lower())}

    def is_landmark(self, kind: str) -> bool:
        if kind in _kinds().all:
            return kind in self.wanted
        return _singular(kind.split()[-1]) in self._words

    def place(self, observation: Observation, things: int = 4) -> Description:
        seen = self.seen_around(observation)
        near = {
            mention.kind
            for one in observation.sectors
            for mention in self._objects(one, within=2.0)
        }
        weights = Counter(
            {mention: n * (1 + (mention.kind in near)) for mention, n in seen.items()}
        )
        best = self.best_things(weights, things, observation.title)
        return Description(self.room(observation), best, observation.title)

    def room(self, observation: Observation) -> str:
        """Nothing, where a few stray views are all that name one."""
        if stated := self.stated_room(observation):
            return stated
        seen = self.seen_around(observation)
        return next(iter(_rooms(seen, least=max(1, seen.total() / 15))), "")

    def stated_room(self, observation: Observation) -> str:
        # A summary such as "study, with a desk" says where it is; "a study, a hall" does not.
        opening = observation.summary.partition(",")[0]
        named = [mention.kind for mention in mentions(opening) if is_room(mention.kind)]
        is_a_name = named and len(opening.split()) <= 2 and opening[:2] != "a "
        return observation.room or (named[0] if is_a_name else "")

    def way(self, observation: Observation, way: Candidate, things: int = 3) -> Description:
        sector = observation.sectors[way.sector]
        seen = self.seen_toward(observation, way)
        if not seen and not sector.seen:
            return Description("unseen", ())
        likeliest, *others = _rooms(seen, least=1) or [""]
        # A second room is often the one beyond a door, which matters if the route goes there.
        room = " or ".join([likeliest, *filter(self.is_landmark, others)][:2])
        title = way.caption.rpartition(": ")[0]  # As a tour's links are captioned.
        return Description(room, self.best_things(seen, things, title), title)

    def landmarks(self, observation: Observation) -> list[str]:
        """Where the instruction's rooms and things are in sight, the nearest the front first."""
        sectors: dict[str, set[int]] = {}
        for index, sector in enumerate(observation.sectors):
            for mention, weight in self.seen_in(sector).items():
                if weight >= 1 and self.is_landmark(mention.kind):
                    sectors.setdefault(mention.kind, set()).add(index)
        sectors.pop(self.room(observation), None)
        rarest = sorted(sectors, key=lambda kind: kind in _kinds().common)[:_MOST_LANDMARKS]
        return [f"{kind} {self._where(observation, kind, sectors[kind])}" for kind in rarest]

    def seen_around(self, observation: Observation) -> Counter[Mention]:
        seen: Counter[Mention] = Counter()
        for sector in observation.sectors:
            seen.update(self.seen_in(sector))
        is_raw = any(sector.view_captions for sector in observation.sectors)
        seen.update(self._believed(mentions(observation.summary), is_raw))
        return seen

    def seen_toward(self, observation: Observation, way: Candidate) -> Counter[Mention]:
        seen = self.seen_in(observation.sectors[way.sector]).copy()
        seen.update(2 * self._believed(mentions(way.caption), is_raw=False))
        return seen

    def seen_in(self, sector: Sector) -> Counter[Mention]:
        """Each mention, with a weight of about the number of views that show it."""
        if sector not in self._sectors:
            self._sectors[sector] = self._read(sector)
        return self._sectors[sector]

    def _read(self, sector: Sector) -> Counter[Mention]:
        seen: Counter[Mention] = Counter(dict.fromkeys(self._objects(sector), 1))
        views = zip(sector.view_captions, _VIEW_WEIGHTS, strict=False)
        for caption, weight in list(views) or [(sector.caption, 1.0)]:
            if not (sector.view_captions and _INVENTED.search(caption)):
                believed = self._believed(mentions(caption), bool(sector.view_captions))
                seen.update(dict.fromkeys(believed, weight))
        if sector.view_captions and _BATHROOM in seen:
            seen[_BATHROOM] //= 2  # Any mirror passes for one, so two views must agree.
        return +seen

    def _objects(self, sector: Sector, within: float = float("inf")) -> list[Mention]:
        names = (seen.name for seen in sector.objects if (seen.distance or 0) <= within)
        last_words = [mention for name in names for mention in mentions(name)[-1:]]
        return self._believed(last_words, bool(sector.view_captions))

    def _believed(self, named: Iterable[Mention], is_raw: bool) -> list[Mention]:
        return [
            mention if mention.kind in self._looks_matter else Mention(mention.kind)
            for mention in named
            if not is_raw or mention.kind in _kinds().all or self.is_landmark(mention.kind)
        ]

    def best_things(self, seen: Counter[Mention], count: int, title: str) -> tuple[str, ...]:
        weights: Counter[str] = Counter()
        for mention, weight in seen.items():
            if not is_room(mention.kind):
                weights[mention.kind] += weight
        for mention in mentions(title):
            del weights[mention.kind]
        if any(kind.endswith(" table") for kind in weights):
            del weights["table"]

        def worth(kind: str) -> float:
            return (
                weights[kind]
                * (1 if kind in _kinds().common else 2)
                * (1 + 3 * self.is_landmark(kind))
            )

        looks = {
            mention.kind: mention.looks
            for mention, _ in reversed(seen.most_common())
            if mention.looks
        }
        best = sorted(weights, key=worth, reverse=True)[:count]
        return tuple(f"{looks.get(kind, '')} {kind}".strip() for kind in best)

    def _where(self, observation: Observation, kind: str, sectors: set[int]) -> str:
        def nearest(among: Collection[int]) -> str:
            distances = [
                seen.distance
                for index in among
                for seen in observation.sectors[index].objects
                if seen.distance is not None and kind in [m.kind for m in mentions(seen.name)[-1:]]
            ]
            if distances:
                return f" {metres(min(distances))}"
            if is_room(kind) or not all(sector.seen for sector in observation.sectors):
                return ""
            # What spans two sectors is measured within 3 m three times as often as what spans one.
            return " (likely near)" if len(among) > 1 else " (likely far)"

        if len(sectors) > SECTOR_COUNT * 5 // 8:
            return f"all around{nearest(sectors)}"
        runs = {_middle(observation, run): run for run in _runs(sectors)}
        return ", ".join(
            side_phrase(round(bearing, -1)) + nearest(runs[bearing])
            for bearing in sorted(runs, key=abs)[:2]
        )


def room_votes(seen: Counter[Mention]) -> Counter[str]:
    """A bed counts toward a bedroom, and so on."""
    votes: Counter[str] = Counter()
    for mention, weight in seen.items():
        if room := mention.kind if is_room(mention.kind) else room_with(mention.kind):
            votes[room] += weight
    return votes


def _rooms(seen: Counter[Mention], least: float) -> list[str]:
    """The likeliest first."""
    return [room for room, weight in room_votes(seen).most_common() if weight >= least]


def _runs(sectors: set[int]) -> list[list[int]]:
    """Neighbouring sectors, clockwise, taken as one sighting."""
    runs = [[index] for index in sorted(sectors) if (index - 1) % SECTOR_COUNT not in sectors]
    for run in runs:
        while (following := (run[-1] + 1) % SECTOR_COUNT) in sectors:
            run.append(following)
    return runs


def _middle(observation: Observation, run: Sequence[int]) -> float:
    return wrap(sector_bearing(observation, run[0]) + SECTOR_WIDTH * (len(run) - 1) / 2)


def _singular(word: str) -> str:
    return word.removesuffix("s")
