"""No request is sent here: an address only says whose prices apply."""

import genai_prices
import pytest

from roomwalk.errors import InputError
from roomwalk.llm.chat import Usage
from roomwalk.llm.prices import find_prices
from roomwalk.llm.settings import ModelSettings, Prices
from tests.scripted_server import ScriptedServer, completion, in_turn

MINI = "openai/gpt-4o-mini"
LISTED = Prices(price_in=0.15, price_out=0.6, price_prefix=0.075)
GATEWAY = "http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    ("name", "address", "prices"),
    [
        (MINI, None, LISTED),
        (MINI, GATEWAY, LISTED),
        ("openai/no-such-model", None, Prices()),
        ("ollama/gpt-4o-mini", None, Prices()),
        ("hf/any", None, Prices(price_in=0, price_out=0)),
    ],
)
def test_a_known_model_needs_no_prices(name, address, prices):
    assert find_prices(name, address, ModelSettings()) == prices


@pytest.mark.parametrize(
    ("provider", "in_table", "model"),
    [
        ("anthropic", "anthropic", "claude-sonnet-4-5"),
        ("gemini", "google", "gemini-2.5-pro"),
        ("openrouter", "openrouter", "openai/gpt-4o-mini"),
    ],
)
def test_a_cost_is_what_the_table_itself_works_out(provider, in_table, model):
    used = genai_prices.Usage(input_tokens=900, cache_read_tokens=400, output_tokens=70)
    expected = genai_prices.calc_price(used, model, provider_id=in_table).total_price
    cost = find_prices(f"{provider}/{model}").cost(Usage(1, 900, 70, 400))
    assert cost == pytest.approx(float(expected))


@pytest.mark.parametrize("typed", [(0.00015, 0.0006), (0.15, 0.006), (150, 600)])
def test_a_price_a_hundred_times_off_is_refused_only_at_the_providers_address(typed):
    given = Prices(price_in=typed[0], price_out=typed[1])
    with pytest.raises(InputError, match="for a million tokens"):
        find_prices(MINI, None, given)
    assert find_prices(MINI, GATEWAY, given) == given


@pytest.mark.parametrize("typed", [(0, 0), (0.075, 0.3)])
def test_a_free_tier_or_a_discount_is_taken(typed):
    given = Prices(price_in=typed[0], price_out=typed[1])
    assert find_prices(MINI, None, given) == given


def test_a_budget_holds_with_no_prices_given(cli):
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 1}  # 15 cents.
    with ScriptedServer(in_turn(completion("Action: finished", usage=usage))) as server:
        model = ("--model", MINI, "--base-url", server.url, "--concurrency", 1)
        result = cli("run", "--agent", "navgpt", *model, "--budget", 0.4)
    assert (result.status, len(server.requests)) == (1, 3)
    assert "$0.45" in result.err
