"""A search and a collection as JSON-ready data."""

import datetime as dt
import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from siftwell.extraction.locating import HEADING_BREAK
from siftwell.extraction.works import merge_works
from siftwell.records.results import Found, Hit, Match, Outcome, Placement, Result, TargetType
from siftwell.results.authority import Authority
from siftwell.results.dois import doi_of
from siftwell.results.trust import trust_level
from siftwell.results.urls import host_of, url_key
from siftwell.settings.search import SearchSettings

Data = dict[str, Any]

_PASSAGES_A_RESULT = 5
_BEST_PASSAGES = 5  # of a source; beyond those, a result shows only its own best


def search_data(found: Found, settings: SearchSettings, notes: Sequence[str] = ()) -> Data:
    """The results by relevance, with all that explains them."""
    authority = Authority(settings)
    results = [_result_data(result, authority) for result in found.results]
    scores = [result["trust_score"] for result in results]
    return {
        "search_id": uuid.uuid4().hex[:12],
        "query": found.query.text,
        "results": results,
        "summary": {
            "total_found": sum(len(outcome.reply.hits) for outcome in found.outcomes),
            "after_dedup": found.after_dedup,
            "after_filter": len(results),
            "trust_score_range": {"min": min(scores, default=None), "max": max(scores, default=None)},
        },
        "dropped": [asdict(dropped) for dropped in found.dropped],
        "sources": [_outcome_data(outcome) for outcome in found.outcomes],
        "all_failed": found.all_failed,
        "problems": [asdict(problem) for problem in found.problems],
        "corrections": dict(found.corrections),
        "notes": list(notes),
    }


def collection_data(search: Data, target_type: TargetType, now: dt.datetime) -> Data:
    """The same by trust, then by source count. Ties stay in the order of relevance."""
    results = sorted(search["results"], key=lambda result: (-result["trust_score"], -result["source_count"]))
    return {
        "collection_id": uuid.uuid4().hex[:12],
        "target_type": target_type,
        "collection_timestamp": f"{now.astimezone(dt.UTC):%Y-%m-%dT%H:%M:%SZ}",
        **search,
        "results": results,
    }


def _result_data(result: Result, authority: Authority) -> Data:
    first = result.hits[0]
    work = merge_works(hit.work for hit in result.hits if hit is first or doi_of(hit) == doi_of(first) != "")
    return {
        "result_id": hashlib.sha256(url_key(result.url).encode(errors="replace")).hexdigest()[:12],
        "doc_id": first.doc_id or result.url,
        "url": result.url,
        "title": result.title,
        "snippet": first.snippet or result.best_snippet,
        "best_snippet": result.best_snippet,
        "passages": [
            _passage_data(match)
            for at, match in enumerate(first.matches[:_PASSAGES_A_RESULT])
            if not at or match.rank <= _BEST_PASSAGES
        ],
        "published_date": result.published and result.published.isoformat(),
        "relevance": round(result.relevance, 4),
        "fused_score": result.fused_score,
        "trust_score": round(result.trust.score, 4),
        "trust": {name: round(part, 4) for name, part in result.trust.parts.items()},
        "source_count": result.source_count,
        "families": list(result.families),
        "work": work and asdict(work) | {"authors": [asdict(author) for author in work.authors]},
        "full_text_urls": list(dict.fromkeys(url for hit in result.hits for url in hit.full_text_urls)),
        "sources": [
            _hit_data(hit, placement, authority(hit.url) if hit.doc_id is None else result.trust.authority)
            for hit, placement in zip(result.hits, result.placements, strict=True)
        ],
    }


def _passage_data(match: Match) -> Data:
    passage = match.passage
    return {
        "text": passage.text,
        "section": HEADING_BREAK.join(passage.headings) or None,
        "anchor": passage.anchor,
        "page": passage.page,
        "line": passage.blocks[0].line if passage.blocks else None,
        "offset": passage.start,
        "table_head": passage.table_head or None,
        "rank": match.rank,
    }


def _hit_data(hit: Hit, placement: Placement, authority: float) -> Data:
    return {
        "source": hit.source,
        "url": hit.url,
        "doc_id": hit.doc_id or hit.url,
        "domain": host_of(hit.url).removeprefix("www."),
        "trust_level": trust_level(authority),
        "title": hit.title,
        "rank": placement.rank,
        "share": round(placement.share, 4),
        "merged_by": placement.merged_by or None,
    }


def _outcome_data(outcome: Outcome) -> Data:
    return {
        "source": outcome.source,
        "family": outcome.family,
        "status": outcome.status,
        "count": len(outcome.reply.hits),
        "cached": outcome.cached,
        "seconds": round(outcome.seconds, 3),
        "cause": outcome.cause or None,
        "query": outcome.reply.query or None,
    }
