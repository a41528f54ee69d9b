"""Sources, merging and trust."""

import math
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, field_validator

from siftwell.records.results import TRUST_WEIGHTS
from siftwell.settings.net import NetSettings

Share = Annotated[float, Field(ge=0, le=1)]

_PAIR_FORMS = {
    "source_families": (r"[^=]+=[^=]+", "NAME=FAMILY, such as searxng=google"),
    "source_weights": (r"[^=]+=\s*\d{1,6}(\.\d{1,6})?", "NAME=WEIGHT, such as mwmbl=0.5"),
    "source_rates": (r"[^=]+=\s*[1-9]\d{0,5}/\d{1,6}(\.\d+)?", "NAME=REQUESTS/SECONDS, such as arxiv=1/3"),
}


def _key(description: str, variable: str | None = None) -> Any:
    """A key, which may also come from the variable that the service's own tools read."""

    def default() -> SecretStr | None:
        return SecretStr(value) if variable and (value := os.environ.get(variable)) else None

    return Field(default_factory=default, description=description + (f" Or {variable}." if variable else ""))


def by_source(pairs: tuple[str, ...]) -> dict[str, str]:
    return {name.strip().lower(): value.strip() for name, _, value in (pair.partition("=") for pair in pairs)}


class SearchSettings(NetSettings):
    sources: tuple[str, ...] = Field((), description="Sources to search, each NAME or NAME=URL.")
    share_private_terms: bool = Field(False, description="Let words from your files into queries to public sources.")
    results_per_query: int = Field(10, ge=1, le=100, description="Results wanted from each source.")
    search_seconds: float = Field(15, gt=0, description="The one deadline for all sources of a query.")
    straggler_seconds: float = Field(
        3, gt=0, description="How long a default source is waited for when others have results."
    )
    safe_search: bool = Field(True, description="Ask engines to leave out adult content.")
    search_language: str | None = Field(None, description="For `search` and `collect`, in place of the detected one.")
    source_families: tuple[str, ...] = Field((), description="NAME=FAMILY: sources of one family share a vote.")
    source_weights: tuple[str, ...] = Field((), description="NAME=WEIGHT: a source's weight in the fusion, else 1.")
    source_rates: tuple[str, ...] = Field((), description="NAME=REQUESTS/SECONDS, in place of a source's own limit.")

    search_fusion: Literal["rrf", "scores"] = Field("rrf", description="Fuse by ranks, or by normalised scores.")
    search_k: float = Field(60, ge=0, le=1e9, description="The k of reciprocal rank fusion.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 in a results file is the first of February.")
    default_score: Share = Field(0.6, description="The score of a result that came without one.")
    title_similarity: Share = Field(0.8, description="How alike two titles must be for their results to merge.")
    snippet_similarity: Share = Field(0.7, description="How alike two snippets must be for their results to merge.")
    reprint_overlap: float = Field(
        0.6, gt=0, le=1, description="The share of a text that must stand in another for it to be a reprint."
    )

    trust_weights: tuple[Share, Share, Share, Share, Share] = Field(
        TRUST_WEIGHTS, description="Of source count, authority, recency, consistency and completeness."
    )
    min_trust: Share = Field(0.4, description="Web results with less trust are dropped.")
    recency_points: tuple[Annotated[float, Field(ge=0, le=100)], ...] = Field(
        (100, 85, 70, 50), min_length=1, description="This year, last year and so on; the last is for older or undated."
    )
    unknown_authority: float = Field(50, ge=0, le=100, description="The authority of a domain that no file lists.")
    own_files_authority: float = Field(80, ge=0, le=100, description="The authority of your own files.")
    authority_files: tuple[Path, ...] = Field((), description="Files with a domain and its score, 0 to 100, a line.")
    allow_domains: tuple[str, ...] = Field((), description="If any are given, only these domains are kept.")
    block_domains: tuple[str, ...] = Field((), description="Domains that are dropped, with their subdomains.")
    misinformation: tuple[str, ...] = Field((), description="Domains and pages known to mislead.")
    allow_files: tuple[Path, ...] = Field((), description="Files of more allowed domains, one a line.")
    block_files: tuple[Path, ...] = Field((), description="Files of more blocked domains.")
    misinformation_files: tuple[Path, ...] = Field((), description="Files of more misleading domains and pages.")

    serper_key: SecretStr | None = _key("Serper's key.", "SERPER_API_KEY")
    brave_key: SecretStr | None = _key("The Brave Search API's key.", "BRAVE_API_KEY")
    tavily_key: SecretStr | None = _key("Tavily's key.", "TAVILY_API_KEY")
    naver_hub_key_id: SecretStr | None = _key("The id of a NAVER API HUB key.")
    naver_hub_key: SecretStr | None = _key("That key.")
    naver_client_id: SecretStr | None = _key("The id of an older Naver Developer Center key.", "NAVER_CLIENT_ID")
    naver_client_secret: SecretStr | None = _key("Its secret.", "NAVER_CLIENT_SECRET")
    keenable_key: SecretStr | None = _key("Lifts Keenable's hourly limit.")
    parallel_key: SecretStr | None = _key("Raises Parallel's limit.")
    exa_key: SecretStr | None = _key("Lifts Exa's daily limit.")
    mwmbl_key: SecretStr | None = _key("Raises Mwmbl's monthly quota.")
    semanticscholar_key: SecretStr | None = _key("Gives you a quota of your own at Semantic Scholar.")
    openalex_key: SecretStr | None = _key("Raises OpenAlex's daily quota.")
    stackexchange_key: SecretStr | None = _key("Raises Stack Exchange's daily quota.")
    github_token: SecretStr | None = _key("Raises GitHub's rate limit.")

    @field_validator(*_PAIR_FORMS)
    @classmethod
    def _named_values(cls, pairs: tuple[str, ...], info: Any) -> tuple[str, ...]:
        pattern, form = _PAIR_FORMS[info.field_name]
        if not all(re.fullmatch(pattern, pair.strip()) for pair in pairs):
            raise ValueError(f"write each as {form}")
        return pairs

    @field_validator("search_language")
    @classmethod
    def _language_code(cls, tag: str | None) -> str | None:
        if tag is None:
            return None
        if not (found := re.fullmatch(r"([a-z]{2,3})(?:[-_][\w.-]+)?", tag.strip().lower())):
            raise ValueError("give a language's code, such as en or ko")
        return found[1]

    @field_validator("trust_weights")
    @classmethod
    def _add_up_to_one(cls, weights: tuple[float, ...]) -> tuple[float, ...]:
        if not math.isclose(sum(weights), 1):
            raise ValueError("the five weights must add up to 1")
        return weights
