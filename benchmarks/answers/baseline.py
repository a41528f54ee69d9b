"""The baseline: one BM25 search, its top 20 reranked, and the best sentences of the best three passages."""

from siftwell.records.results import Query
from siftwell.text.language import language_of
from siftwell.text.sentences import sentences

RERANKED, QUOTED_PASSAGES, QUOTED_SENTENCES = 20, 3, 15
DECLINES_BELOW = 0.0  # the reranker's logit


async def answer(engine, question: dict) -> dict:
    """A result in the shape of `ask`'s. `engine` is opened with no embedder, so its libraries search by keyword."""
    text = question["text"]
    language = language_of(text)
    reranker = engine.models.reranker(language)
    replies = [await library.search(Query(text, limit=RERANKED, language=language)) for library in engine.sources]
    matches = [match for reply in replies for hit in reply.hits for match in hit.matches]
    passages = [match.passage for match in sorted(matches, key=lambda match: -match.keyword_score)[:RERANKED]]
    logits = reranker.score(text, [passage.labelled_text for passage in passages])
    ranked = [passages[at] for at in (-logits).argsort()]
    found = len(ranked) > 0 and logits.max() >= DECLINES_BELOW
    quotes = [
        (one.doc_id, quote) for one in ranked[: QUOTED_PASSAGES * found] for quote in sentences(one.text, language)
    ]
    order = (-reranker.score(text, [quote for _, quote in quotes])).argsort()[:QUOTED_SENTENCES]
    return {
        "id": question["id"],
        "status": "answered" if found else "not_found",
        "answer": [
            {"text": quotes[at][1], "citations": [{"source_id": quotes[at][0], "quote": quotes[at][1]}]} for at in order
        ],
        "sections": [],
        "sources": [{"source_id": passage.doc_id, "doc_id": passage.doc_id} for passage in ranked],
    }
