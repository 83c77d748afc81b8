"""All that speaks for or against a place being the one that a phrase means."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import Floats
from roomwalk.places.names import own_name
from roomwalk.places.phrase import Phrase, core_of, embed, meanings
from roomwalk.places.sight import Sight
from roomwalk.places.texts import Texts
from roomwalk.places.vocabulary import Term, vocabulary
from roomwalk.world.building import Building, Scene

if TYPE_CHECKING:
    from roomwalk.scout.model import ScoutModel

_WHOLE_MATCH = 0.85
_SIGHT_STEPS = {"room": (-4, -2, 0), "thing": (-3, -1, 1, 3), "phrase": (-3, -1, 1, 3)}
"""Log-odds of sight enter as a few steps, so that the ranker can learn a curve for each."""
_SIZES = ("main", "large", "small")
"""These may only describe a place: the one bedroom of a flat is also its main bedroom."""
_STEP_WIDTH = 2.0
_PHRASE_ABOVE_ITS_ROOM = 3.0
_MOST_PLACES_FOR_THE_SCOUT = 1000


class Evidence(NamedTuple):
    by_place: dict[str, Floats]
    """Each is about 0 to 1, or -1 to 0 if it speaks against a place."""
    context: dict[str, float]
    """What sort of phrase it is, and what sort of building."""
    sight: dict[str, Floats | None]
    """The log-odds that `by_place` holds as steps."""

    def arrays(self) -> tuple[Floats, Floats]:
        """The evidence beside how it compares with the best and the usual place's; the context."""
        own = np.stack(list(self.by_place.values()), axis=1).astype(np.float32)
        compared = np.hstack([own, own - own.max(0), own - np.median(own, axis=0)])
        return compared, np.array([*self.context.values()], np.float32)


