"""Training the learned parts, and building exemplar files."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from roomwalk.api.run import run
from roomwalk.data.folder import DataFolder
from roomwalk.encoders.minilm import MINILM
from roomwalk.errors import InputError, RoomwalkError, require_positive
from roomwalk.evaluation import exemplars
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.selection import Selection, open_data, select
from roomwalk.llm.chat import ChatModel
from roomwalk.storage import write_text
from roomwalk.weights import provenance
from roomwalk.world.episode import hold_out_buildings

if TYPE_CHECKING:
    from roomwalk.training.llm_weight import Trust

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
    from roomwalk.training.recipes import RetrieverRecipe
    from roomwalk.training.retriever import fit_retriever, retriever_recall

    recipe = RetrieverRecipe.parse(settings or {})
    out = _new_file(out)
    chosen = _training_episodes(data, split, episodes, limit)
    train, held_out = hold_out_buildings(chosen.episodes, recipe.held_out_buildings)

    retriever = fit_retriever(chosen.data, train, recipe)
    retriever.save(out, {"recipe": recipe.model_dump(), **provenance(train)})
    if held_out:
        log.info(f"Held-out recall, {retriever_recall(chosen.data, held_out, retriever)}")
    return out


def train_scout(
    out: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    limit: int | None = None,
    settings: Mapping[str, object] | None = None,
) -> Path:
    """Train a scout, and write it to `out` with its learning curve. Called again, it resumes."""
    from roomwalk.training.recipes import ScoutRecipe
    from roomwalk.training.scout.stages import train_in_stages

    recipe = ScoutRecipe.parse(settings or {})
    out = _new_file(out)
    chosen = _training_episodes(data, split, episodes, limit)
    train, held_out = hold_out_buildings(chosen.episodes, recipe.held_out_buildings)
    has_val_seen = "val_seen" in chosen.data.splits() and chosen.split != "val_seen"
    unlearned = held_out or (chosen.data.split("val_seen") if has_val_seen else [])
    train_in_stages(out, chosen.data, train, recipe, held_out, unlearned)
    return out


def fit_guided(
    out: str | Path,
    *,
    model: str | ChatModel,
    base_url: str | None = None,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    sample: int = 200,
    concurrency: int | None = None,
    budget: float | None = None,
    settings: Mapping[str, object] | None = None,
) -> "Trust":
    """Fit `llm_weight` for a model, and write a config file for `guided` with it.

    The scout walks alone while the model is asked. That run is kept beside `out`, and resumes.
    """
    from roomwalk.training.llm_weight import fit_trust

    if split and re.search("(?i)unseen|test", split) and DataFolder(data).location != "sample":
        raise InputError(f"Nothing may be fitted on {split}. Use --split val_seen.")
    out = _new_file(out)
    listening = run(
        data=data,
        split=split or (None if episodes else _held_out_split(DataFolder(data))),
        episodes=episodes,
        agent="guided",
        model=model,
        base_url=base_url,
        settings={**(settings or {}), "llm_weight": 0},
        sample=sample,
        concurrency=concurrency,
        budget=budget,
        out=out.with_suffix(".run"),
    )
    if not listening.metrics.is_complete:
        raise RoomwalkError("Some episodes ended in an error. Run the same command to retry them.")
    trust = fit_trust(listening.episodes())
    config = {
        "agent": "guided",
        "model": listening.config.model,
        "base_url": listening.config.base_url,
    }
    fitted = {**(settings or {}), "llm_weight": trust.weight}
    write_text(out, yaml.safe_dump({**config, "settings": fitted}, sort_keys=False))
    return trust


def _held_out_split(data: DataFolder) -> str:
    """Paths that the scout has not learned. It has learned nothing of the sample house."""
    return "train" if data.location == "sample" else "val_seen"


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
        source = Run(from_run)
        folder = open_data(data or source.config.data)
        memory = exemplars.from_successes(folder, source.episodes(), embedder, count, seed)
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
