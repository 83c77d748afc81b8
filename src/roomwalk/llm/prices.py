"""What tokens cost."""

from typing import Self

from pydantic import Field, model_validator

from roomwalk.llm.chat import Usage
from roomwalk.settings import Settings


class Prices(Settings):
    price_in: float | None = Field(default=None, ge=0)
    """US dollars for a million prompt tokens. Unknown unless you set it; hf/ models cost 0."""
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


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"
