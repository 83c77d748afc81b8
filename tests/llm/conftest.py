import pytest

_TEMPLATE = (
    "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "<|turn|>assistant\n{% if not enable_thinking %}<think></think>{% endif %}"
)


@pytest.fixture(scope="session")
def tiny_model(request, tmp_path_factory):
    """The folder of a random model that reads one byte a token and has a thinking mode."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|end|>", bos_token="<|turn|>", chat_template=_TEMPLATE
    )
    kind = getattr(request, "param", "qwen3")
    slides = {"use_sliding_window": True, "sliding_window": 16, "max_window_layers": 1}
    config = AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=8,
        initializer_range=0.4,
        max_position_embeddings=2048,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.eos_token_id,
        **({"layer_types": ["conv", "full_attention"]} if kind == "lfm2" else {}),
        **(slides if kind in ("gemma3_text", "mistral", "qwen2", "qwen3") else {}),
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("tiny")
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def waits(monkeypatch):
    """The server back end's pauses, which are noted and not sat out."""
    noted = []
    monkeypatch.setattr("roomwalk.llm.server.client.sleep", noted.append)
    return noted
