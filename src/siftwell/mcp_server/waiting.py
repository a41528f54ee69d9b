"""Calls that outlast a client's patience go on under a handle."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from siftwell.api.serving.agent_tools import Answer
from siftwell.errors import InputError

PATIENCE_SECONDS = 45.0  # some clients cancel a call at about 60, whatever progress it sends

_ENDED_KEPT = 50

Tell = Callable[[str], Awaitable[None]]


@dataclass
class Call:
    handle: str = field(default_factory=lambda: secrets.token_hex(6))
    latest: str = ""
    listener: Tell | None = None  # while a client waits

    async def tell(self, progress: str) -> None:
        self.latest = progress
        if self.listener:
            await self.listener(progress)


class Calls:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._left: dict[str, tuple[Call, asyncio.Task[Answer]]] = {}

    async def run(self, work: Callable[[Call], Coroutine[Any, Any, Answer]], listener: Tell | None = None) -> Answer:
        call = Call()
        return await self._await(call, asyncio.create_task(work(call)), listener)

    async def resume(self, handle: str, listener: Tell) -> Answer:
        if handle.strip() not in self._left:
            raise InputError("No call has that handle, or its result is no longer kept. Make the call again.")
        return await self._await(*self._left[handle.strip()], listener)

    async def _await(self, call: Call, task: asyncio.Task[Answer], listener: Tell | None) -> Answer:
        call.listener = listener
        try:
            await asyncio.wait([task], timeout=self._seconds)
        except asyncio.CancelledError:
            task.cancel()
            self._left.pop(call.handle, None)
            raise
        finally:
            call.listener = None
        if task.done():
            return task.result()
        for handle in [handle for handle, (_, other) in self._left.items() if other.done()][:-_ENDED_KEPT]:
            del self._left[handle]
        self._left[call.handle] = call, task
        doing = call.latest or "a first call may index the documents and load the models"
        text = f'Still working ({doing}). Call `wait` with handle="{call.handle}" for the result.'
        return Answer(text, {"handle": call.handle, "message": text})
