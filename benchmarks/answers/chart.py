"""The figures of run.py as one chart."""

from pathlib import Path

COLOURS = {"baseline": "#b8b8b8", "one round": "#8fb8de", "full loop": "#1f5f99"}
PANELS = {
    "Evidence: recall@5, or nDCG@10 where there is no answer to find": ("recall@5",),
    "The report holds the answer": ("answer", "points"),
}


def draw(measured: list[dict], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.8), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        rows = []
        for one in measured:
            have = one["figures"]["full loop"]
            for name in (name for name in names if name in have):
                shown = name if "answer" in have else "ndcg@10"
                rows.append((one["set"] + (", points" if name == "points" else ""), one["figures"], shown))
        for at, (way, colour) in enumerate(COLOURS.items()):
            places = [row + (at - 1) * 0.28 for row in range(len(rows))]
            bars = axes.barh(places, [figures[way][name] for _, figures, name in rows], 0.28, color=colour, label=way)
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
        axes.set_yticks(range(len(rows)), [label for label, _, _ in rows])
        axes.set(xlim=(0, 1.08), ylim=(len(rows) - 0.4, -0.6))
        axes.set_title(title, fontsize=10, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})
