"""The fusion lab: fuse, eval, compare, sweep and tune."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from siftwell.cli import lab_options as lab
from siftwell.cli.options import Quiet
from siftwell.errors import InputError
from siftwell.text.safe import printable

if TYPE_CHECKING:
    from siftwell.fusion.output.rendering import Sheet

commands = typer.Typer()
_PANEL = "Fusion lab"


@commands.command(rich_help_panel=_PANEL)
def fuse(
    runs: lab.RunFiles,
    method: lab.Method = "rrf",
    depth: lab.Depth = None,
    top: Annotated[int | None, Option(metavar="N", help="Keep only the top N of the result.")] = None,
    weights: lab.Weights = None,
    families: lab.Families = None,
    exact: Annotated[bool, Option("--exact", help="Add up fractions, and show them in JSON and text.")] = False,
    train: Annotated[Path | None, Option(metavar="QRELS", help="Judgments for a trained method.")] = None,
    level: lab.Level = 1,
    format: Annotated[
        Literal["trec", "json", "ranx", "csv", "text", "markdown"] | None,
        Option(metavar="F", help="trec (default), ranx or csv; or json, text or markdown, with each run's part."),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, with a record.")] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Do not show the parameters and hashes.")] = False,
    k: lab.K = None,
    norm: lab.Norm = None,
    phi: lab.Phi = None,
    sigma: lab.Sigma = None,
    gamma: lab.Gamma = None,
    segments: lab.Segments = None,
    window: lab.Window = None,
) -> None:
    """Fuse runs into one."""
    from siftwell.fusion import fuse_runs
    from siftwell.fusion.files.writing import pieces, shown_safely, write_whole
    from siftwell.fusion.output.rendering import render
    from siftwell.fusion.output.sheets import fused_sheet, record_sheet

    if output and output.is_file() and any(path.exists() and output.samefile(path) for path in [*runs, train] if path):
        raise InputError(f"{output} is one of the inputs. Write to another file.")
    options = lab.voting(runs, weights, families)
    options |= {
        "k": k,
        "norm": norm,
        "phi": phi,
        "sigma": sigma,
        "gamma": gamma,
        "segments": segments,
        "window": window,
    }
    fused = fuse_runs(runs, method, depth=depth, top=top, exact=exact, train=train, level=level, **options)
    if format in ("text", "markdown"):
        text = render(fused_sheet(fused), format)
        write_whole(output, [text]) if output else sys.stdout.write(text)
        return
    if output:
        fused.write(output, format)
    else:
        sys.stdout.writelines(shown_safely(pieces(fused, format or "trec"), sys.stdout))
    if quiet or output or format == "json":
        _warn(fused.record)
    else:
        sys.stdout.flush()
        sys.stderr.write(render(record_sheet(fused.record), "text"))


@commands.command("eval", rich_help_panel=_PANEL)
def evaluate(
    qrels: lab.Qrels,
    runs: lab.RunFiles,
    metrics: lab.Metrics = None,
    level: lab.Level = 1,
    lengths: lab.Lengths = None,
    per_query: lab.PerQuery = False,
    format: lab.Format = "json",
) -> None:
    """Score runs against judgments, as trec_eval does."""
    from siftwell.fusion.evaluating import DEFAULT_METRICS, evaluate
    from siftwell.fusion.output.sheets import evaluation_sheet

    result = evaluate(qrels, runs, metrics or DEFAULT_METRICS, level=level, lengths=lengths, per_query=per_query)
    _show(result, evaluation_sheet, format)


@commands.command(rich_help_panel=_PANEL)
def compare(
    qrels: lab.Qrels,
    runs: lab.RunFiles,
    metrics: lab.Metrics = None,
    methods: lab.Methods = None,
    depth: lab.Depth = None,
    weights: lab.Weights = None,
    families: lab.Families = None,
    near_copy: Annotated[float, Option(metavar="X", help="Warn of runs that overlap this much, of 1.")] = 0.7,
    level: lab.Level = 1,
    lengths: lab.Lengths = None,
    per_query: lab.PerQuery = False,
    format: lab.Format = "text",
    test: lab.Test = "t",
    alpha: lab.Alpha = 0.05,
    folds: lab.Folds = 5,
    seed: lab.Seed = 0,
    k: lab.K = None,
    norm: lab.Norm = None,
    phi: lab.Phi = None,
    sigma: lab.Sigma = None,
    gamma: lab.Gamma = None,
    segments: lab.Segments = None,
    window: lab.Window = None,
) -> None:
    """Set fusions beside their inputs, and say whether fusing helped. The first metric decides."""
    from siftwell.fusion import compare
    from siftwell.fusion.output.sheets import comparison_sheet

    options = lab.voting(runs, weights, families)
    options |= {
        "k": k,
        "norm": norm,
        "phi": phi,
        "sigma": sigma,
        "gamma": gamma,
        "segments": segments,
        "window": window,
    }
    options |= {"test": test, "alpha": alpha, "folds": folds, "seed": seed, "near_copy": near_copy}
    options |= {"depth": depth, "level": level, "lengths": lengths, "per_query": per_query}
    _show(compare(qrels, runs, metrics or (), methods=methods or "rrf", **options), comparison_sheet, format)


@commands.command(rich_help_panel=_PANEL)
def sweep(
    qrels: lab.Qrels,
    runs: lab.RunFiles,
    metrics: lab.Metrics = None,
    ks: Annotated[str, Option(metavar="LIST", help="Values and ranges of k, as in 0:10,20:100:20.")] = "0:100",
    depths: Annotated[str | None, Option(metavar="LIST", help="Likewise. Default 1,2,3,5,10,20,50 and so on.")] = None,
    k: Annotated[str, Option("--k", metavar="K", help="The k at which depths are swept.")] = "60",
    depth: Annotated[int | None, Option(metavar="N", help="The depth at which k is swept. Default all.")] = None,
    pair: Annotated[tuple[str, str] | None, Option(metavar="DOC DOC", help="Find where these change places.")] = None,
    query: Annotated[str | None, Option(metavar="ID", help="The pair's query, if there are several.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the curves to a .png, .svg or .pdf.")] = None,
    weights: lab.Weights = None,
    families: lab.Families = None,
    level: lab.Level = 1,
    lengths: lab.Lengths = None,
    format: lab.Format = "text",
) -> None:
    """Show how reciprocal rank fusion answers to k and to the depth."""
    from siftwell.fusion import sweep
    from siftwell.fusion.output.plots import check_plottable, plot_sweep
    from siftwell.fusion.output.sheets import sweep_sheet
    from siftwell.fusion.recipe import plain

    if plot:
        check_plottable(plot)
    options = lab.voting(runs, weights, families)
    options |= {"ks": lab.numbers(ks, "--ks"), "k": k, "depth": depth, "pair": pair, "query": query}
    if depths is not None:
        options["depths"] = [plain(value) for value in lab.numbers(depths, "--depths")]
    result = sweep(qrels, runs, metrics or (), level=level, lengths=lengths, **options)
    _show(result, lambda result: sweep_sheet(result, whole=format == "csv" or ks != "0:100"), format)
    if plot:
        plot_sweep(result, plot)


@commands.command(rich_help_panel=_PANEL)
def tune(
    qrels: lab.Qrels,
    runs: lab.RunFiles,
    metrics: lab.Metrics = None,
    methods: lab.Methods = None,
    depth: lab.Depth = None,
    families: lab.Families = None,
    level: lab.Level = 1,
    lengths: lab.Lengths = None,
    per_query: lab.PerQuery = False,
    format: lab.Format = "text",
    quiet: Quiet = False,
    test: lab.Test = "t",
    alpha: lab.Alpha = 0.05,
    folds: lab.Folds = 5,
    seed: lab.Seed = 0,
    k: lab.K = None,
    norm: lab.Norm = None,
) -> None:
    """Choose the method (of rrf, sum and mnz, or those named), k and weights; report only held-out queries."""
    from siftwell.fusion.output.sheets import tuning_sheet
    from siftwell.fusion.tuning import DEFAULT_METHODS, tune

    def progress(done: int, total: int) -> None:
        if done < total and not quiet:
            print("Tuning on all queries" if done == total - 1 else f"Fold {done + 1} of {total - 1}", file=sys.stderr)

    options = lab.voting(runs, None, families)
    options |= {"k": k, "norm": norm, "methods": methods or DEFAULT_METHODS}
    options |= {"test": test, "alpha": alpha, "folds": folds, "seed": seed, "on_progress": progress}
    result = tune(qrels, runs, metrics or (), depth=depth, level=level, lengths=lengths, per_query=per_query, **options)
    _show(result, tuning_sheet, format)


def _show(result: dict[str, Any], sheet: Callable[[dict[str, Any]], "Sheet"], format: str) -> None:
    from siftwell.fusion.output.rendering import render
    from siftwell.fusion.output.sheets import record_sheet

    if format == "json":
        print(json.dumps(result, indent=2))
        _warn(result)
        return
    sys.stdout.write(render(sheet(result), format))
    if format == "csv":  # it has room for the table alone
        sys.stderr.write(render(record_sheet(result), "text"))


def _warn(result: dict[str, Any]) -> None:
    for warning in result["warnings"]:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