class EvidenceIndex:
    """A building's places, ready to be compared with phrases."""

    def __init__(self, building: Building, listed_vectors: Floats, sight: Sight | None) -> None:
        self.building, self._listed_vectors = building, listed_vectors
        self.places = list(building.scenes)
        scenes = list(building.scenes.values())
        self._sight = sight
        self._titles = Texts(
            [(own_name(place, s.title), *s.also) for place, s in building.scenes.items()]
        )
        self._labels = Texts(
            [
                (*s.labels, s.note, own_name(place, "") if s.title else "")
                for place, s in building.scenes.items()
            ]
        )
        # Captions of a building with pictures were written from them, and add nothing.
        described = [Scene("", ())] * len(scenes) if self._sight else scenes
        self._summaries = Texts([(s.summary,) for s in described])
        self._openings = Texts([(s.room or _opening(s),) for s in described])
        self._captions = Texts([_captions(s) for s in described])
        self._vectors = {texts: _embedded(texts) for texts in (self._titles, self._labels)}

    def titled(self, text: str) -> NDArray[np.bool_]:
        """For each place: whether the text is all of its title, and no more."""
        terms = Phrase(text).with_role("name", "word", "qualifier")
        covered, precise = _overlap(self._titles, terms)
        return self._titles.best_by_place(np.minimum(covered, precise)) >= _WHOLE_MATCH

    def evidence(self, phrase: Phrase, here: str) -> Evidence:
        (vector,) = embed([core_of(phrase.text) or "room"])
        meant = self._meant(phrase, vector)
        by_place = self._by_words(phrase) | self._by_meaning(phrase, vector, meant)
        is_named = max(by_place["title whole"].max(), by_place["label whole"].max()) > _WHOLE_MATCH
        seen = self._by_sight(phrase, meant, is_named)
        for group, odds in seen.items():
            for step in _SIGHT_STEPS[group]:
                above = np.full(len(self.places), -np.inf) if odds is None else odds - step
                by_place[f"{group} seen above {step}"] = (above / _STEP_WIDTH + 0.5).clip(0, 1)
        by_place |= self._by_captions(phrase, meant, here)
        entries, content = vocabulary().entries, phrase.with_role("name", "word")
        context = {
            "a room": any(entries[name].is_room for name in phrase.names),
            "a thing": any(not entries[name].is_room for name in phrase.names),
            "a use": bool(phrase.uses),
            "unlisted words": len(phrase.with_role("word")) / max(len(content), 1),
            "several terms": len(content) > 1,
            "no content": not content,
            "strength of meaning": max(meant.values(), default=0),
            "titled": self._titles.mean_by_place(
                np.ones(len(self._titles.texts), np.float32)
            ).mean(),
            "captioned": bool(self._captions.texts or self._summaries.texts),
            **{f"has {group} sight": odds is not None for group, odds in seen.items()},
        }
        return Evidence(by_place, {name: float(value) for name, value in context.items()}, seen)

    def _meant(self, phrase: Phrase, vector: Floats) -> dict[str, float]:
        """The rooms and things that the phrase may mean, each with how surely."""
        meant = dict.fromkeys(phrase.names, 1.0)
        if phrase.with_role("word"):
            (strength,) = meanings(vector[None], self._listed_vectors)
            guessed = zip(vocabulary().entries, strength.tolist(), strict=True)
            meant = {name: value for name, value in guessed if value > 0} | meant
        return meant

    def _by_words(self, phrase: Phrase) -> dict[str, Floats]:
        content, qualifiers = phrase.with_role("name", "word"), phrase.with_role("qualifier")
        found = {}
        for sort, texts in (("title", self._titles), ("label", self._labels)):
            covered, precise = _overlap(texts, [*content, *qualifiers])
            found[f"{sort} content"] = texts.best_by_place(_overlap(texts, content)[0])
            found[f"{sort} whole"] = texts.best_by_place(covered**4)
            found[f"{sort} precise"] = texts.best_by_place(covered * precise)
        anywhere = (self._titles, self._labels, self._summaries, self._captions)

        def missing(terms: list[Term], sorts: Iterable[Texts]) -> Floats:
            held = [np.max([_holds(texts, term) for texts in sorts], axis=0) for term in terms]
            return np.asarray(np.mean(held or [np.ones(len(self.places))], axis=0) - 1, np.float32)

        found["name missing"] = missing(phrase.with_role("name"), anywhere)
        for sort, among in (
            ("number", anywhere[:2]),
            ("side", (*anywhere[:2], self._openings)),
            ("size", (*anywhere[:2], self._openings)),
            ("word", anywhere),
        ):
            terms = [term for term in phrase.terms if _sort_of(term) == sort]
            found[f"{sort} missing"] = missing(terms, among)
            found[f"{sort} found"] = (1 + found[f"{sort} missing"]) * bool(terms)
            # Bedroom 2 is less likely to be bedroom 3 than a bedroom with no number is.
            found[f"other {sort}"] = found[f"{sort} missing"] * self._title_has(sort)
        return found

    def _by_meaning(
        self, phrase: Phrase, vector: Floats, meant: dict[str, float]
    ) -> dict[str, Floats]:
        entries = vocabulary().entries
        has_content = bool(phrase.with_role("name", "word"))

        def title_means(related: Iterable[tuple[str, float]]) -> Floats:
            weights = np.zeros(len(entries), np.float32)
            for name, strength in related:
                weights[self._columns[name]] = max(weights[self._columns[name]], strength)
            used = weights.nonzero()[0]
            return np.asarray((self._title_meanings[:, used] * weights[used]).max(1, initial=0))

        rooms = [name for name, entry in entries.items() if entry.is_room]
        is_a_room = title_means((name, 1.0) for name in rooms)
        found = {
            "title meant": title_means(meant.items()),
            "title is wider": title_means(
                (k, p) for n, p in meant.items() for k in entries[n].kinds
            ),
            "title is narrower": title_means(
                (name, meant.get(kind, 0)) for name in entries for kind in entries[name].kinds
            ),
            "title usually has it": title_means(
                (room, meant.get(thing, 0)) for room in rooms for thing in entries[room].has
            ),
            "title is usually in it": title_means(
                (thing, p) for name, p in meant.items() for thing in entries[name].has
            ),
        }
        wants_a_room = max((p for name, p in meant.items() if entries[name].is_room), default=0)
        related = np.max(list(found.values()), axis=0)
        found["title is another room"] = -wants_a_room * (is_a_room - related).clip(0)
        for sort, texts in (("title", self._titles), ("label", self._labels)):
            cosines = texts.best_by_place(self._vectors[texts] @ vector) * has_content
            found[f"{sort} alike"] = ((cosines - 0.3) / 0.7).clip(0)
        return found

    def _by_sight(
        self, phrase: Phrase, meant: dict[str, float], is_named: bool
    ) -> dict[str, Floats | None]:
        seen: dict[str, Floats | None] = dict.fromkeys(("room", "thing", "phrase"))
        if sight := self._sight:
            entries = vocabulary().entries
            likeliest = phrase.names or {n for n in meant if meant[n] >= max(0.25, *meant.values())}
            # A director's office is looked for as an office, and "outside" as a garden or a street.
            wider = {k for name in likeliest if not sight.knows(name) for k in entries[name].kinds}
            narrower = {name for name in entries if not likeliest.isdisjoint(entries[name].kinds)}
            names = {*likeliest, *wider, *narrower}
            seen |= {group: sight.of_names(group, names) for group in ("room", "thing")}
            is_listed = phrase.uses or (
                len(phrase.with_role("name", "word")) == 1
                and any(map(sight.knows, narrower | phrase.names))
            )
            # The text encoder is slow to load, so it is left alone where the words have settled it.
            if phrase.with_role("name", "word") and not is_listed and not is_named:
                odds = sight.of_phrase(phrase.english, phrase.names)
                if seen["room"] is not None and seen["thing"] is None and phrase.names:
                    # A phrase competes with things alone, and a home gym is first of all a gym.
                    odds = np.minimum(odds, seen["room"] + _PHRASE_ABOVE_ITS_ROOM)
                seen["phrase"] = odds
        return seen

    def _by_captions(self, phrase: Phrase, meant: dict[str, float], here: str) -> dict[str, Floats]:
        terms = phrase.with_role("name", "word")
        if not phrase.names and meant:
            terms = [*terms, Term((), "name", frozenset([max(meant, key=meant.__getitem__)]))]
        captions = self._captions
        shares = [captions.mean_by_place(captions.by_text(captions.matches(t))) for t in terms]
        nothing = [np.zeros(len(self.places), np.float32)]
        whole = phrase.with_role("name", "word", "qualifier")
        return {
            "opening": self._openings.best_by_place(_overlap(self._openings, terms)[0]),
            "summary": self._summaries.best_by_place(_overlap(self._summaries, whole)[0]),
            "one caption": captions.best_by_place(_overlap(captions, whole)[0] ** 2),
            "captions": np.mean(np.sqrt(shares or nothing), axis=0),
            "scout": self._by_scout(phrase, here),
        }

    def _by_scout(self, phrase: Phrase, here: str) -> Floats:
        """The scout has learned which of a captioner's words to believe."""
        if not self._captions.texts or len(self.places) > _MOST_PLACES_FOR_THE_SCOUT:
            return np.zeros(len(self.places), np.float32)
        found = _scout().place_probabilities(self.building, here, f"Go to the {phrase.english}.")
        above_chance = np.array([found.get(place, 0) for place in self.places]) * len(self.places)
        return np.asarray(np.log1p(above_chance) / 3, np.float32)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(vocabulary().entries)}

    @cached_property
    def _title_meanings(self) -> Floats:
        """(places, entries). The embedding speaks only where a title names no entry."""
        by_text = meanings(self._vectors[self._titles], self._listed_vectors)
        for row, title in enumerate(self._titles.texts):
            names = [name for term in vocabulary().terms(title) for name in term.names]
            if names or not Phrase(title).with_role("word"):
                by_text[row] = 0
                by_text[row, [self._columns[name] for name in names]] = 1
        return self._titles.best_by_place(by_text)

    def _title_has(self, sort: str) -> Floats:
        by_term = np.asarray(self._sorts_in_titles == sort, np.float32)
        return self._titles.best_by_place(self._titles.by_text(by_term))

    @cached_property
    def _sorts_in_titles(self) -> NDArray[np.str_]:
        return np.array([_sort_of(term) for term in self._titles.terms], str)


