"""`roomwalk train places`: the reader, then the ranker, into one file."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from roomwalk.arrays import Floats
from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.selection import Selection
from roomwalk.places.networks import FORMAT_VERSION, KIND
from roomwalk.places.phrase import Meanings, embed, listed_fingerprint, listed_phrases
from roomwalk.settings import Settings
from roomwalk.training.places import buildings, commands
from roomwalk.training.places.ranker import FOLDS, Ask, asks_of, calibration, fit_ranker
from roomwalk.training.places.reader import fit_reader
from roomwalk.weights import provenance, write_weights
from roomwalk.world.episode import Episode

_MOST_WORDS_OF_A_SHORT_ROUTE = 16


class PlacesRecipe(Settings):
    patterned: int = Field(default=9000, ge=0)
    """How many commands are made from patterns, beside the written ones."""
    routes: int = Field(default=1500, ge=0)
    """How many of the data's instructions show the reader what a route is."""
    epochs: int = Field(default=14, ge=1)
    """Of the reader."""
    tours: Path | None = None
    """The folder of the perceived tours domus, fablab and home. Without it, pictures go unused."""
    labels: Path | None = None
    """The folder of house_pano_info.json and BBoxes.json. Without it, R2R's captions go unused."""
    buildings: int = Field(default=24, ge=0)
    """How many of the data's buildings the ranker learns from, if there are labels."""
    seed: int = 0


def train_and_save(out: Path, chosen: Selection, recipe: PlacesRecipe) -> None:
    data, episodes = chosen.data, chosen.episodes
    routes = chosen_routes(episodes, recipe)
    reader = fit_reader(reader_examples(routes, recipe), recipe.epochs, recipe.seed)
    listed = embed([phrase for phrase, _ in listed_phrases()])
    asks = ranker_asks(data, episodes, recipe, listed)
    by_fold = [fit_ranker(asks, recipe.seed, held_out=fold) for fold in range(FOLDS)]
    ranker = fit_ranker(asks, recipe.seed) | calibration(asks, by_fold)
    about = {"recipe": recipe.model_dump(exclude={"tours", "labels"}), **provenance(routes)}
    write_places(out, reader, ranker, listed, about)


def chosen_routes(episodes: Sequence[Episode], recipe: PlacesRecipe) -> list[Episode]:
    """Half are short, since those are the ones that can be taken for a plain destination."""
    shuffled = random.Random(recipe.seed).sample(episodes, len(episodes))
    short = [e for e in shuffled if len(e.instruction.split()) <= _MOST_WORDS_OF_A_SHORT_ROUTE]
    return list(dict.fromkeys([*short[: recipe.routes // 2], *shuffled]))[: recipe.routes]


def reader_examples(routes: Sequence[Episode], recipe: PlacesRecipe) -> list[commands.Example]:
    rng, written = random.Random(recipe.seed), commands.written_commands()
    lines = [*written, *written, *commands.varied(written, rng), *commands.varied(written, rng)]
    lines += commands.patterned_commands(recipe.patterned, random.Random(recipe.seed))
    examples = [commands.example_of(kind, line) for kind, line in lines]
    return examples + [commands.route_example(episode.instruction) for episode in routes]


def ranker_asks(
    data: DataFolder, episodes: Sequence[Episode], recipe: PlacesRecipe, listed: Floats
) -> list[Ask]:
    rng = random.Random(recipe.seed)
    lessons = [*(buildings.real_tours(recipe.tours) if recipe.tours else ())]
    lessons += buildings.written_buildings()
    if recipe.labels:
        scans = sorted({episode.scan for episode in episodes})
        scans = rng.sample(scans, min(recipe.buildings, len(scans)))
        lessons += buildings.captioned_buildings(data, scans, recipe.labels, rng)
    return list(asks_of(lessons, Meanings(listed), rng))


def write_places(
    out: Path,
    reader: dict[str, Floats],
    ranker: dict[str, Floats],
    listed: Floats,
    about: dict[str, object],
) -> None:
    arrays = {f"reader/{name}": values for name, values in reader.items()} | ranker
    arrays["vocabulary"] = listed
    halves = {name: values.astype(np.float16) for name, values in arrays.items()}
    write_weights(out, KIND, FORMAT_VERSION, halves, about | {"vocabulary": listed_fingerprint()})
