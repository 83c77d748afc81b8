import numpy as np
import pytest

from roomwalk.agents.parts.pruning import FrontalScorer
from roomwalk.data.folder import DataFolder
from roomwalk.retrieval.candidates import CandidateRetriever
from roomwalk.retrieval.exemplars import ExemplarMemory
from roomwalk.training import retriever as training
from roomwalk.training.recipes import RetrieverRecipe
from roomwalk.training.retriever import retriever_recall, scorer_recall
from tests.builders import MINILM
from tests.scripted_server import ScriptedServer, reference_walker


@pytest.fixture(autouse=True)
def _needs_minilm(downloaded):
    downloaded(MINILM)


def test_the_command_learns_its_training_paths(cli, house, tmp_path):
    settings = ("--set", "learning_rate=0.003", "--set", "epochs=60")
    assert cli("train", "retriever", "--limit", 8, *settings).status == 0
    retriever = CandidateRetriever.load(tmp_path / "retriever.safetensors")
    assert retriever_recall(house, house.split("train")[:8], retriever).percent[1] > 90
    assert "already exists" in cli("train", "retriever").error


def test_an_interrupted_training_ends_with_the_same_weights(house, monkeypatch):
    episodes, recipe = house.split("train")[:8], RetrieverRecipe(epochs=3, batch_size=64)
    unbroken = training.fit_retriever(house, episodes, recipe).weights
    learn, batches = training._learn, []

    def crash_once(*arguments):
        batches.append(None)
        if len(batches) == 3:
            raise KeyboardInterrupt
        return learn(*arguments)

    monkeypatch.setattr(training, "_learn", crash_once)
    with pytest.raises(KeyboardInterrupt):
        training.fit_retriever(house, episodes, recipe)
    resumed = training.fit_retriever(house, episodes, recipe).weights
    assert len(batches) == 4
    np.testing.assert_equal(resumed, unbroken)


def test_recall_of_the_frontal_rule_on_paper(flat):
    data = DataFolder(flat)
    recall = scorer_recall(data, data.split("val_unseen"), lambda _: FrontalScorer())
    # At b the path turns right, past the more frontal d.
    assert recall.percent == pytest.approx({1: 200 / 3, 2: 100, 3: 100, 5: 100})


def test_exemplars_from_paths_differ_and_are_refused_on_their_own_split(cli, tmp_path):
    assert cli("exemplars", "--count", 6).status == 0
    exemplars = ExemplarMemory.read(tmp_path / "exemplars.json").exemplars
    assert len({each.route for each in exemplars}) == 6
    assert all(
        [step.action for step in each.steps] == [*each.path[1:], "finished"] for each in exemplars
    )
    with ScriptedServer(lambda _: "Action: finished") as server:
        flags = ("--agent", "retrieval", "--set", "exemplar_file=exemplars.json", *server.flags)
        result = cli("run", "--split", "train", *flags)
    assert (result.status, server.requests) == (2, [])
    assert "which is being evaluated" in result.error


def test_exemplars_from_a_run_are_its_successes_with_its_thoughts(cli, house, tmp_path):
    good = house.split("train")[0]
    walker = reference_walker([good])

    def script(body):
        return (
            walker(body)
            if good.instruction in body["messages"][1]["content"]
            else "Action: finished"
        )

    with ScriptedServer(script) as server:
        cli(
            "run",
            "--split",
            "train",
            "--limit",
            6,
            "--agent",
            "navgpt",
            *server.flags,
            "--out",
            "r",
        )
    assert cli("exemplars", "--from-run", "r").status == 0
    (exemplar,) = ExemplarMemory.read(tmp_path / "exemplars.json").exemplars
    assert exemplar.instruction == good.instruction
    assert {step.thought for step in exemplar.steps} == {"I follow the instruction."}
