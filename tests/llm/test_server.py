import socket
import time
from contextlib import suppress

import pytest

import roomwalk
from roomwalk.errors import InputError
from roomwalk.llm.backends import load_model
from roomwalk.llm.budget import Budget, BudgetSpent
from roomwalk.llm.chat import Message, ModelFault, ModelUnavailable, PromptTooLong, Request, Usage
from roomwalk.llm.server.client import LARGEST_REPLY, Throttle
from roomwalk.llm.server.protocol import read_usage
from roomwalk.llm.settings import ModelSettings, Prices
from tests.scripted_server import Raw, ScriptedServer, completion, error, in_turn

HELLO = Request((Message("user", "hello"),), choices=("A", "finished"), seed=7)


def gemini_429(quota, message="", **more):
    details = [{"violations": [{"quotaId": quota}]}, more]
    return Raw(429, [error(429, message, details=details).body])


def ask(script, request=HELLO, provider="openai", **settings):
    with ScriptedServer(script) as server:
        model = load_model(f"{provider}/m", ModelSettings(cache=False, **settings), server.url)
        return model.complete(request), server


def paid_for(script, limit=None, **settings):
    """What a budget is charged for one call, however it ends, and how many requests were sent."""
    budget = Budget(limit)
    with ScriptedServer(script) as server:
        model = load_model("openai/m", ModelSettings(cache=False, **settings), server.url)
        metered = budget.meter(model, "m", Prices(price_in=0, price_out=1000))
        with suppress(ModelFault, ModelUnavailable, BudgetSpent):
            metered.complete(Request((Message("user", "x" * 30),)))
        return budget.usage, len(server.requests)


def test_the_request_carries_the_settings_and_the_choices():
    _, server = ask(in_turn("ok"), temperature=0.5, max_tokens=40)
    (body,) = server.requests
    assert (body["model"], body["temperature"], body["max_tokens"], body["seed"]) == (
        "m",
        0.5,
        40,
        7,
    )
    properties = body["response_format"]["json_schema"]["schema"]["properties"]
    assert list(properties) == ["1_thought", "action"]
    assert properties["action"]["enum"] == ["A", "finished"]


@pytest.mark.parametrize(
    ("provider", "thinking", "switch"),
    [
        ("vllm", False, {"chat_template_kwargs": {"enable_thinking": False}}),
        ("llamacpp", True, {"chat_template_kwargs": {"enable_thinking": True}, "temperature": 0.6}),
        ("ollama", False, {"reasoning_effort": "none"}),
        ("openrouter", False, {"reasoning": {"effort": "none"}}),
    ],
)
def test_each_server_gets_its_own_thinking_switch(provider, thinking, switch):
    _, server = ask(in_turn("ok"), provider=provider, thinking=thinking)
    assert switch.items() <= server.requests[0].items()


@pytest.mark.parametrize(
    "response",
    [
        completion("ok", reasoning="hm"),
        completion("ok", reasoning_content="hm"),
        completion("<think>hm</think>\nok"),
        completion("hm</think>ok"),
    ],
)
def test_reasoning_is_found_wherever_a_server_puts_it(response):
    reply, _ = ask(in_turn(response))
    assert (reply.text, reply.reasoning, reply.usage) == ("ok", "hm", Usage(1, uncounted_calls=1))


@pytest.mark.parametrize(
    "fault",
    [
        error(500),
        error(429, code="rate_limit_exceeded"),
        error(500, "Context size has been exceeded"),
        Raw(0),
        Raw(200, {"choices": []}),
        Raw(200, {"error": {"code": 502, "message": "provider down"}}),
        Raw(200, "<html>gateway</html>"),
        Raw(200, "<html>gateway</html>", {"Content-Type": "text/html"}),
        completion(None),
        completion(""),
        completion(" \n", reasoning="hm"),
        Raw(200, "[" * 100_000),
    ],
)
def test_a_temporary_failure_is_retried_with_growing_pauses(fault, waits):
    reply, _ = ask(in_turn(fault, fault, "ok"))
    assert reply.text == "ok"
    assert 0 < waits[0] < waits[1]


def test_a_time_out_is_retried(waits):
    delays = [0, 1.5]
    reply, _ = ask(lambda _: time.sleep(delays.pop() if delays else 0) or "ok", timeout=0.5)
    assert reply.text == "ok"
    assert waits


