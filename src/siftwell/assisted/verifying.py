"""A text's sentences checked: by a capable model if there is one, and by the entailer for whatever that leaves."""

import asyncio
from collections.abc import Callable, Sequence

from siftwell.assisted.annotating import Annotator, Checked
from siftwell.assisted.reviewing import reviewed
from siftwell.errors import ModelError
from siftwell.llm.model import LanguageModel
from siftwell.records.events import OnProgress, Progress
from siftwell.records.results import Problem


async def verified(
    unchecked: Sequence[Checked],
    annotator: Annotator,
    reviewer: LanguageModel | None,
    on_progress: OnProgress,
    on_problem: Callable[[Problem], None],
) -> list[Checked]:
    sentences = list(unchecked)
    claims = [at for at, said in enumerate(sentences) if said.is_claim]
    if reviewer and claims:
        on_progress(Progress("Checking sentences", 0, len(claims)))
        try:
            found = await reviewed([sentences[at].sentence for at in claims], reviewer, annotator)
        except ModelError as error:
            cause = f"{str(error).rstrip('.')}. The entailer checked its sentences."
            on_problem(Problem(f"{reviewer.name} (check)", cause))
        else:
            for at, checked in zip(claims, found, strict=True):
                sentences[at] = checked or sentences[at]
            on_progress(Progress("Checking sentences", len(claims), len(claims)))
            claims = [at for at, checked in zip(claims, found, strict=True) if not checked]
    # What is stated comes first, since inferences rest on it; and an opening's conclusion comes last.
    claims.sort(key=lambda at: (sentences[at].basis == "derived", not at))
    try:
        for done, at in enumerate(claims, 1):
            sentences[at] = await asyncio.to_thread(annotator.check, sentences[at].sentence, sentences)
            on_progress(Progress("Checking sentences", done, len(claims)))
    except ModelError as error:
        on_problem(Problem("entailer", f"{error} The model's sentences are not checked."))
    return sentences
