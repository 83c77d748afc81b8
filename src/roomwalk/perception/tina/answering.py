"""Answers to questions about a picture. Importing this loads neither torch nor Pillow."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Protocol

from roomwalk.extras import require_extra
from roomwalk.llm.chat import ChatModel, Message, Request
from roomwalk.llm.server.providers import PROVIDERS
from roomwalk.perception.tina.captions import prompt

if TYPE_CHECKING:
    from roomwalk.tours.photos import Pixels

DEFAULT_ANSWERER = "hf/Salesforce/blip-vqa-base"


class Answerer(Protocol):
    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        """A short answer to each question about a JPEG. Safe to call from several threads."""


def load_answerer(name: str, device: str = "auto") -> Answerer:
    """A model that runs in this process. For one that `is_served`, see `ServedModel`."""
    require_extra("vision", f"The model {name!r}")
    from roomwalk.perception.tina.loading import model_type
    from roomwalk.perception.tina.vision_language import BlipVqa, VisionLanguageModel

    if model_type(name) == "blip":
        return BlipVqa(name, device)
    return VisionLanguageModel(name, device)


def is_served(name: str) -> bool:
    """A name with no provider is taken for one on the Hugging Face hub, or a folder."""
    return name.partition("/")[0] in PROVIDERS


class ServedModel:
    """A vision model behind an OpenAI-compatible server."""

    def __init__(self, model: ChatModel) -> None:
        self._model = model

    def caption(self, views: Sequence["Pixels"], max_tokens: int) -> list[str]:
        """`max_tokens` is not passed on: a thinking model would use it up before it answered."""
        from roomwalk.tours.photos import to_jpeg

        with ThreadPoolExecutor(len(views)) as pool:
            texts = [prompt("served_caption")] * len(views)
            return list(pool.map(self._ask, map(to_jpeg, views), texts))

    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        return [self._ask(image, prompt("question", question=question)) for question in questions]

    def _ask(self, image: bytes, text: str) -> str:
        reply = self._model.complete(Request((Message("user", text, (image,)),)))
        return " ".join(reply.text.split())
