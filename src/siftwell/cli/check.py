"""`siftwell check`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from siftwell.cli.options import AllowPrivate, Archive, Exclude, Include, Quiet, Refresh, Sources, Within
from siftwell.errors import InputError, ReadError
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from siftwell.api.engine import Engine
    from siftwell.checking.claims import Check

commands = typer.Typer()


class Format(StrEnum):
    text = "text"
    json = "json"


@commands.command()
def check(
    claim: Annotated[str | None, typer.Argument(metavar="[CLAIM]", help="The sentence to check.")] = None,
    evidence: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Check against this text. Repeatable.")
    ] = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="URL_OR_FILE", help="Check against this page or file. Repeatable.")
    ] = None,
    claims: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON Lines of {id, claim, evidence}.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Markdown: check each sentence by its links, also into --in.")
    ] = None,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="By default text, and for --claims, JSON lines.")
    ] = None,
    within: Within = None,
    sources: Sources = None,
    include: Include = None,
    exclude: Exclude = None,
    archive: Archive = None,
    allow_private: AllowPrivate = None,
    refresh: Refresh = None,
    quiet: Quiet = False,
) -> None:
    """Say whether a claim is supported: by the evidence given, or else by what a search finds."""
    import asyncio

    from siftwell.api.checking import check_with
    from siftwell.api.engine import Engine
    from siftwell.cli.progress import announce_sources, progress_bars
    from siftwell.settings.loading import load_settings

    if [claim, claims, report].count(None) != 2:
        raise InputError("Give one of: a claim, --claims FILE or --report FILE.")
    if claim and claim.lower().endswith((".md", ".markdown")) and (len(claim.split()) == 1 or os.path.isfile(claim)):  # noqa: PTH113
        report, claim = Path(claim), None  # a file's name is no claim, and must not be searched for
    if sum(map(bool, (evidence, against, within or sources or report))) > 1:
        raise InputError("Give the evidence in one way: --evidence, --against, --in and --source, or a report's links.")
    settings = load_settings(
        within=within,
        sources=sources,
        include=include,
        exclude=exclude,
        archive=archive,
        allow_private=allow_private,
        refresh=refresh,
    )

    async def run() -> None:
        with progress_bars(quiet) as on_progress:
            async with Engine(settings, on_progress) as engine:
                if not (report or evidence or against) and (claim or settings.sources):
                    announce_sources(engine)
                if report:
                    await _check_report(engine, report, format or Format.text)
                elif claims:
                    await _check_claims(engine, claims, evidence or None, against or [], format or Format.json)
                else:
                    checked = await check_with(engine, claim or "", evidence or None, against=against or ())
                    print(_json(checked.to_dict()) if format == Format.json else _text(checked))

    asyncio.run(run())


async def _check_claims(
    engine: "Engine", path: Path, evidence: list[str] | None, against: list[str], format: Format
) -> None:
    from dataclasses import replace

    from siftwell.api.checking import check_with
    from siftwell.checking.claims import Check, read_claims
    from siftwell.errors import ModelError, SiftwellError
    from siftwell.records.events import Progress
    from siftwell.records.results import Problem

    claims = read_claims(path)
    bare = next((claim for claim in claims if claim.evidence is None), None)
    if bare and not (evidence or against or engine.settings.within or engine.settings.sources):
        raise InputError(f"{bare.where} has no `evidence`. Add it, or say where to look with --in or --source.")
    failures = []
    for done, claim in enumerate(claims, 1):
        own = claim.evidence is not None
        try:
            checked = await check_with(
                engine, claim.text, claim.evidence if own else evidence, against=() if own else against
            )
        except SiftwellError as error:
            if isinstance(error, ModelError):
                raise
            failures.append(error)
            checked = Check(claim.text, "unchecked", 0.0, problems=(Problem(claim.where, str(error)),))
        checked = replace(checked, id=claim.id)
        print(_json(checked.to_dict()) if format == Format.json else _text(checked, f"{claim.id}: ") + "\n", flush=True)
        engine.on_progress(Progress("Checking claims", done, len(claims)))
    if len(failures) == len(claims):
        raise failures[0]


async def _check_report(engine: "Engine", path: Path, format: Format) -> None:
    from siftwell.api.checking import check_report_with
    from siftwell.text.files import read_text

    result = await check_report_with(engine, read_text(path), path.parent)
    if format == Format.json:
        print(_json(result.to_dict()))
    else:
        for sentence in result.sentences:
            print(_text(sentence, f"line {sentence.line}: "), end="\n\n")
        print(", ".join(f"{count} {name}" for name, count in result.counts.items()))
    if not any(sentence.sources for sentence in result.sentences):
        raise ReadError(f"No cited page could be read. {result.problems[0].where}: {result.problems[0].cause}")


def _json(fields: dict[str, Any]) -> str:
    from siftwell.report.formats import json_text

    return json_text(fields, indent=None).rstrip()


def _text(checked: "Check", lead: str = "") -> str:
    lines = [f"{lead}{checked.claim}", f"{checked.verdict} ({checked.support:.2f})"]
    lines[1] += f": {'; '.join(checked.reasons)}" if checked.reasons else ""
    bearing = [source for source in checked.sources if source.verdict in (checked.verdict, "contradicted")]
    bearing += [source for source in checked.sources if not bearing and source.quotes]
    for source in bearing:
        lines.append(source.url if source.verdict == checked.verdict else f"{source.url} ({source.verdict})")
        lines += [f"> {quote}" for quote in source.quotes]
    lines += [f"> {quote}" for quote in checked.quotes if not checked.sources]
    lines += [f"failed: {problem.where}: {problem.cause}" for problem in checked.problems]
    return "\n  ".join(map(one_line, lines))
