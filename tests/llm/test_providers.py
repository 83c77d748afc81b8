"""Loopback servers that behave as each provider's documentation, source or users say it does."""

import json

import pytest

from roomwalk.agents.parts.parsing import labelled_parts
from roomwalk.llm.backends import load_model
from roomwalk.llm.chat import Message, ModelFault, ModelUnavailable, PromptTooLong, Request, Usage
from roomwalk.llm.server.providers import find_endpoint
from roomwalk.llm.settings import ModelSettings
from tests.scripted_server import ScriptedServer, completion, error, in_turn, text_of

STEP = Request((Message("user", 'End with "Action: X".'),), choices=("A", "finished"))
CHOSEN = '{"action": "A"}'


def replies(script, provider="openai", requests=(STEP,), pages=None, **settings):
    with ScriptedServer(script, pages=pages) as server:
        model = load_model(f"{provider}/m", ModelSettings(cache=False, **settings), server.url)
        return [model.complete(each) for each in requests], server.requests


def ollama(read, written):
    counts = {"prompt_tokens": read, "completion_tokens": written}
    response = completion(CHOSEN, usage=counts, reasoning="hm" * (written > 300))
    response.body["system_fingerprint"] = "fp_ollama"
    return in_turn(response)


def window(tokens):
    loaded = [("other:8b", 64), ("m:latest", tokens)]
    return {"/api/ps": {"models": [{"model": m, "context_length": n} for m, n in loaded]}}


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_thinking_that_overruns_ollamas_window_stops_the_run(provider):
    with pytest.raises(ModelUnavailable, match=r"4096-token window.*OLLAMA_CONTEXT_LENGTH"):
        replies(ollama(2000, 2500), provider, pages=window(4096), thinking=True)
    (reply,), _ = replies(ollama(2000, 2500), provider, pages=window(16384), thinking=True)
    assert (reply.text, reply.overridden) == (CHOSEN, {})


def test_a_prompt_that_leaves_no_room_in_the_window_is_too_long():
    for known_by in ({"pages": window(4096)}, {"context_tokens": 4096}):
        with pytest.raises(PromptTooLong) as raised:
            replies(ollama(4000, 200), "ollama", **known_by)
        assert raised.value.usage == Usage(1, 4000, 200)


@pytest.mark.parametrize("read", [2050, 400], ids=["halved", "a message dropped"])
def test_ollamas_cut_of_a_prompt_with_few_words_is_seen(read):
    ids = Request((Message("user", "0f3a9c77e1 " * 1000),))
    with pytest.raises(PromptTooLong):
        replies(ollama(read, 10), "ollama", [ids], window(4096))


def test_a_reply_that_may_have_overrun_a_window_that_ollama_does_not_tell_is_refused():
    with pytest.raises(ModelUnavailable, match="set context_tokens"):
        replies(ollama(2000, 2500), "ollama", thinking=True)
    assert replies(ollama(2000, 2000), "ollama", thinking=True)[0][0].text == CHOSEN


@pytest.mark.parametrize(("name", "wasted"), [("gpt-oss:20b", 0), ("my-own-name", 2)])
def test_gpt_oss_is_asked_for_a_low_level_of_thinking(name, wasted, waits):
    def script(body):
        is_lost = body["reasoning_effort"] == "none" and "response_format" in body
        return completion("") if is_lost else completion(CHOSEN, reasoning="hm")

    with ScriptedServer(script) as server:
        model = load_model(f"ollama/{name}", ModelSettings(cache=False, retries=1), server.url)
        got = [model.complete(STEP) for _ in range(2)]
    assert [(reply.text, reply.overridden) for reply in got] == [(CHOSEN, {"thinking": True})] * 2
    sent = [(body["reasoning_effort"], body["max_tokens"]) for body in server.requests]
    assert sent == [("none", 300)] * wasted + [("low", 4396)] * 2


def test_ollama_refuses_thinking_to_a_model_that_has_none():
    def script(body):
        return error(400, '"m" does not support thinking') if "reasoning_effort" in body else CHOSEN

    assert replies(script, "ollama", thinking=True)[0][0].overridden == {"thinking": False}


def test_vllm_with_no_reasoning_parser_thinks_only_without_a_schema(caplog):
    def script(body):
        return CHOSEN if "response_format" in body else "<think>hm</think>Action: A"

    (first, second), sent = replies(script, "vllm", [STEP] * 2, thinking=True)
    assert ["response_format" in body for body in sent] == [True, False, False]
    for reply in (first, second):
        assert (reply.reasoning, reply.overridden) == ("hm", {"constrain": False})
    assert "JSON" not in text_of(sent[-1])
    assert "--reasoning-parser" in caplog.text


