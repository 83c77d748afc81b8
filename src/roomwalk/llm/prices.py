"""What a model costs: the user's prices, or those of the table that `genai-prices` ships."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from roomwalk.errors import InputError
from roomwalk.llm.backends import server_address
from roomwalk.llm.settings import Prices

# Our names for the providers that charge, and the table's.
_TABLE_IDS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "deepseek": "deepseek",
    "gemini": "google",
    "openrouter": "openrouter",
}
_LARGEST_RATIO = 100


def find_prices(name: str, base_url: str | None = None, given: Prices | None = None) -> Prices:
    """The prices of the model `PROVIDER/NAME`. They are None where nobody knows them.

    `given` are the user's, and win, unless a provider's own address shows them to be far off.
    """
    given = Prices.model_validate(given.model_dump(include={*Prices.model_fields}) if given else {})
    address = server_address(name, base_url)
    if address is None:
        return Prices(price_in=0, price_out=0) if given.price_in is None else given
    provider, _, model = name.partition("/")
    listed = _listed_prices(model, provider_api_url=address)
    if given.price_in is not None:
        if listed:
            _refuse_far_off(name, given, listed)
        return given
    if listed is None and provider in _TABLE_IDS:  # A gateway usually passes the prices on.
        listed = _listed_prices(model, provider_id=_TABLE_IDS[provider])
    return listed or given


def _refuse_far_off(name: str, given: Prices, listed: Prices) -> None:
    for setting in Prices.model_fields:
        ours, theirs = getattr(given, setting), getattr(listed, setting)
        if ours and theirs and round(max(ours / theirs, theirs / ours), 6) >= _LARGEST_RATIO:
            raise InputError(
                f"Setting {setting}={ours:g}: the list price of {name} is {theirs:g} dollars "
                "for a million tokens. Give prices for a million tokens, or leave them out."
            )


@cache
def _listed_prices(model: str, **provider: Any) -> Prices | None:
    """Where the price changes with the time of day, the highest, so that a budget holds."""
    from genai_prices import Usage, calc_price

    today = datetime.now(UTC)
    try:
        by_hour = [
            calc_price(Usage(), model, genai_request_timestamp=today.replace(hour=hour), **provider)
            for hour in range(24)
        ]
    except LookupError:
        return None
    rates = max((found.model_price for found in by_hour), key=lambda p: _rate(p.input_mtok) or 0)
    price_in, price_out = _rate(rates.input_mtok), _rate(rates.output_mtok)
    if price_in is None and price_out is None:
        return None
    return Prices(
        price_in=price_in or 0, price_out=price_out or 0, price_prefix=_rate(rates.cache_read_mtok)
    )


def _rate(price: Any) -> float | None:
    """Of a price in tiers, the first: the next begins far beyond the length of our prompts."""
    return None if price is None else float(getattr(price, "base", price))
