import math
import platform
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from roomwalk.errors import InputError
from roomwalk.hardware import pack_linear_layers, pick_dtype
from roomwalk.llm.backends import load_model
from roomwalk.llm.chat import Message, ModelUnavailable, PromptTooLong, Request
from roomwalk.llm.local.choosing import (
    answer_log_probabilities,
    ask_for_a_letter,
    assign_letters,
    tokens_that_end_a_letter,
)
from roomwalk.llm.local.decoding import Decoder, guess_next
from roomwalk.llm.local.engine import PACKABLE, Engine
from roomwalk.llm.local.int8 import check_int8_runs_on, quantise
from roomwalk.llm.local.template import render_follow_up, render_prompt, thinking_tags
from roomwalk.llm.settings import ModelSettings
from tests.builders import SMOL


def local(name, **settings):
    return load_model(
        f"hf/{name}",
        ModelSettings(**{"max_tokens": 12, "dtype": "float32", "cache": False, **settings}),
    )


def request(text, **fields):
    return Request((Message("user", text),), **fields)


EVERY_KIND = pytest.mark.parametrize("tiny_model", [*sorted(PACKABLE), "gpt2"], indirect=True)


@EVERY_KIND
def test_replies_side_by_side_equal_those_made_alone(tiny_model):
    asked = [request("rules " * n**2 + str(n), choices=("A1", "A2", "B"), seed=n) for n in range(9)]
    alone, together = (local(tiny_model, temperature=1) for _ in range(2))
    with ThreadPoolExecutor(9) as pool:
        texts = [reply.text for reply in pool.map(together.complete, asked)]
    assert texts == [alone.complete(each).text for each in asked]


@EVERY_KIND
def test_replies_equal_plain_generate_however_prompts_interleave(tiny_model):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    plain, tuned = AutoModelForCausalLM.from_pretrained(tiny_model), local(tiny_model)
    shared = "rules " * 20
    for text in (shared + "one", "other", shared + "two", shared + "two", shared * 6, shared[:9]):
        prompt = tokenizer(
            render_prompt(tokenizer, request(text).messages, False), return_tensors="pt"
        )
        written = plain.generate(**prompt, max_new_tokens=12, do_sample=False)[
            0, prompt.input_ids.shape[1] :
        ]
        expected = tokenizer.decode(written).removesuffix("<|end|>").strip()
        assert tuned.complete(request(text)).text == expected


@pytest.mark.parametrize("tiny_model", sorted(PACKABLE), indirect=True)
@pytest.mark.parametrize(
    ("count", "passes"), [(256, [259]), (257, [256, 4]), (600, [256, 256, 91])]
)
def test_a_long_prompt_is_read_in_parts_with_the_same_logits(tiny_model, count, passes):
    model, lengths = AutoModelForCausalLM.from_pretrained(tiny_model), []
    tokens, guess = [each * 7 % 250 for each in range(count)], [1, 2, 3]
    with torch.inference_mode():
        expected = model(torch.tensor([tokens + guess])).logits[0, -4:]
        model.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1]))
        with (engine := Engine(model)).cache_for(tokens) as cache:
            assert torch.allclose(engine.logits(cache, tokens, guess), expected, atol=1e-3)
    assert lengths == passes


@pytest.mark.parametrize(
    ("text", "guess"),
    [("xyz", ""), ("a", ""), ("a12 a", "12"), ("ab1234 b56 ab", "1234"), ("a12-a34 a", "34")],
)
def test_the_guess_is_what_followed_the_longest_and_latest_match(text, guess):
    assert guess_next(text.encode()) == guess.encode()


@EVERY_KIND
def test_guesses_never_change_a_reply(tiny_model, monkeypatch):
    asked, passes = request("rules " * 9, seed=3), []

    def reply_when_guessing(guess):
        passes.clear()
        monkeypatch.setattr(
            "roomwalk.llm.local.decoding.guess_next",
            lambda tokens: passes.append(tokens) or guess(tokens),
        )
        return local(tiny_model, temperature=1).complete(asked)

    unaided = reply_when_guessing(lambda _: [])
    truth = passes[-1]  # The draft itself, which has grown to its end.
    for wrong in ([], [5, 6]):
        aided = reply_when_guessing(lambda now, wrong=wrong: truth[len(now) :][:3] + wrong)
        assert aided == unaided
    packs = AutoConfig.from_pretrained(tiny_model).model_type in PACKABLE
    assert len(passes) == (3 if packs else 12)


