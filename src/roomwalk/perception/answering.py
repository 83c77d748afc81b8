"""Answers to questions about a picture. Importing this loads neither torch nor Pillow."""

from collections.abc import Sequence
from typing import Protocol

from roomwalk.perception.extra import require_vision

DEFAULT_ANSWERER = "hf/Salesforce/blip-vqa-base"


class Answerer(Protocol):
    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        """A short answer to each question about a JPEG. Safe to call from several threads."""


def load_answerer(name: str, base_url: str | None = None, device: str = "auto") -> Answerer:
    """`hf/NAME` runs in this process; `openai/NAME` is a vision model behind a server."""
    require_vision()
    from roomwalk.perception.models.blip_vqa import BlipVqa

    return BlipVqa(name.removeprefix("hf/"), device)
