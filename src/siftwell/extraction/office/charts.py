"""A chart in a text or on a slide as the table of its points."""

import re
from collections import Counter
from contextlib import suppress

from siftwell.extraction.draft import Piece, tidy
from siftwell.extraction.office.number_formats import shown_number
from siftwell.extraction.package import attribute, local_name
from siftwell.extraction.tables import table_pieces
from siftwell.extraction.tree import Element, text_of

_ON = ("1", "true")
_ODF_FORMATS = {"date-style": "yyyy-mm-dd", "percentage-style": "General%"}
_TEXT = ("p", "br", "t", "v")


def chart_pieces(root: Element) -> list[Piece]:
    """A row for each category, or for each x, and a column for each series."""
    is_1904 = any(flag.get("val", "1") in _ON for flag in root.iterfind("{*}date1904"))
    axes = {_value(axis, "axId"): axis for axis in root.iterfind("{*}chart/{*}plotArea/*[{*}crossAx]")}
    header = [""]
    rows: dict[tuple[str, int], dict[int, str]] = {}  # by label, and how often that has come before
    for plot in root.iterfind("{*}chart/{*}plotArea/*[{*}ser]"):
        across, up, *_ = *(axes.get(used.get("val")) for used in plot.iterfind("{*}axId")), None, None
        header[0] = header[0] or _title(across)
        for series in plot.iterfind("{*}ser"):
            labels = _points(_child(series, "cat", "xVal"), _own_format(across), is_1904)
            name = " ".join(_points(series.find("{*}tx")).values()) or tidy(series.findtext("{*}tx/{*}v") or "")
            for unit, values in _columns(plot, series, up):
                seen: Counter[str] = Counter()
                for index in sorted(values):
                    seen[label := labels.get(index, "" if labels else str(index + 1))] += 1
                    rows.setdefault((label, seen[label]), {})[len(header)] = values[index]
                header.append(f"{name} ({unit})" if name and unit and unit != name else name or unit)
    grid = [[label, *(row.get(column, "") for column in range(1, len(header)))] for (label, _), row in rows.items()]
    return _titled(_title(root.find("{*}chart")), header, grid)


def odf_chart_pieces(root: Element) -> list[Piece]:
    """OpenDocument keeps the points as a table, with no formats but those of the axes."""
    if (chart := root.find("{*}body/{*}chart/{*}chart")) is None:
        return []
    kinds = {attribute(style, "name"): local_name(style) for style in root.iterfind("{*}automatic-styles/*")}
    formats = {
        attribute(style, "name"): _ODF_FORMATS.get(kinds.get(attribute(style, "data-style-name"), ""), "")
        for style in root.iter("{*}style")
    }
    codes = {attribute(axis, "dimension"): formats.get(attribute(axis, "style-name")) for axis in chart.iter("{*}axis")}
    stated = (formats.get(attribute(series, "style-name")) for series in chart.iter("{*}series"))
    codes["y"] = codes.get("y") or next(stated, "")
    if "true" in (attribute(style, "percentage") for style in root.iter("{*}chart-properties")):
        codes["y"] = ""  # the bars are stretched to 100%, and the points are amounts

    def shown(cell: Element, code: str | None) -> str:
        text = tidy(cell.findtext("{*}p") or "")
        with suppress(ValueError):
            return "" if text == "NaN" else shown_number(float(attribute(cell, "value") or ""), code or "General")
        return text

    header, *grid = [
        [shown(cell, codes.get("y" if at else "x")) for at, cell in enumerate(row)]
        for row in chart.iter("{*}table-row")
    ] or [[]]
    across = re.search(r"\.\$?([B-Z])\$?\d", attribute(chart.find(".//{*}domain"), "cell-range-address") or "")
    if across and (column := ord(across[1]) - ord("A")) < min(map(len, [header, *grid])):  # a scatter chart's x
        for row in (header, *grid):
            row[0] = row.pop(column)
        header[0] = ""
    return _titled(tidy(" ".join(map(text_of, chart.iterfind("{*}title/{*}p")))), header, grid)


def _titled(title: str, header: list[str], grid: list[list[str]]) -> list[Piece]:
    table = table_pieces([header, *grid], header_rows=1) if grid else []
    return [Piece("caption" if table else "paragraph", title), *table] if title else table


def _columns(plot: Element, series: Element, axis: Element | None) -> list[tuple[str, dict[int, str]]]:
    source = _child(series, "val", "yVal")
    labels = next((found for owner in (series, plot) for found in owner.iterfind("{*}dLbls")), None)
    shows_shares = _value(labels, "showPercent") in _ON and local_name(plot).startswith(("pie", "doughnut", "ofPie"))
    code = "" if shows_shares else _own_format(labels)
    # An axis rounds its own ticks, not the points, so only its percent sign counts.
    is_percent = "%" in _own_format(axis) and _value(plot, "grouping") != "percentStacked"
    is_plain = source is not None and source.findtext(".//{*}formatCode") in (None, "General")
    fallback = "General" + _own_format(axis).lstrip("0#.,") if is_percent and is_plain else ""
    columns = [(_title(axis), _points(source, code or fallback))]
    if shows_shares:
        with suppress(ValueError, ZeroDivisionError):
            amounts = {index: abs(float(text)) for index, text in _points(source, "General").items()}
            total, code = sum(amounts.values()), _own_format(labels) if "%" in _own_format(labels) else "0%"
            columns.append(("share", {index: shown_number(amount / total, code) for index, amount in amounts.items()}))
    if sizes := _points(series.find("{*}bubbleSize")):
        columns.append(("size", sizes))
    return columns


def _points(source: Element | None, code: str = "", is_1904: bool = False) -> dict[int, str]:
    """By index. Where categories are grouped, each has the names of its groups before it."""
    if source is None:
        return {}
    is_numeric = next(source.iter("{*}numCache", "{*}numLit"), None) is not None
    stated = source.findtext(".//{*}formatCode") or "General"
    points: dict[int, str] = {}
    for level in source.findall(".//{*}lvl") or [source]:
        texts = {}
        for point in level.iter("{*}pt"):
            text = tidy(point.findtext("{*}v") or "")
            if is_numeric:
                with suppress(ValueError):
                    text = shown_number(float(text), code or point.get("formatCode", stated), is_1904)
            if text and point.get("idx", "").isdecimal():
                texts[int(point.get("idx", ""))] = text
        group = ""
        points = {at: f"{(group := texts.get(at, group))} {text}".strip() for at, text in points.items()} or texts
    return points


def _child(parent: Element, *names: str) -> Element | None:
    return next(parent.iterchildren(*(f"{{*}}{name}" for name in names)), None)


def _value(parent: Element | None, name: str) -> str | None:
    return None if parent is None or (found := _child(parent, name)) is None else found.get("val")


def _own_format(owner: Element | None) -> str:
    found = None if owner is None else _child(owner, "numFmt")
    return "" if found is None or found.get("sourceLinked") in _ON else found.get("formatCode", "")


def _title(owner: Element | None) -> str:
    lines = owner.iterfind("{*}title/{*}tx//*") if owner is not None else ()
    texts = (" " if local_name(part) in ("p", "br") else part.text or "" for part in lines if local_name(part) in _TEXT)
    return tidy("".join(texts))
