"""Training the candidate retriever, and building exemplar files."""

import logging
from collections.abc import Mapping
from pathlib import Path

from roomwalk.api.selection import Selection, open_data, require_positive, select
from roomwalk.errors import InputError
from roomwalk.evaluation.run_folder import Run
from roomwalk.retrieval.embedder import MINILM
from roomwalk.training import exemplars
from roomwalk.training.retriever_recipe import RetrieverRecipe
from roomwalk.weights import provenance
from roomwalk.world.episode import hold_out_buildings

log = logging.getLogger(__name__)


def train_retriever(
    out: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    limit: int | None = None,
    settings: Mapping[str, object] | None = None,
) -> Path:
    """Fit the candidate retriever's head and write it to `out`. Called again, it resumes."""
    recipe = RetrieverRecipe.parse(settings or {})
    out = _new_file(out)
    chosen = _training_episodes(data, split, episodes, limit)
    train, held_out = hold_out_buildings(chosen.episodes, recipe.held_out_buildings)

    from roomwalk.training.recall import retriever_recall
    from roomwalk.training.retriever import fit_retriever

    retriever = fit_retriever(chosen.data, train, recipe)
    retriever.save(out, {"recipe": recipe.model_dump(), **provenance(train)})
    if held_out:
        log.info(f"Held-out recall, {retriever_recall(chosen.data, held_out, retriever)}")
    return out


def build_exemplars(
    out: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    from_run: str | Path | None = None,
    count: int = 20,
    embedder: str | None = None,
    seed: int = 0,
) -> Path:
    """Write an exemplar file, from a run's successes or else from reference paths."""
    require_positive(count=count)
    embedder = embedder or MINILM
    out = _new_file(out)
    if from_run and (split or episodes):
        raise InputError("--from-run and --split both say where to look. Give one of them.")
    if from_run:
        run = Run(from_run)
        folder = open_data(data or run.config.data)
        memory = exemplars.from_successes(folder, run.episodes(), embedder, count, seed)
    else:
        chosen = _training_episodes(data, split, episodes, None)
        memory = exemplars.from_reference_paths(chosen.data, chosen.episodes, embedder, count, seed)
    if len(memory.exemplars) < count:
        log.warning(f"There are only {len(memory.exemplars)} different paths to choose from.")
    memory.write(out)
    return out


def _training_episodes(
    data: str | Path | None, split: str | None, episodes: str | Path | None, limit: int | None
) -> Selection:
    chosen = select(data, split or (None if episodes else "train"), episodes, limit)
    if not all(episode.has_goal for episode in chosen.episodes):
        raise InputError(f"{chosen.name} has no reference paths to learn from. Use --split train.")
    return chosen


def _new_file(out: str | Path) -> Path:
    """Checked before the work, and not after an hour of it."""
    path = Path(out)
    if path.exists():
        raise InputError(f"{path}: already exists. Delete it, or give another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