def test_retry_after_is_honoured_and_retries_run_out(waits):
    with pytest.raises(ModelFault):
        ask(in_turn(error(429, headers={"Retry-After": "200"})), retries=2)
    assert waits == [200, 200]


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        (error(401), "Check OPENAI_API_KEY"),
        (Raw(400, [error(400, "Please pass a valid API key").body]), "Check OPENAI_API_KEY"),
        (error(400, "Your credit balance is too low to access the Anthropic API."), "Add credit"),
        (error(404, "model 'm' not found"), "ollama pull m$"),
        (error(404, 'model "m" not found, try pulling it first'), "ollama pull m$"),
        (Raw(404, "404 page not found"), "ends in /v1"),
        (error(404), "Check --model"),
        (error(429, type="insufficient_quota"), "Add credit"),
        (gemini_429("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "tomorrow"),
        (
            error(400, "max_tokens=300 cannot be greater than max_model_len=max_total_tokens=256."),
            "Lower max_tokens",
        ),
        (Raw(200, {"error": {"code": 402}}), "Add credit"),
        (Raw(200, {"error": "Unexpected endpoint or method."}), "ends in /v1"),
    ],
)
def test_a_lasting_failure_stops_at_once_with_the_fix(fault, fix, waits):
    with pytest.raises(ModelUnavailable, match=fix):
        ask(in_turn(fault))
    assert waits == []


def test_a_dead_server_stops_at_once(waits):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, and not listening.
        model = load_model("openai/m", base_url=f"http://127.0.0.1:{ours.getsockname()[1]}/v1")
        with pytest.raises(ModelUnavailable, match="Start it"):
            model.complete(HELLO)
    assert waits == []


@pytest.mark.parametrize(
    "fault",
    [
        error(400, code="context_length_exceeded"),
        error(400, "This model's maximum context length is 4096 tokens; lower max_tokens"),
        error(400, type="exceed_context_size_error"),
        error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        error(400, "The input token count exceeds the maximum number of tokens allowed 8."),
        Raw(400, {"error": "n_keep: 5000 >= n_ctx: 4096"}),
        error(400, "Provider returned error", metadata={"raw": "over the context length"}),
        completion("ok", usage={"prompt_tokens": 2048}),
        error(429, "Request too large for m on tokens per min (TPM): Limit 30, Requested 40."),
    ],
)
def test_each_way_of_refusing_or_cutting_a_long_prompt_is_known(fault):
    with pytest.raises(PromptTooLong):
        ask(in_turn(fault), Request((Message("user", "word " * 4000),)))


def test_refused_parameters_are_dropped_once_and_for_all():
    def picky(body):
        refused = body.keys() & {
            "max_tokens",
            "temperature",
            "response_format",
            "chat_template_kwargs",
        }
        return error(400, f"Unsupported parameter: {min(refused)}") if refused else "ok"

    with ScriptedServer(picky) as server:
        model = load_model("openai/m", ModelSettings(cache=False), server.url)
        replies = [model.complete(HELLO) for _ in range(2)]
    for reply in replies:
        assert (reply.text, reply.overridden) == ("ok", {"temperature": None, "constrain": False})
    assert len(server.requests) == 6
    assert server.requests[-1]["max_completion_tokens"] == 300


def test_a_model_that_thinks_its_budget_away_is_given_more():
    reply, server = ask(in_turn(completion(None, "length"), "ok"))
    assert reply.text == "ok"
    assert [body["max_tokens"] for body in server.requests] == [300, 4396]
    counts = {"prompt_tokens": 7, "completion_tokens": 300}
    script = in_turn(completion(None, "length", counts), error(401))
    assert paid_for(script) == (Usage(1, 7, 300), 2)


def test_a_key_goes_only_to_its_own_provider_and_into_no_message(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    assert ask(in_turn("ok"), provider="vllm")[1].keys == {"Bearer none"}
    with pytest.raises(ModelUnavailable, match=r"bad \[key\]"):
        ask(in_turn(error(401, "bad sk-secret")))


def test_openai_itself_needs_a_key_before_anything_is_sent():
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        load_model("openai/m")


def test_overload_halves_the_requests_in_flight():
    from concurrent.futures import ThreadPoolExecutor
    from contextlib import ExitStack

    throttle, inside, peaks = Throttle(), [], []
    with ExitStack() as busy:
        for _ in range(5):
            busy.enter_context(throttle.slot())
        throttle.overloaded()  # The sixth was refused.

    def request(_):
        with throttle.slot():
            inside.append(None)
            peaks.append(len(inside))
            time.sleep(0.01)
            inside.pop()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(request, range(24)))
    assert max(peaks) <= 3


