"""OpenAI-compatible servers: where each listens, and how its requests differ."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from roomwalk.errors import InputError


@dataclass(frozen=True)
class Provider:
    base_url: str
    key_variable: str
    thinking_switches: tuple[str, ...]
    """The request fields through which this server turns thinking on and off."""
    extra_fields: Mapping[str, object] = field(default_factory=dict)
    ignores: tuple[str, ...] = ()
    """Request fields that it is documented to accept and ignore."""
    ignores_when_thinking: tuple[str, ...] = ()
    hides_thinking: bool = False
    """Its replies bear no sign of the reasoning, not even a count."""
    highest_temperature: float = 2


_TEMPLATE, _EFFORT, _SAMPLING = "chat_template_kwargs", "reasoning_effort", ("temperature", "top_p")

PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", (_TEMPLATE, _EFFORT)),
    "vllm": Provider("http://localhost:8000/v1", "VLLM_API_KEY", (_TEMPLATE,)),
    "llamacpp": Provider("http://localhost:8080/v1", "LLAMA_API_KEY", (_TEMPLATE,)),
    "ollama": Provider("http://localhost:11434/v1", "OLLAMA_API_KEY", (_EFFORT,)),
    "lmstudio": Provider("http://localhost:1234/v1", "LMSTUDIO_API_KEY", (_EFFORT,)),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        ("reasoning",),
        # Otherwise small endpoints cut the middle of a long prompt without a word.
        {"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        ("thinking",),
        ignores=("response_format",),
        ignores_when_thinking=_SAMPLING,
        hides_thinking=True,
        highest_temperature=1,
    ),
    "deepseek": Provider(
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        ("thinking",),
        ignores_when_thinking=_SAMPLING,
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", (_EFFORT,)
    ),
}
_BY_HOST = {
    urlsplit(provider.base_url).hostname: provider
    for provider in PROVIDERS.values()
    if provider.base_url.startswith("https:")
}
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com")
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    url: str = field(repr=False)
    key: str = field(repr=False)
    extra_headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @cached_property
    def is_azure(self) -> bool:
        return str(urlsplit(self.url).hostname).endswith(_AZURE_HOSTS)

    @cached_property
    def is_openai(self) -> bool:
        """OpenAI's own models, there or on Azure."""
        return self.is_azure or urlsplit(self.url).hostname == "api.openai.com"

    def address(self, path: str, above: str = "") -> str:
        """`path` under the base URL, less the ending `above`. Azure's query is kept."""
        parts = urlsplit(self.url)
        base = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix(above)
        return parts._replace(path=base + path).geturl()

    @property
    def headers(self) -> dict[str, str]:
        headers = {"authorization": "Bearer none", **self.extra_headers}
        if self.key:
            headers["authorization"] = f"Bearer {self.key}"
        if self.key and self.is_azure:
            headers["api-key"] = self.key
        return headers

    def require_key(self) -> None:
        if not self.key and self.url == self.provider.base_url and self.url.startswith("https:"):
            raise InputError(
                f"{self.url} needs a key. Set {self.provider.key_variable}, "
                "or give your own server's --base-url."
            )

    def without_secrets(self, text: str) -> str:
        """Some servers quote the key, or the address, in their errors."""
        parts = urlsplit(self.url)
        in_query = [value for name, value in parse_qsl(parts.query) if name != "api-version"]
        in_headers = [word for value in self.extra_headers.values() for word in value.split()[-1:]]
        in_headers = [word for word in in_headers if len(word) >= _SHORTEST_SECRET]
        for secret in filter(None, [self.key, parts.password, *in_query, *in_headers]):
            text = text.replace(secret, "[key]")
        return text


def public_url(url: str) -> str:
    """A server's address without the user, password or query that may hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def find_endpoint(provider_name: str, base_url: str | None) -> Endpoint:
    provider = PROVIDERS[provider_name]
    if provider_name == "openai":
        base_url = base_url or os.environ.get("OPENAI_BASE_URL")
    url = base_url or provider.base_url
    if not _is_web_address(url):
        raise InputError("--base-url is not a web address. Write it like http://localhost:8000/v1.")
    # Each provider reads its own variable, so that OpenAI's key is not sent to the others.
    key = os.environ.get(provider.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{provider.key_variable} holds characters that no key has. Set it again.")
    # A known host is spoken to in its own way, whichever provider's name led to it.
    by_host = _BY_HOST.get(urlsplit(url).hostname, provider)
    headers = _openai_headers(url) if provider_name == "openai" else {}
    return Endpoint(replace(by_host, key_variable=provider.key_variable), url, key, headers)


def _openai_headers(url: str) -> dict[str, str]:
    """Those that the openai package takes from the environment, if it would call this server."""
    meant_for = os.environ.get("OPENAI_BASE_URL") or PROVIDERS["openai"].base_url
    if not _is_web_address(meant_for) or _origin(url) != _origin(meant_for):
        return {}
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    given = {
        "OpenAI-Organization": os.environ.get("OPENAI_ORG_ID", ""),
        "OpenAI-Project": os.environ.get("OPENAI_PROJECT_ID", ""),
        **dict(line.split(":", 1) for line in lines if ":" in line),
    }
    if not all(f"{name}{value}".isascii() for name, value in given.items()):
        raise InputError(
            "OPENAI_CUSTOM_HEADERS, OPENAI_ORG_ID and OPENAI_PROJECT_ID must be ASCII."
        )
    return {name.strip().lower(): value.strip() for name, value in given.items() if value.strip()}


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and url.isprintable()
        return is_web and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
