"""Answers to questions about a picture. Importing this loads neither torch nor Pillow."""

from collections.abc import Sequence
from typing import Protocol

from roomwalk.llm.backends import load_model
from roomwalk.perception.extra import require_vision
from roomwalk.perception.models.served import ServedModel, is_served

DEFAULT_ANSWERER = "hf/Salesforce/blip-vqa-base"


class Answerer(Protocol):
    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        """A short answer to each question about a JPEG. Safe to call from several threads."""


def load_answerer(name: str, base_url: str | None = None, device: str = "auto") -> Answerer:
    """`hf/NAME` runs in this process; `openai/NAME` is a vision model behind a server."""
    require_vision()
    if is_served(name):
        return ServedModel(load_model(name, base_url=base_url))
    from roomwalk.perception.models.blip_vqa import BlipVqa
    from roomwalk.perception.models.local import model_type
    from roomwalk.perception.models.vision_language import VisionLanguageModel

    if model_type(name) == "blip":
        return BlipVqa(name, device)
    return VisionLanguageModel(name, device)