def test_a_billed_reply_with_no_answer_is_counted(waits):
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    script = in_turn(completion(None, usage=usage), completion("ok", usage=usage))
    assert paid_for(script) == (Usage(2, 20, 10), 2)


@pytest.mark.parametrize(
    "lost",
    [
        Raw(0),
        Raw(200, '{"choices": [{"mess'),
        Raw(200, "x" * 99, drip=0.02),
        error(504),
        completion(""),
    ],
    ids=["dropped", "broken off", "timed out", "gateway timed out", "empty"],
)
def test_a_lost_reply_counts_as_its_prompt_and_the_longest_reply(lost, waits):
    settings = {"max_tokens": 100, "timeout": 0.5}  # Each request may then cost 10 cents.
    assert paid_for(in_turn(lost), retries=1, **settings) == (Usage(2, 20, 200), 2)
    assert paid_for(in_turn(lost), limit=0.25, **settings) == (Usage(3, 30, 300), 3)


@pytest.mark.parametrize("refusal", [error(429), error(503), error(400), error(401)])
def test_a_request_that_was_turned_away_costs_nothing(refusal, waits):
    assert paid_for(in_turn(refusal), retries=1)[0] == Usage()


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        ({"message": "Please retry in 45.5s."}, 45.5),
        ({"message": "Please retry in 250ms."}, 0.25),
        ({"retryDelay": "7s"}, 7),
    ],
)
def test_geminis_wait_is_read_from_the_body(said, seconds, waits):
    ask(in_turn(gemini_429("GenerateRequestsPerMinutePerProjectPerModel", **said), "ok"))
    assert waits == [seconds]


@pytest.mark.parametrize("reason", ["content_filter", "content_filter: PROHIBITED_CONTENT"])
def test_a_filtered_reply_is_paid_for_and_not_asked_for_again(reason, waits):
    filtered = completion("Thought: I", reason, {"prompt_tokens": 7, "completion_tokens": 2})
    with pytest.raises(ModelFault, match="content filter"):
        ask(in_turn(filtered))
    assert paid_for(in_turn(filtered)) == (Usage(1, 7, 2), 1)


@pytest.mark.parametrize(
    ("chosen", "kept"),
    [
        ({"temperature": 0.3}, {"temperature": 0.3}),
        ({"top_p": 0.5, "thinking": True}, {"top_p": 0.5}),
    ],
)
def test_of_temperature_and_top_p_the_users_is_kept(chosen, kept):
    both = error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    _, server = ask(in_turn(both, "ok"), **chosen)
    assert {k: v for k, v in server.requests[1].items() if k in ("temperature", "top_p")} == kept


def test_a_calls_own_temperature_is_sent():
    _, server = ask(in_turn("ok"), Request(HELLO.messages, temperature=0.7))
    assert (server.requests[0]["temperature"], server.requests[0]["top_p"]) == (0.7, 0.95)


@pytest.mark.parametrize(
    ("provider", "is_openais_address", "is_sent"),
    [
        ("openai", True, True),
        ("openai", False, False),
        ("deepseek", True, False),
        ("vllm", False, False),
    ],
)
def test_openais_headers_go_only_to_its_address_and_replace_no_key(
    provider, is_openais_address, is_sent, monkeypatch
):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret\nAuthorization: Bearer other")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-1")
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "own")
    with ScriptedServer(in_turn("ok")) as server:
        if is_openais_address:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        load_model(f"{provider}/m", base_url=server.url).complete(HELLO)
    names = ("x-gateway", "openai-organization", "openai-project")
    assert [name in server.last_headers for name in names] == [is_sent] * 3
    assert server.keys == {"Bearer own"}


def test_a_redirect_takes_the_prompt_nowhere():
    with ScriptedServer(in_turn("ok")) as other, pytest.raises(ModelUnavailable, match=other.url):
        ask(in_turn(Raw(307, "", {"Location": f"{other.url}/chat/completions"})))
    assert other.requests == []


def test_a_server_that_only_apologises_stops_the_run_and_leaves_nothing_behind(cli):
    flags = ("run", "--agent", "navgpt", "--limit", 2, "--out", "run")
    with ScriptedServer(in_turn("Service temporarily unavailable")) as server:
        stopped = cli(*flags, *server.flags)
        server.script = in_turn("Action: finished")
        assert cli(*flags, *server.flags).status == 0
    assert stopped.status == 1
    assert "no valid action" in stopped.err
    assert "Service temporarily unavailable" in stopped.err
    assert [episode.end for episode in roomwalk.Run("run").episodes()] == ["finished"] * 2


