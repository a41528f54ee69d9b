"""The options of the fusion lab's commands, and the reading of those that have a syntax of their own."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from siftwell.errors import InputError

MAX_SWEPT = 10_000

_METHOD = "The method's parameters"
_TEST = "Significance"
_METHODS = "rrf, sum, mnz, isr, rbc, borda, condorcet, posfuse and more (a wrong name lists them all)"

Qrels = Annotated[Path, Argument(metavar="QRELS", help="The judgments: TREC, BEIR, JSON, CSV or a list of ids.")]
RunFiles = Annotated[list[Path], Argument(metavar="RUN...", help="Runs: TREC, JSON, CSV or ranked lists of ids.")]
Metrics = Annotated[
    list[str] | None,
    Option("--metric", "-m", metavar="M", help="Such as map, ndcg@10, recall@5 or recall@2000t (tokens). Repeatable."),
]
Method = Annotated[str, Option("--method", metavar="M", help=f"{_METHODS}.")]
Methods = Annotated[list[str] | None, Option("--method", metavar="M", help=f"{_METHODS}, or all. Repeatable.")]
Level = Annotated[int, Option("--level", "-l", metavar="GRADE", help="The lowest grade that is relevant.")]
Lengths = Annotated[Path | None, Option("--lengths", metavar="FILE", help="Each document's id and length in tokens.")]
PerQuery = Annotated[bool, Option("--per-query", help="Also give each query's values.")]
Depth = Annotated[int | None, Option("--depth", metavar="N", help="Fuse only the top N of each run.")]
Weights = Annotated[
    list[str] | None, Option("--weights", "--weight", metavar="W,W|RUN=W", help="In the runs' order, or by name.")
]
Families = Annotated[
    list[str] | None, Option("--family", metavar="NAME=RUN,RUN", help="Runs that share one vote. Repeatable.")
]
Format = Annotated[
    Literal["text", "json", "markdown", "latex", "csv"],
    Option("--format", metavar="F", help="text, json, markdown, latex or csv."),
]
Folds = Annotated[int, Option("--folds", metavar="N", help="For cross-validation.", rich_help_panel=_TEST)]
Seed = Annotated[int, Option("--seed", metavar="N", help="For the folds and randomisation.", rich_help_panel=_TEST)]
Test = Annotated[Literal["t", "randomisation"], Option("--test", help="The paired test.", rich_help_panel=_TEST)]
Alpha = Annotated[float, Option("--alpha", metavar="P", help="A lower p is significant.", rich_help_panel=_TEST)]


def _parameter(flag: str, text: str) -> Any:
    return Option(flag, metavar="X", help=text, rich_help_panel=_METHOD)


K = Annotated[str | None, _parameter("--k", "For rrf: added to each rank. Default 60.")]
Norm = Annotated[
    str | None,
    _parameter(
        "--norm", "For scores: min-max (default), min-max-inverted, percentile, max, sum, zmuv, rank, borda, none."
    ),
]
Phi = Annotated[str | None, _parameter("--phi", "For rbc: the persistence. Default 0.95.")]
Sigma = Annotated[str | None, _parameter("--sigma", "For logn_isr: added to the count of runs. Default 0.01.")]
Gamma = Annotated[str | None, _parameter("--gamma", "For gmnz: the power of the count of runs. Default 0.5.")]
Segments = Annotated[str | None, _parameter("--segments", "For probfuse: parts of each ranking. Default 25.")]
Window = Annotated[str | None, _parameter("--window", "For slidefuse: ranks to each side. Default 5.")]


def voting(runs: list[Path], weights: list[str] | None, families: list[str] | None) -> dict[str, Any]:
    """The `weights` and `families` arguments. A run may be called by its name, its file's name or its path."""
    from siftwell.fusion.files.reading import run_names

    names = run_names(runs)
    called = {path.name: name for path, name in zip(runs, names, strict=True) if _once(path.name, runs)}
    called |= {str(path): name for path, name in zip(runs, names, strict=True)} | {name: name for name in names}

    def run(text: str) -> str:
        return called.get(text.strip()) or called.get(str(Path(text.strip())), text.strip())

    grouped: dict[str, list[str]] = {}
    for family in families or ():
        name, _, members = family.partition("=")
        if not name or not members:
            raise InputError(f"--family {family} should read NAME=RUN,RUN.")
        grouped.setdefault(name, []).extend(map(run, _parts([members])))
    given = [part.rpartition("=") for part in _parts(weights or ())]
    by_name = {run(name): weight for name, _, weight in given if name}
    if by_name and len(by_name) < len(given):
        raise InputError("Give the weights either all in the runs' order, or all by name and each run once.")
    return {"families": grouped} | ({"weights": by_name or [weight for *_, weight in given]} if given else {})


def numbers(text: str, option: str) -> list[Fraction]:
    """Read a list of values and ranges, such as `0:10,20:100:20`. A range includes its end."""
    from siftwell.fusion.weights import exact_number

    values: list[Fraction] = []
    for part in _parts([text]):
        start, *rest = (exact_number(number, f"Each value of {option}") for number in part.split(":"))
        end, step = (*rest, Fraction(1))[:2] if rest else (start, Fraction(1))
        if len(rest) > 2 or not step or end < start:
            raise InputError(f"{option} {part} should read FIRST:LAST or FIRST:LAST:STEP, rising.")
        count = (end - start) // step + 1
        if len(values) + count > MAX_SWEPT:
            raise InputError(f"{option} has more than {MAX_SWEPT} values. Take a larger step.")
        values += [start + step * place for place in range(count)]
    return values


def _parts(texts: Iterable[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


def _once(name: str, runs: list[Path]) -> bool:
    return sum(path.name == name for path in runs) == 1
