"""Our NumPy encoders against the libraries that define them. The texts are model-written."""

import random
import subprocess
import sys

import numpy as np
import pytest

from roomwalk.encoders.embedder import load_minilm
from roomwalk.encoders.files import MappedWeights, model_file
from roomwalk.encoders.minilm import MINILM, MULTILINGUAL
from roomwalk.encoders.siglip import SIGLIP, SiglipText
from roomwalk.encoders.tokenizer import Tokenizer
from roomwalk.errors import InputError

TEXTS = [
    "Go to the kitchen.",
    "Go to the bedroom.",
    "",
    "  Llévame al BAÑO,\tpor favor!\n",
    "带我去二楼的卧室",
    "Küche/Esszimmer <2> ½ \ufb01re 🛋️ ꙮ",
    "Walk past the sofa and turn left. " * 40,
]


@pytest.mark.parametrize("name", [MINILM, MULTILINGUAL])
def test_minilm_equals_sentence_transformers(downloaded, name):
    reference = pytest.importorskip("sentence_transformers").SentenceTransformer(downloaded(name))
    ours = load_minilm(name)
    expected = reference.encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(ours.embed(TEXTS), expected, atol=2e-6)
    by_token = reference.encode(TEXTS, output_value="token_embeddings")
    for tokens, vectors in zip(ours.embed_tokens(TEXTS), by_token, strict=True):
        np.testing.assert_allclose(tokens.vectors, vectors, atol=5e-5)
    assert [ours.reads_whole(text) for text in TEXTS] == [True] * 6 + [False]
    assert ours.embed([]).shape == (0, 384)


def test_siglip_equals_transformers(downloaded):
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(downloaded(SIGLIP))
    tokens = tokenizer(TEXTS, padding="max_length", truncation=True, return_tensors="pt")
    reference = transformers.SiglipTextModel.from_pretrained(SIGLIP).requires_grad_(False)
    expected = reference(tokens.input_ids).pooler_output.numpy()
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(SiglipText().embed(TEXTS), expected, atol=5e-6)


@pytest.mark.parametrize("name", [MULTILINGUAL, SIGLIP])
def test_part_of_a_vocabulary_splits_text_as_the_whole_does(downloaded, name):
    import tokenizers

    path = model_file(downloaded(name), "tokenizer.json")
    whole = tokenizers.Tokenizer.from_file(str(path))
    whole.no_padding()
    whole.enable_truncation(64)
    pieces = [*sorted(whole.get_vocab()), *["<s>", "</s>", "<mask>", "ꙮ", " ", "\u0301"] * 3000]
    assert max(map(len, pieces)) <= 16
    draw = random.Random(0)
    texts = ["".join(draw.choices(pieces, k=8)).replace("▁", " ") for _ in range(300)]
    ours = Tokenizer(path, 64)
    for text in [*TEXTS, *texts]:
        ((ids, offsets, _),) = ours.encode([text])
        expected = whole.encode(text)
        assert (ids, offsets) == (expected.ids, expected.offsets)


def test_offsets_point_into_the_text(downloaded):
    text = "Ve a la cocina \ud83d ya"
    (tokens,) = load_minilm(downloaded(MULTILINGUAL)).embed_tokens([text])
    assert [text[start:end] for start, end in tokens.offsets[1:5]] == ["Ve", "a", "la", "cocina"]
    assert text[slice(*tokens.offsets[-2])] == "ya"


def test_a_model_on_disk_needs_neither_torch_nor_the_network(downloaded):
    program = (
        "import sys\n"
        "sys.modules.update(torch=None, transformers=None, httpx2=None)\n"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event))\n"
        "from roomwalk.encoders.embedder import load_embedder\n"
        f"print(load_embedder({downloaded(MINILM)!r}).embed(['a sofa']).shape)"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout == "(1, 384)\n", ran.stderr


@pytest.mark.parametrize("kept_bytes", [0, 5, 30, -4])
def test_weights_that_are_cut_short_are_refused(tmp_path, kept_bytes):
    from safetensors.numpy import save

    path = tmp_path / "model.safetensors"
    path.write_bytes(save({"table": np.ones((3, 2), np.float32)})[:kept_bytes])
    with pytest.raises(InputError, match="is damaged"):
        MappedWeights(path)
