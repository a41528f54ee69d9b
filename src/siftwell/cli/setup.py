"""`setup`: choosing a language model."""

from typing import TYPE_CHECKING

import typer

from siftwell.cli import options
from siftwell.errors import InputError, SiftwellError
from siftwell.text.safe import printable

if TYPE_CHECKING:
    from siftwell.llm.discovery import Found
    from siftwell.settings.loading import Settings

commands = typer.Typer()

_MOST_LISTED = 30


@commands.command()
def setup(llm: options.Llm = None, llm_url: options.LlmUrl = None) -> None:
    """Find the language models that you can use, try one, and save the choice.

    With --llm it asks nothing: it tries that model, and saves it if it answers. `--llm off` saves none.
    """
    import os

    from siftwell.api.model_choice import save_choice, shown_address, with_model
    from siftwell.settings.loading import load_settings

    present = load_settings()
    given_key = os.environ.get("SIFTWELL_LLM_KEY")
    if llm is not None:
        chosen, keeps_key = with_model(present, llm, llm_url, given_key), False
        if chosen.llm:
            _try(chosen)
    else:
        chosen, keeps_key = _dialogue(present, llm_url, given_key)
    path = save_choice(chosen, keeps_key)
    _say(f"Saved in {path}. Questions now use {chosen.llm or 'no language model'}.")
    if chosen.llm:
        _say("For one question without it, give --llm off.")
    if chosen.llm_url != shown_address(chosen) and not keeps_key:
        _say("The address was saved without its password or key. Give the whole of it in SIFTWELL_LLM_URL.")
    if overriding := [name for name in ("SIFTWELL_LLM", "SIFTWELL_LLM_URL") if os.environ.get(name)]:
        _say(f"While {' and '.join(overriding)} is set, it comes before this choice.")


def _dialogue(present: "Settings", url: str | None, given_key: str | None) -> tuple["Settings", bool]:
    """The choice, and whether its key is to be saved. After a failure it begins again."""
    from siftwell.api.model_choice import with_engine, with_model
    from siftwell.llm.discovery import find_servers

    if present.llm:
        _say(f"Questions now use {present.llm}.")
    looked_at = present.model_copy(update={"llm_servers": (url,)}) if url else present
    found = with_engine(find_servers, looked_at)
    while server := _chosen_server(found):
        try:
            chosen, is_typed = _reachable(present, server, given_key)
            name = _chosen_name(chosen)
            chosen = with_model(chosen, f"{server.provider}:{name}", chosen.llm_url)
            _try(chosen)
        except SiftwellError as error:
            _say(f"\n{error}")
            continue
        if not typer.confirm("Use it from now on?", default=True):
            _say("Nothing was saved.")
            raise typer.Exit
        keeps_key = is_typed and typer.confirm("Keep the key in the settings file, which only you can read?", True)
        if is_typed and not keeps_key:
            _say("Set SIFTWELL_LLM_KEY to it before you ask.")
        return chosen, keeps_key
    return with_model(present, None), False


def _chosen_server(found: list["Found"]) -> "Found | None":
    from siftwell.llm.discovery import Found
    from siftwell.llm.vendors import VENDORS

    with_keys = {server.provider for server in found if VENDORS[server.provider].key_variable}
    others = [Found(name, None, vendor.title) for name, vendor in VENDORS.items() if name not in {"ollama", *with_keys}]
    others += [Found("ollama", "", "Ollama, at another address"), Found("openai", "", "Another server like OpenAI's")]
    _say("\nFound:" if found else "\nNo model server runs here, and no key is set. Ollama (ollama.com) is a free one.")
    servers = [*found, *others]
    for number, server in enumerate(servers, 1):
        _say(("Or:\n" if found and number == len(found) + 1 else "") + f"  {number:2}  {server.label}")
    _say("   0  No model: answers are made of quotes")
    while not 0 <= (number := typer.prompt("Which", default=1 if found else None, type=int)) <= len(servers):
        _say(f"Give a number from 0 to {len(servers)}.")
    return servers[number - 1] if number else None


def _reachable(present: "Settings", server: "Found", given_key: str | None) -> tuple["Settings", bool]:
    """With the address and the key that are lacking, and whether the key was typed."""
    from siftwell.api.model_choice import with_model
    from siftwell.llm.vendors import VENDORS, usual_url

    name, url, vendor = f"{server.provider}:any", server.url, VENDORS[server.provider]
    is_own = url == ""
    if is_own or (server.provider == "azure" and not usual_url("azure")):
        url = typer.prompt("Its address")
    chosen = with_model(present, name, url, given_key)
    lacks_key = url is None or server.provider == "azure"
    if chosen.llm_key or not (is_own or (lacks_key and server.provider != "ollama" and not vendor.key_variable)):
        return chosen, False
    optional = ", if it has one" if is_own or server.provider == "bedrock" else ""
    key = typer.prompt(f"Its key{optional} (not shown)", default="", show_default=False, hide_input=True).strip()
    return with_model(present, name, url, key), bool(key)


def _chosen_name(settings: "Settings") -> str:
    """Any name may be typed, since lists leave aliases out. A part of several names narrows the list."""
    from siftwell.api.model_choice import with_engine
    from siftwell.llm.discovery import offered_models

    names = listed = with_engine(offered_models, settings)
    if not names and (settings.llm or "").startswith("ollama:"):
        raise InputError("Ollama has no model yet. Fetch one, as with `ollama pull qwen3:8b`, and choose it again.")
    while True:
        shown = names if len(names) <= _MOST_LISTED else []
        _say("\n".join(["", *(f"  {number:2}  {name}" for number, name in enumerate(shown, 1))]))
        if not shown and names:
            _say(f"There are {len(names)} models. Give a name, or a part of it.")
        typed = str(typer.prompt("Which model", default="1" if shown else None)).strip()
        if typed.isdecimal() and 1 <= int(typed) <= len(shown):
            return shown[int(typed) - 1]
        names = [name for name in listed if typed.lower() in name.lower()]
        if typed in listed or not names:
            return typed


def _try(settings: "Settings") -> None:
    from siftwell.api.model_choice import with_engine
    from siftwell.llm.trial import try_out

    _say(f"\nTrying {settings.llm}, with nothing of yours...")
    trial = with_engine(try_out, settings)
    _say(f"It {trial.abilities}.\n\n{trial.audience}\n")


def _say(text: str) -> None:
    typer.echo(printable(text))
