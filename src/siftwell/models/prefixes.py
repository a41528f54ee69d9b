"""What an embedder was trained to see before a query and before a passage."""

import re
from collections.abc import Mapping

_SEARCHING = "Represent this sentence for searching relevant passages: "
_INSTRUCTED = "Instruct: Given a web search query, retrieve relevant passages that answer the query\nQuery: "
# From the models' cards. A server gives only a name, and many repositories record no prompts.
_BY_NAME = {
    r"e5.*instruct|qwen3-embedding": (_INSTRUCTED, ""),
    r"\be5-(small|base|large)": ("query: ", "passage: "),
    r"nomic-embed-text|modernbert-embed": ("search_query: ", "search_document: "),
    r"embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    r"arctic-embed(2|-\w+-v2)": ("query: ", ""),
    r"arctic-embed|mxbai-embed-large|bge-(small|base|large)(?!-zh)": (_SEARCHING, ""),
}


def prefixes(name: str, prompts: Mapping[str, str]) -> tuple[str, str]:
    """`prompts` are those that sentence-transformers saved with the model."""
    query = prompts.get("query") or ""
    passage = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), "")
    if query or passage:
        return query, passage
    return next((pair for pattern, pair in _BY_NAME.items() if re.search(pattern, name, re.IGNORECASE)), ("", ""))
