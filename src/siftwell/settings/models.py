"""The small models. Each is a Hugging Face name or a folder, or PROVIDER:MODEL for one on a server."""

import re
from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from siftwell.settings.net import NetSettings, server_address

MODEL_SERVERS = {
    "ollama": ("http://localhost:11434", ""),
    "llamacpp": ("", ""),
    "tei": ("", ""),
    "openai": ("https://api.openai.com", "OPENAI_API_KEY"),
    "cohere": ("https://api.cohere.com", "CO_API_KEY"),
    "jina": ("https://api.jina.ai", "JINA_API_KEY"),
    "voyage": ("https://api.voyageai.com", "VOYAGE_API_KEY"),
}
"""Each provider's usual address, and the variable with the key that goes there and nowhere else."""


def served(name: str) -> tuple[str, str] | None:
    """The provider and its model, unless the model runs in this process."""
    provider, colon, model = (part.strip() for part in name.partition(":"))
    return (provider.lower(), model) if colon and provider.lower() in MODEL_SERVERS else None


class ModelSettings(NetSettings):
    embedder: str = Field("ibm-granite/granite-embedding-30m-english", description="Embeds English text.")
    embed_tokens: int = Field(96, ge=16, le=510, description="How much of an English passage's opening is embedded.")
    embedder_url: str | None = Field(None, description="The embedder's server, in place of its provider's usual one.")
    embedder_key: SecretStr | None = Field(None, description="The key for the embedder's server.")
    query_prefix: str | None = Field(None, description="Put before each query, in place of a chosen embedder's own.")
    passage_prefix: str | None = Field(None, description="Put before each passage, likewise.")
    multilingual_embedder: str = Field(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", description="Embeds other languages."
    )
    reranker: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", description="Judges passages for English questions.")
    reranker_url: str | None = Field(None, description="The reranker's server, in place of its provider's usual one.")
    reranker_key: SecretStr | None = Field(None, description="The key for the reranker's server.")
    multilingual_reranker: str = Field(
        "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", description="Judges passages in other languages."
    )
    entailer: str = Field(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", description="Judges whether an English text supports a claim."
    )
    multilingual_entailer: str = Field(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", description="Judges claims in other languages."
    )
    accelerator: str | None = Field(None, description="An ONNX Runtime execution provider, such as `CUDA` or `CoreML`.")
    model_folder: Path | None = Field(None, description="Holds the converted models, in place of the cache folder.")

    @field_validator("embedder", "multilingual_embedder", "reranker", "multilingual_reranker")
    @classmethod
    def _names_a_model(cls, name: str, field: ValidationInfo) -> str:
        if not (parts := served(name)):
            if re.match(r"[\w.-]{2,}:", name) and not Path(name).exists():
                raise ValueError(
                    f"write a Hugging Face name, a folder, or PROVIDER:MODEL with {', '.join(MODEL_SERVERS)}"
                )
            return name
        if not parts[1]:
            raise ValueError(f"name the model too, as {parts[0]}:MODEL")
        if parts[0] == "ollama" and "reranker" in str(field.field_name):
            raise ValueError("Ollama cannot rerank; llama.cpp and text-embeddings-inference can")
        return ":".join(parts)

    @field_validator("embedder_url", "reranker_url")
    @classmethod
    def _is_a_server(cls, url: str | None) -> str | None:
        return server_address(url) if url else None

    @model_validator(mode="after")
    def _has_one_server_a_job(self) -> Self:
        for job in ("embedder", "reranker"):
            url, key = getattr(self, f"{job}_url"), getattr(self, f"{job}_key")
            names = (getattr(self, job), getattr(self, f"multilingual_{job}"))
            providers = {parts[0] for name in names if (parts := served(name))}
            if len(providers) > 1 and (url or key):
                raise ValueError(f"`{job}_url` and `{job}_key` are for one provider, but two are named")
            if url and not providers:
                raise ValueError(f"`{job}_url` is set, so write `{job}` as PROVIDER:MODEL, such as llamacpp:NAME")
            for provider in providers:
                if not (url or MODEL_SERVERS[provider][0]) or (provider, job, url) == ("openai", "reranker", None):
                    raise ValueError(f"Set `{job}_url` to the address of the {provider} server")
        return self
