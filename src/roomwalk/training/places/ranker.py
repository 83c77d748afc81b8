"""Training the ranker, and calibrating it on buildings that it was not fitted on."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from roomwalk.arrays import NUMPY, Floats, Weights
from roomwalk.places.evidence import Evidence, EvidenceIndex
from roomwalk.places.networks import PlacesModel, weigh_evidence
from roomwalk.places.phrase import Meanings, Phrase
from roomwalk.places.ranker import best_row
from roomwalk.places.sight import Sight
from roomwalk.places.vocabulary import vocabulary
from roomwalk.training.places.buildings import Lesson, with_names_hidden
from roomwalk.training.places.sight import BlankSight, Lender
from roomwalk.training.platt import platt_scaling
from roomwalk.training.torch_ops import TorchOps, as_numpy, trainable

_MEMBERS, _WIDTH, _STEPS, _BATCH_SIZE = 4, 16, 1200, 384
_RANKER_DECAY, _JUDGE_DECAY = 1e-5, 2e-4
"""The judge has only one row for each ask to learn from."""
FOLDS = 3
_WITHOUT_THE_RIGHT_PLACES = 0.05
_NEAR_MISSES = ("{} 7", "fifth {}", "third {}", "{} 12", "north {}", "west {}")
_SIZES = ("main", "big", "small", "little")
_ABSENT = 0.35
"""A third of the asks are for what the building lacks. Visitors do that far less often."""
_WITH_MORE_VIEWPOINTS = 0.4
_MISLEADING = 0.25
"""How often a room that no list holds is seen in a wrong place. Many rooms differ only in use."""
_HARDEST, _OTHERS = 12, 8


@dataclass(frozen=True)
class Ask:
    """One phrase in one building."""

    evidence: Floats
    context: Floats
    is_right: Floats
    weight: float
    fold: int


@dataclass(frozen=True)
class _Rows:
    evidence: Floats
    context: Floats
    labels: Floats
    weights: Floats


def asks_of(lessons: Sequence[Lesson], meanings: Meanings, rng: random.Random) -> Iterator[Ask]:
    """The real tours must come first, since the written buildings borrow their scores."""
    groups, lender = list(dict.fromkeys(lesson.group for lesson in lessons)), Lender(rng)
    for lesson in lessons:
        building, fold = lesson.building, groups.index(lesson.group) % FOLDS
        index = EvidenceIndex(building, meanings, sight := Sight.of(building))
        has_titles = any(scene.title for scene in building.scenes.values())
        borrowers = []
        if lesson.is_written and has_titles:
            # Many real titles say nothing, such as "Room 3", and the pictures must then decide.
            half = rng.sample(index.places, len(index.places) // 2)
            borrowers = [
                EvidenceIndex(one, meanings, BlankSight(len(index.places)))
                for one in (building, with_names_hidden(building, half))
            ]
        for text, right in {**lesson.asks, **_made_asks(lesson, rng)}.items():
            phrase, here = Phrase(text), rng.choice(index.places)
            rows = _viewpoints(len(index.places), lesson.is_written, rng)
            evidence = index.evidence(phrase, here).at(rows)
            is_right = np.isin(index.places, right)[rows]
            weight = lesson.weight / (1 + len(borrowers))
            yield from _with_and_without(evidence, is_right, weight, fold)
            if sight and not has_titles and not phrase.with_role("qualifier"):
                lender.learn(evidence, is_right)
            is_plain = bool(evidence.context["a need"]) or not phrase.with_role("word", "qualifier")
            for borrower in borrowers if is_plain else borrowers[:1]:
                blank = borrower.evidence(phrase, here).at(rows)
                with_titles = blank._replace(by_place=evidence.by_place)
                if lent := lender.lend(blank, _looks_right(with_titles, is_right, is_plain, rng)):
                    yield from _with_and_without(lent, is_right, weight, fold)


def _viewpoints(count: int, is_written: bool, rng: random.Random) -> NDArray[np.int64]:
    """A written building has one place for each room, but a real tour often has several."""
    repeats = (1, 1, 2, 4) if is_written and rng.random() < _WITH_MORE_VIEWPOINTS else (1,)
    return np.repeat(np.arange(count), rng.choices(repeats, k=count))


def _looks_right(
    evidence: Evidence, is_right: NDArray[np.bool_], is_plain: bool, rng: random.Random
) -> NDArray[np.bool_]:
    """Where the pictures of a written building would show the phrase, rightly or not."""
    by_place, context = evidence.by_place, evidence.context
    is_listed = is_plain or context["a room"] or context["a thing"]
    looks_right = is_right & bool(is_listed or rng.random() < 0.5)  # No photo shows a name.
    if context["a need"] and not context["a use"]:  # What is looked for is only a guess.
        guessed = np.maximum(by_place["title meant"], by_place["title usually has it"])
        is_guessed = guessed >= 0.7 * context["strength of meaning"]
        looks_right = is_guessed if is_guessed.any() else is_right & (rng.random() < 0.3)
    if not is_plain:  # Classroom 25 looks like classroom 24.
        looks_right |= by_place["title meant"] > 0.8
    if context["open sight"] and "room" in evidence.sight and rng.random() < _MISLEADING:
        looks_right = np.arange(len(is_right)) == rng.randrange(len(is_right))
    return looks_right


def _made_asks(lesson: Lesson, rng: random.Random) -> dict[str, Sequence[str]]:
    """Rooms that are there, but with a number or a side that no text of the building has.

    Beside them, the only room of a kind with a word that merely describes it.
    """
    known = vocabulary()
    texts = (t for s in lesson.building.scenes.values() for t in (s.title, s.summary, *s.labels))
    said = {term.words for text in texts for term in known.terms(text)}
    forms = [
        form
        for form in _NEAR_MISSES
        if not any(term.words in said for term in Phrase(form).with_role("qualifier"))
    ]
    names = (Phrase(text).name for text, right in lesson.asks.items() if right)
    rooms = sorted({name for name in names if name and known.entries[name].is_room})
    chosen = rng.sample(rooms, min(len(rooms), 4)) if forms else []
    asks: dict[str, Sequence[str]] = {rng.choice(forms).format(room): [] for room in chosen}
    for text, right in lesson.asks.items():
        if len(right) == 1 and Phrase(text).name in chosen:
            asks[f"{rng.choice(_SIZES)} {text}"] = right
    return asks


def _with_and_without(
    evidence: Evidence, is_right: NDArray[np.bool_], weight: float, fold: int
) -> Iterator[Ask]:
    """The ask, and the same with its right places taken out of the building."""
    yield Ask(*evidence.arrays(), is_right.astype(np.float32), weight, fold)
    if is_right.any() and not is_right.all():
        arrays = evidence.at(~is_right).arrays()
        none_right = np.zeros((~is_right).sum(), np.float32)
        yield Ask(*arrays, none_right, weight * _WITHOUT_THE_RIGHT_PLACES, fold)


def fit_ranker(asks: Sequence[Ask], seed: int, held_out: int | None = None) -> dict[str, Floats]:
    """Both networks, from all asks but those of the fold `held_out`. They are not calibrated."""
    learned = [ask for ask in asks if ask.fold != held_out]
    ranker = _fit(_places([ask for ask in learned if ask.is_right.any()]), seed, _RANKER_DECAY)
    judge = _fit(_best_places(learned, ranker), seed, _JUDGE_DECAY)
    judge["calibration"] = np.array([1, 0], np.float32)
    parts = {"ranker": ranker, "judge": judge}
    return {f"{part}/{name}": array for part in parts for name, array in parts[part].items()}


def calibration(asks: Sequence[Ask], by_fold: Sequence[dict[str, Floats]]) -> dict[str, Floats]:
    """A slope and an offset for the judge's log-odds."""
    scored = []
    for fold, model in enumerate(map(PlacesModel, by_fold)):
        rows = _best_places([ask for ask in asks if ask.fold == fold], model.part("ranker"))
        log_odds = weigh_evidence(NUMPY, model.part("judge"), rows.evidence, rows.context).mean(0)
        scored.append([log_odds, rows.labels, rows.weights])
    return {"judge/calibration": platt_scaling(*np.hstack(scored))}


