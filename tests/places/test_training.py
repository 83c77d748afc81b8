import random

import numpy as np

from roomwalk.arrays import NUMPY
from roomwalk.encoders.minilm import MULTILINGUAL
from roomwalk.places.command import Stop
from roomwalk.places.evidence import Evidence
from roomwalk.places.networks import PlacesModel, weigh_evidence
from roomwalk.places.reader import BOUNDARIES, TAGS, read_command, word_spans
from roomwalk.training.places import commands, ranker
from roomwalk.training.places.reader import fit_reader
from roomwalk.training.places.sight import Lender


def test_marks_become_a_tag_and_a_boundary_for_each_word():
    example = commands.example_of("stops", "The <w big gym>, but first l'^<w entrée>")
    words = [example.text[start:end] for start, end in word_spans(example.text)]
    tagged = [
        (word, TAGS[tag], BOUNDARIES[boundary])
        for word, tag, boundary in zip(words, example.tags, example.boundaries, strict=True)
        if tag
    ]
    assert tagged == [
        ("big", "wanted", ""),
        ("gym", "wanted", ""),
        ("entrée", "wanted", "earlier stop"),
    ]


def test_no_mark_or_pattern_is_left_in_a_training_command():
    lines = [*commands.written_commands(), *commands.patterned_commands(2000, random.Random(0))]
    for kind, line in lines:
        example = commands.example_of(kind, line)
        assert not set("{}|^") & set(example.text) and "<w " not in example.text, line
        assert kind != "stops" or any(example.tags), line


def test_the_reader_learns_its_examples(downloaded):
    downloaded(MULTILINGUAL)
    lines = [("stops", "a <w desk>, not the <x red> one"), ("none", "hello"), ("stay", "wait")]
    weights = fit_reader([commands.example_of(*line) for line in lines], epochs=80, seed=0)
    model = PlacesModel({f"reader/{name}": values for name, values in weights.items()})
    assert read_command(model, "A desk, not the red one").stops == (
        Stop("desk", excluded=("red",), whole="desk, not the red"),
    )
    assert [read_command(model, text).kind for text in ("hello", "wait")] == ["none", "stay"]


def test_more_evidence_never_lowers_the_odds():
    rng = np.random.default_rng(0)
    shapes = {"evidence": (5, 8), "context": (2, 8), "bias": (1, 8), "output": (8, 1)}
    weights = {name: rng.normal(size=(3, *shape)) for name, shape in shapes.items()} | {"offset": 0}
    evidence, context = rng.normal(size=(200, 5)), rng.normal(size=(200, 2))
    before, after = (
        weigh_evidence(NUMPY, weights, rows, context)
        for rows in (evidence, evidence + rng.random((200, 5)))
    )
    assert (after > before).all()


def test_a_written_building_borrows_the_scores_of_one_real_phrase():
    def evidence(scores):
        by_place = {"title alike": np.zeros(len(scores), np.float32)}
        return Evidence(by_place, {"open sight": 1, "a need": 0}, {"thing": np.array(scores)})

    lender = Lender(random.Random(0))
    lender.learn(evidence([-5, 7, -2]), np.array([False, True, False]))
    lent = lender.lend(evidence([0, 0, 0]), np.array([False, False, True])).sight["thing"]
    assert (sorted(lent[:2]), lent[2]) == ([-5, -2], 7)
    assert lender.lend(evidence([0, 0, 0]), np.zeros(3, bool)) is None


def test_platt_scaling_finds_the_line_that_made_the_labels():
    rng = np.random.default_rng(0)
    said = rng.normal(0, 3, 20_000)
    labels = rng.random(len(said)) < 1 / (1 + np.exp(-(0.5 * said - 1)))
    assert np.allclose(ranker.platt_scaling(said, labels, np.ones(len(said))), (0.5, -1), atol=0.05)
