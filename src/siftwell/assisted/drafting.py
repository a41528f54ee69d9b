"""A draft from passages that are handed to the model, with no tools."""

from collections.abc import Sequence
from dataclasses import dataclass

from siftwell.assisted import instructions
from siftwell.assisted.workspace import Workspace
from siftwell.errors import ModelError
from siftwell.llm.chat import Chat, UserTurn
from siftwell.llm.failures import Overflow
from siftwell.llm.prompts import as_data, estimate_tokens
from siftwell.records.documents import Passage
from siftwell.research.state import RunState

_WORDS_A_BRIEFING = 1800
_RECORD_TOKENS = 40  # beside the passage's own
_OVERFLOWS = 2


@dataclass(frozen=True)
class Drafted:
    heading: str  # empty for the answer, or a briefing's opening
    markdown: str
    cut_off: bool = False
    passages_shown: int = 0


def words_a_part(parts: int) -> int:
    return max(120, min(600, _WORDS_A_BRIEFING // parts))


async def write_from(
    workspace: Workspace,
    passages: Sequence[Passage],
    state: RunState,
    task: dict[str, object],
    part: int = 0,
    heading: str = "",
    *,
    form: str = "",
    writers: int = 1,
) -> Drafted:
    """As many passages as fit, the first of them first. `writers` share what is left of the budget."""
    model, stream = workspace.model, workspace.stream(part, heading)
    system = f"{instructions.FROM_PASSAGES}\n{form or (instructions.PART if heading else instructions.ANSWER)}"
    budget, overflows = model.tokens_left // (writers + 1), 0
    while True:
        reply_tokens = min(workspace.reply_tokens, budget // 3)
        room = min(model.room(reply_tokens), budget - reply_tokens) - Chat(system, (UserTurn(as_data(task)),), 0).tokens
        chosen = _fitting(passages, room)
        if not chosen:
            raise ModelError(f"no passage fits in a context of {model.context} tokens, or in the budget that is left")
        workspace.book.seen |= dict.fromkeys(chosen)
        pages = state.pages
        records = (workspace.book.record(shown, pages[shown.doc_id].document) for shown in _in_reading_order(chosen))
        chat = Chat(system, (UserTurn("\n".join(map(as_data, (*records, task)))),), reply_tokens)
        try:
            reply = await model.converse(chat, stream.add)
        except ModelError as error:
            stream.restart()
            if not isinstance(error, Overflow) or (overflows := overflows + 1) > _OVERFLOWS:
                raise
        else:
            stream.show(reply.text)
            return Drafted(heading, reply.text, reply.cut_off, len(chosen))


def _fitting(passages: Sequence[Passage], tokens: int) -> list[Passage]:
    chosen = []
    for passage in dict.fromkeys(passages):
        text = as_data({"text": [*passage.names, passage.title, *passage.headings, passage.table_head, passage.text]})
        if (tokens := tokens - estimate_tokens(text) - _RECORD_TOKENS) < 0:
            break
        chosen.append(passage)
    return chosen


def _in_reading_order(passages: Sequence[Passage]) -> list[Passage]:
    """The best document first, and each in its author's order."""
    documents = list(dict.fromkeys(passage.doc_id for passage in passages))
    return sorted(passages, key=lambda passage: (documents.index(passage.doc_id), passage.start))
