"""From many result lists to one: convert, merge, fuse, weigh and filter. Nothing here touches the network."""

from siftwell.results.convert import StandardResult, convert_results
from siftwell.results.scores import normalize_keyword_scores

__all__ = ["StandardResult", "convert_results", "normalize_keyword_scores"]
