"""From `PROVIDER/NAME` to a back end."""

from roomwalk.errors import InputError, suggest
from roomwalk.extras import require_extra
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.reply_cache import CachedModel
from roomwalk.llm.server.providers import PROVIDERS, Endpoint, find_endpoint, public_url
from roomwalk.llm.settings import OPERATIONAL, ModelSettings


def load_model(
    name: str, settings: ModelSettings | None = None, base_url: str | None = None
) -> ChatModel:
    settings = settings or ModelSettings()
    model = name.partition("/")[2]
    back_end: ChatModel
    if endpoint := _endpoint(name, base_url):
        from roomwalk.llm.server.model import ServerModel

        back_end, source = ServerModel(model, endpoint, settings), public_url(endpoint.url)
    else:
        require_extra("local", f"The model {name!r}")
        from roomwalk.llm.local.model import TransformersModel

        back_end = TransformersModel(model, settings)
        source = back_end.revision
    shaping = settings.model_dump_json(exclude={*OPERATIONAL})
    return CachedModel(back_end, f"{name} {source} {shaping}") if settings.cache else back_end


def server_address(name: str, base_url: str | None) -> str | None:
    """Where a model is served, in a form fit for a record; None if it runs in this process."""
    endpoint = _endpoint(name, base_url)
    return public_url(endpoint.url) if endpoint else None


def _endpoint(name: str, base_url: str | None) -> Endpoint | None:
    provider, _, model = name.partition("/")
    if not model or provider not in ("hf", *PROVIDERS):
        raise InputError(
            f"--model {name!r} needs a provider first, as in hf/NAME or openai/NAME. "
            + suggest(provider, ["hf", *PROVIDERS])
        )
    if provider != "hf":
        return find_endpoint(provider, base_url)
    if base_url:
        raise InputError(
            f"--base-url has no use with {name}, which runs in this process. "
            f"For a server, use --model openai/{model}."
        )
    return None
