"""Choosing the language model, in the terminal or the web app. The choice goes in the settings file, for both."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from pydantic import SecretStr, ValidationError

from siftwell.api.engine import Engine
from siftwell.errors import InputError
from siftwell.net.client import HttpClient
from siftwell.saved.setups import without_credentials
from siftwell.settings.file import read_settings_file, settings_file, update_settings_file
from siftwell.settings.llm import LlmSettings
from siftwell.settings.loading import Settings
from siftwell.store.preferences import preference, set_preference

_PREFERENCE = "model"

T = TypeVar("T")


def with_model(settings: Settings, llm: str | None, url: str | None = None, key: str | None = None) -> Settings:
    """With no key given, the present one is kept only for the provider and address that it was given for."""
    try:
        chosen = LlmSettings(llm=llm, llm_url=url if llm else None)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}.") from None
    is_same_server = _server_of(chosen) == _server_of(settings)
    secret = SecretStr(key) if key else settings.llm_key if is_same_server else None
    address = settings.llm_url if is_same_server and chosen.llm_url == shown_address(settings) else chosen.llm_url
    return settings.model_copy(update={"llm": chosen.llm, "llm_url": address, "llm_key": secret})


def shown_address(settings: LlmSettings) -> str | None:
    return settings.llm_url and without_credentials(settings.llm_url)


def with_engine(work: Callable[[Settings, HttpClient], Awaitable[T]], settings: Settings) -> T:
    async def run() -> T:
        async with Engine(settings) as engine:
            return await work(settings, engine.http)

    return asyncio.run(run())


def save_choice(settings: Settings, keeps_key: bool) -> Path:
    """A key or password is written only if `keeps_key`, or if it stood in the file already."""
    path = settings_file()
    saved = read_settings_file(path) if path.exists() else {}
    key = settings.llm_key.get_secret_value() if settings.llm_key else None
    url = settings.llm_url if keeps_key or saved.get("llm_url") == settings.llm_url else shown_address(settings)
    is_same_server = _server_of(settings) == (str(saved.get("llm")).partition(":")[0], saved.get("llm_url"))
    key = key if keeps_key or key == saved.get("llm_key") else saved.get("llm_key") if is_same_server else None
    update_settings_file(path, {"llm": settings.llm or "off", "llm_url": url, "llm_key": key})
    return path


def choose_model(engine: Engine, settings: Settings, keeps_key: bool) -> None:
    """Where the settings file cannot be written, as in a container, the store keeps the name and the address."""
    try:
        save_choice(settings, keeps_key)
        set_preference(engine.store, _PREFERENCE, None)
    except OSError as error:
        if keeps_key:
            raise InputError(f"The key cannot be kept in {settings_file()}: {error.strerror}.") from None
        set_preference(engine.store, _PREFERENCE, {"llm": settings.llm, "url": shown_address(settings)})
    engine.settings = settings


def restore_model(engine: Engine) -> None:
    """A model that a flag or the settings name comes first, and so does `off`."""
    settings = engine.settings
    if "llm" not in settings.model_fields_set and (saved := preference(engine.store, _PREFERENCE)):
        engine.settings = with_model(settings, saved["llm"], saved["url"]).model_copy(
            update={"llm_key": settings.llm_key}
        )


def _server_of(settings: LlmSettings) -> tuple[str, str | None]:
    return (settings.llm or "").partition(":")[0], shown_address(settings)
