"""What only some callers may do."""

from fastapi import Request

from siftwell.errors import SiftwellError
from siftwell.web.shapes import Service


class Forbidden(SiftwellError):
    """The caller is let in, but may not do this."""


async def require_unconfined(service: Service) -> None:
    if service.catalog.is_confined:
        raise Forbidden("This server keeps to the sources and the model that it was started with.")


async def require_owner(request: Request, service: Service) -> None:
    await require_unconfined(service)
    if not request.state.is_local:
        raise Forbidden("This can be done only from the machine that the server runs on.")
