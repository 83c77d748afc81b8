"""From nothing to a scout's file: routes, a speaker, every kind of command, and then the rest."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.selection import Selection
from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.network import NetworkConfig, widened
from roomwalk.scout.policy import Rule
from roomwalk.storage import fingerprint
from roomwalk.training.checkpoints import Checkpoint
from roomwalk.training.recipes import ScoutRecipe
from roomwalk.training.scout.commands import WORDING
from roomwalk.training.scout.examples import Variations, examples_of
from roomwalk.training.scout.fitting import FIRST_RULE, Tracks, fit_calibration, fit_rule
from roomwalk.training.scout.labels import Labels, read_labels
from roomwalk.training.scout.mixture import GivenRoutes, Mixture
from roomwalk.training.scout.place_scorer import fit_place_scorer
from roomwalk.training.scout.speaker_trainer import SpeakerTrainer
from roomwalk.training.scout.trainer import Epoch, Trainer, plot_curve
from roomwalk.training.scout.vocabulary import build_lexicon, with_more_words, with_rooms
from roomwalk.weights import learned_buildings, provenance
from roomwalk.world.episode import Episode, hold_out_buildings

log = logging.getLogger(__name__)

_EPISODES_A_SCORER_STEP = 22
_HELD_OUT_ONE_IN = 15
_FOLLOWING_RULE = Rule(move=0.7, words=35)
"""For the first stage's scout, as it checks the speaker's routes."""


def train_in_stages(out: Path, chosen: Selection, recipe: ScoutRecipe) -> None:
    """It is measured on the held-out buildings, and calibrated on those or else on val_seen."""
    data = chosen.data
    episodes, held_out = hold_out_buildings(chosen.episodes, _held_out_count(chosen, recipe))
    has_val_seen = "val_seen" in data.splits() and chosen.split != "val_seen"
    unlearned = held_out or (data.split("val_seen") if has_val_seen else [])
    labels = read_labels(data, recipe.labels, {episode.scan for episode in episodes})
    checkpoints: list[Checkpoint] = []
    history: list[Epoch] = []

    def fit(trainer: Trainer) -> ScoutModel:
        checkpoints.append(trainer.checkpoint)
        history.extend(trainer.fit(examples_of(data, held_out)))
        return trainer.model

    start = _given_start(recipe, held_out)
    lexicon = whole_lexicon(data, episodes, labels, start.lexicon if start else None)
    model = start or fit(first_stage(data, episodes, lexicon, recipe))
    unlearned_mixture = None
    if recipe.mixed_epochs:
        speaking = SpeakerTrainer(data, episodes, lexicon, recipe.speaker_epochs, recipe.seed)
        checkpoints.append(speaking.checkpoint)
        speaker = speaking.fit(held_out)
        follower = replace(model, rule=_FOLLOWING_RULE)
        mixture = Mixture(data, episodes, labels, speaker, recipe.spoken_by_epoch, follower)
        learned = data.fingerprint([*episodes, *labels.goals])
        key = fingerprint(learned, str(labels.rooms), recipe.start_from or "")
        model = fit(second_stage(model, lexicon, mixture, recipe, key))
        if not recipe.blind:
            steps = math.ceil(recipe.mixed_epochs * len(episodes) / _EPISODES_A_SCORER_STEP)
            model.place_scorer, checkpoint = fit_place_scorer(
                data, episodes, labels, lexicon, steps, recipe.seed
            )
            checkpoints.append(checkpoint)
        unlearned_mixture = Mixture(data, unlearned, Labels([], {}), speaker)
    model.rule = FIRST_RULE
    if unlearned:
        tracks = Tracks.of(examples_of(data, unlearned), unlearned_mixture)
        model.rule = fit_rule(model, tracks)
        model.calibration = fit_calibration(model, tracks)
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
    for checkpoint in checkpoints:
        checkpoint.path.unlink()


def _held_out_count(chosen: Selection, recipe: ScoutRecipe) -> int:
    if recipe.held_out_buildings is not None:
        return recipe.held_out_buildings
    if recipe.start_from:  # It may have learned in any of them.
        return 0
    return len({episode.scan for episode in chosen.episodes}) // _HELD_OUT_ONE_IN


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
    if start.knows_tours:
        raise InputError(
            f"{recipe.start_from}: has been through every stage. Give start_from a scout from "
            "mixed_epochs=0, or one of format 1."
        )
    return start


def first_stage(
    data: DataFolder, episodes: Sequence[Episode], lexicon: Lexicon, recipe: ScoutRecipe
) -> Trainer:
    """From nothing, on the given routes."""
    learner = ScoutModel.untrained(lexicon, recipe.network, recipe.seed)
    return Trainer(learner, GivenRoutes(data, episodes), recipe, data.fingerprint(episodes))


def whole_lexicon(
    data: DataFolder, episodes: Sequence[Episode], labels: Labels, first: Lexicon | None = None
) -> Lexicon:
    """With the words of every kind of command, and the types of room. It extends `first`."""
    buildings = [data.building(scan) for scan in sorted({episode.scan for episode in episodes})]
    first = first or build_lexicon([episode.instruction for episode in episodes], buildings)
    spoken = [episode.instruction for episode in (*episodes, *labels.goals)] + [WORDING] * 3
    lexicon = with_more_words(first, spoken)
    if labels.rooms:
        variations = Variations(data)
        places = [
            (variations.building(scan, style, False).observe(viewpoint, 0), room)
            for scan, rooms in labels.rooms.items()
            for index, (viewpoint, room) in enumerate(rooms.items())
            for style in ["whole", *[("sentences",), ("lists",), ()][index % 3]]
        ]
        lexicon = with_rooms(lexicon, places)
    return lexicon


def second_stage(
    start: ScoutModel, lexicon: Lexicon, mixture: Mixture, recipe: ScoutRecipe, key: str
) -> Trainer:
    """From a scout that follows routes, on every kind of command."""
    untrained = ScoutModel.untrained(lexicon, start.network.config, recipe.seed).network
    weights = widened(start.network.weights, untrained.weights)
    weights["goes_on.bias"] = weights["goes_on.bias"].clip(min=-3)
    learner = ScoutModel(lexicon, replace(untrained, weights=weights), knows_tours=True)
    changes = {"epochs": recipe.mixed_epochs, "batch_size": 2 * recipe.batch_size}
    return Trainer(learner, mixture, recipe.model_copy(update=changes), key)
