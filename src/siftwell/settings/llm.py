"""Language models and the checker."""

from typing import Literal, get_args

from pydantic import Field, SecretStr, field_validator

from siftwell.settings.net import NetSettings, server_address

Provider = Literal["ollama", "openai", "anthropic", "gemini", "openrouter", "deepseek", "azure", "bedrock"]
LlmMode = Literal["agent", "steps"]
Step = Literal["plan", "judge", "refine", "write"]

# Ollama, LM Studio, llama.cpp (new and old) and vLLM
_LOCAL_SERVERS = tuple(f"http://localhost:{port}" for port in (11434, 1234, 9931, 8080, 8000))


class LlmSettings(NetSettings):
    llm: str | None = Field(None, description="The language model, as PROVIDER:MODEL, or `off`.")
    llm_url: str | None = Field(None, description="Its server, in place of the provider's usual address.")
    llm_key: SecretStr | None = Field(None, description="Its key, in place of the provider's usual variable.")
    llm_servers: tuple[str, ...] = Field(_LOCAL_SERVERS, description="Where `setup` looks for servers, or `off`.")
    llm_mode: LlmMode | None = Field(None, description="`agent` if it can call tools, or `steps`.")
    llm_steps: tuple[Step, ...] = Field(get_args(Step), description="What the model does in `steps` mode.")
    llm_context: int | None = Field(
        None, ge=1024, description="Tokens of a prompt and its reply; by default the model's."
    )
    llm_page_tokens: int = Field(1000, ge=100, description="Tokens of a page that the model judges.")
    llm_pages_per_round: int = Field(4, ge=1, le=100, description="Pages that the model judges a round.")
    llm_max_calls: int = Field(60, ge=1, description="Calls to the model a run.")
    llm_max_tokens: int = Field(600_000, ge=1000, description="Tokens a run, read and written.")
    llm_timeout: float = Field(180, gt=0, description="Seconds that the model may be silent.")
    llm_retries: int = Field(2, ge=0, le=10, description="Further tries after a rate limit or a server's error.")
    support_threshold: float = Field(0.5, gt=0, lt=1, description="The support from which a claim is `supported`.")
    check_pages: int = Field(5, ge=1, le=50, description="Search results that `check` reads for a claim.")

    @field_validator("llm")
    @classmethod
    def _names_a_provider(cls, name: str | None) -> str | None:
        if name is None or name.strip().lower() in ("", "off"):
            return None
        provider, _, model = (part.strip() for part in name.partition(":"))
        provider = "gemini" if provider.lower() == "google" else provider.lower()
        if provider not in get_args(Provider) or not model:
            raise ValueError(f"write PROVIDER:MODEL, such as ollama:qwen3:8b, with {', '.join(get_args(Provider))}")
        return f"{provider}:{model}"

    @field_validator("llm_servers")
    @classmethod
    def _are_addresses(cls, urls: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(cls._is_an_address(url) or "" for url in urls if url.lower() != "off")

    @field_validator("llm_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        return None if url is None else server_address(url).rstrip("/")