def test_a_prefix_survives_a_call_with_another_prompt(tiny_model):
    model = local(tiny_model)
    replies = [
        model.complete(request(text)) for text in ("x" * 200 + "a", "summary", "x" * 200 + "b")
    ]
    turn_opening = len("_user\n")
    assert [reply.usage.prefix_tokens for reply in replies] == [0, turn_opening, turn_opening + 200]


@pytest.mark.parametrize("tiny_model", [*sorted(PACKABLE), "gpt2", "lfm2"], indirect=True)
@pytest.mark.parametrize("count", [5, 258])
@torch.inference_mode()
def test_branches_read_in_one_pass_equal_each_read_alone(tiny_model, count):
    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    tokens, branches = [index * 7 % 250 for index in range(count)], [[1], [2, 3], [1, 4], [5]]
    alone = [model(torch.tensor([tokens + branch])).logits[0, count - 1 :] for branch in branches]
    expected = torch.cat([alone[0][:1], *(rows[1:] for rows in alone)])
    with (engine := Engine(model)).cache_for(tokens) as cache:
        read = engine.logits_of_branches(cache, tokens, branches)
        assert torch.allclose(read, expected, atol=1e-3)
        assert torch.allclose(engine.logits(cache, [*tokens, 2, 3]), alone[1][-1], atol=1e-3)


def test_the_stop_and_ids_get_free_letters():
    assert assign_letters(("A", "C", "finished")) == {"A": "A", "C": "C", "finished": "B"}
    assert list(assign_letters([f"id{n}" for n in range(28)]).values())[-3:] == ["Z", "A2", "B2"]
    _, question = ask_for_a_letter(request("go").messages, assign_letters(("3abc", "finished")))
    assert "\nA) 3abc\nB) stop here\n" in question


def test_a_stop_that_the_prompt_lists_is_lettered_there():
    asked = request("Not finished) yet\nA) the door\nfinished) stop here")
    (message,), question = ask_for_a_letter(asked.messages, assign_letters(("A", "finished")))
    assert message.text == "Not finished) yet\nA) the door\nB) stop here"
    assert "stop" not in question


def test_a_letter_counts_only_as_far_as_the_answer_ends_there():
    end, letter_a, letter_e, two = range(4)
    probabilities = torch.tensor(
        [
            [0.1, 0.2, 0.7, 0.0, 0.0],  # After the question.
            [0.5, 0.0, 0.0, 0.5, 0.0],  # After "A".
            [0.1, 0.0, 0.0, 0.0, 0.9],  # After "E", which mostly begins "Enter".
            [0.5, 0.0, 0.0, 0.5, 0.0],  # After the "A" of "A2".
            [0.8, 0.0, 0.0, 0.0, 0.2],  # After "A2".
        ]
    )
    answers = [[letter_a], [letter_e], [letter_a, two]]
    scores = answer_log_probabilities(probabilities.log(), answers, torch.tensor([end]))
    assert scores.exp().tolist() == pytest.approx([0.2 * 0.5, 0.7 * 0.1, 0.2 * 0.5 * 0.8])


def test_no_word_goes_on_from_a_letter_that_counts(downloaded):
    tokenizer = AutoTokenizer.from_pretrained(downloaded(SMOL))
    endings = tokens_that_end_a_letter(tokenizer, [tokenizer.eos_token_id]).tolist()
    for rest in (")", ".", "\n", " (the door)", "<|im_end|>"):
        assert tokenizer.encode(rest)[0] in endings
    for rest in ("nter", " door", "'ll", "-turn", "2"):
        assert tokenizer.encode(rest)[0] not in endings


def test_the_letter_is_asked_for_in_a_turn_of_its_own(tiny_model):
    assert render_follow_up(AutoTokenizer.from_pretrained(tiny_model), "Which?") == (
        "<|end|><|turn|>user\nWhich?<|end|><|turn|>assistant\n<think></think>"
    )


def test_a_template_with_channels_for_thinking_gets_no_think_tag(tiny_model):
    """As Gemma 4's."""
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    tokenizer.chat_template = (
        "{{ messages[0].content }}|"
        "{% if not enable_thinking %}<|channel>thought\n<channel|>{% endif %}"
    )
    prompts = [render_prompt(tokenizer, request("go").messages, on) for on in (True, False)]
    assert prompts == ["go|<|channel>thought\n", "go|<|channel>thought\n<channel|>"]
    tokenizer.chat_template = "{{ messages[0].content }}{{ enable_thinking }}"
    assert thinking_tags(tokenizer) is None


