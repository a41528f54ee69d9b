"""The choices that a run was made with, kept so that it can be resumed or asked again."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from siftwell.errors import InputError
from siftwell.records.places import Place, parse_place, spelled
from siftwell.records.request import Earlier, Request
from siftwell.report.links import is_file, is_record
from siftwell.settings.base import BaseGroup
from siftwell.settings.loading import Settings, load_settings
from siftwell.settings.research import ResearchSettings
from siftwell.store.runs import Runs

_OF_THE_LOOP = sorted(ResearchSettings.model_fields.keys() - BaseGroup.model_fields.keys())
# Named one by one, so that a setting added later cannot bring a key into the store.
_KEPT = {
    *_OF_THE_LOOP,
    *("include", "exclude", "results_per_query", "allow_domains", "block_domains"),
    *("allow_private", "share_private_terms", "archive", "llm", "llm_url", "llm_mode"),
}
_ADDRESSES = ("archive", "llm_url")


def setup_of(settings: Settings, request: Request) -> dict[str, Any]:
    """Where the run searches, the settings that the user chose and what they gave with the question, ready for JSON."""
    setup = settings.model_dump(mode="json", include=_KEPT, exclude_unset=True)
    setup |= {name: without_credentials(setup[name]) for name in _ADDRESSES if setup.get(name)}
    return setup | {
        "within": list(map(spelled, settings.within)),
        "started_in": str(Path.cwd()) if settings.within else "",
        "sources": [without_credentials(source) for source in settings.sources],
        "aspects": list(request.aspects),
        "history": list(request.history),
        "mode": request.mode,
    }


def stop_rule_of(setup: Mapping[str, Any]) -> dict[str, Any]:
    """The loop's settings as the run had them."""
    return {name: setup.get(name, ResearchSettings.model_fields[name].default) for name in _OF_THE_LOOP}


def settings_for(setup: Mapping[str, Any] | None, **flags: Any) -> Settings:
    """The flags, then the run's setup, then the environment and the file.

    An imported run has no setup. It reaches only the folders, sources and private addresses that the flags name.
    """
    setup = {"allow_private": False} if setup is None else setup
    given = {name: value for name, value in flags.items() if value is not None and value not in ([], ())}
    present = load_settings(**given)
    saved = {name: value for name, value in setup.items() if name in _KEPT}
    if "llm" in given:
        saved.pop("llm_url", None)  # another model's key must not go to the old one's server

    # A password is never saved. If today's settings hold the same address with one, that is used.
    addresses = (*present.sources, *(getattr(present, name) or "" for name in _ADDRESSES))
    complete = {without_credentials(address): address for address in addresses}
    saved |= {name: complete.get(saved[name], saved[name]) for name in _ADDRESSES if saved.get(name)}
    if given.keys() & {"within", "sources"}:
        saved.pop("share_private_terms", None)  # that leave was given for other sources
        return load_settings(**saved | given)
    where = {"within": places_of(setup), "sources": [complete.get(name, name) for name in setup.get("sources", ())]}
    settings = load_settings(**saved | where | given)
    # A run on the public defaults goes back to them, whatever folder the settings file names today.
    return settings if any(where.values()) else settings.model_copy(update={"within": (), "sources": ()})


def settings_to_search(runs: Runs, run: str, **flags: Any) -> Settings:
    setup = runs.setup(run)
    if setup is None and not (flags.get("within") or flags.get("sources")):
        raise InputError(
            f"Run {runs.resolve(run)} was imported, so it does not say where to search. "
            "Name the place with --in or --source; `--source default` is the web."
        )
    return settings_for(setup, **flags)


def seen_from_here(run: Earlier, setup: Mapping[str, Any] | None) -> Earlier:
    """The run with its files named as `settings_for` will name them, so that none is taken for a second one."""
    start = Path((setup or {}).get("started_in") or Path.cwd())
    if start == Path.cwd():
        return run
    names = {
        doc_id: str(start / doc_id) if is_file(page.url) and not is_record(page.url) else doc_id
        for doc_id, page in run.documents.items()
    }
    sources = tuple(replace(source, doc_id=names.get(source.doc_id, source.doc_id)) for source in run.report.sources)
    documents = {names[doc_id]: replace(page, doc_id=names[doc_id]) for doc_id, page in run.documents.items()}
    return replace(run, report=replace(run.report, sources=sources), documents=documents)


def places_of(setup: Mapping[str, Any]) -> list[Place]:
    """As the user wrote them, since documents are named by them, unless that would now lead elsewhere."""
    start = Path(setup.get("started_in", ""))
    places = map(parse_place, setup.get("within", ()))
    return [start / place if isinstance(place, Path) and start != Path.cwd() else place for place in places]


def without_credentials(address: str) -> str:
    """Drop the user, password and query from `URL` or `NAME=URL`."""
    start, slashes, rest = address.partition("://")
    return start + slashes + rest.partition("?")[0].rpartition("@")[2]
