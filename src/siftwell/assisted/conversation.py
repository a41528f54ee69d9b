"""The conversation in which a model researches with tools, and then writes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from siftwell.assisted.calls import WrongCall, parsed
from siftwell.assisted.tools import AgentTools
from siftwell.assisted.workspace import Workspace
from siftwell.errors import ModelError
from siftwell.llm.chat import Chat, Completion, ToolCall, ToolResult, Turn, UserTurn
from siftwell.llm.prompts import as_data
from siftwell.records.documents import Passage
from siftwell.research.state import RunState, Subquery

_MOST_TURNS = 12
_CALLS_A_TURN = 8
_IDLE_TURNS = 2  # in a row, with nothing but wrong or repeated calls
_TOKENS_A_RESULT, _TOKENS_AT_FIRST, _LEAST_USEFUL = 4000, 24_000, 1200
_TOKENS_A_CALL = 120  # for a result that is only an error
_CALLS_TO_FINISH = 3  # this one, the draft and its review
_WRITE_NOW = "No more calls can be made. Write the finished text from what you have."


@dataclass(frozen=True)
class _Pending:
    call: ToolCall
    wanted: BaseModel | None
    error: str = ""


class Conversation:
    """It fetches nothing from the web itself: `advance` hands searches to the loop, and goes on once they are made."""

    def __init__(
        self, workspace: Workspace, tools: AgentTools, system: str, task: dict[str, object], state: RunState
    ) -> None:
        self.draft: Completion | None = None
        self.failure: ModelError | None = None
        self._workspace = workspace
        self._tools = tools
        self._system = system
        self._task = task
        self._state = state
        self._stream = workspace.stream(0, "")
        self._turns: list[Turn] = []
        self._pending: list[_Pending] = []
        self._made: set[str] = set()
        self._idle = 0

    async def advance(self, found: Sequence[Sequence[Passage]], rounds: int) -> list[Subquery]:
        """Until it needs one of the `rounds` that are left, has a draft, or fails. It begins with what was `found`."""
        while not (self.draft or self.failure):
            may_call = self._may_call()
            turn = await self._next_turn(found, rounds, may_call)
            try:
                reply = await self._reply_to(turn, may_call)
                if reply.calls and not may_call and not reply.text:
                    raise ModelError("the model went on calling tools when it was to write")
            except ModelError as error:
                self._stream.restart()
                self.failure = error
                break
            if not reply.calls or not may_call:
                self._stream.show(reply.text)
                self.draft = reply
                break
            self._stream.restart()
            if (subqueries := self._take(reply.calls)) and rounds:
                return subqueries
        return []

    async def _reply_to(self, turn: UserTurn, may_call: bool) -> Completion:
        workspace = self._workspace
        chat = Chat(self._system, (*self._turns, turn), workspace.reply_tokens, None, self._tools.declared, may_call)
        if chat.tokens > workspace.model.room(chat.reply_tokens):
            raise ModelError(f"the conversation outgrew a context of {workspace.model.context} tokens")
        reply = await workspace.model.converse(chat, self._stream.add)
        self._turns += [turn, reply]
        return reply

    def _size(self) -> int:
        turns = tuple(self._turns) or (UserTurn(as_data(self._task)),)
        return Chat(self._system, turns, 0, tools=self._tools.declared).tokens

    def _room(self) -> int:
        """For further results, with the model's next calls and its draft set aside."""
        model, reply = self._workspace.model, self._workspace.reply_tokens
        by_context = model.room(reply) - self._size() - _TOKENS_A_CALL * (_CALLS_A_TURN + len(self._pending)) // 2
        return min(by_context, model.tokens_left // 2 - self._size() - reply)

    def _may_call(self) -> bool:
        coming = _LEAST_USEFUL * max(1, len(self._pending))
        tokens = _CALLS_TO_FINISH * (self._size() + coming + self._workspace.reply_tokens)
        has_room = self._room() > coming + _LEAST_USEFUL and self._workspace.model.affords(_CALLS_TO_FINISH, tokens)
        is_busy = self._idle < _IDLE_TURNS and len(self._turns) < 2 * _MOST_TURNS
        return has_room and is_busy and self._state.seconds_left > 0

    def _take(self, calls: Sequence[ToolCall]) -> list[Subquery]:
        subqueries = []
        for at, call in enumerate(calls):
            try:
                if at >= _CALLS_A_TURN:
                    raise WrongCall(f"At most {_CALLS_A_TURN} calls are made in one turn.")
                wanted = parsed(call, self._tools.shapes)
                if (key := json.dumps([call.name, wanted.model_dump()])) in self._made:
                    raise WrongCall("You have made this very call before. Its result is above.")
                self._made.add(key)
                subquery = self._tools.subquery(wanted)
            except WrongCall as error:
                self._pending.append(_Pending(call, None, str(error)))
                continue
            self._pending.append(_Pending(call, wanted))
            if subquery and not self._state.has_asked(subquery.query.text):
                subqueries.append(subquery)
        return subqueries

    async def _next_turn(self, found: Sequence[Sequence[Passage]], rounds: int, may_call: bool) -> UserTurn:
        room, texts = max(self._room(), 0), []
        if not self._turns:
            tokens = min(_TOKENS_AT_FIRST, max(room // 2, min(room, _LEAST_USEFUL)))
            texts += [await self._tools.introduction(found, tokens), as_data(self._task)]
        share = min(_TOKENS_A_RESULT, room // max(1, len(self._pending)))
        results = tuple([await self._result(pending, share) for pending in self._pending])
        self._idle = self._idle + 1 if results and all(result.is_error for result in results) else 0
        self._pending = []
        if not may_call:
            texts.append(_WRITE_NOW)
        elif rounds <= 1:
            texts.append("You may search in one more turn." if rounds else "You may read, but not search.")
        return UserTurn("\n".join(texts), results)

    async def _result(self, pending: _Pending, tokens: int) -> ToolResult:
        try:
            if pending.wanted is None:
                raise WrongCall(pending.error)
            return ToolResult(pending.call, await self._tools.result(pending.wanted, tokens))
        except WrongCall as error:
            return ToolResult(pending.call, str(error), is_error=True)