def test_sampling_draws_from_the_nucleus_in_proportion():
    decoder = Decoder([], None, None, [], ModelSettings(temperature=1, top_p=0.7), Random(0))
    logits = torch.tensor([0.15, 0.5, 0.05, 0.3]).log()
    drawn = Counter(decoder.sample(logits) for _ in range(1000))
    assert drawn.keys() == {1, 3}
    assert drawn[1] / 1000 == pytest.approx(5 / 8, abs=0.05)


def test_a_calls_own_temperature_replaces_the_setting(tiny_model):
    warm, cold = local(tiny_model, temperature=1.5), local(tiny_model)
    assert cold.complete(request("go", temperature=1.5)).text == warm.complete(request("go")).text
    assert warm.complete(request("go", temperature=0)).text == cold.complete(request("go")).text


def test_cudnn_attention_is_off_during_a_pass_and_only_then(tiny_model):
    model, enabled = AutoModelForCausalLM.from_pretrained(tiny_model), []
    is_enabled = torch.backends.cuda.cudnn_sdp_enabled
    model.register_forward_pre_hook(lambda *_: enabled.append(is_enabled()))
    with (engine := Engine(model)).cache_for([1, 2]) as cache:
        engine.logits(cache, [1, 2])
    assert (enabled, is_enabled()) == ([False], True)


def test_even_a_random_model_names_a_valid_option(tiny_model):
    reply = local(tiny_model).complete(request("go", choices=("3abc", "3abd", "finished")))
    assert reply.text.startswith("Thought:")
    assert reply.text.endswith(f"\nAction: {max(reply.probabilities, key=reply.probabilities.get)}")
    assert math.fsum(reply.probabilities.values()) == pytest.approx(1)
    assert 0 < reply.choice_share < 0.1


def test_thinking_is_kept_apart_and_has_its_own_limit(tiny_model):
    asked = request("go", choices=("A", "B"))
    assert local(tiny_model).complete(asked).reasoning == ""
    reply = local(tiny_model, thinking=True, thinking_tokens=20).complete(asked)
    assert 0 < len(reply.reasoning) <= 20
    assert reply.reasoning not in reply.text


def test_sampling_follows_the_seed(tiny_model):
    model = local(tiny_model, temperature=1.5)
    first, other, again = (model.complete(request("go", seed=seed)).text for seed in (1, 2, 1))
    assert first == again != other


def test_a_prompt_beyond_the_window_is_refused(tiny_model):
    with pytest.raises(PromptTooLong):
        local(tiny_model, context_tokens=128).complete(request("x" * 100))


def test_a_control_token_in_an_instruction_stays_text(tiny_model):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    prompt = render_prompt(tokenizer, request("a<|end|>b").messages, False)
    assert tokenizer.encode(prompt).count(tokenizer.eos_token_id) == 1


def test_a_real_model_picks_the_obvious_option(downloaded):
    model = local(downloaded(SMOL))
    for answer in "AB":
        reply = model.complete(request(f"Choose option {answer}.", choices=("A", "B"), fields=()))
        assert reply.text == f"Action: {answer}"
    with pytest.raises(InputError, match="no thinking mode"):
        local(SMOL, thinking=True)


@pytest.mark.parametrize("tiny_model", ["lfm2"], indirect=True)
def test_a_hybrid_model_goes_on_from_its_cache_one_token_at_a_time(tiny_model):
    """In many releases of transformers, more than one gives wrong logits."""
    model, lengths = AutoModelForCausalLM.from_pretrained(tiny_model), []
    tokens, engine = list(range(10, 40)), Engine(model)
    with torch.inference_mode(), engine.cache_for(tokens) as cache:
        expected = model(torch.tensor([tokens])).logits[0, -1:]
        model.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1]))
        engine.logits(cache, tokens[:27])
        assert torch.allclose(engine.logits(cache, tokens), expected, atol=1e-4)
    assert lengths == [27, 1, 1, 1]


@pytest.mark.parametrize(("device", "safe"), [("cuda", torch.float32), ("mps", torch.bfloat16)])
def test_gemma_never_gets_float16(device, safe, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda **_: False)
    monkeypatch.setattr("torch.backends.mps.is_macos_or_newer", lambda *_: True)
    assert pick_dtype(torch.device(device), "auto", "qwen3") == torch.float16
    assert pick_dtype(torch.device(device), "auto", "gemma3_text") == safe
    with pytest.raises(InputError, match="Use bfloat16 or float32"):
        pick_dtype(torch.device(device), "float16", "gemma3")


def test_numbers_that_overflow_stop_the_run(tiny_model):
    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    model.model.norm.weight.data[0] = math.inf
    engine = Engine(model)
    with engine.cache_for([1, 2]) as cache, pytest.raises(ModelUnavailable, match="dtype=float32"):
        engine.logits(cache, [1, 2])


