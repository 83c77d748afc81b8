"""A vision model behind an OpenAI-compatible server."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from roomwalk.llm.chat import ChatModel, Message, Request
from roomwalk.llm.server.providers import PROVIDERS
from roomwalk.perception.prompting import prompt

if TYPE_CHECKING:
    from roomwalk.perception.photos import Pixels


def is_served(name: str) -> bool:
    """A name with no provider is taken for one on the Hugging Face hub, or a folder."""
    return name.partition("/")[0] in PROVIDERS


class ServedModel:
    def __init__(self, model: ChatModel) -> None:
        self._model = model

    def caption(self, views: Sequence["Pixels"], max_tokens: int) -> list[str]:
        """`max_tokens` is not passed on: a thinking model would use it up before it answered."""
        from roomwalk.perception.photos import to_jpeg

        with ThreadPoolExecutor(len(views)) as pool:
            texts = [prompt("served_caption")] * len(views)
            return list(pool.map(self._ask, map(to_jpeg, views), texts))

    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        return [self._ask(image, prompt("question", question=each)) for each in questions]

    def _ask(self, image: bytes, text: str) -> str:
        reply = self._model.complete(Request((Message("user", text, (image,)),)))
        return " ".join(reply.text.split())
