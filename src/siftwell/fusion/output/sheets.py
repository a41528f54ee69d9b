"""What each command shows of its result."""

from collections.abc import Iterable
from typing import Any

from siftwell.fusion.fusing import FusedRun
from siftwell.fusion.output.rendering import Figure, Sheet, Table, Verbatim
from siftwell.fusion.significance import p_text

Result = dict[str, Any]
Cells = list[str | Figure]

_SHOWN_KS = 14


def fused_sheet(run: FusedRun) -> Sheet:
    names = list(run.record["inputs"]["runs"])
    groups = [[_fused_row(query, row, names) for row in run.explain(query)] for query in run]
    legend = "Under each input: the document's rank there and, for rrf, what it adds. A fused score is no probability."
    return [Table(["query", "rank", "document", "score", *names], groups), legend, *record_sheet(run.record)]


def evaluation_sheet(result: Result) -> Sheet:
    return [*_per_query(result), _scores(result, [result["runs"]]), *record_sheet(result)]


def comparison_sheet(result: Result) -> Sheet:
    others = len(result["fusions"]) - 1
    notes = [f"The p of the {others + 1} fusions is corrected for their number (Holm)."] if others else []
    if "folds" in result["parameters"]:
        notes.append("Trained methods are scored on held-out queries.")
    verdict = result["verdict"] + (f" It is the best of the {others + 1} fusions." if others else "")
    return [
        _contrasts(result),
        " ".join([_legend(result), *notes]),
        verdict,
        *_per_query(result),
        *record_sheet(result),
    ]


def tuning_sheet(result: Result) -> Sheet:
    folds: list[Cells] = [
        [
            _count(number),
            _count(len(fold["held_out"])),
            _figure(fold["tuned"]),
            _figure(fold["best_input"]),
            _choice(fold["chosen"]),
        ]
        for number, fold in enumerate(result["folds"], 1)
    ]
    gain, untuned = result["against_untuned"], list(result["fusions"])[1]
    weights = sorted(result["recommended"]["weights"].items(), key=lambda item: -item[1])
    return [
        _contrasts(result),
        _legend(result),
        Table(["fold", "held out", "tuned", "best input", "chosen on the other folds"], [folds]),
        result["verdict"],
        f"What tuning gained over {untuned}: {gain['difference']:+.4f} ({p_text(gain['p'])}).",
        f"Chosen on all queries, for use on new ones: {_choice(result['recommended'])}.",
        Table(["input", "weight"], [[[name, Figure(f"{weight:.4g}", weight)] for name, weight in weights if weight]]),
        Verbatim([result["command"]]),
        *_per_query(result),
        *record_sheet(result),
    ]


