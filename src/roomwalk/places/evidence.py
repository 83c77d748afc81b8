"""All that speaks for or against a place being the one that a phrase means."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import Floats
from roomwalk.places.names import own_name
from roomwalk.places.phrase import Meanings, Phrase, core_of, embed
from roomwalk.places.sight import UNSEEN, Sight
from roomwalk.places.texts import Texts
from roomwalk.places.vocabulary import Term, vocabulary
from roomwalk.world.building import Building, Scene

_WHOLE_MATCH = 0.85
_SIGHT_STEPS = {"room": (-5, -3, -1, 1), "thing": (-3, -1, 1, 3)}
"""Log-odds of sight enter as a few steps, so that the ranker can learn a curve for each."""
_SIZES = ("main", "large", "small")
"""These may only describe a place: the one bedroom of a flat is also its main bedroom."""
_STEP_WIDTH = 2.0
_LOG_ODDS_SCALE = 6.0
_SPELT_ALIKE = 0.6
"""Of "title whole": every word is there, but for a typo."""
_MAY_MEAN, _LIKELY, _SURELY_MEANS = 0.5, 0.7, 0.9
"""Strengths of a guessed meaning. The second is a share of the best one's."""
_MOST_PLACES_FOR_THE_SCOUT = 1000


class Evidence(NamedTuple):
    by_place: dict[str, Floats]
    """Each is about 0 to 1, or -1 to 0 if it speaks against a place."""
    context: dict[str, float]
    """What sort of phrase it is, and what sort of building."""
    sight: dict[str, Floats]
    """The log-odds that each place shows it, as a "room" or a "thing", if that was looked for."""

    def at(self, places: NDArray[np.int64] | NDArray[np.bool_]) -> "Evidence":
        """As if the building had just these places."""
        by_place, sight = (
            {name: values[places] for name, values in part.items()}
            for part in (self.by_place, self.sight)
        )
        return Evidence(by_place, self.context, sight)

    def arrays(self) -> tuple[Floats, Floats]:
        """The evidence beside how it compares with the best and the usual place's; the context."""
        columns = list(self.by_place.values())
        for group, steps in _SIGHT_STEPS.items():
            odds = self.sight.get(group, np.full_like(columns[0], UNSEEN))
            columns += [((odds - step) / _STEP_WIDTH + 0.5).clip(0, 1) for step in steps]
            columns.append((odds.clip(UNSEEN) - UNSEEN) / _LOG_ODDS_SCALE)
        own = np.stack(columns, axis=1).astype(np.float32)
        compared = np.hstack([own, own - own.max(0), own - np.median(own, axis=0)])
        return compared, np.array([*self.context.values()], np.float32)