def _places(asks: Sequence[Ask]) -> _Rows:
    """In a large building, the wrong places with the most evidence stand in for the others."""
    rng, parts = np.random.default_rng(0), []
    for ask in asks:
        right = np.flatnonzero(ask.is_right)
        wrong = np.flatnonzero(ask.is_right == 0)
        wrong = wrong[np.argsort(-ask.evidence[wrong].sum(1), kind="stable")]
        rest = rng.permutation(wrong[_HARDEST:])[:_OTHERS]
        kept = np.concatenate([right, wrong[:_HARDEST], rest])
        weights = np.ones(len(kept))
        weights[len(kept) - len(rest) :] = len(wrong[_HARDEST:]) / max(len(rest), 1)
        weights *= ask.weight * min(1, 30 / len(ask.is_right))
        contexts = np.tile(ask.context, (len(kept), 1))
        parts.append((ask.evidence[kept], contexts, ask.is_right[kept], weights))
    return _Rows(*(np.concatenate(part).astype(np.float32) for part in zip(*parts, strict=True)))


def _best_places(asks: Sequence[Ask], ranker: Weights) -> _Rows:
    rows = []
    for ask in asks:
        log_odds = weigh_evidence(NUMPY, ranker, ask.evidence, ask.context).mean(0)
        weight = ask.weight * (1 if ask.is_right.any() else _ABSENT)
        (row,) = best_row(ask.evidence, log_odds)
        rows.append((row, ask.context, ask.is_right[log_odds.argmax()], weight))
    return _Rows(*(np.array(part, np.float32) for part in zip(*rows, strict=True)))


def _fit(rows: _Rows, seed: int, decay: float) -> dict[str, Floats]:
    rng = np.random.default_rng(seed)
    shapes = {
        "evidence": (rows.evidence.shape[1], _WIDTH),
        "context": (rows.context.shape[1], _WIDTH),
        "bias": (1, _WIDTH),
        "output": (_WIDTH, 1),
        "offset": (1, 1),
    }
    initial = {name: rng.normal(0, 0.1, (_MEMBERS, *shape)) for name, shape in shapes.items()}
    initial["bias"] *= 8
    initial["output"] *= 4
    weights = trainable({name: values.astype(np.float32) for name, values in initial.items()})
    optimiser = torch.optim.Adam(weights.values())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, total_steps=_STEPS)
    shares = rows.weights.astype(np.float64) / rows.weights.astype(np.float64).sum()
    for batch in rng.choice(len(shares), (_STEPS, _BATCH_SIZE), p=shares):
        evidence, context, labels = (
            torch.from_numpy(part[batch]) for part in (rows.evidence, rows.context, rows.labels)
        )
        odds = weigh_evidence(TorchOps(), weights, evidence, context)
        loss = functional.binary_cross_entropy_with_logits(odds, labels.expand_as(odds))
        size = sum(weights[name].square().sum() for name in ("evidence", "context", "output"))
        optimiser.zero_grad()
        (loss + decay * size).backward()
        optimiser.step()
        schedule.step()
    return as_numpy(weights)
