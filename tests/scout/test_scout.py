import math

import pytest
import torch

import roomwalk
from roomwalk.agents.guided import weigh_in
from roomwalk.data.folder import DataFolder
from roomwalk.scout.acts import Act
from roomwalk.scout.features import extract_features
from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel
from roomwalk.scout.policy import probabilities
from roomwalk.scout.tree import Tree
from roomwalk.training.recipes import ScoutRecipe
from roomwalk.training.scout import trainer as training
from roomwalk.training.scout.examples import mirrored, mirrored_words
from roomwalk.training.scout.rollouts import assess, walk_in_batches
from tests.builders import MINILM, FakeModel
from tests.scripted_server import ScriptedServer, wanderer


@pytest.fixture(scope="module")
def scout():
    return ScoutModel.load(SHIPPED_SCOUT)


def tree_along(building, path, heading=0):
    tree = Tree()
    for seen in building.observe_along(path, heading):
        tree.grow(seen)
    return tree


def test_the_tree_keeps_skipped_ways_and_earlier_stops_at_their_cost(flat):
    tree = tree_along(DataFolder(flat).building("flat"), "abd", heading=90)
    options = {edge.act: detour for edge, detour in tree.open_edges("d").items()}
    assert options == {
        ("a", True): 4,
        ("b", True): 2,
        ("d", True): 0,
        ("c", False): 2,
        ("e", False): 0,
    }
    assert tree.map.routes_from("d").to("c") == (
        "b",
        "c",
    )  # Not through e, whose edges it has not seen.
    # It started facing east, so north is to its left.
    assert tree.nodes["d"].position == pytest.approx((-4, 0, 0))


def test_each_step_along_a_branch_costs_its_options_the_doubt(flat):
    model = ScoutModel.load(SHIPPED_SCOUT)
    model.temperature = 1
    model.network.detour_cost.data.zero_()
    options = tree_along(DataFolder(flat).building("flat"), "abd").open_edges("d")
    for each in options:
        each.score = 0
    # Halving at each step gives a's stop 4 shares, b's two options 2 each, and d's two 1 each.
    assert probabilities(model, options, doubt=math.log(2)) == pytest.approx(
        {
            Act("a", stop=True): 0.4,
            Act("b", stop=True): 0.2,
            Act("c", stop=False): 0.2,
            Act("d", stop=True): 0.1,
            Act("e", stop=False): 0.1,
        }
    )


def test_a_word_is_matched_in_the_direction_where_it_is_seen(scout, flat):
    building = DataFolder(flat).building("flat")
    scene = building.scenes["b"]
    sectors = [type(each)("a sofa" if k == 2 else "a wall") for k, each in enumerate(scene.sectors)]
    building.scenes["b"] = type(scene)("a room", tuple(sectors))
    place = tree_along(building, "ab").nodes["b"]
    tokens = torch.tensor([scout.lexicon.read_instruction("couch")]).numpy()
    _stop, north, east = extract_features(scout.lexicon, [place], tokens).matches[:, :, 0].tolist()
    ahead, _, right, left, *_ = range(7)
    assert east[ahead] > 0.3 > north[ahead]
    assert north[right] > north[left]


def test_batched_rollouts_and_the_runner_walk_the_same_paths(scout, r2r, tmp_path):
    run = roomwalk.run(data=r2r, split="val_seen", limit=60, agent="scout", out=tmp_path / "run")
    records = list(run.episodes())
    data = DataFolder(r2r)
    batched = {
        each.instr_id: path
        for each, path in walk_in_batches(scout, data, data.split("val_seen")[:60])
    }
    assert {each.instr_id: each.path for each in records} == batched
    assert any(len(step.route) > 1 for each in records for step in each.steps)


def test_the_shipped_scout_keeps_its_scores_on_a_fixed_sample(scout, r2r):
    data = DataFolder(r2r)
    sr, spl = assess(scout, data, data.split("val_seen")[:300])
    assert sr > 63.3 - 3
    assert spl > 55.6 - 3


def test_it_walks_the_sample_house_and_says_why(cli):
    assert cli("run", "--out", "run").status == 0
    run = roomwalk.Run("run")
    assert (run.config.agent, run.config.trained_on_r2r) == ("scout", True)
    assert run.metrics.sr > 50
    episode = next(run.episodes())
    for step in episode.steps:
        assert math.fsum(step.probabilities.values()) == pytest.approx(1, abs=0.01)
        assert all(word in episode.instruction.lower() for word in step.attended_words["finished"])


@pytest.mark.parametrize(
    ("instruction", "warns"),
    [
        ("Walk into the kitchen.", False),
        ("Gehe geradeaus in die Küche.", True),
        ("रसोई में जाओ", True),
        ("?!", True),
    ],
)
def test_it_warns_of_a_language_that_it_cannot_read(cli, instruction, warns):
    result = cli("go", instruction, "--agent", "scout")
    assert (result.status, "reads only English" in result.err) == (0, warns)