class EvidenceIndex:
    """A building's places, ready to be compared with phrases."""

    def __init__(self, building: Building, meanings: Meanings, sight: Sight | None) -> None:
        self.building, self._meanings = building, meanings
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

    def holding(self, text: str) -> Floats:
        """For each place: the share of the text's terms that its title holds."""
        terms = Phrase(text).with_role("name", "word", "qualifier")
        return self._titles.best_by_place(_overlap(self._titles, terms)[0])

    def evidence(self, phrase: Phrase, here: str) -> Evidence:
        (vector,) = embed([core_of(phrase.text) or "room"])
        is_need = bool(phrase.uses or (phrase.with_role("word") and self._meanings.is_need(vector)))
        meant = self._meant(phrase, vector, is_need)
        by_place = self._by_words(phrase, is_need) | self._by_meaning(phrase, vector, meant)
        is_named = max(by_place["title whole"].max(), by_place["label whole"].max()) > _SPELT_ALIKE
        seen, is_open = self._by_sight(phrase, meant, is_need, is_named)
        by_place |= self._by_captions(phrase, meant, here)
        entries, content = vocabulary().entries, phrase.with_role("name", "word")
        context = {
            "a room": any(entries[name].is_room for name in phrase.names),
            "a thing": any(not entries[name].is_room for name in phrase.names),
            "a use": bool(phrase.uses),
            "a need": is_need,
            "unlisted words": len(phrase.with_role("word")) / max(len(content), 1),
            "several terms": len(content) > 1,
            "no content": not content,
            "strength of meaning": max(meant.values(), default=0),
            "titled": self._titles.mean_by_place(
                np.ones(len(self._titles.texts), np.float32)
            ).mean(),
            "captioned": bool(self._captions.texts or self._summaries.texts),
            "open sight": is_open,
            **{f"has {group} sight": group in seen for group in _SIGHT_STEPS},
        }
        return Evidence(by_place, {name: float(value) for name, value in context.items()}, seen)

    def _meant(self, phrase: Phrase, vector: Floats, is_need: bool) -> dict[str, float]:
        """The rooms and things that the phrase may mean, each with how surely."""
        entries, meant = vocabulary().entries, dict.fromkeys(phrase.names, 1.0)
        if is_need:
            # A thing in a need may be the one to go to or not: "fetch a chair", "mend my chair".
            meant = {n: 1.0 if entries[n].is_room or phrase.uses else _MAY_MEAN for n in meant}
            strength = self._meanings.of_need(vector)
        elif phrase.can_be_guessed:
            (strength,) = self._meanings.of_names(vector[None])
        else:
            return meant
        guessed = zip(entries, strength.tolist(), strict=True)
        return meant | {name: value for name, value in guessed if value > meant.get(name, 0)}

    def _by_words(self, phrase: Phrase, is_need: bool) -> dict[str, Floats]:
        content, qualifiers = phrase.with_role("name", "word"), phrase.with_role("qualifier")
        found = {}
        for sort, texts in (("title", self._titles), ("label", self._labels)):
            covered, precise = _overlap(texts, [*content, *qualifiers])
            found[f"{sort} content"] = texts.best_by_place(_overlap(texts, content)[0])
            found[f"{sort} whole"] = texts.best_by_place(covered**4)
            found[f"{sort} precise"] = texts.best_by_place(covered * precise)
            # A synonym is often another kind of the same thing, as a band saw is of a table saw.
            literal = [Term(term.words, "word") for term in content]
            found[f"{sort} literal"] = texts.best_by_place(_overlap(texts, literal)[0])
        titles = self._titles
        matched = sum((titles.matches(term) for term in content), np.zeros(len(titles.terms), "f"))
        leads = titles.by_text(matched.clip(max=1) * titles.is_first_name)
        found["title leads"] = titles.best_by_place(leads)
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
        if is_need:  # No title is expected to hold a need's words, so none is penalised.
            return {name: values.clip(0) for name, values in found.items()}
        return found

    def _by_meaning(
        self, phrase: Phrase, vector: Floats, meant: dict[str, float]
    ) -> dict[str, Floats]:
        entries = vocabulary().entries
        has_content = bool(phrase.with_role("name", "word"))

        def means(related: Iterable[tuple[str, float]], texts: Texts = self._titles) -> Floats:
            weights = np.zeros(len(entries), np.float32)
            for name, strength in related:
                weights[self._columns[name]] = max(weights[self._columns[name]], strength)
            used = weights.nonzero()[0]
            by_entry = self._entries_meant[texts][:, used] * weights[used]
            return np.asarray(by_entry.max(1, initial=0))

        rooms = [name for name, entry in entries.items() if entry.is_room]
        is_a_room = means((name, 1.0) for name in rooms)
        found = {
            "title meant": means(meant.items()),
            "title is wider": means((k, p) for n, p in meant.items() for k in entries[n].kinds),
            "title is narrower": means(
                (name, meant.get(kind, 0)) for name in entries for kind in entries[name].kinds
            ),
            "title usually has it": means(
                (room, meant.get(thing, 0)) for room in rooms for thing in entries[room].has
            ),
            "title is usually in it": means(
                (thing, p) for name, p in meant.items() for thing in entries[name].has
            ),
        }
        wants_a_room = max((p for name, p in meant.items() if entries[name].is_room), default=0)
        related = np.max(list(found.values()), axis=0)
        is_a_room = ((is_a_room - _MAY_MEAN) / (1 - _MAY_MEAN)).clip(0)  # A weak guess is no room.
        found["title is another room"] = -wants_a_room * (is_a_room - related).clip(0)
        found["label meant"] = means(meant.items(), self._labels)
        for sort, texts in (("title", self._titles), ("label", self._labels)):
            cosines = texts.best_by_place(self._vectors[texts] @ vector) * has_content
            found[f"{sort} alike"] = ((cosines - 0.3) / 0.7).clip(0)
        return found

    def _by_sight(
        self, phrase: Phrase, meant: dict[str, float], is_need: bool, is_named: bool
    ) -> tuple[dict[str, Floats], bool]:
        """The log-odds by group, and whether the phrase itself was looked for."""
        sight, entries = self._sight, vocabulary().entries
        if not (sight and phrase.with_role("name", "word")):
            return {}, False
        best = max(meant.values(), default=0)
        guessed = {name for name in meant if meant[name] >= _LIKELY * best}
        may_be_foreign = not phrase.names or phrase.english != phrase.text
        if may_be_foreign and phrase.with_role("word") and best >= _SURELY_MEANS and not is_need:
            # SigLIP reads only English, so it gets the name that the unlisted words mean.
            phrase = Phrase(max(sorted(meant), key=lambda n: (meant[n], n not in phrase.names)))
        names = phrase.names if phrase.names and not is_need else guessed
        wider = {kind for name in names for kind in entries[name].kinds}
        # "Outside" is looked for as a garden or a street.
        kinds = {name for name in entries if not names.isdisjoint(entries[name].kinds)} | names
        is_one_name = phrase.names and len(phrase.with_role("name", "word")) == 1
        # The text encoder is slow to load, so it is left alone where the words have settled it.
        if is_need or is_named or (is_one_name and any(map(sight.knows, kinds))):
            if not (is_need or any(map(sight.knows, kinds))):
                kinds = wider  # Of the places titled "Accounts", one may be only the way there.
            found = {group: sight.of_names(group, kinds) for group in _SIGHT_STEPS}
            return {group: odds for group, odds in found.items() if odds is not None}, False
        seen = sight.of_phrase(phrase.english, phrase.names | wider)
        is_room = [entries[name].is_room for name in names if meant.get(name, 0) >= _MAY_MEAN]
        if not (phrase.with_role("vague") or any(is_room)):
            del seen["room"]
        return seen, True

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
        from roomwalk.scout.model import shipped_scout

        command = f"Go to the {phrase.english}."
        found = shipped_scout().place_probabilities(self.building, here, command)
        above_chance = np.array([found.get(place, 0) for place in self.places]) * len(self.places)
        return np.asarray(np.log1p(above_chance) / 3, np.float32)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(vocabulary().entries)}

    @cached_property
    def _entries_meant(self) -> dict[Texts, Floats]:
        """(places, entries). The embedding speaks only where a text names no entry."""
        found = {}
        for texts, vectors in self._vectors.items():
            by_text = np.zeros((len(vectors), len(self._columns)), np.float32)
            unlisted = []
            for row, text in enumerate(texts.texts):
                names = [name for term in vocabulary().terms(text) for name in term.names]
                by_text[row, [self._columns[name] for name in names]] = 1
                if not names and Phrase(text).can_be_guessed:
                    unlisted.append(row)
            by_text[unlisted] = self._meanings.of_names(vectors[unlisted])
            found[texts] = texts.best_by_place(by_text)
        return found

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
