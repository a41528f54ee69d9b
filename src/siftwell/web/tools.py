"""The agents' tools, with the arguments that they have over MCP."""

import inspect
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import create_model
from starlette.responses import PlainTextResponse

from siftwell.api.serving.agent_tools import TOOLS, AgentTools
from siftwell.web.replies import SafeJson
from siftwell.web.shapes import Body, Service

router = APIRouter(prefix="/tools", tags=["Tools for agents"])


def _add(name: str) -> None:
    tool = getattr(AgentTools, name)
    fields: dict[str, Any] = {
        field: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for field, parameter in list(inspect.signature(tool).parameters.items())[1:]
    }
    shape = create_model(f"{name.title()}Call", __base__=Body, **fields)

    async def call(body: shape, service: Service, format: Literal["json", "text"] = "json") -> Response:
        async with service.calls.take():
            answer = await tool(AgentTools(service), **dict(body))
        return SafeJson(answer.data) if format == "json" else PlainTextResponse(f"{answer.text}\n")

    described = " ".join((tool.__doc__ or "").split())
    router.post(f"/{name}", name=f"{name}_tool", summary=described.partition(". ")[0], description=described)(call)


for _name in TOOLS:
    _add(_name)
