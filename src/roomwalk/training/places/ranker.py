"""Training the ranker, and calibrating it on buildings that it was not fitted on."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from roomwalk.arrays import NUMPY, Floats
from roomwalk.places.evidence import Evidence, EvidenceIndex
from roomwalk.places.networks import PlacesModel, weigh_evidence
from roomwalk.places.phrase import Phrase
from roomwalk.places.sight import Sight
from roomwalk.places.vocabulary import vocabulary
from roomwalk.training.places.buildings import Lesson
from roomwalk.training.places.sight import LentSight
from roomwalk.training.torch_ops import TorchOps, as_numpy, trainable

_MEMBERS, _WIDTH, _STEPS, _BATCH_SIZE = 4, 16, 1600, 384
FOLDS = 3
_WITHOUT_THE_RIGHT_PLACES = 0.05
_NEAR_MISSES = ("{} 7", "fifth {}", "third {}", "{} 12", "north {}", "west {}")
_SIZES = ("main", "big", "small", "little")
_ABSENT_IN_CALIBRATION = 0.4
"""A third of the asks are for what the building lacks. Visitors do that far less often."""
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


def asks_of(lessons: Sequence[Lesson], listed_vectors: Floats, rng: random.Random) -> Iterator[Ask]:
    """The real tours must come first, since the written buildings borrow their scores."""
    groups, lent = list(dict.fromkeys(lesson.group for lesson in lessons)), LentSight(rng)
    for lesson in lessons:
        building, fold = lesson.building, groups.index(lesson.group) % FOLDS
        index = EvidenceIndex(building, listed_vectors, sight := Sight.of(building))
        has_titles = any(scene.title for scene in building.scenes.values())
        may_borrow = lesson.is_written and has_titles and lent.has_scores
        borrowing = EvidenceIndex(building, listed_vectors, lent) if may_borrow else None
        for text, right in {**lesson.asks, **_made_asks(lesson, rng)}.items():
            phrase, here = Phrase(text), rng.choice(index.places)
            evidence = index.evidence(phrase, here)
            is_right = np.isin(index.places, right).astype(np.float32)
            yield from _with_and_without(
                evidence, is_right, lesson.weight / (1 + 2 * may_borrow), fold
            )
            if sight and has_titles:
                lent.learn(evidence, is_right)
            if borrowing:
                # Classroom 25 looks like classroom 24, and no photo shows a name or a number.
                is_alike = evidence.by_place["title meant"] > 0.8
                is_alike &= bool(phrase.with_role("word", "qualifier"))
                can_be_seen = bool(phrase.names) or rng.random() < 0.5
                lent.looks_right = [bool(value) for value in is_alike + is_right * can_be_seen]
                evidence = borrowing.evidence(phrase, here)
                yield from _with_and_without(evidence, is_right, 2 * lesson.weight / 3, fold)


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
    evidence: Evidence, is_right: Floats, weight: float, fold: int
) -> Iterator[Ask]:
    """The ask, and the same with its right places taken out of the building."""
    yield Ask(*evidence.arrays(), is_right, weight, fold)
    if is_right.any() and not is_right.all():
        rest = {name: values[is_right == 0] for name, values in evidence.by_place.items()}
        arrays = evidence._replace(by_place=rest).arrays()
        yield Ask(*arrays, is_right[is_right == 0], weight * _WITHOUT_THE_RIGHT_PLACES, fold)


def fit_ranker(asks: Sequence[Ask], seed: int, held_out: int | None = None) -> dict[str, Floats]:
    """Both networks, from all asks but those of the fold `held_out`. They are not calibrated."""
    learned = [ask for ask in asks if ask.fold != held_out]
    arrays: dict[str, Floats] = {}
    for part, rows in (("ranker", _places(learned)), ("presence", _presences(learned))):
        weights = _fit(rows, seed) | {"calibration": np.array([1, 0], np.float32)}
        arrays |= {f"{part}/{name}": values for name, values in weights.items()}
    return arrays


def calibration(asks: Sequence[Ask], by_fold: Sequence[dict[str, Floats]]) -> dict[str, Floats]:
    """A slope and an offset for the log-odds of the likeliest place, and of there being any."""
    found = {}
    for part in ("ranker", "presence"):
        scored = []
        for ask in asks:
            weights = PlacesModel(by_fold[ask.fold]).part(part)
            rows = ask.evidence if part == "ranker" else ask.evidence.max(0, keepdims=True)
            odds = weigh_evidence(NUMPY, weights, rows, ask.context).mean(0)
            is_right = ask.is_right[odds.argmax()] if part == "ranker" else ask.is_right.max()
            is_absent = part == "ranker" and not ask.is_right.any()
            weight = ask.weight * (_ABSENT_IN_CALIBRATION if is_absent else 1)
            scored.append((odds.max(), is_right, weight))
        found[f"{part}/calibration"] = platt_scaling(*np.array(scored).T)
    return found


def platt_scaling(log_odds: Floats, labels: Floats, weights: Floats) -> Floats:
    """The slope and offset of a logistic regression on one input (Platt, 1999)."""
    from scipy.optimize import minimize

    def loss(line: np.ndarray) -> float:
        fitted = line[0] * log_odds + line[1]
        return float(np.average(np.logaddexp(0, fitted) - labels * fitted, weights=weights))

    return np.asarray(minimize(loss, [1.0, 0.0]).x, np.float32)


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


def _presences(asks: Sequence[Ask]) -> _Rows:
    rows = [(ask.evidence.max(0), ask.context, ask.is_right.max(), ask.weight) for ask in asks]
    return _Rows(*(np.array(part, np.float32) for part in zip(*rows, strict=True)))


def _fit(rows: _Rows, seed: int) -> dict[str, Floats]:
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
        (loss + 5e-6 * size).backward()
        optimiser.step()
        schedule.step()
    return as_numpy(weights)
