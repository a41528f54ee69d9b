"""The research loop."""

from typing import Literal

from pydantic import Field

from siftwell.settings.base import BaseGroup

StopRule = Literal["target", "strict"]


class ResearchSettings(BaseGroup):
    stop: StopRule = Field("target", description="The stop rule.")
    max_rounds: int = Field(5, ge=1, le=50, description="Rounds at most.")
    time_budget: float | None = Field(None, gt=0, description="Seconds a run: 180, or 600 with a language model.")
    queries_per_round: int = Field(3, ge=1, le=20, description="Queries a round; a comparison gets one a side.")
    pages_per_round: int = Field(10, ge=1, le=100, description="New web pages read a round.")
    target_coverage: float = Field(80, ge=0, le=100, description="The coverage at which a run may stop.")
    target_aspect_share: float = Field(0.8, ge=0, le=1, description="Share of aspects in the coverage criterion.")
    early_coverage: float = Field(90, ge=0, le=100, description="Above this, `strict` stops after round one.")
    target_relevance: float = Field(75, ge=0, le=100, description="The mean relevance of the relevance criterion.")
    stable_within: float = Field(5, ge=0, description="Points that coverage may move and count as stable.")
    quick_seconds: float = Field(180, gt=0, description="The limit of the time criterion.")
    target_domains: int = Field(5, ge=1, description="Domains, or documents, that count as full diversity.")
