"""Indexes of folders and sites."""

from pathlib import Path

from pydantic import Field, SecretStr, field_validator

from siftwell.records.places import Place, parse_place
from siftwell.settings.base import BaseGroup


class IndexSettings(BaseGroup):
    within: tuple[Place, ...] = Field((), description="Files, folders, corpora, sites and @collections to search.")
    include: tuple[str, ...] = Field((), description="Keep only the files of a folder that match one of these globs.")
    exclude: tuple[str, ...] = Field((), description="Leave out the files that match one of these globs.")
    link_targets: tuple[Path, ...] = Field((), description="Places outside a folder to which its links are followed.")
    max_file_megabytes: int = Field(200, ge=1, description="The largest file, or line of a corpus, that is indexed.")
    embed_at_once: int = Field(1000, ge=0, description="A folder of up to this many passages is embedded at once.")
    embed_seconds: float = Field(1.5, ge=0, description="Time that each question spends on embedding a larger folder.")
    index_depth: int = Field(50, ge=1, le=1000, description="Passages taken by keywords, and as many by embeddings.")
    rerank_passages: int = Field(16, ge=0, le=200, description="The passages that `search` reranks; 0 for none.")
    multilingual_weight: float = Field(0.25, ge=0, description="The embeddings' vote outside English; keywords have 1.")

    site_pages: int = Field(5000, ge=1, description="The most pages that are fetched from one site.")
    site_megabytes: float = Field(500, gt=0, description="The most that is kept of one site, before compression.")
    site_seconds: float = Field(20, ge=0, description="The time that a question may wait for a site's pages.")
    site_hours: float = Field(24, ge=0, description="A site's pages are checked for changes after so long.")

    opensearch_user: str | None = Field(None, description="The user name for OpenSearch or Elasticsearch.")
    opensearch_password: SecretStr | None = Field(None, description="That user's password.")
    opensearch_api_key: SecretStr | None = Field(None, description="An Elasticsearch API key, in its encoded form.")
    opensearch_nodes: tuple[str, ...] = Field((), description="Other nodes of the cluster, asked if one is down.")
    opensearch_title_field: str = Field("title", description="The title's field in an index that another tool made.")
    opensearch_text_field: str = Field("text", description="The text's field in such an index.")
    opensearch_url_field: str = Field("url", description="The address's field in such an index.")
    opensearch_replicas: int = Field(1, ge=0, description="Copies of each shard of a new index, as far as nodes allow.")
    opensearch_shards: int = Field(1, ge=1, description="Shards of a new index.")

    @field_validator("within")
    @classmethod
    def _told_apart(cls, places: tuple[Place, ...]) -> tuple[Place, ...]:
        return tuple(map(parse_place, places))
