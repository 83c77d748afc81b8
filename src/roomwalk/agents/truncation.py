"""Fitting a prompt into the model's context window by leaving out what matters least."""

from collections.abc import Callable
from typing import TypeVar

from roomwalk.llm.chat import PromptTooLong

T = TypeVar("T")


class Truncation:
    """What one episode's prompts leave out. It only grows, so their prefix stays cached."""

    def __init__(self, exemplars: int = 0) -> None:
        self._exemplars_offered = exemplars
        self.exemplars = exemplars
        """How many of the exemplars, best first, are still shown."""
        self.forgotten = 0
        """How many of the oldest steps are left out."""

    def fit(self, attempt: Callable[[], T], history_length: int) -> T:
        """Call `attempt` until its prompt fits: exemplars go first, then old history."""
        while True:
            try:
                return attempt()
            except PromptTooLong:
                if self.exemplars:
                    self.exemplars -= 1
                elif self.forgotten < history_length:
                    self.forgotten += (history_length - self.forgotten + 1) // 2
                else:
                    raise

    @property
    def warnings(self) -> list[str]:
        counts = {
            "exemplars": self._exemplars_offered - self.exemplars,
            "oldest steps": self.forgotten,
        }
        shed = " and ".join(f"{count} of its {name}" for name, count in counts.items() if count)
        return [f"The prompt was too long for the model, so it left out {shed}."] if shed else []
