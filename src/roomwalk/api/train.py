"""Training the learned parts, and building exemplar files."""

from collections.abc import Mapping
from pathlib import Path

from roomwalk.api.run import run
from roomwalk.encoders.minilm import MINILM
from roomwalk.errors import InputError, require_positive
from roomwalk.evaluation import exemplars
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.selection import open_data
from roomwalk.extras import require_extra
from roomwalk.llm.chat import ChatModel
from roomwalk.training.inputs import new_file, training_episodes
from roomwalk.training.llm_weight import Trust, fitting_split, write_guided_config
from roomwalk.training.recipes import RetrieverRecipe, ScoutRecipe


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
    require_extra("train", "Training")
    from roomwalk.training.retriever import train_and_save

    recipe, path = RetrieverRecipe.parse(settings or {}), new_file(out)
    train_and_save(path, training_episodes(data, split, episodes, limit), recipe)
    return path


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
    require_extra("train", "Training")
    from roomwalk.training.scout.stages import train_in_stages

    recipe, path = ScoutRecipe.parse(settings or {}), new_file(out)
    train_in_stages(path, training_episodes(data, split, episodes, limit), recipe)
    return path


def train_places(
    out: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    limit: int | None = None,
    settings: Mapping[str, object] | None = None,
) -> Path:
    """Train the reader and the ranker of commands, and write them to `out`."""
    require_extra("train", "Training")
    from roomwalk.training.places.stages import PlacesRecipe, train_and_save

    recipe, path = PlacesRecipe.parse(settings or {}), new_file(out)
    train_and_save(path, training_episodes(data, split, episodes, limit), recipe)
    return path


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
) -> Trust:
    """Fit `llm_weight` for a model, and write a config file for `guided` with it.

    The scout walks alone while the model is asked. That run is kept beside `out`, and resumes.
    """
    split, path = fitting_split(data, split, episodes), new_file(out)
    listening = run(
        data=data,
        split=split,
        episodes=episodes,
        agent="guided",
        model=model,
        base_url=base_url,
        settings={**(settings or {}), "llm_weight": 0},
        sample=sample,
        concurrency=concurrency,
        budget=budget,
        out=path.with_suffix(".run"),
    )
    return write_guided_config(path, listening, settings or {})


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
    if from_run and (split or episodes):
        raise InputError("--from-run and --split both say where to look. Give one of them.")
    embedder, path = embedder or MINILM, new_file(out)
    if from_run:
        source = Run(from_run)
        folder = open_data(data or source.config.data)
        memory = exemplars.from_successes(folder, source.episodes(), embedder, count, seed)
    else:
        chosen = training_episodes(data, split, episodes)
        memory = exemplars.from_reference_paths(chosen.data, chosen.episodes, embedder, count, seed)
    memory.write(path)
    return path