@pytest.mark.parametrize(("invalid", "stored"), [(2, 8), (5, 1)])
def test_a_few_invalid_episodes_are_scored_and_an_outage_is_not(cli, invalid, stored):
    script = in_turn("Action: finished", *["Hm."] * 3 * invalid, "Action: finished")
    with ScriptedServer(script) as server:
        cli(
            "run",
            "--agent",
            "navgpt",
            "--limit",
            8,
            "--concurrency",
            1,
            "--out",
            "run",
            *server.flags,
        )
    ends = [episode.end for episode in roomwalk.Run("run").episodes()]
    assert (len(ends), ends.count("finished")) == (stored, max(1, stored - invalid))


def test_reasoning_that_was_cut_before_its_closing_tag_is_no_answer():
    reply, _ = ask(in_turn(completion("Action: A might", "length")), thinking=True)
    assert (reply.text, reply.reasoning) == ("", "Action: A might")


UNCOUNTED = Usage(1, uncounted_calls=1)


@pytest.mark.parametrize(
    ("read", "written", "more", "usage"),
    [
        (20.0, 5.0, {}, Usage(1, 20, 5)),
        (9, 3, {"total_tokens": 105}, Usage(1, 9, 96)),  # Gemini's thinking.
        (20, None, {"total_tokens": 25}, Usage(1, 20, 5)),
        (None, 5, {"total_tokens": 25}, Usage(1, 20, 5)),
        (20, 5, {"prompt_tokens_details": {"cached_tokens": 8}}, Usage(1, 20, 5, 8)),
        (20, 5, {"prompt_cache_hit_tokens": 8}, Usage(1, 20, 5, 8)),
        (20, 5, {"prompt_tokens_details": {"cached_tokens": 900}}, Usage(1, 20, 5)),
        (20, 5, {"prompt_tokens_details": {"cached_tokens": -1}}, Usage(1, 20, 5)),
        (None, None, {"total_tokens": 25}, UNCOUNTED),
        *[
            (*pair, {}, UNCOUNTED)
            for bad in (0, -7, None, True, 2.5, "many", 10**400, float("nan"))
            for pair in ((bad, 5), (20, bad))
        ],
    ],
    ids=lambda value: str(value)[:12],
)
def test_token_counts_are_right_or_unknown(read, written, more, usage):
    counts = {"prompt_tokens": read, "completion_tokens": written, **more}
    assert read_usage({"usage": counts}) == usage


def test_counts_of_zero_do_not_defeat_a_budget(cli):
    free = completion("Action: finished", usage={"prompt_tokens": 0, "completion_tokens": 0})
    prices = ("--set", "price_in=1", "--set", "price_out=1", "--budget", 1, "--concurrency", 1)
    with ScriptedServer(in_turn(free)) as server:
        result = cli("run", "--agent", "navgpt", *server.flags, *prices, "--out", "run")
    assert "--budget cannot be kept" in result.err
    assert len(server.requests) == 10


def test_empty_replies_are_an_error_and_not_the_agents_failure(play, waits):
    with ScriptedServer(in_turn(completion(""))) as server:
        record = play(agent="navgpt", settings={"retries": 1}, **server.arguments)
    assert (record.end, record.metrics, len(server.requests)) == ("error", None, 2)
    assert "no answer" in record.error


@pytest.mark.parametrize("drip", [0.05, 0.002], ids=["in the headers", "in the body"])
def test_the_timeout_bounds_a_reply_that_drips(drip):
    slow = Raw(200, completion("ok" * 500).body, drip=drip)
    with pytest.raises(ModelFault, match=r"timeout=0\.3 s"):
        ask(in_turn(slow), timeout=0.3, retries=0)


@pytest.mark.parametrize("status", [200, 500])
def test_a_huge_reply_is_refused_at_once(status, waits):
    with pytest.raises(ModelFault, match="limit of 4 MB"):
        ask(in_turn(Raw(status, completion("x" * LARGEST_REPLY).body)))
    assert waits == []


def test_a_refusal_is_about_the_field_that_it_names_first():
    refusal = error(400, "unknown field `seed`, expected one of `temperature`, `max_tokens`")
    _, server = ask(in_turn(refusal, "ok"))
    assert server.requests[0].keys() - server.requests[1].keys() == {"seed"}


def test_a_local_model_without_the_extra_names_the_install(monkeypatch):
    monkeypatch.setattr("roomwalk.extras.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"'hf/any' needs the local extra.*\.\[local\]"):
        load_model("hf/any")
