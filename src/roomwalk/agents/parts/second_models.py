"""Models beside an agent's main one: where they are served, and which calls they answer."""

from collections.abc import Mapping

from roomwalk.errors import InputError
from roomwalk.llm.chat import ChatModel, Reply, Request
from roomwalk.llm.server.providers import PROVIDERS


class ModelFor:
    """Marks a setting, in `Annotated`, that names the model for calls with these purposes."""

    def __init__(self, *purposes: str) -> None:
        self.purposes = purposes


class ModelsByPurpose(ChatModel):
    """The main model, together with those that answer for one part each."""

    def __init__(self, main: ChatModel, others: Mapping[str, ChatModel]) -> None:
        self._main, self._others = main, others
        self.concurrency = main.concurrency
        self.revision = "".join(model.revision for model in (main, *others.values()))

    def for_purpose(self, purpose: str) -> ChatModel:
        return self._others.get(purpose, self._main)

    def complete(self, request: Request) -> Reply:
        return self._main.complete(request)


def second_address(
    name: str, own_url: str | None, main_name: str | None, main_url: str | None, setting: str
) -> str | None:
    """A user who gave `--base-url` never has a second model sent to a provider's usual address."""
    provider = name.partition("/")[0]
    if provider not in PROVIDERS:
        return None
    if own_url or not main_url:
        return own_url
    if provider == (main_name or "").partition("/")[0]:
        return main_url
    raise InputError(
        f"{name} has no address of its own, and --base-url is that of {main_name}, which has "
        f"another provider. Add --set {setting}=URL."
    )