def _overlap(texts: Texts, terms: list[Term]) -> tuple[Floats, Floats]:
    """For each text: the share of the terms that it holds, and the share of it that they match."""
    matches = [texts.matches(term) for term in terms] or [np.zeros(len(texts.terms), np.float32)]
    covered = np.mean([texts.by_text(match) for match in matches], axis=0)
    return covered, texts.share_of_text(np.max(matches, axis=0))


def _holds(texts: Texts, term: Term) -> Floats:
    return texts.best_by_place(texts.by_text(texts.matches(term)))


def _sort_of(term: Term) -> str:
    """Its role, with qualifiers told apart. A letter, as in "Hall B", counts as a number."""
    if term.role != "qualifier":
        return term.role
    if len(term.words[0]) == 1 or not term.words[0].isalpha():
        return "number"
    return "size" if term.words[0] in _SIZES else "side"


def _embedded(texts: Texts) -> Floats:
    """Zeros for a text such as "Room 12", which says nothing of what the place is."""
    cores = [core_of(texts.telling_part(text)) for text in texts.texts]
    has_meaning = np.array([not Phrase(core).is_vague for core in cores], bool)
    vectors = embed([*(core or "room" for core in cores), "room"])[:-1]
    return np.asarray(vectors * has_meaning[:, None])


def _opening(scene: Scene) -> str:
    """A summary opens with where it was written: "main bedroom, featuring a wide window"."""
    return scene.summary.partition(",")[0].partition(" with ")[0]


def _captions(scene: Scene) -> list[str]:
    return [
        text
        for sector in scene.sectors
        for text in (
            *(sector.view_captions or [sector.caption]),
            ", ".join(thing.name for thing in sector.objects),
        )
    ]


@cache
def _scout() -> "ScoutModel":
    from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel

    return ScoutModel.load(SHIPPED_SCOUT)