def sweep_sheet(result: Result, *, whole: bool) -> Sheet:
    """`whole` lists every k; otherwise a long curve is thinned to its round values and its peak."""
    metrics, settings, by_k = result["parameters"]["metrics"], result["parameters"], result["by_k"]
    if not whole and len(by_k) > _SHOWN_KS:
        peak = max(by_k, key=lambda point: point[result["metric"]])
        step = -(-len(by_k) // 11)
        shown = {0, 1, 2, 5, len(by_k) - 1, *range(0, len(by_k), step)}
        by_k = [point for place, point in enumerate(by_k) if place in shown or point is peak]

    def fusion(point: Result) -> Cells:
        depth = point.get("depth", settings["depth"])
        place = [_count(point.get("k", settings["k"])), _count(depth) if depth else Figure("all")]
        return ["rrf", *place, *(_figure(point[metric]) for metric in metrics)]

    inputs: list[Cells] = [
        [name, "", "", *(_figure(values[metric]) for metric in metrics)]
        for name, values in _best_first(result["runs"], result["metric"])
    ]
    table = Table(["run", "k", "depth", *metrics], [[*map(fusion, by_k)], [*map(fusion, result["by_depth"])], inputs])
    return [table, result["verdict"], _swaps(result["pair"]) if "pair" in result else "", *record_sheet(result)]


def record_sheet(result: Result) -> Sheet:
    settings = dict(result["parameters"])
    settings.pop("metrics", None)
    for fusion in settings.pop("fusions", {}).values():
        settings["weights"] = fusion["weights"]
    if set(settings.get("weights", {}).values()) == {1}:
        settings["weights"] = "equal"
    if "depth" in settings:
        settings["depth"] = settings["depth"] or "all"
    stated = "; ".join(f"{name} {_spell(value)}" for name, value in settings.items() if value not in (None, {}))
    inputs = dict(result["inputs"])
    origins = [*inputs.pop("runs").items(), *inputs.items()]
    hashes = Verbatim([f"sha256:{origin['sha256'][:16]} {origin['path'] or name}" for name, origin in origins])
    return [*(f"Warning: {warning}" for warning in result["warnings"]), f"Made with: {stated}.", hashes]


def _scores(result: Result, groups: list[dict[str, dict[str, float]]]) -> Table:
    metrics = result["parameters"]["metrics"]
    rows = [values for group in groups for values in group.values()]
    top = {metric: max(values[metric] for values in rows) if len(rows) > 1 else None for metric in metrics}
    return Table(
        ["run", *metrics],
        [
            [[name, *(_figure(values[m], best=values[m] == top[m]) for m in metrics)] for name, values in group.items()]
            for group in groups
        ],
    )


def _contrasts(result: Result) -> Table:
    table = _scores(result, [dict(_best_first(result[group], result["metric"])) for group in ("fusions", "runs")])
    table.headings.extend(["difference", "from", "to", "won", "tied", "lost", "p"])
    for row in table.rows:
        if (contrast := result["against_best"].get(row[0])) is None:
            row += [Figure("best input"), *[""] * 6]
            continue
        gaps, p = [contrast["difference"], *(contrast["interval"] or [None, None])], contrast["p"]
        row += ["" if gap is None else Figure(f"{gap:+.4f}", gap) for gap in gaps]
        row += [_count(contrast[tally]) for tally in ("wins", "ties", "losses")]
        row.append("" if p is None else Figure(f"{p:.3f}" if p >= 0.001 else "<0.001", p))
    return table


def _legend(result: Result) -> str:
    settings, count = result["parameters"], result["queries"]
    against = f"The difference in {result['metric']} from the best input"
    if count == 1:
        return f"{against}. One query allows no interval and no test."
    return (
        f"{against}, with its {100 * (1 - settings['alpha']):g}% interval (from, to), the queries won, tied and lost "
        f"out of {count}, and the p of a paired {settings['test']} test."
    )


def _per_query(result: Result) -> Sheet:
    if "per_query" not in result:
        return []
    metrics = result["parameters"]["metrics"]
    groups: list[list[Cells]] = [
        [[name, query, *(_figure(values[metric][query]) for metric in metrics)] for query in values[metrics[0]]]
        for name, values in result["per_query"].items()
    ]
    return [Table(["run", "query", *metrics], groups)]


def _fused_row(query: str, row: Result, names: list[str]) -> Cells:
    added = row.get("exact_contributions") or {
        name: f"{part:.6f}" for name, part in row.get("contributions", {}).items()
    }
    score = f"{row['score']:.9f}" + (f" = {row['exact']}" if "exact" in row else "")
    parts = [f"#{row['ranks'][name]} {added.get(name, '')}" if name in row["ranks"] else "" for name in names]
    return [query, _count(row["rank"]), row["id"], score if "exact" in row else Figure(score), *parts]


def _swaps(pair: Result) -> str:
    first, *later = pair["leaders"]
    both = " and ".join(pair["scores"])
    if not later:
        return f"For query {pair['query']}, {both} never change places: {first['leader']} leads at every k."
    swaps = "; ".join(f"at k = {swap['from_k']:.4f}, {swap['leader']} takes the lead" for swap in later)
    return f"For query {pair['query']}, {both} change places: {first['leader']} leads at first; {swaps}."


def _choice(recipe: Result) -> str:
    settings = [f"{name}={value}" for name, value in recipe.items() if name not in ("method", "weights")]
    weights = recipe["weights"].values()
    used = sum(map(bool, weights))
    shown = ":".join(f"{weight:.4g}" for weight in weights)
    share = f"weights {shown}" if len(weights) <= 6 else f"{used} of {len(weights)} inputs"
    return f"{' '.join([recipe['method'], *settings])}, {share}"


def _best_first(rows: dict[str, dict[str, float]], metric: str) -> Iterable[tuple[str, dict[str, float]]]:
    return sorted(rows.items(), key=lambda item: -item[1][metric])


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_spell(part)}" for name, part in value.items())
    if isinstance(value, list):
        return ",".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _figure(value: float, *, best: bool = False) -> Figure:
    return Figure(f"{value:.4f}", value, best)


def _count(value: float) -> Figure:
    return Figure(f"{value:g}", value)
