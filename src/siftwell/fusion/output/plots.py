"""The curves of a sweep, drawn with Matplotlib."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from siftwell.errors import InputError, SiftwellError
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FUSION, _BEST, _OTHERS, _CANDIDATES = "#0b62a4", "#c8501e", "#b4b4b4", "#2a8a5c"
_RECORD_KEYS = {".png": "Description", ".svg": "Description", ".pdf": "Subject"}


def check_plottable(path: Path) -> None:
    """Fail before the sweep, not after it."""
    if path.suffix.lower() not in _RECORD_KEYS:
        raise InputError(f"Cannot draw {path}. End its name with {', '.join(_RECORD_KEYS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if find_spec("matplotlib") is None:
        raise SiftwellError("Plots need Matplotlib. Install it with: pip install 'siftwell[plot]'")


def plot_sweep(result: dict[str, Any], path: Path) -> None:
    """A row for each metric, by k and by depth; a pair's lead goes below. The file carries the record."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    settings = result["parameters"]
    metrics = [name for name in settings["metrics"] if name != "candidate_recall"] or settings["metrics"]
    rows = [[f"{metric} k", f"{metric} depth"] for metric in metrics] + [["candidates", "candidates"]]
    if "pair" in result:
        rows[-1][0] = "pair"
    else:
        rows = [[*row, "candidates"] for row in rows[:-1]]
    cut = f"at depth {settings['depth']}" if settings["depth"] else "uncut"
    style = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 9}
    with rc_context(style):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.3 * len(rows[0]), 3.3 * len(rows)), layout="constrained")
        panels = figure.subplot_mosaic(rows)  # type: ignore[arg-type]
        for metric in metrics:
            _curve(panels[f"{metric} k"], result, "k", metric, f"By k, {cut}")
            _curve(panels[f"{metric} depth"], result, "depth", metric, f"By depth, at k = {settings['k']}")
        _curve(panels["candidates"], result, "depth", "candidate_recall", "Relevant documents among the candidates")
        if "pair" in result:
            _lead(panels["pair"], result)
        record = json.dumps({"parameters": settings, "inputs": result["inputs"]})
        figure.savefig(path, dpi=110, metadata={_RECORD_KEYS[path.suffix.lower()]: record})


def _curve(axes: "Axes", result: dict[str, Any], along: str, metric: str, title: str) -> None:
    points = result[f"by_{along}"]
    places = [point[along] for point in points]
    colour = _CANDIDATES if metric == "candidate_recall" else _FUSION
    marker = "o" if len(points) < 25 else ""
    lines = axes.plot(places, [point[metric] for point in points], color=colour, marker=marker, ms=4, lw=2, zorder=3)
    best, *others = sorted(
        result["runs"], key=lambda name: (-result["runs"][name][metric], name != result["best_input"])
    )
    lines.append(axes.axhline(result["runs"][best][metric], color=_BEST, ls="--", lw=1.3, zorder=4))
    lines += [axes.axhline(result["runs"][name][metric], color=_OTHERS, lw=0.7) for name in others]
    rest = [one_line(others[0]) if len(others) == 1 else f"the other {len(others)} inputs"] if others else []
    labels = ["RRF", f"best input, uncut: {one_line(best)}", *rest]
    axes.legend(lines[: len(labels)], labels, fontsize=8, framealpha=0.95, edgecolor="white")
    axes.set(title=title, xlabel=along, ylabel=metric)
    axes.margins(y=0.08)
    if along == "depth":
        axes.set_xscale("log")
        axes.set_xticks(places[:: -(-len(places) // 12)], map(str, places[:: -(-len(places) // 12)]))
        axes.minorticks_off()


def _lead(axes: "Axes", result: dict[str, Any]) -> None:
    (first, ours), (second, theirs) = result["pair"]["scores"].items()
    ks = [point["k"] for point in result["by_k"]]
    # Both scores shrink as k grows, so their plain difference would vanish from sight.
    leads = [100 * (one - other) / (max(one, other) or 1) for one, other in zip(ours, theirs, strict=True)]
    axes.plot(ks, leads, color=_FUSION, lw=2)
    axes.axhline(0, color=_OTHERS, lw=0.7)
    for swap in result["pair"]["leaders"][1:]:
        if ks[0] <= swap["from_k"] <= ks[-1]:
            axes.plot(swap["from_k"], 0, "o", color=_BEST)
            axes.annotate(f"k = {swap['from_k']:.4f}", (swap["from_k"], 0), (6, 6), textcoords="offset points")
    title = one_line(f"The lead of {first:.24} over {second:.24}")
    axes.set(title=title, xlabel="k", ylabel="% of the higher score")
