"""The writing step for a model without tools: it is handed the best passages, and then their whole sections."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from siftwell.assisted import instructions
from siftwell.assisted.drafting import Drafted, words_a_part, write_from
from siftwell.assisted.editor import Editor
from siftwell.assisted.workspace import Workspace
from siftwell.errors import ModelError
from siftwell.records.documents import Passage
from siftwell.research.evidence import Aspect
from siftwell.research.state import RunState
from siftwell.research.steps import COVERS, Judgement

_ON_THE_SUBJECT = 0.35  # a page's support, from which its best passages are worth the model's reading
_MOST_PAGES, _PASSAGES_A_PAGE, _PASSAGES_A_SECTION = 6, 2, 12
_MOST_PARTS = 8


class AssistedWriter:
    def __init__(self, workspace: Workspace, editor: Editor, well_graded: Callable[[], list[Passage]]) -> None:
        self._workspace = workspace
        self._editor = editor
        self._well_graded = well_graded

    async def review(self, state: RunState, judgement: Judgement) -> Judgement:
        covered = [
            aspect
            for aspect in judgement.aspects
            if any(page.supports.get(aspect.name, 0) >= COVERS for page in judgement.pages)
        ]
        if not covered:
            return judgement
        task = self._workspace.task()
        parts = [aspect for aspect in covered if aspect.kind not in ("whole", "step")][:_MOST_PARTS]
        if state.mode != "briefing" or len(parts) < 2:
            writing, headings = [self._draft(judgement.aspects, state, judgement, task)], []
        else:
            headings, form = [aspect.name for aspect in parts], f"{instructions.OPENING}\n{instructions.CITING}"
            writing = [self._draft(parts, state, judgement, task, form=form, writers=len(parts) + 1)]
            for at, part in enumerate(parts, 1):
                own = task | {"outline": headings, "your_part": part.name, "words": words_a_part(len(parts))}
                writing.append(self._draft([part], state, judgement, own, at, part.name, writers=len(parts) + 1))
            headings += [aspect.name for aspect in judgement.aspects if aspect not in covered and aspect.kind != "step"]
        drafts = [draft for draft in await asyncio.gather(*writing) if draft]
        return await self._editor.review(drafts, headings, state, judgement)

    async def _draft(
        self,
        aspects: Sequence[Aspect],
        state: RunState,
        judgement: Judgement,
        task: dict[str, object],
        part: int = 0,
        heading: str = "",
        form: str = "",
        writers: int = 1,
    ) -> Drafted | None:
        workspace, step = self._workspace, heading or "write"
        graded, best = self._best(aspects, judgement)
        passages = [*best, *(neighbour for passage in best for neighbour in self._around(passage, state))]
        try:
            draft = await write_from(workspace, passages, state, task, part, heading, form=form, writers=writers)
        except ModelError as error:
            consequence = "That part is missing." if writers > 1 else "Excerpts from the sources stand in."
            state.add_problem(workspace.problem(step, error, consequence))
            return None
        if draft.passages_shown < graded:
            context = f"a context of {workspace.model.context} tokens (`llm_context`)"
            cause = f"only {draft.passages_shown} of the {graded} passages that were graded well fitted in {context}"
            state.add_problem(workspace.problem(step, cause))
        return draft

    def _best(self, aspects: Sequence[Aspect], judgement: Judgement) -> tuple[int, list[Passage]]:
        """The well-graded passages, with their number; then each aspect's best in turn."""
        findings = {finding.aspect.name: finding for finding in (judgement.whole, *judgement.findings) if finding}
        queues, doc_ids = [], set()
        for aspect in aspects:
            pages = sorted(judgement.pages, key=lambda page: -page.supports.get(aspect.name, 0))[:_MOST_PAGES]
            pages = [page for page in pages if page.supports.get(aspect.name, 0) >= _ON_THE_SUBJECT]
            doc_ids |= {page.doc_id for page in pages}
            leads = findings[aspect.name].leads[:_PASSAGES_A_PAGE] if aspect.name in findings else ()
            own = [link.passage for lead in leads for link in (lead, *([lead.hop.bridge] if lead.hop else []))]
            queues.append([*own, *(passage for page in pages for passage in page.passages[:_PASSAGES_A_PAGE])])
        graded = [passage for passage in self._well_graded() if passage.doc_id in doc_ids]
        return len(graded), list(dict.fromkeys([*graded, *filter(None, chain.from_iterable(zip_longest(*queues)))]))

    def _around(self, passage: Passage, state: RunState) -> list[Passage]:
        """Its section, the nearest passages first, and the one that follows before the one that precedes."""
        section = self._workspace.book.section_of(passage, state.pages[passage.doc_id].document)
        place = sum(member.start < passage.start for member in section)
        order = sorted(range(len(section)), key=lambda at: abs(at - place - 0.25))
        return [section[at] for at in order[:_PASSAGES_A_SECTION]]
