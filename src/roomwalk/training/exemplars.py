"""Building an exemplar memory, from reference paths or from a run's successes."""

import random
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from roomwalk.agents.parsing import FINISHED
from roomwalk.agents.wording import bearing_phrase, gist, prompt_history_line
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.retrieval.embedder import embed_cached, load_embedder
from roomwalk.retrieval.exemplars import FORMAT_VERSION, Exemplar, ExemplarMemory, TraceStep
from roomwalk.storage import cache_folder, fingerprint
from roomwalk.world.episode import Episode

_POOL_PER_EXEMPLAR = 25
_CLAUSE_END = re.compile(
    r"[.;!]\s*|,\s+(?:and\s+)?(?:then\s+)?|\s+(?:and\s+)?then\s+|\s+and\s+(?=stop|wait)"
)


def from_reference_paths(
    data: DataFolder, episodes: Sequence[Episode], embedder: str, count: int, seed: int
) -> ExemplarMemory:
    chosen = _spread([each for each in episodes if each.has_goal], embedder, count, seed)
    exemplars = [_trace(data, each, each.path, _thoughts_from_wording(each)) for each in chosen]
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
            if not all(thoughts):
                thoughts = _thoughts_from_wording(episode, len(record.path))
            walks[episode] = record.path, thoughts
    in_order = sorted(walks, key=lambda episode: episode.instr_id)
    exemplars = [
        _trace(data, each, *walks[each]) for each in _spread(in_order, embedder, count, seed)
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
    key = fingerprint(data.fingerprint(usable), embedder, str(count), Path(__file__))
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
    pool = list({each.instruction: each for each in by_route.values()}.values())
    pool = pool[: count * _POOL_PER_EXEMPLAR]
    if len(pool) <= count:
        return pool
    vectors = embed_cached(load_embedder(embedder), [each.instruction for each in pool])
    with warnings.catch_warnings(action="ignore"):  # An empty cluster still has a centre.
        centres, _ = kmeans2(vectors.astype(np.float64), count, minit="++", rng=seed)
    chosen: list[int] = []
    for centre in centres:
        ranking = np.argsort(-(vectors @ centre), kind="stable").tolist()
        chosen.append(next(index for index in ranking if index not in chosen))
    return [pool[index] for index in chosen]


def _thoughts_from_wording(episode: Episode, steps: int | None = None) -> list[str]:
    """A path has no thoughts, so each step quotes its share of the instruction's clauses."""
    steps = steps or len(episode.path)
    clauses = [each for each in _CLAUSE_END.split(episode.instruction) if each] or ["go on"]
    moving = clauses[:-1] or clauses
    picks = [move * len(moving) // (steps - 1) for move in range(steps - 1)]
    thoughts = [
        f'{"Still on" if move and pick == picks[move - 1] else "Next is"} "{gist(moving[pick])}".'
        for move, pick in enumerate(picks)
    ]
    return [*thoughts, f'This is the end: "{gist(clauses[-1])}".']


def _trace(
    data: DataFolder, episode: Episode, path: Sequence[str], thoughts: Sequence[str]
) -> Exemplar:
    walk = data.building(episode.scan).observe_along(path, episode.heading)
    steps = []
    for thought, (here, there) in zip(thoughts[:-1], pairwise(walk), strict=True):
        move = here.candidate(there.viewpoint)
        steps.append(
            TraceStep(
                thought=thought,
                action=move.id,
                direction=bearing_phrase(move),
                observation=prompt_history_line(move, there),
            )
        )
    steps.append(TraceStep(thought=thoughts[-1], action=FINISHED))
    return Exemplar(
        instruction=episode.instruction, scan=episode.scan, path=list(episode.path), steps=steps
    )