def test_a_switch_that_is_ignored_is_recorded_and_the_schema_stays(caplog):
    got, sent = replies(in_turn(CHOSEN), requests=[STEP] * 2, thinking=True)
    assert [each.overridden for each in got] == [{"thinking": False}] * 2
    assert ["response_format" in body for body in sent] == [True, False, True]
    assert caplog.text.count("did not think") == 1


@pytest.mark.parametrize("thinking", [False, True])
@pytest.mark.parametrize(
    "signs",
    [
        {"reasoning": "hm"},
        {"usage": {"completion_tokens_details": {"reasoning_tokens": 4}}},
        {"usage": {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 20}},
    ],
)
def test_thinking_is_known_by_any_of_its_signs(signs, thinking):
    (reply,), sent = replies(in_turn(completion(CHOSEN, **signs)), thinking=thinking)
    assert (reply.overridden, len(sent)) == ({} if thinking else {"thinking": True}, 1)


@pytest.mark.parametrize("kind", ["enabled", "adaptive"])
def test_anthropic_thinks_by_its_own_switch_and_takes_no_temperature_then(kind):
    def script(body):
        if body["thinking"]["type"] != kind:
            return error(400, '"thinking.type.enabled" is not supported. Use "adaptive"')
        return error(400, "no") if "temperature" in body else "Action: A"

    (reply,), _ = replies(script, "anthropic", thinking=True)
    assert reply.overridden == {"temperature": None, "top_p": None, "constrain": False}


@pytest.mark.parametrize("provider", ["deepseek", "openai"])
def test_deepseek_is_switched_off_though_it_refuses_none(provider):
    def script(body):
        if body.get("reasoning_effort") == "none":
            return error(400, "reasoning_effort: unknown variant `none`, expected one of `high`")
        is_off = body.get("thinking") == {"type": "disabled"}
        return completion(CHOSEN, reasoning_content="" if is_off else "hm")

    (reply,), _ = replies(script, provider)
    assert (reply.reasoning, reply.overridden) == ("", {})


def test_a_known_host_keeps_the_key_of_the_provider_that_was_named():
    provider = find_endpoint("openai", "https://api.anthropic.com/v1/").provider
    assert (provider.thinking_switches, provider.key_variable) == (("thinking",), "OPENAI_API_KEY")


def test_a_400_for_reaching_the_output_cap_is_a_reply_cut_short():
    capped = error(400, "Could not finish: max_tokens or model output limit was reached.")
    (reply,), sent = replies(in_turn(capped, CHOSEN))
    assert reply.text == CHOSEN
    assert [body["max_tokens"] for body in sent] == [300, 4396]
    got, _ = replies(in_turn(capped), requests=[STEP] * 5, thinking=True)
    assert {(each.text, each.cut_short) for each in got} == {("", True)}


def test_a_server_that_sorts_keys_and_cuts_to_the_schema_gives_a_whole_plan_first():
    def script(body):
        properties = body["response_format"]["json_schema"]["schema"]["properties"]
        assert f"JSON with the keys {', '.join(properties)}." in text_of(body)
        written = {key: ("x" * 900)[: each.get("maxLength")] for key, each in properties.items()}
        return json.dumps(written | {"action": "A"}, sort_keys=True)

    asked = Request(STEP.messages, STEP.choices, ("Thought", "New plan", "Progress"))
    (reply,), _ = replies(script, requests=[asked])
    lengths = [(name, len(each)) for name, each in labelled_parts(reply.text).items() if name]
    assert lengths == [("thought", 600), ("new plan", 900), ("progress", 900), ("action", 1)]
    assert reply.overridden == {}


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azures_query_stays_at_the_end_of_the_address(ending):
    with ScriptedServer(in_turn("ok")) as server:
        url = server.url.replace("/v1", f"/openai/deployments/d{ending}?api-version=2024-10-21")
        load_model("openai/m", base_url=url).complete(STEP)
    assert server.paths == {"/openai/deployments/d/chat/completions?api-version=2024-10-21"}


def test_a_moderated_prompt_fails_alone_and_changes_no_later_request(waits):
    flagged = error(403, "m requires moderation.", metadata={"flagged_input": "the temperature"})
    with ScriptedServer(in_turn(*[flagged] * 4, CHOSEN)) as server:
        model = load_model("openrouter/m", base_url=server.url)
        for _ in range(4):
            with pytest.raises(ModelFault, match="content filter"):
                model.complete(STEP)
        assert (model.complete(STEP).overridden, waits) == ({}, [])
