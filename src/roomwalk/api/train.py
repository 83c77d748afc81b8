"""Training the learned parts, and building exemplar files."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from roomwalk.api.run import run
from roomwalk.encoders.minilm import MINILM
from roomwalk.errors import InputError, require_positive
from roomwalk.evaluation import exemplars
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.selection import Selection, open_data
from roomwalk.extras import require_extra
from roomwalk.llm.chat import ChatModel
from roomwalk.training.inputs import new_file, training_episodes
from roomwalk.training.llm_weight import Trust, fitting_split, write_guided_config
from roomwalk.training.recipes import RetrieverRecipe, ScoutRecipe


def train(
    part: Literal["retriever", "scout", "places"],
    out: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    limit: int | None = None,
    settings: Mapping[str, object] | None = None,
) -> Path:
    """Train one of the small networks, as `roomwalk train PART` does, and write it to `out`."""
    require_extra("train", "Training")
    fit: Callable[[Path, Selection], object]
    if part == "retriever":
        from roomwalk.training import retriever

        fit = partial(retriever.train_and_save, recipe=RetrieverRecipe.parse(settings or {}))
    elif part == "scout":
        from roomwalk.training.scout.stages import train_in_stages

        fit = partial(train_in_stages, recipe=ScoutRecipe.parse(settings or {}))
    else:
        from roomwalk.training.places.stages import PlacesRecipe, train_and_save

        fit = partial(train_and_save, recipe=PlacesRecipe.parse(settings or {}))
    fit(path := new_file(out), training_episodes(data, split, episodes, limit))
    return path


def fit_guided(
    out: str | Path,
    *,
    model: str | ChatModel,
    base_url: str | None = None,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    sample: int | None = None,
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
        sample=200 if sample is None else sample,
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