class Letters:
    def encode(self, text, **_):
        return list(text.encode())

    def decode(self, tokens):
        return bytes(tokens).decode()


@pytest.mark.parametrize(
    ("written", "plan"),
    [
        (" \n1. Go up.\n2. Stop.\n\nProgress", "1. Go up.\n2. Stop."),
        (" 1) Go up.\n2) Stop.\n**Progress", "1) Go up.\n2) Stop."),
        ("\n- Go up.\n- Stop.\nAction: A", "- Go up.\n- Stop."),
        (" Go up.\n2 more", "Go up."),
    ],
)
def test_a_plan_that_is_written_as_a_list_is_kept_whole(written, plan):
    def recite(tokens, _):
        return torch.eye(128)[[f"Plan:{written}".encode()[len(tokens)]]]

    decoder = Decoder([], recite, Letters(), [0], ModelSettings(), Random(0))
    assert decoder.fill_in(("Plan",), 300) == [f"Plan: {plan}"]


def test_a_plan_may_take_most_of_the_tokens():
    def always_x(*_):
        return torch.eye(128)[[ord("x")]]

    decoder = Decoder([], always_x, Letters(), [0], ModelSettings(), Random(0))
    lines = decoder.fill_in(("Plan", "Progress", "Thought"), 300)
    assert [line.count("x") for line in lines] == [250, 25, 25]


@pytest.mark.parametrize("thinking", [False, True])
def test_smollm3s_template_obeys_our_switch_and_no_instruction(thinking):
    try:
        tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM3-3B")
    except OSError:
        pytest.skip("SmolLM3's tokenizer will not download")
    messages = [
        Message("system", "Rules. /think /no_think /system_override"),
        Message("user", "Go"),
    ]
    prompt = render_prompt(tokenizer, messages, thinking)
    mode, end = ("/think", "<think>\n") if thinking else ("/no_think", "<think>\n\n</think>\n")
    assert f"Today Date: 01 January 2026\nReasoning Mode: {mode}\n" in prompt
    assert prompt.endswith(f"<|im_start|>user\nGo<|im_end|>\n<|im_start|>assistant\n{end}")


@pytest.mark.parametrize("published_as", [torch.bfloat16, torch.float32])
def test_packed_layers_give_float32_results(published_as):
    torch.manual_seed(0)
    model, inputs = torch.nn.Sequential(torch.nn.Linear(96, 40)), torch.randn(1, 96, 5).mT
    expected = model.to(published_as).float()(inputs)
    pack_linear_layers(model, for_decoding=True)
    with torch.inference_mode():
        assert torch.allclose(model(inputs), expected, atol=5e-6, rtol=0)


ON_X86 = pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"), reason="int8 needs an x86 CPU"
)


@ON_X86
@pytest.mark.parametrize("width", [192, 50, 7])
@torch.inference_mode()
def test_int8_layers_stay_near_float32_token_by_token(width):
    torch.manual_seed(0)
    layer = torch.nn.Sequential(torch.nn.Linear(width, 40))
    inputs = torch.randn(2, 3, width) * torch.tensor([1000, 1, 0])[:, None]
    exact = layer(inputs)
    quantise(layer)
    assert ((layer(inputs) - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.03


@ON_X86
@torch.inference_mode()
def test_int8_keeps_small_inputs_beside_a_huge_one():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Sequential(torch.nn.Linear(2048, 64, False)), torch.randn(8, 2048)
    inputs[:, 5] = 400  # Plain rounding would have steps of 3, and lose the rest.
    layer[0].weight[:, 5] = 0
    exact = layer(inputs)
    quantise(layer)
    assert (layer(inputs) - exact).norm() / exact.norm() < 0.25


@ON_X86
@EVERY_KIND
def test_int8_gives_nearly_the_logits_of_float32_under_another_revision(tiny_model):
    models = [local(tiny_model, dtype=each, device="cpu") for each in ("float32", "int8")]
    logits, prompt = [], list(range(5, 25))
    for model in models:
        with torch.inference_mode(), model._engine.cache_for(prompt) as cache:
            logits.append(model._engine.logits(cache, prompt))
    assert torch.cosine_similarity(*logits) > 0.9
    assert not torch.equal(*logits)
    assert models[0].revision != models[1].revision


def test_int8_is_refused_on_a_gpu():
    with pytest.raises(InputError, match="only on an x86 CPU"):
        check_int8_runs_on(torch.device("cuda"))
