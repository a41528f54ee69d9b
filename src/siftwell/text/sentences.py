"""Sentence boundaries."""

import re

import sentencex

# The splitter takes these for ends.
_GOES_ON = (" ...", " e.g.", " i.e.", " vs.")
_WITHIN_A_NAME = re.compile(r"[.?!][A-Za-z0-9_]")  # threading.Thread, or a web address
_CLOSING = re.compile(r"[)\]]+(?:\s+|$)")


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it."""
    spans: list[tuple[int, int]] = []
    for found in sentencex.get_sentence_boundaries(language, text):
        start, end = found["start_index"], found["end_index"]
        if spans and spans[-1][1] == start and (closing := _CLOSING.match(text, start, end)):
            spans[-1], start = (spans[-1][0], start + len(closing[0].rstrip())), closing.end()
        sentence = text[start:end]
        if sentence.strip():
            start, end = end - len(sentence.lstrip()), start + len(sentence.rstrip())
            if spans and (text.endswith(_GOES_ON, 0, spans[-1][1]) or _WITHIN_A_NAME.match(text, start - 1)):
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def sentences(text: str, language: str = "en") -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, language)]
