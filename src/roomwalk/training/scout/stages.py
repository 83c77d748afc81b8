"""From nothing to a scout's file: routes, then every kind of command, then the place scorer."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.selection import Selection
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.network import NetworkConfig, widened
from roomwalk.storage import fingerprint
from roomwalk.training.recipes import ScoutRecipe
from roomwalk.training.scout.commands import WORDING
from roomwalk.training.scout.ensemble import joined_ensemble
from roomwalk.training.scout.examples import Variations
from roomwalk.training.scout.labels import Labels, read_labels
from roomwalk.training.scout.mixture import GivenRoutes, Mixture
from roomwalk.training.scout.place_scorer import fit_place_scorer
from roomwalk.training.scout.rollouts import fit_temperature
from roomwalk.training.scout.trainer import Epoch, Trainer, plot_curve
from roomwalk.training.scout.vocabulary import build_lexicon, with_more_words, with_rooms
from roomwalk.weights import learned_buildings, provenance
from roomwalk.world.episode import Episode, hold_out_buildings

log = logging.getLogger(__name__)

_EPISODES_A_SCORER_STEP = 56


def train_in_stages(out: Path, chosen: Selection, recipe: ScoutRecipe) -> None:
    """It is measured on the held-out buildings, and calibrated on those or else on val_seen."""
    data = chosen.data
    episodes, held_out = hold_out_buildings(chosen.episodes, recipe.held_out_buildings)
    has_val_seen = "val_seen" in data.splits() and chosen.split != "val_seen"
    unlearned = held_out or (data.split("val_seen") if has_val_seen else [])
    labels = read_labels(data, recipe.labels, {episode.scan for episode in episodes})
    trainers: list[Trainer] = []
    history: list[Epoch] = []

    def fit(trainer: Trainer) -> ScoutModel:
        trainers.append(trainer)
        history.extend(trainer.fit(data, held_out))
        return trainer.model

    model = _given_start(recipe, held_out) or fit(first_stage(data, episodes, recipe))
    if recipe.mixed_epochs:
        mixed = fit(second_stage(data, episodes, labels, recipe, model))
        routes, goals = (
            [episode.instruction for episode in kind] for kind in (episodes, labels.goals)
        )
        model = joined_ensemble(model, mixed, routes, goals)
        if not recipe.blind:
            steps = math.ceil(recipe.mixed_epochs * len(episodes) / _EPISODES_A_SCORER_STEP)
            model.place_scorer = fit_place_scorer(
                data, episodes, labels, model.lexicon, steps, recipe.seed
            )
    if unlearned:
        model.temperature = fit_temperature(model, data, unlearned)
        log.info(f"The temperature that calibrates it is {model.temperature}.")
    else:
        log.warning(
            "With no held-out buildings and no val_seen, its probabilities are uncalibrated."
        )
    about = {
        "recipe": recipe.model_dump(mode="json", exclude={"labels", "start_from"}),
        "started_from": recipe.start_from and fingerprint(recipe.start_from),
        "epochs": [epoch.model_dump(exclude_none=True) for epoch in history],
    }
    model.save(out, about | provenance([*episodes, *labels.goals]))
    plot_curve(history, out.with_suffix(".curve.png"))
    for trainer in trainers:
        trainer.checkpoint.path.unlink()


def _given_start(recipe: ScoutRecipe, held_out: Sequence[Episode]) -> ScoutModel | None:
    if not recipe.start_from:
        return None
    if unused := sorted(recipe.model_fields_set & {"epochs", *NetworkConfig.model_fields}):
        raise InputError(f"start_from replaces the first stage, so drop the setting {unused[0]}.")
    if not recipe.mixed_epochs:
        raise InputError("With start_from and mixed_epochs=0 nothing would be trained. Drop one.")
    start = ScoutModel.load(recipe.start_from)
    if learned := learned_buildings(recipe.start_from) & {episode.scan for episode in held_out}:
        raise InputError(
            f"{recipe.start_from}: was trained in {min(learned)}, so that building cannot be held "
            "out. Drop start_from or held_out_buildings."
        )
    if start.route_classifier is not None:
        raise InputError(
            f"{recipe.start_from}: has been through every stage. Give start_from a scout from "
            "mixed_epochs=0, or one of format 1."
        )
    return start


def first_stage(data: DataFolder, episodes: Sequence[Episode], recipe: ScoutRecipe) -> Trainer:
    """From nothing, on the given routes."""
    buildings = [data.building(scan) for scan in sorted({episode.scan for episode in episodes})]
    lexicon = build_lexicon([episode.instruction for episode in episodes], buildings)
    learner = ScoutModel.untrained(lexicon, recipe.network, recipe.seed)
    return Trainer(learner, GivenRoutes(data, episodes), recipe, data.fingerprint(episodes))


def second_stage(
    data: DataFolder,
    episodes: Sequence[Episode],
    labels: Labels,
    recipe: ScoutRecipe,
    start: ScoutModel,
) -> Trainer:
    """From a scout that follows routes, on every kind of command."""
    spoken = [episode.instruction for episode in (*episodes, *labels.goals)] + [WORDING] * 3
    lexicon = with_more_words(start.lexicon, spoken)
    if labels.rooms:
        variations = Variations(data)
        places = [
            (variations.building(scan, style, False).observe(viewpoint, 0), room)
            for scan, rooms in labels.rooms.items()
            for index, (viewpoint, room) in enumerate(rooms.items())
            for style in ["whole", *[("sentences",), ("lists",), ()][index % 3]]
        ]
        lexicon = with_rooms(lexicon, places)
    untrained = ScoutModel.untrained(lexicon, start.network.config, recipe.seed).network
    weights = widened(start.network.weights, untrained.weights)
    weights["goes_on.bias"] = weights["goes_on.bias"].clip(min=-3)
    learner = ScoutModel(lexicon, replace(untrained, weights=weights), knows_tours=True)
    changes = {"epochs": recipe.mixed_epochs, "batch_size": 2 * recipe.batch_size}
    recipe = recipe.model_copy(update=changes)
    key = fingerprint(
        data.fingerprint([*episodes, *labels.goals]), str(labels.rooms), recipe.start_from or ""
    )
    return Trainer(learner, Mixture(data, episodes, labels, start), recipe, key)
