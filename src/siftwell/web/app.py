"""The ASGI app: the API under /api, and the files of the web app."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from siftwell.api.serving.queueing import Busy
from siftwell.api.serving.service import RunService
from siftwell.api.serving.uploads import NameTaken, TooLarge
from siftwell.errors import InputError, ReadError, SiftwellError
from siftwell.store.collections import UnknownCollectionError
from siftwell.store.runs import UnknownRun
from siftwell.web import calls, collections, model, pages, run_routes, tools, views
from siftwell.web.access import Forbidden
from siftwell.web.replies import ErrorKind, Refusal, SafeJson, too_large
from siftwell.web.shapes import Failure

_STATIC = Path(__file__).with_name("static")
_RETRY_SECONDS = 5
_KINDS: tuple[tuple[type[Exception], int, ErrorKind], ...] = (
    (Busy, 429, "busy"),
    (UnknownRun, 404, "not_found"),
    (UnknownCollectionError, 404, "not_found"),
    (Forbidden, 403, "forbidden"),
    (NameTaken, 409, "conflict"),
    (TooLarge, 413, "too_large"),
    (InputError, 400, "bad_input"),
    (ReadError, 422, "unreadable"),
    (SiftwellError, 502, "failed"),
)


def create_app(service: RunService) -> FastAPI:
    app = FastAPI(
        title="siftwell",
        version=version("siftwell"),
        description="Ask a question, and get a report in which every sentence rests on a quote.",
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere
        redoc_url=None,
        default_response_class=SafeJson,
        generate_unique_id_function=lambda route: route.name,
        max_body_size=service.settings.request_bytes,
        exception_handlers=dict.fromkeys((SiftwellError, RequestValidationError, HTTPException, Exception), _explain),
    )
    app.state.service = service
    token = Depends(HTTPBearer(auto_error=False))  # for the spec alone: the guard checks it
    for routes in (run_routes, calls, tools, collections, model, views, pages):
        app.include_router(
            routes.router, prefix="/api", dependencies=[token], responses={"default": {"model": Failure}}
        )

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    @app.get("/runs/{run}", include_in_schema=False)
    @app.get("/collections/{name}", include_in_schema=False)
    async def web_app() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_STATIC / "docs.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which a browser will not run
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


def _methods_of(request: Request) -> str:
    """The router names only those of the first route that has the path."""
    paths = request.app.openapi()["paths"]
    return ", ".join(
        method.upper() for path in paths if compile_path(path)[0].match(request.url.path) for method in paths[path]
    )


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (
            f"{'.'.join(map(str, fault['loc'][1:])) or 'the body'}: {fault['msg']}" for fault in error.errors()[:5]
        )
        if any(fault["type"] == "json_invalid" or isinstance(fault.get("input"), bytes) for fault in error.errors()):
            return Refusal(400, "bad_input", "Send a JSON object, with `Content-Type: application/json`.").response()
        return Refusal(400, "bad_input", "; ".join(faults)[:2000]).response()
    if isinstance(error, HTTPException):
        if error.status_code == 413:
            return too_large(request.app.state.service.settings).response()
        kind: ErrorKind = "not_found" if error.status_code == 404 else "bad_input"
        message = f"{error.detail}. /docs lists the calls."
        allowed = _methods_of(request) if error.status_code == 405 else ""
        return Refusal(error.status_code, kind, message).response({"Allow": allowed} if allowed else error.headers)
    for family, status, kind in _KINDS:
        if isinstance(error, family):
            headers = {"Retry-After": str(_RETRY_SECONDS)} if family is Busy else None
            return Refusal(status, kind, str(error)).response(headers)
    return Refusal(500, "failed", "The server broke on this request. Its log has the details.").response()
