import pytest

import roomwalk
from roomwalk.api.run import estimate
from roomwalk.evaluation.estimate import rough_tokens
from roomwalk.llm.backends import load_model
from roomwalk.llm.chat import Message, Request, Usage
from roomwalk.llm.settings import ModelSettings, Prices
from tests.builders import SMOL, FakeModel
from tests.scripted_server import ScriptedServer, completion, reference_walker

PRICES = ("--set", "price_in=10", "--set", "price_out=100")


@pytest.fixture
def server(house):
    """Each call costs 2 cents at those prices."""
    walker = reference_walker(house.split("val_unseen"))
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    with ScriptedServer(lambda body: completion(walker(body), usage=usage)) as running:
        yield running


def test_cost_on_paper():
    prices = Prices(price_in=2, price_out=10, price_prefix=0.5)
    assert prices.cost(Usage(4, 3_000_000, 100_000, 1_000_000)) == pytest.approx(4 + 1 + 0.5)
    assert prices.cost(Usage(4, 1_000_000, uncounted_calls=2)) == pytest.approx(4)
    assert prices.cost(Usage(4, uncounted_calls=4)) is None


def test_a_repeated_run_is_answered_by_the_cache_and_reported_apart(cli, server):
    command = ("run", "--agent", "navgpt", "--limit", 2, *server.flags)
    assert "cost unknown" in cli(*command, "--out", "first").out
    assert "From the reply cache: 10 calls" in cli(*command, *PRICES, "--out", "again").out
    again = roomwalk.Run("again").metrics
    assert (len(server.requests), again.sr, again.cost, again.paid_usage.calls) == (10, 100, 0, 0)
    assert again.full_cost == pytest.approx(10 * 0.02)
    assert again.cached_usage == again.usage == roomwalk.Run("first").metrics.paid_usage
    for number, change in enumerate(
        [("--seed", 1), ("--set", "cache=false"), ("--set", "temperature=1")]
    ):
        cli(*command, *change, "--out", number)
    assert len(server.requests) == 40


def test_all_of_a_request_is_in_the_cache_key():
    message = Message("user", "hi")
    requests = [
        Request((message,)),
        Request((Message("system", "hi"),)),
        Request((Message("user", "hi", (b"jpeg",)),)),
        Request((message,), choices=("A",)),
        Request((message,), choices=("A",), fields=()),
        Request((message,), max_tokens=5),
    ]
    with ScriptedServer(lambda _: "Action: A") as server:
        for name in ("openai/one", "openai/other"):
            model = load_model(name, ModelSettings(), server.url)
            cached = [model.complete(request).from_cache for request in requests * 2]
            assert cached == [False] * 6 + [True] * 6


def test_a_damaged_cache_is_done_without(server, caplog):
    model = load_model("openai/m", ModelSettings(), server.url)
    model._replies._path.write_text("not a database, whatever its name says")
    assert model.complete(Request((Message("user", "hi"),))).text
    assert "Delete the file" in caplog.text


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_budget_stops_the_run_and_a_larger_one_pays_for_nothing_twice(cli, server, concurrency):
    command = (
        "run",
        "--agent",
        "navgpt",
        "--limit",
        4,
        "--concurrency",
        concurrency,
        *server.flags,
        *PRICES,
        "--out",
        "run",
    )
    stopped = cli(*command, "--budget", 0.13)
    assert stopped.status == 1
    assert "raise --budget" in stopped.error
    assert 7 <= len(server.requests) < 7 + concurrency
    assert roomwalk.Run("run").metrics.cost == pytest.approx(0.02 * len(server.requests))
    spent = len(server.requests)
    assert (cli(*command, "--budget", 0.13).status, len(server.requests)) == (1, spent)
    assert cli(*command, "--budget", 5).status == 0
    metrics = roomwalk.Run("run").metrics
    assert len(server.requests) == metrics.usage.calls == metrics.paid_usage.calls
    assert metrics.cost == pytest.approx(0.02 * metrics.usage.calls)


def test_a_budget_needs_prices(cli, server):
    assert "price_in" in cli("run", "--agent", "navgpt", *server.flags, "--budget", 1).error


def test_a_dry_run_sends_and_writes_nothing(cli, server, house, tmp_path):
    result = cli("run", "--agent", "navgpt", *server.flags, *PRICES, "--dry-run", "--out", "run")
    assert f"{sum(len(each.path) for each in house.split('val_unseen'))} calls" in result.out
    assert f"{24 * 15} calls" in result.out
    assert (server.requests, list(tmp_path.iterdir())) == ([], [])
    assert estimate(agent="navgpt", **server.arguments, limit=1).direct_cost is None


def test_the_rough_token_count_is_near_a_real_one(play, r2r, downloaded):
    AutoTokenizer = pytest.importorskip("transformers").AutoTokenizer
    model = FakeModel("Action: finished")
    play(data=r2r, agent="navgpt", model=model)
    real = len(AutoTokenizer.from_pretrained(downloaded(SMOL)).encode(model.prompts()[0]))
    assert rough_tokens(model.prompts()[0]) == pytest.approx(real, rel=0.1)
