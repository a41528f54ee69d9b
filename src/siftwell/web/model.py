"""Choosing the language model. All of it is for the server's owner."""

from fastapi import APIRouter, Depends

from siftwell.api.model_choice import choose_model, shown_address, with_model
from siftwell.errors import InputError
from siftwell.settings.loading import Settings
from siftwell.web import shapes
from siftwell.web.access import require_owner
from siftwell.web.shapes import Service

router = APIRouter(prefix="/model", tags=["Language model"], dependencies=[Depends(require_owner)])


@router.get("", summary="The model that new runs use")
async def get_model(service: Service) -> shapes.ChosenModel:
    return _shown(service.settings)


@router.put("", summary="Choose the model, or none")
async def set_model(body: shapes.ModelChoice, service: Service) -> shapes.ChosenModel:
    """It is saved in the settings file, so commands use it too. The key is never sent back."""
    choose_model(service.engine, with_model(service.settings, body.llm, body.llm_url, body.llm_key), body.keep_key)
    return _shown(service.settings)


@router.post("/try", summary="Send a model two short requests, and change nothing")
async def try_model(body: shapes.ModelChoice, service: Service) -> shapes.ModelTrial:
    from siftwell.llm.trial import try_out

    settings = with_model(service.settings, body.llm, body.llm_url, body.llm_key)
    if not settings.llm:
        raise InputError("Name a model to try.")
    async with service.calls.take():
        trial = await try_out(settings, service.engine.http)
    return shapes.ModelTrial(message=f"{settings.llm} {trial.abilities}.", audience=trial.audience)


@router.post("/find", summary="Look for model servers on this machine, and for keys that are set")
async def find_models(service: Service) -> list[shapes.FoundServer]:
    from siftwell.llm.discovery import find_servers

    found = await find_servers(service.settings, service.engine.http)
    return [shapes.FoundServer(provider=server.provider, llm_url=server.url, label=server.label) for server in found]


@router.post("/list", summary="The models that a server offers")
async def list_models(body: shapes.ModelServer, service: Service) -> shapes.ModelList:
    from siftwell.llm.discovery import offered_models

    settings = with_model(service.settings, f"{body.provider}:any", body.llm_url, body.llm_key)
    async with service.calls.take():
        return shapes.ModelList(models=await offered_models(settings, service.engine.http))


def _shown(settings: Settings) -> shapes.ChosenModel:
    return shapes.ChosenModel(llm=settings.llm, llm_url=shown_address(settings), has_key=bool(settings.llm_key))
