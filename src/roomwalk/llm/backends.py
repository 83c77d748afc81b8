"""From `PROVIDER/NAME` to a back end."""

from roomwalk.errors import InputError, suggest
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.model_settings import ModelSettings
from roomwalk.llm.providers import PROVIDERS, find_endpoint

DEMO_MODEL = "hf/HuggingFaceTB/SmolLM2-360M-Instruct"


def load_model(
    name: str, settings: ModelSettings | None = None, base_url: str | None = None
) -> ChatModel:
    settings = settings or ModelSettings()
    provider, _, model = name.partition("/")
    if not model or provider not in ("hf", *PROVIDERS):
        raise InputError(
            f"--model {name!r} needs a provider first, as in hf/{name} or openai/{name}. "
            + suggest(provider, ["hf", *PROVIDERS])
        )
    if provider == "hf":
        if base_url:
            raise InputError(
                f"--base-url has no use with {name}, which runs in this process. "
                f"For a server, use --model openai/{model}."
            )
        from roomwalk.llm.local import LocalModel

        return LocalModel(model, settings)
    from roomwalk.llm.server import ServerModel

    return ServerModel(model, find_endpoint(provider, base_url), settings)
