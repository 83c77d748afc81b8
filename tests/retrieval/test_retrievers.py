import json

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from roomwalk.agents.parts.pruning import RetrieverScorer
from roomwalk.arrays import NUMPY
from roomwalk.encoders import embedder as embedding
from roomwalk.encoders.embedder import embed_cached
from roomwalk.errors import InputError
from roomwalk.retrieval.candidates import (
    SHIPPED_HEAD,
    CandidateRetriever,
    context_text,
    head_layout,
    score_directions,
)
from roomwalk.retrieval.exemplars import Exemplar, ExemplarMemory, TraceStep
from roomwalk.training.retriever import embed_examples
from roomwalk.training.torch_ops import TorchOps, trainable
from roomwalk.weights.layout import initial_weights
from tests.builders import MINILM, SMOL, write_json


@pytest.fixture
def minilm(downloaded):
    return embedding.load_embedder(downloaded(MINILM))


def exemplar(instruction, steps=1):
    long = "the quiet hallway continues past a small wooden table, and ends. It is dim. " * 5
    step = TraceStep(thought=long, action="3a" * 16, observation=long, direction="40° left")
    last = TraceStep(thought="Here.", action="finished")
    return Exemplar(instruction=instruction, scan="s", path=["a"], steps=[*[step] * steps, last])


def test_the_head_is_an_mlp_on_the_joined_pair():
    weights, rng = initial_weights(head_layout(4, 6), 0), np.random.default_rng(0)
    context, directions = rng.normal(size=4), rng.normal(size=(8, 4))
    pairs = 2 * np.hstack([np.tile(context, (8, 1)), directions])
    hidden = np.maximum(pairs @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    expected = hidden @ weights["out.weight"][0] + weights["out.bias"]
    assert np.allclose(score_directions(NUMPY, weights, context, directions), expected)


def test_a_long_history_loses_its_oldest_steps(minilm):
    history = [f"Step {number} went through another long hallway." for number in range(100)]
    text = context_text(minilm, "Go on.", history)
    assert text.startswith("Go on.")
    assert text.endswith(history[-1])
    assert 240 < len(AutoTokenizer.from_pretrained(MINILM).encode(text)) <= 256


def test_training_and_inference_read_the_same_text(minilm, house):
    retriever, episode = CandidateRetriever.load(SHIPPED_HEAD), house.split("val_unseen")[0]
    examples = embed_examples(house, [episode], minilm)
    inputs = map(torch.from_numpy, examples.inputs(np.arange(len(examples))))
    trained_on = score_directions(TorchOps(), trainable(retriever.weights), *inputs).softmax(-1)
    scorer = RetrieverScorer(retriever, episode.instruction)
    walk = house.building(episode.scan).observe_along(episode.path[:-1], episode.heading)
    assert np.allclose([scorer.score(seen) for seen in walk], trained_on.detach(), atol=0.01)


def test_only_new_texts_are_embedded():
    class Counting:
        name = "counting"

        def embed(self, texts):
            asked.extend(texts)
            return np.array([[len(text), 1] for text in texts], np.float32)

    asked = []
    embed_cached(Counting(), ["a", "bb"])
    assert embed_cached(Counting(), ["ccc", "a", "ccc"]).tolist() == [[3, 1], [1, 1], [3, 1]]
    assert asked == ["a", "bb", "ccc"]


@pytest.mark.parametrize(
    ("name", "prefixed"), [("Qwen/Qwen3-Embedding-0.6B", True), (MINILM, False)]
)
def test_only_qwen3_gets_a_query_prefix(monkeypatch, name, prefixed):
    embedder = embedding.TorchEmbedder(name)
    monkeypatch.setattr(embedder, "embed", lambda texts: texts)
    query = embedder.embed_query("Go up.")
    assert (query.startswith("Instruct: ") and query.endswith("\nQuery:Go up.")) == prefixed


def test_the_nearest_exemplar_is_the_one_alike_in_meaning(minilm, tmp_path):
    texts = ["Wait by the oven.", "Climb the stairs to the top.", "Go out to the pool."]
    ExemplarMemory.embed([exemplar(text) for text in texts], MINILM).write(tmp_path / "e.json")
    memory = ExemplarMemory.read(tmp_path / "e.json")
    assert [each.instruction for each in memory.nearest("Walk up the steps.", 1)] == [texts[1]]


@pytest.mark.parametrize("steps", [1, 6, 30])
def test_a_summary_fits_500_tokens_in_whole_sentences_and_ends_in_finished(downloaded, steps):
    summary = exemplar("Go.", steps).summary()
    assert len(AutoTokenizer.from_pretrained(downloaded(SMOL)).encode(summary)) <= 500
    assert summary.endswith("Action: finished")
    sentences = [line.strip() for line in summary.splitlines() if line.startswith(("Th", "Ob"))]
    assert all(line.endswith(("dim.", "ends.", "table.", "Here.")) for line in sentences)


def test_a_newer_exemplar_file_is_refused_by_its_version(tmp_path):
    content = json.loads(
        ExemplarMemory(embedder="e", exemplars=[exemplar("Go.")]).model_dump_json()
    )
    with pytest.raises(InputError, match="format version 2"):
        ExemplarMemory.read(write_json(tmp_path / "e.json", content | {"format_version": 2}))


def test_an_edited_file_may_change_a_keys_case_but_not_misspell_it(tmp_path):
    text = ExemplarMemory(embedder="e", exemplars=[exemplar("Go.")]).model_dump_json()
    path = tmp_path / "e.json"
    path.write_text(text.replace('"direction"', '"Direction"'), encoding="utf-8")
    assert ExemplarMemory.read(path).exemplars[0].steps[0].direction == "40° left"
    path.write_text(text.replace('"direction"', '"directoin"'), encoding="utf-8")
    with pytest.raises(InputError, match="directoin"):
        ExemplarMemory.read(path)
