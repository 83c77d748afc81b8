import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from roomwalk.scout.calibration import Calibration
from roomwalk.scout.earlier_formats import Case
from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel
from roomwalk.scout.network import NetworkConfig
from roomwalk.scout.policy import Rule, edge_probabilities
from roomwalk.scout.tree import Tree
from roomwalk.training.scout import fitting
from roomwalk.training.scout.rollouts import Outcome

FORMAT_2 = Path(__file__).parents[1] / "stored/v2/scout.safetensors"


@pytest.mark.parametrize(
    ("words", "has_scale", "has_map", "move"),
    [
        (0, True, False, 0.6),
        (30, True, False, 0.6),
        (90, True, False, 0.2),
        (30, False, False, 1.2),
        (30, True, True, 1.8),
        (60, False, True, 1.2),
    ],
)
def test_the_penalty_for_a_move_follows_the_instruction_and_the_building(
    words, has_scale, has_map, move
):
    rule = Rule(move=0.6, words=30, no_scale=2, on_a_map=3, on_a_map_with_no_scale=4)
    assert rule.adapted(words, has_scale, has_map).move == pytest.approx(move)


def test_a_detour_has_its_own_cost_only_where_there_is_no_scale():
    rule = Rule(detour=2, no_scale_detour=0.25)
    assert [rule.adapted(20, has_scale, False).detour for has_scale in (True, False)] == [2, 0.5]


@pytest.mark.parametrize(("staying", "odds"), [(0, 3), (1, 1)])
def test_staying_put_can_be_charged_as_much_as_a_stop_after_one_move(house, staying, odds):
    building, tree = house.building("sample_house"), Tree()
    stay, move, *_ = tree.grow(building.observe("hall_middle", 0), None).edges
    stop = tree.grow(building.observe(move.act.viewpoint, 0), move).edges[0]
    rule = Rule(move=np.log(3), staying=staying)
    first, second = edge_probabilities({stay: 0, stop: 0}, rule, detour_cost=0)
    assert first / second == pytest.approx(odds)


def test_each_case_has_its_own_line_of_calibration():
    lines = Calibration((2, 0), (1, np.log(3)), (0, 0), (1, 0))
    said = [lines.of(0.75, has_map, has_scale) for has_map in (0, 1) for has_scale in (1, 0)]
    assert said == [0.9, 0.9, 0.5, 0.75]
    assert lines.of(0.5, has_map=False, has_scale=False) == 0.75


def test_a_line_undoes_overconfidence_and_few_stops_fit_none():
    class Walk:
        def __init__(self, succeeds):
            self.sr = 100 * succeeds

    rng = random.Random(0)
    truths = [rng.gauss(0, 1) for _ in range(5000)]
    outcomes = [
        Outcome(None, [], Walk(rng.random() < 1 / (1 + np.exp(-x))), 1 / (1 + np.exp(-2 * x)))
        for x in truths
    ]
    assert fitting._line(outcomes) == pytest.approx((0.5, 0), abs=0.06)
    assert fitting._line(outcomes[:30]) == (1, 0)


def test_fitting_moves_each_setting_to_where_its_walks_score_best(monkeypatch):
    best = Rule(
        move=0.4,
        leg=0.6,
        detour=1.0,
        no_scale=2.7,
        on_a_map=1.1,
        on_a_map_with_no_scale=2.7,
        no_scale_detour=0.16,
    )
    judged = {
        "routes": "move leg detour",
        "tours": "no_scale no_scale_detour",
        "routes on a map": "on_a_map",
        "tours on a map": "on_a_map_with_no_scale",
    }

    def score(model, _, kind):
        names = judged.get(kind, "").split()
        return -sum(abs(getattr(model.rule, name) - getattr(best, name)) for name in names)

    monkeypatch.setattr(fitting, "_score", score)
    monkeypatch.setattr(fitting, "_temperature", lambda *_: 1.2)
    model = replace(ScoutModel.load(SHIPPED_SCOUT), rule=fitting.FIRST_RULE)
    fitted = fitting.fit_rule(model, fitting.Tracks([], [], [], []))
    assert fitted == best._replace(temperature=1.2, words=fitting.FIRST_RULE.words, staying=1)


def test_the_rule_and_the_calibration_are_stored_with_the_weights(tmp_path):
    rule, lines = (
        Rule(0.1, 0.2, 0.3, 0.4, 5, 6, 7, 8, 9),
        Calibration((1, 2), (3, 4), (5, 6), (7, 8)),
    )
    untrained = ScoutModel.untrained(ScoutModel.load(FORMAT_2).lexicon, NetworkConfig(members=1))
    model = replace(untrained, rule=rule, calibration=lines)
    model.save(tmp_path / "scout.safetensors", {})
    loaded = ScoutModel.load(tmp_path / "scout.safetensors")
    assert (loaded.rule, loaded.calibration) == (rule, lines)


@pytest.mark.parametrize(
    ("is_goal", "has_map", "has_scale", "generations", "move"),
    [
        (False, False, True, 2, 0.85),
        (True, False, True, 1, 0.4),
        (False, False, False, 1, 1.15),
        (False, True, True, 1, 1.0),
        (False, True, False, 1, 1.5),
    ],
)
def test_format_2_keeps_its_two_generations_and_its_five_rules(
    is_goal, has_map, has_scale, generations, move
):
    stored = ScoutModel.load(FORMAT_2).format_2
    stored.classifier["out.bias"][:] = 100  # It takes everything for a whole route.
    ((network, rule),) = stored.choose([Case("go on", is_goal, has_map, has_scale)])
    members = stored.network.config.members // 2 * generations
    assert (network.config.members, rule.move) == (members, move)
    np.testing.assert_equal(
        network.weights["out.weight"], stored.network.weights["out.weight"][-members:]
    )
