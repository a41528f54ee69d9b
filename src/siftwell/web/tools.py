"""The agents' tools, with the arguments that they have over MCP."""

import inspect
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import create_model
from starlette.responses import PlainTextResponse

from siftwell.api.serving.agent_tools import AgentTools, Tool
from siftwell.api.serving.service import RunService
from siftwell.web.replies import SafeJson
from siftwell.web.shapes import Body


def router(service: RunService) -> APIRouter:
    routes = APIRouter(prefix="/tools", tags=["Tools for agents"])
    for tool in AgentTools(service).all():
        _add(routes, tool, service)
    return routes


def _add(routes: APIRouter, tool: Tool, service: RunService) -> None:
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(tool).parameters.items()
    }
    shape = create_model(f"{tool.__name__.title()}Call", __base__=Body, **fields)

    async def call(body: shape, format: Literal["json", "text"] = "json") -> Response:
        async with service.calls.take():
            answer = await tool(**dict(body))
        return SafeJson(answer.data) if format == "json" else PlainTextResponse(f"{answer.text}\n")

    name, described = tool.__name__, " ".join((tool.__doc__ or "").split())
    routes.post(f"/{name}", name=f"{name}_tool", summary=described.partition(". ")[0], description=described)(call)