def test_at_the_step_limit_it_stops_rather_than_moves(play):
    assert play(agent="scout", max_steps=2).end == "finished"


@pytest.mark.parametrize("agent", ["navgpt", "tina"])
def test_as_a_pruner_it_follows_a_walk_that_doubles_back(play, flat, agent):
    moves = iter(["b", "a", "b", "c", "finished"])
    model = FakeModel(script=lambda request: f"Action: {next(moves)}" if request.choices else "ok")
    record = play(
        data=flat, agent=agent, model=model, settings={"pruner": "scout", "top_directions": 3}
    )
    assert record.path == list("ababc")
    assert all(len(step.pruned_sectors) == 5 for step in record.steps)


def test_mirroring_swaps_sides_in_the_building_and_the_words(house):
    building = house.building("sample_house")
    real, mirror = (
        building.observe("hall_middle", 30),
        mirrored(building).observe("hall_middle", -30),
    )
    for each in real.candidates:
        twin = mirror.candidate(each.id)
        assert twin.heading == pytest.approx(-each.heading)
        assert mirror.sectors[twin.sector] == real.sectors[each.sector]
    assert (
        mirrored_words("Left, then right by the bright loft.")
        == "right, then left by the bright loft."
    )


def test_training_learns_and_an_interrupted_one_ends_the_same(house, downloaded, monkeypatch):
    downloaded(MINILM)
    episodes = house.split("train")[:16]
    recipe = ScoutRecipe(
        members=2, width=32, epochs=12, batch_size=8, dropout=0.1, matrix_learning_rate=0.02
    )
    unbroken = training.Trainer(house, episodes, recipe)
    untrained_sr = assess(unbroken.model, house, episodes)[0]
    unbroken.fit([])
    unbroken.checkpoint.path.unlink()
    assert assess(unbroken.model, house, episodes)[0] >= untrained_sr + 40

    broken, train_epoch = training.Trainer(house, episodes, recipe), training.Trainer._train_epoch
    monkeypatch.setattr(
        broken, "_train_epoch", lambda n, bar: train_epoch(broken, n, bar) if n < 9 else 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        broken.fit([])
    resumed = training.Trainer(house, episodes, recipe)
    resumed.fit([])
    assert torch.equal(resumed.model.network.mix.weight, unbroken.model.network.mix.weight)


def test_the_command_writes_weights_that_the_agent_loads_and_a_curve(cli, tmp_path, downloaded):
    downloaded(MINILM)
    assert (
        cli("train", "scout", "--set", "epochs=2", "--set", "members=1", "--set", "width=16").status
        == 0
    )
    assert (tmp_path / "scout.curve.png").read_bytes().startswith(b"\x89PNG")
    assert cli("run", "--limit", 2, "--set", "weights=scout.safetensors").status == 0


def last_label(request):
    return f"Action: {request.choices[-2]}"


def test_guided_slides_from_never_to_always(play):
    never = play(agent="guided", model=FakeModel(script=last_label), settings={"ask_below": 0})
    always = play(
        agent="guided",
        model=FakeModel(script=last_label),
        settings={"ask_below": 1, "llm_weight": 0},
    )
    assert never.path == always.path == play(agent="scout").path
    assert (never.usage.calls, always.usage.calls) == (0, len(always.steps))
    assert {step.decided_by for step in never.steps} == {"scout"}
    assert all(len(step.labels) <= 5 for step in always.steps)


def test_a_trusted_model_overrules_the_scout(play):
    record = play(
        agent="guided",
        model=FakeModel("Action: finished"),
        settings={"ask_below": 1, "llm_weight": 50},
    )
    assert [(step.choice, step.decided_by) for step in record.steps] == [("finished", "llm")]


def test_a_model_that_babbles_leaves_the_choice_to_the_scout(play):
    record = play(agent="guided", model=FakeModel("Hmm."), settings={"ask_below": 1})
    assert (record.path, record.end) == (play(agent="scout").path, "finished")


def test_weighing_multiplies_the_odds():
    left, right = Act("left", False), Act("right", False)
    assert weigh_in({left: 0.75, right: 0.25}, {right: 1}, math.log(9))[right] == pytest.approx(
        0.75
    )


def test_the_fitted_weight_lands_in_a_config_that_runs(cli):
    with ScriptedServer(wanderer) as server:
        result = cli("train", "guided", *server.flags, "--sample", 20, "--set", "ask_below=1")
        assert cli("run", "--config", "guided.yaml", "--limit", 1, "--out", "run").status == 0
    weight = roomwalk.Run("run").config.settings["llm_weight"]
    assert f"llm_weight: {weight}" in result.out
    assert weight < 1  # This model picks at random.


@pytest.mark.parametrize(("split", "warns"), [("train", True), ("val_seen", False)])
def test_it_warns_of_episodes_that_it_learned_from(cli, r2r, split, warns):
    result = cli("run", "--data", r2r, "--split", split, "--limit", 2)
    assert ("trained on the paths of 2 of these 2" in result.err) == warns
