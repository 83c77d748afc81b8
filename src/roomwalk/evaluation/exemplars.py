"""Building an exemplar memory, from reference paths or from a run's successes."""

import logging
import random
import warnings
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from roomwalk.agents.parts import landmarks, route_matching, wording
from roomwalk.agents.parts.landmarks import Describer
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.route_matching import RouteMatcher
from roomwalk.agents.parts.wording import bearing_phrase, move_sentence
from roomwalk.data.folder import DataFolder
from roomwalk.encoders.embedder import embed_cached, load_embedder
from roomwalk.errors import InputError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.places import vocabulary
from roomwalk.retrieval.exemplars import FORMAT_VERSION, Exemplar, ExemplarMemory, TraceStep
from roomwalk.storage import cache_folder, fingerprint
from roomwalk.world.episode import Episode
from roomwalk.world.observation import Candidate, Observation

log = logging.getLogger(__name__)

_POOL_PER_EXEMPLAR = 25
_MOST_ALTERNATIVES = 2


def from_reference_paths(
    data: DataFolder, episodes: Sequence[Episode], embedder: str, count: int, seed: int
) -> ExemplarMemory:
    chosen = _spread([episode for episode in episodes if episode.has_goal], embedder, count, seed)
    exemplars = [_trace(data, episode, episode.path, ()) for episode in chosen]
    return ExemplarMemory.embed(exemplars, embedder)


def from_successes(
    data: DataFolder, records: Iterable[EpisodeRecord], embedder: str, count: int, seed: int
) -> ExemplarMemory:
    """Only episodes that said `finished` near the goal: an exemplar also shows when to stop."""
    walks: dict[Episode, tuple[list[str], list[str]]] = {}
    for record in records:
        if record.metrics and record.metrics.sr_finished:
            episode = record.episode()
            # A step that goes back walks several edges on one thought.
            moves = [step.thought for step in record.steps for _ in step.route]
            thoughts = [*moves, record.steps[-1].thought]
            is_whole = all(thoughts) and len(thoughts) == len(record.path)
            walks[episode] = record.path, thoughts if is_whole else []
    in_order = sorted(walks, key=lambda episode: episode.instr_id)
    exemplars = [
        _trace(data, episode, *walks[episode])
        for episode in _spread(in_order, embedder, count, seed)
    ]
    return ExemplarMemory.embed(exemplars, embedder)


def default_file(
    data: DataFolder, evaluated: Collection[tuple[str, ...]], embedder: str, count: int
) -> Path:
    """A cached memory of the train split, less any route under evaluation."""
    train = data.split("train") if "train" in data.splits() else []
    usable = [episode for episode in train if episode.route not in evaluated]
    if not usable:
        raise InputError(
            f"{data.root}: has no train paths, apart from those evaluated, to take exemplars "
            "from. Set exemplar_file=FILE, or exemplars=0."
        )
    code = [Path(str(module.__file__)) for module in (landmarks, route_matching, wording)]
    code += [Path(__file__), Path(vocabulary.__file__).with_suffix(".toml")]
    key = fingerprint(data.fingerprint(usable), embedder, str(count), *code)
    path = cache_folder("exemplars") / f"{key}.v{FORMAT_VERSION}.json"
    if not path.exists():
        from_reference_paths(data, usable, embedder, count, seed=0).write(path)
    return path


def _spread(episodes: Sequence[Episode], embedder: str, count: int, seed: int) -> list[Episode]:
    """The most typical instruction of each of `count` clusters, no two for the same path."""
    from scipy.cluster.vq import kmeans2

    if not episodes:
        raise InputError(
            "No episode succeeded, so there is no exemplar. Use --split train instead."
        )
    shuffled = random.Random(seed).sample(episodes, len(episodes))
    by_route = {episode.route: episode for episode in shuffled}
    pool = list({episode.instruction: episode for episode in by_route.values()}.values())
    pool = pool[: count * _POOL_PER_EXEMPLAR]
    if len(pool) < count:
        log.info(f"There are only {len(pool)} different paths to take exemplars from.")
    if len(pool) <= count:
        return pool
    vectors = embed_cached(load_embedder(embedder), [episode.instruction for episode in pool])
    with warnings.catch_warnings(action="ignore"):  # An empty cluster still has a centre.
        centres, _ = kmeans2(vectors.astype(np.float64), count, minit="++", rng=seed)
    chosen: list[int] = []
    for centre in centres:
        ranking = np.argsort(-(vectors @ centre), kind="stable").tolist()
        chosen.append(next(index for index in ranking if index not in chosen))
    return [pool[index] for index in chosen]


def reference_thoughts(instruction: str, walk: Sequence[Observation]) -> list[str]:
    """A path has no thoughts, so each step quotes the clauses that its turn and view fit."""
    matcher = RouteMatcher(instruction)
    begins = matcher.match(walk)[1]
    thoughts = []
    for step in range(len(walk)):
        new = [
            clause.text for clause, at in zip(matcher.clauses, begins, strict=True) if at == step
        ]
        begun = sum(at <= step for at in begins)
        if step == len(walk) - 1:
            thoughts.append(f'This is the end: "{" and ".join(new) or matcher.clauses[-1].text}".')
        elif new:
            thoughts.append(f'Now "{" and ".join(new)}".')
        elif begun and not matcher.clauses[begun - 1].is_only_a_turn:
            thoughts.append(f'Still on "{matcher.clauses[begun - 1].text}".')
        else:
            thoughts.append(f'On toward "{matcher.clauses[min(begun, len(begins) - 1)].text}".')
    return thoughts


def _trace(
    data: DataFolder, episode: Episode, path: Sequence[str], thoughts: Sequence[str]
) -> Exemplar:
    walk = list(data.building(episode.scan).observe_along(path, episode.heading))
    thoughts = thoughts or reference_thoughts(episode.instruction, walk)
    describer = Describer(episode.instruction)

    def briefly(here: Observation, way: Candidate) -> str:
        return f"{bearing_phrase(way)}, {describer.way(here, way, things=1)}"

    steps = []
    for thought, (here, there) in zip(thoughts[:-1], pairwise(walk), strict=True):
        move = here.candidate(there.viewpoint)
        frontal_last = sorted(here.candidates, key=lambda way: -abs(way.heading))
        others = {way.sector: way for way in frontal_last if way.sector != move.sector}
        nearest = sorted(others.values(), key=lambda way: abs(way.heading))[:_MOST_ALTERNATIVES]
        steps.append(
            TraceStep(
                thought=thought,
                action=move.id,
                direction=bearing_phrase(move),
                ways=[briefly(here, way) for way in here.candidates if way in (move, *nearest)],
                observation=f"{move_sentence(move)} to: {describer.place(there, things=2)}.",
            )
        )
    steps.append(TraceStep(thought=thoughts[-1], action=FINISHED))
    return Exemplar(
        instruction=episode.instruction, scan=episode.scan, path=list(episode.path), steps=steps
    )
