"""The small models that run inside the process. Each is a Hugging Face name or a folder."""

from pathlib import Path

from pydantic import Field

from siftwell.settings.base import BaseGroup


class ModelSettings(BaseGroup):
    embedder: str = Field("sentence-transformers/all-MiniLM-L6-v2", description="Embeds English text.")
    multilingual_embedder: str = Field(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", description="Embeds other languages."
    )
    reranker: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", description="Judges passages for English questions.")
    multilingual_reranker: str = Field(
        "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", description="Judges passages in other languages."
    )
    answer_finder: str = Field("deepset/tinyroberta-squad2", description="Finds the answer in an English passage.")
    entailer: str = Field("cross-encoder/nli-deberta-v3-xsmall", description="Judges whether a text supports a claim.")
    model_folder: Path | None = Field(None, description="Holds the converted models, in place of the cache folder.")
