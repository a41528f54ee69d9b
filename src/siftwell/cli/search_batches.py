"""The output of `search` for a file of questions, and as TREC runs."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from siftwell.cli.listings import Data, listing_lines, remarks
from siftwell.errors import InputError, SiftwellError
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from siftwell.api.engine import Engine
    from siftwell.batches import BadQuestion, Question

RUNS_FOLDER = Path("siftwell-runs")


def checked_rows(path: Path) -> list["Question | BadQuestion"]:
    from siftwell.batches import BadQuestion, Question, read_batch
    from siftwell.toolbox.search import checked_query

    def checked(row: Question) -> Question | BadQuestion:
        try:
            checked_query(row.text)
        except InputError as error:
            return BadQuestion(row.id, f"{path}, question {row.id}: {error}")
        return row

    return [checked(row) if isinstance(row, Question) else row for row in read_batch(path)]


class BatchOutput:
    """Prints each question's results as they come."""

    def __init__(self, engine: "Engine", total: int, format: str, explain: bool, runs: Path | None) -> None:
        self._on_progress = engine.on_progress
        self._total, self._format, self._explain, self._runs = total, format, explain, runs
        self._done = self._failed = self._skipped = 0
        self._said: set[str] = set()
        self._files: dict[str, Path] = {}

    def add(self, question: "Question", listing: Data) -> None:
        from siftwell.records.events import Progress
        from siftwell.report.formats import json_text
        from siftwell.results.exporting import fused_run

        if self._format == "json":
            sys.stdout.write(json_text({"id": question.id, **listing}, indent=None))
        elif self._format == "trec":
            self._write_runs(question, listing)
            sys.stdout.write(fused_run(question.id, listing))
        else:
            heading = typer.style(one_line(f"{question.id}: {question.text}"), underline=True)
            typer.echo("\n".join([heading, *listing_lines(listing, self._explain), ""]))
        sys.stdout.flush()
        for remark in remarks(listing):
            if remark not in self._said:
                self._said.add(remark)
                print(remark, file=sys.stderr)
        self._done += 1
        self._failed += listing["all_failed"]
        self._on_progress(Progress("Searching", self._done, self._total))

    def skip(self, bad: "BadQuestion") -> None:
        from siftwell.report.formats import json_text

        print(f"siftwell: {one_line(bad.error)}", file=sys.stderr)
        if self._format == "json":  # so that each row of the file has its line
            sys.stdout.write(json_text({"id": bad.id, "error": bad.error}, indent=None))
        self._done += 1
        self._skipped += 1

    def _write_runs(self, question: "Question", listing: Data) -> None:
        from siftwell.results.exporting import source_run

        folder = self._runs or (RUNS_FOLDER if len(listing["sources"]) > 1 else None)
        if folder is None:
            return
        for source in listing["sources"]:
            name = source["source"]
            with self._file_for(name, folder).open("a", encoding="utf-8") as run:
                run.write(source_run(question.id, listing, name))
            if source["cause"]:
                print(one_line(f"The run of {name} lacks question {question.id}."), file=sys.stderr)

    def _file_for(self, source: str, folder: Path) -> Path:
        if source not in self._files:
            stem = re.sub(r"[^\w.-]", "-", Path(source).name).strip(".") or "folder"
            while folder / f"{stem}.run" in self._files.values():
                stem += "-again"
            folder.mkdir(parents=True, exist_ok=True)
            self._files[source] = folder / f"{stem}.run"
            self._files[source].write_text("")
        return self._files[source]

    def finish(self) -> None:
        if self._files:
            print(f"Wrote {', '.join(map(str, self._files.values()))}", file=sys.stderr)
        if self._failed:
            raise SiftwellError(f"Every source failed for {self._failed} of {self._total} questions.")
        if self._skipped:
            raise InputError(f"{self._skipped} of {self._total} questions could not be asked.")
