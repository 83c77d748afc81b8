"""A model's settings, prices among them."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from roomwalk.llm.chat import Request, Usage
from roomwalk.settings import Settings


class Prices(Settings):
    price_in: float | None = Field(default=None, ge=0)
    """US dollars for a million prompt tokens. By default a known model's list price; 0 for hf/."""
    price_out: float | None = Field(default=None, ge=0)
    """For a million tokens written, reasoning included."""
    price_prefix: float | None = Field(default=None, ge=0)
    """For a million prompt tokens that the server had cached. By default `price_in`."""

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.price_in is None) != (self.price_out is None):
            raise ValueError("A cost needs both prices. Set price_in and price_out")
        return self

    def cost(self, usage: Usage) -> float | None:
        """None if unknown. A call that reported no tokens is taken to cost the others' mean."""
        if not usage.calls:
            return 0.0
        if self.price_in is None or self.price_out is None:
            return None
        if not (counted := usage.calls - usage.uncounted_calls):
            return None if self.price_in or self.price_out else 0.0
        price_prefix = self.price_in if self.price_prefix is None else self.price_prefix
        per_million = (
            (usage.prompt_tokens - usage.prefix_tokens) * self.price_in
            + usage.prefix_tokens * price_prefix
            + usage.completion_tokens * self.price_out
        )
        return per_million / 1e6 * usage.calls / counted


def total_cost(costs: Iterable[float | None]) -> float | None:
    """None if any of them is unknown."""
    costs = list(costs)
    return None if None in costs else sum(filter(None, costs), 0.0)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


OPERATIONAL = frozenset({"timeout", "retries", "cache", *Prices.model_fields})
"""The settings that shape no reply."""


class ModelSettings(Prices):
    thinking: bool = False
    """Let a reasoning model think before it answers."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """By default 0, or 0.6 with thinking, where greedy decoding makes Qwen3 loop."""
    top_p: float = Field(default=0.95, gt=0, le=1)
    """Nucleus sampling, when the temperature is above 0."""
    max_tokens: int = Field(default=300, ge=1)
    """The longest answer."""
    thinking_tokens: int = Field(default=4096, ge=1)
    """The longest reasoning, on top of `max_tokens`."""
    constrain: bool = True
    """Have the back end keep the action among the valid options, where it can."""
    cache: bool = True
    """Answer a request that was made before from the reply cache."""
    context_tokens: int | None = Field(default=None, ge=64)
    """A context window smaller than the model's own; for a server, the one that it has."""
    device: str = "auto"
    """hf/ only: auto, cpu, cuda, cuda:1 or mps."""
    dtype: Literal["auto", "float32", "bfloat16", "float16", "int8"] = "auto"
    """hf/ only. int8 is for x86 CPUs: faster and smaller, and a little less exact."""
    timeout: float = Field(default=600, gt=0)
    """Servers only: seconds to wait for the whole of one reply."""
    retries: int = Field(default=7, ge=0)
    """Servers only: further tries after a temporary failure."""

    @property
    def sampling_temperature(self) -> float:
        if self.temperature is None:
            return 0.6 if self.thinking else 0.0
        return self.temperature

    def for_request(self, request: Request) -> Self:
        """These settings, with the request's own temperature if it has one."""
        if request.temperature is None:
            return self
        return self.model_copy(update={"temperature": request.temperature})
