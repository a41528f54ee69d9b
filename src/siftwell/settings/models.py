"""The small models that run inside the process. Each is a Hugging Face name or a folder."""

from pathlib import Path

from pydantic import Field

from siftwell.settings.net import NetSettings


class ModelSettings(NetSettings):
    embedder: str = Field("ibm-granite/granite-embedding-30m-english", description="Embeds English text.")
    embed_tokens: int = Field(96, ge=16, le=510, description="How much of an English passage's opening is embedded.")
    rescorer: str = Field(
        "ibm-granite/granite-embedding-small-english-r2", description="A larger embedder, for the best few passages."
    )
    multilingual_embedder: str = Field(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", description="Embeds other languages."
    )
    reranker: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", description="Judges passages for English questions.")
    multilingual_reranker: str = Field(
        "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", description="Judges passages in other languages."
    )
    answer_finder: str = Field("deepset/tinyroberta-squad2", description="Finds the answer in an English passage.")
    entailer: str = Field(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", description="Judges whether an English text supports a claim."
    )
    multilingual_entailer: str = Field(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", description="Judges claims in other languages."
    )
    accelerator: str | None = Field(None, description="An ONNX Runtime execution provider, such as `CUDA` or `CoreML`.")
    model_folder: Path | None = Field(None, description="Holds the converted models, in place of the cache folder.")
