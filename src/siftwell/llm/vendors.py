"""Who serves a model: the address that is called, and the one key that may go there."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from siftwell.errors import InputError
from siftwell.net.guard import is_loopback_host
from siftwell.net.keys import refuse_plain_http
from siftwell.settings.llm import LlmSettings

_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Vendor:
    title: str
    url: str  # the usual one; empty where each customer has another
    domains: tuple[str, ...]
    key_variables: tuple[str, ...]

    def owns(self, url: str) -> bool:
        parts = urlsplit(url)
        return parts.scheme == "https" and f".{parts.hostname}".endswith(tuple(f".{name}" for name in self.domains))

    @property
    def key_variable(self) -> str | None:
        """The one that is set."""
        return next((name for name in self.key_variables if os.environ.get(name, "").strip()), None)


VENDORS = {
    "ollama": Vendor("Ollama", f"http://localhost:{_OLLAMA_PORT}", ("ollama.com",), ("OLLAMA_API_KEY",)),
    "openai": Vendor("OpenAI", "https://api.openai.com", ("api.openai.com",), ("OPENAI_API_KEY",)),
    "anthropic": Vendor("Anthropic", "https://api.anthropic.com", ("api.anthropic.com",), ("ANTHROPIC_API_KEY",)),
    "gemini": Vendor(
        "Google Gemini",
        "https://generativelanguage.googleapis.com",
        ("generativelanguage.googleapis.com",),
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "openrouter": Vendor("OpenRouter", "https://openrouter.ai/api/v1", ("openrouter.ai",), ("OPENROUTER_API_KEY",)),
    "deepseek": Vendor("DeepSeek", "https://api.deepseek.com", ("api.deepseek.com",), ("DEEPSEEK_API_KEY",)),
    "azure": Vendor(
        "Microsoft Azure",
        "",
        ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com", "api.cognitive.microsoft.com"),
        ("AZURE_OPENAI_API_KEY",),
    ),
    "bedrock": Vendor("Amazon Bedrock", "", (), ("AWS_BEARER_TOKEN_BEDROCK",)),  # its SDK finds the address
}
_LIKE_OPENAI = ("gemini", "openrouter", "deepseek", "azure")


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    url: str = field(repr=False)
    is_vendors: bool  # the address is the vendor's own, not a server or gateway of someone else's
    key: str = field(repr=False)

    @property
    def vendor(self) -> Vendor:
        return VENDORS[self.provider]

    @property
    def is_local(self) -> bool:
        return is_loopback_host(urlsplit(self.url).hostname or "")

    @property
    def key_names(self) -> str:
        """Where a key for this address can be put."""
        return f"{self.vendor.key_variables[0]} or SIFTWELL_LLM_KEY" if self.is_vendors else "SIFTWELL_LLM_KEY"


def endpoint_of(settings: LlmSettings) -> Endpoint:
    """Raises `InputError` where a call is sure to fail, or would put the key at risk."""
    if settings.llm is None:
        raise InputError("No language model is named. Run `siftwell setup`, or give --llm PROVIDER:MODEL.")
    provider, _, model = settings.llm.partition(":")
    url = settings.llm_url or usual_url(provider)
    if provider == "openai":
        provider = next((name for name in _LIKE_OPENAI if VENDORS[name].owns(url)), provider)
    if provider == "azure" and not url:
        raise InputError("Azure needs your resource's address. Set AZURE_OPENAI_ENDPOINT, or give --llm-url.")
    vendor = VENDORS[provider]
    is_vendors = vendor.owns(url) or not url
    key = settings.llm_key.get_secret_value().strip() if settings.llm_key else ""
    if not key and is_vendors and vendor.key_variable:
        key = os.environ[vendor.key_variable].strip()
    endpoint = Endpoint(provider, model, url, is_vendors, key)
    if not key and is_vendors and provider != "bedrock":  # which also takes AWS's usual credentials
        raise InputError(f"{vendor.title} needs a key. Set {endpoint.key_names}, or name your server with --llm-url.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("The key holds characters that no key has. Copy it again.")
    if key:
        refuse_plain_http(url, settings)
    return endpoint


def usual_url(provider: str) -> str:
    if provider == "ollama" and (host := os.environ.get("OLLAMA_HOST", "").strip(" \"'")):
        return ollama_address(host)
    if provider == "azure":
        return os.environ.get("AZURE_OPENAI_ENDPOINT", "").strip().rstrip("/")
    return VENDORS[provider].url


def ollama_address(host: str) -> str:
    """OLLAMA_HOST is also where the server listens, so it may lack a scheme, a host or a port."""
    try:
        parts = urlsplit(host if "://" in host else f"http://{host}")
        port = parts.port or (None if "://" in host else _OLLAMA_PORT)
    except ValueError:
        raise InputError("OLLAMA_HOST is not an address. Write it as HOST:PORT, or give --llm-url.") from None
    name = "localhost" if parts.hostname in (None, "0.0.0.0", "::") else parts.hostname or ""
    name = f"[{name}]" if ":" in name else name
    return f"{parts.scheme}://{name}{f':{port}' if port else ''}{parts.path.rstrip('/')}"
