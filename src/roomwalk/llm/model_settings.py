"""How a language model is asked, whichever back end serves it."""

from typing import Literal

from pydantic import Field

from roomwalk.llm.prices import Prices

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
    """hf/ only: a context window smaller than the model's own."""
    device: str = "auto"
    """hf/ only: auto, cpu, cuda, cuda:1 or mps."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """hf/ only."""
    timeout: float = Field(default=600, gt=0)
    """Servers only: seconds to wait for one reply."""
    retries: int = Field(default=7, ge=0)
    """Servers only: further tries after a passing fault."""

    @property
    def sampling_temperature(self) -> float:
        if self.temperature is None:
            return 0.6 if self.thinking else 0.0
        return self.temperature
